"""The right-hand side of MBRD (appendix B.3), of which SBRD is the case with nothing left to learn.

    du/dt = beta(t) (f^(x) + eps h(x) - u)          dx/dt = alpha_s(t) (a - x),  where a = sbr(x) under f^
    dr^(b)/dt = alpha_s(t) a(b) (r(b) - r^(b))      and likewise for P^(b)

The last line is linear, with the same rate for r^ and P^. So each estimate is the truth plus its first error times
exp(-experience), where a cell's experience is the integral of alpha_s a(b), and one number per cell stands for both.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sg_core.arrays import Floats, Policy
from sg_core.discounting import value_unit
from sg_core.errors import InputError
from sg_core.regularisers import COUPLING, entropies, smooth_best_responses
from sg_env import StochasticGame
from sg_env.inputs import numeric_array
from sg_env.policies import joint_chances
from sg_env.solvers.stage_games import action_payoffs

Rate: TypeAlias = ArrayLike | Callable[[float], ArrayLike]


class Position(NamedTuple):
    policy: Policy  # x
    values: Floats  # u, [n, S], normalised
    experience: Floats  # [S, joint actions]; empty in SBRD

    def flat(self) -> Floats:
        return np.concatenate([part.ravel() for part in (*self.policy, self.values, self.experience)])


class Field(NamedTuple):
    game: StochasticGame
    temperature: float
    regulariser: int
    alpha: Rate
    beta: Rate

    def position(self, vector: Floats) -> Position:
        """The inverse of `Position.flat`. An integrator can overshoot 0, so each part is put back in its range."""
        states = self.game.num_states
        *tables, values, experience = np.split(
            vector, states * np.cumsum([*self.game.action_counts, self.game.num_players])
        )
        tables = [np.maximum(table.reshape(states, -1), 0.0) for table in tables]
        policy = [table / table.sum(axis=1, keepdims=True) for table in tables]
        return Position(policy, values.reshape(-1, states), np.maximum(experience, 0.0).reshape(states, -1))

    def velocity(self, time: float, vector: Floats) -> Floats:
        game, (policy, values, experience) = self.game, self.position(vector)
        states, discount = game.num_states, game.discount
        alpha = _rate("alpha", self.alpha, time, states, 1.0).reshape(-1, 1)
        beta = _rate("beta", self.beta, time, 1, np.inf)
        ignorance = np.exp(-experience).ravel() if experience.size else 0.0
        own_entropies = np.array([entropies(table, self.regulariser) for table in policy])
        h = own_entropies + COUPLING[game.kind] * (own_entropies.sum(axis=0) - own_entropies)
        epsilon = value_unit(discount) * self.temperature
        responses, targets = [], epsilon * h
        for player, legal in enumerate(game.legal):
            f = value_unit(discount) * game.rewards[..., player].ravel() + discount * (
                game.transitions @ values[player]
            )
            first_guess = discount * values[player].mean()  # r^ starts at 0 and P^ uniform, as in mfp-paper
            payoffs = action_payoffs((f + ignorance * (first_guess - f)).reshape(states, -1), policy, player)
            responses.append(smooth_best_responses(np.where(legal, payoffs, -np.inf), epsilon, self.regulariser)[0])
            targets[player] += (policy[player] * payoffs).sum(axis=1)
        return Position(
            [alpha * (response - table) for response, table in zip(responses, policy, strict=True)],
            beta * (targets - values),
            alpha * joint_chances(responses, states) if experience.size else experience,
        ).flat()


def _rate(name: str, rate: Rate, time: float, count: int, highest: float) -> Floats:
    given = numeric_array(name, rate(time) if callable(rate) else rate)
    if given.shape not in ((), (count,)):
        each = f" or one for each of the {count} states" if count > 1 else ""
        raise InputError(f"{name} must be one number{each}, not an array of shape {given.shape}.")
    if not (np.isfinite(given) & (given >= 0) & (given <= highest)).all():
        bounds = f"from 0 to {highest:g}" if highest < np.inf else "finite and at least 0"
        raise InputError(f"{name} must be {bounds}, but at time {time:g} it is {given}.")
    return given
