import time
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from reference import games

import sg_env
from sg_env import END, GameError


@given(games())
def test_rules_rebuild_any_game(game):
    transitions = game.dense_transitions()

    def play(state, actions):
        cell = (state, *actions)
        assert game.legal_cells[cell]
        for successor, chance in [*enumerate(transitions[cell]), (END, game.termination[cell])]:
            yield from [(chance / 2, successor, game.rewards[cell] + shift) for shift in (-1, 1)]

    rebuilt = sg_env.from_rules(
        play,
        dict(enumerate(game.initial)),
        [range(count) for count in game.action_counts],
        game.discount,
        legal=lambda state, player: np.flatnonzero(game.legal[player][state]),
    )
    assert rebuilt.rewards == pytest.approx(game.rewards)
    assert rebuilt.dense_transitions() == pytest.approx(transitions)
    assert rebuilt.termination == pytest.approx(game.termination)
    assert (rebuilt.legal_cells == game.legal_cells).all()


def test_rules_keep_only_reachable_states_of_any_type():
    following = {None: 1, 1: "1", "1": frozenset(), frozenset(): END}
    game = sg_env.from_rules(lambda state, _: [(1, following[state], [1]), (0, "never", [9])], None, [["go"]], 0.5)
    assert game.state_labels == ("None", "1", "1 (2)", "frozenset()")
    assert game.termination.ravel().tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        (None, "not a list of outcomes"),
        ((1.0, "s", [0]), "list of"),
        ([("s", 1.0, [0])], "list of"),
        ([(1.0, ["s"], [0])], "unhashable"),
        ([(1.0, "s", [0, 0])], "a reward for each"),
        ([(1.0, "s", 0)], "list of"),
        ([(1.5, "s", [0]), (-0.5, "s", [0])], "probability"),
        ([(0.5, "s", [0])], "sum to 0.5"),
        ([], "sum to 0"),
        ([(1.0, "s", [np.nan])], "finite"),
    ],
)
def test_bad_outcomes_name_the_cell(outcomes, message):
    with pytest.raises(GameError, match=message) as caught:
        sg_env.from_rules(lambda *_: outcomes, "s", [["wait"]], 0.9)
    assert "wait" in str(caught.value)


def test_rules_stop_at_the_limits():
    def count(state, actions):
        return [(1, state + 1, [0] * len(actions))]

    with pytest.raises(GameError, match="more than 50 states"):
        sg_env.from_rules(count, 0, [[0]], 0.9, max_states=50)
    with pytest.raises(GameError, match="100,000,000"):
        sg_env.from_rules(count, 0, [range(100)] * 4, 0.9)
    with pytest.raises(GameError, match="not an action"):
        sg_env.from_rules(count, 0, [[0]], 0.9, legal=lambda *_: [1])


def test_repeated_game_remembers_in_order():
    payoffs = np.arange(72).reshape(3, 2, 3, 4)
    game = sg_env.repeated_game(*payoffs, memory=2)
    assert (game.rewards == np.moveaxis(payoffs, 0, -1)).all()
    cell = np.ravel_multi_index((game.state_labels.index("1/0/3 > 0/2/1"), 1, 1, 2), game.shape)
    assert game.state_labels[game.transitions.indices[cell]] == "0/2/1 > 1/1/2"


def test_one_matrix_is_a_zero_sum_game():
    assert sg_env.repeated_game(np.array([[1, 2]], np.uint8)).rewards.tolist() == [[[[1, -1], [2, -2]]]]


@pytest.mark.parametrize("payoffs", [(), (np.ones((2, 2, 2)),), (np.ones((2, 2)), np.ones((2, 3))), ([[]], [[]])])
def test_payoffs_of_the_wrong_shape(payoffs):
    with pytest.raises(GameError, match="one array for each player"):
        sg_env.repeated_game(*payoffs)


TAXI = next(name for name in gymnasium.registry if name.startswith("Taxi"))


@pytest.mark.parametrize(
    ("name", "value"),
    [("FrozenLake-v1", 0.542026), ("FrozenLake8x8-v1", 0.414640), ("CliffWalking-v1", -12.247898), (TAXI, 6.327464)],
)
def test_toy_text_optimum(name, value):
    env = gymnasium.make(name)
    game = sg_env.from_gymnasium(env, discount=0.99)
    assert game.shape == (env.observation_space.n, env.action_space.n)
    assert sg_env.solve(game).values[0] @ game.initial / 0.01 == pytest.approx(value, abs=2e-6)
    assert sg_env.load(name).fingerprint == sg_env.load(env).fingerprint == game.fingerprint


def test_toy_text_options():
    game = sg_env.load("FrozenLake-v1:is_slippery=false,discount=0.5")
    assert sg_env.solve(game).values[0, 0] == pytest.approx(0.5 * 0.5**5)


@pytest.mark.parametrize(
    ("spec", "message"),
    [("Blackjack-v1", "publish"), (f"{TAXI}:fickle_passenger=true", "fickle"), ("FrozenLake-v1:ice=1", "ice")],
)
def test_environments_without_a_true_model(spec, message):
    with pytest.raises(GameError, match=message):
        sg_env.load(spec)


def test_a_toy_text_model_under_gyms_older_names():
    env = SimpleNamespace(P={0: {0: [(1.0, 1, 2, False)]}, 1: {0: [(1.0, 1, 3, True)]}}, isd=[1, 0])
    game = sg_env.from_gymnasium(env, discount=1)
    assert (game.rewards.ravel().tolist(), game.initial.tolist()) == ([2, 3], [1, 0])


@pytest.mark.parametrize(
    ("rules", "legal"), [(lambda *_: [], None), (lambda *_: None, None), (lambda *_: [(1, 1, [0])], lambda *_: [])]
)
def test_a_dead_end_names_the_way_to_end(rules, legal):
    with pytest.raises(GameError, match=r"sg_env\.END"):
        sg_env.from_rules(rules, 0, [[0]], 0.9, legal=legal)


def test_minus_infinity_makes_an_action_illegal():
    rewards, transitions = np.array([[5, 10], [-1, -np.inf]]), [[[0.5, 0.5], [0, 1]], [[0, 1], [0, 1]]]
    game = sg_env.StochasticGame(rewards[..., None], transitions, 0.95)
    assert game.legal[0].tolist() == [[True, True], [True, False]]
    assert sg_env.solve(game).values[0] / 0.05 == pytest.approx([-60 / 7, -20])
    zero_sum = sg_env.repeated_game([[1, 2, np.inf], [-np.inf, -np.inf, np.nan]], memory=1)
    assert [mask[-1].tolist() for mask in zero_sum.legal] == [[True, False], [True, True, False]]
    with pytest.raises(GameError, match="whatever the others do"):
        sg_env.repeated_game([[1, -np.inf], [0, 0]], np.zeros((2, 2)))


def test_a_plain_vector_is_a_strategy_in_a_game_of_one_state():
    game = sg_env.load("rps")
    assert sg_env.evaluate(game, [[1, 0, 0], np.array([0, 1, 0])]).ravel() == pytest.approx([-1, 1])
    with pytest.raises(GameError, match="shape"):
        sg_env.evaluate(sg_env.load("rps:memory=1"), [[1, 0, 0]] * 2)


@pytest.mark.parametrize(
    "build",
    [
        lambda: sg_env.load("garnet", states=10**400),
        lambda: sg_env.load("garnet", states=10**5000),
        lambda: sg_env.load("garnet", actions=10**300, players=16),
        lambda: sg_env.load("rps", discount=10**5000),
        lambda: sg_env.load("rps", horizon=10**9),
        lambda: sg_env.Noise(10**400),
        lambda: sg_env.repeated_game([[10**400]]),
        lambda: sg_env.from_rules(lambda *_: [(1, 0, [10**400])], 0, [[0]], 0.9),
        lambda: sg_env.from_rules(lambda *_: [], 0, [range(10**12)], 0.9),
    ],
)
def test_huge_numbers_are_refused_at_once(build):
    started = time.process_time()
    with pytest.raises(GameError):
        build()
    assert time.process_time() - started < 10  # building it would exhaust the memory instead


def test_a_game_too_large_for_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("sg_env.limits.available_memory", lambda: 2**30)
    with pytest.raises(GameError, match=r"1\.0 GiB is available"):
        sg_env.load("congestion:players=12")


@given(games())
def test_a_finite_horizon_is_the_sum_of_its_steps(game):
    cut = sg_env.finite_horizon(game, 3, discount=1)
    chances = game.legal_cells / game.legal_cells.reshape(game.num_states, -1).sum(1).reshape(
        -1, *[1] * game.num_players
    )
    values = np.zeros((game.num_states, game.num_players))
    for _ in range(3):
        totals = chances[..., None] * (game.rewards + game.dense_transitions() @ values)
        values = totals.reshape(game.num_states, -1, game.num_players).sum(axis=1)
    found = np.zeros((cut.num_states, game.num_players))
    for _ in range(9):
        totals = np.concatenate([chances] * 3)[..., None] * (cut.rewards + cut.dense_transitions() @ found)
        found = totals.reshape(cut.num_states, -1, game.num_players).sum(axis=1)
    assert cut.initial @ found == pytest.approx(game.initial @ values)
    assert (cut.states[-1], sg_env.finite_horizon(game, 1).discount) == ((2, game.num_states - 1), game.discount)


def test_wrappers_that_change_the_game_are_refused():
    lake, wrappers = gymnasium.make("FrozenLake-v1"), gymnasium.wrappers
    assert sg_env.load(wrappers.FlattenObservation(lake)).fingerprint == sg_env.load(lake).fingerprint
    with pytest.raises(GameError, match=r"state 14.*env\.unwrapped"):
        sg_env.load(wrappers.TransformReward(lake, lambda reward: 10 * reward))
