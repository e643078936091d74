"""Tables as text, with commas, semicolons, tabs or bars between the cells."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path

from sg_core.files import atomic_write
from sg_env.formats.table.cells import RowError
from sg_env.formats.table.header import MAX_TITLE_ROWS
from sg_env.formats.table.reader import read_table
from sg_env.formats.table.writer import table_rows
from sg_env.formats.text import check_file_size, format_number, read_text
from sg_env.game import StochasticGame
from sg_env.limits import MAX_FILE_BYTES

_END = "\0"  # a last line that no text holds; an open quote swallows it


def read(path: Path, discount: float | None = None) -> StochasticGame:
    return read_table(lambda: _rows(read_text(path)), discount, path.stem)


def write(game: StochasticGame, path: Path) -> None:
    separator = "," if path.suffix.lower() == ".csv" else "\t"
    labels = "".join(map("".join, [game.state_labels, game.player_labels, *game.action_labels]))
    encoding = "utf-8" if labels.isascii() else "utf-8-sig"  # Excel needs the mark to show accents
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, encoding, newline="")
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        for row in table_rows(game, formulas_run=True):
            writer.writerow([cell if isinstance(cell, str) else format_number(cell) for cell in row])
        text.detach()
        check_file_size(file.tell())


def _is_header(line: str, separator: str) -> bool:
    """csv.Sniffer counts marks, which title rows, decimal commas and to_state lists mislead."""
    cells = next(csv.reader([line.lower()], delimiter=separator, skipinitialspace=True), [])
    return "_" in line and "state" in map(str.strip, cells)


def _rows(text: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")  # StringIO takes four bytes a character
    del text
    top = list(itertools.islice(lines, MAX_TITLE_ROWS))
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))  # a start distribution is one long cell
    headers = ((number, mark) for number, line in enumerate(top) for mark in ",;\t|" if _is_header(line, mark))
    titles, separator = next(headers, (0, ","))
    yield from [[]] * titles
    body = itertools.chain(top[titles:], lines, [_END])
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True)
    for number, row in enumerate(reader, titles + 1):
        if not row or not row[-1].endswith(_END):
            yield row
        elif row != [_END]:
            raise RowError("a quote is never closed; the file may be truncated", number)
