import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sg_env
from sg_env import END


def steps_taken(game, copies):
    """How often each (state, actions, next state or END, rewards) comes up in a step of uniform play."""
    env = sg_env.vector_env(game, copies, observation="index")
    states = env.reset(seed=0)[0].tolist()
    actions = np.random.default_rng(0).integers(game.action_counts, size=(copies, game.num_players))
    following, rewards, ended, *_ = env.step(actions)
    following = [END if over else state for state, over in zip(following.tolist(), ended, strict=True)]
    return Counter(zip(states, map(tuple, actions.tolist()), following, map(tuple, rewards.tolist()), strict=True))


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_each_outcome_is_paid_its_own_rewards_as_often_as_the_rules_say(seed):
    def rules(state, actions):
        rng = np.random.default_rng([seed, state, *actions])
        paid = rng.integers(3 if actions[0] else 1, size=(5, 2)) + 0.1
        return [(0.2, [0, 1, END][rng.integers(3)], tuple(rewards)) for rewards in paid.tolist()]

    game = sg_env.from_rules(rules, {0: 0.5, 1: 0.5}, [[0, 1], [0]], 0.9)
    cells = [(state, (action, 0)) for state in (0, 1) for action in (0, 1)]
    expected = Counter((*cell, *outcome[1:]) for cell in cells for outcome in rules(*cell))
    found = steps_taken(pickle.loads(pickle.dumps(game)), 20_000)
    assert found.keys() == expected.keys()
    assert all(found[step] == pytest.approx(1000 * count, rel=0.15) for step, count in expected.items())


def test_frozen_lake_pays_1_at_the_goal_and_nothing_else():
    lake = sg_env.load("FrozenLake-v1").replace(initial=np.eye(16)[14])
    assert lake.rewards.max() == pytest.approx(1 / 3)
    assert {(following is END, paid) for *_, following, paid in steps_taken(lake, 500)} == {(False, (0,)), (True, (1,))}
    last_step = sg_env.finite_horizon(lake, 1)
    assert {step[2:] for step in steps_taken(last_step, 500)} == {(END, (0,)), (END, (1,))}


def test_goals_can_be_counted_in_soccer():
    soccer = sg_env.load("soccer").replace(initial=None)
    assert {step[-1] for step in steps_taken(soccer, 200_000)} == {(0, 0), (1, -1), (-1, 1)}


def test_new_means_drop_the_outcomes_and_a_new_mask_keeps_the_rest():
    lake = sg_env.load("FrozenLake-v1")
    assert lake.replace(rewards=2 * lake.rewards).outcomes is None
    assert lake.replace(outcomes=None).fingerprint == lake.fingerprint
    assert set(lake.replace(legal=[np.tile([1, 1, 0, 0], (16, 1))]).outcomes.cells) == {14 * 4 + 1}
    assert sg_env.load("big-match").outcomes is None


@pytest.mark.parametrize(
    ("name", "fingerprint"),
    [
        ("soccer", "652769df81bef508"),
        ("FrozenLake-v1", "00579afca360f4d3"),
        ("Taxi-v4", "eda5a573b9c0ed90"),
        ("nosde", "d53e21255a014dcb"),
        ("rps:memory=1", "4e0f114ec80455d6"),
    ],
)
def test_fingerprints_in_stored_experiments_still_match(name, fingerprint):
    assert sg_env.load(name).fingerprint.startswith(fingerprint)
