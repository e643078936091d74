"""What a policy is worth, and what each player would gain by leaving it.

Results are normalised as in the paper, (1 - discount) times the discounted sum, so they are in reward units. At
discount 1 they are plain sums.
"""

from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from sg_core import interrupts
from sg_core.arrays import Floats, Policy, PolicyLike
from sg_core.chains import mix
from sg_core.discounting import value_unit
from sg_core.errors import real_number
from sg_core.regularisers import COUPLING, ENTROPY, entropies, regulariser_number
from sg_env.frames import gains_frame, gains_html
from sg_env.game import StochasticGame
from sg_env.loading import GameLike, load
from sg_env.policies import checked_policy, joint_chances
from sg_env.solvers.chain_values import PRECISION
from sg_env.solvers.mdp import Mdp, earnings, optimise, strategy_values

if TYPE_CHECKING:
    import pandas as pd

_INSTANT = 10_000  # transitions; below this, holding back Ctrl-C in each kernel would cost a third of the time
_ORIGINS: WeakKeyDictionary[StochasticGame, Floats] = WeakKeyDictionary()


class Smoothing(NamedTuple):
    """Each step also earns temperature * (the player's own H + coupling * the others' H)."""

    temperature: float = 0.0
    regulariser: int = ENTROPY
    coupling: float = 0.0


@dataclass(frozen=True, eq=False)
class Gap:
    """The most that one player gains by switching to an exact best response, in reward units."""

    worst: float  #: over players and states
    reachable: float  #: over players, and the states that some play reaches from the start
    from_start: float  #: over players, under the initial distribution
    gains: Floats = field(repr=False)  #: [n, S]
    values: Floats = field(repr=False)  #: [n, S], of the policy itself
    game: StochasticGame = field(repr=False)

    @classmethod
    def of_sums(cls, game: StochasticGame, gains: Floats, values: Floats) -> "Gap":
        """From plain sums, with the values measured from `reward_origins`."""
        gains = value_unit(game.discount) * np.maximum(gains, 0.0)
        worst, reachable, from_start = gains.max(), gains[:, game.reachable].max(), (gains @ game.initial).max()
        return cls(float(worst), float(reachable), float(from_start), gains, normalised(game, values), game)

    def __float__(self) -> float:
        return self.worst

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state and player: the value, the gain of a best response, and whether play can get there."""
        return gains_frame(self.game, self.gains, self.values)

    def _repr_html_(self) -> str:
        figures = f"{self.from_start:.4g} from the start, {self.reachable:.4g} in the worst reachable state"
        return gains_html(f"Gap in {self.game.name}: {figures}", self.game, self.gains, self.values)


def evaluate(
    game: GameLike,
    policy: PolicyLike,
    temperature: float = 0.0,
    regulariser: str = "entropy",
    coupling: float | None = None,
) -> Floats:
    """[n, S]: each player's normalised value. The arguments are those of `nash_gap`."""
    game = load(game)
    tables, smoothing = checked_policy(game, policy), checked_smoothing(game, temperature, regulariser, coupling)
    sums = [
        strategy_values(player_mdp(game, tables, player, smoothing), strategy, *smoothing[:2])
        for player, strategy in enumerate(tables)
    ]
    return normalised(game, np.array(sums))


def nash_gap(
    game: GameLike,
    policy: PolicyLike,
    temperature: float = 0.0,
    regulariser: str = "entropy",
    coupling: float | None = None,
) -> Gap:
    """How far a policy is from equilibrium; with a temperature, from the paper's regularised equilibrium.

    Args:
        game: a game, a catalog name or a path.
        policy: one [S, Ai] table of probabilities per player.
        temperature: the weight of the regulariser, in reward units.
        regulariser: "entropy" or "tsallis".
        coupling: the weight of the others' entropies in a player's regulariser; by default -1 in a zero-sum game, 1 in
            a team and 0 otherwise.
    """
    game = load(game)
    return policy_gap(game, checked_policy(game, policy), checked_smoothing(game, temperature, regulariser, coupling))


def policy_gap(game: StochasticGame, policy: Policy, smoothing: Smoothing) -> Gap:
    """`nash_gap`, for arguments that have been checked."""
    values, gains = np.empty((2, game.num_players, game.num_states))
    with interrupts.deferred() if game.transitions.nnz < _INSTANT else nullcontext():
        for player, strategy in enumerate(policy):
            mdp = player_mdp(game, policy, player, smoothing)
            values[player], _, gains[player] = improvement(mdp, strategy, *smoothing[:2])
    return Gap.of_sums(game, gains, values)


def improvement(mdp: Mdp, strategy: Floats, temperature: float, regulariser: int) -> tuple[Floats, Floats, Floats]:
    """A strategy's values, the optimal strategy, and what that gains."""
    own = mdp.following(strategy, temperature, regulariser).values()
    # With advantages as the rewards, the optimum is the gain itself, and a small gain keeps its precision.
    leads, sizes = mdp.advantages(own)
    leads -= earnings(leads, strategy, temperature, regulariser)[:, None]  # 0 but for rounding in `own`
    noise = PRECISION / 4 * np.vecdot(sizes, strategy)
    return own[0], *optimise(mdp._replace(rewards=leads), np.zeros(len(leads)), temperature, regulariser, noise)


def player_mdp(game: StochasticGame, policy: Policy, player: int, smoothing: Smoothing) -> Mdp:
    """The decision problem that the others' strategies leave to a player, with their part of h in its rewards."""
    states = game.num_states
    before, after = joint_chances(policy[:player], states), joint_chances(policy[player + 1 :], states)
    mdp = facing(game, player, before[:, :, None] * after[:, None, :])
    if weight := smoothing.temperature * smoothing.coupling:
        for other in policy[:player] + policy[player + 1 :]:
            mdp.rewards[:] += weight * entropies(other, smoothing.regulariser)[:, None]
    return mdp


def facing(game: StochasticGame, player: int, others: Floats) -> Mdp:
    """A player's decision problem, given the chances [S, joint actions of earlier players, of later players]."""
    states, before, after = others.shape
    legal = game.legal[player]

    def averaged(cells: Floats) -> Floats:
        return np.einsum("sbac,sbc->sa", cells.reshape(states, before, -1, after), others)

    rewards = averaged(game.rewards[..., player] - reward_origins(game)[player])
    endings = averaged(game.termination) if game.can_end else np.where(legal, 0.0, 1.0)
    return Mdp(np.where(legal, rewards, -np.inf), mix(game.rows, others, legal.shape[1]), game.discount, endings)


def joint_mdp(game: StochasticGame, player: int) -> Mdp:
    """A player's decision problem if they could choose the whole joint action."""
    rewards = np.where(game.legal_cells, game.rewards[..., player] - reward_origins(game)[player], -np.inf)
    shape = game.num_states, -1
    return Mdp(rewards.reshape(shape), game.rows, game.discount, game.termination.reshape(shape))


def reward_origins(game: StochasticGame) -> Floats:
    """[n]: what is taken off each player's rewards in every Mdp, to keep their digits.

    In a game that never ends a shift changes nothing, so the reward nearest to 0, which is never a fine, is made 0.
    """
    if game not in _ORIGINS:
        own = [] if game.can_end else (game.rewards[..., i][game.legal_cells] for i in range(game.num_players))
        _ORIGINS[game] = np.array([cells[np.abs(cells).argmin()] for cells in own] or [0.0] * game.num_players)
    return _ORIGINS[game]


def normalised(game: StochasticGame, sums: Floats) -> Floats:
    """[n, S]: values as they are reported, from the plain sums of the players' Mdps."""
    return reward_origins(game)[:, None] + value_unit(game.discount) * sums


def checked_smoothing(
    game: StochasticGame, temperature: float, regulariser: str, coupling: float | None = None
) -> Smoothing:
    temperature, number = real_number("temperature", temperature), regulariser_number(regulariser)
    return Smoothing(temperature, number, checked_coupling(game, coupling))


def checked_coupling(game: StochasticGame, coupling: float | None) -> float:
    return COUPLING[game.kind] if coupling is None else real_number("coupling", coupling, -1.0, 1.0)
