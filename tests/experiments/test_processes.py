import os
from contextlib import closing

import psutil
import pytest
from commands import wait_until

from sg_agents.experiments.processes import Processes

LONG = 10**7  # bytes, which is more than a pipe holds


@pytest.fixture
def pool():
    with closing(Processes(1, fork=True)) as workers:
        yield workers


def result(pool, future):
    wait_until(lambda: pool.wait([future], 0.1), 30)
    return future.result()


def long_reply(signal_file):
    wait_until(signal_file.exists)
    signal_file.unlink()
    return bytes(LONG)


def stall_in_a_reply(pool, signal_file):
    """The worker, asleep in the middle of a reply that nobody reads, and the future of that reply."""
    worker = psutil.Process(result(pool, pool.submit(os.getpid)))
    future = pool.submit(long_reply, signal_file)
    signal_file.touch()
    wait_until(lambda: not signal_file.exists() and worker.status() == psutil.STATUS_SLEEPING)
    return worker, future


def test_a_worker_killed_halfway_through_a_reply_costs_that_call_alone(pool, tmp_path):
    worker, future = stall_in_a_reply(pool, tmp_path / "go")
    queued = pool.submit(len, bytes(LONG))
    worker.kill()
    with pytest.raises(ChildProcessError, match="exit code -9"):
        result(pool, future)
    assert result(pool, queued) == LONG


def test_closing_halfway_through_a_reply_leaves_no_worker(pool, tmp_path):
    worker, _ = stall_in_a_reply(pool, tmp_path / "go")
    pool.close()
    assert not worker.is_running()


def test_a_worker_that_died_while_idle_costs_nothing(pool):
    worker = psutil.Process(result(pool, pool.submit(os.getpid)))
    worker.kill()
    os.waitid(os.P_PID, worker.pid, os.WEXITED | os.WNOWAIT)
    assert result(pool, pool.submit(abs, -3)) == 3


@pytest.mark.parametrize(("call", "message"), [((divmod, 1, 0), "ZeroDivisionError"), ((memoryview, b""), "pickle")])
def test_a_failed_call_names_its_cause_and_spares_the_worker(pool, call, message):
    pid = result(pool, pool.submit(os.getpid))
    with pytest.raises(ChildProcessError, match=message):
        result(pool, pool.submit(*call))
    assert result(pool, pool.submit(os.getpid)) == pid
