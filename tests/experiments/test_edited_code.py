import pytest

import sg_agents
from sg_agents.experiments.code_digest import code_digest
from sg_core.errors import InputError

CELL = '''
import argparse, dataclasses
import numpy as np
import own_agents
import pandas as pd

RATE, TABLE, CALLS = 0.1, {"scale": np.ones(2)}, []
append = "a global that shares only its name with an attribute"

@dataclasses.dataclass(slots=True)
class Sizes:
    width: int

OPTIONS, SIZES, PRIOR = argparse.Namespace(decay=0.75, resume=False), Sizes(64), pd.Series([8.0])

def helper(x):
    return x + 1 + decay_of(OPTIONS) * SIZES.width * PRIOR[0]

def decay_of(options):
    return options.decay

class Base(own_agents.Uniform):
    bonus = 2

    @staticmethod
    def shaped(reward):
        return [each * 3 for each in (reward,)]

class Mine(Base):
    def observe(self, *step, weight=4):
        """Learns."""
        CALLS.append(helper(RATE) * TABLE["scale"][0] * self.bonus * weight)  # a comment

def metric(run):
    return 5
'''


def run_cell(text):
    exec(text, names := {"__name__": "__main__"})
    return names


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("0.1", "0.2", True),
        ("np.ones", "np.zeros", True),
        ("x + 1", "x - 1", True),
        ("bonus = 2", "bonus = 3", True),
        ("each * 3", "each * 4", True),
        ("weight=4", "weight=5", True),
        ("own_agents.Uniform", "own_agents.IgnoresMasks", True),
        ("0.75", "0.5", True),
        ("64", "32", True),
        ("8.0", "9.0", True),
        ("resume=False", "resume=True", False),
        ("a global", "one global", False),
        ("# a comment", "\n\n", False),
        ("Learns.", "Really learns.", False),
        ("return 5", "return 6", False),
    ],
)
def test_an_edit_counts_if_the_agent_can_reach_it(old, new, differs):
    before, after = (code_digest([run_cell(text)["Mine"]]) for text in (CELL, CELL.replace(old, new)))
    assert (before != after) == differs


def test_old_results_come_back_only_for_the_same_code(tmp_path):
    def compare(cell):
        options = {"metrics": {"m": cell["metric"]}, "out": tmp_path, "resume": True}
        return sg_agents.compare("rps", [cell["Mine"]], 10, 1, **options)

    first = compare(cell := run_cell(CELL))
    assert compare(cell).equals(first)  # although CALLS has grown
    assert compare(run_cell(CELL)).equals(first)
    for old, new, name in [("0.1", "0.2", "Mine"), ("return 5", "return 6", "the metric m")]:
        with pytest.raises(InputError, match=f"behind {name} was edited"):
            compare(run_cell(CELL.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("run in {(0, 1), (1, 0)}", "run in {(0, 1), (1, 1)}"),
        ("run in ((0, 1), (2,))", "run in ((0,), (1, 2))"),
    ],
)
def test_an_edit_within_nested_data_counts(old, new):
    first, again, edited = (code_digest([run_cell(f"f = lambda run: {text}")["f"]]) for text in (old, old, new))
    assert first == again != edited
