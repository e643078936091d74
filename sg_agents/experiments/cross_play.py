"""How trained policies fare against each other."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import sg_env
from sg_agents.experiments.folder import Folder
from sg_agents.experiments.results import groups
from sg_agents.runner.record import Run
from sg_core.arrays import Floats, Policy
from sg_core.errors import InputError, whole_number
from sg_env.game import StochasticGame
from sg_env.loading import GameLike
from sg_env.policies import checked_policy

if TYPE_CHECKING:
    import pandas as pd


def cross_play(
    trained: str | os.PathLike[str] | Mapping[str, Any], game: GameLike | None = None, player: int = 0
) -> "pd.DataFrame":
    """One player's exact value from the start, when it plays as the row learned to and the others as the column did.

    Args:
        trained: an experiment's folder; or a dict that gives, by name, a run, a list of runs or a policy.
        game: needed if the dict holds no run.
        player: whose policy comes from the row, and whose value is shown.

    With several seeds, each run meets the next seed's and the values are averaged, so the diagonal too shows partners
    that never met. A folder with several games or noises gives a block of rows for each.
    """
    import pandas as pd

    def table(game: StochasticGame, policies: Mapping[str, Sequence[Policy]]) -> pd.DataFrame:
        if whole_number("player", player, 0) >= game.num_players:
            raise InputError(f"{game.name} has players 0 to {game.num_players - 1}, not {player}.")
        rows, columns = pd.Index(policies, name="agents"), pd.Index(policies, name="against")
        return pd.DataFrame(_values(game, list(policies.values()), int(player)), rows, columns)

    if isinstance(trained, Mapping):
        return table(*_given(trained, game))
    if not isinstance(trained, str | os.PathLike):
        raise InputError("cross_play takes an experiment's folder, as given to out=, or a dict of runs by name.")
    tables = {key: table(played, policies) for key, played, policies in _stored(Folder(trained)) if policies}
    if not tables:
        raise InputError(f"{trained} holds no evaluated run yet; go on with --resume.")
    return pd.concat(tables, names=["game", "noise"]) if len(tables) > 1 else next(iter(tables.values()))


def _values(game: StochasticGame, entrants: Sequence[Sequence[Policy]], player: int) -> Floats:
    def value(own: Policy, others: Policy) -> float:
        return sg_env.evaluate(game, [*others[:player], own[player], *others[player + 1 :]])[player] @ game.initial

    def mean(rows: Sequence[Policy], columns: Sequence[Policy]) -> float:
        meetings = range(max(len(rows), len(columns)))
        return float(np.mean([value(rows[k % len(rows)], columns[(k + 1) % len(columns)]) for k in meetings]))

    return np.array([[mean(rows, columns) for columns in entrants] for rows in entrants])


def _given(trained: Mapping[str, Any], game: GameLike | None) -> tuple[StochasticGame, dict[str, list[Policy]]]:
    def is_runs(entry: Any) -> bool:
        return isinstance(entry, list | tuple) and bool(entry) and all(isinstance(each, Run) for each in entry)

    listed = {name: entry if is_runs(entry) else [entry] for name, entry in trained.items()}
    games = {each.game.fingerprint: each.game for entry in listed.values() for each in entry if isinstance(each, Run)}
    if game is None and len(games) != 1:
        raise InputError(f"The runs are of {len(games)} games; say with game= in which one they are to meet.")
    played = sg_env.load(games.popitem()[1] if game is None else game)
    return played, {
        name: [checked_policy(played, each.policy if isinstance(each, Run) else each) for each in entry]
        for name, entry in listed.items()
    }


def _stored(folder: Folder) -> Iterator[tuple[tuple[str, str], StochasticGame, dict[str, list[Policy]]]]:
    for (number, label, noise), rivals in itertools.groupby(groups(folder.read_settings()), lambda group: group[:3]):
        policies = {
            group.agents: found
            for group in rivals
            if (found := [result.policy for index in group.runs if (result := folder.read_result(index))])
        }
        yield (label, noise), folder.read_game(number), policies
