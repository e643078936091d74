"""`sg_env.solve`, certificate included, against Shapley iteration on QuantEcon, sgamesolver and damped best replies."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import Row, print_table, report, run_peer, seconds
from peers import best_replies

import sg_env

ZERO_SUM = ("soccer:discount=0.99", "garnet:states=1000,actions=4,discount=0.99")
SMALL = ("pricing", "fish-war", "quality-ladder")  # on which best replies converge
LARGE = (
    "patent-race:stages=30,efforts=11,prize=300",
    "patent-race:stages=100,efforts=11,prize=1000,discount=0.99",
    "grid-game:size=6",
    "quality-ladder:levels=30,efforts=11",
    "quality-ladder:levels=70,efforts=11,rung=0.3",
    "quality-ladder:levels=10,players=3",
    "prisoners-dilemma:memory=1,horizon=500",
)
SEEDS = range(3)
PATIENCE = 120  # seconds for each of sgamesolver's methods


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "game.npz"
        rows = [_zero_sum(name, path) for name in ZERO_SUM] + [_structured(name) for name in SMALL]
        return [*rows, *(_general_sum(50, seed, path) for seed in SEEDS), _general_sum(100, 0, path)]


def _zero_sum(name: str, path: Path) -> Row:
    game = sg_env.load(name)
    np.savez(path, rewards=game.rewards[..., 0], discount=game.discount, **game.rows._asdict())
    peer = run_peer("quantecon_shapley.py", path)
    np.testing.assert_allclose(sg_env.solve(game).values[0], (1 - game.discount) * np.array(peer["values"]), atol=1e-7)
    ours = seconds(partial(sg_env.solve, game))
    return Row(f"`solve`, {name}", "Shapley iteration on QuantEcon", ours, peer["seconds"], "s", 2)


def _general_sum(states: int, seed: int, path: Path) -> Row:
    theirs = run_peer("sgamesolver_random.py", states, seed, PATIENCE, path, environment="sgamesolver")
    with np.load(path) as stored:
        game = sg_env.StochasticGame(stored["rewards"], stored["transitions"], float(stored["discount"]))
    peer = "sgamesolver, faster method" if theirs else "sgamesolver, stopped with no answer"
    ours = seconds(partial(sg_env.solve, game), repeats=3)
    return Row(f"`solve`, random_game({states}, 2, 4, seed={seed})", peer, ours, theirs or PATIENCE, "s", 10)


def _structured(name: str) -> Row:
    game = sg_env.load(name)
    assert best_replies.converges(game)
    ours, theirs = (seconds(partial(method, game), repeats=21) for method in (sg_env.solve, best_replies.converges))
    return Row(f"`solve`, {name}", "Damped best replies in NumPy", ours, theirs, "s", 2)


def _large(name: str) -> list[str]:
    game, peer = sg_env.load(name), "two players only"
    if game.num_players == 2:
        started = time.process_time()
        ending = "" if best_replies.converges(game) else ", with no answer"
        peer = f"{time.process_time() - started:.3g} s{ending}"
    return [f"`{name}`", f"{game.num_states:,}", f"{seconds(partial(sg_env.solve, game), repeats=3):.2g} s", peer]


if __name__ == "__main__":
    report(measure)
    print()
    print_table(["Game", "States", "`solve`", "Damped best replies"], map(_large, LARGE))
