"""The checks that PettingZoo and Gymnasium ship, on every catalog game."""

import functools
from types import SimpleNamespace

import gymnasium
import pettingzoo
import pettingzoo.test as checks
import pytest
from gymnasium.utils.env_checker import check_env
from reference import random_game

import sg_env
from sg_core import specs
from sg_env.catalog import CATALOG

load = functools.cache(sg_env.load)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo.test")


def check_with_pettingzoo(game, **options):
    parallel, aec = (functools.partial(make, game, **options) for make in (sg_env.parallel_env, sg_env.env))
    checks.api_test(aec(), 30)
    checks.parallel_api_test(parallel(), 30)
    checks.seed_test(aec, 30)
    checks.parallel_seed_test(parallel)
    checks.state_test(aec(), parallel())
    checks.render_test(aec)
    if not game.can_end:  # it assumes that unseeded random play lasts four steps
        checks.max_cycles_test(SimpleNamespace(parallel_env=parallel, env=aec))


@pytest.mark.parametrize("name", CATALOG)
def test_pettingzoo_accepts_the_catalog(name):
    check_with_pettingzoo(load(name))


@pytest.mark.parametrize(
    "options",
    [{}, {"observation": "index", "noise": 0.5}, {"pad_actions": True, "same_info_keys": True, "hide_actions": True}],
)
def test_pettingzoo_and_gymnasium_accept_masks_and_endings(options):
    game = random_game(0, ends=True, masks=True)
    check_with_pettingzoo(game, **options)
    check_env(sg_env.gym_env(game, seat=1, **options), skip_render_check=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CATALOG)
def test_the_catalog_is_registered(name):
    env_id = f"sgplay/{name}-v0"
    for kind in ("parallel", "aec"):
        assert pettingzoo.spec(kind, env_id).kwargs == {"game": name}
    assert gymnasium.spec(env_id).kwargs == {"game": name}
    check_env(gymnasium.make(env_id, game=load(name), noise=0.1).unwrapped, skip_render_check=name != "soccer")


def test_no_game_parameter_has_the_name_of_an_option():
    parameters = {name for game in CATALOG.values() for name in specs.defaults(game)}
    for make in (sg_env.vector_env, sg_env.gym_env):
        assert not parameters & specs.defaults(make).keys()


@pytest.mark.parametrize("make", [sg_env.env, sg_env.gym_env, sg_env.vector_env])
def test_every_env_spells_out_the_same_options(make):
    assert specs.defaults(sg_env.parallel_env).items() <= specs.defaults(make).items()


@pytest.mark.parametrize(
    ("options", "length"),
    [
        ({}, 1000),
        ({"max_episode_steps": 1500}, 1500),
        ({"max_episode_steps": 5}, 5),
        ({"max_cycles": 1500}, 1500),
        ({"max_cycles": 5, "max_episode_steps": 9}, 5),
    ],
)
def test_make_obeys_either_limit_on_an_episode(options, length):
    made = gymnasium.make("sgplay/rps-v0", **options)
    for env in (made, gymnasium.make(made.spec)):
        env.reset(seed=0)
        assert [env.step(0)[3] for _ in range(length)] == [False] * (length - 1) + [True]


def test_make_passes_on_options_and_game_parameters():
    for kind, base in (("parallel", pettingzoo.ParallelEnv), ("aec", pettingzoo.AECEnv)):
        env = pettingzoo.make(kind, "sgplay/garnet-v0", states=7, max_cycles=3, observation="index")
        assert isinstance(env, base)
        assert (env.max_cycles, env.observation_space("player_0").n) == (3, 7)
    env = gymnasium.make("sgplay/garnet-v0", states=7, seat=1, render_mode="rgb_array_list")
    env.reset(seed=0)
    env.step(0)
    assert (env.unwrapped.seat, env.observation_space.shape, len(env.render())) == (1, (7,), 2)
