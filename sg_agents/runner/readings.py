"""Asking an agent for its policy and values, and checking the answers."""

import numpy as np

from sg_agents.agent import Agent, AgentError
from sg_agents.runner.seating import name_of
from sg_core.arrays import Bools, Floats
from sg_core.distributions import strategy_fault


def read_policy(agent: Agent, player: str, legal: Bools, step: int, method: str = "policy") -> Floats:
    """A copy of the agent's policy, which must be a distribution over the legal actions in every state."""
    given = getattr(agent, method)()
    try:
        table = np.array(given, float)
    except (TypeError, ValueError):
        fault: str | None = "is not a table of numbers"
    else:
        fault = strategy_fault(table, legal)
    if fault:
        raise AgentError(f"At step {step}, the {method} of {name_of(agent)}, as {player}, {fault}.")
    return table


def read_values(agent: Agent, player: str, states: int) -> Floats:
    """[S]: the agent's own estimate of its normalised values; NaN if it has no `values()`."""
    if not callable(method := getattr(agent, "values", None)):
        return np.full(states, np.nan)
    if (values := np.array(method(), float)).shape != (states,):
        raise AgentError(f"values() of {name_of(agent)}, as {player}, has shape {values.shape}, not {(states,)}.")
    return values
