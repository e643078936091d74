"""NumPy's Generator in compiled code. It draws the very numbers that it would in Python.

Numba has most of its methods. Added here are `choice`, and `integers` with one argument.
"""

import ctypes
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, models, overload_method, register_model


class GeneratorType(types.NumPyRandomGeneratorType):
    pass


GENERATOR = GeneratorType("Generator")
_NUMBAS = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")
_BITS = types.NumPyRandomBitGeneratorType("bit_generator")


@register_model(GeneratorType)
class _Model(models.StructModel):
    def __init__(self, manager: Any, kind: GeneratorType) -> None:
        super().__init__(manager, kind, [("bit_generator", _BITS)])


def generator_words(rng: np.random.Generator) -> list[int]:
    """The addresses of its state and of the three functions that advance it."""
    bits = rng.bit_generator.ctypes
    functions = bits.next_uint64, bits.next_uint32, bits.next_double
    return [bits.state_address, *(ctypes.cast(function, ctypes.c_void_p).value or 0 for function in functions)]


def make_generator(context: Any, builder: Any, *words: Any) -> Any:
    bits, generator = context.make_helper(builder, _BITS), context.make_helper(builder, GENERATOR)
    bits.state, bits.fnptr_next_uint64, bits.fnptr_next_uint32, bits.fnptr_next_double = words
    generator.bit_generator = bits._getvalue()
    return generator._getvalue()


@intrinsic
def _numbas(context: Any, rng: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        generator = context.make_helper(builder, _NUMBAS)
        generator.bit_generator = context.make_helper(builder, GENERATOR, arguments[0]).bit_generator
        return generator._getvalue()

    return _NUMBAS(rng), generate


def _absent(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


@overload_method(GeneratorType, "integers")
def _integers(rng, low, high=None, size=None):  # type: ignore[no-untyped-def]
    if _absent(high):
        return lambda rng, low, high=None, size=None: _numbas(rng).integers(0, np.int64(low), size)
    return lambda rng, low, high=None, size=None: _numbas(rng).integers(np.int64(low), np.int64(high), size)


@overload_method(GeneratorType, "choice")
def _choice(rng, a, p=None):  # type: ignore[no-untyped-def]
    if not isinstance(a, types.Integer):
        return lambda rng, a, p=None: a[rng.choice(len(a), p)]
    if _absent(p):
        return lambda rng, a, p=None: rng.integers(a)

    def weighted(rng, a, p=None):  # type: ignore[no-untyped-def]
        total, negative = 0.0, False
        for index in range(len(p)):
            total, negative = total + p[index], negative | (p[index] < 0)
        if len(p) != a or negative or not abs(total - 1) < 1e-6:
            raise ValueError("rng.choice needs p to hold one probability for each choice, with a sum of 1.")
        point, below, chosen = rng.random() * total, 0.0, 0
        for index in range(len(p) - 1):
            below += p[index]
            chosen += below <= point
        return chosen

    return weighted
