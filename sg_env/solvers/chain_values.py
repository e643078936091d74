"""The values of a Markov chain, as accurate in each state as the rewards around it, whatever the discount.

Near discount 1 values are huge and their differences are what matters. So each is kept as the sum of two floats, and
the Bellman equation is written in those differences. An approximate solver then only has to supply corrections.
"""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from sg_core.arrays import Floats
from sg_core.chains import Rows, converge, new_sweep
from sg_core.jit import kernel
from sg_env.limits import GameError

Precise: TypeAlias = Floats  # [2, S]: values, and what rounding took off them

PRECISION = 2e-15  # the share of a residual's terms that is rounding
ACCURACY = 1e-10  # the share of them that the residuals of a whole play may add up to

_NEGLIGIBLE = 1e-28  # a residual this far below the largest state's terms is not worth a correction
_CORRECTIONS = 12
_KRYLOV_ITERATIONS = 400


def precise(values: Floats) -> Precise:
    result = np.zeros((2, len(values)))
    result[0] = values
    return result


@kernel
def add(values: Precise, change: Floats) -> None:
    """Add in place, keeping what is rounded off (Knuth's two-sum)."""
    for state in range(len(change)):
        old, step = values[0, state], values[1, state] + change[state]
        new = old + step
        taken = new - old
        values[0, state], values[1, state] = new, (old - (new - taken)) + (step - taken)


@kernel
def advantages(rows: Rows, rewards: Floats, endings: Floats, discount: float, values: Precise) -> tuple[Floats, Floats]:
    """[S, A] twice: reward + discount * the next value - the state's value, and the size of the terms in that sum."""
    states, actions = rewards.shape
    result, sizes = np.empty((states, actions)), np.empty((states, actions))
    for state in range(states):
        value, rest = values[0, state], values[1, state]
        for action in range(actions):
            row, rise, size = state * actions + action, 0.0, 0.0
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                successor = rows.successors[entry]
                term = rows.chances[entry] * ((values[0, successor] - value) + (values[1, successor] - rest))
                rise, size = rise + term, size + abs(term)
            reward, lost = rewards[state, action], (1 - discount + discount * endings[state, action]) * value
            result[state, action] = reward - lost + discount * rise
            sizes[state, action] = abs(reward) + abs(lost) + discount * size if reward > -np.inf else 0.0
    return result, sizes


def precision(discount: float, accuracy: float = ACCURACY) -> float:
    """The share of its terms to which a residual is driven."""
    return max(PRECISION, accuracy * (1 - discount))


def chain_values(
    chain: Rows, rewards: Floats, endings: Floats, discount: float, guess: Precise | None, accuracy: float = ACCURACY
) -> Precise:
    """Solve values = rewards + discount * chain @ values. `rewards` and `endings` are [S, 1]."""
    values = np.zeros((2, len(rewards))) if guess is None or not rewards.any() else guess.copy()
    residuals, share = np.empty(len(rewards)), precision(discount, accuracy)
    if _refine(chain, rewards, endings, discount, values, residuals, share, _CORRECTIONS):
        return values
    # Chains that mix this slowly are long and thin, so their factors stay sparse.
    from scipy.sparse.linalg import splu

    try:
        factors = splu((sparse.eye_array(len(rewards)) - discount * as_matrix(chain)).tocsc())
    except RuntimeError as error:  # singular
        raise _too_long(discount) from error
    for _ in range(_CORRECTIONS):
        add(values, factors.solve(residuals))
        if _refine(chain, rewards, endings, discount, values, residuals, share, 0):
            return values
    result, sizes = advantages(chain, rewards, endings, discount, values)
    if not np.abs(result).max() <= 100 * share * sizes.max():
        raise _too_long(discount)
    return values


def discounted_visits(moves: sparse.csr_array, discount: float, start: Floats) -> Floats:
    """[S]: the expected discounted number of visits. They are the values of the chain run backwards."""
    back = moves.T.tocsr()
    rows = Rows(back.indptr.astype(np.uint32), back.indices.astype(np.uint32), back.data)
    return chain_values(rows, start[:, None].copy(), 1 - back.sum(axis=1)[:, None], discount, None)[0].clip(0.0)


def as_matrix(chain: Rows) -> sparse.csr_array:
    indices = chain.successors.view(np.int32), chain.starts.view(np.int32)
    return sparse.csr_array((chain.chances, *indices), shape=(len(chain.starts) - 1,) * 2)


@kernel
def _refine(
    chain: Rows,
    rewards: Floats,
    endings: Floats,
    discount: float,
    values: Precise,
    residuals: Floats,
    share: float,
    corrections: int,
) -> bool:
    """Correct the values until every residual is within its share, and say if so. If not, those left are written."""
    states, sweep, quick = len(rewards), new_sweep(chain, discount), True
    while True:
        result, sizes = advantages(chain, rewards, endings, discount, values)
        floor, largest, aim = 0.0, 0.0, np.inf
        for state in range(states):
            floor = max(floor, _NEGLIGIBLE * (sizes[state, 0] + abs(values[0, state])))
        for state in range(states):
            allowed = share * sizes[state, 0] + floor
            # The rounding of a state with huge values would drown the corrections of the others.
            residuals[state] = 0.0 if abs(result[state, 0]) <= allowed / 2 else result[state, 0]
            if not abs(result[state, 0]) <= allowed:
                largest, aim = max(largest, abs(result[state, 0])), min(aim, allowed)
        if aim == np.inf or not corrections or not quick:
            return aim == np.inf
        change = np.zeros(states)
        for state in range(states):
            residuals[state] /= largest
        quick = converge(sweep, residuals, change, max(aim / largest / 100, share / 1000, 1e-14), _KRYLOV_ITERATIONS)
        for state in range(states):
            change[state] = change[state] * largest if quick else 0.0
        add(values, change)
        corrections -= 1


def _too_long(discount: float) -> GameError:
    return GameError(
        f"At discount {discount!r} this play lasts too long for its values to be computed in floating point. "
        "Use a discount further from 1."
    )
