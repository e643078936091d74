"""`sgplay report`: a page about an experiment's folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from sg_agents.reports import report


@dataclass
class Report:
    """Write one self-contained HTML page, and its figures as PNG and PDF, into a folder of results."""

    folder: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="DIR")]
    """The --out of train, compare or sweep, finished or not."""

    def run(self) -> None:
        print(report(self.folder))
