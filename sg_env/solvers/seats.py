"""Slots: where the general-sum method keeps each player's strategy in each state, and which of them are one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sg_core.arrays import Floats, Ints, Policy
from sg_env.game import StochasticGame


class Seats(NamedTuple):
    """A slot is a player in a state. Slots that mirror each other have one number, and so one strategy and value."""

    slots: Ints  # [n, S]
    orders: list[Ints]  # for each player, its actions in the order in which a slot lists them

    @classmethod
    def apart(cls, game: StochasticGame) -> "Seats":
        slots = np.arange(game.num_players * game.num_states).reshape(game.num_players, -1)
        return cls(slots, [np.arange(count) for count in game.action_counts])

    def by_slot(self, tables: Sequence[np.ndarray]) -> Floats:
        """[slots, A]: the rows of the first state that has each slot, summed where players share it there."""
        rows = np.zeros((self.slots.max() + 1, max(map(len, self.orders))))
        first = first_images(self.slots) == np.arange(self.slots.shape[1])
        for table, own, order in zip(tables, self.slots, self.orders, strict=True):
            rows[own[first], : len(order)] += table[first][:, order]
        return rows

    def by_player(self, rows: Floats) -> Policy:
        """The policy that plays in proportion to these rows."""
        chances = rows / rows.sum(axis=1, keepdims=True)
        return [chances[own[:, None], order.argsort()] for own, order in zip(self.slots, self.orders, strict=True)]


def are_shared(slots: Ints) -> bool:
    """Whether any slots are one. If none are, they are numbered in order."""
    return slots[-1, -1] + 1 < slots.size


def first_images(slots: Ints) -> Ints:
    """[S]: the first of the states that mirror each state, which has the same slots."""
    if not are_shared(slots):
        return np.arange(slots.shape[1])
    _, firsts, kinds = np.unique(slots.min(axis=0), return_index=True, return_inverse=True)
    return firsts[kinds]
