"""Which players, in which states, are in the same position.

A game is symmetric if, for any two players, swapping them and mirroring the states gives the same game. To find the
mirror, the states of the game and of its swapped copies are sorted into classes: first by their own rewards, then again
and again by the classes that they lead to and come from, until no class splits. A state's cells are summed with random
weights for this, so that two states that differ in any cell differ in one number.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from sg_core.arrays import Floats, Ints
from sg_core.chains import mix
from sg_env.game import StochasticGame
from sg_env.limits import GameError
from sg_env.solvers.chain_values import as_matrix

Mirror: TypeAlias = Callable[..., Any]

_ALIKE = 1e-11  # sums that differ by less than this share of their terms are the same


def own_slots(game: StochasticGame) -> Ints:
    """[n, S]: a slot of its own for each player in each state."""
    return np.arange(game.num_players * game.num_states).reshape(game.num_players, -1)


def shared_slots(game: StochasticGame, mirror: Mirror | None = None) -> Ints:
    """[n, S]: numbers that are equal where a symmetric policy must be, or a GameError if the game is not symmetric."""
    from scipy.sparse.csgraph import connected_components

    if len(set(game.action_counts)) > 1:
        raise GameError(f"{game.name} is not symmetric: its players have {game.action_counts} actions.")
    players, states = game.num_players, game.num_states
    classes = _classes(game, None if mirror is None else _images(game, mirror))
    for player in range(1, players):
        if (alone := ~np.isin(classes[player], classes[0])).any():
            how = "under the given mirror, what should be" if mirror else "no state is"
            raise GameError(
                f"{game.name} is not symmetric: with {game.player_labels[0]} and {game.player_labels[player]} swapped, "
                f"{how} the image of state {game.state_labels[alone.argmax()]}{' is not' if mirror else ''}. "
                "The players must also list their actions in the same order."
            )
    # In the copy that swaps player j with player 0, each player's seat is joined to a seat in the state's class.
    seats = np.array([_swap(players, player) for player in range(players)])
    size, count = players * states, classes.max() + 1
    sources = np.broadcast_to(own_slots(game), (players, players, states))
    targets = size + seats[:, :, None] * count + classes[:, None, :]
    links = sparse.coo_array((np.ones(sources.size), (sources.ravel(), targets.ravel())), (size + players * count,) * 2)
    labels = connected_components(links, directed=False)[1][:size]
    return np.unique(labels, return_inverse=True)[1].reshape(players, states)


def _swap(players: int, player: int) -> list[int]:
    order = list(range(players))
    order[0], order[player] = player, 0
    return order


def _images(game: StochasticGame, mirror: Mirror) -> Ints:
    """[n, S]: the state that each state becomes when player 0 and each player swap."""
    try:
        numbers = {state: number for number, state in enumerate(game.states)}
    except TypeError as error:
        raise GameError(f"A mirror needs hashable states, but {error}.") from error
    images = np.tile(np.arange(game.num_states), (game.num_players, 1))
    for player in range(1, game.num_players):
        for number, state in enumerate(game.states):
            image = mirror(state) if game.num_players == 2 else mirror(state, player)
            try:
                images[player, number] = numbers[image]
            except (KeyError, TypeError):
                raise GameError(
                    f"The mirror takes state {state!r} to {image!r}, which is not in game.states."
                ) from None
        if len(set(images[player])) < game.num_states:
            raise GameError("The mirror takes two states to the same one.")
    return images


def _classes(game: StochasticGame, images: Ints | None) -> Ints:
    """[n, S]: the class of each state of each copy. Copy j has players 0 and j swapped, so copy 0 is the game."""
    players, states, rng = game.num_players, game.num_states, np.random.default_rng(0)
    weights, seat_weights = rng.uniform(1, 2, game.action_counts), rng.uniform(1, 2, players)
    legal, ends = game.legal_cells.reshape(states, -1), game.termination.reshape(states, -1)
    sample = np.abs(game.rewards.ravel()[:: 1 + game.rewards.size // 10_000])
    usual = np.median(sample[sample > 0]) if sample.any() else 1.0
    rewards = np.arcsinh(game.rewards.reshape(states, -1) / usual)  # so that a fine does not drown the rest
    own, moves = [], []
    for player in range(players):
        swapped = weights.swapaxes(0, player).ravel()
        by_seat = np.outer(swapped, seat_weights[_swap(players, player)]).ravel()
        own.append([legal @ swapped, ends @ swapped, rewards @ by_seat, np.abs(rewards) @ by_seat])
        moves.append(as_matrix(mix(game.rows, np.tile(swapped[:, None], (states, 1, 1)), 1)))
    allowed, ending, paid, sizes = np.hstack(own)
    classes = np.zeros(players * states, int) if images is None else images.ravel()
    for sums, terms in (allowed, allowed), (ending, ending), (paid, sizes):
        classes = _split(classes, sums, terms)
    onward = sparse.block_diag(moves, format="csr")
    # Past that, a state with no image would spoil the classes of all the others, and could not be named.
    while np.isin(classes[states:], classes[:states]).all():
        count = classes.max() + 1
        for matrix in (onward, onward.T) if images is None else (onward,):
            sums = matrix @ rng.uniform(1, 2, classes.max() + 1)[classes]
            classes = _split(classes, sums, sums)
        if classes.max() + 1 == count:
            break
    return classes.reshape(players, states)


def _split(classes: Ints, sums: Floats, terms: Floats) -> Ints:
    """Finer classes, in each of which the sums are alike."""
    order = np.lexsort([sums, classes])
    differs = (np.diff(classes[order]) > 0) | (np.diff(sums[order]) > _ALIKE * terms[order][1:])
    finer = np.zeros_like(classes)
    finer[order[1:]] = np.cumsum(differs)
    return finer
