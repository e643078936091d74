"""`equilibria`: several equilibria of one game, from many starts, or all of them where they can be listed."""

import contextlib

import numpy as np

from sg_core.arrays import Policy
from sg_core.chains import mix
from sg_core.errors import whole_number
from sg_env.game import StochasticGame
from sg_env.limits import GameError
from sg_env.loading import GameLike
from sg_env.policies import joint_chances
from sg_env.solvers import bimatrix, general_sum
from sg_env.solvers.chain_values import as_matrix
from sg_env.solvers.equilibrium import (
    MAX_ITERATIONS,
    Solution,
    checked_problem,
    checked_seats,
    measured,
    solve_problem,
    starting_from,
)
from sg_env.solvers.problem import Problem
from sg_env.solvers.seats import Seats, are_shared
from sg_env.solvers.symmetry import Mirror, shared_seats

_ITERATIONS = 1_000  # for each start, beyond ten times what the first solution took
_SAME = 1e-6


def equilibria(
    game: GameLike,
    temperature: float = 0.0,
    regulariser: str = "entropy",
    tolerance: float | None = None,
    *,
    coupling: float | None = None,
    symmetric: bool | Mirror = False,
    tries: int | None = None,
    seed: int = 0,
) -> list[Solution]:
    """Distinct stationary equilibria, each certified, those with the largest total value from the start first.

    A repeated matrix game of two players, with up to 10 actions each and no temperature, gets all of its equilibria; of
    a continuum, the corners. In any other game they are what a search finds, and there may be more.

    Args:
        game: a game, a catalog name or a path.
        temperature: as in `solve`, as are `regulariser`, `tolerance`, `coupling` and `symmetric`.
        tries: the number of policies from which to search; by default 40, or 300 in a game of one state.
        seed: fixes the random ones among them.
    """
    problem = checked_problem(game, temperature, regulariser, tolerance, coupling)
    game, seats = problem.game, checked_seats(problem.game, symmetric)
    tries = (40 if game.num_states > 1 else 300) if tries is None else whole_number("tries", tries, 0)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    listed = [] if problem.temperature or not is_small_matrix_game(game) else _listed(problem, seats)
    found = listed or _searched(problem, seats, tries, rng)
    return sorted(found, key=lambda solution: -solution.from_start.sum())


def is_small_matrix_game(game: StochasticGame) -> bool:
    """Whether all its equilibria can be listed."""
    if game.num_states > 1 or game.num_players != 2 or np.ptp(game.termination[game.legal_cells]) * game.discount:
        return False
    return bimatrix.is_small(int(game.legal[0].sum()), int(game.legal[1].sum()))


def _listed(problem: Problem, seats: Seats) -> list[Solution]:
    game = problem.game
    rows, columns = (np.eye(legal.size)[legal[0]] for legal in game.legal)
    payoffs = game.rewards[0][np.ix_(game.legal[0][0], game.legal[1][0])]
    pairs = bimatrix.extreme_equilibria(payoffs[..., 0], payoffs[..., 1])
    policies = [[(row @ rows)[None], (column @ columns)[None]] for row, column in pairs]
    if are_shared(seats.slots):
        policies = [[row, row.copy()] for row, column in policies if np.allclose(row, column, atol=1e-12)]
    results = [measured(problem, policy, 1) for policy in policies]
    return [solution for certificate, solution in results if certificate.holds]


def _searched(problem: Problem, seats: Seats, tries: int, rng: np.random.Generator) -> list[Solution]:
    game, found, choices = problem.game, [solve_problem(problem, seats, MAX_ITERATIONS)], [seats]
    if not are_shared(seats.slots):
        with contextlib.suppress(GameError):  # symmetric equilibria are few, and seldom reached from a lopsided start
            choices.insert(0, shared_seats(game))
    limit = _ITERATIONS + 10 * found[0].iterations
    conventions = rng.permutation(max(game.action_counts))[: (tries + 1) // 2]
    for turn in range(tries):
        with contextlib.suppress(GameError):  # a poor start may leave more in doubt than the limits allow
            if turn < len(conventions):
                each, start = choices[0], _upheld(problem, choices[0], _convention(game, conventions[turn]), limit)
            else:
                each, start = choices[turn % len(choices)], _random_policy(game, rng)
            iterations, policy = general_sum.search(starting_from(problem, start), each, limit)
            certificate, solution = measured(problem, policy, iterations)
            if certificate.holds and not any(_same(solution, other, problem.scale) for other in found):
                found.append(solution)
    return found


def _convention(game: StochasticGame, action: int) -> Policy:
    """Everybody plays one action, or the nearest to it that is legal."""
    nearness = [legal / (1 + np.abs(np.arange(legal.shape[1]) - action)) for legal in game.legal]
    return [np.eye(table.shape[1])[table.argmax(axis=1)] for table in nearness]


def _upheld(problem: Problem, seats: Seats, convention: Policy, limit: int) -> Policy:
    """An equilibrium of the game in which a convention is binding in the states where it settles.

    If nobody would break it there, the play elsewhere is what upholds it, such as a price war after a cut.
    """
    from scipy.sparse.csgraph import connected_components

    game = problem.game
    moves = as_matrix(mix(game.rows, joint_chances(convention, game.num_states)[:, :, None], 1))
    labels, (sources, targets) = connected_components(moves, connection="strong")[1], moves.nonzero()
    passing = np.isin(labels, labels[sources[labels[sources] != labels[targets]]])
    masks = [np.where(passing[:, None], legal, table > 0) for legal, table in zip(game.legal, convention, strict=True)]
    return general_sum.search(starting_from(problem, convention), seats, limit, masks)[1]


def _random_policy(game: StochasticGame, rng: np.random.Generator) -> Policy:
    """Pure, or mixed over a random number of actions."""
    tables, pure = [rng.exponential(size=legal.shape) * legal for legal in game.legal], rng.random() < 1 / 3
    tables = [table * (table >= max(pure, rng.random() ** 3) * table.max(axis=1, keepdims=True)) for table in tables]
    return [table / table.sum(axis=1, keepdims=True) for table in tables]


def _same(one: Solution, other: Solution, scale: float) -> bool:
    """Equilibria that play the same actions for the same values count as one, so a continuum does not fill the list."""
    played = [np.hstack(solution.policy) > _SAME for solution in (one, other)]
    noise = _SAME * np.abs(one.values).max(axis=1, keepdims=True).clip(_SAME * scale, scale)
    return np.array_equal(played[0], played[1]) and bool((np.abs(one.values - other.values) <= noise).all())
