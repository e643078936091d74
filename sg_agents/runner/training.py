"""A training run: play in chunks, evaluating between them, which never changes what is learned."""

import bisect
import math
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

import numpy as np

import sg_env
from sg_agents.runner import history
from sg_agents.runner.compiled_loop import CompiledLoop, can_compile
from sg_agents.runner.options import Metrics, PlayOptions
from sg_agents.runner.python_loop import PythonLoop
from sg_agents.runner.readings import read_policy, read_values
from sg_agents.runner.record import Run
from sg_agents.runner.schedule import default_grid, size_of
from sg_agents.runner.seating import Players, seat_agents
from sg_agents.runner.yardsticks import uniform_gap
from sg_core import interrupts
from sg_core.arrays import Policy
from sg_core.errors import InputError, whole_number
from sg_env.game import StochasticGame
from sg_env.loading import GameLike
from sg_env.noise import NoiseLike, as_noise, noise_table
from sg_env.restarts import MaxCycles, restart_interval
from sg_env.sampling import Starts

_CHUNK_SECONDS = 0.05
_TRACED_ENTRIES = 2_000  # policies up to this size are kept at every evaluation

Callback: TypeAlias = Callable[[Run], Any]


class Training:
    """A run under way; see `train` for the arguments. Between calls it can be pickled or checkpointed.

    `grid_size` sets the default grid in place of the game's own size, so that runs on several games share one.
    """

    agents: list[Any]
    loop: CompiledLoop | PythonLoop

    def __init__(
        self,
        game: StochasticGame,
        agents: Players,
        seed: int = 0,
        noise: NoiseLike = 0.0,
        options: PlayOptions | None = None,
        diagnostics: bool | None = None,
        grid_size: int | None = None,
    ) -> None:
        self.game, self.seed, self.noise = game, whole_number("seed", seed, 0), as_noise(noise)
        self.options = options = options or PlayOptions()
        if options.stop_at is not None and uniform_gap(game).reachable == 0:
            raise InputError(f"stop_at is a share of uniform play's gap, which is 0 in {game.name}.")
        for name in filter(history.is_reserved, options.metrics):
            raise InputError(f"The history has a column {name!r} of its own; give the metric another name.")
        self.diagnostics = size_of(game) <= history.DIAGNOSED_SIZE if diagnostics is None else diagnostics
        self.grid_size = grid_size or size_of(game)
        starts, max_cycles = options.starts, restart_interval(game, options.max_cycles, options.starts)
        noise_table(game, noise)  # refuses bad noise before anything is built
        self.agents = seat_agents(game, agents, self.seed, options.hide_actions)
        if can_compile(self.agents):
            self.loop = CompiledLoop(game, self.agents, noise, max_cycles, self.seed, starts, options.hide_actions)
        else:
            env = sg_env.parallel_env(game, noise, max_cycles, "index", options.hide_actions, starts=starts)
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

    def advance(self, until: int, seconds: float = math.inf, callback: Callback | None = None) -> bool:
        """Play on towards step `until` for about `seconds` at most; return whether the run has finished."""
        deadline = time.monotonic() + seconds
        first = self._next_due(1, until) or 0
        if self.rows and self.rows[0]["step"] < first and self.steps <= first and not self.stopped:
            self.rows, self.policies, self.evaluated = self.rows[1:], self.policies[1:], None  # a shorter run's row
        while not self.stopped:
            done = int(self.rows[-1]["step"]) if self.rows else 0
            due = self._next_due(max(done + 1, self.steps), until) or until + 1
            while self.steps < min(due, until):
                self._play_chunk(min(due, until) - self.steps)
                if time.monotonic() > deadline and self.steps < until:
                    return False
            if self.steps == done:
                break
            run = self.result()
            if self.steps == due:
                share = self.options.stop_at
                self.rows, self.policies = run.rows, run.policies
                self.stopped = share is not None and run.nash_gap <= share * run.uniform_gap.reachable
            if callback and isinstance(answer := callback(run), bool | np.bool_) and answer:  # not any true value
                self.stopped = True
            if self.steps >= until:
                break
        return True

    def result(self) -> Run:
        """The run as it stands, evaluated at the present step."""
        if self.evaluated is None or self.evaluated.steps != self.steps:
            is_new = not self.rows or self.rows[-1]["step"] < self.steps
            with self._guard(brief=self.diagnostics and bool(self.rows)):
                run = self._evaluate(is_new)
            if is_new and self.options.metrics:
                run.rows[-1] |= {name: _measure(name, metric, run) for name, metric in self.options.metrics.items()}
                vars(run).pop("history", None)  # a metric may have read it, before the row was whole
            self.evaluated = run
        return self.evaluated

    def _evaluate(self, add_row: bool) -> Run:
        game, rows, policies, steps = self.game, self.rows, self.policies, self.steps
        seats = list(zip(self.agents, game.player_labels, game.legal, strict=True))
        policy = [read_policy(*seat, steps) for seat in seats]
        played = [
            read_policy(*seat, steps, "current_policy") if hasattr(seat[0], "current_policy") else table
            for seat, table in zip(seats, policy, strict=True)
        ]
        values = np.array([read_values(agent, player, game.num_states) for agent, player, _ in seats])
        counts = self.loop.joint_counts.copy()
        if add_row:
            row = {"step": steps} | history.evaluate_row(game, policy, played, values, self.loop.total_rewards, counts)
            rows = [*rows, row | history.diagnose(game, self.agents, policy, values) if self.diagnostics else row]
            if game.num_states * sum(game.action_counts) <= _TRACED_ENTRIES:
                policies = [*policies, policy]
        details = played, counts, self.noise, tuple(self.options.metrics)
        return Run(game, self.seed, steps, policy, values, policies, self.agents, rows, *details)

    def _next_due(self, earliest: int, until: int) -> int | None:
        """The first step of the grid from `earliest` on."""
        if (given := self.options.evaluate_at) is None:
            return next(step for step in default_grid(self.grid_size, until) if step >= earliest)
        return given[bisect.bisect_left(given, earliest)] if given and earliest <= given[-1] else None

    def _play_chunk(self, most: int) -> None:
        steps, started = min(most, self._chunk), time.monotonic()
        with self._guard(brief=self._chunk > 1):
            self.loop.play(steps)
            self.steps += steps
        pace = steps / max(time.monotonic() - started, 1e-9)
        self._chunk = max(2, min(32 * self._chunk, int(pace * _CHUNK_SECONDS)))

    def _guard(self, brief: bool) -> AbstractContextManager[None]:
        """Ctrl-C waits for brief compiled work. A first call may compile and a Python agent hang, so those stop."""
        return interrupts.deferred() if brief and self.compiled else interrupts.never_lost()


def _measure(name: str, metric: Callable[[Run], Any], run: Run) -> float:
    given = metric(run)
    try:
        return float(np.asarray(given).item())
    except (TypeError, ValueError):
        raise InputError(f"The metric {name!r} must return one number, not {given!r}.") from None


def train(
    game: GameLike,
    agents: Players = "mfp",
    steps: float | None = None,
    seed: int = 0,
    noise: NoiseLike = 0.0,
    *,
    hide_actions: bool = False,
    max_cycles: MaxCycles = "auto",
    starts: Starts = "initial",
    stop_at: float | None = None,
    callback: Callback | None = None,
    evaluate_at: Iterable[float] | None = None,
    metrics: Metrics | None = None,
    diagnostics: bool | None = None,
) -> Run:
    """Let independent agents learn a game, in the compiled loop if all are built in or `@compiled`.

    Args:
        game: a game, or anything that `sg_env.load` takes.
        agents: one spec for all seats, or a list with one per seat. The list may hold agents that are already built,
            which go on learning in place; so may the dict that `for_env` returns.
        steps: of play; by default 10^7, more on large games, and 10^6 with `mfp-paper`, `sfp` or a Python agent.
        seed: fixes the whole run.
        noise: a Gaussian standard deviation, or an `sg_env.Noise`.
        hide_actions: pass no joint action to any agent.
        max_cycles: play restarts when the game ends, and after this many steps (None for never). "auto" is 1,000, or
            as many more as the far parts of the game need; with starts="anywhere" it is 20.
        starts: play restarts from the game's "initial" distribution, or "anywhere": in any reachable state alike.
        stop_at: stop at the first evaluation where the Nash gap is at most this share of uniform play's.
        callback: called with the `Run` so far at each evaluation; returning True stops the run.
        evaluate_at: the steps to evaluate, rounded, besides the last; by default a logarithmic grid.
        metrics: more columns for the history, by name: each a function from the `Run` so far to a number.
        diagnostics: whether the history has the paper's measures; by default, up to 100,000 transitions.
    """
    options = PlayOptions(hide_actions, max_cycles, starts, stop_at, evaluate_at, metrics)
    training = Training(sg_env.load(game), agents, seed, noise, options, diagnostics)
    training.advance(training.default_steps() if steps is None else whole_number("steps", steps, 1), callback=callback)
    return training.result()
