"""Result folders. Each finished piece of work is a folder of its own, which appears at once."""

import csv
import io
import logging
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from relift.errors import Location, ReliftError
from relift.experiments.records import Files, Fixed, Manifest, Record, Run
from relift.files import write_atomically

BASELINE = "scratch"
"""The method that trains the sources, and that the others are measured against."""

MANIFEST, RUN, AGENT, KNOWLEDGE = "experiment.json", "run.json", "agent", "knowledge"
CURVES, PLOT, REPORT, RANDOM_PLAY = "curves.csv", "curves.svg", "report.html", "random/level.json"
LOCK = ".relift.lock"
TRAINING_FILES = (RUN, AGENT, KNOWLEDGE, CURVES, PLOT, REPORT)
EXPERIMENT_FILES = (KNOWLEDGE, CURVES, PLOT, REPORT, "runs", "sources", "distilled", "random")
ROWS_AT_ONCE = 100_000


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
        yield
    finally:
        with suppress(OSError):  # Once it is released, the file may be another command's claim.
            (folder / LOCK).unlink()
        lock.release()


def write_folder(folder: Path, files: Files) -> None:
    """Make a folder whole, or not at all."""
    with _staged(files, folder.parent, meant_for=folder) as partial:
        partial.rename(folder)


def knowledge_file(name: str) -> str:
    return f"{KNOWLEDGE}/{name}.pl"


@contextmanager
def _staged(files: Files, parent: Path, meant_for: Path) -> Iterator[Path]:
    """A hidden folder of these files, from which to move them into place."""
    partial = parent / f".{uuid.uuid4().hex}.partial"
    try:
        write_files(partial, files)
        yield partial
    except (ReliftError, OSError) as error:
        cause = error.cause if isinstance(error, ReliftError) else error.strerror
        raise ReliftError(str(cause), Location(str(meant_for))) from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def earlier_methods(folder: Path, fixed: Fixed) -> list[str]:
    """The methods that a folder holds already. It is an error if it holds anything else."""
    taken = [name for name in EXPERIMENT_FILES if (folder / name).exists()]
    if not taken:
        return []
    if not (folder / MANIFEST).exists():
        cause = f"this folder holds {taken[0]} but no experiment; choose another with --out"
        raise ReliftError(cause, Location(str(folder)))
    stored = Manifest.read(folder / MANIFEST)
    _refuse_changes(dict(stored.fixed), dict(fixed), folder)
    if stored.versions != Record().versions:
        warning = "%s was last run with other versions, so new runs may not be comparable"
        logging.getLogger("relift").warning(warning, folder)
    return stored.methods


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
    yield b"method,source,run,episode,score\n"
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
