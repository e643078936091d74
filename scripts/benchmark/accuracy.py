"""The learners' gaps at default settings. Each figure is over 30 games or seeds.

The standard suite is Garnet games with 10 states, 3 x 3 actions, 3 successors, discount 0.9 and Gaussian noise 0.5.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from harness import print_table

import sg_agents
import sg_env

SEEDS = range(7000, 7030)  # no default was tuned on these
KINDS = ("zero-sum", "team")


class Case(NamedTuple):
    name: str
    agent: str = "mfp"
    game: str = "garnet"
    steps: int = 10**6
    noise: float = 0.5
    scale: float = 1.0
    shift: float = 0.0
    measure: str = "nash_gap"  # a column of the history, or "value_error"


def cases() -> Iterator[Case]:
    yield Case("zero-sum")
    yield Case("team", game="garnet:kind=team")
    yield Case("three-player team", game="garnet:players=3")
    yield Case("one player, 6 actions", game="garnet:players=1,actions=6")
    yield Case("the Big Match", game="big-match:discount=0.9", steps=10**7)
    yield Case("soccer, noise 0.1", game="soccer", steps=10**7, noise=0.1, measure="nash_gap_from_start")
    yield Case("FrozenLake-v1", game="FrozenLake-v1", steps=10**7, noise=0, measure="nash_gap_from_start")
    for kind in KINDS:
        yield from variations(kind, f"garnet:kind={kind}")


def variations(kind: str, game: str) -> Iterator[Case]:
    changes: dict[str, dict[str, Any]] = {
        "discount 0.99": {"game": f"{game},discount=0.99"},
        "5 x 5 actions": {"game": f"{game},actions=5"},
        "no noise": {"noise": 0.0},
        "rewards and noise x 1e6": {"scale": 1e6},
        "rewards and noise x 1e-6": {"scale": 1e-6},
        "rewards + 1e6": {"shift": 1e6},
        "rewards - 50": {"shift": -50.0},
    }
    for name, change in changes.items():
        yield Case(f"{kind}, {name}", **{"game": game} | change)
    yield Case(f"{kind}, discount 0.999, rewards - 50", game=f"{game},discount=0.999", shift=-50.0)
    yield Case(f"{kind}, noise 2", game=game, steps=10**7, noise=2.0)
    yield Case(kind, "mfp-blind", game)
    yield Case(kind, "mfp-blind", game, 10**7)
    yield Case(f"{kind}, x 1e-6, - 50", "mfp-blind", game, scale=1e-6, shift=-50.0)
    for agent, steps in (
        ("mfp:temperature=0.3", 10**7),
        ("sfp:temperature=0.3", 10**6),
        ("mfp-paper:temperature=0.3,beta=20", 10**6),
    ):
        yield Case(kind, agent, game, steps, measure="regularised_gap")
        yield Case(kind, agent, game, steps, measure="value_error")


def outcome(case: Case, seed: int) -> float:
    game = sg_env.load(case.game, **{"seed": seed} if case.game.startswith("garnet") else {})
    game = game.replace(rewards=game.rewards * case.scale + case.shift)
    run = sg_agents.train(game, case.agent, case.steps, seed, case.noise * case.scale, evaluate_at=[])
    if case.measure == "value_error":
        return float(np.abs(run.values - sg_env.evaluate(game, run.policy, run.latest["temperature"])).max())
    return run.latest[case.measure] / case.scale


def row(case: Case) -> list[object]:
    outcomes = [outcome(case, seed) for seed in SEEDS]
    figures = (f"{round(value, 12):.2g}" for value in np.quantile(outcomes, [0.5, 0.9, 1]))
    return [f"`{case.agent}`", case.name, f"{case.steps:.0e}".replace("+0", ""), case.measure, *figures]


if __name__ == "__main__":
    print_table(["Learner", "Games", "Steps", "Measure", "Median", "90th percentile", "Worst"], map(row, cases()))
