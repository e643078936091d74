import numpy as np
import pytest

import sg_env
from sg_env import GameError
from sg_env.catalog import CATALOG
from sg_env.catalog.pricing import profits, reference_prices


def plain_values(game):
    return sg_env.solve(game).values / (1 - game.discount)


def step(game, state, *actions):
    """The rewards and the successors of a cell, by labels."""
    moves = (labels.index(action) for labels, action in zip(game.action_labels, actions, strict=True))
    cell = (game.state_labels.index(state), *moves)
    row = game.transitions[[np.ravel_multi_index(cell, game.shape)]]
    successors = {game.state_labels[state]: chance for state, chance in zip(row.indices, row.data, strict=True)}
    return game.rewards[cell].tolist(), successors


@pytest.mark.parametrize("name", CATALOG)
def test_every_game_takes_a_discount_and_has_a_summary(name):
    game = sg_env.load(f"{name}:discount=0.25")
    assert (game.name, game.discount) == (name, 0.25)
    assert CATALOG[name].__doc__.splitlines()[0].endswith(".")
    if not game.always_ends:
        with pytest.raises(GameError, match="discount"):
            game.replace(discount=1)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("rps:memory=-1", "memory"),
        ("rps:memory=0.5", "memory"),
        ("rps:memory=yes", "memory"),
        ("rps:memory=8", "limit"),
        ("rps:memory=1e9", "limit"),
        ("rps:memry=1", "Did you mean 'memory'"),
        ("rps:memory", "name:key=value"),
        ("pricing:prices=1", "prices"),
        ("pricing:players=4", "limit"),
        ("pricing:players=1e9", "limit"),
        ("congestion:players=13", "limit"),
        ("congestion:players=0", "players"),
        ("socer", "Did you mean 'soccer'"),
    ],
)
def test_bad_parameters(spec, message):
    with pytest.raises(GameError, match=message):
        sg_env.load(spec)


def test_soccer_rules():
    game = sg_env.load("soccer")
    kick_offs = {"r1c3* r2c1": 0.5, "r1c3 r2c1*": 0.5}
    assert (game.shape, game.kind) == ((760, 5, 5), "zero-sum")
    assert dict(zip(game.state_labels, game.initial[game.initial > 0], strict=False)) == kick_offs
    assert step(game, "r1c0* r3c3", "west", "stand") == ([1, -1], kick_offs)
    assert step(game, "r0c0 r2c4*", "stand", "east") == ([-1, 1], kick_offs)
    assert step(game, "r0c0* r2c4", "west", "east") == ([0, 0], {"r0c0* r2c4": 1})
    assert step(game, "r1c4* r3c3", "east", "stand") == ([0, 0], {"r1c4* r3c3": 1})
    assert step(game, "r1c2* r1c1", "west", "stand") == ([0, 0], {"r1c2 r1c1*": 1})
    assert step(game, "r1c3* r1c1", "west", "east") == ([0, 0], {"r1c2* r1c1": 0.5, "r1c3 r1c2*": 0.5})


def test_soccer_value():
    assert plain_values(sg_env.load("soccer"))[0, :2] == pytest.approx([0.218484, -0.218484], abs=3e-6)


@pytest.mark.parametrize("discount", [0.5, 0.9])
def test_big_match(discount):
    game = sg_env.load("big-match", discount=discount)
    solution = sg_env.solve(game)
    assert step(game, "playing", "stop", "left") == ([1, -1], {"won": 1})
    assert step(game, "playing", "go on", "right") == ([1, -1], {"playing": 1})
    assert solution.values[0] == pytest.approx([0.5, 1, 0], abs=1e-6)
    assert solution.policy[0][0, 0] == pytest.approx((1 - discount) / (2 - discount), abs=1e-5)


def test_ferguson():
    assert plain_values(sg_env.load("ferguson"))[0] == pytest.approx([2.0225, -1.9974], abs=1e-4)


def test_nosde():
    game = sg_env.load("nosde")
    gap = sg_env.nash_gap(game, [[[1 / 3, 2 / 3], [1, 0]], [[1, 0], [7 / 12, 5 / 12]]])
    assert gap.worst < 1e-12
    assert gap.values / (1 - game.discount) == pytest.approx(np.array([[4, 16 / 3], [16 / 3, 4]]))


@pytest.mark.parametrize(
    ("name", "actions", "rewards"),
    [
        ("matching-pennies", ("tails", "tails"), [1, -1]),
        ("rps", ("rock", "scissors"), [1, -1]),
        ("rps", ("rock", "paper"), [-1, 1]),
        ("rps", ("scissors", "paper"), [1, -1]),
        ("prisoners-dilemma", ("defect", "cooperate"), [5, 0]),
        ("stag-hunt", ("stag", "hare"), [0, 3]),
        ("climbing", ("b", "c"), [6, 6]),
        ("shapley", ("a", "b"), [1, 0]),
        ("shapley", ("a", "c"), [0, 1]),
        ("jordan", ("heads", "heads", "tails"), [1, -1, 1]),
        ("jordan", ("heads", "heads", "heads"), [1, 1, -1]),
    ],
)
def test_who_wins(name, actions, rewards):
    game = sg_env.load(name)
    assert (step(game, "0", *actions), game.discount) == ((rewards, {"0": 1}), 0.9)
    game = sg_env.load(name, memory=1)
    assert step(game, game.state_labels[1], *actions) == (rewards, {"/".join(actions): 1})


@pytest.mark.parametrize(
    ("name", "payoffs"),
    [
        ("prisoners-dilemma", [1]),
        ("stag-hunt", [4, 3]),
        ("climbing", [11, 7]),
        *((name, []) for name in ("matching-pennies", "rps", "shapley", "jordan")),
    ],
)
def test_pure_equilibria(name, payoffs):
    game = sg_env.load(name)
    rewards = game.rewards[0]
    best = [rewards[..., i] == rewards[..., i].max(axis=i, keepdims=True) for i in range(game.num_players)]
    assert rewards[np.all(best, axis=0), 0].tolist() == payoffs
    if not payoffs:
        assert sg_env.nash_gap(game, sg_env.uniform_policy(game)).worst < 1e-12


def test_pricing():
    game = sg_env.load("pricing")
    prices = np.array(reference_prices())
    assert (game.shape, game.discount) == ((225, 15, 15), 0.95)
    assert prices == pytest.approx([1.472927, 1.924981], abs=1e-6)
    assert profits(np.array([prices, prices]))[0] == pytest.approx([0.222927, 0.337490], abs=1e-6)
    low, high = 1.427721, 1.970186
    appeal = np.exp((2 - np.array([low, high])) / 0.25)
    rewards, successors = step(game, "1.466/1.466", "1.428", "1.970")
    assert rewards == pytest.approx(np.array([low - 1, high - 1]) * appeal / (1 + appeal.sum()), abs=1e-6)
    assert successors == {"1.428/1.970": 1}


def test_congestion():
    game = sg_env.load("congestion", players=8)
    assert game.num_cells == 2 * 65_536
    assert step(game, "safe", *"AAAABCDD") == ([4, 4, 4, 4, 2, 4, 12, 12], {"safe": 1})
    assert step(game, "safe", *"DDDDDABC") == ([30] * 5 + [1, 2, 4], {"distancing": 1})
    assert step(game, "distancing", *"AAABBCCD")[1] == {"distancing": 1}
    assert step(game, "distancing", *"AABBCCDD") == ([-98, -98, -96, -96, -92, -92, -88, -88], {"safe": 1})
