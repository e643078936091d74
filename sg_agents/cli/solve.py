"""`sgplay solve` and `sgplay equilibria`: exact equilibria, with their certificates."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro
from rich.console import Console
from rich.text import Text

import sg_env
from sg_agents.cli.display import from_start, plain, strategy_table, text_table
from sg_agents.cli.one_game import OneGame
from sg_agents.experiments.summary import UNITS, number
from sg_agents.policy_files import load_policy, save_policy
from sg_core.arrays import Policy
from sg_core.discounting import value_unit
from sg_core.imports import import_object
from sg_env.solvers.several import is_small_matrix_game

_SHOWN = 5  # equilibria whose strategies are printed


@dataclass
class _Equilibrium(OneGame):
    temperature: float = 0.0
    """The weight of the regulariser, in reward units; 0 gives a Nash equilibrium."""
    regulariser: str = "entropy"
    """entropy or tsallis."""
    coupling: Annotated[float | None, tyro.conf.arg(metavar="FLOAT")] = None
    """The weight of the others' entropies in a player's regulariser; by default -1 if zero-sum, 1 in a team, else 0."""
    tolerance: Annotated[float | None, tyro.conf.arg(metavar="FLOAT")] = None
    """The largest gap to accept; by default 1e-6 of the values and rewards in play. A miss exits with status 1."""
    symmetric: bool = False
    """Players in the same position play alike. How the states mirror is found from the game."""
    mirror: Annotated[str | None, tyro.conf.arg(metavar="MODULE:FUNCTION")] = None
    """As --symmetric, with your function from a state to the state with the players swapped."""
    json: bool = False
    """Print JSON, with whole policies."""

    def run(self) -> int:
        try:
            self._run(self.load())
        except sg_env.SolverError as error:
            print(f"sgplay: {error}", file=sys.stderr)
            return 1
        return 0

    def _run(self, game: sg_env.StochasticGame) -> None:
        raise NotImplementedError

    def _options(self) -> dict[str, Any]:
        symmetric = import_object(self.mirror, sg_env.GameError) if self.mirror else self.symmetric
        names = "temperature", "regulariser", "coupling", "tolerance"
        return {name: getattr(self, name) for name in names} | {"symmetric": symmetric}

    def _facts(self, solution: sg_env.Solution) -> dict[str, Any]:
        game = solution.game
        start = from_start(game, solution.values)
        return {
            "game": game.name,
            "kind": game.kind,
            "discount": game.discount,
            "temperature": self.temperature,
            "regulariser": self.regulariser,
            "iterations": solution.iterations,
            "gap": solution.gap,
            "nash_gap": self._nash_gap(solution),
            "value_from_start": start.tolist(),
            "discounted_value_from_start": (start / value_unit(game.discount)).tolist(),
            "values": solution.values.tolist(),
            "policy": [table.tolist() for table in solution.policy],
            "player_labels": game.player_labels,
            "state_labels": game.state_labels,
            "action_labels": game.action_labels,
        }

    def _nash_gap(self, solution: sg_env.Solution) -> float:
        return sg_env.nash_gap(solution.game, solution.policy).worst if self.temperature else solution.gap


@dataclass
class Solve(_Equilibrium):
    """Compute a Nash equilibrium, or the paper's regularised one, and certify its gap."""

    start: Annotated[Path | None, tyro.conf.arg(metavar="FILE")] = None
    """Look for the equilibrium near this policy, as saved by --out or by `sgplay train`."""
    max_iterations: Annotated[int | None, tyro.conf.arg(metavar="INT")] = None
    """By default 50,000."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="FILE")] = None
    """Save the policy to this .npz file, which the `fixed` agent can play."""

    def _run(self, game: sg_env.StochasticGame) -> None:
        _refuse_other_files(self.out)
        start = load_policy(self.start) if self.start else None
        solution = sg_env.solve(game, max_iterations=self.max_iterations, start=start, **self._options())
        if self.out:
            save_policy(solution.policy, self.out)
        if self.json:
            print(json.dumps(self._facts(solution)))
        else:
            self._show(game, solution)

    def _show(self, game: sg_env.StochasticGame, solution: sg_env.Solution) -> None:
        symmetric = self.symmetric or self.mirror
        what = "Optimal policy" if game.kind == "team" and not symmetric else "Nash equilibrium"
        certificate = f"Certified gap: {solution.gap:.2g}, the most that a player could gain in any state."
        if self.temperature:
            what = f"Regularised equilibrium ({self.regulariser}, temperature {self.temperature:g})"
            nash_gap = number(self._nash_gap(solution))
            certificate += f" It and the values include the regulariser; the Nash gap is {nash_gap}."
        starts = zip(game.player_labels, from_start(game, solution.values), strict=True)
        rows = [[player, number(value), number(value / value_unit(game.discount))] for player, value in starts]
        console = Console()
        console.print(plain(f"{what} of {repr(game)[1:-1]}", "bold"))
        console.print(strategy_table(game, solution.policy, solution.values))
        console.print(text_table("From the start", ["player", "value", "plain discounted sum"], rows))
        console.print(Text(certificate), Text(UNITS, "dim"), sep="\n")


@dataclass
class Equilibria(_Equilibrium):
    """List several equilibria with their values; all of them, for a small matrix game of two players."""

    tries: Annotated[int | None, tyro.conf.arg(metavar="INT")] = None
    """The number of policies from which to search; by default 40, or 300 in a game of one state."""
    seed: int = 0
    """Fixes the random ones among them."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="FOLDER")] = None
    """Save the policies in this folder, as equilibrium-1.npz and so on."""

    def _run(self, game: sg_env.StochasticGame) -> None:
        solutions = sg_env.equilibria(game, tries=self.tries, seed=self.seed, **self._options())
        if self.out:
            _save_all([solution.policy for solution in solutions], self.out.expanduser())
        if self.json:
            print(json.dumps([self._facts(solution) for solution in solutions]))
        else:
            self._show(game, solutions)

    def _show(self, game: sg_env.StochasticGame, solutions: list[sg_env.Solution]) -> None:
        rows = [
            [str(index), *map(number, from_start(game, solution.values)), f"{solution.gap:.2g}"]
            for index, solution in enumerate(solutions, 1)
        ]
        note = "These are what a search found; there may be more."
        if is_small_matrix_game(game) and not self.temperature:
            note = "These are all of them; of a continuum, the corners."
        console = Console()
        console.print(plain(f"Equilibria of {repr(game)[1:-1]}", "bold"))
        for index, solution in enumerate(solutions[:_SHOWN], 1):
            table = strategy_table(game, solution.policy, solution.values)
            table.title = Text(f"Equilibrium {index} of {len(solutions)}", "bold")
            console.print(table)
        console.print(text_table("Values from the start", ["equilibrium", *game.player_labels, "gap"], rows))
        console.print(Text(note), Text(UNITS, "dim"), sep="\n")


def _save_all(policies: list[Policy], folder: Path) -> None:
    paths = [folder / f"equilibrium-{index}.npz" for index in range(1, len(policies) + 1)]
    for path in paths:
        _refuse_other_files(path)
    folder.mkdir(parents=True, exist_ok=True)
    for policy, path in zip(policies, paths, strict=True):
        save_policy(policy, path)


def _refuse_other_files(path: Path | None) -> None:
    """Only a policy may be overwritten."""
    if path and path.expanduser().exists():
        load_policy(path)
