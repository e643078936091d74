"""An experiment: every game, with every line-up, at every noise, for every seed. It is checked in full when made."""

import functools
import itertools
import os
from collections.abc import Iterator, KeysView, Mapping, Sequence, ValuesView
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

import sg_env
from sg_agents.experiments.code_digest import code_digest
from sg_agents.experiments.summary import is_summary_column
from sg_agents.learners import LEARNERS
from sg_agents.policy_files import load_policy
from sg_agents.runner.history import reported
from sg_agents.runner.options import PLAY_OPTIONS, PlayOptions
from sg_agents.runner.schedule import size_of
from sg_agents.runner.seating import is_built, memory_needed
from sg_agents.runner.training import Training
from sg_agents.runner.yardsticks import uniform_gap
from sg_agents.specs import LineUp, Spec, line_up, seat_specs, spec
from sg_core.errors import InputError, whole_number
from sg_core.streams import seed_sequence
from sg_env.catalog import CATALOG
from sg_env.game import StochasticGame
from sg_env.labels import distinct_labels
from sg_env.noise import Noise, as_noise
from sg_env.restarts import restart_interval

MAX_RUNS = 1_000_000
_LISTS = (list, tuple, range, Iterator, KeysView, ValuesView)
_load_recent = functools.lru_cache(maxsize=1)(sg_env.load)


class GameEntry(NamedTuple):
    label: str
    source: StochasticGame | str  # a catalog game stays a spec, so that a long list of them takes no memory
    fingerprint: str
    outcomes: str | None  # the fingerprint of the rewards that depend on the outcome, if it has any
    text: str | None  # what loads it again; None for a game that was built in Python
    uniform_gaps: tuple[float, float]  # in the worst reachable state, and from the start

    def load(self) -> StochasticGame:
        game = _load_recent(self.source) if isinstance(self.source, str) else self.source
        if _fingerprints(game) != (self.fingerprint, self.outcomes):
            raise InputError(f"A worker's {self.label} is another game than this process's: install the same sgplay.")
        return game


class Entrant(NamedTuple):
    """A line-up and its name."""

    label: str
    specs: list[Spec]  # one for all seats, or one per seat
    text: str | None  # as the command line takes it; None if it holds a Python object
    content: str  # tells it from any other line-up that goes by the same name


@dataclass(frozen=True)
class Job:
    """One run, with all that a worker needs for it."""

    index: int
    game: GameEntry
    agents: Entrant
    noise: Noise
    seed: int
    steps: int
    options: PlayOptions
    grid_size: int

    def start(self) -> Training:
        return Training(self.game.load(), self.agents.specs, self.seed, self.noise, self.options, None, self.grid_size)

    def __str__(self) -> str:
        return f"{self.agents.label} on {self.game.label}, noise {self.noise}, seed {self.seed}"


@dataclass
class Experiment:
    games: list[GameEntry]
    entrants: list[Entrant]
    noises: list[Noise]
    seeds: list[int]
    steps: int
    options: PlayOptions
    code: list[str]  # see `code_digests`, as they were before any of it ran
    reports: list[list[str]] = field(default_factory=list)  # for each game, what each line-up gives as its policy
    grid_size: int = 0  # of the largest game
    peak_bytes: int = 0  # of the largest run's learners
    compiled: bool = True  # whether every run is

    def __len__(self) -> int:
        return len(self.games) * len(self.entrants) * len(self.noises) * len(self.seeds)

    def jobs(self) -> Iterator[Job]:
        combinations = itertools.product(self.games, self.noises, self.entrants, self.seeds)
        for index, (game, noise, entrant, seed) in enumerate(combinations):
            yield Job(index, game, entrant, noise, seed, self.steps, self.options, self.grid_size)

    def settings(self) -> dict[str, Any]:
        """All that decides or labels the results, as JSON."""
        return {
            "games": [game.label for game in self.games],
            "sources": [game.text for game in self.games],
            "fingerprints": [game.fingerprint for game in self.games],
            "outcomes": [game.outcomes for game in self.games],
            "uniform_gaps": [game.uniform_gaps for game in self.games],
            "agents": [entrant.label for entrant in self.entrants],
            "line_ups": [entrant.text for entrant in self.entrants],
            "contents": [entrant.content for entrant in self.entrants],
            "reports": self.reports,
            "metrics": list(self.options.metrics),
            "code": [self.code],
            "noise": [str(noise) for noise in self.noises],
            "seeds": self.seeds,
            "steps": self.steps,
        } | {name: getattr(self.options, name) for name in PLAY_OPTIONS}


def plan(
    games: Any,
    agents: Sequence[LineUp] | Mapping[str, LineUp],
    options: PlayOptions,
    noise: Any = 0.0,
    steps: float | None = None,
    seeds: int = 1,
    seed: int = 0,
) -> Experiment:
    """Build and compile every game and line-up once, so that a mistake shows before anything runs. See `compare`."""
    names = list(map(str, games)) if isinstance(games, Mapping) else None
    games, noises = _listed("games", games.values() if isinstance(games, Mapping) else games), _listed("noise", noise)
    noises, entrants = list(map(as_noise, noises)), _entrants(agents)
    if isinstance(seeds, _LISTS):
        raise InputError("seeds is how many runs to make of each; `seed` is the first one's, and sets the others'.")
    for name in filter(lambda name: is_summary_column(name, options.metrics), options.metrics):
        raise InputError(f"The summary has a column {name!r} of its own; give the metric another name.")
    runs = len(games) * len(noises) * len(entrants) * whole_number("seeds", seeds, 1)
    if runs > MAX_RUNS:
        raise InputError(f"The experiment has {runs:,} runs; the limit is {MAX_RUNS:,}.")
    if len(set(map(str, noises))) < len(noises):
        raise InputError("The same noise is listed twice.")
    given_steps = None if steps is None else whole_number("steps", steps, 1)
    experiment = Experiment(
        [], entrants, noises, run_seeds(seed, int(seeds)), 0, options, code_digests(entrants, options)
    )
    default_steps, intervals = [], set()
    for given in games:
        experiment.games.append(entry := game_entry(given))
        experiment.grid_size = max(experiment.grid_size, size_of(game := entry.load()))
        experiment.reports.append([""] * len(entrants))
        intervals.add(restart_interval(game, options.max_cycles, options.starts))
        for (number, entrant), each in itertools.product(enumerate(entrants), noises):
            try:
                training = Training(game, entrant.specs, seed, each, options)
                if training.compiled:
                    training.loop.play(1)  # compiles here, once, rather than in every worker
            except InputError as error:
                raise type(error)(f"{entrant.label} on {entry.label}: {error}" if runs > seeds else error) from error
            default_steps.append(training.default_steps())
            experiment.reports[-1][number] = reported(training.agents)
            experiment.compiled &= training.compiled
            needed = memory_needed(game, line_up(entrant.specs, game.num_players))
            experiment.peak_bytes = max(experiment.peak_bytes, needed)
            del training  # before the next is built
    labels = distinct_labels(names or (entry.label for entry in experiment.games))
    experiment.games = [entry._replace(label=label) for entry, label in zip(experiment.games, labels, strict=True)]
    experiment.steps = given_steps or min(default_steps)
    if len(intervals) == 1:  # "auto" stays only where it differs from game to game
        experiment.options = replace(options, max_cycles=intervals.pop())
    return experiment


def code_digests(entrants: Sequence[Entrant], options: PlayOptions) -> list[str]:
    """Of the user's code in each line-up, and then in each metric."""
    line_ups = [
        code_digest([found.factory for found in entrant.specs], [found.parameters for found in entrant.specs])
        for entrant in entrants
    ]
    return line_ups + [code_digest([metric]) for metric in options.metrics.values()]


def run_seeds(root: int, count: int) -> list[int]:
    """The root itself, then seeds derived from it, so that experiments with different roots share no run."""
    derived = seed_sequence(whole_number("seed", root, 0), 2).generate_state(2 * count).tolist()
    return list(dict.fromkeys([int(root), *derived]))[:count]


def game_entry(given: Any) -> GameEntry:
    text = os.fspath(given) if isinstance(given, str | os.PathLike) else None
    by_name = isinstance(given, str) and given.partition(":")[0] in CATALOG
    game = _load_recent(given) if by_name else sg_env.load(given)
    uniform = uniform_gap(game)
    gaps = uniform.reachable, uniform.from_start
    return GameEntry(text or game.name, given if by_name else game, *_fingerprints(game), text, gaps)


def _fingerprints(game: StochasticGame) -> tuple[str, str | None]:
    return game.fingerprint, None if game.outcomes is None else game.outcomes.fingerprint


def _listed(what: str, given: Any) -> list[Any]:
    items = list(given) if isinstance(given, _LISTS) or (isinstance(given, np.ndarray) and given.ndim == 1) else [given]
    if not items:
        raise InputError(f"The list of {what} is empty.")
    return items


def _entrants(agents: Sequence[LineUp] | Mapping[str, LineUp]) -> list[Entrant]:
    line_ups = _listed("agents", agents.values() if isinstance(agents, Mapping) else agents)
    seated = [seat_specs(each) if isinstance(each, str) else _listed("agents", each) for each in line_ups]
    if any(is_built(seat) for seats in seated for seat in seats):
        raise InputError(
            "Each run builds its agents afresh, so give a name or a class rather than an agent that is already built. "
            "To play against a trained one, use spec('fixed', policy=agent.policy())."
        )
    specs = [list(map(spec, seats)) for seats in seated]
    labels = map(str, agents) if isinstance(agents, Mapping) else ("+".join(map(str, seats)) for seats in specs)
    entrants = []
    for label, seats in zip(distinct_labels(labels), specs, strict=True):
        contained, text = list(map(_self_contained, seats)), "+".join(map(str, seats))
        written = "<" not in text and all(found.name in LEARNERS or ":" in found.name for found in seats)
        entrants.append(Entrant(label, contained, text if written else None, "+".join(map(str, contained))))
    return entrants


def _self_contained(found: Spec) -> Spec:
    """A saved policy is read here, as a worker may not see the file."""
    if found.factory is LEARNERS["fixed"] and isinstance(path := found.parameters.get("policy"), str | os.PathLike):
        return spec(found, policy=load_policy(path))
    return found
