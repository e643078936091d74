"""Independent learners for stochastic games, and the loops that run them. Figures are in `sg_agents.plot`."""

import importlib
import typing

from sg_agents.agent import Agent, AgentError, Seat
from sg_agents.agent_files import load_agent, save_agent
from sg_agents.contract import check_agent
from sg_agents.dynamics.integration import mbrd, sbrd
from sg_agents.experiments.api import compare, sweep
from sg_agents.experiments.cross_play import cross_play
from sg_agents.experiments.summary import summarise
from sg_agents.learners import LEARNERS
from sg_agents.learners.learner import compiled
from sg_agents.policy_files import load_policy, save_policy
from sg_agents.reports import report
from sg_agents.runner.for_env import for_env
from sg_agents.runner.history import model_errors
from sg_agents.runner.record import Run
from sg_agents.runner.run import run
from sg_agents.runner.training import train
from sg_agents.specs import spec
from sg_core import __version__
from sg_core.classes import CompileError
from sg_core.errors import InputError
from sg_env import GameError, SolverError

__all__ = [
    "LEARNERS",
    "Agent",
    "AgentError",
    "CompileError",
    "GameError",
    "InputError",
    "Run",
    "Seat",
    "SolverError",
    "__version__",
    "check_agent",
    "compare",
    "compiled",
    "cross_play",
    "for_env",
    "load_agent",
    "load_policy",
    "mbrd",
    "model_errors",
    "report",
    "run",
    "save_agent",
    "save_policy",
    "sbrd",
    "spec",
    "summarise",
    "sweep",
    "train",
]

if typing.TYPE_CHECKING:
    from sg_agents import plot as plot
else:

    def __getattr__(name):
        """`plot` loads matplotlib, so it is imported when first used."""
        if name != "plot":
            raise AttributeError(f"module 'sg_agents' has no attribute {name!r}")
        return importlib.import_module("sg_agents.plot")
