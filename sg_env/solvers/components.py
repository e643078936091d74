"""The order in which to solve a game's states: its strongly connected components, from the last backwards."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sg_core.arrays import Bools, Floats, Ints
from sg_core.chains import Rows
from sg_core.jit import kernel
from sg_env.game import StochasticGame
from sg_env.solvers import sweeps
from sg_env.solvers.board import Board
from sg_env.solvers.mdp import Mdp
from sg_env.solvers.seats import are_shared, first_images


class Snapshot(NamedTuple):
    chances: Floats
    values: Floats

    def distance(self, other: "Snapshot") -> float:
        return float(np.abs(self.chances - other.chances).sum())


class Component:
    """States that are solved together, once those that they lead to have been."""

    def __init__(self, among: "Components", states: Ints) -> None:
        self.game, self.board, self.states, self.share = among.game, among.board, states, len(states) / len(among.order)
        self.allowed, self.replies, self.rests, self._places = among.allowed, among.replies, among.rests, among.places

    @cached_property
    def slots(self) -> Ints:
        """State by state."""
        slots = self.board.slots[:, self.states].T.ravel()
        return slots[np.sort(np.unique(slots, return_index=True)[1])] if are_shared(self.board.slots) else slots

    @cached_property
    def transitions(self) -> int:
        starts = self.board.rows.starts[:: len(self.board.cells)]
        return int((starts[self.states + 1] - starts[self.states]).sum())

    @cached_property
    def width(self) -> int:
        """The most states that are equally many steps from an outermost one, and so how far sparse factors fill in."""
        images = first_images(self.board.slots)
        outermost, _ = _ripple(self.game.rows, images, self.states, self.states[0])
        return _ripple(self.game.rows, images, self.states, outermost)[1]

    def chain(self) -> Mdp:
        """The present play, on the slots. What other states are worth counts as a last reward."""
        self._places[self.slots] = np.arange(len(self.slots))
        rows, terms = sweeps.chain(self.board, self.states, self._places, len(self.slots), self.transitions)
        self._places[self.slots] = -1
        return Mdp(terms[0, :, None], rows, self.board.discount, terms[1, :, None])

    def evaluate(self) -> None:
        """Give the slots the exact values of the present play."""
        self.board.values[self.slots], self.rests[self.slots] = self.chain().values()

    def is_equilibrium(self) -> bool:
        """Given exact values."""
        self.allowed[self.slots] = False
        return not sweeps.allow_better(self.board, self.states, self.allowed)

    def played(self) -> Bools:
        return self.board.chances[self.slots] > sweeps.NEGLIGIBLE

    def snapshot(self) -> Snapshot:
        return Snapshot(self.board.chances[self.slots], self.board.values[self.slots])

    def restore(self, snapshot: Snapshot) -> None:
        self.board.chances[self.slots], self.board.values[self.slots] = snapshot


class Components:
    """Of states that mirror each other, only the first is listed."""

    def __init__(self, game: StochasticGame, board: Board) -> None:
        self.game, self.board = game, board
        self.order, self._cycles = _tarjan(game.rows, first_images(board.slots))
        # Tables over all the slots, made once, in which each component uses its own rows.
        self.allowed = np.zeros_like(board.legal)
        self.rests = np.zeros_like(board.values)  # what rounding took off the values
        self.replies, self.places = np.full((2, len(board.legal)), -1)

    def __iter__(self) -> Iterator[tuple[Ints, bool]]:
        """Each component that has a cycle, and each run of states between them, which return only to themselves."""
        done = 0
        for start, stop in self._cycles:
            if done < start:
                yield self.order[done:start], False
            yield self.order[start:stop], True
            done = stop
        if done < len(self.order):
            yield self.order[done:], False

    def of(self, states: Ints) -> Component:
        return Component(self, states)


@kernel
def _tarjan(rows: Rows, images: Ints) -> tuple[Ints, Ints]:
    """The states that are their own image, each component after those it leads to; and where those with cycles lie."""
    states = len(images)
    width, done = (len(rows.starts) - 1) // states, 2 * states
    order, cycles, stack = np.empty(states, np.int64), np.empty((states, 2), np.int64), np.empty(states, np.int64)
    path, cursors = np.empty(states, np.int64), np.empty(states, np.int64)
    ranks, lows, returns = np.zeros(states, np.int64), np.empty(states, np.int64), np.zeros(states, np.int64)
    listed, found, height = 0, 0, 0
    for root in range(states):
        if images[root] != root or ranks[root]:
            continue
        depth, path[0] = 0, root
        while depth >= 0:
            state = path[depth]
            if not ranks[state]:  # a state's rank is its height in the stack, until it is done
                stack[height], cursors[state], height = state, rows.starts[state * width], height + 1
                ranks[state] = lows[state] = height
            entry, stop = cursors[state], rows.starts[(state + 1) * width]
            while entry < stop and ranks[images[rows.successors[entry]]]:
                image = images[rows.successors[entry]]
                lows[state] = min(lows[state], ranks[image], lows[image])
                returns[state] |= image == state and rows.successors[entry] != state
                entry += 1
            cursors[state] = entry
            if entry < stop:
                depth += 1
                path[depth] = images[rows.successors[entry]]
                continue
            depth -= 1
            if lows[state] == ranks[state]:
                cycles[found, 0], bottom = listed, ranks[state] - 1
                while height > bottom:
                    height -= 1
                    order[listed], ranks[stack[height]], lows[stack[height]] = stack[height], done, done
                    listed += 1
                cycles[found, 1] = listed
                found += listed > cycles[found, 0] + 1 or returns[state] > 0
    return order[:listed], cycles[:found]


@kernel
def _ripple(rows: Rows, images: Ints, states: Ints, source: int) -> tuple[int, int]:
    """Search the states breadth first. Returns the last that is found, and the most that are found in one step."""
    width, open_states = (len(rows.starts) - 1) // len(images), np.zeros(len(images), np.bool_)
    for state in states:
        open_states[state] = state != source
    queue, head, size, most = np.empty(len(states), np.int64), 0, 1, 1
    queue[0] = source
    while head < size:
        for state in queue[head:size]:
            head += 1
            for entry in range(rows.starts[state * width], rows.starts[(state + 1) * width]):
                image = images[rows.successors[entry]]
                if open_states[image]:
                    queue[size], open_states[image] = image, False
                    size += 1
        most = max(most, size - head)
    return queue[size - 1], most
