"""Loading and solving OpenSpiel's games, beside its own value iteration. It needs the `openspiel` extra."""

from harness import Row, report, run_peer, seconds

import sg_env
from sg_core.discounting import value_unit

DISCOUNTS = {"tic_tac_toe": 1.0, "pig(winscore=20)": 1 - 1e-9}  # OpenSpiel does not discount, and Pig can last for ever


def start_value(name: str) -> float:
    game = sg_env.load(f"openspiel/{name}", discount=DISCOUNTS[name])
    return sg_env.solve(game).values[0] @ game.initial / value_unit(game.discount)


def compare(name: str, cyclic: bool, target: float | None) -> Row:
    theirs = run_peer("open_spiel_value_iteration.py", name, cyclic)
    if abs((value := start_value(name)) - theirs["value"]) > 1e-4:
        raise SystemExit(f"{name} is worth {value} here and {theirs['value']} in OpenSpiel.")
    ours = seconds(lambda: start_value(name))
    peer = "OpenSpiel's `value_iteration`" + ", `cyclic_game=True`" * cyclic
    return Row(f"`load` and `solve`, `{name}`", peer, ours, theirs["seconds"], "s", target)


def measure() -> list[Row]:
    """`cyclic_game` stops OpenSpiel from walking a state twice. Pig needs it, and it speeds up a tree too."""
    return [compare("tic_tac_toe", False, 3), compare("tic_tac_toe", True, None), compare("pig(winscore=20)", True, 3)]


if __name__ == "__main__":
    report(measure)
