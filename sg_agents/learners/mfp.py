"""`mfp`: model-free smooth fictitious play, with the changes that make it work at its defaults.

The skeleton is the paper's (see mfp_paper.py): answer the beliefs x with a smooth best response under the estimates
r^, P^ and u. What is added fades with the steps, so at a given temperature the fixed points are the paper's; but
convergence is measured, not proved. docs/algorithms.md gives the reasons.

    parts/model.py     r^ and P^                     parts/survey.py     exploration, which stays out of x
    parts/beliefs.py   x                             parts/offers.py     how a team leaves a poor equilibrium
    parts/stage.py     the payoffs in one state      parts/caution.py    what is reported in a zero-sum game
    parts/planner.py   u, and when it is solved      parts/constants.py  every tuned number
"""

import math
from typing import Any

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.caution import Caution
from sg_agents.learners.parts.constants import CELLS_PER_STEP, FORGETTING, GROWTH, LEAD, OPTIMISM, PATIENCE, SMOOTHING
from sg_agents.learners.parts.model import END
from sg_agents.learners.parts.offers import Offers
from sg_agents.learners.parts.planner import BEST_REPLY
from sg_agents.learners.parts.play import frequencies
from sg_agents.learners.parts.survey import RESPOND
from sg_core.arrays import Floats
from sg_core.classes import native
from sg_core.errors import positive_number
from sg_core.streams import uniform


@compiled
class Mfp(Caution, Offers):
    """Model-free smooth fictitious play, with systematic exploration and defaults that fit any reward scale.

    Args:
        temperature: in reward units. Given, play goes to the paper's regularised equilibrium at that temperature.
        regulariser: "entropy" or "tsallis".
        beliefs: the first beliefs: a list with each player's [S, Aj] table, or the path of a saved policy.
        confidence: for how many visits to each state those beliefs count.
    """

    name = "mfp"
    sees = "joint"
    guarantee = "The paper's fixed points; convergence in zero-sum and team games is measured, not proved."

    def __init__(
        self,
        seat: Seat,
        rng: np.random.Generator,
        temperature: float | None = None,
        regulariser: str = "entropy",
        beliefs: Any = None,
        confidence: float = 10.0,
    ) -> None:
        super().__init__(seat, seat, rng, temperature, regulariser)
        self.zero_sum = seat.kind == "zero-sum"
        self.answered = np.zeros((seat.num_states * self.zero_sum, len(self.columns)))  # x at the last response
        if not self.temperature and (self.zero_sum or len(seat.action_counts) == 1):
            self.reports = "solved"
        confidence = positive_number("confidence", confidence, AgentError)
        if beliefs is not None:
            power = 1 + FORGETTING * (1 if self.zero_sum else 2)
            self.beliefs.start_from(seat, beliefs, confidence**power / power)
            self.play.states["visits"] = confidence
            self.play.follow(self.average_policy())

    def act(self, state: int) -> int:
        action = self.explore(state)
        if action != RESPOND:
            return action
        if self.play.is_stale(state):
            if self.has_offer(state):
                return self.offered_action(state)
            self.respond(state)
        return self.play.draw(state)

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> bool:
        if not self.marks[state].led:
            if self.has_offer(state):
                self.settle_offer(state, self.beliefs.locate(state, joint_action))
            weight = self.play.count_visit(state) ** FORGETTING
            self.beliefs.add(state, joint_action, weight if self.zero_sum else weight * weight)
        return self.learn(state, joint_action, reward, END if terminated else next_state, 1.0)

    @native
    def respond(self, state: int) -> None:
        """The paper's sbr to x, with optimism. It stands for a stretch of visits."""
        draft, visits = self.play.draft, max(self.play.states[state].visits, 1.0)
        self.beliefs.predict_others(state)
        if self.zero_sum:
            self._anticipate(state)
        self.list_columns(self.negligible(state))
        stake = self.appraise(state, self.state_values)
        self.revalue(state)
        optimism = OPTIMISM**2 * (1 + math.log(visits))
        for action in range(len(draft)):
            if draft[action] > -np.inf:
                draft[action] += math.sqrt(optimism * self.errors[action])
            elif self.play.legal[state, action]:
                draft[action] = np.inf
        cells = len(self.columns) + self.width * len(draft)
        stretch = max(PATIENCE * math.sqrt(visits), min(cells / CELLS_PER_STEP, GROWTH * visits))
        draws = visits / stretch if self.zero_sum else visits  # where play cycles, a whole stretch is one draw
        self.smooth(max(self.temperature, SMOOTHING * math.sqrt(stake / draws)))
        # The stretch is random, as players who always switch together can miss each other for ever.
        self.play.adopt(state, stretch * (0.5 + uniform(self.play.stream)) / math.sqrt(visits))

    def _anticipate(self, state: int) -> None:
        """Lean towards what the opponent has played since the last response, which damps cycling."""
        weights, opponent, total = self.beliefs.weights, 1 - self.beliefs.own, 0.0
        for column in range(len(self.columns)):
            total += weights[state, opponent, column]
        for column in range(len(self.columns)):
            latest = weights[state, opponent, column] - self.answered[state, column]
            self.beliefs.others[column] += LEAD * latest / total
            self.answered[state, column] += latest

    def policy(self) -> Floats:
        """The paper's x, its own average response. Without a temperature, what x is heading for where that is known."""
        if self.reports != "solved":
            return self.convention() if self.reports == "usual" else self.average_policy()
        weights = self.safe_strategy() if self.zero_sum else None
        if weights is None:
            weights = np.nan_to_num(self.conclude(BEST_REPLY)[0]) * self.seat.legal
        return frequencies(weights, self.seat)
