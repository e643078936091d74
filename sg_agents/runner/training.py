"""A training run: play in chunks, evaluating between them, which never changes what is learned."""

import numbers
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

import sg_env
from sg_agents.agent import Agent
from sg_agents.runner import history
from sg_agents.runner.compiled_loop import CompiledLoop, can_compile
from sg_agents.runner.python_loop import PythonLoop
from sg_agents.runner.readings import read_policy, read_values
from sg_agents.runner.seating import build, check_memory, seats_of
from sg_agents.runner.yardsticks import uniform_gap
from sg_agents.specs import LineUp, line_up
from sg_core import interrupts
from sg_core.arrays import Floats, Policy
from sg_core.errors import InputError, positive_number, whole_number
from sg_env.game import StochasticGame
from sg_env.loading import GameLike
from sg_env.noise import NoiseLike, noise_table

if TYPE_CHECKING:
    import pandas as pd

_CHUNK_SECONDS = 0.05
_TRACED_ENTRIES = 2_000  # policies up to this size are kept at every evaluation


@dataclass(frozen=True, eq=False)
class Run:
    """The result of `train`. Values and gaps are normalised: (1 - discount) times the discounted sum."""

    game: StochasticGame
    seed: int
    steps: int
    policy: Policy = field(repr=False)
    values: Floats = field(repr=False)  # [n, S], the learners' own estimates; NaN if none
    policies: list[Policy] = field(repr=False)  # at each row of the history, on small games; otherwise empty
    agents: list[Agent] = field(repr=False)
    rows: list[history.Row] = field(repr=False)

    @cached_property
    def history(self) -> "pd.DataFrame":
        """One row per evaluation."""
        return history.history_frame(self.rows)

    @property
    def latest(self) -> dict[str, float]:
        """The history's last row."""
        return list(history.readable(self.rows[-2:]))[-1]

    @property
    def nash_gap(self) -> float:
        return self.rows[-1]["nash_gap"]

    @property
    def nash_gap_from_start(self) -> float:
        return self.rows[-1]["nash_gap_from_start"]

    @property
    def uniform_gap(self) -> sg_env.Gap:
        return uniform_gap(self.game)


Callback: TypeAlias = Callable[[Run], Any]


class Training:
    """A run under way; see `train` for the arguments. Between calls it can be pickled or checkpointed."""

    agents: list[Any]
    loop: CompiledLoop | PythonLoop

    def __init__(
        self,
        game: StochasticGame,
        agents: LineUp,
        seed: int = 0,
        noise: NoiseLike = 0.0,
        hide_actions: bool = False,
        max_cycles: int | None = 1000,
        stop_at: float | None = None,
        evaluate_at: Iterable[int] | None = None,
        diagnostics: bool | None = None,
    ) -> None:
        self.game, self.seed = game, whole_number("seed", seed, 0)
        self.stop_at = None if stop_at is None else positive_number("stop_at", stop_at)
        if stop_at is not None and uniform_gap(game).worst == 0:
            raise InputError(f"stop_at is a share of uniform play's gap, which is 0 in {game.name}.")
        if isinstance(evaluate_at, numbers.Real):
            raise InputError(f"evaluate_at is a list of steps, not {evaluate_at}.")
        self.grid = (
            None if evaluate_at is None else sorted(whole_number("evaluate_at", step, 1) for step in evaluate_at)
        )
        self.diagnostics = history.size_of(game) <= history.DIAGNOSED_SIZE if diagnostics is None else diagnostics
        max_cycles = None if max_cycles is None else whole_number("max_cycles", max_cycles, 1)
        noise_table(game, noise)  # refuses bad noise before anything is built
        specs = line_up(agents, game.num_players)
        check_memory(game, specs)
        self.agents = build(specs, seats_of(game, specs), self.seed, hide_actions)
        if can_compile(self.agents):
            self.loop = CompiledLoop(game, self.agents, noise, max_cycles, self.seed, hide_actions=hide_actions)
        else:
            env = sg_env.parallel_env(game, noise, max_cycles, observation="index", hide_actions=hide_actions)
            self.loop = PythonLoop(env, dict(zip(env.possible_agents, self.agents, strict=True)), self.seed)
        self.steps, self.stopped = 0, False
        self.rows: list[history.Row] = []  # only those on the grid, which a longer run would have too
        self.policies: list[Policy] = []
        self.evaluated: Run | None = None  # the run at its last evaluation
        self._chunk = 1

    @property
    def compiled(self) -> bool:
        return isinstance(self.loop, CompiledLoop)

    def default_steps(self) -> int:
        """Enough for some fifty samples of each cell, and at least a fraction of a second's work."""
        quick = self.compiled and not any(getattr(agent, "slow", False) for agent in self.agents)
        return max(10**7, 50 * self.game.num_cells) if quick else 10**6

    def advance(self, until: int, seconds: float = np.inf, callback: Callback | None = None) -> bool:
        """Play on towards step `until` for about `seconds` at most; return whether the run has finished."""
        deadline = time.monotonic() + seconds
        while not self.stopped:
            done = self.rows[-1]["step"] if self.rows else 0
            due = next((step for step in self._grid() if step > done), until + 1)
            while self.steps < min(due, until):
                self._play_chunk(min(due, until) - self.steps)
                if time.monotonic() > deadline and self.steps < until:
                    return False
            if self.steps == done:
                break
            # Small games make many brief kernel calls, which is quicker with Ctrl-C held back once for them all.
            with interrupts.deferred() if self.compiled and self.diagnostics and self.rows else nullcontext():
                run = self.result()
            if self.steps == due:
                reached = self.stop_at is not None and run.nash_gap <= self.stop_at * run.uniform_gap.worst
                self.rows, self.policies, self.stopped = run.rows, run.policies, reached
            if callback and isinstance(answer := callback(run), bool | np.bool_) and answer:  # not any true value
                self.stopped = True
            if self.steps >= until:
                break
        return True

    @interrupts.never_lost()
    def result(self) -> Run:
        """The run as it stands, evaluated at the present step."""
        if self.evaluated is None or self.evaluated.steps != self.steps:
            game, rows, policies = self.game, self.rows, self.policies
            seats = list(zip(self.agents, game.player_labels, game.legal, strict=True))
            policy = [read_policy(agent, player, legal, self.steps) for agent, player, legal in seats]
            values = np.array([read_values(agent, player, game.num_states) for agent, player, _ in seats])
            if not rows or rows[-1]["step"] < self.steps:
                row = history.evaluate_row(game, self.steps, policy, values, self.loop.total_rewards)
                rows = [*rows, row | history.diagnose(game, self.agents, policy, values) if self.diagnostics else row]
                if game.num_states * sum(game.action_counts) <= _TRACED_ENTRIES:
                    policies = [*policies, policy]
            self.evaluated = Run(game, self.seed, self.steps, policy, values, policies, self.agents, rows)
        return self.evaluated

    def _grid(self) -> Iterable[int]:
        return history.default_grid(history.size_of(self.game)) if self.grid is None else self.grid

    def _play_chunk(self, most: int) -> None:
        steps, started = min(most, self._chunk), time.monotonic()
        # The first step may compile, and a user's agent may hang; neither has progress that a checkpoint could lose.
        with interrupts.deferred() if self.compiled and self._chunk > 1 else interrupts.never_lost():
            self.loop.play(steps)
            self.steps += steps
        pace = steps / max(time.monotonic() - started, 1e-9)
        self._chunk = max(2, min(32 * self._chunk, int(pace * _CHUNK_SECONDS)))


def train(
    game: GameLike,
    agents: LineUp = "mfp",
    steps: int | None = None,
    seed: int = 0,
    noise: NoiseLike = 0.0,
    *,
    hide_actions: bool = False,
    max_cycles: int | None = 1000,
    stop_at: float | None = None,
    callback: Callback | None = None,
    evaluate_at: Iterable[int] | None = None,
    diagnostics: bool | None = None,
) -> Run:
    """Let independent agents learn a game, in the compiled loop if all are built in.

    Args:
        game: a game, or anything that `sg_env.load` takes.
        agents: one spec for all seats, or a list with one per seat.
        steps: of play; by default 10^7, more on large games, and 10^6 with `mfp-paper`, `sfp` or an agent of your own.
        seed: fixes the whole run.
        noise: a Gaussian standard deviation, or an `sg_env.Noise`.
        hide_actions: pass no joint action to any agent.
        max_cycles: play restarts from the initial distribution after this many steps (None for never), and at the end.
        stop_at: stop at the first evaluation where the worst-state gap is at most this share of uniform play's.
        callback: called with the `Run` so far at each evaluation; returning True stops the run.
        evaluate_at: the steps to evaluate, besides the last; by default a logarithmic grid that thins on large games.
        diagnostics: whether the history has the paper's measures; by default, up to 100,000 transitions.
    """
    options = seed, noise, hide_actions, max_cycles, stop_at, evaluate_at, diagnostics
    training = Training(sg_env.load(game), agents, *options)
    training.advance(training.default_steps() if steps is None else whole_number("steps", steps, 1), callback=callback)
    return training.result()
