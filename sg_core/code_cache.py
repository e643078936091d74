"""Where machine code is kept: one writable folder, named after every source that can be compiled in.

Numba's own cache misses an edit to a function or a constant that is inlined from another file.
"""

import functools
import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[1]
_PACKAGES = ("sg_core", "sg_env", "sg_agents")
_COMPILES = re.compile(
    rb"^(from|import) (numba|sg_core\.jit|sg_core\.classes)|^@compiled|^class .*\(NamedTuple\)", re.M
)
_CONSTANTS_FROM = re.compile(rb"^from (sg_[\w.]+) import (?:\([^)]*?|.*?)\b[A-Z][A-Z_]+\b", re.M)


def _compiled_sources() -> dict[str, bytes]:
    """By module: the files that hold compiled code or its types, and those from which they take constants."""
    paths = sorted(path for package in _PACKAGES for path in (_ROOT / package).rglob("*.py"))
    sources = {".".join(path.relative_to(_ROOT).with_suffix("").parts): path.read_bytes() for path in paths}
    wanted = {name for name, source in sources.items() if ".learners." in name or _COMPILES.search(source)}
    wanted |= {module.decode() for name in wanted for module in _CONSTANTS_FROM.findall(sources[name])}
    return {name: source for name, source in sources.items() if name in wanted}


_SOURCES = _compiled_sources()  # read on import, so that they are the sources that this process runs


def covers(definition: Callable[..., Any]) -> bool:
    """Whether a function or class is defined at the top level of one of those sources, or of a class there."""
    return definition.__module__ in _SOURCES and "<locals>" not in definition.__qualname__


def path_for(key: str) -> Path | None:
    """The file for a piece of machine code; None where no folder can be written to."""
    return (found := folder()) and found / f"{_digest(key.encode())}.nbc"


def is_empty() -> bool:
    """Whether there is a folder, with nothing in it yet."""
    return (found := folder()) is not None and next(found.iterdir(), None) is None


@functools.cache
def folder() -> Path | None:
    """The first that is writable of NUMBA_CACHE_DIR, the package's own folder and the user's cache."""
    name = f"sgplay-{_digest(b''.join(_SOURCES.values()))}"
    users = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "sgplay")
    chosen = [Path(named)] if (named := os.environ.get("NUMBA_CACHE_DIR")) else []
    for base in (*chosen, _ROOT / "sg_core" / "__pycache__", users):
        try:
            (path := Path(base, name).expanduser()).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        except (OSError, RuntimeError):  # the latter where there is no home
            continue
        return path
    return None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
