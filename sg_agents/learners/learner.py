"""`@compiled`, which makes an agent's steps machine code, and the base of the built-in learners."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sg_agents.agent import AgentError, Seat
from sg_agents.learners import batches, checks, faces
from sg_agents.learners import state as stored
from sg_core.arrays import Floats, Ints
from sg_core.classes import compiled_class
from sg_core.classes.binding import Class
from sg_core.classes.code import decorated, function_of

Joint: TypeAlias = Any  # a tuple of everyone's actions; None for a learner that does not see them


class Learner:
    """What every compiled agent can do. The decorator gives the last five methods to a class that lacks them.

    `observe` may return True to ask for `upkeep()`, which runs in Python before the next step.
    """

    name: ClassVar[str]
    sees: ClassVar[str]  #: "nothing", "own", "joint" or "model"; each includes those before it
    games: ClassVar[tuple[str, ...]] = ("zero-sum", "team", "general")
    guarantee: ClassVar[str]
    reports: str = "average"  #: what `policy` is: "average" play, the "current" or "usual" one, or a model "solved"
    slow: ClassVar[bool] = False  #: whether a step costs as much as the whole model
    bytes_per_cell: ClassVar[int] = 0  #: peak memory for each (state, joint action)
    bytes_per_transition: ClassVar[int] = 0  #: and for each non-zero transition

    act: Callable[..., int]
    observe: Callable[..., Any]

    def __init__(self, seat: Seat) -> None:
        if seat.kind not in self.games:
            raise AgentError(f"{self.name} is defined only for {' and '.join(self.games)} games; this is {seat.kind}.")
        self.seat = seat

    def policy(self) -> Floats:
        """[S, Ai]: the strategy by which the learner is judged; `reports` says which that is."""
        raise NotImplementedError

    def current_policy(self) -> Floats:
        """[S, Ai]: the strategy that it now plays, with any random exploration. Asking changes nothing."""
        return self.policy()

    def values(self) -> Floats:
        """[S]: the learner's own estimate of its normalised values, NaN if it has none."""
        return np.full(self.seat.num_states, np.nan)

    def frozen(self, seed: int | None = 0) -> "Learner":
        """An agent for the same seat that plays this one's present `policy()` and learns nothing."""
        from sg_agents.learners.fixed import freeze  # which is itself a learner

        return freeze(self, seed)

    def act_many(self, observations: ArrayLike) -> Ints:
        """[N]: an action for each of N states, given as [N] indices or [N, S] one-hot vectors."""
        return batches.act_many(self, observations)

    def observe_many(
        self,
        observations: ArrayLike,
        actions: ArrayLike,
        rewards: ArrayLike,
        next_observations: ArrayLike,
        terminated: ArrayLike,
        joint_actions: ArrayLike | None = None,
    ) -> None:
        """Learn from N steps in turn. `joint_actions` is [N, n]. If any step is refused, none is learned."""
        batches.observe_many(self, observations, actions, rewards, next_observations, terminated, joint_actions)

    def grow(self, num_states: int) -> None:
        """Take on more states, in which every action is legal, and keep what has been learned."""
        stored.grow(self, num_states)

    def restrict(self, state: int, legal: ArrayLike) -> None:
        """Be told a state's legal actions, [Ai] bools, before first acting there."""
        stored.restrict(self, state, legal)


def compiled(cls: Class) -> Class:
    """Compile an agent class's `act` and `observe`, and whatever they call; the rest stays plain Python.

    The attributes that `__init__` sets may be numbers, NumPy arrays, tuples, strings, the `seat`, the `rng`, and parts:
    objects of other compiled classes, which need no `act` or `observe`. In compiled code a state is an index and the
    joint action a tuple. A bad index raises an IndexError, and code that cannot be compiled a CompileError.
    """
    if not isinstance(cls, type) or not cls.__dictoffset__:
        raise AgentError(f"@compiled goes on a class with ordinary attributes, not on {cls!r}.")
    compiled_class(cls)
    act, observe = function_of(cls, "act"), function_of(cls, "observe")
    if act and observe:
        added = {"act": faces.act(act), "observe": faces.observe(observe), "__init__": _noting_the_seat(cls.__init__)}  # type: ignore[misc]
        shared = {name: vars(Learner)[name] for name in ("frozen", "act_many", "observe_many", "grow", "restrict")}
        for name, method in (added | {name: shared[name] for name in shared if not hasattr(cls, name)}).items():
            setattr(cls, name, method)
    return cls


def _noting_the_seat(initialise: Any) -> Any:
    """The seat is for checking the agent's input, and the parameters for building it again with more states."""
    names = list(inspect.signature(initialise).parameters)[1:]

    @functools.wraps(initialise)
    def __init__(self: Any, *arguments: Any, **keywords: Any) -> None:
        if decorated(type(self)).__init__ is __init__:  # type: ignore[misc]  # or else a subclass is calling
            given = dict(zip(names, arguments, strict=False)) | keywords
            self.seat = self.__seat__ = checks.sound_seat(given.get(names[0]) if names else None, type(self))
            self.__arguments__ = {name: value for name, value in given.items() if name not in names[:2]}
        initialise(self, *arguments, **keywords)

    return __init__
