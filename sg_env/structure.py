"""Where play can go in a game, and whether the paper's convergence theorems cover it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sg_core.arrays import Ints
from sg_core.jit import kernel
from sg_env.game import StochasticGame
from sg_env.loading import GameLike, load
from sg_env.paths import reached_from, state_moves

_THEOREMS = {"team": "Theorem 3.1", "zero-sum": "Theorem 3.2"}
_MAX_WORK = 10**9  # transitions read in the search for an avoidable state, which can take time S x transitions
_NONE, _UNDECIDED = -1, -2


@dataclass(frozen=True, eq=False)
class Structure:
    """Facts about a game's states, given as indices."""

    unreachable: Ints  #: no play leads there from the initial distribution
    absorbing: Ints  #: play stays there for ever, whatever is done; none in a game of one state
    ending: Ints  #: some legal joint action can end the game there
    communicating: bool  #: some play leads from each state to each other
    ergodic: bool | None  #: play never ends, and visits every state whatever is done; None if too costly to decide
    theorem: str | None  #: the one that covers the game, if any
    obstacles: list[str]  #: why none does


def analyse(game: GameLike) -> Structure:
    """The structure of a game. The theorems ask for a team or zero-sum game that is ergodic."""
    game = load(game)
    moves = state_moves(game.transitions)
    unreachable = np.flatnonzero(~game.reachable)
    can_end = ((game.termination > 0) & game.legal_cells).reshape(game.num_states, -1).any(axis=1)
    stays = (np.diff(moves.indptr) == 1) & moves.diagonal() & ~can_end
    absorbing = np.flatnonzero(stays & (game.num_states > 1))
    found = {
        "it can end": game.can_end,
        "some states are unreachable": len(unreachable),
        "some states are absorbing": len(absorbing),
    }
    obstacles = [obstacle for obstacle, present in found.items() if present]
    communicating = all(len(reached_from(links, np.array([0]))) == game.num_states for links in (moves, moves.T))
    ergodic: bool | None = False
    if not obstacles:
        avoidable = _avoidable_state(game, moves)
        ergodic = None if avoidable == _UNDECIDED else avoidable == _NONE
        if ergodic is None:
            obstacles.append("it is too large to check that play visits every state")
        elif not ergodic:
            aside = ", though play that mixes all actions visits every state" if communicating else ""
            obstacles.append(f"play can stay away from state {game.state_labels[avoidable]} for ever{aside}")
    if game.kind not in _THEOREMS:
        obstacles.insert(0, "it is neither a team game nor zero-sum")
    theorem = None if obstacles else _THEOREMS[game.kind]
    return Structure(unreachable, absorbing, np.flatnonzero(can_end), communicating, ergodic, theorem, obstacles)


def _avoidable_state(game: StochasticGame, moves: sparse.csr_array) -> int:
    """A state that the players together can keep clear of, starting from some other one."""
    if game.num_states == 1:
        return _NONE
    order = reached_from(moves, np.array([0]))
    if len(order) < game.num_states:
        return int(np.setdiff1d(np.arange(game.num_states), order)[0])
    causes = game.transitions.astype(bool).tocsc()
    choices = game.legal_cells.reshape(game.num_states, -1).sum(axis=1)
    return _first_avoidable(order, causes.indptr, causes.indices, choices, game.num_cells, _MAX_WORK)


@kernel
def _first_avoidable(order: Ints, starts: Ints, causes: Ints, choices: Ints, cells: int, budget: int) -> int:
    """For each target, grow the set of states in which every cell may lead into the set.

    The target cannot be avoided once the set holds all states, or an earlier target.
    """
    states = len(order)
    settled, queue, left = np.zeros(states, np.bool_), np.empty(states, np.int64), np.empty(states, np.int64)
    cell_marks, state_marks = np.zeros(cells, np.int32), np.zeros(states, np.int32)
    for mark in range(1, states + 1):
        target = order[mark - 1]
        queue[0], state_marks[target], left[target] = target, mark, 0
        head, size = 0, 1
        while head < size < states and not settled[target]:
            successor = queue[head]
            head += 1
            budget -= starts[successor + 1] - starts[successor]
            for entry in range(starts[successor], starts[successor + 1]):
                cell = causes[entry]
                if cell_marks[cell] != mark:
                    cell_marks[cell] = mark
                    state = cell // (cells // states)
                    if state_marks[state] != mark:
                        state_marks[state], left[state] = mark, choices[state]
                    left[state] -= 1
                    if left[state] == 0:
                        queue[size] = state
                        size += 1
                        settled[target] |= settled[state]
        if size < states and not settled[target]:
            return target
        if budget < 0 and mark < states:
            return _UNDECIDED
        settled[target] = True
    return _NONE
