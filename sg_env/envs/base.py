"""What the parallel and the vector environment share: options, the sampler and the words of a refusal."""

import difflib
import numbers
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from sg_core import specs
from sg_core.errors import InputError, unknown
from sg_core.streams import Stream
from sg_env.envs.actions import action_rules
from sg_env.envs.names import agent_names
from sg_env.envs.observations import checked_observation
from sg_env.envs.rendering import RENDER_MODES
from sg_env.game import StochasticGame
from sg_env.loading import GameLike, load
from sg_env.noise import NoiseLike, as_noise
from sg_env.restarts import MaxCycles, restart_interval
from sg_env.sampling import Starts, make_sampler

METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 4}
_NEVER = 2**63 - 1


class GameEnv:
    """A game with the options of play, which `ParallelGameEnv` describes."""

    def __init__(
        self,
        game: GameLike,
        noise: NoiseLike = 0.0,
        max_cycles: MaxCycles = "auto",
        observation: str = "onehot",
        hide_actions: bool = False,
        *,
        starts: Starts = "initial",
        pad_actions: bool = False,
        strict: bool = False,
        same_info_keys: bool = False,
        render_mode: str | None = None,
        **parameters: Any,
    ) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise InputError(unknown("render_mode", render_mode, RENDER_MODES))
        self.game, self.starts = _loaded(game, parameters), starts
        self.max_cycles = max_cycles
        self.noise = as_noise(noise)
        self.observation = checked_observation(observation)
        self.hide_actions = hide_actions
        self.same_info_keys = same_info_keys
        self.render_mode = render_mode
        self.metadata = METADATA | {"name": self.game.name}
        self.possible_agents = agent_names(self.game)
        self._rules = action_rules(self.game, pad_actions, strict)
        self._sampler = make_sampler(self.game, self.noise, starts)
        self._stream: Stream  # set by `_prepare`
        self._needs_stream = True  # whether a reset without a seed starts a new one
        self._kernels: tuple[Callable[..., Any], ...] = ()
        self._prepare()

    @property
    def max_cycles(self) -> int | None:
        """The steps after which an episode is truncated, or None. It can be assigned."""
        return None if self._limit == _NEVER else self._limit

    @max_cycles.setter
    def max_cycles(self, steps: MaxCycles) -> None:
        self._limit = min(restart_interval(self.game, steps, self.starts) or _NEVER, _NEVER)

    def keep_stream(self) -> None:
        """Make a copy go on with its original's random stream after its next `reset` too, to resume a run exactly."""
        self._needs_stream = not self._kernels

    def __getstate__(self) -> dict[str, Any]:
        """The sampler is rebuilt from the game, and machine code cannot be pickled."""
        return self.__dict__ | {"_sampler": None, "_kernels": bool(self._kernels), "_needs_stream": True}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        self._sampler = make_sampler(self.game, self.noise, self.starts)
        self._kernels = self._compile() if state["_kernels"] else ()

    def _prepare(self) -> None:
        """Make the spaces, the buffers and room for the stream."""
        raise NotImplementedError

    def _compile(self) -> tuple[Callable[..., Any], ...]:
        raise NotImplementedError

    def _state_number(self, state: Any) -> int:
        """The index of a state that `reset` was given by its index, its label or its object."""
        game = self.game
        if isinstance(state, numbers.Integral):
            if 0 <= int(state) < game.num_states:
                return int(state)
        elif not isinstance(state, np.ndarray):
            for names in (game.state_labels, game.states):
                if state in names:
                    return names.index(state)
        raise InputError(
            f"There is no state {state!r}: give an index from 0 to {game.num_states - 1}, a label such as "
            f"{game.state_labels[0]!r}, or one of game.states."
        )

    def _check_started(self) -> None:
        if not self._kernels:
            raise InputError("Call reset() first.")

    def _check_action(self, state: int, player: int, action: Any, where: str = "") -> None:
        """Raise, in words, if the kernels refuse this action."""
        who, size = self.possible_agents[player] + where, self._rules.sizes[player]
        try:
            number = operator.index(action)
        except TypeError:
            raise InputError(f"The action of {who} must be an integer, not {action!r}.") from None
        if not 0 <= number < size:
            raise InputError(f"The action of {who} must be from 0 to {size - 1}, not {number}.")
        if self._rules.strict and self._rules.masked and not self._rules.masks[state, player, number]:
            raise InputError(
                f"Action {number} of {who} is illegal in state {self.game.state_labels[state]}; "
                f"the legal actions are {np.flatnonzero(self.game.legal[player][state]).tolist()}."
            )


def _loaded(game: GameLike, parameters: dict[str, Any]) -> StochasticGame:
    """Keywords that are not options go to the game. One that it does not know may be a misspelt option."""
    if "seed" in parameters:
        raise InputError("Seed an environment with reset(seed=...), and a random game as in 'garnet:seed=3'.")
    try:
        return load(game, **parameters)
    except InputError as error:
        for keyword in parameters:
            if repr(keyword) in str(error) and (
                near := difflib.get_close_matches(keyword, specs.defaults(GameEnv), 1, 0.8)
            ):
                raise type(error)(f"{error} Did you mean {near[0]!r}, an option of the environment?") from None
        raise
