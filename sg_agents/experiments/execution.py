"""Carrying an experiment out: what is missing is run, and whatever has been done is kept."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from sg_agents.experiments import resuming
from sg_agents.experiments.folder import Folder
from sg_agents.experiments.plan import Experiment, Job
from sg_agents.experiments.results import tidy_history
from sg_agents.experiments.summary import last_rows
from sg_agents.experiments.workers import Execution, Failure, Progress, run_tasks
from sg_agents.runner.history import Row

if TYPE_CHECKING:
    import pandas as pd

Failures: TypeAlias = list[tuple[Job, Failure]]


class Outcome(NamedTuple):
    history: "pd.DataFrame"  # without the runs that failed
    summary: list[dict[str, Any]]  # as in summary.csv; empty without a folder
    failures: Failures


def execute_in_memory(experiment: Experiment, execution: Execution) -> Outcome:
    """Without a folder, nothing is kept but the rows."""
    rows: dict[int, list[Row]] = {}
    failures: Failures = []
    with closing(run_tasks(((job, None) for job in experiment.jobs()), experiment, execution)) as updates:
        for progress in updates:
            if progress.failure:
                failures.append((progress.job, progress.failure))
            elif progress.finished and (result := progress.save()[1]):
                rows[progress.job.index] = result.rows
    return Outcome(tidy_history(experiment.settings(), lambda index: rows.get(index, [])), [], _in_order(failures))


def execute(
    experiment: Experiment, folder: Folder, execution: Execution, on_steps: Callable[[int], None] = lambda steps: None
) -> Outcome:
    """Run the experiment into a locked folder; `on_steps` hears how many more steps are behind it.

    On Ctrl-C the runs under way and the history so far are saved before the interrupt goes on.
    """
    finished = resuming.begin(folder, experiment, execution.resume)
    on_steps(len(finished) * experiment.steps)
    tasks = ((job, folder.read_checkpoint(job, experiment)) for job in experiment.jobs() if job.index not in finished)
    failures: Failures = []
    unsaved: dict[int, Progress] = {}
    counted: dict[int, int] = {}
    last_saved = time.monotonic()

    def save(*indices: int) -> None:
        for index in indices:
            folder.save(unsaved[index].job, *unsaved[index].save())
            del unsaved[index]

    try:
        with closing(run_tasks(tasks, experiment, execution)) as updates:
            for progress in updates:
                index = progress.job.index
                unsaved[index] = progress
                on_steps((experiment.steps if progress.finished else progress.steps) - counted.pop(index, 0))
                if progress.failure:
                    failures.append((progress.job, progress.failure))
                if progress.finished:
                    save(index)
                else:
                    counted[index] = progress.steps
                if time.monotonic() - last_saved >= execution.checkpoint_seconds:
                    save(*unsaved)
                    last_saved = time.monotonic()
    except KeyboardInterrupt:
        save(*unsaved)
        _conclude(experiment, folder)
        raise
    import pandas as pd

    history = _conclude(experiment, folder)
    if failures and len(history):
        history = history[~history["run"].isin([job.index for job, _ in failures])].reset_index(drop=True)
    if summary := last_rows(history) if len(history) else []:
        folder.write_table("summary.csv", pd.DataFrame(summary))
    return Outcome(history, summary, _in_order(failures))


def _conclude(experiment: Experiment, folder: Folder) -> "pd.DataFrame":
    resuming.end(folder, experiment)
    folder.write_table("history.csv", history := folder.history())
    return history


def _in_order(failures: Failures) -> Failures:
    return sorted(failures, key=lambda failure: failure[0].index)
