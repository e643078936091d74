"""Policies on disk: an .npz with one array per player, named player_0, player_1, ..."""

import os
from pathlib import Path

import numpy as np

from sg_agents.agent import AgentError
from sg_core.archives import read_archive, write_archive
from sg_core.arrays import Policy, PolicyLike

_KIND, _VERSION = "policy", 1
_MAX_BYTES = 2**30


def save_policy(policy: PolicyLike, path: str | os.PathLike[str]) -> None:
    """Write a policy, one [S, Ai] table per player, to an .npz file, atomically."""
    tables = {f"player_{player}": np.asarray(table, float) for player, table in enumerate(policy)}
    write_archive(Path(path).expanduser(), _KIND, _VERSION, tables)


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """A policy written by `save_policy` or by `sgplay train`."""
    tables = read_archive(Path(path).expanduser(), _KIND, _VERSION, _MAX_BYTES, AgentError)
    return [tables[f"player_{player}"] for player in range(max(len(tables), 1))]
