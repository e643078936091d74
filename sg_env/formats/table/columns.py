"""From rows of cells to arrays, a block at a time, so that a large table is never held as text."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sg_core.arrays import Bools, Floats, Ints
from sg_env.formats.table.cells import ACTIONS, DISCOUNT, INITIAL, Cells, Numbers, RowError, Vocabulary, label
from sg_env.formats.table.header import Header, Row
from sg_env.limits import MAX_CELLS, GameError, check_limits

_BLOCK_CELLS = 2**14


@dataclass(frozen=True)
class Columns:
    """A table's rows other than blank ones. A blank number is NaN."""

    rows: Ints  # their numbers in the source
    labels: Ints  # [rows, 1 + n]: the state and the actions, as codes of `vocabularies`
    payoffs: Floats  # [rows, n]
    ends: Floats
    gaps: Bools  # whether some phi cells are blank and some are not
    transitions: Cells | sparse.csr_array  # the to_state cells, or [rows, phi columns]
    vocabularies: list[Vocabulary]


def read_columns(source: Iterator[Row], header: Header, numbers: Numbers) -> Columns:
    vocabularies = [Vocabulary() for _ in range(1 + len(header.players))]
    labelled = list(zip(vocabularies, [header.state, *header.actions], strict=True))
    parts, total_rows, total_phis = [], 0, 0
    for rows, cells in _blocks(source, header):
        labels = np.stack([vocabulary.encode(cells[:, column]) for vocabulary, column in labelled], axis=1)
        payoffs = np.stack([numbers.read(cells[:, at], rows, header.names[at]) for at in header.payoffs], axis=1)
        numbers.watch(cells[:, header.payoffs], payoffs, rows)
        ends = np.full(len(rows), np.nan)
        if header.p_end is not None:
            ends = numbers.read(cells[:, header.p_end], rows, "p_end")
        if header.phis:
            transitions, gaps = _phis(cells, rows, header, numbers)
        else:
            transitions, gaps = cells[:, header.to_state].copy(), np.zeros(len(rows), bool)
        parts.append((rows, labels, payoffs, ends, gaps, transitions))
        total_rows, total_phis = total_rows + len(rows), total_phis + getattr(transitions, "nnz", 0)
        if total_rows > 2 * MAX_CELLS:  # the exact check needs the labels
            raise GameError(f"The table has over {total_rows:,} rows; the limit is {MAX_CELLS:,} cells.")
        check_limits(1, [1], total_phis)
    if any("\0" in text for vocabulary in vocabularies for text in vocabulary.codes):
        raise GameError("The table is corrupt: a label holds a zero byte.")
    if not parts:
        raise GameError("The table has no rows under its header.")
    *arrays, moves = zip(*parts, strict=True)
    rows, labels, payoffs, ends, gaps = map(np.concatenate, arrays)
    joined = sparse.vstack(moves, format="csr") if header.phis else np.concatenate(moves)
    return Columns(rows, labels, payoffs, ends, gaps, joined, vocabularies)


def _phis(cells: Cells, rows: Ints, header: Header, numbers: Numbers) -> tuple[sparse.csr_array, Bools]:
    block = cells[:, list(header.phis.values())]
    chances = numbers.read(block.ravel(), np.repeat(rows, block.shape[1]), "a phi_ cell").reshape(block.shape)
    blank = np.isnan(chances)
    return sparse.csr_array(np.where(blank, 0.0, chances)), np.asarray(blank.any(axis=1) & ~blank.all(axis=1))


def _blocks(source: Iterator[Row], header: Header) -> Iterator[tuple[Ints, Cells]]:
    width, first = len(header.names), header.row + 1
    while block := list(itertools.islice(source, max(256, _BLOCK_CELLS // width))):
        kept = np.ones(len(block), bool)
        states = [row[header.state] if len(row) == width else "" for row in block]
        doubtful = {state for state in set(states) if label(state)[:1] in ("", "#")}
        for index, row in enumerate(block if doubtful else ()):
            if states[index] in doubtful:
                block[index] = fitted = _fitted(row, first + index, header)
                kept[index] = bool(fitted)
        if kept.any():
            yield first + np.flatnonzero(kept), np.fromiter(itertools.chain(*block), object).reshape(-1, width)
        first += len(block)


def _fitted(row: Row, number: int, header: Header) -> Row:
    """The row at the header's width, or nothing if it is blank or a comment."""
    width, required = len(header.names), header.required
    texts = [label(cell) for cell in row]
    filled = [texts[column] for column in required if column < len(row) and texts[column]]
    if not filled or (texts[0].startswith("#") and (len(filled) == 1 or len(row) != width)):
        return ()
    state = texts[header.state] if header.state < len(row) else ""
    if not state:
        raise RowError("the state is empty", number)
    if any(texts[width:]):
        raise RowError(
            f"it has {len(row)} cells and the header has {width}; a cell that holds the separator needs quotes", number
        )
    if len(row) <= max(required) and state.casefold() not in (DISCOUNT, INITIAL, ACTIONS):
        raise RowError(
            f"it has {len(row)} cells and the header has {width}; the file may be truncated, "
            "or an empty cell lacks its separator",
            number,
        )
    return [*row[:width], *[""] * (width - len(row))]
