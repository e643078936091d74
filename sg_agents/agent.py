"""What an agent is, and what it is told before play."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

from sg_core.arrays import Bools, Floats
from sg_core.chains import Rows
from sg_core.errors import InputError


class AgentError(InputError):
    """An agent's name, parameter, input or output is refused; the message names the cause."""


class TrueModel(NamedTuple):
    """The game as one player would know it."""

    rewards: Floats  #: [S, A1, ..., An], its own means
    transitions: Rows  #: one row per (state, joint action); what is missing from 1 ends the game
    legal: Bools  #: [S, A1, ..., An]


@dataclass(frozen=True, eq=False)
class Seat:
    """All that an agent knows before play. It says nothing of the rewards' size, origin or noise."""

    index: int  #: its place among the players, from 0
    num_states: int  #: S
    action_counts: tuple[int, ...]  #: of every player
    legal: Bools  #: [S, Ai], the agent's own
    discount: float  #: up to 1, which only a game that always ends may have
    kind: str  #: "team", "zero-sum" or "general"
    model: TrueModel | None = None  #: only for an agent whose class declares `sees = "model"`

    @property
    def num_actions(self) -> int:
        """Ai, the number of its own actions, legal or not."""
        return self.action_counts[self.index]

    def uniform(self) -> Floats:
        """[S, Ai]: equal chances over the legal actions."""
        return self.legal / self.legal.sum(axis=1, keepdims=True)

    def strategy(self, policy: Any, what: str = "policy") -> Floats:
        """[S, Ai], checked: from this seat's table, a list with every seat's, or the path of a saved policy."""
        from sg_agents.learners.parts.given import own_strategy  # which needs a Seat itself

        return own_strategy(self, policy, what)


@runtime_checkable
class Agent(Protocol):
    """Anything with these three methods. An observation is a state index or its one-hot vector.

    Optional: `values()`, its own [S] estimate of the normalised values; `current_policy()`, the strategy that it now
    plays, if `policy()` is another; `sees = "joint"`, to be refused where actions are hidden.
    """

    def act(self, observation: Any, /) -> int:
        """The action to play."""

    def observe(
        self,
        observation: Any,
        action: int,
        reward: float,
        next_observation: Any,
        terminated: bool,
        joint_action: Any,
        /,
    ) -> object:
        """Learn from one step. `terminated` is False when play is only cut short; `joint_action` is None if hidden."""

    def policy(self) -> Floats:
        """[S, Ai]: the strategy by which the agent is judged."""


def sees_joint_action(agent: object) -> bool:
    """Whether an agent, or its class, declares that it needs the joint action."""
    return getattr(agent, "sees", None) in ("joint", "model")


def name_of(agent: object) -> str:
    return getattr(agent, "name", type(agent).__name__)
