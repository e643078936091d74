"""Every catalog game as `sgplay/<name>-v0`, in PettingZoo's two registries and in Gymnasium's."""

from typing import Any

import gymnasium
import pettingzoo
from gymnasium.envs.registration import WrapperSpec

from sg_env.catalog import CATALOG


def register_catalog() -> None:
    limit = WrapperSpec("follow_time_limit", f"{__name__}:follow_time_limit", {})
    for name in CATALOG:
        if (env_id := f"sgplay/{name}-v0") not in gymnasium.registry:
            pettingzoo.register("parallel", env_id, "sg_env:parallel_env", kwargs={"game": name})
            pettingzoo.register("aec", env_id, "sg_env:env", kwargs={"game": name})
            gymnasium.register(env_id, "sg_env:gym_env", kwargs={"game": name}, additional_wrappers=(limit,))


def follow_time_limit(env: Any) -> Any:
    """`gymnasium.make` tells an environment nothing of `max_episode_steps`, which must replace our default limit."""
    if env.spec.max_episode_steps is not None:
        given = env.spec.kwargs  # from which Gymnasium remakes the environment
        env.unwrapped.max_cycles = given.setdefault("max_cycles", env.spec.max_episode_steps)
    return env
