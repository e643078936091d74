"""Tables for the terminal."""

import numpy as np
from rich.table import Table
from rich.text import Text

from sg_agents.experiments.summary import number
from sg_core.arrays import Floats, Policy
from sg_env.game import StochasticGame
from sg_env.labels import printable
from sg_env.solvers.equilibrium import without_rounding
from sg_env.solvers.occupancy import likeliest_states

_STATES, _PLAYERS, _ACTIONS = 8, 4, 4


def from_start(game: StochasticGame, values: Floats) -> Floats:
    """[n]: the values under the initial distribution."""
    return without_rounding(game, values @ game.initial)


def plain(text: str, style: str = "") -> Text:
    """Labels are the user's: neither markup nor control characters in them may act."""
    return Text(printable(text, keep="\N{NO-BREAK SPACE}"), style)


def text_table(title: str, header: list[str], rows: list[list[str]], caption: str | None = None) -> Table:
    table = Table(title=Text(title, "bold"), caption=caption and Text(caption, "dim"), title_justify="left")
    table.caption_justify = "left"
    for name in header:
        table.add_column(plain(name), overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def strategy_table(game: StochasticGame, policy: Policy, values: Floats) -> Table:
    """Each player's value and likeliest actions, in the states where play spends most time."""
    states, players = likeliest_states(game, policy, _STATES), range(min(game.num_players, _PLAYERS))
    header = ["state", *(name for player in players for name in (game.player_labels[player], "value"))]
    rows, values = [[game.state_labels[state]] for state in states], without_rounding(game, values)
    for row, state in zip(rows, states, strict=True):
        for player in players:
            row += [_strategy(game.action_labels[player], policy[player][state]), number(values[player, state])]
    parts = (len(states), game.num_states, "states"), (len(players), game.num_players, "players")
    shortened = " and ".join(f"{shown} of {total:,} {what}" for shown, total, what in parts if shown < total)
    return text_table("Strategies and their values", header, rows, shortened and f"Showing {shortened}.")


def _strategy(labels: tuple[str, ...], chances: Floats) -> str:
    played = [action for action in np.argsort(-chances, kind="stable") if chances[action] >= 0.0005]
    shown = [f"{labels[action]}:\N{NO-BREAK SPACE}{chances[action]:.3f}" for action in sorted(played[:_ACTIONS])]
    return ", ".join(shown + ["..."] * (len(played) > _ACTIONS))
