"""Arrays of records, which keep the numbers that a step uses together in one line of the processor's cache."""

from typing import Any

import numpy as np

from sg_core.arrays import Records


def records(count: int, /, **fields: Any) -> Records:
    """Zeroed records with these fields and types. `row.field` works in compiled code and in Python alike."""
    return np.zeros(count, np.dtype((np.record, list(fields.items()))))
