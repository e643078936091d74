"""Play in anybody's environment, where agents may take turns, be masked, leave early or join late."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sg_agents.agent import AgentError
from sg_agents.outside.actions import Actions
from sg_agents.outside.agent import OutsideAgent
from sg_agents.outside.keys import mask_in
from sg_agents.runner.seating import name_of
from sg_agents.runner.venue import Venue


def play_outside(venue: Venue, agents: Mapping[Any, Any], steps: int, seed: int | None) -> list[float]:
    """Returns each agent's total reward."""
    players = {
        name: agent if isinstance(agent, OutsideAgent) else _AsGiven(agent, name, venue)
        for name, agent in agents.items()
    }
    totals = dict.fromkeys(venue.seats, 0.0)
    while steps:
        steps -= (_aec_episode if venue.interface == "aec" else _parallel_episode)(venue, players, totals, steps, seed)
        seed = None
    return list(totals.values())


def _parallel_episode(
    venue: Venue, players: Mapping[Any, Any], totals: dict[Any, float], most: int, seed: int | None
) -> int:
    """Play one episode, or `most` steps of it; return the steps played."""
    env, steps = venue.env, 0
    observations, infos = env.reset(seed=seed)
    live = list(env.agents)
    going: set[Any] = set()  # those for whom the last step was not the end
    while live and steps < most:
        before, actions = dict(observations), {}
        for name in live:
            act = players[name].act_next if name in going else players[name].act
            actions[name] = act(before[name], infos.get(name))
        observations, rewards, terminations, truncations, infos = env.step(actions.copy())
        joint, live, going = None if venue.hides_actions else actions, list(env.agents), set()
        for name, reward in rewards.items():
            totals[name] += float(reward)
        for name, action in actions.items():
            cut = truncations.get(name, False)
            ended = bool(terminations.get(name, False) or (not cut and name not in live))
            reward = float(rewards.get(name, 0.0))
            players[name].observe(
                before[name], action, reward, observations.get(name), ended, joint, infos.get(name), cut
            )
            if not (ended or cut):
                going.add(name)
        if not going and actions.keys() >= set(live):  # some environments go on listing agents that have finished
            live = []
        steps += 1
    return _some(steps)


def _aec_episode(
    venue: Venue, players: Mapping[Any, Any], totals: dict[Any, float], most: int, seed: int | None
) -> int:
    """As `_parallel_episode`. A step is one move, or if the moves are really simultaneous, one from each player."""
    env, steps, turns, hidden = venue.env, 0, venue.turns, venue.hides_actions
    env.reset(seed=seed)
    waiting: dict[Any, tuple[Any, Any, dict[Any, Any]]] = {}  # moves whose outcome their player has yet to see
    moves: dict[Any, Any] = {}  # of this step

    def learn(name: Any, observation: Any, reward: float, ended: bool, cut: bool, info: Any) -> None:
        totals[name] += float(reward)
        if name in waiting:
            before, action, joint = waiting.pop(name)
            players[name].observe(
                before, action, float(reward), observation, bool(ended), None if hidden else joint, info, cut
            )

    while env.agents:
        name = env.agent_selection
        observation, reward, ended, cut, info = env.last()
        act = players[name].act_next if name in waiting else players[name].act
        learn(name, observation, reward, ended, cut, info)
        if ended or cut:
            env.step(None)
            continue
        if turns or name in moves or not moves:
            if steps == most:
                break
            moves, steps = {}, steps + 1
        moves[name] = action = act(observation, info)
        if turns:
            for _, _, replies in waiting.values():
                replies.setdefault(name, action)
        waiting[name] = observation, action, moves
        env.step(action)

    for name in [name for name in waiting if name in env.agents]:  # the run ends within the episode
        if turns:
            del waiting[name]  # the replies to its move have not been made
        flags = env.terminations[name], env.truncations[name], env.infos[name]
        learn(name, env.observe(name), env._cumulative_rewards[name], *flags)
    return _some(steps)


def _some(steps: int) -> int:
    if not steps:
        raise AgentError("The environment has no agent that can act after reset().")
    return steps


class _AsGiven:
    """An agent that takes the environment's own observations, called as an OutsideAgent is."""

    def __init__(self, agent: Any, name: Any, venue: Venue) -> None:
        self.agent, self.name, self.native, self.turns = agent, name, venue.native, venue.turns
        self.seat = venue.seats[name]
        self.actions = {each: Actions.of(each, venue.env.action_space(each)) for each in venue.seats}

    def act(self, observation: Any, info: Any) -> Any:
        action, own, mask = self.agent.act(observation), self.actions[self.name], mask_in(observation, info)
        legal = b"\1" * own.count if mask is None else own.legal(mask)
        if (number := own.number(action)) >= 0 and (legal[number] or 1 not in legal):
            return own.action(number)
        allowed = [own.action(number) for number, is_legal in enumerate(legal) if is_legal]
        raise AgentError(
            f"{name_of(self.agent)}, as {self.name}, returned the action {action!r}; it must be one of the legal "
            f"{allowed}."
        )

    act_next = act

    def observe(
        self, before: Any, action: Any, reward: float, after: Any, ended: bool, moves: Any, info: Any, cut: bool
    ) -> None:
        if self.native:
            joint = info.get("joint_action")
            action = action if joint is None else int(joint[self.seat])  # a wrapper may have played another
        elif moves is None or self.turns:
            joint = None
        else:
            joint = np.array([each.number(moves[name]) if name in moves else 0 for name, each in self.actions.items()])
        self.agent.observe(before, action, reward, after, ended, joint)
