"""Random streams that inline into the step loop, where NumPy's generators cost a call per number.

A stream is one word, seeded by NumPy and advanced by Wang Yi's wyrand, whose period is 2^64. Normal draws use the
ziggurat method of Marsaglia & Tsang (2000) with 256 layers.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from sg_core.arrays import Floats
from sg_core.errors import whole_number
from sg_core.jit import DISABLED, hot, rare

Stream: TypeAlias = NDArray[np.uint64]

_INCREMENT, _SCRAMBLE = np.uint64(0x2D358DCCAA6C78A5), np.uint64(0x8BB84B93962EACC9)


def seed_sequence(seed: int | None, *key: int) -> np.random.SeedSequence:
    """The child of a user's seed under a key; different keys give independent streams. None draws fresh entropy."""
    return np.random.SeedSequence(None if seed is None else whole_number("seed", seed, 0), spawn_key=key)


def new_stream(source: np.random.SeedSequence | np.random.Generator) -> Stream:
    return np.random.default_rng(source).integers(2**64, size=1, dtype=np.uint64)


def _emit_split(context: Any, word: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, narrow = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        halves = builder.lshr(product, wide(64)), product
        return context.make_tuple(builder, signature.return_type, [builder.trunc(half, narrow) for half in halves])

    return types.UniTuple(types.uint64, 2)(types.uint64, types.uint64), generate


def _split(word: Any, count: Any) -> tuple[np.uint64, np.uint64]:
    """The high and low halves of a 128-bit product: for a random word, an index below `count` and a fraction."""
    high, low = divmod(int(word) * int(count), 2**64)
    return np.uint64(high), np.uint64(low)


split = _split if DISABLED else intrinsic(_emit_split)


@hot
def bits(stream: Stream) -> np.uint64:
    """64 random bits."""
    counter = stream[0] + _INCREMENT
    stream[0] = counter
    high, low = split(counter, counter ^ _SCRAMBLE)
    return high ^ low


@hot
def uniform(stream: Stream) -> float:
    """A draw from [0, 1)."""
    return float(np.int64(bits(stream) >> np.uint64(11))) * 2.0**-53


_TAIL = 3.6541528853610088  # where the bottom layer's rectangle ends and the tail begins


def _layer_edges() -> Floats:
    """The right edges of 256 layers of equal area under exp(-x^2 / 2), from the bottom up, then 0."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    edges = [area / height, _TAIL]
    while len(edges) < 256:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


_EDGES = _layer_edges()
_HEIGHTS = np.exp(-(_EDGES**2) / 2)


@hot
def _point_in_a_layer(stream: Stream) -> tuple[np.int64, float]:
    word = np.int64(bits(stream))
    layer = word & 255
    return layer, float(word >> 11) * 2.0**-52 * _EDGES[layer]


@hot
def normal(stream: Stream) -> float:
    """A standard normal draw."""
    layer, x = _point_in_a_layer(stream)
    return x if abs(x) < _EDGES[layer + 1] else _normal_near_the_curve(stream, layer, x)


@rare
def _normal_near_the_curve(stream: Stream, layer: np.int64, x: float) -> float:
    while abs(x) >= _EDGES[layer + 1]:
        if layer == 0:
            while True:
                excess = -math.log1p(-uniform(stream)) / _TAIL
                if excess * excess < -2 * math.log1p(-uniform(stream)):
                    return math.copysign(_TAIL + excess, x)
        if _HEIGHTS[layer] + uniform(stream) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer]) < math.exp(-x * x / 2):
            break
        layer, x = _point_in_a_layer(stream)
    return x


@rare
def student_t(stream: Stream, degrees_of_freedom: float) -> float:
    """A draw from Student's t, by the polar method of Bailey (1994)."""
    while True:
        x, y = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1
        radius = x * x + y * y
        if 0 < radius <= 1:
            return x * math.sqrt(degrees_of_freedom * math.expm1(-2 / degrees_of_freedom * math.log(radius)) / radius)
