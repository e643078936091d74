"""What `mfp` and `mfp-blind` share: gauges of their rewards, and the paper's u, solved now and then.

Nothing is known of the rewards beforehand. They are measured from the first one seen, and the temperature and the
bonuses are multiples of spreads found in the model, so play is the same in any units and at any origin.
"""

import math

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.learners.parts.beliefs import Beliefs
from sg_agents.learners.parts.model import Model
from sg_agents.learners.parts.play import Play
from sg_agents.learners.parts.smooth import SmoothLearner
from sg_core.arrays import Floats
from sg_core.chains import Rows, expected, improve_values, mix
from sg_core.classes import native
from sg_core.discounting import value_unit
from sg_core.errors import positive_number
from sg_core.regularisers import regulariser_number, smooth_best_response

_TEMPERATURE = 0.3  # times spread / steps^(1/3)
_LEAST_RISK = 0.1  # times spread, so that a game that has shown no chance so far is still explored
_RESTLESSNESS = 0.3  # times spread * sqrt(the mean visits per state) / n_s
_GROWTH = 0.1  # values are solved again when the steps have grown by this share,
_STEPS_PER_EDGE = 0.25  # but never sooner than this, which keeps the cost per step flat on large games
_TOLERANCE = 0.02  # of a solve, as a share of the model's sampling error


class PlanningLearner(SmoothLearner):
    """`view` is the seat as the learner models it."""

    def __init__(
        self,
        seat: Seat,
        view: Seat,
        rng: np.random.Generator,
        temperature: float | None,
        regulariser: str,
        *,
        coupling: float,
        curiosity: float,
        eager: bool,
    ) -> None:
        super().__init__(seat)
        self.play, self.beliefs = Play(view, rng), Beliefs(view)
        self.model = Model(view.num_states * math.prod(view.action_counts), view.num_states)
        self.state_values = np.zeros(
            seat.num_states + 1
        )  # plain sums of rewards less the origin; the last is the end's
        self.planned_visits = np.zeros(seat.num_states)  # when the values were solved
        self.discount, self.unit = float(seat.discount), float(value_unit(seat.discount))
        self.coupling, self.curiosity = coupling, curiosity
        self.eager = eager  # whether the values that guide play always follow the present response
        self.regulariser_number = regulariser_number(regulariser)
        self.given_temperature = 0.0 if temperature is None else positive_number("temperature", temperature, AgentError)
        self.reward_origin = 0.0  # the first reward
        self.spread = 0.0  # the rewards' standard deviation over cells and noise; 0 while all are equal
        self.risk = 0.0  # the standard deviation of reward plus discounted next value within a cell
        self.ended = 0.0  # 1 once the game has been seen to end
        self.temperature, self.steps = 0.0, 0.0
        self.due, self.earliest = 0.0, 0.0  # when values are next solved, and how far that may be brought forward

    def upkeep(self) -> None:
        self._replan()
        self.model.make_room()

    def grown(self, states_before: int) -> None:
        self.state_values[-1], self.state_values[states_before] = self.state_values[states_before], 0.0

    def values(self) -> Floats:
        """The values of the beliefs under the model, free of any bonus."""
        if self.steps == 0:
            return super().values()
        values = self.state_values.copy()
        self._solve(self.model.outcome_rows(len(values) * int(self.beliefs.strides[-1])), values, False, 1e-5)
        return self.reward_origin + self.unit * values[:-1]

    def learn(self, cell: np.uint64, reward: float, outcome: int, weight: float) -> bool:
        """Add a sample to r^ and P^. Returns whether upkeep is due."""
        if self.spread == 0:
            if self.steps == 0 and self.discount < 1:
                self.reward_origin = reward
            if reward != self.reward_origin or (outcome == len(self.state_values) - 1 and self.reward_origin != 0):
                self.due = 0.0  # the first sign of the rewards' unit
        self.steps += 1
        self.model.cells[cell].future += weight * self.state_values[outcome]
        return self.model.record(cell, reward - self.reward_origin, outcome, weight) | (self.steps >= self.due)

    def uncertainty(self, count: float) -> float:
        """The unit of the bonuses: over sqrt(N), it bounds the likely error of a mean of N samples out of `count`."""
        return self.risk * math.sqrt(1 + math.log(count))

    def hasten_if_familiar(self, state: int) -> None:
        """Replan early once a state's visits have doubled, or curiosity would keep play there once it is sated."""
        if self.play.states[state].visits > 2 * self.planned_visits[state] + 1:
            self.due = self.earliest

    def measure(self, rows: Rows) -> None:
        """Set the self. Every cell that has been tried counts the same, so they settle whatever is played."""
        cells, values = self.model.cells, self.state_values
        end = len(values) - 1
        values[end] = -self.reward_origin / self.unit  # a game that has ended pays 0 for ever
        tried, mean, square, noise, luck = 0, 0.0, 0.0, 0.0, 0.0
        for cell in range(len(cells)):
            sums = cells[cell]
            if sums.weight > 0:
                tried += 1
                mean += sums.reward / sums.weight
                square += sums.square / sums.weight
                noise += max(sums.square / sums.weight - (sums.reward / sums.weight) ** 2, 0.0)
                future = expected(rows, cell, values)
                for entry in range(rows.starts[cell], rows.starts[cell + 1]):
                    luck += rows.chances[entry] * (self.discount * (values[rows.successors[entry]] - future)) ** 2
                    if rows.successors[entry] == end:
                        self.ended = 1.0
        if self.ended:
            tried, mean, square = tried + 1, mean - self.reward_origin, square + self.reward_origin**2
        variance = square / tried - (mean / tried) ** 2
        if variance <= 0:
            self.risk = self.given_temperature or 1.0  # while all rewards are equal, any unit serves
        else:
            if self.spread == 0:  # the values hold only bonuses in that stand-in unit
                luck = 0.0
                for state in range(end):
                    values[state] = 0.0
            self.spread = math.sqrt(variance)
            self.risk = math.sqrt(_LEAST_RISK**2 * variance + (noise + luck) / tried)
        self.temperature = self.given_temperature or _TEMPERATURE * (self.spread or 1.0) / self.steps ** (1 / 3)

    @native
    def _replan(self) -> None:
        """Solve the values that guide play, and schedule the next time."""
        cells = self.model.cells
        rows = self.model.outcome_rows(len(self.state_values) * self.beliefs.strides[-1])
        self.measure(rows)
        tolerance = _TOLERANCE * self.unit * math.sqrt(len(rows.chances) / self.steps)
        self._solve(rows, self.state_values, True, tolerance)
        for cell in range(len(cells)):
            cells[cell].future = cells[cell].weight * expected(rows, cell, self.state_values)
        for state in range(len(self.planned_visits)):
            self.planned_visits[state] = self.play.states[state].visits
        self.earliest = self.steps + _STEPS_PER_EDGE * (len(rows.chances) + len(cells) / 8)
        self.due = max(self.earliest, (1 + _GROWTH) * self.steps)

    @native
    def _solve(self, rows: Rows, values: Floats, guiding: bool, tolerance: float) -> None:
        """Solve u = r^(x) + temperature * h(x) + discount * P^(x) u over the cells that have been tried.

        The values that guide play also reward novelty. If it is eager or the game ends, its own part of x there is
        its smooth best response, so that past mistakes along a long way to a goal do not weigh on them.
        """
        play, beliefs, cells = self.play, self.beliefs, self.model.cells
        states, own, width = len(play.states), play.draft, len(beliefs.others)
        responding = guiding and (self.eager or self.ended > 0)
        weights, rewards = np.zeros((states + 1, len(own) * width, 1)), np.zeros(states + 1)
        if guiding:
            self._add_novelty(rewards)
        for state in range(states + 1):
            if state == states or play.states[state].visits == 0:
                rewards[state] = values[state]  # with an empty row in the chain, it keeps its value
                continue
            beliefs.predict_others(state)
            for action in range(len(own)):
                own[action] = (
                    self._payoff(rows, state, action) if responding else beliefs.weights[state, beliefs.own, action]
                )
            if responding:
                smooth_best_response(own, self.temperature, self.regulariser_number)
            total, reward = 0.0, 0.0
            for joint in range(len(own) * width):
                sums = cells[state * len(own) * width + joint]
                if sums.weight > 0:
                    weights[state, joint, 0] = weight = own[joint // width] * beliefs.others[joint % width]
                    total, reward = total + weight, reward + weight * sums.reward / sums.weight
            for joint in range(len(own) * width):
                weights[state, joint, 0] /= total
            smoothing = self.temperature * beliefs.regularisation(state, own, self.coupling, self.regulariser_number)
            rewards[state] += reward / total + smoothing
        improve_values(mix(rows, weights, 1), rewards, self.discount, values, tolerance * (self.spread or 1.0), 100)
        self._guess_unvisited(values)

    def _add_novelty(self, rewards: Floats) -> None:
        """Give rarely visited states a bonus. It averages to 0 over the visits, so it is no reason to put off the end.

        Its first term covers sampling error. The second keeps growing, so that a small reward nearby cannot hide a
        large one further off for ever.
        """
        states = self.play.states
        visited, roots = 0, 0.0
        for state in range(len(states)):
            visited += states[state].visits > 0
            roots += math.sqrt(states[state].visits)
        first = self.curiosity * self.uncertainty(self.steps)
        second = _RESTLESSNESS * self.spread * math.sqrt(self.steps / visited)
        mean = (first * roots + second * visited) / self.steps
        for state in range(len(states)):
            visits = states[state].visits
            if visits > 0:
                rewards[state] += first / math.sqrt(visits) + second / visits - mean

    def _payoff(self, rows: Rows, state: int, action: int) -> float:
        """An action's estimated payoff against `beliefs.others`, over its tried cells; -inf if it has none."""
        others, total, payoff = self.beliefs.others, 0.0, 0.0
        for other in range(len(others)):
            cell = (state * len(self.play.draft) + action) * len(others) + other
            sums = self.model.cells[cell]
            if sums.weight > 0:
                total += others[other]
                payoff += others[other] * (
                    sums.reward / sums.weight + self.discount * expected(rows, cell, self.state_values)
                )
        return payoff / total if total > 0 else -np.inf

    def _guess_unvisited(self, values: Floats) -> None:
        """A state never played in is taken to be worth the mean of the others."""
        play, visited, total = self.play, 0, 0.0
        for state in range(len(play.states)):
            if play.states[state].visits > 0:
                visited, total = visited + 1, total + values[state]
        for state in range(len(play.states)):
            if play.states[state].visits == 0:
                values[state] = total / visited
