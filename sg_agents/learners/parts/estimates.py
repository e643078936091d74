"""The paper's r^ and P^ as running means, with their averages over the beliefs kept ready for each state.

The printed system values every state at every step, but a step changes the beliefs and estimates of one state only. So
only that state is averaged again, and valuing the others is one pass over a sparse chain.
"""

import math

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import compiled
from sg_core.arrays import Floats
from sg_core.chains import Rows
from sg_core.classes import native
from sg_core.records import records

_ONE = np.uint64(1)


@compiled
class Estimates:
    """Cells are laid out as in `Beliefs`. In one that is untried, r^ is 0 and P^ uniform.

    P^ is a list of edges in the order of their cells; what is missing from 1 ends the game. A state's row of the
    averaged chain has one link for each of its successors, so it fits in the stretch of `links` that its edges span.
    """

    growing = ("edges", "links")

    def __init__(self, seat: Seat) -> None:
        self.width = math.prod(seat.action_counts)
        self.cells = records(seat.num_states * self.width, count=float, reward=float)
        self.starts = np.zeros(len(self.cells) + 1, np.uint32)  # of each cell's edges
        self.states = records(seat.num_states, reward=float, untried=float, first=np.uint32, last=np.uint32)
        self._allot(256)

    def replace(self, counts: Floats, rewards: Floats, transitions: Rows) -> None:
        """Take these means of so many samples in each cell. Every state must then be averaged again."""
        self.cells["count"], self.cells["reward"], self.starts[:] = counts, rewards, transitions.starts
        self._allot(len(transitions.chances) + 1)
        self.edges["successor"][:-1], self.edges["chance"][:-1] = transitions.successors, transitions.chances
        self._link_all()

    def rows(self) -> Rows:
        edges = self.edges[: self.starts[-1]]
        return Rows(self.starts, edges["successor"].copy(), edges["chance"].copy())

    def make_room(self) -> None:
        edges, links = self.edges, self.links
        if self.starts[-1] >= len(edges):
            self._allot(2 * len(edges))
            self.edges[: len(edges)], self.links[: len(links)] = edges, links

    def grown(self, states_before: int) -> None:
        np.maximum.accumulate(self.starts, out=self.starts)
        self.states["first"][states_before:] = self.states["last"][states_before:] = self.starts[-1]

    def is_sound(self) -> bool:
        starts, states = self.starts.astype(int), self.states
        if self.width * len(states) != len(self.cells) or not starts[-1] <= len(self.edges) == len(self.links):
            return False
        sizes, spans = states["last"].astype(int) - states["first"], np.diff(starts[:: self.width])
        return bool(
            (np.diff(starts) >= 0).all()
            and (states["first"] == starts[: -1 : self.width]).all()
            and ((sizes >= 0) & (sizes <= spans)).all()
            and (self.edges["link"][starts[0] : starts[-1]] < np.repeat(sizes, spans)).all()
            and max(self.edges["successor"].max(), self.links["successor"].max()) < len(states)
        )

    def record(self, state: int, cell: np.uint64, reward: float, next_state: int, terminated: bool) -> bool:
        """Add a sample. Returns True when the edges are full: it then takes no more until `make_room`."""
        if self.starts[-1] < len(self.edges):
            means, seen = self.cells[cell], terminated
            means.count += 1
            step = 1 / means.count
            means.reward += step * (reward - means.reward)
            for index in range(self.starts[cell], self.starts[cell + _ONE]):
                edge = self.edges[index]
                taken = (edge.successor == next_state) & (not terminated)
                edge.chance += step * (taken - edge.chance)
                seen |= taken
            if not seen:
                self._add_edge(state, cell, next_state, step)
        return self.starts[-1] >= len(self.edges)

    def payoff(self, cell: np.uint64, discount: float, values: Floats, mean_value: float) -> float:
        """r^ + discount P^ values, in one cell."""
        future = 0.0 if self.cells[cell].count > 0 else mean_value
        for index in range(self.starts[cell], self.starts[cell + _ONE]):
            future += self.edges[index].chance * values[self.edges[index].successor]
        return self.cells[cell].reward + discount * future

    def average(self, state: int, own: Floats, others: Floats) -> None:
        """Average a state's cells over the chances of the own actions and of the others' joint actions."""
        means, cell, reward, untried = self.states[state], np.uint64(state * self.width), 0.0, 0.0
        first = means.first
        for index in range(first, means.last):
            self.links[index].chance = 0.0
        for own_chance in own:
            for others_chance in others:
                weight = own_chance * others_chance
                reward += weight * self.cells[cell].reward
                untried += 0.0 if self.cells[cell].count > 0 else weight
                for index in range(self.starts[cell], self.starts[cell + _ONE]):
                    self.links[first + self.edges[index].link].chance += weight * self.edges[index].chance
                cell += _ONE
        means.reward, means.untried = reward, untried

    def average_payoff(self, state: int, discount: float, values: Floats, mean_value: float) -> float:
        """r^ + discount P^ values, as last averaged in a state."""
        means = self.states[state]
        future = means.untried * mean_value
        for index in range(means.first, means.last):
            future += self.links[index].chance * values[self.links[index].successor]
        return means.reward + discount * future

    def _allot(self, size: int) -> None:
        self.edges = records(size, successor=np.uint32, link=np.uint32, chance=float)
        self.links = records(size, successor=np.uint64, chance=float)

    @native
    def _add_edge(self, state: int, cell: np.uint64, successor: int, chance: float) -> None:
        """Everything after it moves up by one, which costs about as much as any step."""
        place, edges, links = self.starts[cell + _ONE], self.edges, self.links
        for index in range(np.int64(self.starts[-1]), np.int64(place), -1):
            edges[index], links[index] = edges[index - 1], links[index - 1]
        edges[place].successor, edges[place].chance = successor, chance
        for later in range(np.int64(cell) + 1, len(self.starts)):
            self.starts[later] += 1
        for later in range(state + 1, len(self.states)):
            self.states[later].first += 1
            self.states[later].last += 1
        self._link(state)

    @native
    def _link_all(self) -> None:
        for state in range(len(self.states)):
            self._link(state)

    def _link(self, state: int) -> None:
        first, count = np.int64(self.starts[state * self.width]), 0
        for index in range(first, np.int64(self.starts[(state + 1) * self.width])):
            edge, link = self.edges[index], 0
            while link < count and self.links[first + link].successor != edge.successor:
                link += 1
            edge.link, self.links[first + link].successor, count = link, edge.successor, max(count, link + 1)
        self.states[state].first, self.states[state].last = first, first + count
