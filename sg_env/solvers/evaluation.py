"""What a policy is worth, and what each player would gain by leaving it.

Results are normalised as in the paper, (1 - discount) times the discounted sum, so they are in reward units.
"""

from dataclasses import dataclass, field

import numpy as np

from sg_core.arrays import Floats, Policy, PolicyLike
from sg_core.chains import mix
from sg_core.discounting import value_unit
from sg_core.errors import real_number
from sg_core.regularisers import COUPLING, ENTROPY, entropies, regulariser_number
from sg_env.game import StochasticGame
from sg_env.loading import GameLike, load
from sg_env.policies import checked_policy, joint_chances
from sg_env.solvers.mdp import Mdp, earnings, optimise, strategy_values


@dataclass(frozen=True, eq=False)
class Gap:
    """The most that one player gains by switching to an exact best response, in reward units."""

    worst: float  # over players and states
    reachable: float  # over players, and the states that some play reaches from the start
    from_start: float  # over players, under the initial distribution
    gains: Floats = field(repr=False)  # [n, S]
    values: Floats = field(repr=False)  # [n, S], of the policy itself

    def __float__(self) -> float:
        return self.worst


def evaluate(game: GameLike, policy: PolicyLike, temperature: float = 0.0, regulariser: str = "entropy") -> Floats:
    """[n, S]: each player's normalised value. With a temperature, each step also earns temperature * h."""
    game = load(game)
    tables, temperature, number = checked_arguments(game, policy, temperature, regulariser)
    values = np.empty((game.num_players, game.num_states))
    for player, strategy in enumerate(tables):
        mdp, origin = player_mdp(game, tables, player, temperature, number)
        values[player] = origin + value_unit(game.discount) * strategy_values(mdp, strategy, temperature, number)
    return values


def nash_gap(game: GameLike, policy: PolicyLike, temperature: float = 0.0, regulariser: str = "entropy") -> Gap:
    """How far a policy is from equilibrium; with a temperature, from the paper's regularised equilibrium."""
    game = load(game)
    tables, temperature, number = checked_arguments(game, policy, temperature, regulariser)
    values, gains = np.empty((2, game.num_players, game.num_states))
    for player, strategy in enumerate(tables):
        mdp, origin = player_mdp(game, tables, player, temperature, number)
        own = strategy_values(mdp, strategy, temperature, number)
        # With advantages as the rewards, the optimum is the gain itself, and a small gain keeps its precision.
        advantages = mdp.payoffs(own) - own[:, None]
        advantages -= earnings(advantages, strategy, temperature, number)[:, None]  # 0 but for rounding in `own`
        _, gain = optimise(mdp._replace(rewards=advantages), np.zeros_like(own), temperature, number)
        values[player] = origin + value_unit(game.discount) * own
        gains[player] = value_unit(game.discount) * np.maximum(gain, 0.0)
    return Gap(float(gains.max()), float(gains[:, game.reachable].max()), float((gains @ game.initial).max()), gains, values)


def player_mdp(
    game: StochasticGame, policy: Policy, player: int, temperature: float = 0.0, regulariser: int = ENTROPY
) -> tuple[Mdp, float]:
    """The decision problem that the others' strategies leave to a player, with their part of h in its rewards.

    Also returns an origin that was taken off the rewards, and so off the normalised values, to keep their digits.
    """
    states, count = game.legal[player].shape
    before, after = joint_chances(policy[:player], states), joint_chances(policy[player + 1 :], states)
    weights = before[:, :, None] * after[:, None, :]
    cells = game.rewards[..., player]
    origin = 0.0 if game.can_end else float(cells.flat[game.legal_cells.argmax()])
    rewards = np.einsum("sbac,sbc->sa", (cells - origin).reshape(states, -1, count, after.shape[1]), weights)
    if weight := temperature * COUPLING[game.kind]:
        for other in policy[:player] + policy[player + 1 :]:
            rewards += weight * entropies(other, regulariser)[:, None]
    return Mdp(np.where(game.legal[player], rewards, -np.inf), mix(game.rows, weights, count), game.discount), origin


def checked_arguments(
    game: StochasticGame, policy: PolicyLike, temperature: float, regulariser: str
) -> tuple[Policy, float, int]:
    return checked_policy(game, policy), real_number("temperature", temperature), regulariser_number(regulariser)
