"""`check_agent`: the contract that every agent must keep, as a test that users can run on their own."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import sg_env
from sg_agents.agent import Agent, AgentError
from sg_agents.runner.for_env import for_env
from sg_agents.runner.python_loop import PythonLoop
from sg_agents.runner.readings import read_policy, read_values
from sg_agents.specs import Spec, SpecLike, spec
from sg_env.game import StochasticGame


def check_agent(agent: SpecLike, steps: int = 300, *, masks: bool = True, onehot: bool = True) -> None:
    """Play the agent in every seat of a few small games, and raise an AgentError at the first broken rule.

    Its actions are legal integers; its policy is a distribution over the legal actions, from before the first step;
    asking for the policy changes nothing; one seed gives one run; a one-hot observation means the same as its index;
    and if it declares `sees = "own"`, hiding the joint action changes nothing. The games have unequal action counts
    and can end; a class may limit their kinds by `games = ("team",)`. Pass `masks=False` or `onehot=False` for an
    agent that is not meant for illegal actions or for one-hot observations.
    """
    found = spec(agent)
    for game in _games(getattr(found.factory, "games", ("zero-sum", "team", "general")), masks):
        actions, agents = _play(found, game, steps)
        variations: dict[str, dict[str, Any]] = {
            "on a second run with the same seed; draw only from the rng it is given, and share no state": {},
            "when asked for its policy at every step; policy() must change nothing": {"ask": True},
        }
        if onehot:
            variations["on one-hot observations than on indices"] = {"observation": "onehot"}
        for fault, options in variations.items():
            if _play(found, game, steps, **options)[0] != actions:
                raise AgentError(f"{found.name} plays differently {fault}.")
        sees = getattr(agents[0], "sees", None)
        if sees in ("nothing", "own") and _play(found, game, steps, hide_actions=True)[0] != actions:
            raise AgentError(f'{found.name} declares sees = "{sees}", but plays differently when actions are hidden.')


def _games(kinds: tuple[str, ...], masks: bool) -> Iterator[StochasticGame]:
    rng, states = np.random.default_rng(0), 4
    for kind in kinds:
        counts = (2, 3, 2) if kind == "general" else (2, 3)
        shape = (states, *counts)
        signs = {"zero-sum": [1, -1], "team": [1, 1]}.get(kind) or rng.uniform(-1, 1, (*shape, len(counts)))
        legal = [np.ones((states, count), bool) for count in counts]
        legal[0][1, 0] = legal[1][2, -1] = not masks
        transitions = 0.95 * rng.dirichlet(np.ones(states), shape)
        rewards = rng.uniform(-1, 1, (*shape, 1)) * signs
        yield StochasticGame(rewards, transitions, 0.9, termination=np.full(shape, 0.05), legal=legal)


def _play(
    found: Spec,
    game: StochasticGame,
    steps: int,
    ask: bool = False,
    observation: str = "index",
    hide_actions: bool = False,
) -> tuple[list[dict[str, int]], list[Agent]]:
    env = sg_env.parallel_env(game, 0.5, 20, observation, hide_actions)
    agents, played = for_env(env, found), []
    loop = PythonLoop(env, agents, 0)
    for step in range(steps + 1):
        if ask or step == steps:
            for legal, (name, agent) in zip(game.legal, agents.items(), strict=True):
                for method in filter(partial(hasattr, agent), ("policy", "current_policy")):
                    read_policy(agent, name, legal, step, method=method)
                read_values(agent, name, game.num_states)
        loop.play(1)
        played.append(loop.actions)
    return played, list(agents.values())
