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
