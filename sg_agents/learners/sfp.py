"""`sfp`: the paper's smooth fictitious play, which is `mfp-paper` with the true r and P in place of the estimates."""

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import compiled
from sg_agents.learners.mfp_paper import MfpPaper
from sg_agents.learners.parts.beliefs import in_own_layout


@compiled
class Sfp(MfpPaper):
    """Smooth fictitious play with the known model. A step costs as much as the whole model.

    Args:
        temperature: in reward units; if None, a hundredth of the standard deviation of its mean rewards.
        beta: the rate of the values; 2 / (1 - discount) if None.
        regulariser: "entropy" or "tsallis".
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
    ) -> None:
        if seat.model is None:
            raise AgentError("sfp needs the true model, which it gets only in a game of sgplay's, and named in a spec.")
        if temperature is None:
            temperature = 0.01 * (float(seat.model.rewards.std(where=seat.model.legal)) or 1.0)
        super().__init__(seat, rng, temperature, beta, regulariser)
        self.model.know(in_own_layout(seat), seat.model.rewards.ravel(), seat.model.transitions)
        self.learns_model = False
        self.refresh_payoffs()
