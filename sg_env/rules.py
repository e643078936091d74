"""A game from its rules: a function from a state and a joint action to what can happen next."""

import enum
import itertools
import math
from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Sized
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from sg_core.errors import whole_number
from sg_env.game import StochasticGame
from sg_env.labels import distinct_labels
from sg_env.limits import GameError, check_limits, check_size
from sg_env.outcomes import Outcomes


class _End(enum.Enum):
    END = "END"

    def __repr__(self) -> str:
        return "END"


END = _End.END  # the next state of an outcome that ends the game
WAIT = "wait"  # the action that converted games give a player who has no move
_MEMORY_CHECKS = 4096  # states visited between two looks at the memory that is left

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
    action_labels: Iterable[Iterable[object]] | None = None,
    player_labels: Iterable[object] | None = None,
    name: str = "game",
    max_states: int = 1_000_000,
) -> StochasticGame:
    """The game over every state that play can reach, numbered in the order found, the initial ones first.

    Args:
        rules: `rules(state, joint_action)` returns or yields outcomes `(probability, next_state, rewards)`. States are
            any hashable values, and the next state `END` ends the game. Play pays each outcome its own rewards.
        initial: the first state, or a dict from states to probabilities.
        actions: each player's actions. A joint action is a tuple with one for each player.
        discount: the weight of the next step; it may be 1 if the game ends whatever is played.
        legal: `legal(state, player)` returns the actions open to a player there; all of them by default.
        label: names a state. `game.states` and `game.actions` keep the objects themselves.
        action_labels, player_labels, name: text for tables, plots and messages.
        max_states: stops rules that reach new states for ever long before they fill the memory.
    """
    starts = _starts(initial)
    choices = _choices(actions)
    max_states = whole_number("max_states", max_states, 1, GameError)
    counts = [len(own) for own in choices]
    walk = _Walk(rules, list(starts), choices)
    for index, state in enumerate(walk.states):  # grows as it is read
        (check_limits if index % _MEMORY_CHECKS else check_size)(len(walk.states), counts, len(walk.chances))
        if len(walk.states) > max_states:
            raise GameError(
                f"The game has more than {max_states:,} states, such as {label(walk.states[-1])!r}. "
                "If they do not grow for ever, raise max_states."
            )
        walk.visit(index, [_open_actions(legal, state, player, own) for player, own in enumerate(choices)])

    states = len(walk.states)
    check_size(states, counts, len(walk.chances))
    shape = (states, *counts)
    outcomes = walk.outcomes()
    starts_of_cells = np.append(0, np.bincount(outcomes.cells, minlength=math.prod(shape)).cumsum())
    moves = sparse.csr_array(
        (outcomes.chances, walk.columns, starts_of_cells), shape=(math.prod(shape), 1 + states), copy=True
    )
    weights = sparse.csr_array(
        (outcomes.chances, np.arange(len(walk.chances)), starts_of_cells), shape=(math.prod(shape), len(walk.chances))
    )
    return StochasticGame(
        (weights @ outcomes.rewards).reshape(*shape, len(counts)),
        moves[:, 1:],
        discount,
        termination=moves[:, [0]].toarray().reshape(shape),
        initial=[*starts.values(), *[0.0] * (states - len(starts))],
        legal=[np.frombuffer(mask, bool).reshape(states, -1) for mask in walk.masks],
        outcomes=outcomes,
        state_labels=distinct_labels(str(label(state)) for state in walk.states),
        action_labels=action_labels,
        player_labels=player_labels,
        name=name,
        states=walk.states,
        actions=choices,
    )


class _Walk:
    """The states found so far, what is legal in those visited, and the outcomes of their legal cells in order."""

    def __init__(self, rules: Rules, states: list[Any], choices: list[dict[Hashable, int]]) -> None:
        self.rules, self.states, self.choices = rules, states, choices
        self.column_of = {state: column for column, state in enumerate([END, *states])}
        self.masks = [bytearray() for _ in choices]
        self.cells, self.columns, self.chances, self.rewards = array("i"), array("i"), array("d"), array("d")

    def visit(self, index: int, open_actions: list[list[Any]]) -> None:
        state, column_of, players = self.states[index], self.column_of, len(self.choices)
        cells = [index]
        for own, places, mask in zip(open_actions, self.choices, self.masks, strict=True):
            cells = [cell * len(places) + places[action] for cell in cells for action in own]
            mask.extend(bytes(len(places)))
            for action in own:
                mask[places[action] - len(places)] = True
        for cell, joint_action in zip(cells, itertools.product(*open_actions), strict=True):
            outcomes, before = self.rules(state, joint_action), len(self.cells)
            if not isinstance(outcomes, (list, tuple, Iterable)):
                raise _malformed(state, joint_action, outcomes, "that is not a list of outcomes")
            for outcome in outcomes:
                try:
                    chance, successor, rewards = outcome
                    if not chance >= 0:
                        raise ValueError("the probability must be from 0 to 1")
                    if len(rewards) != players:
                        raise ValueError(f"it needs a reward for each of the {players} players")
                    if chance:
                        if (column := column_of.get(successor)) is None:
                            column = column_of[successor] = len(column_of)
                            self.states.append(successor)
                        self.cells.append(cell)
                        self.columns.append(column)
                        self.chances.append(chance)
                        self.rewards.extend(iter(rewards))
                except (TypeError, ValueError, OverflowError) as error:
                    raise _malformed(state, joint_action, outcome, str(error)) from error
            if len(self.cells) == before:
                raise _malformed(state, joint_action, [], "the probabilities sum to 0")

    def outcomes(self) -> Outcomes:
        successors = (np.asarray(self.columns) - 1) % len(self.column_of)  # the end goes from first to last
        rewards = np.asarray(self.rewards).reshape(-1, len(self.choices))
        return Outcomes(np.asarray(self.cells), successors, np.asarray(self.chances), rewards)


def _malformed(state: Any, joint_action: tuple[Any, ...], given: object, cause: str) -> GameError:
    return GameError(
        f"In state {state!r} with actions {joint_action!r} the rules gave {given!r}: {cause}. "
        "They must give a list of (probability, hashable next state, rewards), where sg_env.END ends the game."
    )


def _starts(initial: Hashable | Mapping[Any, float]) -> dict[Any, float]:
    try:
        starts = dict(initial) if isinstance(initial, Mapping) else {initial: 1.0}
    except TypeError as error:
        raise GameError(f"initial must be a hashable state or a dict of probabilities, not {initial!r}.") from error
    if not starts or END in starts:
        raise GameError("initial must name at least one state, and END is not one.")
    return starts


def _choices(actions: Sequence[Iterable[Hashable]]) -> list[dict[Hashable, int]]:
    """Each player's actions with their places."""
    try:
        actions = list(actions)
        check_size(1, [len(own) if isinstance(own, Sized) else 1 for own in actions])
        lists = [list(own) for own in actions]
        choices = [{action: place for place, action in enumerate(own)} for own in lists]
    except (TypeError, OverflowError) as error:
        raise GameError(f"actions must hold a list of hashable actions for each player: {error}.") from error
    for player, own in enumerate(lists):
        if not own or len(choices[player]) < len(own):
            raise GameError(f"Player {player} needs at least one action and no repeats, not {own!r}.")
    return choices


def _open_actions(legal: Legal | None, state: Any, player: int, own: dict[Hashable, int]) -> list[Any]:
    if legal is None:
        return list(own)
    given = legal(state, player)
    if not (allowed := set(() if given is None else given)):
        raise GameError(
            f"legal gave player {player} no action in state {state!r}. If the game is over there, let the rules "
            "give sg_env.END in place of that state. If the player only waits, leave them one action."
        )
    if strays := allowed - own.keys():
        raise GameError(f"legal gave {strays.pop()!r} in state {state!r}, which is not an action of player {player}.")
    return [action for action in own if action in allowed]
