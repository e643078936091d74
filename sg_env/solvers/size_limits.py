"""How large a component the general-sum method takes on, and how much it tries on a larger one before refusing it."""

from sg_env.game import StochasticGame
from sg_env.limits import GameError
from sg_env.solvers.board import VISIT
from sg_env.solvers.components import Component
from sg_env.solvers.subgame import step_work

MAX_STATES = 100_000
MAX_BULK = 1e10  # states times the square of the width
MAX_STEP_WORK = 2e10  # operations in one step along a path
LARGE, MAX_LARGE_STEP_WORK = 1_000, 1.5e9  # with more states paths are long, so dense steps must be cheaper

_FREE_READS = 8e8  # transitions: about a second
_CACHED = 20_000  # states whose values are quick to read in any order


def free_tally(game: StochasticGame) -> float:
    """The board's tally up to which cheap iteration may run on any game; 0 if that is under four passes."""
    actions = max(game.action_counts)
    reads = actions * (1 + game.transitions.nnz / game.num_cells) * min(1 + game.num_states / _CACHED, 4)
    one_pass = game.num_players * (game.num_cells / actions + VISIT * game.num_states)
    return _FREE_READS / reads if 4 * one_pass * reads < _FREE_READS else 0.0


def size_excess(component: Component) -> str | None:
    """In words, the limit that a component is past."""
    states = len(component.states)
    if states > MAX_STATES:
        return f"more than the limit of {MAX_STATES:,}"
    if states**3 > MAX_BULK and (bulk := states * component.width**2) > MAX_BULK:
        return f"a bulk (states x width x width) of {bulk:.2g}; the limit is {MAX_BULK:.2g}"
    return None


def step_excess(component: Component) -> str | None:
    """The same, for a path among its allowed actions."""
    work, thin = step_work(component)
    most = MAX_LARGE_STEP_WORK if len(component.states) > LARGE and not thin else MAX_STEP_WORK
    return f"{work:.2g} operations for each step along a path; the limit is {most:.2g}" if work > most else None


def refusal(component: Component, excess: str) -> GameError:
    return GameError(
        f"{component.game.name} is too large to solve as a general-sum game. Best replies do not settle quickly, and "
        f"its {len(component.states):,} states that lead to each other make {excess}. nash_gap can still measure any "
        "policy in it."
    )
