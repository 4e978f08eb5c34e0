"""Merging the notes that the agents of many runs wrote."""

import re
from collections.abc import Iterable

# A candidate's number is its name, and so is a digit inside a word.
_FIGURE = re.compile(r"(?<![\w.,])(?<!candidate )(-?\d+(?:,\d{3})*(?:\.\d+)?)(?!\w)")


def group_notes(notes: Iterable[str]) -> list[tuple[str, int]]:
    """Merge notes that differ only in their figures, and count them. The commonest come first."""
    groups: dict[tuple[str, ...], list[list[str]]] = {}
    for note in notes:
        parts = _FIGURE.split(note)
        groups.setdefault(tuple(parts[::2]), []).append(parts)
    merged = [
        ("".join(map(_range, zip(*group, strict=True))), len(group)) for group in groups.values()
    ]
    return sorted(merged, key=lambda pair: -pair[1])


def _range(texts: tuple[str, ...]) -> str:
    if len(set(texts)) == 1:
        return texts[0]
    ordered = sorted(texts, key=lambda text: float(text.replace(",", "")))
    return f"{ordered[0]} to {ordered[-1]}"
