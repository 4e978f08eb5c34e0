"""Arrays in one `.npz` file, which loads without running any code."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from relift.errors import Location, ReliftError
from relift.files import write_atomically

Tree = dict[str, Any]
"""Arrays and further trees, by name. No name has a slash."""


def save_tree(path: Path, tree: Tree) -> None:
    write_atomically(path, lambda file: np.savez(file, **dict(_leaves(tree, ""))))


@contextmanager
def opened_tree(path: Path, only: str = "") -> Iterator[Tree]:
    """A saved tree. A missing or misshapen array in the block is reported as damage to the file."""
    try:
        tree: Tree = {}
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            for name in [only] if only else arrays.files:
                *parents, leaf = name.split("/")
                branch = tree
                for parent in parents:
                    branch = branch.setdefault(parent, {})
                branch[leaf] = arrays[name]
        yield tree
    except OSError as error:
        raise ReliftError(f"cannot read it: {error.strerror}", Location(str(path))) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError):
        raise ReliftError("this file is damaged", Location(str(path))) from None


def _leaves(tree: Tree, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, item in tree.items():
        if isinstance(item, dict):
            yield from _leaves(item, f"{prefix}{name}/")
        else:
            yield prefix + name, item
