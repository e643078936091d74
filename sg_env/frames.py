"""Policies and gaps as tidy, labelled tables, and their first rows for a notebook."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sg_core.arrays import Floats, Ints, Policy
from sg_env.display import SHOWN_ROWS, table_html
from sg_env.game import StochasticGame

if TYPE_CHECKING:
    import pandas as pd


def policy_frame(game: StochasticGame, policy: Policy, values: Floats) -> "pd.DataFrame":
    """A row for each state, player and legal action: its probability, and the player's value in that state."""
    return _policy_rows(game, policy, values, np.arange(game.num_states))


def policy_html(title: str, game: StochasticGame, policy: Policy, values: Floats) -> str:
    """The first rows of `policy_frame`, beginning where play starts."""
    states = np.argsort(game.initial == 0, kind="stable")[:SHOWN_ROWS]
    return table_html(title, _policy_rows(game, policy, values, states), sum(map(np.count_nonzero, game.legal)))


def gains_frame(game: StochasticGame, gains: Floats, values: Floats) -> "pd.DataFrame":
    """A row for each state and player, from [n, S] tables."""
    return _gain_rows(game, gains, values, np.arange(game.num_states))


def gains_html(title: str, game: StochasticGame, gains: Floats, values: Floats) -> str:
    """The rows of `gains_frame` for the reachable states with the largest gains."""
    states = np.lexsort([-gains.max(axis=0), ~game.reachable])[:SHOWN_ROWS]
    return table_html(title, _gain_rows(game, gains, values, states), gains.size)


def picked(labels: Sequence[object], indices: Ints) -> np.ndarray:
    """The labels at these indices, as a column."""
    return np.fromiter(labels, object, len(labels))[indices]


def _policy_rows(game: StochasticGame, policy: Policy, values: Floats, states: Ints) -> "pd.DataFrame":
    import pandas as pd

    rows, actions = np.nonzero(np.hstack([legal[states] for legal in game.legal]))
    players = np.repeat(np.arange(game.num_players), game.action_counts)[actions]
    return pd.DataFrame(
        {
            "state": picked(game.state_labels, states[rows]),
            "player": picked(game.player_labels, players),
            "action": picked(sum(game.action_labels, ()), actions),
            "probability": np.hstack([table[states] for table in policy])[rows, actions],
            "value": values[players, states[rows]],
        }
    )


def _gain_rows(game: StochasticGame, gains: Floats, values: Floats, states: Ints) -> "pd.DataFrame":
    import pandas as pd

    states, players = np.repeat(states, game.num_players), np.tile(np.arange(game.num_players), len(states))
    return pd.DataFrame(
        {
            "state": picked(game.state_labels, states),
            "player": picked(game.player_labels, players),
            "value": values[players, states],
            "gain": gains[players, states],
            "reachable": game.reachable[states],
        }
    )
