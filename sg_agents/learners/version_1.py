"""Learners from checkpoints of format version 1, which held each learner's arrays under other names."""

import functools
from typing import Any

import numpy as np

from sg_agents.agent import AgentError, name_of
from sg_agents.learners.decentralized_q import DecentralizedQ
from sg_agents.learners.fixed import Fixed
from sg_agents.learners.friend_q import FriendQ
from sg_agents.learners.jal import Jal
from sg_agents.learners.mfp import Mfp
from sg_agents.learners.mfp_blind import MfpBlind
from sg_agents.learners.mfp_paper import MfpPaper
from sg_agents.learners.minimax_q import MinimaxQ
from sg_agents.learners.parts.entropies import Entropies
from sg_agents.learners.parts.model import END
from sg_agents.learners.parts.planner import Planner
from sg_agents.learners.parts.qtable import TableLearner
from sg_agents.learners.q import Q
from sg_agents.learners.state import Arrays, arrays_of, restore
from sg_agents.learners.wolf_phc import WolfPhc
from sg_core.chains import Rows

_OWN_ARRAYS: dict[type, Any] = {
    DecentralizedQ: lambda old: dict(
        zip(("rewards_seen", "reward_mean", "reward_deviations"), old["moments"], strict=True)
    ),
    FriendQ: lambda old: {"tried": old["tried"]},
    Jal: lambda old: {"beliefs.weights": old["beliefs.weights"]},
    MinimaxQ: lambda old: {"seen": old["seen"]},
    Q: lambda old: {"greedy": old["greedy"], **{name: old[name][0] for name in ("steady_steps", "exploration")}},
    WolfPhc: lambda old: {"climbing": old["climbing"]},
}


def resume(learner: Any, old: Arrays) -> None:
    """Put a version-1 state into a learner that is newly built. What that version did not hold stays as built."""
    try:
        renamed = {name: np.asarray(value) for name, value in migrated(learner, old).items()}
    except (LookupError, ValueError) as error:
        raise AgentError(f"The checkpoint does not fit this {name_of(learner)}: {error!r}.") from error
    restore(learner, arrays_of(learner) | renamed)


@functools.singledispatch
def migrated(learner: Any, old: Arrays) -> dict[str, Any]:
    """The old arrays under the names of `arrays_of`. Register a function here for each class of that version."""
    raise AgentError(f"{name_of(learner)} had no checkpoints in version 1.")


def under(prefix: str, old: Arrays, *names: str) -> dict[str, Any]:
    return {name: old[prefix + name] for name in names}


def play_of(prefix: str, old: Arrays) -> dict[str, Any]:
    return under(prefix, old, "play.states", "play.bounds", "play.stream")


@migrated.register
def _fixed(learner: Fixed, old: Arrays) -> dict[str, Any]:
    return play_of("", old)


@migrated.register
def _table(learner: TableLearner, old: Arrays) -> dict[str, Any]:
    values, gauges = old["table.values"], old["table.gauges"][0]
    numbers = {"end_value": values[-1], "origin": gauges["origin"], "warmth": int(gauges["steps"])}
    table = under("table.", old, "cells", "strategy") | numbers | {"state_values": values[:-1]}
    return play_of("table.", old) | table | _OWN_ARRAYS[type(learner)](old)


@migrated.register
def _paper(learner: MfpPaper, old: Arrays) -> dict[str, Any]:
    """Its running means were sums, and its edges were in the order of their first samples."""
    cells, edges = old["model.cells"], np.sort(old["model.edges"][1 : old["model.used"][0]], order="cell")
    if learner.learns_model:
        edges, counts = edges[edges["outcome"] < learner.seat.num_states], cells["weight"]
        starts = np.searchsorted(edges["cell"], np.arange(len(cells) + 1)).astype(np.uint32)
        rows = Rows(starts, edges["outcome"], edges["weight"] / counts[edges["cell"]])
        learner.estimates.replace(counts, cells["reward"] / np.maximum(counts, 1), rows)
    learner.beliefs.weights[:] = old["beliefs.weights"]
    learner.entropies = Entropies(learner.beliefs.weights, learner.regulariser_number)
    learner.average_every_state()
    values = old["values"][:-1]
    learner.state_values[: len(values)] = values
    return play_of("", old) | {"mean_value": values.mean(), "steps": int(old["steps"][0])}


@migrated.register
def _planner(learner: Planner, old: Arrays) -> dict[str, Any]:
    """Its model held sums of rewards less an origin, and numbered the end after the states. It had no survey."""
    cells, gauges, model = old["planner.model.cells"], old["planner.gauges"][0], learner.model
    states, edges = learner.seat.num_states, old["planner.model.edges"][1 : old["planner.model.used"][0]]
    if len(edges) and not (edges["cell"].max() < len(model.cells) and edges["outcome"].max() <= states):
        raise ValueError("its transitions lead outside the game")
    outcomes = np.where(edges["outcome"] == states, END, edges["outcome"].astype(np.int64))
    model.record_many(edges["cell"].astype(np.uint64), outcomes, edges["weight"].copy())
    means = cells["reward"] / np.where(cells["weight"] > 0, cells["weight"], 1.0)
    model.cells["reward"] = (gauges["origin"] + means) * (cells["weight"] > 0)
    model.cells["scatter"] = np.maximum(cells["square"] - cells["reward"] * means, 0.0)
    learner.play.states[:], learner.beliefs.weights[:] = old["planner.play.states"], old["planner.beliefs.weights"]
    learner.marks["known"], learner.steps = learner.play.states["visits"] > 0, int(gauges["steps"])
    learner.state_values[:END] = old["planner.values"][:END] + gauges["origin"] / (1 - learner.discount)
    if isinstance(learner, MfpBlind):
        learner.squared_weights[:] = old["squared_weights"]
    if isinstance(learner, Mfp) and learner.zero_sum:
        learner.answered[:] = learner.beliefs.weights[:, 1 - learner.seat.index, : len(learner.columns)]
    if learner.steps:
        learner.begin_epoch()
    return under("planner.", old, "play.bounds", "play.stream")
