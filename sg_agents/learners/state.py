"""A compiled agent's state as named arrays, and the two ways in which its seat can change under it.

These work for any compiled class. To find where an agent keeps each state's numbers, they build it afresh for seats of
other sizes and compare.
"""

import copy
import functools
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sg_agents.agent import AgentError, Seat, name_of
from sg_core.classes import attributes, replace_attributes
from sg_core.classes.code import decorated
from sg_core.errors import whole_number

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

_NUMBER = (int, float, np.number, np.bool_)


def parameters_of(agent: Any) -> dict[str, Any]:
    """The parameters with which it was built."""
    return dict(agent.__arguments__)


def arrays_of(agent: Any) -> dict[str, NDArray[Any]]:
    """Its numbers, arrays and random state, and those of its parts, under names such as "play.bounds".

    They are not copies. A class may list as `scratch` the attributes that hold nothing between two steps.
    """
    return {path: _as_array(value) for path, _, _, value in _leaves(agent)}


def restore(agent: Any, arrays: Arrays) -> None:
    """Put the arrays of `arrays_of` into an agent that was built for the same seat.

    A class whose code trusts stored indices checks them in `is_sound()`. An agent that is refused must be thrown away.
    """
    leaves = list(_leaves(agent))
    for path, owner, name, value in leaves:
        if path not in arrays or not _can_replace(arrays[path], value, _may_resize(owner, name)):
            found = f"is {arrays[path].dtype} of shape {arrays[path].shape}" if path in arrays else "is missing"
            raise AgentError(f"The stored state does not fit this {name_of(agent)}: its {path} {found}.")
    for path, owner, name, value in leaves:
        if isinstance(value, np.random.Generator):
            value.bit_generator.state = json.loads(arrays[path].item())
        elif not isinstance(value, np.ndarray):
            _assign(owner, name, arrays[path].item())
        elif value.shape == arrays[path].shape and value.flags.writeable:
            value[...] = arrays[path]  # in place, as another attribute may be a view of it
    for path, owner, name, value in leaves:
        if isinstance(value, np.ndarray) and not _same(value, arrays[path]):  # resized, or no longer such a view
            _assign(owner, name, np.array(arrays[path], value.dtype, order="C"))
    if not all(part.is_sound() for part in _parts(agent) if hasattr(part, "is_sound")):
        raise AgentError(f"The stored state of this {name_of(agent)} is corrupt.")


def grow(agent: Any, num_states: int) -> None:
    """Give the agent more states, in which every action is legal. It keeps what it has learned.

    Each array that is longer for the larger seat keeps its contents at its start. The agent or a part may then put
    things right in a method `grown(states_before)`.
    """
    seat = agent.__seat__
    legal = np.ones((whole_number("num_states", num_states, seat.num_states, AgentError), seat.num_actions), bool)
    legal[: seat.num_states] = seat.legal
    small, large = _built(agent, seat.legal), _built(agent, legal)
    kept, first = ({path: value for path, _, _, value in _leaves(each)} for each in (agent, small))
    for path, owner, name, value in _leaves(large):
        if isinstance(value, np.ndarray) and value.shape != first[path].shape:
            if value.flags.writeable:
                corner = tuple(map(slice, map(min, value.shape, kept[path].shape)))
                value[corner] = kept[path][corner]
        elif not isinstance(value, _NUMBER) or value == first[path]:  # a number that differs follows the size
            _assign(owner, name, kept[path] if isinstance(value, np.random.Generator) else copy.copy(kept[path]))
    for part in _parts(large):
        if hasattr(part, "grown"):
            part.grown(seat.num_states)
    changed = {path.partition(".")[0] for path, _, _, _ in _leaves(large)}
    new = {name: value for name, value in attributes(large).items() if name in changed or isinstance(value, Seat)}
    replace_attributes(agent, attributes(agent) | new)


def restrict(agent: Any, state: int, legal: ArrayLike) -> None:
    """Tell the agent a state's legal actions, before it first acts there."""
    seat, mask = agent.__seat__, np.asarray(legal, bool)
    if not (0 <= state < seat.num_states and mask.shape == seat.legal.shape[1:] and mask.any()):
        raise AgentError(f"{name_of(agent)} cannot take {legal!r} as the legal actions of state {state}.")
    if not seat.legal.flags.writeable:
        raise AgentError(f"The legal actions of {name_of(agent)} are those of its game, and cannot be changed.")
    known = agent.__first_rows__ = getattr(agent, "__first_rows__", {})
    if (key := mask.tobytes()) not in known:
        known[key] = _first_rows(agent, mask)
    seat.legal[state] = mask
    for names, before, width, rows in known[key]:
        functools.reduce(getattr, names, agent)[(*before, slice(state * width, (state + 1) * width))] = rows


def _first_rows(agent: Any, mask: NDArray[np.bool_]) -> list[Any]:
    """Wherever the mask changes what the agent starts with in a state: the array, its axis of states, and the rows."""
    known, free = agent.__first_rows__, np.ones((2, len(mask)), bool)
    if None not in known:
        known[None] = arrays_of(_built(agent, free[:1])), arrays_of(_built(agent, free))
    (one, two), found = known[None], []
    for path, masked in arrays_of(_built(agent, mask[None].copy())).items():
        if masked.shape != two[path].shape and not _same(masked, one[path]):
            axis = next(axis for axis in range(masked.ndim) if masked.shape[axis] != two[path].shape[axis])
            before, width = (slice(None),) * axis, two[path].shape[axis] - masked.shape[axis]
            found.append((path.split("."), before, width, masked[(*before, slice(width))]))
    return found


def _built(agent: Any, legal: NDArray[np.bool_]) -> Any:
    """A new agent like this one for other states. Tables among its parameters would not fit, and are left out."""
    seat = replace(agent.__seat__, num_states=len(legal), legal=legal)

    parameters = {name: value for name, value in agent.__arguments__.items() if not _is_table(value)}
    return decorated(type(agent))(seat, np.random.default_rng(seat.index), **parameters)


def _is_table(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray) and len(value) > 0 and np.ndim(value[0]) > 0


def _leaves(owner: Any, prefix: str = "") -> Iterator[tuple[str, Any, str, Any]]:
    """Each number, array and generator, with its path, the object that holds it and its name there."""
    for name, value in sorted(attributes(owner).items()):
        if hasattr(type(value), "__compiled__"):
            yield from _leaves(value, f"{prefix}{name}.")
        elif name[:2] != "__" and name not in getattr(owner, "scratch", ()):
            for place, item in _items(name, value):
                yield prefix + place, owner, place, item


def _parts(agent: Any) -> list[Any]:
    return list({id(owner): owner for _, owner, _, _ in _leaves(agent)}.values())


def _items(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, tuple):
        for index, item in enumerate(value):
            yield from _items(f"{name}.{index}", item)
    elif isinstance(value, (*_NUMBER, np.random.Generator)) or (
        type(value) is np.ndarray and not value.dtype.hasobject
    ):
        yield name, value


def _assign(owner: Any, place: str, value: Any) -> None:
    name, *indices = place.split(".")
    setattr(owner, name, _replaced(getattr(owner, name), indices, value))


def _replaced(whole: Any, indices: list[str], value: Any) -> Any:
    if not indices:
        return value
    items = list(whole)
    items[int(indices[0])] = _replaced(items[int(indices[0])], indices[1:], value)
    return getattr(whole, "_make", tuple)(items)


def _as_array(value: Any) -> NDArray[Any]:
    if isinstance(value, np.random.Generator):
        return np.array(json.dumps(value.bit_generator.state, default=np.ndarray.tolist))
    return np.asarray(value)


def _may_resize(owner: Any, name: str) -> bool:
    """A user's code checks its indices. Ours lists the arrays whose length changes as `growing`."""
    return name in getattr(owner, "growing", ()) or not type(owner).__module__.startswith("sg_agents.")


def _can_replace(stored: NDArray[Any], value: Any, may_resize: bool) -> bool:
    if not isinstance(value, np.ndarray):
        return stored.ndim == 0 and stored.dtype.kind in ("U" if isinstance(value, np.random.Generator) else "biuf")
    alike = stored.dtype.descr == value.dtype.descr
    return alike and (stored.ndim == value.ndim if may_resize else stored.shape == value.shape)


def _same(first: NDArray[Any], second: NDArray[Any]) -> bool:
    return first.shape == second.shape and first.tobytes() == second.tobytes()
