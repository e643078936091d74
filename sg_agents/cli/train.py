"""`sgplay train`: one line-up on one game."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import tyro
from rich.console import Console
from rich.table import Table

import sg_env
from sg_agents.cli.display import from_start, plain, strategy_table, text_table
from sg_agents.cli.experiment import PlayFlags
from sg_agents.experiments.folder import Folder
from sg_agents.experiments.plan import Experiment
from sg_agents.experiments.results import Result
from sg_agents.experiments.summary import number, percent
from sg_agents.learners import LEARNERS
from sg_agents.runner.head_start import head_start
from sg_agents.runner.history import GAPS, Row, readable
from sg_agents.runner.yardsticks import exact_solution, mismatch, share, uniform_gap
from sg_agents.specs import seat_specs
from sg_core.discounting import value_unit
from sg_env.game import StochasticGame
from sg_env.solvers.problem import usual_span

_DEMO_GAME, _DEMO_NOISE = "soccer", 0.1
_NOTICEABLE = 0.01  # a temperature above this share of the reward span moves the values that are learned


@dataclass(kw_only=True)
class Train(PlayFlags):
    """Let agents learn a game, and report exactly how far their play is from equilibrium."""

    game: Annotated[str | None, tyro.conf.arg(metavar="GAME")] = None
    """A name from `sgplay games`, a file, a toy-text id or module:function. Without it, a demo: noisy soccer."""
    agents: Annotated[
        tuple[str, ...],
        tyro.conf.arg(
            metavar="SPEC [SPEC ...]",
            help=f"One for all seats or one for each: module:Class, or {', '.join(LEARNERS)}.",
        ),
    ] = ("mfp",)
    seeds: int = 1
    """How many runs."""

    @property
    def seats(self) -> list[str]:
        return [seat for written in self.agents for seat in seat_specs(written)]

    def run(self) -> int:
        with head_start(self.seats):
            return super().run()

    def arguments(self) -> dict[str, Any]:
        arguments = self.play_arguments() | {"games": self.game or _DEMO_GAME, "agents": [self.seats]}
        return arguments | {"seeds": self.seeds, "noise": self.noise or (0.0 if self.game else _DEMO_NOISE)}

    def conclude(self, experiment: Experiment, folder: Folder) -> dict[str, Any]:
        game, reports = experiment.games[0].load(), experiment.reports[0][0]
        jobs = (job for job in experiment.jobs() if folder.is_finished(job.index, job.steps))
        finished = ((job, result) for job in jobs if (result := folder.read_result(job.index)))
        if self.json:
            uniform, exact = uniform_gap(game), exact_solution(game)
            return {
                "game": experiment.games[0].label,
                "uniform_nash_gap": uniform.reachable,
                "reports": reports,
                "uniform_nash_gap_from_start": uniform.from_start,
                "equilibrium_value": exact and from_start(game, exact.values).tolist(),
                "runs": [_facts(game, job.seed, result) for job, result in finished],
            }
        job, result = next(finished)
        console = Console()
        console.print(plain(f"{job}: {result.steps:,} steps", "bold"), plain(repr(game)[1:-1]), sep="\n")
        regulariser = job.agents.specs[0].parameters.get("regulariser", "entropy")
        *_, last = readable(result.rows)
        console.print(_gap_table(game, last, reports), _value_table(game, last, regulariser))
        if remark := mismatch(game, last):
            console.print(plain(remark))
        console.print(strategy_table(game, result.policy, sg_env.evaluate(game, result.policy)))
        return {}


def _per_player(game: StochasticGame, row: Row, column: str) -> list[float]:
    return [row[f"{column}_{player}"] for player in range(game.num_players)]


def _facts(game: StochasticGame, seed: int, result: Result) -> dict[str, Any]:
    *_, last = readable(result.rows)
    return {
        "seed": seed,
        "steps": result.steps,
        **{name: gap for name, gap in last.items() if name.removesuffix("_from_start") in GAPS},
        **{name: _per_player(game, last, name) for name in ("value", "learned_value", "mean_reward")},
        "mismatch": mismatch(game, last),
        "policy": [table.tolist() for table in result.policy],
    }


def _gap_table(game: StochasticGame, last: Row, reports: str) -> Table:
    uniform, rows = uniform_gap(game), []
    places = ("worst state", "", uniform.reachable), ("from the start", "_from_start", uniform.from_start)
    for name, subject in zip(GAPS, ("", "played, ", "correlated, "), strict=True):
        for where, suffix, yardstick in places:
            if not np.isnan(gap := last.get(name + suffix, np.nan)):
                sizes = map(number, (gap, gap / value_unit(game.discount), yardstick))
                rows.append([subject + where, *sizes, percent(share(gap, yardstick))])
    caption = f"The first two rows and the tables below are of the learners' {reports} policy. "
    caption += '"Played" is the strategy that they would play next. ' * ("played_gap" in last)
    caption += '"Correlated" is of the joint actions so far. ' * ("correlated_gap" in last)
    caption += "The share is of uniform play's gap."
    header = ["", "gap", "plain sum", "uniform's", "share"]
    return text_table("Nash gap: the most that a player gains by deviating", header, rows, caption)


def _value_table(game: StochasticGame, last: Row, regulariser: str) -> Table:
    values = np.array(_per_player(game, last, "value"))
    columns = {
        "learner's estimate": _per_player(game, last, "learned_value"),
        "exact, of its policy": values,
        "as a plain sum": values / value_unit(game.discount),
    }
    if exact := exact_solution(game):
        columns["optimum" if game.kind == "team" else "equilibrium"] = from_start(game, exact.values)
    caption = None
    if (temperature := last.get("temperature", np.nan)) > _NOTICEABLE * usual_span(game, 0) > 0:
        caption = f"The estimates include the regulariser, at temperature {temperature:.3g}."
        if exact := exact_solution(game, temperature, regulariser):
            columns["smoothed"] = from_start(game, exact.values)
            caption += " The smoothed value is the exact equilibrium value with it."
    columns["earned a step, lately"] = _per_player(game, last, "mean_reward")
    rows = [
        [player, *(number(each[seat]) for each in columns.values())] for seat, player in enumerate(game.player_labels)
    ]
    return text_table("Values from the start", ["player", *columns], rows, caption)
