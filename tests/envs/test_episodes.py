"""Where episodes start, when they are cut, and the random streams of copies, in every environment."""

import copy
import pickle
from collections import Counter

import numpy as np
import pytest
from reference import random_game

import sg_env
from sg_core.errors import InputError

BOTH = {"player_0": 0, "player_1": 0}
MAKERS = [
    sg_env.parallel_env,
    sg_env.env,
    sg_env.gym_env,
    lambda game, **options: sg_env.vector_env(game, 1, **options),
]
every_env = pytest.mark.parametrize("make", MAKERS, ids=["parallel", "aec", "gym", "vector"])


def corridor(length, start=0, discount=0.9):
    """Two players walk on, are paid 1 a step, and end at the last state."""
    moves = np.eye(length, k=1)[:, None, None]
    ends, initial = 1 - moves.sum(axis=-1), np.arange(length) == start
    return sg_env.StochasticGame(np.ones((length, 1, 1, 2)), moves, discount, termination=ends, initial=initial)


def first_state(env, **arguments):
    returned = env.reset(**arguments)
    observed = env.observe("player_0") if returned is None else returned[0]
    return int(np.ravel(observed["player_0"] if isinstance(observed, dict) else observed)[0])


def step(env):
    """The first player's reward, terminated and truncated, when all play action 0."""
    if hasattr(env, "agent_iter"):
        env.step(0)
        env.step(0)
        return env.last()[1:4]
    if hasattr(env, "observation_spaces"):
        return tuple(part["player_0"] for part in env.step(BOTH)[1:4])
    return tuple(np.ravel(part)[0] for part in env.step([[0, 0]] if hasattr(env, "num_envs") else 0)[1:4])


@every_env
def test_anywhere_is_uniform_over_the_reachable_states(make):
    env = make(corridor(5, start=1), starts="anywhere", observation="index")
    starts = [first_state(env, seed=None if episode else 0) for episode in range(2000)]
    assert np.bincount(starts) / 2000 == pytest.approx([0, 0.25, 0.25, 0.25, 0.25], abs=0.03)
    assert 0 not in starts
    assert len({first_state(pickle.loads(pickle.dumps(env)), seed=seed) for seed in range(6)}) > 1


@every_env
@pytest.mark.parametrize("discount", [0.9, 1])
def test_the_default_limit_never_hides_the_end(make, discount):
    env = make(corridor(1100, discount=discount), observation="index")
    env.reset(seed=0)
    assert [step(env) for _ in range(1100)] == [(1, False, False)] * 1099 + [(1, True, False)]


@every_env
def test_reset_starts_in_the_state_that_it_is_given(make):
    game = corridor(20).replace(states=[("cell", n) for n in range(20)], state_labels=list("abcdefghijklmnopqrst"))
    env = make(game, observation="index")
    for state in (17, np.int8(17), "r", ("cell", 17)):
        assert first_state(env, options={"state": state}) == 17
    for state in (20, -1, 1.5, "z"):
        with pytest.raises(InputError, match="no state"):
            env.reset(options={"state": state})
    assert [step(env)[1] for _ in range(3)] == [False, False, True]
    assert first_state(env) == 0


@every_env
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_ends_its_episode_alike_and_then_draws_its_own_noise(make, clone):
    env = make("rps", noise=1.0)
    env.reset(seed=0)
    envs = [env, clone(env), clone(env), clone(clone(env))]
    assert len({step(each) for each in envs}) == 1
    for seed, distinct in ((None, 4), (1, 1), (None, 1)):
        for each in envs:
            each.reset(seed=seed)
        assert len({step(each) for each in envs}) == distinct


def test_the_opponents_in_a_copy_draw_their_own_actions():
    env = sg_env.gym_env("rps")
    env.reset(seed=0)
    twins = copy.deepcopy(env), copy.deepcopy(env)
    first, second = ([twin.reset() and twin.step(0)[1] for _ in range(30)] for twin in twins)
    assert first != second


@pytest.mark.parametrize("same_info_keys", [False, True])
def test_reset_infos_laid_over_the_last_steps_keep_a_truncation(same_info_keys):
    for length, cut in ((2, False), (3, True)):
        env = sg_env.parallel_env(corridor(length), max_cycles=2, same_info_keys=same_info_keys)
        env.reset(seed=0)
        env.step(BOTH)
        assert (env.step(BOTH)[4]["player_0"] | env.reset()[1]["player_0"])["TimeLimit.truncated"] == cut


@pytest.mark.parametrize(("masks", "pad"), [(False, False), (False, True), (True, False), (True, True)])
def test_action_masks_are_the_games(masks, pad):
    game = random_game(0, masks=masks)
    for state in range(game.num_states):
        legal = [np.pad(own[state], (0, 3 - own.shape[1])).tolist() for own in game.legal]
        parallel, aec, seat, vector = envs = [make(game, pad_actions=pad) for make in MAKERS]
        for env in envs:
            env.reset(options={"state": state})
        own = legal[0][: 3 if pad else 2]
        assert [mask.tolist() for mask in parallel.action_masks().values()] == [own, legal[1]]
        assert aec.action_masks().tolist() == seat.action_masks().tolist() == own
        assert vector.action_masks().tolist() == [legal]


@every_env
def test_a_reward_that_depends_on_the_outcome_is_paid_as_it_falls(make):
    def toss(state, actions):
        return [(0.25, "heads", (4, -4)), (0.5, "tails", (0, 0)), (0.25, sg_env.END, (-1, 1))]

    env = make(sg_env.from_rules(toss, "heads", [["toss"]] * 2, 1), observation="index")
    paid = Counter((first_state(env, seed=seed), *step(env))[1:3] for seed in range(1000))
    assert paid == pytest.approx({(4, False): 250, (0, False): 500, (-1, True): 250}, abs=50)
