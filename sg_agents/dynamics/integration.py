"""`sbrd` and `mbrd`: integrate the dynamics with SciPy."""

import numpy as np
from numpy.typing import ArrayLike

from sg_agents.dynamics.field import Field, Position, Rate
from sg_agents.dynamics.trajectory import Trajectory
from sg_core.arrays import Floats, PolicyLike
from sg_core.errors import InputError, positive_number
from sg_core.regularisers import regulariser_number
from sg_env import load, uniform_policy
from sg_env.inputs import numeric_array
from sg_env.loading import GameLike
from sg_env.policies import checked_policy
from sg_env.solvers.problem import usual_span

_ROWS = 101


def sbrd(
    game: GameLike,
    times: ArrayLike = 100.0,
    *,
    temperature: float = 0.1,
    regulariser: str = "entropy",
    alpha: Rate = 1.0,
    beta: Rate = 1.0,
    policy: PolicyLike | None = None,
    values: ArrayLike | None = None,
    tolerance: float = 1e-8,
) -> Trajectory:
    """The smooth best-response dynamics, in which players know the game.

    Args:
        game: a game, a catalog name or a path.
        times: the increasing times to report, or the last of 101 evenly spaced ones. Play starts at time 0.
        temperature: the weight of the regulariser, in reward units; above 0.
        regulariser: "entropy" or "tsallis".
        alpha: the rate of the strategies, from 0 to 1: a number, one per state, or a function of time giving either.
        beta: the rate of the values: a number, or a function of time such as `lambda t: 1 / (1 + t)`.
        policy: the strategies at time 0; uniform by default.
        values: the normalised values [n, S] at time 0; 0 by default.
        tolerance: the integrator's relative error per step.
    """
    return _integrate(_field(game, temperature, regulariser, alpha, beta), times, policy, values, tolerance, False)


def mbrd(
    game: GameLike,
    times: ArrayLike = 100.0,
    *,
    temperature: float = 0.1,
    regulariser: str = "entropy",
    alpha: Rate = 1.0,
    beta: Rate = 1.0,
    policy: PolicyLike | None = None,
    values: ArrayLike | None = None,
    tolerance: float = 1e-8,
) -> Trajectory:
    """The model-free dynamics: as `sbrd`, with estimates that start as in `mfp-paper`, r^ at 0 and P^ uniform.

    A cell is learned as fast as it is played, so at a low temperature some cells take very long.
    """
    return _integrate(_field(game, temperature, regulariser, alpha, beta), times, policy, values, tolerance, True)


def _field(game: GameLike, temperature: float, regulariser: str, alpha: Rate, beta: Rate) -> Field:
    return Field(load(game), positive_number("temperature", temperature), regulariser_number(regulariser), alpha, beta)


def _integrate(
    field: Field, times: ArrayLike, policy: PolicyLike | None, values: ArrayLike | None, tolerance: float, learns: bool
) -> Trajectory:
    from scipy.integrate import solve_ivp

    game, grid, tolerance = field.game, _grid(times), positive_number("tolerance", tolerance)
    shape = game.num_players, game.num_states
    start = Position(
        uniform_policy(game) if policy is None else checked_policy(game, policy),
        np.zeros(shape) if values is None else numeric_array("values", values, shape),
        np.zeros((game.num_states, game.num_cells // game.num_states if learns else 0)),
    )
    if not np.isfinite(start.values).all():
        raise InputError("values must be finite.")
    unit = max(usual_span(game, 0), field.temperature)
    units = Position([np.ones_like(x) for x in start.policy], np.full(shape, unit), np.ones_like(start.experience))
    result = solve_ivp(
        field.velocity, (0, grid[-1]), start.flat(), t_eval=grid, rtol=tolerance, atol=tolerance * units.flat() / 100
    )
    if not result.success:
        raise InputError(f"The dynamics could not be integrated at this temperature and tolerance: {result.message}")
    return Trajectory(field, grid, [field.position(vector) for vector in np.ascontiguousarray(result.y.T)])


def _grid(times: ArrayLike) -> Floats:
    given = numeric_array("times", times).astype(float)
    grid = np.linspace(0, positive_number("times", given.item()), _ROWS) if given.ndim == 0 else given
    if grid.ndim != 1 or not len(grid) or not (grid[0] >= 0 and 0 < grid[-1] < np.inf and (np.diff(grid) > 0).all()):
        raise InputError("times must be a duration, or a list of increasing finite times that ends after 0.")
    return grid
