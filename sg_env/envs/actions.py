"""Which actions an environment accepts, and what each one plays. Nothing reaches the sampler except through here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sg_core.arrays import Bools, Ints
from sg_core.jit import hot
from sg_env.game import StochasticGame

REFUSED = -1


class ActionRules(NamedTuple):
    """The action spaces and masks, ready for kernels."""

    sizes: tuple[int, ...]  # of the action spaces, padding included
    masked: bool  # whether any action of any space is ever illegal
    strict: bool
    masks: NDArray[np.int8]  # [S, n, the largest size]; empty unless masked


def action_rules(game: StochasticGame, pad_actions: bool, strict: bool) -> ActionRules:
    widest = max(game.action_counts)
    sizes = (widest,) * game.num_players if pad_actions else game.action_counts
    masked = sizes != game.action_counts or not all(legal.all() for legal in game.legal)
    masks = np.zeros((game.num_states if masked else 0, game.num_players, widest), np.int8)
    if masked:
        for player, legal in enumerate(game.legal):
            masks[:, player, : legal.shape[1]] = legal
    return ActionRules(sizes, masked, bool(strict), masks)


def legal_actions(rules: ActionRules, states: Ints) -> Bools:
    """[states, n, the largest size]: a new array of the masks in these states."""
    if rules.masked:
        return rules.masks.take(states, axis=0).view(bool)
    return np.tile(np.arange(max(rules.sizes)) < np.array(rules.sizes)[:, None], (len(states), 1, 1))


@hot
def played_action(rules: ActionRules, state: int, player: int, action: int) -> int:
    """The action itself if it is legal, the first legal one if it is masked, or REFUSED."""
    if not 0 <= action < rules.sizes[player]:
        return REFUSED
    if not rules.masked or rules.masks[state, player, action]:
        return action
    if rules.strict:
        return REFUSED
    first = 0
    while not rules.masks[state, player, first]:
        first += 1
    return first
