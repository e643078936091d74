from types import ModuleType, SimpleNamespace

import numpy as np
import own_agents
import pytest
from reference import random_game

import sg_agents
import sg_env
from sg_agents import AgentError
from sg_agents.runner import compiled_loop
from sg_core.errors import InputError


def test_history_is_on_a_log_grid_and_ends_with_the_exact_gap():
    game = random_game(0, kind="zero-sum")
    run = sg_agents.train(game, "mfp", 1e3 + 1, noise=0.5)
    gap, last = sg_env.nash_gap(game, run.policy), run.history.iloc[-1]
    assert run.history["step"].tolist() == [100, 160, 250, 400, 630, 1000, 1001]
    assert (last["nash_gap"], last["nash_gap_from_start"]) == (gap.reachable, gap.from_start)
    assert last["value_1"] == pytest.approx(sg_env.evaluate(game, run.policy)[1] @ game.initial)
    assert [sg_env.nash_gap(game, policy).reachable for policy in run.policies] == run.history["nash_gap"].tolist()


def test_mean_rewards_are_those_since_the_row_before():
    run = sg_agents.train("rps", [own_agents.Uniform, "mfp"], 30, noise=1.0, evaluate_at=[10])
    rewards = [step[2] for step in run.agents[0].seen]
    assert run.history["mean_reward_0"].tolist() == pytest.approx([np.mean(rewards[:10]), np.mean(rewards[10:])])


def test_a_callback_sees_every_evaluation_and_can_stop_the_run():
    seen = []
    run = sg_agents.train("garnet", "mfp", 450, callback=lambda run: seen.append(run.latest))
    np.testing.assert_equal(seen, run.history.to_dict("records"))
    assert sg_agents.train("garnet", "mfp", 10**6, callback=lambda run: run.steps > 200).steps == 250
    assert sg_agents.train("garnet", "mfp", 450, callback=lambda run: run.steps).steps == 450


def test_runs_in_one_environment_do_not_replay_its_noise():
    def mean_rewards():
        agents = sg_agents.for_env(env := sg_env.parallel_env("rps", noise=1.0), "fixed")
        return [sg_agents.run(env, agents, 10).mean_rewards[0] for _ in range(3)]

    assert len(set(mean_rewards())) == 3
    assert mean_rewards() == mean_rewards()


def test_an_illegal_action_is_refused_rather_than_replaced():
    game = sg_env.load("rps").replace(legal=[[[0, 1, 1]], [[1, 1, 1]]])
    with pytest.raises(AgentError, match=r"IgnoresMasks, as player_0, returned the action 0 at step 1.*legal \[1, 2\]"):
        sg_agents.train(game, "own_agents:IgnoresMasks+mfp", 10)


def test_stop_at_ends_at_the_first_evaluation_within_the_share():
    run = sg_agents.train("garnet", "mfp", 10**7, noise=0.5, stop_at=0.05)
    within = run.history["nash_gap"] <= 0.05 * run.uniform_gap.reachable
    assert within.tolist() == [False] * (len(within) - 1) + [True]


def test_other_games_and_options_compile_nothing_new():
    sg_agents.train("garnet", "mfp", 10)
    before = len(compiled_loop._play.signatures)
    sg_agents.train(random_game(0, ends=True, masks=True), "mfp:temperature=1", 10, noise="uniform", max_cycles=None)
    assert len(compiled_loop._play.signatures) == before


@pytest.mark.parametrize("hidden", [False, True])
def test_an_agent_of_the_users_is_shown_only_its_own_side(hidden):
    game = random_game(0, ends=True)
    run = sg_agents.train(game, ["mfp-blind", "own_agents:Uniform"], 200, hide_actions=hidden)
    own = run.agents[1]
    assert (own.seat.index, own.seat.model, len(own.seen)) == (1, None, 200)
    for state, action, reward, _, _, joint in own.seen:
        assert joint is None if hidden else (reward, action) == (game.rewards[state, *joint, 1], joint[1])


def test_seats_have_streams_of_their_own():
    first, second = sg_agents.train("rps", own_agents.Uniform, 300).agents
    assert np.mean([a[1] == b[1] for a, b in zip(first.seen, second.seen, strict=True)]) < 0.45


def test_a_subclass_of_a_learner_keeps_its_overrides():
    class AlwaysRock(sg_agents.LEARNERS["mfp"]):
        def act(self, observation):
            return 0

    assert sg_agents.train("rps", [AlwaysRock, "mfp"], 2000).policy[1][0, 1] > 0.95


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        ("mpf", "Did you mean 'mfp'"),
        ("mfp:temprature=1", "Did you mean 'temperature'"),
        ("mfp:temperature=-1", "temperature must be"),
        ("mfp:temperature=hot", "temperature must be"),
        ("mfp:regulariser=tsalis", "Did you mean 'tsallis'"),
        ("mfp:0.1", "name:key=value"),
        (["mfp"] * 3, "3 agents for 2 seats"),
        ("own_agents:Unifrom", "Did you mean 'Uniform'"),
        ("own_agents:FailsWhile", "missing a required argument: 'file'"),
        (lambda seat, rng: object(), r"no method act\(\)"),
        (["mfp", own_agents.OutOfRange], "OutOfRange, as player_1, returned the action 7 at step 5"),
        (
            [own_agents.NoDistribution, "mfp"],
            "At step 100, the policy of NoDistribution, as player_0, does not sum to 1",
        ),
    ],
)
def test_a_faulty_agent_is_named(agents, message):
    with pytest.raises(InputError, match=message):
        sg_agents.train("rps", agents, 200)


@pytest.mark.parametrize(
    "options",
    [
        {"steps": 0},
        {"steps": 1.5},
        {"seed": -1},
        {"max_cycles": 0},
        {"stop_at": 0},
        {"stop_at": 0.5},
        {"evaluate_at": 5},
        {"starts": "everywhere"},
        {"max_cycles": "never"},
        {"metrics": [len]},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        sg_agents.train("rps", **options)


def test_learners_that_would_not_fit_are_refused_with_the_estimate(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2**27))
    with pytest.raises(AgentError, match=r"about 0.2 GiB for this game, and 0.1 GiB is available"):
        sg_agents.train("garnet:states=4000,actions=10", "mfp", 10)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (own_agents.OutOfRange, "action 7 at step 5"),
        (own_agents.IgnoresMasks, r"one of the legal \[1\]"),
        (own_agents.NoDistribution, "does not sum to 1"),
        (own_agents.Unseeded, "same seed"),
        (own_agents.DrawsInPolicy, "must change nothing"),
    ],
)
def test_the_contract_catches(agent, message):
    sg_agents.check_agent(own_agents.Uniform, steps=50)
    with pytest.raises(AgentError, match=message):
        sg_agents.check_agent(agent, steps=50)


def test_every_public_name_is_exported():
    public = {name for name, value in vars(sg_agents).items() if name[0] != "_" and not isinstance(value, ModuleType)}
    assert set(sg_agents.__all__) == public | {"__version__"}
