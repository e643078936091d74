"""What a run leaves behind, and the tidy rows made from it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sg_agents.experiments.parameters import parameter_columns
from sg_agents.runner.history import LABELS, Row, readable
from sg_core.arrays import Floats, Policy

if TYPE_CHECKING:
    import pandas as pd

_BLOCK_ROWS = 500


class Result(NamedTuple):
    """A run at its last evaluation; see `Run`."""

    rows: list[Row]
    policy: Policy
    values: Floats
    policies: list[Policy]
    stopped: bool

    @property
    def steps(self) -> int:
        return int(self.rows[-1]["step"])


class Group(NamedTuple):
    """The runs that differ only in their seeds."""

    game_number: int
    game: str
    noise: str
    agents: str
    runs: dict[int, int]  # index -> seed


def groups(settings: Mapping[str, Any]) -> Iterator[Group]:
    """An experiment's groups, in the order of its jobs."""
    seeds = settings["seeds"]
    combinations = product(enumerate(settings["games"]), settings["noise"], settings["agents"])
    for position, ((number, game), noise, agents) in enumerate(combinations):
        yield Group(number, game, noise, agents, dict(enumerate(seeds, start=position * len(seeds))))


def history_blocks(settings: Mapping[str, Any], read_rows: Callable[[int], list[Row]]) -> Iterator["pd.DataFrame"]:
    """A row per run and step, from each run's rows by its index; a few whole runs at a time."""
    import pandas as pd

    parameters, rows = parameter_columns(settings), []
    positions = {agents: position for position, agents in enumerate(settings["agents"])}
    for group in groups(settings):
        labels = {"game": group.game, "agents": group.agents, "noise": group.noise}
        varied = {name: values.get(labels[axis], np.nan) for name, (axis, values) in parameters.items()}
        reports = settings["reports"][group.game_number][positions[group.agents]]
        yardsticks = dict(zip(LABELS[-3:], (reports, *settings["uniform_gaps"][group.game_number]), strict=True))
        for index, seed in group.runs.items():
            first = {"run": index, **labels, "seed": seed, **varied}
            rows += [first | row | yardsticks for row in readable(read_rows(index))]
            if len(rows) >= _BLOCK_ROWS:
                yield pd.DataFrame(rows)
                rows = []
    if rows:
        yield pd.DataFrame(rows)


def joined(settings: Mapping[str, Any], blocks: Iterable["pd.DataFrame"]) -> "pd.DataFrame":
    """The blocks as one history, whose `attrs` list the "parameters" and the "metrics"."""
    import pandas as pd

    history = pd.concat(list(blocks) or [pd.DataFrame()], ignore_index=True)
    history.attrs = {"parameters": list(parameter_columns(settings)), "metrics": settings["metrics"]}
    return history
