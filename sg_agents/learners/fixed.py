"""`random` and `fixed`: players that do not learn."""

from dataclasses import replace
from typing import Any

import numpy as np

from sg_agents.agent import AgentError, Seat, name_of
from sg_agents.learners.learner import Joint, Learner, compiled
from sg_agents.learners.parts.given import own_strategy
from sg_agents.learners.parts.play import Play
from sg_core.arrays import Floats
from sg_core.errors import whole_number
from sg_core.streams import seed_sequence


@compiled
class Fixed(Learner):
    """Plays a given or saved policy, or one action.

    Args:
        policy: this seat's [S, Ai] table, a list with every seat's, or the path of a saved policy.
        action: without a policy, the action to play; where it is illegal, the first legal one.
    """

    name = "fixed"
    sees = "nothing"
    guarantee = "Does not learn."
    reports = "current"

    def __init__(self, seat: Seat, rng: np.random.Generator, policy: Any = None, action: int = 0) -> None:
        super().__init__(seat)
        self.play, self.strategy = Play(seat, rng), np.zeros(seat.legal.shape)
        self.follow(_always(seat, action) if policy is None else policy)

    def follow(self, policy: Any) -> None:
        self.strategy[:] = own_strategy(self.seat, policy, "fixed policy")
        self.play.follow(self.strategy)

    def act(self, state: int) -> int:
        return self.play.draw(state)

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> None:
        pass

    def policy(self) -> Floats:
        return self.strategy.copy()


@compiled
class Random(Fixed):
    """Plays uniformly among its legal actions."""

    name = "random"

    def __init__(self, seat: Seat, rng: np.random.Generator) -> None:
        super().__init__(seat, rng, seat.uniform())


def freeze(agent: Any, seed: int | None = 0) -> Fixed:
    """For any agent with a `seat` and a `policy()`: one that plays that policy, and uniformly in states added later."""
    seat = getattr(agent, "__seat__", None) or agent.seat
    frozen = Random(replace(seat, legal=seat.legal.copy()), np.random.default_rng(seed_sequence(seed, 2, seat.index)))
    frozen.follow(agent.policy())
    vars(frozen)["name"] = f"frozen {name_of(agent)}"
    return frozen


def _always(seat: Seat, action: int) -> Floats:
    if (action := whole_number("action", action, 0, AgentError)) >= seat.num_actions:
        raise AgentError(f"Seat {seat.index} has actions 0 to {seat.num_actions - 1}, not {action}.")
    played = np.where(seat.legal[:, action], action, seat.legal.argmax(axis=1))
    return (played[:, None] == np.arange(seat.num_actions)).astype(float)
