import runpy
from pathlib import Path

import numpy as np

import sg_env

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "examples" / "pricing.py"))


def test_q_learners_settle_well_above_the_nash_profit():
    runs = [EXAMPLE["q_learning"](sg_env.load("pricing"), seed) for seed in range(4)]
    assert all(5e5 < run.steps < 5e6 for run in runs)
    assert 0.65 < np.mean([EXAMPLE["profit_gain"](run) for run in runs]) < 1
    prices = sum(map(EXAMPLE["deviation"], runs)) / len(runs)
    rival = prices.action_1
    assert prices.action_0[0] < prices.action_0[-1] - 0.05
    assert rival[1] < rival[-1] - 0.05  # the punishment
    assert rival[15] > rival[1] + 0.05  # which ends
