"""Cheap iteration on one component: when to run each kind of sweep, and when to give up on it."""

import itertools
from collections import deque
from collections.abc import Callable, Collection, Generator
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from sg_core.arrays import Bools, Floats
from sg_env.solvers.components import Component
from sg_env.solvers.one_state import Search
from sg_env.solvers.problem import ROUNDING
from sg_env.solvers.sweeps import NEARBY, NEGLIGIBLE, ONWARDS, reply_together, solve_states

Result = TypeVar("Result")
Steps: TypeAlias = Generator[float, None, Result]  # yields the iterations that each piece of work counts for
Doubts: TypeAlias = Bools  # [a component's slots, A]: the actions that an equilibrium may play

_REPLY_STEPS = (
    0.3,
    0.05,
    0.015,
    0.004,
)  # towards a best reply; shorter ones go round in smaller circles
_REPLY_PATIENCE = 12  # looks at the replies without progress
_SWEEP_PATIENCE = 30  # sweeps without progress
_LOOK = 2e7  # transitions that may be read between two looks


class _Unrest(NamedTuple):
    """What a method that did not come to rest was playing lately."""

    doubts: Doubts
    wavering: int  # how many of those actions came and went


def capped(steps: Steps[Result], most: int) -> Steps[Result | None]:
    """The same work, given up after so many pieces."""
    try:
        for _ in range(most):
            yield next(steps)
    except StopIteration as stop:
        return stop.value
    return None


def iterate(
    component: Component, search: Search, manner: int, finish: Callable[[Doubts, bool], Steps[bool]]
) -> Steps[Doubts | None]:
    """Leave an equilibrium on the board; or else the play that leaves the fewest doubts, and return those.

    `finish` is an attempt at an equilibrium from where a method gave up. It is told whether that seems close to one.
    """
    quick, *slow = (_reply(component, step) for step in _REPLY_STEPS)
    sweeps = _sweep(component, search, manner)
    methods = [sweeps] if component.board.temperature else [quick] * (manner != NEARBY) + [sweeps, *slow]
    best, doubts = component.snapshot(), None
    for method in methods:
        if (unrest := (yield from method)) is None:
            return None
        if doubts is None or unrest.doubts.sum() <= doubts.sum():
            best, doubts = component.snapshot(), unrest.doubts
        if unrest.doubts.sum() - len(doubts) <= 2 * (doubts.sum() - len(doubts)):
            close = method is not quick and unrest.wavering < len(doubts) / 20 + 20 * (method is sweeps)
            if (yield from finish(unrest.doubts, close)):
                return None
        component.restore(best)
    return doubts


def _reply(component: Component, step: float) -> Steps[_Unrest | None]:
    """Damped best replies, which can come to rest only at a pure equilibrium."""
    board, slots, rounds = component.board, component.slots, round(1.5 / step)
    at_once = int(np.clip(_LOOK / component.transitions, 1, rounds))
    changes, tried, recent = _Progress(0.9), np.empty(0), deque[Floats](maxlen=_REPLY_PATIENCE // 2)
    while changes.waited < _REPLY_PATIENCE:
        for _ in range(rounds // at_once):
            changed = reply_together(board, component.states, component.replies, step, at_once)
            yield at_once * component.share
        changes.note(changed)
        recent.append(board.chances[slots])
        if not changed and not np.array_equal(tried, tried := component.replies[slots]):
            board.chances[slots] = tried[:, None] == np.arange(board.legal.shape[1])
            component.evaluate()
            if component.is_equilibrium():
                return None
            board.chances[slots] = recent[-1]
    return _averaged(component, recent)


def _sweep(component: Component, search: Search, manner: int) -> Steps[_Unrest | None]:
    """Sweeps to and fro that solve each state's own game. The longer they stall, the less they move the values."""
    board, orders = component.board, [component.states, component.states[::-1].copy()]
    moves, switches, recent = _Progress(0.5), _Progress(0.9), deque[Floats](maxlen=_SWEEP_PATIENCE // 3)
    played, step = component.played(), 1.0
    if board.temperature:  # no replies came first, and values of 0 would make the result depend on the rewards' origin
        component.evaluate()
    for sweeps, states in enumerate(itertools.cycle(orders)):
        solved, move = solve_states(board, search, states, ONWARDS if sweeps else manner, step, False)
        yield component.share
        if move <= ROUNDING and solved == len(states):
            return None
        if sweeps > 1 and solved < 0.9 * len(states) and not board.temperature:
            return _Unrest(board.legal[component.slots], board.legal[component.slots].size * 100)
        switched = int(np.count_nonzero(played != (played := component.played())))
        moves.note(move)
        switches.note(switched)
        recent.append(board.chances[component.slots])
        if (waited := min(moves.waited, switches.waited)) > _SWEEP_PATIENCE:
            break
        step = min(step, 1.0 if waited < 5 else 0.5 if waited < 15 else 0.25)
        if sweeps % 4 == 3 and not switched:
            component.evaluate()
    return _averaged(component, recent)


def _averaged(component: Component, recent: Collection[Floats]) -> _Unrest:
    component.board.chances[component.slots] = np.mean(list(recent), axis=0)
    always = np.all([chances > NEGLIGIBLE for chances in recent], axis=0)
    return _Unrest(component.played(), int(np.count_nonzero(component.played() & ~always)))


class _Progress:
    """How long it is since a measure last fell to a share of its record. It can do so only finitely often."""

    def __init__(self, share: float) -> None:
        self._share, self._record, self.waited = share, np.inf, 0

    def note(self, measure: float) -> None:
        self.waited += 1
        if measure < self._share * self._record:
            self._record, self.waited = measure, 0
