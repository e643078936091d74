"""One state's game under the learner's model and a table of values, and the ways in which it can be played.

Each way leaves the learner's strategy in `play.draft` and the others' in `columns` and `chances`.
"""

import math

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.learner import compiled
from sg_agents.learners.parts.beliefs import Beliefs
from sg_agents.learners.parts.model import Model
from sg_agents.learners.parts.play import Play
from sg_agents.learners.parts.smooth import SmoothLearner, largest_errors
from sg_core.arrays import Floats, Records
from sg_core.chains import Rows
from sg_core.classes import native
from sg_core.errors import positive_number
from sg_core.matrix_games import solve_matrix_game, workspace
from sg_core.regularisers import COUPLING, regulariser_number, smooth_best_response


@compiled
class StageLearner(SmoothLearner):
    """`view` is the seat as far as the learner sees the others. A *column* is a joint action of the others."""

    scratch: tuple[str, ...] = (
        "columns",
        "chances",
        "width",
        "errors",
        "matrix",
        "rows_tried",
        "columns_tried",
        "work",
    )

    def __init__(
        self, seat: Seat, view: Seat, rng: np.random.Generator, temperature: float | None, regulariser: str
    ) -> None:
        super().__init__(seat)
        self.play, self.beliefs = Play(seat, rng), Beliefs(view)
        self.model = Model(seat.num_states * math.prod(view.action_counts))
        self.temperature = 0.0 if temperature is None else positive_number("temperature", temperature, AgentError)
        self.regulariser_number, self.coupling = regulariser_number(regulariser), COUPLING[seat.kind]
        self.discount = seat.discount
        columns = len(self.beliefs.others)
        self.columns, self.chances, self.width = np.zeros(columns, np.uint64), np.zeros(columns), 0
        self.errors = np.zeros(seat.num_actions)  # the sampling variance of each action's payoff
        shape = (seat.num_actions, columns) if seat.kind == "zero-sum" else (0, 0)
        self.matrix, self.work = np.zeros(shape), workspace(*shape)
        self.rows_tried, self.columns_tried = np.zeros(shape[0], bool), np.zeros(shape[1], bool)

    def model_errors(self, rewards: Floats, transitions: Rows) -> tuple[float, float]:
        cells = self.model.cells
        return largest_errors(self.seat, cells["weight"] > 0, cells["reward"], self.model.rows(), rewards, transitions)

    def cell(self, state: int, action: int, column: int) -> Records:
        row = np.uint64(state * len(self.play.draft) + action)
        return self.model.cells[row * np.uint64(len(self.columns)) + np.uint64(column)]

    def foresee(self, state: int) -> None:
        """List the columns of the beliefs x."""
        self.beliefs.predict_others(state)
        self.list_columns(self.negligible(state))

    def negligible(self, state: int) -> float:
        """A share of the likeliest column's chance that is below what the visits can resolve."""
        return 1 / (self.play.states[state].visits + len(self.columns) + 1)

    def list_columns(self, negligible: float) -> None:
        """From `beliefs.others`, less chances below this share of the largest, which may carry a fine."""
        others, largest, self.width = self.beliefs.others, 0.0, 0
        for column in range(len(others)):
            largest = max(largest, others[column])
        for column in range(len(others)):
            self.columns[self.width], self.chances[self.width] = column, others[column]
            self.width += others[column] > negligible * largest

    @native
    def appraise(self, state: int, values: Floats) -> float:
        """Draft each action's payoff against the listed columns, less the state's value; -inf if it is untried.

        Returns how much the best one's payoff varies over the columns, as a variance.
        """
        draft, level, best, stake = self.play.draft, values[state], -np.inf, 0.0
        for action in range(len(draft)):
            total, mean, square, error = 0.0, 0.0, 0.0, 0.0
            for index in range(self.width if self.play.legal[state, action] else 0):
                cell, chance = self.cell(state, action, self.columns[index]), self.chances[index]
                if cell.weight > 0:
                    payoff, variance = self.model.payoff(cell, values, self.discount, level)
                    total, mean, square = total + chance, mean + chance * payoff, square + chance * payoff * payoff
                    error += chance * chance * variance / cell.weight
            draft[action], self.errors[action] = -np.inf, 0.0
            if total > 0:
                draft[action], self.errors[action] = mean / total, error / total**2
                if draft[action] > best:
                    best, stake = draft[action], max(square / total - draft[action] ** 2, 0.0)
        return stake

    @native
    def smooth(self, temperature: float) -> None:
        """Turn the drafted payoffs into the paper's sbr."""
        smooth_best_response(self.play.draft, temperature, self.regulariser_number)

    def draft_average(self, state: int) -> None:
        """The learner's own x, as weights."""
        for action in range(len(self.play.draft)):
            self.play.draft[action] = self.beliefs.weights[state, self.beliefs.own, action]

    def draft_joint(self, action: int, column: int) -> None:
        for own in range(len(self.play.draft)):
            self.play.draft[own] = own == action
        self.columns[0], self.chances[0], self.width = column, 1.0, 1

    def draft_best_joint(self, state: int, values: Floats) -> None:
        best, self.width = -np.inf, 0
        for action in range(len(self.play.draft)):
            for column in range(len(self.columns)):
                cell = self.cell(state, action, column)
                if cell.weight > 0:
                    payoff, _ = self.model.payoff(cell, values, self.discount, values[state])
                    if payoff > best:
                        best = payoff
                        self.draft_joint(action, column)

    def draft_maximin(self, state: int, values: Floats) -> None:
        """Over the actions that have been tried. An untried cell among them is worth what the state is."""
        rows, columns = self.matrix.shape
        for column in range(columns):
            self.columns_tried[column] = False
        self.width = 0
        for action in range(rows):
            self.rows_tried[action] = False
            for column in range(columns if self.play.legal[state, action] else 0):
                self.matrix[action, column] = 0.0
                cell = self.cell(state, action, column)
                if cell.weight > 0:
                    self.matrix[action, column], _ = self.model.payoff(cell, values, self.discount, values[state])
                    self.rows_tried[action] = self.columns_tried[column] = True
                    self.width = 1
        if self.width:
            others = self.beliefs.others
            solve_matrix_game(self.matrix, self.rows_tried, self.columns_tried, self.play.draft, others, self.work)
            self.list_columns(0.0)
