"""A digest of the user's code behind an agent or a metric, by which an edit is noticed.

It reads the bytecode that will run rather than a file, so it serves notebook cells too and ignores comments.
"""

import argparse
import dis
import enum
import functools
import hashlib
import inspect
import numbers
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_OURS = ("sg_core", "sg_env", "sg_agents")
_ABSENT = object()
# Only the members that the code names count, as a script's options also say such things as whether to resume.
_NAMESPACES = (argparse.Namespace, SimpleNamespace)


def code_digest(roots: Iterable[Any], data: Any = None) -> str:
    """Of these classes and functions, the data given to them, and all that they name outside libraries."""
    roots = list(roots)
    packages = {_package(root) for root in roots if isinstance(root, type | FunctionType)}
    packages -= {*_OURS, *sys.stdlib_module_names}
    digest, pending, seen = hashlib.sha256(), [data, *roots], {}
    texts, unnamed = set(), list[tuple[bytes | None, Any]]()
    while pending:
        if (text := _as_data(item := pending.pop())) is not None:
            digest.update(text + b"\0")
            texts.add(text)
        elif id(item) not in seen:
            seen[id(item)] = item  # kept alive, so that its id is not given to another
            if isinstance(item, _NAMESPACES):
                unnamed += [(_as_data(name), member) for name, member in vars(item).items()]
            else:
                pending.extend(_parts(item, packages))
        if not pending:
            pending = [member for name, member in unnamed if name in texts]
            unnamed = [(name, member) for name, member in unnamed if name not in texts]
    return digest.hexdigest()[:16]


def is_users(module: ModuleType | None) -> bool:
    """Whether a module is neither ours nor an installed library's. A script or a notebook is the user's."""
    if module is None or module.__name__ == "__main__":
        return True
    if module.__name__.partition(".")[0] in (*_OURS, *sys.stdlib_module_names):
        return False
    folders = Path(getattr(module, "__file__", None) or "").parents
    return not any(folder.name in ("site-packages", "dist-packages") for folder in folders)


def _as_data(item: Any) -> bytes | None:
    if isinstance(item, np.ndarray) and not item.dtype.hasobject:
        return repr(item.shape).encode() + item.tobytes()
    if item is None or isinstance(item, str | bytes | numbers.Number | np.generic | PurePath | range):
        return repr(item).encode()
    return None


def _as_member(item: Any) -> bytes | None:
    """A set's member as text, by which the set is put in an order that every process agrees on."""
    if isinstance(item, tuple | frozenset):
        texts = [_as_member(part) or b"" for part in item]
        return repr(texts if isinstance(item, tuple) else sorted(texts)).encode()
    return _as_data(item.name if isinstance(item, enum.Enum) else item)


def _parts(item: Any, packages: set[str]) -> Iterator[Any]:
    if isinstance(item, dict):
        yield from (len(item), *(part for pair in item.items() for part in pair))
    elif isinstance(item, list | tuple | deque):
        yield from (len(item), *item)  # the length tells [[1, 2], [3]] from [[1], [2, 3]]
    elif isinstance(item, set | frozenset):
        yield from sorted(filter(None, map(_as_member, item)))
    elif isinstance(item, CodeType):
        yield from (item.co_code, *item.co_names, *item.co_consts)
    elif isinstance(item, functools.partial):
        yield from (item.func, *item.args, item.keywords)
    elif isinstance(item, MethodType):
        yield from (item.__func__, item.__self__)
    elif isinstance(item, property):
        yield item.fget
    elif isinstance(item, functools.cached_property):
        yield item.func
    elif not isinstance(item, ModuleType):
        if (wrapped := inspect.getattr_static(item, "__wrapped__", None)) is not None:  # decorated, as by Numba
            yield wrapped
        if _is_followed(item, packages):
            yield from _definition(item, packages)
        elif isinstance(item, type | FunctionType) and _package(item) not in _OURS:
            yield item.__name__
        elif hasattr(type(item), "__array__"):  # a library's table or tensor
            with suppress(Exception):
                yield np.asarray(item)


def _definition(item: Any, packages: set[str]) -> Iterator[Any]:
    """The parts of one of the user's functions, classes or objects."""
    if isinstance(item, FunctionType):
        code, uses = item.__code__, set(_uses(item.__code__))
        names = sorted({name for _, name in uses})
        constants = [None if constant is item.__doc__ else constant for constant in code.co_consts]
        yield from (code.co_code, *code.co_names, *constants, item.__defaults__, item.__kwdefaults__)
        outer = [item.__globals__[name] for name in names if ("LOAD_GLOBAL", name) in uses and name in item.__globals__]
        for cell in item.__closure__ or ():
            with suppress(ValueError):  # not yet assigned
                outer.append(cell.cell_contents)
        for found in outer:  # grows, with what is named in the user's modules
            if not isinstance(found, ModuleType):
                yield found
            elif is_users(found) or found.__name__.partition(".")[0] in packages:
                members = (vars(found)[name] for name in names if name in vars(found))
                outer += [member for member in members if not any(member is known for known in outer)]
    elif isinstance(item, type):
        yield from item.__bases__
        for name in sorted({name for base in item.__mro__ if _is_followed(base, packages) for name in vars(base)}):
            member = getattr(item, name, _ABSENT)  # as a compiled class's attributes are, outside its objects
            if isinstance(member, FunctionType):
                yield from (name, member) if _is_followed(inspect.unwrap(member), packages) else ()
            elif member is not _ABSENT and not name.startswith("__"):
                yield from (name, member)
    else:
        yield type(item)
        yield {name: member for name, member in getattr(item, "__dict__", {}).items() if not name.startswith("__")}
        slots = (
            name
            for base in type(item).__mro__
            for name, slot in vars(base).items()
            if type(slot) is MemberDescriptorType
        )
        yield {name: getattr(item, name, None) for name in slots if not name.startswith("__")}


def _is_followed(item: Any, packages: set[str]) -> bool:
    return _package(item) in packages or is_users(sys.modules.get(_module_name(item)))


def _uses(code: CodeType) -> Iterator[tuple[str, str]]:
    """The globals and attributes that the code names, each with its instruction, which tells the two apart."""
    for instruction in dis.get_instructions(code):
        if instruction.opcode in dis.hasname:
            yield instruction.opname, instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _uses(instruction.argval)


def _module_name(item: Any) -> str:
    if isinstance(item, FunctionType):  # a wrapper's __module__ is that of the function within
        return str(item.__globals__.get("__name__"))
    return str((item if isinstance(item, type) else type(item)).__module__)


def _package(item: Any) -> str:
    return _module_name(item).partition(".")[0]
