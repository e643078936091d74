"""A dot product that takes eight numbers at a time, for short rows, on which the compiler's vector loops lose."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sg_core import jit

BLOCK = 8


def padded(length: int) -> int:
    return -(-length // BLOCK) * BLOCK


def _emit_dot(context: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = ir.VectorType(ir.DoubleType(), BLOCK)
        arrays = [
            context.make_array(kind)(context, builder, x) for kind, x in zip(signature.args, arguments, strict=True)
        ]
        starts = [builder.bitcast(array.data, block.as_pointer()) for array in arrays]
        sums = cgutils.alloca_once_value(builder, block([0.0] * BLOCK))
        with cgutils.for_range(builder, builder.udiv(arrays[0].nitems, arrays[0].nitems.type(BLOCK))) as loop:
            product = builder.fmul(*(builder.load(builder.gep(start, [loop.index]), align=8) for start in starts))
            builder.store(builder.fadd(builder.load(sums), product), sums)
        total, width = builder.load(sums), BLOCK
        while width := width // 2:
            upper = ir.VectorType(ir.IntType(32), BLOCK)([(lane + width) % BLOCK for lane in range(BLOCK)])
            total = builder.fadd(total, builder.shuffle_vector(total, total, upper))
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float64(types.float64[::1], types.float64[::1]), generate


dot = np.dot if jit.DISABLED else intrinsic(_emit_dot)  # of two rows of one padded length
