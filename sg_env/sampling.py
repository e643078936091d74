"""The one implementation of "draw a step", shared by every environment and the compiled loop.

Outcomes come from Walker's alias tables, so a draw costs the same however many successors a cell has. The outcome
`sampler.end`, which is the number of states, means that the game has ended. A number k past it stands for one of
`game.outcomes`: the k-th column from the last then holds its successor in `below` and its row of rewards in `above`.
"""

from typing import Any, Literal, NamedTuple, TypeAlias, get_args
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sg_core.arrays import Floats, Records
from sg_core.chains import Rows
from sg_core.errors import unknown
from sg_core.jit import hot, kernel
from sg_core.streams import Stream, bits, new_stream, seed_sequence, split
from sg_env.game import StochasticGame
from sg_env.inputs import frozen
from sg_env.limits import GameError
from sg_env.noise import NoiseLike, NoiseTable, draw_noise, noise_table
from sg_env.outcomes import Outcomes

Starts: TypeAlias = Literal["initial", "anywhere"]

_COLUMN = np.dtype((np.record, [("threshold", np.uint64), ("below", np.uint32), ("above", np.uint32)]))
_Tables: TypeAlias = tuple[Floats, NDArray[np.uint32], Records]
_TABLES: WeakKeyDictionary[StochasticGame, dict[str, _Tables]] = WeakKeyDictionary()


class Sampler(NamedTuple):
    """A game and its noise, ready for kernels. It holds no random state."""

    end: int
    action_counts: NDArray[np.uint64]
    rewards: Floats  # [cells + the game's outcomes, n]
    starts: NDArray[np.uint32]  # each cell's first column; one more row holds the distribution of starts
    columns: Records
    noise: NoiseTable


def make_sampler(game: StochasticGame, noise: NoiseLike = 0.0, starts: Starts = "initial") -> Sampler:
    """Episodes start as the game says, or with `starts="anywhere"` in a uniformly drawn reachable state."""
    table, initial, tables = noise_table(game, noise), start_chances(game, starts), _TABLES.setdefault(game, {})
    if starts not in tables:
        tables[starts] = _tables(game, initial.copy())
    return Sampler(game.num_states, np.array(game.action_counts, np.uint64), *tables[starts], table)


def _tables(game: StochasticGame, initial: Floats) -> _Tables:
    rewards, rows, ends = game.rewards.reshape(game.num_cells, -1), game.rows, game.termination.ravel()
    paid = np.zeros(0, _COLUMN)
    if outcomes := game.outcomes:
        paid = np.zeros(len(outcomes.cells), _COLUMN)
        paid["below"], paid["above"] = outcomes.successors, game.num_cells + np.arange(len(paid))
        rewards = frozen(np.concatenate([rewards, outcomes.rewards]))
        rows, ends = _rows_with_outcomes(game, outcomes)
    columns = np.empty(len(rows.chances) + np.count_nonzero(ends) + np.count_nonzero(initial) + len(paid), _COLUMN)
    columns[len(columns) - len(paid) :] = paid[::-1]
    return rewards, _fill_alias_tables(rows, ends, initial, game.num_states + 1 + len(paid), columns), columns


def _rows_with_outcomes(game: StochasticGame, outcomes: Outcomes) -> tuple[Rows, Floats]:
    """The transitions and ends, with each cell that has outcomes leading to their numbers instead."""
    totals, count = np.bincount(outcomes.cells, outcomes.chances, game.num_cells), len(outcomes.cells)
    entries = outcomes.chances / totals[outcomes.cells], (outcomes.cells, 1 + np.arange(count))
    others = sparse.diags_array(1.0 * (totals == 0)) @ game.transitions
    matrix = sparse.hstack([others, sparse.csr_array(entries, shape=(game.num_cells, 1 + count))], format="csr")
    matrix.sort_indices()
    parts = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data
    return Rows(*map(frozen, parts)), frozen(game.termination.ravel() * (totals == 0))


def start_chances(game: StochasticGame, starts: Starts) -> Floats:
    """[S]: the distribution of an episode's first state."""
    if starts not in get_args(Starts):
        raise GameError(unknown("starts", starts, get_args(Starts)))
    return game.initial if starts == "initial" else game.reachable / game.reachable.sum()


def env_stream(seed: int | None) -> Stream:
    """The environment's stream for a seed. Agents take other keys of the same seed."""
    return new_stream(seed_sequence(seed, 0))


@hot
def draw_start(sampler: Sampler, stream: Stream) -> int:
    """The first state of an episode."""
    return _draw_outcome(sampler, stream, np.uint64(len(sampler.starts) - 2))


@hot
def draw_step(sampler: Sampler, stream: Stream, state: int, actions: Any, rewards: Floats) -> int:
    """Write the noisy rewards and return the outcome. `actions` is a tuple or array of legal actions, unchecked."""
    cell = np.uint64(state)
    for player in range(len(actions)):
        cell = cell * sampler.action_counts[player] + np.uint64(actions[player])
    outcome, row = _draw_outcome(sampler, stream, cell), cell
    if outcome > sampler.end:
        paid = sampler.columns[np.uint64(len(sampler.columns) + sampler.end - outcome)]
        outcome, row = int(np.int64(paid.below)), np.uint64(paid.above)
    noise, draw = sampler.noise, 0.0
    for player in range(len(actions)):
        if player == 0 or not noise.shared:
            draw = draw_noise(noise, stream)
        rewards[player] = sampler.rewards[row, player] + noise.scales[cell * noise.cell_stride, player] * draw
    return outcome


@hot
def _draw_outcome(sampler: Sampler, stream: Stream, row: np.uint64) -> int:
    start = sampler.starts[row]
    offset, fraction = split(bits(stream), sampler.starts[row + np.uint64(1)] - start)
    column = sampler.columns[start + offset]
    below, above = np.int64(column.below), np.int64(column.above)
    return int(above ^ ((above ^ below) & -np.int64(fraction < column.threshold)))  # a branch here would mispredict


@kernel
def _fill_alias_tables(rows: Rows, ends: Floats, initial: Floats, width: int, columns: Records) -> NDArray[np.uint32]:
    cells, states = len(ends), len(initial)
    starts = np.zeros(cells + 2, np.uint32)
    outcomes, chances = np.empty(width, np.uint32), np.empty(width)
    work = np.empty(width, np.int64)
    for cell in range(cells + 1):
        count = 0
        if cell == cells:
            for state in range(states):
                outcomes[count], chances[count] = state, initial[state]
                count += initial[state] > 0
        else:
            for entry in range(rows.starts[cell], rows.starts[cell + 1]):
                outcomes[count], chances[count] = rows.successors[entry], rows.chances[entry]
                count += 1
            outcomes[count], chances[count] = states, ends[cell]
            count += ends[cell] > 0
        starts[cell + 1] = starts[cell] + count
        _fill_row(columns[starts[cell] : starts[cell + 1]], outcomes, chances, work)
    return starts


@hot
def _fill_row(columns: Records, outcomes: NDArray[np.uint32], chances: Floats, work: NDArray[np.int64]) -> None:
    """Vose's method. `work` holds the columns that are short of a fair share from its left, the rest from its right."""
    count = len(columns)
    short, tall = 0, count
    for index in range(count):
        columns[index].threshold = 0
        columns[index].below = columns[index].above = outcomes[index]
        chances[index] *= count
        if chances[index] < 1:
            work[short] = index
            short += 1
        else:
            tall -= 1
            work[tall] = index
    while short > 0 and tall < count:
        taker, giver = work[short - 1], work[tall]
        columns[taker].threshold = np.uint64(chances[taker] * 2.0**64)
        columns[taker].above = outcomes[giver]
        chances[giver] = (chances[giver] + chances[taker]) - 1
        if chances[giver] < 1:
            work[short - 1] = giver
            tall += 1
        else:
            short -= 1
