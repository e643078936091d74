"""A PettingZoo environment as a game, found by trying every action in every state and then checked by playing it."""

import itertools
import random
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from scipy import sparse

from sg_env.game import StochasticGame
from sg_env.limits import GameError
from sg_env.paths import state_moves
from sg_env.rules import END, WAIT, Outcome, from_rules

_CHECKED_STEPS = 20_000
_WANDER = 8  # the most random steps between two journeys of the check
_LABEL_MOVES = 12
_CURE = "Write its rules, with their probabilities, for sg_env.from_rules."


class State(NamedTuple):
    """All that the agents are shown. Arrays are nested tuples, and dicts are tuples of their items."""

    turn: Any  # the agent to move; None in a parallel environment
    observations: tuple[Hashable, ...]  # None for an agent that has left
    legal: tuple[tuple[Any, ...], ...]


class _Step(NamedTuple):
    state: Any  # or END
    rewards: tuple[float, ...]
    truncated: bool


def from_pettingzoo(
    env: AECEnv[Any, Any, Any] | ParallelEnv[Any, Any, Any], discount: float, max_states: int = 50_000
) -> StochasticGame:
    """The game that an environment plays, if its steps follow from what the agents see and do.

    An environment that is random or hides state is refused. A time limit is no part of the game, unless the
    observations show the time. The environment is reset and played many times.

    Args:
        env: a Parallel or AEC environment with Discrete actions. Masks are read from the observation or the info.
            An agent that has left, or whose turn it is not, plays a last action, "wait".
        discount: the weight of the next step; in an AEC environment every turn is a step.
        max_states: stops an environment with too many observations.
    """
    if not isinstance(env, AECEnv | ParallelEnv):
        raise GameError(f"Expected a PettingZoo AEC or Parallel environment, not a {type(env).__name__}.")
    table = _Table(_Player(env))
    game = from_rules(
        table.play,
        table.start,
        [[*own, WAIT] for own in table.player.actions],
        discount,
        legal=lambda state, player: state.legal[player],
        label=table.label,
        player_labels=table.player.agents,
        name=table.player.name,
        max_states=max_states,
    )
    table.check_by_playing(game)
    table.check_that_all_see_the_state()
    return _without_unused_waits(game)


class _Player:
    """Plays either kind of environment with a joint action, and a new seed each episode."""

    def __init__(self, env: Any) -> None:
        self.env, self.by_turns, self.seeds = env, isinstance(env, AECEnv), itertools.count()
        self.name = getattr(env, "metadata", {}).get("name", type(env.unwrapped).__name__)
        self.agents = list(env.possible_agents)
        self.actions = []
        for agent in self.agents:
            if not isinstance(space := env.action_space(agent), spaces.Discrete):
                raise GameError(f"{self.name} gives {agent} the actions {space}; a game needs Discrete ones.")
            self.actions.append(range(int(space.start), int(space.start + space.n)))

    def reset(self) -> None:
        result = self.env.reset(seed=next(self.seeds))
        self.left: set[Any] = set()
        self.truncated = False
        if not self.by_turns:
            self.observations, self.infos = result

    def move(self, actions: tuple[Any, ...]) -> tuple[float, ...]:
        env = self.env
        played = {agent: action for agent, action in zip(self.agents, actions, strict=True) if action is not WAIT}
        if self.by_turns:
            env.step(*played.values())
            rewards, ended, cut = env.rewards, env.terminations, env.truncations
        else:
            self.observations, rewards, ended, cut, self.infos = env.step(played)
        paid = tuple([float(rewards.get(agent, 0.0)) for agent in self.agents])
        self.left = {agent for agent in ended if ended[agent] or cut.get(agent)}
        self.truncated = any(cut.get(agent) and not ended[agent] for agent in self.left)
        while self.by_turns and not self.is_over and env.agent_selection in self.left:
            env.step(None)
        return paid

    @property
    def is_over(self) -> bool:
        return self.left.issuperset(self.env.agents)

    def step(self, actions: tuple[Any, ...]) -> _Step:
        rewards = self.move(actions)
        return _Step(self.state(), rewards, self.truncated)

    def state(self) -> Any:
        if self.is_over:
            return END
        env, observations, legal = self.env, [], []
        turn, infos = (env.agent_selection, env.infos) if self.by_turns else (None, self.infos)
        for agent, actions in zip(self.agents, self.actions, strict=True):
            present = agent in env.agents and agent not in self.left
            seen = None if not present else env.observe(agent) if self.by_turns else self.observations[agent]
            observations.append(_hashable(seen))
            moves = present and turn in (None, agent)
            legal.append(_unmasked(actions, seen, infos.get(agent, {})) if moves else (WAIT,))
        return State(turn, tuple(observations), tuple(legal))


class _Table:
    """Each step as first seen. A state is reached by replaying moves, as not every environment can be copied."""

    def __init__(self, player: _Player) -> None:
        self.player = player
        player.reset()
        self.start = player.state()
        self.ways: dict[State, tuple[State, tuple[Any, ...]] | None] = {self.start: None}
        self.steps: dict[State, dict[tuple[Any, ...], _Step]] = {}

    def play(self, state: State, actions: tuple[Any, ...]) -> list[Outcome]:
        self.player.reset()
        for earlier in (way := self._way_to(state)):
            self.player.move(earlier)
            if self.player.is_over:
                break
        if self.player.state() != state:
            raise self._refusal(f"is random: the actions {way} led to one observation, and then to another")
        step = self.steps.setdefault(state, {})[actions] = self.player.step(actions)
        if step.state is not END:
            self.ways.setdefault(step.state, (state, actions))
        return [(1.0, step.state, step.rewards)]

    def label(self, state: State) -> str:
        """The moves that first led there."""
        moves = ["/".join(str(each) for each in actions if each is not WAIT) for actions in self._way_to(state)]
        return " ".join(["..."] * (len(moves) > _LABEL_MOVES) + moves[-_LABEL_MOVES:]) or "start"

    def check_by_playing(self, game: StochasticGame) -> None:
        """Travel from one random state to another, with some random steps between, so that histories differ widely."""
        rng, moves = random.Random(0), state_moves(game.transitions).astype(float)
        numbers = {state: number for number, state in enumerate(game.states)}
        has_clock = any(step.truncated for steps in self.steps.values() for step in steps.values())
        state: Any = END
        route: list[int | None] = []
        for _ in range(_CHECKED_STEPS):
            if state is END:
                self.player.reset()
                if (state := self.player.state()) != self.start:
                    raise self._refusal("is random: it starts differently for different seeds")
                route = []
            route = route or [None] * rng.randint(1, _WANDER) + _random_route(moves, numbers[state], rng)
            goal, steps = route.pop(), self.steps[state]
            actions = rng.choice([each for each in steps if goal is None or steps[each].state == game.states[goal]])
            step, expected = self.player.step(actions), steps[actions]
            if step != expected and step.truncated and not has_clock:
                step = step._replace(state=END)
            elif step != expected and (step.truncated or expected.truncated):
                raise self._refusal("has a time limit that its observations do not show, and that cuts off some states")
            elif step != expected:
                raise self._refusal(
                    f"is random or hides state: the actions {actions} had two different results from the same "
                    f"observations, first reached by {self.label(state)!r}"
                )
            state = step.state

    def check_that_all_see_the_state(self) -> None:
        """Knowing the last state and their own action, each player must be able to tell the next from what they see."""
        for state, steps in self.steps.items():
            for player, agent in enumerate(self.player.agents):
                inferred: dict[Hashable, State] = {}
                for actions, (following, _, _) in steps.items():
                    if following is not END and following.observations[player] is not None:
                        view = actions[player], following.turn, following.observations[player], following.legal[player]
                        if inferred.setdefault(view, following) != following:
                            raise self._refusal(f"hides state from {agent} in the step after {self.label(state)!r}")

    def _way_to(self, state: State) -> list[tuple[Any, ...]]:
        way = []
        while last := self.ways[state]:
            state, actions = last
            way.append(actions)
        return way[::-1]

    def _refusal(self, cause: str) -> GameError:
        return GameError(f"{self.player.name} {cause}. {_CURE}")


def _random_route(moves: sparse.csr_array, source: int, rng: random.Random) -> list[int | None]:
    """The states on a shortest way to a random one, from last to first."""
    from scipy.sparse.csgraph import breadth_first_order

    reached, parents = breadth_first_order(moves, source)
    route: list[int | None] = []
    state = rng.choice(reached)
    while state != source:
        route.append(state)
        state = parents[state]
    return route


def _unmasked(actions: range, observation: Any, info: Mapping[str, Any]) -> tuple[int, ...]:
    mask = (observation if isinstance(observation, Mapping) else {}).get("action_mask", info.get("action_mask"))
    return tuple(actions if mask is None else itertools.compress(actions, mask))


def _hashable(value: Any) -> Hashable:
    if isinstance(value, np.ndarray | np.generic):
        return _nested(value.tolist(), value.ndim)
    if isinstance(value, Mapping):
        return tuple([(key, _hashable(value[key])) for key in sorted(value)])
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value


def _nested(values: Any, depth: int) -> Hashable:
    return values if depth == 0 else tuple(values if depth == 1 else [_nested(each, depth - 1) for each in values])


def _without_unused_waits(game: StochasticGame) -> StochasticGame:
    """So that a game in which nobody waits has the environment's own action counts."""
    if any(mask[:, -1].any() for mask in game.legal):
        return game
    kept = (slice(None), *[slice(-1)] * game.num_players)
    return game.replace(
        rewards=game.rewards[kept],
        transitions=game.transitions[np.arange(game.num_cells).reshape(game.shape)[kept].ravel()],
        termination=game.termination[kept],
        legal=[mask[:, :-1] for mask in game.legal],
        actions=[own[:-1] for own in game.actions],
        action_labels=None,
    )
