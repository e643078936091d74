"""Places to submit work: processes on this machine, or a Dask cluster."""

import logging
import multiprocessing
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent import futures
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from sg_agents.experiments.plan import Experiment
from sg_agents.experiments.processes import Processes
from sg_core.errors import InputError
from sg_core.resources import available_cores, available_memory

_INTERPRETER_BYTES = 2**28  # of a worker that has loaded NumPy, SciPy and Numba


class Pool(NamedTuple):
    submit: Callable[..., futures.Future[Any]]
    wait: Callable[[Collection[futures.Future[Any]], float], Iterable[futures.Future[Any]]]  # gives those done
    size: Callable[[], int]


def worker_count(experiment: Experiment, workers: int | None) -> int:
    if multiprocessing.current_process().daemon:  # the worker of another pool, which may have no children
        return 1
    if workers is not None:
        return min(int(workers), len(experiment))
    each = _INTERPRETER_BYTES + 4 * experiment.peak_bytes  # states also wait in the queues
    return max(1, min(available_cores(), available_memory() // each, len(experiment)))


@contextmanager
def processes(count: int, fork: bool) -> Iterator[Pool]:
    with closing(Processes(count, fork)) as workers:
        yield Pool(workers.submit, workers.wait, lambda: count)


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs dask.distributed: install sgplay with the extra `cluster`.") from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    try:
        submit = client.get_executor(pure=False).submit
        yield Pool(submit, _wait_for_any, lambda: max(1, sum(client.nthreads().values())))
    finally:
        # Closing cuts off any reply that is being fetched, which is harmless but would be logged with a traceback.
        log = logging.getLogger("tornado.application")
        was_disabled, log.disabled = log.disabled, True
        try:
            client.close()
        finally:
            log.disabled = was_disabled


def _wait_for_any(running: Collection[futures.Future[Any]], seconds: float) -> Iterable[futures.Future[Any]]:
    return futures.wait(running, seconds, futures.FIRST_COMPLETED).done
