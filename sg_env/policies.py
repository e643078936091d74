"""Stationary policies: one [S, Ai] table of action probabilities per player."""

import numpy as np
from numpy.typing import ArrayLike

from sg_core.arrays import Floats, Policy, PolicyLike
from sg_core.distributions import strategy_fault
from sg_env.game import StochasticGame
from sg_env.inputs import numeric_array
from sg_env.limits import GameError


def uniform_policy(game: StochasticGame) -> Policy:
    """Every player picks among the legal actions with equal chances."""
    return [mask / mask.sum(axis=1, keepdims=True) for mask in game.legal]


def checked_policy(game: StochasticGame, policy: PolicyLike) -> Policy:
    """A float64 copy whose rows sum to 1, or a GameError that names the player and the state at fault."""
    if isinstance(policy, dict) or not hasattr(policy, "__len__") or len(policy) != game.num_players:
        raise GameError(f"A policy is a list with one [states, actions] table for each of {game.num_players} players.")
    return [checked_strategy(game, player, table) for player, table in enumerate(policy)]


def checked_strategy(game: StochasticGame, player: int, table: ArrayLike) -> Floats:
    """One player's part of `checked_policy`. In a game of one state, a plain vector will do."""
    what, legal = f"The policy of {game.player_labels[player]}", game.legal[player]
    given = numeric_array(what, table)
    given = numeric_array(what, np.atleast_2d(given) if game.num_states == 1 else given, legal.shape)
    strategy = np.where(legal, given, 0.0).astype(float, order="C")
    if fault := strategy_fault(given, legal, game.state_labels):
        raise GameError(f"{what} {fault}.")
    return strategy / strategy.sum(axis=1, keepdims=True)


def joint_chances(tables: Policy, states: int) -> Floats:
    """[S, the product of the tables' action counts]: the chance of each of their joint actions, in C order."""
    chances = np.ones((states, 1))
    for table in tables:
        chances = (chances[:, :, None] * table[:, None, :]).reshape(states, -1)
    return chances
