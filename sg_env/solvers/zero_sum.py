"""Zero-sum games: Newton's method on Shapley's equation, guarded by a lower bound that can only rise.

It starts from backward induction, which settles a game without cycles. Newton's step (Pollatschek and Avi-Itzhak)
solves each state's matrix game and evaluates the strategies found. It is fast, but it can cycle, so it is shortened
while the residual grows. When that fails too, Hoffman and Karp's step evaluates the row player's strategy against a
best response instead, which always converges.
"""

from collections.abc import Callable, Generator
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

Saddles: TypeAlias = Callable[[Floats], tuple[Policy, Floats]]  # from [S, A1, A2] payoffs to solutions and values

_PATIENCE = 16  # Newton's steps in a row that may fail to halve the residual
_COLD = 0.003  # below this temperature the unregularised values, which are cheaper to find, make a good start


def attempts(problem: Problem) -> Attempts:
    game, joint = problem.game, problem.joint_mdp(0)
    values = np.zeros((2, game.num_states))
    if problem.start is not None:
        yield Attempt(problem.start, True)
        values = joint.following(joint_chances(problem.start, game.num_states)).values()
    if problem.temperature < _COLD:
        _Saddles(problem).sweep(joint, values, last_first(game.rows, game.num_states))
    if 0 < problem.temperature < _COLD:
        plain = problem.unregularised()
        values *= problem.scale / plain.scale
        for attempt in _iterate(plain, plain.joint_mdp(0), values):
            yield attempt._replace(promising=False)
            if attempt.promising:
                break
        values *= plain.scale / problem.scale
    _, column = yield from _iterate(problem, joint, values)
    if not np.array_equal(game.rewards[..., 1], -game.rewards[..., 0]):
        # Zero-sum only up to rounding. A strategy has to leave the other player indifferent under their own rewards.
        mirrored = np.where(game.legal_cells, -problem.rewards(1) / game.units.scales[1], -np.inf)
        joint = joint._replace(rewards=mirrored.reshape(game.num_states, -1))
        for (row, _), promising in _iterate(problem, joint, values):
            yield Attempt([row, column], promising)


def _iterate(problem: Problem, joint: Mdp, values: Precise) -> Generator[Attempt, None, Policy]:
    """Improve the row player's values in place, until only rounding is left."""
    game, exact = problem.game, _Saddles(problem)
    saddles: Saddles = SmoothSaddles(problem) if problem.temperature else exact
    floor = np.full(game.num_states, -np.inf)
    record, residual, failures, stride = np.inf, np.inf, 0, 1.0
    while True:
        stage, sizes = joint.advantages(values)
        policy, residuals = saddles(stage.reshape(game.shape))
        chances = joint_chances(policy, game.num_states)
        residuals[np.abs(residuals) <= PRECISION * (np.vecdot(sizes, chances) + problem.temperature)] = 0.0
        previous, residual = residual, np.abs(residuals).max()  # the gap is at most twice this
        record, failures = (residual, 0) if residual < record / 2 else (record, failures + 1)
        yield Attempt(policy, residual <= problem.tolerance / (1 if failures else 100) or failures == _PATIENCE)
        if not residual > 0:
            return policy
        if failures < _PATIENCE:
            stride = min(1.5 * stride, 1.0) if residual < previous else max(stride / 2, 0.25)
            add(values, stride * joint.following(chances)._replace(rewards=residuals[:, None]).values()[0])
            continue
        values[:] = precise(np.maximum(floor, _guarantee(problem, joint, policy)))
        if not problem.temperature:
            exact.sweep(joint, values, both_ways(game.rows, game.num_states))
        policy, _ = saddles(joint.advantages(values)[0].reshape(game.shape))
        values[:] = precise(np.maximum(values[0], _guarantee(problem, joint, policy)))
        if not (values[0] - floor > ROUNDING * (1 + np.abs(values[0]))).any():
            yield Attempt(policy, True)
            return policy
        floor, record, residual, stride = values[0].copy(), np.inf, np.inf, 1.0


def _guarantee(problem: Problem, joint: Mdp, policy: Policy) -> Floats:
    """The values that the row player's strategy secures against a best response."""
    game, smoothing = problem.game, (problem.temperature, problem.regulariser)
    paid = np.einsum("sab,sa->sb", np.nan_to_num(joint.rewards, neginf=0.0).reshape(game.shape), policy[0])
    paid += problem.temperature * entropies(policy[0], problem.regulariser)[:, None]
    mdp = facing(game, 1, policy[0][:, :, None])._replace(rewards=np.where(game.legal[1], -paid, -np.inf))
    return -optimise(mdp, strategy_values(mdp, policy[1], *smoothing), *smoothing)[1]


class _Saddles:
    """Solves every state's matrix game exactly."""

    def __init__(self, problem: Problem) -> None:
        self._game, self._work = problem.game, workspace(*problem.game.action_counts)

    def __call__(self, stage: Floats) -> tuple[Policy, Floats]:
        row, column, values = self._solve(stage, 0.0, np.arange(len(stage), dtype=np.uint32))
        return [row, column], values

    def sweep(self, joint: Mdp, values: Precise, order: Ints) -> None:
        """Back up in place, which carries value along a corridor where the other steps advance by one state."""
        add(values, self._solve(joint.advantages(values)[0].reshape(self._game.shape), joint.discount, order)[2])

    def _solve(self, stage: Floats, discount: float, order: Ints) -> tuple[Floats, Floats, Floats]:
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
