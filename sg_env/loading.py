"""From whatever names a game to the game, and from a game to a file."""

import contextlib
import inspect
import math
import numbers
import os
import pkgutil
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, Union

import gymnasium

from sg_core import specs
from sg_core.errors import unknown, whole_number
from sg_core.imports import import_object, is_object_name
from sg_env.catalog import CATALOG
from sg_env.converters import open_spiel, toy_text
from sg_env.formats import FORMATS, read_file, warn_of_means, write_file
from sg_env.game import StochasticGame
from sg_env.horizon import with_horizon
from sg_env.limits import EndlessGameError, GameError

if TYPE_CHECKING:
    import pandas as pd


class _OpenSpielGame(Protocol):
    def new_initial_state(self) -> Any: ...


class _DiscreteDP(Protocol):
    beta: Any
    Q: Any


class _SGame(Protocol):
    nums_actions: Any


GameLike: TypeAlias = Union[
    StochasticGame, str, os.PathLike[str], "pd.DataFrame", gymnasium.Env[Any, Any], _OpenSpielGame, _DiscreteDP, _SGame
]

_PARAMETERS = re.compile(r"(.*)(:[\w\s-]+=.*)", re.DOTALL)  # from the last colon that a key follows
_ALMOST_1 = math.nextafter(1, 0)
# By the package and name of a class or of one of its bases, so that no package has to be imported to tell.
_CONVERTERS = {
    ("gymnasium", "Env"): "sg_env.converters.toy_text:from_gymnasium",
    ("gym", "Env"): "sg_env.converters.toy_text:from_gymnasium",
    ("pandas", "DataFrame"): "sg_env.formats.table.frame:from_frame",
    ("pyspiel", "Game"): "sg_env.converters.open_spiel:from_open_spiel",
    ("quantecon", "DiscreteDP"): "sg_env.converters.arrays:from_discrete_dp",
    ("sgamesolver", "SGame"): "sg_env.converters.arrays:from_sgame",
}


def load(
    game: GameLike, *, discount: float | None = None, horizon: int | None = None, **parameters: Any
) -> StochasticGame:
    """The game that the argument stands for.

    Args:
        game: a catalog name, the path of a file, a Gymnasium toy-text id, `openspiel/NAME` or `module:function`, each
            with any parameters after a colon, as in `garnet:states=50`. Or a DataFrame, a toy-text environment, an
            OpenSpiel game, QuantEcon's DiscreteDP, sgamesolver's SGame, or a game, which is returned as it is.
        discount: replaces the source's own.
        horizon: ends the game after this many steps, as `finite_horizon` does. A function of yours that has a
            parameter of this name gets it instead.
        parameters: the source's own, such as `states` for `garnet`.
    """
    parameters |= {key: value for key, value in (("discount", discount), ("horizon", horizon)) if value is not None}
    if isinstance(game, str | os.PathLike):
        name, parameters = _split(os.fspath(game), parameters)
        build, has_own_horizon = _named(name, os.fspath(game))
    else:
        build, has_own_horizon = partial(_converted, game), False
    if has_own_horizon or (horizon := parameters.pop("horizon", None)) is None:
        return build(parameters)
    whole_number("The horizon", horizon, 1, GameError)
    with contextlib.suppress(EndlessGameError):  # a source may say 1 itself
        if not isinstance(discount := parameters.get("discount"), numbers.Real) or discount != 1:
            return with_horizon(build(parameters), horizon)
    return with_horizon(build(parameters | {"discount": _ALMOST_1}), horizon, discount=1)


def finite_horizon(game: GameLike, steps: int, discount: float | None = None) -> StochasticGame:
    """The game that ends after a number of steps, in which policies may depend on the time.

    State `t * S + s` is the game's state `s` after `t` steps, and `states` holds it as `(t, state)`.

    Args:
        game: anything that `load` takes.
        steps: how many steps are played, unless the game ends sooner.
        discount: the game's own by default. With 1, values are plain sums.
    """
    return with_horizon(load(game), steps, discount)


def save(game: GameLike, path: str | os.PathLike[str], *, gambit_labels: bool = False) -> None:
    """Write a game, atomically, in the format of the path's suffix. A format that cannot hold it refuses.

    Only .npz keeps rewards that depend on the outcome; the other formats keep their means, with a warning.

    Args:
        game: anything that `load` takes.
        path: ends in .csv, .tsv, .txt, .xlsx, .nfg or .npz.
        gambit_labels: in an .nfg, name the actions where Gambit looks for them. OpenSpiel cannot read that form.
    """
    write_file(load(game), Path(path).expanduser(), {"gambit_labels": True} if gambit_labels else {})


def to_dataframe(game: GameLike) -> "pd.DataFrame":
    """The table that `save` would write, which `load` reads back."""
    from sg_env.formats.table.frame import to_frame

    warn_of_means(game := load(game), "A table", stacklevel=3)
    return to_frame(game)


def _split(text: str, keywords: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    if _is_file(text) or not (match := _PARAMETERS.fullmatch(text)):
        return text, keywords
    return match[1], specs.parse(f"{match[1].replace('=', '')}{match[2]}", GameError)[1] | keywords


def _named(name: str, text: str) -> tuple[Callable[[dict[str, Any]], StochasticGame], bool]:
    """What builds the game from its parameters, and whether it has a use of its own for `horizon`."""
    if (key := name.strip()) in CATALOG:
        return partial(_called, key, CATALOG[key]), _takes_horizon(CATALOG[key])
    if _is_file(name) or _has_known_suffix(name):
        return partial(read_file, Path(os.path.expanduser(name))), False  # noqa: PTH111 (Path's raises for `~x`)
    if key.startswith(open_spiel.PREFIX):
        return lambda parameters: open_spiel.from_name(key.removeprefix(open_spiel.PREFIX), **parameters), False
    if key in gymnasium.registry:
        return lambda parameters: toy_text.from_id(key, **parameters), False
    if key.partition(":")[0] in CATALOG:
        raise GameError(f"Cannot read {text!r}: write it as name:key=value,key=value.")
    if is_object_name(key):
        found = import_object(key, GameError)
        return partial(_imported, key, found), callable(found) and _takes_horizon(found)
    if _has_known_suffix(text):
        raise GameError(f"{text}: No such file or directory.")
    message = unknown("game", key, [*CATALOG, *toy_text.toy_text_ids()])
    raise GameError(f"{message} A game may also be a file ({', '.join(FORMATS)}), openspiel/NAME or module:function.")


def _takes_horizon(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(each.name == "horizon" or each.kind is each.VAR_KEYWORD for each in parameters)


def _called(name: str, build: Callable[..., StochasticGame], parameters: dict[str, Any]) -> StochasticGame:
    specs.check_parameters(name, build, parameters, GameError)
    return build(**parameters)


def _converter(source: object) -> Callable[..., StochasticGame] | None:
    classes = ((each.__module__.partition(".")[0], each.__name__) for each in type(source).__mro__)
    return next((pkgutil.resolve_name(_CONVERTERS[each]) for each in classes if each in _CONVERTERS), None)


def _converted(source: object, parameters: dict[str, Any]) -> StochasticGame:
    if isinstance(source, StochasticGame):
        return _changed(source, parameters)
    if convert := _converter(source):
        return _called(type(source).__name__, partial(convert, source), parameters)
    raise GameError(
        f"Expected a game, a catalog name, a path or a DataFrame, not a {type(source).__name__}. Arrays and "
        "environments have converters: repeated_game, from_mdp, from_gymnasium and from_pettingzoo."
    )


def _is_file(text: str) -> bool:
    return os.path.isfile(text)  # noqa: PTH113 (Path's raises for a name that is too long)


def _has_known_suffix(text: str) -> bool:
    return Path(text).suffix.lower() in FORMATS


def _imported(name: str, found: Any, parameters: dict[str, Any]) -> StochasticGame:
    """A user's game, or what their function returns. If that takes no discount, it is set afterwards."""
    if callable(found):
        signature = inspect.signature(found)
        own = {key: value for key, value in parameters.items() if key != "discount" or key in signature.parameters}
        try:
            signature.bind(**own)
        except TypeError as error:
            raise GameError(f"Cannot call {name}{signature}: {error}.") from error
        found, parameters = found(**own), {key: parameters[key] for key in parameters.keys() - own.keys()}
    if not isinstance(found, StochasticGame) and not _converter(found):
        raise GameError(f"{name} gave a {type(found).__name__}, not a StochasticGame.")
    return _converted(found, parameters)


def _changed(game: StochasticGame, parameters: dict[str, Any]) -> StochasticGame:
    for key in parameters.keys() - StochasticGame.__annotations__.keys():
        raise GameError(unknown("game parameter", key, StochasticGame.__annotations__))
    return game.replace(**parameters) if parameters else game
