"""Regularised zero-sum matrix games, one per state, each solved by Newton's method as its temperature is lowered."""

import numpy as np

from sg_core.arrays import Bools, Floats, Ints, Policy
from sg_core.regularisers import entropies
from sg_env.solvers.problem import ROUNDING, Problem
from sg_env.solvers.stage_games import Actions

_COLDEST = 1e-12  # relative to a state's payoffs; colder changes nothing that rounding would leave
_NEWTON_STEPS = 8
_COOLINGS = 200
_BATCH_ENTRIES = 2**18  # of the Jacobians held at once


class SmoothSaddles:
    """Solves every state's game, starting from the previous call's solution."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._actions, self._legal = Actions(problem.game.action_counts), np.hstack(problem.game.legal)
        self._unknowns = self._actions.uniform(self._legal, np.ones(len(self._legal)), problem.regulariser)
        self._chances = self._legal.astype(np.float64)

    def __call__(self, stage: Floats) -> tuple[Policy, Floats]:
        """The regularised equilibrium of each game of [S, A1, A2] payoffs, and its value."""
        problem, cells = self._problem, self._problem.game.legal_cells
        stage = np.where(cells, stage, 0.0)
        maximin = stage.min(2, where=cells, initial=np.inf).max(1, where=problem.game.legal[0], initial=-np.inf)
        minimax = stage.max(1, where=cells, initial=-np.inf).min(1, where=problem.game.legal[1], initial=np.inf)
        payoffs = ((stage - maximin[:, None, None]) * cells).reshape(len(stage), -1)
        # A fine that both can stay clear of must not set the scale.
        scales = np.minimum(np.ptp(payoffs, axis=1), np.maximum(minimax - maximin, 1.0)).clip(problem.temperature)
        payoffs /= scales[:, None]
        targets = np.maximum(problem.temperature / scales, _COLDEST)
        batch = 1 + _BATCH_ENTRIES // self._actions.size**2
        for first in range(0, len(stage), batch):
            states = np.arange(first, min(first + batch, len(stage)))
            solved = self._newton(payoffs, states, targets[states], self._unknowns[states])
            self._cool(payoffs, states[~solved], targets)
        row, column = policy = self._actions.policy(self._chances)
        bonus = entropies(row, problem.regulariser) - entropies(column, problem.regulariser)
        return policy, np.einsum("sa,sab,sb->s", row, stage, column) + problem.temperature * bonus

    def _cool(self, payoffs: Floats, states: Ints, targets: Floats) -> None:
        """Go from uniform play down to each target, by a factor that grows with success and shrinks with failure."""
        reached, factors = 4 * np.abs(payoffs[states]).max(axis=1).clip(1.0), np.full(len(states), 8.0)
        first = np.minimum(reached / factors, 1.0)
        self._unknowns[states] = self._actions.uniform(self._legal[states], first, self._problem.regulariser)
        for _ in range(_COOLINGS):
            if not len(states):
                return
            tried = np.maximum(reached / factors, targets[states])
            solved = self._newton(payoffs, states, tried, self._predict(payoffs, states, reached, tried))
            factors = np.where(solved, factors**2, np.sqrt(reached / tried))
            reached = np.where(solved, tried, reached)
            warm = reached > targets[states]
            states, reached, factors = states[warm], reached[warm], factors[warm]

    def _predict(self, payoffs: Floats, states: Ints, reached: Floats, tried: Floats) -> Floats:
        """The unknowns at a lower temperature. A tiny chance that holds a huge fine in balance has to stay as it is."""
        unknowns, chances, heat = self._unknowns[states], self._chances[states], tried[:, None]
        balancing = (chances < heat) & (chances * np.abs(payoffs[states]).max(axis=1, keepdims=True) > heat)
        ratios = np.minimum(heat, 1.0) / np.minimum(reached[:, None], 1.0)
        unknowns[:, :-2] += balancing * (ratios - 1) * (unknowns[:, :-2] - chances)
        return unknowns

    def _newton(self, payoffs: Floats, states: Ints, temperatures: Floats, unknowns: Floats) -> Bools:
        """Store the solutions that a few steps reach, and say which they are."""
        solved, running = np.zeros(len(states), bool), np.arange(len(states))
        units = np.maximum(temperatures, 1.0)  # above a temperature of 1 the payoffs shrink instead
        for _ in range(_NEWTON_STEPS):
            own = states[running]
            first = payoffs[own] / units[running, None]
            heat = (temperatures / units)[running]
            at = self._actions.linearise(
                np.stack([first, -first]), self._legal[own], unknowns, heat, self._problem.regulariser
            )
            sizes = np.ones_like(unknowns)
            sizes[:, :-2] += np.einsum("sab,sb->sa", np.abs(at.pairs), at.chances.clip(max=1.0))
            errors = (np.abs(at.residuals) / sizes).max(axis=1)
            done = errors <= ROUNDING
            solved[running[done]] = True
            self._unknowns[own[done]], self._chances[own[done]] = unknowns[done], at.chances[done]
            going = ~done & (np.abs(at.residuals[:, -2:]).max(axis=1) < 100)
            if not going.any():
                break
            steps = np.linalg.solve(at.jacobians[going], at.residuals[going, :, None])
            running, unknowns = running[going], unknowns[going] - steps[..., 0]
        return solved
