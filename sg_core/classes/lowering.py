"""Numba's view of a compiled object: a pointer to a block of 64-bit words that holds its attributes.

A number takes a word, a part its address, and an array its address, shape and strides. Python keeps the arrays alive,
so compiled code counts no references to them, and a method that allocates nothing pays nothing for being allowed to.
Only in a class that assigns whole arrays in compiled code are they `counted`, and stored as Numba stores them.
"""

import functools
import hashlib
import operator
from collections.abc import Iterator
from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import ir
from numba.core.errors import TypingError
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.rewrites import Rewrite, register_rewrite
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox

from sg_core import jit
from sg_core.classes.code import ADAPTED, Code, dispatcher_for, function_of, member
from sg_core.classes.generator import GeneratorType, make_generator

NUMBERS = (types.boolean, types.int64, types.float64)  # each holds those before it
UNSET = types.Optional(types.float64)  # None, which compiled code may test for and otherwise use as a number
_WORD = llvm.IntType(64)


class ObjectType(types.Type):
    def __init__(self, cls: type, code: Code, fields: dict[str, Any], counted: bool) -> None:
        if code.foreign:
            fields = {name: _as_foreign(kind) for name, kind in fields.items()}
        self.cls, self.code, self.fields, self.counted = cls, code, fields, counted
        self.offsets, self.size = {}, 0
        for name, kind in fields.items():
            self.offsets[name] = self.size
            self.size += 5 + 2 * kind.ndim if self.counts(name) else _size(kind)
        layout = str([code.digest, fields, counted])
        mark = jit.FOREIGN if code.foreign or is_foreign(fields) else ""
        super().__init__(f"{mark}{cls.__name__}#{hashlib.sha256(layout.encode()).hexdigest()[:12]}")

    def counts(self, name: str) -> bool:
        return self.counted and isinstance(self.fields[name], types.Array)


def _as_foreign(kind: Any) -> Any:
    """A user's code may pass any index to a part of ours, so that part's are checked too."""
    if isinstance(kind, ObjectType) and not kind.code.foreign:
        return ObjectType(kind.cls, kind.code._replace(foreign=True), kind.fields, kind.counted)
    if isinstance(kind, types.BaseAnonymousTuple):
        return types.Tuple([_as_foreign(item) for item in kind])
    return kind


def is_foreign(kind: Any) -> bool:
    return jit.FOREIGN in str(kind)


class Promotion(Exception):
    """Compiled code assigns an attribute something that its place cannot hold, so the object needs a wider layout."""

    def __init__(self, owner: ObjectType, name: str, kind: Any) -> None:
        self.owner, self.name, self.kind = owner, name, kind


def call(context: Any, builder: Any, function: Any, *arguments: tuple[Any, Any]) -> tuple[Any, Any]:
    """Emit a call to a Python function. Each argument, and the result, is a pair of a type and a value."""
    kinds, values = zip(*arguments, strict=True) if arguments else ((), ())
    callee = types.Dispatcher(dispatcher_for(function, is_foreign(kinds)))
    signature = callee.get_call_type(context.typing_context, kinds, {})
    passed = [context.cast(builder, *each) for each in zip(values, kinds, signature.args, strict=True)]
    return signature.return_type, context.get_function(callee, signature)(builder, passed)


def _size(kind: Any) -> int:
    if isinstance(kind, types.BaseTuple):
        return sum(map(_size, kind))
    return 1 + 2 * kind.ndim if isinstance(kind, types.Array) else 4 if isinstance(kind, GeneratorType) else 1


@register_model(ObjectType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: ObjectType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(ObjectType)
def _from_address(kind: ObjectType, address: Any, c: Any) -> Any:
    return NativeValue(c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer()))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, owner: ObjectType, name: str) -> Any:
        if name in owner.fields:
            return owner.fields[name]
        if (function := function_of(owner.cls, name)) is None:
            return None
        callee, defined = types.Dispatcher(dispatcher_for(function, is_foreign(owner))), member(owner.cls, name)
        if isinstance(defined, property):
            return callee.get_call_type(self.context, (owner,), {}).return_type
        if isinstance(defined, staticmethod):
            return callee

        class Method(AbstractTemplate):
            key = _method_key(name)

            def generic(self, arguments: Any, keywords: Any) -> Any:
                return callee.get_call_type(self.context, (owner, *arguments), keywords).as_method()

        return types.BoundFunction(Method, owner)


@functools.cache
def _method_key(name: str) -> Any:
    @lower_builtin((ObjectType, name), ObjectType, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = function_of(signature.args[0].cls, name)
        return call(context, builder, function, *zip(signature.args, values, strict=True))[1]

    return ObjectType, name


@lower_getattr_generic(ObjectType)
def _get(context: Any, builder: Any, owner: ObjectType, block: Any, name: str) -> Any:
    if name not in owner.fields:
        if isinstance(member(owner.cls, name), staticmethod):
            return context.get_dummy_value()
        return call(context, builder, function_of(owner.cls, name), (owner, block))[1]
    kind = owner.fields[name]
    if owner.counts(name):
        array = builder.load(_place(context, builder, owner, block, name))
        context.nrt.incref(builder, kind, array)
        return array
    places = (builder.gep(block, [_WORD(offset)]) for offset in range(owner.offsets[name], owner.size))
    return _load(context, builder, kind, places)


def _load(context: Any, builder: Any, kind: Any, places: Iterator[Any]) -> Any:
    def fixed(held: Any = _WORD) -> Any:
        """A word that only Python changes, so the compiler may read it once for a whole loop."""
        word = builder.load(builder.bitcast(next(places), held.as_pointer()))
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    if kind == types.boolean:
        return builder.trunc(builder.load(next(places)), llvm.IntType(1))
    if kind in NUMBERS:
        return builder.load(builder.bitcast(next(places), context.get_value_type(kind).as_pointer()))
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_load(context, builder, item, places) for item in kind])
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder)
        data, shape, strides = fixed(array.data.type), *([fixed() for _ in range(kind.ndim)] for _ in range(2))
        size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
        if kind.layout == "C":
            strides = [functools.reduce(builder.mul, shape[axis + 1 :], _WORD(size)) for axis in range(kind.ndim)]
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
        return array._getvalue()
    if isinstance(kind, GeneratorType):
        return make_generator(context, builder, *(fixed() for _ in range(4)))
    address = fixed(_WORD.as_pointer())
    if kind == UNSET:
        return context.make_optional_none(builder, types.float64)
    return address if isinstance(kind, ObjectType) else context.get_dummy_value()  # the type says all of a string


@lower_setattr_generic(ObjectType)
def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    (owner, kind), (block, value) = signature.args, values
    if owner.counts(name):
        _, array = call(
            context, builder, _owned, (kind, value), (types.boolean, _is_borrowed(context, builder, kind, value))
        )
        store_array(context, builder, kind, array, _place(context, builder, owner, block, name))
    elif kind == types.boolean:
        builder.store(builder.zext(value, _WORD), builder.gep(block, [_WORD(owner.offsets[name])]))
    else:
        builder.store(value, _place(context, builder, owner, block, name))


def _place(context: Any, builder: Any, owner: ObjectType, block: Any, name: str) -> Any:
    held = context.get_value_type(owner.fields[name])
    return builder.bitcast(builder.gep(block, [_WORD(owner.offsets[name])]), held.as_pointer())


def _is_borrowed(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    meminfo = context.make_array(kind)(context, builder, array).meminfo
    return builder.icmp_unsigned("==", meminfo, meminfo.type(None))


def _owned(array: Any, borrowed: bool) -> Any:
    return array.copy() if borrowed else array


def store_array(context: Any, builder: Any, kind: Any, array: Any, place: Any) -> None:
    """Hand a reference to a counted array over to its place, and give up the one that was there."""
    previous, stored = builder.load(place), context.make_array(kind)(context, builder, array)
    stored.parent = stored.parent.type(None)
    builder.store(stored._getvalue(), place)
    context.nrt.decref(builder, kind, previous)


@register_rewrite("after-inference")
class _Checks(Rewrite):
    """Numba would silently cut `self.total += 0.5` to a whole number if the attribute began as 0."""

    def match(self, function: Any, block: Any, kinds: Any, signatures: Any) -> bool:
        for statement in block.find_insts(ir.SetAttr):
            if isinstance(owner := kinds[statement.target.name], ObjectType):
                _check_assignment(owner, statement.attr, types.unliteral(kinds[statement.value.name]), statement.loc)
        if ADAPTED in function.func_id.func.__globals__:
            for read in block.find_exprs("getattr"):
                if read.attr == "flat" and isinstance(kinds[read.value.name], types.Array):
                    raise TypingError("Numba checks no index of .flat, so use .ravel() instead.", read.loc)
        return False


def _check_assignment(owner: ObjectType, name: str, given: Any, where: Any) -> None:
    held = owner.fields.get(name)
    if not hasattr(owner.cls, "__compiled__"):
        raise TypingError(f"a {owner.cls.__name__} cannot be changed. Copy {name} to an attribute of your own.", where)
    if held in NUMBERS and isinstance(given, types.Boolean | types.Integer | types.Float):
        needed = NUMBERS[isinstance(given, types.Integer) + 2 * isinstance(given, types.Float)]
        if NUMBERS.index(needed) > NUMBERS.index(held):
            raise Promotion(owner, name, needed)
        return
    alike = operator.attrgetter("dtype", "ndim")
    if isinstance(held, types.Array) and isinstance(given, types.Array) and alike(held) == alike(given):
        if not owner.counted or held.layout not in ("A", given.layout):
            raise Promotion(owner, name, held if held.layout == given.layout else held.copy(layout="A"))
        return
    raise TypingError(
        f"self.{name} began as {'None' if held == UNSET else held}, and cannot become {given}. Start it in __init__ as "
        "the kind of number or array that it will hold",
        where,
    )
