"""`sgplay compare`: several line-ups on the same games and seeds."""

import sys
from dataclasses import dataclass
from typing import Annotated, Any

import tyro

from sg_agents.cli.experiment import PlayFlags
from sg_agents.experiments.folder import Folder
from sg_agents.experiments.plan import Experiment
from sg_agents.reports import report


@dataclass(kw_only=True)
class Compare(PlayFlags):
    """Run several line-ups on the same games and seeds, and write a table, a plot and a report."""

    game: Annotated[tuple[str, ...], tyro.conf.arg(metavar="GAME [GAME ...]", aliases=["--games"])]
    """Each a catalog name, a file, a toy-text id or module:function."""
    agents: Annotated[tuple[str, ...], tyro.conf.arg(metavar="LINE-UP [LINE-UP ...]")]
    """Each is one spec for all seats, or one per seat joined by +, as in mfp+q."""
    seeds: int = 10
    """How many runs of each."""

    def arguments(self) -> dict[str, Any]:
        return self.play_arguments() | {"games": self.game, "agents": self.agents, "seeds": self.seeds}

    def conclude(self, experiment: Experiment, folder: Folder) -> dict[str, Any]:
        page = report(folder.path)
        print(f"The report is {page}", file=sys.stderr)
        return {"report": str(page)}
