"""Steps per second of `train` and `run`, against Q-learners in JAX and in OpenSpiel."""

import time
from functools import partial
from typing import Any

from harness import Row, report, run_peer, seconds
from own_learners import CompiledQ, CompiledSoftmax, Softmax

import sg_agents
import sg_env

GAME = "garnet:seed=7000"  # 10 states, 3 x 3 actions


def train_rate(agent: Any, steps: int, game: str = GAME) -> float:
    """With default options, evaluation included."""
    return steps / seconds(partial(sg_agents.train, game, agent, steps, noise=0.5), repeats=3)


def run_rate(observation: str, steps: int = 30_000) -> float:
    env = sg_env.parallel_env("rps:memory=1", observation=observation)
    return steps / seconds(lambda: sg_agents.run(env, sg_agents.for_env(env, "mfp"), steps))


def own_learner_rows(jax: float) -> list[Row]:
    train_rate("random", 10)  # the package's own kernels are then warm
    started = time.process_time()
    sg_agents.train(GAME, CompiledQ, 10)
    print(f"<!-- compiling a user's Q-learner took {time.process_time() - started:.1f} s -->")
    softmax = train_rate(CompiledSoftmax, 3 * 10**6), train_rate(Softmax, 30_000)
    return [
        Row(
            "`train`, a user's Q-learner under `@compiled`",
            "one pair of Q-learners in JAX",
            train_rate(CompiledQ, 3 * 10**7),
            jax,
            "steps/s",
            2,
        ),
        Row("`train`, a user's softmax learner that allocates", "the same class undecorated", *softmax, "steps/s", 20),
    ]


def measure() -> list[Row]:
    jax, batch = run_peer("jax_iql.py"), "1,024 pairs of Q-learners in JAX"
    rows = [
        Row(
            "`train`, `mfp`, 3e7 steps",
            "one pair of Q-learners in JAX",
            train_rate("mfp", 3 * 10**7),
            jax["single"],
            "steps/s",
            2,
        ),
        *(
            Row(f"`train`, `{name}`, 5e7 steps", batch, train_rate(name, 5 * 10**7), jax["batched"], "steps/s", 2)
            for name in ("mfp", "q", "npg")
        ),
        Row(
            "`train`, `mfp`, 10 successors a cell",
            batch,
            train_rate("mfp", 5 * 10**7, f"{GAME},branching=10"),
            jax["batched"],
            "steps/s",
            None,
        ),
    ]
    rows += own_learner_rows(jax["single"])
    theirs, spiel = run_peer("open_spiel_rps.py")["q_learners"], "OpenSpiel's tabular Q-learners"
    return rows + [
        Row(f"`run`, two `mfp`, {kind}", spiel, run_rate(kind), theirs, "steps/s", 3) for kind in ("onehot", "index")
    ]


if __name__ == "__main__":
    report(measure)
