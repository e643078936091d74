"""The options of play that `train`, `compare` and sweeps share, checked once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

from sg_core.errors import InputError, positive_number, real_number
from sg_core.imports import import_object
from sg_env.restarts import MaxCycles
from sg_env.sampling import Starts

Metrics: TypeAlias = Mapping[str, Callable[[Any], float] | str]  # each takes a `Run`, or names such a function


@dataclass
class PlayOptions:
    """See `train`. `restart_interval` checks `max_cycles` and `starts`, against the game."""

    hide_actions: bool = False
    max_cycles: MaxCycles = "auto"
    starts: Starts = "initial"
    stop_at: float | None = None
    evaluate_at: Any = None  # given as any numbers; kept as a sorted list of steps
    metrics: Any = field(default_factory=dict)  # given as `Metrics` or None; kept as a dict of functions

    def __post_init__(self) -> None:
        if self.hide_actions not in (True, False):
            raise InputError(f"hide_actions must be true or false, not {self.hide_actions!r}.")
        self.hide_actions = bool(self.hide_actions)
        if self.stop_at is not None:
            self.stop_at = positive_number("stop_at", self.stop_at)
        if self.evaluate_at is not None:
            if isinstance(self.evaluate_at, str) or not isinstance(self.evaluate_at, Iterable):
                raise InputError(
                    f"evaluate_at is a list of steps, such as range(100, 1001, 100), not {self.evaluate_at!r}."
                )
            steps = {round(real_number("evaluate_at", step)) for step in self.evaluate_at}  # as from np.logspace
            self.evaluate_at = sorted(steps - {0})
        if not isinstance(self.metrics or {}, Mapping):
            raise InputError(
                "metrics is a dict of functions by name, such as {'rock': lambda run: run.policy[0][0, 0]}."
            )
        self.metrics = {str(name): _metric(name, given) for name, given in (self.metrics or {}).items()}


PLAY_OPTIONS = tuple(option.name for option in fields(PlayOptions) if option.name != "metrics")  # those that are data


def _metric(name: str, given: Any) -> Callable[[Any], float]:
    if not callable(found := import_object(given) if isinstance(given, str) else given):
        raise InputError(f"The metric {name!r} must be a function of a run, not {given!r}.")
    return found
