"""The paper's regulariser h and the smooth best response sbr that it induces.

Player i's regulariser is h_i(x) = H(x_i) + coupling * (the sum of H(x_j) over the others), where H is

    entropy:  -sum x log x          tsallis:  2 (sum sqrt(x) - 1), Tsallis entropy of order 1/2

Both are strictly concave, steep at the boundary, and 0 for a pure strategy. Kernels take H by its number.
"""

import math

import numpy as np

from sg_core.arrays import Floats
from sg_core.errors import InputError, unknown
from sg_core.jit import hot, kernel, rare

REGULARISERS = ("entropy", "tsallis")
ENTROPY, TSALLIS = range(2)
COUPLING = {"zero-sum": -1.0, "team": 1.0, "general": 0.0}  # eq. 14, section A.4, and our choice

_NEGLIGIBLE_LOGIT = -40.0  # exp(-40) is lost when added to 1


def regulariser_number(name: str) -> int:
    if name not in REGULARISERS:
        raise InputError(unknown("regulariser", name, REGULARISERS))
    return REGULARISERS.index(name)


@rare
def entropy(strategy: Floats, regulariser: int) -> float:
    """H of one strategy, given as weights that need not sum to 1."""
    weight, total = 0.0, 0.0
    for x in strategy:
        weight += x
    for x in strategy:
        if x > 0:
            x /= weight
            total += -x * math.log(x) if regulariser == ENTROPY else 2 * (math.sqrt(x) - x)
    return total


@hot
def smooth_best_response(payoffs: Floats, temperature: float, regulariser: int) -> None:
    """Overwrite `payoffs` with the x that maximises x . payoffs + temperature * H(x).

    An illegal action has payoff -inf and gets probability exactly 0. At temperature 0 the best actions share equally.
    """
    best = -np.inf
    for action in range(len(payoffs)):
        best = max(best, payoffs[action])
    sharpness = 1 / temperature if temperature else np.inf
    for action in range(len(payoffs)):
        payoffs[action] = 0.0 if payoffs[action] == best else (payoffs[action] - best) * sharpness
    offset = _tsallis_offset(payoffs) if regulariser == TSALLIS else 0.0
    total = 0.0
    for action in range(len(payoffs)):
        logit = payoffs[action]
        if regulariser == TSALLIS:
            payoffs[action] = 1 / (offset - logit) ** 2
        else:
            payoffs[action] = 0.0 if logit < _NEGLIGIBLE_LOGIT else math.exp(logit)
        total += payoffs[action]
    for action in range(len(payoffs)):
        payoffs[action] /= total


@rare
def _tsallis_offset(logits: Floats) -> float:
    """The root of sum (offset - logit)^-2 = 1. Newton's steps on that sum to the power -1/2 rise to it from 1."""
    offset, step = 1.0, 1.0
    while step > 1e-13 * offset:
        squares, cubes = 0.0, 0.0
        for logit in logits:
            inverse = 1 / (offset - logit)
            squares += inverse**2
            cubes += inverse**3
        step = squares * (math.sqrt(squares) - 1) / cubes
        offset += step
    return offset


@kernel
def entropies(strategies: Floats, regulariser: int) -> Floats:
    """H of each row."""
    result = np.empty(len(strategies))
    for row in range(len(strategies)):
        result[row] = entropy(strategies[row], regulariser)
    return result


@kernel
def smooth_best_responses(payoffs: Floats, temperature: float, regulariser: int) -> tuple[Floats, Floats]:
    """For each row of payoffs, the smooth best response and the maximum that it reaches."""
    responses, maxima = payoffs.copy(), np.empty(len(payoffs))
    for row in range(len(payoffs)):
        smooth_best_response(responses[row], temperature, regulariser)
        maxima[row] = temperature * entropy(responses[row], regulariser) if temperature else 0.0
        for action in range(payoffs.shape[1]):
            if responses[row, action] > 0:
                maxima[row] += responses[row, action] * payoffs[row, action]
    return responses, maxima
