"""`mfp-paper`: the system MFP of Baudin & Laraki (2022, appendix B.3), step for step.

At step n in state s, with f^ = (1 - discount) r^ + discount P^ u and eps = (1 - discount) * temperature:

    action               a ~ sbr(x_s)
    values               u += beta / (n + 1) * (f^(x) + eps h(x) - u), in every state
    beliefs              x_s += (a - x_s) / (visits to s)
    reward_estimate      r^(s, a) += (R - r^(s, a)) / (visits to s, a)
    transition_estimate  P^(s, a) += (s' - P^(s, a)) / (visits to s, a)

The step of u is capped at 1, as a large beta would otherwise overflow. u and r^ start at 0, x and P^ uniform. The
code keeps u / (1 - discount), and x as counts; parts/estimates.py holds the last two lines.
"""

from typing import Any

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.beliefs import Beliefs
from sg_agents.learners.parts.entropies import Entropies
from sg_agents.learners.parts.estimates import Estimates
from sg_agents.learners.parts.play import Play
from sg_agents.learners.parts.smooth import SmoothLearner, largest_errors
from sg_core.arrays import Floats
from sg_core.blocks import padded
from sg_core.chains import Rows
from sg_core.classes import native
from sg_core.discounting import value_unit
from sg_core.errors import positive_number, real_number
from sg_core.regularisers import COUPLING, regulariser_number, smooth_best_response, smooth_best_responses


@compiled
class MfpPaper(SmoothLearner):
    """MFP exactly as printed, for study. A step costs as much as the whole model.

    Args:
        temperature: in reward units. Well below the noise, one unlucky reward can bury an action for ages.
        beta: the rate of the values, whose error falls like steps^(-beta * (1 - discount)); 2 / (1 - discount) if None.
        regulariser: "entropy" or "tsallis".
        beliefs: the first x, a list with every seat's [S, Ai] table or the path of a saved policy; uniform if None.
        confidence: the number of visits that given beliefs count for in each state. At 0 the first visit replaces them.
    """

    name = "mfp-paper"
    sees = "joint"
    guarantee = "Theorems 3.1 (team) and 3.2 (zero-sum, to within a multiple of beta), in ergodic games."
    slow = True
    bytes_per_cell = 28

    def __init__(
        self,
        seat: Seat,
        rng: np.random.Generator,
        temperature: float = 0.2,
        beta: float | None = None,
        regulariser: str = "entropy",
        beliefs: Any = None,
        confidence: float = 10.0,
    ) -> None:
        super().__init__(seat)
        self.play, self.beliefs, self.estimates = Play(seat, rng), Beliefs(seat), Estimates(seat)
        self.confidence = real_number("confidence", confidence, error=AgentError) * (beliefs is not None)
        self.beliefs.start_from(seat, beliefs, self.confidence or 1.0)
        self.state_values, self.mean_value = np.zeros(padded(seat.num_states)), 0.0  # u / (1 - discount)
        self.targets = np.zeros(seat.num_states)
        self.smoothing = np.zeros(seat.num_states)  # temperature * h(x)
        self.steps, self.learns_model = 0, True
        self.discount, self.coupling = float(seat.discount), COUPLING[seat.kind]
        self.temperature = positive_number("temperature", temperature, AgentError)
        if beta is None:  # a game that always ends may pass through every state
            beta = 2 / (1 - seat.discount) if seat.discount < 1 else 2 * seat.num_states
        self.beta = positive_number("beta", beta, AgentError)
        self.regulariser_number = regulariser_number(regulariser)
        self.entropies = Entropies(self.beliefs.weights, self.regulariser_number)
        self.average_every_state()

    def act(self, state: int) -> int:
        """The line for the action."""
        self._payoffs(state, self.play.draft)
        smooth_best_response(self.play.draft, self.temperature, self.regulariser_number)
        return self.play.draw_draft()

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> bool:
        self.update_values()
        self.update_beliefs(state, joint_action)
        cell = self.beliefs.locate(state, joint_action)
        full = self.learns_model and self.estimates.record(cell, reward, next_state, terminated)
        self._average(state)
        return full

    def update_values(self) -> None:
        """The line for u."""
        self.steps += 1
        values, step, total = self.state_values, min(1.0, self.beta / self.steps), 0.0
        for state in range(len(self.targets)):
            self.targets[state] = self.estimates.state_payoff(state, self.discount, values, self.mean_value)
        for state in range(len(self.targets)):
            values[state] += step * (self.targets[state] + self.smoothing[state] - values[state])
            total += values[state]
        self.mean_value = total / len(self.targets)

    def update_beliefs(self, state: int, joint: Joint) -> None:
        """The line for x. The first visit has step 1, which wipes out the start."""
        beliefs = self.beliefs
        if self.play.count_visit(state) + self.confidence == 1:
            for player in range(len(joint)):
                for action in range(beliefs.action_counts[player]):
                    beliefs.weights[state, player, action] = 0.0
                    self.entropies.update(state, player, action, 0.0)
        beliefs.add(state, joint, 1.0)
        for player in range(len(joint)):
            self.entropies.update(state, player, joint[player], beliefs.weights[state, player, joint[player]])

    def upkeep(self) -> None:
        self.estimates.make_room()

    def values(self) -> Floats:
        return value_unit(self.discount) * self.state_values[: len(self.targets)]

    def current_policy(self) -> Floats:
        return smooth_best_responses(self._every_payoff(), self.temperature, self.regulariser_number)[0]

    def model_errors(self, rewards: Floats, transitions: Rows) -> tuple[float, float]:
        cells = self.estimates.cells
        return largest_errors(
            self.seat, cells["count"] > 0, cells["reward"], self.estimates.rows(), rewards, transitions
        )

    @native
    def average_every_state(self) -> None:
        for state in range(len(self.targets)):
            self._average(state)

    def _average(self, state: int) -> None:
        """Work out r^(x), P^(x) and h(x) in a state whose beliefs or estimates have changed."""
        beliefs, own = self.beliefs, self.play.draft
        beliefs.predict_others(state)
        total = 0.0
        for action in range(len(own)):
            total += beliefs.weights[state, beliefs.own, action]
        for action in range(len(own)):
            own[action] = beliefs.weights[state, beliefs.own, action] / total
        self.estimates.average(state, own, beliefs.others)
        self.smoothing[state] = self.temperature * self.entropies.h(state, total, self.coupling, beliefs.own)

    def _payoffs(self, state: int, payoffs: Floats) -> None:
        """Write f^ of each own action against x, over (1 - discount)."""
        for action in range(len(payoffs)):
            payoff = self.estimates.action_payoff(state, action, self.discount, self.state_values, self.mean_value)
            payoffs[action] = payoff if self.play.legal[state, action] else -np.inf

    @native
    def _every_payoff(self) -> Floats:
        payoffs = np.empty(self.play.legal.shape)
        for state in range(len(payoffs)):
            self._payoffs(state, payoffs[state])
        return payoffs
