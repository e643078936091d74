import re
import runpy
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import supersuit
import torch
from gymnasium import spaces
from outside_envs import Pennies
from packaging.version import Version
from reference import random_game
from sb3_contrib import MaskablePPO
from torchrl.envs import PettingZooWrapper, check_env_specs

import sg_agents
import sg_env

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "scripts" / "examples"
NAMES = ["sb3_ppo", "torchrl_ppo", "rllib_ppo", "own_loop"]
pytestmark = pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested", "ignore::DeprecationWarning")


def example(name, run_name=None):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name=run_name)


def printed_gaps(capsys):
    return [float(gap) for gap in re.findall(r"Nash gap (?:before|after): (\S+)", capsys.readouterr().out)]


@pytest.mark.parametrize("package", ["gymnasium", "pettingzoo"])
def test_the_lowest_supported_version_is_the_one_under_test(package):
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (lowest,) = (line.removeprefix(f"{package}>=") for line in dependencies if line.startswith(package))
    assert Version(version(package)) == Version(lowest)


@pytest.mark.parametrize("name", NAMES)
def test_each_example_lowers_the_gap(name, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name])
    example(name, "__main__")
    before, after = printed_gaps(capsys)
    assert after < before / 2


@pytest.mark.parametrize("name", NAMES)
def test_each_example_takes_masks_endings_and_three_unequal_players(name, capsys):
    game = random_game(0, actions=(2, 3, 2), kind="team", ends=True, masks=True)
    example(name)["main"](game, steps=4000)
    before, after = printed_gaps(capsys)
    assert after < before


@pytest.mark.parametrize(("termination", "value"), [(0.0, 10.0), (1.0, 1.0)])
def test_sb3_tells_truncation_from_termination(termination, value):
    """A reward of 1 at discount 0.9 is worth 10 for ever, and under 3 if a cut after 3 steps is taken for the end."""
    ends = np.full((1, 2, 2), termination)
    game = sg_env.StochasticGame(np.ones((1, 2, 2, 2)), 1 - ends[..., None], 0.9, termination=ends)
    model = example("sb3_ppo")["make_model"](sg_env.parallel_env(game, max_cycles=3), seed=0)
    model.learn(25_000 if value > 1 else 4000)
    learned = model.policy.predict_values(torch.tensor([[1.0, 1, 0], [1, 0, 1]]))
    assert learned.flatten().tolist() == pytest.approx([value] * 2, rel=0.05)


@pytest.mark.parametrize("same_info_keys", [False, True])
def test_torchrl_sees_the_masks_and_on_request_the_infos(same_info_keys):
    game = random_game(0, masks=True, ends=True)
    env = PettingZooWrapper(sg_env.parallel_env(game, pad_actions=True, same_info_keys=same_info_keys), seed=0)
    check_env_specs(env)
    played = env.rollout(30, break_when_any_done=False)
    states = played["player", "observation"][:, 0].argmax(-1)
    assert played["player", "action_mask"][:, 1].tolist() == game.legal[1][states].tolist()
    assert ("info" in played["next", "player"]) == same_info_keys


def test_maskable_ppo_plays_only_legal_actions_and_learns():
    game = random_game(0, actions=(3,), kind="team", masks=True)
    env = sg_env.gym_env(game, strict=True, max_cycles=50)
    model = MaskablePPO("MlpPolicy", env, 3e-3, n_steps=256, n_epochs=4, gamma=game.discount, seed=0).learn(3000)

    def probabilities(observations):
        return model.policy.get_distribution(torch.as_tensor(observations)).distribution.probs.detach().numpy()

    learned = sg_env.policy_table(env, probabilities, masked="renormalise")
    assert sg_env.nash_gap(game, [learned]).worst < sg_env.nash_gap(game, sg_env.uniform_policy(game)).worst / 2


def test_supersuits_copies_of_a_seeded_env_draw_their_own_noise():
    env = sg_env.parallel_env("rps", noise=1.0, max_cycles=1, same_info_keys=True)
    env.reset(seed=0)
    copies = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 4)
    copies.reset()
    _, rewards, _, _, infos = copies.step(np.zeros(8, int))
    assert len(set(rewards)) == 8
    assert all(info["TimeLimit.truncated"] for info in infos)


@pytest.mark.parametrize(
    "wrap",
    [
        supersuit.agent_indicator_v0,
        lambda env: supersuit.frame_stack_v1(env, 2),
        lambda env: supersuit.dtype_v0(supersuit.flatten_v0(env), np.float64),
        lambda env: supersuit.pad_action_space_v0(supersuit.pad_observations_v0(env)),
        lambda env: supersuit.clip_reward_v0(supersuit.frame_skip_v0(env, 2)),
        lambda env: supersuit.sticky_actions_v0(env, 0.05),
    ],
)
def test_agents_learn_under_supersuits_wrappers(wrap):
    paid = np.array([[0, 0, 0], [0, 0, 1]])
    ours = sg_env.parallel_env(sg_env.repeated_game(paid, paid), max_cycles=16, pad_actions=True)
    theirs = Pennies(spaces.Box(0, 2, (1,), np.int8), lambda seen: np.array([seen], np.int8))
    for env, line_up in ((ours, "mfp"), (theirs, ["mfp", "fixed"])):
        agents = sg_agents.for_env(env := wrap(env), line_up, discount=0.5)
        sg_agents.run(env, agents, 2000)
        assert sg_agents.run(env, agents, 200).mean_rewards[0] > 0.8


def test_mfp_stops_losing_at_pettingzoos_tic_tac_toe(capsys):
    example("tictactoe")["main"](rounds=10)
    assert capsys.readouterr().out.endswith("lost 0\n")


def test_the_snippets_in_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```py(?:thon)?\n(.*?)^```", (ROOT / "docs" / "frameworks.md").read_text(), re.S | re.M)
    assert len(blocks) >= 4
    exec("\n".join(blocks), {})
