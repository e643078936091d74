import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import against_others, entropy, games, others_entropy, random_game
from scipy import stats
from scipy.special import softmax

import sg_agents
import sg_env


class PrintedMfp:
    """Appendix B.3 in dense NumPy, for one player. With `known`, it is SFP."""

    def __init__(self, game, player, temperature, beta, known):
        self.game, self.player, self.beta, self.known = game, player, beta, known
        self.eps, states = temperature * (1 - game.discount), game.num_states
        self.x = [np.full(mask.shape, 1 / mask.shape[1]) for mask in game.legal]
        self.x[player] = sg_env.uniform_policy(game)[player]
        self.u, self.n, self.counts = np.zeros(states), 0, np.zeros(game.shape)
        self.r = game.rewards[..., player] if known else np.zeros(game.shape)
        self.p = game.dense_transitions() if known else np.full((*game.shape, states), 1 / states)

    def f(self):
        d = self.game.discount
        return against_others(self.game, self.x, self.player, (1 - d) * self.r + d * self.p @ self.u)

    def sbr(self, state):
        return softmax(np.where(self.game.legal[self.player], self.f(), -np.inf)[state] / self.eps)

    def update(self, state, joint, reward, following):
        own, cell = self.x[self.player], (state, *joint)
        h = entropy(own) + others_entropy(self.game, self.x, self.player)
        self.u = self.u + min(1, self.beta / (self.n + 1)) * ((self.f() * own).sum(axis=1) + self.eps * h - self.u)
        self.n += 1
        self.counts[cell] += 1
        for x, action in zip(self.x, joint, strict=True):
            x[state] += (np.eye(x.shape[1])[action] - x[state]) / self.counts[state].sum()
        if not self.known:
            self.r[cell] += (reward - self.r[cell]) / self.counts[cell]
            self.p[cell] += ((np.arange(len(self.u)) == following) - self.p[cell]) / self.counts[cell]


@settings(max_examples=20)
@given(games(), st.sampled_from(["mfp-paper", "sfp"]), st.sampled_from([0.5, 20]))
def test_the_paper_learners_follow_the_printed_equations_step_for_step(game, name, beta):
    env = sg_env.parallel_env(game, noise=0.5, max_cycles=9, observation="index")
    agents = sg_agents.for_env(env, f"{name}:temperature=0.4,beta={beta}")
    printed = [PrintedMfp(game, player, 0.4, beta, name == "sfp") for player in range(game.num_players)]
    env.reset(seed=0)
    for _ in range(40):
        state = env.state_index
        actions = {player: agent.act(state) for player, agent in agents.items()}
        _, rewards, ended, _, _ = env.step(actions)
        joint = list(actions.values())
        for (player, agent), plain in zip(agents.items(), printed, strict=True):
            np.testing.assert_allclose(agent.current_policy()[state], plain.sbr(state), atol=1e-10)
            agent.observe(state, actions[player], rewards[player], env.state_index, ended[player], joint)
            plain.update(state, joint, rewards[player], None if ended[player] else env.state_index)
            np.testing.assert_allclose(agent.values(), plain.u, atol=1e-12)
            np.testing.assert_allclose(agent.policy(), plain.x[plain.player], atol=1e-12)
        if not env.agents:
            env.reset()


def test_actions_are_drawn_with_the_chances_of_the_strategy():
    strategy = np.array([[0.0, 0.2, 0.0, 0.5, 0.3, 0.0]])
    agent = sg_agents.for_env(
        sg_env.parallel_env("garnet:states=1,players=1,actions=6"), sg_agents.spec("fixed", policy=strategy)
    )
    counts = np.bincount([agent["player_0"].act(0) for _ in range(20_000)], minlength=6)
    assert counts[[0, 2, 5]].sum() == 0
    assert stats.chisquare(counts[[1, 3, 4]], [4000, 10_000, 6000]).pvalue > 0.001


@pytest.mark.parametrize(
    ("agent", "game", "median"),
    [
        ("mfp", "garnet:kind=zero-sum", 0.004),
        ("mfp", "garnet:kind=team", 0.002),
        ("mfp", "garnet:kind=zero-sum,discount=0.999", 0.006),
        ("mfp", "garnet:players=3", 0.006),
        ("mfp", "garnet:players=1,actions=6", 0.002),
        ("mfp-blind", "garnet:kind=zero-sum", 0.008),
        ("mfp-blind", "garnet:kind=team", 0.008),
        ("minimax-q", "garnet:kind=zero-sum", 0.006),
        ("decentralized-q", "garnet:kind=zero-sum", 0.1),
        ("friend-q", "garnet:kind=team", 0.02),
        ("q", "garnet:kind=team", 0.02),
    ],
)
def test_defaults_reach_their_gap_on_the_standard_suite(agent, game, median):
    runs = [sg_agents.train(f"{game},seed={seed}", agent, 10**6, seed, 0.5, evaluate_at=[]) for seed in range(9)]
    assert np.median([run.nash_gap for run in runs]) <= median


@pytest.mark.parametrize("seed", [193, 206, 292, 343])
def test_bad_luck_in_a_rare_state_buries_no_action(seed):
    assert sg_agents.train(f"garnet:kind=team,seed={seed}", "mfp", 10**6, seed, 0.5, evaluate_at=[]).nash_gap < 0.01


@pytest.mark.parametrize("regulariser", ["entropy", "tsallis"])
@pytest.mark.parametrize("name", ["mfp", "mfp-paper", "sfp"])
def test_a_given_temperature_leads_to_the_regularised_equilibrium(name, regulariser):
    game = random_game(5, kind="zero-sum", ends=True, masks=True)
    run = sg_agents.train(game, f"{name}:temperature=0.3,regulariser={regulariser}", 200_000, noise=0.3)
    exact = sg_env.solve(game, 0.3, regulariser)
    np.testing.assert_allclose(np.hstack(run.policy), np.hstack(exact.policy), atol=0.04)
    np.testing.assert_allclose(run.values, exact.values, atol=0.005)
    assert max(run.latest[name] for name in ("regularised_gap", "duality_gap", "value_residual")) < 0.002


def test_model_errors_are_those_of_the_samples_seen():
    game = random_game(0, states=3, actions=(2, 3, 2))
    agent = sg_agents.for_env(sg_env.parallel_env(game))["player_1"]
    for reward, following in ((1.0, 0), (2.0, 2), (6.0, 2)):
        agent.observe(1, 2, reward, following, False, [1, 2, 0])
    transition_error = np.abs(game.dense_transitions()[1, 1, 2, 0] - [1 / 3, 0, 2 / 3]).max()
    assert sg_agents.model_errors(game, agent) == pytest.approx((3 - game.rewards[1, 1, 2, 0, 1], transition_error))


@pytest.mark.parametrize("noise", [0, 0.5])
def test_players_do_not_fall_into_step_in_the_big_match(noise):
    run = sg_agents.train("big-match:discount=0.9", "mfp", 10**7, noise=noise)
    assert run.nash_gap < 0.01
    assert run.policy[0][0, 0] == pytest.approx(0.1 / 1.1, abs=0.01)


@pytest.mark.parametrize(("game", "optimum", "loss"), [("FrozenLake-v1", 0.542026, 0.05), ("Taxi-v4", 6.327464, 0.6)])
@pytest.mark.parametrize("name", ["mfp", "mfp-blind"])
def test_games_that_end_are_learned(name, game, optimum, loss):
    assert sg_agents.train(game, name, 10**7).latest["value_0"] / 0.01 > optimum - loss


@pytest.mark.parametrize("name", ["mfp", "mfp-blind"])
@pytest.mark.parametrize("cost", [0.0, 1.0])
def test_a_far_goal_is_found_while_all_rewards_are_equal(name, cost):
    def rules(state, joint):
        if joint[0] != state % 2:
            return [(1.0, 0, [-cost])]
        return [(1.0, sg_env.END, [1 - 2 * cost])] if state == 13 else [(1.0, state + 1, [-cost])]

    run = sg_agents.train(sg_env.from_rules(rules, 0, [range(2)], 0.95), name, 10**6)
    assert run.nash_gap_from_start < 0.05 * run.uniform_gap.from_start


@pytest.mark.parametrize("noise", [0, 0.5])
def test_blind_players_do_not_drift_into_cooperation_in_the_prisoners_dilemma(noise):
    history = sg_agents.train("prisoners-dilemma", "mfp-blind", 10**7, 1, noise).history
    assert history.query("step >= 1e5")["nash_gap"].max() < 0.01


@pytest.mark.parametrize(
    ("length", "discount", "advance"), [(4, 0.9, 1.0), (6, 0.9, 1.0), (10, 0.99, 1.0), (6, 0.99, 0.6)]
)
def test_a_small_reward_nearby_does_not_hide_a_large_one_further_off(length, discount, advance):
    def rules(state, joint):
        if joint == ("back",):
            return [(1.0, 0, [0.01 * (state == 0)])]
        paid = [float(state == length - 1)]
        return [(advance, min(state + 1, length - 1), paid), (1 - advance, max(state - 1, 0), paid)]

    game = sg_env.from_rules(rules, 0, [["back", "on"]], discount)
    runs = [sg_agents.train(game, "mfp", 10**6, seed, evaluate_at=[]) for seed in range(5)]
    assert max(run.nash_gap_from_start for run in runs) < 0.1 * runs[0].uniform_gap.from_start
