"""Gymnasium's toy-text environments, which publish their whole model, as one-player games."""

import contextlib
from typing import Any

import gymnasium

from sg_env.game import StochasticGame
from sg_env.limits import GameError
from sg_env.rules import END, Outcome, from_rules


def from_gymnasium(env: gymnasium.Env[Any, Any], discount: float = 0.99) -> StochasticGame:
    """The game in `env.unwrapped.P`, with Gymnasium's numbers for states and actions.

    Rewards are paid as they fall. A terminal transition ends the game. Wrappers, the time limit among them,
    are no part of it.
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
    return from_rules(play, initial, [range(len(core.P[0]))], discount, name=name)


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
