"""Where play can go: searches over which transitions are possible, whatever their probabilities."""

import numpy as np
from scipy import sparse

from sg_core.arrays import Bools, Ints
from sg_core.jit import kernel


def state_moves(transitions: sparse.csr_array) -> sparse.csr_array:
    """[S, S], sparse: whether some joint action leads from one state to another."""
    cells, states = transitions.shape
    parts = np.ones(transitions.nnz, bool), transitions.indices, transitions.indptr[:: cells // states]
    moves = sparse.csr_array(parts, (states, states), copy=True)
    moves.sum_duplicates()
    return moves


def reached_from(moves: sparse.csr_array, sources: Ints) -> Ints:
    """The states that the sources lead to, themselves included, nearest first."""
    from scipy.sparse.csgraph import dijkstra

    steps = dijkstra(moves, indices=sources, unweighted=True, min_only=True)
    return np.argsort(steps, kind="stable")[: np.isfinite(steps).sum()]


def endless_state(transitions: sparse.csr_array, may_end: Bools) -> int | None:
    """A state to which some play returns for ever without ending, if there is one. `may_end` has an entry per cell."""
    causes = transitions.astype(bool).tocsc()
    lasting = ~may_end
    choices = lasting.reshape(transitions.shape[1], -1)
    _rule_out(lasting, choices.sum(axis=1), causes.indptr, causes.indices)
    if not lasting.any():
        return None
    state, seen = int(choices.any(axis=1).argmax()), set()
    while state not in seen:
        seen.add(state)
        state = int(transitions.indices[transitions.indptr[state * choices.shape[1] + choices[state].argmax()]])
    return state


@kernel
def _rule_out(lasting: Bools, left: Ints, starts: Ints, causes: Ints) -> None:
    """Clear each cell that may lead to a state with no lasting cell. `left` counts each state's lasting cells."""
    states = len(left)
    doomed, size = np.empty(states, np.int64), 0
    for state in range(states):
        if left[state] == 0:
            doomed[size] = state
            size += 1
    while size:
        size -= 1
        successor = doomed[size]
        for entry in range(starts[successor], starts[successor + 1]):
            cell = causes[entry]
            if lasting[cell]:
                lasting[cell] = False
                state = cell // (len(lasting) // states)
                left[state] -= 1
                if left[state] == 0:
                    doomed[size] = state
                    size += 1
