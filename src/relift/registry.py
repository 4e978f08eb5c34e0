"""Tables from the names that users type to objects of ours, which are imported on first use."""

import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

from relift.errors import ReliftError, did_you_mean

Entry = TypeVar("Entry")


def resolve(path: str) -> Any:
    """The object at `module:attribute`, below the package."""
    return pkgutil.resolve_name(f"relift.{path}")


def path_of(entry: type) -> str:
    """The path at which `resolve` finds a class."""
    return f"{entry.__module__.removeprefix('relift.')}:{entry.__name__}"


class Registry(Generic[Entry]):
    def __init__(self, noun: str, entries: Mapping[str, Entry | str]) -> None:
        """An entry that is text is the path of its object, for `resolve`."""
        self._noun = noun
        self._entries = entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __getitem__(self, name: str) -> Entry:
        if name not in self._entries:
            hint = did_you_mean(str(name), self, "the choices are")
            raise ReliftError(f"unknown {self._noun} {name!r}{hint}")
        entry = self._entries[name]
        return resolve(entry) if isinstance(entry, str) else entry

    def name_of(self, entry: type) -> str:
        """The name of a class in the table, found without importing the others."""
        path = path_of(entry)
        return next((name for name in self if self._entries[name] == path), entry.__name__)
