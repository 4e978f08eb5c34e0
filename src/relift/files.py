"""Reading users' text files and writing results without losing any."""

import io
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from relift.errors import Location, ReliftError

MAX_FILE_BYTES = 256 * 2**20

Content = str | bytes | Iterable[bytes] | Callable[[BinaryIO], object]
"""What a file is to hold: whole, in pieces, or as a function that writes it."""

_OUTPUTS: ContextVar[tuple[Path, ...]] = ContextVar("outputs", default=())


def as_path(given: object) -> Path:
    """The file or folder that a caller names."""
    if not isinstance(given, str | os.PathLike):
        raise ReliftError(f"expected a path, not a value of type {type(given).__name__}")
    return Path(given)


def read_text(path: Path | str) -> str:
    """The text of a UTF-8 file, without a byte-order mark and with `\\n` for every line end."""
    refuse_if_output(path)
    try:
        text = io.TextIOWrapper(_limited_bytes(path), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise _not_text(path, error.object.count(b"\n", 0, error.start)) from None
    except OSError as error:
        raise ReliftError(f"cannot read it: {error.strerror}", Location(str(path))) from None
    if "\0" in text:
        raise _not_text(path, text.count("\n", 0, text.index("\0")))
    return text


def _limited_bytes(path: Path | str) -> io.BytesIO:
    """A pipe has no size to ask for, so the bytes are counted as they come."""
    content = io.BytesIO()
    with as_path(path).open("rb") as file:
        while content.write(file.read(2**20)):
            if content.tell() > MAX_FILE_BYTES:
                limit = f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB"
                raise ReliftError(limit, Location(str(path)))
    content.seek(0)
    return content


def _not_text(path: Path | str, lines_before: int) -> ReliftError:
    where = Location(str(path), lines_before + 1)
    return ReliftError("this is not UTF-8 text; save the file as UTF-8", where)


def refuse_to_overwrite(path: Path | str, overwrite: bool) -> None:
    """Stop before any work is done if its result would replace a file unasked, or has no place."""
    for folder in as_path(path).parents:
        if folder.is_file():
            raise ReliftError(f"cannot write it: {folder} is a file", Location(str(path)))
    if Path(path).exists() and not Path(path).is_file():
        raise ReliftError("cannot write it: this is a folder or a device", Location(str(path)))
    if Path(path).exists() and not overwrite:
        cause = "this already exists; choose another name, or pass --overwrite"
        raise ReliftError(cause, Location(str(path)))


@contextmanager
def outputs(*paths: Path | str | None, overwrite: bool) -> Iterator[None]:
    """Around the work that makes these files. It stops as soon as it reads one as an input."""
    named = [as_path(path) for path in paths if path is not None]
    for path in named:
        refuse_to_overwrite(path, overwrite)
    before = _OUTPUTS.set((*_OUTPUTS.get(), *named))
    try:
        yield
    finally:
        _OUTPUTS.reset(before)


def refuse_if_output(path: Path | str) -> None:
    """Call this for each input of the work inside `outputs`."""
    if any(is_same_file(as_path(path), output) for output in _OUTPUTS.get()):
        cause = "this is an input, and would be replaced by the result; choose another name"
        raise ReliftError(cause, Location(str(path)))


def is_same_file(one: Path, other: Path) -> bool:
    """Another spelling of a name, or a link, is the same file."""
    return one.exists() and other.exists() and one.samefile(other)


def refuse_newer_format(number: int, newest: int, where: Location | None = None) -> None:
    if number > newest:
        cause = f"this file has format {number}, and this Relift reads up to {newest}"
        raise ReliftError(f"{cause}; upgrade Relift to open it", where)


def write_atomically(path: Path | str, content: Content) -> None:
    """Write a whole file or leave the old one as it was. Missing folders are made."""
    with writing(path), partial_path(folder := Path(path).parent) as partial:
        folder.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            if callable(content):
                content(file)
            else:
                pieces = content.encode() if isinstance(content, str) else content
                file.writelines([pieces] if isinstance(pieces, bytes) else pieces)
        partial.replace(path)


@contextmanager
def partial_path(parent: Path) -> Iterator[Path]:
    """A hidden name for a file or folder in the making. What the block leaves there is deleted."""
    partial = parent / f".{uuid.uuid4().hex}.partial"
    try:
        yield partial
    except ReliftError as error:
        if error.where and Path(error.where.file).is_relative_to(partial):
            error.where = Location(str(parent))
        raise
    finally:
        _discard(partial)


def discard_partial_files(folder: Path) -> None:
    """Delete what a killed command was in the middle of writing."""
    for path in folder.glob(f".{'[0-9a-f]' * 32}.partial"):
        _discard(path)


def _discard(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """A failure in the block, such as a full disk, gets a message that names the file."""
    try:
        yield
    except OSError as error:
        raise ReliftError(f"cannot write it: {error.strerror}", Location(str(path))) from None
