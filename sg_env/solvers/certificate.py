"""When a policy counts as an equilibrium.

A gain is small only beside what the player has at stake. The span of all rewards is no measure of that, as it takes in
fines that nobody pays, and nor is a normalised gain, which vanishes with 1 - discount in a game that ends. So each
player's gain in each state is held, as a plain sum, against what the policy itself pays from there.
"""

from typing import NamedTuple

import numpy as np

from sg_core.arrays import Floats, Policy
from sg_core.discounting import value_unit
from sg_env.game import StochasticGame
from sg_env.policies import joint_chances
from sg_env.solvers.evaluation import Gap, policy_gap, reward_origins
from sg_env.solvers.mdp import Mdp
from sg_env.solvers.problem import Problem, usual_span

SHARE_OF_STAKES = 1e-6
SHARE_OF_SPAN = 1e-7  # a second bound, for a normalised gain; it binds where large rewards hardly differ

_ROUNDING = 1e-14
_SHARE_OF_SMALLEST = 1e-3  # of a player's rewards


class Certificate(NamedTuple):
    gap: Gap
    excess: float  # the largest ratio of a gain to what is allowed
    tolerance: float  # what is allowed there, normalised

    @property
    def holds(self) -> bool:
        return self.excess <= 1


def certify(problem: Problem, policy: Policy) -> Certificate:
    """Measure the policy in the game as it was given, against the given tolerance or else the default rule."""
    game = problem.game
    gap = policy_gap(game, policy, problem.smoothing)
    if problem.given_tolerance is not None:
        return Certificate(gap, gap.worst / problem.given_tolerance, problem.given_tolerance)
    sizes = [_reward_sizes(game, player) for player in range(game.num_players)]
    least = np.array([[_least_stake(problem, player, own)] for player, own in enumerate(sizes)])
    if (quick := _judged(gap, least)).holds:
        return quick
    chances = joint_chances(policy, game.num_states)
    return _judged(gap, np.maximum(least, [_stakes(gap, chances, player, own) for player, own in enumerate(sizes)]))


def _judged(gap: Gap, stakes: Floats) -> Certificate:
    stakes = value_unit(gap.game.discount) * np.broadcast_to(stakes, gap.gains.shape)
    by_span = np.maximum(SHARE_OF_SPAN * (gap.game.reward_span or 1.0), _ROUNDING * stakes)
    allowed = np.minimum(SHARE_OF_STAKES * stakes, by_span)
    worst = (gap.gains / allowed).argmax()
    return Certificate(gap, float(gap.gains.flat[worst] / allowed.flat[worst]), float(allowed.flat[worst]))


def _reward_sizes(game: StochasticGame, player: int) -> Floats:
    """[S, joint actions]: how far each reward is from 0, or from the origin if that is nearer; 0 where illegal."""
    rewards = game.rewards[..., player].reshape(game.num_states, -1)
    return np.minimum(np.abs(rewards), np.abs(rewards - reward_origins(game)[player]))


def _least_stake(problem: Problem, player: int, sizes: Floats) -> float:
    """What a player has at stake even if the policy pays them nothing."""
    smallest = sizes.min(where=sizes > 0, initial=sizes.max()) or abs(reward_origins(problem.game)[player]) or 1.0
    return max(_SHARE_OF_SMALLEST * smallest, problem.smoothing.temperature)


def _stakes(gap: Gap, chances: Floats, player: int, sizes: Floats) -> Floats:
    """[S]: the discounted sum of the sizes of the rewards paid, at most the largest value or step's reward in play.

    A state from which less is paid than the usual rewards counts as paying those, since their rounding reaches it.
    """
    game, values = gap.game, gap.values[player]
    chain = Mdp(sizes, game.rows, game.discount, game.termination.reshape(sizes.shape)).following(chances)
    sums = np.minimum(np.abs(values), np.abs(values - reward_origins(game)[player])) / value_unit(game.discount)
    most = max(sums.max(), chain.rewards.max())
    return chain.values(accuracy=1e-3)[0].clip(min(usual_span(game, player), most), most)
