"""The paper's x: how often each player has played each action in each state."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sg_agents.agent import Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.given import all_strategies
from sg_agents.learners.parts.play import frequencies
from sg_core.arrays import Floats
from sg_core.regularisers import entropy


def in_own_layout(seat: Seat) -> NDArray[np.intp]:
    """For each of the game's cells, in C order, its index in the learner's layout."""
    counts, own = seat.action_counts, seat.index
    cells = np.arange(seat.num_states * math.prod(counts))
    return np.moveaxis(cells.reshape(-1, counts[own], *counts[:own], *counts[own + 1 :]), 1, own + 1).ravel()


def _strides(counts: Sequence[int], own: int) -> list[int]:
    """What one more of each player's action, then of the state, adds to a cell's index."""
    rest = [1 if player == own else count for player, count in enumerate(counts)]
    strides = [math.prod(rest if player == own else rest[player + 1 :]) for player in range(len(counts))]
    return [*strides, math.prod(counts)]


@compiled
class Beliefs:
    """Also fixes the learner's layout of cells: [state, own action, the others' actions in C order]."""

    def __init__(self, seat: Seat) -> None:
        counts, own = seat.action_counts, seat.index
        self.weights = np.zeros((seat.num_states, len(counts), max(counts)))  # each row is proportional to a frequency
        self.others = np.zeros(
            math.prod(counts) // counts[own]
        )  # scratch: the chance of each joint action of the others
        self.action_counts = np.array(counts, np.uint32)
        self.strides = np.array(_strides(counts, own), np.uint32)
        self.own = own

    def start_from(self, seat: Seat, given: Any, weight: float) -> None:
        """Give each row this total weight: spread as in a given policy of everyone's, or evenly if that is None."""
        even = [np.full((seat.num_states, count), 1 / count) for count in seat.action_counts]
        even[self.own] = seat.uniform()
        for player, table in enumerate(even if given is None else all_strategies(seat, given, "belief")):
            self.weights[:, player, : table.shape[1]] = weight * table

    def is_sound(self) -> bool:
        counts = self.action_counts.tolist()
        if not (0 <= self.own < len(counts) and min(counts) >= 1 and max(counts) == self.weights.shape[2]):
            return False
        return self.strides.tolist() == _strides(counts, self.own) and len(self.others) == self.strides[self.own]

    def own_frequencies(self, seat: Seat) -> Floats:
        """[S, Ai]: the learner's own x, uniform where it has not played."""
        return frequencies(self.weights[:, self.own, : seat.num_actions], seat)

    def locate(self, state: int, joint: Joint) -> np.uint64:
        """The cell of a state and joint action."""
        cell = state * self.strides[len(joint)]
        for player in range(len(joint)):
            cell += joint[player] * self.strides[player]
        return np.uint64(cell)

    def add(self, state: int, joint: Joint, weight: float) -> None:
        for player in range(len(joint)):
            self.weights[state, player, np.uint64(joint[player])] += weight

    def predict_others(self, state: int) -> None:
        """Fill `others` with the product of the others' frequencies in a state where they have some."""
        size, self.others[0] = 1, 1.0
        for player in range(len(self.action_counts) - 1, -1, -1):
            if player != self.own:
                count, total = self.action_counts[player], 0.0
                for action in range(count):
                    total += self.weights[state, player, action]
                for action in range(count - 1, -1, -1):  # action 0 goes last, as it overwrites the product so far
                    frequency = self.weights[state, player, action] / total
                    for rest in range(size):
                        self.others[np.uint64(action * size + rest)] = frequency * self.others[rest]
                size *= count

    def regularisation(self, state: int, own: Floats, coupling: float, regulariser: int) -> float:
        """The paper's h of a strategy of the learner's own and its beliefs about the others."""
        total = entropy(own, regulariser)
        for player in range(len(self.action_counts)):
            if player != self.own and coupling != 0:
                total += coupling * entropy(self.weights[state, player], regulariser)
        return total
