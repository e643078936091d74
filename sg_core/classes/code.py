"""From Python functions to Numba's.

A user's function is compiled from a copy that holds the present values of the globals it uses, with its own helper
functions compiled too. The copy is known by a digest of all that, so any edit gives new machine code.
"""

import dis
import functools
import hashlib
import inspect
import sys
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sg_core import code_cache, jit
from sg_core.classes import supers

ADAPTED = "__adapted__"  # marks the globals of such a copy
_LIBRARIES = {"numpy", "numba", "scipy", *sys.stdlib_module_names} - {"__main__"}
_DISPATCHERS: dict[object, Any] = {}
_OUR_CODE: dict[type, "Code"] = {}


class Code(NamedTuple):
    """What compiled code can reach in a class."""

    digest: str
    names: frozenset[str]  # of the attributes and globals that it uses
    foreign: bool  # whether any of it is a user's


def code_of(cls: type) -> Code:
    """An agent's code starts at act and observe; in any other class each method may be called."""
    foreign = any(not code_cache.covers(base) for base in cls.__mro__[:-1])
    if cls in _OUR_CODE:
        return _OUR_CODE[cls]
    methods = {name: function for name in dir(cls) if name[:2] != "__" and (function := function_of(cls, name))}
    roots = {"act", "observe"} & set(methods)
    pending = {*roots, *(name for name in methods if not roots or hasattr(methods[name], "native"))}
    reached: dict[str, str] = {}
    names: set[str] = set()
    while pending:
        name = min(pending)
        reached[name] = _describe(methods[name], names, set())
        methods |= {name: function_of(cls, name) for name in names if supers.inherited(cls, name)}
        pending = (pending | names & set(methods)) - set(reached)
    if foreign:
        declared = getattr(cls, "sees", None)  # which decides what the loop passes to it
        return Code(_hash(f"{cls.__qualname__}{declared}{sorted(reached.items())}"), frozenset(names), True)
    return _OUR_CODE.setdefault(cls, Code(f"{cls.__module__}.{cls.__qualname__}", frozenset(names), False))


def decorated(cls: type) -> type:
    """The class itself or its nearest base that has the decorator; itself if none has."""
    return next((base for base in cls.__mro__ if "__compiled__" in vars(base)), cls)


def compiled_as(cls: type) -> type:
    """A plain subclass shares its base's machine code, unless it overrides a method that this code calls."""
    base = decorated(cls)
    called = () if base is cls else code_of(base).names - {"act", "observe"}
    return base if all(function_of(cls, name) is function_of(base, name) for name in called) else cls


def member(cls: type, name: str) -> Any:
    return supers.inherited(cls, name) or inspect.getattr_static(cls, name, None)


def function_of(cls: type, name: str) -> Any:
    """The function that the class's author wrote for a method or a property; None for anything else."""
    found = member(cls, name)
    found = found.fget if isinstance(found, property) else found.__func__ if isinstance(found, staticmethod) else found
    return getattr(found, "written", found) if isinstance(found, types.FunctionType) else None


def dispatcher_for(function: Any, checked: bool) -> Any:
    """The function, inlined into its callers unless it is `native`. A user's has its indices checked in any case."""
    function = getattr(function, "written", function)
    ours = code_cache.covers(function)
    key = (function, checked) if ours else _describe(function, set(), set())
    if key not in _DISPATCHERS:
        copy = function if ours else _blank_copy(function)
        _DISPATCHERS[key] = jit.dispatcher(copy, inline=not hasattr(function, "native"), checked=checked or not ours)
        if not ours:  # only now, as a function may use itself
            names = set(_names(function.__code__))
            for name, value in _used(function):
                if name in function.__code__.co_freevars:
                    copy.__closure__[function.__code__.co_freevars.index(name)].cell_contents = _adapted(value, names)
                else:
                    copy.__globals__[name] = _adapted(value, names)
    return _DISPATCHERS[key]


def _blank_copy(function: Any) -> Any:
    cells = tuple(types.CellType(None) for _ in function.__code__.co_freevars)
    scope = {"__name__": function.__module__, "__builtins__": function.__builtins__, ADAPTED: True}
    copy = types.FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _adapted(value: Any, names: set[str]) -> Any:
    if _is_helper(value):
        return dispatcher_for(value, True)
    if _is_namespace(value):
        stand_in = types.ModuleType(value.__name__)
        vars(stand_in).update({name: _adapted(each, names) for name, each in _members(value, names)})
        return stand_in
    return value.copy() if isinstance(value, np.ndarray) else value


def _describe(value: Any, names: set[str], seen: set[int]) -> str:
    """Text that changes whenever the machine code would. It adds the names that functions use to `names`."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, types.CodeType):
        where = value.co_filename, value.co_firstlineno, value.co_linetable
        return _describe((value.co_code, value.co_consts, value.co_names, value.co_varnames, *where), names, seen)
    if isinstance(value, tuple | list):
        return f"{type(value).__name__}{[_describe(item, names, seen) for item in value]}"
    if value is None or isinstance(value, int | float | str | bytes | frozenset | np.generic):
        return repr(value)
    if not (_is_helper(value) or _is_namespace(value)):
        return f"{type(value).__name__} {id(value)}"
    if id(value) in seen:
        return value.__name__
    if _is_namespace(value):
        return _describe(list(_members(value, names)), names, seen)
    seen.add(id(value))
    value = getattr(value, "written", value)
    names.update(_names(value.__code__))
    if code_cache.covers(value):
        return f"{value.__module__}.{value.__qualname__}"
    defaults = value.__defaults__, list((value.__kwdefaults__ or {}).items())
    return _hash(_describe((value.__code__, defaults, list(_used(value))), names, seen))


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


@functools.cache
def _globals(code: types.CodeType) -> set[str]:
    own = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    return own.union(*(_globals(inner) for inner in code.co_consts if isinstance(inner, types.CodeType)))


def _used(function: Any) -> Iterator[tuple[str, Any]]:
    """The globals and the variables of enclosing functions that it may read."""
    for name in sorted(_globals(function.__code__) & function.__globals__.keys()):
        yield name, function.__globals__[name]
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if name != "__class__":
            yield name, cell.cell_contents


def _members(namespace: Any, names: set[str]) -> Iterator[tuple[str, Any]]:
    for name in sorted(names & set(dir(namespace))):
        found: Any = getattr(namespace, name, None)
        if not _is_namespace(found) or found.__name__.startswith(f"{namespace.__name__}."):
            yield name, found


def _is_helper(value: Any) -> bool:
    return isinstance(value, types.FunctionType) and not _in_library(value.__module__)


def _is_namespace(value: Any) -> bool:
    """A user's module, or a plain class used as in `Base.act(self, state)`."""
    if isinstance(value, types.ModuleType):
        return not _in_library(value.__name__)
    return type(value) is type and not _in_library(value.__module__) and not issubclass(value, tuple | BaseException)


def _in_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
