"""`show`: the rules in a knowledge file, or how two files differ."""

import html
import re

from relift.knowledge.catalog import GivenKnowledge, as_knowledge

_NUMBER = re.compile(r"(?<![\w.])[-+]?\d+(\.\d+)?(e[-+]?\d+)?")


class Text(str):
    """A string that a prompt or a notebook shows as it would be printed."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self)}</pre>"


def show(knowledge: GivenKnowledge, other: GivenKnowledge | None = None) -> Text:
    """The rules, without any stored examples. Given two, what changed from the first to the second.

    A rule is marked `-` if it is gone, `+` if it is new, and `<` then `>` if its numbers changed.
    """
    first = as_knowledge(knowledge)
    if other is None:
        return Text(first)
    return Text(_differences(first.rules(), as_knowledge(other).rules()))


def _differences(old: list[str], new: list[str]) -> str:
    """Rules are paired by their text if they can be, and then by their text without its numbers."""
    unpaired = dict(enumerate(old))
    partners: dict[int, int] = {}
    for key in (str, _shape):
        offers: dict[str, list[int]] = {}
        for place, rule in unpaired.items():
            offers.setdefault(key(rule), []).append(place)
        for place, rule in enumerate(new):
            if place not in partners and offers.get(key(rule)):
                partners[place] = offers[key(rule)].pop(0)
                del unpaired[partners[place]]
    marked: list[tuple[str, str]] = []
    for place, rule in enumerate(new):
        if place not in partners:
            marked.append(("+", rule))
        elif (was := old[partners[place]]) == rule:
            marked.append((" ", rule))
        else:
            marked += [("<", was), (">", rule)]
    marked += [("-", rule) for rule in unpaired.values()]
    same, changed, gone, added = map([mark for mark, _ in marked].count, " >-+")
    summary = f"{same} the same, {changed} with other numbers, {gone} gone, {added} new"
    order = [partners[place] for place in sorted(partners)]
    lines = [f"{mark} {line}" for mark, rule in marked for line in rule.splitlines()]
    return "\n".join([*lines, "", summary + "; the order differs" * (order != sorted(order))])


def _shape(rule: str) -> str:
    return " ".join(_NUMBER.sub("#", rule).split())
