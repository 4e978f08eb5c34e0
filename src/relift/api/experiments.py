"""`run` and `report`: a whole comparison of methods.

Each imports its own half, so that a report does not wait for Numba.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from relift.errors import check_range
from relift.experiments.results import Comparison
from relift.files import as_path


def run(
    experiment: str | Path | Mapping[str, Any],
    out: str | Path,
    *,
    methods: str | Sequence[str] | None = None,
    runs: int | None = None,
    sources: int | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    server: str | None = None,
) -> Comparison:
    """Train sources, distil them, train on the target with each method, and write the report.

    `experiment` is a built-in one's name, a TOML file, or a mapping with such a file's keys. The
    options override its values. Whatever `out` already holds of the same experiment is kept.
    """
    from relift.experiments.runner import run_experiment
    from relift.experiments.specification import find_experiment

    if jobs is not None:
        check_range("jobs", jobs, 1)
    if isinstance(methods, str):
        methods = methods.replace(",", " ").split()
    given = find_experiment(experiment)
    names = None if methods is None else list(methods)
    given.override(methods=names, runs=runs, sources=sources, episodes=episodes, seed=seed)
    return run_experiment(given, as_path(out), jobs, cluster, server)


def report(folder: str | Path) -> Comparison:
    """Rebuild the report, the plots and `curves.csv` from the finished runs of `run` or `train`."""
    from relift.experiments.report import write_report

    return write_report(as_path(folder))
