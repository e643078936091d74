import math

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from sg_env import GameError, load, solve
from sg_env.catalog.pricing import Market, profits, reference_prices


@pytest.mark.parametrize(("periods", "inspections"), [(1, 0), (2, 1), (3, 3), (6, 2), (20, 7)])
def test_inspection_has_dreshers_value(periods, inspections):
    value = -math.comb(periods - 1, inspections) / sum(math.comb(periods, used) for used in range(inspections + 1))
    assert solve(load("inspection", periods=periods, inspections=inspections)).from_start[0] == pytest.approx(value)


@pytest.mark.parametrize(
    ("players", "shares", "growth", "discount"), [(2, 24, 0.5, 0.9), (2, 40, 0.7, 0.95), (3, 12, 0.5, 0.9)]
)
def test_the_fish_war_has_levhari_and_mirmans_share(players, shares, growth, discount):
    game = load("fish-war", stocks=30, shares=shares, players=players, growth=growth, discount=discount)
    share = (1 - growth * discount) / (players * (1 - growth * discount) + growth * discount)
    for table in solve(game, symmetric=True).policy:
        assert table @ game.actions[0] == pytest.approx(share, abs=game.actions[0][0])


def test_a_race_of_one_stage_has_its_closed_form():
    game = load(
        "patent-race", stages=1, efforts=2, max_effort=1, prize=40, discount=0.8
    )  # an effort wins half the time
    assert game.rewards[0].tolist() == [[[0, 0], [0, 19]], [[19, 0], [14, 14]]]
    assert solve(game).from_start == pytest.approx((1 - 0.8) * 14 / (1 - 0.8 / 4))


def test_a_ladders_moves_and_prices_follow_its_rules():
    game = load("quality-ladder", levels=7, efforts=3, max_effort=2, efficiency=3, depreciation=0.2, cost=1, market=5)
    state = game.states.index((0, 3))
    moves = dict(zip(game.states, game.dense_transitions()[state, 1, 0], strict=True))
    expected = {(1, 3): 0.75 * 0.8, (0, 3): 0.25 * 0.8, (0, 2): 0.2}
    assert {target: chance for target, chance in moves.items() if chance} == pytest.approx(expected)

    def loss(price, firm):
        appeal = np.exp(np.array([0, 3]) - np.where(np.arange(2) == firm, price, prices))
        return -5 * (price - 1) * appeal[firm] / (1 + appeal.sum())

    prices = np.full(2, 2.0)
    for firm in [0, 1] * 10:
        prices[firm] = minimize_scalar(loss, bounds=(1, 9), args=(firm,), options={"xatol": 1e-8}).x
    assert game.rewards[state, 1, 0] == pytest.approx([-loss(prices[0], 0) - 1, -loss(prices[1], 1)], rel=1e-6)


@pytest.mark.parametrize("market", [Market(), Market(0, 1, -1, 0.5), Market(3, 100, 0, 0.1), Market(2, 1, 0, 1)])
def test_pricing_spans_the_nash_and_monopoly_prices_of_its_market(market):
    (nash, monopoly), game = reference_prices(2, market), load("pricing", prices=13, **market._asdict())
    assert [game.actions[0][1], game.actions[0][11]] == pytest.approx([nash, monopoly])
    steps = np.array([-1e-3, 0, 1e-3])
    assert profits(np.array([nash + steps, nash + 0 * steps]), market)[0].argmax() == 1
    assert profits(np.array([monopoly + steps] * 2), market)[0].argmax() == 1


@pytest.mark.parametrize(
    "spec",
    [
        "pricing:players=8,prices=9",
        "patent-race:stages=1e6",
        "quality-ladder:players=9",
        "fish-war:players=9",
        "alternating-prices:prices=1e5",
        "inspection:periods=1e9,inspections=1e5",
    ],
)
def test_a_game_past_the_limits_is_refused_before_it_is_built(spec):
    with pytest.raises(GameError, match="limit"):
        load(spec)
