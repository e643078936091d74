"""Where play spends its time."""

import numpy as np

from sg_core.arrays import Floats, Ints, Policy, PolicyLike
from sg_core.discounting import value_unit
from sg_env.game import StochasticGame
from sg_env.loading import GameLike, load
from sg_env.policies import checked_policy, joint_chances
from sg_env.solvers.chain_values import as_matrix, discounted_visits
from sg_env.solvers.evaluation import joint_mdp

_STEPS = 30


def occupancy(game: GameLike, policy: PolicyLike) -> Floats:
    """[S]: the discounted share of time that play spends in each state, from the initial distribution.

    The shares weigh each state's mean reward into the value from the start. They sum to 1 less the share of time after
    the game has ended. At discount 1 they are the expected numbers of visits.
    """
    game = load(game)
    chances = joint_chances(checked_policy(game, policy), game.num_states)
    chain = joint_mdp(game, 0).following(chances)
    return value_unit(game.discount) * discounted_visits(as_matrix(chain.rows), game.discount, game.initial)


def likeliest_states(game: StochasticGame, policy: Policy, count: int) -> Ints:
    """The `count` states with most discounted visits in the first steps of play, or all in order if that few."""
    if game.num_states <= count:
        return np.arange(game.num_states)
    chances, present = joint_chances(policy, game.num_states), game.initial
    visits = present.copy()
    for _ in range(_STEPS):
        present = game.discount * (game.transitions.T @ (present[:, None] * chances).ravel())
        visits += present
    return np.argsort(-visits, kind="stable")[:count]
