"""Tables as Stata's .dta files."""

import struct
from pathlib import Path

import pandas as pd

from sg_core.archives import DAMAGE
from sg_env.formats.table.frame import from_frame
from sg_env.formats.text import check_file_size
from sg_env.game import StochasticGame
from sg_env.limits import GameError


def read(path: Path, discount: float | None = None) -> StochasticGame:
    check_file_size(path.stat().st_size)
    try:
        frame = pd.read_stata(path)
    except (struct.error, MemoryError, StopIteration, *DAMAGE) as error:
        raise GameError(f"The file is truncated, corrupt or not a Stata table: {error}") from error
    frame.index += 1  # as Stata counts
    return from_frame(frame, discount).replace(name=path.stem)
