"""The parameters that vary in an experiment, as columns of its history."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from sg_agents.experiments.summary import is_summary_column
from sg_agents.runner.history import is_reserved
from sg_agents.specs import seat_specs
from sg_core import specs
from sg_core.errors import InputError

_BAND = ("iqm", "low", "high")  # columns of `summarise`, which keeps the parameters' too


def parameter_columns(settings: Mapping[str, Any]) -> dict[str, tuple[str, dict[str, Any]]]:
    """For each column, the label that it follows ("game", "agents" or "noise"), and its value for each such label.

    A column has its parameter's name, after that of the label if it would otherwise clash.
    """
    noises = (
        {"noise_scale": specs.read_value(text)} if ":" not in text else _stated(text) for text in settings["noise"]
    )
    axes = {
        "game": dict(zip(settings["games"], map(_stated, settings["games"]), strict=True)),
        "agents": dict(zip(settings["agents"], map(_of_line_up, settings["contents"]), strict=True)),
        "noise": {
            label: {"noise_scale" if key == "scale" else key: value for key, value in stated.items()}
            for label, stated in zip(settings["noise"], noises, strict=True)
        },
    }
    varied = [(axis, key, values) for axis, stated in axes.items() for key, values in _varied(stated).items()]
    keys = [*(key for _, key, _ in varied), *settings["metrics"], *_BAND]
    taken = {
        key for key in keys if is_reserved(key) or is_summary_column(key, settings["metrics"]) or keys.count(key) > 1
    }
    return {f"{axis}_{key}" if key in taken else key: (axis, values) for axis, key, values in varied}


def _varied(stated: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for label, parameters in stated.items():
        for key, value in parameters.items():
            found.setdefault(key, {})[label] = value
    return {key: values for key, values in found.items() if len(set(values.values())) > 1}


def _of_line_up(content: str) -> dict[str, Any]:
    """A parameter on which the seats disagree is given for each, as in explore_0 and explore_1."""
    seats: Sequence[dict[str, Any]] = [_stated(text) for text in seat_specs(content)]
    shared = {key: value for seat in seats for key, value in seat.items()}
    disputed = {key for seat in seats for key, value in seat.items() if value != shared[key]}
    by_seat = {f"{key}_{index}": seat[key] for index, seat in enumerate(seats) for key in seat if key in disputed}
    return {key: value for key, value in shared.items() if key not in disputed} | by_seat


def _stated(text: str) -> dict[str, Any]:
    with suppress(InputError):  # a user's own label need not be a spec
        return specs.parse(text)[1]
    return {}
