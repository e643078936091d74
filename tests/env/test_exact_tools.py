import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import against_others, games, iterate_values, random_game, random_policy
from scipy import sparse

import sg_env
from sg_env import GameError, StochasticGame


def product_of(policy):
    return np.einsum(
        *(part for seat, table in enumerate(policy) for part in (table, [0, seat + 1])), range(len(policy) + 1)
    )


def moves_of(game, joint):
    """[S, S] under [S, A1, ..., An] chances."""
    states = game.num_states
    return np.einsum("sc,sct->st", joint.reshape(states, -1), game.dense_transitions().reshape(states, -1, states))


def chain(moves, **options):
    return StochasticGame(np.arange(moves.shape[0] * 1.0)[:, None, None], sparse.csr_array(moves), 0.5, **options)


@given(games())
def test_responses_action_values_and_occupancy_match_plain_formulas(game):
    policy, d = random_policy(game, 2), game.discount
    values = sg_env.evaluate(game, policy)
    for player, q in enumerate(sg_env.action_values(game, policy)):
        cells = (1 - d) * game.rewards[..., player] + d * game.dense_transitions() @ values[player]
        assert q == pytest.approx(np.where(game.legal[player], against_others(game, policy, player, cells), -np.inf))
    response = sg_env.best_response(game, policy, game.player_labels[-1])
    best = iterate_values(game, policy, game.num_players - 1, best=True)
    assert sg_env.evaluate(game, [*policy[:-1], response])[-1] == pytest.approx(best)
    visits = game.initial @ np.linalg.inv(np.eye(game.num_states) - d * moves_of(game, product_of(policy)))
    assert sg_env.occupancy(game, policy) == pytest.approx((1 - d) * visits)
    independent = sg_env.correlated_gap(game, product_of(policy))
    assert independent.gains == pytest.approx(sg_env.nash_gap(game, policy).gains, abs=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_the_correlated_gap_is_the_best_response_to_the_marginal_less_the_joint_value(seed):
    game = random_game(seed, ends=True, masks=True)
    counts = np.random.default_rng(seed).integers(1, 9, game.shape) ** 4 * game.legal_cells
    joint = counts / counts.sum(axis=(1, 2), keepdims=True)
    values = 0.1 * np.linalg.solve(
        np.eye(4) - 0.9 * moves_of(game, joint), np.einsum("sab,sabn->sn", joint, game.rewards)
    )
    best = [iterate_values(game, [joint.sum(2), joint.sum(1)], player, best=True) for player in range(2)]
    assert sg_env.correlated_gap(game, counts).gains == pytest.approx(np.maximum(best - values.T, 0), abs=1e-10)


def test_a_traffic_light_is_a_correlated_equilibrium():
    chicken = np.array([[6.0, 2.0], [7.0, 0.0]])
    game = StochasticGame(np.stack([chicken, chicken.T], -1)[None], np.ones((1, 2, 2, 1)), 0.9)
    gap = sg_env.correlated_gap(game, [[1, 1], [1, 0]])
    assert (gap.worst, *gap.values[:, 0]) == pytest.approx((0, 5, 5))
    assert sg_env.correlated_gap(game, [[1, 0], [0, 0]]).worst == pytest.approx(1)
    with pytest.raises(GameError, match="not a chance or a count"):
        sg_env.correlated_gap(game, [[1, -1], [1, 0]])


def test_at_discount_1_results_are_plain_sums():
    game = StochasticGame([[[1.0], [3.0]]], np.full((1, 2, 1), 0.75), 1, termination=[[0.25, 0.25]])
    assert sg_env.nash_gap(game, [[[1, 0]]]).worst == pytest.approx(8)
    assert sg_env.occupancy(game, [[[1, 0]]]) == pytest.approx([4])
    assert sg_env.action_values(game, [[[1, 0]]])[0][0] == pytest.approx([4, 6])


def test_a_gap_tells_reachable_states_from_the_others_and_shows_labels_as_text():
    rewards, stay = [[[0.0], [1.0]], [[0.0], [5.0]]], np.eye(2)[:, None].repeat(2, 1)
    game = StochasticGame(rewards, stay, 0.5, initial=[1, 0], state_labels=["<b>", "island"])
    gap = sg_env.nash_gap(game, [[[1, 0], [1, 0]]])
    assert (gap.worst, gap.reachable) == pytest.approx((5, 1))
    assert gap.to_frame().to_numpy().tolist() == [["<b>", "player_0", 0, 1, True], ["island", "player_0", 0, 5, False]]
    assert "&lt;b&gt;" in gap._repr_html_()


def test_exact_policy_gradient_reaches_an_equilibrium_of_congestion():
    assert runpy.run_path(str(Path(__file__).parents[2] / "scripts/examples/policy_gradient.py"))["gap"].worst < 1e-9


@given(games(), st.booleans())
def test_the_long_run_is_the_limit_of_the_averages(game, pure):
    policy = random_policy(game, 3)
    policy = [np.eye(table.shape[1])[table.argmax(axis=1)] for table in policy] if pure else policy
    moves = moves_of(game, joint := product_of(policy))
    lazy = (np.eye(game.num_states) + moves + np.outer(1 - moves.sum(axis=1), game.initial)) / 2
    shares = game.initial @ np.linalg.matrix_power(lazy, 2**22)
    found = sg_env.long_run(game, policy)
    assert found.shares == pytest.approx(shares, abs=1e-7)
    assert found.rewards == pytest.approx(
        np.einsum("s,s...,s...n->...n", shares, joint, game.rewards).reshape(-1, game.num_players).sum(0), abs=1e-7
    )


def test_the_long_run_of_gamblers_ruin_cycles_and_rare_switches():
    ruin = sparse.diags_array([0.5, 0.5], offsets=[-1, 1], shape=(1001, 1001)).tolil()
    ruin[0, :2], ruin[-1, -2:] = [1, 0], [0, 1]
    assert sg_env.long_run(chain(ruin), [np.ones((1001, 1))], start=300).shares[[0, -1]] == pytest.approx([0.7, 0.3])
    assert sg_env.long_run(chain(np.roll(np.eye(3), 1, 0)), [np.ones((3, 1))], start=0).rewards == pytest.approx([1])
    for chance, shares in ((1e-9, [0.75, 0.25]), (1e-30, [0, 1])):
        sticky = chain(np.array([[1 - chance, chance], [3 * chance, 1 - 3 * chance]]))
        assert sg_env.long_run(sticky, [np.ones((2, 1))], start=1).shares == pytest.approx(shares, abs=1e-6)


def test_simulated_play_averages_to_the_long_run():
    game = random_game(5, actions=(2, 3, 2), ends=True, masks=True)
    policy = random_policy(game, 0)
    play, exact = sg_env.simulate(game, policy, 100_000), sg_env.long_run(game, policy)
    assert play.state.value_counts(normalize=True)[list(game.state_labels)].tolist() == pytest.approx(
        exact.shares, abs=0.01
    )
    assert play.filter(like="reward").mean().tolist() == pytest.approx(exact.rewards, abs=0.01)
    assert play.next_state.isna().equals(play.terminated)
    assert play.episode.iloc[-1] == play.terminated[:-1].sum() > 0


def test_a_forced_action_changes_only_its_own_draw():
    policy = sg_env.uniform_policy(sg_env.load("rps"))
    free = sg_env.simulate("rps", policy, 30, seed=1)
    other = "rock" if free.action_1[4] != "rock" else "paper"
    pushed = sg_env.simulate("rps", policy, 30, seed=1, forced={4: {1: other}})
    assert pushed.action_1[4] == other
    pushed, free = (frame.drop(4) for frame in (pushed, free))
    assert pushed.equals(free)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "nowhere"}, "Unknown state"),
        ({"forced": {0: {0: 1}}}, "illegal there"),
        ({"forced": {5: {0: 0}}}, "from 0 to 4"),
        ({"forced": {0: {1: 0}}}, "no player 1"),
        ({"forced": [0]}, "forced is"),
    ],
)
def test_a_bad_simulation_is_refused(options, message):
    game = StochasticGame(np.zeros((1, 2, 1)), np.ones((1, 2, 1)), 0.5, legal=[[[1, 0]]])
    with pytest.raises(GameError, match=message):
        sg_env.simulate(game, [[[1, 0]]], 5, **options)
