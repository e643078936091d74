"""A study of a user's compiled learner beside three of ours, timed by the clock on two workers, compiling included."""

import time

import numpy as np
from harness import print_table

import sg_agents

GAMES, SEEDS, STEPS = 30, 20, 10**6


@sg_agents.compiled
class Softmax:
    """Q-learning that allocates at every step, as a first draft would."""

    def __init__(self, seat, rng):
        self.rng, self.discount = rng, seat.discount
        self.q = np.zeros((seat.num_states, seat.num_actions))

    def act(self, state):
        weights = np.exp(10 * (self.q[state] - self.q[state].max()))
        return self.rng.choice(len(weights), p=weights / weights.sum())

    def observe(self, state, action, reward, next_state, terminated, joint_action):
        target = reward + (0.0 if terminated else self.discount * self.q[next_state].max())
        self.q[state, action] += 0.05 * (target - self.q[state, action])

    def policy(self):
        weights = np.exp(10 * (self.q - self.q.max(axis=1, keepdims=True)))
        return weights / weights.sum(axis=1, keepdims=True)


if __name__ == "__main__":
    started, games = time.monotonic(), [f"garnet:seed={seed}" for seed in range(GAMES)]
    history = sg_agents.compare(games, [Softmax, "mfp", "q", "wolf-phc"], STEPS, SEEDS, noise=0.5, workers=2)
    sg_agents.summarise(history, over="game")
    job = f"{GAMES} games x {SEEDS} seeds x 4 learners x {STEPS:,} steps, two workers"
    print_table(["Job", "Measured"], [[job, f"{time.monotonic() - started:.0f} s"]])
