"""Rewards that depend on how a step turns out, such as a goal or a lottery's prize."""

import hashlib
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from sg_core.arrays import Floats, Ints
from sg_env.inputs import SUM_TOLERANCE, first_non_probability, frozen, numeric_array
from sg_env.limits import GameError

if TYPE_CHECKING:
    from sg_env.game import StochasticGame


class Outcomes(NamedTuple):
    """Every way that some cells can turn out, and what each way pays. A cell that is not listed pays its mean."""

    cells: Ints  #: [K], the flat index of each outcome's (state, joint action)
    successors: Ints  #: [K], the next state, or the number of states where the game ends; one may repeat within a cell
    chances: Floats  #: [K], which sum to 1 within a cell
    rewards: Floats  #: [K, n]

    @property
    def fingerprint(self) -> str:
        """A hash of the outcomes, which a game's own fingerprint leaves out."""
        return hashlib.sha256(b"".join(part.tobytes() for part in self)).hexdigest()

    def select(self, which: np.ndarray) -> "Outcomes":
        """The outcomes that a mask or an array of indices picks."""
        return Outcomes(*(part[which] for part in self))


def checked_outcomes(game: "StochasticGame", given: Outcomes) -> Outcomes | None:
    """The outcomes of the legal cells that do not always pay their mean, in order; None if no reward varies."""
    outcomes = _as_arrays(game, given)
    outcomes = outcomes.select(game.legal_cells.ravel()[outcomes.cells] & (outcomes.chances > 0))
    if (np.diff(outcomes.cells) < 0).any():
        outcomes = outcomes.select(np.argsort(outcomes.cells, kind="stable"))
    if not (np.diff(outcomes.rewards, axis=0)[np.diff(outcomes.cells) == 0] != 0).any():
        return None
    differs = (outcomes.rewards != game.rewards.reshape(game.num_cells, -1)[outcomes.cells]).any(axis=1)
    outcomes = outcomes.select(np.isin(outcomes.cells, outcomes.cells[differs]))
    outcomes = outcomes.select(np.lexsort((outcomes.successors, outcomes.cells)))
    _check_agreement(game, outcomes)
    return Outcomes(*map(frozen, outcomes))


def _as_arrays(game: "StochasticGame", given: Outcomes) -> Outcomes:
    if not isinstance(given, tuple) or len(given) != len(Outcomes._fields):
        raise GameError("outcomes must be an sg_env.Outcomes: cells, successors, chances and rewards.")
    count = numeric_array("outcomes.cells", given[0]).size
    shapes = [(count,)] * 3 + [(count, game.num_players)]
    names = (f"outcomes.{name}" for name in Outcomes._fields)
    cells, successors, chances, rewards = map(numeric_array, names, given, shapes)
    for name, indices, bound in (("cells", cells, game.num_cells), ("successors", successors, game.num_states + 1)):
        if count and (indices.dtype.kind not in "iu" or not 0 <= indices.min() <= indices.max() < bound):
            raise GameError(f"outcomes.{name} must hold whole numbers from 0 to {bound - 1:,}.")
    if (entry := first_non_probability(chances)) is not None:
        raise GameError(f"An outcome of {game.describe_cell(cells[entry])} has the probability {chances[entry]}.")
    return Outcomes(cells.astype(np.int32), successors.astype(np.int32), chances.astype(float), rewards.astype(float))


def _check_agreement(game: "StochasticGame", outcomes: Outcomes) -> None:
    """Play draws from the outcomes and solvers read the means, so the two must be one game."""
    cells, firsts, rows = np.unique(outcomes.cells, return_index=True, return_inverse=True)
    expected = sparse.hstack([game.transitions[cells], sparse.csr_array(game.termination.reshape(-1, 1)[cells])])
    moves = sparse.csr_array((outcomes.chances, (rows, outcomes.successors)), shape=expected.shape)
    paid = outcomes.chances[:, None] * outcomes.rewards
    errors = np.abs(np.add.reduceat(paid, firsts) - game.rewards.reshape(game.num_cells, -1)[cells])
    sizes = np.add.reduceat(np.abs(paid), firsts)
    agreements = {
        "transitions and termination": abs(moves - expected).sum(axis=1) <= 2 * SUM_TOLERANCE,
        "mean rewards": ((errors <= 2 * SUM_TOLERANCE * sizes) & np.isfinite(sizes)).all(axis=1),
    }
    for what, agrees in agreements.items():
        if not agrees.all():
            raise GameError(f"The outcomes of {game.describe_cell(cells[agrees.argmin()])} do not give its {what}.")
