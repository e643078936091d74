"""No order of an agent's public calls can break it. Under NUMBA_BOUNDSCHECK=1 a stray index would raise here."""

import copy
import pickle
from unittest import mock

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from sg_agents import LEARNERS, AgentError, Seat
from sg_agents.learners import state as stored
from sg_core.distributions import strategy_fault

NAMES = [name for name, learner in LEARNERS.items() if learner.sees != "model" and name != "random"]
seeds = st.integers(0, 2**16)


def new_agent(name, states, discount=0.9):
    seat = Seat(1, states, (2, 3), np.ones((states, 3), bool), discount, LEARNERS[name].games[0])
    return LEARNERS[name](seat, np.random.default_rng(0))


def random_steps(seat, seed, count):
    rng = np.random.default_rng(seed)
    states, following = rng.integers(seat.num_states, size=(2, count))
    actions = (seat.legal[states] * (1 + rng.random((count, 3)))).argmax(axis=1)
    joint = np.stack([rng.integers(2, size=count), actions], axis=1)
    return [states, actions, rng.normal(size=count), following, rng.random(count) < 0.1, joint]


class Calls(RuleBasedStateMachine):
    def __init__(self, name):
        super().__init__()
        self.name = name

    @initialize(states=st.sampled_from([1, 3, 30]), discount=st.sampled_from([0.0, 0.9, 1.0]))
    def build(self, states, discount):
        self.agent = new_agent(self.name, states, discount)

    @rule(seed=seeds)
    def act(self, seed):
        states = random_steps(self.agent.seat, seed, 20)[0]
        assert self.agent.seat.legal[states, self.agent.act_many(states)].all()

    @rule(seed=seeds, count=st.sampled_from([0, 1, 50, 3000]))
    def observe_actions_that_it_did_not_choose(self, seed, count):
        self.agent.observe_many(*random_steps(self.agent.seat, seed, count))

    @rule(seed=seeds)
    def lose_every_upkeep_to_ctrl_c(self, seed):
        steps = random_steps(self.agent.seat, seed, 1500)
        with mock.patch("sg_agents.learners.batches.keep_up"):
            self.agent.observe_many(*steps)

    @rule(seed=seeds, column=st.sampled_from([0, 1, 3]), value=st.sampled_from([-1, 10**6]))
    def give_bad_input(self, seed, column, value):
        steps, before = random_steps(self.agent.seat, seed, 3), copy.deepcopy(stored.arrays_of(self.agent))
        steps[column][2], steps[4][2] = value, False
        with pytest.raises(AgentError, match=str(value)):
            self.agent.observe_many(*steps)
        np.testing.assert_equal(stored.arrays_of(self.agent), before)

    @rule(more=st.sampled_from([0, 1, 40]), mask=st.integers(1, 7))
    def meet_new_states(self, more, mask):
        before = self.agent.policy()
        self.agent.grow(len(before) + more)
        np.testing.assert_allclose(self.agent.policy()[: len(before)], before)
        if more:
            self.agent.restrict(len(before), [mask >> bit & 1 for bit in range(3)])

    @rule()
    def be_pickled_and_restored(self):
        arrays = copy.deepcopy(stored.arrays_of(self.agent))
        self.agent = pickle.loads(pickle.dumps(self.agent))
        stored.restore(self.agent, arrays)

    @invariant()
    def reports_distributions(self):
        for table in (self.agent.policy(), self.agent.current_policy()):
            assert strategy_fault(table, self.agent.seat.legal) is None
        assert self.agent.values().shape == (self.agent.seat.num_states,)


@pytest.mark.parametrize("name", NAMES)
def test_any_order_of_calls(name):
    run_state_machine_as_test(lambda: Calls(name), settings=settings(max_examples=8, stateful_step_count=12))


@pytest.mark.parametrize("name", NAMES)
def test_many_steps_at_once_are_those_steps_one_by_one(name):
    first, second = new_agent(name, 5), new_agent(name, 5)
    steps = random_steps(first.seat, 0, 300)
    first.observe_many(np.eye(5)[steps[0]], *steps[1:])
    for step in zip(*steps, strict=True):
        second.observe(*step)
    assert first.act_many(steps[0]).tolist() == [second.act(state) for state in steps[0]]
    np.testing.assert_array_equal(first.policy(), second.policy())


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith("mfp")])
def test_states_and_masks_met_late_are_as_if_known_from_the_start(name):
    late, legal = new_agent(name, 2), np.array([[1, 1, 1], [1, 1, 1], [0, 1, 1], [0, 0, 1]], bool)
    early = LEARNERS[name](Seat(1, 4, (2, 3), legal, 0.9, late.seat.kind), np.random.default_rng(0))
    for agent in (early, late):
        agent.observe_many(*random_steps(new_agent(name, 2).seat, 0, 300))
    late.grow(4)
    for state in (2, 3):
        late.restrict(state, legal[state])
    for agent in (early, late):
        agent.observe_many(*random_steps(early.seat, 1, 300))
    np.testing.assert_equal(stored.arrays_of(late), stored.arrays_of(early))


@pytest.mark.parametrize(
    ("name", "path"), [("jal", "beliefs.strides"), ("friend-q", "joint_actions"), ("mfp-paper", "estimates.starts")]
)
def test_a_stored_index_that_is_out_of_range_is_refused(name, path):
    arrays = stored.arrays_of(new_agent(name, 3))
    with pytest.raises(AgentError, match="corrupt"):
        stored.restore(new_agent(name, 3), arrays | {path: np.asarray(arrays[path] + 1000)})


def test_a_zero_sum_seat_among_three_players_is_refused():
    with pytest.raises(AgentError, match="two players"):
        LEARNERS["minimax-q"](Seat(2, 1, (2, 2, 2), np.ones((1, 2), bool), 0.9, "zero-sum"), np.random.default_rng(0))
