import runpy
from pathlib import Path

import pytest

import sg_agents
import sg_env

EXAMPLES = Path(__file__).parents[2] / "scripts" / "examples"


def test_a_soccer_match_is_even_between_equilibrium_players_and_a_rout_against_random_play():
    match, game = runpy.run_path(str(EXAMPLES / "soccer_tournament.py"))["match"], sg_env.load("soccer:restart=false")
    assert (game.termination == abs(game.rewards[..., 0])).all()  # it ends exactly at a goal
    perfect = sg_agents.spec("fixed", policy=sg_env.solve(game).policy)
    for rival, share in ((perfect, 0.5), ("random", 0.99)):
        won, lost = match(game, perfect, rival, seed=0)
        assert won / (won + lost) == pytest.approx(share, abs=0.025)
