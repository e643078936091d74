"""Figures of runs, experiments and the paper's dynamics.

Each function returns a matplotlib Figure. With `ax=` it draws one panel into your own axes, and returns their figure.
"""

from sg_agents.plot.curves import convergence
from sg_agents.plot.phase import flow, paths
from sg_agents.plot.states import strategies, values
from sg_agents.plot.sweeps import sweep

__all__ = ["convergence", "flow", "paths", "strategies", "sweep", "values"]
