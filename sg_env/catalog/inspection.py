"""An inspector with too few inspections."""

from sg_core.errors import real_number, whole_number
from sg_env.game import StochasticGame
from sg_env.limits import GameError, check_size
from sg_env.rules import END, Outcome, from_rules

_ACTIONS = ("wait", "inspect"), ("comply", "violate")


def inspection(periods: int = 6, inspections: int = 2, penalty: float = 1.0, discount: float = 1.0) -> StochasticGame:
    """An inspector has fewer inspections than periods in which to catch one violation (after Dresher 1962).

    A violation ends the game. It wins the violator 1 from the inspector, or loses it the penalty if it is inspected.
    A state is the periods and the inspections that are left.
    """
    periods = whole_number("periods", periods, 1, GameError)
    inspections = min(whole_number("inspections", inspections, 0, GameError), periods)
    check_size((periods - inspections + 1) * (inspections + 1), [2, 2])
    penalty = real_number("penalty", penalty, error=GameError)

    def rules(state: tuple[int, int], played: tuple[str, ...]) -> list[Outcome]:
        inspected = played[0] == "inspect"
        if played[1] == "violate":
            return [(1.0, END, (penalty, -penalty) if inspected else (-1, 1))]
        return [(1.0, (state[0] - 1, state[1] - inspected) if state[0] > 1 else END, (0, 0))]

    return from_rules(
        rules,
        (periods, inspections),
        _ACTIONS,
        discount,
        legal=lambda state, player: _ACTIONS[player] if player or state[1] else ["wait"],
        player_labels=["inspector", "violator"],
        name="inspection",
    )
