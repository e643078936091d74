"""What `mfp` reports in a zero-sum game, unless the opponent is seen to play badly.

Fictitious play is heading for the maximin strategy of its model, but in a rare state x is still far from that.
"""

import math

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import compiled
from sg_agents.learners.parts.constants import EVIDENCE
from sg_agents.learners.parts.planner import MAXIMIN, Planner
from sg_core.arrays import Floats
from sg_core.classes import native

_ROUNDING = 1e-16  # a smaller chance is the trace of an action that was only surveyed


@compiled
class Caution(Planner):
    def __init__(
        self, seat: Seat, view: Seat, rng: np.random.Generator, temperature: float | None, regulariser: str
    ) -> None:
        super().__init__(seat, view, rng, temperature, regulariser)
        self.older_visits = np.zeros(seat.num_states)  # half of the recent ones join them at each epoch

    def begin_epoch(self) -> None:
        super().begin_epoch()
        self.older_visits += (self.play.states["visits"] - self.older_visits) / 2

    def safe_strategy(self) -> Floats | None:
        """[S, Ai] weights; or None if of late x has clearly earned more than the game's value."""
        strategy, values = self.conclude(MAXIMIN)
        return None if self._review(strategy, values) > 0 else strategy * (self.seat.legal & (strategy > _ROUNDING))

    @native
    def _review(self, strategy: Floats, values: Floats) -> float:
        """Blend x into a maximin strategy. Returns x's recent gain over the values, less what chance may explain."""
        draft, evidence = self.play.draft, 0.0
        for state in range(len(strategy)):
            visits = self.play.states[state].visits
            if visits == 0:
                continue
            self.foresee(state)
            stake = self.appraise(state, values)
            total, gain, error, safe_error, largest = 0.0, 0.0, 0.0, 0.0, 0.0
            for action in range(len(draft)):
                if draft[action] > -np.inf:
                    weight = self.beliefs.weights[state, self.beliefs.own, action]
                    total, gain, error = (
                        total + weight,
                        gain + weight * draft[action],
                        error + weight * self.errors[action],
                    )
                    safe_error += strategy[state, action] ** 2 * self.errors[action]
                    largest = max(largest, strategy[state, action])
            if total > 0:
                regret = draft[self.best_action()] - gain / total
                doubt = regret + EVIDENCE * math.sqrt(stake / visits + error / total)
                evidence += (visits - self.older_visits[state]) * (gain / total - doubt)
                self._blend(state, strategy, values, math.sqrt(safe_error) if largest < 1 else 0.0)
        return evidence

    def _blend(self, state: int, strategy: Floats, values: Floats, error: float) -> None:
        """Move up to halfway to x, as far as the loss against any column stays within the model's standard error.

        x makes the opponent indifferent under the opponent's model, so the two err differently, and their mean less.
        A pure strategy has no such error to average out. Where x loses nothing, it is itself a maximin strategy.
        """
        self.draft_average(state)
        average, total, loss = self.play.draft, 0.0, 0.0
        for action in range(len(average)):
            total += average[action]
        for column in range(len(self.columns)):
            payoff = 0.0
            for action in range(len(average)):
                cell = self.cell(state, action, column)
                if cell.weight > 0:
                    payoff += average[action] / total * self.model.payoff(cell, values, self.discount, values[state])[0]
            loss = max(loss, -payoff)
        share = 1.0 if loss == 0 else min(0.5, error / loss)
        for action in range(len(average)):
            strategy[state, action] += share * (average[action] / total - strategy[state, action])
