"""What an experiment may do in a folder that already holds something. A refusal destroys nothing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sg_agents.experiments.folder import OURS, Folder
from sg_agents.experiments.plan import Experiment, Job, code_digests, game_entry, plan
from sg_agents.experiments.settings import difference
from sg_core.errors import InputError
from sg_env.restarts import USUAL_INTERVAL


def plan_for(arguments: Mapping[str, Any], folder: Folder | None, resume: bool) -> Experiment:
    """The experiment of `plan`'s arguments. One that is resumed keeps what the defaults were when it began."""
    if resume and folder is None:
        raise InputError("--resume needs --out, the folder to go on in.")
    if not (resume and folder and folder.holds_settings()):
        return plan(**arguments)
    stored, options, steps = folder.read_settings(), arguments["options"], arguments.get("steps")
    if options.max_cycles == "auto" and stored["max_cycles"] == USUAL_INTERVAL:
        options = replace(options, max_cycles=USUAL_INTERVAL)
    experiment = plan(**{**arguments, "options": options, "steps": stored["steps"] if steps is None else steps})
    for number, entry in enumerate(experiment.games):
        if entry.outcomes and stored["outcomes"] is None and folder.holds_runs():  # begun on its mean rewards
            means = game_entry(entry.load().replace(outcomes=None))
            experiment.games[number] = means._replace(label=entry.label, text=entry.text)
    return experiment


def begin(folder: Folder, experiment: Experiment, resume: bool) -> set[int]:
    """Refuse a folder that holds anything else; then record the settings. Returns the finished runs."""
    finished, settings = set(), experiment.settings()
    if folder.holds_settings() and not folder.holds_runs():
        folder.read_settings()  # they must be ours; nothing was played, so there is nothing to lose
        for stale in folder.path.glob("games/game-*.npz"):
            stale.unlink()
    elif resume and folder.holds_settings():
        if change := difference(stored := folder.read_settings(), settings):
            raise InputError(f"Cannot resume {folder.path} with other settings: {change}. Choose another --out.")
        finished = {job.index for job in experiment.jobs() if _is_finished(folder, job, experiment)}
        settings |= {"outcomes": stored["outcomes"], "code": stored["code"] or settings["code"]}
    elif taken := [name for name in OURS if (folder.path / name).exists()]:
        cure = "Pass --resume to go on with them, or" if folder.holds_settings() else "Nothing there can be resumed;"
        raise InputError(f"{folder.path} already holds results ({', '.join(taken)}). {cure} choose another --out.")
    folder.write_settings(settings)
    folder.lay_out(experiment)
    return finished


def end(folder: Folder, experiment: Experiment) -> None:
    """Code may change its own data as it runs, such as a list of calls. That is no edit, so it can be resumed too."""
    settings, code = folder.read_settings(), code_digests(experiment.entrants, experiment.options)
    if code not in settings["code"]:
        folder.write_settings(settings | {"code": [*settings["code"], code]})


def _is_finished(folder: Folder, job: Job, experiment: Experiment) -> bool:
    checkpoint, evaluated = folder.read_checkpoint(job, experiment), folder.evaluated_steps(job.index)
    if (played := max(evaluated, int(checkpoint["steps"]) if checkpoint else 0)) > job.steps:
        raise InputError(
            f"Cannot resume {folder.path} up to {job.steps:,} steps: a run there is already at {played:,}."
        )
    return folder.is_finished(job.index, job.steps)
