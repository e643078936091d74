import numpy as np
from reference import random_game

import sg_env
from sg_env.envs.rendering import render
from sg_env.envs.scene import Scene

BOTH = {"player_0": 0, "player_1": 1}


def soccer_from(label, render_mode):
    game = sg_env.load("soccer")
    env = sg_env.parallel_env(game.replace(initial=np.equal(game.state_labels, label)), render_mode=render_mode)
    env.reset()
    return env


def test_soccer_as_text():
    env = soccer_from("r1c3* r2c1", "ansi")
    env.step(BOTH)
    assert env.render("an argument from RLlib").splitlines() == [
        "soccer, step 1",
        "state: r0c3* r3c1",
        "+-----------+",
        "| . . . 0*. |",
        "  . . . . .",
        "  . . . . .",
        "| . 1 . . . |",
        "+-----------+",
        f"{env.game.player_labels[0]} played north, reward +0",
        f"{env.game.player_labels[1]} played south, reward +0",
    ]


def test_the_picture_of_soccer_has_the_players_in_their_cells():
    frame = soccer_from("r0c4 r3c0*", "rgb_array").render()
    pitch = frame[80:400, 40:440].reshape(4, 80, 5, 80, 3)
    for colour, cell in (((0x00, 0x72, 0xB2), [0, 4]), ((0xD5, 0x5E, 0x00), [3, 0])):
        assert np.argwhere((pitch[:, 25, :, 25] == colour).all(axis=-1)).tolist() == [cell]


def test_frames_keep_their_size_and_labels_stay_text(capsys):
    labels = ["$\\bad{$ \x1b[31m\n" + "long " * 1000, "é"]
    game = random_game(0, states=2).replace(state_labels=labels)
    scenes = [Scene(game, state, state, np.array([0, 1]), np.array([0.5, -1e99])) for state in (0, 1)]
    first, second = (render(scene, "rgb_array") for scene in scenes)
    assert first.shape == second.shape
    assert (first != second).any()
    assert render(scenes[0], "human") is None
    assert "state: $\\bad{$ \\x1b[31m\\nlong" in capsys.readouterr().out


def test_human_mode_prints_every_step(capsys):
    env = sg_env.parallel_env("rps", render_mode="human")
    env.reset()
    env.step(BOTH)
    shown = capsys.readouterr().out
    assert "step 0" in shown
    assert "played paper, reward +1" in shown


def test_the_vector_env_renders_each_copy():
    env = sg_env.vector_env("rps", 2, render_mode="ansi")
    env.reset()
    env.step([[0, 0], [2, 2]])
    assert [("rock" in frame, "scissors" in frame) for frame in env.render()] == [(True, False), (False, True)]
