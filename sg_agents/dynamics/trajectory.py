"""A solution of the dynamics, and the paper's measures along it."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sg_agents.dynamics.field import Field, Position
from sg_core.arrays import Floats
from sg_core.regularisers import REGULARISERS
from sg_env import StochasticGame, nash_gap
from sg_env.solvers.diagnostics import paper_measures

if TYPE_CHECKING:
    import pandas as pd


class Trajectory:
    """`policies` and `value_path` [T, n, S] have one entry for each of `times`; `policy` and `values` are the last."""

    def __init__(self, field: Field, times: Floats, positions: list[Position]) -> None:
        self.game, self.times = field.game, times
        self.policies = [position.policy for position in positions]
        self.value_path = np.array([position.values for position in positions])
        self.policy, self.values = self.policies[-1], self.value_path[-1]
        self._smoothing, self._positions = (field.temperature, REGULARISERS[field.regulariser]), positions

    @cached_property
    def history(self) -> "pd.DataFrame":
        """One row per time, with a run's measures: each is the worst over players and reachable states."""
        import pandas as pd

        game, smoothing, rows = self.game, self._smoothing, []
        reward_errors, transition_errors = _first_errors(game)
        for time, (policy, values, experience) in zip(self.times, self._positions, strict=True):
            gap, ignorance = nash_gap(game, policy), np.exp(-experience).ravel() if experience.size else 0.0
            rows.append(
                {
                    "time": time,
                    "nash_gap": gap.reachable,
                    "nash_gap_from_start": gap.from_start,
                    **{"duality_gap": np.nan} | paper_measures(game, policy, values, *smoothing),
                    "reward_error": (ignorance * reward_errors).max(),
                    "transition_error": (ignorance * transition_errors).max(),
                }
            )
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        return f"<Trajectory in {self.game.name}: {len(self.times):,} times up to {self.times[-1]:g}>"


def _first_errors(game: StochasticGame) -> tuple[Floats, Floats]:
    """Each cell's largest error in r^ = 0 and in a uniform P^; 0 for an illegal cell."""
    uniform, matrix = 1 / game.num_states, game.transitions
    errors = np.where(np.diff(matrix.indptr) < game.num_states, uniform, 0.0)
    np.maximum.at(errors, matrix.tocoo().row, np.abs(matrix.data - uniform))
    return np.abs(game.rewards).max(axis=-1).ravel(), errors * game.legal_cells.ravel()
