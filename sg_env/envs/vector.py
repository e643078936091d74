"""Many copies of a game, stepped in one call."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from numba.cpython.unsafe.tuple import tuple_setitem
from numpy.typing import ArrayLike

from sg_core.arrays import Bools, Floats, Ints
from sg_core.errors import InputError, unknown, whole_number
from sg_core.jit import entry_point, rare
from sg_core.resources import available_memory
from sg_core.streams import Stream
from sg_env.envs.actions import REFUSED, ActionRules, legal_actions, played_action
from sg_env.envs.base import GameEnv
from sg_env.envs.observations import observation_batch, observation_space
from sg_env.envs.rendering import render
from sg_env.envs.scene import Scene
from sg_env.loading import GameLike
from sg_env.noise import NoiseLike
from sg_env.restarts import MaxCycles
from sg_env.sampling import Sampler, Starts, draw_start, draw_step, env_stream

MAX_SEATS = 2**26  # copies times players
_BYTES_PER_SEAT = 100  # the spaces, the buffers, and what a step returns
_MODES = {mode.value: mode for mode in AutoresetMode}


class Copies(NamedTuple):
    """Where each copy stands."""

    states: Ints
    steps: Ints  # of its episode
    reached: Ints  # where its last step led, before any restart
    over: Bools  # whether it has finished and not yet restarted


class VectorGameEnv(GameEnv, VectorEnv):
    """`num_envs` copies of a game, with all players in each. Takes `parallel_env`'s options.

    Args:
        num_envs: the number of copies.
        autoreset_mode: Gymnasium's. A copy that finishes restarts within the "SameStep", so that every action is
            played; or in the "NextStep", which ignores its actions, as Gymnasium's observation wrappers require; or,
            if "Disabled", only by `reset`.
    """

    def __init__(
        self,
        game: GameLike,
        num_envs: int = 1024,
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
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **parameters: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1)
        if (mode := getattr(autoreset_mode, "value", autoreset_mode)) not in _MODES:
            raise InputError(unknown("autoreset_mode", autoreset_mode, _MODES))
        self.autoreset_mode = _MODES[mode]
        super().__init__(
            game,
            noise,
            max_cycles,
            observation,
            hide_actions,
            starts=starts,
            pad_actions=pad_actions,
            strict=strict,
            same_info_keys=same_info_keys,
            render_mode=render_mode,
            **parameters,
        )

    def _prepare(self) -> None:
        self._check_size()
        self.metadata["autoreset_mode"] = self.autoreset_mode
        self.single_observation_space = observation_space(self.game, self.observation)
        self.observation_space = observation_space(self.game, self.observation, self.num_envs)
        self.single_action_space = spaces.MultiDiscrete(np.array(self._rules.sizes))
        self.action_space = spaces.MultiDiscrete(np.tile(self._rules.sizes, (self.num_envs, 1)))
        self._shape = self.num_envs, self.game.num_players
        self.copies = Copies(*(np.zeros(self.num_envs, dtype) for dtype in (np.int64, np.int64, np.int64, bool)))
        self._stream = np.zeros((self.num_envs, 1), np.uint64)  # one for each copy
        self._shown = np.zeros(self._shape, np.int64), np.zeros(self._shape)  # the last actions and rewards

    def _check_size(self) -> None:
        if (seats := self.num_envs * self.game.num_players) > MAX_SEATS:
            raise InputError(f"num_envs times the number of players is {seats:,}; the limit is {MAX_SEATS:,}.")
        needed = seats * (_BYTES_PER_SEAT + 2 * self._rules.masked * max(self._rules.sizes))
        if needed > 2**26 and needed > (available := available_memory()):
            raise InputError(
                f"num_envs={self.num_envs:,} needs about {needed / 2**30:.1f} GiB, and {available / 2**30:.1f} GiB is "
                "available."
            )

    def _compile(self) -> tuple[Callable[..., Any], ...]:
        flags, shared = self.copies.over, (self._sampler, self._stream, self.copies)
        return (
            entry_point(_restart, *shared, flags, self.copies.states),
            entry_point(_play, *shared, self._rules, 1, True, *self._shown, flags, flags),
        )

    def reset(
        self, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Restart every copy, or those that `options["reset_mask"]` marks.

        Args:
            seed: one for all, or a list with one per copy. Without a seed a copy's random stream continues.
            options: "reset_mask", bool [num_envs]; and "state", one to start in, or a list with one per copy.
        """
        options = options or {}
        chosen, states = self._chosen(options.get("reset_mask")), self._start_states(options.get("state"))
        self._seed(seed, chosen)
        self._kernels = self._kernels or self._compile()
        self._kernels[0](self._sampler, self._stream, self.copies, chosen, states)
        states = self.copies.states
        info = self._step_info(states, np.full(self._shape, -1)) if self.same_info_keys else {}
        if self.render_mode == "human":
            self.render()
        return self._observe(states), info | self._mask_info(states)

    def step(self, actions: ArrayLike) -> tuple[Any, Floats, Bools, Bools, dict[str, Any]]:
        """Play integer actions [num_envs, n]. If any is refused, nothing has changed.

        When a copy has restarted within the step, `info["_final_obs"]` marks it and `info["final_obs"]` has the
        observations from before the restarts.
        """
        played, rewards, terminated, truncated, restarts = self.advance(actions)
        states, reached = self.copies.states, self.copies.reached
        info = self._step_info(states, played) | self._mask_info(states)
        if restarts:
            info["final_obs"] = self._observe(reached)
            info["final_info"] = self._step_info(reached, played.copy()) | self._mask_info(reached)
            info["_final_obs"], info["_final_info"] = terminated | truncated, terminated | truncated
        return self._observe(states), rewards, terminated, truncated, info

    def advance(self, actions: ArrayLike) -> tuple[Ints, Floats, Bools, Bools, int]:
        """`step` without observations and infos, for callers that read `copies`.

        Returns:
            The actions played, the rewards, the two flags, and how many copies finished and restarted.
        """
        self._check_started()
        given, mode, copies = self._as_batch(actions), self.autoreset_mode, self.copies
        if mode is AutoresetMode.DISABLED and copies.over.any():
            raise InputError(f"Copy {copies.over.argmax()} has finished; call reset(options={{'reset_mask': ...}}).")
        played, rewards = given.astype(np.int64, order="C"), np.empty(self._shape)
        flags = np.empty(len(played), bool), np.empty(len(played), bool)
        rules = self._rules, self._limit, mode is AutoresetMode.SAME_STEP
        restarts = self._kernels[1](self._sampler, self._stream, copies, *rules, played, rewards, *flags)
        if restarts == REFUSED:
            copy, player = map(int, np.argwhere(played == REFUSED)[0])
            self._check_action(copies.states[copy], player, given[copy, player], f" in copy {copy}")
        if self.render_mode:
            self._shown = played.copy(), rewards.copy()
            if self.render_mode == "human":
                self.render()
        return played, rewards, *flags, restarts

    @property
    def streams(self) -> Stream:
        """[num_envs, 1]: each copy's random stream, until the next `reset`."""
        return self._stream

    def action_masks(self) -> Bools:
        """[num_envs, n, the largest action space]: which actions are legal now."""
        self._check_started()
        return legal_actions(self._rules, self.copies.states)

    def render(self, *_: object) -> Any:
        """A tuple with one rendering per copy, or None where `render_mode` returns nothing."""
        self._check_started()
        copies = zip(self.copies.states.tolist(), self.copies.steps.tolist(), *self._shown, strict=True)
        scenes = (Scene(self.game, *copy) for copy in copies)
        frames = tuple(render(scene, self.render_mode) for scene in scenes)
        return None if frames[0] is None else frames

    def _chosen(self, mask: ArrayLike | None) -> Bools:
        chosen = np.ones(self.num_envs, bool) if mask is None else np.array(mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not {chosen.dtype} in {chosen.shape}.")
        if not self._kernels and not chosen.all():
            raise InputError("The first reset() must restart every copy.")
        return chosen

    def _start_states(self, given: Any) -> Ints:
        """-1 where the start is to be drawn. A tuple is one state's object, not a list of states."""
        if not isinstance(given, list | np.ndarray):
            return np.full(self.num_envs, -1 if given is None else self._state_number(given))
        return np.array([self._state_number(state) for state in self._per_copy("states", given)])

    def _seed(self, seed: Any, chosen: Bools) -> None:
        listed = isinstance(seed, list | tuple | range | np.ndarray)
        seeds = self._per_copy("seeds", seed) if listed else []
        streams = self._streams(None) if self._needs_stream else self._stream.copy()
        if not listed and seed is not None:
            streams[chosen] = self._streams(seed)[chosen]
        for copy, own in enumerate(seeds):
            if own is not None and chosen[copy]:
                streams[copy] = env_stream(own)
        self._stream, self._needs_stream = streams, False

    def _streams(self, seed: int | None) -> Stream:
        """The first copy's is that of a `parallel_env` with this seed."""
        (first,) = env_stream(seed)
        streams = np.random.default_rng(first).integers(2**64, size=(self.num_envs, 1), dtype=np.uint64)
        streams[0] = first
        return streams

    def _per_copy(self, what: str, given: Any) -> Any:
        if getattr(given, "ndim", 1) != 1:
            raise InputError(f"A list of {what} has one dimension, not the shape {given.shape}.")
        if len(given) != self.num_envs:
            raise InputError(
                f"There are {len(given):,} {what} for {self.num_envs:,} copies; give one, or one for each."
            )
        return given

    def _as_batch(self, actions: ArrayLike) -> Ints:
        try:
            batch = np.asarray(actions)
        except ValueError as error:
            raise InputError(f"The actions must be integers in shape {self._shape}: {error}") from error
        if batch.shape != self._shape or batch.dtype.kind not in "iu":
            raise InputError(
                f"The actions must be integers in shape {self._shape}, not {batch.dtype} in {batch.shape}."
            )
        return batch

    def _observe(self, states: Ints) -> Any:
        return observation_batch(self.game, self.observation, states)

    def _step_info(self, states: Ints, played: Ints) -> dict[str, Any]:
        return {"state": states.copy()} if self.hide_actions else {"state": states.copy(), "joint_action": played}

    def _mask_info(self, states: Ints) -> dict[str, Any]:
        return {"action_mask": self._rules.masks.take(states, axis=0)} if self._rules.masked else {}


@rare
def _restart(sampler: Sampler, streams: Stream, copies: Copies, chosen: Bools, starts: Ints) -> None:
    for copy in range(len(chosen)):
        if chosen[copy]:
            copies.states[copy] = draw_start(sampler, streams[copy]) if starts[copy] < 0 else starts[copy]
            copies.steps[copy], copies.over[copy] = 0, False


@rare
def _play(
    sampler: Sampler,
    streams: Stream,
    copies: Copies,
    rules: ActionRules,
    limit: int,
    same_step: bool,
    actions: Ints,
    rewards: Floats,
    terminated: Bools,
    truncated: Bools,
) -> int:
    """Replace the actions with those played, then step. Returns how many copies finished and restarted, or REFUSED."""
    states, steps, reached, over = copies
    refused = False
    for copy in range(len(states)):
        for player in range(len(rules.sizes)):
            action = 0 if over[copy] else played_action(rules, states[copy], player, actions[copy, player])
            actions[copy, player] = action
            refused |= action == REFUSED
    if refused:
        return REFUSED

    restarts, joint = 0, rules.sizes  # a tuple's length is known when compiling, so the loops over players unroll
    for copy in range(len(states)):
        if over[copy]:
            states[copy], steps[copy] = draw_start(sampler, streams[copy]), 0
            terminated[copy] = truncated[copy] = over[copy] = False
            for player in range(len(joint)):
                actions[copy, player], rewards[copy, player] = -1, 0.0
            continue
        for player in range(len(joint)):
            joint = tuple_setitem(joint, player, actions[copy, player])
        state, age = states[copy], steps[copy] + 1
        outcome = draw_step(sampler, streams[copy], state, joint, rewards[copy])
        terminated[copy] = ended = outcome == sampler.end
        truncated[copy] = not ended and age >= limit
        reached[copy] = state = state if ended else outcome
        if ended or age >= limit:
            if same_step:
                state, age = draw_start(sampler, streams[copy]), 0
                restarts += 1
            else:
                over[copy] = True
        states[copy], steps[copy] = state, age
    return restarts


vector_env = VectorGameEnv
