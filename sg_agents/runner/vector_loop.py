"""Play in the copies of a `vector_env`."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from sg_agents.agent import Agent
from sg_agents.runner.compiled_loop import CompiledLoop, can_compile
from sg_agents.runner.python_loop import checked_action
from sg_core.arrays import Bools, Floats, Ints
from sg_env.envs.vector import VectorGameEnv

_STRETCH = 4096  # steps in one copy before the next has its turn; enough to hide the cost of changing over


def play_copies(env: Any, agents: Sequence[Agent], steps: int, seed: int | None) -> Floats:
    """Play `steps` in all, on state indices whatever the environment shows; return each agent's total reward."""
    env.reset(seed=seed)
    bare = type(env) is VectorGameEnv and "step" not in vars(env)
    if bare and not env.render_mode and can_compile(agents):
        return _in_turn(env, agents, steps)
    return _in_batches(env, agents, steps, bare)


def _in_turn(env: VectorGameEnv, agents: Sequence[Agent], steps: int) -> Floats:
    """Lend the copies to the compiled loop, one at a time. Agents then learn from each step before the next."""
    loop = CompiledLoop(env.game, agents, env.noise, env.max_cycles, 0, env.starts, env.hide_actions)
    position, (states, ages, _, over), streams = loop.position, env.copies, env.streams
    share, extra = divmod(steps, env.num_envs)
    for done, copy in itertools.product(range(0, share + 1, _STRETCH), range(min(steps, env.num_envs))):
        position.state, position.steps_left = int(states[copy]), loop.max_cycles - int(ages[copy])
        position.stream[:] = streams[copy]
        loop.play(min(_STRETCH, share + (copy < extra) - done))
        states[copy], ages[copy] = position.state, loop.max_cycles - position.steps_left
        streams[copy], over[copy] = position.stream, position.steps_left == 0
    env.reset(options={"reset_mask": over})
    return loop.total_rewards


def _in_batches(env: Any, agents: Sequence[Agent], steps: int, bare: bool) -> Floats:
    inner, count = env.unwrapped, env.num_envs
    players: list[Any] = [
        agent if hasattr(agent, "act_many") else _OneByOne(agent, name, legal)
        for agent, name, legal in zip(agents, inner.possible_agents, inner.game.legal, strict=True)
    ]
    copies, totals, ones = inner.copies, np.zeros(len(agents)), np.ones(count)
    actions = np.empty((count, len(agents)), np.int64)
    for done in range(0, steps, count):
        states = copies.states.copy()
        for seat, player in enumerate(players):
            actions[:, seat] = player.act_many(states)
        if bare:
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
