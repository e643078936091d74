"""Tables as Excel workbooks. Calamine reads them ten times as fast as openpyxl, which writes them."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from sg_core.archives import DAMAGE, size_fault
from sg_core.errors import unknown
from sg_core.files import atomic_write
from sg_env.formats.table.header import NoHeaderError, Row, find_header
from sg_env.formats.table.reader import read_table
from sg_env.formats.table.writer import table_rows
from sg_env.formats.text import check_file_size, format_number
from sg_env.game import StochasticGame
from sg_env.limits import MAX_FILE_BYTES, GameError

_MAX_ROWS, _MAX_CHARACTERS = 2**20, 32_767  # Excel's, for a sheet and for a cell
_MAX_AREA = MAX_FILE_BYTES // 32  # Calamine takes 32 bytes for each cell of a sheet's rectangle, even an empty one
# Filled rows, and filled cells outside A1:Z999999, which is within the limit; looking at every cell would be slow.
_EXTENT = re.compile(rb""" r=["']([A-Z]{2,}+|[A-Z](?=\d{7})|)(\d{1,12})["'][^>]*+(?<!/)>""")
_BARE_FORMULA = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*+><f[^<]*+</f>(?:<v ?/>|<v></v>)?</c>')


def read(path: Path, discount: float | None = None, sheet: str | None = None) -> StochasticGame:
    with path.open("rb") as file:
        try:
            if path.suffix.lower() == ".xls" and not zipfile.is_zipfile(file):  # whose sheets are small
                check_file_size(path.stat().st_size)
            else:
                with zipfile.ZipFile(file) as archive:
                    _inspect(archive)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as workbook:
                table = _sheet(workbook, sheet)
        except GameError:
            raise
        except (CalamineError, *DAMAGE) as error:
            raise GameError(
                f"The file is truncated, corrupt, locked or not an {path.suffix} workbook: {error}"
            ) from error
    return read_table(lambda: _rows(table), discount, path.stem)


def write(game: StochasticGame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def typed(value: Any) -> Any:
        """Left to itself, openpyxl takes text that starts with = for a formula, and drops a number's last digit."""
        is_text = isinstance(value, str)
        cell = WriteOnlyCell(sheet, value if is_text else format_number(value))
        cell.data_type = "s" if is_text else "n"
        return cell if value != "" else None

    _check_fit(game)
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("game")
    for row in table_rows(game):
        sheet.append([typed(value) for value in row])
    with atomic_write(path) as file:
        workbook.save(file)
        file.flush()
        with zipfile.ZipFile(file.name) as archive:
            _inspect(archive)


def _check_fit(game: StochasticGame) -> None:
    """openpyxl would cut a long cell short without a word."""
    for number, row in enumerate(table_rows(game), 1):
        if number > _MAX_ROWS or max(len(cell) for cell in row if isinstance(cell, str)) > _MAX_CHARACTERS:
            raise GameError(
                f"Row {number} does not fit a sheet, which holds {_MAX_ROWS:,} rows and {_MAX_CHARACTERS:,} "
                "characters in a cell. Save the game as .csv or .npz."
            )


def _inspect(archive: zipfile.ZipFile) -> None:
    """Refuse what Calamine would run out of memory on, or would read as an empty cell."""
    if fault := size_fault(archive, MAX_FILE_BYTES):
        raise GameError(fault)
    for member in archive.infolist():
        rows, columns, tail = 0, 26, b""
        with archive.open(member) as xml:
            while chunk := xml.read(2**20):
                found = _EXTENT.findall(chunk := tail + chunk)
                if b"</f>" in chunk and (formula := _BARE_FORMULA.search(chunk)):
                    raise GameError(
                        f"Cell {formula[1].decode()} holds a formula that was never computed. "
                        "Open and save the workbook in a spreadsheet program, or store the cell as text."
                    )
                rows = max([rows, *map(int, {row for _, row in found})])
                columns = max([columns, *map(_column_number, {letters for letters, _ in found})])
                tail = chunk[-1000:]
        if rows * columns > _MAX_AREA:
            raise GameError(
                f"A sheet spans {rows:,} rows and up to {columns:,} columns; the limit is {_MAX_AREA:,} cells. "
                "Delete any stray cell far from the table, or save it as .csv."
            )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:8])))


def _sheet(workbook: CalamineWorkbook, name: str | None) -> CalamineSheet:
    """The sheet of that name, or else the one that holds a game."""
    if name is not None:
        if str(name) not in workbook.sheet_names:
            raise GameError(unknown("sheet", name, workbook.sheet_names))
        return workbook.get_sheet_by_name(str(name), load_merged_cells=False)
    names = []
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if _has_header(sheet):
            names.append(name)
            table = sheet
    if len(names) > 1:
        raise GameError(f"The sheets {', '.join(names)} each hold a game; choose one with sheet={names[0]}.")
    if not names:
        raise NoHeaderError
    return table


def _has_header(sheet: CalamineSheet) -> bool:
    try:
        find_header(_rows(sheet))
    except GameError as error:
        return not isinstance(error, NoHeaderError)
    return True


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for row in sheet.iter_rows(preserve_errors=True) if sheet.height else ():
        yield [str(cell) if type(cell) is CellError else cell for cell in row] if CellError in map(type, row) else row
