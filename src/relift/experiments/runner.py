"""Running an experiment: do the jobs that its folder lacks, each as soon as it can start."""

import logging
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, suppress
from itertools import islice
from pathlib import Path

from relift.core.task import Task
from relift.errors import Location, ReliftError, located
from relift.experiments import store, workers
from relift.experiments.fingerprints import open_with_fingerprint
from relift.experiments.jobs import Job, JobContext
from relift.experiments.ledger import Ledger
from relift.experiments.manifest import merged_manifest, new_manifest
from relift.experiments.plan import JobGraph, run_folder
from relift.experiments.progress import progress
from relift.experiments.records import Files, Manifest
from relift.experiments.report import Report, write_report
from relift.experiments.shortfall import shortfall
from relift.experiments.specification import Specification
from relift.files import refuse_to_overwrite
from relift.signals import interruptible
from relift.tasks.catalog import borrowed_task

PROCESSES_PER_CORE = 4
"""More processes would only use up the memory."""

_LOG = logging.getLogger("relift")


def run_experiment(
    given: Specification, out: Path, jobs: int | None, cluster: str | None, server: str | None
) -> Report:
    sections, experiment = given.sections(), given.experiment()
    stages = {f"via {number}": task for number, task in enumerate(experiment.via, start=1)}
    tasks = {"source": experiment.source, **stages, "target": experiment.target}
    opened, fingerprints, files = {}, {}, dict[Path, str]()
    for role, task in tasks.items():
        with located(given.where(role.split()[0])):
            opened[role], fingerprint = open_with_fingerprint(task, server)
        with borrowed_task(opened[role]):  # This closes its environments until a job needs them.
            fingerprints[role] = fingerprint.parts
            files |= fingerprint.files
    asked = new_manifest(given, opened, fingerprints, server)
    with interruptible(), store.claimed(out):
        ledger = Ledger(out)
        manifest = merged_manifest(asked, ledger)
        setup = JobContext(str(out), sections, experiment.seed, server, files)
        graph = JobGraph(experiment, setup, manifest)
        pending = [job for job in graph.jobs if not any((out / job.folder).glob("*"))]
        _check_learners(pending, manifest, out)
        _check_outputs(graph, pending, manifest, ledger)
        ledger.remove(store.SUMMARIES)
        ledger.write(store.MANIFEST, manifest.model_dump_json(indent=2) + "\n")
        if done := len(graph.jobs) - len(pending):
            _LOG.info("%s has %d of %d jobs done", out, done, len(graph.jobs))
        try:
            if pending:
                with _choose_workers(pending, jobs, cluster) as pool:
                    _work_through(pending, pool, ledger)
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                _LOG.warning("Stopped. %s", workers.RESUME)
            with suppress(ReliftError):  # The first fault is the one to report.
                for sentence in shortfall(manifest, store.read_runs(out, manifest)):
                    _LOG.warning("%s", sentence)
                _sum_up(graph, ledger)
            raise
        return _sum_up(graph, ledger)


def _check_outputs(
    graph: JobGraph, pending: Sequence[Job], manifest: Manifest, ledger: Ledger
) -> None:
    """Refuse before any work if a file of the user's stands where a result is to go."""
    to_make = {job.folder for job in pending}
    copies = [store.knowledge_file(name) for name, job in graph.knowledge.items() if job in to_make]
    other_plot = store.OTHER_PLOTS[not manifest.shift_by_source]
    ledger.check([store.MANIFEST, store.CURVES, store.PLOT, other_plot, store.REPORT, *copies])
    for name in copies:
        refuse_to_overwrite(ledger.folder / name, overwrite=True)  # `knowledge` may be a file.
    ledger.remove(copies)  # Their jobs were deleted, so they are out of date.


def _check_learners(pending: Sequence[Job], manifest: Manifest, out: Path) -> None:
    """Refuse to add runs of a method to those of a learner that it no longer uses."""
    for method in ("auto", "auto-scratch"):
        to_run = (run_folder(method, n + 1) for n in range(manifest.runs.get(method, 0)))
        if {job.folder for job in pending}.intersection(to_run):
            kinds = {run.agent for run in store.read_runs(out, manifest) if run.method == method}
            if not kinds <= {"actor-critic", "advised"}:
                cause = f"its runs of {method} are of an earlier learner, so no more can be added"
                raise ReliftError(f"{cause}; choose another folder with --out", Location(str(out)))


def _sum_up(graph: JobGraph, ledger: Ledger) -> Report:
    """Copy each distilled file to `knowledge/`, and write the report."""
    for name, folder in graph.knowledge.items():
        made, copy = ledger.folder / folder / store.RULES, store.knowledge_file(name)
        if made.is_file() and not (ledger.folder / copy).exists():
            ledger.write(copy, made.read_bytes())
    return write_report(ledger.folder)


def _choose_workers(
    pending: Sequence[Job], jobs: int | None, cluster: str | None
) -> AbstractContextManager[workers.Workers]:
    from joblib import cpu_count

    count = min(jobs or cpu_count(), PROCESSES_PER_CORE * cpu_count(), len(pending))
    if pending[0].setup.server or any(isinstance(job.task, Task) for job in pending):
        if cluster or (jobs or 1) > 1:
            warning = "Using one process: workers take tasks by name, and cannot share a server"
            _LOG.warning(warning)
        return workers.this_process()
    if cluster:
        modules = {Path(f"{str(job.task).partition(':')[0]}.py") for job in pending}
        return workers.cluster(cluster, sorted(path for path in modules if path.is_file()))
    return workers.processes(count) if count > 1 else workers.this_process()


def _work_through(jobs: Sequence[Job], pool: workers.Workers, ledger: Ledger) -> None:
    out = ledger.folder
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
                ledger.remove(store.SUMMARIES)  # `report` may have been used meanwhile.
                store.write_folder(out / folder, future.result())
                unfinished.remove(folder)
            advance(len(jobs) - len(unfinished))
