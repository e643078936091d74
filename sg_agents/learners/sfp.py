"""`sfp`: the paper's smooth fictitious play, which is `mfp-paper` with the true r and P in place of the estimates."""

from typing import Any

import numpy as np
from scipy import sparse

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import compiled
from sg_agents.learners.mfp_paper import MfpPaper
from sg_agents.learners.parts.beliefs import in_own_layout
from sg_core.chains import Rows


@compiled
class Sfp(MfpPaper):
    """Smooth fictitious play with the known model. A step costs as much as the whole model.

    Args:
        temperature: in reward units; if None, a hundredth of the standard deviation of its mean rewards.
        beta: the rate of the values; 2 / (1 - discount) if None.
        regulariser: "entropy" or "tsallis".
        beliefs: the first beliefs, as for `mfp-paper`.
        confidence: the number of visits that they count for.
    """

    name = "sfp"
    sees = "model"
    bytes_per_cell = 56

    def __init__(
        self,
        seat: Seat,
        rng: np.random.Generator,
        temperature: float | None = None,
        beta: float | None = None,
        regulariser: str = "entropy",
        beliefs: Any = None,
        confidence: float = 10.0,
    ) -> None:
        if seat.model is None:
            raise AgentError("sfp needs the true model, which it gets only in a game of sgplay's, and named in a spec.")
        if temperature is None:
            temperature = 0.01 * (float(seat.model.rewards.std(where=seat.model.legal)) or 1.0)
        super().__init__(seat, rng, temperature, beta, regulariser, beliefs, confidence)
        order = np.argsort(in_own_layout(seat))  # the game's cell for each of its own
        starts, successors, chances = seat.model.transitions
        rows = sparse.csr_array((chances, successors, starts), (len(order), seat.num_states))[order]
        self.estimates.replace(
            np.ones(len(order)), seat.model.rewards.ravel()[order], Rows(rows.indptr, rows.indices, rows.data)
        )
        self.learns_model = False
        self.average_every_state()
