"""The base of every refusal, and the checks that several of them share."""

import difflib
import math
import numbers
import sys
from collections.abc import Iterable
from typing import Any


class InputError(ValueError):
    """The base of all refusals of input. The command line prints it as one line and exits with status 2."""


def unknown(what: str, name: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among the choices, with the nearest match."""
    choices = list(choices)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {what} {name!r}.{hint} Choices: {', '.join(choices) or 'none'}."


def shown(value: object) -> str:
    """A value for a message, with a huge whole number as a power of ten."""
    if isinstance(value, int) and abs(value) >= 10**24:
        return f"about {'-' * (value < 0)}1e{math.log10(abs(value)):.0f}"
    return repr(value)


def _is_finite(value: Any) -> bool:
    """Whether it is a number that a float can hold; `math.isfinite` raises on a whole number too large for one."""
    huge = isinstance(value, numbers.Rational) and abs(value) > sys.float_info.max  # type: ignore[operator]
    return isinstance(value, numbers.Real) and not huge and math.isfinite(value)


def whole_number(name: str, value: Any, minimum: int, error: type[InputError] = InputError) -> int:
    """The value as an int; 1e6 counts as one."""
    if not _is_finite(value) or value % 1 or value < minimum:
        bound = " and below 1e308" if isinstance(value, int) and value > minimum else ""
        raise error(f"{name} must be a whole number of at least {minimum}{bound}, not {shown(value)}.")
    return int(value)


def real_number(
    name: str,
    value: Any,
    minimum: float = 0.0,
    maximum: float = math.inf,
    error: type[InputError] = InputError,
) -> float:
    """The value as a finite float in [minimum, maximum]."""
    if not _is_finite(value) or not minimum <= float(value) <= maximum:
        bounds = f"of at least {minimum:g}" if maximum == math.inf else f"from {minimum:g} to {maximum:g}"
        raise error(f"{name} must be a finite number {bounds}, not {shown(value)}.")
    return float(value)


def positive_number(name: str, value: Any, error: type[InputError] = InputError) -> float:
    """The value as a finite float above 0."""
    if not _is_finite(value) or not float(value) > 0:
        raise error(f"{name} must be a finite number above 0, not {shown(value)}.")
    return float(value)
