"""Ordinary Python classes whose methods compile, on attributes that Python and machine code share.

`binding` lays an object's attributes out in a block of words, `lowering` teaches Numba to use that block, `code`
prepares the methods, `generator` adds NumPy's Generator, and `messages` explains what cannot be compiled.
"""

from sg_core.classes.binding import (
    attributes,
    bind,
    call,
    compiled_class,
    is_compiled,
    machine_code,
    native,
    replace_attributes,
)
from sg_core.classes.messages import CompileError

__all__ = [
    "CompileError",
    "attributes",
    "bind",
    "call",
    "compiled_class",
    "is_compiled",
    "machine_code",
    "native",
    "replace_attributes",
]
