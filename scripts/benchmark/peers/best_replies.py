"""Damped best replies for two players, in NumPy: the loop that is usually written by hand for a dynamic game."""

import numpy as np

import sg_env

STEP, ROUNDS, CHECK_EVERY = 0.3, 1500, 50


def converges(game: sg_env.StochasticGame, rounds: int = ROUNDS) -> bool:
    """Iterate until the gap is within 1e-7 of the reward span, and say whether it ever was."""
    strategies, values = sg_env.uniform_policy(game), [np.zeros(game.num_states)] * 2
    states = np.arange(game.num_states)
    for done in range(1, rounds + 1):
        first, second = (
            game.rewards[..., player] + game.discount * (game.transitions @ own).reshape(game.shape)
            for player, own in enumerate(values)
        )
        means = np.einsum("sab,sb->sa", first, strategies[1]), np.einsum("sab,sa->sb", second, strategies[0])
        payoffs = [np.where(legal, own, -np.inf) for legal, own in zip(game.legal, means, strict=True)]
        values = [own.max(axis=1) for own in payoffs]
        for strategy, own in zip(strategies, payoffs, strict=True):
            strategy *= 1 - STEP
            strategy[states, own.argmax(axis=1)] += STEP
        if done % CHECK_EVERY == 0 and sg_env.nash_gap(game, strategies).worst <= 1e-7 * game.reward_span:
            return True
    return False
