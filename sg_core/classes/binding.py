"""Python's side of a compiled object.

An object is an ordinary one until compiled code first needs it. It is then *bound*: its numbers move into a block of
words, next to the addresses of its arrays and parts. Python goes on reading and assigning them as attributes; an
assignment that the block cannot hold releases the binding, and the next call makes a new one.
"""

import dataclasses
import functools
import inspect
import numbers
import weakref
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from sg_core import code_cache, jit
from sg_core.classes import counted, supers
from sg_core.classes.code import code_of, compiled_as, dispatcher_for
from sg_core.classes.generator import GENERATOR, generator_words
from sg_core.classes.lowering import NUMBERS, UNSET, ObjectType, Promotion, is_foreign
from sg_core.classes.messages import explain, note_origin

Class = TypeVar("Class", bound=type)

_KEY = "__binding__"
_MISSING: Any = object()
_PROMOTIONS: defaultdict[str, dict[str, Any]] = defaultdict(dict)  # by digest of the code, then by attribute


def compiled_class(cls: Class) -> Class:
    """Let compiled code use the attributes and call the methods of this class's objects."""
    if not hasattr(cls, "__compiled__"):
        cls.__setattr__ = _set_attribute  # type: ignore[assignment, method-assign]
        if cls.__getstate__ is object.__getstate__:
            cls.__getstate__ = attributes  # type: ignore[assignment, method-assign]
    if not jit.DISABLED and not code_cache.covers(cls):
        supers.spell_out(cls)
    cls.__compiled__ = True  # type: ignore[attr-defined]
    return cls


def is_compiled(value: object) -> bool:
    """Whether its own class has the decorator. A subclass without it is plain Python, on a compiled base."""
    return "__compiled__" in vars(type(value))


def native(method: jit.Function) -> jit.Function:
    """Mark a method for slow work. It runs as machine code from Python too, and is not inlined into the step.

    Its arguments are positional numbers, arrays and tuples of them, and an array that it returns must be a new one.
    """
    if jit.DISABLED:
        return jit.as_if_compiled(method)
    method.native = True  # type: ignore[attr-defined]

    @functools.wraps(method)
    def from_python(owner: Any, *arguments: Any) -> Any:
        variant = tuple(map(_signature, arguments))
        if (method, variant) not in bind(owner).entries:  # compiling can be interrupted
            _find(method, variant, owner, *arguments)
        return jit.uninterrupted(call, method, variant, owner, *arguments)

    from_python.written = method  # type: ignore[attr-defined]
    return from_python  # type: ignore[return-value]


def attributes(owner: Any) -> dict[str, Any]:
    """As `vars`, with the attributes that live in the block."""
    found = dict(vars(owner))
    binding = found.pop(_KEY, None)
    return found if binding is None else found | {name: binding.read(name) for name in binding.live}


def replace_attributes(owner: Any, values: dict[str, Any]) -> None:
    """In one stroke, which Ctrl-C cannot split."""
    object.__setattr__(owner, "__dict__", values)


def bind(owner: Any) -> "Binding":
    binding = vars(owner).get(_KEY)
    return Binding(owner) if binding is None else binding


def call(function: Any, variant: object, owner: Any, *arguments: Any) -> Any:
    """Call a method or a kernel on a compiled object, in a fraction of a microsecond.

    The machine code is found once for each `variant`, so the other arguments must then keep their types.
    """
    try:
        binding = owner.__binding__
        entry = binding.entries[function, variant]
    except (AttributeError, KeyError):
        if jit.DISABLED:
            return jit.as_if_compiled(function)(owner, *arguments)
        binding, entry = _find(function, variant, owner, *arguments)
    try:
        return entry(binding.address, *arguments)
    except Exception as error:
        note_origin(error, type(owner).__name__)
        raise


def _find(function: Any, variant: object, owner: Any, *arguments: Any) -> tuple["Binding", Any]:
    entry, _ = machine_code(function, owner, *arguments)
    binding = bind(owner)
    binding.entries[function, variant] = entry
    return binding, entry


def _signature(argument: Any) -> object:
    """All that its Numba type depends on, found far sooner than that type."""
    if isinstance(argument, np.ndarray):
        return argument.dtype, argument.ndim, argument.flags.num
    return (type(argument), *map(_signature, argument)) if isinstance(argument, tuple) else type(argument)


def machine_code(function: Any, *arguments: Any) -> tuple[Callable[..., Any], list[Any]]:
    """A function or kernel, compiled for arguments that may be compiled objects or tuples of them.

    Returns it with the arguments as it takes them. Nothing checks a later call, whose objects must have the same
    bindings and whose other arguments the same types.
    """
    if jit.DISABLED:
        return function, list(arguments)
    while True:
        bindings: list[Binding] = []
        kinds, passed = zip(*(_passed(argument, bindings) for argument in arguments), strict=True)
        try:
            compiled = dispatcher_for(function, is_foreign(kinds)) if inspect.isfunction(function) else function
            return compiled.compile(kinds), list(passed)
        except Promotion as promotion:
            _PROMOTIONS[promotion.owner.code.digest][promotion.name] = promotion.kind
            _release_all(bindings)
        except (NumbaError, UnsupportedBytecodeError) as error:
            names = dict.fromkeys(each.kind.cls.__name__ for each in bindings if is_foreign(each.kind))
            _release_all(bindings)  # so that they are laid out afresh once the cause is removed
            if not names:
                raise
            raise explain(error, " or ".join(names)) from None


class Binding:
    """One object's block. It holds on to everything whose address is in there."""

    def __init__(self, owner: Any, wanted: frozenset[str] = frozenset()) -> None:
        cls, own = type(owner), vars(owner)
        code = code_of(compiled_as(cls))
        promoted, used = _PROMOTIONS[code.digest], code.names | wanted
        shared = {name: value for name in code.names if (value := _class_value(cls, name)) is not _MISSING}
        self.owner, self.holders = weakref.ref(owner), weakref.WeakSet[Binding]()
        self.entries: dict[Any, Any] = {}  # machine code that callers have found for this layout
        self.held: dict[str, list[Any]] = {}
        fields, words, values = {}, {}, dict(sorted((shared | own).items()))
        for name, value in values.items():
            held: list[Any] = []
            if name[:2] != "__" and (found := _encoded(value, held, used if name in used else frozenset())):
                (fields[name], words[name]), self.held[name] = found, held
                if name in promoted and _fits(fields[name], promoted[name]):
                    fields[name] = promoted[name]
        counts = any(isinstance(kind, types.Array) for kind in promoted.values())
        self.kind = kind = ObjectType(compiled_as(cls), code, fields, counts)
        kind.cls = compiled_as(cls)  # Numba hands back an equal type, which may be that of an earlier definition
        self.words = np.zeros(kind.size + 1, np.int64)
        self.address = self.words.ctypes.data
        self._integers = self.words.data
        self._floats: Any = self.words.view(np.float64).data
        self.live = [name for name in fields if fields[name] in NUMBERS or kind.counts(name)]
        self.writable = hasattr(cls, "__compiled__")
        for name in fields:
            self._write(name, values[name], words[name])
            if kind.counts(name):
                weakref.finalize(
                    self, counted.drop, self.address + 8 * kind.offsets[name], fields[name], self.words
                ).atexit = False
            for part in self.held[name]:
                if isinstance(part, Binding):
                    part.holders.add(self)
        if self.writable:
            for name in self.live:
                if not isinstance(inspect.getattr_static(cls, name, None), _Live):
                    default = _class_value(cls, name)
                    setattr(cls, name, _Live(name) if default is _MISSING else _Live(name, default))
            replace_attributes(owner, {name: own[name] for name in own if name not in self.live} | {_KEY: self})

    def read(self, name: str) -> Any:
        kind, offset = self.kind.fields[name], self.kind.offsets[name]
        if kind is types.float64:
            return self._floats[offset]
        if kind in NUMBERS:
            return self._integers[offset] if kind is types.int64 else bool(self._integers[offset])
        return counted.get(self.address + 8 * offset, kind)

    def assign(self, name: str, value: Any) -> bool:
        """Put a new value in an attribute's place, if it is a number or an array that fits there."""
        held: list[Any] = []
        found = _encoded(value, held, frozenset()) if isinstance(value, numbers.Real | np.bool_ | np.ndarray) else None
        if found is None or not _fits(found[0], self.kind.fields[name]):
            return False
        self.held[name] += held  # both are held while the block changes
        self._write(name, value, found[1])
        self.held[name] = held
        return True

    def release(self) -> None:
        """Give the numbers back to the object, and release the objects of which it is a part."""
        for holder in list(self.holders):
            holder.release()
        if (owner := self.owner()) is not None and vars(owner).get(_KEY) is self:
            replace_attributes(owner, attributes(owner))

    def _write(self, name: str, value: Any, words: list[int]) -> None:
        kind, offset = self.kind.fields[name], self.kind.offsets[name]
        if kind is types.float64:
            self._floats[offset] = float(value)
        elif self.kind.counts(name):
            counted.put(self.address + 8 * offset, kind, value)
        else:
            self.words[offset : offset + len(words)] = words


class _Live:
    """Stands in the class for an attribute that lives in the block. A bound object lacks it, so Python asks here."""

    def __init__(self, name: str, *default: Any) -> None:
        self.name, self.default = name, default

    def __get__(self, owner: Any, cls: type | None = None) -> Any:
        binding = None if owner is None else vars(owner).get(_KEY)
        if binding is not None and self.name in binding.live:
            return binding.read(self.name)
        if self.default:
            return self.default[0]
        raise AttributeError(f"{cls.__name__ if cls else 'It'} has no attribute {self.name!r}")


def _set_attribute(owner: Any, name: str, value: Any) -> None:
    binding = vars(owner).get(_KEY)
    if binding is not None and name in binding.kind.fields:
        if not binding.assign(name, value):
            binding.release()
        elif name in binding.live:
            return
    object.__setattr__(owner, name, value)


def _class_value(cls: type, name: str) -> Any:
    value = next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), _MISSING)
    if isinstance(value, _Live):
        return value.default[0] if value.default else _MISSING
    return _MISSING if hasattr(value, "__get__") else value


def _fits(given: Any, held: Any) -> bool:
    if given in NUMBERS and held in NUMBERS:
        return NUMBERS.index(given) <= NUMBERS.index(held)
    return given == held or (isinstance(given, types.Array) and given.copy(layout="A") == held)


def _encoded(value: Any, held: list[Any], used: frozenset[str]) -> tuple[Any, list[int]] | None:
    """A value's type and words, or None if compiled code cannot use it. `held` gets what must be kept alive.

    A string, a function or a frozen dataclass is part of the type, and each new one compiles anew. So it is left out
    unless compiled code uses it; `used` then holds all the names in that code.
    """
    if isinstance(value, bool | np.bool_):
        return types.boolean, [int(value)]
    if isinstance(value, int | np.integer):
        return (types.int64, [int(value)]) if -(2**63) <= value < 2**63 else None
    if isinstance(value, float | np.floating):
        return types.float64, [int(np.float64(value).view(np.int64))]
    if type(value) is np.ndarray and value.dtype.kind in "biufcV" and not value.dtype.hasobject:
        held.append(value)
        return _array_type(value), [value.ctypes.data, *value.shape, *value.strides]
    if isinstance(value, np.random.Generator):
        held.append(value)
        return GENERATOR, generator_words(value)
    if isinstance(value, tuple):
        items = [found for item in value if (found := _encoded(item, held, used))]
        kind = (
            types.BaseTuple.from_types([kind for kind, _ in items], type(value)) if len(items) == len(value) else None
        )
        return None if kind is None else (kind, [word for _, words in items for word in words])
    is_part = hasattr(type(value), "__compiled__")
    if is_part or (used and dataclasses.is_dataclass(type(value)) and value.__dataclass_params__.frozen):
        held += value, (binding := bind(value) if is_part else Binding(value, used))
        return binding.kind, [binding.address]
    if used and (value is None or isinstance(value, str)):
        return UNSET if value is None else types.literal(str(value)), [0]
    if used and inspect.isfunction(value):
        return types.Dispatcher(dispatcher_for(value, True)), [0]
    return None


_ARRAY_TYPES: dict[Any, Any] = {}


def _array_type(array: Any) -> Any:
    if (key := _signature(array)) not in _ARRAY_TYPES:
        _ARRAY_TYPES[key] = numba.typeof(array)
    return _ARRAY_TYPES[key]


def _passed(argument: Any, bindings: list[Binding]) -> tuple[Any, Any]:
    if hasattr(argument, "__compiled__"):
        bindings.append(binding := bind(argument))
        return binding.kind, binding.address
    if type(argument) is tuple and argument and hasattr(argument[0], "__compiled__"):
        kinds, addresses = zip(*(_passed(item, bindings) for item in argument), strict=True)
        return types.Tuple(kinds), addresses
    return numba.typeof(argument), argument


def _release_all(bindings: list[Binding]) -> None:
    for binding in bindings:
        _release_all([part for held in binding.held.values() for part in held if isinstance(part, Binding)])
        binding.release()
