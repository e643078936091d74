"""Turning the names that a source gives into labels that a game accepts, and labels into text that is safe to show."""

from collections.abc import Iterable
from typing import Any

import numpy as np

_NUMPYS = (np.ndarray, np.integer, np.float64)


def distinct_labels(names: Iterable[str]) -> list[str]:
    """The names in order, with repeats numbered: a, a (2), a (3)."""
    labels = list(names)
    taken = set(labels)
    counts: dict[str, int] = {}
    for index, name in enumerate(labels if len(taken) < len(labels) else ()):
        counts[name] = counts.get(name, 0) + 1
        if counts[name] > 1:
            while (label := f"{name} ({counts[name]})") in taken:
                counts[name] += 1
            taken.add(label)
            labels[index] = label
    return labels


def printable(label: str, keep: str = "") -> str:
    """The label with unprintable characters written out, so that none acts on a terminal; those in `keep` stay."""
    return "".join(each if each.isprintable() or each in keep else repr(each)[1:-1] for each in label)


def comparable(thing: Any) -> Any:
    """NumPy's numbers as Python's and its arrays as tuples, since NumPy's own compare entry by entry."""
    if not isinstance(thing, _NUMPYS):
        return thing
    return tuple(map(comparable, np.asarray(thing))) if thing.ndim else thing.item()
