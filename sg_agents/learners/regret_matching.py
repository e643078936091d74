"""`regret-matching`: regret matching in each state. It uses nothing that a user's own learner could not."""

import math
from typing import Any

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import compiled


@compiled
class RegretMatching:
    """Plays each action in proportion to its regret for not having always played it, under a learned joint-action Q.

    Args:
        exploration: the chance of a uniform action is exploration / sqrt(the state's visits).
    """

    name = "regret-matching"
    sees = "joint"
    games = ("zero-sum", "team", "general")
    guarantee = "In one-state games joint play nears the coarse correlated equilibria; none for more states."
    reports = "average"
    bytes_per_cell = 16

    def __init__(self, seat: Seat, rng: np.random.Generator, exploration: float = 5.0) -> None:
        if not isinstance(exploration, int | float | np.number) or not 0 < exploration < np.inf:
            raise AgentError("exploration must be a finite number above 0.")
        self.rng, self.exploration, self.discount = rng, float(exploration), float(seat.discount)
        self.own, self.action_counts = seat.index, np.array(seat.action_counts)
        shape = seat.num_states, math.prod(seat.action_counts) // seat.num_actions, seat.num_actions
        self.q, self.counts = np.zeros(shape), np.zeros(shape)  # by the others' joint action, then its own
        self.uniform, self.playing = seat.uniform(), seat.uniform()
        self.regrets, self.played = np.zeros(seat.legal.shape), np.zeros(seat.legal.shape)
        self.v, self.visits = np.zeros(seat.num_states), np.zeros(seat.num_states)
        self.steps, self.endings, self.origin = 0, 0, 0.0  # rewards are measured from the first

    def act(self, state: int) -> int:
        return self.rng.choice(self.playing.shape[1], p=self.playing[state])

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Any
    ) -> None:
        if self.steps == 0 and self.discount < 1:
            self.origin = reward
        self.steps, self.endings, others = self.steps + 1, self.endings + terminated, 0
        for player in range(len(joint_action)):
            if player != self.own:
                others = others * self.action_counts[player] + joint_action[player]
        horizon = 1 / (1 - self.discount) if self.discount < 1 else self.steps / (self.endings + 1)
        future = -self.origin * horizon if terminated else self.v[next_state]
        q, counts = self.q[state, others], self.counts[state, others]
        counts[action] += 1
        q[action] += (
            (horizon + 1) / (horizon + counts[action]) * (reward - self.origin + self.discount * future - q[action])
        )
        self.visits[state] += 1
        self.match(state, q, (horizon + 1) / (horizon + self.visits[state]))

    def match(self, state: int, payoffs: np.ndarray, step: float) -> None:
        """Add the regrets against what the others played, the k-th with weight k, and play by the sums."""
        regrets, playing, uniform, visits = (
            self.regrets[state],
            self.playing[state],
            self.uniform[state],
            self.visits[state],
        )
        earned, total = 0.0, 0.0
        for action in range(len(payoffs)):
            earned += playing[action] * payoffs[action]
            self.played[state, action] += visits * playing[action]
        self.v[state] += step * (earned - self.v[state])
        for action in range(len(payoffs)):
            regrets[action] += visits * (payoffs[action] - earned) * (uniform[action] > 0)
            total += max(regrets[action], 0.0)
        explore = min(1.0, self.exploration / math.sqrt(visits)) if total > 0 else 1.0
        share = (1 - explore) / total if total > 0 else 0.0
        for action in range(len(payoffs)):
            playing[action] = share * max(regrets[action], 0.0) + explore * uniform[action]

    def policy(self) -> np.ndarray:
        totals = self.played.sum(axis=1, keepdims=True)
        return np.divide(self.played, totals, out=self.uniform.copy(), where=totals > 0)

    def current_policy(self) -> np.ndarray:
        return self.playing.copy()

    def values(self) -> np.ndarray:
        return self.origin + ((1 - self.discount) or 1) * self.v
