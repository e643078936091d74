"""The `sgplay` command. Each subcommand is a documented dataclass with a `run` method, in a file of its own."""

import io
import sys
from collections.abc import Sequence
from typing import Any

import tyro

from sg_agents.cli.agents import Agents
from sg_agents.cli.compare import Compare
from sg_agents.cli.games import Games
from sg_agents.cli.report import Report
from sg_agents.cli.show import Show
from sg_agents.cli.solve import Equilibria, Solve
from sg_agents.cli.sweep import Sweep
from sg_agents.cli.train import Train
from sg_core import interrupts
from sg_core.errors import InputError

COMMANDS: dict[str, Any] = {
    "train": Train,
    "compare": Compare,
    "sweep": Sweep,
    "report": Report,
    "solve": Solve,
    "equilibria": Equilibria,
    "show": Show,
    "games": Games,
    "agents": Agents,
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand and return the exit status: 2 for a user's mistake, after naming it on stderr."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it has a code page that lacks most letters
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with interrupts.never_lost():
            command = tyro.extras.subcommand_cli_from_dict(
                COMMANDS,
                prog="sgplay",
                description="Learn, solve and inspect finite stochastic games.",
                args=arguments,
                config=(tyro.conf.FlagCreatePairsOff,),
            )
            return command.run() or 0
    except SystemExit as stop:  # tyro has printed the help, or what it could not read
        if stop.code != 2:
            raise
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 1
    except (InputError, OSError) as error:
        print(f"sgplay: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
