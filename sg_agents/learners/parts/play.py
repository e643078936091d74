"""Each state's current mixed action, kept for a stretch of visits so that a step only has to sample it."""

import math

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import compiled
from sg_core.arrays import Floats
from sg_core.records import records
from sg_core.streams import new_stream, uniform


def frequencies(weights: Floats, seat: Seat) -> Floats:
    """[S, Ai] weights as probabilities, uniform in a state that has none."""
    totals = weights.sum(axis=1, keepdims=True)
    return np.divide(weights, totals, out=seat.uniform(), where=totals > 0)


@compiled
class Play:
    """Play that starts with the given [S, Ai] strategy, or uniformly."""

    def __init__(self, seat: Seat, rng: np.random.Generator, strategy: Floats | None = None) -> None:
        self.states = records(seat.num_states, visits=float, expiry=float)  # the mixed action is stale past its expiry
        self.bounds = np.zeros((seat.num_states, seat.num_actions + 1))  # cumulative chances, from 0 to exactly 1
        self.legal = np.array(seat.legal, order="C")
        self.draft = np.zeros(seat.num_actions)  # where a learner works out payoffs, and then a mixed action
        self.stream = new_stream(rng)
        self.follow(seat.legal if strategy is None else strategy)

    def follow(self, weights: np.ndarray) -> None:
        """Play in proportion to these [S, Ai] weights."""
        totals = np.cumsum(weights, axis=1, dtype=float)
        self.bounds[:, 1:] = totals / totals[:, -1:]

    def is_sound(self) -> bool:
        return bool(self.legal.any(axis=1).all())

    def strategy(self) -> Floats:
        """[S, Ai]: each state's mixed action."""
        return np.diff(self.bounds)

    def draw(self, state: int) -> int:
        """An action from the state's mixed action."""
        point, action = uniform(self.stream), 0
        for bound in range(1, len(self.draft)):
            action += self.bounds[state, bound] <= point
        return action

    def draw_draft(self) -> int:
        """An action from the draft, for a learner that keeps no mixed action. The last with a chance takes the rest."""
        point, total, action = uniform(self.stream), 0.0, 0
        for candidate in range(len(self.draft)):
            action = candidate if (total <= point) & (self.draft[candidate] > 0) else action
            total += self.draft[candidate]
        return action

    def chance(self, state: int, action: int) -> float:
        return self.bounds[state, action + 1] - self.bounds[state, action]

    def count_visit(self, state: int) -> float:
        """Count a visit and return the state's total, n_s."""
        self.states[state].visits += 1
        return self.states[state].visits

    def is_stale(self, state: int) -> bool:
        return self.states[state].visits > self.states[state].expiry

    def fading(self, state: int, scale: float) -> float:
        """An exploration rate of scale / sqrt(n_s), at most 1."""
        return min(1.0, scale / math.sqrt(self.states[state].visits))

    def adopt(self, state: int, patience: float) -> None:
        """Make the draft the state's mixed action for the next patience * sqrt(n_s) visits.

        The stretch must grow more slowly than n_s: at a fixed share of it, zero-sum play stalls short of equilibrium.
        """
        total = 0.0
        for action in range(len(self.draft)):
            total += self.draft[action]
            self.bounds[state, action + 1] = total
        for action in range(len(self.draft)):
            self.bounds[state, action + 1] /= total
        visits = self.states[state].visits
        self.states[state].expiry = visits + patience * math.sqrt(visits)

    def adopt_exploring(self, state: int, exploration: float, patience: float) -> None:
        """Play the draft, but with this chance a uniform legal action instead."""
        legal = 0
        for action in range(len(self.draft)):
            legal += self.legal[state, action]
        for action in range(len(self.draft)):
            self.draft[action] += exploration * (self.legal[state, action] / legal - self.draft[action])
        self.adopt(state, patience)
