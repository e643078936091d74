"""`mfp-paper`: the system MFP of Baudin & Laraki (2022, appendix B.3), step for step.

At step n in state s, with f^ = (1 - discount) r^ + discount P^ u and eps = (1 - discount) * temperature:

    action               a ~ sbr(x_s)
    values               u += beta / (n + 1) * (f^(x) + eps h(x) - u), in every state
    beliefs              x_s += (a - x_s) / (visits to s)
    reward_estimate      r^(s, a) += (R - r^(s, a)) / (visits to s, a)
    transition_estimate  P^(s, a) += (s' - P^(s, a)) / (visits to s, a)

The step of u is capped at 1, as a large beta would otherwise overflow. u and r^ start at 0, x and P^ uniform. The
code keeps u / (1 - discount), and keeps the three running means as sums.
"""

import math

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.beliefs import Beliefs
from sg_agents.learners.parts.model import Model
from sg_agents.learners.parts.play import Play
from sg_agents.learners.parts.smooth import SmoothLearner
from sg_core.discounting import value_unit
from sg_core.errors import positive_number
from sg_core.regularisers import COUPLING, regulariser_number, smooth_best_response


@compiled
class MfpPaper(SmoothLearner):
    """MFP exactly as printed, for study. A step costs as much as the whole model.

    Args:
        temperature: in reward units. Well below the noise, one unlucky reward can bury an action for ages.
        beta: the rate of the values, whose error falls like steps^(-beta * (1 - discount)); 2 / (1 - discount) if None.
        regulariser: "entropy" or "tsallis".
    """

    name = "mfp-paper"
    sees = "joint"
    guarantee = "Theorems 3.1 (team) and 3.2 (zero-sum, to within a multiple of beta), in ergodic games."
    slow = True
    bytes_per_cell = 32

    def __init__(
        self,
        seat: Seat,
        rng: np.random.Generator,
        temperature: float = 0.2,
        beta: float | None = None,
        regulariser: str = "entropy",
    ) -> None:
        super().__init__(seat)
        self.play, self.beliefs = Play(seat, rng), Beliefs(seat)
        for player, count in enumerate(seat.action_counts):
            self.beliefs.weights[:, player, :count] = seat.legal if player == seat.index else 1.0
        self.model, self.learns_model = Model(seat.num_states * math.prod(seat.action_counts), seat.num_states), True
        self.state_values = np.zeros(seat.num_states + 1)  # u / (1 - discount), then 0 for a game that has ended
        self.payoffs: np.ndarray = np.zeros(seat.legal.shape)  # f^ of each own action against x, over (1 - discount)
        self.smoothing = np.zeros(seat.num_states)  # temperature * h(x)
        self.steps, self.discount, self.coupling = 0, float(seat.discount), COUPLING[seat.kind]
        self.temperature = positive_number("temperature", temperature, AgentError)
        self.beta = 2 / value_unit(seat.discount) if beta is None else positive_number("beta", beta, AgentError)
        self.regulariser_number = regulariser_number(regulariser)
        for state in range(seat.num_states):
            self._refresh_smoothing(state)

    def upkeep(self) -> None:
        self.model.make_room()

    def values(self) -> np.ndarray:
        return value_unit(self.discount) * self.state_values[:-1]

    def act(self, state: int) -> int:
        """The line for the action."""
        play = self.play
        for action in range(len(play.draft)):
            play.draft[action] = self.payoffs[state, action] if play.legal[state, action] else -np.inf
        smooth_best_response(play.draft, self.temperature, self.regulariser_number)
        play.adopt(state, 0.0)
        return play.draw(state)

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> bool:
        self.update_values()
        self.update_beliefs(state, joint_action)
        outcome = self.model.end if terminated else next_state
        full = self.learns_model and self.update_reward_and_transition_estimates(state, joint_action, reward, outcome)
        self.refresh_payoffs()
        return full

    def update_values(self) -> None:
        """The line for u."""
        self.steps += 1
        step, own = min(1.0, self.beta / self.steps), self.beliefs.own
        for state in range(len(self.payoffs)):
            payoff, total = 0.0, 0.0
            for action in range(self.payoffs.shape[1]):
                payoff += self.beliefs.weights[state, own, action] * self.payoffs[state, action]
                total += self.beliefs.weights[state, own, action]
            self.state_values[state] += step * (payoff / total + self.smoothing[state] - self.state_values[state])

    def update_beliefs(self, state: int, joint: Joint) -> None:
        """The line for x. The first visit has step 1, which wipes out the uniform start."""
        beliefs = self.beliefs
        if self.play.count_visit(state) == 1:
            for player in range(len(joint)):
                for action in range(beliefs.action_counts[player]):
                    beliefs.weights[state, player, action] = 0.0
        beliefs.add(state, joint, 1.0)
        self._refresh_smoothing(state)

    def _refresh_smoothing(self, state: int) -> None:
        own = self.beliefs.weights[state, self.beliefs.own]
        h = self.beliefs.regularisation(state, own, self.coupling, self.regulariser_number)
        self.smoothing[state] = self.temperature * h

    def update_reward_and_transition_estimates(self, state: int, joint: Joint, reward: float, outcome: int) -> bool:
        """The lines for r^ and P^."""
        return self.model.record(self.beliefs.locate(state, joint), reward, outcome, 1.0)

    def refresh_payoffs(self) -> None:
        """Work out f^ for the present x, u, r^ and P^."""
        (states, actions), others = self.payoffs.shape, self.beliefs.others
        self.model.recount_futures(self.state_values)
        untried = 0.0
        for state in range(states):
            untried += self.discount * self.state_values[state] / states
        for state in range(states):
            self.beliefs.predict_others(state)
            for action in range(actions):
                payoff = 0.0
                for other in range(len(others)):
                    sums = self.model.cells[np.uint64((state * actions + action) * len(others) + other)]
                    cell = (sums.reward + self.discount * sums.future) / sums.weight if sums.weight > 0 else untried
                    payoff += others[other] * cell
                self.payoffs[state, action] = payoff
