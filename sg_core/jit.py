"""How the project compiles: three decorators, a cache keyed on the sources, and a cheap way to call a kernel.

Every use of Numba's private parts is in this file, which is why its version has an upper bound.
"""

import contextlib
import dis
import functools
import gc
import inspect
import itertools
import logging
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core import (
    caching,
    codegen,
    compiler,
    compiler_machinery,
    interpreter,
    serialize,
    sigutils,
    types,
    untyped_passes,
)
from numba.core.registry import CPUDispatcher

from sg_core import code_cache, interrupts
from sg_core.files import atomic_write

Function = TypeVar("Function", bound=Callable[..., Any])

DISABLED = bool(numba.config.DISABLE_JIT)
FOREIGN = "foreign:"  # starts the name of every type that stands for a user's code, which is never cached


def kernel(function: Function) -> Function:
    """Compile a function that may allocate arrays."""
    return dispatcher(function, inline=False)


def hot(function: Function) -> Function:
    """Compile a function of the step loop, inlined into its callers. It must not allocate or return an array."""
    return dispatcher(function, inline=True, allocates=False)


def rare(function: Function) -> Function:
    """As `hot`, for code that the step loop seldom reaches, so it is not forced inline."""
    return dispatcher(function, inline=False, allocates=False)


def dispatcher(function: Callable[..., Any], *, inline: bool, allocates: bool = True, checked: bool = False) -> Any:
    """A function that cannot allocate counts no references to its arguments, which would cost more than a step."""
    if DISABLED:
        return as_if_compiled(function)
    options = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": allocates}
    own = options | {"forceinline": inline, "boundscheck": checked}
    if checked or not code_cache.covers(function):
        return _Unhurried(function, targetoptions=own, pipeline_class=_Compiler)
    inner = _Inner(function, targetoptions=own | {"no_cpython_wrapper": True}, pipeline_class=_LinkOnly)
    outer = (_Uninterrupted if allocates else _Outer)(
        _forwarder(inner), targetoptions=options | {"forceinline": False}, pipeline_class=_Whole
    )
    outer.inner, outer._cache = inner, _Cache(function)
    return outer


def as_if_compiled(function: Callable[..., Any]) -> Any:
    """For NUMBA_DISABLE_JIT=1: whole numbers wrap round in silence, as in machine code."""
    return np.errstate(all="ignore")(function)


def entry_point(function: Any, *arguments: Any) -> Callable[..., Any]:
    """The machine code for these arguments' types, without the type dispatch that costs microseconds on named tuples.

    Later calls must pass arrays of the same dtype, rank and layout: nothing checks them. The result cannot be pickled.
    """
    return function if DISABLED else function.compile(tuple(numba.typeof(argument) for argument in arguments))


def uninterrupted(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Numba runs Python code to hand back an array, and crashes the process if Ctrl-C is raised there."""
    with interrupts.deferred():
        return function(*arguments, **keywords)


class _Unhurried(CPUDispatcher):
    """Compiling makes millions of objects that live to its end, so collecting garbage meanwhile only costs time."""

    def compile(self, signature: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()
        try:
            with interrupts.never_lost():
                return super().compile(signature)
        finally:
            if collecting:
                gc.enable()


class _Outer(_Unhurried):
    """What Python calls. Compiled code calls the `inner` function instead, which is only ever linked into another.

    Numba would optimise each helper and make machine code of it, and then do both again in each of its callers.
    """

    inner: Any

    def compile(self, signature: Any) -> Any:
        """A process that needs what another is compiling waits for it."""
        arguments = tuple(sigutils.normalize_signature(signature)[0])
        path = None if arguments in self.overloads else self._cache.path(signature, self.targetctx)
        with contextlib.ExitStack() as stack:
            if path is not None and not path.exists():
                from filelock import FileLock

                with contextlib.suppress(OSError):  # without the lock, both compile
                    stack.enter_context(FileLock(path.with_suffix(".lock")))
            return super().compile(signature)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """A constant argument is passed as any other number is, as it would otherwise compile the callee anew."""
        plain = {name: types.unliteral(kind) for name, kind in keywords.items()}
        return self.inner.get_call_template(tuple(map(types.unliteral, arguments)), plain)

    def get_overload(self, signature: Any) -> Any:
        return self.inner.get_overload(signature)


def _forwarder(inner: Any) -> Any:
    function = inner.py_func
    names = ", ".join(inspect.signature(function).parameters)
    scope = {"__name__": function.__module__, "__inner__": inner}
    forward: Any = functools.update_wrapper(eval(f"lambda {names}: __inner__({names})", scope), function)
    forward.__defaults__ = function.__defaults__
    return forward


class _Inner(CPUDispatcher):
    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result._replace(entry_point=result.fndesc)
        self.targetctx.insert_user_function(result.fndesc, result.fndesc, [result.library])


class _Compiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        pipelines = super().define_pipelines()
        pipelines[0].passes[0] = _Translate, "analyzing bytecode"
        return pipelines


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Translate(untyped_passes.TranslateByteCode):
    _name = "sgplay_translate_bytecode"

    def run_pass(self, state: Any) -> bool:
        state.func_ir = _Interpreter(state.func_id).interpret(state.bc)
        return True


class _Interpreter(interpreter.Interpreter):
    @functools.cached_property
    def has_walrus(self) -> bool:
        steps = itertools.pairwise(dis.get_instructions(self.func_id.func))
        return any(first.opname == "COPY" and second.opname.startswith("STORE_") for first, second in steps)

    def _var_used_in_binop(self, name: str, expression: Any) -> bool:
        """Numba folds `$1 = f(); x = $1` into `x = f()` unless this is true, and so breaks `if (x := f()) > 0`."""
        return self.has_walrus or super()._var_used_in_binop(name, expression)


class _LinkOnly(_Compiler):
    def define_pipelines(self) -> Any:
        self.state.flags.no_compile = True
        self.state.library = _Unfinished(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


class _Unfinished(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Whole(compiler.Compiler):
    def define_pipelines(self) -> Any:
        library = self.state.library = _Finished(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        library.vectorised = self.state.flags.nrt
        library.enable_object_caching()
        return super().define_pipelines()


class _Finished(codegen.JITCodeLibrary):
    """Two light rounds in place of Numba's three heavy ones.

    The first unrolls the loops over the players. Most other loops of a step run over a few actions, and are quicker
    neither unrolled nor vectorised.
    """

    vectorised: bool
    _optimize_functions = _Unfinished._optimize_functions

    def _optimize_final_module(self) -> None:
        for level in (1, 2):
            tuning = llvm.create_pipeline_tuning_options(level)
            tuning.loop_unrolling, tuning.loop_vectorization = level == 1, level == 2 and self.vectorised
            tuning.loop_interleaving = tuning.slp_vectorization = False
            builder = llvm.create_pass_builder(self._codegen._tm, tuning)
            passes = builder.getModulePassManager()
            passes.add_refprune_pass()
            passes.run(self._final_module, builder)


class _Uninterrupted(_Outer):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return uninterrupted(super().__call__, *arguments, **keywords)


class _Cache(caching.NullCache):
    """One file for each function and signature, written atomically."""

    told = False

    def __init__(self, function: Any) -> None:
        self.name = f"{function.__module__}.{function.__qualname__}:{function.__code__.co_firstlineno}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self.path(signature, context)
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
        path = self.path(signature, result.target_context)
        if path is not None and not result.library.has_dynamic_globals:
            with contextlib.suppress(OSError), atomic_write(path) as file:  # a full disk only costs time
                file.write(serialize.dumps(result._reduce()))

    def path(self, signature: Any, context: Any) -> Path | None:
        arguments = str(sigutils.normalize_signature(signature)[0])
        if FOREIGN in arguments:
            return None
        setting = context.codegen().magic_tuple(), numba.__version__, sys.version, numba.config.BOUNDSCHECK
        return code_cache.path_for(f"{self.name}{arguments}{setting}")
