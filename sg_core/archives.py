"""Named arrays in one .npz file that says what it holds and in which version, and never holds a pickle."""

import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

from sg_core import interrupts
from sg_core.errors import InputError
from sg_core.files import atomic_write

_KIND, _VERSION = "sgplay_kind", "sgplay_version"
_MAX_HEADER_BYTES = 2**16

# What zipfile, its decompressors and NumPy's header parser raise on bad bytes.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, LookupError, OverflowError, SyntaxError, tokenize.TokenError),
)


@interrupts.deferred()  # zipfile turns Ctrl-C into other errors, or drops it
def write_archive(
    path: str | os.PathLike[str], kind: str, version: int, arrays: Mapping[str, ArrayLike], compress: bool = False
) -> None:
    """Replace `path` atomically. `kind` is a noun for messages, such as "game". `numpy.load` opens the result."""
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, array in {**arrays, _KIND: kind, _VERSION: version}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(array), allow_pickle=False)


@interrupts.deferred()
def read_archive(
    path: str | os.PathLike[str], kind: str, version: int, max_bytes: int, error: type[InputError] = InputError
) -> "Archive":
    """The arrays given to `write_archive`, writable. Anything else raises `error`, before memory is set aside for it.

    Any version from 1 to `version` is read, and the result's `version` says which it was.
    Asking the result for an array that the file lacks raises `error` too. A structured array keeps its fields and
    offsets but not NumPy's `align` flag, which Numba tells apart: copy it into, or view it as, the original dtype.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            if fault := size_fault(archive, max_bytes):
                raise error(f"{path}: {fault}")
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            if _KIND not in names:
                raise error(f"{path} was not written by sgplay, so it holds no {kind}.")
            if (found := _read(archive, _KIND).item()) != kind:
                raise error(f"{path} is a {found} file, not a {kind} file.")
            if (found := _read(archive, _VERSION).item()) not in range(1, version + 1):
                raise error(f"{path} has {kind} format version {found}; this release of sgplay reads up to {version}.")
            arrays = Archive({name: _read(archive, name) for name in names if name not in (_KIND, _VERSION)})
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as cause:
        raise error(f"{path}: {cause.strerror}.") from cause
    except DAMAGE as cause:
        raise error(f"{path} is truncated, corrupt or not a {kind} file: {cause}") from cause
    arrays.error, arrays.path, arrays.version = error, path, found
    return arrays


def size_fault(archive: zipfile.ZipFile, max_bytes: int) -> str | None:
    """Why a zip file is too large to unpack, if it is. zipfile never gives more than a member's declared size."""
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        return "It is corrupt, or compressed by a method other than deflate."  # which zipfile unpacks without a bound
    size = sum(member.file_size for member in archive.infolist())
    return f"It unpacks to {size:,} bytes; the limit is {max_bytes:,}." if size > max_bytes else None


class Archive(dict[str, NDArray[Any]]):
    version: int
    error: type[InputError]
    path: str | os.PathLike[str]

    def __missing__(self, name: str) -> NDArray[Any]:
        raise self.error(f"{self.path} is incomplete: it has no array {name!r}.")


def _read(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    info = archive.getinfo(f"{name}.npy")
    with archive.open(info) as member:
        read_header = npy.read_array_header_1_0 if npy.read_magic(member) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(member, max_header_size=_MAX_HEADER_BYTES)
        if dtype.hasobject:
            raise ValueError(f"{name} holds pickled objects, which are never loaded.")
        declared, held = math.prod(shape) * max(dtype.itemsize, 1), info.file_size - member.tell()
        if declared != held:
            raise ValueError(f"{name} declares {declared:,} bytes and holds {held:,}.")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False, max_header_size=_MAX_HEADER_BYTES)
