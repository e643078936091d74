import numpy as np
import pytest
from reference import random_game

import sg_agents
import sg_env
from sg_agents import AgentError


def one_shot(first, second):
    return sg_env.StochasticGame(np.stack([first, second], axis=-1)[None], np.ones((1, *np.shape(first), 1)), 0.0)


SKEWED_PENNIES = one_shot(
    [[2.0, 0.0], [0.0, 1.0]], [[-2.0, 0.0], [0.0, -1.0]]
)  # both play (1/3, 2/3); the value is 2/3


@pytest.mark.parametrize("name", ["minimax-q", "decentralized-q", "jal", "wolf-phc", "regret-matching"])
def test_the_mixed_equilibrium_of_skewed_pennies(name):
    run = sg_agents.train(SKEWED_PENNIES, name, 10**6, noise=0.2)
    np.testing.assert_allclose(np.vstack(run.policy), [[1 / 3, 2 / 3]] * 2, atol=0.03)
    np.testing.assert_allclose(run.values[:, 0], [2 / 3, -2 / 3], atol=0.05)


@pytest.mark.parametrize(
    "name", ["q", "wolf-phc", "jal", "decentralized-q", "mfp", "mfp-blind", "npg", "regret-matching"]
)
def test_a_biased_opponent_is_exploited(name):
    run = sg_agents.train(SKEWED_PENNIES, [name, sg_agents.spec("fixed", policy=[[0.6, 0.4]])], 10**5, noise=0.2)
    assert run.policy[0][0, 0] > 0.97
    assert run.values[0, 0] == pytest.approx(1.2, abs=0.05)
    np.testing.assert_array_equal(run.policy[1], [[0.6, 0.4]])


def test_minimax_q_is_safe_rather_than_exploiting():
    run = sg_agents.train(SKEWED_PENNIES, ["minimax-q", "random"], 10**4)
    np.testing.assert_allclose(run.policy[0], [[1 / 3, 2 / 3]], atol=0.01)


def test_q_with_a_constant_step_is_the_textbook_update():
    game = random_game(0, actions=(3,), ends=True)
    env, q, changed = sg_env.parallel_env(game, noise=0.5, observation="index"), np.full((4, 3), 2.0), 0
    agent = sg_agents.for_env(env, "q:step=0.15,explore=0.5,initial=2")["player_0"]
    env.reset(seed=0)
    for step in range(1, 2001):
        state = env.state_index
        action, before = agent.act(state), q[state] == q[state].max()
        _, rewards, ended, _, _ = env.step({"player_0": action})
        agent.observe(state, action, rewards["player_0"], env.state_index, ended["player_0"])
        future = 0 if ended["player_0"] else 0.9 * q[env.state_index].max()
        q[state, action] += 0.15 * (rewards["player_0"] + future - q[state, action])
        changed = step if (before != (q[state] == q[state].max())).any() else changed
        if not env.agents:
            env.reset()
    np.testing.assert_allclose(agent.action_values(), q, atol=1e-12)
    assert agent.steady_steps == 2000 - changed


@pytest.mark.parametrize(
    ("spec", "second"),
    [
        ("q:explore=0.3", 0.15),
        ("q:temperature=1", 1 / (1 + np.e)),
        ("q:explore=1,decay=1e-4", 0.5 * 2 * (1e4 / 1e5) ** 2),  # the k-th step has weight k
    ],
)
def test_q_explores_as_told(spec, second):
    game = sg_env.StochasticGame([[[1.0], [0.0]]], np.ones((1, 2, 1)), 0.0)
    assert sg_agents.train(game, f"{spec},report=average", 10**5).policy[0][0, 1] == pytest.approx(second, rel=0.1)


def test_friend_q_finds_the_best_equilibrium_of_the_climbing_game_despite_noise():
    run = sg_agents.train("climbing", "friend-q", 10**5, noise=1.0)
    assert run.latest["value_0"] == pytest.approx(11)
    np.testing.assert_allclose(run.values, 11, atol=0.1)


def test_friend_q_breaks_a_tie_the_same_way_in_every_seat():
    run = sg_agents.train(one_shot([[0.0, 1.0], [1.0, 0.0]], [[0.0, 1.0], [1.0, 0.0]]), "friend-q", 10**5)
    np.testing.assert_array_equal(np.vstack(run.policy), [[1, 0], [0, 1]])


@pytest.mark.parametrize(("name", "game"), [("minimax-q", "climbing"), ("friend-q", "rps"), ("friend-q", "shapley")])
def test_a_learner_is_refused_outside_its_class_of_games(name, game):
    with pytest.raises(AgentError, match=f"{name} is defined only for"):
        sg_agents.train(game, name, 10)


def test_a_saved_policy_plays_as_fixed(tmp_path):
    game = random_game(0, masks=True)
    policy = sg_env.solve(game).policy
    sg_agents.save_policy(policy, tmp_path / "p.npz")
    assert sg_agents.train(game, f"fixed:policy={tmp_path / 'p.npz'}", 10).nash_gap < 1e-6
    with pytest.raises(AgentError, match=r"has shape \(4, 2\), not \(1, 3\)"):
        sg_agents.train("rps", f"fixed:policy={tmp_path / 'p.npz'}", 10)


def test_random_is_uniform_over_the_legal_actions():
    game = random_game(0, masks=True)
    run = sg_agents.train(game, "random", 10)
    assert run.nash_gap == pytest.approx(sg_env.nash_gap(game, sg_env.uniform_policy(game)).worst)
    assert np.isnan(run.values).all()


def test_regret_matching_nears_a_coarse_correlated_equilibrium_where_play_cycles():
    run = sg_agents.train("shapley", "regret-matching", 10**6, noise=0.1)
    assert sg_env.correlated_gap(run.game, run.joint_frequencies).worst < 0.02


def test_npg_climbs_to_the_optimum_of_one_players_game():
    run = sg_agents.train("garnet:players=1,actions=4", "npg", 10**6, noise=0.5)
    assert run.nash_gap < 0.01 * run.uniform_gap.worst


def test_decentralized_q_moves_its_action_values_further_than_its_state_values():
    agent = sg_agents.train(SKEWED_PENNIES, "decentralized-q", 10**4, noise=0.2).agents[0]
    action, q, value = agent.act(0), agent.cells["q"].copy(), agent.state_values[0]
    expected = agent.current_policy()[0] @ q
    agent.observe(0, action, 5.0, 0, False)
    q_step = (agent.cells["q"][action] - q[action]) / (5.0 - agent.origin - q[action])
    assert q_step > 2 * (agent.state_values[0] - value) / (expected - value) > 0
