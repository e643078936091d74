import json

import numpy as np
import own_agents
import pytest
from outside_envs import Nim, Pennies
from reference import random_game

import sg_agents
import sg_env
from sg_agents import AgentError
from sg_core.archives import read_archive, write_archive


def reloaded(agents, folder, *arguments, **options):
    for name, agent in agents.items():
        sg_agents.save_agent(agent, folder / f"{name}.npz")
    return {name: sg_agents.load_agent(folder / f"{name}.npz", *arguments, **options) for name in agents}


def assert_they_go_on_alike(env, agents, loaded):
    first, second = (sg_agents.run(env, each, 300, seed=1) for each in (agents, loaded))
    np.testing.assert_equal(vars(first), vars(second))


@pytest.mark.parametrize("name", sg_agents.LEARNERS)
def test_every_learner_goes_on_as_if_it_had_not_been_saved(name, tmp_path):
    env = sg_env.parallel_env(random_game(0, kind="team" if name == "friend-q" else "zero-sum", masks=True), 0.5)
    sg_agents.run(env, agents := sg_agents.for_env(env, name), 200)
    assert_they_go_on_alike(env, agents, reloaded(agents, tmp_path))


@pytest.mark.parametrize("state_of", [None, lambda seen: seen["pile"] % 4], ids=["observed", "merged"])
@pytest.mark.parametrize("frozen", [False, True])
def test_an_agent_keeps_its_numbering_of_states(state_of, frozen, tmp_path):
    env = Nim("info")
    agents = sg_agents.for_env(env, ["mfp", "minimax-q:explore=0.5"], discount=0.9, kind="zero-sum", state_of=state_of)
    sg_agents.run(env, agents, 30)
    agents = {name: agent.frozen() if frozen else agent for name, agent in agents.items()}
    assert_they_go_on_alike(env, agents, reloaded(agents, tmp_path, state_of=state_of))
    with pytest.raises(AgentError, match="state_of"):
        reloaded(agents, tmp_path, state_of=None if state_of else str)


def test_a_fixed_agent_outlives_its_policy_file(tmp_path):
    sg_agents.save_policy([[[0, 1, 0]]] * 2, path := tmp_path / "policy.npz")
    agents = sg_agents.for_env(sg_env.parallel_env("rps"), f"fixed:policy={path}")
    sg_agents.save_agent(agents["player_0"], tmp_path / "agent.npz")
    path.unlink()
    assert sg_agents.load_agent(tmp_path / "agent.npz").act(0) == 1


@sg_agents.compiled
class Counter:
    def __init__(self, seat, rng, step=1):
        self.visits, self.step = np.zeros(seat.num_states, int), step

    def act(self, state):
        return self.visits[state] % 2

    def observe(self, state, action, reward, next_state, terminated, joint_action):
        self.visits[state] += self.step

    def policy(self):
        return np.eye(2)[self.visits % 2]


def test_a_users_class_must_be_given_again(tmp_path):
    sg_agents.run(Pennies(), agents := sg_agents.for_env(Pennies(), sg_agents.spec(Counter, step=3), discount=0), 7)
    assert_they_go_on_alike(Pennies(), agents, reloaded(agents, tmp_path, Counter))
    with pytest.raises(AgentError, match="is a Counter; give load_agent that class"):
        reloaded(agents, tmp_path)
    with pytest.raises(AgentError, match="not a Uniform"):
        reloaded(sg_agents.for_env(Pennies(), own_agents.Uniform, discount=0), tmp_path)


def test_other_and_damaged_files_are_refused(tmp_path):
    sg_agents.save_policy([[[1.0]]], path := tmp_path / "agent.npz")
    with pytest.raises(AgentError, match="is a policy file"):
        sg_agents.load_agent(path)
    sg_agents.save_agent(sg_agents.for_env(sg_env.parallel_env("rps"), "q")["player_0"], path)
    arrays = read_archive(path, "agent", 1, 2**20)
    described = json.loads(arrays["description"].item())
    for version, changes, message in [
        (2, {}, "version 2"),
        (1, {"description": "{"}, "not a sound agent file"),
        (1, {"description": json.dumps(described | {"learner": "os:system"})}, "give load_agent that class"),
        (1, {"agent.greedy": np.zeros(5, np.int32)}, "does not fit"),
        (1, {"legal": np.zeros((1, 3), bool)}, "an action for every state"),
    ]:
        write_archive(path, "agent", version, arrays | changes)
        with pytest.raises(AgentError, match=message):
            sg_agents.load_agent(path)
