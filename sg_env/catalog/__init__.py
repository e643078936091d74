"""Games by name. A game is a function whose parameters all have defaults; its docstring's first line is its summary."""

from collections.abc import Callable

from sg_env.catalog import (
    alternating_prices,
    board_games,
    classics,
    congestion,
    fish_war,
    garnet,
    grid_games,
    inspection,
    investment,
    matrix_games,
    pricing,
    soccer,
)
from sg_env.game import StochasticGame

CATALOG: dict[str, Callable[..., StochasticGame]] = {
    "soccer": soccer.soccer,
    "garnet": garnet.garnet,
    "big-match": classics.big_match,
    "ferguson": classics.ferguson,
    "nosde": classics.nosde,
    "matching-pennies": matrix_games.matching_pennies,
    "rps": matrix_games.rps,
    "prisoners-dilemma": matrix_games.prisoners_dilemma,
    "stag-hunt": matrix_games.stag_hunt,
    "climbing": matrix_games.climbing,
    "shapley": matrix_games.shapley,
    "jordan": matrix_games.jordan,
    "pricing": pricing.pricing,
    "congestion": congestion.congestion,
    "tic-tac-toe": board_games.tic_tac_toe,
    "oshi-zumo": board_games.oshi_zumo,
    "goofspiel": board_games.goofspiel,
    "pursuit": grid_games.pursuit,
    "grid-game": grid_games.grid_game,
    "doorway": grid_games.doorway,
    "deep-sea": grid_games.deep_sea,
    "quality-ladder": investment.quality_ladder,
    "patent-race": investment.patent_race,
    "fish-war": fish_war.fish_war,
    "alternating-prices": alternating_prices.alternating_prices,
    "inspection": inspection.inspection,
}
