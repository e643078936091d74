"""The paper's h(x) of beliefs that are kept as counts, at one logarithm for each count that changes.

With counts c that sum to n, the entropy is log n - sum(c log c) / n, and Tsallis's 2 (sum(sqrt c) / sqrt n - 1).
"""

import math

import numpy as np
from scipy.special import xlogy

from sg_agents.learners.learner import compiled
from sg_core.arrays import Floats
from sg_core.regularisers import ENTROPY


@compiled
class Entropies:
    """`counts` is [S, n, the largest Ai]. In a state, each player's have the same sum."""

    def __init__(self, counts: Floats, regulariser: int) -> None:
        self.shannon = regulariser == ENTROPY
        self.terms = xlogy(counts, counts) if self.shannon else np.sqrt(counts)

    def update(self, state: int, player: int, action: int, count: float) -> None:
        self.terms[state, player, action] = count * math.log(count) if self.shannon and count > 0 else math.sqrt(count)

    def h(self, state: int, total: float, coupling: float, own: int) -> float:
        """H of its own strategy, plus the coupling times H of each other's."""
        terms, weights = 0.0, 0.0
        for player in range(self.terms.shape[1]):
            weight = 1.0 if player == own else coupling
            weights += weight
            for action in range(self.terms.shape[2]):
                terms += weight * self.terms[state, player, action]
        if not self.shannon:
            return 2 * (terms / math.sqrt(total) - weights)
        return (weights * math.log(total) if weights else 0.0) - terms / total
