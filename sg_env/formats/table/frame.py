"""Tables as pandas DataFrames."""

from collections.abc import Iterator

import pandas as pd

from sg_core.arrays import Ints
from sg_env.formats.table.header import Row
from sg_env.formats.table.reader import read_table
from sg_env.formats.table.writer import cell_rows, column_names, table_rows
from sg_env.game import StochasticGame

_BLOCK_CELLS = 2**18


def from_frame(frame: pd.DataFrame, discount: float | None = None) -> StochasticGame:
    """The game in a DataFrame. Messages name a row by its index."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    table = frame.reset_index(named) if named else frame
    return read_table(
        lambda: _rows(table), discount, "game", lambda row: frame.index[row - 2] if row > 1 else "of names"
    )


def to_frame(game: StochasticGame) -> pd.DataFrame:
    rows = table_rows(game)
    header = next(rows)
    frame = pd.DataFrame(rows, columns=header)
    numeric = [name for name in header if name.startswith("u_") or name == "p_end"]
    frame[numeric] = frame[numeric].mask(frame[numeric] == "").astype(float)
    return frame


def cells_frame(game: StochasticGame, cells: Ints) -> pd.DataFrame:
    return pd.DataFrame(cell_rows(game, cells, game.state_labels, game.action_labels), columns=column_names(game))


def _rows(frame: pd.DataFrame) -> Iterator[Row]:
    yield list(frame.columns)
    size = 1 + _BLOCK_CELLS // (1 + frame.shape[1])
    mixed = [column for column, dtype in enumerate(frame.dtypes) if pd.api.types.is_object_dtype(dtype)]
    for start in range(0, len(frame), size):
        cells = frame.iloc[start : start + size].astype(object).to_numpy(copy=True)
        cells[pd.isna(cells)] = ""
        for column in mixed:  # a dict of successors, say
            cells[:, column] = [cell if isinstance(cell, float) else str(cell) for cell in cells[:, column]]
        yield from cells.tolist()
