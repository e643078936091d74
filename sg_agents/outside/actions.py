"""An environment's actions, numbered from 0."""

import math
import operator
from typing import Any

import numpy as np
from gymnasium import spaces

from sg_agents.agent import AgentError


class Actions:
    """Integers from `first`; or, where `first` and `sizes` are arrays, all their combinations in C order."""

    def __init__(self, first: Any, sizes: Any) -> None:
        self.first, self.sizes = first, sizes  # plain numbers or lists, so that a file can hold them
        self.single = np.ndim(sizes) == 0
        self.count: int = math.prod(np.ravel(sizes).tolist())

    @classmethod
    def of(cls, name: Any, space: spaces.Space[Any]) -> "Actions":
        if isinstance(space, spaces.Discrete):
            return cls(int(space.start), int(space.n))
        if isinstance(space, spaces.MultiDiscrete):
            return cls(space.start.tolist(), space.nvec.tolist())
        if isinstance(space, spaces.MultiBinary):
            return cls(np.zeros(space.shape, int).tolist(), np.full(space.shape, 2).tolist())
        raise AgentError(
            f"The action space of {name} is {space}; the learners need a Discrete, MultiDiscrete or MultiBinary one."
        )

    def action(self, number: int) -> Any:
        if self.single:
            return self.first + number
        return np.reshape(np.unravel_index(number, np.ravel(self.sizes)), np.shape(self.sizes)) + self.first

    def number(self, action: Any) -> int:
        """-1 if the action is not one of these."""
        try:
            if self.single:
                return number if 0 <= (number := operator.index(action) - self.first) < self.count else -1
            digits = np.reshape(action, np.shape(self.sizes)) - self.first
            return int(np.ravel_multi_index(tuple(digits.ravel()), np.ravel(self.sizes)))
        except (TypeError, ValueError):
            return -1

    def legal(self, mask: Any) -> bytes:
        """A byte for each action. A mask that is too short is taken to be from before the space was padded."""
        if not self.single and isinstance(mask, tuple):  # Gymnasium's way: a mask for each dimension
            mask = math.prod(np.ix_(*(np.asarray(part, int) for part in mask)))
        legal = np.asarray(mask, bool).tobytes()
        if len(legal) == self.count:
            return legal
        if self.single and len(legal) < self.count:
            return legal.ljust(self.count, b"\0")
        raise AgentError(f"The action_mask has {len(legal)} entries, for {self.count} actions.")
