"""An experiment's folder. Results are replaced atomically, by the one process that holds the lock."""

import csv
import io
import itertools
import json
import os
import platform
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock
import numpy as np

import sg_env
from sg_agents.experiments.plan import SETTINGS, Experiment, GameEntry, Job
from sg_agents.experiments.results import Result, groups, tidy_rows
from sg_agents.policy_files import load_policy, save_policy
from sg_agents.runner import history
from sg_agents.runner.checkpoint import Arrays
from sg_agents.runner.history import pack_history, unpack_history
from sg_core.archives import read_archive, write_archive
from sg_core.errors import InputError
from sg_core.files import atomic_write
from sg_core.imports import is_object_name
from sg_core.spreadsheets import as_text
from sg_env.game import StochasticGame

FORMAT_VERSION = 1
_FOLDERS = ("checkpoints", "games", "policies", "results")
_OURS = (*_FOLDERS, "settings.json", "history.csv", "summary.csv", "convergence.png", "report.html", "figures")
_MAX_RESULT_BYTES = 2**30
_MAX_SAVED_GAME = 2_000_000  # transitions; a larger game is loaded again from its name


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self._games: list[GameEntry] = []  # at hand after `begin`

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

    def read_settings(self) -> dict[str, Any]:
        """The experiment's settings, and under "versions" the software that ran it."""
        path = self.path / "settings.json"
        if not self.holds_settings():
            raise InputError(f"{self.path} holds no results of sgplay's: it has no settings.json.")
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] != FORMAT_VERSION:
                raise InputError(f"its format version is {stored['format_version']}, not {FORMAT_VERSION}")
            return {name: stored[name] for name in (*SETTINGS, "versions")}
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path} is corrupt or not sgplay's: {error!r}.") from error

    def begin(self, experiment: Experiment, resume: bool) -> set[int]:
        """Refuse a folder that holds anything else; then record the settings. Returns the finished runs."""
        finished = set()
        if resume and self.holds_settings():
            self._check_same(experiment.settings())
            finished = {job.index for job in experiment.jobs() if self._check_run(job, experiment)}
        elif self.holds_settings() and not any(self.path.glob("*/run-*.npz")):
            self.read_settings()  # they must be ours; nothing was played, so there is nothing to lose
            for stale in self.path.glob("games/game-*.npz"):
                stale.unlink()
        elif taken := [name for name in _OURS if (self.path / name).exists()]:
            cure = "Pass --resume to go on with them, or" if self.holds_settings() else "Nothing there can be resumed;"
            raise InputError(f"{self.path} already holds results ({', '.join(taken)}). {cure} choose another --out.")
        stored = {"format_version": FORMAT_VERSION, **experiment.settings(), "versions": _versions()}
        with atomic_write(self.path / "settings.json") as file:
            file.write(json.dumps(stored, indent=2, default=float).encode())
        for folder in (self.path, *(self.path / name for name in _FOLDERS)):
            folder.mkdir(exist_ok=True)
            for leftover in folder.glob(".*.[0-9]*.partial"):
                leftover.unlink()
        self._games = experiment.games
        for number, entry in enumerate(experiment.games):
            if not self.game_path(number).exists() and history.size_of(game := entry.load()) <= _MAX_SAVED_GAME:
                sg_env.save(game, self.game_path(number))
        return finished

    def read_game(self, number: int) -> StochasticGame:
        if self._games:
            return self._games[number].load()
        path, settings = self.game_path(number), self.read_settings()
        game = sg_env.load(path if path.exists() else _as_data(settings["sources"][number]))
        if game.fingerprint != settings["fingerprints"][number]:
            raise InputError(f"The game {settings['games'][number]} has changed since {self.path} was written.")
        return game

    def save(self, job: Job, checkpoint: Arrays | None, result: Result | None) -> None:
        """The result goes last, as it is what marks a run as finished."""
        if checkpoint is not None:
            write_archive(
                self._path("checkpoints", job.index),
                "checkpoint",
                FORMAT_VERSION,
                {**checkpoint, "run": _identity(job)},
            )
        # A run without checkpoints is played again from the start, and must not undo what it had reached before.
        if result is not None and (checkpoint is not None or result.steps >= self._evaluated_steps(job.index)):
            save_policy(result.policy, self._path("policies", job.index))
            arrays = pack_history(result.rows, result.policies) | {
                "values": result.values,
                "stopped": np.array(result.stopped),
            }
            write_archive(self._path("results", job.index), "result", FORMAT_VERSION, arrays)

    def read_checkpoint(self, job: Job, experiment: Experiment) -> Arrays | None:
        if not (path := self._path("checkpoints", job.index)).exists():
            return None
        try:
            arrays = read_archive(path, "checkpoint", FORMAT_VERSION, 2 * experiment.peak_bytes + _MAX_RESULT_BYTES)
        except InputError as error:
            raise InputError(f"{error} (Move it away to play that run again from the start.)") from error
        if arrays["run"].item() != _identity(job):
            raise InputError(f"{path} is the checkpoint of another run than {job}.")
        return arrays

    def read_rows(self, index: int) -> list[history.Row]:
        """A run's history so far; empty if it has none."""
        return unpack_history(arrays)[0] if (arrays := self._read_arrays(index)) else []

    def read_result(self, index: int) -> Result | None:
        if not (arrays := self._read_arrays(index)):
            return None
        rows, policies = unpack_history(arrays)
        return Result(
            rows, load_policy(self._path("policies", index)), arrays["values"], policies, bool(arrays["stopped"])
        )

    def count_unfinished(self) -> int:
        settings = self.read_settings()
        return sum(not self.is_finished(index, settings["steps"]) for group in groups(settings) for index in group.runs)

    def is_finished(self, index: int, steps: int) -> bool:
        arrays = self._read_arrays(index) if self._path("policies", index).exists() else None
        return arrays is not None and bool(arrays["stopped"] or arrays["rows"][-1, 0] == steps)

    def tidy_history(self, runs_per_group: int | None = None) -> Iterator[dict[str, Any]]:
        """Every run's rows so far, read a run at a time."""
        for group in groups(self.read_settings()):
            histories = ((index, rows) for index in group.runs if (rows := self.read_rows(index)))
            for index, rows in itertools.islice(histories, runs_per_group):
                yield from tidy_rows(group, index, rows)

    def write_history(self) -> None:
        columns = dict.fromkeys(name for row in self.tidy_history(runs_per_group=1) for name in row)
        self.write_table("history.csv", columns, self.tidy_history())

    def write_table(self, name: str, columns: Iterable[str], rows: Iterable[dict[str, Any]]) -> None:
        with atomic_write(self.path / name) as file:
            text = io.TextIOWrapper(file, "utf-8", "replace", newline="")
            writer = csv.DictWriter(text, list(columns))
            writer.writeheader()
            for row in rows:
                writer.writerow({key: as_text(x) if isinstance(x, str) else x for key, x in row.items() if x == x})
            text.detach()

    def _check_same(self, settings: dict[str, Any]) -> None:
        stored = self.read_settings()
        for name, value in settings.items():
            # A game is known by its content, not by how it was named; steps may grow.
            if name not in ("games", "sources", "line_ups", "steps") and stored[name] != value:
                shown = {"fingerprints": "games", "contents": "agents"}.get(name, name)
                change = f"{shown} was {_brief(stored[shown])} and is now {_brief(settings[shown])}"
                if stored[shown] == settings[shown]:
                    change = f"the content of the {shown} has changed"
                raise InputError(f"Cannot resume {self.path} with other settings: {change}.")

    def _check_run(self, job: Job, experiment: Experiment) -> bool:
        """Whether the run has nothing left to do."""
        checkpoint, evaluated = self.read_checkpoint(job, experiment), self._evaluated_steps(job.index)
        if (played := max(evaluated, int(checkpoint["steps"]) if checkpoint else 0)) > job.steps:
            raise InputError(
                f"Cannot resume {self.path} up to {job.steps:,} steps: a run there is already at {played:,}."
            )
        return self.is_finished(job.index, job.steps)

    def _evaluated_steps(self, index: int) -> int:
        return int(arrays["rows"][-1, 0]) if (arrays := self._read_arrays(index)) else 0

    def _read_arrays(self, index: int) -> Arrays | None:
        path = self._path("results", index)
        return read_archive(path, "result", FORMAT_VERSION, _MAX_RESULT_BYTES) if path.exists() else None

    def _path(self, folder: str, index: int) -> Path:
        return self.path / folder / f"run-{index}.npz"

    def game_path(self, number: int) -> Path:
        return self.path / "games" / f"game-{number}.npz"


def _as_data(source: str | None) -> str:
    if source is None or is_object_name(source):
        raise InputError(
            "The game was built by Python code and too large to keep with the results, so no report can be drawn."
        )
    return source


def _identity(job: Job) -> str:
    options = [job.options["hide_actions"], job.options["max_cycles"]]
    return json.dumps([job.game.fingerprint, job.agents.content, str(job.noise), job.seed, *options])


def _brief(value: Any) -> str:
    if not isinstance(value, list):
        return str(value)
    return ", ".join(map(str, value[:4])) + (f" and {len(value) - 4} more" if len(value) > 4 else "")


def _versions() -> dict[str, str]:
    found = {
        name: next(iter(metadata.distributions(name=name)), None) for name in ("sgplay", "numpy", "scipy", "numba")
    }
    packages = {name: package.version if package else "not installed" for name, package in found.items()}
    return packages | {"python": platform.python_version(), "platform": platform.platform(terse=True)}
