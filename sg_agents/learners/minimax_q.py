"""`minimax-q`: Q-learning over joint actions, each state valued as a zero-sum matrix game (Littman 1994)."""

import math

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.qtable import PATIENCE, TableLearner, share
from sg_core.matrix_games import solve_matrix_game, workspace
from sg_core.streams import uniform

_FEW_CELLS = 100  # a larger matrix game costs more to solve and changes less at a visit, so it is solved less often


@compiled
class MinimaxQ(TableLearner):
    """Littman's minimax-Q; reports the maximin strategy of its table.

    Args:
        explore: the chance of a uniform action instead of the maximin one.
        horizon: as for `q`.
        initial: the first Q, as a plain discounted sum; if None, the level of the first rewards. A high one explores.
    """

    name = "minimax-q"
    sees = "joint"
    games = ("zero-sum",)
    guarantee = "Converges to the game's value if every cell is tried infinitely often."
    reports = "current"
    scratch = ("order", "matrix", "legal", "maximin", "reply", "work")
    bytes_per_cell = 16

    def __init__(
        self,
        seat: Seat,
        rng: np.random.Generator,
        explore: float = 0.3,
        horizon: float = 0.15,
        initial: float | None = None,
    ) -> None:
        rows, columns = seat.num_actions, math.prod(seat.action_counts) // seat.num_actions
        super().__init__(seat, rng, rows * columns, horizon)  # cells are [state, own action, the opponent's]
        self.seen = np.zeros((seat.num_states, columns), bool)  # the opponent's actions; an unseen one may be illegal
        if initial is not None:
            self.start_from(initial, np.ones((seat.num_states, rows * columns), bool))
        self.explore = share("explore", explore)
        self.patience = PATIENCE * max(1.0, rows * columns / _FEW_CELLS)
        self.order, self.matrix, self.legal = np.zeros(rows, np.uint32), np.zeros((rows, columns)), np.zeros(rows, bool)
        self.maximin, self.reply, self.work = np.zeros(rows), np.zeros(columns), workspace(rows, columns)

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, joint_action: Joint
    ) -> None:
        (rows, columns), other = self.matrix.shape, joint_action[0] + joint_action[1] - action
        self.play.count_visit(state)
        self.seen[state, other] = True
        self.update(np.uint64((state * rows + action) * columns + other), reward, next_state, terminated)
        if self.play.is_stale(state):
            self._solve(state)
            self.report_and_explore(state, self.explore, self.patience)

    def _solve(self, state: int) -> None:
        """Set the state's value and draft its maximin strategy. The rows are shuffled, so that ties fall at random."""
        play, order, (rows, columns) = self.play, self.order, self.matrix.shape
        for row in range(rows):
            place = int(uniform(play.stream) * (row + 1))
            order[row] = order[place]
            order[place] = row
        for row in range(rows):
            self.legal[row] = play.legal[state, order[row]]
            for column in range(columns):
                self.matrix[row, column] = self.cells[(state * rows + order[row]) * columns + column].q
        self.state_values[state] = solve_matrix_game(
            self.matrix, self.legal, self.seen[state], self.maximin, self.reply, self.work
        )
        for row in range(rows):
            play.draft[order[row]] = self.maximin[row]
