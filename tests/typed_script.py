"""A user's script. `make test` type-checks it with the rules of `mypy --strict`, in the same pass as the source."""

from pathlib import Path
from typing import assert_type

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import sg_agents
import sg_env
from sg_agents import plot

Floats = NDArray[np.float64]


@sg_agents.compiled
class Greedy:
    def __init__(self, seat: sg_agents.Seat, rng: np.random.Generator) -> None:
        self.q = np.zeros((seat.num_states, seat.num_actions))

    def act(self, state: int) -> int:
        return int(np.argmax(self.q[state]))

    def observe(self, state: int, action: int, reward: float, next_state: int, ended: bool, joint: object) -> None:
        self.q[state, action] += 0.1 * (reward - self.q[state, action])

    def policy(self) -> Floats:
        return np.asarray(np.eye(self.q.shape[1])[self.q.argmax(axis=1)])


def rules(state: int, actions: tuple[str, ...]) -> list[tuple[float, object, tuple[float]]]:
    return [(1.0, sg_env.END, (float(actions[0] == "go"),))]


def build(folder: Path) -> None:
    assert_type(sg_env.__version__, str)
    game = sg_env.StochasticGame(np.zeros((1, 2, 1)), np.ones((1, 2, 1)), discount=0.9).replace(discount=0.5)
    sg_env.save(game, folder / "game.csv")
    assert_type(sg_env.load(folder / "game.csv"), sg_env.StochasticGame)
    assert_type(sg_env.from_rules(rules, initial=0, actions=[["go", "stay"]], discount=1), sg_env.StochasticGame)
    assert_type(sg_env.from_mdp(np.ones((2, 1, 1)), np.zeros((1, 2)), 0.9), sg_env.StochasticGame)
    assert_type(sg_env.repeated_game([[1, -1], [-1, 1]], discount=0.9), sg_env.StochasticGame)
    assert_type(sg_env.finite_horizon(game, 3, discount=1), sg_env.StochasticGame)
    assert_type(sg_env.analyse(game).communicating, bool)


def solve(game: sg_env.StochasticGame) -> None:
    try:
        solution = sg_env.solve(game, symmetric=True)
    except sg_env.SolverError as error:
        solution = sg_env.solve(game, start=error.best.policy)
    policy = solution.policy
    assert_type(sg_env.equilibria(game), list[sg_env.Solution])
    assert_type(sg_env.nash_gap(game, policy).reachable, float)
    assert_type(sg_env.best_response(game, policy, 0), Floats)
    assert_type(sg_env.action_values(game, policy)[0], Floats)
    assert_type(sg_env.occupancy(game, policy), Floats)
    assert_type(sg_env.long_run(game, policy).shares, Floats)
    print(solution.to_frame(), sg_env.simulate(game, policy, 10, seed=1))


def learn(game: sg_env.StochasticGame, folder: Path) -> None:
    run = sg_agents.train(game, ["mfp", Greedy], steps=1000, noise=sg_env.Noise(0.1), starts="anywhere")
    assert_type(run.nash_gap, float)
    assert_type(sg_env.correlated_gap(game, run.joint_frequencies), sg_env.Gap)
    sg_agents.save_policy(run.policy, folder / "policy.npz")
    sg_agents.save_agent(run.agents[0], folder / "agent.npz")
    sg_agents.train(game, [run.agents[0].frozen(), "q"], steps=1000)
    history = sg_agents.compare(game, ["q", "mfp"], steps=1000, seeds=2, metrics={"gap": lambda run: run.nash_gap})
    print(run.to_frame(), sg_agents.summarise(history, "nash_gap", over="game"))
    assert_type([plot.convergence(history), plot.strategies(run), plot.flow(game)], list[Figure])


def play(game: sg_env.StochasticGame) -> None:
    env = sg_env.parallel_env(game, noise=0.1, starts="anywhere")
    agents = sg_agents.for_env(env, "mfp")
    assert_type(sg_agents.run(env, agents, steps=100).mean_rewards, Floats)
    observations, _ = env.reset(seed=0)
    env.step({name: agent.act(observations[name]) for name, agent in agents.items()})
    agents["player_0"].act_many([0, 0])
    agents["player_0"].frozen().policy()
    sg_env.env(game, max_cycles=None).reset()
    sg_env.gym_env(game, noise=0.1).reset()
    sg_env.vector_env(game, num_envs=4, noise=0.1).reset(seed=0)
