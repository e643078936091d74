"""Independent projected policy gradient with exact gradients, on a congestion game. Each ascends their own value."""

import numpy as np

import sg_env


def project(points: np.ndarray) -> np.ndarray:
    """The probability distribution nearest to each row."""
    levels = (np.cumsum(-np.sort(-points), axis=1) - 1) / np.arange(1, points.shape[1] + 1)
    return np.maximum(points - levels.max(axis=1, keepdims=True), 0.0)


game = sg_env.load("congestion").replace(initial=None)  # start anywhere, as a state never visited has no gradient
rng, rate = np.random.default_rng(0), 0.02
policy = [rng.dirichlet(np.ones(count), game.num_states) for count in game.action_counts]
for step in range(101):
    if step % 20 == 0:
        gap = sg_env.nash_gap(game, policy)
        print(f"step {step:3}: Nash gap {gap.from_start:.5f} from the start, {gap.reachable:.5f} in the worst state")
    visits = sg_env.occupancy(game, policy)[:, None] / (1 - game.discount)
    gradients = [visits * q for q in sg_env.action_values(game, policy)]  # the policy gradient theorem
    policy = [project(strategy + rate * gradient) for strategy, gradient in zip(policy, gradients, strict=True)]
