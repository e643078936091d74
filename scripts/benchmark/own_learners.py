"""Two learners as a user would write them, for timing `@sg_agents.compiled`."""

import numpy as np

import sg_agents


class Q:
    def __init__(self, seat, rng, explore=0.1):
        self.rng, self.explore, self.discount, self.steps = rng, explore, seat.discount, 0
        self.q = np.zeros((seat.num_states, seat.num_actions))

    def act(self, state):
        if self.rng.random() < self.explore:
            return self.rng.integers(self.q.shape[1])
        return np.argmax(self.q[state])

    def observe(self, state, action, reward, next_state, terminated, joint_action):
        self.steps += 1
        future = 0.0 if terminated else self.discount * self.q[next_state].max()
        self.q[state, action] += 0.05 * (reward + future - self.q[state, action])

    def policy(self):
        return np.eye(self.q.shape[1])[self.q.argmax(axis=1)]


class Softmax(Q):
    def act(self, state):
        weights = np.exp((self.q[state] - self.q[state].max()) / self.explore)
        return self.rng.choice(len(weights), p=weights / weights.sum())


@sg_agents.compiled
class CompiledQ(Q):
    pass


@sg_agents.compiled
class CompiledSoftmax(Softmax):
    pass
