"""What `train`, `compare` and `sweep` share: options, the progress bar, the summary and the exit status."""

import json
import math
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro
from rich import progress
from rich.console import Console
from rich.text import Text

from sg_agents.cli.display import text_table
from sg_agents.experiments.execution import Failures, Outcome, execute
from sg_agents.experiments.folder import Folder
from sg_agents.experiments.plan import Experiment
from sg_agents.experiments.resuming import plan_for
from sg_agents.experiments.summary import UNITS, last_rows, summary_cells
from sg_agents.experiments.workers import Execution
from sg_agents.runner.options import PLAY_OPTIONS, PlayOptions
from sg_core.files import atomic_write
from sg_env.labels import distinct_labels
from sg_env.sampling import Starts

_LISTED = 40  # rows of the summary, and failures, shown in the terminal
_MANY_GAMES = 5  # enough to resample


@dataclass(kw_only=True)
class ExperimentCommand:
    out: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """A new folder for the results; by default one under runs/."""
    resume: bool = False
    """Go on in --out: finish, extend or start its runs, with the same settings."""
    workers: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Processes to run on; by default one per core, as far as memory allows."""
    scheduler: Annotated[str | None, tyro.conf.arg(metavar="ADDRESS")] = None
    """Run on this dask.distributed scheduler instead."""
    checkpoint_seconds: float = 60.0
    """How often runs under way are saved."""
    json: bool = False
    """Print one JSON object instead of tables."""

    def arguments(self) -> dict[str, Any]:
        """Of `plan`."""
        raise NotImplementedError

    def conclude(self, experiment: Experiment, folder: Folder) -> dict[str, Any]:
        """Show or write what is particular to the command; return its part of the JSON object."""
        return {}

    def run(self) -> int:
        execution = Execution(self.resume, self.workers, self.scheduler, self.checkpoint_seconds)
        experiment = plan_for(self.arguments(), Folder(self.out) if self.out else None, self.resume)
        folder = Folder(self.out or _new_folder(experiment))
        with folder.locked():
            with _progress_bar(len(experiment) * experiment.steps) as on_steps:
                outcome = execute(experiment, folder, execution, on_steps)
            _tell(failures := outcome.failures, len(experiment))
            if len(failures) < len(experiment):
                self._present(experiment, folder, outcome)
        if not failures:
            return 0
        return 1 if any(failure.details for _, failure in failures) else 2

    def _present(self, experiment: Experiment, folder: Folder, outcome: Outcome) -> None:
        from sg_agents.plot import convergence
        from sg_agents.plot.style import image

        gaps, endings, summary, failures = outcome
        with atomic_write(folder.path / "convergence.png") as file:
            file.write(image(convergence(gaps), "png"))
        if not self.json and len(experiment) > 1:
            metrics = list(experiment.options.metrics)
            _print_summary("", summary, metrics, "seeds" * (len(experiment.seeds) > 1))
            if len(experiment.games) >= _MANY_GAMES:
                _print_summary(", over all games", last_rows(endings, "game"), metrics, "games and seeds")
        facts = self.conclude(experiment, folder)
        if self.json:
            failed = [{"run": job.index, "seed": job.seed, "error": failure.message} for job, failure in failures]
            print(json.dumps(_finite({"out": str(folder.path), **facts, "summary": summary, "failures": failed})))
        else:
            Console().print(Text(UNITS, "dim"))
        print(f"Results are in {folder.path}", file=sys.stderr)


@dataclass(kw_only=True)
class PlayFlags(ExperimentCommand):
    steps: Annotated[float | None, tyro.conf.arg(metavar="N")] = None  # a float, so that 1e7 is read
    """Steps of play per run, such as 1e7, which is the default for most games and learners."""
    noise: Annotated[str | None, tyro.conf.arg(metavar="NOISE")] = None
    """A Gaussian standard deviation, or a spec such as student-t:scale=0.5,sharing=zero-sum; 0 by default."""
    hide_actions: bool = False
    """Show no agent the joint action."""
    seed: int = 0
    """The first run's seed, from which the others' are derived."""
    max_cycles: Annotated[float | Literal["auto", "none"] | None, tyro.conf.arg(metavar="N")] = "auto"
    """Restart play after this many steps; none for never. auto is 1000, more in deep games, and 20 from anywhere."""
    starts: Starts = "initial"
    """Restart play from the game's initial distribution, or in any reachable state alike."""
    stop_at: Annotated[float | None, tyro.conf.arg(metavar="SHARE")] = None
    """Stop a run once its worst-state gap is at most this share of uniform play's, such as 0.01."""
    evaluate_at: Annotated[tuple[float, ...] | None, tyro.conf.arg(metavar="N [N ...]")] = None
    """The steps to evaluate, besides the last; by default a logarithmic grid."""
    metrics: Annotated[tuple[str, ...], tyro.conf.arg(metavar="MODULE:FUNCTION [...]")] = ()
    """Functions from a run to a number, each of which gets a column of the history under its own name."""

    def play_arguments(self) -> dict[str, Any]:
        """Those of `plan` that these flags set."""
        options = {name: getattr(self, name) for name in PLAY_OPTIONS}
        options["max_cycles"] = None if self.max_cycles == "none" else self.max_cycles
        metrics = dict(
            zip(distinct_labels(text.rpartition(":")[2] for text in self.metrics), self.metrics, strict=True)
        )
        grid = {"steps": self.steps, "noise": self.noise or 0.0, "seed": self.seed}
        return grid | {"options": PlayOptions(**options, metrics=metrics)}


def _print_summary(title: str, summary: list[dict[str, Any]], metrics: list[str], over: str) -> None:
    """In two tables, as one would not fit a terminal: the Nash gaps, then the play and the metrics."""
    header, rows = summary_cells(summary, metrics)
    labels, gaps = header.index("agents") + 1, header.index("gap from the start") + 1
    gaps += "worst / uniform's" in header
    caption = f"Interquartile means over {over}, with 95% bootstrap intervals." * bool(over)
    caption += f" All {len(rows)} rows are in summary.csv." * (len(rows) > _LISTED)
    for subject, columns in (("Nash gaps", range(labels, gaps)), ("Play", range(gaps, len(header)))):
        names, *cells = ([*row[:labels], *(row[column] for column in columns)] for row in (header, *rows[:_LISTED]))
        Console().print(text_table(subject + title, names, cells, caption * (subject == "Play")))


def _new_folder(experiment: Experiment) -> Path:
    name = re.sub(r"\W+", "-", Path(experiment.games[0].label.partition(":")[0]).stem)[:40]
    stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    path, attempt = Path("runs", stem), 1
    while True:
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            if not path.exists():
                raise
            path = path.with_name(f"{stem}-{(attempt := attempt + 1)}")
        else:
            return path


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[int], None]]:
    columns = "Playing", progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn()
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda steps: None
        return
    # It has no thread of its own, as workers are forked while it shows.
    with progress.Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task, shown = bar.add_task("", total=total), 0.0

        def on_steps(steps: int) -> None:
            nonlocal shown
            bar.advance(task, steps)
            if time.monotonic() - shown > 0.1:
                bar.refresh()
                shown = time.monotonic()

        yield on_steps


def _tell(failures: Failures, runs: int) -> None:
    """A line for each failure, after the traceback of the first that is no refusal of ours."""
    print(next((failure.details for _, failure in failures if failure.details), ""), end="", file=sys.stderr)
    for job, failure in failures[:_LISTED]:
        print(f"sgplay: {f'{job} failed: ' * (runs > 1)}{' '.join(failure.message.splitlines())}", file=sys.stderr)
    if failures and runs > 1:
        print(f"sgplay: {len(failures)} of {runs} runs failed; --resume runs only those again.", file=sys.stderr)


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
