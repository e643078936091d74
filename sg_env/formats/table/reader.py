"""From a table's columns to the game, naming the row at fault."""

import itertools
import logging
import math
import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from sg_core.arrays import Bools, Floats, Ints
from sg_env.formats.table.cells import ACTIONS, DISCOUNT, INITIAL, Numbers, RowError, label, lookalikes
from sg_env.formats.table.columns import Columns, read_columns
from sg_env.formats.table.header import Header, Row, find_header, match_names
from sg_env.formats.table.successors import read_successors
from sg_env.formats.text import quoted
from sg_env.game import StochasticGame
from sg_env.inputs import SUM_TOLERANCE, first_non_probability
from sg_env.limits import GameError, check_size

MANY_CELLS = 1_000_000  # past this, a game's memory may not exceed its rows' by more than _SLACK times
_SLACK = 10
_START = re.compile(rf"{INITIAL}\s*[=:](.*)", re.IGNORECASE | re.DOTALL)  # in the discount's row
_LAST_DIGITS = 1e-13  # a lone probability this near to 1 is 1
_LIKELY_ROUNDING = 0.02 - 1e-9


def read_table(
    source: Callable[[], Iterator[Row]], discount: float | None, name: str, row_name: Callable[[int], object] = str
) -> StochasticGame:
    """The game in the rows that `source` gives. `row_name` gives the user's name for a row counted from 1."""
    try:
        return _game(source, discount, name)
    except RowError as error:
        rows = " and ".join(str(row_name(row)) for row in error.rows)
        stop = "" if str(error).endswith("?") else "."
        raise GameError(f"Row{'s' * (len(error.rows) > 1)} {rows}: {error}{stop}") from None


def _game(
    source: Callable[[], Iterator[Row]], discount: float | None, name: str, thousands: str = ""
) -> StochasticGame:
    header, numbers = find_header(lines := source()), Numbers(thousands)
    table = read_columns(lines, header, numbers)
    if mark := numbers.settled_mark():
        return _game(source, discount, name, mark)
    discounts, initial, declared = _special_rows(table)
    play = ~(discounts | initial | declared)
    if not play.any():
        raise GameError("The table has no rows of states and actions.")
    rows, payoffs = table.rows[play], table.payoffs[play]
    if (empty := np.argwhere(np.isnan(payoffs))).size:
        raise RowError(f"the payoff {header.names[header.payoffs[empty[0, 1]]]} is empty", rows[empty[0, 0]])
    states, state_labels = table.vocabularies[0].in_order(table.labels[play, 0])
    chances = _transitions(table, play, header, state_labels, numbers)
    if not header.phis and discounts.any() and (found := _START.match(label(table.transitions[discounts][0]))):
        if initial.any():
            raise RowError("there can be only one start distribution", table.rows[discounts][0], table.rows[initial][0])
        table.transitions[discounts], initial = found[1], discounts
    entered, start = np.bincount(chances.indices, minlength=len(state_labels)) > 0, None
    if initial.any():
        start = _initial(_transitions(table, initial, header, state_labels, numbers), table.rows[initial])
        entered |= start > 0
    else:
        _check_mistyped_states(rows, states, state_labels, entered)
    _check_totals(table, play, states, entered, chances)
    actions, action_labels, legal = _actions(table, play, declared, states, state_labels)
    shape = (len(state_labels), *map(len, action_labels))
    cells = np.ravel_multi_index((states, *actions), shape)
    rewards, termination = np.zeros((math.prod(shape), len(legal))), np.zeros(math.prod(shape))
    rewards[cells], termination[cells] = payoffs, _ends(chances, table.ends[play], table.gaps[play], rows)
    numbers.check_marks()
    entries = chances.tocoo(copy=False)
    return StochasticGame(
        rewards.reshape(*shape, -1),
        sparse.csr_array((entries.data, (cells[entries.row], entries.col)), shape=(len(rewards), shape[0])),
        _discount(table.payoffs[discounts], table.rows[discounts]) if discount is None else discount,
        termination=termination.reshape(shape),
        initial=start,
        legal=legal,
        state_labels=state_labels,
        action_labels=action_labels,
        player_labels=header.players,
        name=name,
    )


def _special_rows(table: Columns) -> tuple[Bools, Bools, Bools]:
    """The rows of the discount, the start and the order of actions. States of those names have actions or payoffs."""
    words = np.array([state.casefold() for state in table.vocabularies[0].codes], object)
    discounts, initial, declared = ((words == word)[table.labels[:, 0]] for word in (DISCOUNT, INITIAL, ACTIONS))
    if discounts.sum() > 1:
        discounts &= ~table.labels[:, 1:].any(axis=1)
    unpaid = np.isnan(table.payoffs).all(axis=1)
    for word, found in ((DISCOUNT, discounts), (INITIAL, initial & unpaid)):
        if found.sum() > 1:
            raise RowError(f"there can be only one {word} row", *table.rows[found][:2])
    return discounts, initial & unpaid, declared & unpaid


def _discount(cells: Floats, rows: Ints) -> float:
    if not len(rows):
        raise GameError(f"No row has the state {DISCOUNT} and the discount in its u_ cells. Add one, or set discount.")
    given = np.unique(cells[~np.isnan(cells)])
    if len(given) != 1:
        raise RowError(f"the u_ cells must hold one discount, the same for all players, not {given.tolist()}", rows[0])
    if not 0 <= given[0] <= 1:
        raise RowError(f"the discount must be from 0 to 1, not {given[0]:g}", rows[0])
    return float(given[0])


def _actions(
    table: Columns, play: Bools, declared: Bools, states: Ints, state_labels: list[str]
) -> tuple[list[Ints], list[list[str]], list[Bools]]:
    """For each player: the action of each row, the labels, and what is legal."""
    actions, labels = [], []
    for column, vocabulary in enumerate(table.vocabularies[1:], 1):
        codes, names = vocabulary.in_order(np.append(table.labels[declared, column], table.labels[play, column]))
        actions.append(codes[declared.sum() :])
        labels.append(names)
    places = [_places_in_state(states, codes) for codes in actions]
    _check_grid(table.rows[play], states, state_labels, actions, labels, places)
    count = len(state_labels)
    cells, packed = (count * math.prod(sizes) for sizes in (map(len, labels), (int(p.max()) + 1 for p in places)))
    if cells > max(MANY_CELLS, _SLACK * packed) and not declared.any():
        logging.getLogger("sgplay").warning(
            "The states share few action labels, so each state's actions are numbered from 0 in order of appearance."
        )
        actions, labels = places, [list(map(str, range(own.max() + 1))) for own in places]
    check_size(count, [len(names) for names in labels])
    legal = [np.zeros((count, len(names)), bool) for names in labels]
    for mask, codes in zip(legal, actions, strict=True):
        mask[states, codes] = True
    return actions, labels, legal


def _places_in_state(states: Ints, actions: Ints) -> Ints:
    """Each row's action, numbered by first appearance within its state."""
    width = actions.max() + 1
    pairs, distinct = pd.factorize(states * width + actions)
    return pd.Series(distinct).groupby(distinct // width).cumcount().to_numpy()[pairs]


def _check_grid(
    rows: Ints, states: Ints, state_labels: list[str], actions: list[Ints], labels: list[list[str]], places: list[Ints]
) -> None:
    """Each state needs exactly one row for every combination of the actions that appear in it."""

    def describe(state: int, played: Iterable[int]) -> str:
        names = ", ".join(quoted(own[action]) for own, action in zip(labels, played, strict=True))
        return f"state {quoted(state_labels[state])} with actions ({names})"

    keys = np.stack([states, *actions], axis=1)
    if (repeated := pd.DataFrame(keys).duplicated().to_numpy()).any():
        key = keys[repeated.argmax()]
        raise RowError(f"{describe(key[0], key[1:])} is repeated", *rows[(keys == key).all(axis=1)][:2])
    counts = np.zeros((len(places), len(state_labels)), int)
    for own, place in zip(counts, places, strict=True):
        np.maximum.at(own, states, place + 1)
    if (short := counts.prod(axis=0, dtype=float) > np.bincount(states)).any():
        inside = states == (state := int(short.argmax()))
        present = set(map(tuple, keys[inside, 1:].tolist()))
        seen = [pd.unique(codes[inside]).tolist() for codes in actions]
        missing = next(played for played in itertools.product(*seen) if played not in present)
        lists = " x ".join(quoted("|".join(own[at] for at in used)) for own, used in zip(labels, seen, strict=True))
        raise RowError(
            f"the state that starts here has actions {lists}, but the row for {describe(state, missing)} is missing",
            rows[inside][0],
        )


def _transitions(
    table: Columns, selected: Bools, header: Header, labels: list[str], numbers: Numbers
) -> sparse.csr_array:
    """[selected rows, S], with every entry a probability."""
    rows, given = table.rows[selected], table.transitions[selected]
    matrix: sparse.csr_array
    if header.phis:
        matrix = sparse.csr_array(given)[:, _phi_order(header, labels)]
    else:
        matrix = read_successors(given, rows, {state: index for index, state in enumerate(labels)}, numbers)
    matrix.sort_indices()
    owners = np.repeat(rows, np.diff(matrix.indptr))
    if (twice := (np.diff(owners) == 0) & (np.diff(matrix.indices) == 0)).any():
        entry = twice.argmax()
        raise RowError(f"to_state names {quoted(labels[matrix.indices[entry]])} twice", owners[entry])
    if (bad := first_non_probability(matrix.data)) is not None:
        state = quoted(labels[matrix.indices[bad]])
        raise RowError(f"the probability of state {state} is {matrix.data[bad]:g}; it must be from 0 to 1", owners[bad])
    matrix.eliminate_zeros()
    return matrix


def _phi_order(header: Header, labels: list[str]) -> list[int | None]:
    positions = {name: position for position, name in enumerate(header.phis)}
    order = match_names(labels, positions)
    if strays := set(positions.values()) - set(order):
        name = list(positions)[min(strays)]
        raise RowError(f"there is a phi_ column for the unknown state {quoted(name)}, which has no rows", header.row)
    if None in order:
        raise RowError(f"there is no phi_ column for the state {quoted(labels[order.index(None)])}", header.row)
    return order


def _ends(chances: sparse.csr_array, given: Floats, gaps: Bools, rows: Ints) -> Floats:
    """The chance that the game ends at each row: its p_end, or else the mass that is missing."""
    blank, several = np.isnan(given), np.diff(chances.indptr) > 1
    given = np.where(blank, 0.0, given)
    if (bad := first_non_probability(given)) is not None:
        raise RowError(f"p_end is {given[bad]:g}; it must be a probability from 0 to 1", rows[bad])
    missing = 1 - chances.sum(axis=1) - given
    short = missing > SUM_TOLERANCE
    faults = {
        "more than 1": missing < -SUM_TOLERANCE,
        "with p_end, which must make 1": short & ~blank,
        "and a phi_ cell is empty; fill it in, with 0 if the game should end with the rest": short & gaps,
        "which looks like rounding; write exact fractions such as 1/3, or, if the game should end with the rest, "
        "put that in a p_end column": short & several & (missing < _LIKELY_ROUNDING),
    }
    for fault, where in faults.items():
        if where.any():
            raise RowError(f"the probabilities sum to {1 - missing[where][0]:.9g}, {fault}", rows[where][0])
    return np.where(blank & (missing > np.where(several, SUM_TOLERANCE, _LAST_DIGITS)), missing, given)


def _check_mistyped_states(rows: Ints, states: Ints, labels: list[str], entered: Bools) -> None:
    """A mistyped label would pass for a state in which play may start."""
    for pair in lookalikes(labels):
        stray, other = pair[::-1] if entered[pair[0]] else pair
        if not entered[stray]:
            raise RowError(
                f"nothing leads to the state {quoted(labels[stray])}; if it is {quoted(labels[other])}, "
                f"spell them alike, and if not, add an {INITIAL} row",
                rows[states == stray][0],
            )


def _check_totals(table: Columns, play: Bools, states: Ints, entered: Bools, chances: sparse.csr_array) -> None:
    """A last line of totals would pass for a state."""
    last = np.flatnonzero(play)[-1]
    alone = len(states) > 1 and states[-1] not in states[:-1] and not entered[states[-1]]
    if alone and not (table.labels[last, 1:].any() or table.ends[last] > 0 or chances.indptr[-1] > chances.indptr[-2]):
        raise RowError(
            "it has no actions and nothing leads to it; delete it if it holds totals, or else name an action",
            table.rows[last],
        )


def _initial(chances: sparse.csr_array, rows: Ints) -> Floats:
    if abs((total := chances.sum()) - 1) > SUM_TOLERANCE:
        raise RowError(f"the initial probabilities sum to {total:.9g}, not 1; fractions such as 1/3 are exact", rows[0])
    return chances.toarray()[0]
