"""Agents as users write them, sound and faulty, importable as own_agents:Name."""

import os
from pathlib import Path

import numpy as np

import sg_agents


class Uniform:
    def __init__(self, seat, rng):
        self.seat, self.rng, self.seen = seat, rng, []

    def act(self, observation):
        state = observation.argmax() if np.ndim(observation) else observation
        return self.rng.choice(self.seat.legal[state].nonzero()[0])

    def observe(self, observation, action, reward, next_observation, terminated, joint_action):
        self.seen.append((observation, action, reward, next_observation, terminated, joint_action))

    def policy(self):
        return self.seat.uniform()


class OutOfRange(Uniform):
    def act(self, observation):
        return 7 if len(self.seen) == 4 else super().act(observation)


class IgnoresMasks(Uniform):
    def act(self, observation):
        return 0


class NoDistribution(Uniform):
    def policy(self):
        return 2 * super().policy()


class Unseeded(Uniform):
    def __init__(self, seat, rng):
        super().__init__(seat, np.random.default_rng())


class DrawsInPolicy(Uniform):
    def policy(self):
        self.rng.random()
        return super().policy()


class FailsWhile(Uniform):
    """Raises, or kills its process, for as long as a file exists."""

    def __init__(self, seat, rng, file, die=False, after=0):
        super().__init__(seat, rng)
        self.file, self.die, self.after = Path(file), die, after

    def act(self, observation):
        if len(self.seen) >= self.after and self.file.exists():
            if self.die:
                os._exit(1)
            raise ZeroDivisionError("the agent's own bug")
        return super().act(observation)


class Always(Uniform):
    def __init__(self, seat, rng, Action=0):
        super().__init__(seat, rng)
        self.action = Action

    def act(self, observation):
        return self.action

    def policy(self):
        return np.eye(self.seat.num_actions)[[self.action] * self.seat.num_states]


@sg_agents.compiled
class Greedy:
    def __init__(self, seat, rng, explore=0.1):
        self.rng, self.explore, self.steps = rng, explore, 0
        self.q = np.zeros((seat.num_states, seat.num_actions))

    def act(self, state):
        if self.rng.random() < self.explore:
            return self.rng.integers(self.q.shape[1])
        return np.argmax(self.q[state])

    def observe(self, state, action, reward, next_state, terminated, joint_action):
        self.steps += 1
        self.q[state, action] += 0.1 * (reward - self.q[state, action])

    def policy(self):
        return np.eye(self.q.shape[1])[self.q.argmax(axis=1)]
