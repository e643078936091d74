"""Carrying an experiment out: what is missing is run, and whatever has been done is kept."""

import time
from collections.abc import Callable, Container
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from sg_agents.experiments import resuming
from sg_agents.experiments.folder import Folder
from sg_agents.experiments.plan import Experiment, Job
from sg_agents.experiments.results import history_blocks, joined
from sg_agents.experiments.summary import last_rows
from sg_agents.experiments.workers import Execution, Failure, Progress, run_tasks
from sg_agents.learners.state import Arrays
from sg_agents.runner.history import LABELS, pack_history, unpack_history

if TYPE_CHECKING:
    import pandas as pd

Failures: TypeAlias = list[tuple[Job, Failure]]

_PLOTTED = [*LABELS[1:], "step", "nash_gap", "nash_gap_from_start"]


class Outcome(NamedTuple):
    """What the command line shows, without the runs that failed. The whole history stays in the folder."""

    gaps: "pd.DataFrame"  # the history's labels and Nash gaps
    endings: "pd.DataFrame"  # each run's last row
    summary: list[dict[str, Any]]  # as in summary.csv
    failures: Failures


def execute_in_memory(experiment: Experiment, execution: Execution) -> tuple["pd.DataFrame", Failures]:
    """Without a folder, nothing is kept but the history."""
    packed: dict[int, Arrays] = {}
    failures: Failures = []
    with closing(run_tasks(((job, None) for job in experiment.jobs()), experiment, execution)) as updates:
        for progress in updates:
            if progress.failure:
                failures.append((progress.job, progress.failure))
            elif progress.finished and (result := progress.save()[1]):
                packed[progress.job.index] = pack_history(result.rows, [])
    settings = experiment.settings()
    blocks = history_blocks(settings, lambda index: unpack_history(packed.pop(index))[0] if index in packed else [])
    return joined(settings, blocks), _in_order(failures)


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
    except KeyboardInterrupt as stop:
        save(*unsaved)
        _conclude(experiment, folder, ())
        stop.add_note(f"The results so far are in {folder.path}; go on with --out and --resume.")
        raise
    import pandas as pd

    gaps, endings = _conclude(experiment, folder, {job.index for job, _ in failures})
    if summary := last_rows(endings) if len(endings) else []:
        folder.write_table("summary.csv", [pd.DataFrame(summary)])
    return Outcome(gaps, endings, summary, _in_order(failures))


def _conclude(experiment: Experiment, folder: Folder, failed: Container[int]) -> tuple["pd.DataFrame", "pd.DataFrame"]:
    """Write history.csv, and return the `Outcome`'s gaps and endings. No more of the history is ever in memory."""
    resuming.end(folder, experiment)
    settings, columns, gaps, endings = experiment.settings(), dict[str, None](), [], []
    for block in history_blocks(settings, folder.read_rows):
        columns |= dict.fromkeys(block.columns)
        sound = block[[index not in failed for index in block["run"]]]
        gaps.append(sound[_PLOTTED].copy())
        endings.append(sound.drop_duplicates("run", keep="last"))
    blocks = history_blocks(settings, folder.read_rows)
    folder.write_table("history.csv", (block.reindex(columns=list(columns)) for block in blocks))
    return joined(settings, gaps), joined(settings, endings)


def _in_order(failures: Failures) -> Failures:
    return sorted(failures, key=lambda failure: failure[0].index)
