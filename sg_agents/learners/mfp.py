"""`mfp`: model-free smooth fictitious play, with the changes that make it work at its defaults.

The skeleton is the paper's (see mfp_paper.py): answer the beliefs x with a smooth best response under the estimates
r^, P^ and u. What follows is ours. Each change to the response fades with the visits, so at a given temperature the
fixed points are the paper's; but convergence is measured, not proved.

- Optimism: a cell's payoff has a bonus that shrinks with its samples, so one unlucky reward cannot bury an action.
- Curiosity: the values that guide play favour rarely visited states.
- Anticipation, in zero-sum games: the belief leans towards the opponent's latest actions, which damps cycling.
- A floor under the temperature, so that players cannot fall into step and leave some joint actions untried.
- Beliefs weight the k-th visit by k^2, which forgets early play; in a team, which has no cycles to average, by k^4.
- The u that guides play values the learner's present response, not its average play, so news travels fast.
- u is solved outright now and then, not stepped; a state's response is kept for a stretch of visits.
- The default temperature follows the spread of the learner's own rewards and falls slowly to 0.
"""

import math

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.planning import PlanningLearner
from sg_core.regularisers import COUPLING, smooth_best_response

_OPTIMISM = 0.4  # times the uncertainty / sqrt(samples): covers sampling error
_PERSISTENCE = 0.04  # times the spread * sqrt(n_s) / samples: outlasts any bad luck, even under heavy-tailed noise
_DOUBT = 1.0  # times the risk / samples: a second chance for a cell, even in a state that is hardly ever visited
_CURIOSITY = 1.0
_LEAD = 1.5  # over sqrt(n_s): how far the belief leans towards the latest actions
_CATCH_UP = 0.3  # the share of those actions that stop counting as latest at each response
_MIXING = 0.5  # times sqrt(stake / n_s): the floor under the temperature
_PATIENCE = 0.1  # times sqrt(n_s): the visits for which a response is kept,
_FEW_JOINT_ACTIONS = 81  # and more with more joint actions than this, as it then costs more and is less sure


@compiled
class Mfp(PlanningLearner):
    """Model-free smooth fictitious play, with optimism and defaults that fit any reward scale.

    Args:
        temperature: in reward units. Given, play goes to the paper's regularised equilibrium at that temperature.
        regulariser: "entropy" or "tsallis".
    """

    name = "mfp"
    sees = "joint"
    guarantee = "The paper's fixed points; convergence in zero-sum and team games is measured, not proved."
    bytes_per_cell = 48

    def __init__(
        self, seat: Seat, rng: np.random.Generator, temperature: float | None = None, regulariser: str = "entropy"
    ) -> None:
        super().__init__(
            seat, seat, rng, temperature, regulariser, coupling=COUPLING[seat.kind], curiosity=_CURIOSITY, eager=True
        )
        # A copy of the belief weights about the opponent that trails them; empty unless zero-sum.
        self.lagging = np.zeros((seat.num_states * (seat.kind == "zero-sum"), len(self.beliefs.others)))
        self.patience = _PATIENCE * max(1.0, math.prod(seat.action_counts) / _FEW_JOINT_ACTIONS) ** (1 / 3)

    def act(self, state: int) -> int:
        if self.play.is_stale(state):
            self.beliefs.predict_others(state)
            if len(self.lagging):
                self._anticipate(state)
            self._respond(state)
        return self.play.draw(state)

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> bool:
        visits = self.play.count_visit(state)
        self.beliefs.add(state, joint_action, visits**4 if self.coupling > 0 else visits**2)
        return self.learn(
            self.beliefs.locate(state, joint_action), reward, self.model.end if terminated else next_state, 1.0
        )

    def _anticipate(self, state: int) -> None:
        beliefs, lagging = self.beliefs, self.lagging
        lead, total = min(0.5, _LEAD / math.sqrt(self.play.states[state].visits)), 0.0
        for other in range(len(beliefs.others)):
            total += beliefs.weights[state, 1 - beliefs.own, other] - lagging[state, other]
        for other in range(len(beliefs.others)):
            latest = beliefs.weights[state, 1 - beliefs.own, other] - lagging[state, other]
            beliefs.others[other] += lead * (latest / total - beliefs.others[other])
            lagging[state, other] += _CATCH_UP * latest

    def _respond(self, state: int) -> None:
        """The paper's sbr against `beliefs.others`, with optimistic payoffs taken relative to the state's value."""
        play, others = self.play, self.beliefs.others
        visits, value = play.states[state].visits, self.state_values[state]
        optimism = _OPTIMISM * self.uncertainty(visits)
        persistence = _PERSISTENCE * max(self.spread, self.risk) * math.sqrt(visits) + _DOUBT * self.risk
        stake = 0.0  # the largest variance of an action's payoff over what the others may do
        for action in range(len(play.draft)):
            mean, square, first = 0.0, 0.0, (state * len(play.draft) + action) * len(others)
            for other in range(len(others)):
                sums = self.model.cells[np.uint64(first + other)]
                payoff = 2 * (optimism + persistence)  # of an untried cell
                if sums.weight > 0:
                    root = 1 / math.sqrt(sums.weight)
                    payoff = (
                        (sums.reward + self.discount * sums.future + persistence) * root + optimism
                    ) * root - value
                mean += others[other] * payoff
                square += others[other] * payoff * payoff
            if play.legal[state, action]:
                play.draft[action], stake = mean, max(stake, square - mean * mean)
            else:
                play.draft[action] = -np.inf
        smooth_best_response(
            play.draft, max(self.temperature, _MIXING * math.sqrt(stake / visits)), self.regulariser_number
        )
        play.adopt(state, self.patience)
        self.hasten_if_familiar(state)
