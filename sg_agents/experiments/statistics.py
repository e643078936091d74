"""Summaries over runs: the interquartile mean, with a 95% percentile bootstrap interval."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sg_core.arrays import Floats

_RESAMPLES, _BATCH = 1000, 50


class Band(NamedTuple):
    """Each has an entry for each column of the samples; the interval is NaN for a single run."""

    centre: Floats
    low: Floats
    high: Floats


def interquartile_mean(samples: Floats, axis: int = 0) -> Floats:
    """The mean of what is left once the lowest and the highest quarter are dropped; NaN if any sample is.

    Not SciPy's `trim_mean`, as loading `scipy.stats` would add a quarter to the time of a short command.
    """
    count, ordered = samples.shape[axis], np.sort(samples, axis)
    middle = ordered.take(range(count // 4, count - count // 4), axis).mean(axis)
    return np.where(np.isnan(ordered.take(-1, axis)), np.nan, middle)


@np.errstate(invalid="ignore")  # a metric may be infinite
def band(*games: Floats) -> Band:
    """From each game's [runs, columns]. A column that some run lacks is NaN throughout.

    Runs of one game are not independent of each other, so games are resampled first and then the runs of each. The
    resampling is seeded, so a summary is the same every time.
    """
    samples = np.concatenate(games)
    found = np.full((3, *samples.shape[1:]), np.nan)
    if len(samples) == 1:
        found[0] = samples[0]
    elif (known := ~np.isnan(samples).any(axis=0)).any():
        columns, rng = samples[:, known].T, np.random.default_rng(0)
        draws = (_resample(list(map(len, games)), rng) for _ in range(_RESAMPLES // _BATCH))
        means = np.hstack([interquartile_mean(columns[:, runs], -1) for runs in draws])
        found[:, known] = interquartile_mean(columns, -1), *np.percentile(means, [2.5, 97.5], axis=1)
    return Band(*found)


def _resample(counts: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """[batch, runs]: positions among all the games' runs."""
    sizes = np.array(counts)
    games = rng.integers(len(sizes), size=(_BATCH, len(sizes), 1))
    runs = rng.integers(sizes[games], size=(_BATCH, len(sizes), round(sizes.mean())))
    return ((sizes.cumsum() - sizes)[games] + runs).reshape(_BATCH, -1)
