"""A real scheduler and two worker processes, all on 127.0.0.1, in a folder that the client does not share."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import own_agents
import pandas as pd
import pytest
from commands import start, wait_until
from distributed import Client

import sg_agents
import sg_env

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def cluster(tmp_path):
    (remote := tmp_path / "remote").mkdir()
    with contextlib.ExitStack() as stack:
        quiet = {"cwd": remote, "stdout": (log := stack.enter_context((remote / "log").open("w"))), "stderr": log}

        def launch(program, *words):
            process = stack.enter_context(start(*LOOPBACK, *words, module=f"distributed.cli.dask_{program}", **quiet))
            stack.callback(process.kill)
            return process

        launch("scheduler", "--port", 0, "--scheduler-file", file := remote / "scheduler.json")
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        assert address.startswith("tcp://127.0.0.1:")
        workers = [
            launch("worker", address, "--no-nanny", "--nthreads", 1, "--local-directory", remote) for _ in range(2)
        ]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, workers, client


def test_results_are_the_same_on_a_cluster_that_loses_a_worker(cluster, tmp_path, monkeypatch):
    address, workers, client = cluster
    monkeypatch.chdir(tmp_path)
    sg_env.save("garnet", "only_here.csv")
    sg_agents.save_policy(sg_env.solve("garnet").policy, "only_here.npz")
    arguments = "only_here.csv", ["mfp", "mfp+fixed:policy=only_here.npz"], 4 * 10**6, 3
    expected = sg_agents.compare(*arguments, noise=0.5, workers=1)
    with ThreadPoolExecutor() as background:
        found = background.submit(
            sg_agents.compare, *arguments, noise=0.5, scheduler=address, out="out", checkpoint_seconds=0.02
        )
        wait_until(
            lambda: found.done() or (any(Path("out").glob("results/*.npz")) and all(client.processing().values()))
        )
        assert not found.done()
        workers[0].kill()
        pd.testing.assert_frame_equal(found.result(timeout=120), expected, check_exact=True)
    assert len(client.nthreads()) == 1

    Path("only_here.py").write_text(Path(own_agents.__file__).read_text())
    own = "rps", ["only_here:Uniform"], 200, 1
    pd.testing.assert_frame_equal(sg_agents.compare(*own, scheduler=address), sg_agents.compare(*own))
