import numpy as np
import own_agents
import pandas as pd
import pytest
from commands import sgplay
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sg_agents
import sg_env
from sg_agents.experiments.plan import run_seeds
from sg_agents.experiments.statistics import band, interquartile_mean
from sg_core.errors import InputError


def test_results_depend_neither_on_workers_nor_on_slices():
    arguments = (
        ["garnet", "rps:memory=1"],
        ["mfp", "mfp:temperature=1e+0+q", [lambda *seat: own_agents.Uniform(*seat), "q"]],
        3000,
        2,
    )
    alone = sg_agents.compare(*arguments, noise=0.5, workers=1)
    pd.testing.assert_frame_equal(sg_agents.compare(*arguments, noise=0.5, workers=2), alone, check_exact=True)
    long = {"games": "garnet", "agents": ["mfp"], "steps": 3 * 10**6, "seeds": 2, "noise": 0.5}
    sliced = sg_agents.compare(**long, workers=2, checkpoint_seconds=0.02)
    pd.testing.assert_frame_equal(sliced, sg_agents.compare(**long, workers=1), check_exact=True)
    last = alone.query("step == 3000 and agents == 'mfp:temperature=1.0+q'").iloc[1]
    assert last["nash_gap"] == sg_agents.train("garnet", ["mfp:temperature=1", "q"], 3000, last["seed"], 0.5).nash_gap


def test_games_of_different_sizes_share_one_grid():
    history = sg_agents.compare(["rps", "soccer"], ["random"], 20_000, 1, workers=1)
    assert history.groupby("game")["step"].apply(list).tolist() == [[1000, 4000, 10_000, 20_000]] * 2


def test_lists_may_be_arrays_ranges_generators_or_dicts():
    games, steps = {"small": "rps", "large": sg_env.load("garnet")}, [0, *np.logspace(0, 1, 4)]
    history = sg_agents.compare(games, iter(["q"]), 20, 1, noise=np.linspace(0, 1, 2), evaluate_at=steps, workers=1)
    found = [history[name].unique().tolist() for name in ("game", "agents", "noise", "step")]
    assert found == [["small", "large"], ["q"], ["0.0", "1.0"], [1, 2, 5, 10, 20]]
    history = sg_agents.compare((f"garnet:seed={seed}" for seed in range(2)), "q", 1, 1, noise=range(2), workers=1)
    assert history[["game_seed", "noise_scale"]].to_numpy().tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_a_history_written_in_blocks_keeps_the_columns_that_only_later_runs_have(tmp_path, monkeypatch):
    arguments = ["rps", "shapley"], ["q"], 200, 2
    expected = sg_agents.compare(*arguments, workers=1)
    monkeypatch.setattr("sg_agents.experiments.results._BLOCK_ROWS", 2)
    found = sg_agents.compare(*arguments, out=tmp_path, workers=1)
    assert found["correlated_gap"].notna().tolist() == (found["game"] == "shapley").tolist()
    for history in (found, pd.read_csv(tmp_path / "history.csv", dtype={"noise": str})):
        pd.testing.assert_frame_equal(history, expected, check_like=True)
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert summary["nash_gap"].tolist() == pytest.approx(
        sg_agents.summarise(found).query("step == 200")["iqm"].tolist()
    )


def test_different_roots_share_no_seed_and_more_seeds_keep_the_first():
    assert not set(run_seeds(0, 500)) & set(run_seeds(1, 500))
    assert run_seeds(3, 500)[:4] == run_seeds(3, 4)
    assert run_seeds(3, 1) == [3]


@given(st.lists(st.floats(-100, 100), min_size=1, max_size=30))
def test_the_interquartile_mean_is_the_quarter_trimmed_mean(samples):
    assert interquartile_mean(np.array(samples)) == pytest.approx(stats.trim_mean(samples, 0.25), abs=1e-12)


def test_the_interval_covers_the_truth_about_19_times_in_20():
    found = band(np.random.default_rng(0).normal(size=(30, 400)))
    assert 0.9 < np.mean((found.low < 0) & (found.high > 0)) < 0.98


def test_a_run_that_stopped_early_stays_in_the_summary(tmp_path):
    history = sg_agents.compare("garnet", ["mfp"], 10**6, 8, noise=0.5, stop_at=0.03, workers=1)
    last = history.groupby("seed").last()
    summary = sg_agents.summarise(history).iloc[-1]
    assert last["step"].nunique() > 1
    assert (summary["runs"], summary["iqm"]) == (8, pytest.approx(stats.trim_mean(last["nash_gap"], 0.25)))


@pytest.mark.parametrize(("workers", "die"), [(1, False), (2, False), (2, True)])
def test_a_failed_job_leaves_the_others_and_a_rerun_does_only_what_is_missing(tmp_path, workers, die):
    (fault := tmp_path / "fault").touch()
    agents = ["q", "mfp", sg_agents.spec(own_agents.FailsWhile, file=str(fault), die=die), "random", "jal"]
    arguments = {"games": "rps", "agents": agents, "steps": 200, "seeds": 1, "out": tmp_path, "workers": workers}
    with pytest.warns(RuntimeWarning, match="1 of 5 runs failed.*FailsWhile"):
        history = sg_agents.compare(**arguments)
    assert history["agents"].unique().tolist() == ["q", "mfp", "random", "jal"]
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("results/*")}
    fault.unlink()
    assert sg_agents.compare(**arguments, resume=True)["run"].nunique() == 5
    assert written == {path: path.stat().st_mtime_ns for path in written}


def test_a_sweep_is_the_product_of_its_lists(tmp_path):
    sg_env.save("rps", tmp_path / "near.csv")
    text = """steps = 1e2
        Seeds = "2"
        noise = [0, { name = "uniform", scale = 0.5 }]
        games = ["near.csv", { name = "garnet", states = [3, 4] }]
        agents = ["q", [{ name = "mfp", temperature = [0.1, 1] }, "q"]]
        max-cycles = "none"
    """
    (tmp_path / "s.toml").write_text(text, "utf-8-sig", newline="\r\n")
    history = sg_agents.sweep(tmp_path / "s.toml")
    assert history["run"].nunique() == 2 * 2 * 3 * 3
    assert history["game"].unique().tolist() == [str(tmp_path / "near.csv"), "garnet:states=3", "garnet:states=4"]
    assert history["agents"].unique().tolist() == ["q", "mfp:temperature=0.1+q", "mfp:temperature=1+q"]
    assert history["noise"].unique().tolist() == ["0.0", "uniform:scale=0.5"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"agents": ["q", "friend-q"]}, "friend-q on rps: friend-q is defined only for team"),
        ({"agents": [{"name": "mfp", "temperature": [1, -1]}]}, "temperature must be"),
        ({"agents": [{"temperature": 1}]}, "needs a name"),
        ({"agents": [{"name": "mfp", "temperature": []}]}, "may be empty"),
        ({"games": ["rps", "socer"]}, "Did you mean 'soccer'"),
        ({"games": []}, "list of games is empty"),
        ({"noise": [0, -1]}, "noise scale"),
        ({"noise": [0, 0.0]}, "twice"),
        ({"hide_actions": True, "agents": ["q", "mfp"]}, "mfp-blind"),
        ({"hide_actions": "no"}, "true or false"),
        ({"stepz": 5}, "Did you mean 'steps'"),
        ({"seeds": [1, 2]}, "how many runs"),
        ({"evaluate_at": [-5]}, "evaluate_at must be"),
        ({"metrics": {"steps": len}}, "summary has a column 'steps'"),
        ({"metrics": {"price": len, "price_low": len}}, "summary has a column 'price_low'"),
        ({"seeds": 1e9}, "limit is 1,000,000"),
    ],
)
def test_a_sweep_is_checked_in_full_before_anything_runs(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        sg_agents.sweep({"games": ["rps"], "agents": ["q"], "steps": 1e12} | changes, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_broken_sweep_file_gives_one_line(tmp_path, capsys):
    (tmp_path / "s.toml").write_text("games = ['rps']\nagents = [mfp]\n")
    assert sgplay("sweep", tmp_path / "s.toml") == 2
    assert "s.toml: Invalid value (at line 2" in capsys.readouterr().err
