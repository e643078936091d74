"""Python's access to an array that compiled code may replace, and whose references are therefore counted."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype

from sg_core.classes.lowering import store_array
from sg_core.jit import kernel, uninterrupted


def put(address: int, kind: Any, array: Any) -> None:
    _put.compile((types.int64, kind))(address, array)  # type: ignore[attr-defined]


def get(address: int, kind: Any) -> Any:
    return _call(_get, address, kind)


def drop(address: int, kind: Any, block: Any) -> None:
    """Give up the array at the end of its object's life. Until then the caller holds on to the `block`."""
    _call(_drop, address, kind)


def _call(function: Any, address: int, kind: Any) -> Any:
    like = np.empty((0,) * kind.ndim, as_dtype(kind.dtype))
    return uninterrupted(function.compile((types.int64, kind)), address, like)


@kernel
def _put(address: int, array: Any) -> None:
    _store(address, array)


@kernel
def _get(address: int, like: Any) -> Any:
    return _load(address, like, True)


@kernel
def _drop(address: int, like: Any) -> None:
    _load(address, like, False)


@intrinsic
def _store(context: Any, address: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        context.nrt.incref(builder, array, arguments[1])
        place = builder.inttoptr(arguments[0], arguments[1].type.as_pointer())
        store_array(context, builder, array, arguments[1], place)

    return types.void(address, array), generate


@intrinsic
def _load(context: Any, address: Any, like: Any, shared: Any) -> Any:
    """The array at an address: a new reference if `shared`, and otherwise the block's own."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = builder.load(builder.inttoptr(arguments[0], arguments[1].type.as_pointer()))
        with builder.if_then(arguments[2]):
            context.nrt.incref(builder, like, array)
        return array

    return like(address, like, types.boolean), generate
