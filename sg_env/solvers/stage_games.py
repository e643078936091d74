"""The equilibrium conditions of a batch of one-shot games, in a form that suits Newton's method at any temperature.

A smooth best response has, for each action, payoff - level = temperature * score(x), where the level is the player's
multiplier and score = -H' - 1: log x for entropy and 1 - x^(-1/2) for Tsallis. Logits blow up as the temperature falls
and probabilities underflow, so the unknown is their blend w = x + temperature * score(x). In the limit w is the chance
of an action that is played, and minus the shortfall of one that is not.

All players' actions share one axis of length M. A game's unknowns are its M blends, then its n levels.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sg_core.arrays import Bools, Floats, Ints, Policy
from sg_core.jit import kernel
from sg_core.regularisers import ENTROPY
from sg_env.policies import joint_chances

_FLATTEST = 1e-30  # a floor on dx/dw, which keeps Jacobians invertible far from a solution


def action_payoffs(cells: Floats, policy: Policy, player: int) -> Floats:
    """[S, Ai]: a table of payoffs by state and joint action, averaged over the other players' strategies."""
    states = len(cells)
    before, after = joint_chances(policy[:player], states), joint_chances(policy[player + 1 :], states)
    return np.einsum("sb,sbac,sc->sa", before, cells.reshape(states, before.shape[1], -1, after.shape[1]), after)


class Linearisation(NamedTuple):
    chances: Floats  # [S, M]: x
    scores: Floats  # [S, M]
    slopes: Floats  # [S, M]: dx/dw
    payoffs: Floats  # [S, M]: of each action against the others' x
    pairs: Floats  # [S, M, M]: the derivatives of those payoffs by x
    residuals: Floats  # [S, M + n]
    jacobians: Floats  # [S, M + n, M + n]


class Actions:
    """Where each player's actions lie on the shared axis."""

    def __init__(self, counts: Sequence[int]) -> None:
        self.starts = np.cumsum([0, *counts])
        self.size = int(self.starts[-1])
        self.slices = [slice(*bounds) for bounds in zip(self.starts, self.starts[1:], strict=False)]
        self.owners = np.repeat(np.eye(len(counts)), counts, axis=1)  # [n, M]

    def policy(self, chances: Floats) -> Policy:
        return [chances[:, own] / chances[:, own].sum(axis=1, keepdims=True) for own in self.slices]

    def uniform(self, legal: Bools, temperatures: Floats, regulariser: int) -> Floats:
        """[S, M + n]: the solution when all payoffs are 0."""
        chances = 1 / (legal @ self.owners.T)
        shortfalls = temperatures[:, None] * (np.log(chances) if regulariser == ENTROPY else 1 - chances**-0.5)
        return np.hstack([(chances + shortfalls) @ self.owners * legal, -shortfalls])

    def linearise(
        self, payoffs: Floats, legal: Bools, unknowns: Floats, temperatures: Floats, regulariser: int
    ) -> Linearisation:
        """The conditions and their derivatives, for `payoffs` [n, S, joint actions] and `legal` [S, M]."""
        size, diagonal = self.size, np.arange(self.size)
        chances, scores, slopes, stiffness = _unblend(unknowns, legal, temperatures, regulariser)
        pairs = _pair_payoffs(payoffs, chances, self.starts)
        expected = np.einsum("sab,sb->sa", pairs, chances) / (len(self.owners) - 1)
        surplus = expected - unknowns[:, size:] @ self.owners - temperatures[:, None] * scores
        jacobians = np.zeros((*unknowns.shape, unknowns.shape[1]))
        jacobians[:, :size, :size] = pairs * slopes[:, None, :]
        jacobians[:, diagonal, diagonal] = -stiffness
        jacobians[:, :size, size:] = legal[:, :, None] * -self.owners.T
        jacobians[:, size:, :size] = self.owners * slopes[:, None, :]
        residuals = np.hstack([surplus * legal, chances @ self.owners.T - 1])
        return Linearisation(chances, scores, slopes, expected, pairs, residuals, jacobians)


@kernel
def _unblend(unknowns: Floats, legal: Bools, temperatures: Floats, regulariser: int) -> Floats:
    """[4, S, M]: x, its score, dx/dw and 1 - dx/dw. Each root is of a convex function, approached from above."""
    states, size = legal.shape
    result = np.zeros((4, states, size))
    for state in range(states):
        heat = temperatures[state]
        for action in range(size):
            if not legal[state, action]:
                result[3, state, action] = 1.0
                continue
            blend, step = unknowns[state, action], np.inf
            if regulariser == ENTROPY:  # exp(score) + heat * score = blend
                score = min(blend / heat, math.log(max(blend, 0.0) + 40 * heat + 1e-17))
                while step > 1e-9 * max(1.0, -score):
                    chance = math.exp(score)
                    step = (chance + heat * score - blend) / (chance + heat)
                    score -= step
                chance = spread = math.exp(score)
            else:  # root^3 + (heat - blend) * root = heat, where root = sqrt(x)
                root = math.sqrt(max(blend, 0.0)) + heat ** (1 / 3)
                while step > 1e-9 * root:
                    previous, root = root, (2 * root**3 + heat) / (3 * root**2 + heat - blend)
                    step = previous - root
                chance, score, spread = root**2, 1 - 1 / root, 2 * root**3
            result[0, state, action], result[1, state, action] = chance, score
            result[2, state, action] = max(spread / (spread + heat), _FLATTEST)
            result[3, state, action] = heat / (spread + heat)
    return result


@kernel
def _pair_payoffs(payoffs: Floats, chances: Floats, starts: Ints) -> Floats:
    """[S, M, M]: the payoff of action a to its player when another plays b and the rest follow `chances`."""
    players, states, cells = payoffs.shape
    pairs = np.zeros((states, starts[-1], starts[-1]))
    played, after = np.empty(players, np.int64), np.ones(players)
    for player in range(players):
        played[player] = starts[player]
    for state in range(states):
        for cell in range(cells):
            for player in range(players - 1, 0, -1):
                after[player - 1] = after[player] * chances[state, played[player]]
            before = 1.0
            for one in range(players - 1):
                between = before
                for other in range(one + 1, players):
                    weight = between * after[other]
                    pairs[state, played[one], played[other]] += weight * payoffs[one, state, cell]
                    pairs[state, played[other], played[one]] += weight * payoffs[other, state, cell]
                    between *= chances[state, played[other]]
                before *= chances[state, played[one]]
            for player in range(players - 1, -1, -1):  # on to the next joint action, in C order
                played[player] += 1
                if played[player] < starts[player + 1]:
                    break
                played[player] = starts[player]
    return pairs
