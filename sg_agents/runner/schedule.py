"""When a run is evaluated."""

import itertools
import math
from collections.abc import Iterator

from sg_env.game import StochasticGame

# (largest size, first step, points in each decade). An evaluation costs in proportion to the size, so larger games
# get fewer; each grid lies within the one before it.
_GRIDS = (
    (2_000, 10**2, (10, 16, 25, 40, 63)),
    (30_000, 10**3, (10, 40)),
    (200_000, 10**4, (10,)),
    (1_500_000, 10**6, (10,)),
    (10_000_000, 10**7, (10,)),
    (math.inf, 10**9, (10,)),
)


def size_of(game: StochasticGame) -> int:
    """What an evaluation's cost follows: the transitions, once for each pair of players."""
    return max(game.transitions.nnz, game.num_cells) * max(game.num_players, 2) // 2


def default_grid(size: int, steps: int) -> Iterator[int]:
    """Steps, without end, evenly spaced on a log scale. The game's size sets them, so a longer run shares them.

    A run that ends by the first of them would be a curve of one point, so it gets an earlier one.
    """
    first, points = next((first, points) for largest, first, points in _GRIDS if size <= largest)
    if 1 < steps <= first:
        yield max(1, steps // 10)
    yield from (first * 10**decade * point // 10 for decade in itertools.count() for point in points)
