"""A game from payoff matrices that are played again and again."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from sg_core.errors import whole_number
from sg_env.game import StochasticGame
from sg_env.inputs import numeric_array
from sg_env.labels import distinct_labels
from sg_env.limits import MAX_CELLS, GameError, check_limits, check_size

_MAX_MEMORY = MAX_CELLS.bit_length()  # past this, even two joint actions make too many states


def repeated_game(
    *payoffs: ArrayLike,
    discount: float = 0.9,
    memory: int = 0,
    action_labels: Iterable[Iterable[object]] | None = None,
    player_labels: Iterable[object] | None = None,
    name: str = "game",
    actions: Iterable[Iterable[Any]] | None = None,
) -> StochasticGame:
    """A matrix game repeated for ever.

    Args:
        payoffs: one [A1, ..., An] array for each player. A single matrix is the row player's in a zero-sum game.
        discount: the weight of the next round.
        memory: the state is this many past joint actions, oldest first, in C order. Play starts after a uniformly
            random past. With 0 there is one state.
        action_labels, player_labels, name: text for tables, plots and messages.
        actions: any objects that each player's actions stand for, such as prices. A state is then a tuple of past
            joint actions, each a tuple of those.
    """
    tables = [numeric_array(f"The payoffs of player {player}", table) for player, table in enumerate(payoffs)]
    if len(tables) == 1 and tables[0].ndim == 2:
        tables.append(0.0 - tables[0])
    shapes = [table.shape for table in tables]
    if len(set(shapes)) != 1 or len(counts := shapes[0]) != len(tables) or 0 in counts:
        raise GameError(
            f"The payoffs have shapes {shapes}. Give one array for each player, as in repeated_game(A, B), "
            "all of one shape, with an axis for each player's actions."
        )
    memory = check_repeated_size(counts, memory)
    joint_actions = math.prod(counts)
    stage = StochasticGame(
        np.stack(tables, axis=-1)[None],
        _shifts(1, joint_actions),
        discount,
        action_labels=action_labels,
        player_labels=player_labels,
        name=name,
        actions=actions,
    )
    return _with_memory(stage, memory) if memory else stage


def check_repeated_size(action_counts: Sequence[int], memory: int) -> int:
    """Refuse a repeated game that would be too large, before its payoffs are worked out. Returns the memory."""
    if (memory := whole_number("memory", memory, 0, GameError)) > _MAX_MEMORY:
        raise GameError(f"memory is {memory:,}; the limit is {_MAX_MEMORY}, or less where that makes too many cells.")
    check_limits(1, action_counts)
    joint_actions = math.prod(action_counts)
    check_size(joint_actions**memory, action_counts, joint_actions ** (memory + 1))
    return memory


def _with_memory(stage: StochasticGame, memory: int) -> StochasticGame:
    states = stage.num_cells**memory
    rounds = ["/".join(played) for played in itertools.product(*stage.action_labels)]
    return stage.replace(
        rewards=np.broadcast_to(stage.rewards, (states, *stage.rewards.shape[1:])),
        transitions=_shifts(states, stage.num_cells),
        termination=None,
        initial=None,
        legal=[np.repeat(mask, states, axis=0) for mask in stage.legal],
        states=itertools.product(itertools.product(*stage.actions), repeat=memory),
        state_labels=distinct_labels(map(" > ".join, itertools.product(rounds, repeat=memory))),
    )


def _shifts(states: int, joint_actions: int) -> sparse.csr_array:
    """A cell's index spells its state and then its joint action, so dropping the oldest digit gives the next state."""
    cells = states * joint_actions
    starts = np.arange(cells + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(cells), starts[:-1] % states, starts), shape=(cells, states))
