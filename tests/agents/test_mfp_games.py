"""`mfp` on games with structure: turns, bids, far goals, fines, and partners who do not learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sg_agents
import sg_env
from sg_agents.learners.parts.model import END, Model


def train(game, agents="mfp", steps=10**6, seed=0, noise=0.1, **options):
    return sg_agents.train(game, agents, steps, seed, noise, evaluate_at=[], **options)


def shares(run):
    return run.nash_gap_from_start / run.uniform_gap.from_start, run.nash_gap / run.uniform_gap.reachable


def shortfall(run):
    """The share of the way from uniform play's value to the optimum that is left."""
    game = run.game
    best, least = sg_env.solve(game).values[0], run.uniform_gap.values[0]
    return (best - sg_env.evaluate(game, run.policy)[0]) @ game.initial / ((best - least) @ game.initial)


@pytest.mark.parametrize(
    ("game", "steps"),
    [
        ("tic-tac-toe", 4 * 10**6),
        ("oshi-zumo:coins=6,squares=2", 2 * 10**6),
        ("goofspiel", 2 * 10**6),
        ("garnet:states=1,actions=30,branching=1", 2 * 10**6),
    ],
)
def test_zero_sum_games_are_learned_in_states_that_good_play_avoids(game, steps):
    from_start, worst = shares(train(game, steps=steps))
    assert from_start < 0.01
    assert worst < 0.1


@pytest.mark.parametrize("game", ["deep-sea:size=20", "doorway", "climbing"])
def test_a_team_reaches_its_optimum(game):
    assert shortfall(train(game, steps=2 * 10**6)) < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_a_crowd_learns_to_spread_out(seed):
    assert shares(train("congestion", seed=seed, noise=0.0))[1] < 0.1


@pytest.mark.parametrize("fine", [1e3, 1e9])
@pytest.mark.parametrize(("kind", "other"), [("zero-sum", 1), ("team", -1), ("general", 0)])
def test_a_fined_action_is_as_good_as_masked(kind, other, fine):
    game = sg_env.load("garnet", kind=kind, seed=2)
    rewards = game.rewards.copy()
    rewards[3, 1] = [-fine, other * fine]
    assert train(game.replace(rewards=rewards)).nash_gap < 0.01


@pytest.mark.parametrize("game", ["garnet:kind=zero-sum", "garnet:kind=team", "goofspiel:cards=3", "climbing"])
def test_a_partner_who_does_not_learn_gets_a_best_response(game):
    run = train(game, ["mfp", "random"])
    assert (sg_env.nash_gap(game, run.policy).gains[0] / run.uniform_gap.from_start) @ run.game.initial < 0.02


def test_first_beliefs_choose_among_equilibria():
    for action in range(2):
        first = [np.eye(2)[[action]]] * 2
        run = train("stag-hunt", sg_agents.spec("mfp", beliefs=first, confidence=100), 10**4)
        assert min(table[0, action] for table in run.policy) > 0.99


def test_players_who_see_the_same_steps_cover_every_joint_action_evenly():
    counts = train("garnet:states=1,actions=40,branching=1", steps=16_000).joint_frequencies * 16_000
    assert counts.min() > 2  # independent draws would leave some of the 1,600 untried


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(END, 40), st.integers(1, 3)), min_size=1, max_size=600))
def test_the_model_counts_as_a_dense_table_would(samples):
    model, counts = Model(3), np.zeros((3, 42))
    cells, outcomes, weights = np.array(samples).T
    model.record_many(cells.astype(np.uint64), outcomes.copy(), weights.astype(float))
    np.add.at(counts, (cells, outcomes), weights)
    starts, successors, chances = model.rows()
    for cell, row in enumerate(counts):
        found = np.bincount(successors[starts[cell] : starts[cell + 1]], chances[starts[cell] : starts[cell + 1]], 41)
        np.testing.assert_allclose(found * row.sum(), row[:END])
    assert model.is_sound()
