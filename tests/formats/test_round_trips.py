import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import games

import sg_env
from sg_env import GameError

TABLES = ["csv", "tsv", "xlsx", "frame"]
AWKWARD = ["NA", "None", "01", "1.0", "1", "=1+1", "'=x", "-1", "@a", "#N/A", "a, b: 0.5", 'say "hi"', "{x}", "é日本"]
AWKWARD += ["delta", "initial", "actions", "Total", "two\nlines", "'", "x;y", "A", "a"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("games")


def assert_survives(game, form, folder):
    if form == "frame":
        loaded = sg_env.load(sg_env.to_dataframe(game))
    else:
        sg_env.save(game, folder / f"game.{form}")
        loaded = sg_env.load(folder / f"game.{form}")
    assert loaded.fingerprint == game.fingerprint
    assert (loaded.player_labels, loaded.action_labels) == (game.player_labels, game.action_labels)
    assert form == "nfg" or loaded.state_labels == game.state_labels


@pytest.mark.parametrize("form", [*TABLES, "npz"])
@settings(max_examples=20)
@given(games(), st.permutations(AWKWARD))
def test_any_game_and_labels(folder, form, game, labels):
    game = game.replace(
        state_labels=labels[: game.num_states],
        player_labels=labels[-game.num_players :],
        action_labels=[["", *labels[: count - 1]][::-1] if count > 1 else ["x"] for count in game.action_counts],
    )
    try:
        assert_survives(game, form, folder)
    except GameError as error:
        assert "cannot hold the state 'delta'" in str(error)


@pytest.mark.parametrize("form", [*TABLES, "npz", "nfg"])
def test_order_and_digits(folder, form):
    payoffs = np.arange(72.0).reshape(3, 2, 3, 4)
    payoffs[0, 0, 0] = 1 / 3, 1e-20, 0.1 + 0.2, -1e99
    labels = [AWKWARD[:2], AWKWARD[4:7], AWKWARD[10:14]]
    assert_survives(sg_env.repeated_game(*payoffs, discount=1 / 3, action_labels=labels), form, folder)


@pytest.mark.parametrize("form", TABLES)
def test_every_awkward_state(folder, form):
    game = sg_env.load("garnet", states=len(AWKWARD), actions=1).replace(state_labels=AWKWARD)
    assert_survives(game, form, folder)
    assert_survives(game.replace(transitions=np.eye(len(AWKWARD))[::-1, None, None]), form, folder)


def test_many_states_stay_sparse(folder):
    game = sg_env.load("garnet", states=20_000, actions=1)
    assert_survives(game.replace(initial=np.arange(20_000) / np.arange(20_000).sum()), "csv", folder)
    assert (folder / "game.csv").stat().st_size < 200 * game.num_cells


def test_formulas_stay_text(folder):
    game = sg_env.load("matching-pennies").replace(state_labels=["=1+1"], action_labels=[["@a", "+b"], ["-c", "-1"]])
    assert_survives(game, "xlsx", folder)
    cells = [cell for row in openpyxl.load_workbook(folder / "game.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}
    assert_survives(game, "csv", folder)
    assert (folder / "game.csv").read_text().splitlines()[2] == "'=1+1,'@a,'-c,1,-1,'=1+1"
    assert sg_env.load(pd.read_csv(folder / "game.csv")).state_labels == ("=1+1",)


@pytest.mark.parametrize(
    ("game", "suffix", "message"),
    [
        (sg_env.load("big-match"), "nfg", "3 states"),
        (sg_env.StochasticGame([[[1]]], [[[0.5]]], 0.9, termination=[[0.5]]), "nfg", "can end"),
        (sg_env.load("rps").replace(legal=[[[1, 1, 0]]] * 2), "nfg", "illegal"),
        (sg_env.load("rps").replace(player_labels=["a\\", "b"]), "nfg", "label"),
        (sg_env.load("rps").replace(state_labels=["x" * 40_000]), "xlsx", "does not fit"),
        (sg_env.load("rps").replace(state_labels=[""]), "csv", "cannot hold"),
    ],
)
def test_a_format_refuses_what_it_cannot_hold(tmp_path, game, suffix, message):
    with pytest.raises(GameError, match=message):
        sg_env.save(game, tmp_path / f"game.{suffix}")
    assert not list(tmp_path.iterdir())


def test_an_archive_of_format_version_1_still_opens():
    game = sg_env.load(Path(__file__).with_name("version-1.npz"))
    assert (game.name, game.discount, game.state_labels) == ("two rooms", 1 / 3, ("hall", "café"))
    assert (game.player_labels, game.action_labels) == (("Ann", "Bo"), (("stay", "go"), ("wait",)))
    assert game.rewards.ravel().tolist() == [1, 2, 3, 4, 1e-20, 6, 0, 0]
    assert game.transitions.toarray().tolist() == [[1, 0], [0.25, 0.5], [0, 1], [0, 0]]
    assert game.termination.ravel().tolist() == [0, 0.25, 0, 1]
    assert (game.initial.tolist(), game.legal[0].tolist()) == ([0.75, 0.25], [[True, True], [True, False]])


@pytest.mark.parametrize("name", ["starts", "successors", "labels", "discount", "rewards", "legal_1"])
@pytest.mark.parametrize("junk", [np.array([7, 7, 7, 7]), np.array("x")])
def test_archive_with_a_wrong_array(tmp_path, name, junk):
    np.savez(tmp_path / "game.npz", **dict(np.load(Path(__file__).with_name("version-1.npz"))) | {name: junk})
    with pytest.raises(GameError, match=r"game\.npz"):
        sg_env.load(tmp_path / "game.npz")


@pytest.mark.parametrize("suffix", ["npz", "xlsx", "nfg", "csv"])
def test_truncated_and_oversized_files(tmp_path, suffix):
    sg_env.save("rps", path := tmp_path / f"game.{suffix}")
    whole = path.read_bytes()
    path.write_bytes(whole[:-5])
    with pytest.raises(GameError, match=f"game.{suffix}.*truncated"):
        sg_env.load(path)
    path.write_bytes(whole)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("huge", "")
            archive.getinfo("huge").file_size = 2**30
    else:
        with path.open("ab") as file:
            file.truncate(2**30 + 1)
    with pytest.raises(GameError, match="limit is 1,073,741,824"):
        sg_env.load(path)


@pytest.mark.parametrize("form", [*TABLES, "npz"])
def test_discount_1(folder, form):
    assert_survives(sg_env.load("nosde:horizon=2,discount=1"), form, folder)


def test_an_archive_keeps_outcomes_and_plain_objects(folder):
    game = sg_env.load("FrozenLake-v1:horizon=2").replace(actions=[[np.float32(0.5), None, "up", (1, 2)]])
    sg_env.save(game, folder / "lake.npz")
    loaded = sg_env.load(folder / "lake.npz")
    assert (loaded.outcomes.fingerprint, loaded.states) == (game.outcomes.fingerprint, game.states)
    assert loaded.actions == ((0.5, None, "up", (1, 2)),)
    sg_env.save(game.replace(actions=[[frozenset(), 1, 2, 3]], action_labels=["abcd"]), folder / "lake.npz")
    assert sg_env.load(folder / "lake.npz").actions == (tuple("abcd"),)


@pytest.mark.parametrize("form", [*TABLES, "nfg"])
def test_other_formats_say_that_they_keep_only_means(folder, form):
    lottery = sg_env.from_rules(lambda *_: [(0.5, 0, [0]), (0.5, 0, [1])], 0, [["play"]], 0.9)
    with pytest.warns(UserWarning, match=r"only the mean.*\.npz") as caught:
        assert_survives(lottery, form, folder)
    assert caught[0].filename == __file__


def test_both_forms_of_nfg(folder):
    game = sg_env.load("rps").replace(action_labels=[["a,b;", '"[%20]', "é"], ["", "1", "x y"]], name="a [b]")
    for gambit_labels in (True, False):
        sg_env.save(game, folder / "game.nfg", gambit_labels=gambit_labels)
        loaded = sg_env.load(folder / "game.nfg")
        assert (loaded.fingerprint, loaded.action_labels, loaded.name) == (
            game.fingerprint,
            game.action_labels,
            "a [b]",
        )
