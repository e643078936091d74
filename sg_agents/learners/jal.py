"""`jal`: the joint-action learner of Claus & Boutilier (1998), which averages joint-action Q over its beliefs."""

import math
from typing import Any

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.beliefs import Beliefs
from sg_agents.learners.parts.qtable import PATIENCE, TableLearner
from sg_core.arrays import Floats
from sg_core.errors import positive_number
from sg_core.regularisers import ENTROPY, smooth_best_response


@compiled
class Jal(TableLearner):
    """Best responses to beliefs under joint-action Q; reports them, or in zero-sum games its average play.

    Args:
        exploration: the chance of a uniform action is exploration / sqrt(the state's visits).
        horizon: as for `q`; if None, 0.3 in zero-sum games and 1 otherwise.
        beliefs: the first beliefs, a list with every seat's [S, Ai] table or the path of a saved policy.
        confidence: they weigh as much as this many of a state's first visits.
    """

    name = "jal"
    sees = "joint"
    guarantee = "Reaches an equilibrium of a one-state team game, not always the best; none for more states."
    bytes_per_cell = 16

    def __init__(
        self,
        seat: Seat,
        rng: np.random.Generator,
        exploration: float = 2.0,
        horizon: float | None = None,
        beliefs: Any = None,
        confidence: float = 10.0,
    ) -> None:
        zero_sum = seat.kind == "zero-sum"
        if horizon is None:
            horizon = 0.3 if zero_sum else 1.0
        super().__init__(seat, rng, math.prod(seat.action_counts), horizon)
        self.beliefs, self.exploration = Beliefs(seat), positive_number("exploration", exploration, AgentError)
        if beliefs is not None:  # the k-th visit has weight k
            visits = positive_number("confidence", confidence, AgentError)
            self.beliefs.start_from(seat, beliefs, visits * (visits + 1) / 2)
        self.reports = "average" if zero_sum else "current"

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> None:
        play, others = self.play, self.beliefs.others
        self.beliefs.add(state, joint_action, play.count_visit(state))
        self.update(self.beliefs.locate(state, joint_action), reward, next_state, terminated)
        if play.is_stale(state):
            self.beliefs.predict_others(state)
            best = -np.inf
            for own in range(len(play.draft)):
                payoff, first = 0.0, (state * len(play.draft) + own) * len(others)
                for other in range(len(others)):
                    payoff += others[other] * self.cells[np.uint64(first + other)].q
                play.draft[own] = payoff if play.legal[state, own] else -np.inf
                best = max(best, play.draft[own])
            self.state_values[state] = best
            smooth_best_response(play.draft, 0.0, ENTROPY)
            self.report_and_explore(state, play.fading(state, self.exploration), PATIENCE)

    def policy(self) -> Floats:
        return self.beliefs.own_frequencies(self.seat) if self.reports == "average" else super().policy()
