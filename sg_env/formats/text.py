"""What the text formats share: their size limit, decoding, and numbers as people write them."""

import math
from pathlib import Path

from sg_env.limits import MAX_FILE_BYTES, GameError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise GameError(f"The file takes at least {size:,} bytes; the limit is {MAX_FILE_BYTES:,}.")


def read_text(path: Path) -> str:
    import chardet

    check_file_size(path.stat().st_size)
    data = path.read_bytes()
    try:
        return data.decode(
            chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"] or ""
        )
    except (UnicodeDecodeError, LookupError) as error:
        raise GameError("The file is corrupt, or not text in UTF-8, UTF-16 or Windows-1252.") from error


def parse_number(text: str) -> float:
    """A finite decimal, fraction or percentage; ValueError for anything else."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    numerator, slash, denominator = text.partition("/")
    try:
        if slash:
            whole = numerator.strip().lstrip("+-").isdecimal() and denominator.strip().isdecimal()
            number = int(numerator) / int(denominator) if whole else float(numerator) / float(denominator)
        else:
            number = float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)
    except ArithmeticError as error:
        raise ValueError(text) from error
    if not math.isfinite(number):
        raise ValueError(text)
    return number


def format_number(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(number).removesuffix(".0").replace("e+", "e")


def quoted(text: object) -> str:
    """A user's text for a message, cut short."""
    text = str(text)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
