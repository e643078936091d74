from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.classic.rps import rps
from pettingzoo.classic.tictactoe import tictactoe
from pettingzoo.utils import parallel_to_aec
from scipy import sparse

import sg_env
from sg_env import GameError
from sg_env.converters.arrays import from_sgame

# Wait or cut a forest of three ages. Always waiting is worth these at discount 0.9.
FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
HARVESTS = np.array([[0.0, 0], [0, 1], [4, 2]])
WORTH = np.linalg.solve(np.eye(3) - 0.9 * FOREST[0], HARVESTS[:, 0])


def plain_values(game):
    return sg_env.solve(game).values[0] / (1 - game.discount or 1)


def test_pymdptoolbox_layouts():
    by_move = np.repeat(HARVESTS.T[:, :, None], 3, axis=2)
    for moves in (FOREST, FOREST.tolist(), [sparse.csr_matrix(each) for each in FOREST]):
        for paid in (HARVESTS, sparse.csr_array(HARVESTS), by_move, [sparse.coo_array(each) for each in by_move]):
            assert plain_values(sg_env.from_mdp(moves, paid, 0.9)) == pytest.approx(WORTH)
    assert sg_env.from_mdp(FOREST, [1, 2, 3], 0.9).rewards[..., 0].tolist() == [[1, 1], [2, 2], [3, 3]]
    by_move[0, 2] = -5, 7, 5
    assert sg_env.from_mdp(FOREST, by_move, 0.9).outcomes.rewards.ravel().tolist() == [-5, 5]
    for moves, paid in [(FOREST, HARVESTS.T), (FOREST[0], HARVESTS), (FOREST.swapaxes(0, 1), HARVESTS)]:
        with pytest.raises(GameError, match="action, state, next state"):
            sg_env.from_mdp(moves, paid, 0.9)


def test_both_forms_of_a_discrete_dp():
    problem = pytest.importorskip("quantecon.markov").DiscreteDP
    product = problem([[5, 10], [-1, -np.inf]], [[[0.5, 0.5], [0, 1]], [[0, 1], [0, 0]]], 0.95)
    pairs = problem([5, 10, -1], sparse.csr_matrix([[0.5, 0.5], [0, 1], [0, 1]]), 0.95, [0, 0, 1], [0, 1, 0])
    assert sg_env.load(product).fingerprint == sg_env.load(pairs).fingerprint
    assert plain_values(sg_env.load(pairs)) == pytest.approx([-60 / 7, -20])
    assert sg_env.load(pairs, discount=0.5).discount == 0.5


def test_an_sgame_with_uneven_actions_and_an_ending():
    labels = [[["a", "b"], ["c"]], [["a"], ["d"]]]
    theirs = SimpleNamespace(nums_actions=np.array([[2, 1], [1, 1]]), action_labels=labels, state_labels="xy")
    theirs.u, theirs.phi = np.arange(16.0).reshape(2, 2, 2, 2), np.full((2, 2, 2, 2), 0.4)
    theirs.delta, theirs.player_labels = np.array([0.9, 0.9]), "pq"
    game = from_sgame(theirs)
    assert game.rewards[game.legal_cells].tolist() == [[0, 4], [2, 6], [8, 12]]
    assert game.termination[game.legal_cells] == pytest.approx([0.2] * 3)
    assert game.action_labels == (("a", "b"), ("0",))
    theirs.delta[1] = 0.8
    with pytest.raises(GameError, match="share one discount"):
        from_sgame(theirs)


@pytest.mark.parametrize(
    ("name", "discount"), [("nim(pile_sizes=1;2;4)", None), ("pig(winscore=6)", 1 - 1e-9), ("catch(rows=3)", None)]
)
def test_values_are_those_of_open_spiels_value_iteration(name, discount):
    pyspiel = pytest.importorskip("pyspiel")
    algorithm = pytest.importorskip("open_spiel.python.algorithms.value_iteration")
    theirs = algorithm.value_iteration(pyspiel.load_game(name), -1, 1e-9, cyclic_game=True)
    game = sg_env.load(pyspiel.load_game(name), discount=discount)
    assert plain_values(game) == pytest.approx([theirs[text] for _, text in game.states], abs=1e-5)


def test_open_spiel_by_name():
    pytest.importorskip("pyspiel")
    game = sg_env.load("openspiel/matrix_rps")
    assert (game.discount, game.action_labels[0]) == (1, ("Rock", "Paper", "Scissors"))
    assert (game.rewards == sg_env.load("rps").rewards).all()
    pig = sg_env.load("openspiel/pig(winscore=4)")
    assert (pig.discount, pig.fingerprint) == (0.99, sg_env.load("openspiel/pig:winscore=4").fingerprint)
    assert sg_env.load("openspiel/pig(winscore=4,horizon=5)").discount == 1
    for name, message in {"kuhn_poker": "hidden information", "pigg": "mean 'pig'", "pig:wins=3": "wins"}.items():
        with pytest.raises(GameError, match=message):
            sg_env.load(f"openspiel/{name}")


def test_open_spiel_states_that_print_alike_but_differ_stay_apart():
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python.games import tic_tac_toe

    class Blind(tic_tac_toe.TicTacToeState):
        def _legal_actions(self, player):
            return super()._legal_actions(player)[:2]

        def __str__(self):
            return ""

    class Game(tic_tac_toe.TicTacToeGame):
        def new_initial_state(self):
            return Blind(self)

    def minimax(node):
        best = min if node.current_player() else max
        return node.returns()[0] if node.is_terminal() else best(minimax(node.child(a)) for a in node.legal_actions())

    game = sg_env.load(theirs := Game())
    assert isinstance(theirs, pyspiel.Game) and game.num_states > 100
    assert plain_values(game)[0] == pytest.approx(minimax(theirs.new_initial_state()))


class Tug(ParallelEnv):
    """A rope from 0 to 4 that both may pull. Each `twist` spoils it in one way."""

    metadata = {"name": "tug"}  # noqa: RUF012
    possible_agents, render_mode = ["left", "right"], None

    def __init__(self, twist=None, limit=30):
        self.twist, self.limit = twist, limit

    def action_space(self, agent):
        return spaces.Discrete(2, start=1)

    def reset(self, seed=None, options=None):
        self.agents, self.rope, self.time, self.rng = list(self.possible_agents), 2, 0, np.random.default_rng(seed)
        self.seen = set()
        return self.shown()

    def shown(self):
        views = {"left": np.array([self.rope]), "right": np.array([self.rope * (self.twist != "blind")])}
        return views, {"left": {"action_mask": [self.rope != 3, 1]}, "right": {}}

    def step(self, actions):
        self.rope += actions["right"] - actions["left"] + (self.twist == "slip" and self.rng.random() < 0.002)
        self.time += 1
        self.seen.add(self.rope)
        won = (self.rope >= 4) - (self.rope <= 0) * (2 if self.twist == "memory" and 3 in self.seen else 1)
        over, cut = bool(won) or (self.twist == "clock" and self.time == 9), self.time == self.limit
        ends = [dict.fromkeys(self.agents, flag) for flag in (over, cut)]
        self.agents = [] if over or cut else self.agents
        views, infos = self.shown()
        return views, {"left": -won, "right": won}, *ends, infos


@pytest.fixture
def quick_check(monkeypatch):
    monkeypatch.setattr("sg_env.converters.petting_zoo._CHECKED_STEPS", 2000)


def test_a_parallel_environment(quick_check):
    game = sg_env.from_pettingzoo(Tug(limit=5), 0.9)
    assert [state.observations[0] for state in game.states] == [(2,), (3,), (1,)]
    assert (game.actions, game.player_labels, game.kind) == (((1, 2), (1, 2)), ("left", "right"), "zero-sum")
    assert game.legal[0].tolist() == [[True, True], [False, True], [True, True]]
    assert game.dense_transitions()[0].argmax(axis=-1).tolist() == [[0, 1], [2, 0]]
    assert (game.rewards[2, 1, 0].tolist(), game.termination[2].tolist()) == ([1, -1], [[0, 0], [1, 0]])
    assert sg_env.from_pettingzoo(rps.parallel_env(), 0.9).shape == (10, 3, 3)


@pytest.mark.parametrize(
    "env",
    [*map(Tug, ["slip", "memory", "clock", "blind"]), Tug(limit=2), parallel_to_aec(Tug()), rps.env()],
    ids=range(7),
)
def test_an_environment_that_is_random_or_hides_state_is_refused(env):
    with pytest.raises(GameError, match=r"(random|hides|time limit).*from_rules"):
        sg_env.from_pettingzoo(env, 0.9)


@pytest.mark.parametrize("by_turns", [False, True])
def test_an_agent_that_leaves_early_waits(quick_check, by_turns):
    class Leaving(ParallelEnv):
        metadata, possible_agents, render_mode = {}, ["early", "late"], None

        def action_space(self, agent):
            return spaces.Discrete(2 if agent == "late" and not by_turns else 1)

        def reset(self, seed=None, options=None):
            self.agents = list(self.possible_agents)
            return dict.fromkeys(self.agents, 2), {agent: {} for agent in self.agents}

        def step(self, actions):
            gone, *self.agents = self.agents
            shown, ended = dict.fromkeys(actions, len(self.agents)), {agent: agent == gone for agent in actions}
            return shown, dict.fromkeys(actions, 1), ended, dict.fromkeys(actions, False), {a: {} for a in actions}

    game = sg_env.from_pettingzoo(parallel_to_aec(Leaving()) if by_turns else Leaving(), 1)
    assert game.states[-1].legal[0] == ("wait",)
    assert sg_env.evaluate(game, sg_env.uniform_policy(game))[:, 0] == pytest.approx([1, 2])


def test_pettingzoos_tic_tac_toe(quick_check):
    game = sg_env.from_pettingzoo(tictactoe.env(), 1)
    values = dict(zip(game.state_labels, plain_values(game), strict=True))
    assert (game.num_states, game.kind) == (4520, "zero-sum")
    assert [values[moves] for moves in ("start", "4", "4 0", "4 1")] == pytest.approx([0, 0, 0, 1])
