import copy
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given
from hypothesis import strategies as st
from reference import games, random_game

import sg_env
from sg_core.errors import InputError
from sg_env import sampling

BOTH = {"player_0": 0, "player_1": 0}


def play(env, steps, seed=0):
    """Everything returned under random actions, restarts included."""
    rng, results = np.random.default_rng(seed), []
    for _ in range(steps):
        if not env.agents:
            results.append(env.reset())
        results.append(env.step({agent: rng.integers(env.action_space(agent).n) for agent in env.agents}))
    return tuple(results)


def started(*arguments, seed=0, **options):
    env = sg_env.parallel_env(*arguments, **options)
    env.reset(seed=seed)
    return env


def masked_game():
    """One state; player_0 may not play 0, and player_1 has fewer actions."""
    rewards = np.arange(12.0).reshape(1, 3, 2, 2)
    return sg_env.StochasticGame(rewards, np.ones((1, 3, 2, 1)), 0.5, legal=[[[0, 1, 1]], [[1, 1]]])


@given(games(), st.integers(0, 100), st.sampled_from([1, 3, None]))
def test_play_is_the_samplers_draw_for_draw(game, seed, max_cycles):
    env = sg_env.parallel_env(game, 0.5, max_cycles, "index")
    sampler, stream = sampling.make_sampler(game, 0.5), sampling.env_stream(seed)
    rng, expected = np.random.default_rng(0), np.empty(game.num_players)
    for step in range(25):
        if not env.agents:
            state, age = sampling.draw_start(sampler, stream), 0
            assert env.reset(seed=None if step else seed)[0] == dict.fromkeys(env.agents, state)
        actions = np.array([rng.choice(np.flatnonzero(legal[state])) for legal in game.legal])
        outcome, age = sampling.draw_step(sampler, stream, state, actions, expected), age + 1
        ended = outcome == game.num_states
        state, cut = state if ended else outcome, age == max_cycles and not ended
        observations, rewards, terminated, truncated, infos = env.step(dict(zip(env.agents, actions, strict=True)))
        assert list(rewards.values()) == expected.tolist()
        assert bool(env.agents) != (ended or cut)
        for agent in env.possible_agents:
            assert (observations[agent], terminated[agent], truncated[agent]) == (state, ended, cut)
            assert (infos[agent]["state"], infos[agent]["TimeLimit.truncated"]) == (state, cut)
            assert infos[agent]["joint_action"].tolist() == actions.tolist()


def test_every_env_pays_the_right_player_in_a_2x3x4_game():
    rewards = np.arange(72.0).reshape(1, 2, 3, 4, 3)
    game = sg_env.StochasticGame(rewards, np.ones((1, 2, 3, 4, 1)), 0.5)
    joints = list(np.ndindex(2, 3, 4))
    parallel, aec, vector = started(game), sg_env.env(game), sg_env.vector_env(game, len(joints))
    aec.reset()
    vector.reset()
    assert vector.step(joints)[1].tolist() == rewards.reshape(-1, 3).tolist()
    for joint in joints:
        expected = rewards[0][joint].tolist()
        assert list(parallel.step(dict(zip(parallel.agents, joint, strict=True)))[1].values()) == expected
        for action in joint:
            aec.step(action)
        assert list(aec.rewards.values()) == expected
        seat = sg_env.gym_env(game, 1, [np.eye(2)[[joint[0]]], np.eye(4)[[joint[2]]]])
        seat.reset()
        assert seat.step(joint[1])[1] == expected[1]


def test_the_default_types():
    env = sg_env.parallel_env("garnet")
    observations, infos = env.reset(seed=0, options={"unknown": 1})
    assert infos == {"player_0": {}, "player_1": {}}
    assert observations["player_1"].dtype == np.float32
    assert observations["player_1"].tolist() == env.state().tolist() == np.eye(10)[env.state_index].tolist()
    assert set(env.step(BOTH)[4]["player_0"]) == {"joint_action", "state", "TimeLimit.truncated"}
    assert type(started("garnet", observation="index").step(BOTH)[0]["player_0"]) is np.int64
    assert (env.max_cycles, env.render_mode, env.render()) == (1000, None, None)


def test_same_info_keys_and_hidden_actions():
    for hide in (False, True):
        env = sg_env.parallel_env(masked_game(), same_info_keys=True, hide_actions=hide)
        at_reset, at_step = env.reset()[1]["player_0"], env.step(BOTH)[4]["player_0"]
        assert at_reset.keys() == at_step.keys()
        assert ("joint_action" in at_step) != hide


def test_nothing_returned_is_shared_or_reused():
    env, twin = (started(random_game(0, masks=True), 0.5, 3) for _ in range(2))
    for _ in range(3):
        result = env.step(BOTH)
        assert data_equivalence(result, twin.step(BOTH))
        observations, *_, infos = result
        for agent in BOTH:
            for array in (observations[agent], infos[agent]["joint_action"], infos[agent]["action_mask"]):
                assert not (array == 7).any()
                array[:] = 7
        for part in (*infos.values(), *result):
            part.clear()


def test_masked_and_padded_actions_play_the_first_legal_one():
    env = sg_env.parallel_env(masked_game(), pad_actions=True)
    assert env.action_space("player_1").n == 3
    masks = [info["action_mask"] for info in env.reset()[1].values()]
    assert [mask.tolist() for mask in masks] == [[0, 1, 1], [1, 1, 0]]
    assert masks[0].dtype == np.int8
    _, rewards, _, _, infos = env.step({"player_0": 0, "player_1": 2})
    assert infos["player_0"]["joint_action"].tolist() == [1, 0]
    assert rewards == {"player_0": 4.0, "player_1": 5.0}


@pytest.mark.parametrize("action", [1, True, np.uint8(1), np.int32(1), np.uint64(1), np.array(1)])
def test_any_integer_is_an_action(action):
    assert started("rps").step(BOTH | {"player_1": action})[4]["player_0"]["joint_action"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"player_0": 1, "player_1": 2}, "player_1 must be from 0 to 1, not 2"),
        ({"player_0": -1, "player_1": 0}, "player_0 must be from 0 to 2, not -1"),
        ({"player_0": 2**64 + 1, "player_1": 0}, "from 0 to 2"),
        ({"player_0": 1.0, "player_1": 0}, "must be an integer"),
        ({"player_0": 1, "player_1": "1"}, "must be an integer"),
        ({"player_0": 1, "player_1": np.array([0, 1])}, "must be an integer"),
        ({"player_0": 0, "player_1": 0}, r"Action 0 of player_0 is illegal in state 0; the legal actions are \[1, 2\]"),
        ({"player_0": 1}, "an action for each of"),
        ([1, 0], "takes a dict"),
        (np.array([1, 0]), "takes a dict"),
    ],
)
def test_a_refused_action_changes_nothing(actions, message):
    env, twin = (started(masked_game(), 1.0, 1, strict=True) for _ in range(2))
    with pytest.raises(InputError, match=message):
        env.step(actions)
    legal = {"player_0": 2, "player_1": 1}
    assert data_equivalence(env.step(legal), twin.step(legal))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observation": "one-hot"}, "Did you mean 'onehot'"),
        ({"render_mode": "rgb"}, "Unknown render_mode"),
        ({"max_cycles": 0}, "at least 1"),
        ({"max_cycle": 5}, "Did you mean 'max_cycles'"),
        ({"noise": -1}, "at least 0"),
        ({"seed": 0}, r"reset\(seed="),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        sg_env.parallel_env("garnet", **options)


@pytest.mark.parametrize(("make", "action"), [(sg_env.parallel_env, BOTH), (sg_env.gym_env, 0)])
def test_a_step_needs_a_running_episode(make, action):
    env = make("rps")
    with pytest.raises(InputError, match=r"reset\(\) first"):
        env.step(action)
    env.max_cycles = 1
    env.reset()
    env.step(action)
    with pytest.raises(InputError, match="episode is over"):
        env.step(action)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_new_copies_differ_and_one_that_keeps_its_stream_resumes_exactly(clone):
    new = sg_env.parallel_env(random_game(1, ends=True, masks=True), 0.5, 7)
    assert not data_equivalence(play(clone(new), 5), play(clone(new), 5))
    play(new, 10)
    twin = clone(new)
    twin.keep_stream()
    assert data_equivalence(play(twin, 50), play(new, 50), exact=True)


def test_one_seed_gives_one_run_in_another_process():
    script = """
import sg_env
env, log = sg_env.parallel_env("ferguson", noise=0.5, max_cycles=4, observation="index"), []
for episode in range(20):
    log.append(env.reset(seed=None if episode else 5))
    while env.agents:
        log.append(env.step({"player_0": episode % 2, "player_1": 0}))
"""
    here = {}
    exec(script, here)
    report = "import sys; print(log, 'matplotlib' in sys.modules)"
    there = subprocess.run([sys.executable, "-c", script + report], capture_output=True, text=True, check=True)
    assert there.stdout.strip() == f"{here['log']} False"


def test_onehot_observations_of_many_states_take_little_memory():
    game = sg_env.load("garnet", states=100_000, actions=1, branching=1)
    started("rps")
    tracemalloc.start()
    observations, *_, infos = started(game).step(BOTH)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.flatnonzero(observations["player_0"]).tolist() == [infos["player_0"]["state"]]
    assert peak < 30e6


def test_the_aec_form_plays_the_same_game():
    game = random_game(2, ends=True)
    parallel, aec = started(game, 0.5, 5, seed=3), sg_env.env(game, 0.5)
    aec.max_cycles = 5
    with pytest.raises(InputError, match=r"reset\(\) first"):
        aec.step(0)
    aec.reset(seed=3)
    while parallel.agents:
        observations, rewards, terminated, truncated, infos = parallel.step({"player_0": 1, "player_1": 2})
        with pytest.raises(InputError, match="player_0 must be from 0 to 1"):
            aec.step(2)
        aec.step(1)
        aec = pickle.loads(pickle.dumps(aec))
        aec.step(2)
        agent = aec.agent_selection
        expected = observations[agent], rewards[agent], terminated[agent], truncated[agent], infos[agent]
        assert data_equivalence(aec.last(), expected)
    aec.step(None)
    aec.step(None)
    with pytest.raises(InputError, match="episode is over"):
        aec.step(0)
