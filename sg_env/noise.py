"""Reward noise as in the paper's B.1: zero mean and bounded variance."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sg_core import specs
from sg_core.arrays import Floats
from sg_core.errors import positive_number, unknown
from sg_core.jit import hot
from sg_core.streams import Stream, normal, student_t, uniform
from sg_env.game import StochasticGame
from sg_env.inputs import numeric_array
from sg_env.limits import GameError

KINDS = ("gaussian", "uniform", "two-point", "student-t")
SHARING = ("independent", "zero-sum", "common")
_GAUSSIAN, _UNIFORM, _TWO_POINT, _STUDENT_T, _SILENT = range(5)


@dataclass(frozen=True, eq=False)
class Noise:
    """What is added to the rewards at each step.

    Args:
        scale: the standard deviation, whatever the kind: a number, one per player [n], one per cell
            [S, A1, ..., An], or one per cell and player [S, A1, ..., An, n].
        kind: "gaussian", "uniform", "two-point" (plus or minus the scale) or "student-t".
        sharing: "independent" draws for each player; "common" gives all players one draw, which keeps a team a team;
            "zero-sum" gives two players one draw with opposite signs.
        degrees_of_freedom: of "student-t"; above 2, or the variance would be unbounded.
    """

    scale: Any = 1.0
    kind: str = "gaussian"
    sharing: str = "independent"
    degrees_of_freedom: float = 5.0

    def __post_init__(self) -> None:
        scale = numeric_array("The noise scale", self.scale)
        if not (valid := (scale >= 0) & (scale <= 1e100)).all():
            raise GameError(f"The noise scale must be finite and at least 0, not {scale.flat[valid.argmin()]}.")
        for what, name, choices in (("kind of noise", self.kind, KINDS), ("noise sharing", self.sharing, SHARING)):
            if name not in choices:
                raise GameError(unknown(what, name, choices))
        if positive_number("degrees_of_freedom", self.degrees_of_freedom, GameError) <= 2:
            raise GameError(
                f"Student-t noise needs more than 2 degrees of freedom for a bounded variance, not "
                f"{self.degrees_of_freedom}."
            )

    def __str__(self) -> str:
        """The shortest spec that `as_noise` reads back, for a scale that is one number."""
        scale = float(self.scale) if np.ndim(self.scale) == 0 else np.asarray(self.scale, float)
        others = {
            key: value
            for key in ("sharing", "degrees_of_freedom")
            if (value := getattr(self, key)) != getattr(Noise, key)
        }
        if self.kind == "gaussian" and not others and isinstance(scale, float):
            return str(scale)
        return specs.write(self.kind, {"scale": scale} | others)


NoiseLike: TypeAlias = Noise | float | str


def as_noise(noise: NoiseLike) -> Noise:
    """A number is a Gaussian standard deviation; text is one too, or a spec such as `student-t:scale=0.5`."""
    if isinstance(noise, Noise):
        return noise
    if not isinstance(noise, str):
        return Noise(noise)
    try:
        scale = float(noise)
    except ValueError:
        kind, parameters = specs.parse(noise, GameError)
        specs.check_parameters("noise", Noise, parameters, GameError)
        return Noise(**{"kind": kind, **parameters})
    return Noise(scale)


class NoiseTable(NamedTuple):
    """Noise as the sampler takes it."""

    kind: int
    shared: bool
    degrees_of_freedom: float
    cell_stride: np.uint64  # 1 if `scales` has a row per cell, 0 if one row serves all
    scales: Floats  # [cells or 1, n]; signed, and including the factor that gives a draw variance 1


def noise_table(game: StochasticGame, noise: NoiseLike) -> NoiseTable:
    noise, players = as_noise(noise), game.num_players
    scale = np.asarray(noise.scale, float)
    if scale.shape not in ((), (players,), game.shape, game.rewards.shape):
        raise GameError(
            f"The noise scale has shape {scale.shape}; this game takes a number, {(players,)}, {game.shape} or "
            f"{game.rewards.shape}."
        )
    scales = scale.reshape(game.num_cells if scale.ndim > 1 else 1, -1) * np.ones(players)
    if noise.sharing != "independent" and (scales != scales[:, :1]).any():
        raise GameError(f"{noise.sharing} noise needs the same scale for every player.")
    if noise.sharing == "zero-sum":
        if players != 2:
            raise GameError(f"zero-sum noise needs two players; this game has {players}.")
        scales[:, 1] *= -1
    freedom = float(noise.degrees_of_freedom)
    scales *= {"uniform": math.sqrt(12), "student-t": math.sqrt(1 - 2 / freedom)}.get(noise.kind, 1.0)
    kind = KINDS.index(noise.kind) if scales.any() else _SILENT
    return NoiseTable(kind, noise.sharing != "independent", freedom, np.uint64(len(scales) > 1), scales)


@hot
def draw_noise(noise: NoiseTable, stream: Stream) -> float:
    """One draw, to be multiplied by a scale."""
    if noise.kind == _GAUSSIAN:
        return normal(stream)
    if noise.kind == _SILENT:
        return 0.0
    if noise.kind == _STUDENT_T:
        return student_t(stream, noise.degrees_of_freedom)
    centred = uniform(stream) - 0.5
    return centred if noise.kind == _UNIFORM else math.copysign(1.0, centred)
