"""Users' labels in figures: short, never read as mathematics, and in a font that has their characters."""

import unicodedata
from functools import cache
from itertools import accumulate

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.text import Text

_OWN_FONT = "DejaVu Sans"  # comes with matplotlib


def short(label: object, length: int = 40) -> str:
    """At most `length` letters wide. A character that no installed font has is written as its code point."""
    parts = [_drawable(character) for character in str(label)]
    widths = list(map(width, parts))
    if sum(widths) <= length:
        return "".join(parts)
    head, tail = (sum(total <= (length - 1) / 2 for total in accumulate(each)) for each in (widths, widths[::-1]))
    return "".join([*parts[:head], "…", *parts[len(parts) - tail :]])


def width(text: str) -> int:
    """In letters; most East Asian characters take two."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def keep_as_text(artist: Artist) -> None:
    """Set this on the texts themselves, so that it holds wherever the figure is later shown or saved."""
    for text in artist.findobj(Text):
        if not (content := text.get_text()).startswith(r"$\mathdefault"):  # matplotlib's own tick labels
            text.set(parse_math=False, usetex=False)
        if not content.isascii():
            fonts = {font for character in content if (font := _font_with(character))}
            text.set_fontfamily([*text.get_fontfamily(), *sorted(fonts)])


def _drawable(character: str) -> str:
    if not character.isprintable():
        return " "
    return character if _font_with(character) else character.encode("unicode_escape").decode()


@cache
def _font_with(character: str) -> str | None:
    if character.isascii():
        return _OWN_FONT
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != _OWN_FONT, font.name)):
        plain = font.style == "normal" and font.weight == 400 and not font.name.startswith("Last Resort")
        if plain and font_manager.get_font(font.fname).get_char_index(ord(character)):
            return font.name
    return None
