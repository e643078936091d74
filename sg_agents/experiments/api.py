"""`compare` and `sweep`, as called from Python."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from sg_agents.experiments.execution import execute, execute_in_memory
from sg_agents.experiments.folder import Folder
from sg_agents.experiments.resuming import plan_for
from sg_agents.experiments.sweep_file import SweepLike, read_sweep
from sg_agents.experiments.workers import Execution
from sg_agents.runner.options import Metrics, PlayOptions
from sg_agents.specs import LineUp
from sg_core.errors import InputError
from sg_env.loading import GameLike
from sg_env.noise import NoiseLike
from sg_env.restarts import MaxCycles
from sg_env.sampling import Starts

if TYPE_CHECKING:
    import pandas as pd

Out: TypeAlias = str | os.PathLike[str]


def compare(
    games: GameLike | Iterable[GameLike] | Mapping[str, GameLike],
    agents: Sequence[LineUp] | Mapping[str, LineUp],
    steps: float | None = None,
    seeds: int = 10,
    seed: int = 0,
    noise: NoiseLike | Sequence[NoiseLike] = 0.0,
    *,
    hide_actions: bool = False,
    max_cycles: MaxCycles = "auto",
    starts: Starts = "initial",
    stop_at: float | None = None,
    evaluate_at: Iterable[float] | None = None,
    metrics: Metrics | None = None,
    out: Out | None = None,
    resume: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    checkpoint_seconds: float = 60.0,
) -> "pd.DataFrame":
    """Run each line-up on the same games and seeds; return every run's history, a row per run and step.

    A run that fails is left out, warned of and listed in `attrs["failures"]`; if all fail, the call raises.

    Args:
        games: a game, a list of games, or a dict of them by name.
        agents: a list of line-ups, or a dict of them by name. Each is a spec, a list with one per seat, or "mfp+q".
        steps: as for `train`.
        seeds: how many runs of each.
        seed: the first run's; the others' are derived from it.
        noise: a noise, or a list or array of them.
        hide_actions: as for `train`.
        max_cycles: as for `train`.
        starts: as for `train`.
        stop_at: as for `train`.
        evaluate_at: as for `train`; the default grid is that of the largest game.
        metrics: as for `train`.
        out: a new folder that keeps the results and checkpoints.
        resume: go on in `out`: finish, extend or start its runs, with the same settings.
        workers: processes to run on; by default one per core, as far as memory allows.
        scheduler: the address of a dask.distributed scheduler to run on instead.
        checkpoint_seconds: how often runs under way are saved.
    """
    options = PlayOptions(hide_actions, max_cycles, starts, stop_at, evaluate_at, metrics)
    grid = {"games": games, "agents": agents, "noise": noise, "steps": steps, "seeds": seeds, "seed": seed}
    return _history(grid | {"options": options}, out, Execution(resume, workers, scheduler, checkpoint_seconds))


def sweep(
    grid: SweepLike,
    out: Out | None = None,
    *,
    starts: Starts | None = None,
    evaluate_at: Iterable[float] | None = None,
    metrics: Metrics | None = None,
    resume: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    checkpoint_seconds: float = 60.0,
) -> "pd.DataFrame":
    """As `compare`, for a grid. Each parameter that varies gets a column.

    Args:
        grid: a TOML file, or a dict with the same keys, in which a name may also be your class or function itself.
        out: as for `compare`.
        starts: in place of the grid's.
        evaluate_at: in place of the grid's.
        metrics: in place of the grid's.
        resume: as for `compare`.
        workers: as for `compare`.
        scheduler: as for `compare`.
        checkpoint_seconds: as for `compare`.
    """
    given = {"starts": starts, "evaluate_at": evaluate_at, "metrics": metrics}
    arguments = read_sweep(grid, {name: value for name, value in given.items() if value is not None})
    return _history(arguments, out, Execution(resume, workers, scheduler, checkpoint_seconds))


def _history(arguments: dict[str, Any], out: Out | None, execution: Execution) -> "pd.DataFrame":
    folder = None if out is None else Folder(out)
    experiment = plan_for(arguments, folder, execution.resume)
    if folder is None:
        history, failures = execute_in_memory(experiment, execution)
    else:
        with folder.locked():
            failures = execute(experiment, folder, execution).failures
            history = folder.history(leave_out={job.index for job, _ in failures})
    history.attrs["failures"] = messages = [f"{job}: {failure.message}" for job, failure in failures]
    if failures:
        details = failures[0][1].details
        message = f"{len(failures)} of {len(experiment)} runs failed. The first: {messages[0]}\n{details}".strip()
        if len(failures) == len(experiment):
            raise (RuntimeError if details else InputError)(message)
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return history
