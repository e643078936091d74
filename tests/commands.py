"""Running the command line, in this process or as a user does."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from sg_agents.cli import main


def sgplay(*words):
    return main([str(word) for word in words])


def start(*words, module="sg_agents", **options):
    folders = [Path(__file__).parents[1], Path(__file__).parent]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    return subprocess.Popen([sys.executable, "-m", module, *map(str, words)], env=environment, **pipes | options)


@contextmanager
def forked(*words, prepare=lambda: None):
    """The command in a process group of its own, which need not load the libraries again.

    Gives its id, and a function that waits for it and its workers and returns its status and what it wrote to stderr.
    """

    def command():
        os.setsid()
        sys.stderr = os.fdopen(write_end, "w", buffering=1)
        prepare()
        sys.exit(sgplay(*words))

    def finish():
        with ThreadPoolExecutor() as background:
            written = background.submit(errors.read)
            try:
                written.result(timeout=60)
            except TimeoutError:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        process.join()
        return process.exitcode, written.result()

    read_end, write_end = os.pipe()
    (process := multiprocessing.get_context("fork").Process(target=command)).start()
    os.close(write_end)
    with os.fdopen(read_end) as errors:
        try:
            yield process.pid, finish
        finally:
            process.kill()
            process.join()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}
