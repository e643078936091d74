"""A compiled agent's `act` and `observe` as Python calls them: check the input, then run the machine code."""

import functools
from collections.abc import Callable
from typing import Any

from sg_agents.learners import checks
from sg_core import interrupts
from sg_core.classes import call


def act(written: Callable[..., int]) -> Callable[..., int]:
    def act(self: Any, observation: Any) -> int:
        return call(written, None, self, checks.state_index(self, observation))

    return _standing_for(written, act)


def observe(written: Callable[..., Any]) -> Callable[..., None]:
    def observe(
        self: Any,
        observation: Any,
        action: int,
        reward: float,
        next_observation: Any,
        terminated: bool,
        joint_action: Any = None,
    ) -> None:
        step = checks.step(self, observation, action, reward, next_observation, terminated, joint_action)
        if call(written, step[-1] is None, self, *step):
            keep_up(self)

    return _standing_for(written, observe)


def keep_up(agent: Any) -> None:
    """Run the agent's `upkeep`, whole."""
    if hasattr(agent, "upkeep"):
        with interrupts.deferred():
            agent.upkeep()


def _standing_for(written: Any, face: Any) -> Any:
    face.written = written
    return functools.update_wrapper(face, written, updated=())
