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
from sg_agents.learners.parts.constants import EVIDENCE, FORGETTING
from sg_agents.learners.parts.model import END
from sg_agents.learners.parts.planner import TRACE, Planner
from sg_agents.learners.parts.play import frequencies
from sg_agents.learners.parts.survey import RESPOND
from sg_core.arrays import Floats
from sg_core.classes import native
from sg_core.streams import uniform

_OPTIMISM = 0.3  # times sqrt(1 + log n_s) standard errors
_SMOOTHING = 7.0  # the least temperature, in standard errors of the state's mean payoff
_LEAD = 3.0
_LEAST_CHANCE = 0.15  # over sqrt(n_s), of any action: bounds the weights, and keeps players from moving in step
_PATIENCE = 0.1  # a response stands for about this times sqrt(n_s) visits


@compiled
class MfpBlind(Planner):
    """MFP that never sees the other players' actions.

    Args:
        temperature: in reward units; if None, it follows the noise in its estimates and falls to 0.
        regulariser: "entropy" or "tsallis". Its values hold only its own entropy, as the others' cannot be seen.
    """

    name = "mfp-blind"
    sees = "own"
    guarantee = "Convergence in zero-sum and team games is measured, not proved."
    bytes_per_cell = 0

    def __init__(
        self, seat: Seat, rng: np.random.Generator, temperature: float | None = None, regulariser: str = "entropy"
    ) -> None:
        super().__init__(seat, replace(seat, index=0, action_counts=(seat.num_actions,)), rng, temperature, regulariser)
        self.squared_weights = np.zeros(seat.legal.shape)  # weight^2 over this is the effective number of samples
        self.trailing = np.zeros(seat.legal.shape)  # a copy of the payoffs that lags them by about _LEAD responses

    def act(self, state: int) -> int:
        if (action := self.explore(state)) != RESPOND:
            return action
        if self.play.is_stale(state):
            self.respond(state)
        return self.play.draw(state)

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> bool:
        weight = 1.0  # a step of the survey says little, as the others may be surveying too
        if not self.marks[state].led:
            visits = self.play.count_visit(state)
            self.beliefs.add(state, (action,), visits**FORGETTING)
            # The bound is for an action that it did not choose.
            weight = visits / max(self.play.chance(state, action), 1 / (visits + len(self.errors)))
        self.squared_weights[state, action] += weight * weight
        return self.learn(state, (action,), reward, END if terminated else next_state, weight)

    @native
    def respond(self, state: int) -> None:
        draft, errors, weights = self.play.draft, self.errors, self.beliefs.weights
        visits, level = self.play.states[state].visits, self.state_values[state]
        self.foresee(state)
        self.appraise(state, self.state_values)
        self.revalue(state)
        total, risk, legal = TRACE, 0.0, 0  # the risk is the variance of one sample, as the learner plays
        for action in range(len(draft)):
            errors[action] *= self.cell(state, action, 0).weight
            total, risk = total + weights[state, 0, action], risk + weights[state, 0, action] * errors[action]
            legal += self.play.legal[state, action]
        risk, optimism = risk / total, _OPTIMISM**2 * (1 + math.log(visits))
        for action in range(len(draft)):
            if draft[action] > -np.inf:
                error = max(errors[action], risk) * self.squared_weights[state, action]
                draft[action] += math.sqrt(optimism * error) / self.cell(state, action, 0).weight
                draft[action] += self._anticipated(state, action, level + draft[action])
            elif self.play.legal[state, action]:
                draft[action] = np.inf
        self.smooth(max(self.temperature, _SMOOTHING * math.sqrt(risk / visits)))
        exploration = self.play.fading(state, _LEAST_CHANCE * legal)
        self.play.adopt_exploring(state, exploration, _PATIENCE * (0.5 + uniform(self.play.stream)))

    def _anticipated(self, state: int, action: int, payoff: float) -> float:
        """The payoff's recent change, extrapolated, which damps cycling."""
        change = payoff - self.trailing[state, action]
        settled = self.trailing[state, action] != 0 and self.play.states[state].visits > _LEAD**2
        self.trailing[state, action] += change / _LEAD if settled else change
        return _LEAD * change * settled

    def workload(self) -> tuple[int, float]:
        """From the states alone, which is all that the players see alike."""
        size = int(np.count_nonzero(self.marks["known"])) * max(self.seat.action_counts)
        return size, math.sqrt(size / self.steps)

    def policy(self) -> Floats:
        """Its own average play, less the actions that it has played only to keep their estimates fresh."""
        if self.reports == "usual":
            return self.convention()
        average = self.average_policy()
        if self.temperature:
            return average
        least = EVIDENCE * _LEAST_CHANCE / np.sqrt(1 + self.play.states["visits"][:, None])
        return frequencies(average * (average >= np.minimum(least, average.max(axis=1, keepdims=True))), self.seat)
