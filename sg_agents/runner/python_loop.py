"""The plain loop: any agents in one of our games, a step at a time."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from sg_agents.agent import Agent, AgentError
from sg_agents.runner.seating import name_of
from sg_core.arrays import Bools, Floats


class PythonLoop:
    """Plays in a `parallel_env`, which it resets with the seed at first. It can be pickled between steps."""

    def __init__(self, env: Any, agents: Mapping[str, Agent], seed: int | None) -> None:
        game = env.unwrapped.game
        self.env, self.seed, self.steps = env, seed, 0
        self.seats = [(seat, name, agents[name], game.legal[seat]) for seat, name in enumerate(env.possible_agents)]
        self.observations: Mapping[str, Any] | None = None  # None between episodes
        self.actions: dict[str, int] = {}  # of the last step
        self.joint_counts = np.zeros(game.shape, np.int64)
        self._totals = [0.0] * game.num_players

    @property
    def total_rewards(self) -> Floats:
        return np.array(self._totals)

    def play(self, steps: int) -> None:
        env, inner, totals = self.env, self.env.unwrapped, self._totals
        # Single entries of a memoryview cost half of what an array's do.
        seats = [(seat, name, agent, legal.data, legal.shape[1]) for seat, name, agent, legal in self.seats]
        counts = self.joint_counts.data
        for _ in range(steps):
            observations = self.observations or env.reset(seed=None if self.steps else self.seed)[0]
            state, actions = inner.state_index, {}
            for seat, name, agent, legal, width in seats:
                action = actions[name] = agent.act(observations[name])
                if type(action) is not int or not 0 <= action < width or not legal[state, action]:
                    actions[name] = checked_action(agent, name, action, self.seats[seat][-1][state], self.steps + 1)
            following, rewards, terminations, _, infos = env.step(actions)
            for seat, name, agent, _, _ in seats:
                reward, joint = rewards[name], infos[name].get("joint_action")
                agent.observe(observations[name], actions[name], reward, following[name], terminations[name], joint)
                totals[seat] += reward
            counts[state, *actions.values()] += 1
            self.observations, self.actions = following if env.agents else None, actions
            self.steps += 1

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.env.unwrapped.keep_stream()


def checked_action(agent: Agent, player: str, action: Any, legal: Bools, step: int) -> int:
    """A legal action as an int, or else an AgentError."""
    allowed = np.flatnonzero(legal).tolist()
    try:
        if operator.index(action) in allowed:
            return operator.index(action)
    except TypeError:
        pass
    raise AgentError(
        f"{name_of(agent)}, as {player}, returned the action {action!r} at step {step}; it must be "
        + (f"an integer from 0 to {allowed[-1]}." if legal.all() else f"one of the legal {allowed}.")
    )
