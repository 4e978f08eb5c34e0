"""Telling whether a task is still the one that a folder's results came from."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from relift.core.task import Task
from relift.tasks.catalog import open_task
from relift.tasks.families import FAMILIES


class Fingerprint(NamedTuple):
    parts: dict[str, str]
    """Every digest, by a readable name such as `mine.py`. This is what a folder records."""
    files: dict[Path, str]
    """The digests of the files again, by their paths on this machine."""


def open_with_fingerprint(given: str | Task, server: str | None = None) -> tuple[Task, Fingerprint]:
    """As `open_task`. The two go together, since a task reads its data files as it is opened."""
    if isinstance(given, str) and given.partition(":")[0] in FAMILIES.keys() - {"pddl"}:
        return open_task(given, server), Fingerprint({}, {})  # Such a name says all there is.
    from relift.experiments.fingerprints.tasks import open_and_digest

    task, parts, files = open_and_digest(given, server)
    return task, Fingerprint(parts, files)


def parts_of_sizes(fingerprints: Sequence[Fingerprint]) -> dict[str, str]:
    """The parts of the first size, and those of each other size that it does not share."""
    first = fingerprints[0].parts
    return first | {
        f"{name} in size {number}": digest
        for number, fingerprint in enumerate(fingerprints, start=1)
        for name, digest in fingerprint.parts.items()
        if first.get(name) != digest
    }


def changed(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """The names of the parts that differ.

    A part that only one side has is no evidence: a data file may not have been read this time, and
    a new import shows in the file that imports it.
    """
    return [name for name in old if new.get(name, old[name]) != old[name]]
