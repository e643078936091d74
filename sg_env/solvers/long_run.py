"""Where play spends its time in the end, without discounting."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from sg_core.arrays import Floats, PolicyLike
from sg_env.limits import GameError
from sg_env.loading import GameLike, load
from sg_env.lookup import state_number
from sg_env.policies import checked_policy, joint_chances
from sg_env.solvers.chain_values import as_matrix, discounted_visits
from sg_env.solvers.evaluation import joint_mdp

_LONGEST = 1e12  # steps; rounding swamps changes that take longer
_HORIZON = 1e9


class LongRun(NamedTuple):
    """What play averages to in the end."""

    shares: Floats  #: [S]: of the steps
    rewards: Floats  #: [n]: each player's mean reward a step


def long_run(game: GameLike, policy: PolicyLike, start: object = None) -> LongRun:
    """The long-run share of each state, and the mean rewards: the averages that a long `simulate` tends to.

    Where the game ends it begins again from the initial distribution. Where play can settle in several ways, each
    counts with its chance. If settling takes over 10^12 steps, the averages are those of about the first 10^9.

    Args:
        game: a game, a catalog name or a path.
        policy: one [S, Ai] table of probabilities per player.
        start: the first state, as its object, label or number; by default drawn from the initial distribution.
    """
    game = load(game)
    states, chances = game.num_states, joint_chances(checked_policy(game, policy), game.num_states)
    chain = joint_mdp(game, 0).following(chances)
    # One more state stands between an end and the next start, which keeps the matrix sparse.
    moves = sparse.block_array([[as_matrix(chain.rows), chain.endings], [game.initial[None], None]], format="csr")
    moves.eliminate_zeros()
    first = np.zeros(states + 1)
    first[states if start is None else state_number(game, start)] = 1.0
    shares = _limit(moves, first)[:states]
    shares /= shares.sum()
    return LongRun(shares, (shares[:, None] * chances).ravel() @ game.rewards.reshape(game.num_cells, -1))


def _limit(moves: sparse.csr_array, first: Floats) -> Floats:
    """In proportion to the shares: each closed class's chance, split by the visits between returns to one state."""
    from scipy.sparse.csgraph import connected_components

    count, classes = connected_components(moves, connection="strong")
    sources, targets = (classes[ends] for ends in moves.nonzero())
    closed = np.bincount(sources[sources != targets], minlength=count)[classes] == 0
    early = discounted_visits(moves, 1 - 1 / _HORIZON, first)
    ranked = np.lexsort([-early, classes])
    homes = np.zeros(len(first))  # the most visited state of each closed class that play can reach
    homes[ranked[np.unique(classes[ranked], return_index=True)[1]]] = 1.0
    homes *= closed & (early > 0)
    try:
        passing = discounted_visits(sparse.diags_array(1.0 * (~closed & (early > 0))) @ moves, 1.0, first)
        kept = 1.0 * (np.bincount(classes, homes)[classes] > 0)
        cycle = discounted_visits(sparse.diags_array(kept) @ moves @ sparse.diags_array(1 - homes), 1.0, homes)
    except GameError:
        return early
    arrivals = np.bincount(classes, passing * closed)
    if max(passing.max(), cycle.max()) > _LONGEST or not np.isclose(arrivals.sum(), 1, rtol=1e-3):
        return early
    cycle[-1] = 0.0  # the state between episodes takes no time
    return cycle * (arrivals / np.bincount(classes, cycle).clip(1.0))[classes]
