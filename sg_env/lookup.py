"""The number of a player, a state or an action that a user names by its object, its label or its number."""

import numbers
from collections.abc import Sequence

from sg_core.errors import unknown
from sg_env.game import StochasticGame
from sg_env.labels import comparable
from sg_env.limits import GameError

_LISTED = 30


def player_number(game: StochasticGame, player: object) -> int:
    return _number("player", player, game.player_labels, game.player_labels)


def state_number(game: StochasticGame, state: object) -> int:
    return _number("state", state, game.states, game.state_labels)


def action_number(game: StochasticGame, player: int, action: object) -> int:
    return _number("action", action, game.actions[player], game.action_labels[player])


def _number(what: str, given: object, objects: Sequence[object], labels: Sequence[str]) -> int:
    """Where the game's own objects are whole numbers, such as bids, a whole number means the object."""
    given = comparable(given)
    for known in (objects, labels):
        if given in known:
            return known.index(given)
    if isinstance(given, numbers.Integral) and not any(isinstance(each, numbers.Integral) for each in objects):
        if 0 <= int(given) < len(labels):
            return int(given)
        raise GameError(f"There is no {what} {given}; they are numbered from 0 to {len(labels) - 1:,}.")
    raise GameError(unknown(what, given, [*labels[:_LISTED], *["..."] * (len(labels) > _LISTED)]))
