"""The paper's r^ and P^: running means of the reward and the outcome in each cell.

Only transitions that were seen are stored, as a list of edges behind a hash table, so memory follows the game's
non-zero transitions and counting one costs the same however many there are.
"""

import numpy as np

from sg_agents.learners.learner import compiled
from sg_core.arrays import Floats, Ints, Records
from sg_core.chains import Rows
from sg_core.classes import native
from sg_core.records import records
from sg_core.streams import split

_SLOTS_PER_EDGE = 4
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing: consecutive keys never collide, so small games have none


def _new_edges(count: int) -> Records:
    """Edge 0 is a stand-in that matches no cell."""
    edges = records(count, cell=np.uint32, outcome=np.uint32, weight=float)
    edges["cell"][0] = np.iinfo(np.uint32).max
    return edges


@compiled
class Model:
    """An outcome is the next state, or `end`, the number of states, if the game has ended."""

    growing = ("edges", "slots")

    def __init__(self, cells: int, states: int) -> None:
        # Weighted sums over a cell's samples; `future` sums the values of their outcomes.
        self.cells = records(cells, weight=float, reward=float, square=float, future=float)
        self.edges, self.used = _new_edges(1024), 1
        self.slots = np.zeros(_SLOTS_PER_EDGE * len(self.edges), np.uint32)  # edge numbers, probed in turn; 0 is free
        self.end = states

    def know(self, layout: Ints, rewards: Floats, transitions: Rows) -> None:
        """Give each cell weight 1 and its true mean reward and transitions; `layout` reorders the cells.

        The model is then full, so nothing can be recorded in it.
        """
        starts, successors, chances = transitions
        self.cells["weight"], self.cells["reward"][layout] = 1.0, rewards
        self.edges, self.used = _new_edges(len(chances) + 1), len(chances) + 1
        edges = self.edges[1:]
        edges["cell"], edges["outcome"], edges["weight"] = np.repeat(layout, np.diff(starts)), successors, chances

    def record(self, cell: np.uint64, reward: float, outcome: int, weight: float) -> bool:
        """Add a sample. Returns True when the model is full: it then takes no more until `make_room`."""
        if self.used < len(self.edges):
            sums = self.cells[cell]
            sums.weight += weight
            sums.reward += weight * reward
            sums.square += weight * reward * reward
            self._add_to_edge(cell, np.uint64(outcome), weight)
        return self.used >= len(self.edges)

    def make_room(self) -> None:
        if self.used >= len(self.edges):
            self._rehash(2 * self.used)

    def grown(self, states_before: int) -> None:
        """The end has a new number."""
        outcomes = self.edges["outcome"]
        outcomes[outcomes == states_before] = self.end
        self._rehash(len(self.edges))

    def _rehash(self, capacity: int) -> None:
        edges = self.edges[1 : self.used]
        self.edges, self.slots, self.used = _new_edges(capacity), np.zeros(_SLOTS_PER_EDGE * capacity, np.uint32), 1
        self._add_edges(edges)

    @native
    def _add_edges(self, edges: Records) -> None:
        for edge in edges:
            self._add_to_edge(np.uint64(edge.cell), np.uint64(edge.outcome), edge.weight)

    def _add_to_edge(self, cell: np.uint64, outcome: np.uint64, weight: float) -> None:
        slot, _ = split((cell * np.uint64(self.end + 1) + outcome) * _GOLDEN, len(self.slots))
        while True:
            edge = self.edges[self.slots[slot]]
            if (edge.cell == cell) & (edge.outcome == outcome):
                edge.weight += weight
                return
            if self.slots[slot] == 0:
                edge = self.edges[self.used]
                edge.cell, edge.outcome, edge.weight = cell, outcome, weight
                self.slots[slot] = self.used
                self.used += 1
                return
            slot = slot - np.uint64(1) if slot else np.uint64(len(self.slots) - 1)

    def recount_futures(self, values: Floats) -> None:
        """Bring every cell's `future` up to date with new values, given per outcome."""
        for sums in self.cells:
            sums.future = 0.0
        for edge in self.edges[1 : self.used]:
            self.cells[edge.cell].future += edge.weight * values[edge.outcome]

    @native
    def outcome_rows(self, count: int) -> Rows:
        """P^ with one row per cell, padded with empty rows to `count`. The end is an outcome like any other."""
        edges = self.edges[1 : self.used]
        starts = np.zeros(count + 2, np.uint32)
        for edge in edges:
            starts[edge.cell + 2] += 1
        for row in range(count):
            starts[row + 2] += starts[row + 1]
        outcomes, chances = np.empty(len(edges), np.uint32), np.empty(len(edges))
        for edge in edges:
            entry = starts[edge.cell + 1]
            outcomes[entry], chances[entry] = edge.outcome, edge.weight
            starts[edge.cell + 1] += 1
        for cell in range(len(self.cells)):
            for entry in range(starts[cell], starts[cell + 1]):
                chances[entry] /= self.cells[cell].weight
        return Rows(starts[:-1], outcomes, chances)
