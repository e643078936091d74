"""The machine code that runs is that of the sources installed. Each test works on a copy of the core."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sg_agents
import sg_core
from sg_agents.runner import compiled_loop, head_start

KERNEL = "from sg_core.constants import ANSWER\nfrom sg_core.jit import rare\n@rare\ndef answer():\n    return ANSWER\n"


def printed(script, folder, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONDONTWRITEBYTECODE": "1", **{name: str(value) for name, value in variables.items()}}
    result = subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip(), result.stderr


@pytest.fixture
def install(tmp_path):
    """A file in place of the cache folder makes it read-only, even for an administrator."""
    core = tmp_path / "sg_core"
    shutil.copytree(Path(sg_core.__file__).parent, core, ignore=shutil.ignore_patterns("__pycache__"))
    (core / "__pycache__").touch()
    (core / "sample.py").write_text(KERNEL)

    def run(answer, home):
        (core / "constants.py").write_text(f"ANSWER = {answer}\n")
        text, errors = printed("from sg_core.sample import answer; print(answer())", tmp_path, XDG_CACHE_HOME=home)
        return int(text), "compiling" in errors

    return run


def test_a_read_only_install_is_cached_for_the_user_and_an_upgrade_takes_effect(install, tmp_path):
    assert [install(answer, tmp_path / "home") for answer in (1, 1, 2)] == [(1, True), (1, False), (2, True)]


def test_with_no_writable_folder_it_runs_uncached(install, tmp_path):
    assert install(3, tmp_path / "sg_core" / "__pycache__")[0] == 3


def test_without_the_compiler_the_learners_play_the_same_run():
    call = 'sg_agents.train("ferguson", "mfp", 200, noise=0.5).nash_gap'
    text, errors = printed(f"import sg_agents; print({call})", Path(sg_core.__file__).parents[1], NUMBA_DISABLE_JIT=1)
    assert errors == ""
    np.testing.assert_allclose(float(text), eval(call, {"sg_agents": sg_agents}), rtol=1e-6)


def test_the_rehearsal_of_a_head_start_compiles_the_loop_that_training_needs():
    head_start.rehearse(["minimax-q"])
    before = len(compiled_loop._play.signatures)
    sg_agents.train("soccer", "minimax-q", 10, noise=0.1, evaluate_at=[])
    assert len(compiled_loop._play.signatures) == before
