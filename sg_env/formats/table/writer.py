"""From a game to rows of cells. It is always the `to_state` layout, whose size follows the non-zero transitions."""

import itertools
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from sg_core.arrays import Floats, Ints
from sg_env.formats.table.cells import ACTIONS, DISCOUNT, INITIAL, lookalikes, shielded
from sg_env.formats.table.reader import MANY_CELLS
from sg_env.formats.table.successors import list_label
from sg_env.formats.text import format_number, quoted
from sg_env.game import StochasticGame
from sg_env.limits import GameError

# Spaces at the ends, control characters, and what a workbook takes for an escaped character.
_UNSTORABLE = re.compile(r"\A\s|\s\Z|[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_x[0-9A-Fa-f]{4}_")
_BLOCK = 2**12


def table_rows(game: StochasticGame, formulas_run: bool = False) -> Iterator[list[Any]]:
    """The header and then the rows. With `formulas_run`, an apostrophe shields each label that looks like a formula."""
    _check_labels(game)
    states = [shielded(state, formulas_run) for state in game.state_labels]
    actions = [[shielded(action, formulas_run) for action in own] for own in game.action_labels]
    successors = _Successors(game, states)
    blanks, p_end = [""] * game.num_players, int(game.can_end)
    yield column_names(game)
    start = ""  # it goes in the discount's row, as sgamesolver would take a row of its own for a state
    if (game.initial != 1 / game.num_states).any() or lookalikes(game.state_labels):
        starts = np.flatnonzero(game.initial)
        start = f"{INITIAL} = {successors.text(starts, game.initial[starts])}"
    yield [DISCOUNT, *blanks, *[game.discount] * game.num_players, start, *[""] * p_end]
    if _needs_action_rows(game):
        for place in range(max(game.action_counts)):
            yield [ACTIONS, *(own[min(place, len(own) - 1)] for own in actions), *blanks, "", *[""] * p_end]
    yield from cell_rows(game, np.flatnonzero(game.legal_cells), states, actions)


def column_names(game: StochasticGame) -> list[str]:
    players = [f"{prefix}_{player}" for prefix in "au" for player in game.player_labels]
    return ["state", *players, "to_state", *["p_end"] * game.can_end]


def cell_rows(
    game: StochasticGame, cells: Ints, states: Sequence[str], actions: Sequence[Sequence[str]]
) -> Iterator[list[Any]]:
    """The rows of play for these cells, with these texts for the labels."""
    successors, matrix = _Successors(game, states), game.transitions
    for block in np.array_split(cells, 1 + len(cells) // _BLOCK):
        indices = np.unravel_index(block, game.shape)
        labels = [[own[at] for at in index.tolist()] for own, index in zip([states, *actions], indices, strict=True)]
        spans = map(slice, matrix.indptr[block].tolist(), matrix.indptr[block + 1].tolist())
        moves = [successors.text(matrix.indices[span], matrix.data[span]) for span in spans]
        ends = [game.termination[indices].tolist()] * game.can_end
        yield from map(list, zip(*labels, *game.rewards[indices].T.tolist(), moves, *ends, strict=True))


class _Successors:
    def __init__(self, game: StochasticGame, alone: Sequence[str]) -> None:
        self.alone, self.taken = alone, set(game.state_labels)
        self.listed = cache(lambda state: list_label(game.state_labels[state]))

    def text(self, states: Ints, chances: Floats) -> str:
        if len(states) == 1 and chances[0] == 1:
            return self.alone[states[0]]
        pairs = zip(states.tolist(), chances.tolist(), strict=True)
        text = ", ".join([f"{self.listed(state)}: {format_number(chance)}" for state, chance in pairs])
        while text in self.taken:  # it would read as that state's label
            text += ","
        return text


def _needs_action_rows(game: StochasticGame) -> bool:
    """Whether the rows of play alone would give the actions another order, or leave one out."""
    for mask in game.legal:
        in_order = mask.any(axis=0).all() and (np.diff(mask.argmax(axis=0)) >= 0).all()
        if not in_order or (game.num_cells > MANY_CELLS and not mask.all()):
            return True
    return False


def _check_labels(game: StochasticGame) -> None:
    for text in itertools.chain(game.state_labels, game.player_labels, *game.action_labels):
        if _UNSTORABLE.search(text):
            raise GameError(f"A table cannot hold the label {quoted(text)}. Rename it, or save the game as .npz.")
    has_blanks = all("" in own for own in game.action_labels)
    for state in game.state_labels:
        if not state or (has_blanks and state.casefold() == DISCOUNT):
            raise GameError(f"A table cannot hold the state {state!r}. Rename it, or save the game as .npz.")
