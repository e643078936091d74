"""version-1.npz holds a version-1 checkpoint of each learner at step 2,000, with its policy then and 500 steps on."""

from pathlib import Path

import numpy as np
import pytest

import sg_env
from sg_agents import LEARNERS
from sg_agents.learners.parts.smooth import SmoothLearner
from sg_agents.runner import checkpoint
from sg_agents.runner.training import Training

STORED = np.load(Path(__file__).with_name("version-1.npz"))
CHANGED = ("mfp", "mfp-blind", "decentralized-q")


@pytest.mark.parametrize("name", sorted({key.partition("/")[0] for key in STORED}))
def test_a_learner_goes_on_with_what_it_had_learned(name):
    arrays = {key.partition("/")[2]: STORED[key] for key in STORED if key.startswith(f"{name}/")}
    run = Training(
        sg_env.load(f"garnet:states=3,actions=2,branching=2,kind={LEARNERS[name].games[0]}"), name, noise=0.5
    )
    checkpoint.restore(run, arrays)
    reported = SmoothLearner.average_policy if name in ("mfp", "mfp-blind") else LEARNERS[name].policy  # x, then
    np.testing.assert_allclose([reported(agent) for agent in run.agents], arrays["policy"], atol=1e-12)
    values = [agent.values() for agent in run.agents]
    np.testing.assert_allclose(values, arrays["values"], atol=0.02 if name in CHANGED else 1e-12)
    run.advance(2500)
    np.testing.assert_allclose(run.result().policy, arrays["later_policy"], atol=0.3 if name in CHANGED else 1e-9)
