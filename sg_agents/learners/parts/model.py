"""The paper's r^ and P^: the mean reward and the counts of the outcomes in each cell.

Each cell counts its outcomes in a small hash table of its own, a block of `edges`. So memory follows the transitions
that were seen, a count costs the same however many there are, and a cell's outcomes lie side by side.
"""

from typing import Any

import numpy as np

from sg_agents.learners.learner import compiled
from sg_core.arrays import Floats, Ints, Records
from sg_core.chains import Rows
from sg_core.classes import native
from sg_core.records import records

END = -1  # the outcome of a step that ends the game; a table of values has a last entry for it

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
_LONGEST_SEARCH = 8  # a block doubles rather than make a new outcome look further for its place


@compiled
class Model:
    growing = ("edges",)

    def __init__(self, cells: int) -> None:
        # `scatter` sums the squared deviations from the mean reward. Sums of squares would lose the noise to a fine.
        self.cells = records(cells, weight=float, reward=float, scatter=float, start=np.uint32, places=np.uint32)
        self.edges = records(1024, weight=float, outcome=np.int32)  # free where the weight is 0
        self.used, self.largest = 0, 1  # the edges that blocks have taken, and the size of the largest
        self.tried, self.transitions = 0, 0  # how many cells, and how many of their outcomes, have been seen

    def record(self, index: np.uint64, reward: float, outcome: int, weight: float) -> bool:
        """Add a sample. Returns True when the model is full: it then takes no new outcome until `make_room`."""
        cell, full = self.cells[index], False
        place, searched = self._find(cell, outcome)
        if searched < cell.places and self.edges[place].weight > 0:
            self.edges[place].weight += weight
        elif self.is_full():
            return True
        else:
            full = self._add_outcome(index, outcome, weight)
        cell.weight += weight
        deviation = reward - cell.reward
        cell.reward += weight / cell.weight * deviation
        cell.scatter += weight * deviation * (reward - cell.reward)
        return full

    def record_many(self, indices: Ints, outcomes: Ints, weights: Floats) -> None:
        """Add samples with no reward, making room as it goes."""
        done = 0
        while (done := self._record_from(done, indices, outcomes, weights)) < len(indices) or self.is_full():
            self.make_room()

    @native
    def _record_from(self, done: int, indices: Ints, outcomes: Ints, weights: Floats) -> int:
        while done < len(indices) and not self.is_full():
            self.record(indices[done], 0.0, outcomes[done], weights[done])
            done += 1
        return done

    def payoff(self, cell: Records, values: Floats, discount: float, level: float) -> tuple[float, float]:
        """A tried cell's reward plus discounted next value, less `level`; and the variance of one sample of that."""
        total, squares, share = 0.0, 0.0, 1 / cell.weight
        for place in range(cell.start, cell.start + cell.places):
            edge = self.edges[place]
            future = discount * (values[edge.outcome] - level)
            total, squares = total + edge.weight * future, squares + edge.weight * future * future
        mean = total * share
        return cell.reward - (1 - discount) * level + mean, max((cell.scatter + squares) * share - mean * mean, 0.0)

    def is_full(self) -> bool:
        return self.used + 2 * self.largest > len(self.edges)

    def make_room(self) -> None:
        while self.is_full():
            edges = np.zeros(2 * len(self.edges), self.edges.dtype)
            edges[: self.used] = self.edges[: self.used]
            self.edges = edges

    def is_sound(self) -> bool:
        sizes = self.cells["places"].astype(np.int64)
        inside = (self.cells["start"] + sizes).max() <= self.used <= len(self.edges) > 0
        counted = np.count_nonzero(self.edges["weight"]) == self.transitions
        return bool(inside and counted and sizes.max() <= self.largest and not (sizes & (sizes - 1)).any())

    @native
    def rows(self) -> Rows:
        """P^, with one row per cell. What is missing from 1 ends the game."""
        size = self.transitions
        rows = Rows(np.full(len(self.cells) + 1, size, np.uint32), np.empty(size, np.uint32), np.empty(size))
        for index in range(len(self.cells) - 1, -1, -1):
            rows.starts[index] = rows.starts[index + 1]
            self.prepend(self.cells[index], 1.0, rows, index)
        return rows

    def prepend(self, cell: Records, chance: float, rows: Rows, row: int) -> None:
        """Put a cell's next states, as if played with this chance, at the front of rows that are written backwards."""
        for place in range(cell.start, cell.start + cell.places):
            edge = self.edges[place]
            if edge.weight > 0 and edge.outcome != END and rows.starts[row] > 0:
                rows.starts[row] -= 1
                rows.successors[rows.starts[row]] = edge.outcome
                rows.chances[rows.starts[row]] = chance * edge.weight / cell.weight

    def _find(self, cell: Records, outcome: int) -> tuple[Any, Any]:
        """The outcome's place or a free one, and how many were passed over: all, if there is neither."""
        first, mask = np.uint64(outcome - END) * _GOLDEN >> np.uint64(32), np.uint64(cell.places) - np.uint64(1)
        for searched in range(np.uint64(cell.places)):
            place = cell.start + (first + searched & mask)
            if (self.edges[place].outcome == outcome) | (self.edges[place].weight == 0):
                return place, searched
        return np.uint64(0), np.uint64(cell.places)

    @native
    def _add_outcome(self, index: np.uint64, outcome: int, weight: float) -> bool:
        cell = self.cells[index]
        self.tried, self.transitions = self.tried + (cell.places == 0), self.transitions + 1
        if self._find(cell, outcome)[1] >= min(cell.places, _LONGEST_SEARCH):
            start, end = cell.start, cell.start + cell.places
            cell.start, cell.places = self.used, max(2 * cell.places, 1)
            self.used, self.largest = self.used + cell.places, max(self.largest, cell.places)
            for place in range(start, end):
                if self.edges[place].weight > 0:
                    self._put(cell, int(np.int64(self.edges[place].outcome)), self.edges[place].weight)
                    self.edges[place].weight = 0.0
        self._put(cell, outcome, weight)
        return self.is_full()

    def _put(self, cell: Records, outcome: int, weight: float) -> None:
        edge = self.edges[self._find(cell, outcome)[0]]
        edge.outcome, edge.weight = outcome, weight
