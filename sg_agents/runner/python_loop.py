"""The plain loop: any agents in any PettingZoo ParallelEnv."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

import numpy as np

from sg_agents.agent import Agent, AgentError
from sg_agents.runner.readings import read_policy, read_values
from sg_agents.runner.seating import check_sight, discrete_size, game_of, hides_actions, name_of
from sg_core.arrays import Floats, Policy
from sg_core.errors import whole_number

_PLAYED_IN: WeakSet[Any] = WeakSet()


class PythonLoop:
    def __init__(self, env: Any, agents: Mapping[str, Agent], seed: int | None) -> None:
        if hasattr(env, "agent_iter") or not hasattr(env, "possible_agents"):
            raise AgentError(f"run needs a PettingZoo ParallelEnv, such as sg_env.parallel_env(game), not {env!r}.")
        names = list(env.possible_agents)
        if not isinstance(agents, Mapping) or set(agents) != set(names):
            raise AgentError(f"run needs a dict with an agent for each of {names}, as for_env returns.")
        self.env, self.seed, self.hidden, self.foreign = env, seed, hides_actions(env), (game := game_of(env)) is None
        counts = (
            game.action_counts if game else [discrete_size(name, "action", env.action_space(name)) for name in names]
        )
        self.seats = [(seat, name, agents[name], range(counts[seat])) for seat, name in enumerate(names)]
        self.masks = game.legal if game and not game.legal_cells.all() else None
        check_sight(list(agents.values()), self.hidden)
        if self.foreign:
            for name in names:
                discrete_size(name, "observation", env.observation_space(name))
        self.steps = 0
        self.observations: Mapping[str, Any] | None = None  # None between episodes
        self.totals = [0.0] * len(names)
        self.actions: dict[str, int] = {}
        self.joint_counts = np.zeros(game.shape if game else 0, np.int64)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.env.unwrapped.keep_stream()

    @property
    def total_rewards(self) -> Floats:
        return np.array(self.totals)

    def play(self, steps: int) -> None:
        env, seats, totals = self.env, self.seats, self.totals
        for _ in range(steps):
            if self.observations is None:
                self.observations = self._reset()
                seats = self.seats
            if len(env.agents) < len(self.seats):  # some have left an episode that goes on
                seats = [entry for entry in self.seats if entry[1] in env.agents]
            observations, actions = self.observations, {}
            for seat, name, agent, allowed in seats:
                if self.masks:
                    allowed = self.masks[seat][env.unwrapped.state_index].nonzero()[0].tolist()
                action = actions[name] = agent.act(observations[name])
                if type(action) is not int or action not in allowed:
                    actions[name] = self._checked(name, agent, action, allowed)
            self.actions = actions
            if not self.foreign:
                self.joint_counts[env.unwrapped.state_index, *actions.values()] += 1
            following, rewards, terminations, _, infos = env.step(actions)
            if self.foreign:
                self._refuse_masks(infos)
            for seat, name, agent, _ in seats:
                joint = self._joint_action(actions) if self.foreign else infos[name].get("joint_action")
                agent.observe(
                    observations[name], actions[name], rewards[name], following[name], terminations[name], joint
                )
                totals[seat] += rewards[name]
            self.observations = following if env.agents else None
            self.steps += 1

    def _reset(self) -> Mapping[str, Any]:
        observations, infos = self.env.reset(seed=None if self.steps else self.seed)
        if self.foreign:
            self._refuse_masks(infos)
        return observations

    def _joint_action(self, actions: Mapping[str, int]) -> Any:
        return None if self.hidden or len(actions) < len(self.seats) else np.array(list(actions.values()))

    def _refuse_masks(self, infos: Mapping[str, Any]) -> None:
        if any("action_mask" in info and not np.all(info["action_mask"]) for info in infos.values()):
            raise AgentError(
                "This environment masks actions as it goes, but agents are told their legal actions before play. "
                "Build the game with sg_env.from_rules instead."
            )

    def _checked(self, name: str, agent: Agent, action: Any, allowed: Sequence[int]) -> int:
        try:
            if operator.index(action) in allowed:
                return operator.index(action)
        except TypeError:
            pass
        raise AgentError(
            f"{name_of(agent)}, as {name}, returned the action {action!r} at step {self.steps + 1}; it must be "
            + (f"an integer from 0 to {allowed[-1]}." if isinstance(allowed, range) else f"one of the legal {allowed}.")
        )


@dataclass(frozen=True, eq=False)
class Played:
    """What `run` leaves: per player, its policy, its own estimate of its values, and its mean reward per step."""

    policy: Policy
    values: list[Floats]
    mean_rewards: Floats


def run(env: Any, agents: Mapping[str, Agent], steps: int = 10**5, seed: int | None = None) -> Played:
    """Let the agents play and learn in a ParallelEnv, which is reset with the seed and again after each episode.

    Without a seed, an environment's first run takes seed 0, and later ones go on with its random stream.
    """
    loop = PythonLoop(env, agents, 0 if seed is None and env not in _PLAYED_IN else seed)
    _PLAYED_IN.add(env)
    loop.play(whole_number("steps", steps, 1))
    game, policy, values = game_of(env), [], []
    for seat, name, agent, allowed in loop.seats:
        legal = game.legal[seat] if game else np.ones((env.observation_space(name).n, len(allowed)), bool)
        policy.append(read_policy(agent, name, legal, loop.steps))
        values.append(read_values(agent, name, len(legal)))
    return Played(policy, values, loop.total_rewards / loop.steps)
