"""Path-following: cool a smoothed equilibrium of a subgame until it is the equilibrium sought.

The path can fold back in heat. Tracing a fold undoes the folds that other states have already passed, so the length of
the path can be exponential in the number of states. Each fold is therefore crossed by a side path, from the play
before the fold to a solution just beyond it, along which the states that are not involved hardly move.
"""

import itertools

import numpy as np

from sg_core.arrays import Floats
from sg_core.regularisers import ENTROPY
from sg_env.solvers.continuation import Station, follow, settle
from sg_env.solvers.iteration import Steps
from sg_env.solvers.logit_system import LogitSystem, Setting
from sg_env.solvers.subgame import Subgame

_LUCK = 0.01  # at least this much of the hottest play is random, which keeps a path from forking
_SHORT_CUTS = (-10.0, -8.0, -6.0, -4.0, -2.0)  # log heats at which Newton's method may join a near path
_COOL = 0.05  # the heat below which Newton's method is tried at the end of a path
_CHECKPOINTS = 0.7  # how far apart those tries are, in log heat
_COLD, _FROZEN = np.log(1e-11), np.log(1e-16)  # where a path ends, and where its end is taken if it can be
_SOLVED = 1e-9  # Newton's method goes on to rounding; this residual only shows that it has converged
_LEAP = 0.1  # how far past a fold a side path lands, in log heat
_LEAPS = 3  # side paths tried at one fold, each landing further away
_SIDE_STEPS = 1_000


def correct(game: Subgame) -> Floats | None:
    """The equilibrium that Newton's method reaches from the present play, if any."""
    chances = game.chances()
    system = _system(game, np.zeros_like(chances))
    scores = _scores(game, np.maximum(chances, 1e-9))
    blends = chances + game.temperature * scores - 1e-3 * (chances == 0)
    end = settle(system, system.point(blends, _COLD), _COLD, _SOLVED, patience=8)
    return end and _frozen(system, end)


def cool(game: Subgame, rng: np.random.Generator, near: bool) -> Steps[Floats | None]:
    """The equilibrium at the end of a path from the present play if `near`, or else from random play."""
    luck = np.hstack(game.actions.policy(np.exp(rng.uniform(-1, 1, game.legal.shape)) * game.legal))
    share = _LUCK if near else 1.0
    chances = (1 - share) * game.chances() + share * _tied(game, luck)
    system = _system(game, _scores(game, chances))
    for log_heat in (*_SHORT_CUTS * near, system.hottest):
        blends = chances + system.setting(log_heat).temperature * _scores(game, chances)
        start = settle(system, system.point(blends, log_heat), log_heat, 1e-6, patience=6)
        if end := (yield from _descend(system, start, rng)):
            return _frozen(system, end)
    return None


def _system(game: Subgame, tilt: Floats) -> LogitSystem:
    return LogitSystem(game, Setting(0.0, tilt, 1.0), Setting(1.0, np.zeros_like(tilt), game.temperature))


def _scores(game: Subgame, chances: Floats) -> Floats:
    chances = np.where(game.legal, chances, 1.0)
    return np.log(chances) if game.regulariser == ENTROPY else 1 - chances**-0.5


def _tied(game: Subgame, table: Floats) -> Floats:
    """The table [T, M], with each player's part taken from the first player in its slot."""
    return np.take_along_axis(table, game.twins[:, : table.shape[1]], axis=1)


def _frozen(system: LogitSystem, end: Station) -> Floats:
    return (settle(system, end.point, _FROZEN, _SOLVED) or end).newton.chances


def _descend(system: LogitSystem, start: Station | None, rng: np.random.Generator) -> Steps[Station | None]:
    """Follow the path, across its folds, until it ends or is lost."""
    if not start:
        return None
    checkpoint, sense = np.log(max(_COOL, system.game.temperature / 2)), -np.sign(start.newton.tangent[-1])
    while start:
        last = start
        for station in follow(system, start, sense):
            last = min(last, station, key=lambda each: each.log_heat)
            yield system.game.cost
            if last.log_heat <= max(checkpoint, _COLD):
                checkpoint = last.log_heat - _CHECKPOINTS
                if end := settle(system, last.point, min(_COLD, last.log_heat), _SOLVED):
                    return end
            if last.log_heat <= _COLD:
                return last
            if sense * station.newton.tangent[-1] > 0:
                break
        for retry in range(_LEAPS):
            tilt = retry * _tied(system.game, rng.uniform(-1, 1, system.game.legal.shape)) * system.game.legal
            if start := (yield from _leap(system, last, last.log_heat - _LEAP * 2**retry, tilt, sense)):
                break
    return None


def _leap(system: LogitSystem, fold: Station, landing: float, tilt: Floats, sense: float) -> Steps[Station | None]:
    """Reach a solution a little colder than the fold, along a path whose hot end is tilted to play as at the fold."""
    temperature = system.setting(fold.log_heat).temperature
    hot = Setting(0.0, temperature * (fold.newton.scores + tilt), temperature)
    side = LogitSystem(system.game, hot, system.setting(landing))
    if not (start := settle(side, fold.point, side.hottest, 1e-6)):
        return None
    checkpoint = np.log(_COOL)
    for station in itertools.islice(follow(side, start, sense), _SIDE_STEPS):
        yield system.game.cost
        if station.log_heat <= checkpoint:
            checkpoint = station.log_heat - _CHECKPOINTS
            end = settle(system, station.point, landing, 1e-3 * min(temperature, 0.01))
            if end and sense * end.newton.tangent[-1] < 0:
                return end
    return None
