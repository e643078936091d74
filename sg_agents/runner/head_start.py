"""With nothing cached yet, a second process compiles the planning while the first compiles evaluation and play."""

import contextlib
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import sg_env
from sg_agents.learners import LEARNERS
from sg_agents.runner.training import Training
from sg_core import code_cache
from sg_core.resources import available_cores

_SCRIPT = "import sys; sys.path.insert(0, sys.argv[1]); from {} import rehearse; rehearse(sys.argv[2:])"


@contextlib.contextmanager
def head_start(specs: Iterable[str]) -> Iterator[None]:
    """For a command that is about to train these agents. The helper only fills the cache, and ends with the block."""
    names = [spec.partition(":")[0] for spec in specs]
    if not code_cache.is_empty() or available_cores() < 2 or not set(names) <= set(LEARNERS):
        yield
        return
    command = [sys.executable, "-P", "-c", _SCRIPT.format(__name__), str(Path(sg_env.__file__).parents[1]), *names]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as helper:
        try:
            yield
        finally:
            helper.kill()


def rehearse(names: list[str]) -> None:
    """Machine code depends on the learners and their number, so any small game serves. One name is taken for two."""
    players = max(2, len(names))
    game = sg_env.load(f"garnet:players={players},kind={LEARNERS[names[0]].games[0] if players == 2 else 'team'}")
    training = Training(game, names)
    training.agents[0].policy()  # the planning first, as the other process comes to the loop first
    sg_env.solve(game)
    training.loop.play(1000)
