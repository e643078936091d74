"""`act_many` and `observe_many`: a compiled agent's steps for many copies of an environment, in one call."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import ArrayLike

from sg_agents.agent import AgentError, name_of
from sg_agents.learners import checks
from sg_agents.learners.faces import keep_up
from sg_core import jit
from sg_core.arrays import Bools, Floats, Ints
from sg_core.classes import call, is_compiled
from sg_core.jit import rare


def act_many(agent: Any, observations: ArrayLike) -> Ints:
    states, legal = _states(agent, observations), _legal(agent)
    if not is_compiled(agent):
        return np.array([agent.act(state) for state in states.tolist()], np.int64)
    actions = np.empty(len(states), np.int64)
    if (bad := call(_act_many, None, agent, legal, states, actions)) >= 0:
        raise checks.refuse_action(agent, actions[bad], checks.state_index(agent, int(states[bad])))
    return actions


def observe_many(
    agent: Any,
    observations: ArrayLike,
    actions: ArrayLike,
    rewards: ArrayLike,
    following: ArrayLike,
    terminated: ArrayLike,
    joint_actions: ArrayLike | None,
) -> None:
    seat, states = agent.__seat__, _states(agent, observations)
    shape, players = states.shape, len(seat.action_counts)
    ends = _column(agent, "terminated", terminated, np.bool_, shape)
    next_states = _column(agent, "next observations", _states(agent, following), np.int64, shape)
    own, paid = _column(agent, "actions", actions, np.int64, shape), _column(agent, "rewards", rewards, float, shape)
    told = checks.is_told_joint_action(agent, joint_actions is not None)
    if told and joint_actions is None:
        raise AgentError(f"{name_of(agent)} needs the joint actions and was not given them.")
    joints = (
        _column(agent, "joint actions", joint_actions, np.int64, (*shape, players))
        if told
        else np.empty((*shape, 0), np.int64)
    )
    steps = states, own, paid, next_states, ends, joints

    def one(index: int) -> tuple[Any, ...]:
        return *(column[index].item() for column in steps[:-1]), joints[index] if told else None

    if (bad := _first_refused(_legal(agent), np.array(seat.action_counts, np.int64), seat.index, *steps)) >= 0:
        checks.step(agent, *one(bad))
    if not is_compiled(agent):
        for index in range(len(states)):
            agent.observe(*one(index))
        return
    done, like = 0, (0,) * players if told else None
    while (done := call(_observe_many, told, agent, done, like, *steps)) >= 0:
        keep_up(agent)


def _states(agent: Any, observations: ArrayLike) -> Ints:
    """A row that is not one-hot becomes -1, which is refused later unless the game has ended there."""
    given = np.asarray(observations)
    if given.ndim == 2 and given.shape[1] == agent.__seat__.num_states:
        given = np.where((np.count_nonzero(given, axis=1) == 1) & (given.max(axis=1) == 1), given.argmax(axis=1), -1)
    return _column(agent, "observations", given, np.int64, (len(np.atleast_1d(given)),))


def _column(agent: Any, what: str, values: Any, dtype: Any, shape: tuple[int, ...]) -> Any:
    given = np.asarray(values)
    if given.shape != shape or (given.size and given.dtype.kind not in ("biuf" if dtype is float else "biu")):
        wanted = {float: "numbers", np.bool_: "bools"}.get(dtype, "integers")
        raise AgentError(
            f"{name_of(agent)} needs {what} as {wanted} of shape {shape}, not {given.dtype} {given.shape}."
        )
    return np.array(given, dtype, order="C")


def _legal(agent: Any) -> Bools:
    """Read-only and in C order, so that one piece of machine code serves every seat."""
    legal = np.ascontiguousarray(agent.__seat__.legal).view()
    legal.flags.writeable = False
    return legal


@rare
def _act_many(agent: Any, legal: Bools, states: Ints, actions: Ints) -> int:
    """Returns the index of a bad state or action, or -1."""
    for index in range(len(states)):
        if not 0 <= states[index] < len(legal):
            return index
    for index in range(len(states)):
        actions[index] = action = agent.act(states[index])
        if not (0 <= action < legal.shape[1] and legal[states[index], action]):
            return index
    return -1


@rare
def _first_refused(
    legal: Bools,
    counts: Ints,
    seat: int,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    next_states: Ints,
    ends: Bools,
    joints: Ints,
) -> int:
    """The first step that `checks.step` would refuse, or -1."""
    for index in range(len(states)):
        state, action = states[index], actions[index]
        sound = 0 <= state < len(legal) and 0 <= action < legal.shape[1] and legal[state, action]
        sound &= abs(rewards[index]) < np.inf and (ends[index] or 0 <= next_states[index] < len(legal))
        for player in range(joints.shape[1]):
            sound &= 0 <= joints[index, player] < counts[player] and (player != seat or joints[index, player] == action)
        if not sound:
            return index
    return -1


@rare
def _observe_many(
    agent: Any,
    first: int,
    like: Any,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    next_states: Ints,
    ends: Bools,
    joints: Ints,
) -> int:
    """Returns where to go on after upkeep, or -1 at the end."""
    for index in range(first, len(states)):
        state, joint = states[index], _as_tuple(joints[index], like)
        if agent.observe(
            state, actions[index], rewards[index], state if ends[index] else next_states[index], ends[index], joint
        ):
            return index + 1
    return -1


def _emit_tuple(context: Any, row: Any, like: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if like == types.none:
            return arguments[1]
        data = context.make_array(row)(context, builder, arguments[0]).data
        places = (builder.gep(data, [context.get_constant(types.intp, player)]) for player in range(len(like)))
        return context.make_tuple(builder, like, [builder.load(place) for place in places])

    return like(row, like), generate


_as_tuple = (lambda row, like: like and tuple(row.tolist())) if jit.DISABLED else intrinsic(_emit_tuple)
