import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import random_game

import sg_env

ROUNDINGS = [
    lambda rewards: rewards,
    lambda rewards: rewards.astype(np.float32),
    lambda rewards: rewards.round(6),
    lambda rewards: rewards.round(6).astype(np.float32),
]
SEEDS = st.integers(0, 10**6)


@given(SEEDS, st.sampled_from(["team", "zero-sum", "general"]), st.sampled_from(ROUNDINGS), st.booleans())
def test_the_class_survives_units_and_rounding(seed, kind, rounded, ends):
    rng = np.random.default_rng(seed)
    actions = (2, 3) if kind == "zero-sum" or seed % 2 else (2, 2, 2)
    game = random_game(seed, int(rng.choice([6, 40])), actions, kind, ends=ends, masks=True)
    scales = 10 ** rng.uniform(-2, 4, len(actions))
    shifts = rng.uniform(-20, 20, len(actions)) * scales * (not ends)
    changed = game.replace(rewards=rounded(game.rewards * scales + shifts))
    assert changed.kind == kind
    if kind != "general":
        np.testing.assert_allclose(changed.units.scales, scales / scales[0], rtol=1e-3)


def test_a_large_game_is_checked_in_every_cell():
    game = sg_env.load("garnet:states=2000")
    rewards = (game.rewards * [1, 3] + [0, 1]).round(6)
    assert game.replace(rewards=rewards).kind == "zero-sum"
    rewards[0, 0, 1, 1] += 1e-3
    assert game.replace(rewards=rewards).kind == "general"


def test_units_give_the_rewards_from_player_0s():
    first = np.array([[1.0, -2], [0.3, 5]])
    game = sg_env.repeated_game(first, 3 - 2 * first)
    assert game.kind == "zero-sum"
    np.testing.assert_allclose(game.units, [[1, 2], [0, 3]])
    assert sg_env.repeated_game(first, first + 1).units == ((1, 1), (0, 1))


@given(SEEDS, st.sampled_from([1e6, 1e9, 1e12, 1e30]), st.sampled_from([-1, 0, 1]), st.sampled_from([0.1, 0.5, 0.8]))
def test_fines_do_not_hide_that_a_game_is_general_sum(seed, fine, sign, share):
    game = random_game(seed)
    fined = np.random.default_rng(seed).permutation(game.num_cells).reshape(game.shape) < share * game.num_cells
    fines = fined[..., None] * np.array([-fine, sign * fine])
    for rewards in (game.rewards + fines, np.where(fined[..., None], fines, game.rewards)):
        assert game.replace(rewards=rewards).kind == "general"


@pytest.mark.parametrize("rounded", ROUNDINGS)
def test_a_zero_sum_game_with_a_fine_stays_zero_sum(rounded):
    game = random_game(1, kind="zero-sum")
    rewards = game.rewards.copy()
    rewards[3, 1] = [-1e9, 1e9]
    assert game.replace(rewards=rounded(rewards * [1, 3] + [0, 1])).kind == "zero-sum"


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e-6, 0), (1e-90, 0), (1, 1e9), (1e90, 0)])
def test_a_dilemma_is_general_sum_in_any_units(scale, shift):
    game = sg_env.load("prisoners-dilemma")
    assert game.replace(rewards=game.rewards * scale + shift).kind == "general"


def test_an_indifferent_player_makes_no_team():
    assert sg_env.repeated_game([[1, 2], [3, 4]], np.zeros((2, 2))).kind == "general"
    assert sg_env.repeated_game([[1, 2], [3, -1e9]], [[0, 0], [0, -1]]).kind == "general"


@pytest.mark.parametrize("name", ["garnet", "rps", "big-match"])
def test_a_nudge_changes_no_class(name):
    game = sg_env.load(name)
    for cell in range(9):
        rewards = game.rewards.copy()
        rewards.flat[cell] += 1e-9
        assert game.replace(rewards=rewards).kind == "zero-sum"
