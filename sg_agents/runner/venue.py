"""What `for_env` and `run` need to know of an environment, whichever interface it has."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import pettingzoo

from sg_agents.agent import AgentError
from sg_env.envs.base import GameEnv
from sg_env.envs.single import SeatEnv
from sg_env.game import StochasticGame


@dataclass(frozen=True, eq=False)
class Venue:
    env: Any  # PettingZoo's or our vector_env; one of Gymnasium's is given the parallel interface
    interface: str  # "parallel", "aec" or "vector"
    seats: dict[Any, int]  # by the agents' names
    game: StochasticGame | None  # if the environment is ours, under any wrappers
    native: bool  # whether its wrappers, if any, leave the observations and actions as they are
    hides_actions: bool

    @property
    def turns(self) -> bool:
        """Whether the players move one at a time. An AECEnv says so if it only collects simultaneous moves."""
        return self.interface == "aec" and not getattr(self.env, "metadata", {}).get("is_parallelizable", False)


def venue_of(given: Any) -> Venue:
    inner = getattr(given, "unwrapped", given)
    game = inner.game if isinstance(inner, GameEnv | SeatEnv) else None
    hidden = bool(getattr(inner, "hide_actions", False))
    if isinstance(given, gymnasium.vector.VectorEnv):
        if game is None:
            raise AgentError("The only vector environment that agents play in is sg_env.vector_env; pass one copy.")
        return Venue(given, "vector", _in_order(inner.possible_agents), game, True, hidden)
    env = _OnePlayer(given) if isinstance(given, gymnasium.Env) else given
    if not hasattr(env, "possible_agents"):
        if isinstance(env, pettingzoo.AECEnv | pettingzoo.ParallelEnv):
            raise AgentError("The environment has no possible_agents; set it to a list of all who may ever play.")
        raise AgentError(
            "Agents play in a PettingZoo or Gymnasium environment, such as sg_env.parallel_env(game), not in "
            f"{given!r}."
        )
    seats = _in_order(env.possible_agents)
    native = game is not None and all(_keeps_spaces(env, name) for name in seats)
    if native and isinstance(inner, SeatEnv):
        seats = dict.fromkeys(seats, inner.seat)
    return Venue(env, "aec" if isinstance(env, pettingzoo.AECEnv) else "parallel", seats, game, native, hidden)


def bare_space(env: Any, name: Any) -> Any:
    """An agent's observation space without the environment's wrappers."""
    return _space(getattr(env, "unwrapped", env).observation_space, name)


def _keeps_spaces(env: Any, name: Any) -> bool:
    actions = _space(env.unwrapped.action_space, name)
    return (env.observation_space(name), env.action_space(name)) == (bare_space(env, name), actions)


def _space(attribute: Any, name: Any) -> Any:
    """PettingZoo has a method where Gymnasium has the space itself."""
    return attribute(name) if callable(attribute) else attribute


def _in_order(names: Any) -> dict[Any, int]:
    return {name: seat for seat, name in enumerate(names)}


class _OnePlayer:
    """A Gymnasium environment as a ParallelEnv of one agent."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self.env, self.unwrapped = env, env.unwrapped
        self.name = f"player_{self.unwrapped.seat if isinstance(self.unwrapped, SeatEnv) else 0}"
        self.possible_agents, self.agents = [self.name], [self.name]

    def observation_space(self, name: str) -> gymnasium.Space[Any]:
        return self.env.observation_space

    def action_space(self, name: str) -> gymnasium.Space[Any]:
        return self.env.action_space

    def reset(self, seed: int | None = None) -> list[dict[str, Any]]:
        self.agents = self.possible_agents
        return [{self.name: part} for part in self.env.reset(seed=seed)]

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        name = self.name
        observation, reward, terminated, truncated, info = self.env.step(actions[name])
        if terminated or truncated:
            self.agents = []
        return {name: observation}, {name: reward}, {name: terminated}, {name: truncated}, {name: info}
