"""Every learner's gap against steps on the standard suite, and the steps that it needs to reach a gap of 0.01.

Learners named as arguments are the only ones run.
"""

import sys
from collections.abc import Iterator

import numpy as np
from accuracy import KINDS, SEEDS
from harness import print_table
from sampling import sampled_policy

import sg_agents
import sg_env
from sg_core.arrays import Floats

NOISE, GOAL = 0.5, 0.01
GRID = np.logspace(3, 7, 41).round().astype(int)
SHOWN = np.isin(GRID, [10**4, 10**5, 10**6, 10**7])


def learner_gaps(name: str, game: sg_env.StochasticGame, seed: int) -> Floats:
    run = sg_agents.train(game, name, GRID[-1], seed, NOISE, evaluate_at=GRID, diagnostics=False)
    return run.history["nash_gap"].to_numpy()


def reference_gaps(game: sg_env.StochasticGame, seed: int) -> list[float]:
    rng = np.random.default_rng(seed)
    return [sg_env.nash_gap(game, sampled_policy(game, steps, NOISE, rng)).worst for steps in GRID]


def steps_to_goal(gaps: Floats) -> str:
    """The first step of the grid from which the gaps stay within the goal."""
    missed = np.flatnonzero(gaps > GOAL)
    first = missed[-1] + 1 if len(missed) else 0
    return f"{float(f'{GRID[first]:.2g}'):,.0f}" if first < len(GRID) else "not reached"


def cells(gaps: Floats) -> list[str]:
    median, high = np.quantile(gaps, [0.5, 0.9], axis=0)
    return [*(f"{round(gap, 12):.2g}" for gap in median[SHOWN]), steps_to_goal(median), steps_to_goal(high)]


def rows(kind: str) -> Iterator[list[str]]:
    games = {seed: sg_env.load("garnet", kind=kind, seed=seed) for seed in SEEDS}
    for name, learner in sg_agents.LEARNERS.items():
        if kind in getattr(learner, "games", KINDS) and name != "fixed" and name in (sys.argv[1:] or [name]):
            gaps = [learner_gaps(name, game, seed) for seed, game in games.items()]
            yield [f"`{name}`", learner.sees, *cells(np.array(gaps))]
    gaps = [reference_gaps(game, seed) for seed, game in games.items()]
    yield ["equal sampling, solved exactly", "any cell at will", *cells(np.array(gaps))]


if __name__ == "__main__":
    for kind in KINDS:
        steps = ["10^4", "10^5", "10^6", "10^7", f"Steps to {GOAL}, median game", "9 games in 10"]
        print_table([f"{kind.capitalize()} games", "Sees", *steps], rows(kind))
        print()
