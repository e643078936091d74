import json

import numpy as np
import pytest

import sg_agents
import sg_env
from sg_agents.cli import main


@pytest.mark.parametrize("arguments", [["big-match:discount=0.5"], ["--game", "big-match:discount=0.5"]])
def test_json_holds_the_equilibrium(capsys, arguments):
    assert main(["solve", *arguments, "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["policy"][0][0] == pytest.approx([1 / 3, 2 / 3])
    assert [facts["value_from_start"][0], facts["discounted_value_from_start"][0]] == pytest.approx([0.5, 1])
    assert facts["gap"] <= 1e-7


def test_a_regularised_equilibrium_is_shown_and_saved(capsys, tmp_path):
    path = tmp_path / "policy.npz"
    assert main(["solve", "nosde", "--temperature", "0.5", "--regulariser", "tsallis", "--out", str(path)]) == 0
    assert "Regularised equilibrium (tsallis, temperature 0.5)" in capsys.readouterr().out
    assert np.array(sg_agents.load_policy(path)) == pytest.approx(
        np.array(sg_env.solve("nosde", 0.5, "tsallis").policy)
    )


def test_a_game_file_is_not_overwritten(tmp_path):
    sg_env.save(game := sg_env.load("rps"), path := tmp_path / "game.npz")
    assert main(["solve", str(path), "--out", str(path)]) == 2
    assert sg_env.load(path).fingerprint == game.fingerprint


@pytest.mark.parametrize(
    ("arguments", "status"),
    [([], 2), (["rps", "--temperature", "-1"], 2), (["soccer", "--max-iterations", "1", "--json"], 1)],
)
def test_failures_are_one_line_and_print_no_policy(capsys, arguments, status):
    assert main(["solve", *arguments]) == status
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)


def test_a_symmetric_equilibrium_is_followed_from_a_saved_one(capsys, tmp_path):
    path = str(tmp_path / "policy.npz")
    assert main(["solve", "patent-race:stages=4", "--symmetric", "--out", path]) == 0
    capsys.readouterr()
    assert main(["solve", "patent-race:stages=4,prize=101", "--symmetric", "--start", path, "--json"]) == 0
    first, second = json.loads(capsys.readouterr().out)["value_from_start"]
    assert first == pytest.approx(second) and first > 0
    assert main(["solve", "nosde", "--symmetric"]) == 2
    assert "not symmetric" in capsys.readouterr().err


def test_values_at_discount_1_are_plain_sums(capsys):
    assert main(["solve", "prisoners-dilemma:horizon=10,discount=1", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["value_from_start"] == facts["discounted_value_from_start"] == [10, 10]


def test_equilibria_are_listed_and_saved(capsys, tmp_path):
    assert main(["equilibria", "stag-hunt", "--out", str(tmp_path / "all")]) == 0
    assert "Equilibrium 3 of 3" in capsys.readouterr().out
    assert np.array(sg_agents.load_policy(tmp_path / "all" / "equilibrium-1.npz")).tolist() == [[[1, 0]]] * 2
    assert main(["equilibria", "stag-hunt", "--json"]) == 0
    assert [each["value_from_start"][0] for each in json.loads(capsys.readouterr().out)] == pytest.approx([4, 3, 3])


def test_a_fine_hides_no_value_and_rounding_shows_as_zero(capsys, tmp_path):
    game = sg_env.StochasticGame([[[0.01], [0.005], [-1e12]]], np.ones((1, 3, 1)), 0.9)
    sg_env.save(game, path := tmp_path / "game.npz")
    assert main(["solve", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["value_from_start"] == pytest.approx([0.01])
    values, policy = np.array([[3e-17], [-3e-17]]), sg_env.uniform_policy(rps := sg_env.load("rps"))
    assert "worth (0, 0)" in repr(sg_env.Solution(policy, values, 0.0, 1, rps))
