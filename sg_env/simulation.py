"""Play under a fixed policy, step by step."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from sg_core.arrays import Bools, Floats, Ints, PolicyLike
from sg_core.errors import whole_number
from sg_core.jit import kernel
from sg_core.resources import available_memory
from sg_core.streams import Stream, uniform
from sg_env.frames import picked
from sg_env.game import StochasticGame
from sg_env.limits import GameError
from sg_env.loading import GameLike, load
from sg_env.lookup import action_number, player_number, state_number
from sg_env.noise import NoiseLike
from sg_env.policies import checked_policy
from sg_env.sampling import Sampler, draw_start, draw_step, env_stream, make_sampler

if TYPE_CHECKING:
    import pandas as pd

_FREE = -1  # in place of a state or an action that is to be drawn


def simulate(
    game: GameLike,
    policy: PolicyLike,
    steps: int,
    seed: int | None = 0,
    start: object = None,
    *,
    forced: Mapping[int, Mapping[Any, object]] | None = None,
    noise: NoiseLike = 0.0,
    objects: bool = False,
) -> "pd.DataFrame":
    """A row for each step of play: step, episode, state, each player's action_i and reward_i, next_state, terminated.

    When the game ends, `next_state` is missing, and a new episode begins from the initial distribution. With the same
    seed, forcing an action changes none of the players' other random draws.

    Args:
        game: a game, a catalog name or a path.
        policy: one [S, Ai] table of probabilities per player.
        steps: how many to play.
        seed: of all the randomness.
        start: the first state, as its object, label or number; by default drawn from the initial distribution.
        forced: actions that replace the policy's, as {step: {player: action}}. Steps count from 0; players and actions
            are named as `start` is.
        noise: on the rewards, as in an environment.
        objects: give states and actions as the game's own objects, such as prices, and not as labels.
    """
    import pandas as pd

    game = load(game)
    tables, steps = checked_policy(game, policy), whole_number("steps", steps, 1)
    if 64 * (game.num_players + 2) * steps > available_memory():
        raise GameError(f"A table of {steps:,} steps would not fit in memory. long_run gives exact averages.")
    actions = _forced_actions(game, forced or {}, steps)
    states, outcomes, rewards = np.empty(steps, np.int64), np.empty(steps, np.int64), np.empty(actions.shape)
    first, bounds = _FREE if start is None else state_number(game, start), np.cumsum([0, *game.action_counts])
    chances, legal, sampler = np.hstack(tables), np.hstack(game.legal), make_sampler(game, noise)
    step, player = _play(sampler, env_stream(seed), chances, legal, bounds, first, states, actions, rewards, outcomes)
    if step < steps:
        raise GameError(
            f"At step {step}, in state {game.state_labels[states[step]]}, {game.player_labels[player]} cannot be "
            f"forced to play {game.action_labels[player][actions[step, player]]}: it is illegal there."
        )
    names, choices = (game.states, game.actions) if objects else (game.state_labels, game.action_labels)
    ended = outcomes == game.num_states
    columns = {"step": np.arange(steps), "episode": ended.cumsum() - ended, "state": picked(names, states)}
    columns |= {f"action_{seat}": picked(own, actions[:, seat]) for seat, own in enumerate(choices)}
    columns |= {f"reward_{seat}": own for seat, own in enumerate(rewards.T)}
    return pd.DataFrame(columns | {"next_state": picked([*names, None], outcomes), "terminated": ended}).infer_objects()


def _forced_actions(game: StochasticGame, forced: Mapping[int, Mapping[Any, object]], steps: int) -> Ints:
    if not isinstance(forced, Mapping) or not all(isinstance(moves, Mapping) for moves in forced.values()):
        raise GameError("forced is {step: {player: action}}, such as {0: {1: 'defect'}}.")
    actions = np.full((steps, game.num_players), _FREE)
    for when, moves in forced.items():
        if (step := whole_number("A forced step", when, 0)) >= steps:
            raise GameError(f"Step {step} cannot be forced: the steps are numbered from 0 to {steps - 1}.")
        for player, action in moves.items():
            seat = player_number(game, player)
            actions[step, seat] = action_number(game, seat, action)
    return actions


@kernel
def _play(
    sampler: Sampler,
    stream: Stream,
    chances: Floats,
    legal: Bools,
    bounds: Ints,
    state: int,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    outcomes: Ints,
) -> tuple[int, int]:
    """Fill in the last four arrays. Returns the number of steps, or the step and player of an illegal forced action."""
    for step in range(len(states)):
        states[step] = state = draw_start(sampler, stream) if state in (_FREE, sampler.end) else state
        for player in range(len(bounds) - 1):
            left, drawn = uniform(stream), 0
            for column in range(bounds[player], bounds[player + 1]):
                if left >= 0 and chances[state, column] > 0:
                    left, drawn = left - chances[state, column], column - bounds[player]
            if actions[step, player] == _FREE:
                actions[step, player] = drawn
            elif not legal[state, bounds[player] + actions[step, player]]:
                return step, player
        outcomes[step] = state = draw_step(sampler, stream, state, actions[step], rewards[step])
    return len(states), 0
