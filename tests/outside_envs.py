"""Environments as other people write them."""

import functools

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv


class Pennies(ParallelEnv):
    """Each player observes `show` of the other's last action, or of 2 at the start. Its value is 2/3."""

    possible_agents = ("even", "odd")
    metadata = {}  # noqa: RUF012
    render_mode, np_random = None, np.random.default_rng(0)

    def __init__(self, observations=None, show=np.array, info=None, first_action=0):
        self.observations, self.show = observations or spaces.Discrete(3), show
        self.info, self.first_action = info or {}, first_action

    def observation_space(self, agent):
        return self.observations

    def action_space(self, agent):
        return spaces.Discrete(2, start=self.first_action)

    def reset(self, seed=None, options=None):
        self.agents, self.round = list(self.possible_agents), 0
        return dict.fromkeys(self.agents, self.show(2)), dict.fromkeys(self.agents, self.info)

    def step(self, actions):
        even, odd = (actions[name] - self.first_action for name in self.possible_agents)
        assert {even, odd} <= {0, 1}
        paid, self.round = [[2, 0], [0, 1]][even][odd], self.round + 1
        self.agents = self.agents * (self.round < 15)
        each = functools.partial(dict.fromkeys, self.possible_agents)
        seen = {"even": self.show(odd), "odd": self.show(even)}
        return seen, {"even": paid, "odd": -paid}, each(False), each(self.round == 15), each(self.info)


class Relay(ParallelEnv):
    """Runner i is paid its action for i + 1 steps and then leaves. The one observation array is reused."""

    possible_agents = (0, 1, 2)

    def __init__(self, truncates=False):
        self.truncates, self.clock = truncates, np.zeros(1, int)

    def observation_space(self, agent):
        return spaces.Box(0, 3, (1,), int)

    def action_space(self, agent):
        return spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.agents, self.clock[0] = [0, 1, 2], 0
        return dict.fromkeys(self.agents, self.clock), {}

    def step(self, actions):
        assert list(actions) == self.agents
        left, stays = {name: name == self.clock[0] for name in actions}, dict.fromkeys(actions, False)
        self.agents, self.clock[0] = self.agents[1:], self.clock[0] + 1
        flags = (stays, left) if self.truncates else (left, stays)
        return dict.fromkeys(actions, self.clock), dict(actions), *flags, {}


class Turns(AECEnv):
    """The bookkeeping of two players who alternate. A subclass has `start`, `move` and `observe`."""

    possible_agents = ("first", "second")
    metadata = {}  # noqa: RUF012

    def action_space(self, agent):
        return spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.rng = np.random.default_rng(seed) if seed is not None else self.rng
        self.agents, self.agent_selection = list(self.possible_agents), "first"
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0), dict.fromkeys(self.agents, 0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos = {name: {} for name in self.agents}
        self.start()

    def step(self, action):
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            return self._was_dead_step(action)
        (self.agent_selection,) = set(self.agents) - {mover}
        self._cumulative_rewards[mover] = 0
        self.rewards[mover], self.rewards[self.agent_selection] = self.move(action)
        self._accumulate_rewards()


class Nim(Turns):
    """Take 1 to 3 stones; whoever takes the last wins. The winning move leaves a multiple of 4."""

    def __init__(self, mask_in="observation"):
        self.mask_in = mask_in

    def observation_space(self, agent):
        mask = {"action_mask": spaces.Box(0, 1, (3,))} if self.mask_in == "observation" else {}
        return spaces.Dict({"pile": spaces.Discrete(10**12)} | mask)

    def observe(self, agent):
        return {"pile": self.pile} | (self.mask() if self.mask_in == "observation" else {})

    def mask(self):
        return {"action_mask": (np.arange(3) < self.pile).astype(np.int8)}

    def start(self, pile=None):
        self.pile = self.rng.integers(1, 12) if pile is None else pile
        if self.mask_in == "info":
            self.infos = {name: self.mask() for name in self.agents}

    def move(self, action):
        assert action < self.pile
        self.start(self.pile - 1 - action)
        self.terminations = dict.fromkeys(self.agents, self.pile == 0)
        return (1, -1) if self.pile == 0 else (0, 0)


class Gifts(Turns):
    """A move pays 1 to the mover and 10 to the other, until the episode is cut. Each sees only whose turn it is."""

    def observation_space(self, agent):
        return spaces.MultiBinary(1)

    def observe(self, agent):
        return [agent == self.agent_selection]

    def start(self):
        self.moves = 0

    def move(self, action):
        self.moves += 1
        self.truncations = dict.fromkeys(self.agents, self.moves == 6)
        return 1, 10
