import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sg_core.archives import read_archive, write_archive
from sg_core.errors import InputError

ARRAYS = {
    "records": np.ones(3, np.dtype([("count", "i1"), ("sums", "f8", 2)], align=True)),
    "empty": np.zeros((0, 2)),
    "text": np.array("é"),
}


@pytest.fixture
def path(tmp_path):
    write_archive(tmp_path / "a.npz", "policy", 1, ARRAYS)
    return tmp_path / "a.npz"


def test_round_trip(path):
    arrays = read_archive(path, "policy", 1, 10**6)
    assert list(arrays) == list(ARRAYS)
    for name, array in ARRAYS.items():
        assert arrays[name].dtype == array.dtype and np.array_equal(arrays[name], array)
    with pytest.raises(InputError, match="no array 'absent'"):
        arrays["absent"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("game", 1, 10**6), "a policy file, not a game"),
        (("policy", 0, 10**6), "version 1"),
        (("policy", 1, 9), "limit"),
    ],
)
def test_wrong_file(path, arguments, message):
    with pytest.raises(InputError, match=message):
        read_archive(path, *arguments)


@pytest.mark.parametrize(("dtype", "shape", "message"), [("<f8", (10**12,), "declares"), ("|O", (1,), "pickled")])
def test_headers_are_checked_before_allocating(path, dtype, shape, message):
    member = io.BytesIO()
    np.lib.format.write_array_header_1_0(member, {"descr": dtype, "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("extra.npy", member.getvalue())
    with pytest.raises(InputError, match=message):
        read_archive(path, "policy", 1, 10**6)


def test_someone_elses_npz(path):
    np.savez(path, x=[1])
    with pytest.raises(InputError, match="not written by sgplay"):
        read_archive(path, "policy", 1, 10**6)


def test_damage_is_refused_or_harmless(path):
    clean = path.read_bytes()

    @given(st.integers(0, len(clean) - 1), st.integers(0, 255), st.booleans())
    def check(position, byte, cut):
        path.write_bytes(clean[:position] + (b"" if cut else bytes([byte]) + clean[position + 1 :]))
        try:
            arrays = read_archive(path, "policy", 1, 10**6)
            assert all(np.array_equal(arrays[name], array) for name, array in ARRAYS.items())
        except InputError as error:
            assert str(path) in str(error)

    check()
