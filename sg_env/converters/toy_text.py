"""Gymnasium's toy-text environments, which publish their whole model, as one-player games."""

import contextlib
import copy
import itertools
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers

from sg_env.game import StochasticGame
from sg_env.limits import GameError
from sg_env.rules import END, Outcome, from_rules

_USUAL_WRAPPERS = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)
_TRIES = 4  # of each action, as it may have several outcomes


def from_gymnasium(env: gymnasium.Env[Any, Any], discount: float = 0.99) -> StochasticGame:
    """The game in `env.unwrapped.P`, with Gymnasium's numbers for states and actions.

    Rewards are paid as they fall. A terminal transition ends the game. A time limit and wrappers of the
    observation are no part of it; wrappers that change what an action does or pays are refused.
    """
    core: Any = getattr(env, "unwrapped", env)
    name = getattr(getattr(core, "spec", None), "id", type(core).__name__)
    starts = getattr(core, "initial_state_distrib", getattr(core, "isd", None))  # Gym's older name
    if not hasattr(core, "P") or starts is None:
        raise GameError(
            f"{name} does not publish its model in P and initial_state_distrib (or isd), as toy-text environments "
            "do. Write its rules for sg_env.from_rules."
        )
    if getattr(core, "fickle_passenger", False):
        raise GameError(f"{name}'s model leaves out the fickle passenger, so it would be a different game.")

    def play(state: int, actions: tuple[int, ...]) -> list[Outcome]:
        outcomes = core.P[state][actions[0]]
        return [(chance, END if ends else successor, [reward]) for chance, successor, reward, ends in outcomes]

    # Naming every state as initial, most with probability 0, keeps their numbers.
    initial = dict(enumerate(starts))
    game = from_rules(play, initial, [range(len(core.P[0]))], discount, name=name)
    if _has_added_wrappers(env):
        _check_wrappers(copy.deepcopy(env), game)
    return game


def _has_added_wrappers(env: object) -> bool:
    return isinstance(env, gymnasium.Wrapper) and (type(env) not in _USUAL_WRAPPERS or _has_added_wrappers(env.env))


def _check_wrappers(env: Any, game: StochasticGame) -> None:
    """Take each action in each state, and see that the model allows what comes of it."""
    core = env.unwrapped
    env.reset(seed=0)
    if not hasattr(core, "s"):  # where toy-text environments keep their state
        raise GameError(f"The wrappers of {game.name} may change its model; load env.unwrapped.")
    for state, action, _ in itertools.product(np.flatnonzero(game.reachable), game.actions[0], range(_TRIES)):
        env.reset()
        core.s = state
        _, reward, ends, *_ = env.step(action)
        if (core.s, reward, ends) not in [tuple(outcome[1:]) for outcome in core.P[state][action]]:
            raise GameError(
                f"The wrappers of {game.name} change what action {action} does or pays in state {state}, so its "
                "model is another game. Load env.unwrapped, and change that with game.replace."
            )


def from_id(name: str, discount: float = 0.99, **options: Any) -> StochasticGame:
    """A registered environment's game; the options go to `gymnasium.make`."""
    try:
        env = gymnasium.make(name, **options)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError, KeyError) as error:
        raise GameError(f"Gymnasium cannot make {name} with the options {options}: {error}") from error
    with contextlib.closing(env):
        return from_gymnasium(env, discount)


def toy_text_ids() -> list[str]:
    """The ids of Gymnasium's own environments that publish a model."""
    return [
        name
        for name, spec in gymnasium.registry.items()
        if ".toy_text." in str(spec.entry_point) and spec.name != "Blackjack"
    ]
