"""What the Q-learning baselines share: a table of action values, its update, and exploration."""

import numpy as np
from numpy.typing import ArrayLike

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import Learner
from sg_agents.learners.parts.play import Play, frequencies
from sg_core.arrays import Bools, Floats
from sg_core.discounting import value_unit
from sg_core.errors import real_number
from sg_core.records import records

ILLEGAL = -1e300  # an illegal action's Q: finite, so that a chance of 0 times it is 0
WARM_UP = 100
PATIENCE = 0.1  # of the learners over joint actions, which value a state again only after a stretch of visits


def share(name: str, value: float) -> float:
    return real_number(name, value, 0, 1, AgentError)


class TableLearner(Learner):
    """A learner with `width` action values in each state.

    They are plain discounted sums of rewards less an origin, the mean of the first `WARM_UP` rewards, so the table
    starts at the right level wherever the rewards lie. A cell's step is (H + 1) / (H + count), where H is `horizon`
    times the steps that a value looks ahead: 1 / (1 - discount), or at discount 1 the mean length of a game so far.
    """

    def __init__(self, seat: Seat, rng: np.random.Generator, width: int, horizon: float) -> None:
        super().__init__(seat)
        self.play = Play(seat, rng)
        self.cells = records(seat.num_states * width, q=float, count=float)
        self.state_values, self.end_value = np.zeros(seat.num_states), 0.0
        self.strategy = np.zeros(seat.legal.shape)  # weights of the policy that it reports
        self.discount, self.origin, self.warmth = float(seat.discount), 0.0, WARM_UP * (seat.discount == 1)
        self.horizon = real_number("horizon", horizon, error=AgentError)
        self.reach, self.least_reach = self.horizon / value_unit(seat.discount), 0.0  # H
        self.steps, self.endings = 0, 0  # counted only at discount 1
        self.step = 0.0  # a constant step instead, if above 0

    def start_from(self, initial: ArrayLike | None, legal: Bools) -> None:
        """Set the first Q of the [S, width] cells that are `legal`. If it is given, the origin stays at 0."""
        first = np.asarray(0.0 if initial is None else initial)
        if first.dtype.kind not in "iuf" or first.shape not in ((), legal.shape) or not np.isfinite(first).all():
            raise AgentError(f"initial must be a finite number or a table of shape {legal.shape}.")
        q = np.where(legal, first, ILLEGAL)
        self.cells["q"], self.state_values[:] = q.ravel(), q.max(axis=1)
        if initial is not None:
            self.warmth = WARM_UP

    def act(self, state: int) -> int:
        return self.play.draw(state)

    def policy(self) -> Floats:
        return frequencies(self.strategy, self.seat)

    def current_policy(self) -> Floats:
        return self.play.strategy()

    def values(self) -> Floats:
        return self.origin + value_unit(self.discount) * self.state_values

    def target(self, reward: float, next_state: int, terminated: bool) -> float:
        """The reward plus the discounted value of what follows. Call it once a step."""
        if self.warmth < WARM_UP:
            self.warmth += 1
            self.origin += (reward - self.origin) / self.warmth
            self.end_value = -self.origin / (1 - self.discount)
        if self.discount == 1:
            self.steps, self.endings = self.steps + 1, self.endings + terminated
            self.reach = max(self.least_reach, self.horizon * self.steps / (self.endings + 1))
        return reward - self.origin + self.discount * (self.end_value if terminated else self.state_values[next_state])

    def update(self, index: np.uint64, reward: float, next_state: int, terminated: bool) -> None:
        """Q-learning's update of one cell."""
        cell = self.cells[index]
        step = self.step if self.step > 0 else (self.reach + 1) / (self.reach + 1 + cell.count)
        cell.count += self.warmth >= WARM_UP  # a sample from before the origin has settled is overwritten
        cell.q += step * (self.target(reward, next_state, terminated) - cell.q)

    def own_cell(self, state: int, action: int) -> np.uint64:
        """For a table over own actions: a cell's index. It is unsigned, which spares Numba a sign check."""
        return np.uint64(state * len(self.play.draft) + action)

    def greedy_action(self, state: int) -> int:
        """For a table over own actions: set the state's value and return its best action, or -1 if several tie."""
        best, choice, ties = ILLEGAL, 0, 0
        for action in range(len(self.play.draft)):  # two passes, as they compile without branches
            q = self.cells[self.own_cell(state, action)].q
            best = q if q > best else best
        for action in range(len(self.play.draft)):
            is_best = self.cells[self.own_cell(state, action)].q == best
            choice, ties = choice + action * is_best, ties + is_best
        self.state_values[state] = best
        return choice if ties == 1 else -1

    def draft_action_values(self, state: int) -> None:
        """For a table over own actions: copy the state's into the draft, with -inf for illegal actions."""
        for action in range(len(self.play.draft)):
            q = self.cells[self.own_cell(state, action)].q
            self.play.draft[action] = q if q > ILLEGAL else -np.inf

    def report_and_explore(self, state: int, exploration: float, patience: float) -> None:
        """Report the draft as the state's strategy, and play it with exploration for a stretch of visits."""
        for action in range(len(self.play.draft)):
            self.strategy[state, action] = self.play.draft[action]
        self.play.adopt_exploring(state, exploration, patience)
