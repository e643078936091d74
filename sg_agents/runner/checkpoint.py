"""A compiled run as named arrays and back."""

from typing import Any

import numpy as np

from sg_agents.learners import state, version_1
from sg_agents.learners.state import Arrays
from sg_agents.runner.compiled_loop import CompiledLoop
from sg_agents.runner.history import pack_history, unpack_history
from sg_agents.runner.training import Training
from sg_core.errors import InputError


def snapshot(training: Training) -> Arrays:
    """The run's own arrays, not copies: write them out before it plays on."""
    arrays = {"steps": np.array(training.steps), "stopped": np.array(training.stopped)}
    for prefix, owner in _owners(training).items():
        arrays.update({prefix + name: array for name, array in state.arrays_of(owner).items()})
    return arrays | pack_history(training.rows, training.policies)


def restore(training: Training, arrays: Arrays) -> None:
    """Put a new run with the same settings where the snapshot was taken."""
    assert isinstance(training.loop, CompiledLoop)
    is_version_1 = "position.joint_counts" not in arrays
    for prefix, owner in _owners(training).items():
        own = {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
        if not is_version_1:
            state.restore(owner, own)
        elif owner is training.loop.position:
            numbers = {
                name: np.asarray(int(own[name][0]) * bool(own["steps_left"][0])) for name in ("state", "steps_left")
            }
            state.restore(owner, state.arrays_of(owner) | own | numbers)
        else:
            version_1.resume(owner, own)
    if not 0 <= training.loop.position.state < training.game.num_states:
        raise InputError("The checkpoint does not fit this run: it is in a state that the game does not have.")
    training.steps = training.loop.steps = int(arrays["steps"])
    training.stopped = bool(arrays["stopped"])
    training.rows, training.policies = unpack_history(arrays)


def _owners(training: Training) -> dict[str, Any]:
    assert isinstance(training.loop, CompiledLoop)
    return {"position.": training.loop.position} | {f"seat_{seat}.": each for seat, each in enumerate(training.agents)}
