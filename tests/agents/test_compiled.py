"""A user's class under `@compiled`. The same class without the decorator is the reference."""

import copy
import linecache
import os
import pickle
import subprocess
import sys
import textwrap

import cloudpickle
import numpy as np
import pytest
from reference import random_game

import sg_agents
import sg_env
from sg_agents import AgentError, CompileError
from sg_agents.runner import checkpoint
from sg_agents.runner.training import Training


def softmax(scores):
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


class Base:
    rate = 0.1

    def __init__(self, seat, rng, mode="soft", ceiling=None):
        self.seat, self.rng, self.mode, self.ceiling = seat, rng, mode, ceiling
        self.q, self.last = np.zeros(seat.legal.shape), np.zeros(seat.num_actions)
        self.steps, self.total, self.notes = 0, 0, []

    def observe(self, state, action, reward, next_state, terminated, joint_action):
        self.steps += 1
        self.q[state, action] += self.rate * (reward + self.future(next_state, terminated) - self.q[state, action])

    def future(self, state, terminated):
        return 0.0 if terminated else self.seat.discount * self.q[state].max()

    def policy(self):
        return self.seat.uniform()


class Plain(Base):
    """Allocates, replaces an array while an old name holds it, and adds fractions to what began as an int."""

    def act(self, state):
        before = self.last
        self.last = softmax(np.where(self.seat.legal[state], self.q[state] + self.rng.normal(), -np.inf))
        if (change := (self.last - before).max()) > 0:
            self.total += change
        if self.mode == "soft" and self.ceiling is None and self.rng.random() < 0.8:
            return self.rng.choice(len(self.last), p=self.last)
        return self.rng.choice(np.flatnonzero(self.last))

    def observe(self, state, action, reward, next_state, terminated, joint_action):
        super().observe(state, action, reward, next_state, terminated, joint_action)
        self.total += joint_action[1 - self.seat.index] + self.rng.integers(5) + next_state


@sg_agents.compiled
class Fast(Plain):
    pass


GAME = random_game(1, ends=True, masks=True)


def cell(body, method="act(self, state)", **scope):
    """A class as a notebook defines it, with its source in no file."""
    source = f"@sg_agents.compiled\nclass Mine(Base):\n    def {method}:\n        {body}\n"
    linecache.cache["<cell>"] = len(source), None, source.splitlines(keepends=True), "<cell>"
    scope |= {"sg_agents": sg_agents, "Base": Base, "np": np, "__name__": "__main__"}
    exec(compile(source, "<cell>", "exec"), scope)
    return scope["Mine"]


def first_seat(cls):
    return sg_agents.for_env(sg_env.parallel_env(GAME), cls)["player_0"]


def assert_same(agent, other):
    assert (agent.steps, agent.total) == (other.steps, pytest.approx(other.total))
    np.testing.assert_allclose([*agent.q.ravel(), *agent.last], [*other.q.ravel(), *other.last], atol=1e-12)


def test_both_loops_play_the_run_of_the_plain_class():
    plain = sg_agents.train(GAME, ["q", Plain], 500, noise=0.5).agents[1]
    run = Training(GAME, ["q", Fast], noise=0.5)
    run.advance(500)
    assert run.compiled
    assert_same(run.agents[1], plain)
    env = sg_env.parallel_env(GAME, noise=0.5)
    agents = sg_agents.for_env(env, ["q", Fast])
    sg_agents.run(env, agents, 500)
    assert_same(agents["player_1"], plain)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda run: pickle.loads(cloudpickle.dumps(run)), None])
def test_a_copy_or_a_checkpoint_plays_on_identically(clone):
    first, second = Training(GAME, ["q", Fast], noise=0.5), Training(GAME, ["q", Fast], noise=0.5)
    first.advance(200)
    if clone:
        second = clone(first)
    else:
        checkpoint.restore(second, copy.deepcopy(checkpoint.snapshot(first)))
    first.advance(400)
    second.advance(400)
    assert_same(first.agents[1], second.agents[1])


def test_python_may_change_an_attribute_between_steps():
    agent = first_seat(cell("return self.steps + len(self.q)"))
    assert agent.act(0) == 4
    agent.steps, agent.q = 10, np.zeros((7, 1))
    assert agent.act(0) == 17
    agent.q = np.zeros(30, np.int8)[::3]
    assert (agent.act(0), agent.steps) == (20, 10)


def test_an_edit_or_a_new_value_of_a_global_takes_effect():
    assert first_seat(cell("return 0")).act(0) == 0
    cls = cell("return helper()", helper=lambda: 1)
    assert first_seat(cls).act(0) == 1
    cls.act.__wrapped__.__globals__["helper"] = lambda: 2
    assert first_seat(cls).act(0) == 2


def test_the_loop_tells_the_joint_action_only_to_a_class_that_may_see_it():
    class Watcher(Base):
        def act(self, state):
            return 0

        def observe(self, state, action, reward, next_state, terminated, joint_action):
            self.steps += joint_action is not None

    told = [
        sg_agents.train("rps", sg_agents.compiled(Watcher), 5, hide_actions=hide).agents[0].steps for hide in (0, 1)
    ]
    Watcher.sees = "own"
    assert [*told, sg_agents.train("rps", Watcher, 5).agents[0].steps] == [5, 0, 0]


def test_a_bad_index_raises():
    with pytest.raises(IndexError, match="compiled code of Mine"):
        first_seat(cell("return int(self.q[state, 2])")).act(0)


def test_a_built_in_learner_that_a_users_code_calls_has_its_indices_checked():
    agent = first_seat(cell("return self.inner.act(state + self.steps)"))
    agent.inner = sg_agents.LEARNERS["fixed"](agent.seat, agent.rng, action=1)
    assert agent.act(int(GAME.legal[0][:, 1].argmax())) == 1
    agent.steps = 10**9
    with pytest.raises(IndexError):
        agent.act(0)


def test_a_plain_subclass_runs_in_python_and_its_overrides_count():
    class Myopic(cell("return int(self.future(state, False))")):
        def future(self, state, terminated):
            return 1.0

    assert first_seat(Myopic).act(0) == 1
    assert not Training(GAME, Myopic).compiled


def test_the_loop_refuses_an_action_out_of_range_or_illegal():
    cls, state = cell("return self.ceiling"), int(np.argwhere(~GAME.legal[0])[0, 0])
    for action in (-1, 2, 2**40, int(GAME.legal[0][state].argmin())):
        with pytest.raises(AgentError, match=f"as player_0 at step .* returned the action {action} in state"):
            sg_agents.train(GAME, [sg_agents.spec(cls, ceiling=action), "random"], 1000)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("self.notes.append(state)", "an array in place of a list"),
        ("self.ceiling = state", "began as None"),
        ("return self.q.max(axis=1)[0]", "without optional arguments"),
        ("return self.q.flat[state]", r"\.ravel\(\)"),
        ("self.seat.discount = 0.5", "a Seat cannot be changed"),
        ("return missing", "missing is not defined"),
    ],
)
def test_code_that_cannot_be_compiled_gets_its_line_and_advice(line, advice):
    with pytest.raises(CompileError, match=advice) as raised:
        first_seat(cell(line)).act(0)
    assert f"line 4: {line}" in str(raised.value)
    assert len(str(raised.value)) < 400


def test_a_class_from_a_notebook_runs_in_a_process_that_lacks_its_source(tmp_path):
    source = """
        import numpy as np, sg_agents
        class Base:
            def __init__(self, seat, rng):
                self.rng, self.steps = rng, 0
            def act(self, state):
                self.steps += 1
                return self.steps
        @sg_agents.compiled
        class Mine(Base):
            def act(self, state):
                return super().act(state) + 10
            def observe(self, state, action, reward, next_state, terminated, joint_action):
                pass
    """
    source, scope = textwrap.dedent(source), {"__name__": "__main__"}
    linecache.cache["<far>"] = len(source), None, source.splitlines(keepends=True), "<far>"
    exec(compile(source, "<far>", "exec"), scope)
    agent = scope["Mine"](first_seat("random").seat, np.random.default_rng(0))
    assert agent.act(0) == 11
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).act(0))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], input=cloudpickle.dumps(agent), env=environment)
    assert printed.split() == [b"12"]
    assert not list(tmp_path.rglob("*.nbc"))  # nothing of a user's is cached


def test_a_class_default_outlives_an_object_that_overrides_it():
    @sg_agents.compiled
    class Stubborn:
        note = 1

        def __init__(self, seat, rng):
            if seat.index == 0:
                self.note = 2

        def act(self, state):
            return 0

        def observe(self, state, action, reward, next_state, terminated, joint_action):
            pass

        def policy(self):
            return [[1, 0, 0]]

    first, second = sg_agents.for_env(sg_env.parallel_env("rps"), Stubborn).values()
    first.act(0)
    assert (first.note, second.note) == (2, 1)
