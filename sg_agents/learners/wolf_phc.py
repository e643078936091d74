"""`wolf-phc`: policy hill-climbing that wins or learns fast (Bowling & Veloso 2002)."""

from typing import Any

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.qtable import TableLearner
from sg_core.errors import positive_number


@compiled
class WolfPhc(TableLearner):
    """Q-learning with small policy steps when ahead of its average policy and large ones when behind.

    Args:
        winning: the policy step when ahead is winning / the state's visits.
        losing: likewise, when behind.
        exploration: the chance of a uniform action is exploration / sqrt(the state's visits).
        horizon: as for `q`; if None, 2, but enough for an H of 200 in zero-sum games.
        policy: the first policy, this seat's [S, Ai] table, a list with every seat's or a saved one; uniform if None.
    """

    name = "wolf-phc"
    sees = "own"
    guarantee = "Optimal against fixed opponents; convergence in self-play is observed, not proved."

    def __init__(
        self,
        seat: Seat,
        rng: np.random.Generator,
        winning: float = 2.0,
        losing: float = 8.0,
        exploration: float = 5.0,
        horizon: float | None = None,
        policy: Any = None,
    ) -> None:
        super().__init__(seat, rng, seat.num_actions, 2.0 if horizon is None else horizon)
        self.start_from(None, seat.legal)
        if horizon is None and seat.kind == "zero-sum":
            self.reach = self.least_reach = max(self.reach, 200.0)  # Q must outpace circling play
        self.climbing = seat.uniform() if policy is None else seat.strategy(policy, "first policy")
        self.strategy[:] = self.climbing  # its average
        self.play.follow(self.climbing if policy is not None else seat.legal)
        self.exploration = positive_number("exploration", exploration, AgentError)
        self.winning = positive_number("winning", winning, AgentError)
        self.losing = positive_number("losing", losing, AgentError)

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> None:
        play, current, average = self.play, self.climbing, self.strategy
        visits, actions = play.count_visit(state), len(play.draft)
        self.update(self.own_cell(state, action), reward, next_state, terminated)
        self.greedy_action(state)
        value, lead, best, legal = self.state_values[state], 0.0, 0, 0  # `best` and `legal` count actions
        forgetting = 2 / (visits + 1)  # weights the k-th visit by k
        for own in range(actions):
            advantage = self.cells[self.own_cell(state, own)].q - value
            average[state, own] += forgetting * (current[state, own] - average[state, own])
            lead += (current[state, own] - average[state, own]) * advantage
            best, legal = best + (advantage == 0), legal + play.legal[state, own]
        step, moved = (self.winning if lead > 0 else self.losing) / (visits * max(legal - 1, 1)), 0.0
        for own in range(actions):
            taken = min(current[state, own], step)
            current[state, own] -= taken
            moved += taken
        for own in range(actions):
            current[state, own] += moved / best * (self.cells[self.own_cell(state, own)].q == value)
            play.draft[own] = current[state, own]
        play.adopt_exploring(state, play.fading(state, self.exploration), 0.0)
