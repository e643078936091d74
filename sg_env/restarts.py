"""After how many steps play restarts. Environments and the compiled loop share the rule, so they play alike."""

from typing import Literal, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from sg_core.errors import InputError, unknown, whole_number
from sg_env.game import StochasticGame

MaxCycles: TypeAlias = int | Literal["auto"] | None

USUAL_INTERVAL = 1000
_INTERVAL_FROM_ANYWHERE = 20  # short, so that most steps fall near the uniformly drawn states
_MARGIN = 4  # episodes last this many times the way to the farthest state
_FARTHEST: WeakKeyDictionary[StochasticGame, float] = WeakKeyDictionary()


def restart_interval(game: StochasticGame, max_cycles: MaxCycles = "auto", starts: str = "initial") -> int | None:
    """The most steps in an episode, or None for no limit. "auto" never cuts play off from a part of the game."""
    if starts not in ("initial", "anywhere"):
        raise InputError(unknown("starts", starts, ("initial", "anywhere")))
    if max_cycles != "auto":
        return None if max_cycles is None else whole_number("max_cycles", max_cycles, 1)
    if starts == "anywhere":
        return _INTERVAL_FROM_ANYWHERE
    if game.always_ends:
        return None
    if game not in _FARTHEST:
        _FARTHEST[game] = _steps_to_farthest_state(game)
    return max(USUAL_INTERVAL, round(_MARGIN * _FARTHEST[game]))


def _steps_to_farthest_state(game: StochasticGame) -> float:
    """By the shortest way from the start, where a move counts the steps that it waits, on average, to leave a state."""
    if game.initial.all():
        return 0.0
    from scipy.sparse.csgraph import dijkstra

    matrix, cells, per_state = game.transitions, np.arange(game.num_cells), game.num_cells // game.num_states
    waits = 1 / np.maximum(1 - matrix[cells, cells // per_state], 1 / USUAL_INTERVAL)
    moves = np.repeat(waits, np.diff(matrix.indptr)), matrix.indices.copy(), matrix.indptr[::per_state].copy()
    steps = dijkstra(sparse.csr_array(moves, (game.num_states,) * 2), indices=game.initial.nonzero()[0], min_only=True)
    return float(steps[np.isfinite(steps)].max())
