"""Play in all the copies of a `vector_env` at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from sg_agents.agent import Agent
from sg_agents.runner.python_loop import checked_action
from sg_core.arrays import Bools, Floats, Ints


def play_copies(env: Any, agents: Sequence[Agent], steps: int, seed: int | None) -> Floats:
    """Play `steps` in all, on state indices whatever the environment shows; return each agent's total reward."""
    inner, count = env.unwrapped, env.num_envs
    players: list[Any] = [
        agent if hasattr(agent, "act_many") else _OneByOne(agent, name, legal)
        for agent, name, legal in zip(agents, inner.possible_agents, inner.game.legal, strict=True)
    ]
    env.reset(seed=seed)
    copies, totals, ones = inner.copies, np.zeros(len(agents)), np.ones(count)
    actions = np.empty((count, len(agents)), np.int64)
    for done in range(0, steps, count):
        states = copies.states.copy()
        for seat, player in enumerate(players):
            actions[:, seat] = player.act_many(states)
        if env is inner:
            actions, rewards, ended, _, _ = inner.advance(actions)
        else:  # a wrapper may change the rewards
            _, rewards, ended, _, _ = env.step(actions)
        kept = slice(steps - done)  # the last batch may have more steps than are left
        joint = None if inner.hide_actions else actions[kept]
        for seat, player in enumerate(players):
            player.observe_many(
                states[kept], actions[kept, seat], rewards[kept, seat], copies.reached[kept], ended[kept], joint
            )
        totals += ones[kept] @ rewards[kept]
        if inner.autoreset_mode is not AutoresetMode.SAME_STEP and copies.over.any():
            inner.reset(options={"reset_mask": copies.over})
    return totals


class _OneByOne:
    """An agent that has no methods for batches."""

    def __init__(self, agent: Agent, name: str, legal: Bools) -> None:
        self.agent, self.name, self.legal, self.steps = agent, name, legal, 0

    def act_many(self, states: Ints) -> list[int]:
        agent, first = self.agent, self.steps + 1
        self.steps += len(states)
        return [
            checked_action(agent, self.name, agent.act(state), self.legal[state], step)
            for step, state in enumerate(states.tolist(), first)
        ]

    def observe_many(self, *columns: Any) -> None:
        *own, joint = columns
        for copy, step in enumerate(zip(*(column.tolist() for column in own), strict=True)):
            self.agent.observe(*step, None if joint is None else joint[copy].copy())  # type: ignore[call-arg]
