"""How far a policy and a learner's values u are from the paper's fixed point, state by state, in normalised units."""

import numpy as np
from numpy.typing import ArrayLike

from sg_core.arrays import Floats, Policy, PolicyLike
from sg_core.discounting import value_unit
from sg_core.regularisers import smooth_best_responses
from sg_env.game import StochasticGame
from sg_env.inputs import numeric_array
from sg_env.limits import GameError
from sg_env.loading import GameLike, load
from sg_env.policies import checked_policy
from sg_env.solvers.chain_values import precise
from sg_env.solvers.evaluation import Smoothing, checked_smoothing, nash_gap, player_mdp, reward_origins
from sg_env.solvers.mdp import earnings


def duality_gap(
    game: GameLike, policy: PolicyLike, values: ArrayLike, temperature: float = 0.0, regulariser: str = "entropy"
) -> Floats:
    """[S]: the paper's w_s (eq. 15), the duality gap of each state's one-shot game under the first player's values.

    It is defined for zero-sum games, and is in the first player's units. `values` is [n, S].
    """
    game = load(game)
    if game.kind != "zero-sum":
        raise GameError(f"The duality gap is defined for zero-sum games; this one is {game.kind}.")
    tables, smoothing = checked_policy(game, policy), checked_smoothing(game, temperature, regulariser)
    first, (scales, shifts) = _checked_values(game, values)[0], game.units
    gap = np.zeros(game.num_states)
    for player, own in enumerate([first, shifts[1] - scales[1] * first]):
        payoffs, earned = _one_shot_game(game, tables, player, own, smoothing)
        best = smooth_best_responses(payoffs, smoothing.temperature, smoothing.regulariser)[1]
        gap += (best - earned) / scales[player]
    return value_unit(game.discount) * np.maximum(gap, 0.0)


def value_residual(
    game: GameLike,
    policy: PolicyLike,
    values: ArrayLike,
    temperature: float = 0.0,
    regulariser: str = "entropy",
    coupling: float | None = None,
) -> Floats:
    """[n, S]: ``|f(x) + eps h(x) - u|``, which is 0 only where `values` are the policy's regularised values."""
    game = load(game)
    tables, smoothing = checked_policy(game, policy), checked_smoothing(game, temperature, regulariser, coupling)
    earned = [
        _one_shot_game(game, tables, player, own, smoothing)[1]
        for player, own in enumerate(_checked_values(game, values))
    ]
    return value_unit(game.discount) * np.abs(earned)


def paper_measures(
    game: StochasticGame, policy: Policy, values: Floats, temperature: float, regulariser: str
) -> dict[str, float]:
    """Those that apply, by their columns in a history; each is the worst over players and reachable states."""
    smoothing, found = (temperature, regulariser), {}
    if temperature:
        found["regularised_gap"] = nash_gap(game, policy, *smoothing).reachable
    if np.isfinite(values).all():
        if game.kind == "zero-sum":
            found["duality_gap"] = float(duality_gap(game, policy, values, *smoothing)[game.reachable].max())
        found["value_residual"] = float(value_residual(game, policy, values, *smoothing)[:, game.reachable].max())
    return found


def _one_shot_game(
    game: StochasticGame, policy: Policy, player: int, values: Floats, smoothing: Smoothing
) -> tuple[Floats, Floats]:
    """Each action's payoff, and what the player's strategy earns; as plain sums, less the state's value."""
    plain = (values - reward_origins(game)[player]) / value_unit(game.discount)
    payoffs, _ = player_mdp(game, policy, player, smoothing).advantages(precise(plain))
    return payoffs, earnings(payoffs, policy[player], smoothing.temperature, smoothing.regulariser)


def _checked_values(game: StochasticGame, values: ArrayLike) -> Floats:
    table = np.array(numeric_array("values", values, (game.num_players, game.num_states)), float)
    if not np.isfinite(table).all():
        raise GameError("values must be finite; a learner that keeps no estimate reports NaN.")
    return table
