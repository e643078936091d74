"""One seat of a game as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from sg_core.arrays import Bools
from sg_env.envs.base import METADATA
from sg_env.envs.names import player_index
from sg_env.envs.opponents import seat_opponents
from sg_env.envs.parallel import ParallelGameEnv
from sg_env.loading import GameLike
from sg_env.noise import NoiseLike
from sg_env.restarts import MaxCycles
from sg_env.sampling import Starts


class SeatEnv(gymnasium.Env[Any, Any]):
    """The game as one player sees it, with the other players inside. Takes `parallel_env`'s options by name.

    Args:
        seat: the index or name of the player who is outside.
        opponents: who takes the other seats. An opponent is a policy table [S, Ai]; an agent, which has `act` and,
            if it learns, `observe`; or None, which plays uniformly. Give one opponent, a list for the other seats or
            for all seats, or a dict by agent name. An entry for `seat` itself is ignored.
    """

    metadata = METADATA

    def __init__(
        self,
        game: GameLike,
        seat: int | str = 0,
        opponents: Any = None,
        *,
        noise: NoiseLike = 0.0,
        max_cycles: MaxCycles = "auto",
        observation: str = "onehot",
        hide_actions: bool = False,
        starts: Starts = "initial",
        pad_actions: bool = False,
        strict: bool = False,
        same_info_keys: bool = False,
        render_mode: str | None = None,
        **parameters: Any,
    ) -> None:
        self.hide_actions = hide_actions  # the game inside shows them, as opponents are told what they played
        self._env = ParallelGameEnv(
            game,
            noise,
            max_cycles,
            observation,
            starts=starts,
            pad_actions=pad_actions,
            strict=strict,
            same_info_keys=same_info_keys,
            render_mode=render_mode,
            **parameters,
        )
        self.game, self.observation, self.render_mode = self._env.game, self._env.observation, self._env.render_mode
        self.seat = player_index(self.game, seat)
        self._name = self._env.possible_agents[self.seat]
        self._opponents = seat_opponents(self.game, self.seat, opponents, hide_actions)
        self._copied = False
        self.observation_space = self._env.observation_space(self._name)
        self.action_space = self._env.action_space(self._name)

    @property
    def max_cycles(self) -> int | None:
        """The steps after which an episode is truncated, or None. It can be assigned."""
        return self._env.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: MaxCycles) -> None:
        self._env.max_cycles = steps

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start an episode. The seed covers the game and the policy tables; agents keep what they have learned."""
        self._observations, infos = self._env.reset(seed, options)
        if seed is not None:
            super().reset(seed=int(seed))
        elif self._copied:
            self.np_random = np.random.default_rng()
        self._copied = False
        return self._observations[self._name], self._shown(infos[self._name])

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the seat's action and the opponents'. If it is refused, nothing has changed."""
        env, own, names = self._env, self._name, self._env.possible_agents
        env.check_action(self.seat, action)  # before any opponent has drawn a number
        before, actions = self._observations, {own: action}
        for player, opponent in self._opponents.items():
            if isinstance(opponent, np.ndarray):
                actions[names[player]] = opponent[env.state_index].searchsorted(self.np_random.random(), "right")
            else:
                actions[names[player]] = opponent.act(before[names[player]])

        after, rewards, terminated, truncated, infos = env.step(actions)
        self._observations = after
        for player, opponent in self._opponents.items():
            if hasattr(opponent, "observe"):
                name = names[player]
                joint = infos[name]["joint_action"]
                shown = None if self.hide_actions else joint
                opponent.observe(before[name], int(joint[player]), rewards[name], after[name], terminated[name], shown)
        return after[own], rewards[own], terminated[own], truncated[own], self._shown(infos[own])

    def action_masks(self) -> Bools:
        """Which of the seat's actions are legal now, as sb3-contrib's MaskablePPO asks."""
        return self._env.action_masks()[self._name]

    def keep_stream(self) -> None:
        """Make a copy go on with its original's random streams after its next `reset` too."""
        self._copied = False
        self._env.keep_stream()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_copied": True}

    def render(self, *_: object) -> Any:
        """Draw the state and the last step in `render_mode`."""
        return self._env.render()

    def _shown(self, info: dict[str, Any]) -> dict[str, Any]:
        if self.hide_actions:
            info.pop("joint_action", None)
        return info


gym_env = SeatEnv
