"""From Numba's pages of errors to the user's line and what to write instead."""

import linecache
import re
from pathlib import Path

from numba.core.ir import Loc

from sg_core.errors import InputError

_PLACE = re.compile(r'File "([^"]+)", line (\d+)|During: [^\n]* at (\S+) \((\d+)\)')
_NOT_THE_USERS = re.compile(r"(^|[\\/])(numba|sg_core|sg_agents)[\\/]")
_ADVICE = {  # tried in order; {0} and {1} are the pattern's groups
    r"(self\.\w+ began as .* will hold)": "{0}.",
    r"(?:Unknown attribute|Cannot resolve setattr: \S+\.)[ ']*(\w+)(?:' of type \S+#| = )": (
        "the attribute {0} is not set in __init__, or is not a number, a NumPy array, a tuple, a string, the rng or "
        "another compiled object. Set it there, with an array in place of a list or a dict."
    ),
    r"Unknown attribute '(\w+)' of type \w*Generator": (
        "rng.{0} is not available. Use random, integers, choice, uniform, normal or another of the common draws."
    ),
    r"Unknown attribute '(\w+)' of type (?:Uni)?Tuple": (
        "a tuple, such as joint_action, has no {0}. Index it or loop over it."
    ),
    r"name '(super)'|(LOAD_SUPER_ATTR)": "super() needs its source. Write Base.act(self, state) instead.",
    r"NumPy function '([\w.]+)'|Unknown attribute '(\w+)' of type Module": (
        "Numba does not have {0}. Write it with a loop or simpler NumPy functions."
    ),
    r"np_clip": "Numba's np.clip takes only arrays. For a number, write min(max(x, low), high).",
    r"Unknown attribute '(\w+)' of type (\w+)": "Numba's {1} has no {0}. Write it with a loop.",
    r"Untyped global name '(\w+)'": "{0} is not a number, an array or a plain function. Keep its data in an array.",
    r"NameError: name '(\w+)' is not defined": "the name {0} is not defined.",
    r"Cannot unify (.*?) and (.*?) for '(\w+)": "a variable holds both {0} and {1}. Give each a variable of its own.",
    r"Can't unify return type": "it returns different kinds of value. Return the same kind on every path.",
    r">>> setitem\(readonly": "this array cannot be changed. Keep a copy of it in an attribute of your own.",
    r">>> (?:static_)?[gs]etitem\((.*)\)\n": "an index or value in ({0}) is wrong. Indices must be integers.",
    r">>> (?:npy|array|np|impl_np)?_?(\w+)\((.*)\)\n": (
        "Numba has no {0} for ({1}). Write it with a loop, or without optional arguments."
    ),
    r"Invalid use of BoundFunction\(\(?(?:<class '[\w.]+'>, )?'?([\w.]+).*? with parameters \((.*)\)": (
        "{0} cannot be called with ({1}). Write it with a loop, or without optional arguments."
    ),
    r"unsupported opcode \((\w+)\)": "Numba lacks this piece of Python ({0}). Write it with plain loops and arrays.",
}


class CompileError(InputError):
    """A method of a compiled class cannot be compiled."""


def note_origin(error: Exception, what: str) -> None:
    """Machine code leaves no traceback."""
    error.add_note(
        f"This was raised in the compiled code of {what}. Without the decorator, or with NUMBA_DISABLE_JIT=1, the same "
        "run shows the line."
    )


def explain(error: Exception, what: str) -> CompileError:
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("Failed in")]
    advice = lines[0] if lines else repr(error)
    for pattern, template in _ADVICE.items():
        if found := re.search(pattern, text):
            advice = re.sub(r"Literal\[\w+\]\((\w+)\)", r"\1", template.format(*filter(None, found.groups())))
            break
    places = [(found[1] or found[3], int(found[2] or found[4])) for found in _PLACE.finditer(text)]
    if isinstance(getattr(error, "loc", None), Loc):
        places.append((error.loc.filename, error.loc.line))  # type: ignore[attr-defined]
    where = ""
    for file, line in places:
        if not _NOT_THE_USERS.search(file):
            where = f"\n  {Path(file).name}, line {line}: {linecache.getline(file, line).strip()}"
            break
    return CompileError(f"{what} cannot be compiled: {advice}{where}\nWithout the decorator it runs as plain Python.")
