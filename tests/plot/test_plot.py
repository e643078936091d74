import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import sg_agents
import sg_env
from sg_agents import plot
from sg_env import InputError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # such as a missing glyph


def texts(figure):
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def made_up_history(games=12):
    """Games differ widely and seeds not at all. The gap is the game's level times (1 + noise) / step."""
    rows = [
        {"game": f"g:level={level}", "level": level, "noise": str(noise), "agents": "a", "seed": seed, "step": step}
        | {"nash_gap": level * (1 + noise) / step, "reports": "average"}
        for level in range(1, games + 1)
        for noise in (0, 9)
        for seed in range(20)
        for step in (1, 10)
    ]
    history = pd.DataFrame(rows)
    history.attrs["parameters"] = ["level"]
    return history


def test_many_games_are_resampled_and_noise_levels_stay_apart():
    figure = plot.convergence(made_up_history(), "nash_gap")
    assert [axes.lines[0].get_ydata()[0] for axes in figure.axes] == pytest.approx([6.5, 65])
    corners = figure.axes[0].collections[0].get_paths()[0].vertices
    assert np.ptp(corners[corners[:, 0] == 1, 1]) > 4  # with the 240 runs taken as independent it is about 1
    assert all(words in texts(figure) for words in ("12 games (g), noise 9", "a (average)", "games and seeds"))


def test_a_sweep_draws_the_last_values_against_the_parameter():
    figure = plot.sweep(made_up_history(3), ax=(axes := Figure().subplots()))
    assert figure is axes.figure
    drawn = np.array([line.get_xydata().T for line in axes.lines])
    assert drawn == pytest.approx(np.array([[[1, 2, 3], [0.1, 0.2, 0.3]], [[1, 2, 3], [1, 2, 3]]]))


def test_every_figure_goes_into_given_axes_and_names_its_game_and_learner():
    awkward = "市場$\\nosuch{$"
    game = sg_env.load("garnet:states=2,actions=2").replace(name=f"town{awkward * 40}", state_labels=[awkward, "b"])
    run, figure = sg_agents.train(game, "q", 300), Figure((18, 4))
    drawings = [plot.convergence, plot.strategies, plot.values, plot.paths, lambda run, ax: plot.flow(game, run, ax=ax)]
    for draw, axes in zip(drawings, figure.subplots(1, 5), strict=True):
        assert draw(run, ax=axes) is figure
        assert axes.has_data()
        assert "town" in texts(axes)
        assert "q" in texts(axes).split()
        assert max(map(len, texts(axes).splitlines())) <= 52
    assert figure.axes[1].images[0].get_array().compressed() == pytest.approx(np.hstack(run.policy).ravel())
    figure.savefig(io.BytesIO(), dpi=20)


def test_the_flow_of_matching_pennies_is_its_logit_field(monkeypatch):
    axes, fields = Figure().subplots(), []
    monkeypatch.setattr(axes, "streamplot", lambda *field, **_: fields.append(field))
    game = sg_env.load("matching-pennies")
    plot.flow(game, temperature=0.5, ax=axes)
    x, y = np.meshgrid(*fields[0][:2])
    sign = game.rewards[0, 0, 0, 0]
    assert fields[0][2] == pytest.approx(1 / (1 + np.exp(-sign * (4 * y - 2) / 0.5)) - x)
    assert fields[0][3] == pytest.approx(1 / (1 + np.exp(sign * (4 * x - 2) / 0.5)) - y)


@pytest.mark.parametrize(("name", "centre"), [("rps", [0.5, 3**0.5 / 6]), ("jordan", [0.5, 0.5])])
def test_in_larger_games_solutions_of_the_dynamics_are_drawn(name, centre):
    axes = plot.flow(name, temperature=1).axes[0]
    assert np.array([line.get_xydata()[-1] for line in axes.lines[:6]]) == pytest.approx(
        np.tile(centre, (6, 1)), abs=0.01
    )


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.flow("soccer"), "at most 100 states"),
        (lambda: plot.convergence(pd.DataFrame({"step": [1]})), "give a run or the history"),
        (lambda: plot.convergence(made_up_history(1), "nash"), "Unknown numeric column"),
        (lambda: plot.sweep(made_up_history(2), "levl"), "Did you mean 'level'"),
        (lambda: plot.strategies([[1.0]]), "give the result of train"),
    ],
)
def test_what_cannot_be_drawn_is_named(draw, message):
    with pytest.raises(InputError, match=message):
        draw()


def test_the_teaching_notebook_runs_and_mfp_ends_where_the_flow_does():
    notebook = json.loads((Path(__file__).parents[2] / "scripts/examples/two_states.ipynb").read_text("utf-8"))
    names = {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    rest = sg_env.solve(names["game"], names["temperature"])
    assert np.array(names["run"].policy) == pytest.approx(np.array(rest.policy), abs=0.02)
    guard, thief = names["equilibrium"].policy
    assert guard[1, 0] > guard[0, 0]
    assert thief[1, 0] < thief[0, 0]
    assert plot.strategies(names["run"])._repr_png_().startswith(b"\x89PNG")
