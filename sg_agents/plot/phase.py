"""Strategies as points: the paths of a run, and the flow of the paper's dynamics."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import sg_env
from sg_agents.dynamics.field import Field, Position
from sg_agents.dynamics.integration import sbrd
from sg_agents.dynamics.trajectory import Trajectory
from sg_agents.plot.states import Showable, Shown, titled
from sg_agents.plot.style import COLOURS, EXACT, new_figure, powers_of_ten
from sg_agents.plot.text import short
from sg_agents.runner.yardsticks import exact_solution
from sg_core.arrays import Floats, Policy
from sg_core.errors import InputError, positive_number
from sg_core.regularisers import regulariser_number
from sg_env.game import StochasticGame
from sg_env.loading import GameLike
from sg_env.lookup import state_number
from sg_env.solvers.occupancy import likeliest_states
from sg_env.solvers.problem import usual_span

_CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, math.sqrt(3) / 2]])
_STATES, _PLAYERS = 4, 4  # drawn at most
_MAX_FLOW_STATES = 100
_WARMTH = 0.05  # the default temperature, as a share of the span of the usual rewards
_GRID = np.linspace(0, 1, 21)
_STARTS, _TIMES = 6, np.linspace(0, 1, 120) ** 2 * 12
_FLOW = "0.65"


def has_paths(run: Shown) -> bool:
    return len(run.policies) > 1 and max(run.game.action_counts[:_PLAYERS]) <= 3


def paths(run: Showable, player: int | str | None = None, state: object = None, *, ax: Axes | None = None) -> Figure:
    """Strategies from one evaluation to the next: on a triangle for three actions, and against steps for two.

    Args:
        run: the result of `train`, `sbrd` or `mbrd` on a small game, in which no player has more than three actions.
        player: the only one to show; by default the first four, or with `ax` the first.
        state: the only one to show; by default the four most visited, or with `ax` one.
        ax: axes to draw into, in place of a new figure.
    """
    shown = Shown.of(run)
    if not has_paths(shown):
        raise InputError("Paths need a run with two or more policies, in a small game with at most three actions each.")
    game, steps, exact = shown.game, shown.steps, exact_solution(shown.game)
    players, states = shown.players(player, 1 if ax else _PLAYERS), _states(game, shown.policy, state, ax)
    panels = _panels(len(players), len(states), ax)
    for (seat, number), axes in zip(product(players, states), panels, strict=True):
        path = np.array([policy[seat][number] for policy in shown.policies])
        target = exact.policy[seat][number] if exact else path[-1]
        if path.shape[1] == 3:
            _triangle(axes, game, seat, number)
            points, goal = path @ _CORNERS, target @ _CORNERS
        else:
            axes.set(xlabel="time", ylabel=_first_action(game, seat), ylim=(-0.03, 1.03))
            axes.set_title(_state_title(game, number), fontsize=10)
            if not isinstance(run, Trajectory):
                axes.set(xscale="log", xlabel="steps")
                powers_of_ten(axes.xaxis)
            points, goal = np.column_stack([steps, path[:, 0]]), np.array([steps[-1], target[0]])
        axes.plot(*points.T, color=COLOURS[0], marker=".", markersize=3, linewidth=1, label="path")
        axes.plot(*points[0], "s", color=COLOURS[2], label="first", clip_on=False)
        axes.plot(*points[-1], "o", color=COLOURS[1], label="last", clip_on=False)
        if exact:
            axes.plot(*goal, **EXACT, label="one equilibrium", clip_on=False)
    return titled(panels[0], shown.title(50 if ax else 76), ax is None)


def flow(
    game: GameLike,
    runs: Showable | Sequence[Showable] = (),
    *,
    temperature: float | None = None,
    regulariser: str = "entropy",
    state: object = None,
    ax: Axes | None = None,
) -> Figure:
    """Where the smooth best-response dynamics (SBRD) take the strategies, with the paths of learners on top.

    For two players with two actions each, a state is a square of streamlines, with what follows each step valued as at
    the regularised equilibrium. Otherwise solutions of SBRD from six starts are drawn: in the square of the first two
    players if they have two actions each, and else in a triangle for each player.

    Args:
        game: with at most 100 states, four players and three actions each.
        runs: results of `train`, `sbrd` or `mbrd` on this game, whose paths are drawn.
        temperature: of the dynamics, in reward units; by default a twentieth of the span of the rewards.
        regulariser: "entropy" or "tsallis".
        state: the only one to show; by default the four most visited, or with `ax` one.
        ax: axes to draw into, in place of a new figure. Of triangles, it gets the first player's.
    """
    game = sg_env.load(game)
    if game.num_states > _MAX_FLOW_STATES or game.num_players > _PLAYERS or max(game.action_counts) > 3:
        raise InputError(
            f"A flow is drawn for at most {_MAX_FLOW_STATES} states, {_PLAYERS} players and 3 actions each, not for "
            f"{game!r}. sbrd follows the dynamics in any game."
        )
    learners = [Shown.of(run) for run in (runs if isinstance(runs, Sequence) else [runs])]
    if any(run.game.shape != game.shape or not run.policies for run in learners):
        raise InputError(f"Each run must have been played on {game.name}, and hold its path in `policies`.")
    usual = _WARMTH * (usual_span(game, 0) or 1.0)
    temperature = usual if temperature is None else positive_number("temperature", temperature)
    rest = sg_env.solve(game, temperature, regulariser)
    square, states = game.action_counts[:2] == (2, 2), _states(game, rest.policy, state, ax)
    players = range(1 if square or ax else game.num_players)
    panels = _panels(len(players), len(states), ax)
    if streams := game.action_counts == (2, 2):
        velocities = _velocities(Field(game, temperature, regulariser_number(regulariser), 1.0, 1.0), rest.values)
    else:
        solutions = [
            sbrd(
                game,
                _TIMES,
                temperature=temperature,
                regulariser=regulariser,
                policy=start,
                values=rest.values,
                tolerance=1e-4,
            )
            for start in _starts(game)
        ]

    def points(policies: list[Policy], seat: int, number: int) -> Floats:
        if square:
            return np.array([[table[number, 0] for table in policy[:2]] for policy in policies])
        return np.array([policy[seat][number] for policy in policies]) @ _CORNERS[: game.action_counts[seat]]

    for (seat, number), axes in zip(product(players, states), panels, strict=True):
        if square:
            _square(axes, game, number)
        else:
            _triangle(axes, game, seat, number)
        if streams:
            across, up = velocities[..., number]
            axes.streamplot(_GRID, _GRID, across, up, color=_FLOW, density=0.8, linewidth=0.8)
        else:
            for solution in solutions:
                _arrowed(axes, points(solution.policies, seat, number))
        axes.plot([], [], color=_FLOW, linewidth=0.8, label="SBRD")
        for index, run in enumerate(learners):
            path, colour = points(run.policies, seat, number), COLOURS[index % len(COLOURS)]
            label = f" {short(run.who, 30)}"  # a legend leaves out a label that starts with an underscore
            axes.plot(*path.T, "-o", color=colour, linewidth=1.4, markersize=5, markevery=[-1], label=label, zorder=3)
        axes.plot(
            *points([rest.policy], seat, number)[0], **EXACT, label="regularised equilibrium", zorder=4, clip_on=False
        )
    return titled(
        panels[0], f"Flow of SBRD in {short(game.name, 34 if ax else 56)}\ntemperature {temperature:.3g}", not ax
    )


def _states(game: StochasticGame, policy: Policy, state: object, ax: Axes | None) -> list[int]:
    return (
        likeliest_states(game, policy, 1 if ax else _STATES).tolist() if state is None else [state_number(game, state)]
    )


def _panels(players: int, states: int, ax: Axes | None) -> list[Axes]:
    """Player by player, and within each state by state."""
    rows, columns = (players, states) if states > 1 else (1, players)
    side = 4.2 if rows * columns <= 2 else 2.7
    return (
        [ax]
        if ax
        else list(new_figure((max(side * columns, 7), side * rows + 1.1)).subplots(rows, columns, squeeze=False).flat)
    )


def _velocities(field: Field, values: Floats) -> Floats:
    """[2, the second player's chance, the first's, S]: how fast each one's chance of their first action changes."""
    states, result = field.game.num_states, []
    for second, first in product(_GRID, _GRID):
        policy = [np.tile([chance, 1 - chance], (states, 1)) for chance in (first, second)]
        result.append(field.velocity(0.0, Position(policy, values, np.zeros(0)).flat())[: 4 * states : 2])
    return np.moveaxis(np.reshape(result, (len(_GRID), len(_GRID), 2, states)), 2, 0)


def _starts(game: StochasticGame) -> list[Policy]:
    """Policies near the edges, the same every time."""
    rng = np.random.default_rng(0)
    draws = ([rng.uniform(0.1, 1, legal.shape) ** 4 * legal for legal in game.legal] for _ in range(_STARTS))
    return [[table / table.sum(axis=1, keepdims=True) for table in tables] for tables in draws]


def _square(axes: Axes, game: StochasticGame, state: int) -> None:
    axes.set(xlabel=_first_action(game, 0), ylabel=_first_action(game, 1), aspect="equal")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.set_title(_state_title(game, state), fontsize=10)


def _triangle(axes: Axes, game: StochasticGame, player: int, state: int) -> None:
    """With two actions, only its base."""
    corners = _CORNERS[: game.action_counts[player]]
    axes.fill(*corners.T, facecolor="0.97", edgecolor="0.6")
    for corner, label, offset in zip(corners, game.action_labels[player], (-16, -16, 7), strict=False):
        axes.annotate(short(label, 12), tuple(corner), (0, offset), textcoords="offset points", ha="center", fontsize=8)
    axes.set(aspect="equal", xlim=(-0.1, 1.1), ylim=(-0.12, 1.0))
    axes.set_axis_off()
    axes.set_title(f"{short(game.player_labels[player], 26)}\n{_state_title(game, state)}".strip(), fontsize=10)


def _arrowed(axes: Axes, points: Floats) -> None:
    axes.plot(*points.T, color=_FLOW, linewidth=0.8)
    arrow = {"arrowstyle": "-|>", "color": _FLOW, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", tuple(points[16]), tuple(points[15]), arrowprops=arrow)


def _first_action(game: StochasticGame, player: int) -> str:
    return f"{short(game.player_labels[player], 10)}: chance of {short(game.action_labels[player][0], 10)}"


def _state_title(game: StochasticGame, state: int) -> str:
    return f"state {short(game.state_labels[state], 20)}" * (game.num_states > 1)
