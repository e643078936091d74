"""`mfp-blind`: smooth fictitious play from the state, the own action, the own reward and the next state alone.

A smooth best response needs only each own action's payoff against the others' average play. So the learner plans as
if it were alone, and divides each sample's weight by the chance with which it chose the action; every action's
estimate then averages over the same stretch of the others' play. This is ours; the paper's theorems do not cover it.
"""

import math
from dataclasses import replace

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.planning import PlanningLearner
from sg_core.regularisers import smooth_best_response

_OPTIMISM = 0.3  # times the uncertainty / sqrt(effective samples)
_CURIOSITY = 0.5
_LEAST_CHANCE = 0.25  # over sqrt(n_s), of any action: bounds the weights, and keeps players from moving in step
_MIXING = 7.0  # times risk / sqrt(n_s): a floor under the temperature, which damps cycling
_PATIENCE = 0.07


@compiled
class MfpBlind(PlanningLearner):
    """MFP that never sees the other players' actions, nor uses the game's class.

    Args:
        temperature: in reward units; if None, it follows the spread of the rewards and falls slowly to 0.
        regulariser: "entropy" or "tsallis". Its values hold only its own entropy, as the others' cannot be seen.
    """

    name = "mfp-blind"
    sees = "own"
    guarantee = "Convergence in zero-sum and team games is measured, not proved."

    def __init__(
        self, seat: Seat, rng: np.random.Generator, temperature: float | None = None, regulariser: str = "entropy"
    ) -> None:
        alone = replace(seat, index=0, action_counts=(seat.num_actions,))
        # Not eager: the best of its noisier estimates would feed back on itself where a state can recur.
        super().__init__(seat, alone, rng, temperature, regulariser, coupling=0.0, curiosity=_CURIOSITY, eager=False)
        self.squared_weights = np.zeros(seat.legal.shape)  # weight^2 over this is the effective number of samples

    def act(self, state: int) -> int:
        if self.play.is_stale(state):
            self._respond(state)
        return self.play.draw(state)

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> bool:
        visits = self.play.count_visit(state)
        self.beliefs.add(state, (action,), visits * visits)
        weight = visits / self.play.chance(state, action)
        self.squared_weights[state, action] += weight * weight
        return self.learn(
            self.beliefs.locate(state, (action,)), reward, self.model.end if terminated else next_state, weight
        )

    def _respond(self, state: int) -> None:
        play = self.play
        visits = play.states[state].visits
        optimism = _OPTIMISM * self.uncertainty(visits)
        for action in range(len(play.draft)):
            sums = self.model.cells[np.uint64(state * len(play.draft) + action)]
            payoff = self.state_values[state] + 2 * optimism  # of an untried action
            if sums.weight > 0:
                bonus = optimism * math.sqrt(self.squared_weights[state, action])
                payoff = (sums.reward + self.discount * sums.future + bonus) / sums.weight
            play.draft[action] = payoff if play.legal[state, action] else -np.inf
        temperature = max(self.temperature, _MIXING * self.risk / math.sqrt(visits))
        smooth_best_response(play.draft, temperature, self.regulariser_number)
        play.adopt_exploring(state, play.fading(state, _LEAST_CHANCE * len(play.draft)), _PATIENCE)
        self.hasten_if_familiar(state)
