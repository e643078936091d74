"""`solve`: run the method for the game's class, and return nothing that has not been certified."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from sg_core.arrays import Floats, Policy, PolicyLike
from sg_core.errors import InputError, positive_number, real_number, whole_number
from sg_core.regularisers import regulariser_number
from sg_env.frames import policy_frame, policy_html
from sg_env.game import StochasticGame
from sg_env.loading import GameLike, load
from sg_env.policies import checked_policy
from sg_env.solvers import general_sum, team, zero_sum
from sg_env.solvers.certificate import Certificate, certify
from sg_env.solvers.problem import ROUNDING, Problem, usual_span
from sg_env.solvers.seats import Seats, are_shared
from sg_env.solvers.symmetry import Mirror, shared_seats

if TYPE_CHECKING:
    import pandas as pd

MAX_ITERATIONS = 50_000

_METHODS = {"zero-sum": zero_sum.attempts, "team": team.attempts}


@dataclass(frozen=True, eq=False)
class Solution:
    """A stationary equilibrium. Values and the gap are normalised, and regularised if there was a temperature."""

    policy: Policy = field(repr=False)  #: one [S, Ai] table per player
    values: Floats = field(repr=False)  #: [n, S]
    gap: float  #: the most that any player gains, in any state, by an exact best response
    iterations: int
    game: StochasticGame = field(repr=False)

    @property
    def from_start(self) -> Floats:
        """[n]: each player's value under the initial distribution."""
        return self.values @ self.game.initial

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state, player and legal action: its probability, and the player's value in that state."""
        return policy_frame(self.game, self.policy, self.values)

    def __repr__(self) -> str:
        return f"<{self._summary()}>"

    def _repr_html_(self) -> str:
        return policy_html(self._summary(), self.game, self.policy, self.values)

    def _summary(self) -> str:
        values = ", ".join(f"{value:.4g}" for value in without_rounding(self.game, self.from_start))
        return f"Solution of {self.game.name}: worth ({values}) from the start, gap {self.gap:.2g}"


def without_rounding(game: StochasticGame, values: Floats) -> Floats:
    """[n] or [n, S] values to show, so that a fair game's are 0. A fine must not make real ones look like rounding."""
    spans = np.array([usual_span(game, player) for player in range(game.num_players)])
    return np.where(np.abs(values.T) < ROUNDING * spans, 0.0, values.T).T


class SolverError(RuntimeError):
    """The tolerance was missed. `best` is the attempt that came nearest; it is not an equilibrium."""

    def __init__(self, message: str, best: Solution) -> None:
        super().__init__(message, best)  # both, so that the error can be pickled
        self.best = best

    def __str__(self) -> str:
        return self.args[0]


def solve(
    game: GameLike,
    temperature: float = 0.0,
    regulariser: str = "entropy",
    tolerance: float | None = None,
    max_iterations: int | None = None,
    *,
    coupling: float | None = None,
    symmetric: bool | Mirror = False,
    start: PolicyLike | Solution | None = None,
) -> Solution:
    """A stationary Nash equilibrium; for a team, the best one. With a temperature, the paper's regularised equilibrium.

    Args:
        game: a game, a catalog name or a path.
        temperature: the weight of the regulariser, in reward units.
        regulariser: "entropy" or "tsallis".
        tolerance: the largest normalised gap to accept. By default no player may gain more than 1e-6 of the values and
            rewards that it has in play.
        max_iterations: how many the method may take; by default 50,000.
        coupling: the weight of the others' entropies in a player's regulariser; by default -1 in a zero-sum game, 1 in
            a team and 0 otherwise.
        symmetric: True for an equilibrium in which players in the same position play alike. How the states mirror is
            found from the game, or given as a function from one of `game.states` to the state with the two players
            swapped. With more players it is called as `mirror(state, player)`, to swap that player with player 0.
        start: a policy, or a solution, near which to look for the equilibrium.

    Raises:
        SolverError: if no attempt was within the tolerance.
        GameError: if the game is not symmetric as asked, or is a general-sum game that is too large for the method.
    """
    problem = checked_problem(game, temperature, regulariser, tolerance, coupling, start)
    limit = MAX_ITERATIONS if max_iterations is None else whole_number("max_iterations", max_iterations, 1)
    return solve_problem(problem, checked_seats(problem.game, symmetric), limit)


def checked_problem(
    game: GameLike,
    temperature: float,
    regulariser: str,
    tolerance: float | None,
    coupling: float | None,
    start: PolicyLike | Solution | None = None,
) -> Problem:
    game = load(game)
    temperature, number = real_number("temperature", temperature), regulariser_number(regulariser)
    tolerance = None if tolerance is None else positive_number("tolerance", tolerance)
    policy = start.policy if isinstance(start, Solution) else start
    return Problem(
        game, temperature, number, tolerance, coupling, None if policy is None else checked_policy(game, policy)
    )


def checked_seats(game: StochasticGame, symmetric: bool | Mirror) -> Seats:
    if callable(symmetric):
        return shared_seats(game, symmetric)
    if symmetric not in (True, False):
        raise InputError(f"symmetric must be True, False or a function that mirrors a state, not {symmetric!r}.")
    return shared_seats(game) if symmetric else Seats.apart(game)


def starting_from(problem: Problem, policy: Policy) -> Problem:
    other = copy.copy(problem)
    other.start = policy
    return other


def solve_problem(problem: Problem, seats: Seats, limit: int) -> Solution:
    """`solve`, for arguments that have been checked."""
    best: tuple[Certificate, Solution] | None = None
    for iterations, policy in _candidates(problem, seats, limit):
        certificate, solution = measured(problem, policy, iterations)
        if certificate.holds:
            return solution
        if best is None or certificate.excess < best[0].excess:
            best = certificate, solution
    assert best is not None
    (_, excess, allowed), solution = best
    cure = "max_iterations or the tolerance" if iterations == limit else "the tolerance"
    raise SolverError(
        f"No equilibrium of {problem.game.name} was certified by iteration {iterations:,}: the best attempt left a "
        f"gain of {excess * allowed:.3g} where the tolerance is {allowed:.3g}. Raise {cure}.",
        solution,
    )


def measured(problem: Problem, policy: Policy, iterations: int) -> tuple[Certificate, Solution]:
    """Rows are rescaled first, as `nash_gap` rescales them, so that it gives the same gap to the last digit."""
    certificate = certify(problem, [table / table.sum(axis=1, keepdims=True) for table in policy])
    return certificate, Solution(policy, certificate.gap.values, certificate.gap.worst, iterations, problem.game)


def _candidates(problem: Problem, seats: Seats, limit: int) -> Iterator[tuple[int, Policy]]:
    """The policies that are worth a certificate, each with the iterations used so far.

    The general method takes over where a class's own ends uncertified: the game may be in the class only up to
    rounding, and a team's optimum need not be symmetric.
    """
    used = 0
    if method := _METHODS.get(problem.kind):
        for used, (policy, promising) in zip(range(1, limit + 1), method(problem), strict=False):
            if are_shared(seats.slots):
                policy = seats.by_player(seats.by_slot(policy))
            if promising:
                yield used, policy
        if not promising:
            yield used, policy
        if problem.is_exact and not are_shared(seats.slots):
            return
        problem = starting_from(problem, policy)
    if used < limit:
        for iterations, policy in general_sum.attempts(problem, seats, limit - used):
            yield used + iterations, policy
