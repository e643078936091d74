"""A game from its rules: a function from a state and a joint action to what can happen next."""

import enum
import itertools
import math
from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from sg_core.arrays import Floats
from sg_core.errors import whole_number
from sg_env.game import StochasticGame
from sg_env.labels import distinct_labels
from sg_env.limits import GameError, check_size


class _End(enum.Enum):
    END = "END"

    def __repr__(self) -> str:
        return "END"


END = _End.END  # the next state of an outcome that ends the game

Outcome: TypeAlias = tuple[float, Hashable, Sequence[float]]  # probability, next state, one reward per player
Rules: TypeAlias = Callable[[Any, tuple[Any, ...]], Iterable[Outcome]]
Legal: TypeAlias = Callable[[Any, int], Iterable[Any]]


def from_rules(
    rules: Rules,
    initial: Hashable | Mapping[Any, float],
    actions: Sequence[Iterable[Hashable]],
    discount: float,
    *,
    legal: Legal | None = None,
    label: Callable[[Any], str] = str,
    player_labels: Iterable[object] | None = None,
    name: str = "game",
    max_states: int = 1_000_000,
) -> StochasticGame:
    """The game over every state that play can reach, numbered in the order found, the initial ones first.

    Args:
        rules: `rules(state, joint_action)` returns or yields outcomes `(probability, next_state, rewards)`. States are
            any hashable values, and the next state `END` ends the game. The game keeps each cell's mean rewards.
        initial: the first state, or a dict from states to probabilities.
        actions: each player's actions. A joint action is a tuple with one for each player.
        legal: `legal(state, player)` returns the actions open to a player there; all of them by default.
        label: names a state.
        max_states: stops rules that reach new states for ever long before they fill the memory.
    """
    starts = _starts(initial)
    choices = _choices(actions)
    max_states = whole_number("max_states", max_states, 1, GameError)
    counts = [len(own) for own in choices]
    walk = _Walk(rules, list(starts), len(choices))
    masks = [bytearray() for _ in choices]
    for state in walk.states:  # grows as it is read
        check_size(len(walk.states), counts, len(walk.chances))
        if len(walk.states) > max_states:
            raise GameError(
                f"The rules reach more than {max_states:,} states, such as {walk.states[-1]!r}. "
                "If they do not grow for ever, raise max_states."
            )
        open_actions = [_open_actions(legal, state, player, own) for player, own in enumerate(choices)]
        for mask, own in zip(masks, open_actions, strict=True):
            mask.extend(own)
        walk.visit(state, itertools.product(*choices), map(all, itertools.product(*open_actions)))

    states = len(walk.states)
    shape = (states, *counts)
    outcomes = walk.outcomes(math.prod(shape))
    return StochasticGame(
        walk.mean_rewards().reshape(*shape, len(counts)),
        outcomes[:, 1:],
        discount,
        termination=outcomes[:, [0]].toarray().reshape(shape),
        initial=[*starts.values(), *[0.0] * (states - len(starts))],
        legal=[np.frombuffer(mask, bool).reshape(states, -1) for mask in masks],
        state_labels=distinct_labels(map(label, walk.states)),
        player_labels=player_labels,
        name=name,
        states=walk.states,
        actions=choices,
    )


class _Walk:
    """The states found so far, and the outcomes of the cells visited, as the parts of a sparse matrix."""

    def __init__(self, rules: Rules, states: list[Any], players: int) -> None:
        self.rules, self.states, self.players = rules, states, players
        self.columns = {state: column for column, state in enumerate([END, *states])}
        self.starts, self.successors = array("q", [0]), array("i")
        self.chances, self.rewards = array("d"), array("d")

    def visit(self, state: Any, joint_actions: Iterable[tuple[Any, ...]], allowed: Iterable[bool]) -> None:
        columns, chances = self.columns, self.chances
        for joint_action, is_allowed in zip(joint_actions, allowed, strict=True):
            outcomes = self.rules(state, joint_action) if is_allowed else ()
            if not isinstance(outcomes, (list, tuple, Iterable)):
                raise _malformed(state, joint_action, outcomes, "that is not a list of outcomes")
            for outcome in outcomes:
                try:
                    chance, successor, rewards = outcome
                    if not chance >= 0:
                        raise ValueError("the probability must be from 0 to 1")
                    if len(rewards) != self.players:
                        raise ValueError(f"it needs a reward for each of the {self.players} players")
                    if chance:
                        if (column := columns.get(successor)) is None:
                            column = columns[successor] = len(columns)
                            self.states.append(successor)
                        chances.append(chance)
                        self.successors.append(column)
                        self.rewards.extend(iter(rewards))
                except (TypeError, ValueError) as error:
                    raise _malformed(state, joint_action, outcome, str(error)) from error
            self.starts.append(len(chances))

    def outcomes(self, cells: int) -> sparse.csr_array:
        """[cells, 1 + S]: column 0 is the end of the game."""
        parts = map(np.asarray, (self.chances, self.successors, self.starts))
        return sparse.csr_array(tuple(parts), shape=(cells, len(self.columns)), copy=True)

    def mean_rewards(self) -> Floats:
        """[cells, n]."""
        weights = sparse.csr_array(
            (np.asarray(self.chances), np.arange(len(self.chances)), np.asarray(self.starts)),
            shape=(len(self.starts) - 1, len(self.chances)),
        )
        return weights @ np.asarray(self.rewards).reshape(-1, self.players)


def _malformed(state: Any, joint_action: tuple[Any, ...], given: object, cause: str) -> GameError:
    return GameError(
        f"In state {state!r} with actions {joint_action!r} the rules gave {given!r}: {cause}. "
        "They must give a list of (probability, hashable next state, rewards)."
    )


def _starts(initial: Hashable | Mapping[Any, float]) -> dict[Any, float]:
    try:
        starts = dict(initial) if isinstance(initial, Mapping) else {initial: 1.0}
    except TypeError as error:
        raise GameError(f"initial must be a hashable state or a dict of probabilities, not {initial!r}.") from error
    if not starts or END in starts:
        raise GameError("initial must name at least one state, and END is not one.")
    return starts


def _choices(actions: Sequence[Iterable[Hashable]]) -> list[dict[Hashable, None]]:
    """Each player's actions as an ordered set."""
    try:
        lists = [list(own) for own in actions]
        choices = [dict.fromkeys(own) for own in lists]
    except TypeError as error:
        raise GameError(f"actions must hold a list of hashable actions for each player: {error}.") from error
    for player, own in enumerate(lists):
        if not own or len(choices[player]) < len(own):
            raise GameError(f"Player {player} needs at least one action and no repeats, not {own!r}.")
    return choices


def _open_actions(legal: Legal | None, state: Any, player: int, own: dict[Hashable, None]) -> list[bool]:
    if legal is None:
        return [True] * len(own)
    allowed = set(legal(state, player))
    if strays := allowed - own.keys():
        raise GameError(f"legal gave {strays.pop()!r} in state {state!r}, which is not an action of player {player}.")
    return [action in allowed for action in own]
