"""What a compiled agent is given is checked here, in Python, so that its machine code can trust every index."""

import math
import operator
from typing import Any

import numpy as np

from sg_agents.agent import AgentError, Seat, name_of, sees_joint_action


def sound_seat(seat: Any, cls: type) -> Seat:
    """The seat, which may have been built by hand."""
    if not isinstance(seat, Seat):
        raise AgentError(
            f"A compiled agent is built as {cls.__name__}(seat, rng, ...), with a Seat; not with {seat!r}."
        )
    counts = seat.action_counts
    if not (0 <= seat.index < len(counts) and min(seat.num_states, *counts) >= 1 and 0 <= seat.discount <= 1):
        raise AgentError(f"This seat cannot be played in: {seat}.")
    legal, shape = seat.legal, (seat.num_states, seat.num_actions)
    if getattr(legal, "dtype", None) != np.bool_ or legal.shape != shape or not legal.any(axis=1).all():
        raise AgentError(f"A seat's `legal` must be a bool array of shape {shape}, with an action for every state.")
    if seat.kind == "zero-sum" and len(counts) != 2:
        raise AgentError(f"A zero-sum game has two players; this one has {len(counts)}.")
    return seat


def state_index(agent: Any, observation: Any) -> int:
    states = agent.__seat__.num_states
    if type(observation) is int and 0 <= observation < states:
        return observation
    if isinstance(observation, (list, tuple)):
        observation = np.array(observation)
    if not getattr(observation, "ndim", 0):
        return _index(agent, "state", observation, states)
    if observation.shape == (states,):
        hot = observation.nonzero()[0]
        if len(hot) == 1 and observation[state := hot.item()] == 1:
            return state
    raise AgentError(f"{name_of(agent)} needs a state index or a one-hot vector of length {states}, not {observation}.")


def step(
    agent: Any, observation: Any, action: Any, reward: Any, following: Any, terminated: Any, joint_action: Any
) -> tuple[int, int, float, int, bool, tuple[int, ...] | None]:
    """The arguments of `observe` as compiled code takes them. Once the game has ended, the next state is the last."""
    seat, state = agent.__seat__, state_index(agent, observation)
    next_state = state if terminated else state_index(agent, following)
    joint = _joint(agent, joint_action) if is_told_joint_action(agent, joint_action is not None) else None
    if type(action) is not int or not 0 <= action < seat.action_counts[seat.index]:
        action = _index(agent, "action", action, seat.num_actions)
    if joint and joint[seat.index] != action:
        raise AgentError(
            f"{name_of(agent)} was built for seat {seat.index}, but its action {action} is not in that place of the "
            f"joint action {joint}."
        )
    if not seat.legal[state, action]:
        raise AgentError(f"{name_of(agent)} was told of its action {action}, which is illegal in state {state}.")
    if not math.isfinite(reward):
        raise AgentError(f"{name_of(agent)} was given the reward {reward}; it must be finite.")
    return state, action, float(reward), next_state, bool(terminated), joint


def is_told_joint_action(agent: Any, shown: bool) -> bool:
    """An agent that does not say what it `sees` is told the joint action wherever that is shown."""
    return sees_joint_action(agent) if hasattr(agent, "sees") else shown


def refuse_action(agent: Any, action: int, state: int, when: str = "") -> AgentError:
    allowed = agent.__seat__.legal[state].nonzero()[0].tolist()
    return AgentError(
        f"{name_of(agent)}{when} returned the action {action} in state {state}, where the legal actions (see "
        f"seat.legal) are {allowed}."
    )


def _index(agent: Any, what: str, value: Any, count: int) -> int:
    try:
        if 0 <= (index := operator.index(value)) < count:
            return index
    except TypeError:
        pass
    raise AgentError(f"{name_of(agent)} was given the {what} {value!r}; it must be an integer from 0 to {count - 1}.")


def _joint(agent: Any, joint_action: Any) -> tuple[int, ...]:
    counts = agent.__seat__.action_counts
    if joint_action is None:
        raise AgentError(f"{name_of(agent)} needs the joint action and was not given it. mfp-blind learns without it.")
    joint = tuple(joint_action.tolist() if type(joint_action) is np.ndarray else joint_action)
    if len(joint) != len(counts):
        raise AgentError(f"{name_of(agent)} needs a joint action of {len(counts)} integers, not {joint_action!r}.")
    for action, count in zip(joint, counts):  # noqa: B905, as the keyword would double this loop's time
        if type(action) is not int or not 0 <= action < count:
            return tuple(_index(agent, "action", *each) for each in zip(joint, counts, strict=True))
    return joint
