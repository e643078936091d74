"""Zero-sum games: Newton's method on Shapley's equation, guarded by a lower bound that can only rise.

It starts from backward induction, which settles a game without cycles. Newton's step (Pollatschek and Avi-Itzhak)
solves each state's matrix game and evaluates the strategies found. It is fast, but it can cycle, so it is shortened
while the residual grows. When that fails too, Hoffman and Karp's step evaluates the row player's strategy against a
best response instead, which always converges. It does so slowly near discount 1, so a high discount is approached from
lower ones.
"""

from collections.abc import Generator
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from sg_core.arrays import Bools, Floats, Ints, Policy
from sg_core.chains import Rows, expected, last_first
from sg_core.jit import kernel
from sg_core.matrix_games import Workspace, solve_matrix_game, workspace
from sg_core.regularisers import entropies
from sg_env.policies import joint_chances
from sg_env.solvers.chain_values import PRECISION, Precise, add, precise
from sg_env.solvers.evaluation import facing
from sg_env.solvers.mdp import Mdp, both_ways, optimise, strategy_values
from sg_env.solvers.problem import ROUNDING, Attempt, Attempts, Problem
from sg_env.solvers.smooth_saddles import SmoothSaddles

Steps: TypeAlias = Generator[Attempt, None, Policy]

_PATIENCE = 16  # Newton's steps in a row that may fail to halve the residual
_STEP_ACCURACY = 1e-4
_ROUNDS = 100  # of Hoffman and Karp's steps
_DISCOUNTS = [1 - 0.1**digits for digits in range(2, 13)]
_COLD = 0.003  # below this temperature the unregularised values, which are cheaper to find, make a good start


def attempts(problem: Problem) -> Attempts:
    game, joint = problem.game, problem.joint_mdp(0)
    values = np.zeros((2, game.num_states))
    if problem.start is not None:
        yield Attempt(problem.start, True)
        values = joint.following(joint_chances(problem.start, game.num_states)).values()
    if problem.temperature < _COLD:
        plain = _Shapley(problem, joint, 0.0)
        plain.sweep(values, last_first(game.rows, game.num_states))
        if problem.temperature:
            yield from _in_passing(plain.solve(values))
    steps = _Shapley(problem, joint, problem.temperature).solve(values)
    if problem.is_exact:
        yield from steps
        return
    # Perhaps zero-sum only up to rounding. A strategy has to leave the other player indifferent in their own rewards.
    first = yield from _in_passing(steps)
    mirrored = np.where(game.legal_cells, -problem.rewards(1) / game.units.scales[1], -np.inf)
    other = _Shapley(problem, joint._replace(rewards=mirrored.reshape(game.num_states, -1)), problem.temperature)
    row, _ = yield from _in_passing(other.solve(values.copy()))
    yield Attempt([row, first[1]], True)
    yield Attempt(first, True)
    yield from steps


def _in_passing(steps: Attempts) -> Steps:
    """Run a method on a nearby problem until it is promising there."""
    for policy, promising in steps:
        yield Attempt(policy, False)
        if promising:
            break
    return policy


class _Shapley:
    """Shapley's equation for the row player's rewards in `joint`. The methods improve their values in place."""

    def __init__(self, problem: Problem, joint: Mdp, temperature: float) -> None:
        self._problem, self._game, self._joint, self._temperature = problem, problem.game, joint, temperature
        self._work = workspace(*problem.game.action_counts)
        self._saddles = SmoothSaddles(problem) if temperature else self._exact_saddles

    def solve(self, values: Precise) -> Steps:
        """Go on until only rounding is left, or nothing helps."""
        policy, solved = yield from self._newton(values)
        if solved:
            return policy
        if shorter := [discount for discount in _DISCOUNTS if discount < self._joint.discount]:
            values[:] = 0.0
        for discount, following in pairwise([*shorter, self._joint.discount]):
            nearby = _Shapley(self._problem, self._joint._replace(discount=discount), self._temperature)
            policy = yield from _in_passing(nearby._guarded(values))
            values[:] = self._chain(policy)._replace(discount=following).values()
        return (yield from self._guarded(values))

    def sweep(self, values: Precise, order: Ints) -> None:
        """Back up in place, which carries value along a corridor where the other steps advance by one state."""
        stage, _ = self._joint.advantages(values)
        add(values, self._sweep(stage.reshape(self._game.shape), self._joint.discount, order)[2])

    def _guarded(self, values: Precise) -> Steps:
        game, floor = self._game, np.full(self._game.num_states, -np.inf)
        for _ in range(_ROUNDS):
            policy, solved = yield from self._newton(values)
            if solved:
                return policy
            values[:] = precise(np.maximum(floor, self._guarantee(policy)))
            if not self._temperature:
                self.sweep(values, both_ways(game.rows, game.num_states))
            policy, _ = self._saddles(self._joint.advantages(values)[0].reshape(game.shape))
            values[:] = precise(np.maximum(values[0], self._guarantee(policy)))
            if not (values[0] - floor > ROUNDING * (1 + np.abs(values[0]))).any():
                break
            floor = values[0].copy()
        yield Attempt(policy, True)
        return policy

    def _newton(self, values: Precise) -> Generator[Attempt, None, tuple[Policy, bool]]:
        """Also says whether the steps ended because only rounding was left."""
        record, residual, failures, stride = np.inf, np.inf, 0, 1.0
        while True:
            stage, sizes = self._joint.advantages(values)
            policy, residuals = self._saddles(stage.reshape(self._game.shape))
            chances = joint_chances(policy, len(stage))
            residuals[np.abs(residuals) <= PRECISION * (np.vecdot(sizes, chances) + self._temperature)] = 0.0
            previous, residual = residual, np.abs(residuals).max()  # the gap is at most twice this
            record, failures = (residual, 0) if residual < record / 2 else (record, failures + 1)
            yield Attempt(policy, residual <= self._problem.tolerance / (1 if failures else 100))
            if not residual or failures == _PATIENCE:
                return policy, residual <= ROUNDING
            stride = min(1.5 * stride, 1.0) if residual < previous else max(stride / 2, 0.25)
            chain = self._joint.following(chances)._replace(rewards=residuals[:, None])
            add(values, stride * chain.values(accuracy=_STEP_ACCURACY)[0])

    def _chain(self, policy: Policy) -> Mdp:
        chain = self._joint.following(joint_chances(policy, self._game.num_states))
        row, column = (entropies(table, self._problem.regulariser) for table in policy)
        return chain._replace(rewards=chain.rewards + self._temperature * (row - column)[:, None])

    def _guarantee(self, policy: Policy) -> Floats:
        """The values that the row player's strategy secures against a best response."""
        game, (row, column), smoothing = self._game, policy, (self._temperature, self._problem.regulariser)
        paid = np.einsum("sab,sa->sb", np.nan_to_num(self._joint.rewards, neginf=0.0).reshape(game.shape), row)
        paid += self._temperature * entropies(row, self._problem.regulariser)[:, None]
        mdp = facing(game, 1, row[:, :, None])
        mdp = mdp._replace(rewards=np.where(game.legal[1], -paid, -np.inf), discount=self._joint.discount)
        return -optimise(mdp, strategy_values(mdp, column, *smoothing), *smoothing)[1]

    def _exact_saddles(self, stage: Floats) -> tuple[Policy, Floats]:
        row, column, values = self._sweep(stage, 0.0, np.arange(len(stage), dtype=np.uint32))
        return [row, column], values

    def _sweep(self, stage: Floats, discount: float, order: Ints) -> tuple[Floats, Floats, Floats]:
        game = self._game
        return _sweep(stage, game.rows, discount, game.legal[0], game.legal[1], self._work, order)


@kernel
def _sweep(
    rewards: Floats, rows: Rows, discount: float, legal_rows: Bools, legal_columns: Bools, work: Workspace, order: Ints
) -> tuple[Floats, Floats, Floats]:
    """Both strategies and the values, after value iteration in place from 0."""
    states, height, width = rewards.shape
    stage, row_policy, column_policy = np.empty((height, width)), np.empty((states, height)), np.empty((states, width))
    values = np.zeros(states)
    for state in order:
        for row in range(height):
            for column in range(width):
                future = expected(rows, (state * height + row) * width + column, values) if discount else 0.0
                stage[row, column] = rewards[state, row, column] + discount * future
        values[state] = solve_matrix_game(
            stage, legal_rows[state], legal_columns[state], row_policy[state], column_policy[state], work
        )
    return row_policy, column_policy, values
