"""`sgplay show`: what a game is like, before anything is run on it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.console import Console
from rich.table import Table

import sg_env
from sg_agents.cli.display import plain
from sg_agents.cli.one_game import OneGame

_LISTED = 6  # labels shown before "and n more"
_KINDS = {
    "team": "team (all players get the same reward{})",
    "zero-sum": "zero-sum (the two rewards have a constant sum{})",
    "general": "general-sum",
}


@dataclass
class Show(OneGame):
    """Describe a game: its size, kind and rewards, where it can end, and whether the paper's theorems apply."""

    json: bool = False
    """Print one JSON object, with every label."""

    def run(self) -> None:
        facts = _facts(self.load())
        if self.json:
            print(json.dumps(facts))
            return
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold", overflow="fold")
        table.add_column(overflow="fold")
        for row in _rows(facts):
            table.add_row(*map(plain, row))
        Console().print(table)


def _facts(game: sg_env.StochasticGame) -> dict[str, Any]:
    structure = sg_env.analyse(game)

    def labels(states: Any) -> list[str]:
        return [game.state_labels[state] for state in states]

    return {
        "name": game.name,
        "kind": game.kind,
        "unit_scales": game.units.scales,
        "unit_shifts": game.units.shifts,
        "players": game.num_players,
        "states": game.num_states,
        "actions": game.action_counts,
        "cells": game.num_cells,
        "legal_cells": int(game.legal_cells.sum()),
        "transitions": game.transitions.nnz,
        "discount": game.discount,
        "reward_range": game.reward_range,
        "reward_span": game.reward_span,
        "rewards_depend_on_outcome": game.outcomes is not None,
        "can_end": game.can_end,
        "always_ends": game.always_ends,
        "player_labels": game.player_labels,
        "state_labels": game.state_labels,
        "action_labels": game.action_labels,
        "initial_states": labels(game.initial.nonzero()[0]),
        "ending_states": labels(structure.ending),
        "unreachable_states": labels(structure.unreachable),
        "absorbing_states": labels(structure.absorbing),
        "communicating": structure.communicating,
        "ergodic": structure.ergodic,
        "theorems_apply": structure.theorem is not None,
        "theorem": structure.theorem,
        "obstacles": structure.obstacles,
    }


def _rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    def states(key: str, empty: str = "none") -> str:
        if len(facts[key]) == facts["states"]:
            return "every state"
        return _counted(facts[key], "state") if facts[key] else empty

    alike = set(facts["unit_scales"]) == {1} and (facts["kind"] == "zero-sum" or not any(facts["unit_shifts"]))
    units = "" if alike else ", once put in the same units"
    paid = "; some depend on the outcome" * facts["rewards_depend_on_outcome"]
    low, high = facts["reward_range"]
    legal = f", {facts['legal_cells']:,} of them legal" if facts["legal_cells"] < facts["cells"] else ""
    actions = zip(facts["player_labels"], facts["action_labels"], strict=True)
    verdict = f"{facts['theorem']} applies, to mfp-paper and sfp: the game is {facts['kind']} and ergodic"
    return [
        ("Game", facts["name"]),
        ("Kind", "one player (counts as a team)" if facts["players"] == 1 else _KINDS[facts["kind"]].format(units)),
        ("Players", str(facts["players"])),
        *((f"  {player}", _counted(own, "action")) for player, own in actions),
        ("States", _counted(facts["state_labels"], "state")),
        ("Size", f"{facts['cells']:,} (state, joint action) cells{legal}; {facts['transitions']:,} transitions"),
        ("Discount", str(facts["discount"])),
        ("Rewards", f"means from {low:g} to {high:g}, a span of {facts['reward_span']:g}{paid}"),
        ("Starts in", states("initial_states")),
        ("Can end in", states("ending_states", "no state") + "; it ends whatever is played" * facts["always_ends"]),
        ("Unreachable", states("unreachable_states")),
        ("Absorbing", states("absorbing_states")),
        ("Theorems", verdict if facts["theorems_apply"] else f"do not apply: {'; '.join(facts['obstacles'])}"),
    ]


def _counted(labels: Sequence[str], noun: str) -> str:
    more = f" and {len(labels) - _LISTED:,} more" if len(labels) > _LISTED else ""
    listed = ", ".join(label if label and "," not in label else f'"{label}"' for label in labels[:_LISTED])
    return f"{len(labels):,} {noun}{'s' * (len(labels) != 1)}: {listed}{more}"
