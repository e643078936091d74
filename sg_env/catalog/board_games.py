"""Zero-sum games of turns or sealed bids, which end with a win, a loss or a draw."""

import itertools
from typing import Any, TypeAlias

from sg_core.errors import positive_number, unknown, whole_number
from sg_env.game import StochasticGame
from sg_env.limits import GameError, check_size
from sg_env.rules import END, Outcome, from_rules

Bout: TypeAlias = tuple[int, int, int]  # each player's coins, and how far player 0 has pushed the wrestler
Cards: TypeAlias = tuple[int, ...]
Deal: TypeAlias = tuple[Cards, Cards, Cards, int]  # the hands, the prizes (the first is face up) and player 0's lead

_ORDERS = ("descending", "ascending", "random")


def tic_tac_toe(
    rows: int = 3, columns: int = 3, line: int = 3, prize: float = 1.0, discount: float = 0.99
) -> StochasticGame:
    """X and O mark squares in turn, and the first with three in a line wins. Best play is a draw.

    A state is the board, row by row, such as `X...O....`. Squares are numbered likewise; the other player waits.
    """
    rows, columns = whole_number("rows", rows, 1, GameError), whole_number("columns", columns, 1, GameError)
    line, prize = whole_number("line", line, 1, GameError), positive_number("prize", prize, GameError)
    if rows * columns > 12:
        raise GameError(f"A board of {rows} x {columns} has too many positions; the limit is 12 squares.")
    squares = {place: square for square, place in enumerate(itertools.product(range(rows), range(columns)))}
    lines = [
        [squares[row + k * down, column + k * across] for k in range(line)]
        for (row, column), (down, across) in itertools.product(squares, [(0, 1), (1, 0), (1, 1), (1, -1)])
        if (row + (line - 1) * down, column + (line - 1) * across) in squares
    ]
    through = [[each for each in lines if square in each] for square in squares.values()]

    def mover(board: str) -> int:
        return board.count("X") - board.count("O")

    def play(board: str, actions: tuple[int, ...]) -> list[Outcome]:
        square, mark = actions[player := mover(board)], "XO"[player]
        board = board[:square] + mark + board[square + 1 :]
        if any(all(board[other] == mark for other in each) for each in through[square]):
            return _verdict(1 - 2 * player, prize)
        return [(1.0, board, (0, 0))] if "." in board else _verdict(0, prize)

    def legal(board: str, player: int) -> list[Any]:
        return [square for square, mark in enumerate(board) if mark == "."] if player == mover(board) else ["wait"]

    actions = [[*squares.values(), "wait"]] * 2
    return from_rules(play, "." * len(squares), actions, discount, legal=legal, name="tic-tac-toe")


def oshi_zumo(coins: int = 15, squares: int = 3, prize: float = 1.0, discount: float = 0.99) -> StochasticGame:
    """Both bid from their coins, and the higher bid pushes a wrestler one square.

    Bids are lost, and are at least 1 while a player has coins. Each side has `squares` squares. A player loses if the
    wrestler is pushed off that side, or stands on it when all coins are gone.
    """
    coins, squares = whole_number("coins", coins, 1, GameError), whole_number("squares", squares, 0, GameError)
    prize = positive_number("prize", prize, GameError)
    check_size(coins * coins, [coins + 1] * 2)

    def play(bout: Bout, bids: tuple[int, ...]) -> list[Outcome]:
        first, second, pushed = bout[0] - bids[0], bout[1] - bids[1], bout[2] + _sign(bids[0] - bids[1])
        if abs(pushed) > squares or first == second == 0:
            return _verdict(pushed, prize)
        return [(1.0, (first, second, pushed), (0, 0))]

    def legal(bout: Bout, player: int) -> range:
        return range(min(1, bout[player]), bout[player] + 1)

    return from_rules(play, (coins, coins, 0), [range(coins + 1)] * 2, discount, legal=legal, name="oshi-zumo")


def goofspiel(cards: int = 4, order: str = "descending", prize: float = 1.0, discount: float = 0.99) -> StochasticGame:
    """Each bids one of its cards for each prize card in turn, and most points wins.

    The prize cards come in "descending", "ascending" or "random" `order`. Equal bids discard the prize card.
    """
    cards, prize = whole_number("cards", cards, 1, GameError), positive_number("prize", prize, GameError)
    if order not in _ORDERS:
        raise GameError(unknown("order", order, _ORDERS))
    if cards > (most := 6 if order == "random" else 8):
        raise GameError(f"{cards} cards make too many states; the limit in {order} order is {most}.")
    deck = tuple(range(1, cards + 1))

    def deals(first: Cards, second: Cards, prizes: Cards, lead: int) -> dict[Deal, float]:
        turned = {"descending": [max(prizes)], "ascending": [min(prizes)], "random": list(prizes)}[order]
        return {(first, second, (card, *_without(prizes, card)), lead): 1 / len(turned) for card in turned}

    def play(deal: Deal, bids: tuple[int, ...]) -> list[Outcome]:
        first, second, prizes, lead = deal
        lead += prizes[0] * _sign(bids[0] - bids[1])
        if len(prizes) == 1:
            return _verdict(lead, prize)
        following = deals(_without(first, bids[0]), _without(second, bids[1]), prizes[1:], lead)
        return [(chance, each, (0, 0)) for each, chance in following.items()]

    start = deals(deck, deck, deck, 0)
    return from_rules(play, start, [deck] * 2, discount, legal=lambda deal, player: deal[player], name="goofspiel")


def _verdict(lead: int, prize: float) -> list[Outcome]:
    """The end of a game in which player 0 leads by so much."""
    return [(1.0, END, (prize * _sign(lead), prize * _sign(-lead)))]


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)


def _without(cards: Cards, card: int) -> Cards:
    return tuple(other for other in cards if other != card)
