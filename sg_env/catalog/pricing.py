"""Price competition under logit demand, with the baseline market of Calvano et al. (2020)."""

from typing import NamedTuple

import numpy as np

from sg_core.arrays import Floats
from sg_core.errors import positive_number, real_number, whole_number
from sg_env.game import StochasticGame
from sg_env.labels import distinct_labels
from sg_env.limits import GameError, check_players
from sg_env.repeated import check_repeated_size, repeated_game

_MARGIN = 0.1  # the prices reach this share of the way from Nash to monopoly beyond each of them
_MAX_LOGIT = 500  # its exponential is still finite


class Market(NamedTuple):
    cost: float = 1.0
    quality: float = 2.0
    outside: float = 0.0
    differentiation: float = 0.25


_BASELINE = Market()


def pricing(
    players: int = 2,
    prices: int = 15,
    memory: int = 1,
    discount: float = 0.95,
    cost: float = _BASELINE.cost,
    quality: float = _BASELINE.quality,
    outside: float = _BASELINE.outside,
    differentiation: float = _BASELINE.differentiation,
) -> StochasticGame:
    """Firms set prices under logit demand and remember the last ones (Calvano et al. 2020).

    A firm's demand is in proportion to exp((quality - price) / differentiation), and that for the outside good to
    exp(outside / differentiation). Each unit sold costs `cost`.
    """
    players = whole_number("players", players, 2, GameError)
    prices = whole_number("prices", prices, 2, GameError)
    check_players(players)
    check_repeated_size([prices] * players, memory)
    market = Market(
        real_number("cost", cost, error=GameError),
        real_number("quality", quality, error=GameError),
        real_number("outside", outside, -1e6, 1e6, GameError),
        positive_number("differentiation", differentiation, GameError),
    )
    nash, monopoly = reference_prices(players, market)
    grid = np.linspace(nash - _MARGIN * (monopoly - nash), monopoly + _MARGIN * (monopoly - nash), prices)
    return repeated_game(
        *profits(np.array(np.meshgrid(*[grid] * players, indexing="ij")), market),
        discount=discount,
        memory=memory,
        actions=[grid.tolist()] * players,
        action_labels=[distinct_labels(f"{price:.3f}" for price in grid)] * players,
        name="pricing",
    )


def profits(prices: Floats, market: Market = _BASELINE) -> Floats:
    """[firms, ...]: each firm's profit when they charge these prices."""
    return (prices - market.cost) * _demand(prices, market)


def reference_prices(firms: int = 2, market: Market = _BASELINE) -> tuple[float, float]:
    """The price of the one-shot Nash equilibrium, and the price that a monopolist who owned every firm would set."""
    from scipy.optimize import brentq

    def marginal_profit(price: float, owned: int) -> float:
        """Up to a positive factor, for the owner of this many firms."""
        return market.differentiation - (price - market.cost) * (1 - owned * _demand(np.full(firms, price), market)[0])

    ceiling = 2 * max(market.quality - market.outside, market.cost + 4 * market.differentiation)
    nash, monopoly = (brentq(marginal_profit, market.cost, ceiling, args=(owned,)) for owned in (1, firms))
    return nash, monopoly


def _demand(prices: Floats, market: Market) -> Floats:
    logits = (market.quality - market.outside - prices) / market.differentiation
    excess = np.maximum(logits.max(axis=0) - _MAX_LOGIT, 0)
    appeal = np.exp(logits - excess)
    return appeal / (np.exp(-excess) + appeal.sum(axis=0))
