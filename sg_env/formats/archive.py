"""Our .npz: everything in a game, sparse and exact to the bit."""

import contextlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from sg_core.archives import read_archive, write_archive
from sg_env.formats.text import check_file_size
from sg_env.game import StochasticGame
from sg_env.limits import MAX_FILE_BYTES, GameError
from sg_env.outcomes import Outcomes

_KIND, _VERSION = "game", 2  # version 1 had no outcomes, states or actions
_LABELS = ("name", "state_labels", "player_labels", "action_labels")
_OBJECTS = ("states", "actions")
_OUTCOMES = [f"outcome_{part}" for part in Outcomes._fields]
_HEADER_BYTES = 2**13  # room for the headers of all the arrays


def read(path: Path, discount: float | None = None) -> StochasticGame:
    arrays = read_archive(path, _KIND, _VERSION, MAX_FILE_BYTES, GameError)
    try:
        labels, rewards = json.loads(arrays["labels"].tobytes()), arrays["rewards"]
        parts = arrays["chances"], arrays["successors"], arrays["starts"]
        return StochasticGame(
            rewards,
            sparse.csr_array(parts, shape=(arrays["termination"].size, len(rewards))),
            arrays["discount"].item() if discount is None else discount,
            termination=arrays["termination"],
            initial=arrays["initial"],
            legal=[arrays[f"legal_{player}"] for player in range(rewards.ndim - 2)],
            outcomes=Outcomes(*(arrays[name] for name in _OUTCOMES)) if _OUTCOMES[0] in arrays else None,
            **{key: labels[key] for key in _LABELS},
            **{key: _tuples(labels.get(key)) for key in _OBJECTS},
        )
    except GameError:
        raise
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise GameError(f"The file is corrupt: {error}") from error


def write(game: StochasticGame, path: Path) -> None:
    # JSON rather than NumPy's strings, which pad every label to the longest.
    labels = json.dumps(
        {key: getattr(game, key) for key in _LABELS} | _plain_objects(game), default=np.generic.item
    ).encode()
    arrays = {
        "rewards": game.rewards,
        "starts": game.transitions.indptr,
        "successors": game.transitions.indices,
        "chances": game.transitions.data,
        "termination": game.termination,
        "initial": game.initial,
        "discount": np.array(game.discount),
        "labels": np.frombuffer(labels, np.uint8),
        **{f"legal_{player}": mask for player, mask in enumerate(game.legal)},
        **dict(zip(_OUTCOMES, game.outcomes or (), strict=False)),
    }
    check_file_size(_HEADER_BYTES + sum(array.nbytes for array in arrays.values()))
    write_archive(path, _KIND, _VERSION, arrays, compress=True)


def _plain_objects(game: StochasticGame) -> dict[str, Any]:
    """The states and the actions, each if JSON gives them back: numbers, text, None and tuples of those."""
    plain = {}
    for key in _OBJECTS:
        with contextlib.suppress(TypeError, ValueError, RecursionError):
            if _tuples(json.loads(json.dumps(objects := getattr(game, key), default=np.generic.item))) == objects:
                plain[key] = objects
    return plain


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
