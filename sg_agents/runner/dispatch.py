"""Calling every seat's methods from compiled code.

A line-up is a tuple of compiled agents, each of its own type. These two functions write out one call per seat at
compile time, so any mix of agents runs with no dispatch left in the loop.
"""

from typing import Any

from numba import types
from numba.core.errors import TypingError
from numba.extending import intrinsic

from sg_agents.learners.checks import is_told_joint_action
from sg_core import jit
from sg_core.classes.code import function_of
from sg_core.classes.lowering import call


def _assume_indices(builder: Any, *numbers: Any) -> None:
    """The loop has checked them. Saying so spares a test for a negative index wherever one is used."""
    for number in numbers:
        builder.assume(builder.icmp_signed(">=", number, number.type(0)))


def _emit_acts(context: Any, lineup: Any, state: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        agents, state = arguments
        _assume_indices(builder, state)
        actions = []
        for seat, agent in enumerate(lineup):
            own = agent, builder.extract_value(agents, seat)
            kind, action = call(context, builder, function_of(agent.cls, "act"), own, (types.int64, state))
            if not isinstance(kind, types.Integer):
                raise TypingError(f"act must return an integer on every path, not {kind}.")
            actions.append(context.cast(builder, action, kind, types.int64))
        return context.make_tuple(builder, signature.return_type, actions)

    return types.UniTuple(types.int64, len(lineup))(lineup, types.int64), generate


def _emit_observations(
    context: Any, lineup: Any, state: Any, joint: Any, rewards: Any, next_state: Any, terminated: Any, shown: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        agents, state, actions, paid, next_state, terminated, _ = arguments
        _assume_indices(builder, next_state, *(builder.extract_value(actions, seat) for seat in range(len(joint))))
        paid = context.make_array(rewards)(context, builder, paid).data
        due = context.get_constant(types.int64, 0)
        for seat, agent in enumerate(lineup):
            index, told = context.get_constant(types.int64, seat), is_told_joint_action(agent.cls, shown != types.none)
            kind, answer = call(
                context,
                builder,
                function_of(agent.cls, "observe"),
                (agent, builder.extract_value(agents, seat)),
                (types.int64, state),
                (types.int64, builder.extract_value(actions, seat)),
                (types.float64, builder.load(builder.gep(paid, [index]))),
                (types.int64, next_state),
                (types.boolean, terminated),
                (joint, actions) if told else (types.none, context.get_dummy_value()),
            )
            if kind != types.none:
                asks = builder.zext(context.is_true(builder, kind, answer), due.type)
                due = builder.or_(due, builder.shl(asks, index))
        return due

    return types.int64(lineup, types.int64, joint, rewards, types.int64, types.boolean, shown), generate


def act_all(lineup: Any, state: int) -> tuple[int, ...]:
    """The joint action."""
    return tuple(int(agent.act.written(agent, state)) for agent in lineup)


def observe_all(
    lineup: Any, state: int, joint: Any, rewards: Any, next_state: int, terminated: bool, shown: Any
) -> int:
    """Tell each seat its own reward, and the joint action only if it sees it. Bit i is set if seat i needs upkeep."""
    due = 0
    for seat, agent in enumerate(lineup):
        seen = joint if is_told_joint_action(agent, shown is not None) else None
        due |= (
            bool(agent.observe.written(agent, state, joint[seat], rewards[seat], next_state, terminated, seen)) << seat
        )
    return due


if not jit.DISABLED:
    act_all, observe_all = intrinsic(_emit_acts), intrinsic(_emit_observations)
