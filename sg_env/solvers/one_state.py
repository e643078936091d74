"""Quick searches for an equilibrium of one state's game, the other states' values being fixed. Each may fail."""

from typing import NamedTuple

import numpy as np

from sg_core.arrays import Floats, Ints
from sg_core.jit import rare
from sg_core.regularisers import smooth_best_response
from sg_env.solvers.board import ADVANTAGE, Board, appraise, largest, leader, mean, move_towards, spread
from sg_env.solvers.problem import ROUNDING

_MAX_UNKNOWNS = 200
_NEWTON_STEPS = 12
_GUESSES = 60  # at the actions that a mixed equilibrium plays
_FICTITIOUS_ROUNDS = 40
_SMOOTH_ROUNDS = 200
_TRIMS = (0.0, 0.02, 0.1, 0.3, 1.0)  # shares of the likeliest action's chance, below which an action may be a slip


class Search(NamedTuple):
    shares: Floats  # [n, A]: the strategies from which actions are guessed
    unknowns: Ints  # [2, U]: the player and the action of each; action -1 stands for the player's value
    system: Floats  # [U, U + 1]: Newton's matrix, and the residuals after it


def new_search(board: Board) -> Search:
    players, actions = len(board.slots), board.legal.shape[1]
    size = min(players * (actions + 1), _MAX_UNKNOWNS)
    return Search(np.empty((players, actions)), np.empty((2, size), np.int64), np.empty((size, size + 1)))


@rare
def take_turns(board: Board, state: int) -> bool:
    """Players take turns at pure best replies. Returns whether they came to rest."""
    players, content = len(board.slots), 0
    for turn in range(players * (board.legal.shape[1] + 3)):
        slot, reply = board.slots[turn % players, state], appraise(board, state, turn % players)[1]
        if reply < 0 and turn < players:  # a mixture that ties with its parts gives way to the likeliest of them
            reply = largest(board.chances[slot])
        content = content + 1 if reply < 0 else 0
        if content == players:
            return True
        if reply >= 0:
            move_towards(board, slot, reply, 1.0)
    return False


@rare
def mix(board: Board, search: Search, state: int) -> bool:
    """Guess which actions are played from their shares in fictitious play. If no guess holds, leave those shares."""
    players, actions = search.shares.shape
    for turn in range(players * _FICTITIOUS_ROUNDS):
        appraise(board, state, turn % players)
        slot = board.slots[turn % players, state]
        move_towards(board, slot, largest(board.payoffs[ADVANTAGE]), 2 / (3 + turn // players))
    _keep_shares(board, search, state)
    luck, odds = 0.5, board.payoffs[ADVANTAGE]
    for guess in range(_GUESSES):  # later guesses hold more actions, and owe more to luck
        for player in range(players):
            slot = board.slots[player, state]
            for action in range(actions):
                luck = (luck * 997 + 0.6180339887) % 1
                odds[action] = (search.shares[player, action] + guess * 0.002) * (1 + guess * luck**3)
                odds[action] *= board.legal[slot, action]
                board.chances[slot, action] = 0.0
            fewer = players > 2 and luck < guess / 150  # two players mix over equally many actions; more need not
            for _ in range(2 + guess % min(actions - 1, 2 + guess // 6) - fewer):
                action = largest(odds)
                if odds[action]:
                    board.chances[slot, action], odds[action] = search.shares[player, action] + 0.1, 0.0
            _normalise(board.chances[slot])
        if solve_on_support(board, search, state):
            return True
    _trim(board, search, state, 0.0)
    return False


@rare
def nearest(board: Board, search: Search, state: int) -> bool:
    """The equilibrium nearest to the present strategies, among those that play their likeliest actions."""
    _keep_shares(board, search, state)
    best, least = 0.0, np.inf
    for trim in _TRIMS:
        _trim(board, search, state, trim)
        if solve_on_support(board, search, state):
            distance = 0.0
            for player in range(len(board.slots)):
                for action in range(board.legal.shape[1]):
                    distance += abs(board.chances[board.slots[player, state], action] - search.shares[player, action])
            if distance < least:
                best, least = trim, distance
    _trim(board, search, state, best)
    return least < np.inf and solve_on_support(board, search, state)


@rare
def reply_smoothly(board: Board, state: int) -> bool:
    """Players take turns at steps towards their smooth best replies, shorter while the distance does not fall."""
    step, previous, reply = 1.0, np.inf, board.payoffs[ADVANTAGE]
    for _ in range(_SMOOTH_ROUNDS):
        distance = 0.0
        for player in range(len(board.slots)):
            slot = board.slots[player, state]
            appraise(board, state, player)
            smooth_best_response(reply, board.temperature, board.regulariser)
            for action in range(len(reply)):
                distance = max(distance, abs(reply[action] - board.chances[slot, action]))
                board.chances[slot, action] = (1 - step) * board.chances[slot, action] + step * reply[action]
        if distance < 1e-9:
            return True
        step, previous = step if distance < previous else max(step / 2, 0.05), distance
    return False


@rare
def solve_on_support(board: Board, search: Search, state: int) -> bool:
    """Make each player indifferent among the actions that it plays. Is that an equilibrium?"""
    players, actions = search.shares.shape
    size, leaders = 0, 0
    for player in range(players):
        if leader(board, state, player) == player:
            leaders += 1
            for action in range(-1, actions):
                if action < 0 or board.chances[board.slots[player, state], action]:
                    if size == len(search.system):
                        return False
                    search.unknowns[0, size], search.unknowns[1, size] = player, action
                    size += 1
    if size > 2 * leaders and not _equalise(board, search, state, size):
        return False
    for player in range(players):  # noqa: SIM110 (Numba has no `all` of a generator)
        if appraise(board, state, player)[1] >= 0:
            return False
    return True


@rare
def _equalise(board: Board, search: Search, state: int, size: int) -> bool:
    """Newton's method. Returns whether it ended at probabilities; in any case it leaves strategies."""
    system, unknowns = search.system, search.unknowns
    for player in range(len(board.slots)):
        board.values[board.slots[player, state]] = appraise(board, state, player)[0]
    for _ in range(_NEWTON_STEPS):
        _linearise(board, search, state, size)
        _eliminate(system, size)
        length = 0.0
        for index in range(size):
            length += abs(system[index, size]) * (unknowns[1, index] >= 0)
        if not length < 10:
            break
        for index in range(size):
            slot, action = board.slots[unknowns[0, index], state], unknowns[1, index]
            if action < 0:
                board.values[slot] -= system[index, size]
            else:
                board.chances[slot, action] -= system[index, size]
        if length < 1e-9:
            break
    proper = True
    for index in range(size):
        slot, action = board.slots[unknowns[0, index], state], unknowns[1, index]
        if action >= 0 and board.chances[slot, action] < 0:
            proper &= board.chances[slot, action] > -ROUNDING
            board.chances[slot, action] = 0.0
    for player in range(len(board.slots)):
        _normalise(board.chances[board.slots[player, state]])
    return proper


@rare
def _linearise(board: Board, search: Search, state: int, size: int) -> None:
    """A value's row says that the player's chances sum to 1, and an action's that its advantage is 0."""
    system, unknowns = search.system, search.unknowns
    for row in range(size):
        player, action = unknowns[0, row], unknowns[1, row]
        slot = board.slots[player, state]
        for column in range(size):
            system[row, column] = action < 0 and unknowns[0, column] == player and unknowns[1, column] >= 0
        if action < 0:
            system[row, size] = -1.0
            for each in range(board.legal.shape[1]):
                system[row, size] += board.chances[slot, each]
            continue
        offset, value = board.offsets[player, action], board.values[slot]
        for other in range(len(board.slots)):
            count, first = spread(board, state, player, other), leader(board, state, other)
            for column in range(size):
                if unknowns[0, column] == first and (unknowns[1, column] < 0) == (other == player):
                    shift = 0 if other == player else board.offsets[other, unknowns[1, column]]
                    gain, leaving, _ = mean(board, state, player, offset + shift, count)
                    if other == player:
                        system[row, column], system[row, size] = -leaving, gain - value * leaving
                    else:
                        system[row, column] += gain - value * leaving


@rare
def _eliminate(system: Floats, size: int) -> None:
    """Gauss-Jordan elimination, which leaves the solution in column `size`. A singular system leaves no finite one."""
    for pivot in range(size):
        best = pivot
        for row in range(pivot, size):
            if abs(system[row, pivot]) > abs(system[best, pivot]):
                best = row
        lead = system[best, pivot]
        for column in range(pivot, size + 1):
            entry = system[best, column]
            system[best, column] = system[pivot, column]
            system[pivot, column] = entry / lead
        for row in range(size):
            factor = system[row, pivot] * (row != pivot)
            for column in range(pivot, size + 1):
                system[row, column] -= factor * system[pivot, column]


@rare
def _keep_shares(board: Board, search: Search, state: int) -> None:
    for player in range(len(board.slots)):
        for action in range(board.legal.shape[1]):
            search.shares[player, action] = board.chances[board.slots[player, state], action]


@rare
def _trim(board: Board, search: Search, state: int, trim: float) -> None:
    """Play the shares, without the actions that have less than `trim` of the largest."""
    for player in range(len(board.slots)):
        shares, chances = search.shares[player], board.chances[board.slots[player, state]]
        least = trim * shares[largest(shares)]
        for action in range(len(shares)):
            chances[action] = shares[action] * (shares[action] >= least)
        _normalise(chances)


@rare
def _normalise(chances: Floats) -> None:
    total = 0.0
    for chance in chances:
        total += chance
    for action in range(len(chances)):
        chances[action] /= total
