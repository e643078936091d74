"""Team games and MDPs: policy iteration over joint actions, then, with a temperature, over independent strategies."""

import numpy as np

from sg_core.arrays import Floats, Policy
from sg_core.regularisers import entropies, smooth_best_responses
from sg_env.game import StochasticGame
from sg_env.policies import joint_chances
from sg_env.solvers.chain_values import Precise, precise
from sg_env.solvers.evaluation import improvement
from sg_env.solvers.mdp import Mdp, optimise, strategy_values
from sg_env.solvers.problem import ROUNDING, Attempt, Attempts, Problem
from sg_env.solvers.stage_games import action_payoffs

_TURNS = 200
_STALLS = 4


def attempts(problem: Problem) -> Attempts:
    """From a given start, the equilibrium that the players' own improvements lead to; otherwise the best one."""
    game, joint, policy = problem.game, problem.joint_mdp(0), problem.start
    if policy is None:
        myopic, _ = smooth_best_responses(joint.rewards, 0.0, problem.regulariser)
        yield Attempt(_pure_policy(game, myopic), False)
        optimum, values = optimise(joint, strategy_values(joint, myopic))
        policy, current = _pure_policy(game, optimum), precise(values)
    else:
        current = _chain(problem, joint, policy).values()
    yield Attempt(policy, not problem.temperature or problem.start is not None)
    yield from _smooth(problem, joint, policy, current) if problem.temperature else _best_replies(problem, policy)


def _best_replies(problem: Problem, policy: Policy) -> Attempts:
    """Players take turns at a best response to their own rewards, which may differ from the team's by rounding."""
    for _ in range(_TURNS):
        policy, settled = list(policy), True
        for player, strategy in enumerate(policy):
            values, response, gains = improvement(
                problem.player_mdp(policy, player), strategy, 0.0, problem.regulariser
            )
            if (better := gains > ROUNDING * np.abs(values)).any():
                policy[player], settled = np.where(better[:, None], response, strategy), False
        yield Attempt(policy, True)
        if settled:
            return


def _smooth(problem: Problem, joint: Mdp, policy: Policy, values: Precise) -> Attempts:
    """Policy iteration over independent strategies. Every round raises the regularised values, so they converge."""
    previous, stalls = np.inf, 0
    while stalls < _STALLS:
        stage, _ = joint.advantages(values)
        policy = _take_turns(problem, np.nan_to_num(stage, neginf=0.0), policy)
        chain = _chain(problem, joint, policy)
        gains, sizes = chain.advantages(values)
        values = chain.values(values, accuracy=0.0)
        # A gain is of the order of the policy's squared error, so it is driven well below the tolerance.
        gain = (np.abs(gains) / (1 + sizes)).max()
        stalled = not (gain < previous or gain > ROUNDING)
        yield Attempt(policy, stalled or gain <= 1e-5 * problem.tolerance)
        previous, stalls = gain, stalls + stalled


def _chain(problem: Problem, joint: Mdp, policy: Policy) -> Mdp:
    """The team's regularised rewards, and its moves, under a policy."""
    chain = joint.following(joint_chances(policy, problem.game.num_states))
    bonus = problem.temperature * np.sum([entropies(table, problem.regulariser) for table in policy], axis=0)
    return chain._replace(rewards=chain.rewards + bonus[:, None])


def _take_turns(problem: Problem, stage: Floats, policy: Policy) -> Policy:
    """In each state's game, players take turns at a smooth best response until none moves."""
    policy, moving = [table.copy() for table in policy], np.arange(len(stage))
    for _ in range(_TURNS):
        tables, change = [table[moving] for table in policy], np.zeros(len(moving))
        for player, legal in enumerate(problem.game.legal):
            payoffs = np.where(legal[moving], action_payoffs(stage, tables, player), -np.inf)
            response, _ = smooth_best_responses(payoffs, problem.temperature, problem.regulariser)
            change = np.maximum(change, np.abs(response - tables[player]).max(axis=1))
            tables[player] = policy[player][moving] = response
        moving, stage = moving[change > 1e-9], stage[change > 1e-9]
        if not len(moving):
            break
    return policy


def _pure_policy(game: StochasticGame, joint: Floats) -> Policy:
    """Each player's part of the likeliest joint action. Mixing over ties would need the players to correlate."""
    actions = np.unravel_index(joint.argmax(axis=1), game.action_counts)
    return [(own[:, None] == np.arange(count)) * 1.0 for own, count in zip(actions, game.action_counts, strict=True)]
