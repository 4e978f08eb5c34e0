"""Running an experiment: do the jobs that its folder lacks, each as soon as it can start."""

import logging
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from typing import Any

from relift.core.listed import ListedTask
from relift.core.task import Task
from relift.errors import ReliftError, located
from relift.experiments import store, workers
from relift.experiments.jobs import Job, JobContext
from relift.experiments.plan import Plan
from relift.experiments.progress import progress
from relift.experiments.records import MAX_SCORES, Files, Fixed, Manifest
from relift.experiments.specification import Experiment, Sections, Specification
from relift.files import write_atomically
from relift.tasks.catalog import open_task
from relift.transfer.methods import METHODS

PROCESSES_PER_CORE = 4
"""More processes would only use up the memory."""


def run_experiment(
    written: Specification, out: Path, jobs: int | None, cluster: str | None, server: str | None
) -> None:
    sections, experiment = written.sections(), written.experiment()
    fixed = _fix(written, experiment, sections, server)
    with store.claimed(out):
        asked = {*store.earlier_methods(out, fixed), *experiment.methods}
        methods = [name for name in METHODS if name in asked]
        shifted = experiment.shift_by_source
        manifest = Manifest(fixed=fixed, methods=methods, shift_by_source=shifted)
        write_atomically(out / store.MANIFEST, manifest.model_dump_json(indent=2) + "\n")
        setup = JobContext(str(out), sections, experiment.seed, server)
        _carry_out(Plan(experiment, setup, manifest), out, jobs, cluster)


def _carry_out(plan: Plan, out: Path, jobs: int | None, cluster: str | None) -> None:
    pending = [job for job in plan.jobs if not any((out / job.folder).glob("*"))]
    if done := len(plan.jobs) - len(pending):
        logging.getLogger("relift").info("%s has %d of %d jobs done", out, done, len(plan.jobs))
    try:
        if pending:
            with _choose_workers(pending, jobs, cluster) as pool:
                _work_through(pending, pool, out)
    except KeyboardInterrupt:
        logging.getLogger("relift").warning("Stopped. %s", workers.RESUME)
        raise
    finally:
        for name, folder in plan.knowledge.items():
            made, copy = out / folder / store.RULES, out / store.knowledge_file(name)
            if made.is_file() and not copy.exists():
                write_atomically(copy, made.read_bytes())


def _fix(
    written: Specification, experiment: Experiment, sections: Sections, server: str | None
) -> Fixed:
    """Check all that can be checked before any work, and say what may not change afterwards."""
    with located(written.where("source")):
        source = open_task(experiment.source, server)
    with located(written.where("via")):
        for task in experiment.via:
            open_task(task, server)
    with located(written.where("target")):
        target = open_task(experiment.target, server)
    episodes = experiment.episodes or target.usual_episodes
    if (scores := len(set(experiment.methods)) * experiment.runs * episodes) > MAX_SCORES:
        cause = f"methods, runs and episodes multiply to {scores:,}"
        raise ReliftError(f"{cause}, and the limit is {MAX_SCORES:,}", written.where("runs"))
    return Fixed(
        source=_name(experiment.source),
        via=list(map(_name, experiment.via)),
        target=_name(experiment.target),
        sources=experiment.sources,
        episodes=episodes,
        source_episodes=experiment.source_episodes or source.usual_episodes,
        seed=experiment.seed,
        real_server=server is not None,
        **{f"{name}.{key}": sections[name][key] for name in sections for key in sections[name]},
        **_sizes("source", source),
        **_sizes("target", target),
    )


def _name(task: str | Task) -> str:
    return task.name if isinstance(task, Task) else task


def _sizes(role: str, task: Task) -> dict[str, Any]:
    """A task that was not made from a name may be called the same at every size."""
    if ":" in task.name or not isinstance(task, ListedTask):
        return {}
    return {f"{role}.actions": len(task.actions), f"{role}.entries": len(task.entries)}


def _choose_workers(
    pending: Sequence[Job], jobs: int | None, cluster: str | None
) -> AbstractContextManager[workers.Workers]:
    from joblib import cpu_count

    count = min(jobs or cpu_count(), PROCESSES_PER_CORE * cpu_count(), len(pending))
    if pending[0].setup.server or any(isinstance(job.task, Task) for job in pending):
        if cluster or (jobs or 1) > 1:
            warning = "Using one process: workers take tasks by name, and cannot share a server"
            logging.getLogger("relift").warning(warning)
        return workers.this_process()
    if cluster:
        modules = {Path(f"{str(job.task).partition(':')[0]}.py") for job in pending}
        return workers.cluster(cluster, sorted(path for path in modules if path.is_file()))
    return workers.processes(count) if count > 1 else workers.this_process()


def _work_through(jobs: Sequence[Job], pool: workers.Workers, out: Path) -> None:
    waiting = {job.folder: job for job in jobs}
    unfinished = set(waiting)
    running: dict[Future[Files], Job] = {}
    with progress("Jobs", len(jobs)) as advance:
        while unfinished:
            ready = (job for job in waiting.values() if job.needs not in unfinished)
            for job in list(islice(ready, pool.room - len(running))):
                given = store.read_files(out / job.needs) if job.needs else {}
                running[pool.submit(job, given)] = waiting.pop(job.folder)
            finished = wait(running, return_when=FIRST_COMPLETED).done
            # Keep what succeeded before raising what failed.
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                folder = running.pop(future).folder
                store.write_folder(out / folder, future.result())
                unfinished.remove(folder)
            advance(len(jobs) - len(unfinished))
