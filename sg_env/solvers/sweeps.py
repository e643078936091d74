"""Passes over a set of states, with the values of the others held fixed: the cheap ways to an equilibrium."""

import numpy as np

from sg_core.arrays import Bools, Floats, Ints
from sg_core.chains import Rows
from sg_core.jit import kernel
from sg_core.regularisers import smooth_best_response
from sg_env.solvers import one_state
from sg_env.solvers.board import (
    ADVANTAGE,
    GAIN,
    Board,
    appraise,
    bonus,
    enter,
    largest,
    leader,
    move_towards,
    spread,
)
from sg_env.solvers.one_state import Search
from sg_env.solvers.problem import ROUNDING

AFRESH, ONWARDS, NEARBY = range(3)  # the strategies are a guess at the others; a past solution; near to a solution
NEGLIGIBLE = 1e-18  # a smooth best reply's chance that changes no value

_FORGOTTEN = 0.005  # a damped strategy drops an action whose chance has faded to this


@kernel
def solve_states(board: Board, search: Search, states: Ints, manner: int, step: float, halt: bool) -> tuple[int, float]:
    """Give each state in turn an equilibrium of its own game, and move its values a step towards that one's.

    Returns how many were solved, and the farthest that a value had to go, as a share of its player's largest value.
    With `halt`, it stops at the first state that is not solved.
    """
    players, solved = len(board.slots), 0
    before, moves, sizes = np.empty(players), np.empty(players), np.empty(players)
    for player in range(players):
        moves[player], sizes[player] = 0.0, 1e-300
    for state in states:
        enter(board)
        for player in range(players):
            before[player] = board.values[board.slots[player, state]]
        if board.temperature:
            found = one_state.reply_smoothly(board, state)
        else:
            found = manner == ONWARDS and one_state.solve_on_support(board, search, state)
            found = found or (manner == NEARBY and one_state.nearest(board, search, state))
            found = found or one_state.take_turns(board, state) or one_state.mix(board, search, state)
        for player in range(players):
            value = appraise(board, state, player)[0]
            board.values[board.slots[player, state]] = step * value + (1 - step) * before[player]
            moves[player] = max(moves[player], abs(value - before[player]))
            sizes[player] = max(sizes[player], abs(value))
        if halt and not found:
            break
        solved += found
    move = 0.0
    for player in range(players):
        move = max(move, moves[player] / sizes[player])
    return solved, move


@kernel
def reply_together(board: Board, states: Ints, replies: Ints, step: float, rounds: int) -> int:
    """Rounds in which all slots at once move a step towards a best reply, and take its value.

    This keeps whatever is alike in the game alike in the play. `replies` [slots] holds the last ones, -1 at first.
    Returns how many changed in the last round.
    """
    (_, width, players), payoffs, changes = board.rewards.shape, board.payoffs[GAIN], 0
    rows, rewards = board.rows, board.rewards.reshape(-1, players)
    best, choices = np.empty((len(states), players)), np.empty((len(states), players), np.int64)
    for _ in range(rounds):
        for player in range(players):
            slots, offsets, origin = board.slots[player], board.offsets[player], board.origins[player]
            for index, state in enumerate(states):
                slot, count = board.slots[player, state], spread(board, state, player, player)
                for action in range(len(payoffs)):
                    total = 0.0 if board.legal[slot, action] else -np.inf
                    for each in range(count if board.legal[slot, action] else 0):
                        cell = board.cells[each] + offsets[action]
                        row, future = np.uint64(state * width + cell), 0.0
                        for entry in range(rows.starts[row], rows.starts[row + np.uint64(1)]):
                            future += rows.chances[entry] * board.values[slots[rows.successors[entry]]]
                        total += board.weights[each] * (rewards[row, player] - origin + board.discount * future)
                    payoffs[action] = total
                choice, last = largest(payoffs), replies[slot]
                top = best[index, player] = payoffs[choice]
                choices[index, player] = last if last >= 0 and top - payoffs[last] <= ROUNDING * abs(top) else choice
        changes = 0
        for index, state in enumerate(states):
            for player in range(players):
                slot, choice = board.slots[player, state], choices[index, player]
                if leader(board, state, player) == player:
                    move_towards(board, slot, choice, step)
                    for action in range(len(payoffs)):
                        if board.chances[slot, action] < min(_FORGOTTEN, step / 3) and action != choice:
                            board.chances[slot, choice] += board.chances[slot, action]
                            board.chances[slot, action] = 0.0
                    changes += choice != replies[slot]
                    replies[slot], board.values[slot] = choice, best[index, player]
    return changes


@kernel
def allow_better(board: Board, states: Ints, allowed: Bools) -> int:
    """Add to `allowed` [slots, A] the replies that beat the present play, and return how many were not there yet."""
    added, advantages = 0, board.payoffs[ADVANTAGE]
    for state in states:
        enter(board)
        for player in range(len(board.slots)):
            slot, best = board.slots[player, state], appraise(board, state, player)[1]
            least = advantages[best] / 4 if best >= 0 else np.inf  # those that gain nearly as much come in too
            if board.temperature:
                smooth_best_response(advantages, board.temperature, board.regulariser)
                least = NEGLIGIBLE
            for action in range(len(advantages)):
                if advantages[action] > least:
                    added += not allowed[slot, action]
                    allowed[slot, action] = True
    return added


@kernel
def chain(board: Board, states: Ints, places: Ints, count: int, entries: int) -> tuple[Rows, Floats]:
    """The present play as a Markov chain on the states' `count` slots, with its rewards and chances of ending.

    `places` [slots] numbers those slots state by state, and is -1 for the others, whose values count as rewards.
    `entries` is at least the number of transitions that the states have.
    """
    players, rows, size = len(board.slots), board.rows, 0
    starts, terms = np.empty(count + 1, np.uint32), np.empty((2, count))
    successors, chances = np.empty(players * entries, np.uint32), np.empty(players * entries)
    starts[0] = 0
    for state in states:
        cells = spread(board, state, players, players)
        for player in range(players):
            if leader(board, state, player) != player:
                continue
            reward, ending = bonus(board, state, player, 1.0), 0.0
            for index in range(cells):
                cell, weight = board.cells[index], board.weights[index]
                reward += weight * (board.rewards[state, cell, player] - board.origins[player])
                ending += weight * board.endings[state, cell]
                row = state * len(board.cells) + cell
                for entry in range(rows.starts[row], rows.starts[row + 1]):
                    slot, chance = board.slots[player, rows.successors[entry]], weight * rows.chances[entry]
                    if places[slot] < 0:
                        reward += board.discount * chance * board.values[slot]
                        ending += chance
                    else:
                        successors[size], chances[size] = places[slot], chance
                        size += 1
            place = places[board.slots[player, state]]
            starts[place + 1], terms[0, place], terms[1, place] = size, reward, ending
    return Rows(starts, successors[:size], chances[:size]), terms
