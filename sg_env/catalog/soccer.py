"""Littman's grid soccer. A cell is (row, column), and each player attacks the goal on the far side.

+-----------+
| . . . . . |
  . . . 0 .      player 0 scores off the left edge of rows 1 and 2,
  . 1 . . .      player 1 off the right edge
| . . . . . |
+-----------+
"""

import itertools
from typing import NamedTuple, TypeAlias

from sg_env.game import StochasticGame
from sg_env.limits import GameError
from sg_env.rules import END, Outcome, from_rules

Cell: TypeAlias = tuple[int, int]

PITCH_ROWS, PITCH_COLUMNS, GOAL_ROWS = 4, 5, (1, 2)


class Position(NamedTuple):
    """Where the players stand, and who has the ball."""

    first: Cell
    second: Cell
    holder: int

    def __str__(self) -> str:
        """Such as `r1c3* r2c1`: the star marks the ball."""
        cells = enumerate((self.first, self.second))
        return " ".join(f"r{row}c{column}{'*' * (player == self.holder)}" for player, (row, column) in cells)

    def diagram(self) -> str:
        cells = [[". "] * PITCH_COLUMNS for _ in range(PITCH_ROWS)]
        for player, (row, column) in enumerate((self.first, self.second)):
            cells[row][column] = f"{player}{'*' if player == self.holder else ' '}"
        sides = [" " if row in GOAL_ROWS else "|" for row in range(PITCH_ROWS)]
        rows = (f"{side} {''.join(row)}{side}".rstrip() for side, row in zip(sides, cells, strict=True))
        edge = "+" + "-" * (2 * PITCH_COLUMNS + 1) + "+"
        return "\n".join([edge, *rows, edge])


_MOVES = {"north": (-1, 0), "south": (1, 0), "east": (0, 1), "west": (0, -1), "stand": (0, 0)}
_PITCH = set(itertools.product(range(PITCH_ROWS), range(PITCH_COLUMNS)))
_GOALS = [{(row, column) for row in GOAL_ROWS} for column in (-1, PITCH_COLUMNS)]
_KICK_OFFS = [Position((1, 3), (2, 1), holder) for holder in (0, 1)]
_TARGETS = {(cell, move): (cell[0] + dy, cell[1] + dx) for cell in _PITCH for move, (dy, dx) in _MOVES.items()}


def soccer(discount: float = 0.9, restart: bool = True) -> StochasticGame:
    """Two players and a ball on a 4 x 5 grid; a goal pays 1 and restarts play (Littman 1994).

    Args:
        discount: the weight of the next step.
        restart: if false, the first goal ends the game.
    """
    if restart not in (True, False):
        raise GameError(f"restart must be true or false, not {restart!r}.")
    play, starts = _play if restart else _play_to_a_goal, dict.fromkeys(_KICK_OFFS, 0.5)
    return from_rules(play, starts, [_MOVES] * 2, discount, label=str, name="soccer")


def _play_to_a_goal(position: Position, moves: tuple[str, ...]) -> list[Outcome]:
    return [(chance, END if paid != (0, 0) else after, paid) for chance, after, paid in _play(position, moves)]


def _play(position: Position, moves: tuple[str, ...]) -> list[Outcome]:
    """The two moves run in a random order, which matters only when the players get in each other's way."""
    first, second, _ = position
    targets = _TARGETS[first, moves[0]], _TARGETS[second, moves[1]]
    if targets[0] != second and targets[1] != first and targets[0] != targets[1]:
        return _in_order(position, targets, (0, 1), 1.0)
    return _in_order(position, targets, (0, 1), 0.5) + _in_order(position, targets, (1, 0), 0.5)


def _in_order(position: Position, targets: tuple[Cell, Cell], order: tuple[int, int], chance: float) -> list[Outcome]:
    cells, holder = [position[0], position[1]], position[2]
    for player in order:
        target = targets[player]
        if target == cells[1 - player]:
            holder = 1 - player
        elif target in _PITCH:
            cells[player] = target
        elif player == holder and target in _GOALS[player]:
            return [(chance / 2, kick_off, (1, -1) if player == 0 else (-1, 1)) for kick_off in _KICK_OFFS]
    return [(chance, Position(cells[0], cells[1], holder), (0, 0))]
