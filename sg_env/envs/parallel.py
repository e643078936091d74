"""A game as a PettingZoo ParallelEnv."""

from collections.abc import Callable, Mapping
from functools import cached_property
from operator import index
from typing import Any, NoReturn, TypeAlias

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from sg_core.arrays import Bools, Floats, Ints
from sg_core.errors import InputError
from sg_core.jit import entry_point, rare
from sg_core.streams import Stream
from sg_env.envs.actions import REFUSED, ActionRules, legal_actions, played_action
from sg_env.envs.base import GameEnv
from sg_env.envs.observations import observation_space
from sg_env.envs.rendering import render
from sg_env.envs.scene import Scene
from sg_env.sampling import Sampler, draw_start, draw_step, env_stream

ByAgent: TypeAlias = dict[str, Any]
Step: TypeAlias = tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]
_FLOAT32 = np.dtype(np.float32)


class ParallelGameEnv(GameEnv, ParallelEnv):
    """All players act at once and observe the state. Every dict and array returned is new, and one agent's alone.

    Args:
        game: a game, a catalog name or a path.
        noise: added to the rewards: a Gaussian standard deviation, or a `Noise`.
        max_cycles: episodes are truncated after this many steps; None for never. "auto" is 1,000, more in a game
            that needs longer, and few with starts="anywhere".
        observation: the state as a float32 "onehot" vector, or as an int64 "index".
        hide_actions: leave the joint action out of the infos.
        starts: episodes start as the game says, "initial", or "anywhere" among the reachable states.
        pad_actions: give every player the largest action space; the added actions are masked.
        strict: refuse a masked action, which otherwise plays the first legal one.
        same_info_keys: give the infos of `reset` every key of the infos of `step`.
        render_mode: "ansi" returns text, "human" prints it, "rgb_array" returns an image.
        parameters: of the game, as `load` takes them.
    """

    def _prepare(self) -> None:
        self.agents: list[str] = []
        self.state_space = observation_space(self.game, self.observation)
        self.observation_spaces = {
            agent: observation_space(self.game, self.observation) for agent in self.possible_agents
        }
        self.action_spaces = dict(zip(self.possible_agents, map(spaces.Discrete, self._rules.sizes), strict=True))
        self._indices = np.arange(self.game.num_states, dtype=np.int64) if self.observation == "index" else None
        self._num_states, self._seats = self.game.num_states, tuple(enumerate(self.possible_agents))
        self._state = self._steps = 0
        self._ended = False
        self._stream = np.zeros(1, np.uint64)
        self._played = np.full(self.game.num_players, -1, np.int64)
        self._rewards = np.zeros(self.game.num_players)

    def _compile(self) -> tuple[Callable[..., Any], ...]:
        arguments = self._sampler, self._rules, self._stream, 0, self._rules.sizes, self._played, self._rewards
        return entry_point(draw_start, self._sampler, self._stream), entry_point(_play, *arguments)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        """Start an episode, in `options["state"]` if that is given. Without a seed the random stream continues."""
        start = None if (given := (options or {}).get("state")) is None else self._state_number(given)
        if fresh := seed is not None or self._needs_stream:
            self._stream, self._needs_stream = env_stream(seed), False
            self.__dict__.pop("np_random", None)
        self._kernels = self._kernels or self._compile()
        was_cut = not fresh and self._steps >= self._limit and not self._ended
        self._state = self._kernels[0](self._sampler, self._stream) if start is None else start
        self._steps, self._ended = 0, False
        self._played.fill(-1)
        self.agents = self.possible_agents.copy()
        # SuperSuit lays these infos over the last step's, so they must not deny that it was truncated.
        observations, _, _, _, infos = self._report(False, was_cut)
        if not self.same_info_keys:
            for info in infos.values():
                for key in info.keys() - {"action_mask"}:
                    del info[key]
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> Step:
        """Play one joint action. If it is refused, nothing has changed."""
        if not self.agents:
            self._refuse(actions)
        try:
            chosen: tuple[int, ...] = ()
            for agent in self.possible_agents:  # a comprehension would cost a call
                chosen += (index(actions[agent]),)
            outcome = self._kernels[1](
                self._sampler, self._rules, self._stream, self._state, chosen, self._played, self._rewards
            )
        except (LookupError, TypeError, OverflowError):
            outcome = REFUSED
        if outcome == REFUSED:
            self._refuse(actions)

        self._steps += 1
        if terminated := outcome == self._num_states:
            self._ended = True
        else:
            self._state = outcome
        truncated = self._steps >= self._limit and not terminated
        if terminated or truncated:
            self.agents = []
        return self._report(terminated, truncated)

    @property
    def state_index(self) -> int:
        """The number of the present state."""
        return self._state

    @cached_property
    def np_random(self) -> np.random.Generator:
        """For wrappers that draw from their environment's generator, as SuperSuit's do. A seeded `reset` fixes it."""
        return np.random.default_rng(self._stream)

    def action_masks(self) -> dict[str, Bools]:
        """For each agent, which actions of its space are legal now."""
        self._check_started()
        masks = legal_actions(self._rules, np.array([self._state]))[0]
        return {agent: masks[player, : self._rules.sizes[player]] for player, agent in self._seats}

    def state(self) -> Any:
        """What every agent observes."""
        self._check_started()
        return self._observe()

    def render(self, *_: object) -> Any:
        """Draw the state and the last step in `render_mode`. Arguments are ignored; RLlib passes one."""
        self._check_started()
        scene = Scene(self.game, self._state, self._steps, self._played, self._rewards, self._ended)
        return render(scene, self.render_mode)

    def check_action(self, player: int, action: Any) -> None:
        """Raise unless the episode is running and this player may take this action now."""
        self._check_running()
        self._check_action(self._state, player, action)

    def _observe(self) -> Any:
        if self._indices is not None:
            return self._indices[self._state]  # several times quicker than np.int64(...)
        onehot = np.zeros(self._num_states, _FLOAT32)
        onehot[self._state] = 1.0
        return onehot

    def _report(self, terminated: bool, truncated: bool) -> Step:
        observations, rewards, terminations, truncations, infos = {}, {}, {}, {}, {}
        state, drawn, masked = self._state, self._rewards.tolist(), self._rules.masked
        for player, agent in self._seats:
            info: dict[str, Any] = {"state": state, "TimeLimit.truncated": truncated}
            if not self.hide_actions:
                info["joint_action"] = self._played.copy()
            if masked:
                info["action_mask"] = self._rules.masks[state, player, : self._rules.sizes[player]].copy()
            observations[agent] = self._observe()
            rewards[agent] = drawn[player]
            terminations[agent] = terminated
            truncations[agent] = truncated
            infos[agent] = info
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminations, truncations, infos

    def _check_running(self) -> None:
        if not self.agents:
            self._check_started()
            raise InputError("The episode is over; call reset() before the next step().")

    def _refuse(self, actions: Mapping[str, Any]) -> NoReturn:
        self._check_running()
        if isinstance(actions, Mapping) and all(agent in actions for agent in self.possible_agents):
            for player, agent in enumerate(self.possible_agents):
                self._check_action(self._state, player, actions[agent])
        raise InputError(f"step() takes a dict with an action for each of {self.possible_agents}, not {actions!r}.")


@rare
def _play(
    sampler: Sampler,
    rules: ActionRules,
    stream: Stream,
    state: int,
    actions: tuple[int, ...],
    played: Ints,
    rewards: Floats,
) -> int:
    for player in range(len(actions)):
        if played_action(rules, state, player, actions[player]) == REFUSED:
            return REFUSED
    for player in range(len(actions)):
        played[player] = played_action(rules, state, player, actions[player])
    return draw_step(sampler, stream, state, played, rewards)


parallel_env = ParallelGameEnv
