"""Worker processes on this machine.

Each has a pipe of its own, which ends when the worker dies. The workers of a `ProcessPoolExecutor` share one, and it
waits for ever if one of them is killed halfway through a reply.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from multiprocessing import connection, resource_tracker
from types import ModuleType
from typing import Any

import psutil

from sg_core import interrupts

_MAX_WAITED = 60  # Windows waits for at most 63 handles at once


def can_fork() -> bool:
    """Whether workers can be forked, and so start at once with the kernels loaded.

    A thread that is left behind may hold a lock for ever, as those of JAX and PyTorch do. OpenBLAS stops its own just
    before a fork, so threads are counted after a trial one.
    """
    if sys.platform != "linux" or multiprocessing.get_start_method(allow_none=True) in ("spawn", "forkserver"):
        return False
    if threading.active_count() > 1:
        return False
    with warnings.catch_warnings(action="ignore"), interrupts.deferred():  # warnings of the very danger looked for
        if (child := os.fork()) == 0:
            os._exit(0)
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    return psutil.Process().num_threads() == 1


class Processes:
    """`count` workers; one that dies is replaced. There is no thread: workers start and replies are read in `wait`.

    So whoever holds back Ctrl-C during `wait` never leaves a worker half started or a reply half read.
    """

    def __init__(self, count: int, fork: bool = False) -> None:
        self._count, self._fork = count, fork
        self._workers: dict[connection.Connection, multiprocessing.Process] = {}
        self._busy: dict[connection.Connection, Future[Any]] = {}
        self._queued: deque[tuple[Future[Any], Any]] = deque()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._queued.append((future, (function, arguments)))
        self._hand_out()
        return future

    def wait(self, futures: Iterable[Future[Any]], seconds: float) -> list[Future[Any]]:
        """Those of the futures that are done, after `seconds` or as soon as a worker replies."""
        self._staff()
        pipes = list(self._busy)
        batches = [pipes[start : start + _MAX_WAITED] for start in range(0, len(pipes), _MAX_WAITED)]
        patience = seconds if len(batches) == 1 else min(seconds, 0.002)
        ready: list[Any] = [pipe for batch in batches for pipe in connection.wait(batch, patience)]
        for pipe in ready:
            self._receive(pipe)
        self._staff()  # now, so that the workers play while the caller saves
        return [future for future in futures if future.done()]

    @interrupts.deferred()
    def close(self) -> None:
        for worker in self._workers.values():
            worker.kill()
        for pipe in list(self._workers):
            self._remove(pipe)

    def _staff(self) -> None:
        if self._queued:
            for pipe, worker in list(self._workers.items()):
                if pipe not in self._busy and not worker.is_alive():
                    self._remove(pipe)
            while len(self._workers) < self._count:
                self._start()
            self._hand_out()

    def _hand_out(self) -> None:
        for pipe, worker in self._workers.items():
            if self._queued and pipe not in self._busy and worker.is_alive():
                self._busy[pipe], call = self._queued.popleft()
                with suppress(ConnectionError):  # a death shows when the reply is read
                    pipe.send(call)

    def _receive(self, pipe: connection.Connection) -> None:
        future = self._busy.pop(pipe)
        try:
            result, failure = pipe.recv()
        except (EOFError, OSError):
            failure = f"exit code {self._remove(pipe)}"
        if failure:
            future.set_exception(ChildProcessError(failure))
        else:
            future.set_result(result)

    def _start(self) -> None:
        context: Any = multiprocessing.get_context("fork" if self._fork else "spawn")
        pipe, far_end = context.Pipe()
        with far_end, nullcontext() if self._fork else _spawning():
            (worker := context.Process(target=_serve, args=(far_end,))).start()
        self._workers[pipe] = worker

    def _remove(self, pipe: connection.Connection) -> int | None:
        (worker := self._workers[pipe]).kill()
        worker.join()
        del self._workers[pipe]
        pipe.close()
        return worker.exitcode


@contextmanager
def _spawning() -> Iterator[None]:
    """Hide the user's script, which a new interpreter would run again; what it defines is sent by value.

    Where signals can be blocked, the worker also starts deaf to Ctrl-C, which would break its imports noisily.
    """
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    chosen = multiprocessing.get_start_method(allow_none=True)
    with ExitStack() as stack:
        stack.callback(sys.modules.__setitem__, "__main__", script)
        stack.callback(multiprocessing.set_start_method, chosen, force=True)  # spawning would fix the user's choice
        if os.name == "posix":
            resource_tracker.ensure_running()  # first, as starting it unblocks Ctrl-C
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
        yield


def _serve(pipe: connection.Connection) -> None:
    """Answer calls, leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            _answer(pipe, *pipe.recv())


def _answer(pipe: connection.Connection, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    try:
        pipe.send((function(*arguments), None))
    except Exception as error:
        pipe.send((None, "".join(traceback.format_exception_only(error)).strip()))


def _exit_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)
