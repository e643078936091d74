import contextlib
import json
import os
import resource
import shutil
import signal
import tarfile
from pathlib import Path

import numpy as np
import own_agents
import pandas as pd
import pytest
from commands import contents, forked, sgplay, wait_until

import sg_agents
import sg_env
from sg_agents.experiments.folder import Folder
from sg_core.errors import InputError

TRAIN = ("train", "--game", "garnet", "--noise", 0.5)


@pytest.fixture(autouse=True)
def without_the_plot(monkeypatch):
    """It takes longer than all the rest of a short command."""
    monkeypatch.setattr("sg_agents.plot.convergence", lambda history: None)
    monkeypatch.setattr("sg_agents.plot.style.image", lambda figure, kind: b"")


def exact(text):
    """Python's own parsing, as that of pandas may lose the last bit."""
    with contextlib.suppress(ValueError):
        return json.loads(text) if isinstance(text, str) else text
    return text


def assert_as_if_unbroken(folder, steps, runs=1):
    history = pd.read_csv(folder / "history.csv", dtype=str).apply(lambda column: column.map(exact))
    assert history["run"].nunique() == runs
    for index, rows in history.groupby("run"):
        unbroken = sg_agents.train("garnet", "mfp", steps, rows["seed"].iloc[0], 0.5)
        pd.testing.assert_frame_equal(
            rows[unbroken.history.columns].reset_index(drop=True), unbroken.history, check_exact=True
        )
        np.testing.assert_array_equal(sg_agents.load_policy(folder / f"policies/run-{index}.npz"), unbroken.policy)


def test_resume_starts_afresh_then_extends_then_has_nothing_to_do(tmp_path):
    for steps in (12_345, 50_000):
        assert sgplay(*TRAIN, "--steps", steps, "--out", tmp_path, "--resume") == 0
        assert_as_if_unbroken(tmp_path, steps)
    written = (tmp_path / "checkpoints/run-0.npz").stat().st_mtime_ns
    assert sgplay(*TRAIN, "--out", tmp_path, "--resume") == 0
    assert (tmp_path / "checkpoints/run-0.npz").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("stop", "runs"), [(signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGTERM, 1), (signal.SIGKILL, 2)]
)
def test_a_stopped_run_resumes_bit_for_bit(tmp_path, stop, runs):
    words = *TRAIN, "--seeds", runs, "--workers", runs, "--out", tmp_path
    with forked(*words, "--steps", 1e12, "--checkpoint-seconds", 0.05) as (pid, finish):
        wait_until(lambda: len(list(tmp_path.glob("results/*.npz"))) == runs)
        (os.killpg if stop == signal.SIGINT else os.kill)(pid, stop)
        status, errors = finish()
    if stop != signal.SIGKILL:
        assert (status, "Traceback" in errors, f"so far are in {tmp_path}" in errors) == (130, False, True)
        assert len(pd.read_csv(tmp_path / "history.csv")) > 0
    steps = 1000 + max(int(np.load(path)["steps"]) for path in tmp_path.glob("checkpoints/*.npz"))
    assert sgplay(*words, "--steps", steps, "--resume") == 0
    assert_as_if_unbroken(tmp_path, steps, runs)
    assert not list(tmp_path.rglob("*.partial"))


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path):
    sgplay(*TRAIN, "--steps", 1000, "--out", tmp_path)
    before = (tmp_path / "checkpoints/run-0.npz").read_bytes()

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    with forked(*TRAIN, "--steps", 5000, "--out", tmp_path, "--resume", prepare=fill_the_disk) as (_, finish):
        status, errors = finish()
    assert (status, len(errors.splitlines()), "run-0.npz" in errors) == (2, 1, True)
    assert (tmp_path / "checkpoints/run-0.npz").read_bytes() == before
    assert sgplay(*TRAIN, "--steps", 5000, "--out", tmp_path, "--resume") == 0
    assert_as_if_unbroken(tmp_path, 5000)


def flip_a_byte(folder):
    data = bytearray((path := folder / "checkpoints/run-0.npz").read_bytes())
    data[len(data) // 3] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("changes", "damage", "message"),
    [
        ({"resume": False}, None, "already holds results"),
        ({"noise": 0.1}, None, "noise was 0.0 and is now 0.1"),
        ({"agents": ["q"]}, None, "agents was mfp and is now q"),
        ({"seed": 1}, None, "seeds was 0, "),
        ({"max_cycles": None}, None, "max_cycles was 1000"),
        ({"steps": 10}, None, "already at 100"),
        ({}, lambda folder: sg_env.save("garnet:seed=1", folder / "g.csv"), "content of the games has changed"),
        ({}, flip_a_byte, "corrupt"),
        ({}, lambda folder: os.truncate(folder / "checkpoints/run-1.npz", 500), "truncated"),
        (
            {},
            lambda folder: shutil.copy(folder / "checkpoints/run-0.npz", folder / "checkpoints/run-1.npz"),
            "another run",
        ),
        ({}, lambda folder: (folder / "settings.json").write_text("{"), "settings.json is corrupt"),
        ({}, lambda folder: (folder / "settings.json").unlink(), "Nothing there can be resumed"),
    ],
)
def test_a_refusal_destroys_nothing(tmp_path, changes, damage, message):
    sg_env.save("garnet", tmp_path / "g.csv")
    arguments = {
        "games": tmp_path / "g.csv",
        "agents": ["mfp"],
        "steps": 100,
        "seeds": 2,
        "workers": 1,
        "out": tmp_path,
    }
    sg_agents.compare(**arguments)
    if damage:
        damage(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        sg_agents.compare(**arguments | {"resume": True, "steps": 200} | changes)
    assert contents(tmp_path) == before


def test_a_second_writer_is_refused(tmp_path, capsys):
    with Folder(tmp_path).locked():
        assert sgplay(*TRAIN, "--out", tmp_path, "--resume") == 2
    assert "in use" in capsys.readouterr().err
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("kind", ["zero-sum", "team"])
def test_a_folder_of_format_version_1_opens_and_goes_on(tmp_path, kind):
    """Between them, the two folders hold a checkpoint of each of the first release's learners, at step 250."""
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    stored = pd.read_csv((out := tmp_path / kind) / "history.csv")
    agents = stored["agents"].unique().tolist()
    extended = sg_agents.compare(out / "games/game-0.npz", agents, 1000, 1, noise=0.5, out=out, resume=True, workers=1)
    np.testing.assert_allclose(extended.query("step <= 250")["nash_gap"], stored["nash_gap"])
    assert extended.groupby("agents")["step"].max().tolist() == [1000] * len(agents)


@pytest.mark.parametrize("game", ["soccer", "FrozenLake-v1"])
def test_a_folder_of_format_version_1_resumes_with_the_command_that_began_it(tmp_path, game):
    """Both were written at the defaults, when these games paid their mean rewards."""
    with tarfile.open(Path(__file__).with_name("version-1-defaults.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    stored = pd.read_csv((out := tmp_path / game) / "history.csv")
    pd.testing.assert_frame_equal(Folder(out).history()[stored.columns[5:]], stored.iloc[:, 5:])
    for steps in (2000, 3000, 4000):
        history = sg_agents.compare(game, ["mfp"], steps, 1, out=out, resume=True)
        assert history["step"].iloc[-1] == steps
    kept = stored.query("step <= 1000").iloc[:, 5:]
    pd.testing.assert_frame_equal(history[kept.columns][: len(kept)], kept)
    assert history["played_gap"].notna().tolist() == (history["step"] > 2000).tolist()


def test_an_interrupted_run_is_not_taken_for_a_result(tmp_path):
    for name, steps in (("short", 160), ("long", 1000)):
        long = sg_agents.compare("garnet", ["mfp"], steps, 2, out=tmp_path / name, workers=1)
    shutil.copy(tmp_path / "short/results/run-1.npz", tmp_path / "long/results")
    summary = sg_agents.summarise(Folder(tmp_path / "long").history())
    assert summary["iqm"].tolist() == long.query("run == 0")["nash_gap"].tolist()
    (tmp_path / "long/results/run-0.npz").unlink()
    assert sg_agents.summarise(Folder(tmp_path / "long").history())["step"].tolist() == [100, 160]


def test_a_compiled_class_has_checkpoints_in_a_sweep(tmp_path):
    grid = {"games": ["garnet"], "agents": [{"name": own_agents.Greedy, "explore": [0.1, 0.5]}], "seeds": 1}
    sg_agents.sweep(grid | {"steps": 50}, tmp_path, workers=1)
    assert len(list(tmp_path.glob("checkpoints/*.npz"))) == 2
    resumed = sg_agents.sweep(grid | {"steps": 500}, tmp_path, resume=True, workers=1)
    pd.testing.assert_frame_equal(resumed, sg_agents.sweep(grid | {"steps": 500}, workers=1), check_exact=True)
    assert resumed["explore"].unique().tolist() == [0.1, 0.5]


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_keeps_the_rows_of_an_agent_of_the_users(tmp_path, workers):
    words = *TRAIN, "--agents", "own_agents:Uniform", "--seeds", workers, "--workers", workers, "--steps", 1e12
    with forked(*words, "--out", tmp_path, "--checkpoint-seconds", 0.05) as (pid, finish):
        wait_until(lambda: len(list(tmp_path.glob("results/*.npz"))) == workers)
        os.killpg(pid, signal.SIGINT)
        finish()
    assert pd.read_csv(tmp_path / "history.csv")["run"].nunique() == workers


def test_playing_again_from_the_start_does_not_undo_a_finished_run(tmp_path):
    fault = tmp_path / "fault"
    arguments = "rps", [f"own_agents:FailsWhile:file={fault},after=300"]
    first = sg_agents.compare(*arguments, 1000, 1, out=tmp_path)
    fault.touch()
    with pytest.raises(RuntimeError, match="own bug"):
        sg_agents.compare(*arguments, 2000, 1, out=tmp_path, resume=True)
    assert pd.read_csv(tmp_path / "history.csv")["step"].tolist() == first["step"].tolist()
    with pytest.raises(RuntimeError, match="own bug"):
        sg_agents.compare(*arguments, 2000, 1, out=tmp_path / "new")
    assert pd.read_csv(tmp_path / "new/history.csv")["step"].tolist() == [100, 160, 250]


def test_a_function_that_builds_another_learner_is_no_way_round_the_check(tmp_path):
    def compare(temperature, steps):
        agents = [lambda seat, rng: sg_agents.LEARNERS["mfp"](seat, rng, temperature)]
        return sg_agents.compare("rps", agents, steps, 1, out=tmp_path, resume=True)

    compare(1.0, 100)
    assert compare(1.0, None)["step"].tolist() == [10, 100]
    with pytest.raises(InputError, match="content of the agents has changed"):
        compare(0.001, 200)


def test_a_folder_in_which_nothing_was_played_is_free(tmp_path):
    assert sgplay("train", "--game", "rps", "--agents", "own_agents:OutOfRange", "--out", tmp_path) == 2
    assert sgplay(*TRAIN, "--steps", 100, "--out", tmp_path) == 0
    assert Folder(tmp_path).read_game(0).num_states == 10
