"""`friend-q`: Q-learning over joint actions, trusting the others to play their part of the best one (Littman 2001)."""

import math

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.qtable import PATIENCE, TableLearner, share


@compiled
class FriendQ(TableLearner):
    """Littman's friend-Q; reports its part of the best joint action, the lowest if several tie.

    Args:
        explore: the chance of a uniform action instead of that one.
        horizon: as for `q`.
    """

    name = "friend-q"
    sees = "joint"
    games = ("team",)
    guarantee = "Converges to the optimum if every cell is tried infinitely often and the best joint action is unique."
    reports = "current"
    bytes_per_cell = 17

    def __init__(self, seat: Seat, rng: np.random.Generator, explore: float = 0.4, horizon: float = 0.4) -> None:
        counts = seat.action_counts
        self.joint_actions, self.own_stride = math.prod(counts), math.prod(counts[seat.index + 1 :])
        # Cells are in the game's order, so that every player breaks a tie the same way.
        super().__init__(seat, rng, self.joint_actions, horizon)
        self.tried = np.zeros(len(self.cells), bool)  # an untried joint action may be illegal
        self.action_counts, self.explore = np.array(counts, np.uint32), share("explore", explore)

    def is_sound(self) -> bool:
        counts = self.seat.action_counts
        return tuple(self.action_counts) == counts and self.joint_actions == math.prod(counts) >= self.own_stride >= 1

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> None:
        index = state
        for player in range(len(joint_action)):
            index = index * self.action_counts[player] + joint_action[player]
        self.play.count_visit(state)
        self.tried[np.uint64(index)] = True
        self.update(np.uint64(index), reward, next_state, terminated)
        if self.play.is_stale(state):
            best, self.state_values[state] = 0, -np.inf
            for candidate in range(self.joint_actions):
                cell = np.uint64(state * self.joint_actions + candidate)
                if self.tried[cell] and self.cells[cell].q > self.state_values[state]:
                    best, self.state_values[state] = candidate, self.cells[cell].q
            draft = self.play.draft
            for own in range(len(draft)):
                draft[own] = own == best // self.own_stride % len(draft)
            self.report_and_explore(state, self.explore, PATIENCE)
