"""A finite stochastic game: validated once, then immutable."""

import contextlib
import hashlib
import math
import numbers
import pickle
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from sg_core.arrays import Bools, Floats
from sg_core.chains import Rows
from sg_core.errors import shown
from sg_env.display import SHOWN_ROWS, table_html
from sg_env.inputs import SUM_TOLERANCE, first_non_probability, frozen, numeric_array
from sg_env.kinds import Kind, Units, classify
from sg_env.labels import comparable, distinct_labels
from sg_env.limits import MAX_TRANSITIONS, EndlessGameError, GameError, check_limits, check_size
from sg_env.outcomes import Outcomes, checked_outcomes
from sg_env.paths import endless_state, reached_from, state_moves

if TYPE_CHECKING:
    import pandas as pd

_ROUNDING = 1e-13  # sums this near to 1 are left alone, so that rebuilding a game changes no bit
_MIN_REWARD, _MAX_REWARD = 1e-100, 1e100  # squares of rewards must stay finite, and not all become 0
_LAYOUT = (
    "The axes are rewards[state, action of each player..., player] and transitions[state, action of each player..., "
    "next state], in that order. Convert pymdptoolbox's P[action, state, next state] and R[state, action] with "
    "sg_env.from_mdp(P, R, discount), and sgamesolver's u[state, player, actions...] with sg_env.load(sgame)."
)
_OBJECTS = {"states": "state_labels", "actions": "action_labels"}


class _Arguments(TypedDict, total=False):
    """The constructor's, each of which is also an attribute."""

    rewards: ArrayLike
    transitions: ArrayLike | sparse.sparray | sparse.spmatrix
    discount: float
    termination: ArrayLike | None
    initial: ArrayLike | None
    legal: Sequence[ArrayLike] | None
    outcomes: Outcomes | None
    state_labels: Iterable[object] | None
    action_labels: Iterable[Iterable[object]] | None
    player_labels: Iterable[object] | None
    name: str
    states: Iterable[Any] | None
    actions: Iterable[Iterable[Any]] | None


class StochasticGame:
    """S states, n players with A1, ..., An actions, and a discount in [0, 1]. A cell is a (state, joint action).

    Args:
        rewards: [S, A1, ..., An, n], each player's mean reward. An action for which its player gets -inf, whatever
            the others do, is illegal.
        transitions: [S, A1, ..., An, S], or a SciPy sparse matrix with one row per cell in C order.
        discount: the weight of the next step. It may be 1 if the game ends whatever is played; values are then
            plain sums of rewards.
        termination: [S, A1, ..., An], the chance that the game ends; with a cell's transitions it sums to 1.
        initial: [S], the distribution of the first state; uniform by default.
        legal: one bool [S, Ai] per player. What is given for a cell with an illegal action is ignored: it is stored
            with no reward, no successor and termination 1.
        outcomes: what each outcome pays, in cells where that varies; `from_rules` works them out. Play pays these,
            and solvers read their means in `rewards`.
        state_labels, action_labels, player_labels, name: text for tables, plots and messages.
        states, actions: any objects that the states, and each player's actions, stand for, such as stocks and prices.
            By default they are what was given as labels, or else the indices. Labels default to their text.

    The attributes have the same names, as read-only copies; `transitions` is always sparse. The sizes are `num_states`,
    `num_players`, `action_counts`, `num_cells` and `shape`, which is (S, A1, ..., An).
    """

    rewards: Floats
    transitions: sparse.csr_array
    discount: float
    termination: Floats
    initial: Floats
    legal: tuple[Bools, ...]
    outcomes: Outcomes | None
    state_labels: tuple[str, ...]
    action_labels: tuple[tuple[str, ...], ...]
    player_labels: tuple[str, ...]
    name: str
    states: tuple[Any, ...]
    actions: tuple[tuple[Any, ...], ...]

    def __init__(
        self,
        rewards: ArrayLike,
        transitions: ArrayLike | sparse.sparray | sparse.spmatrix,
        discount: float,
        *,
        termination: ArrayLike | None = None,
        initial: ArrayLike | None = None,
        legal: Sequence[ArrayLike] | None = None,
        outcomes: Outcomes | None = None,
        state_labels: Iterable[object] | None = None,
        action_labels: Iterable[Iterable[object]] | None = None,
        player_labels: Iterable[object] | None = None,
        name: str = "game",
        states: Iterable[Any] | None = None,
        actions: Iterable[Iterable[Any]] | None = None,
    ) -> None:
        rewards = numeric_array("rewards", rewards)
        self.num_states, self.action_counts = _dimensions(rewards.shape)
        self.num_players = len(self.action_counts)
        self.shape = (self.num_states, *self.action_counts)
        self.num_cells = math.prod(self.shape)
        matrix = _sparse_copy(transitions, self.shape)
        self.discount = _discount(discount)
        self.name = str(name)
        self.states, self.state_labels = _named("state", states, state_labels, self.num_states)
        self.player_labels = _labels("player", player_labels, self.num_players, prefix="player_")
        named = [
            _named(f"{player}'s action", objects, labels, count)
            for (player, objects, count), (_, labels, _) in zip(
                self._per_player("actions", actions), self._per_player("action_labels", action_labels), strict=True
            )
        ]
        self.actions, self.action_labels = zip(*named, strict=True)
        self.legal = self._feasible(rewards, [self._mask(*entry) for entry in self._per_player("legal", legal)])
        self.rewards = self._rewards(rewards)
        self.transitions, self.termination = self._dynamics(matrix, termination)
        self.initial = self._initial(initial)
        self.outcomes = None if outcomes is None else checked_outcomes(self, outcomes)
        if self.discount == 1:
            self._check_that_it_ends()
        self._sealed = True

    @cached_property
    def legal_cells(self) -> Bools:
        """[S, A1, ..., An]: whether every player's action is legal."""
        return frozen(self._cells_within(self.legal))

    @cached_property
    def can_end(self) -> bool:
        """Whether some legal joint action can end the game."""
        return bool(self.termination.any(where=self.legal_cells))

    @property
    def always_ends(self) -> bool:
        """Whether play ends sooner or later from every state, whatever is played."""
        return self.can_end and self._endless_state is None

    @cached_property
    def _endless_state(self) -> int | None:
        return endless_state(self.transitions, self.termination.ravel() > _ROUNDING)

    @cached_property
    def reachable(self) -> Bools:
        """[S]: whether some play leads there from the initial distribution."""
        found = self.initial > 0
        if not found.all():
            found[reached_from(state_moves(self.transitions), np.flatnonzero(found))] = True
        return frozen(found)

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        """The least and greatest mean reward, over players and legal cells."""
        return _range(self.rewards, self.legal_cells[..., None])

    @property
    def reward_span(self) -> float:
        """The greatest mean reward less the least."""
        return self.reward_range[1] - self.reward_range[0]

    @property
    def kind(self) -> Kind:
        """The class of the game, up to rounding and each player's `units`. One player is a team."""
        return self._class[0]

    @property
    def units(self) -> Units:
        """In a team or zero-sum game, the `scales` and `shifts` that give each player's rewards from player 0's."""
        return self._class[1]

    @cached_property
    def _class(self) -> tuple[Kind, Units]:
        return classify(self.rewards.reshape(self.num_cells, -1), self.legal_cells.ravel(), self.can_end)

    @cached_property
    def rows(self) -> Rows:
        """The transitions as kernels take them, without a copy."""
        matrix = self.transitions
        return Rows(matrix.indptr.view(np.uint32), matrix.indices.view(np.uint32), matrix.data)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that values and equilibria depend on: not the labels, nor how `outcomes` spread a mean."""
        digest = hashlib.sha256(repr((self.shape, self.discount)).encode())
        for array in (self.rewards, *self.rows, self.termination, self.initial, *self.legal):
            digest.update(np.asarray(array).data)
        return digest.hexdigest()

    def dense_transitions(self) -> Floats:
        """[S, A1, ..., An, S], for games small enough to hold it."""
        if (entries := self.num_cells * self.num_states) > MAX_TRANSITIONS:
            raise GameError(
                f"Dense transitions would have {entries:,} entries; the limit is {MAX_TRANSITIONS:,}. "
                "Use the sparse game.transitions."
            )
        return self.transitions.toarray().reshape(*self.shape, self.num_states)

    def along_axis(self, player: int, table: NDArray[Any]) -> NDArray[Any]:
        """A player's [S, Ai] table, reshaped to broadcast against [S, A1, ..., An]."""
        counts = (count if other == player else 1 for other, count in enumerate(self.action_counts))
        return table.reshape(self.num_states, *counts)

    def describe_cell(self, cell: int) -> str:
        """A flat cell index in words, for messages."""
        state, *actions = np.unravel_index(cell, self.shape)
        played = ", ".join(labels[action] for labels, action in zip(self.action_labels, actions, strict=True))
        return f"state {self.state_labels[state]}, actions ({played})"

    def replace(self, **changes: Unpack[_Arguments]) -> "StochasticGame":
        """A new game with some of the constructor's arguments changed.

        New rewards, transitions or termination drop the `outcomes`, and so does `outcomes=None`: play then pays means.
        """
        arguments = self._arguments()
        if changes.keys() & {"rewards", "transitions", "termination"}:
            arguments["outcomes"] = None
        resized = "rewards" in changes and numeric_array("rewards", changes["rewards"]).shape != self.rewards.shape
        for objects, labels in _OBJECTS.items():  # new labels replace objects that were only the old labels
            if labels in changes and (
                resized or arguments[objects] == arguments[labels] or changes.get(labels) is None
            ):
                arguments[objects] = None
        arguments.update(changes)
        return StochasticGame(**arguments)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state and legal joint action, with its mean rewards and where it leads.

        The columns are those of a game's table. For the whole table, with the discount and the start, use
        `sg_env.to_dataframe`.
        """
        from sg_env.formats.table.frame import cells_frame

        return cells_frame(self, np.flatnonzero(self.legal_cells))

    def _repr_html_(self) -> str:
        from sg_env.formats.table.frame import cells_frame

        cells = np.flatnonzero(self.legal_cells)
        return table_html(repr(self)[1:-1], cells_frame(self, cells[:SHOWN_ROWS]), len(cells))

    def __repr__(self) -> str:
        actions = " x ".join(map(str, self.action_counts))
        states = f"{self.num_states:,} state{'s' * (self.num_states > 1)}"
        return f"<{self.name}: {self.kind}, {states}, {actions} actions, discount {self.discount:.12g}>"

    def __setattr__(self, name: str, value: object) -> None:
        if hasattr(self, "_sealed"):
            raise AttributeError(f"A game cannot be changed; use game.replace({name}=...) for a new one.")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        """States and actions are any objects, so they travel apart: where they cannot, their labels stand in."""
        arguments, objects = self._arguments(), b""
        with contextlib.suppress(Exception):
            objects = pickle.dumps({key: arguments[key] for key in _OBJECTS})
        return _unpickled, (arguments | dict.fromkeys(_OBJECTS), objects)

    def _arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in StochasticGame.__annotations__}

    def _per_player(self, what: str, entries: Iterable[Any] | None) -> Iterable[tuple[str, Any, int]]:
        if entries is not None and not isinstance(entries, Iterable):
            raise GameError(f"{what} needs one entry for each player, not {entries!r}.")
        entries = [None] * self.num_players if entries is None else list(entries)
        if len(entries) != self.num_players:
            raise GameError(f"{what} needs one entry for each of the {self.num_players} players, not {len(entries)}.")
        return zip(self.player_labels, entries, self.action_counts, strict=True)

    def _mask(self, player: str, given: ArrayLike | None, count: int) -> Bools:
        if given is None:
            return np.ones((self.num_states, count), bool)
        mask = numeric_array(f"legal for {player}", given, (self.num_states, count))
        if ((mask != 0) & (mask != 1)).any():
            raise GameError(f"legal for {player} must hold only True and False.")
        return np.array(mask, bool, order="C")

    def _cells_within(self, masks: Sequence[Bools]) -> Bools:
        cells = np.ones(self.shape, bool)
        for player, mask in enumerate(masks):
            if not mask.all():
                cells &= self.along_axis(player, mask)
        return cells

    def _feasible(self, rewards: NDArray[Any], masks: list[Bools]) -> tuple[Bools, ...]:
        """The masks less the actions that cost -inf. Against another such action, inf or NaN will do too."""
        if not rewards.min() > -np.inf:
            cells = self._cells_within(masks)
            for player, mask in enumerate(masks):
                others = tuple(1 + other for other in range(self.num_players) if other != player)
                own = rewards[..., player]
                mask &= np.isfinite(own).any(others, where=cells) | ~np.isneginf(own).any(others, where=cells)
        for label, mask in zip(self.player_labels, masks, strict=True):
            if not (some := mask.any(axis=1)).all():
                raise GameError(
                    f"{label} has no legal action in state {self.state_labels[some.argmin()]}. Leave every player "
                    "one, with termination 1 if the game ends there."
                )
        return tuple(map(frozen, masks))

    def _rewards(self, given: NDArray[Any]) -> Floats:
        rewards = np.array(given, float, order="C")
        rewards[~self.legal_cells] = 0.0
        if not -_MAX_REWARD <= rewards.min() <= rewards.max() <= _MAX_REWARD:
            index = int(np.argmin(np.abs(rewards) <= _MAX_REWARD))
            cell, player = divmod(index, self.num_players)
            hint = " -inf forbids an action only if its player gets it whatever the others do; else use a large fine."
            hint *= bool(rewards.flat[index] == -np.inf)
            raise GameError(
                f"The reward of {self.player_labels[player]} in {self.describe_cell(cell)} is {rewards.flat[index]}; "
                f"it must be a finite number of size at most {_MAX_REWARD:g}.{hint}"
            )
        for player, label in enumerate(self.player_labels):
            if 0 < (size := max(rewards[..., player].max(), -rewards[..., player].min())) < _MIN_REWARD:
                raise GameError(
                    f"The largest reward of {label} has size {size:g}; the least is {_MIN_REWARD:g}. "
                    "Multiply the rewards by a constant, which changes no equilibrium."
                )
        return frozen(rewards)

    def _dynamics(self, matrix: sparse.csr_array, given: ArrayLike | None) -> tuple[sparse.csr_array, Floats]:
        ends = np.zeros(self.num_cells)
        if given is not None:
            ends += numeric_array("termination", given, self.shape).ravel()
        if (illegal := ~self.legal_cells.ravel()).any():
            matrix.data[np.repeat(illegal, np.diff(matrix.indptr))] = 0.0
            ends[illegal] = 1.0
        matrix.eliminate_zeros()
        if (entry := first_non_probability(matrix.data)) is not None:
            cell = int(np.searchsorted(matrix.indptr, entry, side="right")) - 1
            raise GameError(
                f"The probability of going from {self.describe_cell(cell)} to state "
                f"{self.state_labels[matrix.indices[entry]]} is {matrix.data[entry]}; it must be from 0 to 1."
            )
        ends[(ends < 0) & (ends > -_ROUNDING)] = 0.0  # as left by 1 - transitions.sum(-1)
        if (entry := first_non_probability(ends)) is not None:
            raise GameError(f"The termination in {self.describe_cell(entry)} is {ends[entry]}; it must be from 0 to 1.")
        totals = matrix @ np.ones(self.num_states) + ends
        if abs(totals[cell := int(np.abs(totals - 1).argmax())] - 1) > SUM_TOLERANCE:
            hint = " Pass termination= if the game can end there." if given is None and totals[cell] < 1 else ""
            raise GameError(f"The probabilities in {self.describe_cell(cell)} sum to {totals[cell]:.9g}, not 1.{hint}")
        if (inexact := np.abs(totals - 1) > _ROUNDING).any():
            matrix.data /= np.repeat(np.where(inexact, totals, 1.0), np.diff(matrix.indptr))
            ends[inexact] /= totals[inexact]
        matrix.indptr, matrix.indices = (frozen(np.asarray(a, np.int32)) for a in (matrix.indptr, matrix.indices))
        matrix.data = frozen(matrix.data)
        return matrix, frozen(ends.reshape(self.shape))

    def _initial(self, given: ArrayLike | None) -> Floats:
        if given is None:
            return frozen(np.full(self.num_states, 1 / self.num_states))
        initial = np.array(numeric_array("initial", given, (self.num_states,)), float)
        if (state := first_non_probability(initial)) is not None:
            raise GameError(f"The initial probability of state {self.state_labels[state]} is {initial[state]}.")
        if abs((total := initial.sum()) - 1) > SUM_TOLERANCE:
            raise GameError(f"The initial probabilities sum to {total:.9g}, not 1.")
        return frozen(initial / total if abs(total - 1) > _ROUNDING else initial)

    def _check_that_it_ends(self) -> None:
        if (state := self._endless_state) is not None:
            raise EndlessGameError(
                "Discount 1 needs a game that ends whatever is played, but play can go on for ever through state "
                f"{self.state_labels[state]}. Use a discount below 1, such as 0.99, or set a horizon. "
                "The long-run average reward is not supported."
            )


def _unpickled(arguments: dict[str, Any], objects: bytes) -> StochasticGame:
    with contextlib.suppress(Exception):
        arguments |= pickle.loads(objects)
    return StochasticGame(**arguments)


def _discount(given: Any) -> float:
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if isinstance(given, list | tuple | dict):
        raise GameError(f"All players share one discount, so give one number, not {given!r}.")
    if not isinstance(given, numbers.Real) or not 0 <= given <= 1:  # type: ignore[operator]
        raise GameError(f"The discount must be a number from 0 to 1, not {shown(given)}.")
    return float(given)


def _dimensions(shape: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
    if len(shape) < 3 or shape[-1] != len(shape) - 2 or 0 in shape:
        raise GameError(f"rewards has shape {shape}, which fits no game. {_LAYOUT}")
    check_size(shape[0], shape[1:-1], copies=1)
    return shape[0], shape[1:-1]


def _sparse_copy(given: Any, shape: tuple[int, ...]) -> sparse.csr_array:
    states, cells = shape[0], math.prod(shape)
    if not sparse.issparse(given):
        if isinstance(given, list | tuple) and any(map(sparse.issparse, given)):
            raise GameError(f"transitions is a list of sparse matrices. {_LAYOUT}")
        if (dense := numeric_array("transitions", given)).shape != (*shape, states):
            raise GameError(f"transitions has shape {dense.shape}; this game needs {(*shape, states)}. {_LAYOUT}")
        nonzero = 0
        for block in np.nditer(dense, ["external_loop", "buffered"], buffersize=2**20):  # stops early at the limit
            check_limits(states, shape[1:], nonzero := nonzero + int(np.count_nonzero(block)))
        return sparse.csr_array(dense.reshape(cells, states), dtype=float)
    if given.shape != (cells, states) or given.dtype.kind not in "biuf":
        raise GameError(
            f"Sparse transitions have shape {given.shape} and type {given.dtype}; this game needs real numbers in "
            f"shape {(cells, states)}, one row per (state, joint action)."
        )
    check_size(states, shape[1:], given.nnz, copies=1)
    matrix = sparse.csr_array(given, dtype=float, copy=True)
    try:
        matrix.check_format()
    except ValueError as error:
        raise GameError(f"The sparse transitions are malformed: {error}.") from error
    matrix.sum_duplicates()
    return matrix


def _named(
    what: str, objects: Iterable[Any] | None, labels: Iterable[object] | None, count: int
) -> tuple[tuple[Any, ...], tuple[str, ...]]:
    """The objects and their labels, each standing in where the other is not given."""
    labels = None if labels is None else tuple(labels)
    if objects is None:
        return tuple(map(comparable, labels) if labels else range(count)), _labels(what, labels, count)
    if len(objects := tuple(map(comparable, objects))) != count:
        raise GameError(f"There are {len(objects):,} {what}s; this game needs {count:,}.")
    return objects, _labels(what, distinct_labels(map(str, objects)) if labels is None else labels, count)


def _labels(what: str, given: Iterable[object] | None, count: int, prefix: str = "") -> tuple[str, ...]:
    if given is None:
        return tuple(f"{prefix}{index}" for index in range(count))
    labels = tuple(map(str, given))
    if len(labels) != count:
        raise GameError(f"There are {len(labels)} {what} labels; this game needs {count}.")
    if len(set(labels)) < count:
        raise GameError(f"The {what} label {Counter(labels).most_common(1)[0][0]!r} is used more than once.")
    return labels


def _range(values: Floats, where: Bools) -> tuple[float, float]:
    return float(values.min(where=where, initial=np.inf)), float(values.max(where=where, initial=-np.inf))
