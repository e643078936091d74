"""A game cut off after a number of steps."""

import numpy as np
from scipy import sparse

from sg_core.errors import whole_number
from sg_env.game import StochasticGame
from sg_env.limits import GameError, check_size
from sg_env.outcomes import Outcomes


def with_horizon(game: StochasticGame, steps: int, discount: float | None = None) -> StochasticGame:
    """See `sg_env.finite_horizon`."""
    steps = whole_number("The horizon", steps, 1, GameError)
    check_size(steps * game.num_states, game.action_counts, (steps - 1) * game.transitions.nnz)
    termination = np.concatenate([game.termination] * (steps - 1) + [np.ones(game.shape)])
    return StochasticGame(
        np.concatenate([game.rewards] * steps),
        sparse.kron(sparse.eye_array(steps, k=1), game.transitions, format="csr"),
        game.discount if discount is None else discount,
        termination=termination,
        initial=np.pad(game.initial, (0, (steps - 1) * game.num_states)),
        legal=[np.tile(mask, (steps, 1)) for mask in game.legal],
        outcomes=game.outcomes and _repeated(game, game.outcomes, steps),
        states=[(step, state) for step in range(steps) for state in game.states],
        state_labels=[f"t={step} {label}" for step in range(steps) for label in game.state_labels],
        actions=game.actions,
        action_labels=game.action_labels,
        player_labels=game.player_labels,
        name=game.name,
    )


def _repeated(game: StochasticGame, outcomes: Outcomes, steps: int) -> Outcomes:
    step, end = np.arange(steps)[:, None], steps * game.num_states
    following = (step + 1) * game.num_states + outcomes.successors
    return Outcomes(
        (step * game.num_cells + outcomes.cells).ravel(),
        np.where(outcomes.successors == game.num_states, end, np.minimum(following, end)).ravel(),
        np.tile(outcomes.chances, steps),
        np.tile(outcomes.rewards, (steps, 1)),
    )
