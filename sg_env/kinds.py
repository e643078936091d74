"""Whether a game is a team or zero-sum, once rounding and each player's own units are allowed for.

Each player's rewards are plotted against player 0's, and must lie on a line. Every cell is held to the rounding of its
own rewards, so a huge fine in one cell excuses nothing in another.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from sg_core.arrays import Bools, Floats

Kind: TypeAlias = Literal["team", "zero-sum", "general"]

_FLOAT32, _SIX_DECIMALS = 2.0**-22, 2e-6  # four times the rounding errors, as a fitted line has errors of its own
_FLOAT64 = 1e-14
_MAX_BLUR = 0.01  # an error above this share of the differences between rewards is never taken for rounding
_SAMPLE, _BLOCK = 2**12, 2**20


class Units(NamedTuple):
    """Player i's rewards are `shifts[i] + scales[i] * r`, where r is player 0's (or minus that, for their opponent).

    In a general-sum game the scales are 1 and the shifts 0, and they say nothing.
    """

    scales: tuple[float, ...]  # positive; the first is 1
    shifts: tuple[float, ...]  # the first is 0, and all are in a game that can end


def classify(rewards: Floats, legal: Bools, can_end: bool) -> tuple[Kind, Units]:
    """The class of a game with these [cells, n] rewards. Where it can end, a shift would change how long to play."""
    players = rewards.shape[1]
    cells = slice(None) if legal.all() else legal
    slopes, shifts = [1.0], [0.0]
    for player in range(1, players):
        line = _line(rewards[cells, 0], rewards[cells, player], can_end)
        if line is None or (line[0] < 0 and players > 2):
            return "general", Units((1.0,) * players, (0.0,) * players)
        slopes.append(float(line[0]))
        shifts.append(float(line[1]))
    return "team" if slopes[-1] > 0 else "zero-sum", Units(tuple(map(abs, slopes)), tuple(shifts))


class _Precision:
    """What a sample of one player's rewards says about how exact they are."""

    def __init__(self, sample: Floats, can_end: bool) -> None:
        distinct = np.unique(np.append(sample, [0.0] * can_end))
        self.centre = distinct[len(distinct) // 2]
        distances = np.sort(np.abs(distinct - self.centre))
        distances = distances[distances > _FLOAT64 * np.abs(distinct).max()]
        self.spread = distances[(len(distances) - 1) // 2] if len(distances) else 0.0
        six_decimals = (np.abs(distinct - distinct.round(6)) <= _FLOAT32 * np.abs(distinct)).all()
        self.step = _SIX_DECIMALS * (1.0 if six_decimals else min(1.0, 10 * self.spread))

    def error(self, rewards: Floats) -> Floats:
        return _FLOAT32 * np.abs(rewards) + self.step

    def blur(self, rewards: Floats) -> Floats:
        return _MAX_BLUR * np.maximum(self.spread, np.abs(rewards - self.centre))


def _line(first: Floats, other: Floats, can_end: bool) -> tuple[float, float] | None:
    """The slope, never 0, and the shift that turn the first player's rewards into the other's, if any do."""
    for sign in (1.0, -1.0):
        if np.array_equal(other, sign * first):
            return sign, 0.0
    extremes = [first.argmin(), first.argmax(), other.argmin(), other.argmax()]
    picks = np.append(np.linspace(0, len(first) - 1, min(len(first), _SAMPLE)).astype(int), extremes)
    xs, ys = first[picks], other[picks]
    of_x, of_y = _Precision(xs, can_end), _Precision(ys, can_end)

    def allowed(x: Floats, y: Floats, slope: float) -> Floats:
        scale = abs(slope)
        # A fitted scale could otherwise shrink all of one player's rewards into the other's rounding.
        blur = (np.maximum if scale == 1 else np.minimum)(of_y.blur(y), scale * of_x.blur(x))
        return np.minimum(of_y.error(y) + scale * of_x.error(x), blur) + _FLOAT64 * (np.abs(y) + scale * np.abs(x))

    def fits(x: Floats, y: Floats, slope: float, shift: float) -> bool:
        return bool((np.abs(y - slope * x - shift) <= allowed(x, y, slope)).all())

    def lines() -> Iterator[tuple[float, float]]:
        """The plainest first: equal units, and then weighted least squares."""
        smallest = (np.abs(xs) + np.abs(ys)).argmin()
        for sign in (1.0, -1.0):
            yield sign, 0.0 if can_end else ys[smallest] - sign * xs[smallest]
        if of_x.spread and of_y.spread:
            x_span, y_span = (np.ptp(np.append(each, [0.0] * can_end)) for each in (xs, ys))
            errors = allowed(xs, ys, y_span / x_span)
            weights = (errors.min() / errors) ** 2
            x_mean, y_mean = (0.0 if can_end else np.average(each, weights=weights) for each in (xs, ys))
            x, y = (xs - x_mean) / x_span, (ys - y_mean) / y_span
            if slope := (weights @ (x * y)) / (weights @ (x * x)) * y_span / x_span:
                yield slope, y_mean - slope * x_mean

    blocks = [slice(start, start + _BLOCK) for start in range(0, len(first), _BLOCK)]
    with np.errstate(all="ignore"):  # a slope that overflows fits nothing
        for line in lines():
            if fits(xs, ys, *line) and all(fits(first[block], other[block], *line) for block in blocks):
                return line
    return None
