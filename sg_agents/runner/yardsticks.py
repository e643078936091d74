"""What a run is held against: uniform play, its own policy, and the exact solution."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

import sg_env
from sg_agents.runner.history import Row
from sg_agents.runner.schedule import size_of
from sg_core.discounting import value_unit
from sg_env.game import StochasticGame
from sg_env.solvers.problem import usual_span

_MAX_SOLVED = 1_000_000  # transitions
_NOTICEABLE = 0.02  # of the span of a player's rewards, without fines
_UNIFORM_GAPS: WeakKeyDictionary[StochasticGame, dict[str, Any]] = WeakKeyDictionary()  # a Gap would hold its game


def uniform_gap(game: StochasticGame) -> sg_env.Gap:
    """The Nash gap of uniform play, the yardstick for a learner's; 0 where it is mere rounding."""
    if game not in _UNIFORM_GAPS:
        gap = sg_env.nash_gap(game, sg_env.uniform_policy(game))
        rounding = 1e-12 * max(np.abs(gap.values).max(), value_unit(game.discount) * game.reward_span)
        sizes = {name: getattr(gap, name) for name in ("worst", "reachable", "from_start")}
        kept = {name: size if size >= rounding else 0.0 for name, size in sizes.items()}
        _UNIFORM_GAPS[game] = kept | {"gains": gap.gains, "values": gap.values}
    return sg_env.Gap(**_UNIFORM_GAPS[game], game=game)


def share(gap: float, uniform: float) -> float:
    """NaN where uniform play is itself an equilibrium."""
    return gap / uniform if uniform > 0 else np.nan


def mismatch(game: StochasticGame, row: Row) -> str | None:
    """In words, if the run up to this row of its history earned clearly more or less than its policy would have."""
    excess = np.array([row.get(f"excess_reward_{player}", np.nan) for player in range(game.num_players)])
    spans = np.array([usual_span(game, player) or np.inf for player in range(game.num_players)])
    player, chance = int(np.abs(excess / spans).argmax()), 2 / np.sqrt(row["step"])  # four standard errors at most
    if not abs(excess[player]) > max(_NOTICEABLE, chance) * spans[player]:
        return None
    return (
        f"Mismatch between play and policy: over the whole run, {game.player_labels[player]} earned "
        f"{abs(excess[player]):.3g} {'more' if excess[player] > 0 else 'less'} a step than the reported policy would "
        "have in the same states. That is usual where learners explore, cycle or are still settling. "
        "The Nash gap and the values are exact for that policy."
    )


def exact_solution(
    game: StochasticGame, temperature: float = 0.0, regulariser: str = "entropy"
) -> sg_env.Solution | None:
    """The answer to hold a run against: only where the value is unique, and solving is quick."""
    if game.kind == "general" or size_of(game) > _MAX_SOLVED:
        return None
    try:
        return sg_env.solve(game, temperature, regulariser)
    except (sg_env.SolverError, sg_env.GameError):  # the latter if it is too large
        return None
