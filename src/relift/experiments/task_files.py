"""The files behind a user's task: its modules, what they import, and the data that they read.

Imports are found in the source, so one inside a function counts before it has run. Data files are
found by an audit hook, which sees what is opened once this module has been imported.
"""

import ast
import hashlib
import os
import re
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec, source_from_cache
from pathlib import Path
from traceback import walk_stack
from types import CodeType
from typing import Any

from relift.errors import ReliftError
from relift.graphs import reachable
from relift.logic.reader import read_clauses

MAX_BYTES = 64 * 2**20
"""A larger file is known by its size and by this much of its start."""

_RELIFT = f"{Path(__file__).parents[1]}{os.sep}"
_CALLERS = (_RELIFT, "<frozen importlib")
_STANDARD_LIBRARY = f"{sysconfig.get_path('stdlib')}{os.sep}"
_SYSTEM = re.compile(r"^<|^/(proc|sys|etc)/|(site|dist)-packages|__pycache__")
_ENTRY_POINT = re.compile(r"([\w.]+):[\w.-]+")
_DRIVER = re.compile(r"^if __name__ == '__main__'|\brelift\.(run|train)\(")

_opened: dict[tuple[str, str], set[tuple[str, bool]]] = defaultdict(set)
"""For a user's source file and a function in it: each file that it opened, and whether to write."""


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


def file_digests(files: Iterable[Path], functions: Iterable[CodeType]) -> dict[str, str]:
    """Digests of some files, of all that they import, and of what they and `functions` read."""

    def read_by(readers: Iterable[tuple[str, str]]) -> list[Path]:
        """A file that is also written, such as a log or a cache, is no input."""
        opened = {entry for reader in readers for entry in _opened.get(reader, ())}
        return [Path(file) for file, _ in opened if (file, True) not in opened]

    def used_by(file: Path) -> list[Path]:
        own = [reader for reader in list(_opened) if reader[0] == str(file)]
        return [*_imports(file), *read_by(own)] if file.suffix == ".py" else []

    data = read_by((code.co_filename, code.co_qualname) for code in functions)
    found = reachable([file.absolute() for file in (*files, *data)], used_by)
    return {portable_name(file): _file_digest(file) for file in sorted(found) if file.is_file()}


def _file_digest(file: Path) -> str:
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


@lru_cache(1024)
def _syntax_tree(source: bytes) -> ast.Module:
    """A module without docstrings, code that starts experiments, or variables only that uses."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [s for s in body if not isinstance(s, ast.Expr) or not _is_text(s.value)]
    driver = [statement for statement in tree.body if _DRIVER.search(ast.unparse(statement))]
    for statement in reversed(tree.body):
        assigned = _names([statement], ast.Store) if isinstance(statement, ast.Assign) else set()
        if assigned & _names(driver, ast.Load):
            others = [other for other in tree.body if other not in driver]
            driver += [] if assigned & _names(others, ast.Load) else [statement]
    tree.body = [statement for statement in tree.body if statement not in driver]
    return tree


def _names(statements: list[ast.stmt], use: type[ast.expr_context]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)}


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _imports(file: Path) -> Iterator[Path]:
    with suppress(OSError, SyntaxError, ValueError, RecursionError, IndexError):
        for node in ast.walk(_syntax_tree(file.read_bytes())):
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


def _note_opened_file(event: str, arguments: tuple[Any, ...]) -> None:
    """A file belongs to the user's function that opens it, itself or through a library.

    That function must be running for Relift or for an import, and not, say, to plot results.
    """
    if event != "open" or isinstance(arguments[0], int):
        return
    with suppress(OSError, ValueError, TypeError):
        file = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
        file = source_from_cache(file) if file.endswith(".pyc") else file
        if not is_users(file):
            return
        stack = [frame.f_code for frame, _ in walk_stack(sys._getframe(1))]
        callers = (n for n, code in enumerate(stack) if code.co_filename.startswith(_CALLERS))
        outermost = max(callers, default=0)
        for code in stack[:outermost]:
            if is_users(code.co_filename):
                writes = bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
                _opened[code.co_filename, code.co_qualname].add((file, writes))
            if is_users(code.co_filename) or code.co_filename.startswith(_RELIFT):
                return


sys.addaudithook(_note_opened_file)
