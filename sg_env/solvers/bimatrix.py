"""Every extreme equilibrium of a small game of two matrices, by listing the corners of the best-reply regions."""

import itertools
import math

import numpy as np

from sg_core.arrays import Bools, Floats

MAX_SYSTEMS = 200_000  # 10 x 10 actions need 184,755

_TIE = 1e-10  # payoffs are equal within this share of their terms


def is_small(rows: int, columns: int) -> bool:
    return math.comb(rows + columns, rows) <= MAX_SYSTEMS


def extreme_equilibria(row_payoffs: Floats, column_payoffs: Floats) -> list[tuple[Floats, Floats]]:
    """Where equilibria form a continuum, these are its corners; otherwise they are all that there are."""
    (rows, good_columns), (columns, good_rows) = _corners(column_payoffs), _corners(row_payoffs.T)
    faults = (rows > 0) * 1.0 @ ~good_rows.T + ~good_columns * 1.0 @ (columns > 0).T
    return [(rows[row], columns[column]) for row, column in np.argwhere(faults == 0)]


def _corners(payoffs: Floats) -> tuple[Floats, Bools]:
    """The strategies over the rows that make as many columns best as they play rows, and which columns are best."""
    payoffs = payoffs - np.sort(payoffs, axis=1)[:, [payoffs.shape[1] // 2]]  # which changes no reply
    found = [_corners_of_size(payoffs, size) for size in range(1, min(payoffs.shape) + 1)]
    strategies = np.concatenate(found)
    best = _best_columns(strategies, payoffs)
    distinct = np.sort(np.unique(np.hstack([strategies > 0, best]), axis=0, return_index=True)[1])
    return strategies[distinct], best[distinct]


def _corners_of_size(payoffs: Floats, size: int) -> Floats:
    rows, columns = (np.array(list(itertools.combinations(range(count), size))) for count in payoffs.shape)
    rows, columns = np.repeat(rows, len(columns), axis=0), np.tile(columns, (len(rows), 1))
    systems = payoffs[rows[:, None, :], columns[:, :, None]]
    systems -= systems[:, :1].copy()  # each column pays as much as the first,
    systems[:, 0] = 1.0  # and the chances sum to 1
    regular = np.linalg.slogdet(systems).sign != 0
    chances = np.linalg.solve(systems[regular], np.eye(size)[0])
    proper = (chances > _TIE**1.5).all(axis=1)  # one that plays fewer rows is found among the smaller systems
    strategies = np.zeros((proper.sum(), len(payoffs)))
    np.put_along_axis(strategies, rows[regular][proper], chances[proper], axis=1)
    best = np.take_along_axis(_best_columns(strategies, payoffs), columns[regular][proper], axis=1).all(axis=1)
    kept = systems[regular][proper][best]
    return strategies[best][np.linalg.matrix_rank(kept / np.abs(kept).max(axis=2, keepdims=True), tol=1e-14) == size]


def _best_columns(strategies: Floats, payoffs: Floats) -> Bools:
    means, noise = strategies @ payoffs, _TIE * strategies @ np.abs(payoffs)
    return means + noise >= (means - noise).max(axis=1, keepdims=True)
