import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers
from hypothesis import given
from hypothesis import strategies as st
from reference import games, random_game

import sg_env
from sg_core.errors import InputError


@given(games(), st.sampled_from(["onehot", "index"]), st.booleans())
def test_one_copy_plays_as_the_parallel_env(game, observation, pad):
    options = {"noise": 0.5, "max_cycles": 4, "observation": observation, "pad_actions": pad}
    vector, env = sg_env.vector_env(game, 1, **options), sg_env.parallel_env(game, **options)
    assert np.array_equal(vector.reset(seed=1)[0][0], env.reset(seed=1)[0]["player_0"])
    vector.action_space.seed(0)
    for _ in range(15):
        actions = vector.action_space.sample()
        observations, rewards, terminated, truncated, info = vector.step(actions)
        seen, paid, ended, cut, infos = env.step(dict(zip(env.agents, actions[0], strict=True)))
        assert observations in vector.observation_space
        assert rewards[0].tolist() == list(paid.values())
        assert (terminated[0], truncated[0]) == (ended["player_0"], cut["player_0"])
        assert np.array_equal(info["joint_action"][0], infos["player_0"]["joint_action"])
        assert ("final_obs" in info) == (not env.agents)
        if not env.agents:
            assert np.array_equal(info["final_obs"][0], seen["player_0"])
            assert info["final_info"]["state"][0] == infos["player_0"]["state"]
            seen, infos = env.reset()
        assert np.array_equal(observations[0], seen["player_0"])
        for player, own in enumerate(infos.values()):
            if "action_mask" in own:
                assert np.array_equal(
                    np.flatnonzero(info["action_mask"][0, player]), np.flatnonzero(own["action_mask"])
                )


def test_copies_follow_the_games_chances_independently():
    game, copies = random_game(3, ends=True), 100_000
    env = sg_env.vector_env(game, copies, noise=2.0, observation="index")
    before, _ = env.reset(seed=0)
    after, rewards, terminated, truncated, info = env.step(np.tile([1, 2], (copies, 1)))
    outcomes = np.where(terminated, game.num_states, info["final_obs"])
    chances = np.column_stack([game.dense_transitions()[:, 1, 2], game.termination[:, 1, 2]]) * game.initial[:, None]
    assert np.bincount(before * 5 + outcomes, minlength=20) / copies == pytest.approx(chances.ravel(), abs=0.006)
    assert np.bincount(after[terminated]) / terminated.sum() == pytest.approx(game.initial, abs=0.03)
    noise = rewards - game.rewards[before, 1, 2]
    assert np.cov(noise.reshape(-1, 4).T) == pytest.approx(4 * np.eye(4), abs=0.1)
    assert info["_final_obs"].tolist() == terminated.tolist()
    assert not truncated.any()


def test_each_copy_counts_its_own_steps():
    env = sg_env.vector_env(random_game(3, ends=True), 50, max_cycles=3)
    assert env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    env.reset(seed=0)
    ages = np.zeros(50)
    for _ in range(20):
        _, _, terminated, truncated, _ = env.step(np.ones((50, 2), np.uint8))
        ages += 1
        assert truncated.tolist() == ((ages == 3) & ~terminated).tolist()
        ages[terminated | truncated] = 0


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([[0, 0], [0, 3]], "player_1 in copy 1 must be from 0 to 2, not 3"),
        ([[0, 0], [-1, 0]], "player_0 in copy 1 must be from 0 to 2, not -1"),
        (np.full((2, 2), 2**64 - 1, np.uint64), "from 0 to 2"),
        ([[0, 0], [2, 0]], "Action 2 of player_0 in copy 1 is illegal"),
        ([[0, 0.5], [0, 0]], "must be integers"),
        ([0, 0], r"shape \(2, 2\)"),
        ([[0, 0], [0]], r"shape \(2, 2\)"),
    ],
)
def test_a_refused_action_changes_nothing(actions, message):
    env = sg_env.vector_env(random_game(0), 2, 0.5, strict=True, pad_actions=True)
    env.reset(seed=0)
    twin = pickle.loads(pickle.dumps(env))
    with pytest.raises(InputError, match=message):
        env.step(actions)
    assert data_equivalence(env.step([[1, 1]] * 2), twin.step([[1, 1]] * 2), exact=True)


def test_arrays_belong_to_the_caller():
    env, twin = (sg_env.vector_env(random_game(0, masks=True), 6, observation="index") for _ in range(2))
    env.reset(seed=0)[0][:] = 0
    twin.reset(seed=0)
    actions = np.asfortranarray(np.tile([1, 2], (6, 1)))
    actions.setflags(write=False)
    for _ in range(3):
        *arrays, info = result = env.step(actions)
        assert data_equivalence(result, twin.step(actions.tolist()))
        for array in (*arrays, *info.values()):
            array[:] = 0


def test_hidden_actions_are_in_no_info():
    env = sg_env.vector_env("rps", 2, max_cycles=1, hide_actions=True, same_info_keys=True)
    assert env.reset()[1].keys() == {"state"}
    assert "joint_action" not in repr(env.step([[0, 1]] * 2)[4])


def test_gymnasium_can_split_the_infos():
    env = wrappers.DictInfoToList(sg_env.vector_env("rps", 2, max_cycles=1))
    env.reset()
    infos = env.step([[0, 1], [2, 0]])[4]
    assert [info["final_info"]["joint_action"].tolist() for info in infos] == [[0, 1], [2, 0]]


def test_misuse_is_refused():
    with pytest.raises(InputError, match=r"reset\(\) first"):
        sg_env.vector_env("rps", 1).step([[0, 0]])
    with pytest.raises(InputError, match="num_envs"):
        sg_env.vector_env("rps", 0)
    with pytest.raises(InputError, match="observation='index'"):
        sg_env.vector_env("garnet:states=1000", 10**6)
    with pytest.raises(InputError, match="400,000,000; the limit"):
        sg_env.vector_env("rps", 2 * 10**8)
    with pytest.raises(InputError, match="Did you mean 'NextStep'"):
        sg_env.vector_env("rps", autoreset_mode="next-step")
    env = sg_env.vector_env("rps", 2)
    for arguments, message in [
        ({"seed": [1]}, "1 seeds for 2 copies"),
        ({"seed": [1, -1]}, "seed must be"),
        ({"options": {"reset_mask": [0, 1]}}, "2 booleans"),
        ({"options": {"reset_mask": [False, True]}}, "first reset"),
        ({"options": {"state": [0, 1]}}, "no state 1"),
    ]:
        with pytest.raises(InputError, match=message):
            env.reset(**arguments)


def test_copies_that_would_not_fit_the_jobs_memory_are_refused(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    with pytest.raises(InputError, match=r"needs about 1\.9 GiB"):
        sg_env.vector_env("rps", 10**7)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_list_of_seeds_plays_as_gymnasiums_own_vector_env(mode):
    game, seeds = random_game(3, actions=(3,), kind="team", ends=True), [5, 2, 9]
    options = {"noise": 0.5, "max_cycles": 3, "observation": "index"}
    ours = sg_env.vector_env(game, 3, autoreset_mode=mode, **options)
    theirs = SyncVectorEnv([lambda: sg_env.gym_env(game, **options)] * 3, autoreset_mode=mode)
    assert ours.reset(seed=seeds)[0].tolist() == theirs.reset(seed=seeds)[0].tolist()
    for actions in np.random.default_rng(0).integers(3, size=(40, 3)):
        *mine, _ = ours.step(actions[:, None])
        assert [np.ravel(part).tolist() for part in mine] == [part.tolist() for part in theirs.step(actions)[:4]]
        if mode is AutoresetMode.DISABLED and (over := mine[2] | mine[3]).any():
            with pytest.raises(InputError, match="has finished"):
                ours.step(actions[:, None])
            assert np.array_equal(*(env.reset(options={"reset_mask": over})[0] for env in (ours, theirs)))


def test_a_reset_mask_leaves_the_other_copies_alone():
    env, twin = (sg_env.vector_env("garnet", 3, 1.0, 3, "index") for _ in range(2))
    actions = np.zeros((3, 2), int)
    for each in (env, twin):
        each.reset(seed=0)
        states = each.step(actions)[0]
    options = {"reset_mask": np.array([False, True, False]), "state": [0, 7, 0]}
    assert env.reset(seed=1, options=options)[0].tolist() == [states[0], 7, states[2]]
    for _ in range(2):
        _, rewards, _, truncated, _ = env.step(actions)
        assert (rewards == twin.step(actions)[1]).all(axis=1).tolist() == [True, False, True]
    assert truncated.tolist() == [True, False, True]


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.FlattenObservation,
        wrappers.NormalizeObservation,
        lambda env: wrappers.DtypeObservation(env, np.float64),
        lambda env: wrappers.RescaleObservation(env, np.float32(-1), np.float32(1)),
        lambda env: wrappers.ReshapeObservation(env, (2, 5)),
        lambda env: wrappers.TransformObservation(env, np.sqrt),
    ],
)
def test_gymnasiums_observation_wrappers_work_with_next_step_restarts(wrap):
    ours = wrap(sg_env.vector_env("garnet:players=1,kind=team", 2, max_cycles=2, autoreset_mode="NextStep"))
    theirs = wrap(SyncVectorEnv([lambda: sg_env.gym_env(ours.unwrapped.game, max_cycles=2)] * 2))
    assert np.array_equal(ours.reset(seed=[1, 2])[0], theirs.reset(seed=[1, 2])[0])
    for _ in range(5):
        assert np.array_equal(ours.step([[0], [1]])[0], theirs.step([0, 1])[0])
