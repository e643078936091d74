"""Agents in our own environments."""

import pickle

import numpy as np
import own_agents
import pytest
from gymnasium.wrappers.vector import TransformReward
from outside_envs import Pennies
from reference import random_game

import sg_agents
import sg_env
from sg_agents import AgentError
from sg_agents.runner.python_loop import PythonLoop
from sg_core.errors import InputError

GAME = random_game(0, ends=True, masks=True)


@pytest.mark.parametrize("starts", ["initial", "anywhere"])
@pytest.mark.parametrize(
    "make", [sg_env.parallel_env, sg_env.env, lambda game, **options: sg_env.vector_env(game, 1, **options)]
)
def test_every_environment_gives_trains_policy(make, starts):
    env = make(GAME, noise=0.5, starts=starts)
    played = sg_agents.run(env, sg_agents.for_env(env, seed=3), 500, seed=3)
    expected = sg_agents.train(GAME, "mfp", 500, 3, 0.5, starts=starts)
    assert [table.tolist() for table in played.policy] == [table.tolist() for table in expected.policy]


def test_the_loop_counts_joint_actions_and_resumes_exactly_from_a_pickle():
    env = sg_env.parallel_env(GAME, 0.5, observation="index")
    loop = PythonLoop(env, agents := sg_agents.for_env(env, own_agents.Uniform), 0)
    loop.play(20)
    twin = pickle.loads(pickle.dumps(loop))
    for each in (loop, twin):
        each.play(200)
    counts = np.zeros(GAME.shape)
    for state, *_, joint in agents["player_0"].seen:
        counts[state, *joint] += 1
    assert loop.joint_counts.tolist() == twin.joint_counts.tolist() == counts.tolist()
    assert loop.total_rewards.tolist() == twin.total_rewards.tolist()


@pytest.mark.parametrize("mode", ["SameStep", "NextStep", "Disabled"])
def test_an_agent_sees_each_step_of_every_copy_once(mode):
    env = sg_env.vector_env(GAME, 7, max_cycles=3, autoreset_mode=mode)
    agents = sg_agents.for_env(env, ["mfp", own_agents.Uniform])
    played = sg_agents.run(TransformReward(env, lambda rewards: 2 * rewards), agents, 500)
    seen, moves = agents["player_1"].seen, GAME.dense_transitions()
    assert (len(seen), played.mean_rewards[1]) == (500, pytest.approx(np.mean([step[2] for step in seen])))
    for state, action, reward, following, terminated, joint in seen:
        assert (reward, action) == (2 * GAME.rewards[state, *joint, 1], joint[1])
        assert GAME.termination[state, *joint] if terminated else moves[state, *joint, following]


@pytest.mark.parametrize("steps", [2, 3 * 4096, 3 * 4096 + 2])
def test_the_compiled_loop_leaves_each_copy_where_stepping_it_would(steps):
    def play(env):
        return sg_agents.run(env, sg_agents.for_env(env, "fixed"), steps, seed=0).mean_rewards

    env, twin = (sg_env.vector_env(GAME, 3, 0.5, 5) for _ in range(2))
    assert play(env) == pytest.approx(play(TransformReward(twin, lambda rewards: rewards)))
    played = steps % 3 or 3  # a batch steps the third copy too
    for mine, theirs in zip(*(each.step(np.ones((3, 2), int))[:4] for each in (env, twin)), strict=True):
        assert mine[:played].tolist() == theirs[:played].tolist()


def test_many_copies_learn_an_equilibrium():
    env = sg_env.vector_env("garnet", noise=0.1)
    played = sg_agents.run(env, sg_agents.for_env(env), 2 * 10**6)
    assert sg_env.nash_gap(env.game, played.policy).worst < 0.01


def test_an_agent_learns_its_seat_of_a_gym_env():
    env = sg_env.gym_env("rps", seat=1, opponents=[[0, 1, 0]])
    agents = sg_agents.for_env(env)
    assert list(agents) == ["player_1"]
    assert sg_agents.run(env, agents, 1000).policy[0].argmax() == 2


class Forgetful(own_agents.IgnoresMasks):
    def __init__(self, seat, rng):
        """It does not keep its seat."""


@pytest.mark.parametrize("agent", ["q", Forgetful])
def test_agents_in_each_others_seats_are_refused_before_play(agent):
    for env in (sg_env.parallel_env("rps"), sg_env.env("rps"), sg_env.vector_env("rps", 2), Pennies()):
        agents = sg_agents.for_env(env, agent, discount=0.9)
        with pytest.raises(AgentError, match="was built for seat 1, not for seat 0"):
            sg_agents.run(env, dict(zip(agents, reversed(agents.values()), strict=True)))
    first, second = sg_agents.for_env(sg_env.parallel_env("rps"), agent).values()
    with pytest.raises(InputError, match="player_1 was built for seat 0"):
        sg_env.gym_env("rps", 0, first)
    with pytest.raises(AgentError, match="was built for seat 1"):
        sg_agents.train("rps", [second, "q"])


def test_an_agent_of_another_game_or_that_is_shown_too_little_is_refused():
    env = sg_env.parallel_env("rps")
    agents = sg_agents.for_env(env)
    with pytest.raises(AgentError, match=r"built for 1 states.*garnet has 10"):
        sg_agents.run(sg_env.parallel_env("garnet"), agents)
    with pytest.raises(AgentError, match="allows more actions"):
        sg_agents.run(sg_env.parallel_env(env.game.replace(legal=[[[0, 1, 1]], [[1, 1, 1]]])), agents)
    with pytest.raises(InputError, match="hide_actions"):
        sg_env.gym_env("rps", 0, agents, hide_actions=True)
    with pytest.raises(AgentError, match="two seats"):
        sg_agents.run(env, dict.fromkeys(agents, agents["player_0"]))


def test_learners_are_held_to_the_jobs_memory(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1")
    with pytest.raises(AgentError, match=r"0\.0 GiB is available"):
        sg_agents.for_env(sg_env.parallel_env("garnet:states=4000,actions=10,branching=1"))
