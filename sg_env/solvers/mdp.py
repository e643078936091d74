"""Markov decision processes, solved exactly. Values here are plain discounted sums."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from sg_core.arrays import Floats
from sg_core.chains import Rows, expectations, expected, improve_values, mix
from sg_core.discounting import value_unit
from sg_core.jit import kernel
from sg_core.regularisers import ENTROPY, entropies, smooth_best_responses

_PRECISION = 1e-14  # residuals are driven to this share of the values' size, a few dozen roundings
_KRYLOV_ITERATIONS = 600
_PATIENCE = 6  # rounds of policy iteration before sweeps join in


class Mdp(NamedTuple):
    """`rewards` is [S, A], -inf for an illegal action; `rows` has one row per (state, action)."""

    rewards: Floats
    rows: Rows
    discount: float

    def payoffs(self, values: Floats) -> Floats:
        """[S, A]: each action's reward plus the discounted value of what follows."""
        return self.rewards + self.discount * expectations(self.rows, values).reshape(self.rewards.shape)


def chain_values(chain: Rows, rewards: Floats, discount: float, guess: Floats | None = None) -> Floats:
    """Solve values = rewards + discount * chain @ values to rounding error."""
    size = float(np.abs(rewards).max())
    values = np.zeros(len(rewards)) if guess is None or size == 0 else guess.copy()
    tolerance = _PRECISION * size / value_unit(discount)
    if improve_values(chain, rewards, discount, values, tolerance, _KRYLOV_ITERATIONS) <= tolerance:
        return values
    # Chains that mix this slowly are long and thin, so their factors stay sparse.
    from scipy.sparse.linalg import spsolve

    indices = chain.successors.view(np.int32), chain.starts.view(np.int32)
    matrix = sparse.csr_array((chain.chances, *indices), shape=(len(rewards),) * 2)
    return spsolve((sparse.eye_array(len(rewards)) - discount * matrix).tocsc(), rewards)


def strategy_values(
    mdp: Mdp, strategy: Floats, temperature: float = 0.0, regulariser: int = ENTROPY, guess: Floats | None = None
) -> Floats:
    """The values of an [S, A] strategy that also earns temperature * H at each step."""
    rewards = earnings(mdp.rewards, strategy, temperature, regulariser)
    return chain_values(mix(mdp.rows, strategy[:, :, None], 1), rewards, mdp.discount, guess)


def earnings(payoffs: Floats, strategy: Floats, temperature: float, regulariser: int) -> Floats:
    """[S]: a strategy's mean of [S, A] payoffs, plus temperature * H."""
    mean = np.einsum("sa,sa->s", strategy, np.where(strategy > 0, payoffs, 0.0))
    return mean + temperature * entropies(strategy, regulariser) if temperature else mean


def optimise(mdp: Mdp, values: Floats, temperature: float = 0.0, regulariser: int = ENTROPY) -> tuple[Floats, Floats]:
    """The optimal strategy and its values, by (soft) policy iteration from the values of any strategy."""
    rounds = 0
    while True:
        strategy, backed_up = smooth_best_responses(mdp.payoffs(values), temperature, regulariser)
        rounding = 4 * _PRECISION * (np.abs(backed_up).max() + temperature) / value_unit(mdp.discount)
        if rounds and (backed_up - values).max() <= rounding:
            return strategy, values
        rounds += 1
        if rounds > _PATIENCE and not temperature:
            _sweep_both_ways(mdp.rewards, mdp.rows, mdp.discount, backed_up)
            strategy, _ = smooth_best_responses(mdp.payoffs(backed_up), temperature, regulariser)
        improved = strategy_values(mdp, strategy, temperature, regulariser, backed_up)
        if rounds > 1 and improved.sum() <= values.sum():  # only rounding is left
            return strategy, improved
        values = improved


@kernel
def _sweep_both_ways(rewards: Floats, rows: Rows, discount: float, values: Floats) -> None:
    """Carry value along a corridor in one go, where policy iteration would advance by one state a round."""
    states, actions = rewards.shape
    for step in range(2 * states):
        state = min(step, 2 * states - 1 - step)
        for action in range(actions):
            payoff = rewards[state, action] + discount * expected(rows, state * actions + action, values)
            values[state] = max(values[state], payoff)
