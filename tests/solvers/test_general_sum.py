import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import iterate_values, random_game, random_policy
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import sg_env
from sg_env import GameError, StochasticGame, load, solve
from sg_env.solvers.board import new_board
from sg_env.solvers.components import Components
from sg_env.solvers.cooling import cool
from sg_env.solvers.equilibrium import checked_problem, checked_seats
from sg_env.solvers.iteration import capped
from sg_env.solvers.subgame import Subgame


def assert_no_better_response(game, solution):
    for player, values in enumerate(solution.values):
        assert iterate_values(game, solution.policy, player, best=True) == pytest.approx(values, abs=1e-8)


def components_of(game, symmetric=False, **options):
    problem = checked_problem(game, options.get("temperature", 0), "entropy", None, options.get("coupling"))
    return Components(game, new_board(problem, checked_seats(game, symmetric), game.legal))


@given(st.integers(0, 10**6), st.integers(1, 12))
def test_components_come_after_those_that_they_lead_to(seed, states):
    targets = np.random.default_rng(seed).integers(states, size=(states, 2, 1))
    game = StochasticGame(np.zeros((states, 2, 1, 2)), np.eye(states)[targets], 0.9)
    labels = connected_components(sparse.csr_array(np.eye(states)[targets].sum(axis=(1, 2))), connection="strong")[1]
    done = set()
    for group, cyclic in components_of(game):
        for part in [group] if cyclic else group[:, None]:
            assert set(part) == set(np.flatnonzero(labels == labels[part[0]])) and cyclic == (len(part) > 1)
            done |= set(part)
            assert set(targets[part].ravel()) <= done
    assert len(done) == states


@pytest.mark.parametrize("thin", [False, True])
@pytest.mark.parametrize("options", [{}, {"symmetric": True}, {"temperature": 0.05, "coupling": 0.5}])
def test_a_path_alone_ends_at_an_equilibrium(thin, options):
    game = load("quality-ladder", levels=4, efforts=3, cost=0)
    components = components_of(game, **options)
    component = components.of(components.order)
    components.allowed[:] = True
    component.evaluate()
    subgame = Subgame(component, thin, 1)
    with pytest.raises(StopIteration) as end:
        steps = capped(cool(subgame, np.random.default_rng(0), near=False), 500)
        while True:
            next(steps)
    subgame.play(end.value.value)
    policy = components.board.chances[components.board.slots]
    assert sg_env.nash_gap(game, policy, options.get("temperature", 0), coupling=options.get("coupling")).worst < 1e-9


def test_a_race_is_solved_in_one_pass():
    solution = solve(load("patent-race", stages=30, prize=300))
    assert solution.iterations == 1 and solution.gap < 1e-12


@pytest.mark.parametrize(
    "spec",
    [
        "quality-ladder:levels=8,efforts=4,discount=0.9",
        "quality-ladder:levels=4,efforts=3,players=3,discount=0.9",
        "patent-race:stages=4,efforts=4,players=3,discount=0.9",
        "alternating-prices:discount=0.9",
        "shapley:memory=1,horizon=4",
    ],
)
def test_structured_games_leave_no_better_response(spec):
    assert_no_better_response(game := load(spec), solve(game))


def test_a_long_prisoners_dilemma_unravels():
    assert solve("prisoners-dilemma:memory=1,horizon=500,discount=1").from_start == pytest.approx(500)


@pytest.mark.parametrize("fine", [1e3, 1e7, 1e12])
@pytest.mark.parametrize("seed", range(4))
def test_a_fine_gives_the_equilibrium_of_the_game_without_that_action(fine, seed):
    game = random_game(seed, states=8, actions=(3, 3, 2)[: 2 + seed % 2], ends=seed > 1)
    rewards, legal = game.rewards.copy(), [mask.copy() for mask in game.legal]
    rewards[3, 1, ..., :2], legal[0][3, 1] = (-fine, fine), False
    assert solve(game.replace(rewards=rewards)).values == pytest.approx(solve(game.replace(legal=legal)).values)


@pytest.mark.parametrize("seed", range(4))
def test_a_discount_near_1_gives_the_plain_sums_of_a_game_that_ends(seed):
    game = random_game(seed, states=6)
    game = game.replace(transitions=0.8 * game.transitions, termination=np.full(game.shape, 0.2), discount=1)
    near = game.replace(discount=1 - 1e-9)
    assert solve(near).values / (1 - near.discount) == pytest.approx(solve(game).values, rel=1e-6)


@pytest.mark.parametrize("seed", [13, 21, 57])
def test_a_discount_near_1_is_solved_where_play_can_avoid_the_end(seed):
    game = random_game(seed, states=5, actions=(3, 3), discount=1 - 1e-9, ends=True)
    assert solve(game.replace(rewards=game.rewards + 1)).gap < 1e-6


@pytest.mark.parametrize("seed", range(4))
def test_each_players_units_change_no_strategy(seed):
    game = random_game(seed, states=8, actions=(3, 3))
    other = game.replace(rewards=game.rewards * [1e-9, 1e9])
    assert np.hstack(solve(other).policy) == pytest.approx(np.hstack(solve(game).policy), abs=1e-6)


def test_a_game_that_is_zero_sum_only_up_to_rounding_is_certified_as_given():
    game = load("garnet", states=60)
    rounded = game.replace(rewards=(game.rewards + np.array([0, 1 / 3])).round(6))
    solution = solve(rounded, tolerance=1e-12)
    assert rounded.kind == "zero-sum" and sg_env.nash_gap(rounded, solution.policy).worst <= 1e-12
    assert solution.values[0] == pytest.approx(solve(game).values[0], abs=1e-5)


@pytest.mark.parametrize(("coupling", "kind"), [(-1, "zero-sum"), (1, "team")])
def test_a_given_coupling_makes_values_continuous_in_the_rewards(coupling, kind):
    game = load("garnet", kind=kind, states=5)
    rewards = game.rewards.copy()
    rewards[0, 0, 0, 0] += 1e-3
    nudged = solve(game.replace(rewards=rewards), 1.0, coupling=coupling)
    assert nudged.game.kind == "general"
    assert nudged.values == pytest.approx(solve(game, 1.0).values, abs=1e-3)


@pytest.mark.parametrize(("states", "limit"), [(6_000, "bulk"), (120_000, "100,000")])
def test_a_large_tangle_is_refused(states, limit):
    with pytest.raises(GameError, match=f"too large.*{limit}"):
        solve(load("garnet", states=states, kind="general"))


def test_a_start_that_is_an_equilibrium_is_kept():
    game = load("prisoners-dilemma:memory=1")
    grim = [np.array([[1.0, 0], [0, 1], [0, 1], [0, 1]])] * 2
    assert np.array_equal(solve(game, start=grim).policy, grim)


@pytest.mark.parametrize(("start", "stag"), [(0.97, 1), (0.72, 0.75), (0.1, 0)])
def test_a_start_leads_to_the_nearest_equilibrium_even_if_it_is_unstable(start, stag):
    solution = solve("stag-hunt", start=[[start, 1 - start]] * 2)
    assert [table[0, 0] for table in solution.policy] == pytest.approx([stag, stag])


@pytest.mark.parametrize("seed", range(5))
def test_a_blurred_equilibrium_is_polished_back(seed):
    game = random_game(seed, states=10, actions=(3, 3))
    solution = solve(game, start=random_policy(game, seed))
    blurred = [
        0.98 * table + 0.02 * noise for table, noise in zip(solution.policy, random_policy(game, 9), strict=True)
    ]
    assert solve(game, start=blurred).values == pytest.approx(solution.values)
    assert_no_better_response(game, solution)
