import numpy as np
import pytest
from hypothesis import given
from reference import games, random_game
from scipy import stats

import sg_env
from sg_core import streams
from sg_env import GameError, Noise
from sg_env.noise import as_noise
from sg_env.sampling import draw_start, env_stream, make_sampler


def noise_draws(game, noise, copies=200_000):
    env = sg_env.vector_env(game, copies, noise=noise, observation="index")
    states, _ = env.reset(seed=0)
    actions = np.random.default_rng(0).integers(game.action_counts, size=(copies, game.num_players))
    return env.step(actions)[1] - game.rewards[states, *actions.T], (states, *actions.T)


def test_a_stream_is_wyrand():
    stream = streams.new_stream(np.random.SeedSequence(5))
    counter = int(stream[0])
    for _ in range(100):
        counter = (counter + 0x2D358DCCAA6C78A5) % 2**64
        high, low = divmod(counter * (counter ^ 0x8BB84B93962EACC9), 2**64)
        assert streams.bits(stream) == high ^ low


@given(games())
def test_alias_tables_hold_exactly_the_games_probabilities(game):
    sampler = make_sampler(game)
    rows = np.column_stack([game.transitions.toarray(), game.termination.ravel()])
    for row, expected in enumerate([*rows, np.append(game.initial, 0)]):
        columns, found = sampler.columns[sampler.starts[row] : sampler.starts[row + 1]], np.zeros(len(expected))
        np.add.at(found, columns["below"], columns["threshold"] / 2**64)
        np.add.at(found, columns["above"], 1 - columns["threshold"] / 2**64)
        np.testing.assert_allclose(found / len(columns), expected, atol=1e-14)


@pytest.mark.parametrize(
    ("noise", "distribution"),
    [
        (2.0, stats.norm(scale=2)),
        ("uniform:scale=2", stats.uniform(-np.sqrt(12), 2 * np.sqrt(12))),
        ("student-t:scale=2,degrees_of_freedom=3", stats.t(3, scale=2 / np.sqrt(3))),
    ],
)
def test_noise_follows_its_distribution_independently_for_each_player(noise, distribution):
    draws, _ = noise_draws(random_game(0), noise)
    assert (distribution.mean(), distribution.std()) == pytest.approx((0, 2))
    assert stats.kstest(draws.ravel(), distribution.cdf).pvalue > 0.001
    assert abs(stats.spearmanr(draws).statistic) < 0.01


def test_gaussian_noise_has_the_right_tails():
    sizes = np.abs(noise_draws(random_game(0), 1.0, copies=10**6)[0].ravel())
    edges = [0, 0.1, 0.2, 1, 2, 3, 3.5, 3.7, 4, 4.3, np.inf]
    assert (
        stats.chisquare(np.histogram(sizes, edges)[0], 2 * len(sizes) * np.diff(stats.norm.cdf(edges))).pvalue > 0.001
    )


@pytest.mark.parametrize("shape", [(2,), (4, 2, 3), (4, 2, 3, 2)])
def test_two_point_noise_has_the_scale_of_its_player_or_cell(shape):
    game, scale = random_game(0), np.random.default_rng(1).uniform(0.5, 2, shape)
    draws, cells = noise_draws(game, Noise(scale, "two-point"))
    expected = np.broadcast_to(scale[..., None] if len(shape) == 3 else scale, game.rewards.shape)[cells]
    np.testing.assert_allclose(np.abs(draws), expected)
    assert abs(np.sign(draws).mean()) < 0.01


@pytest.mark.parametrize(("sharing", "sign"), [("common", 1), ("zero-sum", -1)])
def test_shared_noise_is_one_draw(sharing, sign):
    draws, _ = noise_draws(random_game(0), Noise(0.5, sharing=sharing), copies=5000)
    np.testing.assert_allclose(draws[:, 1], sign * draws[:, 0], atol=1e-15)
    assert draws.std() == pytest.approx(0.5, rel=0.05)


@pytest.mark.parametrize(
    ("noise", "message"),
    [
        (-1, "at least 0"),
        (np.nan, "finite"),
        ("student-t:degrees_of_freedom=2", "more than 2 degrees"),
        ("gausian:scale=1", "Did you mean 'gaussian'"),
        ("uniform:scal=1", "Did you mean 'scale'"),
        (Noise([1, 2]), r"shape \(2,\)"),
        (Noise(1, sharing="zero-sum"), "two players"),
        (Noise([1, 2, 3], sharing="common"), "same scale"),
    ],
)
def test_bad_noise_is_refused(noise, message):
    with pytest.raises(GameError, match=message):
        make_sampler(random_game(0, actions=(2, 2, 2)), noise)


@pytest.mark.parametrize(
    "text", ["0.5", "uniform:scale=0.1", "student-t:scale=2.0,sharing=common,degrees_of_freedom=3"]
)
def test_noise_is_written_as_it_is_read(text):
    assert str(as_noise(text)) == text


def test_starts_anywhere_are_uniform_over_the_reachable_states():
    game = sg_env.StochasticGame(np.zeros((4, 1, 1)), np.eye(4)[[2, 0, 3, 3], None], 0.9, initial=[1, 0, 0, 0])
    assert game.reachable.tolist() == [True, False, True, True]
    for starts, expected in (("anywhere", [1 / 3, 0, 1 / 3, 1 / 3]), ("initial", [1, 0, 0, 0])):
        sampler, stream = make_sampler(game, 0.0, starts), env_stream(0)
        drawn = np.bincount([draw_start(sampler, stream) for _ in range(3000)], minlength=4)
        np.testing.assert_allclose(drawn / 3000, expected, rtol=0.1)
