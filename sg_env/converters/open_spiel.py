"""OpenSpiel's games of perfect information, played by turns or at once, with or without chance.

OpenSpiel holds a tree of histories. Those that print alike become one state, and random plays of the real game then
check that nothing was lost. If something was, they are told apart by the move number too, and then by their history.
"""

import contextlib
import math
import operator
import random
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from sg_core.errors import unknown
from sg_env.game import StochasticGame
from sg_env.labels import distinct_labels
from sg_env.limits import GameError
from sg_env.rules import END, WAIT, Outcome, from_rules

PREFIX = "openspiel/"

_ENDLESS_DISCOUNT = 0.99
_CHANCE, _SIMULTANEOUS, _TERMINAL = -1, -2, -4  # OpenSpiel's player ids, which are slow to look up
_LEAST_CHECKS, _MOST_CHECKS = 1000, 100_000  # steps of random play
_MAX_CHANCE_NODES = 100_000
_KEYS: list[Callable[[Any, int], Hashable]] = [
    lambda node, mover: (mover, str(node)),
    lambda node, mover: (mover, str(node), node.move_number()),
    lambda node, mover: (mover, str(node), tuple(node.history())),
]


class _LostDifference(Exception):
    """Two histories were taken for one state, and go on differently."""


class _OutOfTime(_LostDifference):
    """The horizon ended a history, though the state does not show the time."""


def from_open_spiel(game: Any, discount: float | None = None, max_states: int = 1_000_000) -> StochasticGame:
    """An OpenSpiel game, with its numbers for actions. In a game of turns the others play a last action, "wait".

    The discount is 1 by default, or 0.99 if play can go on for ever. A default `horizon` is no part of the game.
    """
    kind = game.get_type()
    if kind.information.name == "IMPERFECT_INFORMATION":
        raise GameError(
            f"{game} has hidden information (it is a game of imperfect information), which sgplay does not support: "
            "in a stochastic game every player sees the state."
        )
    if kind.dynamics.name == "MEAN_FIELD":
        raise GameError(f"{game} is a mean-field game; sgplay needs a finite number of players.")
    if kind.chance_mode.name == "SAMPLED_STOCHASTIC":
        raise GameError(f"{game} samples its chance moves and does not give their probabilities; use from_rules.")
    horizon, usual = game.get_parameters().get("horizon"), kind.parameter_specification.get("horizon")
    for key in _KEYS[horizon != usual :]:
        try:
            tree = _Tree(game, key, horizon if horizon and key is _KEYS[0] else math.inf)
            found = tree.as_game(_ENDLESS_DISCOUNT if discount is None else discount, max_states)
        except _LostDifference:
            continue
        return found.replace(discount=1) if discount is None and found.always_ends else found
    raise GameError(f"{game} does not play the same way after the same history.")


def from_name(name: str, discount: float | None = None, max_states: int = 1_000_000, **options: Any) -> StochasticGame:
    """The game that `pyspiel.load_game` gives for a name such as `pig(winscore=20)`; options are its parameters too."""
    try:
        import pyspiel
    except ImportError as error:
        raise GameError(f"{PREFIX}{name} needs OpenSpiel: pip install open_spiel.") from error
    if (short := name.partition("(")[0]) not in pyspiel.registered_names():
        kinds = [kind for kind in pyspiel.registered_games() if kind.information.name != "IMPERFECT_INFORMATION"]
        raise GameError(unknown("OpenSpiel game", short, sorted(kind.short_name for kind in kinds)))
    try:
        parameters = pyspiel.game_parameters_from_string(name) | options
        game = pyspiel.load_game(parameters.pop("name"), parameters)
    except (pyspiel.SpielError, TypeError, ValueError, LookupError) as error:
        raise GameError(f"OpenSpiel cannot load {name} with the options {options}: {error}") from error
    return from_open_spiel(game, discount, max_states)


class _Tree:
    """The game's rules over keys. The first history to reach a key stands for it."""

    def __init__(self, game: Any, key: Callable[[Any, int], Hashable], horizon: float) -> None:
        self.game, self.key, self.horizon, self.players = game, key, horizon, range(game.num_players())
        self.by_turns = game.get_type().dynamics.name == "SEQUENTIAL" and len(self.players) > 1
        self.idle = [WAIT if self.by_turns else 0]  # in a simultaneous game, OpenSpiel takes 0 for having no action
        self.nodes: dict[Any, Any] = {}

    def as_game(self, discount: float, max_states: int) -> StochasticGame:
        starts: dict[Hashable, float] = {}
        for chance, state, _ in self._settled(self.game.new_initial_state(), [0.0] * len(self.players)):
            starts[state] = starts.get(state, 0.0) + chance
        actions = [*range(self.game.num_distinct_actions()), *[WAIT] * self.by_turns]
        found = from_rules(
            lambda state, played: self._step(self.nodes[state], state[0], played),
            starts,
            [actions] * len(self.players),
            discount,
            legal=lambda state, player: self._legal(self.nodes[state], state[0], player),
            label=lambda state: " / ".join(filter(None, map(str.strip, state[1].splitlines()))) or "start",
            action_labels=[distinct_labels(self._name(player, each) for each in actions) for player in self.players],
            name=str(self.game).removesuffix("()"),
            max_states=max_states,
        )
        self._check(min(max(_LEAST_CHECKS, found.num_states // 4), _MOST_CHECKS))
        return found

    def _name(self, player: int, action: Any) -> str:
        name = WAIT if action is WAIT else self.game.action_to_string(player, action)
        return str(action) if name.startswith("Action(") else name

    def _legal(self, node: Any, mover: int, player: int) -> list[Any]:
        return (node.legal_actions(player) if mover in (player, _SIMULTANEOUS) else None) or self.idle

    def _step(self, node: Any, mover: int, actions: tuple[Any, ...]) -> list[Outcome]:
        return self._settled(_child(node, mover, actions), node.returns())

    def _settled(self, node: Any, earned: list[float]) -> list[Outcome]:
        """Where the chance moves from this node lead, and what has been added to the returns by then."""
        outcomes: list[Outcome] = []
        pending = [(node, 1.0)]
        for node, chance in pending:  # grows as it is read
            if (mover := node.current_player()) == _CHANCE:
                pending += [(node.child(move), chance * share) for move, share in node.chance_outcomes()]
                if len(pending) > _MAX_CHANCE_NODES:
                    raise GameError(f"{self.game} has over {_MAX_CHANCE_NODES:,} chance outcomes between two moves.")
                continue
            if mover == _TERMINAL and node.move_number() >= self.horizon:
                raise _OutOfTime
            state = END if mover == _TERMINAL else self.key(node, mover)
            self.nodes.setdefault(state, node)
            outcomes.append((chance, state, list(map(operator.sub, node.returns(), earned))))
        return outcomes

    def _check(self, steps: int) -> None:
        """Play at random, and hold each step against the same one from the history that stands for its state."""
        rng, node = random.Random(0), None
        for _ in range(steps):
            if node is None or node.is_terminal():
                node = _after_chance(self.game.new_initial_state(), rng)
            mover = node.current_player()
            twin = self.nodes[self.key(node, mover)]
            options = [self._legal(node, mover, player) for player in self.players]
            if options != [self._legal(twin, mover, player) for player in self.players]:
                raise _LostDifference
            actions = tuple(map(rng.choice, options))
            with contextlib.suppress(_OutOfTime):
                if not _alike(self._step(node, mover, actions), self._step(twin, mover, actions)):
                    raise _LostDifference
            node = _after_chance(_child(node, mover, actions), rng)


def _alike(first: list[Outcome], second: list[Outcome]) -> bool:
    """Rewards are differences of running sums, so their rounding depends on the history."""
    if first == second:
        return True
    same_moves = [each[:2] for each in first] == [each[:2] for each in second]
    return same_moves and np.allclose([each[2] for each in first], [each[2] for each in second], rtol=1e-9, atol=1e-12)


def _child(node: Any, mover: int, actions: tuple[Any, ...]) -> Any:
    if mover != _SIMULTANEOUS:
        return node.child(actions[mover])
    child = node.clone()
    child.apply_actions(actions)
    return child


def _after_chance(node: Any, rng: random.Random) -> Any:
    while node.is_chance_node():
        moves, chances = zip(*node.chance_outcomes(), strict=True)
        node = node.child(rng.choices(moves, chances)[0])
    return node
