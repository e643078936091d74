"""`mfp` and `mfp-blind` from checkpoints of format version 1."""

from typing import Any

from sg_agents.learners.parts.planning import PlanningLearner
from sg_agents.learners.state import Arrays
from sg_agents.learners.version_1 import migrated, model_of, play_of


@migrated.register
def _planning(learner: PlanningLearner, old: Arrays) -> dict[str, Any]:
    gauges = old["planner.gauges"][0]
    numbers = {name.replace("origin", "reward_origin"): gauges[name] for name in gauges.dtype.names}
    own = {name: old[name] for name in ("lagging", "squared_weights") if len(old.get(name, ()))}
    values = {"state_values": old["planner.values"], "planned_visits": old["planner.planned_visits"]}
    return play_of("planner.", old) | model_of("planner.", old) | numbers | own | values
