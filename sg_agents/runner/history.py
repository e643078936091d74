"""When a run is evaluated, and what is recorded each time."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sg_agents.agent import Agent, AgentError, sees_joint_action
from sg_agents.learners.parts.smooth import SmoothLearner
from sg_agents.runner.seating import name_of
from sg_core.arrays import Floats, Policy
from sg_env.game import StochasticGame
from sg_env.solvers.diagnostics import duality_gap, value_residual
from sg_env.solvers.evaluation import nash_gap

if TYPE_CHECKING:
    import pandas as pd

Row: TypeAlias = dict[str, float]

DIAGNOSTICS = ("temperature", "regularised_gap", "duality_gap", "value_residual", "reward_error", "transition_error")
DIAGNOSED_SIZE = 100_000

# (largest size, first step, points in each decade). An evaluation costs in proportion to the size, so larger games
# get fewer; each grid lies within the one before it.
_GRIDS = (
    (2_000, 10**2, (10, 16, 25, 40, 63)),
    (30_000, 10**3, (10, 40)),
    (200_000, 10**4, (10,)),
    (1_500_000, 10**6, (10,)),
    (10_000_000, 10**7, (10,)),
    (np.inf, 10**9, (10,)),
)


def size_of(game: StochasticGame) -> int:
    """What an evaluation's cost follows: the transitions, once for each pair of players."""
    return max(game.transitions.nnz, game.num_cells) * max(game.num_players, 2) // 2


def default_grid(size: int) -> Iterator[int]:
    """Steps, without end, evenly spaced on a log scale. Only the game's size sets them, so a longer run shares them."""
    first, points = next((first, points) for largest, first, points in _GRIDS if size <= largest)
    return (first * 10**decade * point // 10 for decade in itertools.count() for point in points)


def evaluate_row(game: StochasticGame, step: int, policy: Policy, values: Floats, total_rewards: Floats) -> Row:
    gap = nash_gap(game, policy)
    row = {"step": step, "nash_gap": gap.worst, "nash_gap_from_start": gap.from_start}
    starts = {"value": gap.values @ game.initial, "learned_value": values @ game.initial, "total_reward": total_rewards}
    return row | {f"{name}_{player}": float(x) for name, each in starts.items() for player, x in enumerate(each)}


def diagnose(game: StochasticGame, agents: Sequence[Agent], policy: Policy, values: Floats) -> Row:
    """The paper's measures, each the worst over players and states, and NaN where it does not apply.

    The regularised ones need every seat to be a smooth learner with one regulariser and about the same temperature.
    """
    row = dict.fromkeys(DIAGNOSTICS, np.nan)
    smooth = [agent for agent in agents if isinstance(agent, SmoothLearner)]
    if errors := [model_errors(game, agent) for agent in smooth if sees_joint_action(agent)]:
        row["reward_error"], row["transition_error"] = map(max, zip(*errors, strict=True))
    temperature, regulariser = 0.0, "entropy"
    if smooth:
        temperatures = [agent.temperature for agent in smooth]
        alike = len({agent.regulariser for agent in smooth}) == 1 and max(temperatures) <= 2 * min(temperatures)
        if not alike or len(smooth) < len(agents):
            return row
        temperature, regulariser = sum(temperatures) / len(smooth), smooth[0].regulariser
        row["temperature"] = temperature
        row["regularised_gap"] = nash_gap(game, policy, temperature, regulariser).worst
    if np.isfinite(values).all():
        row["value_residual"] = float(value_residual(game, policy, values, temperature, regulariser).max())
        if game.kind == "zero-sum":
            row["duality_gap"] = float(duality_gap(game, policy, values, temperature, regulariser).max())
    return row


def model_errors(game: StochasticGame, agent: Agent) -> tuple[float, float]:
    """The largest errors of an agent's r^ and P^, over the cells that it has tried."""
    if not isinstance(agent, SmoothLearner) or not sees_joint_action(agent):
        raise AgentError(f"{name_of(agent)} keeps no model of the joint actions; mfp, mfp-paper and sfp do.")
    if (agent.seat.num_states, *agent.seat.action_counts) != game.shape:
        raise AgentError(f"This {agent.name} was built for a game of another shape than {game}.")
    return agent.model_errors(game.rewards[..., agent.seat.index], game.rows)


def history_frame(rows: Sequence[Row]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(list(readable(rows)))


def readable(rows: Sequence[Row]) -> Iterator[Row]:
    """The rows with each player's total reward turned into the mean since the row before."""
    before: Row = {}
    for row in rows:
        shown, steps = {}, row["step"] - before.get("step", 0)
        for name, value in row.items():
            if name.startswith("total_"):
                name, value = name.replace("total_", "mean_"), (value - before.get(name, 0.0)) / steps
            shown[name] = value
        yield shown
        before = row


def pack_history(rows: Sequence[Row], policies: Sequence[Policy]) -> dict[str, NDArray[Any]]:
    """As named arrays. A column that some rows lack, as those of an earlier release do, is NaN there."""
    columns = list(dict.fromkeys(name for row in reversed(rows) for name in row))
    table = np.array([[row.get(name, np.nan) for name in columns] for row in rows])
    trails = {f"policies_{player}": np.array(tables) for player, tables in enumerate(zip(*policies, strict=True))}
    return {"columns": np.array(columns, str), "rows": table} | trails


def unpack_history(arrays: Mapping[str, NDArray[Any]]) -> tuple[list[Row], list[Policy]]:
    columns = arrays["columns"].tolist()
    rows = [dict(zip(columns, row, strict=True)) for row in arrays["rows"].tolist()]
    trails = [arrays[name] for name in arrays if name.startswith("policies_")]
    return [row | {"step": int(row["step"])} for row in rows], list(map(list, zip(*trails, strict=True)))
