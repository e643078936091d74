"""A game in the units that the solvers work in, and what they hand back."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from sg_core.arrays import Floats, Policy
from sg_core.discounting import value_unit
from sg_core.regularisers import COUPLING, ENTROPY
from sg_env.game import StochasticGame
from sg_env.solvers.evaluation import Smoothing, checked_coupling, joint_mdp, player_mdp, reward_origins
from sg_env.solvers.mdp import Mdp

ROUNDING = 1e-13  # relative differences below this are noise

_AIM = 1e-7  # of the usual rewards, as a plain sum
_FINE = 1e4  # a reward this many times the next smaller one is a fine, or a jackpot
_SAMPLE = 2**12


class Attempt(NamedTuple):
    """The policy after one iteration, and whether it is promising enough to be worth a certificate."""

    policy: Policy
    promising: bool


Attempts: TypeAlias = Iterator[Attempt]


class Problem:
    """What to solve, with rewards, temperature and tolerance divided by one scale. Values are plain discounted sums.

    The scale is the span of the usual rewards, which leaves out fines. `tolerance` is the normalised gap for a method
    to aim at; `smoothing` and `given_tolerance` are what was asked for, in the game's own units.
    """

    def __init__(
        self,
        game: StochasticGame,
        temperature: float,
        regulariser: int,
        tolerance: float | None,
        coupling: float | None = None,
        start: Policy | None = None,
    ) -> None:
        self.game, self.start, self.given_tolerance = game, start, tolerance
        self.regulariser, self.coupling = regulariser if temperature else ENTROPY, checked_coupling(game, coupling)
        self.smoothing = Smoothing(temperature, self.regulariser, self.coupling)
        usual = max(usual_span(game, player) for player in range(game.num_players))
        self.scale = max(usual, temperature) or 1.0
        self.temperature = temperature / self.scale
        aim = max(_AIM * min(10 * value_unit(game.discount), 1.0) * (usual or 1.0), ROUNDING * self.scale)
        self.tolerance = (aim if tolerance is None else tolerance) / self.scale

    @property
    def kind(self) -> str:
        """The class of the game with its regulariser, which players in different units value differently."""
        game = self.game
        alike = self.coupling == COUPLING[game.kind] and set(game.units.scales) == {1.0}
        return game.kind if alike or not self.temperature or game.num_players == 1 else "general"

    @property
    def is_exact(self) -> bool:
        """Whether every player's rewards are the first player's, or minus those, to the last bit."""
        first, others = self.game.rewards[..., :1], self.game.rewards[..., 1:]
        return bool((others == (-first if self.game.kind == "zero-sum" else first)).all())

    def rewards(self, player: int) -> Floats:
        """[S, A1, ..., An], 0 where illegal."""
        rewards = self.game.rewards[..., player] - reward_origins(self.game)[player]
        return np.where(self.game.legal_cells, rewards / self.scale, 0.0)

    def player_mdp(self, policy: Policy, player: int) -> Mdp:
        """The decision problem that the others leave to a player, with the same origin as `rewards`."""
        mdp = player_mdp(self.game, policy, player, self.smoothing)
        return mdp._replace(rewards=mdp.rewards / self.scale)

    def joint_mdp(self, player: int) -> Mdp:
        """A player's rewards, with the joint actions as the actions."""
        mdp = joint_mdp(self.game, player)
        return mdp._replace(rewards=mdp.rewards / self.scale)


def usual_span(game: StochasticGame, player: int) -> float:
    """The span of a player's rewards and their origin, without any that lie far beyond the rest."""
    rewards = game.rewards[..., player][game.legal_cells] - reward_origins(game)[player]
    rewards = rewards[rewards != 0]
    sizes = np.unique(np.abs(rewards[:: 1 + len(rewards) // _SAMPLE]))
    sizes = sizes[len(sizes) // 4 :]
    largest = sizes[np.append(sizes[1:] > _FINE * sizes[:-1], True).argmax()] if len(sizes) else 0.0
    return float(np.ptp(np.append(rewards[np.abs(rewards) <= _FINE * largest], 0.0)))
