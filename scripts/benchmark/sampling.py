"""A yardstick for learners: spread the steps equally over the legal cells, and solve the estimated game exactly.

No learner can sample so. Each side of a zero-sum game has noise of its own and solves its own estimate, as independent
learners must; a team shares one estimate.
"""

import numpy as np

import sg_env


def sampled_policy(game: sg_env.StochasticGame, steps: int, noise: float, rng: np.random.Generator) -> list[np.ndarray]:
    samples = max(steps // int(game.legal_cells.sum()), 1)
    transitions, ends = game.transitions.copy(), game.termination.ravel().copy()
    for cell in np.flatnonzero(np.diff(transitions.indptr) + (ends > 0) > 1):
        row = slice(*transitions.indptr[cell : cell + 2])
        *transitions.data[row], ends[cell] = rng.multinomial(samples, [*transitions.data[row], ends[cell]]) / samples
    signs = np.array([1, -1]) if game.kind == "zero-sum" else np.ones(game.num_players)

    def solved() -> list[np.ndarray]:
        rewards = game.rewards + rng.normal(0, noise / np.sqrt(samples), (*game.shape, 1)) * signs
        estimate = game.replace(
            rewards=rewards, transitions=transitions, termination=ends.reshape(game.shape), outcomes=None
        )
        return sg_env.solve(estimate).policy

    return [solved()[0], solved()[1]] if game.kind == "zero-sum" else solved()
