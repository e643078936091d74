"""Agents in environments that are not ours."""

import copy

import gymnasium
import numpy as np
import own_agents
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from outside_envs import Gifts, Nim, Pennies, Relay
from pettingzoo.utils.conversions import parallel_to_aec

import sg_agents
import sg_env
from sg_agents import AgentError
from sg_agents.outside.keys import count_values, form_of, observation_key, value_key

SHOWN = {
    "start": (spaces.Discrete(3, start=-7), lambda seen: seen - 7),
    "huge": (spaces.Discrete(10**15), lambda seen: seen * 10**14),
    "multi-discrete": (spaces.MultiDiscrete([2, 2]), lambda seen: divmod(seen, 2)),
    "multi-binary": (spaces.MultiBinary(3), lambda seen: np.arange(3) == seen),
    "image": (spaces.Box(0, 255, (8, 8), np.uint8), lambda seen: np.eye(8, k=seen, dtype=np.uint8)),
    "nested": (
        spaces.Dict(a=spaces.Tuple([spaces.Discrete(2), spaces.Discrete(2)]), b=spaces.MultiBinary(1)),
        lambda seen: {"b": [1], "a": divmod(seen, 2)},
    ),
}


def trained(env, agents="mfp", steps=300, discount=0.5, **options):
    seated = sg_agents.for_env(env, agents, discount=discount, **options)
    return seated, sg_agents.run(env, seated, steps)


def test_learners_find_the_value_of_a_game_that_is_not_ours():
    agents, _ = trained(Pennies(), steps=100_000, kind="zero-sum")
    played = sg_agents.run(Pennies(), {name: agent.frozen() for name, agent in agents.items()}, 10_000)
    np.testing.assert_allclose(played.mean_rewards, [2 / 3, -2 / 3], atol=0.03)
    np.testing.assert_allclose([table[2] for table in played.policy], [[1 / 3, 2 / 3]] * 2, atol=0.08)


@pytest.mark.parametrize("name", [*SHOWN, "function", "aec"])
def test_how_states_and_actions_are_written_changes_nothing(name):
    space, show = SHOWN.get(
        name, (spaces.Box(0, 1, (2,)), lambda seen: np.array([seen / 3, np.random.default_rng().random()]))
    )
    env, options = Pennies(space, show, first_action=5), {} if name in SHOWN else {"state_of": lambda seen: seen[:1]}
    agents, played = trained(parallel_to_aec(env) if name == "aec" else env, "jal", 310, **options)
    _, plain = trained(Pennies(), "jal", 310)
    assert played.mean_rewards.tolist() == plain.mean_rewards.tolist()
    assert [agents["odd"].policy_at(show(seen)).tolist() for seen in range(3)] == plain.policy[1].tolist()
    assert len(played.policy[1]) == len(played.values[1]) == 3


finite_spaces = st.recursive(
    st.one_of(
        st.builds(spaces.Discrete, st.integers(1, 3), start=st.integers(-2, 2)),
        st.builds(spaces.MultiDiscrete, st.lists(st.integers(1, 2), min_size=1, max_size=2)),
        st.builds(spaces.MultiBinary, st.integers(1, 40)),
        st.builds(spaces.Box, st.just(-1), st.just(0), st.sampled_from([(), (2, 1)]), st.just(np.int16)),
    ),
    lambda part: st.builds(spaces.Tuple, st.tuples(part, part)) | st.builds(spaces.Dict, a=part, b=part),
    max_leaves=3,
)


@given(finite_spaces)
def test_observations_have_equal_keys_only_if_they_are_equal(space):
    space.seed(0)
    samples = [space.sample() for _ in range(30)]
    flat = [tuple(spaces.flatten(space, sample)) for sample in samples]
    for keys in ([observation_key(form_of(space), sample) for sample in samples], list(map(value_key, samples))):
        assert len(set(keys)) == len(set(flat)) == len(set(zip(keys, flat, strict=True))) <= count_values(space)


@pytest.mark.parametrize(("mask_in", "discount"), [("observation", 0.9), ("info", 1)])
def test_players_who_take_turns_learn_nim(mask_in, discount):
    agents, _ = trained(Nim(mask_in), steps=8000, discount=discount, kind="zero-sum")
    for pile in (1, 2, 3, 5, 6, 7, 9, 10, 11):
        assert agents["first"].policy_at({"pile": pile}).argmax() == pile % 4 - 1
    assert agents["first"].policy_at({"pile": 2})[2] == 0
    assert agents["first"].state({"pile": 50}) == -1
    assert agents["first"].policy_at({"pile": 50, "action_mask": [1, 0, 1]}).tolist() == [0.5, 0, 0.5]


@pytest.mark.parametrize("seat", [0, 1])
def test_minimax_q_values_turns_against_the_best_reply_however_badly_the_other_plays(seat):
    agents, _ = trained(Nim(), ["minimax-q", "random"][:: 1 - 2 * seat], 20_000, kind="zero-sum")
    agent = agents[Nim.possible_agents[seat]]
    values = [agent.values()[agent.state({"pile": pile})] for pile in (3, 4, 5, 8, 9)]
    assert values == pytest.approx(0.5 * np.array([1, -1, 0.5, -0.5, 0.25]), abs=0.02)
    with pytest.raises(AgentError, match="a dict with the other's reply"):
        agent.observe({"pile": 5}, 0, 0.0, {"pile": 1}, False)


@pytest.mark.parametrize("agent", [*sorted(sg_agents.LEARNERS.keys() - {"sfp"}), own_agents.Uniform])
def test_no_agent_plays_an_illegal_action(agent):
    agents, played = trained(Nim(), agent, kind="team" if agent == "friend-q" else "zero-sum")  # Nim asserts it
    assert played.policy[0][agents["first"].state({"pile": 1})].tolist() == [1, 0, 0]


def test_an_agent_that_ignores_a_mask_is_stopped():
    env = Pennies(info={"action_mask": [0, 1]})
    with pytest.raises(AgentError, match=r"IgnoresMasks returned the action 0 in state 2.*legal \[1\]"):
        trained(env, own_agents.IgnoresMasks)
    agents = sg_agents.for_env(env, discount=0.5) | {"odd": own_agents.IgnoresMasks(None, None)}
    with pytest.raises(AgentError, match=r"IgnoresMasks, as odd, returned the action 0.*legal \[1\]"):
        sg_agents.run(env, agents, 1)


def test_an_observation_with_another_mask_is_another_state():
    agent, masks = sg_agents.for_env(Gifts(), "q", discount=0)["first"], [[1, 1, 0], [0, 1, 1]]
    for step in range(600):
        action = agent.act([1], {"action_mask": masks[step % 2]})
        assert masks[step % 2][action]
        agent.observe([1], action, action, [1], False, next_info={"action_mask": masks[1 - step % 2]})
    assert [agent.policy_at([1], {"action_mask": mask}).argmax() for mask in masks] == [1, 2]


def test_rewards_between_turns_reach_the_move_before_and_a_cut_is_not_an_end():
    agents, played = trained(Gifts(), own_agents.Uniform, 7)
    assert [step[2::2] for step in agents["first"].seen] == [(11, False)] * 3
    assert [step[2] for step in agents["second"].seen] == [11, 11, 1]
    assert (7 * played.mean_rewards).round(9).tolist() == [34, 43]
    agents, _ = trained(Gifts(), "q", 3000)
    assert [agent.values()[agent.state([1])] for agent in agents.values()] == pytest.approx([11, 11], rel=0.01)


@pytest.mark.parametrize("truncates", [False, True])
def test_agents_may_leave_early(truncates):
    agents, _ = trained(Relay(truncates), steps=3000, discount=1)
    played = sg_agents.run(Relay(truncates), {name: agent.frozen() for name, agent in agents.items()}, 600)
    assert played.mean_rewards == pytest.approx([1 / 3, 2 / 3, 1], abs=0.06)
    assert agents[2].values() == pytest.approx([3, 2, 1], abs=0.1)


def test_a_gymnasium_environment_is_learned():
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    (agent,) = sg_agents.for_env(env, discount=0.9).values()
    sg_agents.run(env, agent, 10_000)
    assert agent.values()[0] == pytest.approx(0.1 * 0.9**5, rel=0.1)
    agents, _ = trained(gymnasium.make("Blackjack-v1"), steps=4000, discount=1)
    assert agents["player_0"].policy_at((20, 10, 0)).argmax() == 0  # stick
    assert 200 < len(agents["player_0"].policy()) <= 280


def test_actions_may_be_arrays():
    env = gymnasium.wrappers.TransformAction(
        sg_env.gym_env(sg_env.repeated_game([[0], [0], [0], [1], [0], [0]], [[0]] * 6, discount=0)),
        lambda pair: 3 * (pair[0] - 1) + pair[1],
        spaces.MultiDiscrete([2, 3], start=[1, 0]),
    )
    agents, _ = trained(env, steps=500)
    assert agents["player_0"].frozen().act(np.ones(1, np.float32)).tolist() == [2, 0]


def test_wrappers_may_turn_finitely_many_observations_into_floats():
    for inner in (sg_env.gym_env("garnet:states=3"), gymnasium.make("FrozenLake-v1", desc=["SFFG"])):
        _, played = trained(
            gymnasium.wrappers.DtypeObservation(gymnasium.wrappers.FlattenObservation(inner), np.float32)
        )
        assert len(played.policy[0]) == 3


def test_a_frozen_agent_and_a_copy_leave_the_original_alone():
    agents, played = trained(Nim(), steps=20)
    frozen = {name: agent.frozen() for name, agent in agents.items()}
    after = sg_agents.run(Nim(), frozen, 300)
    sg_agents.run(Nim(), copy.deepcopy(agents), 300)
    assert agents["first"].policy().tolist() == played.policy[0].tolist()
    np.testing.assert_allclose(after.policy[0][: len(played.policy[0])], played.policy[0])
    assert len(after.policy[0]) == 11


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        (Pennies(), {"discount": None}, "needs discount="),
        (Pennies(), {"discount": 1.5}, "from 0 to 1"),
        (Pennies(spaces.Box(0, 1, (3,))), {}, "observation space of even is Box.*state_of"),
        (Pennies(spaces.Tuple([spaces.Discrete(2), spaces.Text(3)])), {}, "cannot number"),
        (Pennies(spaces.Discrete(2)), {}, "observation array.2.: it must be from 0 to 1"),
        (Pennies(spaces.MultiBinary(2)), {}, r"shape is \(\), not \(2,\)"),
        (Pennies(spaces.MultiBinary(1), lambda seen: [0.5]), {}, "does not fit in int8"),
        (Pennies(), {"state_of": lambda seen: object()}, "state_of returned a object"),
        (Pennies(info={"action_mask": [1, 1, 1]}), {}, "3 entries, for 2 actions"),
        (Pennies(), {"agents": "sfp"}, "true model"),
        (Nim(), {"max_states": 5}, "more than 5 states"),
        (Relay(), {"agents": "minimax-q", "kind": "zero-sum"}, "two players; this environment has 3"),
        (sg_env.parallel_env("jordan"), {"agents": "minimax-q", "kind": "zero-sum"}, "has 3"),
        (sg_env.parallel_env("rps"), {"discount": 1}, "rps can go on for ever"),
        (gymnasium.make("Pendulum-v1"), {"state_of": str}, "action space of player_0 is Box"),
        (gymnasium.make_vec("FrozenLake-v1"), {}, "sg_env.vector_env"),
        ("rps", {}, "PettingZoo or Gymnasium"),
    ],
)
def test_what_cannot_be_played_gets_a_clear_refusal(env, options, message):
    with pytest.raises(AgentError, match=message):
        trained(env, **options)
