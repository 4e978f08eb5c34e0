"""Arrays, states and episodes in one `.npz` file, which loads without running any code."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from relift.core.play import Episodes
from relift.errors import Location, ReliftError
from relift.files import write_atomically
from relift.logic.reader import read_term
from relift.logic.states import States, World
from relift.logic.store import FIRST_SYMBOL
from relift.logic.symbols import decode, encode
from relift.logic.writer import term_text

Tree = Mapping[str, Any]
"""Arrays and further trees, by name. No name has a slash."""


def save_tree(path: Path, tree: Tree) -> None:
    content = io.BytesIO()
    np.savez(content, **dict(_leaves(tree, "")))
    write_atomically(path, content.getvalue())


@contextmanager
def opened_tree(path: Path) -> Iterator[Tree]:
    """A saved tree. A missing or misshapen array in the block is reported as damage to the file."""
    try:
        tree: dict[str, Any] = {}
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            for name in arrays.files:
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


def states_tree(states: States) -> Tree:
    """The states without their world. Symbols go as text too, so that any process can name them."""
    codes = np.unique(np.concatenate([[], *(rows.ravel() for rows in states.facts.values())]))
    return {
        "values": states.values,
        "problems": states.problems,
        **({} if states.mask is None else {"mask": states.mask}),
        "predicates": np.array([name for name, _ in states.facts], np.str_),
        "facts": {str(place): rows for place, rows in enumerate(states.facts.values())},
        "symbols": np.array([term_text(decode(c)) for c in codes[codes >= FIRST_SYMBOL]], np.str_),
    }


def states_from(tree: Tree, world: World) -> States:
    for text in tree["symbols"].tolist():
        encode(read_term(text))
    tables = [(name, tree["facts"][str(i)]) for i, name in enumerate(tree["predicates"].tolist())]
    facts = {(name, rows.shape[1] - 1): rows for name, rows in tables}
    values, mask = tree["values"], tree.get("mask")
    if world.legal and mask is None:  # Format 1 has the mask as the last columns of the values.
        values, mask = values[:, : len(world.columns)], values[:, len(world.columns) :] == 1
    return States(world, len(values), facts, values, tree["problems"], mask)


def episodes_tree(episodes: Episodes) -> Tree:
    columns = {column.name: getattr(episodes, column.name) for column in fields(episodes)[:-1]}
    return columns | {"states": states_tree(episodes.states)}


def episodes_from(tree: Tree, world: World) -> Episodes:
    """Format 1 has no `succeeded`. There, a success is an ending with a positive reward."""
    older = {"succeeded": tree["terminated"] & (tree["rewards"] > 0)}
    return Episodes(**{**older, **tree, "states": states_from(tree["states"], world)})


def _leaves(tree: Tree, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, item in tree.items():
        if isinstance(item, Mapping):
            yield from _leaves(item, f"{prefix}{name}/")
        else:
            yield prefix + name, item
