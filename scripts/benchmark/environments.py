"""Steps per second of the environments and of agents in them, against OpenSpiel and JAX."""

from typing import Any

import numpy as np
from gymnasium import spaces
from harness import Row, print_table, report, run_peer, seconds

import sg_agents
import sg_env

EPISODES, COPIES, CALLS = 30, 1024, 2000


def parallel_rate(game: str) -> float:
    """With default options; restarts are included."""
    env = sg_env.parallel_env(game)

    def play() -> None:
        for episode in range(EPISODES):
            env.reset(seed=episode)
            for step in range(1000):
                env.step({"player_0": step % 3, "player_1": 1})

    return EPISODES * 1000 / seconds(play)


def vector_rate(game: str, **options: Any) -> float:
    env = sg_env.vector_env(game, COPIES, observation="index", **options)
    batches = np.random.default_rng(0).integers(env.game.action_counts, size=(50, COPIES, env.game.num_players))

    def play() -> None:
        env.reset(seed=0)
        for call in range(CALLS):
            env.step(batches[call % len(batches)])

    return CALLS * COPIES / seconds(play)


def copies_rate(steps: int = 10**7) -> float:
    """Two mfp on the game that the JAX peer plays, with default options."""
    env = sg_env.vector_env("garnet:seed=7000", COPIES, noise=0.5)
    return steps / seconds(lambda: sg_agents.run(env, sg_agents.for_env(env), steps), repeats=3)


class Replay:
    """A ParallelEnv of two players that hands out prepared observations, so nearly all the time is the agents'."""

    possible_agents = agents = ("first", "second")

    def __init__(self, space: spaces.Space[Any], masks: bool) -> None:
        space.seed(0)
        rng, self.space, self.clock = np.random.default_rng(0), space, 0
        mask = {"action_mask": np.array([1, 1, 0, 1, 1], np.int8)} if masks else {}
        parts = ((space.sample(), rng.normal(), False, False, mask) for _ in range(1000))
        self.steps = [[dict.fromkeys(self.agents, part) for part in step] for step in parts]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.space

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return spaces.Discrete(5)

    def reset(self, seed: int | None = None) -> list[dict[str, Any]]:
        return self.steps[0][::4]

    def step(self, actions: dict[str, int]) -> list[dict[str, Any]]:
        self.clock += 1
        return self.steps[self.clock % 1000]


def outside_times(steps: int = 50_000) -> list[tuple[str, str]]:
    """Microseconds per agent and step of `run` with mfp, from new agents on."""
    board = spaces.Box(0, 1, (3, 3, 2), np.int8)
    envs = {
        "`Discrete`": Replay(spaces.Discrete(100), masks=False),
        "`Tuple` of three `Discrete`": Replay(spaces.Tuple([spaces.Discrete(10)] * 3), masks=False),
        "`Dict` with a board, and a mask": Replay(spaces.Dict(observation=board), masks=True),
    }

    def microseconds(env: Replay) -> float:
        return 1e6 * seconds(lambda: sg_agents.run(env, sg_agents.for_env(env, discount=0.9), steps), 3) / steps / 2

    return [(name, f"{microseconds(env):.1f}") for name, env in envs.items()]


def measure() -> list[Row]:
    spiel, jax = "OpenSpiel's `rl_environment`", "1,024 pairs of Q-learners in JAX"
    theirs = run_peer("open_spiel_rps.py")["environment"]
    rows = [
        Row("`parallel_env`, repeated RPS", spiel, parallel_rate("rps:memory=1"), theirs, "steps/s", 2),
        Row("`parallel_env`, soccer", f"{spiel} on repeated RPS", parallel_rate("soccer"), theirs, "steps/s", None),
    ]
    rates = run_peer("jax_iql.py")
    theirs, single = rates["batched"], "one pair of Q-learners in JAX"
    return [
        *rows,
        Row("`vector_env`, 1,024 copies", jax, vector_rate("garnet:branching=10"), theirs, "steps/s", 2.5),
        Row("`vector_env`, with noise", jax, vector_rate("garnet:branching=10", noise=0.5), theirs, "steps/s", None),
        Row("`vector_env`, soccer", jax, vector_rate("soccer"), theirs, "steps/s", None),
        Row("`run`, two `mfp`, 1,024 copies", single, copies_rate(), rates["single"], "steps/s", 2),
    ]


if __name__ == "__main__":
    report(measure)
    print()
    print_table(["Observations of an outside environment", "Microseconds per agent and step"], outside_times())
