"""What a table's cells mean: labels and numbers."""

import contextlib
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sg_core.arrays import Floats, Ints
from sg_core.spreadsheets import FORMULA, as_text
from sg_env.formats.text import parse_number, quoted
from sg_env.limits import GameError

Cells: TypeAlias = NDArray[np.object_]  # text or numbers; "" where empty

# The states of the rows that describe no play.
DISCOUNT, INITIAL, ACTIONS = "delta", "initial", "actions"

_GROUPED = re.compile(r"\s*\D?[1-9]\d{0,2}[.,]\d{3}\s*$")  # 1,234 and 1.234 may be thousands
# 1,204.5 or 1.204,5 or 1 204,5: the digits before the decimal mark, and what separates their groups.
_THOUSANDS = re.compile(r"\s*\D?[1-9]\d{0,2}([.,'\u2019 \xa0\u2009\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?\s*$")


class RowError(GameError):
    """A fault in some rows. Only the source knows what its user calls them."""

    def __init__(self, cause: str, *rows: Any) -> None:
        super().__init__(cause)
        self.rows = [int(row) for row in rows]


def label(cell: object) -> str:
    """Spreadsheets and pandas make 1.0 of the label 1, and an apostrophe shields a label from being a formula."""
    text = f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
    return text[1:] if text[:1] == "'" and FORMULA.match(text) else text


def folded(text: str) -> str:
    """The text without its letter case, and with one form for each width and accent."""
    return unicodedata.normalize("NFKC", text).casefold()


def lookalikes(labels: Sequence[str]) -> list[tuple[int, int]]:
    """The positions of labels that differ only as a slip in typing would: by case, width, accents' form or a stop."""
    firsts: dict[str, int] = {}
    keys = (folded(text).rstrip(".") for text in labels)
    return [(first, index) for index, key in enumerate(keys) if (first := firsts.setdefault(key, index)) != index]


def shielded(text: str, formulas_run: bool) -> str:
    """The cell that `label` reads as this text."""
    return as_text(text) if formulas_run or text.startswith("'") else text


class Vocabulary:
    """Numbers the labels of a column as they come. 0 is the blank label."""

    def __init__(self) -> None:
        self.codes = {"": 0}

    def encode(self, cells: Cells) -> Ints:
        positions, distinct = pd.factorize(cells)
        codes = [self.codes.setdefault(label(cell), len(self.codes)) for cell in distinct]
        return np.array(codes, np.int32)[positions]

    def in_order(self, codes: Ints) -> tuple[Ints, list[str]]:
        """The codes renumbered by first appearance, and their labels."""
        positions, distinct = pd.factorize(codes)
        labels = list(self.codes)
        return positions, [labels[code] for code in distinct]


class Numbers:
    """Reads numbers with either decimal mark, and remembers enough to settle or refuse one such as 1,234.

    With `thousands`, that mark is known to separate thousands.
    """

    def __init__(self, thousands: str = "") -> None:
        self.thousands = thousands
        self.decimal_marks: set[str] = set()  # of the numbers that were looked at one by one
        self.group_marks: set[str] = set()
        self.doubtful: dict[str, tuple[str, int]] = {}  # by mark: the first such text and its row

    def read(self, cells: Cells, rows: Ints, what: str) -> Floats:
        """NaN where a cell is blank."""
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            if self.thousands != "." and np.isfinite(numbers := cells.astype(float)).all():
                return numbers
        with contextlib.suppress(ValueError, TypeError):  # a table with decimal commas throughout should be quick too
            if "," in self.decimal_marks and "." not in (text := "\0".join(cells)):
                numbers = np.array(text.replace(",", ".").split("\0"), float).reshape(cells.shape)
                if np.isfinite(numbers).all():
                    return numbers
        positions, distinct = pd.factorize(cells)
        firsts = rows[np.unique(positions, return_index=True)[1]]
        return np.array([self._one(cell, row, what) for cell, row in zip(distinct, firsts, strict=True)])[positions]

    def watch(self, cells: Cells, payoffs: Floats, rows: Ints) -> None:
        """Note the first payoff written like 1.234, which `read` takes without a look."""
        if "." not in self.doubtful:
            sizes = np.minimum(np.abs(payoffs), 1000)
            suspects = (sizes >= 1) & (sizes < 1000) & (sizes.round(3) == sizes)
            texts = (cell for cell in pd.unique(cells[suspects]) if isinstance(cell, str))
            if text := next((text for text in texts if "." in text and _GROUPED.match(text)), None):
                self.doubtful["."] = text.strip(), rows[(cells == text).any(axis=1).argmax()]

    def settled_mark(self) -> str:
        """The mark of the doubtful numbers if others show it to separate thousands; the table must be read again."""
        marks = self.group_marks.intersection(self.doubtful) - self.decimal_marks
        return marks.pop() if len(marks) == 1 and not self.thousands else ""

    def check_marks(self) -> None:
        mark = self.thousands or ("." if "," in self.decimal_marks or "." in self.group_marks else ",")
        if mark in self.doubtful and (not self.thousands or mark in self.decimal_marks):
            text, row = self.doubtful[mark]
            raise RowError(
                f"in this table {quoted(text)} could be thousands or a decimal; write {text.replace(mark, '')} "
                f"or {text.replace(mark, ',' if mark == '.' else '.')}",
                row,
            )
        if "," in self.group_marks and "," in self.decimal_marks:  # which lets `read` take 1,234 without a look
            raise GameError("The table uses commas both as decimal marks and between thousands; use them one way.")

    def _one(self, cell: object, row: int, what: str) -> float:
        if not (text := str(cell).strip()):
            return np.nan
        if text.casefold() in ("-inf", "-infinity"):
            return -np.inf
        try:
            return parse_number(self._plain(text, row) if isinstance(cell, str) else text)
        except ValueError:
            raise RowError(f"{what} is {quoted(text)}, not a finite number such as -2, 0.25 or 1/3", row) from None

    def _plain(self, text: str, row: int) -> str:
        """The number with a decimal point and no separators."""
        if grouped := _THOUSANDS.match(text):
            mark = grouped[1]
            if _GROUPED.match(text):
                self.doubtful.setdefault(mark, (text, row))
                return text.replace(mark, "" if mark == self.thousands else ".")
            self.group_marks.add(mark)
            text = text.replace(mark, "")
        self.decimal_marks.update(mark for mark in ".," if mark in text)
        return text.replace(",", ".")
