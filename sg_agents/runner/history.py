"""What is recorded each time a run is evaluated."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sg_agents.agent import Agent, AgentError, sees_joint_action
from sg_agents.learners.parts.smooth import SmoothLearner
from sg_agents.runner.seating import name_of
from sg_core.arrays import Floats, Policy
from sg_env.game import StochasticGame
from sg_env.policies import joint_chances
from sg_env.solvers.diagnostics import paper_measures
from sg_env.solvers.evaluation import nash_gap
from sg_env.solvers.responses import correlated_gap

Row: TypeAlias = dict[str, float]

GAPS = ("nash_gap", "played_gap", "correlated_gap")  # each also "_from_start"
DIAGNOSTICS = ("temperature", "regularised_gap", "duality_gap", "value_residual", "reward_error", "transition_error")
DIAGNOSED_SIZE = 100_000
LABELS = ("run", "game", "agents", "noise", "seed", "reports", "uniform_gap", "uniform_gap_from_start")
_PER_PLAYER = re.compile(r"(value|learned_value|mean_reward|total_reward|excess_reward)_\d+")
_TOTAL_REWARD = re.compile(r"total_reward_(\d+)")


def is_reserved(name: str) -> bool:
    """Whether a history has, or may have, a column of this name."""
    ours = name in ("step", *LABELS, *DIAGNOSTICS) or name.removesuffix("_from_start") in GAPS
    return ours or bool(_PER_PLAYER.fullmatch(name))


def evaluate_row(
    game: StochasticGame, policy: Policy, played: Policy, values: Floats, total_rewards: Floats, counts: NDArray[Any]
) -> Row:
    """`policy` is what the agents report and `played` what they now play; `counts` says how often each cell came up."""
    gap = nash_gap(game, policy)
    gaps = [gap, gap if all(map(np.array_equal, policy, played)) else nash_gap(game, played)]
    if game.kind == "general":
        gaps.append(correlated_gap(game, joint_frequencies(game, counts, policy)))
    row: Row = {}
    for name, each in zip(GAPS, gaps, strict=False):
        row |= {name: each.reachable, f"{name}_from_start": each.from_start}
    by_player = {
        "value": gap.values @ game.initial,
        "learned_value": values @ game.initial,
        "total_reward": total_rewards,
        "excess_reward": _excess_rewards(game, counts, policy),
    }
    return row | {f"{name}_{player}": float(x) for name, each in by_player.items() for player, x in enumerate(each)}


def joint_frequencies(game: StochasticGame, counts: NDArray[Any], policy: Policy) -> Floats:
    """[S, A1, ..., An]: each joint action's share of the play in its state; the policy's where there was none."""
    counts = counts.reshape(game.num_states, -1)
    visits = counts.sum(axis=1, keepdims=True)
    return np.divide(counts, visits, out=joint_chances(policy, game.num_states).copy(), where=visits > 0).reshape(
        game.shape
    )


def _excess_rewards(game: StochasticGame, counts: NDArray[Any], policy: Policy) -> Floats:
    """[n]: the mean reward of the cells played, less that of the policy in the same states."""
    counts = counts.reshape(game.num_states, -1)
    surplus = counts - counts.sum(axis=1, keepdims=True) * joint_chances(policy, game.num_states)
    return surplus.ravel() @ game.rewards.reshape(game.num_cells, -1) / max(counts.sum(), 1)


def reported(agents: Sequence[Any]) -> str:
    """Which strategy the agents, or their classes, give as their policy: one word for all, or one for each seat."""
    words = [str(getattr(agent, "reports", "own")) for agent in agents]
    return "+".join(words if len(set(words)) > 1 else words[:1])


def diagnose(game: StochasticGame, agents: Sequence[Agent], policy: Policy, values: Floats) -> Row:
    """The paper's measures, each the worst over players and reachable states, and NaN where it does not apply.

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
    return row | paper_measures(game, policy, values, temperature, regulariser)


def model_errors(game: StochasticGame, agent: Agent) -> tuple[float, float]:
    """The largest errors of an agent's r^ and P^, over the cells that it has tried."""
    if not isinstance(agent, SmoothLearner) or not sees_joint_action(agent):
        raise AgentError(f"{name_of(agent)} keeps no model of the joint actions; mfp, mfp-paper and sfp do.")
    if (agent.seat.num_states, *agent.seat.action_counts) != game.shape:
        raise AgentError(f"This {agent.name} was built for a game of another shape than {game}.")
    return agent.model_errors(game.rewards[..., agent.seat.index], game.rows)


def readable(rows: Sequence[Row]) -> Iterator[Row]:
    """The rows with each player's total reward turned into the mean since the row before."""
    before: Row = {}
    for row in rows:
        shown, steps = {}, row["step"] - before.get("step", 0)
        for name, value in row.items():
            if total := _TOTAL_REWARD.fullmatch(name):
                name, value = f"mean_reward_{total[1]}", (value - before.get(name, 0.0)) / steps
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
