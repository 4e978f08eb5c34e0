"""From an experiment to its jobs. A job's folder names it and fixes its random numbers."""

from pathlib import Path

from relift.core.task import Task
from relift.experiments.jobs import Distil, Give, Job, JobContext, PlayRandomly, Train, distiller
from relift.experiments.records import Manifest
from relift.experiments.specification import Experiment
from relift.experiments.store import BASELINE, OWN_LEARNERS, RANDOM_PLAY
from relift.transfer.methods import METHODS


def run_folder(method: str, run: int) -> str:
    return f"runs/{method}-{run}"


class JobGraph:
    """All the jobs of an experiment, each with the one whose files it needs."""

    def __init__(self, experiment: Experiment, setup: JobContext, manifest: Manifest) -> None:
        self._experiment = experiment
        self._setup = setup
        self._source_episodes = manifest.fixed.source_episodes
        self._own_sources = manifest.own_sources
        self._transfers = [m for m in manifest.methods if METHODS[m].distill]
        self._jobs: dict[str, Job] = {}
        self.knowledge: dict[str, str] = {}
        """For the stem of each file in `knowledge/`, the folder of the job that makes it."""
        target, episodes = experiment.target, manifest.fixed.episodes
        starts = [
            (method, run, *self._prepare(method, run))
            for run in range(1, experiment.runs + 1)
            for method in experiment.methods
        ]
        self._add(PlayRandomly(str(Path(RANDOM_PLAY).parent), None, setup, target))
        for method, run, source, needs in starts:
            folder = run_folder(method, run)
            self._add(Train(folder, needs, setup, target, method, episodes, source, run))

    @property
    def jobs(self) -> list[Job]:
        """In an order in which each comes after the job that it needs."""
        return list(self._jobs.values())

    def _prepare(self, method: str, run: int) -> tuple[int, str | None]:
        """Add the jobs that make a run's knowledge. Gives its source's number and their folder."""
        experiment, setup = self._experiment, self._setup
        if not METHODS[method].uses_knowledge:
            return 0, None
        if METHODS[method].given:
            give = Give(f"distilled/{method}", None, setup, experiment.target, method)
            self.knowledge[method] = self._add(give)
            return 0, give.folder
        source = (run - 1) % experiment.sources + 1
        learner, name = BASELINE, str(source)
        if method in self._own_sources:
            learner, name = OWN_LEARNERS[method], f"{OWN_LEARNERS[method]}-{source}"
        episodes = self._own_sources.get(method, self._source_episodes)

        def teach(name: str, needs: str | None, task: str | Task, learner: str) -> Job:
            job = Train(f"sources/{name}", needs, setup, task, learner, episodes, source, None)
            self._add(job)
            return job

        agent = teach(name, None, experiment.source, learner)
        sharer = self._sharer(method, source)
        made = self._distil(f"{sharer}-{source}", agent, sharer)
        for stage, task in enumerate(experiment.via, start=1):
            self.knowledge[f"{method}-{source}-stage{stage}"] = made
            name = f"{method}-{source}-stage{stage + 1}"
            made = self._distil(name, teach(name, made, task, method), method)
        self.knowledge[f"{method}-{source}"] = made
        return source, made

    def _sharer(self, method: str, source: int) -> str:
        """Methods that distil alike share one job. This gives the method that it is named after."""
        alike = [name for name in self._transfers if distiller(name) == distiller(method)]
        done = [m for m in alike if Path(self._setup.out, "distilled", f"{m}-{source}").is_dir()]
        return (done or alike)[0]

    def _distil(self, name: str, agent: Job, method: str) -> str:
        stream = f"{agent.folder}/distil"
        job = Distil(f"distilled/{name}", agent.folder, self._setup, agent.task, method, stream)
        return self._add(job)

    def _add(self, job: Job) -> str:
        return self._jobs.setdefault(job.folder, job).folder
