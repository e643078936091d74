"""Littman's (1994) soccer tournament, with mfp added: the share of games that each learner wins.

Each trains for a million steps, against a random player or a second learner of its kind, and is then frozen. It meets
a random player, a challenger that a Q-learner trains against it for as long, and the exact best response. A goal ends a
game. In a test of 100,000 steps, each step also has a chance of 0.1 of ending it in a draw, which is not counted.
"""

from typing import Any

import numpy as np
import tyro

import sg_agents
import sg_env

LEARNERS = {"minimax-q": "minimax-q:explore=0.2,initial=1", "q": "q:explore=0.2,report=greedy", "mfp": "mfp"}
COPIES, TEST_STEPS, DRAW = 100, 100_000, 0.1


def match(game: sg_env.StochasticGame, champion: Any, rival: Any, seed: int) -> tuple[int, int]:
    """The champion's goals and the rival's."""
    env, rng = sg_env.vector_env(game, COPIES, max_cycles=None, observation="index"), np.random.default_rng(seed)
    players = sg_agents.for_env(env, [champion, rival], seed).values()
    (states, _), won, lost = env.reset(seed=seed), 0, 0
    for _ in range(TEST_STEPS // COPIES):
        _, rewards, *_ = env.step(np.column_stack([player.act_many(states) for player in players]))
        won, lost = won + np.sum(rewards[:, 0] == 1), lost + np.sum(rewards[:, 0] == -1)
        states, _ = env.reset(options={"reset_mask": rng.random(COPIES) < DRAW})
    return won, lost


def main(steps: int = 10**6, seed: int = 0) -> None:
    game = sg_env.load("soccer:restart=false")
    print("| Learner | Trained against | Against random | Against a challenger | Against the best response |")
    print("|---" * 5 + "|")
    for name, learner in LEARNERS.items():
        for partner, spec in {"random": "random", "itself": learner}.items():
            run = sg_agents.train(game, [learner, spec], steps, seed)
            champion = run.agents[0].frozen()
            challenger = sg_agents.train(game, [champion, LEARNERS["q"]], steps, seed).agents[1].frozen()
            best = sg_agents.spec("fixed", policy=sg_env.best_response(game, run.policy, 1))
            scores = [match(game, champion, rival, seed) for rival in ("random", challenger, best)]
            cells = [f"{won / max(won + lost, 1):.1%} of {won + lost:,}" for won, lost in scores]
            print("|", " | ".join([f"`{name}`", partner, *cells]), "|")


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
