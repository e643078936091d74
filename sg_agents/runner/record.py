"""A run as its user sees it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

import sg_env
from sg_agents.runner import history
from sg_agents.runner.seating import name_of
from sg_agents.runner.yardsticks import mismatch, uniform_gap
from sg_core.arrays import Floats, Policy
from sg_env.frames import policy_frame, policy_html
from sg_env.game import StochasticGame
from sg_env.noise import Noise

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Run:
    """The result of `train`. Values and gaps are normalised: (1 - discount) times the discounted sum.

    At discount 1 they are plain sums.
    """

    game: StochasticGame
    seed: int
    steps: int
    policy: Policy = field(repr=False)  #: as the agents report it
    values: Floats = field(repr=False)  #: [n, S], the learners' own estimates; NaN if none
    policies: list[Policy] = field(repr=False)  #: at each row of the history, on small games; otherwise empty
    agents: list[Any] = field(repr=False)
    rows: list[history.Row] = field(repr=False)
    played_policy: Policy = field(repr=False)  #: what the agents would play next
    joint_counts: NDArray[Any] = field(repr=False)  #: [S, A1, ..., An]: how often each cell was played
    noise: Noise = field(repr=False)
    metrics: tuple[str, ...] = field(repr=False)  #: the user's columns of the history

    @cached_property
    def history(self) -> "pd.DataFrame":
        """One row per evaluation. Its `attrs` name the game, the agents and the noise, for summaries and plots."""
        import pandas as pd

        frame, uniform = pd.DataFrame(list(history.readable(self.rows))), self.uniform_gap
        labels = 0, self.game.name, self._line_up, str(self.noise), self.seed, history.reported(self.agents)
        frame.attrs = dict(zip(history.LABELS, (*labels, uniform.reachable, uniform.from_start), strict=True))
        frame.attrs["metrics"] = list(self.metrics)
        return frame

    @property
    def latest(self) -> dict[str, float]:
        """The history's last row."""
        return list(history.readable(self.rows[-2:]))[-1]

    @property
    def nash_gap(self) -> float:
        """The policy's, in the worst state that some play reaches."""
        return self.rows[-1]["nash_gap"]

    @property
    def nash_gap_from_start(self) -> float:
        """The policy's, under the initial distribution."""
        return self.rows[-1]["nash_gap_from_start"]

    @property
    def uniform_gap(self) -> sg_env.Gap:
        """That of uniform play, the yardstick for the run's."""
        return uniform_gap(self.game)

    @cached_property
    def joint_frequencies(self) -> Floats:
        """[S, A1, ..., An]: each joint action's share of the play in its state; the policy's in a state never met."""
        return history.joint_frequencies(self.game, self.joint_counts, self.policy)

    @property
    def mismatch(self) -> str | None:
        """In words, if the agents earned clearly more or less than their reported policy would have."""
        return mismatch(self.game, self.rows[-1])

    def to_frame(self) -> "pd.DataFrame":
        """The policy, a row per state, player and action, with its probability and the state's exact value."""
        return policy_frame(self.game, self.policy, sg_env.evaluate(self.game, self.policy))

    def _repr_html_(self) -> str:
        title = (
            f"{self._line_up} on {self.game.name} after {self.steps:,} steps: Nash gap {self.nash_gap:.3g}, "
            f"and {self.nash_gap_from_start:.3g} from the start. {self.mismatch or ''}"
        )
        return policy_html(title.strip(), self.game, self.policy, sg_env.evaluate(self.game, self.policy))

    @property
    def _line_up(self) -> str:
        names = list(map(name_of, self.agents))
        return "+".join(names if len(set(names)) > 1 else names[:1])
