"""Which players, in which states, are in the same position.

A game is symmetric if, for any two players, swapping them and mirroring the states gives the same game. To find the
mirror, the states of the game and of its swapped copies are sorted into classes: first by their own rewards, then again
and again by the classes that they lead to and come from, until no class splits. A state's cells are summed with random
weights for this, so that two states that differ in any cell differ in one number.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from sg_core.arrays import Floats, Ints
from sg_core.chains import mix
from sg_env.game import StochasticGame
from sg_env.limits import GameError
from sg_env.solvers.chain_values import as_matrix
from sg_env.solvers.seats import Seats

Mirror: TypeAlias = Callable[..., Any]

_ALIKE = 1e-11  # sums that differ by less than this share of their terms are the same
_MAX_TURNED, _MAX_TURNS = 6, 24  # actions, and their orders that are tried


def shared_seats(game: StochasticGame, mirror: Mirror | None = None) -> Seats:
    """The seats of a symmetric policy, or a GameError if the game is not symmetric."""
    if len(set(game.action_counts)) > 1:
        raise GameError(f"{game.name} is not symmetric: its players have {game.action_counts} actions.")
    images, rewards, alone = None if mirror is None else _images(game, mirror), _tempered_rewards(game), None
    for orders in _orders(game, rewards):
        classes = _classes(game, rewards, orders, images)
        if not len(unmatched := np.argwhere(~np.isin(classes, classes[0]))):
            return Seats(_slots(classes), orders)
        alone = unmatched[0] if alone is None else alone
    assert alone is not None
    state = game.state_labels[alone[1]]
    fault = f"state {state} differs from its image in the given mirror" if mirror else f"no state mirrors state {state}"
    raise GameError(
        f"{game.name} is not symmetric: with {game.player_labels[0]} and {game.player_labels[alone[0]]} swapped, "
        f"{fault}. Check too that the players list their actions in the same order."
    )


def _orders(game: StochasticGame, rewards: Floats) -> Iterator[list[Ints]]:
    """The ways in which the players' actions may match: first, as they are listed.

    A mirror of two players' states may also turn their few moves, as it turns east into west. Such orders follow, if
    they fit the totals over the states.
    """
    count = game.action_counts[0]
    yield [np.arange(count)] * game.num_players
    if game.num_players == 2 and game.num_states > 1 and count <= _MAX_TURNED:
        shared = (game.legal_cells + np.pi * game.termination).sum(axis=0)
        first, second = np.moveaxis(rewards.sum(axis=0), -1, 0) + shared
        noise = _ALIKE * (np.abs(rewards).sum() + shared.sum())
        turns = (np.array(turn) for turn in itertools.islice(itertools.permutations(range(count)), 1, None))
        fitting = (turn for turn in turns if np.abs(first[:, turn] - second[:, turn].T).max() <= noise)
        yield from ([np.arange(count), turn] for turn in itertools.islice(fitting, _MAX_TURNS))


def _tempered_rewards(game: StochasticGame) -> Floats:
    """The rewards on a scale on which a fine does not drown the rest."""
    sample = np.abs(game.rewards.ravel()[:: 1 + game.rewards.size // 10_000])
    return np.arcsinh(game.rewards / (np.median(sample[sample > 0]) if sample.any() else 1.0))


def _slots(classes: Ints) -> Ints:
    from scipy.sparse.csgraph import connected_components

    players, states = classes.shape
    # In the copy that swaps player j with player 0, each player's seat is joined to a seat in the state's class.
    seats = np.array([_swap(players, player) for player in range(players)])
    size, count = players * states, classes.max() + 1
    sources = np.broadcast_to(np.arange(size).reshape(players, states), (players, players, states))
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


def _classes(game: StochasticGame, rewards: Floats, orders: list[Ints], images: Ints | None) -> Ints:
    """[n, S]: the class of each state of each copy. Copy j has players 0 and j swapped, so copy 0 is the game."""
    players, states, rng = game.num_players, game.num_states, np.random.default_rng(0)
    weights, seat_weights = rng.uniform(1, 2, game.action_counts), rng.uniform(1, 2, players)
    legal, ends = game.legal_cells.reshape(states, -1), game.termination.reshape(states, -1)
    rewards, own, moves = rewards.reshape(states, -1), [], []
    for player in range(players):
        swapped = weights.swapaxes(0, player)[np.ix_(*map(np.argsort, orders))].ravel()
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
