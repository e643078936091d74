"""A game as a PettingZoo AECEnv."""

from typing import Any

from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from sg_core.arrays import Bools
from sg_env.envs.parallel import ParallelGameEnv
from sg_env.loading import GameLike
from sg_env.noise import NoiseLike
from sg_env.restarts import MaxCycles
from sg_env.sampling import Starts


class AECGameEnv(parallel_to_aec_wrapper):
    """Players choose in turn, unseen by each other, and then the game moves. Takes `parallel_env`'s options."""

    env: ParallelGameEnv

    def __init__(
        self,
        game: GameLike,
        noise: NoiseLike = 0.0,
        max_cycles: MaxCycles = "auto",
        observation: str = "onehot",
        hide_actions: bool = False,
        *,
        starts: Starts = "initial",
        pad_actions: bool = False,
        strict: bool = False,
        same_info_keys: bool = False,
        render_mode: str | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(
            ParallelGameEnv(
                game,
                noise,
                max_cycles,
                observation,
                hide_actions,
                starts=starts,
                pad_actions=pad_actions,
                strict=strict,
                same_info_keys=same_info_keys,
                render_mode=render_mode,
                **parameters,
            )
        )
        self.game, self.hide_actions = self.env.game, self.env.hide_actions
        self.agents: list[str] = []
        self.agent_selection = self.possible_agents[0]

    @property
    def max_cycles(self) -> int | None:
        """The steps after which an episode is truncated, or None. It can be assigned."""
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: MaxCycles) -> None:
        self.env.max_cycles = steps

    def step(self, action: Any) -> None:
        """Take the selected agent's action. A bad one is refused now, while that agent can still choose again."""
        if self.env.agents or not self.agents:
            self.env.check_action(self.possible_agents.index(self.agent_selection), action)
            action = int(action)  # the caller may reuse an array before the last player has chosen
        super().step(action)

    def action_masks(self) -> Bools:
        """Which actions of the selected agent are legal now."""
        return self.env.action_masks()[self.agent_selection]

    def render(self, *_: object) -> Any:
        """Draw the state and the last step in `render_mode`."""
        return self.env.render()


env = AECGameEnv
