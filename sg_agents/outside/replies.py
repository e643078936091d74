"""Turns, for a learner that is defined by its opponent's or its partner's choices, such as minimax-q."""

import math
from collections.abc import Mapping
from typing import Any

from sg_agents.agent import AgentError
from sg_agents.outside.agent import OutsideAgent
from sg_core.arrays import Floats

_LEAST_DISCOUNT = 1e-12  # rewards are divided by its root


def needs_replies(factory: Any) -> bool:
    """Whether a learner would be plain Q-learning if the other's moves were only a part of the transitions."""
    return getattr(factory, "sees", None) == "joint" and "general" not in getattr(factory, "games", ("general",))


def half_discount(discount: float) -> float:
    """That of each of a turn's two halves."""
    return math.sqrt(max(discount, _LEAST_DISCOUNT))


class ReplyAgent(OutsideAgent):
    """Learns a turn as two steps: its own move leads to a state in which it waits, and the other's reply leads on."""

    def values(self) -> Floats:
        half = self.seat.discount
        return super().values() * (1 if half == 1 else 1 + half)  # normalised by the whole turn's discount

    def _learn(self, state: int, own: int, reward: float, following: int, terminated: bool, moves: Any) -> None:
        if not isinstance(moves, Mapping):
            raise AgentError(
                f"Where players take turns, {self.name} needs as joint_action a dict with the other's reply by its "
                "name, which is empty if there was none."
            )
        index, waiting = self.seat.index, self._room_for(self.states.after(state, own))
        if self.states.masks[waiting] is None:
            self._set_mask(waiting, b"\1".ljust(self.seat.num_actions, b"\0"))
        name, actions = list(self.actions.items())[1 - index]
        reply = self._number(actions, moves[name]) if name in moves else 0
        self.agent.observe(state, own, 0.0, waiting, False, (0, own) if index else (own, 0))
        paid = reward / self.seat.discount
        self.agent.observe(waiting, 0, paid, following, terminated, (reply, 0) if index else (0, reply))
