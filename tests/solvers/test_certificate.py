"""Fines, discounts near 1, rounding and units: in zero-sum and team games, and in the rule that accepts a policy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import entropy, random_game

import sg_env
from sg_env import StochasticGame, load, solve
from sg_env.solvers.certificate import certify
from sg_env.solvers.problem import Problem

SIGNS = {"zero-sum": np.array([1, -1]), "team": np.array([1, 1])}
kinds = st.sampled_from(list(SIGNS))


def holds(game, policy):
    return certify(Problem(game, 0.0, 0, None), [np.array(table, float) for table in policy]).holds


@given(st.integers(0, 10**6), kinds, st.sampled_from([1e3, 1e9, 1e12]), st.sampled_from([0.0, 0.1]), st.booleans())
def test_a_fined_action_is_as_good_as_masked(seed, kind, fine, temperature, ends):
    game = random_game(seed, actions=(3, 3), kind=kind, ends=ends)
    rewards, legal = game.rewards.copy(), [mask.copy() for mask in game.legal]
    rewards[0, 0], legal[0][0, 0] = -fine * SIGNS[kind], False
    masked = solve(game.replace(legal=legal), temperature)
    assert solve(game.replace(rewards=rewards), temperature).values == pytest.approx(masked.values, abs=1e-8)


@pytest.mark.parametrize("temperature", [0, 1e-5])
def test_a_fine_can_be_held_in_balance_by_tiny_chances(temperature):
    payoffs = np.array([[1.0, 0.0], [-1e12, 1.0]])
    game = StochasticGame(payoffs[None, :, :, None] * [1, -1], np.ones((1, 2, 2, 1)), 0.9)
    row, column = solve(game, temperature).policy
    assert [row[0, 1] * 1e12, column[0, 0] * 1e12] == pytest.approx([1, 1], rel=1e-3)


def test_no_fine_or_horizon_excuses_a_gain():
    stay = np.eye(2)[:, None].repeat(3, 1)
    game = StochasticGame([[[0.999], [1.0], [-1e12]], [[-1e12]] * 3], stay, 0.9)  # the second state is a trap
    assert holds(game, [[[0, 1, 0], [1, 0, 0]]])
    assert not holds(game, [[[1, 0, 0], [1, 0, 0]]])
    lake = load("FrozenLake-v1:discount=0.999999999")
    assert not holds(lake, sg_env.uniform_policy(lake))


def test_one_players_large_units_do_not_excuse_the_other():
    rewards = np.stack([np.array([[1.0, 1.0], [1.001, 1.001]]), np.array([[1e9, 0.0], [1e9, 0.0]])], -1)
    assert not holds(StochasticGame(rewards[None], np.ones((1, 2, 2, 1)), 0.5), [[[1, 0]], [[1, 0]]])


def test_frozen_lake_is_worth_fourteen_seventeenths():
    game = load("FrozenLake-v1:discount=0.999999999")
    assert solve(game).values[0] @ game.initial / (1 - game.discount) == pytest.approx(14 / 17, abs=1e-7)


def test_patient_soccer_is_solved_soon():
    solution = solve("soccer:discount=0.999999")
    assert solution.iterations < 300
    assert solution.gap / 1e-6 < 1e-6


@given(st.integers(0, 10**6), kinds, st.sampled_from([1 - 1e-9, 1.0]))
def test_sparse_games_that_end_are_solved_near_discount_1(seed, kind, discount):
    rng, shape = np.random.default_rng(seed), (8, 3, 3)
    ends = np.maximum(rng.random(shape) < 0.15, 1e-4 * (discount == 1))
    ends[0, 0, 0] = 1
    moves = np.eye(8)[rng.integers(8, size=shape)] * (1 - ends[..., None])
    rewards = rng.integers(-1, 2, shape) * (ends == 1)
    game = StochasticGame(rewards[..., None] * SIGNS[kind], moves, discount, termination=ends)
    solution = solve(game)
    assert solution.gap <= 1e-6 * (1 - discount or 1)
    plain = solution.values[0] / (1 - discount or 1)
    earned = np.einsum("sab,sa,sb->s", rewards + discount * moves @ plain, *solution.policy)
    assert earned == pytest.approx(plain, abs=1e-12)


def test_values_keep_their_digits_when_play_lasts_a_billion_steps():
    discount, swap = 1 - 1e-9, np.array([[0.0, 1.0], [1.0, 0.0]])[:, None]
    game = StochasticGame([[[1.0]], [[-1.0]]], swap, discount)
    assert sg_env.evaluate(game, [[[1], [1]]])[0, 0] == pytest.approx((1 - discount) / (1 + discount), abs=1e-14)


@pytest.mark.parametrize("kind", SIGNS)
@pytest.mark.parametrize("rounded", [lambda x: x, lambda x: x.astype(np.float32), lambda x: x.round(6)])
def test_rounding_and_units_change_neither_the_method_nor_the_values(kind, rounded):
    game = load("garnet", states=300, kind=kind)
    given = game.replace(rewards=rounded(game.rewards * [1, 2.3] + [0, 1 / 3]))
    solution = solve(given)
    assert solution.iterations < 30
    assert solution.values[0] == pytest.approx(solve(game).values[0], abs=1e-6)
    assert solution.gap == sg_env.nash_gap(given, solution.policy).worst < 1e-7


def test_a_nudge_moves_no_regularised_value_and_the_coupling_can_be_given():
    game = load("garnet")
    rewards = game.rewards.copy()
    rewards[0, 0, 0, 0] += 1e-9
    assert solve(game.replace(rewards=rewards), 0.3).values == pytest.approx(solve(game, 0.3).values, abs=1e-8)
    policy = [np.array([[0.5, 0.5, 0.0]]), np.full((1, 3), 1 / 3)]
    values = sg_env.evaluate("rps", policy, 0.3, coupling=0.5)
    assert values[0] == pytest.approx(0.3 * (entropy(policy[0]) + 0.5 * entropy(policy[1])))


def test_a_team_goes_from_its_start_to_the_nearest_equilibrium():
    game = StochasticGame(np.diag([2.0, 1.0])[None, :, :, None] * [1, 1], np.ones((1, 2, 2, 1)), 0.9)
    assert solve(game, start=[[[0.1, 0.9]]] * 2).values == pytest.approx(1)


@pytest.mark.parametrize("name", ["tic-tac-toe:discount=1", "big-match:horizon=500"])
def test_a_game_without_cycles_takes_one_sweep(name):
    assert solve(name).iterations == 1
