import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from commands import sgplay

import sg_agents
import sg_env


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_script_learns_soccer_and_writes_its_results():
    script = Path(__file__).parents[2] / "scripts/train.py"
    words = ["--game", "soccer", "--agents", "mfp", "--steps", "1e7", "--noise", "0.1", "--json"]
    printed = json.loads(subprocess.run([sys.executable, script, *words], check=True, capture_output=True).stdout)
    (run,), out = printed["runs"], Path(printed["out"])
    assert (run["seed"], run["steps"]) == (0, 10**7)
    assert sg_env.nash_gap(sg_env.load("soccer"), run["policy"]).from_start == run["nash_gap_from_start"] <= 0.004
    assert printed["uniform_nash_gap_from_start"] == pytest.approx(0.112, abs=5e-4)
    assert pd.read_csv(out / "history.csv")["nash_gap"].iloc[-1] == pytest.approx(run["nash_gap"])
    assert "numba" in json.loads((out / "settings.json").read_text())["versions"]
    assert (out / "convergence.png").read_bytes().startswith(b"\x89PNG")


def test_tables_show_the_learned_value_beside_the_exact_one_and_labels_as_text(capsys):
    sg_env.save(sg_env.load("big-match").replace(state_labels=["[/bold]", "\x1b[2J", "c"]), "g.npz")
    assert sgplay("train", "--game", "g.npz", "--steps", "1e5") == 0
    printed = capsys.readouterr().out
    row = next(line for line in printed.splitlines() if line.startswith("│ player_0"))
    estimate, _, _, exact, _ = row.split("│")[2:-1]
    assert (float(estimate), float(exact)) == (pytest.approx(0.5, abs=0.02), 0.5)
    assert "[/bold]" in printed
    assert "\x1b" not in printed


def test_each_call_gets_a_new_folder_and_json_holds_no_nan(capsys):
    for _ in range(2):
        assert (
            sgplay(
                "train", "--game", "rps", "--agents", "own_agents:Uniform", "q", "--steps", 50, "--seeds", 2, "--json"
            )
            == 0
        )
        runs = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["runs"]
        assert [run["learned_value"][0] for run in runs] == [None, None]
    assert len(list(Path("runs").iterdir())) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--game socer", "Did you mean 'soccer'"),
        ("--game missing.csv", "missing.csv"),
        ("--game rps --agents mpf", "Did you mean 'mfp'"),
        ("--game rps --hide-actions", "mfp-blind"),
        ("--game rps --steps 0.5", "steps must be"),
        ("--game rps --noise -1", "noise scale"),
        ("--game rps --seeds 0", "seeds must be"),
        ("--game rps --workers 0", "workers must be"),
        ("--game rps --resume", "needs --out"),
    ],
)
def test_a_mistake_gives_one_line_and_status_2_and_writes_nothing(capsys, words, message):
    assert sgplay("train", *words.split()) == 2
    printed = capsys.readouterr()
    assert (printed.out, len(printed.err.splitlines())) == ("", 1)
    assert message in printed.err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("option", ["--steps", "--stpes", "--starts"])
def test_an_option_that_cannot_be_read_is_named(capsys, option):
    assert sgplay("train", "--game", "rps", option, "many") == 2
    assert option in capsys.readouterr().err
    assert not list(Path().iterdir())


def test_redirected_output_keeps_letters_that_its_code_page_lacks(monkeypatch):
    sg_env.save(sg_env.load("big-match").replace(state_labels=["Ω", "β", "終"]), "g.npz")
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252", write_through=True))
    assert sgplay("train", "--game", "g.npz", "--steps", 100) == 0
    assert "Ω" in written.getvalue().decode()


def test_a_faulty_agent_of_the_users_gives_one_line(capsys):
    assert sgplay("train", "--game", "rps", "--agents", "own_agents:OutOfRange") == 2
    assert capsys.readouterr().err.startswith("sgplay: OutOfRange, as player_0, returned the action 7 at step 5;")


def test_agents_lists_every_learner_with_help_for_each_parameter(capsys):
    assert sgplay("agents", "--json") == 0
    listed = json.loads(capsys.readouterr().out)["agents"]
    assert [agent["name"] for agent in listed] == list(sg_agents.LEARNERS)
    assert all(agent["help"].keys() == agent["parameters"].keys() and agent["guarantee"] for agent in listed)


def test_help_loads_neither_pandas_nor_matplotlib_and_a_summary_no_scipy_stats():
    code = (
        "import sys, contextlib, sg_agents.cli\n"
        "with contextlib.suppress(SystemExit): sg_agents.cli.main(['train', '--help'])\n"
        "print({'pandas', 'matplotlib'} & sys.modules.keys())\n"
        "import numpy; sg_agents.experiments.statistics.band(numpy.eye(4)); print('scipy.stats' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert "decentralized-q" in printed
    assert printed.endswith("set()\nFalse\n")
