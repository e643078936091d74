"""The error for a refused game, and the sizes past which one is refused."""

import math
from collections.abc import Sequence

from sg_core.errors import InputError, shown
from sg_core.resources import available_memory

MAX_PLAYERS = 16
MAX_CELLS = 50_000_000
MAX_TRANSITIONS = 200_000_000
MAX_FILE_BYTES = 2**30
_ALWAYS_FITS = 2**27  # bytes; asking the system would take longer than building a small game


class GameError(InputError):
    """A game, a game file, or a policy for a game is refused; the message names the cause."""


class EndlessGameError(GameError):
    """Discount 1 was given for a game in which play can go on for ever."""


def check_players(players: int) -> None:
    if not 1 <= players <= MAX_PLAYERS:
        raise GameError(f"The game has {_count(players)} players; it needs at least 1 and the limit is {MAX_PLAYERS}.")


def check_size(states: int, action_counts: Sequence[int], transitions: int = 0, copies: int = 2) -> None:
    """Refuse a game past the limits or the memory. Call it before allocating anything of that size.

    Building a game holds two copies of its arrays: the caller's and the game's own.
    """
    check_limits(states, action_counts, transitions)
    cells = int(states) * math.prod(map(int, action_counts))
    needed = copies * (cells * (8 * len(action_counts) + 12) + 12 * int(transitions)) + 24 * cells + 150 * int(states)
    if needed > _ALWAYS_FITS and needed > (available := available_memory()):
        raise GameError(
            f"Building a game of {cells:,} (state, joint action) cells takes about {needed / 2**30:.1f} GiB of "
            f"memory, and {available / 2**30:.1f} GiB is available."
        )


def check_limits(states: int, action_counts: Sequence[int], transitions: int = 0) -> None:
    """The part of `check_size` that is the same on every machine, and quick enough for a loop."""
    check_players(len(action_counts))
    cells = int(states) * math.prod(int(count) for count in action_counts)
    if cells > MAX_CELLS:
        raise GameError(f"The game has {_count(cells)} (state, joint action) cells; the limit is {MAX_CELLS:,}.")
    if transitions > MAX_TRANSITIONS:
        raise GameError(
            f"The game has at least {_count(transitions)} non-zero transitions; the limit is {MAX_TRANSITIONS:,}."
        )


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**24 else shown(number)
