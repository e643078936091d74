"""Games that other libraries hold as arrays: pymdptoolbox's, QuantEcon's DiscreteDP and sgamesolver's SGame."""

from typing import Any

import numpy as np
from scipy import sparse

from sg_env.game import StochasticGame
from sg_env.inputs import SUM_TOLERANCE, numeric_array
from sg_env.labels import distinct_labels
from sg_env.limits import GameError, check_size
from sg_env.outcomes import Outcomes


def from_mdp(P: Any, R: Any, discount: float) -> StochasticGame:
    """A one-player game from arrays in pymdptoolbox's layout. It starts in a uniformly drawn state.

    Args:
        P: [action, state, next state], or a list with a dense or sparse [state, next state] matrix for each action.
        R: [state, action], [state], or laid out as P is; the last is paid as it falls. -inf makes an action illegal.
        discount: the weight of the next step.
    """
    matrices = _matrices("P", P)
    actions, states = len(matrices), matrices[0].shape[0]
    transitions = _by_cell(matrices)
    if _is_matrix_list(R) or (R := numeric_array("R", R.toarray() if sparse.issparse(R) else R)).ndim == 3:
        if (paid := _by_cell(_matrices("R", R))).shape != transitions.shape:
            raise GameError(f"R must have {actions} matrices of {states} x {states}, as P has.")
        cells, successors, chances = sparse.find(transitions)
        rewards = paid[cells, successors] if len(cells) else chances
        means = np.bincount(cells, chances * rewards, states * actions).reshape(states, actions, 1)
        outcomes = Outcomes(cells, successors, chances, rewards[:, None])
        return StochasticGame(means, transitions, discount, outcomes=outcomes, name="mdp")
    if R.shape not in ((states,), (states, actions)):
        raise GameError(
            f"R has shape {R.shape}. P[action, state, next state] has {actions} actions and {states} states, so R "
            f"must be [state, action] {(states, actions)}, [state] {(states,)} or {(actions, states, states)}."
        )
    means = np.broadcast_to(R.reshape(states, -1, 1), (states, actions, 1))
    return StochasticGame(means, transitions, discount, name="mdp")


def from_discrete_dp(problem: Any, discount: float | None = None) -> StochasticGame:
    """QuantEcon's DiscreteDP, in its product form or as state-action pairs. Infeasible actions are illegal."""
    rewards, transitions = problem.R, problem.Q
    if problem.s_indices is not None:
        states, actions = problem.num_states, int(problem.a_indices.max()) + 1
        check_size(states, [actions])
        rewards = np.full((states, actions), -np.inf)
        rewards[problem.s_indices, problem.a_indices] = problem.R
        pairs, successors, chances = sparse.find(problem.Q)
        cells = np.ravel_multi_index((problem.s_indices[pairs], problem.a_indices[pairs]), rewards.shape)
        transitions = sparse.csr_array((chances, (cells, successors)), shape=(rewards.size, states))
    return StochasticGame(rewards[..., None], transitions, problem.beta if discount is None else discount, name="mdp")


def from_sgame(game: Any, discount: float | None = None) -> StochasticGame:
    """sgamesolver's SGame, with its numbers for states and actions. Probability that is missing ends the game."""
    if discount is None:
        discount = game.delta[0] if np.ptp(game.delta) == 0 else game.delta
    counts = game.nums_actions.max(axis=0)
    used = (slice(None), *map(slice, counts))
    transitions = game.phi[used]
    missing = 1 - transitions.sum(axis=-1)
    return StochasticGame(
        np.moveaxis(game.u, 1, -1)[used],
        transitions,
        discount,
        termination=np.where(missing > SUM_TOLERANCE, missing, 0.0),
        legal=[np.arange(count) < own[:, None] for count, own in zip(counts, game.nums_actions.T, strict=True)],
        state_labels=distinct_labels(map(str, game.state_labels)),
        action_labels=[_sgame_labels(game, player, count) for player, count in enumerate(counts)],
        player_labels=distinct_labels(map(str, game.player_labels)),
        name="sgame",
    )


def _sgame_labels(game: Any, player: int, count: int) -> list[str]:
    """An SGame names actions state by state. One that has several names gets its number."""
    states = list(zip(game.action_labels, game.nums_actions[:, player], strict=True))
    names = [{str(labels[player][action]) for labels, own in states if action < own} for action in range(count)]
    return distinct_labels(found.pop() if len(found) == 1 else str(action) for action, found in enumerate(names))


def _is_matrix_list(given: Any) -> bool:
    listed = isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.dtype == object)
    return listed and any(getattr(each, "ndim", 0) == 2 for each in given)


def _matrices(what: str, given: Any) -> list[sparse.csr_array]:
    layout = f"{what} must be [action, state, next state], or a list with a square matrix for each action"
    if not _is_matrix_list(given):
        given = given if sparse.issparse(given) else numeric_array(what, given)
        if given.ndim != 3 or not given.size:
            raise GameError(f"{layout}; it has shape {given.shape}.")
    matrices = [each if sparse.issparse(each) else numeric_array(what, each) for each in given]
    shapes = {each.shape for each in matrices}
    if shapes != {matrices[0].shape[:1] * 2} or not all(matrices[0].shape):
        raise GameError(f"{layout}; its matrices have shape {', '.join(map(str, shapes))}.")
    check_size(matrices[0].shape[0], [len(matrices)])
    return [sparse.csr_array(each, dtype=float) for each in matrices]


def _by_cell(matrices: list[sparse.csr_array]) -> sparse.csr_array:
    """[state and then action, next state]."""
    stacked = sparse.vstack(matrices, format="csr")
    return stacked[np.arange(stacked.shape[0]).reshape(len(matrices), -1).T.ravel()]
