"""The folder of `train`."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from relift.errors import Location, ReliftError
from relift.experiments.records import Files
from relift.experiments.store import (
    AGENT,
    KNOWLEDGE,
    MANIFEST,
    PLOT,
    REPORT,
    RUN,
    TRAINING_FILES,
    _staged,
    knowledge_file,
)
from relift.files import refuse_to_overwrite


def check_training_folder(folder: Path, overwrite: bool) -> None:
    """Stop before any training if its results would replace others."""
    if (folder / MANIFEST).exists():
        cause = "this folder holds an experiment; choose another with --out"
        raise ReliftError(cause, Location(str(folder)))
    if (folder / AGENT).exists() and not (folder / RUN).exists():
        cause = f"this folder holds {AGENT} but no training; choose another with --out"
        raise ReliftError(cause, Location(str(folder)))
    for name in TRAINING_FILES:
        refuse_to_overwrite(folder / name, overwrite)


def replace_training(folder: Path, files: Files, methods: Iterable[str]) -> None:
    """What any of `methods` left in the folder goes, once all the new files are on the disk."""
    with _staged(files, folder, meant_for=folder) as partial:
        shutil.rmtree(folder / AGENT, ignore_errors=True)
        for name in (PLOT, REPORT, *map(knowledge_file, methods)):
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # A user's own files in it stay.
            (folder / KNOWLEDGE).rmdir()
        for name in files:
            (folder / name).parent.mkdir(exist_ok=True)
            (partial / name).replace(folder / name)
