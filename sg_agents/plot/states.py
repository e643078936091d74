"""One run or solution, state by state: its strategies and its values."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import sg_env
from sg_agents.dynamics.trajectory import Trajectory
from sg_agents.plot.style import COLOURS, EXACT, finished, new_figure
from sg_agents.plot.text import short, width
from sg_agents.runner.record import Run
from sg_agents.runner.yardsticks import exact_solution
from sg_core.arrays import Floats, Policy
from sg_core.errors import InputError
from sg_env.game import StochasticGame
from sg_env.lookup import player_number
from sg_env.solvers.occupancy import likeliest_states
from sg_env.solvers.problem import usual_span

_STATES, _PLAYERS, _ACTIONS = 20, 4, 16
_LEAST_RANGE = 0.02  # of a value axis, as a share of the usual rewards' span


@dataclass(frozen=True)
class Shown:
    """What the figures need of a run, a stored result, a solution or a path of the dynamics."""

    game: StochasticGame
    where: str
    who: str
    when: str
    policy: Policy
    values: Floats  # the learners' own estimates
    policies: list[Policy]
    steps: Floats

    @classmethod
    def of(cls, run: "Showable") -> "Shown":
        if isinstance(run, Run):
            labels, steps = run.history.attrs, run.history["step"].to_numpy()
            when = after(run.steps, labels["reports"])
            return cls(run.game, run.game.name, labels["agents"], when, run.policy, run.values, run.policies, steps)
        if isinstance(run, Trajectory):
            when = f"at time {run.times[-1]:g}"
            return cls(run.game, run.game.name, "the dynamics", when, run.policy, run.values, run.policies, run.times)
        if isinstance(run, sg_env.Solution):
            return cls(
                run.game,
                run.game.name,
                "an equilibrium",
                f"gap {run.gap:.2g}",
                run.policy,
                run.values * np.nan,
                [],
                np.ones(0),
            )
        if not isinstance(run, Shown):
            raise InputError(f"To plot, give the result of train, solve, sbrd or mbrd, not a {type(run).__name__}.")
        return run

    def title(self, length: int = 100) -> str:
        return f"{short(self.who, length // 2 - 2)} on {short(self.where, length // 2 - 2)}\n{self.when}"

    def players(self, player: int | str | None, most: int = _PLAYERS) -> list[int]:
        return list(range(min(self.game.num_players, most))) if player is None else [player_number(self.game, player)]


Showable: TypeAlias = Run | sg_env.Solution | Trajectory | Shown


def after(steps: int, reports: str) -> str:
    return f"after {steps:,} steps" + f"; the {short(reports)} policy" * bool(reports)


def strategies(run: Showable, player: int | str | None = None, *, ax: Axes | None = None) -> Figure:
    """The chance of each action, in the 20 states where play spends most time.

    Args:
        run: the result of `train`, `solve`, `sbrd` or `mbrd`.
        player: the only one to show; by default the first four, side by side.
        ax: axes to draw into, in place of a new figure.
    """
    shown = Shown.of(run)
    game, players = shown.game, shown.players(player)
    states = likeliest_states(game, shown.policy, _STATES)
    blocks, labels, middles = [], list[str](), []
    for seat in players:
        table = np.where(game.legal[seat], shown.policy[seat], np.nan)[states]
        actions = np.sort(np.argsort(-np.nansum(table, axis=0), kind="stable")[: min(_ACTIONS, 48 // len(players))])
        blocks += [table[:, actions], np.full((len(states), 1), np.inf)]  # a blank column parts the players
        middles.append(len(labels) + (len(actions) - 1) / 2)
        labels += [*(short(game.action_labels[seat][action], 16) for action in actions), ""]
    chances, labels = np.hstack(blocks[:-1]), labels[:-1]
    upright = len(labels) * (max(map(width, labels)) + 1) > (40 if ax else 80)
    axes = ax or new_figure((10, 2 + 0.27 * len(states) + 0.07 * upright * max(map(width, labels)))).subplots()
    picture = axes.imshow(np.ma.masked_invalid(chances), cmap="Blues", vmin=0, vmax=1, aspect="auto")
    places = np.flatnonzero(~np.isinf(chances[0]))
    axes.set_xticks(places, [labels[place] for place in places], rotation=90 * upright)
    axes.set_yticks(range(len(states)), [short(game.state_labels[state], 24) for state in states])
    for seat, middle in zip(players, middles, strict=True):
        name = short(game.player_labels[seat], 72 // len(players) // (2 if ax else 1))
        axes.annotate(name, (middle, 1), (0, 4), axes.get_xaxis_transform(), "offset points", ha="center")
    for (row, column), chance in np.ndenumerate(chances) if len(labels) <= (11 if ax else 21) else ():
        text, colour = "-" if np.isnan(chance) else f"{chance:.2f}", "white" if chance > 0.6 else "black"
        if chance != np.inf:
            axes.text(column, row, text, ha="center", va="center", fontsize=8, color=colour)
    every = len(places) == sum(game.action_counts[seat] for seat in players)
    axes.set_xlabel("action" if every else "the most played actions")
    some = f"the {len(states)} most visited of {game.num_states:,} states"
    axes.set_ylabel("state" if len(states) == game.num_states else some)
    axes.set_title(shown.title(50 if ax else 80), fontsize=10, pad=22)
    axes.figure.colorbar(picture, ax=axes, label="chance", aspect=max(6, 1.5 * len(states)))
    return finished(ax or axes.figure)


def values(run: Showable, player: int | str | None = None, *, ax: Axes | None = None) -> Figure:
    """Every state's value under the policy and in the learner's estimate, beside the equilibrium's where it is unique.

    Args:
        run: the result of `train`, `solve`, `sbrd` or `mbrd`.
        player: the only one to show; by default the first four, or with `ax` the first.
        ax: axes to draw into, in place of a new figure.
    """
    shown = Shown.of(run)
    game, players = shown.game, shown.players(player, 1 if ax else _PLAYERS)
    actual, exact, labelled = sg_env.evaluate(game, shown.policy), exact_solution(game), game.num_states <= _STATES
    size = 10, 2.3 + 0.22 * game.num_states if labelled else 4.6
    panels = [ax] if ax else new_figure(size).subplots(1, len(players), sharey=labelled, squeeze=False)[0]
    dot, ranks = {"markersize": 7 if labelled else 2.5, "linestyle": ""}, np.arange(game.num_states)
    series: list[tuple[Floats, str, dict[str, Any]]] = [
        (actual, "exact value of the policy", dot | {"color": COLOURS[0], "marker": "o"})
    ]
    if np.isfinite(shown.values).any():
        series.append((shown.values, "the learner's own estimate", dot | {"color": COLOURS[1], "marker": "x"}))
    if exact:
        series.append((exact.values, "equilibrium value", EXACT if labelled else {"color": "black", "linewidth": 1}))
    for seat, axes in zip(players, panels, strict=True):
        order = ranks if labelled else np.argsort((exact.values if exact else actual)[seat])
        for table, label, style in series:
            axes.plot(*((table[seat], ranks) if labelled else (ranks, table[seat, order])), label=label, **style)
        # Without a least range, a difference of rounding would fill the axis.
        reach = _LEAST_RANGE / 2 * min(usual_span(game, seat), np.abs(actual[seat]).max() * 10 or np.inf)
        ends = actual[seat].mean() + np.array([-reach, reach])
        axes.plot(*((ends, [0, 0]) if labelled else ([0, 0], ends)), linestyle="")
        axes.set_title(short(game.player_labels[seat], 80 // len(players)), fontsize=10)
        axes.grid(color="0.9")
        if labelled:
            axes.set_yticks(ranks, [short(label, 24) for label in game.state_labels])
            axes.set(xlabel="value, in reward units", ylim=(game.num_states - 0.5, -0.5))
            axes.locator_params("x", nbins=5)
        else:
            axes.set_xlabel(f"the {game.num_states:,} states, by value")
    panels[0].set_ylabel("state" if labelled else "value, in reward units")
    return titled(panels[0], shown.title(50 if ax else 100), ax is None)


def titled(axes: Axes, title: str, own_figure: bool) -> Figure:
    """Finish with a title and a legend of what `axes` shows: for the whole figure if it is ours, else for the axes."""
    if not own_figure:
        axes.set_title(f"{title}\n{axes.get_title()}", fontsize=10)
        axes.legend(fontsize=8)
        return finished(axes)
    handles, labels = axes.get_legend_handles_labels()
    room = 13 * axes.figure.bbox.width / axes.figure.dpi  # in letters
    across = len(labels) if sum(8 + width(label) for label in labels) <= room else 2
    axes.figure.suptitle(title, fontsize=10)
    axes.figure.legend(handles, labels, loc="outside lower center", ncols=across, frameon=False, fontsize=9)
    return finished(axes.figure)
