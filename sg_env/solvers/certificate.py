"""When a policy counts as an equilibrium.

A gain is small only beside what the player has at stake. The span of all rewards is no measure of that, as it takes in
fines that nobody pays, and nor is a normalised gain, which vanishes with 1 - discount in a game that ends. So each
player's gain in each state is held, as a plain sum, against what the policy itself pays from there.
"""

from typing import NamedTuple

import numpy as np

from sg_core.arrays import Floats, Policy
from sg_core.discounting import value_unit
from sg_env.policies import joint_chances
from sg_env.solvers.evaluation import Gap, joint_mdp, policy_gap, reward_origins
from sg_env.solvers.mdp import earnings
from sg_env.solvers.problem import Problem

SHARE_OF_STAKES = 1e-6
SHARE_OF_SPAN = 1e-7  # a second bound, for a normalised gain; it binds where large rewards hardly differ

_ROUNDING = 1e-14
_SHARE_OF_SMALLEST = 1e-3  # of a player's smallest reward: their stake where the policy pays them nothing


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
    chances = joint_chances(policy, game.num_states)
    stakes = value_unit(game.discount) * np.array([_stakes(problem, gap, chances, i) for i in range(game.num_players)])
    by_span = np.maximum(SHARE_OF_SPAN * (game.reward_span or 1.0), _ROUNDING * stakes)
    allowed = np.minimum(SHARE_OF_STAKES * stakes, by_span)
    worst = (gap.gains / allowed).argmax()
    return Certificate(gap, float(gap.gains.flat[worst] / allowed.flat[worst]), float(allowed.flat[worst]))


def _stakes(problem: Problem, gap: Gap, chances: Floats, player: int) -> Floats:
    """[S]: the discounted sum of the sizes of the rewards paid, at most the largest value or step's reward in play.

    A state from which little or nothing is paid counts as a typical one, since rounding in the others reaches it.
    """
    game, temperature = problem.game, problem.smoothing.temperature
    mdp, origin, values = joint_mdp(game, player), reward_origins(game)[player], gap.values[player]
    sizes = np.minimum(np.abs(mdp.rewards), np.abs(game.rewards[..., player]).reshape(chances.shape))
    least = _SHARE_OF_SMALLEST * (sizes[sizes > 0].min() if sizes.any() else abs(origin) or 1.0)
    sums = np.minimum(np.abs(values - origin), np.abs(values)) / value_unit(game.discount)
    most = max(sums.max(), earnings(sizes, chances).max())
    paid = mdp._replace(rewards=sizes).following(chances).values()[0].clip(max=most)
    typical = np.quantile(paid[paid > 0], 0.5, method="lower") if (paid > 0).any() else 0.0
    return paid.clip(max(typical, least, temperature))
