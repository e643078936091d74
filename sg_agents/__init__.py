"""Independent learners for stochastic games, and the loops that run them."""

from sg_agents.agent import Agent, AgentError, Seat
from sg_agents.agent_files import load_agent, save_agent
from sg_agents.contract import check_agent
from sg_agents.dynamics.integration import mbrd, sbrd
from sg_agents.experiments.api import compare, report, summarise, sweep
from sg_agents.learners import LEARNERS
from sg_agents.learners.learner import compiled
from sg_agents.policy_files import load_policy, save_policy
from sg_agents.runner.for_env import for_env
from sg_agents.runner.history import model_errors
from sg_agents.runner.run import run
from sg_agents.runner.training import Run, train
from sg_agents.specs import spec
from sg_core.classes import CompileError
