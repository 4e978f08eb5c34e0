"""Which files of a result folder Relift wrote. It replaces and deletes no others."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from relift.errors import Location, ReliftError
from relift.files import Content, partial_file, writing

LEDGER = ".relift-files"


class Ledger:
    """A line for each file that was written: the SHA-256 of its content, and its name.

    A line is appended before its file appears, and none is ever removed. The ledger therefore
    holds after a kill at any moment, and two commands can add to it at once.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def exists(self) -> bool:
        """A folder of format 1 has no ledger, until its files are adopted."""
        return (self.folder / LEDGER).exists()

    def adopt(self, names: Iterable[str]) -> None:
        """Record those of some files that exist, which are known to be Relift's own."""
        files = {name: self.folder / name for name in names}
        self._append([_line(name, file) for name, file in files.items() if file.is_file()])

    def is_ours(self, name: str) -> bool:
        """Whether the file is exactly as Relift wrote it."""
        file = self.folder / name
        return file.is_file() and _line(name, file) in self._lines()

    def names(self) -> list[str]:
        """The files that are as Relift wrote them."""
        listed = dict.fromkeys(line.partition("  ")[2] for line in self._lines())
        inside = (name for name in listed if self._is_inside(name))
        return [name for name in inside if self.is_ours(name)]

    def check(self, names: Iterable[str]) -> None:
        """Refuse if writing one of these would replace a file of the user's, or an edit."""
        for name in names:
            if (self.folder / name).exists() and not self.is_ours(name):
                cause = "Relift did not write this, or it has been edited since"
                advice = "move it away, or choose another folder"
                raise ReliftError(f"{cause}; {advice}", Location(str(self.folder / name)))

    def write(self, name: str, content: Content) -> None:
        """Write a whole file, or leave the old one as it was."""
        with partial_file(self.folder / name, content) as partial:
            self.move_in(name, partial)

    def move_in(self, name: str, file: Path) -> None:
        """Give a finished file its place in the folder."""
        self.check([name])
        self._append([_line(name, file)])
        with writing(target := self.folder / name):
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)

    def remove(self, names: Iterable[str]) -> None:
        """Delete those of some files that are as Relift wrote them."""
        for name in filter(self.is_ours, names):
            (self.folder / name).unlink()

    def _is_inside(self, name: str) -> bool:
        """A folder may come from anyone, and so may the names in its ledger."""
        return (self.folder / name).resolve().is_relative_to(self.folder.resolve())

    def _lines(self) -> list[str]:
        path = self.folder / LEDGER
        return path.read_text("utf-8", "replace").splitlines() if self.exists else []

    def _append(self, lines: list[str]) -> None:
        """A leading line end parts them from any line that a full disk cut short."""
        with writing(self.folder), (self.folder / LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write("".join(f"\n{line}" for line in lines))


def _line(name: str, file: Path) -> str:
    with file.open("rb") as content:
        return f"{hashlib.file_digest(content, 'sha256').hexdigest()}  {name}"
