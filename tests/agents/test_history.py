"""What a run records, and when play restarts."""

import numpy as np
import own_agents
import pytest
from reference import random_game

import sg_agents
import sg_env
from sg_core.errors import InputError
from sg_env.restarts import restart_interval


def corridor(length, forward=1.0, ends=False, discount=0.99):
    """Forced steps, each of which succeeds with a chance, and then a choice in which action 1 pays."""
    transitions, rewards = np.zeros((length + 2, 2, length + 2)), np.zeros((length + 2, 2, 1))
    for state in range(length):
        transitions[state, :, state : state + 2] = 1 - forward, forward
    transitions[length:, :, -1], rewards[length, 1] = not ends, 1
    initial = np.eye(length + 2)[0]
    return sg_env.StochasticGame(rewards, transitions, discount, termination=1 - transitions.sum(-1), initial=initial)


class Cycler(own_agents.Uniform):
    """Plays each action in turn, so uniformly on average, and in step with another like it."""

    reports = "average"

    def act(self, observation):
        return len(self.seen) % self.seat.num_actions

    def current_policy(self):
        return np.eye(self.seat.num_actions)[[self.act(0)]]


@pytest.mark.parametrize("game", [corridor(1100), corridor(1100, ends=True), corridor(40, forward=0.01)])
def test_the_default_restarts_hide_no_part_of_a_game(game):
    run = sg_agents.train(game, "mfp", 2 * 10**6, evaluate_at=[])
    assert run.policy[0][-2, 1] > 0.9


def test_the_restart_interval_follows_the_game_and_the_starts():
    games = sg_env.load("soccer"), corridor(1100), corridor(40, forward=0.01), corridor(3, ends=True)
    assert list(map(restart_interval, games)) == [1000, 4 * 1101, 4 * (40 * 100 + 1), None]
    assert [restart_interval(games[1], given, "anywhere") for given in ("auto", 7, None)] == [20, 7, None]


def test_from_anywhere_both_loops_meet_far_states_at_once_and_alike():
    class InPython(sg_agents.LEARNERS["q"]):
        def act(self, observation):
            return super().act(observation)

    quick, slow = (sg_agents.train(corridor(300), agent, 250, starts="anywhere") for agent in ("q", InPython))
    assert quick.joint_counts[250:].sum() > 0
    np.testing.assert_array_equal(quick.joint_counts, slow.joint_counts)


def test_a_state_that_no_play_reaches_is_not_in_the_gap():
    game = sg_env.StochasticGame([[[0], [1]], [[0], [100]]], [[[1, 0]] * 2, [[0, 1]] * 2], 0.5, initial=[1, 0])
    assert sg_agents.train(game, "random", 10).nash_gap == pytest.approx(0.5)
    assert sg_agents.compare(game, ["random"], 10, 1)["uniform_gap"].iloc[0] == pytest.approx(0.5)


def test_at_discount_1_gaps_and_values_are_plain_sums():
    run = sg_agents.train(game := corridor(3, ends=True, discount=1), "random", 100)
    assert (run.nash_gap, run.latest["value_0"]) == pytest.approx((0.5, 0.5))
    assert sg_agents.train(game, "mfp", 10**4).nash_gap < 0.02


def test_play_that_cycles_is_told_from_its_average():
    """Both pick the same action each time, and earn 1 where independent uniform play earns a third."""
    game = sg_env.repeated_game(np.eye(3), [[1, 0, 0], [0.3, 1, 0], [0, 0, 1]])
    run = sg_agents.train(game, Cycler, 3000, evaluate_at=[])
    np.testing.assert_allclose(run.joint_frequencies[0], np.eye(3) / 3)
    assert (run.latest["value_0"], run.latest["mean_reward_0"]) == pytest.approx((1 / 3, 1))
    assert (run.latest["played_gap"], run.latest["correlated_gap"]) == pytest.approx((0, 0), abs=1e-12)
    assert run.nash_gap == pytest.approx(0.1 * 2 / 3)
    assert "player_0 earned 0.667 more a step" in run.mismatch
    assert run.history.attrs["reports"] == "average"
    assert sg_agents.train(game, "random", 3000).mismatch is None


def test_neither_a_fine_nor_a_rivals_units_hide_a_mismatch():
    rewards = np.pad(np.eye(3), (0, 1))
    rewards[3] = -1e9

    class AvoidsTheFine(Cycler):
        def act(self, observation):
            return len(self.seen) % 3

        def policy(self):
            return np.array([[1, 1, 1, 0]]) / 3

    game = sg_env.repeated_game(rewards, 1e6 * np.tile([0, 1, 3, 2], (4, 1)))
    assert "player_0 earned 0.667 more a step" in sg_agents.train(game, AvoidsTheFine, 3000, evaluate_at=[]).mismatch


def test_joint_frequencies_count_the_play_and_fall_back_on_the_policy():
    run = sg_agents.train(game := random_game(0), own_agents.Uniform, 2)
    expected = np.zeros(game.shape)
    for state, *_, joint in run.agents[0].seen:
        expected[state, *joint] += 1
    expected[~expected.any(axis=(1, 2))] = 1
    np.testing.assert_allclose(run.joint_frequencies, expected / expected.sum(axis=(1, 2), keepdims=True))


def test_metrics_see_the_run_so_far_and_keep_their_names():
    metrics = {"total_steps": lambda run: run.steps, "twice": lambda run: 2 * run.history["nash_gap"].iloc[-1]}
    history = sg_agents.train("garnet", "mfp", 500, metrics=metrics).history
    assert history["total_steps"].tolist() == history["step"].tolist()
    assert history["twice"].tolist() == (2 * history["nash_gap"]).tolist()
    for bad, message in [({"value_0": len}, "another name"), ({"x": lambda run: run.values}, "one number")]:
        with pytest.raises(InputError, match=message):
            sg_agents.train("garnet", "mfp", 10, metrics=bad)


@pytest.mark.parametrize(("game", "steps"), [("rps", 2), ("rps", 100), ("soccer", 1000)])
def test_a_short_run_is_still_a_curve(game, steps):
    assert sg_agents.train(game, "random", steps).history["step"].tolist() == [max(1, steps // 10), steps]


def test_built_agents_go_on_learning():
    first = sg_agents.train("garnet", "mfp", 10**5, noise=0.1)
    second = sg_agents.train("garnet", first.agents, 100, noise=0.1)
    assert second.agents[0] is first.agents[0]
    assert second.nash_gap < 0.3 * sg_agents.train("garnet", "mfp", 100, noise=0.1).nash_gap


def test_a_run_shows_its_policy_with_labels_as_text():
    run = sg_agents.train(sg_env.load("rps").replace(name="<b>"), "fixed:action=1", 10)
    assert run.to_frame().query("probability == 1")["action"].tolist() == ["paper"] * 2
    assert "fixed on &lt;b&gt;" in run._repr_html_()
