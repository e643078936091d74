import html
import re
import shlex

import pandas as pd
import pytest
from commands import sgplay

import sg_agents
import sg_env
from sg_agents.reports import page


def commands_in(path):
    return [html.unescape(text) for text in re.findall(r"<pre>(.*?)</pre>", path.read_text("utf-8"), re.DOTALL)]


@pytest.fixture
def figures(monkeypatch):
    """The report's figures by name. They are not rendered, which would take most of the time."""
    found = {}

    def keep(folder, name, caption, figure):
        found[name] = figure
        return page.Picture(name, caption, "")

    monkeypatch.setattr(page, "_picture", keep)
    monkeypatch.setattr(page, "_DETAILED", 1)
    return found


def test_a_sweep_is_reported_over_games_with_its_payoffs_metrics_and_parameters(tmp_path, figures):
    games = [f"garnet:states=2,discount={discount},seed={seed}" for discount in (0.5, 0.9) for seed in range(2)]
    metrics = {"first": lambda run: run.policy[0][0, 0]}
    sg_agents.compare(games, ["q"], 100, 2, noise=[0, 1], metrics=metrics, out=tmp_path, workers=1)
    text = sg_agents.report(tmp_path).read_text("utf-8")
    assert "over all 4 games" in text
    assert all(f"<th>{name}</th>" in text for name in ("reports", "earned a step", "first"))
    assert {"gap", "played", "payoffs-0", "metric-0", "sweep-0", "sweep-1"} <= set(figures)
    assert [figures[f"sweep-{number}"].axes[0].get_xlabel() for number in range(2)] == ["discount", "noise_scale"]


def test_a_cycle_that_earns_more_than_its_average_policy_is_named(tmp_path, figures):
    sg_agents.compare("shapley", ["sfp:temperature=0.01"], 5000, 1, out=tmp_path, workers=1)
    assert "Mismatch" in sg_agents.report(tmp_path).read_text("utf-8")


def test_labels_stay_text_and_the_page_needs_no_other_file(tmp_path):
    hostile = r"=$\nosuch{$<script>alert(1)</script>"
    game = sg_env.load("garnet:states=2").replace(
        name=hostile,
        state_labels=[hostile, "b"],
        player_labels=[hostile, "_p"],
        action_labels=[[hostile, "y", "z"]] * 2,
    )
    sg_agents.compare(game, {hostile: "mfp"}, 300, 2, out=tmp_path, workers=1)
    text = sg_agents.report(tmp_path).read_text("utf-8")
    assert "<script" not in text
    assert html.escape(hostile) in text
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)"', text)} == {"data:"}
    assert pd.read_csv(tmp_path / "history.csv")["game"][0] == f"'{hostile}"
    for name in ("gap", "values-0", "strategies-0", "paths-0"):
        assert (tmp_path / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("noise", [["uniform:scale=0.5"], [0, 0.5]])
def test_the_reports_command_reproduces_the_results(tmp_path, monkeypatch, figures, noise):
    monkeypatch.chdir(tmp_path)
    options = {"noise": noise, "hide_actions": True, "max_cycles": None, "out": "first", "workers": 1}
    options |= {"starts": "anywhere", "evaluate_at": [10, 50]}
    games = "garnet:states=25,actions=4", sg_env.load("rps").replace(discount=0.5)
    sg_agents.compare(games, ["q:explore=0.2+mfp-blind"], 200, 2, 5, **options)
    command, *sweep_file = commands_in(sg_agents.report("first"))
    (tmp_path / "sweep.toml").write_text("".join(sweep_file))
    assert sgplay(*shlex.split(command)[1:], "--out", "second", "--workers", 1) == 0
    first, second = (pd.read_csv(f"{folder}/history.csv").drop(columns="game") for folder in ("first", "second"))
    pd.testing.assert_frame_equal(second, first, check_exact=True)


def test_a_folder_without_results_is_refused(tmp_path, capsys):
    assert sgplay("report", tmp_path) == 2
    assert "holds no results" in capsys.readouterr().err


def test_the_command_names_a_saved_policy_by_its_path_and_is_left_out_for_a_python_object(tmp_path, figures):
    sg_agents.save_policy(sg_env.solve("rps").policy, path := tmp_path / "p.npz")
    sg_agents.compare("rps", [f"q+fixed:policy={path}"], 50, 1, out=tmp_path / "a")
    assert f"q+fixed:policy={path}" in shlex.split(commands_in(sg_agents.report(tmp_path / "a"))[0])
    sg_agents.compare("rps", [sg_agents.spec("fixed", policy=[[1, 0, 0]])], 50, 1, out=tmp_path / "b")
    assert commands_in(sg_agents.report(tmp_path / "b")) == []
