"""How the project compiles: three decorators, a cache keyed on the sources, and a cheap way to call a kernel.

Every use of Numba's private parts is in this file: the `_nrt` option, a dispatcher's `_cache`, and a compiled
function's `_reduce` and `_rebuild`.
"""

import contextlib
import logging
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching, compiler, serialize, sigutils
from numba.core.registry import CPUDispatcher

from sg_core import code_cache, interrupts
from sg_core.files import atomic_write

Function = TypeVar("Function", bound=Callable[..., Any])

DISABLED = bool(numba.config.DISABLE_JIT)
FOREIGN = "foreign:"  # starts the name of every type that stands for a user's code, which is never cached


def kernel(function: Function) -> Function:
    """Compile a function that may allocate arrays."""
    compiled = dispatcher(function, inline=False)
    if not DISABLED:
        compiled.__class__ = _Uninterrupted
    return compiled


def hot(function: Function) -> Function:
    """Compile a function of the step loop, inlined into its callers. It must not allocate or return an array."""
    return dispatcher(function, inline=True, allocates=False)


def rare(function: Function) -> Function:
    """As `hot`, for code that the step loop seldom reaches, so it is not forced inline."""
    return dispatcher(function, inline=False, allocates=False)


def dispatcher(function: Callable[..., Any], *, inline: bool, allocates: bool = True, **options: Any) -> Any:
    """A function that cannot allocate counts no references to its arguments, which would cost more than a step."""
    if DISABLED:
        return function
    compiled = numba.njit(error_model="numpy", no_cfunc_wrapper=True, forceinline=inline, _nrt=allocates, **options)(
        function
    )
    if code_cache.covers(function):
        compiled._cache = _Cache(function)
    return compiled


def entry_point(function: Any, *arguments: Any) -> Callable[..., Any]:
    """The machine code for these arguments' types, without the type dispatch that costs microseconds on named tuples.

    Later calls must pass arrays of the same dtype, rank and layout: nothing checks them. The result cannot be pickled.
    """
    return function if DISABLED else function.compile(tuple(numba.typeof(argument) for argument in arguments))


class _Uninterrupted(CPUDispatcher):
    """Numba runs Python code to hand back an array, and crashes the process if Ctrl-C is raised there."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        with interrupts.deferred():
            return super().__call__(*arguments, **keywords)


class _Cache(caching.NullCache):
    """One file for each function and signature, written atomically, so that processes need no lock."""

    told = False

    def __init__(self, function: Any) -> None:
        self.name = f"{function.__module__}.{function.__qualname__}:{function.__code__.co_firstlineno}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self._path(signature, context)
        if path is None:
            return None
        try:
            stored = pickle.loads(path.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            if not _Cache.told:
                _Cache.told = True
                logging.getLogger("sgplay").warning("sgplay is compiling; this takes some seconds and is then cached.")
            return None
        return compiler.CompileResult._rebuild(context, *stored)

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.target_context)
        if path is not None and not result.library.has_dynamic_globals:
            with contextlib.suppress(OSError), atomic_write(path) as file:  # a full disk only costs time
                file.write(serialize.dumps(result._reduce()))

    def _path(self, signature: Any, context: Any) -> Path | None:
        arguments = str(sigutils.normalize_signature(signature)[0])
        if FOREIGN in arguments:
            return None
        setting = context.codegen().magic_tuple(), numba.__version__, sys.version, numba.config.BOUNDSCHECK
        return code_cache.path_for(f"{self.name}{arguments}{setting}")
