"""The learners on games with structure. Gaps are shares of uniform play's, as medians of five seeds after 10^7 steps.

Arguments choose among the tables: gaps, pace, time. `figure` draws the README's.
"""

import functools
import sys
from pathlib import Path

import numpy as np
from accuracy import SEEDS
from harness import print_table, seconds, use_one_core
from sampling import sampled_policy

import sg_agents
import sg_env

STEPS, NOISE, GOAL = 10**7, 0.1, 0.05
GRID = np.logspace(3, 7, 17).round().astype(int)
BASELINES = ("q", "minimax-q", "friend-q", "jal")
FINED = "garnet with a fine of 1e9"
SUITE = (
    *("tic-tac-toe", "oshi-zumo", "goofspiel", "pursuit", "soccer", "big-match"),
    *("garnet:states=1,actions=200,branching=1", FINED),
    *("deep-sea", "deep-sea:size=50", "Taxi-v4", "FrozenLake8x8-v1", "doorway", "climbing"),
    *("grid-game", "grid-game:variant=2", "congestion", "congestion:players=8,discount=0.99"),
)
UNTUNED = ("inspection", "ferguson", "CliffWalking-v1", "patent-race", "fish-war")  # families that set no default


@functools.cache
def game_of(name: str) -> sg_env.StochasticGame:
    if name != FINED:
        return sg_env.load(name)
    game = sg_env.load("garnet", seed=SEEDS[0])
    rewards = game.rewards.copy()
    rewards[3, 1] = [-1e9, 1e9]
    return game.replace(rewards=rewards)


@functools.cache
def uniform_gap(name: str) -> sg_env.Gap:
    """A fine makes any gap a small share, so that game is held against uniform play without it."""
    game = sg_env.load("garnet", seed=SEEDS[0]) if name == FINED else game_of(name)
    return sg_env.nash_gap(game, sg_env.uniform_policy(game))


def shares(name: str, policies: list[list[np.ndarray]]) -> np.ndarray:
    """The medians from the start and in the worst reachable state."""
    gaps, uniform = [sg_env.nash_gap(game_of(name), policy) for policy in policies], uniform_gap(name)
    return np.median([(gap.from_start / uniform.from_start, gap.reachable / uniform.reachable) for gap in gaps], axis=0)


def learned(name: str, agent: str, starts: str = "initial") -> np.ndarray:
    """The worse of the shares without noise and with it."""
    train = functools.partial(sg_agents.train, game_of(name), agent, STEPS, evaluate_at=[], diagnostics=False)
    runs = ([train(seed, noise, starts=starts).policy for seed in SEEDS[:5]] for noise in (0.0, NOISE))
    return np.max([shares(name, policies) for policies in runs], axis=0)


def gap_row(name: str) -> list[str]:
    game, equal = game_of(name), [np.nan]
    if game.kind == "zero-sum":
        equal = shares(name, [sampled_policy(game, STEPS, NOISE, np.random.default_rng(seed)) for seed in SEEDS[:5]])
    found = *learned(name, "mfp"), learned(name, "mfp", "anywhere")[1], equal[0], learned(name, "mfp-blind")[0]
    return [name, game.kind, *("" if np.isnan(share) else f"{round(share, 4):.2g}" for share in found)]


def steps_to_goal(name: str, agent: str) -> float:
    """The first step of the grid from which the median gap from the start stays within the goal; three seeds."""
    train = functools.partial(sg_agents.train, game_of(name), agent, STEPS, evaluate_at=GRID, diagnostics=False)
    gaps = np.median([train(seed, NOISE).history["nash_gap_from_start"] for seed in SEEDS[:3]], axis=0)
    missed = np.flatnonzero(gaps > GOAL * uniform_gap(name).from_start)
    return float([*GRID, np.inf][missed[-1] + 1 if len(missed) else 0])


def pace_row(name: str) -> list[str]:
    rivals = [agent for agent in BASELINES if game_of(name).kind in sg_agents.LEARNERS[agent].games]
    steps = {agent: steps_to_goal(name, agent) for agent in ("mfp", *rivals)}
    best = min(rivals, key=steps.get)
    ours, theirs = (f"{float(f'{steps[agent]:.2g}'):,.0f}".replace("inf", "never") for agent in ("mfp", best))
    return [name, ours, f"`{best}`, {theirs}" if np.isfinite(steps[best]) else "none gets there"]


def time_row(name: str) -> list[str]:
    train = functools.partial(
        sg_agents.train, game_of(name), steps=STEPS, noise=NOISE, evaluate_at=[], diagnostics=False
    )
    ours, theirs = (seconds(functools.partial(train, agent), 1) * 1e9 / STEPS for agent in ("mfp", "q"))
    return [name, f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.1f}"]


def draw_figure() -> None:
    from matplotlib.figure import Figure

    from sg_agents import plot

    figure = Figure(figsize=(11, 6), layout="constrained")
    rivals = {"tic-tac-toe": "minimax-q", "oshi-zumo": "minimax-q", "soccer": "minimax-q", "pursuit": "minimax-q"}
    rivals |= {"FrozenLake8x8-v1": "friend-q", "deep-sea": "q"}
    for ax, (name, rival) in zip(figure.subplots(2, 3).flat, rivals.items(), strict=True):
        history = sg_agents.compare(name, ["mfp", rival], STEPS, 5, SEEDS[0], NOISE, evaluate_at=GRID[4:].tolist())
        plot.convergence(history, "nash_gap_from_start", ax=ax)
    figure.savefig(Path(__file__).parents[2] / "docs/figures/compare.png", dpi=100)


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["gaps", "pace", "time"]
    if "gaps" in chosen:
        columns = ["From the start", "Worst state", "Worst, starting anywhere", "Equal sampling", "`mfp-blind`"]
        print_table(["Game", "Class", *columns], map(gap_row, SUITE + UNTUNED))
    if "pace" in chosen:
        print_table(["Game", f"`mfp`'s steps to {GOAL}", "The best baseline's"], map(pace_row, SUITE + UNTUNED))
    if "time" in chosen:
        use_one_core()
        print_table(["Game", "`mfp`, ns a step", "`q`", "Ratio"], map(time_row, SUITE + UNTUNED))
    if "figure" in chosen:
        draw_figure()
