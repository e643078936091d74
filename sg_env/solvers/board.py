"""A game and its present play as the general-sum kernels read them, and what an action is worth in one state.

A joint action has a gain, which is its reward plus the discounted values of the other states that follow, and a rate of
leaving, 1 - discount * the chance of staying. A value is the mean gain over the mean rate of leaving, so a state's
returns to itself are summed exactly. An action's advantage is its gain less the value times its rate of leaving.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sg_core.arrays import Bools, Floats, Ints
from sg_core.chains import Rows
from sg_core.jit import hot, rare
from sg_core.regularisers import entropy
from sg_env.solvers.evaluation import reward_origins
from sg_env.solvers.problem import Problem
from sg_env.solvers.seats import Seats

GAIN, LEAVING, ADVANTAGE = range(3)
VISIT = 8  # listing a player's joint actions costs as much as this many more of them

_NOISE = 2e-15  # of the terms in an advantage


class Board(NamedTuple):
    rewards: Floats  # [S, C, n], for C joint actions
    origins: Floats  # [n]: taken off the rewards, to keep their digits
    rows: Rows
    endings: Floats  # [S, C]
    discount: float
    temperature: float
    regulariser: int
    coupling: float
    offsets: Ints  # [n, A]: what each action adds to the number of a joint action
    slots: Ints  # [n, S]; see Seats
    legal: Bools  # [slots, A], for the most actions A that any player has
    chances: Floats  # [slots, A]
    values: Floats  # [slots], plain sums
    tally: Ints  # [1]: the joint actions listed so far, as a measure of work
    # What follows is room to work in, for the state that was last entered.
    known: Ints  # [n * C + 1]: the visit at which each gain was computed; last, the present visit
    gains: Floats  # [n + 1, C]; last, the rates of leaving
    cells: Ints  # [C]: what some of the players may play together,
    weights: Floats  # [C]: and with what chances
    payoffs: Floats  # [3, A]: one player's gains, rates of leaving and advantages, by action


def new_board(problem: Problem, seats: Seats, masks: Sequence[Bools]) -> Board:
    """Only the actions in the masks are legal. Play is the problem's start, or else uniform."""
    game, legal = problem.game, seats.by_slot(masks) > 0
    states, players, counts = game.num_states, game.num_players, game.action_counts
    cells, offsets = game.num_cells // states, np.zeros((players, max(counts)), np.int64)
    for player, order in enumerate(seats.orders):
        offsets[player, : len(order)] = order * math.prod(counts[player + 1 :])
    chances = seats.by_slot(problem.start) * legal if problem.start else legal * 1.0
    chances += legal * ~chances.any(axis=1, keepdims=True)
    return Board(
        game.rewards.reshape(states, cells, players),
        reward_origins(game),
        game.rows,
        game.termination.reshape(states, cells),
        game.discount,
        *problem.smoothing,
        offsets,
        seats.slots.astype(np.uint32),  # which spares Numba a sign check
        legal,
        chances / chances.sum(axis=1, keepdims=True),
        np.zeros(len(legal)),
        np.zeros(1, np.int64),
        np.zeros(players * cells + 1, np.int64),
        np.empty((players + 1, cells)),
        np.empty(cells, np.int64),
        np.empty(cells),
        np.empty((3, max(counts))),
    )


@hot
def enter(board: Board) -> None:
    """Forget the gains, on coming to another state."""
    board.known[-1] += 1


@hot
def leader(board: Board, state: int, player: int) -> int:
    """The first of the players who share this one's slot."""
    first = 0
    while board.slots[first, state] != board.slots[player, state]:
        first += 1
    return first


@hot
def spread(board: Board, state: int, player: int, other: int) -> int:
    """List what all but these two players may play together, and return how many joint actions that is."""
    cells, weights = board.cells, board.weights
    count, cells[0], weights[0] = 1, 0, 1.0
    for each in range(len(board.slots)):
        if each != player and each != other:
            slot, size, first = board.slots[each, state], count, -1
            for action in range(board.legal.shape[1]):
                if board.chances[slot, action] and first < 0:
                    first = action
                elif board.chances[slot, action]:
                    for index in range(size):
                        cells[count] = cells[index] + board.offsets[each, action]
                        weights[count] = weights[index] * board.chances[slot, action]
                        count += 1
            for index in range(size):
                cells[index] += board.offsets[each, first]
                weights[index] *= board.chances[slot, first]
    board.tally[0] += count + VISIT
    return count


@hot
def mean(board: Board, state: int, player: int, offset: int, count: int) -> tuple[float, float, float]:
    """The mean gain, rate of leaving and size of the terms, over the listed joint actions moved by an offset."""
    gain, leaving, size = 0.0, 0.0, 0.0
    rows, width, players = board.rows, len(board.cells), len(board.slots)
    for index in range(count):
        cell, weight = board.cells[index] + offset, board.weights[index]
        reward = board.rewards[state, cell, player] - board.origins[player]
        if board.known[player * width + cell] != board.known[-1]:
            future, away, row = 0.0, board.endings[state, cell], state * width + cell
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                if rows.successors[entry] != state:
                    future += rows.chances[entry] * board.values[board.slots[player, rows.successors[entry]]]
                    away += rows.chances[entry]
            board.known[player * width + cell] = board.known[-1]
            board.gains[player, cell] = reward + board.discount * future
            board.gains[players, cell] = 1 - board.discount + board.discount * away
        gain += weight * board.gains[player, cell]
        leaving += weight * board.gains[players, cell]
        size += weight * (abs(board.gains[player, cell]) + abs(reward))
    return gain, leaving, size


@rare
def bonus(board: Board, state: int, player: int, own: float) -> float:
    """What the regulariser pays a player for a step, with this weight on its own strategy."""
    total = 0.0
    for each in range(len(board.slots) if board.temperature else 0):
        weight = own if each == player else board.coupling
        total += weight * entropy(board.chances[board.slots[each, state]], board.regulariser)
    return board.temperature * total


@rare
def appraise(board: Board, state: int, player: int) -> tuple[float, int]:
    """Fill in the player's payoffs. Returns its value, and its best reply, or -1 if that gains only rounding."""
    slot, count, payoffs = board.slots[player, state], spread(board, state, player, player), board.payoffs
    gain, leaving, size, from_others = 0.0, 0.0, 0.0, 0.0
    if board.temperature:
        from_others = bonus(board, state, player, 0.0)
        gain = bonus(board, state, player, 1.0) - from_others
    for action in range(board.legal.shape[1]):
        payoffs[GAIN, action], payoffs[LEAVING, action] = -np.inf, 1.0
        if board.legal[slot, action]:
            own = mean(board, state, player, board.offsets[player, action], count)
            payoffs[GAIN, action], payoffs[LEAVING, action] = own[0] + from_others, own[1]
            gain += board.chances[slot, action] * payoffs[GAIN, action]
            leaving += board.chances[slot, action] * own[1]
            size += board.chances[slot, action] * own[2]
    value, best, most = gain / leaving, -1, 0.0
    for action in range(board.legal.shape[1]):
        advantage = payoffs[ADVANTAGE, action] = payoffs[GAIN, action] - value * payoffs[LEAVING, action]
        noise = _NOISE * (size * payoffs[LEAVING, action] / leaving + abs(payoffs[GAIN, action]))
        if advantage > noise and advantage > most * payoffs[LEAVING, action]:
            best, most = action, advantage / payoffs[LEAVING, action]
    return value, best


@hot
def move_towards(board: Board, slot: int, action: int, share: float) -> None:
    for each in range(board.legal.shape[1]):
        board.chances[slot, each] = (1 - share) * board.chances[slot, each] + share * (each == action)


@hot
def largest(values: Floats) -> int:
    best = 0
    for index in range(len(values)):
        if values[index] > values[best]:
            best = index
    return best
