"""What holds for each entry of the registry."""

import copy
import pickle

import numpy as np
import pytest
from reference import random_game

import sg_agents
import sg_env
from sg_agents import LEARNERS, AgentError
from sg_agents.runner import checkpoint
from sg_agents.runner.training import Training

every_learner = pytest.mark.parametrize("name", LEARNERS)
learning = pytest.mark.parametrize("name", [name for name, learner in LEARNERS.items() if learner.sees != "nothing"])


def game_for(name, **options):
    return random_game(1, kind=LEARNERS[name].games[0], **{"ends": True, "masks": True} | options)


def assert_same(policy, other):
    for table, other_table in zip(policy, other, strict=True):
        np.testing.assert_array_equal(table, other_table)


def python_loop_policy(game, agents, steps, seed, **options):
    env = sg_env.parallel_env(game, **options)
    return sg_agents.run(env, sg_agents.for_env(env, agents, seed), steps, seed).policy


@every_learner
def test_keeps_the_contract(name):
    assert sg_agents.check_agent(name, steps=150) is None


@every_learner
def test_both_loops_give_one_policy_however_often_it_is_evaluated(name):
    game, options = game_for(name), {"noise": 0.5, "max_cycles": 7}
    expected = python_loop_policy(game, name, 3000, 4, **options)
    assert_same(sg_agents.train(game, name, 3000, 4, **options).policy, expected)
    assert_same(sg_agents.train(game, name, 3000, 4, **options, evaluate_at=[1, 2, 1777]).policy, expected)


def test_both_loops_agree_on_a_mixed_line_up_of_three_whose_model_has_to_grow():
    game, agents = random_game(2, states=30, actions=(2, 3, 2)), ["mfp", "q", "mfp-blind"]
    run = sg_agents.train(game, agents, 6000, 0, 0.3, max_cycles=None)
    assert len(run.agents[0].model.edges) > 1024
    assert_same(run.policy, python_loop_policy(game, agents, 6000, 0, noise=0.3, max_cycles=None))


@every_learner
def test_a_checkpoint_resumes_bit_for_bit(name):
    game = game_for(name, states=25)
    first, second = Training(game, name, noise=0.5), Training(game, name, noise=0.5)
    first.advance(12_345)
    checkpoint.restore(second, copy.deepcopy(checkpoint.snapshot(first)))
    second.advance(20_000)
    unbroken = sg_agents.train(game, name, 20_000, noise=0.5)
    assert_same(second.result().policy, unbroken.policy)
    assert second.result().history.equals(unbroken.history)


@every_learner
def test_a_pickled_learner_plays_on_identically(name):
    env = sg_env.parallel_env(game_for(name), noise=0.5)
    agents = sg_agents.for_env(env, name)
    sg_agents.run(env, agents, 200)
    copies = pickle.loads(pickle.dumps(agents))
    assert_same(sg_agents.run(env, copies, 200, seed=1).policy, sg_agents.run(env, agents, 200, seed=1).policy)


@every_learner
def test_hidden_actions_change_nothing_or_are_refused(name):
    game = game_for(name)
    if LEARNERS[name].sees in ("joint", "model"):
        with pytest.raises(AgentError, match="mfp-blind"):
            sg_agents.train(game, name, 10, hide_actions=True)
        with pytest.raises(AgentError, match="mfp-blind"):
            sg_agents.for_env(sg_env.parallel_env(game, hide_actions=True), name)
    else:
        assert_same(sg_agents.train(game, name, 500, hide_actions=True).policy, sg_agents.train(game, name, 500).policy)


@learning
@pytest.mark.parametrize(("termination", "value"), [(0.0, 1.0), (0.5, 0.5 / 0.75)])
def test_termination_cuts_the_value_and_truncation_does_not(name, termination, value):
    signs = [1, 1] if LEARNERS[name].games == ("team",) else [1, -1]
    ends = np.full((1, 1, 1), termination)
    game = sg_env.StochasticGame(np.reshape(signs, (1, 1, 1, 2)), 1 - ends[..., None], 0.5, termination=ends)
    run = sg_agents.train(game, name, 50_000, max_cycles=2)
    np.testing.assert_allclose(run.values[:, 0], value * np.array(signs), atol=0.02)


@learning
def test_finds_the_saddle_point_or_optimum_among_legal_actions_with_negative_rewards(name):
    # The illegal first row would be best; among the rest, (1, 1) is dominant for both.
    payoffs = np.array([[9.0, 9.0], [-3.0, -4.0], [-6.0, -7.0]])
    team = LEARNERS[name].games == ("team",)
    rewards = np.stack([payoffs[:, ::-1]] * 2 if team else [payoffs, -10 - payoffs], axis=-1)[None]
    game = sg_env.StochasticGame(rewards, np.ones((1, 3, 2, 1)), 0.5, legal=[[[0, 1, 1]], [[1, 1]]])
    policy = sg_agents.train(game, f"{name}:temperature=0.3" if name == "mfp-paper" else name, 10**5, noise=0.1).policy
    assert policy[0][0, 0] == 0
    assert min(policy[0][0, 1], policy[1][0, 1]) > 0.94


@pytest.mark.parametrize(
    "name", ["mfp", "mfp-blind", "q", "wolf-phc", "decentralized-q", "minimax-q", "jal", "npg", "regret-matching"]
)
@pytest.mark.parametrize(("scale", "shift"), [(2.0**20, 0), (2.0**-20, 0), (1, 1e6)])
def test_play_ignores_the_rewards_units_and_origin(name, scale, shift):
    game = game_for(name, ends=not shift)
    moved = game.replace(rewards=scale * game.rewards + shift)
    runs = sg_agents.train(game, name, 2000, noise=0.5), sg_agents.train(moved, name, 2000, noise=0.5 * scale)
    np.testing.assert_allclose(np.hstack(runs[1].policy), np.hstack(runs[0].policy), atol=1e-5)
    np.testing.assert_allclose((runs[1].values - shift) / scale, runs[0].values, atol=1e-5)


@learning
def test_ties_do_not_favour_the_first_action(name):
    rewards = np.ones((1, 2, 2, 2)) if name == "friend-q" else np.ones((1, 2, 1, 1)) * [[1, -1], [0, 0]]
    game = sg_env.StochasticGame(rewards, np.ones((1, 2, 2, 1)), 0)
    first = np.mean([sg_agents.train(game, name, 300, seed, evaluate_at=[]).policy[0][0, 0] for seed in range(40)])
    assert first == 1 if name == "friend-q" else 0.25 < first < 0.75


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda agent: agent.act(4), "state 4"),
        (lambda agent: agent.act(-1), "state -1"),
        (lambda agent: agent.act(1.0), "state 1.0"),
        (lambda agent: agent.act(np.zeros(4)), "one-hot"),
        (lambda agent: agent.act(np.eye(5)[0]), "one-hot vector of length 4"),
        (lambda agent: agent.observe(0, 0, np.nan, 0, False, [0, 0]), "reward nan"),
        (lambda agent: agent.observe(0, 0, 0.0, 9, False, [0, 0]), "state 9"),
        (lambda agent: agent.observe(0, 0, 0.0, 0, False, [0, 3]), "action 3"),
        (lambda agent: agent.observe(0, 0, 0.0, 0, False, [0]), "joint action of 2"),
        (lambda agent: agent.observe(0, 0, 0.0, 0, False, None), "mfp-blind"),
    ],
)
def test_bad_input_never_reaches_a_kernel(call, message):
    agent = sg_agents.for_env(sg_env.parallel_env(random_game(0)))["player_0"]
    with pytest.raises(AgentError, match=message):
        call(agent)
    assert np.isnan(agent.values()).all()


@every_learner
def test_a_frozen_learner_plays_its_policy_and_learns_nothing(name):
    game = game_for(name)
    run = sg_agents.train(game, name, 2000, noise=0.5)
    again = sg_agents.train(game, [agent.frozen() for agent in run.agents], 20_000, noise=0.5)
    np.testing.assert_allclose(np.hstack(again.policy), np.hstack(run.policy), atol=1e-12)
    expected = run.policy[0][:, :, None] * run.policy[1][:, None, :]
    np.testing.assert_allclose(again.joint_frequencies, expected, atol=0.05)


@every_learner
def test_the_current_policy_is_what_is_played(name):
    agent = sg_agents.train(game_for(name), name, 2000, noise=0.5).agents[1]
    agent.act_many(np.arange(4))  # which may settle a response that was due
    played = np.eye(3)[agent.act_many(np.repeat(np.arange(4), 5000))].reshape(4, 5000, 3).mean(axis=1)
    np.testing.assert_allclose(played, agent.current_policy(), atol=0.03)


@learning
def test_a_game_that_always_ends_is_learned_at_discount_1(name):
    signs = [1, 1] if LEARNERS[name].games == ("team",) else [1, -1]

    def rules(state, joint):  # going on costs 1 twice, and then pays 5
        if state == 2 or joint[0] == "stop":
            return [(1.0, sg_env.END, [5 * sign * (state == 2) for sign in signs])]
        return [(1.0, state + 1, [-sign for sign in signs])]

    game = sg_env.from_rules(rules, 0, [["stop", "on"], ["wait"]], 1)
    run = sg_agents.train(game, f"{name}:temperature=0.5" if name == "mfp-paper" else name, 10**5, noise=0.1)
    assert run.latest["value_0"] > 2.7
    assert run.values[0, 0] == pytest.approx(3, abs=0.4)


@pytest.mark.parametrize(
    ("name", "parameter"),
    [("wolf-phc", "policy"), ("npg", "policy"), ("jal", "beliefs"), ("sfp", "beliefs")],
)
@pytest.mark.parametrize("favoured", [0, 1])
def test_where_a_learner_starts_decides_which_of_two_equilibria_it_reaches(name, parameter, favoured):
    game, start = sg_env.repeated_game(np.eye(2), np.eye(2), discount=0.0), [0.02 + 0.96 * np.eye(2)[[favoured]]] * 2
    agents = sg_agents.spec(
        name,
        **{parameter: start},
        **{"jal": {"confidence": 100}, "wolf-phc": {"winning": 0.1, "losing": 0.2}}.get(name, {}),
    )
    assert all(sg_agents.train(game, agents, 10**4, seed).policy[0][0, favoured] > 0.9 for seed in range(5))
