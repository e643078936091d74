"""`super()` in compiled code, which Numba lacks: `super().act` becomes an attribute of `self` with a long name."""

import ast
import inspect
import types
from typing import Any

_MARK = "super of "


def spell_out(cls: type) -> None:
    """Give each method that uses `super()` a `written` twin that does not. It reads the source, so do it at once."""
    for base in cls.__mro__:
        for name, function in vars(base).items():
            uses_super = inspect.isfunction(function) and "super" in function.__code__.co_names
            if uses_super and name[:2] != "__" and not hasattr(function, "written"):
                try:
                    function.written = _rewritten(function, f"{_MARK}{base.__module__}.{base.__name__} ")
                except (OSError, SyntaxError):  # without the source, compiling it will say what to write instead
                    continue


def inherited(cls: type, name: str) -> Any:
    """What such a name stands for in this class; None if it is another name."""
    if not name.startswith(_MARK):
        return None
    owner, method = name.removeprefix(_MARK).split(" ")
    after = [f"{base.__module__}.{base.__name__}" for base in cls.__mro__].index(owner) + 1
    return next((vars(base)[method] for base in cls.__mro__[after:] if method in vars(base)), None)


def _rewritten(function: Any, prefix: str) -> Any:
    code = function.__code__
    lines, first = inspect.getsourcelines(code)
    tree = ast.parse(f"def outer({', '.join(code.co_freevars)}):\n{''.join(lines)}")
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Attribute)
            and ast.unparse(node.value).startswith("super(")
            and isinstance(node.value, ast.Call)
        ):
            node.value = ast.copy_location(ast.Name(code.co_varnames[0], ast.Load()), node.value)
            node.attr = prefix + node.attr
    new = compile(ast.increment_lineno(tree, first - 2), code.co_filename, "exec")
    for name in ("outer", code.co_name):
        new = next(inner for inner in new.co_consts if getattr(inner, "co_name", None) == name)
    cells = dict(zip(code.co_freevars, function.__closure__, strict=True))
    closure = tuple(cells[name] for name in new.co_freevars)
    twin = types.FunctionType(new, function.__globals__, function.__name__, function.__defaults__, closure)
    twin.__kwdefaults__, twin.__qualname__, twin.__doc__ = (
        function.__kwdefaults__,
        function.__qualname__,
        function.__doc__,
    )
    return twin
