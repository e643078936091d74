"""The `sgplay` command. Each subcommand is a documented dataclass with a `run` method, in a file of its own."""

import atexit
import gc
import io
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import tyro

from sg_agents.cli.agents import Agents
from sg_agents.cli.compare import Compare
from sg_agents.cli.experiment import ExperimentCommand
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
_STOPPING: dict[int, Any] = {
    signal.SIGINT: signal.default_int_handler,
    signal.SIGTERM: lambda *_: signal.raise_signal(signal.SIGINT),
}
_COLLECT_AFTER = 50_000  # new objects; at Python's 700, looking for garbage takes a fifth of a short command


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand and return the exit status: 2 for a user's mistake, after naming it on stderr."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it has a code page that lacks most letters
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if arguments is None:  # the process is ours, and nearly all that it builds is libraries, which are never garbage
        gc.freeze()
        gc.set_threshold(_COLLECT_AFTER)
        atexit.register(gc.freeze)
    try:
        command = tyro.extras.subcommand_cli_from_dict(
            COMMANDS,
            prog="sgplay",
            description="Learn, solve and inspect finite stochastic games.",
            args=arguments,
            config=(tyro.conf.FlagCreatePairsOff,),
        )
        with interrupts.never_lost(), ExitStack() as restore:
            if isinstance(command, ExperimentCommand):  # it saves on a batch system's SIGTERM too, or in the background
                for number, handler in _STOPPING.items():
                    restore.callback(signal.signal, number, signal.signal(number, handler))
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
    except KeyboardInterrupt as stop:
        print("Stopped.", *getattr(stop, "__notes__", ()), file=sys.stderr)
        return 130
