"""Price competition in which a price stands for two periods."""

from sg_core.errors import real_number, whole_number
from sg_env.game import StochasticGame
from sg_env.limits import GameError, check_size
from sg_env.rules import Outcome, from_rules


def alternating_prices(prices: int = 7, cost: float = 0.0, discount: float = 0.99) -> StochasticGame:
    """Two firms take turns to set a price, and the cheaper sells to the market (after Maskin and Tirole 1988).

    Prices are evenly spaced from 0 to 1. Demand is 1 - price, and is split at equal prices. A state is the firm that
    moves and its rival's price, which is the rival's only legal action. Firm 0 moves first, against a random price.
    """
    prices = whole_number("prices", prices, 2, GameError)
    check_size(2 * prices, [prices] * 2)
    cost = real_number("cost", cost, 0, 1, GameError)
    grid = [step / (prices - 1) for step in range(prices)]

    def rules(state: tuple[int, float], charged: tuple[float, ...]) -> list[Outcome]:
        mover, lowest = state[0], min(charged)
        profit = (lowest - cost) * (1 - lowest) / charged.count(lowest)
        return [(1.0, (1 - mover, charged[mover]), [profit * (price == lowest) for price in charged])]

    game = from_rules(
        rules,
        {(0, price): 1 / prices for price in grid},
        [grid] * 2,
        discount,
        legal=lambda state, firm: grid if firm == state[0] else [state[1]],
        label=lambda state: f"firm {state[0]} against {state[1]:.4g}",
        name="alternating-prices",
    )
    return game.replace(action_labels=[[f"{price:.4g}" for price in grid]] * 2)
