"""Finite stochastic games, their environments and their ground truth."""

from sg_core import __version__
from sg_core.errors import InputError
from sg_env.converters.arrays import from_mdp
from sg_env.converters.petting_zoo import from_pettingzoo
from sg_env.converters.toy_text import from_gymnasium
from sg_env.envs.aec import env
from sg_env.envs.parallel import parallel_env
from sg_env.envs.registration import register_catalog
from sg_env.envs.single import gym_env
from sg_env.envs.tabulation import policy_table
from sg_env.envs.vector import vector_env
from sg_env.game import StochasticGame
from sg_env.limits import GameError
from sg_env.loading import GameLike, finite_horizon, load, save, to_dataframe
from sg_env.noise import Noise
from sg_env.outcomes import Outcomes
from sg_env.policies import uniform_policy
from sg_env.repeated import repeated_game
from sg_env.rules import END, from_rules
from sg_env.simulation import simulate
from sg_env.solvers.diagnostics import duality_gap, value_residual
from sg_env.solvers.equilibrium import Solution, SolverError, solve
from sg_env.solvers.evaluation import Gap, evaluate, nash_gap
from sg_env.solvers.long_run import LongRun, long_run
from sg_env.solvers.occupancy import occupancy
from sg_env.solvers.responses import action_values, best_response, correlated_gap
from sg_env.solvers.several import equilibria
from sg_env.structure import Structure, analyse

__all__ = [
    "END",
    "GameError",
    "GameLike",
    "Gap",
    "InputError",
    "LongRun",
    "Noise",
    "Outcomes",
    "Solution",
    "SolverError",
    "StochasticGame",
    "Structure",
    "__version__",
    "action_values",
    "analyse",
    "best_response",
    "correlated_gap",
    "duality_gap",
    "env",
    "equilibria",
    "evaluate",
    "finite_horizon",
    "from_gymnasium",
    "from_mdp",
    "from_pettingzoo",
    "from_rules",
    "gym_env",
    "load",
    "long_run",
    "nash_gap",
    "occupancy",
    "parallel_env",
    "policy_table",
    "repeated_game",
    "save",
    "simulate",
    "solve",
    "to_dataframe",
    "uniform_policy",
    "value_residual",
    "vector_env",
]

register_catalog()
