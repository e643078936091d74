import copy
import pickle
import time
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import games, random_game
from scipy import sparse

from sg_env import END, GameError, StochasticGame, from_rules, long_run, uniform_policy


def arguments(**changes):
    labels = {"state_labels": ["calm", "storm"], "action_labels": [["sail", "moor"], ["a", "b", "c"]]}
    return (
        {"rewards": np.zeros((2, 2, 3, 2)), "transitions": np.full((2, 2, 3, 2), 0.5), "discount": 0.9}
        | labels
        | changes
    )


def with_entry(name, index, value):
    array = arguments()[name]
    array[index] = value
    return {name: array}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (with_entry("rewards", (1, 0, 2, 1), np.nan), r"player_1 in state storm, actions \(sail, c\) is nan"),
        (with_entry("rewards", (0, 1, 0, 0), np.inf), r"state calm, actions \(moor, a\) is inf"),
        (with_entry("transitions", (1, 1, 1), [-0.5, 1.5]), r"storm, actions \(moor, b\) to state calm is -0.5"),
        (with_entry("transitions", (1, 1, 1), [np.nan, 1]), r"storm, actions \(moor, b\) to state calm is nan"),
        (with_entry("transitions", (0, 1, 2), [0.5, 0.4]), r"calm, actions \(moor, c\) sum to 0.9.*termination="),
        ({"termination": np.full((2, 2, 3), 0.1)}, "sum to 1.1"),
        ({"termination": np.full((2, 2, 3), np.nan)}, "termination in state calm"),
        ({"rewards": np.zeros((2, 2, 3))}, r"rewards has shape \(2, 2, 3\)"),
        ({"rewards": [[[1], [2, 3]]]}, "rectangular"),
        ({"rewards": np.full((2, 2, 3, 2), "1")}, "real numbers"),
        ({"transitions": np.ones((2, 3, 2, 2))}, r"needs \(2, 2, 3, 2\)"),
        ({"transitions": sparse.eye_array(2)}, r"shape \(12, 2\)"),
        *(({"discount": bad}, "discount must be") for bad in (1.01, -0.1, np.nan, "0.9", None)),
        ({"discount": [0.9, 0.8]}, "share one discount"),
        ({"rewards": np.zeros((2, 2)), "transitions": np.full((2, 2, 2), 0.5)}, r"rewards\[state, action.*from_mdp"),
        ({"rewards": np.zeros((3, 2, 3, 3))}, r"u\[state, player.*load\(sgame\)"),
        ({"rewards": np.full((2, 2, 3, 2), 1e-200)}, "Multiply the rewards"),
        ({"outcomes": ([0, 0], [0, 1], [0.5, 0.5], [[1, 0], [0, 0]])}, "calm.*do not give its mean rewards"),
        ({"outcomes": ([0, 0], [0, 2], [0.5, 0.5], [[1, 0], [-1, 0]])}, "do not give its transitions"),
        ({"outcomes": ([0], [3], [1], [[0, 0]])}, "successors must hold whole numbers from 0 to 2"),
        ({"initial": [0.5, 0.6]}, "sum to 1.1"),
        ({"initial": [1.5, -0.5]}, "initial probability of state calm"),
        ({"legal": [[[1, 1], [0, 0]], np.ones((2, 3))]}, "player_0 has no legal action in state storm"),
        ({"legal": [np.ones((2, 2))]}, "each of the 2 players"),
        ({"state_labels": ["x", "x"]}, "'x' is used more than once"),
    ],
)
def test_a_refusal_names_the_fault(changes, message):
    with pytest.raises(GameError, match=message):
        StochasticGame(**arguments(**changes))


@pytest.mark.parametrize(
    ("shape", "message"),
    [((1, *[1] * 17), "17 players.*16"), ((10**6, 10, 10), "100,000,000.*50,000,000"), ((20_000, 2, 2), "200,000,000")],
)
def test_a_game_past_a_limit_is_refused_before_it_is_allocated(shape, message):
    started = time.process_time()
    with pytest.raises(GameError, match=message):
        StochasticGame(
            np.broadcast_to(0.0, (*shape, len(shape) - 1)), np.broadcast_to(1 / shape[0], (*shape, shape[0])), 0.5
        )
    assert time.process_time() - started < 10  # allocating it would exhaust the memory instead


@pytest.mark.parametrize(
    ("second", "ends", "kind"),
    [
        (lambda first: first, False, "team"),
        (lambda first: -first, True, "zero-sum"),
        (lambda first: 1e6 - first, False, "zero-sum"),
        (lambda first: 1 - first, True, "general"),
        (lambda first: -first * (1 + 1e-6), False, "zero-sum"),
        (lambda first: first**2 / 1000 - first, False, "general"),
    ],
)
@pytest.mark.parametrize("scale", [1e-9, 1.0])
def test_kind(second, ends, kind, scale):
    game = random_game(0, ends=ends, masks=True)
    first = game.rewards[..., 0]
    assert game.replace(rewards=scale * np.stack([first, second(first)], axis=-1)).kind == kind


@given(games())
def test_sparse_input_and_copies_give_the_same_game(game):
    shuffled = sparse.coo_matrix(game.dense_transitions().reshape(game.num_cells, -1))
    for other in (game.replace(transitions=shuffled), pickle.loads(pickle.dumps(game)), copy.deepcopy(game)):
        assert other.fingerprint == game.fingerprint
    np.testing.assert_allclose(game.dense_transitions().sum(axis=-1) + game.termination, 1)


def test_a_game_is_immutable_and_leaves_its_input_alone():
    given_arrays = arguments(transitions=sparse.csr_array(np.full((12, 2), 0.5)))
    game = StochasticGame(**given_arrays)
    given_arrays["rewards"][:] = given_arrays["transitions"].data[:] = 7
    assert (game.rewards.max(), game.transitions.max()) == (0, 0.5)
    with pytest.raises(ValueError, match="read-only"):
        game.rewards[0] = 1
    with pytest.raises(AttributeError, match="replace"):
        game.discount = 0.5


def test_fractions_and_float32_are_accepted():
    thirds = np.full((3, 1, 3), 1 / 3, np.float32)
    game = StochasticGame([[[Fraction(1, 3)]]] * 3, thirds, Fraction(1, 2))
    assert (game.rewards[0, 0, 0], game.discount, game.kind) == (1 / 3, 0.5, "team")
    np.testing.assert_allclose(game.dense_transitions(), 1 / 3, rtol=1e-15)


@given(st.integers(0, 10**6))
def test_discount_1_is_accepted_exactly_where_every_play_ends(seed):
    rng = np.random.default_rng(seed)
    chances = np.eye(6)[rng.integers(6, size=(5, 2, 3))].mean(axis=2)  # the sixth outcome is the end
    survival = np.ones(5)
    for _ in range(5):
        survival = (chances[..., :5] @ survival).max(axis=1)
    lasting = np.flatnonzero(survival > 1 - 1e-9)
    parts = np.zeros((5, 2, 1)), chances[..., :5], 1
    if len(lasting):
        with pytest.raises(GameError, match=f"for ever through state {lasting}.*0.99"):
            StochasticGame(*parts, termination=chances[..., 5])
    else:
        assert StochasticGame(*parts, termination=chances[..., 5]).discount == 1


def test_rounding_error_is_no_way_for_a_game_to_end():
    with pytest.raises(GameError, match="for ever"):
        StochasticGame([[[1.0]]], [[[1.0]]], 1, termination=[[1e-16]])


def test_states_and_actions_are_the_objects_of_the_rules():
    game = from_rules(lambda stock, sold: [(1, stock - sold[0] or END, sold)], 1.0, [[Fraction(1, 2)]], 1)
    for same in (game, game.replace(name="shop"), pickle.loads(pickle.dumps(game))):
        assert (same.states, same.actions) == ((1.0, 0.5), ((Fraction(1, 2),),))
    assert random_game(0).states == (0, 1, 2, 3)


def test_a_game_pickles_though_its_states_do_not():
    class Local:
        pass

    game = from_rules(lambda state, _: [(1, state, [0])], Local(), [[0]], 0.5, label=lambda _: "here")
    assert pickle.loads(pickle.dumps(game)).states == ("here",)


def test_a_game_as_a_frame_and_in_a_notebook():
    game = StochasticGame(**arguments(state_labels=["<script>", " $x$"], **with_entry("rewards", (1, 0, 2, 1), 7)))
    frame = game.to_frame().set_index(["state", "a_player_0", "a_player_1"])
    assert (len(frame), frame.loc[(" $x$", "sail", "c"), "u_player_1"]) == (12, 7)
    assert "&lt;script&gt;" in game._repr_html_() and "<script>" not in game._repr_html_()
    page = random_game(0, states=100)._repr_html_()
    assert "580 more rows" in page and len(page) < 10_000


@pytest.mark.parametrize("argument", ["states", "state_labels"])
def test_the_rows_of_an_array_serve_as_states(argument):
    grid = np.array([[0, 0], [0, 1], [1, 0]])
    game = StochasticGame(np.zeros((3, 1, 1)), np.eye(3)[:, None], 0.9, **{argument: grid})
    assert game.states == game.replace(state_labels="abc").states == ((0, 0), (0, 1), (1, 0))
    for start in ((0, 1), grid[1], np.int64(1)):
        assert long_run(game, uniform_policy(game), start=start).shares == pytest.approx([0, 1, 0])
