import numpy as np
import pytest

from sg_core.matrix_games import solve_matrix_game, workspace

WORK = workspace(9, 9)


def solved(payoffs, rows=None, columns=None):
    payoffs = np.ascontiguousarray(payoffs, float)
    rows = np.ones(payoffs.shape[0], bool) if rows is None else np.array(rows)
    columns = np.ones(payoffs.shape[1], bool) if columns is None else np.array(columns)
    x, y = np.full(len(rows), np.nan), np.full(len(columns), np.nan)
    return solve_matrix_game(payoffs, rows, columns, x, y, WORK), x, y


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-200, 0), (1e90, 0), (1, 1e6)])
def test_closed_form_in_any_units(scale, shift):
    value, x, y = solved(np.array([[3, -1], [-2, 1]]) * scale + shift)
    assert (value - shift) / scale == pytest.approx(1 / 7)
    assert x == pytest.approx([3 / 7, 4 / 7])
    assert y == pytest.approx([2 / 7, 5 / 7])


def test_masked_actions_are_neither_read_nor_played():
    value, x, y = solved([[np.nan, 9, 9], [np.inf, 1, -1], [-9, -1, 1]], [False, True, True], [False, True, True])
    assert value == pytest.approx(0)
    assert x.tolist() == y.tolist() == pytest.approx([0, 0.5, 0.5], abs=0, rel=1e-12)


@pytest.mark.parametrize("blur", [0, 1e-13, 3e-12, 1e-10, 1e-7, 1])
def test_tied_and_nearly_tied_games_are_solved(blur):
    rng = np.random.default_rng(0)
    for _ in range(500):
        rows, columns = (rng.integers(5, size=count) for count in rng.integers(1, 10, 2))
        payoffs = rng.integers(-1, 2, (5, 5))[rows][:, columns] + blur * rng.normal(size=(len(rows), len(columns)))
        value, x, y = solved(payoffs)
        assert min(x.min(), y.min()) >= 0
        assert [x.sum(), y.sum()] == pytest.approx([1, 1])
        assert [(x @ payoffs).min(), (payoffs @ y).max()] == pytest.approx([value, value], abs=1e-10)


@pytest.mark.parametrize("fine", [0, 1e6, 1e12])
@pytest.mark.parametrize("table", ["normal", "few levels", "nearly rank 2", "mostly untried"])
def test_large_games_with_near_ties_and_fines_are_solved(table, fine):
    rng, size = np.random.default_rng(1), 200
    noise = rng.normal(size=(size, size))
    payoffs = {
        "normal": noise,
        "few levels": rng.integers(-1, 2, noise.shape) + 1e-11 * noise,
        "nearly rank 2": noise[:, :2] @ noise[:2] + 1e-9 * noise,
        "mostly untried": np.where(rng.random(noise.shape) < 0.05, noise, 10.0),
    }[table]
    payoffs[3] -= fine
    payoffs[:, 5] += fine
    payoffs[7, 9] -= fine
    every, (x, y) = np.ones(size, bool), np.zeros((2, size))
    value = solve_matrix_game(payoffs, every, every, x, y, workspace(size, size))
    assert [(x @ payoffs).min(), (payoffs @ y).max()] == pytest.approx([value, value], abs=1e-9)
