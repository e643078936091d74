"""The paper's r^ and P^ as running means, with their averages over the beliefs kept ready for each state.

The printed system values every state at every step, but a step changes the beliefs and estimates of one state only. So
only that state is averaged again.
"""

import math

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import compiled
from sg_core.arrays import Floats, Records
from sg_core.blocks import dot, padded
from sg_core.chains import Rows
from sg_core.classes import native
from sg_core.records import records

_ONE = np.uint64(1)
_FEW_STATES = 64  # up to here the averaged chain is also kept as a matrix, which is quicker to apply than the edges


def _new_edges(count: int) -> Records:
    """An edge's `flow` is its chance times that of the others' actions in its cell."""
    return records(count, successor=np.uint64, chance=float, flow=float)


@compiled
class Estimates:
    """Cells are laid out as in `Beliefs`. In one that is untried, r^ is 0 and P^ uniform.

    P^ is a list of edges in the order of their cells; what is missing from 1 ends the game. The `values` that it is
    applied to are `padded`.
    """

    growing = ("edges",)

    def __init__(self, seat: Seat) -> None:
        states = seat.num_states
        self.cells = records(states * math.prod(seat.action_counts), count=float, reward=float)
        self.starts, self.edges = np.zeros(len(self.cells) + 1, np.uint32), _new_edges(256)
        # Averaged over the others' actions, then over its own too; `untried` is the weight of such cells.
        self.actions = records(seat.legal.size, chance=float, reward=float, untried=float)
        self.states = records(states, reward=float, untried=float)
        self.chain = np.zeros((states, padded(states) if states <= _FEW_STATES else 0))
        self.own_actions, self.span = seat.num_actions, len(self.cells) // len(self.actions)

    def replace(self, counts: Floats, rewards: Floats, transitions: Rows) -> None:
        """Take these means of so many samples in each cell. Every state must then be averaged again."""
        self.cells["count"], self.cells["reward"], self.starts[:] = counts, rewards, transitions.starts
        self.edges = _new_edges(len(transitions.chances) + 1)
        self.edges["successor"][:-1], self.edges["chance"][:-1] = transitions.successors, transitions.chances

    def rows(self) -> Rows:
        edges = self.edges[: self.starts[-1]]
        return Rows(self.starts, edges["successor"].astype(np.uint32), edges["chance"].copy())

    def make_room(self) -> None:
        if self.starts[-1] >= len(self.edges):
            larger = _new_edges(2 * len(self.edges))
            larger[: len(self.edges)] = self.edges
            self.edges = larger

    def grown(self, states_before: int) -> None:
        np.maximum.accumulate(self.starts, out=self.starts)

    def is_sound(self) -> bool:
        sizes = len(self.states) * self.own_actions, len(self.actions) * self.span
        ordered = (self.starts[:-1] <= self.starts[1:]).all() and self.starts[-1] <= len(self.edges)
        known = (self.edges["successor"] < len(self.states)).all()
        return bool(sizes == (len(self.actions), len(self.cells)) and ordered and known)

    def record(self, cell: np.uint64, reward: float, next_state: int, terminated: bool) -> bool:
        """Add a sample. Returns True when the edges are full: it then takes no more until `make_room`."""
        if self.starts[-1] < len(self.edges):
            means, seen = self.cells[cell], terminated
            means.count += 1
            step = 1 / means.count
            means.reward += step * (reward - means.reward)
            for index in range(self.starts[cell], self.starts[cell + _ONE]):
                edge = self.edges[index]
                taken = (edge.successor == np.uint64(next_state)) & (not terminated)
                edge.chance += step * (taken - edge.chance)
                seen |= taken
            if not seen:
                self._add_edge(cell, next_state, step)
        return self.starts[-1] >= len(self.edges)

    def average(self, state: int, own: Floats, others: Floats) -> None:
        """Average a state's cells over the chances of the others' joint actions, and then of the own actions."""
        cell, chain = np.uint64(state * len(own) * len(others)), self.chain[state]
        state_reward, state_untried = 0.0, 0.0
        for successor in range(len(chain)):
            chain[successor] = 0.0
        for action in range(len(own)):
            chance, reward, untried = own[action], 0.0, 0.0
            for weight in others:
                reward += weight * self.cells[cell].reward
                untried += 0.0 if self.cells[cell].count > 0 else weight
                for index in range(self.starts[cell], self.starts[cell + _ONE]):
                    edge = self.edges[index]
                    edge.flow = flow = weight * edge.chance
                    if len(chain):
                        chain[edge.successor] += chance * flow
                cell += _ONE
            means = self.actions[np.uint64(state * len(own) + action)]
            means.chance, means.reward, means.untried = chance, reward, untried
            state_reward, state_untried = state_reward + chance * reward, state_untried + chance * untried
        self.states[state].reward, self.states[state].untried = state_reward, state_untried

    def action_payoff(self, state: int, action: int, discount: float, values: Floats, mean_value: float) -> float:
        """r^ + discount P^ values, averaged over the others' actions."""
        row, span = np.uint64(state * self.own_actions + action), np.uint64(self.span)
        future = self.actions[row].untried * mean_value
        for index in range(self.starts[row * span], self.starts[row * span + span]):
            future += self.edges[index].flow * values[self.edges[index].successor]
        return self.actions[row].reward + discount * future

    def state_payoff(self, state: int, discount: float, values: Floats, mean_value: float) -> float:
        """r^ + discount P^ values, averaged over everyone's actions."""
        if self.chain.shape[1]:
            means = self.states[state]
            return means.reward + discount * (dot(self.chain[state], values) + means.untried * mean_value)
        payoff = 0.0
        for action in range(self.own_actions):
            chance = self.actions[np.uint64(state * self.own_actions + action)].chance
            payoff += chance * self.action_payoff(state, action, discount, values, mean_value)
        return payoff

    @native
    def _add_edge(self, cell: np.uint64, successor: int, chance: float) -> None:
        """Everything after it moves up by one, which costs about as much as any step."""
        place, edges = np.int64(self.starts[cell + _ONE]), self.edges
        for index in range(np.int64(self.starts[-1]), place, -1):
            edges[index] = edges[index - 1]
        edges[place].successor, edges[place].chance = successor, chance
        for later in range(np.int64(cell) + 1, len(self.starts)):
            self.starts[later] += 1
