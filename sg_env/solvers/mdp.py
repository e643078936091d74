"""Markov decision processes, solved exactly. Values here are plain discounted sums."""

from typing import NamedTuple

import numpy as np

from sg_core.arrays import Floats, Ints
from sg_core.chains import Rows, expectations, last_first, mix
from sg_core.jit import kernel
from sg_core.regularisers import ENTROPY, entropies, smooth_best_responses
from sg_env.solvers.chain_values import ACCURACY, PRECISION, Precise, advantages, chain_values, precise, precision

_PATIENCE = 3  # rounds of policy iteration before sweeps join in


class Mdp(NamedTuple):
    """`rows` has one row per (state, action). A Markov chain is an Mdp with one action."""

    rewards: Floats  # [S, A], -inf for an illegal action
    rows: Rows
    discount: float
    endings: Floats  # [S, A], the chance that the game ends

    def payoffs(self, values: Floats) -> Floats:
        """[S, A]: each action's reward plus the discounted value of what follows."""
        return self.rewards + self.discount * expectations(self.rows, values).reshape(self.rewards.shape)

    def advantages(self, values: Precise) -> tuple[Floats, Floats]:
        """[S, A] twice: the payoffs less their state's value, and the sizes that their rounding follows."""
        return advantages(self.rows, self.rewards, self.endings, self.discount, values)

    def following(self, strategy: Floats, temperature: float = 0.0, regulariser: int = ENTROPY) -> "Mdp":
        """The chain of an [S, A] strategy that also earns temperature * H at each step."""
        rewards, endings = earnings(self.rewards, strategy, temperature, regulariser), _means(self.endings, strategy)
        return Mdp(rewards[:, None], mix(self.rows, strategy[:, :, None], 1), self.discount, endings[:, None])

    def values(self, guess: Precise | None = None, accuracy: float = ACCURACY) -> Precise:
        """The values of a chain."""
        return chain_values(self.rows, self.rewards, self.endings, self.discount, guess, accuracy)


def strategy_values(
    mdp: Mdp, strategy: Floats, temperature: float = 0.0, regulariser: int = ENTROPY, guess: Floats | None = None
) -> Floats:
    """[S]: the values of an [S, A] strategy that also earns temperature * H at each step."""
    return mdp.following(strategy, temperature, regulariser).values(None if guess is None else precise(guess))[0]


def earnings(payoffs: Floats, strategy: Floats, temperature: float = 0.0, regulariser: int = ENTROPY) -> Floats:
    """[S]: a strategy's mean of [S, A] payoffs, plus temperature * H."""
    mean = _means(payoffs, strategy)
    return mean + temperature * entropies(strategy, regulariser) if temperature else mean


def optimise(
    mdp: Mdp, values: Floats, temperature: float = 0.0, regulariser: int = ENTROPY, noise: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """The optimal strategy and its values, by (soft) policy iteration from the values of any strategy.

    `noise` is the error already in each state's rewards; no improvement below it is pursued.
    """
    current, record, rounds, order = precise(values), np.full(len(values), -np.inf), 0, None
    while True:
        leads, sizes = mdp.advantages(current)
        strategy, gains = smooth_best_responses(leads, temperature, regulariser)
        rounding = 2 * (precision(mdp.discount) * _means(sizes, strategy) + PRECISION * temperature) + noise
        # To go on, some state must be worth more than ever, so rounding cannot keep this up.
        if rounds and ((gains <= rounding).all() or not (current[0] > record + rounding).any()):
            return strategy, current[0]
        if rounds:
            record = np.maximum(record, current[0])
        if rounds >= _PATIENCE and not temperature:
            order = both_ways(mdp.rows, len(values)) if order is None else order
            strategy, _ = smooth_best_responses(_look_ahead(mdp._replace(rewards=leads), order), 0.0, regulariser)
        current, rounds = mdp.following(strategy, temperature, regulariser).values(current), rounds + 1


def both_ways(rows: Rows, states: int) -> Ints:
    """An order for sweeps that ends with backward induction, and carries value along a corridor in either direction."""
    order = last_first(rows, states)
    return np.concatenate([order[::-1], order])


@kernel
def _look_ahead(mdp: Mdp, order: Ints) -> Floats:
    """[S, A]: payoffs after value iteration in place from 0, where policy iteration would advance a state a round."""
    rewards, rows, discount, endings = mdp
    states, actions = rewards.shape
    values, payoffs = np.zeros(states), np.empty((states, actions))
    for state in order:
        best = -np.inf
        for action in range(actions):
            row, total, leaving = state * actions + action, 0.0, endings[state, action]
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                if rows.successors[entry] != state:
                    total += rows.chances[entry] * values[rows.successors[entry]]
                    leaving += rows.chances[entry]
            payoffs[state, action] = (rewards[state, action] + discount * total) / (1 - discount + discount * leaving)
            best = max(best, payoffs[state, action])
        values[state] = best
    return payoffs


def _means(table: Floats, strategy: Floats) -> Floats:
    return np.vecdot(strategy, np.where(strategy > 0, table, 0.0))
