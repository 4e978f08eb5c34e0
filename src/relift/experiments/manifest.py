"""`experiment.json`: what a folder was asked for, and whether a further `run` may add to it."""

import logging
from typing import Any

from relift.core.listed import ListedTask
from relift.core.task import Task
from relift.errors import Location, ReliftError
from relift.experiments import store
from relift.experiments.fingerprints import changed
from relift.experiments.ledger import Ledger
from relift.experiments.records import MAX_SCORES, Fixed, Manifest
from relift.experiments.specification import Specification
from relift.transfer.methods import METHODS


def new_manifest(
    given: Specification,
    tasks: dict[str, Task],
    fingerprints: dict[str, dict[str, str]],
    server: str | None,
) -> Manifest:
    """What one command asks for. `tasks` are its opened tasks, by their roles."""
    experiment, sections = given.experiment(), given.sections()
    episodes = experiment.episodes or tasks["target"].usual_episodes
    if (scores := len(set(experiment.methods)) * experiment.runs * episodes) > MAX_SCORES:
        cause = f"methods, runs and episodes multiply to {scores:,}"
        raise ReliftError(f"{cause}, and the limit is {MAX_SCORES:,}", given.where("runs"))
    in_order = (experiment.source, *experiment.via, experiment.target)
    source, *via, target = (task.name if isinstance(task, Task) else task for task in in_order)
    fixed = Fixed(
        source=source,
        via=via,
        target=target,
        sources=experiment.sources,
        episodes=episodes,
        source_episodes=experiment.source_episodes or tasks["source"].usual_episodes,
        seed=experiment.seed,
        real_server=server is not None,
        **{f"{name}.{key}": sections[name][key] for name in sections for key in sections[name]},
        **_sizes("source", tasks["source"]),
        **_sizes("target", tasks["target"]),
    )
    return Manifest(
        fixed=fixed,
        methods=[name for name in METHODS if name in experiment.methods],
        runs=dict.fromkeys(experiment.methods, experiment.runs),
        own_sources={
            name: experiment.source_episodes
            for name in store.OWN_LEARNERS
            if name in experiment.methods
        },
        shift_by_source=experiment.shift_by_source,
        fingerprints=fingerprints,
    )


def merged_manifest(new: Manifest, ledger: Ledger) -> Manifest:
    """The folder's manifest with new runs and methods added. Any other change is refused."""
    folder, where = ledger.folder, Location(str(ledger.folder))
    results = [name for name in (store.RUN, *store.JOB_FOLDERS) if (folder / name).exists()]
    if not (results := results or list(filter(ledger.is_ours, store.SUMMARIES))):
        return new
    if not (old := store.read_manifest(folder)):
        cause = f"this folder holds {results[0]} but no experiment; choose another with --out"
        raise ReliftError(cause, where)
    _refuse_changes(old, new, where)
    if old.versions != new.versions:
        warning = "%s was last run with other versions, so new runs may not be comparable"
        logging.getLogger("relift").warning(warning, folder)
    if not ledger.is_ours(store.MANIFEST):  # It has been edited, and the edits are carried over.
        ledger.record({store.MANIFEST: folder / store.MANIFEST})
    # A method keeps the kind of source that it began with, which was once always scratch.
    added = {name: n for name, n in new.own_sources.items() if name not in old.methods}
    merged = {
        "own_sources": old.own_sources | added,
        "methods": [name for name in METHODS if name in (*old.methods, *new.methods)],
        "runs": old.runs | new.runs,
        "fingerprints": {r: old.fingerprints.get(r, {}) | f for r, f in new.fingerprints.items()},
    }
    return new.model_copy(update=merged | (old.model_extra or {}))


def _refuse_changes(old: Manifest, new: Manifest, where: Location) -> None:
    sides = dict(old.fixed), dict(new.fixed)
    for key in sides[0] | sides[1]:
        if sides[0].get(key) != sides[1].get(key):
            was, now = (repr(side[key]) if key in side else "its default" for side in sides)
            cause = (
                f"this folder was run with {key} = {was}, not {now}. Runs and methods can be"
                " added to it; for any other change, choose another folder with --out"
            )
            raise ReliftError(cause, where)
    for role, fingerprint in new.fingerprints.items():
        if parts := changed(old.fingerprints.get(role, {}), fingerprint):
            cause = f"the {role} task has changed since this folder was run: {', '.join(parts)}"
            advice = "Undo that to go on, or choose another folder with --out"
            raise ReliftError(f"{cause}. {advice}", where)


def _sizes(role: str, task: Task) -> dict[str, Any]:
    """A task that was not made from a name may be called the same at every size."""
    if ":" in task.name or not isinstance(task, ListedTask):
        return {}
    return {f"{role}.actions": len(task.actions), f"{role}.entries": len(task.entries)}
