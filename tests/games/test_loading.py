import sys
from pathlib import Path

import pytest

import sg_env
from sg_env import GameError


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("own_games", None)


@pytest.mark.parametrize("name", ["g.csv", "G.NFG", "a:b=1.npz", "d=0.9,x.csv", "rps:memory=1.csv", "my game.xlsx"])
def test_paths_take_a_discount(name):
    sg_env.save("rps", name)
    assert sg_env.load(name).fingerprint == sg_env.load(Path(name)).fingerprint == sg_env.load("rps").fingerprint
    assert sg_env.load(f"{name}:discount=0.5").discount == sg_env.load(name, discount=0.5).discount == 0.5


def test_own_module():
    Path("own_games.py").write_text(
        "import sg_env\n"
        "def coins(stake=1):\n"
        "    return sg_env.repeated_game([[stake, 0], [0, stake]])\n"
        "ready = coins(3)\n"
    )
    Path("needy.py").write_text("import absent_package\n")
    game = sg_env.load("own_games:coins:stake=2,discount=0.5")
    assert (game.rewards.max(), game.discount) == (2, 0.5)
    assert sg_env.load("own_games.py:ready").rewards.max() == 3
    for spec, message in {
        "own_games:coin": "Did you mean 'coins'",
        "own_games:coins:steak=2": "steak",
        "own_games:sg_env": "gave a module",
        "own_gams:coins": "no module 'own_gams'",
        "needy:game": "needs the module 'absent_package'",
    }.items():
        with pytest.raises(GameError, match=message):
            sg_env.load(spec)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("absent.npz:discount=0.5", "absent.npz: No such file"),
        ("a:b=1/absent.nfg", "absent.nfg: No such file"),
        ("folder.csv", "folder.csv: "),
        ("notes.pdf", "must end in one of"),
        ("game.csv:discont=0.5", "Did you mean 'discount'"),
        ("x" * 5000, "Unknown game"),
        ("", "Unknown game"),
        (None, "not a NoneType"),
    ],
    ids=range(9),
)
def test_what_names_no_game(source, message):
    Path("folder.csv").mkdir()
    Path("notes.pdf").touch()
    Path("game.csv").touch()
    with pytest.raises(GameError, match=message):
        sg_env.load(source)


def test_a_refused_save_leaves_the_old_file():
    Path("game.csv").write_text("old")
    with pytest.raises(GameError, match="cannot hold the label"):
        sg_env.save(sg_env.load("rps").replace(state_labels=[" padded"]), "game.csv")
    with pytest.raises(GameError, match="no folder"):
        sg_env.save("rps", "absent/game.csv")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("game.csv", "old")]


def test_every_source_takes_a_horizon():
    expected = sg_env.finite_horizon("rps", 3, discount=1)
    Path("endless.csv").write_text(sg_env.to_dataframe("rps").to_csv(index=False).replace("0.9", "1"))
    Path("own_games.py").write_text(
        "import sg_env\nrps = sg_env.load('rps')\ndef own(horizon): return rps.replace(name=horizon)\n"
    )
    games = [sg_env.load(f"{name}:horizon=3,discount=1") for name in ("rps", "own_games:rps")]
    games += [sg_env.load(source, horizon=3, discount=1) for source in (sg_env.load("rps"), sg_env.to_dataframe("rps"))]
    assert {game.fingerprint for game in [*games, sg_env.load("endless.csv:horizon=3")]} == {expected.fingerprint}
    assert sg_env.load("FrozenLake-v1:horizon=2").shape == (32, 4)
    assert repr(sg_env.load("own_games:own:horizon=7")).startswith("<7: zero-sum, 1 state")
    with pytest.raises(GameError, match=r"endless\.csv: .*for ever"):
        sg_env.load("endless.csv")
