"""Do pricing algorithms learn to collude? Q-learning with the settings of Calvano et al. (2020), and MFP beside it.

The profit gain is 0 at the one-shot Nash equilibrium and 1 at monopoly prices. A figure shows what follows when one
firm undercuts the other once: a rival that answers with lower prices for a while is punishing it.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tyro
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import track
from rich.table import Table

import sg_agents
import sg_env
from sg_core.errors import whole_number
from sg_env.catalog.pricing import profits, reference_prices

REPORTED_GAIN = 0.849
CHECK_EVERY, STABLE_FOR, MOST_STEPS = 10**5, 10**5, 10**8
BEFORE, AFTER = 3, 15  # the steps shown around a deviation
PLAYS = 30  # averaged, as a policy may be mixed


def q_learning(market: sg_env.StochasticGame, seed: int) -> sg_agents.Run:
    """Play, never restarting, until no greedy action has changed for 10^5 steps."""
    against_uniform = market.rewards[..., 0].mean(axis=2) / (1 - market.discount)  # the firms are alike
    firm = sg_agents.spec("q", step=0.15, explore=1.0, decay=4e-6, initial=against_uniform)

    def settled(run: sg_agents.Run) -> bool:
        return all(agent.steady_steps >= STABLE_FOR for agent in run.agents)

    checks = range(CHECK_EVERY, MOST_STEPS, CHECK_EVERY)
    return sg_agents.train(
        market, firm, MOST_STEPS, seed, max_cycles=None, callback=settled, evaluate_at=checks, diagnostics=False
    )


def mfp(market: sg_env.StochasticGame, steps: int, seed: int) -> sg_agents.Run:
    last_stretch = [max(1, steps - STABLE_FOR)]
    return sg_agents.train(market, "mfp", steps, seed, max_cycles=None, evaluate_at=last_stretch, diagnostics=False)


def profit_gain(run: sg_agents.Run) -> float:
    """From what the firms earned between the run's last two evaluations."""
    nash, monopoly = profits(np.array([reference_prices()] * 2))[0]
    earned = (run.latest["mean_reward_0"] + run.latest["mean_reward_1"]) / 2
    return float((earned - nash) / (monopoly - nash))


def deviation(run: sg_agents.Run) -> pd.DataFrame:
    """Mean prices around a step in which firm 0 takes all it can at once, from the likeliest settled state."""
    market, policy = run.game, run.policy
    settled = market.states[sg_env.long_run(market, policy).shares.argmax()]
    usual = sg_env.simulate(market, policy, BEFORE + 1, start=settled, objects=True)
    rival = market.actions[1].index(usual.action_1[BEFORE])
    cut = market.actions[0][market.rewards[0, :, rival, 0].argmax()]
    steps, forced = BEFORE + 1 + AFTER, {BEFORE: {0: cut}}
    plays = [
        sg_env.simulate(market, policy, steps, seed, settled, forced=forced, objects=True) for seed in range(PLAYS)
    ]
    return pd.concat(plays).groupby("step")[["action_0", "action_1"]].mean().rename(lambda step: step - BEFORE)


def punishment_figure(deviations: dict[str, Sequence[pd.DataFrame]]) -> Figure:
    figure = Figure((9, 3.6), layout="constrained")
    for axes, (name, paths) in zip(figure.subplots(1, 2, sharey=True), deviations.items(), strict=True):
        mean = sum(paths) / len(paths)
        axes.plot(mean.action_0, "o-", color="#D55E00", label="the firm that deviates")
        axes.plot(mean.action_1, "s--", color="#0072B2", label="its rival")
        for price, label, dashes in zip(reference_prices(), ("one-shot Nash", "monopoly"), (":", "-."), strict=True):
            axes.axhline(price, color="grey", linestyle=dashes, label=label)
        axes.set(title=f"{name} on pricing, mean of {len(paths)} runs", xlabel="steps since the deviation")
        axes.locator_params("x", integer=True)
    figure.axes[0].set_ylabel("price")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def summary(results: Sequence[tuple[int, float, float]]) -> list[str]:
    steps, gains, gaps = np.transpose(results)
    error = f" ± {gains.std(ddof=1) / len(gains) ** 0.5:.3f}" if len(gains) > 1 else ""
    return [str(len(gains)), f"{steps.mean():,.0f}", f"{gains.mean():.3f}{error}", f"{gaps.mean():.4f}"]


def main(runs: int = 100, mfp_runs: int = 20, mfp_steps: float = 1e7, figure: Path = Path("punishment.png")) -> None:
    """Report the profit gain of two learning firms in the `pricing` game.

    Args:
        runs: of Q-learning, with seeds from 0.
        mfp_runs: of MFP.
        mfp_steps: the length of an MFP run.
        figure: where to save the prices after a deviation.
    """
    market = sg_env.load("pricing")
    learners = [
        ("q", partial(q_learning, market), whole_number("runs", runs, 1)),
        ("mfp", partial(mfp, market, whole_number("mfp_steps", mfp_steps, 1)), whole_number("mfp_runs", mfp_runs, 1)),
    ]
    table = Table("Learners", "Runs", "Mean steps", "Profit gain", "Nash gap")
    table.caption = "Means, ± one standard error. The gap is from the start, in profit per step."
    table.add_row("Calvano et al.", "", "", str(REPORTED_GAIN), "")
    deviations = {}
    for name, play, count in learners:
        seeds = track(range(count), name, console=Console(stderr=True), transient=True)
        found = [((run.steps, profit_gain(run), run.nash_gap_from_start), deviation(run)) for run in map(play, seeds)]
        results, deviations[name] = zip(*found, strict=True)
        table.add_row(name, *summary(results))
    Console().print(table)
    punishment_figure(deviations).savefig(figure, dpi=110)
    print(f"The prices after a deviation are in {figure}")


if __name__ == "__main__":
    tyro.cli(main)
