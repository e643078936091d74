"""The cost of a step of `train` for other learners and games, beside that of `q` with two players."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from harness import print_table, seconds, use_one_core

import sg_agents
import sg_env


def cases() -> Iterator[tuple[str, dict[str, Any]]]:
    for name, learner in sg_agents.LEARNERS.items():
        yield f"`{name}`", {"agents": name, "game": f"garnet:kind={learner.games[0]}"}
    yield "`mfp` against `q`", {"agents": ["mfp", "q"]}
    yield "`mfp-blind` against `minimax-q`", {"agents": ["mfp-blind", "minimax-q"]}
    yield "`mfp`, a team", {"game": "garnet:kind=team"}
    for players in (3, 4, 6, 8):
        yield f"`mfp`, {players} players, {3**players:,} joint actions", {"game": f"garnet:players={players}"}
    yield "`q`, 8 players", {"game": "garnet:players=8", "agents": "q"}
    for name in ("mfp", "q"):
        yield f"`{name}`, 20 x 20 actions", {"game": "garnet:actions=20", "agents": name}
    yield "`minimax-q`, 200 x 200 actions", {"game": "garnet:actions=200", "agents": "minimax-q"}
    legal = np.arange(3) != np.arange(10)[:, None] % 4
    yield "`mfp`, masks", {"game": sg_env.load("garnet").replace(legal=[legal, legal[::-1]])}
    for noise in (
        "0",
        "uniform:scale=0.5",
        "two-point:scale=0.5",
        "student-t:scale=0.5",
        "gaussian:scale=0.5,sharing=zero-sum",
    ):
        yield f"`mfp`, noise `{noise}`", {"noise": noise}
    yield "`mfp`, Tsallis entropy", {"agents": "mfp:regulariser=tsallis"}
    yield "`mfp`, soccer", {"game": "soccer"}


def rows() -> Iterator[list[str]]:
    base = seconds(partial(sg_agents.train, sg_env.load("garnet"), "q", 10**7, noise=0.5), repeats=3) / 10**7
    for name, changes in cases():
        options = {"game": "garnet", "agents": "mfp", "noise": 0.5} | changes
        options["game"] = sg_env.load(options["game"])
        steps = 10**6 if options["agents"] in ("mfp-paper", "sfp") else 10**7
        cost = seconds(partial(sg_agents.train, steps=steps, **options), repeats=1) / steps
        yield [name, f"{1e9 * cost:.0f}", f"{cost / base:.1f}"]


def cold_start() -> float:
    """The wall-clock seconds of `sgplay train` with an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        command, started = [sys.executable, "-m", "sg_agents", "train"], time.perf_counter()
        subprocess.run(
            command, cwd=folder, env=os.environ | {"NUMBA_CACHE_DIR": folder}, check=True, capture_output=True
        )
        return time.perf_counter() - started


if __name__ == "__main__":
    print(f"The first `sgplay train` takes {cold_start():.1f} s.\n")
    use_one_core()
    print_table(["Line-up and game", "ns per step", "Over `q`'s"], rows())
