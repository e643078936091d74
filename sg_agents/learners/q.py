"""`q`: independent Q-learning (Watkins 1989), which treats the other players as part of the environment."""

import math

import numpy as np
from numpy.typing import ArrayLike

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.qtable import TableLearner, share
from sg_core.arrays import Floats
from sg_core.errors import positive_number, real_number, unknown
from sg_core.regularisers import ENTROPY, smooth_best_response, smooth_best_responses
from sg_core.streams import uniform

_FADING_EXPLORATION = 4.0
_REPORTS = {"greedy": "current", "average": "average"}


@compiled
class Q(TableLearner):
    """Independent Q-learning, epsilon-greedy or Boltzmann.

    Args:
        explore: the chance of a uniform action; if None, it is 4 / sqrt(the state's visits).
        decay: exploration is also multiplied by exp(-decay * steps).
        temperature: if given, in reward units, actions are a softmax of Q instead of epsilon-greedy.
        horizon: the step is (H + 1) / (H + count) with H = horizon / (1 - discount).
        step: a constant step instead.
        initial: the first Q, a number or [S, Ai], as plain discounted sums; if None, the level of the first rewards.
        report: the policy is "greedy" or the "average" of play; if None, the average only in zero-sum games.
    """

    name = "q"
    sees = "own"
    guarantee = "Optimal with one player or against fixed opponents; none against other learners."

    def __init__(
        self,
        seat: Seat,
        rng: np.random.Generator,
        explore: float | None = None,
        decay: float = 0.0,
        temperature: float | None = None,
        horizon: float = 1.0,
        step: float | None = None,
        initial: ArrayLike | None = None,
        report: str | None = None,
    ) -> None:
        super().__init__(seat, rng, seat.num_actions, horizon)
        if report not in (None, *_REPORTS):
            raise AgentError(unknown("report", report, _REPORTS))
        self.reports = _REPORTS[report or ("average" if seat.kind == "zero-sum" else "greedy")]
        self.start_from(initial, seat.legal)
        if step is not None:
            self.step = share("step", positive_number("step", step, AgentError))
        self.greedy = np.full(seat.num_states, -1, np.int32)  # -1 where actions tie
        self.steady_steps = 0  # for which no state's greedy action has changed, a common test of convergence
        self.fades = explore is None  # if so, the chance of a uniform action is the exploration over sqrt(n_s)
        self.exploration = _FADING_EXPLORATION if explore is None else share("explore", explore)
        self.retention = math.exp(-real_number("decay", decay, error=AgentError))
        self.temperature = 0.0 if temperature is None else positive_number("temperature", temperature, AgentError)

    def act(self, state: int) -> int:
        play = self.play
        if self.temperature == 0:
            point = uniform(play.stream)
            if point * point * (play.states[state].visits if self.fades else 1.0) < self.exploration * self.exploration:
                for action in range(len(play.draft)):
                    play.draft[action] = play.legal[state, action]
                play.adopt(state, 0.0)
                return play.draw(state)
            if self.greedy[state] >= 0:
                return self.greedy[state]
        self.draft_action_values(state)
        smooth_best_response(play.draft, self.temperature, ENTROPY)
        play.adopt(state, 0.0)
        return play.draw(state)

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> None:
        self.strategy[state, action] += self.play.count_visit(state)
        self.update(self.own_cell(state, action), reward, next_state, terminated)
        greedy = self.greedy_action(state)
        self.steady_steps = (self.steady_steps + 1) * (greedy == self.greedy[state])
        self.greedy[state] = greedy
        if self.retention < 1 and self.exploration > 1e-100:  # subnormal numbers are slow
            self.exploration *= self.retention

    def action_values(self) -> Floats:
        """[S, Ai]: Q as plain discounted sums, -inf for illegal actions."""
        return np.where(self.seat.legal, self.cells["q"].reshape(self.seat.legal.shape) - self.end_value, -np.inf)

    def policy(self) -> Floats:
        if self.reports == "average":
            return super().policy()
        return smooth_best_responses(self.action_values(), 0.0, ENTROPY)[0]

    def current_policy(self) -> Floats:
        responses = smooth_best_responses(self.action_values(), self.temperature, ENTROPY)[0]
        if self.temperature:
            return responses
        visits = self.play.states["visits"][:, None] if self.fades else 1.0
        chance = np.minimum(self.exploration / np.sqrt(np.maximum(visits, 1.0)), 1.0)
        return responses + chance * (self.seat.uniform() - responses)
