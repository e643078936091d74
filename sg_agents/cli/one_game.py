"""The argument of the commands that look at one game."""

from dataclasses import dataclass
from typing import Annotated

import tyro

import sg_env
from sg_core.errors import InputError


@dataclass
class OneGame:
    name: Annotated[tyro.conf.Positional[str | None], tyro.conf.arg(metavar="GAME")] = None
    """A catalog name (see `sgplay games`), a file, a Gymnasium toy-text id, openspiel/NAME or module:function."""
    game: Annotated[str | None, tyro.conf.arg(metavar="GAME")] = None
    """The same, as an option."""

    def load(self) -> sg_env.StochasticGame:
        given = [game for game in (self.name, self.game) if game is not None]
        if len(given) != 1:
            raise InputError(f"Name one game, as in `sgplay {type(self).__name__.lower()} soccer`.")
        return sg_env.load(given[0])
