"""Checks on the arrays of numbers that games and policies are made from."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sg_core.arrays import Floats
from sg_env.limits import GameError

SUM_TOLERANCE = 1e-6  # admits probabilities that were rounded to float32


def numeric_array(what: str, given: ArrayLike, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
    """The input as an array of real numbers, not copied if it is one already."""
    try:
        array = np.asarray(given)
        if array.dtype == object:  # such as fractions
            array = array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise GameError(f"{what} must be a rectangular array of numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise GameError(f"{what} must hold real numbers, not {array.dtype}.")
    if shape is not None and array.shape != shape:
        raise GameError(f"{what} has shape {array.shape}; this game needs {shape}.")
    return array


def first_non_probability(values: Floats) -> int | None:
    """The flat index of the first entry that is NaN or outside [0, 1], if any."""
    valid = (values >= 0) & (values <= 1 + SUM_TOLERANCE)
    return None if valid.all() else int(valid.argmin())


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.setflags(write=False)
    return array
