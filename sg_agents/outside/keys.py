"""From an observation to a short key, which is equal for equal observations.

A *form* says how to read the observations of a space. It is made of plain lists, so that a file can hold it:
["integer", first, count], ["array", dtype, shape], or ["parts", [[index or name, form], ...]].
"""

import hashlib
import math
import operator
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

Form: TypeAlias = list[Any]

MASK = "action_mask"
_LONGEST_KEY = 32  # a longer one is hashed, so that an image takes no more room than a number
_ARRAYS = (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)


def count_values(space: spaces.Space[Any]) -> float:
    """How many observations a space has: inf if it is continuous or of an unknown kind, and otherwise at most 1e18."""
    if isinstance(space, spaces.Discrete):
        sizes: Any = [space.n]
    elif isinstance(space, spaces.MultiDiscrete):
        sizes = space.nvec
    elif isinstance(space, spaces.MultiBinary):
        sizes = np.full(space.shape, 2)
    elif isinstance(space, spaces.Box) and space.low.dtype.kind in "biu":
        sizes = space.high.astype(float) - space.low + 1
    elif isinstance(space, spaces.Tuple | spaces.Dict):
        sizes = [count_values(part) for _, part in _parts(space)]
    else:
        return math.inf
    digits = float(np.log10(np.asarray(sizes, float)).sum())
    return digits if digits == math.inf else round(10 ** min(digits, 18))


def form_of(space: spaces.Space[Any]) -> Form | None:
    """None if the space, or a part of it, is of a kind that cannot be read."""
    if isinstance(space, spaces.Discrete):
        return ["integer", int(space.start), int(space.n)]
    if isinstance(space, _ARRAYS):
        return ["array", str(space.dtype), list(space.shape)]
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = [[name, form_of(part)] for name, part in _parts(space)]
        return ["parts", parts] if all(form for _, form in parts) else None
    return None


def observation_key(form: Form, observation: Any) -> bytes:
    """Raises a TypeError, ValueError or LookupError if the observation does not have this form."""
    if form[0] == "integer":
        return integer_key(form, observation).to_bytes(8)
    if form[0] == "parts":
        key = b""
        for name, part in form[1]:
            key += observation_key(part, observation[name])
        return _short(key)
    array = np.asarray(observation)
    if list(array.shape) != form[2]:
        raise ValueError(f"the shape is {array.shape}, not {tuple(form[2])}")
    converted = array.astype(form[1], copy=False)
    if converted is not array and converted.dtype.kind != "f" and (converted != array).any():
        raise ValueError(f"it does not fit in {form[1]}")
    return _short(converted.tobytes())


def integer_key(form: Form, observation: Any) -> int:
    """An integer observation, counted from the first of its space."""
    if not 0 <= (number := operator.index(observation) - form[1]) < form[2]:
        raise ValueError(f"it must be from {form[1]} to {form[1] + form[2] - 1}")
    return number


def value_key(value: Any) -> bytes:
    """The key of what a user's function returned: numbers, text, and arrays, lists, tuples or sets of them."""
    return _short(_text(value).encode())


def mask_in(observation: Any, info: Any) -> Any:
    """The legal actions as PettingZoo and Gymnasium give them, in the observation or in the info; or None."""
    if isinstance(observation, dict) and MASK in observation:
        return observation[MASK]
    return info.get(MASK) if info else None


def _parts(space: spaces.Tuple | spaces.Dict) -> list[tuple[Any, spaces.Space[Any]]]:
    return (
        [(name, part) for name, part in space.items() if name != MASK]
        if isinstance(space, spaces.Dict)
        else list(enumerate(space))
    )


def _short(key: bytes) -> bytes:
    return key if len(key) <= _LONGEST_KEY else hashlib.blake2b(key, digest_size=_LONGEST_KEY).digest()


def _text(value: Any) -> str:
    """The same for values that are equal, in any process."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"({','.join(map(_text, value))})"
    if isinstance(value, set | frozenset | dict):
        return f"{{{','.join(sorted(map(_text, value.items() if isinstance(value, dict) else value)))}}}"
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    if type(value).__repr__ is object.__repr__:
        raise TypeError(f"state_of returned a {type(value).__name__}; return numbers, text, or tuples of them")
    return repr(value)
