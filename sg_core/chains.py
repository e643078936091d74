"""Sparse Markov chains: mixing their rows, and solving values = rewards + discount * chain @ values."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sg_core.arrays import Floats
from sg_core.jit import hot, kernel, rare

_ROUNDING = 1e-14  # of the values' size: a few dozen roundings


class Rows(NamedTuple):
    """Compressed sparse rows of transition probabilities. Indices are unsigned, which spares Numba a sign check."""

    starts: NDArray[np.uint32]
    successors: NDArray[np.uint32]
    chances: Floats


@hot
def expected(rows: Rows, row: int, values: Floats) -> float:
    """The expected value of the row's successor."""
    total = 0.0
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        total += rows.chances[entry] * values[rows.successors[entry]]
    return total


@kernel
def expectations(rows: Rows, values: Floats) -> Floats:
    """rows @ values."""
    result = np.empty(len(rows.starts) - 1)
    for row in range(len(result)):
        result[row] = expected(rows, row, values)
    return result


@kernel
def mix(rows: Rows, weights: Floats, kept: int) -> Rows:
    """Average rows over some actions while keeping one axis of `kept` actions apart.

    `rows` is laid out as [S, before, kept, after] and `weights` is [S, before, after]; the result is [S, kept].
    """
    states, before, after = weights.shape
    starts = np.zeros(states * kept + 1, np.uint32)
    successors, chances = np.empty(len(rows.chances), np.uint32), np.empty(len(rows.chances))
    position = np.full(states, -1, np.int32)  # where each successor was last written
    size = 0
    for state in range(states):
        for action in range(kept):
            start = size
            for outer in range(before):
                for inner in range(after):
                    weight = weights[state, outer, inner]
                    if weight == 0:
                        continue
                    row = ((state * before + outer) * kept + action) * after + inner
                    for entry in range(rows.starts[row], rows.starts[row + 1]):
                        successor = rows.successors[entry]
                        if position[successor] < start:
                            position[successor], successors[size], chances[size] = size, successor, 0.0
                            size += 1
                        chances[position[successor]] += weight * rows.chances[entry]
            starts[state * kept + action + 1] = size
    return Rows(starts, successors[:size], chances[:size])


@kernel
def last_first(rows: Rows, states: int) -> NDArray[np.uint32]:
    """The states, each after those that it leads to, as far as cycles allow. Each state has equally many rows."""
    width = (len(rows.starts) - 1) // states
    order, path = np.empty(states, np.uint32), np.empty(states, np.uint32)
    cursors = np.zeros(states, np.uint32)  # 1 + the next entry to follow; 0 until the search gets there
    finished = 0
    for root in range(states):
        if cursors[root]:
            continue
        path[0], cursors[root], depth = root, rows.starts[root * width] + 1, 0
        while depth >= 0:
            state = path[depth]
            entry, stop = cursors[state] - 1, rows.starts[(state + 1) * width]
            while entry < stop and cursors[rows.successors[entry]]:
                entry += 1
            if entry < stop:
                successor, cursors[state], depth = rows.successors[entry], entry + 2, depth + 1
                path[depth], cursors[successor] = successor, rows.starts[successor * width] + 1
            else:
                order[finished], finished, depth = state, finished + 1, depth - 1
    return order


class Sweep(NamedTuple):
    """A Gauss-Seidel sweep from the last states backwards. It solves a chain with no cycles but self-loops at once."""

    chain: Rows
    discount: float
    order: NDArray[np.uint32]
    stays: Floats  # [S]: the discounted number of steps that a visit lasts


@kernel
def new_sweep(chain: Rows, discount: float) -> Sweep:
    states = len(chain.starts) - 1
    order, places, stays = last_first(chain, states), np.empty(states, np.uint32), np.empty(states)
    for place in range(states):
        places[order[place]] = place
    late = late_in_reverse = 0  # successors that the sweep gets to after their state
    for state in range(states):
        leaving = 1.0
        for entry in range(chain.starts[state], chain.starts[state + 1]):
            successor = chain.successors[entry]
            late += places[successor] > places[state]
            late_in_reverse += successor < state
            leaving -= discount * chain.chances[entry] if successor == state else 0.0
        stays[state] = 1 / leaving if leaving > 0 else 1.0
    if late_in_reverse <= 2 * late:  # about as good, and it reads memory in order
        for place in range(states):
            order[place] = states - 1 - place
    return Sweep(chain, discount, order, stays)


@rare
def _change(sweep: Sweep, rewards: Floats, weight: float, values: Floats, out: Floats) -> float:
    """Write what a sweep with weight * rewards would take off the values, and return the largest (inf for NaN)."""
    for state in range(len(values)):
        out[state] = values[state]
    for state in sweep.order:
        out[state] = 0.0  # `stays` stands for the self-loop
        out[state] = (weight * rewards[state] + sweep.discount * expected(sweep.chain, state, out)) * sweep.stays[state]
    largest = 0.0
    for state in range(len(values)):
        out[state] = values[state] - out[state]
        largest = max(largest, abs(out[state])) if out[state] == out[state] else np.inf
    return largest


@rare
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@kernel
def improve_values(
    chain: Rows, rewards: Floats, discount: float, values: Floats, tolerance: float, iterations: int
) -> bool:
    """Move `values` towards the solution, and say whether the residual came within the tolerance, or within rounding.

    The error of the values is at most about residual / (1 - discount).
    """
    return converge(new_sweep(chain, discount), rewards, values, tolerance, iterations)


@kernel
def converge(sweep: Sweep, rewards: Floats, values: Floats, tolerance: float, iterations: int) -> bool:
    """`improve_values` for a prepared sweep.

    The method is BiCGSTAB (van der Vorst 1992) on the sweep's fixed point, so its pace depends on how fast the chain
    mixes rather than on the discount. It can break down, so it runs in rounds whose result is kept only if better; a
    round that fails is replaced by plain sweeps, which always converge.
    """
    states = len(values)
    excess, trial = np.empty(states), np.empty(states)
    while True:
        largest, size = _change(sweep, rewards, 1.0, values, excess), 0.0
        for state in range(states):
            trial[state], size = values[state], max(size, abs(values[state]))
        solved = largest <= max(tolerance, _ROUNDING * size)
        if solved or iterations <= 0:
            return solved
        used = _bicgstab(sweep, trial, excess, tolerance / 2, min(iterations, 100))
        iterations -= used
        if _change(sweep, rewards, 1.0, trial, excess) < largest:
            for state in range(states):
                values[state] = trial[state]
        else:
            for _ in range(2 * used):
                _change(sweep, rewards, 1.0, values, excess)
                for state in range(states):
                    values[state] -= excess[state]


@kernel
def _bicgstab(sweep: Sweep, values: Floats, excess: Floats, tolerance: float, limit: int) -> int:
    """Update the values and what a sweep would take off them, in place; return the number of iterations used."""
    states = len(values)
    shadow, direction = np.empty(states), np.empty(states)
    moved, turned = np.empty(states), np.empty(states)
    for state in range(states):
        shadow[state] = direction[state] = excess[state]
    rho = _dot(shadow, excess)
    for iteration in range(1, limit + 1):
        _change(sweep, shadow, 0.0, direction, moved)
        alpha = rho / _dot(shadow, moved)
        for state in range(states):
            excess[state] -= alpha * moved[state]
        _change(sweep, shadow, 0.0, excess, turned)
        length = _dot(turned, turned)
        omega = _dot(turned, excess) / length if length > 0 else 0.0
        largest = 0.0
        for state in range(states):
            values[state] -= alpha * direction[state] + omega * excess[state]
            excess[state] -= omega * turned[state]
            largest = max(largest, abs(excess[state]))
        previous, rho = rho, _dot(shadow, excess)
        beta = rho / previous * alpha / omega
        if largest <= tolerance or not 0 < abs(beta) < np.inf:
            return iteration
        for state in range(states):
            direction[state] = excess[state] + beta * (direction[state] - omega * moved[state])
    return limit
