"""A tabular agent that takes an environment's own observations and gives its own actions."""

import copy
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sg_agents.agent import AgentError, Seat
from sg_agents.learners import LEARNERS
from sg_agents.learners.fixed import freeze
from sg_agents.outside.actions import Actions
from sg_agents.outside.keys import mask_in
from sg_agents.outside.states import States
from sg_agents.runner.seating import check_room, name_of
from sg_core.arrays import Floats


class OutsideAgent:
    """What `for_env` returns for an environment that is not ours. Any other attribute is that of `agent`.

    Args:
        agent: the agent inside, which sees numbered states and actions.
        seat: its seat, whose `legal` is filled in as masks are met.
        states: the numbers of the states.
        actions: each player's, by name and in the order of the seats.
        turns: whether the players take turns. The others' moves are then part of the way from one state to the next.
    """

    def __init__(self, agent: Any, seat: Seat, states: States, actions: dict[Any, Actions], turns: bool) -> None:
        self.agent, self.seat, self.states, self.actions, self.turns = agent, seat, states, actions, turns
        self.name = name_of(agent)
        self.lasting: set[int] = set()  # the states from which play has been seen to go on
        self._own = list(actions.values())[seat.index]
        players = ((index, name, each) for index, (name, each) in enumerate(actions.items()))
        self._others = [] if turns else [player for player in players if player[0] != seat.index]
        self._built_in = type(agent) in LEARNERS.values()
        self._acted: tuple[Any, int] = None, -1  # the last observation acted on, and its state
        self._coming = -1  # the state to which the last step led
        self._policy: Floats | None = None

    def act(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """A legal action. Pass the `info` that came with the observation if it may hold the mask."""
        return self._act(observation, self._enter(observation, info))

    def act_next(self, observation: Any, info: Mapping[str, Any] | None) -> Any:
        """`act`, for a loop that has just passed these same values to `observe`, which saves reading them again."""
        state = self._coming
        return self._act(observation, self._enter(observation, info) if self.states.masks[state] is None else state)

    def observe(
        self,
        observation: Any,
        action: Any,
        reward: float,
        next_observation: Any,
        terminated: bool,
        joint_action: Mapping[Any, Any] | ArrayLike | None = None,
        next_info: Mapping[str, Any] | None = None,
        truncated: bool = False,
    ) -> None:
        """Learn from one step, or where players take turns, from one of the agent's turns to its next.

        Args:
            observation: that on which it acted.
            action: its own, as the environment took it.
            reward: all that it was paid since.
            next_observation: that on which it acts next, or the last of the episode.
            terminated: whether the game has ended for this agent.
            joint_action: the dict given to `step`, or a list with each player's action. With turns, only
                `minimax-q` and `friend-q` need one: a dict that holds the other's reply, if it made one.
            next_info: the info that came with `next_observation`, if it may hold the mask.
            truncated: whether the episode was cut short here.
        """
        state = self._acted[1] if observation is self._acted[0] else self._left_state(observation)
        own = self._number(self._own, action)
        if terminated:
            known = -1 if self._built_in or next_observation is None else self.state(next_observation, next_info)
            following = state if known < 0 else known
        elif truncated and self._built_in:
            following = -1 if next_observation is None else self.state(next_observation, next_info)
            if self.turns or following < 0 or self.states.masks[following] is None:
                # The others have not replied, or the agent may never act there and so has no value for it. If play
                # has only ever been cut after this state, it has a fixed length, and this is its end.
                if state in self.lasting:
                    return
                following, terminated = state, True
        else:
            mask = self._mask(next_observation, next_info)
            following = self._coming = self._room_for(self.states.find(next_observation, mask, add=True))
            self.lasting.add(state)
        self._policy = None
        self._learn(state, own, reward, following, terminated, joint_action)

    def state(self, observation: Any, info: Mapping[str, Any] | None = None) -> int:
        """The observation's row of `policy()` and `values()`, or -1 if it has not been met."""
        return self.states.find(observation, self._mask(observation, info), add=False)

    def policy(self) -> Floats:
        """[the states met, Ai]."""
        return np.asarray(self.agent.policy())[: len(self.states.masks)]

    def current_policy(self) -> Floats:
        """[the states met, Ai]: what it now plays, exploration included."""
        return np.asarray(getattr(self.agent, "current_policy", self.agent.policy)())[: len(self.states.masks)]

    def policy_at(self, observation: Any, info: Mapping[str, Any] | None = None) -> Floats:
        """[Ai]: the policy for an observation; where the agent has never acted, equal chances for the legal actions."""
        state = self.state(observation, info)
        if state < 0 or self.states.masks[state] is None:
            legal = np.frombuffer(self._mask(observation, info) or b"\1" * self._own.count, bool)
            return legal / legal.sum()
        if self._policy is None or state >= len(self._policy):
            self._policy = self.policy()
        return self._policy[state].copy()

    def values(self) -> Floats:
        """[the states met]: the agent's estimate of its normalised values; NaN if it has none."""
        count = len(self.states.masks)
        return np.asarray(self.agent.values())[:count] if hasattr(self.agent, "values") else np.full(count, np.nan)

    def frozen(self, seed: int | None = 0) -> "OutsideAgent":
        """An agent that plays the present policy and learns nothing. In a new state it picks any legal action."""
        states = copy.copy(self.states)
        states.masks, states.by_key, states.by_mask = states.masks.copy(), states.by_key.copy(), states.by_mask.copy()
        agent = freeze(self.agent, seed)
        return OutsideAgent(agent, agent.seat, states, self.actions, self.turns)

    def __repr__(self) -> str:
        return f"<{self.name}, as {list(self.actions)[self.seat.index]}: {len(self.states.masks):,} states>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("agent", "act_many", "observe_many"):  # those two would skip the numbering
            raise AttributeError(name)
        return getattr(self.agent, name)

    def _act(self, observation: Any, state: int) -> Any:
        self._acted = observation, state
        given = self.agent.act(state)
        try:
            if (number := operator.index(given)) >= 0 and self.states.masks[state][number]:  # type: ignore[index]
                return self._own.action(number)
        except (TypeError, IndexError):
            pass
        raise AgentError(
            f"{self.name} returned the action {given!r} in state {state}; it must be one of the legal "
            f"{np.flatnonzero(self.seat.legal[state]).tolist()}. Read seat.legal[state] when acting, as it is filled "
            "in during play."
        )

    def _mask(self, observation: Any, info: Mapping[str, Any] | None) -> bytes | None:
        if (mask := mask_in(observation, info)) is None:
            return None
        legal = self._own.legal(mask)
        return legal if 1 in legal else b"\1" + legal[1:]  # an agent with nothing to do must still send an action

    def _learn(self, state: int, own: int, reward: float, following: int, terminated: bool, moves: Any) -> None:
        self.agent.observe(state, own, reward, following, terminated, self._joint(own, moves))

    def _room_for(self, state: int) -> int:
        if state >= self.seat.num_states:
            count = min(2 * state, self.states.limit)
            check_room(self.agent, self.seat, count)
            self.agent.grow(count)
            self.seat = self.agent.__seat__
        return state

    def _enter(self, observation: Any, info: Mapping[str, Any] | None) -> int:
        """The state in which the agent acts. The first time, it is told the legal actions there."""
        mask = self._mask(observation, info)
        state = self._room_for(self.states.find(observation, mask, add=True))
        if self.states.masks[state] is None:
            self._set_mask(state, mask or b"\1" * self._own.count)
        return state

    def _set_mask(self, state: int, mask: bytes) -> None:
        if 0 in mask:
            legal = np.frombuffer(mask, bool)
            if hasattr(self.agent, "__seat__"):  # it is compiled
                self.agent.restrict(state, legal)
            self.seat.legal[state] = legal
        self.states.masks[state], self._policy = mask, None

    def _left_state(self, observation: Any) -> int:
        """The state of a copied observation. If its mask was in an info, only the last `act` can tell which it is."""
        state, (last, acted) = self._enter(observation, None), self._acted
        return acted if acted >= 0 and self.states.by_mask and self.state(last) == state else state

    def _joint(self, own: int, given: Any) -> Any:
        joint = [0] * len(self.actions)  # one who has left counts as playing its first action
        joint[self.seat.index] = own
        if self._others:
            if given is None:
                return None
            if not isinstance(given, dict):
                if len(given) != len(joint):
                    raise AgentError(f"{self.name} needs a joint action of {len(joint)} actions, not {given!r}.")
                given = dict(zip(self.actions, given, strict=True))
            for seat, name, actions in self._others:
                if name in given:
                    joint[seat] = self._number(actions, given[name])
        return joint if self._built_in else np.array(joint)

    def _number(self, actions: Actions, action: Any) -> int:
        if (number := actions.number(action)) < 0:
            raise AgentError(f"{self.name} was told of the action {action!r}, which is not in its player's space.")
        return number
