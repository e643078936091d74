"""Large games, long runs, many runs and start-up. Each job is timed by the wall clock in a new process; Linux only."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from harness import print_table

LARGE = """
import json, sys, time, sg_agents, sg_env
sg_agents.train("garnet", steps=1000)  # loads the kernels
started = time.perf_counter()
run = sg_agents.train(f"garnet:states={sys.argv[1]},actions=4", steps=100 * int(sys.argv[1]), noise=0.5)
print(json.dumps([time.perf_counter() - started, run.nash_gap_from_start, run.uniform_gap.from_start]))
"""
STEP = """
import json, sys, time, sg_agents, sg_env
from sg_agents.runner.training import Training
sg_agents.train("garnet", sys.argv[1], 1000)
loop = Training(sg_env.load("garnet:states=100000,actions=4"), sys.argv[1], noise=0.5).loop
started = time.perf_counter()
loop.play(10**7)
print(json.dumps((time.perf_counter() - started) * 100))
"""
EVALUATION = """
import json, sys, time, sg_agents, sg_env
from sg_agents.runner.training import Training
sg_agents.train("garnet", steps=1000)
game, spent, result = sg_env.load(sys.argv[1]), [], Training.result
def timed(self):
    started = time.perf_counter()
    run = result(self)
    spent.append(time.perf_counter() - started)
    return run
Training.result = timed
started = time.perf_counter()
run = sg_agents.train(game, noise=0.5)
print(json.dumps([sum(spent) / (time.perf_counter() - started), run.steps, len(run.rows)]))
"""
LONG = """
import json, sys, sg_agents
run = sg_agents.train("garnet:seed=7000", steps=float(sys.argv[1]), noise=0.5)
print(json.dumps(run.history.query("step in (1e7, 1e8, 1e9)")["nash_gap"].tolist()))
"""
GRID = """
games = ["garnet", "garnet:kind=team"]
agents = ["mfp", "q"]
noise = 0.5
steps = 1e5
"""


class Job(NamedTuple):
    seconds: float
    mebibytes: float  # the peak of its largest process
    output: Any


def python(*words: object, **environment: str) -> Job:
    with tempfile.TemporaryDirectory() as folder, Path(folder, "out").open("w+") as out:
        started, command = time.perf_counter(), [sys.executable, *map(str, words)]
        process = subprocess.Popen(
            command, cwd=folder, stdout=out, stderr=subprocess.DEVNULL, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            raise subprocess.CalledProcessError(status, command)
        out.seek(0)
        return Job(seconds, usage.ru_maxrss / 1024, json.load(out))


def sgplay(*words: object, **environment: str) -> Job:
    return python("-m", "sg_agents", *words, "--json", **environment)


def start_up() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as cache:
        for state, target in (("cold", 10), ("warm", 2)):
            job = sgplay("train", "--game", "garnet", "--steps", 1000, NUMBA_CACHE_DIR=cache)
            yield [f"`sgplay train`, 1,000 steps, {state} cache", f"{job.seconds:.1f} s", f"{target} s"]


def large_games() -> Iterator[list[str]]:
    small, large = (python("-c", LARGE, states) for states in (10_000, 100_000))
    seconds, gap, uniform = large.output
    yield ["100,000 states, 4 x 4, 1e7 steps: peak memory", f"{large.mebibytes:,.0f} MiB", "1,536 MiB"]
    yield ["its gap from the start", f"{gap:.3f}", f"uniform play's {uniform:.3f}"]
    yield [
        "its time, over that of a tenth the size and steps",
        f"{seconds:.1f} s, {seconds / small.output[0]:.0f}x",
        "25x",
    ]
    ours, theirs = (python("-c", STEP, agent).output for agent in ("mfp", "q"))
    yield ["its time a step, over `q`'s", f"{ours:.0f} ns, {ours / theirs:.1f}x", "2x"]


def evaluation() -> Iterator[list[str]]:
    for game in (
        "rps",
        "garnet",
        "garnet:states=100",
        "soccer",
        "Taxi-v4",
        "garnet:states=10000,discount=0.999",
        *(f"garnet:states={10**power},actions=4" for power in (3, 4, 5)),
    ):
        share, steps, rows = python("-c", EVALUATION, game).output
        yield [
            f"evaluation's share of a default `train`: `{game}`",
            f"{share:.0%} ({steps:.0e} steps, {rows} rows)".replace("+0", ""),
            "20%",
        ]


def long_run() -> Iterator[list[str]]:
    short, long = (python("-c", LONG, steps) for steps in (1e7, 1e9))
    yield ["gap after 1e7, 1e8 and 1e9 steps", ", ".join(f"{gap:.2g}" for gap in long.output), "falls"]
    yield ["peak memory of 1e7 and 1e9 steps", f"{short.mebibytes:.0f} and {long.mebibytes:.0f} MiB", "flat"]


def many_runs() -> Iterator[list[str]]:
    one, two = (
        sgplay("train", "--game", "garnet", "--noise", 0.5, "--steps", 5e7, "--seeds", 24, "--workers", count)
        for count in (1, 2)
    )
    yield [
        "24 runs of 5e7 steps, two workers over one",
        f"{one.seconds / two.seconds:.2f}x ({two.seconds:.0f} s)",
        "1.8x",
    ]
    with tempfile.TemporaryDirectory() as folder:
        jobs = []
        for seeds in (25, 250):
            Path(folder, "grid.toml").write_text(f"{GRID}seeds = {seeds}")
            jobs.append(sgplay("sweep", Path(folder, "grid.toml"), "--workers", 2))
    yield ["a sweep of 1,000 runs of 1e5 steps, two workers", f"{jobs[1].seconds:.0f} s", "30 s"]
    yield ["peak memory of 100 and 1,000 runs", f"{jobs[0].mebibytes:.0f} and {jobs[1].mebibytes:.0f} MiB", "flat"]


if __name__ == "__main__":
    parts = start_up, large_games, evaluation, long_run, many_runs
    chosen = [part for part in parts if part.__name__ in sys.argv[1:]] or parts
    print_table(["Job", "Measured", "Target"], (row for part in chosen for row in part()))
