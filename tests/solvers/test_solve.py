import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import games, iterate_values, random_game
from scipy.optimize import brentq

import sg_env
from sg_core.errors import InputError
from sg_env import SolverError, StochasticGame, load, solve
from sg_env.catalog import CATALOG

KINDS = ["zero-sum", "team", "general"]


def plain_values(name):
    game = load(name)
    return solve(game).values / (1 - game.discount)


def test_soccer_is_worth_its_known_value_to_the_ball_holder():
    game = load("soccer")
    assert sorted(plain_values(game)[0, game.initial > 0]) == pytest.approx([-0.218484, 0.218484], abs=1e-6)


@pytest.mark.parametrize("discount", [0.5, 0.9, 0.999])
def test_the_big_match_has_its_closed_form(discount):
    game = load("big-match", discount=discount)
    solution, start = solve(game), game.initial.argmax()
    assert solution.values[0, start] == pytest.approx(0.5)
    assert solution.policy[0][start, 0] == pytest.approx((1 - discount) / (2 - discount))


def test_fergusons_game_has_its_published_values():
    assert plain_values("ferguson")[0] == pytest.approx([2.0225, -1.9974], abs=1e-4)


def test_nosde_has_its_only_stationary_equilibrium():
    policy = solve("nosde").policy
    assert [policy[0][0, 1], policy[1][1, 1]] == pytest.approx([2 / 3, 5 / 12])
    assert plain_values("nosde") == pytest.approx(np.array([[4, 16 / 3], [16 / 3, 4]]))


def test_a_team_gets_its_best_equilibrium_and_does_not_mix_over_ties():
    assert solve("climbing").values == pytest.approx(11)
    matching = StochasticGame(np.eye(2)[None, :, :, None] * [1, 1], np.ones((1, 2, 2, 1)), 0.9)
    assert solve(matching).values == pytest.approx(1)


def test_the_regularised_prisoners_dilemma_solves_its_logit_equation():
    game = load("prisoners-dilemma")
    lead = game.rewards[0, 0, :, 0] - game.rewards[0, 1, :, 0]
    chance = brentq(lambda p: p - 1 / (1 + np.exp(-lead @ [p, 1 - p] / 0.7)), 0, 1)
    assert [table[0, 0] for table in solve(game, temperature=0.7).policy] == pytest.approx([chance, chance])


@pytest.mark.parametrize("name", CATALOG)
def test_the_catalog_is_solved(name):
    game = load(name)
    solution = solve(game)
    assert solution.gap == sg_env.nash_gap(game, solution.policy).worst <= 1e-7 * game.reward_span


@given(games(), st.sampled_from([0.0, 1e-6, 0.2]))
def test_plain_value_iteration_finds_no_better_response(game, temperature):
    solution = solve(game, temperature)
    for player, values in enumerate(solution.values):
        best = iterate_values(game, solution.policy, player, temperature, best=True, rounds=200)
        assert best == pytest.approx(values, abs=3e-7)


@pytest.mark.parametrize("kind", KINDS)
def test_tsallis_equilibria_meet_their_first_order_conditions(kind):
    game = random_game(3, kind=kind, ends=True)
    solution = solve(game, 0.3, "tsallis")
    future = game.discount / (1 - game.discount) * game.dense_transitions() @ solution.values[0]
    payoffs = np.einsum("sab,sb->sa", game.rewards[..., 0] + future, solution.policy[1])
    assert np.ptp(payoffs + 0.3 / np.sqrt(solution.policy[0]), axis=1) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e6)])
def test_units_change_no_strategy(kind, scale, shift):
    game = random_game(1, kind=kind, masks=True, discount=0.999)
    other = game.replace(rewards=game.rewards * scale + shift)
    for temperature in (0, 0.1):
        expected = np.hstack(solve(game, temperature).policy)
        assert np.hstack(solve(other, temperature * scale).policy) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_large_rewards_in_a_game_that_ends_are_certified(seed):
    game = random_game(seed, states=8, kind="team", discount=0.999, ends=True)
    game = game.replace(rewards=game.rewards + 1e6)
    solution = solve(game)
    # At a pure optimum every deviation loses far more than rounding, so the true gap is 0.
    payoffs = game.rewards[..., 0] + 0.999 / 0.001 * game.dense_transitions() @ solution.values[0]
    chosen = np.einsum("sab,sa,sb->s", payoffs, *solution.policy)
    assert chosen == pytest.approx(payoffs.max(axis=(1, 2)), abs=1e-3)
    assert solution.gap < 1e-9


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("temperature", [0, 1e-6])
@pytest.mark.parametrize("size", [0, 1.5])
def test_games_full_of_ties_are_solved(kind, temperature, size):
    game = random_game(2, actions=(3, 3), kind=kind, discount=0.999, masks=True)
    game = game.replace(rewards=np.round(size * game.rewards[:, [0, 1, 0]]) * game.legal_cells[:, [0, 1, 0], :, None])
    solution = solve(game, temperature)
    assert sg_env.nash_gap(game, solution.policy, temperature).worst <= 1e-7 * (game.reward_span or 1)
    assert not np.hstack(solution.policy)[~np.hstack(game.legal)].any()


def test_hard_games_take_few_iterations():
    assert solve("soccer:discount=0.999").iterations < 100  # plain Newton steps cycle
    assert solve("garnet:states=100,kind=general,seed=2").iterations < 800


def test_value_crosses_a_long_corridor():
    states = 400
    successors = np.clip(np.arange(states)[:, None, None] + [[-1, -1], [1, 1]], 0, states - 1)
    rewards = np.zeros((states, 2, 2, 2))
    rewards[-1] = 1, -1
    solution = solve(StochasticGame(rewards, np.eye(states)[successors], 0.999), max_iterations=40)
    assert solution.values[0, 0] == pytest.approx(0.999 ** (states - 1))


@pytest.mark.parametrize("kind", KINDS)
def test_a_missed_tolerance_raises_with_the_best_attempt(kind):
    game = load("garnet", kind=kind, states=50)
    with pytest.raises(SolverError, match="max_iterations") as caught:
        solve(game, max_iterations=1)
    best = pickle.loads(pickle.dumps(caught.value)).best
    assert best.gap == sg_env.nash_gap(game, best.policy).worst > 1e-3


@pytest.mark.parametrize("kind", KINDS)
def test_a_tolerance_below_rounding_ends_soon(kind):
    with pytest.raises(SolverError, match="Raise the tolerance") as caught:
        solve(load("garnet", kind=kind, states=20), temperature=0.2, tolerance=1e-300)
    assert caught.value.best.gap < 1e-12


@pytest.mark.parametrize(
    "options",
    [
        {"temperature": -1},
        {"regulariser": "renyi"},
        {"tolerance": 0},
        {"max_iterations": 0},
        {"coupling": 2},
        {"symmetric": "yes"},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        solve("rps", **options)


def test_a_solution_is_labelled():
    solution = solve(load("stag-hunt").replace(player_labels=["<b>one</b>", "two"]))
    assert repr(solution) == "<Solution of stag-hunt: worth (3, 3) from the start, gap 0>"
    assert solution.to_frame().to_numpy()[1].tolist() == ["0", "<b>one</b>", "hare", 1, pytest.approx(3)]
    assert "&lt;b&gt;one" in solution._repr_html_() and "<b>one" not in solution._repr_html_()
