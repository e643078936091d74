"""From the ways of naming a seat's opponents to one opponent per other seat."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sg_core.errors import InputError
from sg_env.envs.names import player_index
from sg_env.game import StochasticGame
from sg_env.policies import checked_strategy, uniform_policy


def seat_opponents(game: StochasticGame, seat: int, opponents: Any, hide_actions: bool) -> dict[int, Any]:
    """For each other player, an agent or the cumulative probabilities [S, Ai] of a fixed policy."""
    others = [player for player in range(game.num_players) if player != seat]
    if isinstance(opponents, Mapping):
        given = {player_index(game, player): opponent for player, opponent in opponents.items()}
    elif _is_one_opponent(opponents):
        given = dict.fromkeys(others, opponents)
    elif len(opponents) == game.num_players:
        given = dict(enumerate(opponents))
    elif len(opponents) == len(others):
        given = dict(zip(others, opponents, strict=True))
    else:
        raise InputError(
            f"opponents has {len(opponents)} entries; give {len(others)} for the other seats, "
            f"or {game.num_players} for all."
        )
    seated = {player: _opponent(game, player, given.get(player)) for player in others}
    learners = [id(opponent) for opponent in seated.values() if hasattr(opponent, "observe")]
    if len(set(learners)) < len(learners):
        raise InputError("One learning agent cannot take several seats; give a list with an agent for each.")
    for player, opponent in seated.items():
        if fault := seat_fault(opponent, game, player):
            raise InputError(f"The opponent given for player_{player} {fault}.")
        if hide_actions and getattr(opponent, "sees", None) in ("joint", "model"):
            raise InputError(
                f"The opponent given for player_{player} needs the joint action, which hide_actions withholds."
            )
    return seated


def seat_fault(agent: Any, game: StochasticGame, player: int) -> str | None:
    """Why an agent cannot take this seat, going by the `seat` that it was built for, if it has one."""
    if not hasattr(seat := getattr(agent, "seat", None), "action_counts"):
        return None
    assert seat is not None
    if seat.index != player:
        return f"was built for seat {seat.index}, not for seat {player}"
    if (seat.num_states, tuple(seat.action_counts)) != (game.num_states, game.action_counts):
        return (
            f"was built for {seat.num_states:,} states and {tuple(seat.action_counts)} actions, and {game.name} has "
            f"{game.num_states:,} and {game.action_counts}"
        )
    if (extra := (seat.legal & ~game.legal[player]).any(axis=1)).any():
        return f"was built for a game that allows more actions in state {game.state_labels[extra.argmax()]}"
    return None


def _is_one_opponent(given: Any) -> bool:
    """Tell a table, which may be nested lists, from a list of opponents."""
    return not _is_list(given) or any(
        _is_list(row) and any(isinstance(entry, numbers.Real) for entry in row[:1]) for row in given[:1]
    )


def _is_list(given: Any) -> bool:
    return (isinstance(given, Sequence) and not isinstance(given, str)) or (
        isinstance(given, np.ndarray) and given.ndim > 0
    )


def _opponent(game: StochasticGame, player: int, given: Any) -> Any:
    if hasattr(given, "act"):
        return given
    if isinstance(given, str) or callable(given):
        raise InputError(
            f"An opponent is a policy table, an agent or None, not {given!r}. sg_agents.for_env makes agents from a "
            "name, and sg_env.policy_table makes a table from a function."
        )
    table = uniform_policy(game)[player] if given is None else checked_strategy(game, player, given)
    cumulative = table.cumsum(axis=1)
    return cumulative / cumulative[:, -1:]  # ends at exactly 1, so no draw lands on an action of probability 0
