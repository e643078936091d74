"""Firms that pay for a chance to move one step ahead: a quality ladder and a patent race."""

import functools
import itertools

import numpy as np
from scipy import sparse

from sg_core.arrays import Floats
from sg_core.errors import positive_number, real_number, whole_number
from sg_env.game import StochasticGame
from sg_env.labels import distinct_labels
from sg_env.limits import GameError, check_players, check_size


def quality_ladder(
    levels: int = 12,
    efforts: int = 6,
    players: int = 2,
    max_effort: float = 2.0,
    efficiency: float = 3.0,
    depreciation: float = 0.7,
    rung: float = 1.0,
    cost: float = 2.0,
    market: float = 5.0,
    discount: float = 0.925,
) -> StochasticGame:
    """Firms invest to climb a ladder of qualities, and share a logit market (after Pakes and McGuire 1994).

    A state is the firms' levels. An effort x costs x and gains a level with chance e x / (1 + e x), where e is the
    efficiency. With the chance `depreciation` all firms lose a level. A level adds `rung` to a product's appeal, which
    flattens out over the top third of the ladder. Prices are the one-shot equilibrium, at a unit cost of `cost`.
    """
    levels, players = _sizes("levels", levels, efforts, players, outcomes=2)
    grid, success = _efforts(efforts, max_effort, efficiency)
    slip = real_number("depreciation", depreciation, 0, 1, GameError)
    transitions = (1 - slip) * _together(_moves(levels, success, 0, levels - 1), levels, players)
    transitions += slip * _together(_moves(levels, success, -1, levels - 1), levels, players)

    heights = real_number("rung", rung, 0, 100, GameError) * np.arange(levels)
    knee = heights[-1] * 2 / 3
    appeal = np.minimum(heights, knee) + np.log(2 - np.exp(-np.maximum(heights - knee, 0)))
    margins = _every(appeal, players) - real_number("cost", cost, error=GameError)
    profits = real_number("market", market, error=GameError) * _bertrand_profits(margins)
    rewards = profits[:, None, :] - _every(grid, players)
    return _game(rewards, transitions, discount, levels, grid, "quality-ladder")


def patent_race(
    stages: int = 10,
    efforts: int = 6,
    players: int = 2,
    prize: float = 100.0,
    max_effort: float = 2.0,
    efficiency: float = 1.0,
    discount: float = 0.95,
) -> StochasticGame:
    """Effort buys a chance to advance, and the first firm through every stage wins the prize.

    A state is the stages that the firms have passed. An effort x costs x and passes a stage with chance
    e x / (1 + e x), where e is the efficiency. Firms that finish together share the prize.
    """
    stages, players = _sizes("stages", stages, efforts, players, outcomes=1)
    grid, success = _efforts(efforts, max_effort, efficiency)
    transitions = _together(_moves(stages, success, 0, stages), stages, players)

    finishing = (_every(np.arange(float(stages)), players) == stages - 1)[:, None, :] * _every(success, players)
    rewards, ends = np.zeros_like(finishing) - _every(grid, players), 1 - np.prod(1 - finishing, axis=-1)
    prize, last = real_number("prize", prize, error=GameError), ends > 0
    for winners in _every(np.arange(2.0), players)[1:]:
        chances = np.where(winners, finishing[last], 1 - finishing[last]).prod(axis=-1, keepdims=True)
        rewards[last] += prize * chances * winners / winners.sum()
    return _game(rewards, transitions, discount, stages, grid, "patent-race", ends)


def _sizes(name: str, positions: int, efforts: int, players: int, outcomes: int) -> tuple[int, int]:
    positions, efforts = whole_number(name, positions, 1, GameError), whole_number("efforts", efforts, 2, GameError)
    check_players(players := whole_number("players", players, 1, GameError))
    check_size(positions**players, [efforts] * players, outcomes * (2 * positions * efforts) ** players)
    return positions, players


def _efforts(count: int, most: float, efficiency: float) -> tuple[Floats, Floats]:
    """The efforts, and the chance that each succeeds."""
    grid = np.linspace(0, positive_number("max_effort", most, GameError), int(count))
    odds = positive_number("efficiency", efficiency, GameError) * grid
    return grid, odds / (1 + odds)


def _every(options: Floats, players: int) -> Floats:
    """[options ** players, players]: each way to give every player one of the options, in C order."""
    return np.stack(np.meshgrid(*[options] * players, indexing="ij"), axis=-1).reshape(-1, players)


def _moves(positions: int, success: Floats, drift: int, top: int) -> sparse.csr_array:
    """[positions * efforts, positions]: one firm's moves. A move past the last position is left out."""
    rows = np.tile(np.arange(positions * len(success)), 2)
    targets = np.clip(rows // len(success) + drift + (np.arange(len(rows)) >= len(rows) // 2), 0, top)
    chances = np.concatenate([np.tile(1 - success, positions), np.tile(success, positions)])
    return sparse.csr_array((chances, (rows, targets)), shape=(len(rows) // 2, positions + 1))[:, :positions]


def _together(moves: sparse.csr_array, positions: int, players: int) -> sparse.csr_array:
    """[cells, S]: the moves of independent firms."""
    product = functools.reduce(functools.partial(sparse.kron, format="csr"), [moves] * players)
    firm_by_firm = np.arange(product.shape[0]).reshape([positions, moves.shape[0] // positions] * players)
    return product[firm_by_firm.transpose(*range(0, 2 * players, 2), *range(1, 2 * players, 2)).ravel()]


def _bertrand_profits(margins: Floats) -> Floats:
    """[S, n]: profits per customer, given each firm's appeal less its cost. A markup is 1 / (1 - the firm's share)."""
    from scipy.special import logsumexp, wrightomega

    profits, others = np.zeros_like(margins), 1 - np.eye(margins.shape[1])
    for _ in range(200):  # best replies, which rise to the equilibrium
        rivals = np.logaddexp(0, logsumexp((margins - 1 - profits)[:, None, :], axis=-1, b=others))
        profits, previous = wrightomega(margins - 1 - rivals), profits
        if np.abs(profits - previous).max() < 1e-13:
            break
    return profits


def _game(
    rewards: Floats,
    transitions: sparse.csr_array,
    discount: float,
    positions: int,
    efforts: Floats,
    name: str,
    ends: Floats | None = None,
) -> StochasticGame:
    """From rewards [S, joint actions, n]. All firms start at the first position."""
    states, _, players = rewards.shape
    shape = (states, *[len(efforts)] * players)
    return StochasticGame(
        rewards.reshape(*shape, players),
        transitions,
        discount,
        termination=None if ends is None else ends.reshape(shape),
        initial=np.arange(states) == 0,
        states=itertools.product(range(positions), repeat=players),
        actions=[efforts.tolist()] * players,
        action_labels=[distinct_labels(f"{effort:.4g}" for effort in efforts)] * players,
        name=name,
    )
