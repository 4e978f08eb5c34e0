"""The files behind a user's task: its modules, what they import, and the data that they read.

Imports are found in the source, so one inside a function counts before it has run. Data files are
found by watching what the user's code opens.
"""

import ast
import hashlib
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib.util import find_spec, source_from_cache
from pathlib import Path
from traceback import walk_stack
from typing import Any

from relift.errors import ReliftError
from relift.graphs import reachable
from relift.logic.reader import read_clauses

MAX_BYTES = 64 * 2**20
"""A larger file is known by its size and by this much of its start."""

_RELIFT = f"{Path(__file__).parents[2]}{os.sep}"
_STANDARD_LIBRARY = f"{sysconfig.get_path('stdlib')}{os.sep}"
_SYSTEM = re.compile(r"^<|^/(proc|sys|etc)/|(site|dist)-packages|__pycache__")
_ENTRY_POINT = re.compile(r"([\w.]+):[\w.-]+")
_DRIVER = re.compile(r"\brelift\.(run|train)\(")

_read: list[set[Path]] = []
"""For each `files_read` under way, the files so far."""
_written: set[Path] = set()
"""What tasks have written in this process. A log or a cache is no part of a task."""


def digest(content: str | bytes) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]


def is_users(file: str) -> bool:
    """Whether a file is no part of the system, Python, an installed package or Relift."""
    return not (file.startswith((_RELIFT, _STANDARD_LIBRARY)) or _SYSTEM.search(file))


def portable_name(file: Path) -> str:
    """The path from the nearest folder that Python imports from, which survives a move."""
    file, folders = file.absolute(), [Path(folder).absolute() for folder in ("", *sys.path)]
    names = (file.relative_to(folder) for folder in folders if file.is_relative_to(folder))
    return min(names, key=lambda name: len(name.parts), default=file).as_posix()


def module_files(name: str) -> list[Path]:
    """The user's files that importing a module would run. Nothing is imported to find them."""
    top, *rest = name.split(".")
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return []
    starts = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [
        file
        for start in starts
        if is_users(f"{start}{os.sep}")
        for file in _along(Path(start), rest)
    ]


def with_imports(files: Iterable[Path]) -> list[Path]:
    """Those of some files that exist, and every module of the user's that they lead to."""
    return sorted(filter(os.path.isfile, reachable([file.absolute() for file in files], _imports)))


def file_digest(file: Path) -> str:
    """Comments, layout and line ends do not count."""
    with file.open("rb") as opened:
        content = opened.read(MAX_BYTES)
    with suppress(SyntaxError, ValueError, RecursionError, ReliftError):
        if file.suffix == ".py":
            return digest(ast.unparse(_syntax_tree(content)))
        if file.suffix == ".pl":
            return digest(repr([rule[:2] for rule in read_clauses(content.decode("utf-8-sig"))]))
    if file.suffix == ".pddl":
        content = b" ".join(re.findall(rb"[()]|[^\s()]+", re.sub(rb";.*", b"", content.lower())))
    return digest(content.replace(b"\r\n", b"\n") + b"%d" % max(file.stat().st_size, MAX_BYTES))


def edited(digests: dict[Path, str]) -> list[str]:
    """The names of the files that now have other digests. Another machine may lack them all."""
    present = (file for file in digests if file not in _written and file.is_file())
    return [portable_name(file) for file in present if file_digest(file) != digests[file]]


@lru_cache(1024)
def _syntax_tree(source: bytes) -> ast.Module:
    """A module without its docstrings, its `__main__` block, or the code that starts experiments.

    That code is whatever calls `relift.run` or `relift.train`, and the variables that only it uses.
    A user who raises `RUNS = 3` there has not changed the task.
    """
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_docstring(statement)]
    texts = {statement: ast.unparse(statement) for statement in tree.body}
    driver = [statement for statement in texts if _DRIVER.search(texts[statement])]
    kept = [s for s in texts if s not in driver and not texts[s].startswith("if __name__ == ")]
    for statement in kept[::-1]:
        assigned = _names([statement], ast.Store) if isinstance(statement, ast.Assign) else set()
        if assigned & _names(driver, ast.Load) and not assigned & _names(kept, ast.Load):
            driver.append(statement)
            kept.remove(statement)
    return ast.Module(kept, [])


def _names(statements: list[ast.stmt], use: type[ast.expr_context]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)}


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _imports(file: Path) -> Iterator[Path]:
    """The user's modules that a file imports, or names in an entry point such as `"mine:Env"`."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError, IndexError):
        for node in ast.walk(_syntax_tree(file.read_bytes())) if file.suffix == ".py" else ():
            match node:
                case ast.Import(names):
                    yield from (found for alias in names for found in module_files(alias.name))
                case ast.ImportFrom(module, names, level):
                    for name in (f"{module or ''}.{alias.name}".strip(".") for alias in names):
                        if level:
                            yield from _along(file.parents[level - 1], name.split("."))
                        else:
                            yield from module_files(name)
                case ast.Constant(str(text)) if entry_point := _ENTRY_POINT.fullmatch(text):
                    yield from module_files(entry_point[1])


def _along(start: Path, names: list[str]) -> list[Path]:
    """The modules and packages on the way from `start` down through some names."""
    stems = [start.joinpath(*names[:count]) for count in range(len(names) + 1)]
    files = [file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py"))]
    return [file for file in (start, *files) if file.is_file()]


@contextmanager
def files_read() -> Iterator[set[Path]]:
    """The files that the user's code reads in the block, and does not write. See `watch_files`."""
    _read.append(files := set[Path]())
    try:
        yield files
    finally:
        _read.pop()
        files -= _written


@cache
def watch_files() -> None:
    """Begin to see what is opened. It cannot be undone, and slows the whole process a little."""
    sys.addaudithook(_note_opened_file)


def _note_opened_file(event: str, arguments: tuple[Any, ...]) -> None:
    """A file counts if Relift called the user's code, which opened it itself or by a library."""
    if event != "open":
        return
    with suppress(OSError, ValueError, TypeError):
        name = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
        name = source_from_cache(name) if name.endswith(".pyc") else name
        if not is_users(name):
            return
        stack = (frame.f_code.co_filename for frame, _ in walk_stack(sys._getframe(1)))
        callers = [file for file in stack if is_users(file) or file.startswith(_RELIFT)]
        if not all(map(is_users, callers)) and is_users(callers[0]):
            writes = arguments[2] & (os.O_WRONLY | os.O_RDWR) and not name.endswith(".py")
            for files in [_written] if writes else _read:
                files.add(Path(name))
