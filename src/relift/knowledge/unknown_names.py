"""Warnings about names in a file of knowledge that may be slips, or may come from a larger task."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from relift.core.listed import ListedTask
from relift.core.options.model import OptionSet
from relift.core.task import Task
from relift.errors import did_you_mean, located
from relift.knowledge.cases import overlap
from relift.logic.goals import as_relation
from relift.logic.terms import (
    Clause,
    Key,
    Struct,
    Term,
    Var,
    arguments,
    key_of,
    substitute,
    subterms,
    variables,
)
from relift.logic.writer import term_text

_SEEN: WeakKeyDictionary[Task, set[tuple[str, Term]]] = WeakKeyDictionary()
"""Knowledge is compiled for a task many times, and in parts, but each name is judged once."""


class _Use(NamedTuple):
    noun: str
    term: Term
    known: Sequence[Term]


def warn_of_slips(task: Task, rules: Iterable[Clause]) -> None:
    """Warn at the first use of each action, feature or object that the task lacks."""
    listed, seen = _listed(task), _SEEN.setdefault(task, set())
    for rule in (rule for rule in rules if rule.where):
        with located(rule.where):
            for noun, term, known in _uses(task, listed, rule):
                use = noun, substitute(term, dict.fromkeys(variables(term), Var("_")))
                if use not in seen and not any(overlap(term, other) for other in known):
                    hint = did_you_mean(text := term_text(term), map(term_text, known))
                    warning = f"{rule.where}: {task.name} has no {noun} {text}{hint}"
                    logging.getLogger("relift").warning(warning)
                seen.add(use)


def warn_of_slips_in_options(task: Task, option_set: OptionSet) -> None:
    rules = []
    for option in option_set.options:
        conditions = *option.initiations, *option.terminations
        rules += [Clause(option.head, part.body, part.where) for part in conditions]
        rules += [Clause(rule.action, rule.body, rule.where) for rule in option.rules]
    warn_of_slips(task, rules)


def _listed(task: Task) -> dict[Key, list[Term]]:
    """A task's entries, both as functions and as relations."""
    forms: dict[Key, list[Term]] = {}
    for entry in task.entries if isinstance(task, ListedTask) else ():
        for form in (entry, as_relation(entry, Var("Value"))):
            forms.setdefault(key_of(form), []).append(form)
    return forms


def _uses(task: Task, listed: dict[Key, list[Term]], rule: Clause) -> Iterator[_Use]:
    parts = [part for goal in rule.body for part in subterms(goal) if isinstance(part, Struct)]
    if isinstance(task, ListedTask) and key_of(rule.head) in map(key_of, task.actions):
        yield _Use("action", rule.head, task.actions)
    yield from (_Use("feature", p, listed[key_of(p)]) for p in parts if key_of(p) in listed)
    if task.objects:
        declared = {mode.name for mode in (*task.vocabulary.modes, *task.vocabulary.schemas)}
        atoms = (atom for atom in (rule.head, *parts) if key_of(atom)[0] in declared)
        args = (arg for atom in atoms for arg in arguments(atom))
        yield from (_Use("object", arg, task.objects) for arg in args if isinstance(arg, str))
