"""`sgplay sweep`: a grid of runs from a TOML file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro

from sg_agents.cli.experiment import ExperimentCommand
from sg_agents.experiments.sweep_file import read_sweep
from sg_env.sampling import Starts


@dataclass(kw_only=True)
class Sweep(ExperimentCommand):
    """Run a grid over games, agents, parameters, noise and seeds, after checking all of it."""

    file: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="FILE.toml")]
    """Keys: games, agents, noise, steps, seeds, seed, and the other options of `sgplay compare` that set the play."""
    starts: Starts | None = None
    """In place of the file's."""

    def arguments(self) -> dict[str, Any]:
        return read_sweep(self.file, {"starts": self.starts} if self.starts else None)
