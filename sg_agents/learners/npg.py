"""`npg`: independent natural policy gradient from samples. It uses nothing that a user's own learner could not."""

import math
from typing import Any

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import compiled


@compiled
class Npg:
    """A softmax policy that climbs the natural gradient, which is each action's advantage, sampled as a TD error.

    Args:
        rate: a step adds rate times the batch's advantages, over the root of the state's summed squared TD errors.
        batch: the visits to a state between two steps of its policy.
        exploration: the chance of a uniform action is exploration / sqrt(the state's visits).
        policy: the first policy, this seat's [S, Ai] table or a list with every seat's; uniform if None.
    """

    name = "npg"
    sees = "own"
    games = ("zero-sum", "team", "general")
    guarantee = "With exact gradients it converges in team and other potential games; none for this sampled form."

    def __init__(
        self,
        seat: Seat,
        rng: np.random.Generator,
        rate: float = 2.0,
        batch: int = 32,
        exploration: float = 5.0,
        policy: Any = None,
    ) -> None:
        for name, value in {"rate": rate, "batch": batch, "exploration": exploration}.items():
            if (
                not isinstance(value, int | float | np.number)
                or not 0 < float(value) < np.inf
                or (name == "batch" and value % 1)
            ):
                raise AgentError(f"{name} must be a {'whole' if name == 'batch' else 'finite'} number above 0.")
        self.rng, self.rate, self.batch, self.exploration = rng, float(rate), int(batch), float(exploration)
        self.discount, self.uniform = float(seat.discount), seat.uniform()
        self.reports = "average" if seat.kind == "zero-sum" else "current"  # in zero-sum games the policy circles
        self.softmax = seat.uniform() if policy is None else seat.strategy(policy, "first policy")
        self.playing, self.played = self.softmax.copy(), np.zeros(seat.legal.shape)
        self.logits = np.log(self.softmax, where=self.softmax > 0, out=np.full(seat.legal.shape, -np.inf))
        self.advantages = np.zeros(seat.legal.shape)  # summed over the present batch
        self.v, self.squares = np.zeros(seat.num_states), np.zeros(seat.num_states)
        self.visits = np.zeros(seat.num_states, np.int64)
        self.steps, self.endings, self.origin = 0, 0, 0.0  # rewards are measured from the first

    def act(self, state: int) -> int:
        return self.rng.choice(self.playing.shape[1], p=self.playing[state])

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Any
    ) -> None:
        if self.steps == 0 and self.discount < 1:
            self.origin = reward
        self.steps, self.endings = self.steps + 1, self.endings + terminated
        horizon = 1 / (1 - self.discount) if self.discount < 1 else self.steps / (self.endings + 1)
        future = -self.origin * horizon if terminated else self.v[next_state]
        error = reward - self.origin + self.discount * future - self.v[state]
        self.visits[state] += 1
        self.v[state] += (horizon + 1) / (horizon + self.visits[state]) * error
        self.advantages[state, action] += error / max(self.playing[state, action], 1e-6)
        self.squares[state] += error * error
        if self.visits[state] % self.batch == 0 and self.squares[state] > 0:
            self.climb(state)

    def climb(self, state: int) -> None:
        logits, softmax, visits = self.logits[state], self.softmax[state], self.visits[state]
        step, best, total = self.rate / math.sqrt(self.squares[state]), -np.inf, 0.0
        for action in range(len(logits)):
            logits[action] += step * self.advantages[state, action]
            self.advantages[state, action], best = 0.0, max(best, logits[action])
        for action in range(len(logits)):
            softmax[action] = math.exp(logits[action] - best)
            total += softmax[action]
        explore = min(1.0, self.exploration / math.sqrt(visits))
        for action in range(len(logits)):
            softmax[action] /= total
            self.playing[state, action] = (1 - explore) * softmax[action] + explore * self.uniform[state, action]
            self.played[state, action] += visits * self.playing[state, action]

    def policy(self) -> np.ndarray:
        totals = self.played.sum(axis=1, keepdims=True)
        return np.divide(self.played, totals, out=self.softmax.copy(), where=(totals > 0) & (self.reports == "average"))

    def current_policy(self) -> np.ndarray:
        return self.playing.copy()

    def values(self) -> np.ndarray:
        return self.origin + ((1 - self.discount) or 1) * self.v
