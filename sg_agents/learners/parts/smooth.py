"""What the smooth fictitious players have in common, seen from Python."""

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import Learner
from sg_agents.learners.parts.beliefs import Beliefs, in_own_layout
from sg_agents.learners.parts.play import Play
from sg_core.arrays import Bools, Floats, Ints
from sg_core.chains import Rows
from sg_core.jit import kernel
from sg_core.regularisers import REGULARISERS


class SmoothLearner(Learner):
    """A subclass sets these attributes."""

    play: Play
    beliefs: Beliefs
    temperature: float  # in reward units; 0 if the learner sets its own, state by state
    regulariser_number: int
    bytes_per_transition = 72

    @property
    def regulariser(self) -> str:
        return REGULARISERS[self.regulariser_number]

    def average_policy(self) -> Floats:
        """The paper's x: the learner's own empirical frequencies, which are what converges."""
        return self.beliefs.own_frequencies(self.seat)

    def policy(self) -> Floats:
        return self.average_policy()

    def current_policy(self) -> Floats:
        return self.play.strategy()

    def model_errors(self, rewards: Floats, transitions: Rows) -> tuple[float, float]:
        """The largest errors of r^ and P^ in the cells tried so far, for a learner that sees joint actions."""
        raise NotImplementedError


def largest_errors(
    seat: Seat, tried: Bools, means: Floats, estimates: Rows, rewards: Floats, transitions: Rows
) -> tuple[float, float]:
    """Of r^ and P^, which are in the learner's layout like `tried`, from the true r and P, which are in the game's."""
    layout = in_own_layout(seat)
    errors = np.abs(means[layout] - rewards.ravel())[tried[layout]]
    return errors.max(initial=0.0), _largest_error(estimates, layout, tried[layout], transitions, seat.num_states)


@kernel
def _largest_error(estimates: Rows, layout: Ints, tried: Bools, truth: Rows, states: int) -> float:
    seen, largest = np.zeros(states + 1), 0.0
    for cell in range(len(layout)):
        if tried[cell]:
            for entry in range(estimates.starts[layout[cell]], estimates.starts[layout[cell] + 1]):
                seen[estimates.successors[entry]] = estimates.chances[entry]
            for entry in range(truth.starts[cell], truth.starts[cell + 1]):  # these include all that were seen
                largest = max(largest, abs(seen[truth.successors[entry]] - truth.chances[entry]))
                seen[truth.successors[entry]] = 0.0
    return largest
