"""Finding a table's header, and which column holds what."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from sg_env.formats.table.cells import RowError, folded, label
from sg_env.formats.text import quoted
from sg_env.limits import GameError, check_players

Row: TypeAlias = Sequence[Any]

_HEADING = re.compile(r"(state|to[\s_-]*state|p[\s_-]*end)\Z|(a|u|phi)\s*_(.*)", re.IGNORECASE | re.DOTALL | re.ASCII)
MAX_TITLE_ROWS = 1000


class NoHeaderError(GameError):
    def __str__(self) -> str:
        return "There is no header with the columns state, a_<player>, u_<player>, and to_state or phi_<state>."


@dataclass(frozen=True)
class Header:
    """Positions of columns, counted from 0."""

    row: int
    names: list[str]
    players: list[str]
    state: int
    actions: list[int]
    payoffs: list[int]
    to_state: int | None
    phis: dict[str, int]
    p_end: int | None

    @property
    def required(self) -> list[int]:
        transitions = self.phis.values() if self.to_state is None else [self.to_state]
        return [self.state, *self.actions, *self.payoffs, *transitions]


def find_header(rows: Iterator[Row]) -> Header:
    """Read up to and including the first row that holds two of our headings."""
    for number, row in zip(range(1, MAX_TITLE_ROWS + 1), rows, strict=False):
        names = [label(cell) for cell in row]
        headings = {column: match for column, name in enumerate(names) if (match := _HEADING.match(name))}
        if len(headings) > 1:
            return _header(number, names, headings)
    raise NoHeaderError


def match_names(names: Sequence[str], columns: dict[str, int]) -> list[int | None]:
    """The column for each name: its exact match, or else an unclaimed one that differs only in letter case."""
    claimed = set(names)
    spare = {folded(name): column for name, column in columns.items() if name not in claimed}
    return [columns[name] if name in columns else spare.pop(folded(name), None) for name in names]


def _header(row: int, names: list[str], headings: dict[int, re.Match[str]]) -> Header:
    groups: dict[str, dict[str, int]] = {"": {}, "a": {}, "u": {}, "phi": {}}
    for column, match in headings.items():
        word, prefix, suffix = match.groups("")
        group, key = groups[prefix.lower()], re.sub("[^a-z]", "", word.lower()) or suffix.strip()
        if key in group:
            raise RowError(f"the column {quoted(names[column])} appears twice", row)
        group[key] = column
    words, actions, payoffs, phis = groups.values()
    if "state" not in words or not actions:
        raise RowError(f"the header has no column {'a_<player>' if 'state' in words else 'state'}", row)
    if ("tostate" in words) == bool(phis):
        both = "both" if phis else "neither"
        raise RowError(f"the header needs either to_state or phi_<state> columns, and has {both}", row)
    check_players(len(actions))
    matched = [column for column in match_names(list(actions), payoffs) if column is not None]
    if not len(actions) == len(matched) == len(payoffs):
        found = ", ".join(names[column] for column in (*actions.values(), *payoffs.values()))
        raise RowError(f"each player needs an a_ and a u_ column of the same name, but there are {found}", row)
    state, to_state, p_end = words["state"], words.get("tostate"), words.get("pend")
    return Header(row, names, list(actions), state, list(actions.values()), matched, to_state, phis, p_end)
