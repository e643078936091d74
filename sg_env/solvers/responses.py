"""One player's view of the others' play: the best response, each action's value, and the correlated gap."""

import math

import numpy as np
from numpy.typing import ArrayLike

from sg_core.arrays import Floats, PolicyLike
from sg_core.discounting import value_unit
from sg_env.game import StochasticGame
from sg_env.inputs import numeric_array
from sg_env.limits import GameError
from sg_env.loading import GameLike, load
from sg_env.lookup import player_number
from sg_env.policies import checked_policy
from sg_env.solvers.evaluation import Gap, checked_smoothing, facing, joint_mdp, player_mdp, reward_origins
from sg_env.solvers.mdp import optimise, strategy_values


def best_response(
    game: GameLike,
    policy: PolicyLike,
    player: int | str,
    temperature: float = 0.0,
    regulariser: str = "entropy",
    coupling: float | None = None,
) -> Floats:
    """[S, Ai]: a strategy that is optimal for `player` in every state, against the others' parts of `policy`.

    At temperature 0 it is pure. `player` is a number or a label; the other arguments are those of `nash_gap`.
    """
    game = load(game)
    tables, smoothing = checked_policy(game, policy), checked_smoothing(game, temperature, regulariser, coupling)
    seat = player_number(game, player)
    mdp = player_mdp(game, tables, seat, smoothing)
    response, _ = optimise(mdp, strategy_values(mdp, tables[seat], *smoothing[:2]), *smoothing[:2])
    return response if temperature else (response.argmax(axis=1)[:, None] == np.arange(response.shape[1])) * 1.0


def action_values(
    game: GameLike,
    policy: PolicyLike,
    temperature: float = 0.0,
    regulariser: str = "entropy",
    coupling: float | None = None,
) -> list[Floats]:
    """One [S, Ai] table per player: the normalised value of playing that action once, and then the policy.

    The others follow the policy throughout. An illegal action is worth -inf. The arguments are those of `nash_gap`.
    """
    game = load(game)
    tables, smoothing = checked_policy(game, policy), checked_smoothing(game, temperature, regulariser, coupling)
    result = []
    for player, origin in enumerate(reward_origins(game)):
        mdp = player_mdp(game, tables, player, smoothing)
        payoffs = mdp.payoffs(strategy_values(mdp, tables[player], *smoothing[:2]))
        result.append(origin + value_unit(game.discount) * payoffs)
    return result


def correlated_gap(game: GameLike, joint: ArrayLike) -> Gap:
    """How far joint play is from a coarse correlated equilibrium: the most that a player gains by ignoring the draw.

    In each state one draw from `joint` tells all players what to do. A player who deviates sees nothing of it, in any
    state, while the others go on obeying. For independent strategies this is `nash_gap`.

    Args:
        game: a game, a catalog name or a path.
        joint: [S, A1, ..., An], the chances or counts of the joint actions. In a state that has none, the legal joint
            actions are equally likely.
    """
    game = load(game)
    chances = _checked_joint(game, joint)
    values, gains = np.empty((2, game.num_players, game.num_states))
    for player, count in enumerate(game.action_counts):
        obeying = joint_mdp(game, player).following(chances).values()
        others = chances.reshape(game.num_states, math.prod(game.action_counts[:player]), count, -1).sum(axis=2)
        mdp = facing(game, player, others)
        ignoring = mdp._replace(rewards=mdp.advantages(obeying)[0])
        values[player], gains[player] = obeying[0], optimise(ignoring, np.zeros(game.num_states))[1]
    return Gap.of_sums(game, gains, values)


def _checked_joint(game: StochasticGame, joint: ArrayLike) -> Floats:
    """[S, joint actions], with rows that sum to 1."""
    given = numeric_array("joint", joint)
    if game.num_states == 1 and given.shape == game.action_counts:
        given = given[None]
    weights = numeric_array("joint", given, game.shape).astype(float, order="C").reshape(game.num_states, -1)
    legal = game.legal_cells.reshape(weights.shape)
    faults = {"is not a chance or a count": ~np.isfinite(weights) | (weights < 0), "is illegal": (weights > 0) & ~legal}
    for fault, cells in faults.items():
        if cells.any():
            cell = int(cells.argmax())
            raise GameError(f"joint gives {weights.flat[cell]:g} to {game.describe_cell(cell)}, which {fault}.")
    weights = np.where(weights.any(axis=1, keepdims=True), weights, legal)
    return weights / weights.sum(axis=1, keepdims=True)
