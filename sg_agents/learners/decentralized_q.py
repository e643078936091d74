"""`decentralized-q`: two-timescale Q-learning for zero-sum games (Sayin, Zhang, Leslie, Basar & Ozdaglar 2021)."""

import math

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.qtable import TableLearner
from sg_core.errors import positive_number
from sg_core.regularisers import ENTROPY, smooth_best_response

_FAST = 0.9  # Q's step is the values' to this power, so it is the larger, and their ratio falls to 0


@compiled
class DecentralizedQ(TableLearner):
    """Softmax play on importance-weighted action values, with separate state values; reports its average play.

    Args:
        rate: an action's value moves by rate * (the state values' step)^0.9 / the action's chance, at most 1.
        smoothing: the temperature is smoothing * the rewards' standard deviation / sqrt(the state's visits).
        horizon: of the state values' step, as for `q`.
    """

    name = "decentralized-q"
    sees = "own"
    guarantee = "Its authors prove convergence in zero-sum games, for their own schedules; these are tuned for speed."

    def __init__(
        self,
        seat: Seat,
        rng: np.random.Generator,
        rate: float = 1.0,
        smoothing: float = 18.0,
        horizon: float = 0.1,
    ) -> None:
        super().__init__(seat, rng, seat.num_actions, horizon)
        self.start_from(None, seat.legal)
        self.rate = positive_number("rate", rate, AgentError)
        self.smoothing = positive_number("smoothing", smoothing, AgentError)
        self.rewards_seen, self.reward_mean, self.reward_deviations = 0.0, 0.0, 0.0  # the last is a sum of squares

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> None:
        play, expected = self.play, 0.0
        visits = play.count_visit(state)
        slow = (self.reach + 1) / (self.reach + visits)
        for own in range(len(play.draft)):
            expected += play.chance(state, own) * self.cells[self.own_cell(state, own)].q
            self.strategy[state, own] += visits * play.chance(state, own)
        cell, step = (
            self.cells[self.own_cell(state, action)],
            min(1.0, self.rate * slow**_FAST / play.chance(state, action)),
        )
        cell.q += step * (self.target(reward, next_state, terminated) - cell.q)
        self.state_values[state] += slow * (expected - self.state_values[state])

        deviation = reward - self.reward_mean
        self.rewards_seen += 1
        self.reward_mean += deviation / self.rewards_seen
        self.reward_deviations += deviation * (reward - self.reward_mean)
        self.draft_action_values(state)
        temperature = self.smoothing * math.sqrt(self.reward_deviations / self.rewards_seen / visits)
        smooth_best_response(play.draft, temperature, ENTROPY)
        play.adopt(state, 0.0)
