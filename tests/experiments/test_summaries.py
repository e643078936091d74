import numpy as np
import own_agents
import pandas as pd
import pytest
from scipy import stats

import sg_agents
import sg_env
from sg_agents.experiments.statistics import band
from sg_core.errors import InputError


def test_the_interval_over_seeds_is_the_percentile_bootstrap():
    samples = np.random.default_rng(0).normal(size=20)
    expected = stats.bootstrap((samples,), lambda x, axis: stats.trim_mean(x, 0.25, axis), method="percentile", rng=1)
    np.testing.assert_allclose(np.ravel(band(samples[:, None])[1:]), expected.confidence_interval, atol=0.05)


def test_the_interval_over_games_covers_the_truth_where_pooled_runs_do_not():
    rng = np.random.default_rng(0)
    runs = rng.normal(size=(20, 1, 100)) + 0.3 * rng.normal(size=(20, 6, 100))  # games, seeds, trials
    by_game, pooled = (np.mean((each.low < 0) & (each.high > 0)) for each in (band(*runs), band(np.vstack(runs))))
    assert by_game > 0.88
    assert pooled < 0.7


def test_a_summary_over_games_keeps_noises_apart_and_bears_missing_runs():
    index = pd.MultiIndex.from_product(
        [list("abcd"), ["0.0", "1.0"], ["q"], [0, 1], [10, 20]], names=["game", "noise", "agents", "seed", "step"]
    )
    history = index.to_frame(index=False).assign(x=lambda rows: rows["noise"].astype(float) + rows["step"])[2:]
    summary = sg_agents.summarise(history, "x", over="game")
    assert summary[["noise", "step", "runs", "iqm"]].to_numpy().tolist() == [
        ["0.0", 10, 7, 10], ["0.0", 20, 7, 20], ["1.0", 10, 8, 11], ["1.0", 20, 8, 21],
    ]  # fmt: skip
    for arguments, message in [(("y",), "Unknown numeric column"), (("x", "games"), "Did you mean 'game'")]:
        with pytest.raises(InputError, match=message):
            sg_agents.summarise(history, *arguments)


def test_a_single_run_is_summarised_as_itself():
    run = sg_agents.train("rps", "q", 200)
    assert sg_agents.summarise(run)["iqm"].tolist() == run.history["nash_gap"].tolist()
    with pytest.raises(InputError, match="one column at a time"):
        sg_agents.summarise(run, ["nash_gap", "played_gap"])


def test_a_sweep_carries_parameters_metrics_and_payoffs_into_its_summary(tmp_path):
    grid = {
        "games": [{"name": "garnet", "seed": range(2), "states": 3}],
        "agents": [{"name": own_agents.Always, "Action": np.arange(2)}],
        "steps": 30,
    }
    metrics = {"=first": lambda run: run.policy[0][0, 0]}
    history = sg_agents.sweep(grid, tmp_path, metrics=metrics, evaluate_at=[7], workers=1)
    assert history.attrs["parameters"] == ["game_seed", "Action"]
    assert history["step"].unique().tolist() == [7, 30]
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert summary[["game_seed", "Action", "'=first"]].to_numpy().tolist() == [
        [0, 0, 1],
        [0, 1, 0],
        [1, 0, 1],
        [1, 1, 0],
    ]
    game = sg_env.load("garnet:seed=1,states=3")
    value = sg_env.evaluate(game, [np.eye(game.action_counts[0])[[1] * 3]] * 2)[0] @ game.initial
    assert summary["value_0"].iloc[-1] == pytest.approx(value)
    assert sg_agents.summarise(history, "=first", "game").query("step == 30")["Action"].tolist() == [0, 1]


def test_cross_play_of_rock_and_paper(tmp_path):
    line_ups = {"rock": "fixed:action=0", "paper": "fixed:action=1"}
    sg_agents.compare(["rps", "rps:memory=1"], line_ups, 1, 2, out=tmp_path, workers=1)
    np.testing.assert_allclose(sg_agents.cross_play(tmp_path), [[0, -1], [1, 0]] * 2, atol=1e-12)
    runs = {name: sg_agents.train("rps", agents, 1) for name, agents in line_ups.items()}
    table = sg_agents.cross_play(runs | {"uniform": sg_env.uniform_policy(runs["rock"].game)}, player=1)
    assert table.loc["paper"].to_dict() == pytest.approx({"rock": 1, "paper": 0, "uniform": 0})


def test_cross_play_pairs_runs_that_never_met():
    game = sg_env.repeated_game(np.eye(2), np.eye(2))
    conventions = [sg_agents.train(game, f"fixed:action={action}", 1) for action in (0, 1)]
    assert sg_agents.cross_play({"either": conventions}).iloc[0, 0] == pytest.approx(0)
