"""The `rgb_array` rendering. All frames of one game have the same size, as video needs."""

import functools
from pathlib import Path

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from sg_env.catalog.soccer import GOAL_ROWS, PITCH_COLUMNS, PITCH_ROWS, Position
from sg_env.envs.scene import Scene

_WIDTH, _LINE, _MARGIN, _CELL = 480, 32, 16, 80
_SIDELINE = (_WIDTH - PITCH_COLUMNS * _CELL) // 2
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")


def picture(scene: Scene) -> NDArray[np.uint8]:
    """[height, width, 3]: the heading, the pitch if the game is soccer, and a line for each player."""
    state, heading, players = scene.game.states[scene.state], scene.heading(), scene.players()
    pitch_top = _MARGIN + len(heading) * _LINE
    table_top = pitch_top + (PITCH_ROWS * _CELL + _MARGIN if isinstance(state, Position) else 0)
    image = Image.new("RGB", (_WIDTH, table_top + len(players) * _LINE + _MARGIN), "white")
    draw = ImageDraw.Draw(image)
    for line, text in enumerate(heading):
        _write(draw, text, _MARGIN, _MARGIN + line * _LINE, _WIDTH - 2 * _MARGIN)
    if isinstance(state, Position):
        _draw_pitch(draw, state, pitch_top)
    for player, (name, action, reward) in enumerate(players):
        top = table_top + player * _LINE
        _write(draw, name, _MARGIN, top, 140, _COLOURS[player % len(_COLOURS)])
        _write(draw, action, 168, top, 170)
        _write(draw, reward, 350, top, _WIDTH - _MARGIN - 350)
    return np.array(image)


def _draw_pitch(draw: ImageDraw.ImageDraw, position: Position, top: int) -> None:
    for row, column in np.ndindex(PITCH_ROWS, PITCH_COLUMNS):
        x, y = _SIDELINE + column * _CELL, top + row * _CELL
        draw.rectangle((x, y, x + _CELL, y + _CELL), "#cfe8c4", "white")
    posts = top + min(GOAL_ROWS) * _CELL, top + (max(GOAL_ROWS) + 1) * _CELL
    for player, (row, column) in enumerate(position[:2]):
        goal = (_SIDELINE - _MARGIN, _WIDTH - _SIDELINE)[player]  # in the colour of the player who scores there
        draw.rectangle((goal, posts[0], goal + _MARGIN, posts[1]), _COLOURS[player])
        x, y = _SIDELINE + column * _CELL + _CELL // 2, top + row * _CELL + _CELL // 2
        draw.circle((x, y), 26, _COLOURS[player])
        draw.text((x, y), str(player), "white", _font(), anchor="mm")
        if player == position.holder:
            draw.circle((x + (-24, 24)[player], y + 22), 10, "white", "black", 2)


def _write(draw: ImageDraw.ImageDraw, text: str, left: int, top: int, width: int, colour: str = "black") -> None:
    """Write one line, shortened to fit."""
    text = text[: width // 4]
    while _font().getlength(text) > width:
        text = text[:-2] + "…"
    draw.text((left, top), text, colour, _font())


@functools.cache
def _font() -> ImageFont.FreeTypeFont:
    """Matplotlib's, since Pillow's own has few letters beyond ASCII."""
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), 18)
