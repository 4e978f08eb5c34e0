"""A name for each entry and each action: from a list, from a table, by key, or automatic."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from gymnasium import spaces

from relift.errors import ReliftError, counted
from relift.logic.terms import Term, arguments, key_of
from relift.logic.writer import term_text
from relift.tasks.own.atoms import MAX_NAMES, Atom, parse_atom, parse_names
from relift.tasks.own.layout import Keys, children, leaves, size_of
from relift.tasks.own.parts import ActionParts


class ObjectTable(NamedTuple):
    """Names for entries or actions that have a row for each object.

    `ObjectTable("m", ["queue", "age"])` stands for `queue(m1)`, `age(m1)`, `queue(m2)` and so on.
    """

    objects: str | Sequence[str | int]
    """Their names, or a stem that is numbered from 1 for as many as the space holds."""
    names: Sequence[Atom | None]
    """One for each column. The object goes first, so `"set(low)"` gives `set(m1, low)`."""
    transposed: bool = False
    """Whether each object has a column, and each name a row."""


Names: TypeAlias = Sequence[Atom | None] | Mapping[Any, Any] | ObjectTable


def entry_names(names: Names, space: spaces.Space) -> list[Atom | None]:
    """A name, or None, for each entry of an observation."""
    found: list[Atom | None] = []
    for given, part, what, _ in _by_key(names, space, "`observations`"):
        size = size_of(part)
        if given is None:
            found += [None] * size
        elif isinstance(given, ObjectTable):
            found += _table_names(given, part.shape or (size,), what)
        elif len(listed := _listed(given, what)) == size:
            found += listed
        elif not all(size_of(leaf) for _, leaf in leaves(part)):
            cause = f"{part} has a part with no fixed entries to name; leave it out, or make"
            raise ReliftError(f"{cause} `observations` a function from an observation to facts")
        else:
            cause = f"{what} has {counted(len(listed), 'name')}, but the observation has"
            raise ReliftError(f"{cause} {size:,} entr{'ies' if size > 1 else 'y'}")
    return found


def automatic_entries(space: spaces.Space, has_mask: bool) -> list[Atom | None]:
    """`obs_2` for `observation[2]`, and `obs_speed_0` for `observation["speed"][0]`."""
    if not 0 < (size := size_of(space)) <= MAX_NAMES:
        cause = f"{space} has {size:,} entries, and Relift names from 1 to {MAX_NAMES:,}"
        raise ReliftError(f"{cause}; give `observations` a function from an observation to facts")
    return [
        None if has_mask and keys[0] == "action_mask" else term_text(joined("obs", *keys, *index))
        for keys, leaf in leaves(space)
        if size_of(leaf)
        for index in np.ndindex(leaf.shape)
    ]


def action_names(names: Names | None, space: spaces.Space) -> list[Term]:
    """A name for each value of each part. A list for one `Discrete` may have any length."""
    found: list[Any] = []
    if isinstance(names, Mapping) and isinstance(space, spaces.Discrete):
        names = list(names)
    for given, part, what, keys in _by_key(names, space, "`actions`"):
        parts = ActionParts(part)
        size = len(parts.owners)
        if given is None:
            found += _automatic_actions(parts, keys)
        elif isinstance(given, ObjectTable):
            found += _table_actions(given, parts, what)
        elif len(listed := _listed(given, what)) == size or isinstance(space, spaces.Discrete):
            found += listed
        else:
            cause = f"{what} has {counted(len(listed), 'name')}, but {part} needs {size}"
            raise ReliftError(f"{cause}: one for each value of each part")
    terms = parse_names(found, "actions")
    arities: dict[str, int] = {}
    for name, arity in map(key_of, terms):
        if arities.setdefault(name, arity) != arity:
            raise ReliftError(f"the action {name} must always have the same number of arguments")
    return terms


def joined(*words: object) -> str:
    return "_".join(map(str, words))


def _automatic_actions(parts: ActionParts, outer: Keys) -> Iterator[str]:
    """`action_1`, or `action_2_is_1` for a part. With no arguments, each has rules of its own."""
    inner = leaves(parts.space, outer)
    paths = [(*keys, *index) for keys, leaf in inner for index in np.ndindex(leaf.shape)]
    for owner, value in zip(parts.owners, parts.values, strict=True):
        part = (*paths[owner], "is") if paths[owner] else ()
        yield term_text(joined("action", *part, str(value).replace("-", "minus_")))


def _by_key(
    names: Any, space: spaces.Space, what: str, keys: Keys = ()
) -> Iterator[tuple[Any, spaces.Space, str, Keys]]:
    """The names for each space inside this one, with what errors call them."""
    if not isinstance(names, Mapping):
        yield names, space, what, keys
        return
    if (inner := children(space)) is None or not names.keys() <= inner.keys():
        raise ReliftError(f"{what} has the keys {list(names)}, but the space is {space}")
    for key, child in inner.items():
        yield from _by_key(names.get(key), child, f"{what}[{key!r}]", (*keys, key))


def _listed(names: Any, what: str) -> list[Any]:
    if not isinstance(names, Iterable) or isinstance(names, set | frozenset):
        cause = f"{what} must be its names in order"
        raise ReliftError(f"{cause}, not a value of type {type(names).__name__}")
    return [names] if isinstance(names, str) else list(names)


def _table_names(table: ObjectTable, shape: tuple[int, ...], what: str) -> list[Atom | None]:
    """The names, row by row. A flat space holds one row after another."""
    names = _listed(table.names, f"`names` in the table of {what}")
    axis, size = int(bool(table.transposed)), int(np.prod(shape))
    if isinstance(table.objects, str):
        count = shape[axis] if len(shape) == 2 else size // max(len(names), 1)
        objects = [f"{table.objects}{number + 1}" for number in range(count)]
    else:
        objects = _listed(table.objects, f"`objects` in the table of {what}")
    own = (len(names), len(objects)) if axis else (len(objects), len(names))
    if shape not in (own, (own[0] * own[1],)) or not size:
        cause = f"the table of {what} has {counted(own[0], 'row')} and {counted(own[1], 'column')}"
        turned = len(shape) == 2 and shape[axis] == len(names) != shape[1 - axis]
        hint = f"; try transposed={not axis}" if turned else ""
        raise ReliftError(f"{cause}, but the space has the shape {shape}{hint}")
    terms = [None if name is None else parse_atom(name) for name in names]
    cells = product(terms, objects) if axis else (cell[::-1] for cell in product(objects, terms))
    return [
        None if term is None else (term_text(key_of(term)[0]), thing, *arguments(term))
        for term, thing in cells
    ]


def _table_actions(table: ObjectTable, parts: ActionParts, what: str) -> list[Atom | None]:
    """Where there are several parts, no row may end inside one."""
    found = _table_names(table, (size := len(parts.owners),), what)
    names = len(_listed(table.names, what))
    width = size // names if table.transposed else names
    if parts.count > 1 and not np.isin(np.arange(0, size, width), parts.starts).all():
        cause = f"the table of {what} has {counted(width, 'column')}, which does not fit"
        advice = (
            'name each value of a part, as ObjectTable("m", ["skip", "repair"]) does for 0 and 1'
        )
        raise ReliftError(f"{cause} {parts.space}; {advice}")
    return found
