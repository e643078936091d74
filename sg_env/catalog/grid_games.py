"""Games on a grid. A square is (row, column), from the top left, and a move into a wall stays put."""

import itertools
from collections.abc import Container
from typing import TypeAlias

import numpy as np

from sg_core.errors import real_number, whole_number
from sg_env.game import StochasticGame
from sg_env.limits import GameError, check_size
from sg_env.rules import END, Outcome, from_rules

Square: TypeAlias = tuple[int, int]
Pair: TypeAlias = tuple[Square, Square]

_MOVES = {"north": (-1, 0), "south": (1, 0), "east": (0, 1), "west": (0, -1), "stand": (0, 0)}


def pursuit(size: int = 5, slip: float = 0.1, prize: float = 1.0, discount: float = 0.9) -> StochasticGame:
    """Player 0 wins a prize from player 1 by catching it, on one square or as they swap squares.

    They start in opposite corners. With chance `slip` a move fails, and that player stands.
    """
    floor, slip = _floor(size, size), real_number("slip", slip, 0, 1, GameError)
    prize = real_number("prize", prize, error=GameError)

    def play(pair: Pair, moves: tuple[str, ...]) -> list[Outcome]:
        return [
            (chance, END, (prize, -prize)) if moved[0] == moved[1] or moved == pair[::-1] else (chance, moved, (0, 0))
            for chance, moved in _stumble(pair, moves, floor, (slip, slip))
        ]

    return from_rules(play, (min(floor), max(floor)), [_MOVES] * 2, discount, label=_label, name="pursuit")


def grid_game(
    variant: int = 1, size: int = 3, prize: float = 100.0, collision: float = 1.0, discount: float = 0.99
) -> StochasticGame:
    """Two walkers race from the bottom corners to goals at the top, and pay if they collide (after Hu & Wellman 2003).

    In variant 1 each one's goal is the opposite corner. In variant 2 they share one in the middle, and a step north
    from a bottom corner fails half the time. Walkers that would share any square but a goal bounce back. The game ends
    when one reaches its goal.
    """
    if variant not in (1, 2):
        raise GameError(f"variant must be 1 or 2, not {variant!r}.")
    floor = _floor(size, size)
    prize, collision = (
        real_number("prize", prize, error=GameError),
        real_number("collision", collision, error=GameError),
    )
    last = max(floor)[0]
    corners = (last, 0), (last, last)
    goals = ((0, last), (0, 0)) if variant == 1 else ((0, last // 2),) * 2

    def arrive(pair: Pair, chance: float, moved: Pair) -> Outcome:
        home = [square == goal for square, goal in zip(moved, goals, strict=True)]
        if any(home):
            return chance, END, (prize * home[0], prize * home[1])
        return (chance, pair, (-collision, -collision)) if moved[0] == moved[1] else (chance, moved, (0, 0))

    def play(pair: Pair, moves: tuple[str, ...]) -> list[Outcome]:
        first, second = (0.5 * (variant == 2 and pair[i] in corners and moves[i] == "north") for i in (0, 1))
        return [arrive(pair, *each) for each in _stumble(pair, moves, floor, (first, second))]

    def legal(pair: Pair, player: int) -> list[str]:
        return [move for move in _MOVES if _step(pair[player], move, floor) != pair[player]]

    actions = [[move for move in _MOVES if move != "stand"]] * 2
    return from_rules(play, corners, actions, discount, legal=legal, label=_label, name="grid-game")


def doorway(
    rows: int = 3, room: int = 2, slip: float = 0.0, prize: float = 1.0, discount: float = 0.95
) -> StochasticGame:
    """A team is paid once both are through a door, which opens only while the other stands on a plate.

    0 . # . .       Two rooms, each `room` squares wide. D is the door and P a plate. Both start on the left, and
    1 . D . .       may share a square. With chance `slip` a move fails.
    P . # . P
    """
    rows, room = whole_number("rows", rows, 2, GameError), whole_number("room", room, 1, GameError)
    slip, prize = real_number("slip", slip, 0, 1, GameError), real_number("prize", prize, error=GameError)
    door, plates = (rows // 2, room), {(rows - 1, 0), (rows - 1, 2 * room)}
    rooms = {square for square in _floor(rows, 2 * room + 1) if square[1] != room}
    floor = rooms | {door}

    def play(pair: Pair, moves: tuple[str, ...]) -> list[Outcome]:
        first, second = (
            slip if _step(pair[i], moves[i], floor) != door or pair[1 - i] in plates else 1 for i in (0, 1)
        )
        return [
            (chance, END, (prize, prize)) if min(moved[0][1], moved[1][1]) > room else (chance, moved, (0, 0))
            for chance, moved in _stumble(pair, moves, floor, (first, second))
        ]

    return from_rules(play, ((0, 0), (1, 0)), [_MOVES] * 2, discount, label=_label, name="doorway")


def deep_sea(
    size: int = 30, cost: float = 0.01, prize: float = 1.0, seed: int = 0, discount: float = 0.99
) -> StochasticGame:
    """One diver sinks a row at each step, and finds the prize only by going right every time (after Osband et al.).

    Going right costs `cost / size`, and going left nothing. Which action goes right differs from square to square.
    """
    size = whole_number("size", size, 1, GameError)
    cost, prize = real_number("cost", cost, error=GameError), real_number("prize", prize, error=GameError)
    check_size(size * (size + 1) // 2, [2])
    rightward = np.random.default_rng(whole_number("seed", seed, 0, GameError)).integers(2, size=(size, size))

    def play(square: Square, actions: tuple[int, ...]) -> list[Outcome]:
        (row, column), right = square, actions[0] == rightward[square]
        following = END if row == size - 1 else (row + 1, column + 1 if right else max(column - 1, 0))
        return [(1.0, following, [prize * (column == size - 1) - cost / size if right else 0.0])]

    return from_rules(play, (0, 0), [range(2)], discount, label=lambda square: _label((square,)), name="deep-sea")


def _floor(rows: int, columns: int) -> set[Square]:
    """The squares of a grid for two players."""
    rows, columns = whole_number("size", rows, 2, GameError), whole_number("size", columns, 2, GameError)
    check_size((rows * columns) ** 2, [len(_MOVES)] * 2)
    return set(itertools.product(range(rows), range(columns)))


def _step(square: Square, move: str, floor: Container[Square]) -> Square:
    target = square[0] + _MOVES[move][0], square[1] + _MOVES[move][1]
    return target if target in floor else square


def _stumble(
    pair: Pair, moves: tuple[str, ...], floor: Container[Square], failures: tuple[float, float]
) -> list[tuple[float, Pair]]:
    """Where two players may get to, and how likely that is, if each one's move fails with its own chance."""
    first, second = (
        [(1 - failure, _step(square, move, floor)), (failure, square)]
        for square, move, failure in zip(pair, moves, failures, strict=True)
    )
    return [(p * q, (one, other)) for p, one in first for q, other in second if p * q]


def _label(squares: tuple[Square, ...]) -> str:
    return " ".join(f"r{row}c{column}" for row, column in squares)
