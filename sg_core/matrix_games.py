"""Zero-sum matrix games, solved by the simplex method without allocating.

With the payoffs moved so that the value lies in [1, 2], the column player's problem is: maximise sum(y) subject to
payoffs @ y <= 1. Its tableau has a row per basic variable and a column per non-basic one, then the bounds (last column)
and costs (last row). The scale comes from bounds on the value, not from the span, so a huge fine costs no digits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sg_core.arrays import Bools, Floats
from sg_core.jit import rare

_SLACK = 1e-14  # by how much a bound or a cost may be negative, at first
_ACCURACY = 1e-12  # the gain that may be left to a player, as a share of the payoffs that make it up
_PASSES = 24


class Workspace(NamedTuple):
    """Scratch arrays. A variable is named by its action: b for column b, and ~a for the slack of row a."""

    tableau: Floats
    basic: NDArray[np.int64]
    nonbasic: NDArray[np.int64]
    pending_rows: Bools
    pending_columns: Bools
    row_weights: Floats
    column_weights: Floats


def workspace(rows: int, columns: int) -> Workspace:
    """Room for any game of up to this size."""
    names = np.zeros(rows, np.int64), np.zeros(columns, np.int64)
    pending = np.zeros(rows, bool), np.zeros(columns, bool)
    return Workspace(np.zeros((rows + 1, columns + 1)), *names, *pending, np.zeros(rows), np.zeros(columns))


@rare
def solve_matrix_game(
    payoffs: Floats, rows: Bools, columns: Bools, row_strategy: Floats, column_strategy: Floats, work: Workspace
) -> float:
    """Return the value of the game in which the row player maximises, and write an optimal strategy for each side.

    Only the `rows` and `columns` marked True are read or played; each mask must mark at least one.
    """
    basic, nonbasic = work.basic, work.nonbasic
    height = width = int(np.intp(0))  # for a literal 0, Numba would compile every helper twice
    for action in range(len(rows)):
        if rows[action]:
            basic[height] = ~action
            height += 1
    for action in range(len(columns)):
        if columns[action]:
            nonbasic[width] = action
            width += 1
    low, high, safest_row, safest_column = -np.inf, np.inf, ~basic[0], nonbasic[0]
    for row in range(height):
        worst = np.inf
        for column in range(width):
            worst = min(worst, payoffs[~basic[row], nonbasic[column]])
        if worst > low:
            low, safest_row = worst, ~basic[row]
    for column in range(width):
        worst = -np.inf
        for row in range(height):
            worst = max(worst, payoffs[~basic[row], nonbasic[column]])
        if worst < high:
            high, safest_column = worst, nonbasic[column]
    for action in range(len(rows)):
        row_strategy[action] = action == safest_row
    for action in range(len(columns)):
        column_strategy[action] = action == safest_column
    if not low < high:
        return low

    # Pivots lose digits, so each answer is checked against the payoffs, and the tableau is built afresh if it fails.
    value, span, least, allowed = low, high - low, np.inf, 0.0
    x, y = work.row_weights, work.column_weights
    for attempt in range(_PASSES):
        slack = _SLACK * 2.0 ** max(attempt - 3, 0)  # a cycle that rounding causes ends once the slack covers it
        _build(work, height, width, payoffs, low, span, attempt % 4 > 0)
        for _ in range(4 * (height + width)):
            leaving, entering = _repairing_pivot(work, height, width, slack)
            if entering < 0:
                leaving, entering = _improving_pivot(work, height, width, slack)
            if leaving < 0:
                break
            _pivot(work, height, width, leaving, entering)
        _read(work, height, width, slack)
        paid, error, stakes = _check(payoffs, rows, columns, x, y)
        if error < least:
            value, least, allowed = paid, error, _ACCURACY * stakes
            for action in range(len(rows)):
                row_strategy[action] = x[action]
            for action in range(len(columns)):
                column_strategy[action] = y[action]
        if least <= allowed * slack / _SLACK:
            break
        if error + stakes < span / 100:
            low, span = paid - error - stakes, 2 * (error + stakes)
    return value


@rare
def _build(work: Workspace, height: int, width: int, payoffs: Floats, low: float, span: float, resume: bool) -> None:
    """Write the tableau of the slack basis, then, to resume, return to the current basis by the largest pivots."""
    tableau, basic, nonbasic, pending_rows, pending_columns, _, _ = work
    column = exchanges = 0
    for row in range(height):
        if basic[row] >= 0:
            while nonbasic[column] >= 0:
                column += 1
            basic[row], nonbasic[column] = nonbasic[column], basic[row]
            pending_rows[row] = pending_columns[column] = resume
            exchanges += resume
        tableau[row, width] = 1.0
    tableau[height, width] = 0.0
    for column in range(width):
        tableau[height, column] = -1.0
    for row in range(height):
        for column in range(width):
            tableau[row, column] = 1 + (payoffs[~basic[row], nonbasic[column]] - low) / span
    for _ in range(exchanges):
        leaving, entering, largest = height, width, -1.0
        for row in range(height):
            for column in range(width if pending_rows[row] else 0):
                if pending_columns[column] and not abs(tableau[row, column]) <= largest:
                    leaving, entering, largest = row, column, abs(tableau[row, column])
        pending_rows[leaving] = pending_columns[entering] = False
        if largest > _SLACK:  # else the basis was singular, and these two stay out of it
            _pivot(work, height, width, leaving, entering)


@rare
def _row_unit(work: Workspace, width: int, row: int) -> float:
    """The size, up to 1, of the terms in a row's bound. A weight of 1e-12 on a fine of 1e12 is no rounding error."""
    total = 1.0 if work.basic[row] < 0 else 0.0
    for column in range(width):
        if total >= 1:
            break
        total += abs(work.tableau[row, column]) if work.nonbasic[column] < 0 else 0.0
    return min(total, 1.0)


@rare
def _column_unit(work: Workspace, height: int, column: int) -> float:
    """The same for a column's cost."""
    total = 1.0 if work.nonbasic[column] >= 0 else 0.0
    for row in range(height):
        if total >= 1:
            break
        total += abs(work.tableau[row, column]) if work.basic[row] >= 0 else 0.0
    return min(total, 1.0)


@rare
def _improving_pivot(work: Workspace, height: int, width: int, slack: float) -> tuple[int, int]:
    """The row and column of the pivot along the steepest edge, or -1 at the optimum."""
    tableau, lengths = work.tableau, work.column_weights
    for column in range(width):
        lengths[column] = 1.0
    for row in range(height):
        weight = 1 / max(tableau[row, width], 1.0)  # else a fined row, which is far from binding, would decide
        for column in range(width):
            lengths[column] += (weight * tableau[row, column]) ** 2
    entering, best = -1, -1.0
    for column in range(width):
        cost = tableau[height, column]
        if cost < 0 and cost**2 > best * lengths[column] and cost < -slack * _column_unit(work, height, column):
            entering, best = column, cost**2 / lengths[column]
    if entering < 0:
        return -1, -1
    # Harris's ratio test: of the rows that nearly bind first, take the one with the largest pivot.
    reach, smallest = np.inf, slack * _column_unit(work, height, entering)
    for row in range(height):
        pivot, bound = tableau[row, entering], max(tableau[row, width], 0.0)
        unit = _row_unit(work, width, row) if pivot > 0 and bound < reach * pivot else np.inf
        if pivot > smallest * unit:
            reach = min(reach, (bound + slack * max(unit, bound)) / pivot)
    leaving, best = -1, smallest
    for row in range(height):
        pivot = tableau[row, entering]
        unit = _row_unit(work, width, row) if pivot > 0 and tableau[row, width] <= reach * pivot else np.inf
        if pivot > best * unit:
            leaving, best = row, pivot / unit
    return leaving, entering


@rare
def _repairing_pivot(work: Workspace, height: int, width: int, slack: float) -> tuple[int, int]:
    """A step of the dual simplex method if rounding has left a bound negative, or else -1."""
    tableau = work.tableau
    leaving, entering, lowest, best = -1, -1, -10 * slack, np.inf
    for row in range(height):
        bound = tableau[row, width] / _row_unit(work, width, row) if tableau[row, width] < 0 else 0.0
        if bound < lowest:
            leaving, lowest = row, bound
    if leaving < 0:
        return -1, -1
    smallest = slack * _row_unit(work, width, leaving)
    for column in range(width):
        pivot, unit = -tableau[leaving, column], _column_unit(work, height, column)
        ratio = (max(tableau[height, column], 0.0) + slack * unit) / pivot
        if pivot > smallest * unit and ratio < best:
            entering, best = column, ratio
    return leaving, entering


@rare
def _pivot(work: Workspace, height: int, width: int, leaving: int, entering: int) -> None:
    tableau, basic, nonbasic = work.tableau, work.basic, work.nonbasic
    source, inverse = tableau[leaving], 1 / tableau[leaving, entering]
    source[entering] = 1.0
    for column in range(width + 1):
        source[column] *= inverse
    for row in range(height + 1):
        if row != leaving:
            target = tableau[row]
            factor, target[entering] = target[entering], 0.0
            for column in range(width + 1):
                target[column] -= factor * source[column]
    basic[leaving], nonbasic[entering] = nonbasic[entering], basic[leaving]


@rare
def _read(work: Workspace, height: int, width: int, slack: float) -> None:
    """Write the strategies of the current basis as the workspace's weights."""
    tableau, basic, nonbasic, _, _, row_strategy, column_strategy = work
    for action in range(len(row_strategy)):
        row_strategy[action] = 0.0
    for action in range(len(column_strategy)):
        column_strategy[action] = 0.0
    for row in range(height):
        if basic[row] >= 0 and tableau[row, width] > slack * _row_unit(work, width, row):
            column_strategy[basic[row]] = tableau[row, width]
    for column in range(width):
        if nonbasic[column] < 0 and tableau[height, column] > slack * _column_unit(work, height, column):
            row_strategy[~nonbasic[column]] = tableau[height, column]
    _normalise(row_strategy)
    _normalise(column_strategy)


@rare
def _check(payoffs: Floats, rows: Bools, columns: Bools, x: Floats, y: Floats) -> tuple[float, float, float]:
    """What the strategies pay, the most that a player gains beyond rounding, and how far what they pay varies."""
    value = stakes = error = 0.0
    for row in range(len(rows)):
        for column in range(len(columns) if x[row] else 0):
            value += x[row] * y[column] * payoffs[row, column] if y[column] else 0.0
    for row in range(len(rows)):
        gain = size = 0.0
        for column in range(len(columns) if rows[row] else 0):
            term = y[column] * (payoffs[row, column] - value) if y[column] else 0.0
            gain, size = gain + term, size + abs(term)
        error, stakes = max(error, gain - _SLACK * size), stakes + x[row] * size
    for column in range(len(columns)):
        gain = size = 0.0
        for row in range(len(rows) if columns[column] else 0):
            term = x[row] * (value - payoffs[row, column]) if x[row] else 0.0
            gain, size = gain + term, size + abs(term)
        error = max(error, gain - _SLACK * size)
    return value, error - _SLACK * abs(value) if stakes == stakes else np.inf, stakes


@rare
def _normalise(weights: Floats) -> None:
    total = 0.0
    for action in range(len(weights)):
        total += weights[action]
    for action in range(len(weights)):
        weights[action] /= total
