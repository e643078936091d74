"""A common stock that grows back from what the players leave of it."""

import numpy as np
from scipy import sparse

from sg_core.errors import real_number, whole_number
from sg_env.game import StochasticGame
from sg_env.labels import distinct_labels
from sg_env.limits import GameError, check_players, check_size


def fish_war(
    stocks: int = 50, shares: int = 24, players: int = 2, growth: float = 0.5, discount: float = 0.9
) -> StochasticGame:
    """Countries catch shares of a stock of fish, and what they leave grows back (after Levhari and Mirman 1980).

    A catch pays its logarithm, and what is left is raised to the power `growth`. The shares are evenly spaced between
    0 and 1 / players, and the stocks are evenly spaced in their logarithm, up to 1, where play starts. A stock between
    two of them goes to either, with the chances that keep its mean logarithm.
    """
    stocks, shares = whole_number("stocks", stocks, 2, GameError), whole_number("shares", shares, 1, GameError)
    check_players(players := whole_number("players", players, 1, GameError))
    check_size(stocks, [shares] * players)
    growth = real_number("growth", growth, 0.01, 0.99, GameError)

    grid = np.arange(1, shares + 1) / (players * (shares + 1))
    taken = np.stack(np.meshgrid(*[grid] * players, indexing="ij"), axis=-1)
    left = np.log1p(-taken.sum(axis=-1))
    lowest = left.min() * growth / (1 - growth)  # where the greediest play leads
    logs = np.linspace(0, lowest, stocks)
    places = (growth * np.add.outer(logs, left) / logs[1]).ravel()
    below = np.minimum(places.astype(int), stocks - 2)
    beyond = np.clip(places - below, 0, 1)
    parts = np.c_[1 - beyond, beyond].ravel(), np.c_[below, below + 1].ravel(), 2 * np.arange(len(places) + 1)
    return StochasticGame(
        np.add.outer(logs, np.log(taken)),
        sparse.csr_array(parts, shape=(len(places), stocks)),
        discount,
        initial=np.arange(stocks) == 0,
        states=np.exp(logs).tolist(),
        state_labels=distinct_labels(f"{stock:.4g}" for stock in np.exp(logs)),
        actions=[grid.tolist()] * players,
        action_labels=[distinct_labels(f"{share:.4g}" for share in grid)] * players,
        name="fish-war",
    )
