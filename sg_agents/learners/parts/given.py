"""Strategies that a user hands to a learner: a policy to play or to start from, or beliefs about everyone."""

import os
from typing import Any

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.parts.play import frequencies
from sg_agents.policy_files import load_policy
from sg_core.arrays import Floats
from sg_core.distributions import strategy_fault


def own_strategy(seat: Seat, policy: Any, what: str) -> Floats:
    """[S, Ai], from this seat's table, a list with every seat's, or the path of a saved policy."""
    tables = _tables(seat, policy, what)
    table = _checked(tables[seat.index if len(tables) > 1 else 0], seat.legal, what, seat.index)
    return frequencies(table * seat.legal, seat)


def all_strategies(seat: Seat, policy: Any, what: str) -> list[Floats]:
    """[S, Aj] for each player j, from a list with every seat's table or the path of a saved policy."""
    tables = _tables(seat, policy, what)
    if len(tables) != len(seat.action_counts):
        raise AgentError(f"The {what} must be a list with a [states, actions] table for each player.")
    masks = [np.ones((seat.num_states, count), bool) for count in seat.action_counts]
    masks[seat.index] = seat.legal
    return [_checked(tables[player], mask, what, player) * mask for player, mask in enumerate(masks)]


def _tables(seat: Seat, policy: Any, what: str) -> list[Floats]:
    if isinstance(policy, str | os.PathLike):
        policy = load_policy(policy)
    try:
        if np.ndim(policy[0]) < 2:
            return [np.array(policy, float)]
        if len(policy) == len(seat.action_counts):
            return [np.array(table, float) for table in policy]
    except (TypeError, ValueError, LookupError) as error:
        raise AgentError(f"The {what} is a [states, actions] table of numbers, or a list of them: {error}") from error
    raise AgentError(f"The policy is for {len(policy)} players; this game has {len(seat.action_counts)}.")


def _checked(table: Floats, legal: np.ndarray, what: str, player: int) -> Floats:
    table = table[None] if table.ndim == len(legal) == 1 else table
    if fault := strategy_fault(table, legal):
        raise AgentError(f"The {what} of seat {player} {fault}.")
    return table
