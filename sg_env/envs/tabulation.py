"""From a trained model to the table that `nash_gap` takes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sg_core.arrays import Floats
from sg_core.distributions import strategy_fault
from sg_core.errors import InputError, unknown, whole_number
from sg_env.envs.names import player_index
from sg_env.envs.observations import checked_observation, observation_batch
from sg_env.game import StochasticGame
from sg_env.inputs import numeric_array
from sg_env.limits import GameError
from sg_env.loading import load

_MASKED = ("first-legal", "renormalise")
_BATCH_ROWS, _BATCH_ENTRIES = 4096, 2**22


def policy_table(
    source: Any,
    function: Callable[[NDArray[Any]], ArrayLike],
    player: int | str | None = None,
    *,
    observation: str | None = None,
    masked: str = "first-legal",
    batch_size: int | None = None,
) -> Floats:
    """One player's policy [S, Ai], from a function that is asked about every state.

    Args:
        source: one of our environments, or a game.
        function: from a NumPy batch of observations to action probabilities [batch, Ai], which may be padded.
        player: an index or an agent name; by default the seat of a `gym_env`, or else 0.
        observation: "onehot" or "index"; by default the environment's, or else "onehot".
        masked: where the probability of illegal and padded actions goes. "first-legal" is what the environments
            play; "renormalise" suits a trainer that applies the mask itself, outside the function.
        batch_size: states per call; by default at most 4,096, and 16 MiB of observations.
    """
    env = getattr(source, "unwrapped", None)
    if env is not None and not isinstance(getattr(env, "game", None), StochasticGame):
        raise InputError(f"policy_table needs a game or one of sg_env's environments, not {source}.")
    game = load(source) if env is None else env.game
    player = player_index(game, getattr(env, "seat", 0) if player is None else player)
    observation = checked_observation(observation or str(getattr(env, "observation", "onehot")))
    if masked not in _MASKED:
        raise InputError(unknown("treatment of masked actions", masked, _MASKED))
    if batch_size is None:
        batch_size = _BATCH_ROWS if observation == "index" else min(_BATCH_ROWS, _BATCH_ENTRIES // game.num_states or 1)

    table = _ask(game, function, player, observation, whole_number("batch_size", batch_size, 1))
    what, legal = f"The function for {game.player_labels[player]}", game.legal[player]
    if fault := strategy_fault(table, np.ones(table.shape, bool), game.state_labels):
        raise GameError(f"{what} must return probabilities, but its answer {fault}.")
    kept = np.where(legal, table[:, : legal.shape[1]], 0.0)
    if masked == "first-legal":
        table[:, : legal.shape[1]] -= kept
        kept[np.arange(game.num_states), legal.argmax(axis=1)] += table.sum(axis=1)
    if not (totals := kept.sum(axis=1, keepdims=True)).all():
        raise GameError(f"{what} gives no legal action any probability in state {game.state_labels[totals.argmin()]}.")
    return kept / totals


def _ask(game: StochasticGame, function: Callable[..., ArrayLike], player: int, observation: str, size: int) -> Floats:
    """[S, Ai], or [S, the largest action count] if the function pads."""
    widths, answers = {game.action_counts[player], max(game.action_counts)}, []
    for start in range(0, game.num_states, size):
        states = np.arange(start, min(start + size, game.num_states))
        answer = numeric_array("The function's answer", function(observation_batch(game, observation, states)))
        if answer.shape not in (shapes := [(len(states), width) for width in sorted(widths)]):
            raise GameError(
                f"Given {len(states)} observations, the function returned shape {answer.shape}; action probabilities "
                f"for {game.player_labels[player]} have shape {' or '.join(map(str, shapes))}."
            )
        widths = {answer.shape[1]}
        answers.append(answer.astype(float))
    return np.concatenate(answers)
