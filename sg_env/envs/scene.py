"""A moment of play, and the words that its text and its picture share."""

from typing import NamedTuple

from sg_core.arrays import Floats, Ints
from sg_env.game import StochasticGame
from sg_env.labels import printable


class Scene(NamedTuple):
    """The state after some steps of an episode, and the last step's actions and rewards if there was one."""

    game: StochasticGame
    state: int
    steps: int
    actions: Ints
    rewards: Floats
    ended: bool = False

    def heading(self) -> list[str]:
        title = f"{self.game.name}, step {self.steps}" + (" (ended)" if self.ended else "")
        return [printable(title), printable(f"state: {self.game.state_labels[self.state]}")]

    def players(self) -> list[tuple[str, str, str]]:
        """Each player's label, action and reward."""
        names = map(printable, self.game.player_labels)
        if not self.steps:
            return [(name, "", "") for name in names]
        columns = zip(names, self.game.action_labels, self.actions, self.rewards, strict=True)
        return [(name, printable(labels[action]), f"{reward:+.4g}") for name, labels, action, reward in columns]
