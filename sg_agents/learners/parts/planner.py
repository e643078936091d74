"""The paper's u for `mfp` and `mfp-blind`, solved now and then, and the calendar that they keep by those solves.

Each *epoch* starts with a solve, then a stretch of the survey; the rest is fictitious play. Its length follows from
the steps and transitions seen, so players who see the same keep the same calendar.
"""

import math

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import Joint, compiled
from sg_agents.learners.parts.constants import GROWTH, SURVEY, TOLERANCE
from sg_agents.learners.parts.model import END
from sg_agents.learners.parts.play import frequencies
from sg_agents.learners.parts.stage import StageLearner
from sg_agents.learners.parts.survey import RESPOND, Survey
from sg_core.arrays import Floats
from sg_core.chains import Rows, improve_values
from sg_core.classes import native
from sg_core.discounting import value_unit
from sg_core.records import records

AVERAGE, BEST_REPLY, MAXIMIN, BEST_JOINT = range(4)  # how a solve plays each state

TRACE = 1e-30  # the weight of an action that was seen, but says nothing of how its player chooses
_SHORTEST_EPOCH = 20
_MOST_ROUNDS = 30  # a handful suffice, but with the maximin rule they can cycle
_ROUNDING = 1e-11


@compiled
class Planner(StageLearner):
    """Values are plain discounted sums, with a last entry of 0 for a game that has ended."""

    bytes_per_cell = 48

    def __init__(
        self, seat: Seat, view: Seat, rng: np.random.Generator, temperature: float | None, regulariser: str
    ) -> None:
        super().__init__(seat, view, rng, temperature, regulariser)
        self.survey, self.state_values = Survey(view), np.zeros(seat.num_states + 1)
        # Whether a state has been played in; and whether its last action was chosen in the survey, and by it.
        self.marks = records(seat.num_states, known=bool, surveyed=bool, led=bool)
        self.steps, self.survey_end, self.epoch_end = 0, 1, 1
        self.tolerance = 0.0  # of a solve, in reward units
        self.reports = "usual" if seat.kind == "team" and not self.temperature else "average"

    def explore(self, state: int) -> int:
        """The survey's action, or RESPOND."""
        marks = self.marks[state]
        marks.surveyed = self.steps < self.survey_end
        action = self.survey.choose(state, self.play.legal) if marks.surveyed else RESPOND
        marks.led = action != RESPOND
        return action

    def learn(self, state: int, joint: Joint, reward: float, outcome: int, weight: float) -> bool:
        """Add a step to the survey, r^ and P^. Returns whether upkeep is due."""
        marks = self.marks[state]
        if marks.surveyed:
            self.survey.fathom(state, outcome, not marks.known)
            if self.survey.is_new(state):
                self.beliefs.add(state, joint, TRACE)
                self.survey.note_new(state, self.beliefs, self.play.legal)
            else:
                self.survey.note(state, outcome)
        marks.known = True
        self.steps += 1
        return self.model.record(self.beliefs.locate(state, joint), reward, outcome, weight) | (
            self.steps >= self.epoch_end
        )

    def revalue(self, state: int) -> None:
        """Value a state by its drafted payoffs now, or a mistaken belief would draw play to it until the next solve."""
        gain = self.play.draft[self.best_action()]
        if not self.temperature and gain > -np.inf:
            self.state_values[state] += gain

    def upkeep(self) -> None:
        self.model.make_room()
        if self.steps >= self.epoch_end:
            self.begin_epoch()

    def begin_epoch(self) -> None:
        if self.seat.discount == 1:  # a model that has not yet seen the way out of a loop would have no values
            self.discount = 1 - 1 / (self.steps + 1)
        if self.steps == 1:  # start at the rewards' level, so that their origin changes nothing
            self.state_values[:END] = self.model.cells["reward"].sum() / (1 - self.discount)
        _, error = self.solve(self.state_values, BEST_REPLY, 1, self.tolerance)
        self.tolerance = TOLERANCE * error
        self.survey.widen()
        size, survey = self.workload()
        length = max(math.ceil(GROWTH * self.steps), size, _SHORTEST_EPOCH)  # a solve costs about a step per transition
        self.epoch_end, self.survey_end = self.steps + length, self.steps + round(length * min(survey, 0.5))

    def workload(self) -> tuple[int, float]:
        """The size of the model, and the share of the next epoch that the survey would take."""
        return self.model.transitions, SURVEY * math.sqrt(self.model.tried / self.steps)

    def conclude(self, rule: int) -> tuple[Floats, Floats]:
        """The learner's [S, Ai] weights and the values under a rule, well within sampling error. Changes nothing."""
        values = self.state_values.copy()
        return self.solve(values, rule, _MOST_ROUNDS, self.tolerance / 30)[0], values

    def values(self) -> Floats:
        """The paper's u: the values of the beliefs x under the model."""
        return value_unit(self.seat.discount) * self.conclude(AVERAGE)[1][:END] if self.steps else super().values()

    def convention(self) -> Floats:
        """[S, Ai]: its most usual action. A team settles on pure play, and the rest of x is what came before."""
        average = self.average_policy()
        return frequencies(average * (average == average.max(axis=1, keepdims=True)), self.seat)

    def is_sound(self) -> bool:
        outcomes = self.model.edges["outcome"]
        return bool(outcomes.min() >= END and outcomes.max() < self.seat.num_states and self.steps >= 0)

    @native
    def solve(self, values: Floats, rule: int, rounds: int, tolerance: float) -> tuple[Floats, float]:
        """Move the values towards u = r^(x) + temperature * h(x) + discount * P^(x) u, where a rule chooses x.

        A round applies the rule from the last state backwards, which carries news down a long path at once, and then
        evaluates what it chose. Returns the learner's part of that as [S, Ai] weights, and the typical standard error
        of a best reply's payoff: a geometric mean, which a few wild states cannot sway.
        """
        states, size = len(self.marks), self.model.transitions
        chosen, rewards = np.zeros((states, len(self.play.draft))), np.zeros(states)
        chain = Rows(np.full(states + 1, size, np.uint32), np.empty(size, np.uint32), np.empty(size))
        largest, logs, noisy = 0.0, 0.0, 0
        for _ in range(rounds):
            change, total, known = 0.0, 0.0, 0
            for state in range(states - 1, -1, -1):
                before, chain.starts[state] = values[state], chain.starts[state + 1]
                if self.marks[state].known:
                    self._play_by(rule, state, values)
                    if rule == BEST_REPLY and (variance := self.errors[self.best_action()]) > 0:
                        logs, noisy = logs + math.log(variance), noisy + 1
                    for action in range(len(self.play.draft)):
                        chosen[state, action] = self.play.draft[action]
                    rewards[state] = self._back_up(state, values, chain)
                    change, total, known = max(change, abs(values[state] - before)), total + values[state], known + 1
                    largest = max(largest, abs(values[state]))
            for state in range(states):
                if known and not self.marks[state].known:
                    rewards[state] = values[state] = total / known  # with an empty row, it keeps this guess
            improve_values(chain, rewards, self.discount, values[:states], tolerance * (1 - self.discount), 100)
            if change <= tolerance or rule == AVERAGE:
                break
        return chosen, (math.exp(logs / noisy / 2) if noisy else 0.0) + _ROUNDING * largest

    def _play_by(self, rule: int, state: int, values: Floats) -> None:
        if rule == MAXIMIN:
            self.draft_maximin(state, values)
        elif rule == BEST_JOINT:
            self.draft_best_joint(state, values)
        else:
            self.foresee(state)
            if rule == BEST_REPLY:
                self.appraise(state, values)
                self.smooth(self.temperature)
            else:
                self.draft_average(state)

    def _back_up(self, state: int, values: Floats, chain: Rows) -> float:
        """Value the drafted play over its tried cells, write the state's row of the chain, and return its reward."""
        draft, total, reward, future = self.play.draft, 0.0, 0.0, 0.0
        for action in range(len(draft)):
            for index in range(self.width if draft[action] > 0 else 0):
                cell, chance = self.cell(state, action, self.columns[index]), draft[action] * self.chances[index]
                if cell.weight > 0:
                    total, reward = total + chance, reward + chance * cell.reward
                    self.model.prepend(cell, chance, chain, state)
        if not total > 0:
            return values[state]
        for entry in range(chain.starts[state], chain.starts[state + 1]):
            chain.chances[entry] /= total
            future += chain.chances[entry] * values[chain.successors[entry]]
        reward /= total
        if self.temperature:
            reward += self.temperature * self.beliefs.regularisation(
                state, draft, self.coupling, self.regulariser_number
            )
        values[state] = reward + self.discount * future
        return reward

    def best_action(self) -> int:
        """Of the drafted payoffs or weights."""
        best = 0
        for action in range(len(self.play.draft)):
            best = action if self.play.draft[action] > self.play.draft[best] else best
        return best
