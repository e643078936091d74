"""The HTML page about an experiment. Only writing one loads matplotlib."""

import os
from pathlib import Path

from sg_agents.experiments.folder import Folder


def report(out: str | os.PathLike[str]) -> Path:
    """Write report.html and figures/ into an experiment's folder, finished or not, and return the page's path."""
    from sg_agents.reports.page import write_report

    return write_report(Folder(out))
