"""A moment of play, as text or as an image."""

from typing import Any

from sg_env.envs.scene import Scene
from sg_env.labels import printable

RENDER_MODES = ("ansi", "human", "rgb_array")


def render(scene: Scene, mode: str | None) -> Any:
    if mode == "rgb_array":
        from sg_env.envs.pictures import picture

        return picture(scene)
    if mode == "human":
        print(_text(scene), end="\n\n")
    return _text(scene) if mode == "ansi" else None


def _text(scene: Scene) -> str:
    lines = scene.heading()
    if callable(diagram := getattr(scene.game.states[scene.state], "diagram", None)):
        lines += map(printable, diagram().splitlines())
    if scene.steps:
        lines += [f"{name} played {action}, reward {reward}" for name, action, reward in scene.players()]
    return "\n".join(lines)
