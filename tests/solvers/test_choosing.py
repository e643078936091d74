import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import random_game

import sg_env
from sg_env import GameError, equilibria, load, repeated_game, solve

CHICKEN = np.array([[0, -1], [1, -10]])


def mirrored_game(seed, states, actions):
    """States 0 and 1 mirror each other, as do 2 and 3, but for a last odd one."""
    game, mirror = random_game(seed, states, (actions, actions)), np.minimum(np.arange(states) ^ 1, states - 1)
    rewards, moves = game.rewards, game.dense_transitions()
    rewards = rewards + rewards[mirror].swapaxes(1, 2)[..., ::-1]
    return game.replace(rewards=rewards, transitions=(moves + moves[mirror].swapaxes(1, 2)[..., mirror]) / 2), mirror


@given(st.integers(0, 10**6), st.integers(1, 7), st.integers(2, 3), st.sampled_from([0, 0.05]))
def test_the_mirror_is_found(seed, states, actions, temperature):
    game, mirror = mirrored_game(seed, states, actions)
    solution = solve(game, temperature, symmetric=True)
    assert np.array_equal(solution.policy[0], solution.policy[1][mirror])
    assert np.array_equal(solution.policy, solve(game, temperature, symmetric=lambda state: mirror[state]).policy)


def test_symmetric_play_mixes_where_pure_play_is_lopsided():
    assert np.ravel(solve(repeated_game(CHICKEN, CHICKEN.T), symmetric=True).policy) == pytest.approx([0.9, 0.1] * 2)
    apart = 1 - np.eye(2)
    assert solve(repeated_game(apart, apart)).values == pytest.approx(1)
    assert solve(repeated_game(apart, apart), symmetric=True).values == pytest.approx(0.5)


def test_a_mirror_may_turn_east_into_west():
    game = load("grid-game")
    policy, turned = solve(game, symmetric=True).policy, {"east": "west", "west": "east"}
    states = [game.states.index(tuple((row, 2 - column) for row, column in pair[::-1])) for pair in game.states]
    actions = [game.actions[1].index(turned.get(move, move)) for move in game.actions[0]]
    assert np.array_equal(policy[0], policy[1][np.ix_(states, actions)])
    assert solve("soccer", symmetric=True).values == pytest.approx(solve("soccer").values, abs=1e-9)


def swapped(state, player):
    return tuple(state[{0: player, player: 0}.get(index, index)] for index in range(len(state)))


@pytest.mark.parametrize("symmetric", [True, swapped])
@pytest.mark.parametrize("spec", ["patent-race:stages=5", "quality-ladder:levels=5,efforts=3"])
def test_three_firms_play_alike_in_every_order(spec, symmetric):
    game = load(spec, players=3)
    policy = solve(game, symmetric=symmetric).policy
    for order in itertools.permutations(range(3)):
        images = [game.states.index(tuple(state[index] for index in order)) for state in game.states]
        assert np.array_equal(policy[0][images], policy[order[0]])


def test_a_game_that_is_not_symmetric_is_named():
    game, _ = mirrored_game(0, 5, 2)
    rewards = game.rewards.copy()
    rewards[:2, 0, 1] = [[-1e12, 0], [0, 0]]
    rewards[1, 1, 0], rewards[0, 1, 0] = [0, -1e12], [0, 0]
    solve(game.replace(rewards=rewards), symmetric=True)
    rewards[0, 1, 1, 0] += 1e-4
    with pytest.raises(GameError, match=r"not symmetric.*state [01]"):
        solve(game.replace(rewards=rewards), symmetric=True)
    with pytest.raises(GameError, match=r"not symmetric.*\(2, 3\) actions"):
        solve(random_game(0), symmetric=True)


@pytest.mark.parametrize(
    ("mirror", "message"),
    [(lambda state: state, "not symmetric"), (lambda state: (0, 0), "the same"), (list, "not in game.states")],
)
def test_a_wrong_mirror_is_named(mirror, message):
    with pytest.raises(GameError, match=message):
        solve("patent-race:stages=3", symmetric=mirror)


@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_coordination_game_has_an_equilibrium_for_each_set_of_actions(size):
    payoffs = np.diag(np.arange(1.0, size + 1))
    sets = [each for count in range(size) for each in itertools.combinations(payoffs.diagonal(), count + 1)]
    values = sorted((1 / sum(1 / payoff for payoff in each) for each in sets), reverse=True)
    assert [each.from_start[0] for each in equilibria(repeated_game(payoffs, payoffs))] == pytest.approx(values)


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 5))
def test_a_generic_matrix_game_has_an_odd_number_which_includes_the_solvers(seed, rows, columns):
    game = random_game(seed, 1, (rows, columns), masks=seed % 2)
    found, solution = equilibria(game), solve(game)
    assert len(found) % 2 == 1
    assert any(np.allclose(np.hstack(each.policy), np.hstack(solution.policy)) for each in found)


def test_a_continuum_gives_its_corners():
    entry = repeated_game([[0, 0], [-1, 1]], [[2, 2], [-1, 1]])  # stay out or enter; fight or share
    corners = sorted(np.hstack(each.policy)[0, [0, 2]].tolist() for each in equilibria(entry))
    assert corners == [[0, 0], [1, 0.5], [1, 1]]
    assert len(equilibria(repeated_game(CHICKEN, CHICKEN.T), symmetric=True)) == 1


def test_a_fine_hides_no_equilibrium():
    payoffs = np.array([[4, 0, 0], [3, 3, 0], [-1e12] * 3])
    found = equilibria(repeated_game(payoffs, payoffs.T))
    assert sorted(each.policy[0][0, 0] for each in found) == pytest.approx([0, 0.75, 1])


def test_three_players_who_must_agree_have_three_equilibria():
    agree = np.zeros((2, 2, 2))
    agree[0, 0, 0], agree[1, 1, 1] = 1, 4
    found = equilibria(repeated_game(agree, agree, agree), tries=60)
    assert sorted(each.policy[0][0, 0] for each in found) == pytest.approx([0, 2 / 3, 1])


def test_alternating_prices_has_a_kinked_demand_equilibrium_and_a_price_cycle():
    game = load("alternating-prices")
    found = equilibria(game, tries=16)
    shares = [sg_env.long_run(game, each.policy).shares for each in found]
    prices = [{game.states[state][1] for state in np.flatnonzero(each > 1e-9)} for each in shares]
    assert prices[0] == {0.5} and found[0].from_start.mean() == pytest.approx(0.124, abs=1e-3)
    assert any(len(each) >= 5 for each in prices)
    assert len({np.hstack(each.policy).round(4).tobytes() for each in found}) == len(found)
