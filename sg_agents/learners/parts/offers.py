"""How a team leaves a poor equilibrium, which no best response would.

Where a player's model shows a clearly better joint action, it plays its part of that once. If the others turn out to
have played theirs, it starts its beliefs there afresh. A teammate who does not follow costs one step an epoch.
"""

import math

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import compiled
from sg_agents.learners.parts.constants import EVIDENCE
from sg_agents.learners.parts.planner import BEST_JOINT, TRACE, Planner
from sg_core.classes import native


@compiled
class Offers(Planner):
    def __init__(
        self, seat: Seat, view: Seat, rng: np.random.Generator, temperature: float | None, regulariser: str
    ) -> None:
        super().__init__(seat, view, rng, temperature, regulariser)
        self.offering = seat.kind == "team" and len(seat.action_counts) > 1 and not self.temperature
        self.offers = np.zeros(seat.num_states * self.offering, np.int64)  # a cell's index plus 1, or 0
        self.best_values = np.zeros((seat.num_states + 1) * self.offering)  # if all play the best joint action

    def begin_epoch(self) -> None:
        super().begin_epoch()
        if self.offering:
            self.solve(self.best_values, BEST_JOINT, 1, self.tolerance)
            self._prepare_offers()

    def is_sound(self) -> bool:
        return super().is_sound() and self.offering == bool(len(self.offers))

    def has_offer(self, state: int) -> bool:
        return self.offering and self.offers[state] > 0

    def offered_action(self, state: int) -> int:
        return (self.offers[state] - 1) // len(self.columns) % len(self.play.draft)

    @native
    def settle_offer(self, state: int, played: np.uint64) -> None:
        if np.int64(played) + 1 == self.offers[state]:
            self.play.states[state].visits = self.play.states[state].expiry = 0.0
            weights = self.beliefs.weights
            for player in range(weights.shape[1]):
                for action in range(weights.shape[2]):
                    weights[state, player, action] = min(weights[state, player, action], TRACE)
        self.offers[state] = 0

    @native
    def _prepare_offers(self) -> None:
        """Offer the first joint action, in the game's order, with over half of the largest clear gain.

        The very best would not do, as each player's own noise picks another among joint actions that tie.
        """
        values, width = self.best_values, len(self.columns)
        for state in range(len(self.offers)):
            self.offers[state] = 0
            if self.play.states[state].visits == 0:
                continue
            self.draft_average(state)
            habit = self.best_action()
            self.foresee(state)
            self.appraise(state, values)
            present, error, most = self.play.draft[habit], self.errors[habit], 0.0
            for action in range(len(self.play.draft)):
                for column in range(width):
                    cell = self.cell(state, action, column)
                    if cell.weight > 0:
                        payoff, variance = self.model.payoff(cell, values, self.discount, values[state])
                        if payoff - present > EVIDENCE * math.sqrt(variance / cell.weight + error) + self.tolerance:
                            most = max(most, payoff - present)
            for joint in range(width * len(self.play.draft) if most > 0 else 0):
                action, column = self._own_layout(joint)
                cell = self.cell(state, action, column)
                if (
                    cell.weight > 0
                    and self.model.payoff(cell, values, self.discount, values[state])[0] - present > most / 2
                ):
                    self.offers[state] = (state * len(self.play.draft) + action) * width + column + 1
                    self.play.states[state].expiry = -1.0
                    break

    def _own_layout(self, joint: int) -> tuple[int, int]:
        """The learner's action and the others' column in the joint action of this rank in the game's order."""
        after = 1
        for player in range(self.beliefs.own + 1, len(self.beliefs.action_counts)):
            after *= self.beliefs.action_counts[player]
        return joint // after % len(self.play.draft), joint // (after * len(self.play.draft)) * after + joint % after
