"""How far a policy and a learner's values u are from the paper's fixed point, state by state, in normalised units."""

import numpy as np
from numpy.typing import ArrayLike

from sg_core.arrays import Floats, Policy, PolicyLike
from sg_core.discounting import value_unit
from sg_core.regularisers import smooth_best_responses
from sg_env.game import StochasticGame, numeric_array
from sg_env.limits import GameError
from sg_env.loading import GameLike, load
from sg_env.solvers.evaluation import checked_arguments, player_mdp
from sg_env.solvers.mdp import earnings


def duality_gap(
    game: GameLike, policy: PolicyLike, values: ArrayLike, temperature: float = 0.0, regulariser: str = "entropy"
) -> Floats:
    """[S]: the paper's w_s (eq. 15), the duality gap of each state's one-shot game under the first player's values.

    It is defined for zero-sum games. `values` is [n, S].
    """
    game = load(game)
    if game.kind != "zero-sum":
        raise GameError(f"The duality gap is defined for zero-sum games; this one is {game.kind}.")
    tables, temperature, number = checked_arguments(game, policy, temperature, regulariser)
    first = _checked_values(game, values)[0]
    constant = game.rewards.reshape(-1, 2)[game.legal_cells.argmax()].sum()
    gap = np.zeros(game.num_states)
    for player, own in enumerate([first, constant - first]):
        payoffs, earned = _one_shot_game(game, tables, player, own, temperature, number)
        gap += smooth_best_responses(payoffs, temperature, number)[1] - earned
    return value_unit(game.discount) * np.maximum(gap, 0.0)


def value_residual(
    game: GameLike, policy: PolicyLike, values: ArrayLike, temperature: float = 0.0, regulariser: str = "entropy"
) -> Floats:
    """[n, S]: |f(x) + eps h(x) - u|, which is 0 only where `values` are the policy's regularised values."""
    game = load(game)
    tables, temperature, number = checked_arguments(game, policy, temperature, regulariser)
    earned = [
        _one_shot_game(game, tables, player, own, temperature, number)[1]
        for player, own in enumerate(_checked_values(game, values))
    ]
    return value_unit(game.discount) * np.abs(earned)


def _one_shot_game(
    game: StochasticGame, policy: Policy, player: int, values: Floats, temperature: float, regulariser: int
) -> tuple[Floats, Floats]:
    """Each action's payoff, and what the player's strategy earns; as plain sums, less the state's value."""
    mdp, origin = player_mdp(game, policy, player, temperature, regulariser)
    plain, strategy = (values - origin) / value_unit(game.discount), policy[player]
    payoffs = mdp.payoffs(plain) - plain[:, None]
    return payoffs, earnings(payoffs, strategy, temperature, regulariser)


def _checked_values(game: StochasticGame, values: ArrayLike) -> Floats:
    table = np.array(numeric_array("values", values, (game.num_players, game.num_states)), float)
    if not np.isfinite(table).all():
        raise GameError("values must be finite; a learner that keeps no estimate reports NaN.")
    return table
