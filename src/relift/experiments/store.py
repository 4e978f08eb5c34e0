"""Result folders. Each finished piece of work is a folder of its own, which appears at once."""

import csv
import io
import logging
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from relift.errors import Location, ReliftError
from relift.experiments.ledger import Ledger
from relift.experiments.records import MAX_SCORES, Files, Fixed, Manifest, Record, Run
from relift.files import partial_folder, read_text, write_atomically, writing

BASELINE = "scratch"
"""The method that trains the sources, and that the others are measured against."""

MANIFEST, RUN, AGENT, KNOWLEDGE = "experiment.json", "run.json", "agent", "knowledge"
CURVES, PLOT, REPORT, RANDOM_PLAY = "curves.csv", "curves.svg", "report.html", "random/level.json"
OTHER_PLOTS = {True: "curves-shifted.svg", False: "curves-unshifted.svg"}
"""The plot that counts episodes the other way, by whether it is shifted by the source's."""
SUMMARIES = (REPORT, CURVES, PLOT, *OTHER_PLOTS.values())
"""What `report` makes from the records."""
RULES, LOCK = "knowledge.pl", ".relift.lock"
JOB_FOLDERS = ("runs", "sources", "distilled", "random")
ROWS_AT_ONCE = 100_000

_PARTIAL = re.compile(r"\.[0-9a-f]{32}\.partial")
AGENT_FILES = ("sarsa.npz", "pull.npz", "knowledge.pl", "mln.pl", "options.pl", "q.pl")
_MARKS = {".html": b'<p class="brand">Relift report</p>', ".svg": b'<g id="method-0-'}
_HEADER = "method,source,run,episode,score\n"


def read_files(folder: Path) -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise ReliftError(f"refusing to write {name}, which is outside {folder}")
        write_atomically(folder / name, content)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make a result folder, and keep other commands out of it. A killed command's claim lapses."""
    where, lock = Location(str(folder)), FileLock(folder / LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except FileExistsError:
        raise ReliftError("this is a file; choose a folder with --out", where) from None
    except Timeout:
        cause = "another command is writing here; wait for it, or choose another folder with --out"
        raise ReliftError(cause, where) from None
    except OSError as error:
        raise ReliftError(f"cannot write it: {error.strerror}", where) from None
    try:
        _remove_partial_files(folder)
        yield
    finally:
        with suppress(OSError):  # Once it is released, the file may be another command's claim.
            (folder / LOCK).unlink()
        lock.release()


def _remove_partial_files(folder: Path) -> None:
    """Delete what a killed command was in the middle of writing."""
    for place in (".", AGENT, KNOWLEDGE, *JOB_FOLDERS):
        for path in (folder / place).glob(".*.partial"):
            if _PARTIAL.fullmatch(path.name):
                with suppress(OSError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()


def read_manifest(folder: Path) -> Manifest | None:
    """The folder of `train` has none, whatever else is called by that name there."""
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


def open_ledger(folder: Path) -> Ledger:
    """The ledger of a folder of `run` or `train`.

    A folder of format 1 has none. It gets one of the files that its records account for.
    """
    ledger = Ledger(folder)
    if not ledger.exists:
        names: list[str] = []
        with suppress(ReliftError):  # What does not read as a record accounts for nothing more.
            names += _accounted_for(folder)
        if names:
            ledger.adopt(names)
    return ledger


def _accounted_for(folder: Path) -> Iterator[str]:
    manifest = read_manifest(folder)
    runs = read_runs(folder, manifest)
    if manifest:
        made = {path.read_bytes() for path in folder.glob(f"distilled/*/{RULES}")}
        copies = (path for path in folder.glob(knowledge_file("*")) if path.read_bytes() in made)
        yield from (MANIFEST, *(knowledge_file(path.stem) for path in copies))
    elif runs:
        yield from (RUN, *(f"{AGENT}/{name}" for name in AGENT_FILES))
        if _is_knowledge_of(runs[0], folder / (name := knowledge_file(runs[0].method))):
            yield name
    methods = manifest.methods if manifest else [run.method for run in runs]
    for name in SUMMARIES if methods else ():
        if (folder / name).is_file() and _is_summary(folder / name, methods):
            yield name


def _is_summary(path: Path, methods: list[str]) -> bool:
    """Whether a file looks like the page, a plot or the curves of these methods."""
    if path.name != CURVES:
        return _MARKS[path.suffix] in path.read_bytes()
    row = re.compile(rf"({'|'.join(map(re.escape, methods))})(,\d+){{3}},[-+.e\d]+\n")
    with path.open(encoding="utf-8", errors="replace") as lines:
        return next(lines, "") == _HEADER and all(map(row.fullmatch, lines))


def _is_knowledge_of(run: Run, path: Path) -> bool:
    """Whether a file has a run's rules, without a comment or any other edit."""
    if run.rules and path.is_file():
        from relift.knowledge.catalog import parse_knowledge  # It loads Numba.

        with suppress(ReliftError):
            knowledge = parse_knowledge(text := read_text(path), str(path))
            return knowledge.text() == text and knowledge.rules() == run.rules
    return False


def write_folder(folder: Path, files: Files) -> None:
    """Make a folder whole, or not at all."""
    with partial_folder(folder.parent) as partial, writing(folder):
        write_files(partial, files)
        partial.rename(folder)


def knowledge_file(name: str) -> str:
    return f"{KNOWLEDGE}/{name}.pl"


def earlier_manifest(ledger: Ledger, fixed: Fixed) -> Manifest | None:
    """The manifest of a folder that has results. It is an error if they are of anything else."""
    folder = ledger.folder
    taken = [name for name in (RUN, *JOB_FOLDERS) if (folder / name).exists()]
    taken = taken or list(filter(ledger.is_ours, SUMMARIES))
    if not taken:
        return None
    if not (stored := read_manifest(folder)):
        cause = f"this folder holds {taken[0]} but no experiment; choose another with --out"
        raise ReliftError(cause, Location(str(folder)))
    _refuse_changes(dict(stored.fixed), dict(fixed), folder)
    if stored.versions != Record().versions:
        warning = "%s was last run with other versions, so new runs may not be comparable"
        logging.getLogger("relift").warning(warning, folder)
    return stored


def _refuse_changes(old: Mapping[str, Any], new: Mapping[str, Any], folder: Path) -> None:
    for key in {**old, **new}:
        if old.get(key) != new.get(key):
            was, now = (repr(side[key]) if key in side else "its default" for side in (old, new))
            cause = (
                f"this folder was run with {key} = {was}, not {now}. Runs and methods can be"
                " added to it; for any other change, choose another folder with --out"
            )
            raise ReliftError(cause, Location(str(folder)))


def curves_csv(runs: Iterable[Run]) -> Iterator[bytes]:
    """The file in pieces, since it can be far larger than the scores themselves."""
    yield _HEADER.encode()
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
