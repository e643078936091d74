"""The equations of a path of smoothed equilibria of a subgame, and their linearisation.

Each player responds smoothly, at some temperature, to weight * its advantages + a tilt. The path mixes two such
settings: at heat 1 the weight is 0, so there is one solution, and at heat 0 the setting is the one sought. Values are
always those of the play, regularised at the subgame's own temperature.

A point is one vector: each state's unknowns (see stage_games), the subgame's values, and log(heat / (1 - heat)).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sg_core.arrays import Floats, Ints
from sg_core.regularisers import ENTROPY
from sg_env.policies import joint_chances
from sg_env.solvers.stage_games import Linearisation
from sg_env.solvers.subgame import Subgame

_HEAT_WEIGHT = 0.1  # a change of log heat by 1 is as long as this change of one probability
_ROUNDING = 1e-15  # of the values' changes: so much of a residual hardly counts


class Setting(NamedTuple):
    weight: float
    tilt: Floats  # [T, M], 0 for an illegal action
    temperature: float

    def combined(self, share: float, other: "Setting", others_share: float) -> "Setting":
        return Setting(
            share * self.weight + others_share * other.weight,
            share * self.tilt + others_share * other.tilt,
            share * self.temperature + others_share * other.temperature,
        )


class Newton(NamedTuple):
    """The linearised system at a point. Its solutions are point + step + any multiple of the tangent."""

    chances: Floats
    scores: Floats
    error: float  # the largest residual
    step: Floats  # leaves the heat as it is
    tangent: Floats  # has the sign of the determinant, so it keeps its sense where the path turns back in heat


class LogitSystem:
    def __init__(self, game: Subgame, hot: Setting, cold: Setting) -> None:
        self.game, self._hot, self._cold = game, hot, cold
        self._local = len(game.legal) * (game.actions.size + len(game.advantages))
        self._copies = np.nonzero(game.twins != np.arange(game.twins.shape[1]))
        largest = 1 + np.abs(game.advantages).max()
        self.hottest = np.log(1000 * largest * cold.weight / hot.temperature)  # no advantage matters from here on

    def point(self, blends: Floats, log_heat: float) -> Floats:
        """The point with these blends [T, M], levels of 0 and the values unchanged."""
        unknowns = np.hstack([blends * self.game.legal, np.zeros(self.game.leads.shape)])
        return np.concatenate([unknowns.ravel(), np.zeros(self.game.reach.shape[1]), [log_heat]])

    def setting(self, log_heat: float) -> Setting:
        heat, cold = _shares(log_heat)
        return self._hot.combined(heat, self._cold, cold)

    def metric(self, point: Floats) -> Floats:
        """Each coordinate's weight in a squared length. Levels and values follow from the rest, and have none."""
        weights, blends = np.zeros_like(point), np.s_[:, : self.game.actions.size]
        self._unknowns(weights)[blends] = 1 / (1 + self._unknowns(point)[blends] ** 2)
        weights[-1] = _HEAT_WEIGHT**2
        return weights

    def newton(self, point: Floats) -> Newton:
        game, setting = self.game, self.setting(point[-1])
        size, owners, weight, target = game.actions.size, game.actions.owners, setting.weight, game.temperature
        at = self._stage_games(point, setting)
        at.residuals[:, :size] += setting.tilt

        # Each value's equation: the mean advantage, plus the regulariser, is 0.
        own_chances, advantages = owners * at.chances[:, None, :], at.payoffs / weight
        paid = target * (owners + game.coupling * (1 - owners))  # [n, M]: to each player, for each action's entropy
        entropies = -(1 if game.regulariser == ENTROPY else 2) * at.chances * at.scores
        surplus = (at.chances * advantages) @ owners.T + entropies @ paid.T
        surplus_by_chances = own_chances @ at.pairs / weight + owners * advantages[:, None, :]
        surplus_by_chances -= paid * (at.scores + 1)[:, None, :]

        rate = math.prod(_shares(point[-1]))
        by_heat = self._hot.combined(rate, self._cold, -rate)
        chances_by_heat = -by_heat.temperature * at.scores * at.slopes
        choices_by_heat = np.einsum("sab,sb->sa", at.pairs, chances_by_heat) + chances_by_heat
        choices_by_heat += by_heat.weight * advantages + by_heat.tilt
        local_by_heat = np.hstack([choices_by_heat, chances_by_heat @ owners.T])
        surplus_by_heat = np.einsum("sib,sb->si", surplus_by_chances, chances_by_heat)

        # Eliminating each state's own unknowns leaves a system in the values alone. Of the two right-hand sides, the
        # first gives the step and the second the tangent.
        inverses, sign = self._invert(at.jacobians)
        local = np.stack([at.residuals, local_by_heat], axis=-1)
        passed = (surplus_by_chances * at.slopes[:, None, :]) @ inverses[:, :size]
        right = (passed @ local - np.stack([surplus, surplus_by_heat], axis=-1))[game.leads]
        others = self._others(at.chances)
        values, values_sign = _solve(self._by_values(own_chances - weight * passed[:, :, :size], others), right)
        changes = (game.effects @ (game.reach @ values)).reshape(*game.advantages.shape, 2)
        for own, chances, change in zip(game.actions.slices, others, changes, strict=True):
            by_action = change.reshape(len(change), chances.shape[1], -1, chances.shape[2], 2)
            local[:, own] += weight * np.einsum("sbc,sback->sak", chances, by_action) * game.legal[:, own, None]
        step, tangent = np.concatenate([-(inverses @ local).reshape(-1, 2), values, [[0, 1]]]).T
        error = max(np.abs(at.residuals).max(), np.abs(surplus).max())
        error = max(error - _ROUNDING * np.abs(point[self._local : -1]).max(), error * 1e-6)
        return Newton(at.chances, at.scores, error, step, sign * values_sign * tangent)

    def _unknowns(self, point: Floats) -> Floats:
        return point[: self._local].reshape(len(self.game.legal), -1)

    def _stage_games(self, point: Floats, setting: Setting) -> Linearisation:
        game = self.game
        changes = (game.effects @ (game.reach @ point[self._local : -1])).reshape(game.advantages.shape)
        advantages = (game.advantages + changes) * (setting.weight * game.legal_cells)
        unknowns = np.take_along_axis(self._unknowns(point), game.twins, axis=1)
        temperatures = np.full(len(unknowns), setting.temperature)
        return game.actions.linearise(advantages, game.legal, unknowns, temperatures, game.regulariser)

    def _invert(self, jacobians: Floats) -> tuple[Floats, float]:
        """Each state's inverse, and the sign of all the determinants. A twin's equation says that it is the same."""
        states, rows = self._copies
        jacobians[states, rows] = 0.0
        jacobians[states, rows, rows], jacobians[states, rows, self.game.twins[states, rows]] = 1.0, -1.0
        inverses = np.linalg.inv(jacobians).astype(float, copy=False)
        inverses[states, :, rows] = 0.0
        return inverses, np.linalg.slogdet(jacobians).sign.prod()

    def _others(self, chances: Floats) -> list[Floats]:
        """For each player, the chances [T, joint actions of the earlier players, of the later ones]."""
        tables, states = [chances[:, own] for own in self.game.actions.slices], len(chances)
        return [
            joint_chances(tables[:player], states)[:, :, None] * joint_chances(tables[player + 1 :], states)[:, None, :]
            for player in range(len(tables))
        ]

    def _by_values(self, weights: Floats, others: list[Floats]) -> Floats | sparse.csr_array:
        """The derivatives by the values of each slot's sum of the actions' advantages, with weights [T, n, M]."""
        game, (states, players) = self.game, np.nonzero(self.game.leads)
        weights = weights[states, players] * game.legal[states]
        by_cell = np.hstack(
            [
                (chances[states, :, None, :] * weights[:, None, own, None]).reshape(len(states), -1)
                for own, chances in zip(game.actions.slices, others, strict=True)
            ]
        )
        cells = np.arange(game.advantages.size, dtype=np.int32).reshape(game.advantages.shape).swapaxes(0, 1)[states]
        starts = np.arange(len(states) + 1, dtype=np.int32) * by_cell.shape[1]
        mixing = sparse.csr_array((by_cell.ravel(), cells.ravel(), starts), (len(states), game.advantages.size))
        return mixing @ game.effects @ game.reach


def _solve(matrix: Floats | sparse.csr_array, right: Floats) -> tuple[Floats, float]:
    """The solution, and the sign of the determinant."""
    from scipy.linalg.lapack import dgesv
    from scipy.sparse.linalg import splu

    if isinstance(matrix, np.ndarray):
        factors, swaps, solution, _ = dgesv(matrix, right)
        return solution, np.sign(factors.diagonal()).prod() * (-1) ** np.count_nonzero(swaps != np.arange(len(swaps)))
    try:
        lu = splu(matrix.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0.01)
    except RuntimeError as error:
        raise np.linalg.LinAlgError from error
    return lu.solve(right), np.sign(lu.U.diagonal()).prod() * _parity(lu.perm_r[lu.perm_c])


def _parity(permutation: Ints) -> int:
    from scipy.sparse.csgraph import connected_components

    size = len(permutation)
    cycles, _ = connected_components(sparse.csr_array((np.ones(size), permutation, np.arange(size + 1))))
    return (-1) ** (size - cycles)


def _shares(log_heat: float) -> tuple[float, float]:
    """The heat and 1 - heat, both with all their digits."""
    return 1 / (1 + np.exp(-log_heat)), 1 / (1 + np.exp(log_heat))
