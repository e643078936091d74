"""Gambit's .nfg: a game in strategic form, read as one state that repeats.

    NFG 1 R "title" { "player" ... } strategies ["comment"] body

The strategies are counts, `{ 2 3 }`, or labels, `{ { "a" "b" } ... }`. The body is every profile's payoffs, or
`{ { "outcome" payoffs } ... }` and then every profile's outcome number. The first player's strategy varies fastest.
"""

import math
import re
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from sg_core.arrays import Floats
from sg_core.files import atomic_write
from sg_env.formats.text import check_file_size, format_number, parse_number, quoted, read_text
from sg_env.game import StochasticGame
from sg_env.labels import distinct_labels
from sg_env.limits import MAX_CELLS, GameError, check_players, check_size
from sg_env.repeated import repeated_game

_TOKEN = re.compile(r'[\s,]*+("(?:\\"|[^"])*+"|[{}"]|[^\s,{}"]*)')
_WORD = re.compile(r"[^\s,]+")
_STRETCH = re.compile(r".{1,100000}[^\s,]*", re.DOTALL)  # whole words, few enough to split at once
# The format has no place for a discount, and OpenSpiel reads neither labels nor a comment, so they go in the title.
_NOTE = re.compile(r" \[sgplay discount=([\d.e-]+)(?: actions=([^\[\]]*))?\]\Z")
_DISCOUNT = re.compile(r"sgplay discount=([\d.e-]+)")  # as a comment


def read(path: Path, discount: float | None = None) -> StochasticGame:
    return parse(read_text(path), discount, path.stem)


def parse(text: str, discount: float | None = None, name: str = "game") -> StochasticGame:
    tokens = _Tokens(text)
    for words in (["NFG"], ["1"], ["R", "D"]):
        tokens.expect(words, "the header NFG 1 R")
    title = tokens.string("the title")
    players = tokens.strings("a player's name")
    check_players(len(players))
    counts, strategies = _strategies(tokens, len(players))
    comment = tokens.string("the comment") if tokens.next.startswith('"') else ""
    profiles = math.prod(counts)
    if tokens.next == "{":
        outcomes = _outcomes(tokens, len(players))
        payoffs = outcomes[tokens.numbers(profiles, "outcome numbers", below=len(outcomes)).astype(int)]
    else:
        payoffs = tokens.numbers(profiles * len(players), "payoffs")
    if note := _NOTE.search(title):
        title, listed = title[: note.start()], [own.split(",") for own in (note[2] or "").split(";")]
        if not strategies and note[2] is not None and list(map(len, listed)) == counts:
            strategies = [list(map(unquote, own)) for own in listed]
    if discount is None:
        discount = tokens.number(noted[1]) if (noted := note or _DISCOUNT.fullmatch(comment)) else 0.0
    numbered = [[str(number + 1) for number in range(count)] for count in counts]
    return repeated_game(
        *payoffs.reshape(*reversed(counts), len(players)).T,
        discount=discount,
        action_labels=map(_labels, strategies or numbered, numbered),
        player_labels=_labels(players, [f"player_{player}" for player in range(len(players))]),
        name=title or name,
    )


def write(game: StochasticGame, path: Path, gambit_labels: bool = False) -> None:
    faults = {
        f"has {game.num_states:,} states": game.num_states > 1,
        "can end": game.can_end,
        "has illegal actions": not game.legal_cells.all(),
    }
    for fault, found in faults.items():
        if found:
            raise GameError(f"An .nfg holds one state that repeats, but this game {fault}. Save it as .npz or .csv.")
    note = f"sgplay discount={format_number(game.discount)}"
    if gambit_labels:
        title, strategies = _string(game.name), f'{{ {" ".join(map(_braced, game.action_labels))} }}\n"{note}"'
    else:
        actions = ";".join(",".join(quote(label, safe=" /+=:()") for label in own) for own in game.action_labels)
        title = _string(f"{game.name} [{note} actions={actions}]")
        strategies = f"{{ {' '.join(map(str, game.action_counts))} }}"
    header = f"NFG 1 R {title} {_braced(game.player_labels)} {strategies}\n\n"
    with atomic_write(path) as file:
        size = file.write(header.encode())
        for payoffs in game.rewards[0].reshape(-1, game.num_players, order="F"):
            size += file.write(f"{' '.join(map(format_number, payoffs.tolist()))}\n".encode())
            check_file_size(size)


class _Tokens:
    """A cursor over strings, braces and words. `next` is empty at the end of the text."""

    def __init__(self, text: str) -> None:
        self.text, self.next, self.start = text, "", 0
        self._matches = _TOKEN.finditer(text)
        self.take()

    def take(self) -> str:
        taken, match = self.next, next(self._matches, None)
        self.next, self.start = (match[1], match.start(1)) if match else ("", len(self.text))
        return taken

    def error(self, cause: str, position: int | None = None) -> GameError:
        line = 1 + self.text.count("\n", 0, self.start if position is None else position)
        return GameError(f"Line {line}: {cause}.")

    def unexpected(self, wanted: str) -> GameError:
        found = {"": "the end of the file, which may be truncated", '"': "a string that is never closed"}
        return self.error(f"expected {wanted}, but found {found.get(self.next, quoted(self.next))}")

    def expect(self, words: list[str], wanted: str) -> None:
        if self.next.upper() not in words:
            raise self.unexpected(wanted)
        self.take()

    def string(self, wanted: str) -> str:
        if len(self.next) < 2 or not self.next.startswith('"'):
            raise self.unexpected(f"{wanted} in double quotes")
        return self.take()[1:-1].replace('\\"', '"')

    def braced(self, wanted: str) -> Iterator[None]:
        """Yields for as long as the list has items, which the caller takes."""
        self.expect(["{"], f"{{ before {wanted}")
        while self.next != "}":
            yield
        self.take()

    def strings(self, wanted: str) -> list[str]:
        return [self.string(wanted) for _ in self.braced(wanted)]

    def number(self, word: str, position: int | None = None) -> float:
        try:
            return parse_number(word)
        except ValueError:
            if not word:
                raise self.unexpected("a number") from None
            raise self.error(f"expected a finite number, but found {quoted(word)}", position) from None

    def numbers(self, count: int, what: str, below: int | None = None) -> Floats:
        """The rest of the text. With `below`, the numbers must be whole ones from 0 to `below` - 1."""
        parts = [np.empty(0)]
        for stretch in _STRETCH.finditer(self.text, self.start):
            try:
                part = np.array(stretch[0].replace(",", " ").split(), float)
                valid = bool(np.isfinite(part).all() and (below is None or _are_indices(part, below).all()))
            except ValueError:
                valid = False
            parts.append(part if valid else np.fromiter(self._one_by_one(stretch, below), float))
        if (found := sum(map(len, parts))) != count:
            hint = "; the file may be truncated" if found < count else ""
            raise self.error(f"the game needs {count:,} {what} from here on, but there are {found:,}{hint}")
        return np.concatenate(parts)

    def _one_by_one(self, stretch: re.Match[str], below: int | None) -> Iterator[float]:
        for word in _WORD.finditer(self.text, *stretch.span()):
            number = self.number(word[0], word.start())
            if below is not None and (number % 1 or not 0 <= number < below):
                raise self.error(f"there is no outcome {word[0]}; they run from 0 to {below - 1}", word.start())
            yield number


def _are_indices(numbers: Floats, below: int) -> np.ndarray:
    return (numbers % 1 == 0) & (numbers >= 0) & (numbers < below)


def _strategies(tokens: _Tokens, players: int) -> tuple[list[int], list[list[str]] | None]:
    """Each player's number of strategies, and their labels if the file gives them."""
    counts, labels = [], []
    for _ in tokens.braced("the strategies"):
        if tokens.next == "{":
            labels.append(tokens.strings("a strategy's label"))
            counts.append(len(labels[-1]))
        elif tokens.next.isdecimal() and len(tokens.next) < 20:
            counts.append(int(tokens.take()))
        else:
            raise tokens.unexpected(f"a list of labels, or a number of strategies within the limit of {MAX_CELLS:,}")
    if len(counts) != players or 0 in counts or len(labels) not in (0, players):
        raise tokens.error(f"each of the {players} players needs strategies, all as counts or all as labels")
    check_size(1, counts)
    return counts, labels or None


def _outcomes(tokens: _Tokens, players: int) -> Floats:
    """[outcomes, n], after outcome 0, which pays nothing."""
    payoffs = array("d", [0.0] * players)
    for _ in tokens.braced("the outcomes"):
        tokens.expect(["{"], "{ before an outcome")
        tokens.string("an outcome's name")
        for _ in range(players):
            payoffs.append(tokens.number(tokens.next))
            tokens.take()
        tokens.expect(["}"], f"}} after an outcome's {players} payoffs")
    return np.asarray(payoffs).reshape(-1, players)


def _labels(given: list[str], defaults: list[str]) -> list[str]:
    """Gambit lets labels repeat, the empty one above all."""
    if len(set(given)) == len(given):
        return given
    return distinct_labels(label or default for label, default in zip(given, defaults, strict=True))


def _string(text: str) -> str:
    if text.endswith("\\") or re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", text):
        raise GameError(f"An .nfg cannot hold the label {quoted(text)}. Rename it, or save the game as .npz.")
    return '"' + text.replace('"', '\\"') + '"'


def _braced(labels: Iterable[str]) -> str:
    return f"{{ {' '.join(map(_string, labels))} }}"
