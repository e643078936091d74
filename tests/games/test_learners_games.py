"""The board and grid games, on answers that are known without them."""

import numpy as np
import pytest

import sg_env


def plain_values(game):
    return sg_env.solve(game).values @ game.initial / (1 - game.discount)


def test_tic_tac_toe_is_a_draw_that_random_play_gives_to_the_first_player():
    game = sg_env.load("tic-tac-toe", discount=1 - 1e-7)
    assert game.num_states == 5478 - 958  # all positions, less the finished ones
    assert plain_values(game) == pytest.approx([0, 0], abs=1e-6)
    random_lead = sg_env.evaluate(game, sg_env.uniform_policy(game))[0] @ game.initial / (1 - game.discount)
    assert random_lead == pytest.approx((737 - 363) / 1260, abs=1e-5)


def test_two_in_a_line_is_won_on_the_third_move():
    assert plain_values(sg_env.load("tic-tac-toe:rows=2,columns=2,line=2,prize=3"))[0] == pytest.approx(3 * 0.99**2)


@pytest.mark.parametrize("name", ["oshi-zumo:coins=7", "goofspiel", "goofspiel:cards=3,order=random"])
def test_symmetric_bidding_games_are_fair_and_punish_random_bids(name):
    game = sg_env.load(name)
    assert game.kind == "zero-sum"
    assert plain_values(game) == pytest.approx([0, 0], abs=1e-6)
    assert sg_env.nash_gap(game, sg_env.uniform_policy(game)).from_start / (1 - game.discount) > 0.3


def test_a_pursuer_catches_prey_that_stands_by_the_shortest_path():
    game = sg_env.load("pursuit:size=3,slip=0")
    standing = game.replace(legal=[game.legal[0], np.tile(np.arange(5) == 4, (game.num_states, 1))])
    assert plain_values(standing)[0] == pytest.approx(0.9**3)


def test_both_walkers_of_the_first_grid_game_take_a_shortest_path():
    game = sg_env.load("grid-game")
    together = game.replace(rewards=game.rewards.mean(axis=-1, keepdims=True) * [1, 1])
    policy = sg_env.solve(together).policy
    assert sg_env.evaluate(game, policy) @ game.initial / 0.01 == pytest.approx([100 * 0.99**3] * 2)
    assert sg_env.nash_gap(game, policy).from_start < 1e-9


def test_nobody_passes_the_doorway_alone():
    game = sg_env.load("doorway:rows=2,room=1")
    assert plain_values(game)[0] == pytest.approx(0.95**2)  # one joins the other on the plate; both enter; both leave
    alone = game.replace(legal=[np.tile(np.arange(5) == 4, (game.num_states, 1)), game.legal[1]])
    assert plain_values(alone)[0] == 0


def test_the_deep_sea_pays_one_path_in_two_to_the_size():
    game = sg_env.load("deep-sea:size=8", discount=1 - 1e-7)
    assert plain_values(game)[0] == pytest.approx(0.99, abs=1e-5)
    assert sg_env.evaluate(game, sg_env.uniform_policy(game))[0, 0] / 1e-7 == pytest.approx(2**-8 - 0.005, abs=1e-6)
