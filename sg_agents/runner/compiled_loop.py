"""The loop for line-ups of compiled agents: the environment's sampler and every seat's methods, compiled as one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sg_agents.agent import AgentError, name_of
from sg_agents.learners.checks import refuse_action
from sg_agents.learners.faces import keep_up
from sg_agents.runner.dispatch import act_all, observe_all
from sg_core.classes import compiled_class, is_compiled, machine_code
from sg_core.classes.messages import note_origin
from sg_core.jit import rare
from sg_env.game import StochasticGame
from sg_env.noise import NoiseLike
from sg_env.sampling import Sampler, Starts, draw_start, draw_step, env_stream, make_sampler

_REFUSED = -1


def can_compile(agents: Sequence[Any]) -> bool:
    """Whether each agent's own class is compiled, and its steps are not replaced on the object."""
    return all(is_compiled(agent) and not {"act", "observe"} & vars(agent).keys() for agent in agents)


@compiled_class
class Position:
    """The environment's side of a run, between two steps."""

    def __init__(self, game: StochasticGame, seed: int) -> None:
        self.stream = env_stream(seed)
        self.state, self.steps_left = 0, 0  # until play restarts
        self.rewards, self.total_rewards = np.zeros(game.num_players), np.zeros(game.num_players)
        self.joint_counts = np.zeros(game.num_cells, np.int64)
        self.refused_seat, self.refused_action = 0, 0


@rare
def _play(
    position: Position, lineup: Any, sampler: Sampler, legal: Any, shown: Any, max_cycles: int, steps: int
) -> tuple[int, int]:
    """Play until the steps are done or some seats need upkeep; return the steps left, and those seats as bits.

    `legal` is [S, the players' actions in turn], or empty if all are legal. `shown` is None if actions are hidden.
    """
    state, steps_left, due = position.state, position.steps_left, 0
    while steps > 0 and due == 0:
        if steps_left == 0:
            state, steps_left = draw_start(sampler, position.stream), max_cycles
        joint, cell, first = act_all(lineup, state), np.uint64(state), np.uint64(0)
        for seat in range(len(joint)):
            action, count = np.uint64(np.int64(joint[seat])), sampler.action_counts[seat]
            if action >= count or (len(legal) and not legal[np.uint64(state), first + action]):
                position.state, position.steps_left = state, steps_left
                position.refused_seat, position.refused_action = seat, joint[seat]
                return steps, _REFUSED
            cell, first = cell * count + action, first + count
        position.joint_counts[cell] += 1
        outcome = draw_step(sampler, position.stream, state, joint, position.rewards)
        ended = outcome == sampler.end
        next_state = state if ended else outcome
        due = observe_all(lineup, state, joint, position.rewards, next_state, ended, shown)
        for seat in range(len(joint)):
            position.total_rewards[seat] += position.rewards[seat]
        state, steps, steps_left = next_state, steps - 1, 0 if ended else steps_left - 1
    position.state, position.steps_left = state, steps_left
    return steps, due


class CompiledLoop:
    def __init__(
        self,
        game: StochasticGame,
        learners: Sequence[Any],
        noise: NoiseLike,
        max_cycles: int | None,
        seed: int,
        starts: Starts = "initial",
        hide_actions: bool = False,
    ) -> None:
        self.game, self.learners, self.noise, self.starts = game, tuple(learners), noise, starts
        self.max_cycles, self.hide_actions = min(max_cycles or 2**62, 2**62), hide_actions
        self.position, self.steps = Position(game, seed), 0

    @property
    def total_rewards(self) -> np.ndarray:
        return self.position.total_rewards

    @property
    def joint_counts(self) -> np.ndarray:
        """[S, A1, ..., An]: how often each was played."""
        return self.position.joint_counts.reshape(self.game.shape)

    def play(self, steps: int) -> None:
        while steps:
            kernel, arguments = self._prepared()
            try:
                left, due = kernel(*arguments, steps)
            except Exception as error:
                note_origin(error, " or ".join(dict.fromkeys(map(name_of, self.learners))))
                raise
            self.steps, steps = self.steps + steps - left, left
            if due == _REFUSED:
                seat, action = self.position.refused_seat, self.position.refused_action
                when = f", as {self.game.player_labels[seat]} at step {self.steps + 1},"
                raise refuse_action(self.learners[seat], action, self.position.state, when)
            for seat, learner in enumerate(self.learners):
                if due >> seat & 1:
                    keep_up(learner)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _bindings(self) -> list[Any]:
        return [vars(each).get("__binding__") for each in (self.position, *self.learners)]

    def _prepared(self) -> tuple[Any, list[Any]]:
        """The machine code and its arguments, found again whenever Python has changed an agent's layout."""
        if getattr(self, "_bound", None) != self._bindings():
            game = self.game
            for index, learner in enumerate(self.learners):
                seat = learner.__seat__
                if (seat.index, seat.num_states, *seat.action_counts) != (index, *game.shape):
                    raise AgentError(f"{name_of(learner)} was not built for seat {index} of {game.name}.")
            legal = np.zeros((0, 0), bool) if all(mask.all() for mask in game.legal) else np.hstack(game.legal)
            rules = make_sampler(game, self.noise, self.starts), np.ascontiguousarray(legal)
            hidden = self.hide_actions and not all(hasattr(learner, "sees") for learner in self.learners)
            shown = None if hidden else True
            kernel, arguments = machine_code(_play, self.position, self.learners, *rules, shown, self.max_cycles, 0)
            self._entry, self._bound = (kernel, arguments[:-1]), self._bindings()
        return self._entry
