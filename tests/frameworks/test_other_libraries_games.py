"""Games from OpenSpiel and QuantEcon, against their own solvers."""

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms.value_iteration import value_iteration
from open_spiel.python.games import tic_tac_toe
from quantecon.markov import DiscreteDP
from scipy import sparse

import sg_env
from sg_env import GameError


def plain_values(game):
    return sg_env.solve(game).values[0] / (1 - game.discount or 1)


def test_both_forms_of_a_discrete_dp():
    product = DiscreteDP([[5, 10], [-1, -np.inf]], [[[0.5, 0.5], [0, 1]], [[0, 1], [0, 0]]], 0.95)
    pairs = DiscreteDP([5, 10, -1], sparse.csr_matrix([[0.5, 0.5], [0, 1], [0, 1]]), 0.95, [0, 0, 1], [0, 1, 0])
    assert sg_env.load(product).fingerprint == sg_env.load(pairs).fingerprint
    assert plain_values(sg_env.load(pairs)) == pytest.approx([-60 / 7, -20])
    assert sg_env.load(pairs, discount=0.5).discount == 0.5


@pytest.mark.parametrize(
    ("name", "discount"), [("nim(pile_sizes=1;2;4)", None), ("pig(winscore=6)", 1 - 1e-9), ("catch(rows=3)", None)]
)
def test_values_are_those_of_open_spiels_value_iteration(name, discount):
    theirs = value_iteration(pyspiel.load_game(name), -1, 1e-9, cyclic_game=True)
    game = sg_env.load(pyspiel.load_game(name), discount=discount)
    assert plain_values(game) == pytest.approx([theirs[text] for _, text in game.states], abs=1e-5)


def test_open_spiel_by_name():
    game = sg_env.load("openspiel/matrix_rps")
    assert (game.discount, game.action_labels[0]) == (1, ("Rock", "Paper", "Scissors"))
    assert (game.rewards == sg_env.load("rps").rewards).all()
    pig = sg_env.load("openspiel/pig(winscore=4)")
    assert (pig.discount, pig.fingerprint) == (0.99, sg_env.load("openspiel/pig:winscore=4").fingerprint)
    assert sg_env.load("openspiel/pig(winscore=4,horizon=5)").discount == 1
    for name, message in {"kuhn_poker": "hidden information", "pigg": "mean 'pig'", "pig:wins=3": "wins"}.items():
        with pytest.raises(GameError, match=message):
            sg_env.load(f"openspiel/{name}")


def test_open_spiel_states_that_print_alike_but_differ_stay_apart():

    class Blind(tic_tac_toe.TicTacToeState):
        def _legal_actions(self, player):
            return super()._legal_actions(player)[:2]

        def __str__(self):
            return ""

    class Game(tic_tac_toe.TicTacToeGame):
        def new_initial_state(self):
            return Blind(self)

    def minimax(node):
        best = min if node.current_player() else max
        return node.returns()[0] if node.is_terminal() else best(minimax(node.child(a)) for a in node.legal_actions())

    game = sg_env.load(theirs := Game())
    assert isinstance(theirs, pyspiel.Game) and game.num_states > 100
    assert plain_values(game)[0] == pytest.approx(minimax(theirs.new_initial_state()))


def test_open_spiel_reads_a_saved_nfg(tmp_path):
    game = sg_env.load("rps").replace(action_labels=[["a,b;", '"[%20]', "é"], ["", "1", "x y"]], name="a [b]")
    sg_env.save(game, tmp_path / "game.nfg")
    theirs = pyspiel.load_nfg_game((tmp_path / "game.nfg").read_text("utf-8"))
    assert theirs.row_utilities().tolist() == game.rewards[0, ..., 0].tolist()
