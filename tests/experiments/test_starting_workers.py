import multiprocessing
import os
import threading
from contextlib import closing

import own_agents
import pandas as pd
import pytest
from commands import start, wait_until

import sg_agents
from sg_agents.experiments import processes
from sg_agents.experiments.parcels import Packer
from sg_agents.experiments.plan import plan
from sg_agents.experiments.workers import _play_slice
from sg_agents.runner.options import PlayOptions
from sg_core import resources

SCRIPT = """
import _thread, os, time
import own_agents, sg_agents

print("started", flush=True)
_thread.start_new_thread(time.sleep, (600,))  # as JAX's and PyTorch's, it is unknown to `threading`

class Mine(own_agents.Uniform):
    pass

own_agents.inherited = True
metrics = {"pid": lambda run: os.getpid(), "forked": lambda run: hasattr(own_agents, "inherited")}
two, one = (sg_agents.compare("rps", [Mine, "q"], 200, 2, metrics=metrics, workers=count) for count in (2, 1))
print(two["pid"].nunique(), two["forked"].max(), two.drop(columns=[*metrics]).equals(one.drop(columns=[*metrics])))
"""


def test_a_script_with_a_thread_and_no_main_guard_gets_new_interpreters(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    with start(module="script", cwd=tmp_path) as process:
        try:
            printed, errors = process.communicate(timeout=300)
        finally:
            process.kill()
    assert printed.split() == ["started", "2", "0.0", "True"], errors


def test_short_work_is_done_here_and_the_rest_handed_over_unchanged(monkeypatch):
    arguments = "garnet", ["q"], 10**6, 2
    expected = sg_agents.compare(*arguments, workers=1)
    monkeypatch.setattr("sg_agents.experiments.workers.can_fork", lambda: False)
    monkeypatch.setattr("sg_agents.experiments.pools.available_cores", lambda: 2)
    monkeypatch.setattr("sg_agents.experiments.workers._START_SECONDS", 0)
    # Forked, to save time; they are still sent all that a new interpreter would be.
    monkeypatch.setattr("sg_agents.experiments.pools.Processes", lambda count, _: processes.Processes(count, True))
    found = sg_agents.compare(*arguments, checkpoint_seconds=0.01)
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_an_agent_that_cannot_be_sent_plays_here(monkeypatch):
    monkeypatch.setattr("sg_agents.experiments.workers.can_fork", lambda: False)
    lock = threading.Lock()
    history = sg_agents.compare("rps", [lambda *seat: lock and own_agents.Uniform(*seat)], 10, 2, workers=2)
    assert history["run"].nunique() == 2


def count_runs():
    return sg_agents.compare("rps", ["q"], 10, 3, workers=2)["run"].nunique()


def test_inside_a_pool_runs_take_one_worker():
    assert sg_agents.train("rps", "q", 10).steps  # so that the pool inherits the kernels
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(count_runs) == 3


def test_more_workers_than_can_be_waited_for_at_once(monkeypatch):
    wait = processes.connection.wait
    monkeypatch.setattr(processes, "_MAX_WAITED", 2)
    monkeypatch.setattr(processes.connection, "wait", lambda pipes, timeout=None: wait(pipes[:2], timeout))
    with closing(processes.Processes(5, fork=True)) as pool:
        futures = [pool.submit(os.getpid) for _ in range(5)]
        wait_until(lambda: len(pool.wait(futures, 0.1)) == 5, 30)
    assert len({future.result() for future in futures}) == 5


def test_a_worker_with_another_version_or_catalog_refuses():
    experiment = plan("rps", ["q"], PlayOptions(), steps=10)
    experiment.games[0] = experiment.games[0]._replace(source="rps:memory=1")
    task = Packer(experiment, "cluster").pack(next(experiment.jobs()), None)
    assert "and this process 0.0.1" in _play_slice("0.0.1", task, 1)[-1].message
    assert "another game" in _play_slice(sg_agents.__version__, task, 1)[-1].message


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        (
            "0::/job/step",
            {"job/step/memory.max": "max", "job/step/cpu.max": "max 100000", "job/cpu.max": "250000 100000"}
            | {"job/memory.max": 900, "job/memory.current": 500}
            | {"job/memory.stat": "anon 1\nactive_file 150\ninactive_file 50"},
        ),
        (
            "4:memory:/docker/unseen\n1:cpu,cpuacct:/docker/unseen",
            {"memory/memory.limit_in_bytes": 900, "memory/memory.usage_in_bytes": 300}
            | {"cpu/cpu.cfs_quota_us": 300000, "cpu/cpu.cfs_period_us": 100000},
        ),
    ],
)
def test_the_limits_are_the_containers_or_the_jobs(tmp_path, monkeypatch, memberships, files):
    for name, content in (files | {"own": memberships}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(resources, "_MEMBERSHIPS", tmp_path / "own")
    monkeypatch.setattr(resources, "_GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (resources.available_cores(), resources.available_memory()) == (3, 600)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "2")
    assert resources.available_cores() == 2
