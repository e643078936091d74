"""Actions that are fined so heavily that nothing which follows can make up for it."""

import numpy as np

from sg_core.arrays import Bools
from sg_core.regularisers import ENTROPY
from sg_env.solvers.problem import Problem

_LONGEST = 1e3  # steps. In longer games this leaves out actions on suspicion only, and the certificate decides.
_SAMPLE = 256


def unfined(problem: Problem) -> list[Bools] | None:
    """Each player's legal actions without those, or None if there are none.

    With them left out, the search takes the course that it would if they were illegal, and so finds the same one of
    the game's equilibria.
    """
    game, (temperature, regulariser, _) = problem.game, problem.smoothing
    steps = 1 / max(1 - game.discount, 1 / _LONGEST)
    sample = np.sort(game.rewards.reshape(-1, game.num_players)[:: 1 + game.num_cells // _SAMPLE], axis=0)
    third = len(sample) // 3  # a fine stands out from the span of the closest third of the rewards
    if game.reward_span <= steps * (sample[third:] - sample[: len(sample) - third]).min():
        return None
    deficits = []
    for player, legal in enumerate(game.legal):
        rewards, others = game.rewards[..., player], tuple(np.delete(np.arange(1, game.num_players + 1), player))
        best = rewards.max(axis=others, where=game.legal_cells, initial=-np.inf)
        worst = np.where(legal, rewards.min(axis=others, where=game.legal_cells, initial=np.inf), -np.inf)
        deficits.append(worst.max(axis=1, keepdims=True) - best)
    # Begin with the actions that may pay as much as the safest, and let in any that the future could pay back.
    kept, margin = [deficit <= 0 for deficit in deficits], temperature * (40 if regulariser == ENTROPY else 1e9)
    while True:
        cells = np.all(np.broadcast_arrays(*map(game.along_axis, range(game.num_players), kept)), axis=0)
        rewards = game.rewards[cells]
        spans = np.maximum(np.ptp(rewards, axis=0), np.abs(rewards).max(axis=0) * game.can_end)
        more = [
            own | (deficit <= steps * span + margin) for own, deficit, span in zip(kept, deficits, spans, strict=True)
        ]
        if all(map(np.array_equal, more, game.legal)):
            return None
        if all(map(np.array_equal, more, kept)):
            return kept
        kept = more
