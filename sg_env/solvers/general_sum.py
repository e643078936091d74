"""General-sum games, one strongly connected component at a time, from the last backwards.

A state that can return only to itself is a small game of its own. In a larger component the cheap methods come first.
Where they keep going round, the actions that they go round among make a subgame for path-following, and any action
that beats its equilibrium is added to it.
"""

import contextlib
import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from sg_core.arrays import Bools, Ints, Policy
from sg_env.limits import GameError
from sg_env.solvers.board import new_board
from sg_env.solvers.components import Component, Components
from sg_env.solvers.cooling import cool, correct
from sg_env.solvers.fines import unfined
from sg_env.solvers.iteration import Doubts, Steps, capped, iterate
from sg_env.solvers.one_state import new_search
from sg_env.solvers.problem import Problem
from sg_env.solvers.seats import Seats, are_shared
from sg_env.solvers.size_limits import MAX_STEP_WORK, free_tally, refusal, size_excess, step_excess
from sg_env.solvers.subgame import Subgame, step_work
from sg_env.solvers.sweeps import AFRESH, NEARBY, NEGLIGIBLE, ONWARDS, allow_better, solve_states
from sg_env.solvers.symmetry import shared_seats

_FIRST_LOOK = 500  # iterations
_ITERATION_WORK = 4e7  # a costlier step counts as more iterations, so that the default number takes minutes
_TRIES = 12
_FIRST_PATH_STEPS = 200  # before slower iteration is tried, and more where that is costly
_PATH_STEPS = 500  # for a first try after that, and more for each action in doubt
_SLIP = 0.05  # of the likeliest action's chance: in a start, an action with less is left out at first
_NEAR = 0.1  # no probability differs by more


def attempts(problem: Problem, seats: Seats, limit: int) -> Iterator[tuple[int, Policy]]:
    """Policies, each with the iterations used so far: passes over all the states, or steps along a path.

    They are the play at ever longer intervals, which may meet a loose tolerance; the result; and then, for a caller
    that still asks, the result with more digits.
    """
    masks = unfined(problem) or problem.game.legal
    solvers, iterations, look = [_Solver(problem, seats, masks)], 0.0, _FIRST_LOOK
    for stage in _Solver.steps, _Solver.refine, _Solver.refine:
        running = deque((solver, stage(solver)) for solver in solvers)
        while (count := next(running[0][1], None)) is not None:
            if (iterations := iterations + count) >= limit:
                yield limit, running[0][0].policy()
                return
            if iterations >= look:
                if problem.given_tolerance:
                    yield math.ceil(iterations), running[0][0].policy()
                if look == _FIRST_LOOK and stage is _Solver.steps:
                    running += [(rival, rival.steps()) for rival in _symmetric_rival(problem, seats, masks)]
                look = 2 * math.ceil(iterations)
            running.rotate()
        solvers = [running[0][0]]
        yield max(math.ceil(iterations), 1), solvers[0].policy()


def _symmetric_rival(problem: Problem, seats: Seats, masks: Sequence[Bools]) -> Iterator["_Solver"]:
    """A search that drags on takes turns with one for a symmetric equilibrium, which is often far easier."""
    if not are_shared(seats.slots) and not problem.start:
        with contextlib.suppress(GameError):
            yield _Solver(problem, shared_seats(problem.game), masks)


def search(problem: Problem, seats: Seats, limit: int, masks: Sequence[Bools] | None = None) -> tuple[int, Policy]:
    """Just the result, among the actions in the masks."""
    solver, iterations = _Solver(problem, seats, masks or problem.game.legal), 0.0
    for iterations in itertools.accumulate(solver.steps()):
        if iterations >= limit:
            break
    return max(math.ceil(iterations), 1), solver.policy()


class _Solver:
    def __init__(self, problem: Problem, seats: Seats, masks: Sequence[Bools]) -> None:
        self.game, self.seats, self.started = problem.game, seats, problem.start is not None
        self.board = new_board(problem, seats, masks)
        self.search, self.components = new_search(self.board), Components(self.game, self.board)
        self.rng = np.random.default_rng(0)
        self.limited = problem.kind == "general"  # otherwise a solution of nearly the same game is being polished

    def policy(self) -> Policy:
        return self.seats.by_player(self.board.chances)

    def steps(self) -> Steps[None]:
        steps, free = self._all_components(), free_tally(self.game) if self.limited else math.inf
        while self.board.tally[0] < free:
            if (count := next(steps, None)) is None:
                return
            yield count
        for component in (self.components.of(states) for states, cyclic in self.components if cyclic):
            if excess := size_excess(component):
                raise refusal(component, excess)
        yield from steps

    def refine(self) -> Steps[None]:
        """Allow every legal action again, and correct each component by Newton's method, or failing that by a path."""
        self.board.legal[:] = self.seats.by_slot(self.game.legal) > 0
        for states, cyclic in self.components:
            if cyclic:
                component = self.components.of(states)
                yield from capped(self._follow_paths(component, component.played()), _PATH_STEPS)
            else:
                yield from self._backwards(states, ONWARDS)

    def _all_components(self) -> Steps[None]:
        for states, cyclic in self.components:
            if not cyclic:
                yield from self._backwards(states, NEARBY if self.started else AFRESH)
            elif self.started:
                yield from self._polish(self.components.of(states))
            else:
                yield from self._solve(self.components.of(states), ONWARDS)

    def _backwards(self, states: Ints, manner: int) -> Steps[None]:
        while len(states):
            solved, _ = solve_states(self.board, self.search, states, manner, 1.0, True)
            yield solved / len(self.components.order)
            if solved < len(states):
                component = self.components.of(states[solved : solved + 1])
                yield from self._persist(component, component.played())
            states = states[solved + 1 :]

    def _solve(self, component: Component, manner: int) -> Steps[bool]:
        doubts = yield from self._iterate(component, manner)
        return doubts is None or (yield from self._persist(component, doubts))

    def _iterate(self, component: Component, manner: int) -> Steps[Doubts | None]:
        def finish(doubts: Doubts, close: bool) -> Steps[bool]:
            if close:
                self._check(component, doubts)
            component.allowed[component.slots] = doubts
            if size_excess(component) or (not close and step_work(component)[0] > _ITERATION_WORK):
                return False
            steps = self._follow_paths(component, doubts, newton_only=not close)
            return bool((yield from capped(steps, _FIRST_PATH_STEPS + component.transitions // 1000)))

        return iterate(component, self.search, manner, finish)

    def _persist(self, component: Component, doubts: Doubts) -> Steps[bool]:
        """A few paths are very long, so one that drags on is given up for another, with more patience each time.

        By turns, the next starts from random play with all the actions, and from where iteration takes such play.
        """
        board, slots = self.board, component.slots
        for tries in range(_TRIES if self._check(component, doubts) else 0):
            steps = self._follow_paths(component, doubts, near=tries % 2 == 0)
            if (yield from capped(steps, (_PATH_STEPS + 4 * int(doubts.sum() - len(slots))) * 2 ** (tries // 2))):
                return True
            doubts = board.legal[slots]
            luck = self.rng.exponential(size=doubts.shape) * doubts
            board.chances[slots], component.replies[slots] = luck / luck.sum(axis=1, keepdims=True), -1
            if tries % 2:
                component.evaluate()
                if (left := (yield from self._iterate(component, ONWARDS))) is None:
                    return True
                doubts = left
        return False

    def _check(self, component: Component, doubts: Doubts) -> bool:
        """Whether a path is within the limits. If not, the game is refused, unless it is only being polished."""
        component.allowed[component.slots] = doubts
        excess = size_excess(component) or step_excess(component)
        if excess and self.limited:
            raise refusal(component, excess)
        return not excess

    def _polish(self, component: Component) -> Steps[None]:
        """Take the nearer of what Newton's method and iteration reach. Iteration leaves an unstable equilibrium."""
        component.evaluate()
        if component.is_equilibrium():
            return
        start, corrected = component.snapshot(), None
        least = NEGLIGIBLE if self.board.temperature else _SLIP * start.chances.max(axis=1, keepdims=True)
        if (yield from self._follow_paths(component, start.chances > least, newton_only=True)):
            corrected = component.snapshot()
            if np.abs(corrected.chances - start.chances).max() < _NEAR:
                return
        component.restore(start)
        found = yield from self._solve(component, NEARBY)
        if corrected and (not found or corrected.distance(start) < component.snapshot().distance(start)):
            component.restore(corrected)

    def _follow_paths(
        self, component: Component, doubts: Doubts, near: bool = True, newton_only: bool = False
    ) -> Steps[bool]:
        """Solve the subgame of the actions in doubt, and add to them, until no other action is better."""
        board, slots, allowed = self.board, component.slots, component.allowed
        allowed[slots], chances = doubts, board.chances[slots] * doubts
        board.chances[slots] = chances / chances.sum(axis=1, keepdims=True)
        component.evaluate()
        while True:
            if allowed[slots].sum() > len(slots):
                if size_excess(component):
                    return False
                work, thin = step_work(component)
                if work > MAX_STEP_WORK:
                    return False
                subgame = Subgame(component, thin, max(work / _ITERATION_WORK, 1))
                solution = correct(subgame) if near else None
                yield subgame.cost
                if solution is None and not newton_only:
                    solution = yield from cool(subgame, self.rng, near)
                if solution is None:
                    return False
                subgame.play(solution)
                component.evaluate()
            if not allow_better(board, component.states, allowed):
                return True
