"""Games in files. A format is known by its suffix; its module is imported when needed, as tables bring in pandas."""

import importlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from sg_core import specs
from sg_env.game import StochasticGame
from sg_env.limits import EndlessGameError, GameError

# Each module has read(path, **parameters) and, unless it is only read, write(game, path, **parameters).
FORMATS = {
    ".csv": "table.delimited",
    ".tsv": "table.delimited",
    ".txt": "table.delimited",
    ".xlsx": "table.workbook",
    ".xls": "table.workbook",
    ".dta": "table.stata",
    ".nfg": "nfg",
    ".npz": "archive",
}
_READ_ONLY = (".xls", ".dta")


def read_file(path: Path, parameters: dict[str, Any]) -> StochasticGame:
    with _naming(path):
        read = _format(path).read
        specs.check_parameters(path.suffix, read, parameters, GameError)
        try:
            return read(path, **parameters)
        except OSError as error:
            raise GameError(f"{error.strerror or error}.") from error


def write_file(game: StochasticGame, path: Path, parameters: dict[str, Any]) -> None:
    with _naming(path):
        if path.suffix.lower() in _READ_ONLY:
            raise GameError(f"sgplay reads {path.suffix} but does not write it. Save the game as .csv or .xlsx.")
        write = _format(path).write
        specs.check_parameters(path.suffix, write, parameters, GameError)
        if not path.parent.is_dir():
            raise GameError(f"There is no folder {path.parent}.")
        try:
            write(game, path, **parameters)
        except UnicodeEncodeError as error:
            raise GameError(f"A label holds {error.object[error.start]!r}, which only .npz can store.") from error
    if path.suffix.lower() != ".npz":
        warn_of_means(game, path.name, stacklevel=4)


def warn_of_means(game: StochasticGame, holder: str, stacklevel: int) -> None:
    if game.outcomes:
        warnings.warn(
            f"{holder} holds only the mean of each reward that depends on the outcome. Values and equilibria are the "
            "same, but play pays those means. Save the game as .npz to keep them, or write "
            "game.replace(outcomes=None) to drop them.",
            stacklevel=stacklevel,
        )


def _format(path: Path) -> ModuleType:
    if path.suffix.lower() not in FORMATS:
        raise GameError(f"The name of a game file must end in one of {', '.join(FORMATS)}.")
    return importlib.import_module(f"{__name__}.{FORMATS[path.suffix.lower()]}")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except GameError as error:
        if str(error).startswith(str(path)):
            raise
        raise (EndlessGameError if isinstance(error, EndlessGameError) else GameError)(f"{path}: {error}") from error
