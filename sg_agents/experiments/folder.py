"""The files of an experiment's folder. Each is replaced atomically, by the one process that holds the lock."""

import json
import os
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import filelock
import numpy as np

import sg_env
from sg_agents.experiments.plan import Experiment, Job
from sg_agents.experiments.results import Result, groups, history_blocks, joined
from sg_agents.experiments.settings import FORMAT_VERSION, Settings, read_settings, without_digest, write_settings
from sg_agents.learners.state import Arrays
from sg_agents.policy_files import load_policy, save_policy
from sg_agents.runner.history import Row, pack_history, unpack_history
from sg_agents.runner.schedule import size_of
from sg_agents.runner.yardsticks import uniform_gap
from sg_core.archives import read_archive, write_archive
from sg_core.errors import InputError
from sg_core.files import atomic_write
from sg_core.imports import is_object_name
from sg_core.spreadsheets import as_text
from sg_env.game import StochasticGame

if TYPE_CHECKING:
    import pandas as pd

_FOLDERS = ("checkpoints", "games", "policies", "results")
OURS = (*_FOLDERS, "settings.json", "history.csv", "summary.csv", "convergence.png", "report.html", "figures")
_MAX_RESULT_BYTES = 2**30
_MAX_SAVED_GAME = 2_000_000  # transitions; a larger game is loaded again from its name


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(timeout=0.5)
        except filelock.Timeout:
            raise InputError(f"{self.path} is in use: another sgplay process is writing to it.") from None
        with lock:
            yield

    def holds_settings(self) -> bool:
        return (self.path / "settings.json").exists()

    def holds_runs(self) -> bool:
        return any(self.path.glob("*/run-*.npz"))

    def read_settings(self) -> Settings:
        """The experiment's settings, and under "versions" the software that ran it."""
        if not self.holds_settings():
            raise InputError(f"{self.path} holds no results of sgplay's: it has no settings.json.")
        return read_settings(self.path / "settings.json")

    def write_settings(self, settings: Settings) -> None:
        write_settings(self.path / "settings.json", settings)

    def lay_out(self, experiment: Experiment) -> None:
        """Make the subfolders, clear away what a crash left half written, and keep the games."""
        for folder in (self.path, *(self.path / name for name in _FOLDERS)):
            folder.mkdir(exist_ok=True)
            for leftover in folder.glob(".*.[0-9]*.partial"):
                leftover.unlink()
        for number, entry in enumerate(experiment.games):
            if not self.game_path(number).exists() and size_of(game := entry.load()) <= _MAX_SAVED_GAME:
                sg_env.save(game, self.game_path(number))

    def read_game(self, number: int) -> StochasticGame:
        path, settings = self.game_path(number), self.read_settings()
        game = sg_env.load(path if path.exists() else _as_data(settings["sources"][number]))
        if game.fingerprint != settings["fingerprints"][number]:
            raise InputError(f"The game {settings['games'][number]} has changed since {self.path} was written.")
        return game

    def save(self, job: Job, checkpoint: Arrays | None, result: Result | None) -> None:
        """The result goes last, as it is what marks a run as finished."""
        if checkpoint is not None:
            arrays = {**checkpoint, "run": np.array(json.dumps(_identity(job)))}
            write_archive(self._path("checkpoints", job.index), "checkpoint", FORMAT_VERSION, arrays)
        # A run without checkpoints is played again from the start, and must not undo what it had reached before.
        if result is not None and (checkpoint is not None or result.steps >= self.evaluated_steps(job.index)):
            save_policy(result.policy, self._path("policies", job.index))
            arrays = pack_history(result.rows, result.policies)
            arrays |= {"values": result.values, "stopped": np.array(result.stopped)}
            write_archive(self._path("results", job.index), "result", FORMAT_VERSION, arrays)

    def read_checkpoint(self, job: Job, experiment: Experiment) -> Arrays | None:
        if not (path := self._path("checkpoints", job.index)).exists():
            return None
        try:
            arrays = read_archive(path, "checkpoint", FORMAT_VERSION, 2 * experiment.peak_bytes + _MAX_RESULT_BYTES)
        except InputError as error:
            raise InputError(f"{error} (Move it away to play that run again from the start.)") from error
        game, agents, *others = json.loads(arrays["run"].item())
        if [game, without_digest(agents), *others] != _identity(job):
            raise InputError(f"{path} is the checkpoint of another run than {job}.")
        return arrays

    def read_rows(self, index: int) -> list[Row]:
        """A run's history so far; empty if it has none."""
        return unpack_history(arrays)[0] if (arrays := self._read_arrays(index)) else []

    def read_result(self, index: int) -> Result | None:
        if not (arrays := self._read_arrays(index)):
            return None
        rows, policies = unpack_history(arrays)
        policy = load_policy(self._path("policies", index))
        return Result(rows, policy, arrays["values"], policies, bool(arrays["stopped"]))

    def evaluated_steps(self, index: int) -> int:
        return int(arrays["rows"][-1, 0]) if (arrays := self._read_arrays(index)) else 0

    def is_finished(self, index: int, steps: int) -> bool:
        arrays = self._read_arrays(index) if self._path("policies", index).exists() else None
        return arrays is not None and _has_finished(arrays, steps)

    def count_unfinished(self) -> int:
        settings = self.read_settings()
        return sum(not self.is_finished(index, settings["steps"]) for group in groups(settings) for index in group.runs)

    def history(self, leave_out: Container[int] = ()) -> "pd.DataFrame":
        """Every run's rows so far, as `compare` returns them. `attrs["unfinished"]` lists runs with more to play."""
        settings, unfinished = self.read_settings(), []
        if settings["uniform_gaps"] is None:  # version 1 did not record them, and its gaps cover every state
            gaps = (uniform_gap(self.read_game(number)) for number in range(len(settings["games"])))
            settings["uniform_gaps"] = [(gap.worst, gap.from_start) for gap in gaps]

        def read_rows(index: int) -> list[Row]:
            if index in leave_out or not (arrays := self._read_arrays(index)):
                return []
            if not _has_finished(arrays, settings["steps"]):
                unfinished.append(index)
            return unpack_history(arrays)[0]

        history = joined(settings, history_blocks(settings, read_rows))
        history.attrs["unfinished"] = unfinished
        return history

    def write_table(self, name: str, blocks: Iterable["pd.DataFrame"]) -> None:
        """Blocks with the same columns, as CSV in which a spreadsheet takes no label for a formula."""
        with atomic_write(self.path / name) as file:
            for number, block in enumerate(blocks):
                table = block.rename(columns=as_text)
                for column in table.select_dtypes(exclude="number"):
                    table[column] = table[column].map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
                table.to_csv(file, header=number == 0, index=False, errors="replace", lineterminator="\r\n")

    def game_path(self, number: int) -> Path:
        return self.path / "games" / f"game-{number}.npz"

    def _read_arrays(self, index: int) -> Arrays | None:
        path = self._path("results", index)
        return read_archive(path, "result", FORMAT_VERSION, _MAX_RESULT_BYTES) if path.exists() else None

    def _path(self, folder: str, index: int) -> Path:
        return self.path / folder / f"run-{index}.npz"


def _has_finished(result: Arrays, steps: int) -> bool:
    return bool(result["stopped"] or result["rows"][-1, 0] == steps)


def _as_data(source: str | None) -> str:
    if source is None or is_object_name(source):
        raise InputError(
            "The game was built by Python code and too large to keep with the results, so no report can be drawn."
        )
    return source


def _identity(job: Job) -> list[object]:
    options = job.options
    identity = [job.game.fingerprint, job.agents.content, str(job.noise), job.seed, options.hide_actions]
    return [*identity, options.max_cycles, *[options.starts] * (options.starts != "initial")]
