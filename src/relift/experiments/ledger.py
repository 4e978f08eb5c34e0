"""Which files of a result folder Relift wrote. It replaces and deletes no others."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from relift.errors import Location, ReliftError
from relift.experiments import store
from relift.experiments.records import Run
from relift.files import Content, partial_path, read_text, write_atomically, writing

LEDGER = ".relift-files"
_MARKS = {".html": b'<p class="brand">Relift report</p>', ".svg": b'<g id="method-0-'}


class Ledger:
    """A line for each file that was written: the SHA-256 of its content, and its name.

    A line is appended before its file appears, and none is ever removed. The ledger therefore
    holds after a kill at any moment, and two commands can add to it at once.

    A folder of format 1 has no ledger, and nor has a copy that left out hidden files. It is given
    one, of the files that its records account for.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / LEDGER
        if not self._path.exists():
            names: list[str] = []
            with suppress(ReliftError):  # What does not read as a record accounts for nothing more.
                names += _accounted_for(folder)
            self.record({name: folder / name for name in names if (folder / name).is_file()})

    def record(self, files: dict[str, Path]) -> None:
        """Note that each name may hold the content of its file."""
        # A leading line end parts each from any line that a full disk cut short.
        if lines := "".join(f"\n{_line(name, file)}" for name, file in files.items()):
            with writing(self.folder), self._path.open("a", encoding="utf-8") as ledger:
                ledger.write(lines)

    def is_ours(self, name: str) -> bool:
        """Whether the file is exactly as Relift wrote it."""
        file = self.folder / name
        return file.is_file() and _line(name, file) in self._lines()

    def names(self) -> list[str]:
        """The files that were written. A ledger may come from anyone, so none is outside."""
        listed = dict.fromkeys(line.partition("  ")[2] for line in self._lines() if line)
        root = self.folder.resolve()
        return [name for name in listed if (root / name).resolve().is_relative_to(root)]

    def check(self, names: Iterable[str]) -> None:
        """Refuse if writing one of these would replace a file of the user's, or an edit."""
        for name in names:
            if (self.folder / name).exists() and not self.is_ours(name):
                cause = "Relift did not write this, or it has been edited since"
                advice = "move it away, or choose another folder"
                raise ReliftError(f"{cause}; {advice}", Location(str(self.folder / name)))

    def write(self, name: str, content: Content) -> None:
        """Write a whole file, or leave the old one as it was."""
        self.check([name])
        with partial_path(self.folder) as partial:
            write_atomically(partial, content)
            self.move_in({name: partial})

    def move_in(self, files: dict[str, Path]) -> None:
        """Give finished files their names in the folder, in turn. The caller has checked those."""
        self.record(files)
        for name, file in files.items():
            with writing(target := self.folder / name):
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)

    def remove(self, names: Iterable[str]) -> None:
        """Delete those of some files that are as Relift wrote them."""
        for name in filter(self.is_ours, names):
            (self.folder / name).unlink()

    def _lines(self) -> list[str]:
        return self._path.read_text("utf-8", "replace").splitlines() if self._path.exists() else []


def _line(name: str, file: Path) -> str:
    with file.open("rb") as content:
        return f"{hashlib.file_digest(content, 'sha256').hexdigest()}  {name}"


def _accounted_for(folder: Path) -> Iterator[str]:
    """The names of the files that `run` or `train` must have written, to judge by their records."""
    manifest = store.read_manifest(folder)
    runs = store.read_runs(folder, manifest)
    if manifest:
        yield store.MANIFEST
        made = {path.read_bytes() for path in folder.glob(f"distilled/*/{store.RULES}")}
        copies = folder.glob(store.knowledge_file("*"))
        yield from (store.knowledge_file(path.stem) for path in copies if path.read_bytes() in made)
    elif runs:
        yield from (store.RUN, *store.AGENT_FILES)
        if _is_knowledge_of(runs[0], folder / (name := store.knowledge_file(runs[0].method))):
            yield name
    if methods := manifest.methods if manifest else [run.method for run in runs]:
        yield from (name for name in store.SUMMARIES if _is_summary(folder / name, methods))


def _is_summary(path: Path, methods: list[str]) -> bool:
    """Whether a file looks like the page, a plot or the curves of these methods."""
    if path.name != store.CURVES or not path.is_file():
        return path.is_file() and _MARKS[path.suffix] in path.read_bytes()
    row = re.compile(rf"({'|'.join(map(re.escape, methods))})(,\d+){{3}},[-+.e\d]+\n")
    with path.open(encoding="utf-8", errors="replace") as lines:
        return next(lines, "") == store.CURVES_HEADER and all(map(row.fullmatch, lines))


def _is_knowledge_of(run: Run, path: Path) -> bool:
    """Whether a file has a run's rules, without a comment or any other edit."""
    if run.rules and path.is_file():
        from relift.knowledge.catalog import parse_knowledge  # It loads Numba.

        with suppress(ReliftError):
            knowledge = parse_knowledge(text := read_text(path), str(path))
            return knowledge.text() == text and knowledge.rules() == run.rules
    return False
