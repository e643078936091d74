"""A component cut down to the actions that are in doubt, which is what path-following has to solve."""

import functools
import math

import numpy as np
from scipy import sparse

from sg_core.arrays import Floats, Ints
from sg_env.solvers.chain_values import as_matrix
from sg_env.solvers.components import Component
from sg_env.solvers.seats import are_shared
from sg_env.solvers.stage_games import Actions

_SPARSE_COST = 4  # of an operation within the width of a sparse factorisation, against one of a dense
_SPARSE_OVERHEAD = 3e4  # for each of its rows
_CHUNK = 64  # right-hand sides at once


def step_work(component: Component) -> tuple[float, bool]:
    """The operations in one Newton step, and whether fewer are needed if the values' system is kept sparse."""
    board, allowed, players = component.board, component.allowed, len(component.board.slots)
    counts = allowed[board.slots[:, component.states]].sum(axis=2)
    share = np.mean(counts.max(axis=0) > 1)
    actions, cells = counts.max(axis=1).sum(), math.prod(counts.max(axis=1).tolist())
    successors = component.transitions / len(component.states) / len(board.cells)
    local = len(component.states) * (8 * (actions + players) ** 3 + 100 * players**2 * cells * (1 + successors))
    dense = share * local + 2 * (share * len(component.slots)) ** 3
    if dense <= local + _SPARSE_OVERHEAD * len(component.slots):
        return float(dense), False
    thin = local + _factorising_work(component)
    return float(min(dense, thin)), thin < dense


def _factorising_work(component: Component) -> float:
    """The operations in a sparse factorisation with a row for each slot."""
    rows = len(component.slots)
    return rows * (_SPARSE_OVERHEAD + _SPARSE_COST * (component.width * rows / len(component.states)) ** 2)


class Subgame:
    """The states where some player has a choice among the allowed actions.

    Its unknowns are changes in their values. The play of the other states is fixed, so their values follow linearly,
    and `reach` gives the change in every value that matters from the unknowns. Where that would be too large a matrix,
    the subgame is `thin`: it keeps all the states, and its equations stay sparse.

    The board must hold allowed strategies and their exact values.
    """

    def __init__(self, component: Component, thin: bool, cost: float) -> None:
        self.cost = cost  # the iterations that a step counts for
        board = self._board = component.board
        game, allowed = component.game, component.allowed
        choosing = allowed[board.slots[:, component.states]].sum(axis=2).max(axis=0) > 1
        states = component.states if thin else component.states[choosing]
        self._slots = board.slots[:, states].T  # [T, n]
        leaders = (self._slots[:, :, None] == self._slots[:, None, :]).argmax(axis=2)
        self.leads = leaders == np.arange(game.num_players)
        self._unknowns = self._slots[self.leads]

        open_actions = allowed[self._slots]
        widths = open_actions.sum(axis=2).max(axis=0 if self.leads.all() else None) * np.ones(game.num_players, int)
        ranked = np.argsort(~open_actions, axis=2, kind="stable")
        self._picks = [ranked[:, player, :width] for player, width in enumerate(widths)]
        self.actions = Actions(widths.tolist())
        owners, starts = self.actions.owners.argmax(axis=0), self.actions.starts
        blends = np.arange(len(owners)) + starts[leaders[:, owners]] - starts[owners]
        self.twins = np.hstack([blends, len(owners) + leaders])  # each local unknown's, for the first in its slot
        self.legal = np.hstack(self._picked(allowed))
        self.legal_cells = _joint(np.logical_and, self._picked(allowed))

        offsets = [own[picks] for own, picks in zip(board.offsets, self._picks, strict=True)]
        cells = (states[:, None] * len(board.cells) + _joint(np.add, offsets) * self.legal_cells).ravel()
        moves = game.transitions[cells]
        effects = self._effects(moves)
        advantages = self._advantages(cells, moves) + (effects @ component.rests).reshape(game.num_players, -1)
        advantages = advantages.reshape(game.num_players, len(states), -1) * self.legal_cells
        scales = _scales(advantages, board.temperature, shared=are_shared(board.slots))
        self.temperature = board.temperature / scales[0]
        self.regulariser, self.coupling = board.regulariser, board.coupling
        self.advantages = advantages / scales[:, None, None]  # [n, T, C], at the board's values
        touched = np.intersect1d(effects.indices, component.slots) if not thin else self._unknowns
        self.effects = effects[:, touched]  # [n * T * C, touched]: the advantages' derivatives by the values
        self.reach = sparse.eye_array(len(touched), format="csr") if thin else self._reach(component, touched)

    def chances(self) -> Floats:
        """[T, M]: the board's strategies."""
        return np.hstack(self._picked(self._board.chances))

    def play(self, chances: Floats) -> None:
        """Put strategies [T, M] on the board."""
        for slots, picks, table in zip(self._slots.T, self._picks, self.actions.policy(chances), strict=True):
            self._board.chances[slots] = 0.0
            self._board.chances[slots[:, None], picks] = table

    def _picked(self, table: np.ndarray) -> list[np.ndarray]:
        return [table[slots[:, None], picks] for slots, picks in zip(self._slots.T, self._picks, strict=True)]

    def _advantages(self, cells: Ints, moves: sparse.csr_array) -> Floats:
        """[n, T * C], from the values' differences, which keep their digits when the discount is near 1."""
        board, rows = self._board, np.repeat(np.arange(len(cells)), np.diff(moves.indptr))
        here = board.values[board.slots[:, cells // len(board.cells)]]
        rises = (board.values[board.slots[:, moves.indices]] - here[:, rows]) * moves.data
        future = np.array([np.bincount(rows, own, len(cells)) for own in rises]) - board.endings.ravel()[cells] * here
        rewards = board.rewards.reshape(-1, len(here))[cells] - board.origins
        return rewards.T + board.discount * future - (1 - board.discount) * here

    def _effects(self, moves: sparse.csr_array) -> sparse.csr_array:
        board, blocks = self._board, []
        shape, each = (moves.shape[0], len(board.values)), np.arange(moves.shape[0] + 1)
        for own, here in zip(board.slots, self._slots.T, strict=True):
            onward = sparse.csr_array((board.discount * moves.data, own[moves.indices], moves.indptr), shape)
            staying = np.ones(shape[0]), np.repeat(here, self.legal_cells.shape[1]), each
            blocks.append(onward - sparse.csr_array(staying, shape))
        return sparse.vstack(blocks, format="csr")

    def _reach(self, component: Component, touched: Ints) -> Floats:
        from scipy.sparse.linalg import splu

        if not (fixed := ~np.isin(component.slots, self._unknowns)).any():
            return (touched[:, None] == self._unknowns) * 1.0
        onward = sparse.diags_array(self._board.discount * fixed) @ as_matrix(component.chain().rows)
        factors = splu((sparse.eye_array(len(fixed)) - onward).tocsc())
        order = np.argsort(component.slots)
        wanted = order[np.searchsorted(component.slots, touched, sorter=order)]
        chunks = np.array_split(self._unknowns, 1 + len(self._unknowns) // _CHUNK)
        return np.hstack([factors.solve((component.slots[:, None] == chunk) * 1.0)[wanted] for chunk in chunks])


def _joint(combine: np.ufunc, tables: list[np.ndarray]) -> np.ndarray:
    """[T, C]: the players' [T, Ai] tables, combined for each joint action."""
    return functools.reduce(lambda one, other: combine(one[:, :, None], other[:, None]).reshape(len(one), -1), tables)


def _scales(advantages: Floats, temperature: float, shared: bool) -> Floats:
    """[n]: the usual size of each player's advantages, which a few fines do not move."""
    sizes = [own[own > 1e-14 * own.max()] for own in np.abs(advantages)]
    scales = np.array([np.median(own) if len(own) else temperature or 1.0 for own in sizes])
    return np.full(len(scales), max(np.exp(np.log(scales).mean()), temperature)) if temperature or shared else scales
