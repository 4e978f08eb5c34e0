"""The layout of a result folder, and claiming, reading and writing one."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from relift.errors import Location, ReliftError
from relift.experiments.records import MAX_SCORES, Files, Manifest, Run
from relift.files import discard_partial_files, partial_path, write_atomically, writing

BASELINE = "scratch"
"""The method that the others are measured against, and that trains the papers' sources."""
OWN_LEARNERS = {"auto": "auto-scratch"}
"""For any other method, the one that trains its sources."""

MANIFEST, RUN, AGENT, KNOWLEDGE = "experiment.json", "run.json", "agent", "knowledge"
CURVES, PLOT, REPORT, RANDOM_PLAY = "curves.csv", "curves.svg", "report.html", "random/level.json"
OTHER_PLOTS = {True: "curves-shifted.svg", False: "curves-unshifted.svg"}
"""The plot that counts episodes the other way, by whether it is shifted by the source's."""
SUMMARIES = (REPORT, CURVES, PLOT, *OTHER_PLOTS.values())
"""What `report` makes from the records."""
RULES, LOCK = "knowledge.pl", ".relift.lock"
JOB_FOLDERS = ("runs", "sources", "distilled", "random")
ROWS_AT_ONCE = 100_000

_AGENT_FILES = (
    "actor.npz",
    "sarsa.npz",
    "pull.npz",
    "knowledge.pl",
    "mln.pl",
    "options.pl",
    "q.pl",
)
AGENT_FILES = tuple(f"{AGENT}/{name}" for name in _AGENT_FILES)
"""Every file that some kind of agent is saved as."""
CURVES_HEADER = "method,source,run,episode,score\n"


def file_names(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def read_files(folder: Path) -> Files:
    return {name: (folder / name).read_bytes() for name in file_names(folder)}


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise ReliftError(f"refusing to write {name}, which is outside {folder}")
        write_atomically(folder / name, content)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make a result folder, and keep other commands out of it. A killed command's claim lapses."""
    where, lock = Location(str(folder)), FileLock(folder / LOCK, timeout=0)
    if folder.is_file():
        raise ReliftError("this is a file; choose a folder with --out", where)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            advice = "wait for it, or choose another folder with --out"
            raise ReliftError(f"another command is writing here; {advice}", where) from None
    try:
        for place in (".", AGENT, KNOWLEDGE, *JOB_FOLDERS):
            discard_partial_files(folder / place)
        yield
    finally:
        with suppress(OSError):  # Once it is released, the file may be another command's claim.
            (folder / LOCK).unlink()
        lock.release()


def read_manifest(folder: Path) -> Manifest | None:
    """None for the folder of `train`, where any `experiment.json` is the user's own."""
    is_experiment = (folder / MANIFEST).exists() and not (folder / RUN).exists()
    return Manifest.read(folder / MANIFEST) if is_experiment else None


def read_runs(folder: Path, manifest: Manifest | None) -> list[Run]:
    """The finished runs, in an order that does not depend on when they were made."""
    runs: list[Run] = []
    for path in sorted(folder.glob(f"runs/[!.]*/{RUN}" if manifest else RUN)):
        runs.append(run := Run.read(path))
        if (run.every, len(run.scores)) != (runs[0].every, len(runs[0].scores)):
            raise ReliftError("this run is not as long as the others", Location(str(path)))
        if len(runs) * len(run.scores) > MAX_SCORES:
            cause = f"its runs have more than the limit of {MAX_SCORES:,} scores"
            raise ReliftError(cause, Location(str(folder)))
    rank = {name: place for place, name in enumerate(manifest.methods if manifest else ())}
    return sorted(runs, key=lambda r: (rank.get(r.method, len(rank)), r.method, r.run))


def write_folder(folder: Path, files: Files) -> None:
    """Make a folder whole, or not at all."""
    with partial_path(folder.parent) as partial, writing(folder):
        write_files(partial, files)
        partial.rename(folder)


def knowledge_file(name: str) -> str:
    return f"{KNOWLEDGE}/{name}.pl"


def curves_csv(runs: Iterable[Run]) -> Iterator[bytes]:
    """The file in pieces, since it can be far larger than the scores themselves."""
    yield CURVES_HEADER.encode()
    for run in runs:
        start, curve = f"{_csv_text(run.method)},{run.source},{run.run},", run.curve
        for first in range(0, len(curve.scores), ROWS_AT_ONCE):
            piece = (column[first : first + ROWS_AT_ONCE].tolist() for column in curve)
            rows = zip(*piece, strict=True)
            yield "".join([f"{start}{episode},{score!r}\n" for episode, score in rows]).encode()


def _csv_text(text: str) -> str:
    """A cell that a spreadsheet shows as text, and never takes for a formula."""
    cell = io.StringIO()
    csv.writer(cell).writerow([f"'{text}" if text.lstrip()[:1] in "=+-@" else text])
    return cell.getvalue().removesuffix("\r\n")
