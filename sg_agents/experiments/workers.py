"""Running jobs in this process, in a pool of processes, or on a Dask cluster.

Other processes play a job in short slices and send its state back after each. So only this process writes files, no
file system need be shared, and a lost worker or Ctrl-C costs one slice.
"""

import itertools
import pickle
import time
import traceback
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import cloudpickle

import sg_core
from sg_agents.experiments.parcels import Packer, unpack
from sg_agents.experiments.plan import Experiment, Job
from sg_agents.experiments.pools import Pool, cluster, processes, worker_count
from sg_agents.experiments.processes import can_fork
from sg_agents.experiments.results import Result
from sg_agents.learners.state import Arrays
from sg_agents.runner import checkpoint
from sg_agents.runner.training import Training
from sg_core import interrupts
from sg_core.errors import InputError, positive_number, whole_number

_START_SECONDS = 2.0  # about what a new interpreter takes to load us; less work than that is done sooner without one
_SLICE_SECONDS, _SHORTEST_SLICE = 0.5, 0.02
_BYTES_PER_SECOND = 1e7  # a slice is longer for a larger state, so that sending it costs a few per cent

Task: TypeAlias = tuple[Job, Arrays | bytes | None]  # a job, and the checkpoint or pickled run to go on from


@dataclass(frozen=True)
class Execution:
    """How an experiment is carried out; none of it changes a result. See `compare`."""

    resume: bool = False
    workers: int | None = None
    scheduler: str | None = None
    checkpoint_seconds: float = 60.0

    def __post_init__(self) -> None:
        positive_number("checkpoint_seconds", self.checkpoint_seconds)
        if self.workers is not None:
            whole_number("workers", self.workers, 1)


class Failure(NamedTuple):
    message: str
    details: str  # a traceback; empty for a user's mistake that the message explains


class Progress(NamedTuple):
    """Where a job stands. `save()` gives its checkpoint and its last evaluation, either of which may be None."""

    job: Job
    steps: int
    finished: bool
    save: Callable[[], tuple[Arrays | None, Result | None]]
    failure: Failure | None = None


def run_tasks(tasks: Iterator[Task], experiment: Experiment, execution: Execution) -> Generator[Progress, None, None]:
    """Yield each job's progress now and then, and a last time when it has finished or failed."""
    longest_slice = max(execution.checkpoint_seconds, _SHORTEST_SLICE)
    seconds = min(longest_slice, max(_SLICE_SECONDS, experiment.peak_bytes / _BYTES_PER_SECOND))
    here = partial(_play_here, seconds=min(longest_slice, 0.1))
    if execution.scheduler:
        packer = Packer(experiment, "cluster")
        if packer.obstacle:
            raise InputError(f"An agent or a metric cannot be sent to a cluster: {packer.obstacle}")
        with cluster(execution.scheduler) as pool:
            yield from _in_slices(tasks, pool, packer, seconds)
        return
    count = worker_count(experiment, execution.workers)
    fork = count > 1 and can_fork()
    if count == 1 or (packer := Packer(experiment, "fork" if fork else "spawn")).obstacle:
        yield from here(tasks)
        return
    if not fork and execution.workers is None and experiment.compiled:
        tasks = yield from here(tasks, deadline=time.monotonic() + _START_SECONDS)
    with processes(count, fork) as pool:
        yield from _in_slices(tasks, pool, packer, seconds)


def _play_here(
    tasks: Iterator[Task], seconds: float, deadline: float = float("inf")
) -> Generator[Progress, None, Iterator[Task]]:
    """Play in this process until the deadline; return the tasks that are left."""
    for task in tasks:
        for progress, _ in _play(task, seconds):
            yield progress
            if time.monotonic() > deadline:
                return itertools.chain([] if progress.finished else [(progress.job, progress.save()[0])], tasks)
    return tasks


def _play(task: Task, seconds: float) -> Iterator[tuple[Progress, Training | None]]:
    job, saved = task
    training = None
    try:
        training = pickle.loads(saved) if isinstance(saved, bytes) else job.start()
        if isinstance(saved, Mapping):
            checkpoint.restore(training, saved)
        finished = False
        while not finished:
            finished = training.advance(job.steps, seconds)
            if finished:
                training.result()
            yield Progress(job, training.steps, finished, partial(_state, training)), training
    except InputError as error:
        yield _failed(job, _result(training), str(error)), None
    except Exception as error:
        yield (
            _failed(job, _result(training), f"{type(error).__name__}: {error}", traceback.format_exc()),
            None,
        )


def _state(training: Training) -> tuple[Arrays | None, Result | None]:
    return checkpoint.snapshot(training) if training.compiled else None, _result(training)


def _result(training: Training | None) -> Result | None:
    if training is None or (run := training.evaluated) is None:
        return None
    return Result(run.rows, run.policy, run.values, run.policies, training.stopped)


def _failed(job: Job, result: Result | None, message: str, details: str = "") -> Progress:
    return Progress(job, 0, True, lambda: (None, result), Failure(message, details))


def _play_slice(version: str, task: bytes, seconds: float) -> tuple[Any, ...]:
    """What a worker runs. A run with a Python agent has no checkpoint, so it goes as a pickle, or else to its end."""
    if version != sg_core.__version__:
        fault = f"A worker has sgplay {sg_core.__version__} and this process {version}: install the same version."
        return 0, True, (None, None), None, Failure(fault, "")
    pickled = None
    for progress, training in _play(unpack(task), seconds):
        if progress.finished or training is None or training.compiled:
            break
        with suppress(Exception):
            pickled = cloudpickle.dumps(training)
            break
    return progress.steps, progress.finished, progress.save(), pickled, progress.failure


class _Slice(NamedTuple):
    task: Task
    earlier: Result | None = None  # the job's last evaluation, as a slice may hold none
    alone: bool = False  # a lost slice is tried once more by itself, as its worker may have run out of memory


def _in_slices(tasks: Iterator[Task], pool: Pool, packer: Packer, seconds: float) -> Iterator[Progress]:
    running: dict[futures.Future[Any], _Slice] = {}
    lost: list[_Slice] = []

    def submit(piece: _Slice) -> None:
        running[pool.submit(_play_slice, sg_core.__version__, packer.pack(*piece.task), seconds)] = piece

    while True:
        if lost and not running:
            submit(lost.pop()._replace(alone=True))
        # A second task per worker, so that none waits for this process.
        room = 0 if lost or any(piece.alone for piece in running.values()) else 2 * pool.size()
        while len(running) < room and (task := next(tasks, None)):
            submit(_Slice(task))
        if not running:
            return
        with interrupts.deferred():  # Ctrl-C could leave a worker half started, or a cluster's future locked
            done = pool.wait(running, 0.2)
        for future in done:
            piece = running.pop(future)
            job = piece.task[0]
            try:
                steps, finished, (saved, result), pickled, failure = future.result()
            except Exception as error:
                if piece.alone:
                    yield _failed(
                        job, piece.earlier, f"Its worker died or could not load it: {error!r}", traceback.format_exc()
                    )
                else:
                    lost.append(piece)
                continue
            state = saved, result or piece.earlier
            if not finished:
                submit(_Slice((job, pickled or saved), state[1]))
            yield Progress(job, steps, finished, lambda state=state: state, failure)  # type: ignore[misc]
