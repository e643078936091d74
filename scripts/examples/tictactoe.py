"""Train mfp by self-play in PettingZoo's tictactoe_v3, until it loses none of 1,000 games to a random player.

PettingZoo's board games need pygame: pip install pygame-ce
"""

from collections import Counter
from typing import Any

import pettingzoo
import tyro

import sg_agents

GAMES = 1000


def against_random(env: Any, agents: dict[str, Any], seed: int) -> Counter[int]:
    """How many games ended with each reward. The agents take the first and the second move in turn."""
    champions, results = {name: agent.frozen() for name, agent in agents.items()}, Counter[int]()
    for name in env.possible_agents:
        env.action_space(name).seed(seed)
    for game in range(GAMES):
        env.reset()
        own = env.possible_agents[game % 2]
        for name in env.agent_iter():
            observation, reward, terminated, truncated, _ = env.last()
            if terminated or truncated:
                results[reward] += name == own
                env.step(None)
            elif name == own:
                env.step(champions[name].act(observation))
            else:
                env.step(env.action_space(name).sample(observation["action_mask"]))
    return results


def main(moves: int = 50_000, rounds: int = 40, seed: int = 0) -> None:
    """Train and test in turn.

    Args:
        moves: of self-play between two tests.
        rounds: the most tests.
        seed: fixes the whole run.
    """
    env = pettingzoo.make("aec", "classic/tictactoe-v3")
    agents = sg_agents.for_env(env, "mfp", seed, discount=0.9, kind="zero-sum")
    for done in range(1, rounds + 1):
        sg_agents.run(env, agents, moves)
        results = against_random(env, agents, seed + done)
        print(f"After {done * moves:,} moves: won {results[1]}, drew {results[0]}, lost {results[-1]}", flush=True)
        if not results[-1]:
            return
    raise SystemExit("It still loses some games.")


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
