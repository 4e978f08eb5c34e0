"""Warnings about the actions, features and objects that knowledge names and a task lacks.

They are not errors, since knowledge from a larger task may rightly name more than this one has.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from weakref import WeakKeyDictionary

from relift.core.cases import anonymous, overlap
from relift.core.listed import ListedTask
from relift.core.options.model import OptionSet
from relift.core.task import Task
from relift.errors import did_you_mean, located
from relift.logic.goals import as_relation
from relift.logic.terms import Clause, Key, Struct, Term, Var, arguments, key_of, subterms
from relift.logic.typos import unknown_constants
from relift.logic.writer import term_text

_WARNED: WeakKeyDictionary[Task, set[Term]] = WeakKeyDictionary()
"""Knowledge is compiled for a task many times, and in parts, but each name gets one warning."""


def warn_of_unknown_names(
    task: Task, rules: Iterable[Clause], background: Sequence[Clause] = ()
) -> None:
    """Warn once of each name. The rules have actions as heads, and may call on `background`."""
    written = [(rule, True) for rule in rules if rule.where]
    written[:0] = [(rule, False) for rule in background if rule.where and rule.body]
    if not written:
        return
    vocabulary, warned = task.vocabulary.extended(background), _WARNED.setdefault(task, set())
    actions, entries = (task.actions, task.entries) if isinstance(task, ListedTask) else ((), ())
    forms = [*entries, *(as_relation(entry, Var("Value")) for entry in entries)]
    listed = {"action": _by_key(actions), "feature": _by_key(forms)}
    objects = dict.fromkeys(chain(task.objects, *map(arguments, (*actions, *entries))))

    def warn(rule: Clause, noun: str, term: Term, hint: str) -> None:
        if anonymous(term) not in warned:
            is_sampled = noun == "object" and actions and not entries
            lacks = f"random play in {task.name} showed" if is_sampled else f"{task.name} has"
            message = f"{rule.where}: {lacks} no {noun} {term_text(term)}{hint}"
            logging.getLogger("relift").warning(message)
        warned.update([anonymous(term), *(x for x in arguments(term) if x not in objects)])

    for rule, is_action in written:
        with located(rule.where):
            for noun, terms in (("action", [rule.head] * is_action), ("feature", rule.body)):
                for term, hint in _unlisted(terms, listed[noun]):
                    warn(rule, noun, term, hint)
            if task.objects or entries:
                for name, hint in unknown_constants(rule, vocabulary, objects, is_action):
                    warn(rule, "object", name, hint)


def warn_of_unknown_names_in_options(task: Task, option_set: OptionSet) -> None:
    rules = []
    for option in option_set.options:
        conditions = *option.initiations, *option.terminations
        rules += [Clause(option.goal, (), option.goal_where)] if option.goal else []
        rules += [Clause(option.head, part.body, part.where) for part in conditions]
        rules += [Clause(rule.action, rule.body, rule.where) for rule in option.rules]
    warn_of_unknown_names(task, rules, option_set.background)


def _by_key(terms: Iterable[Term]) -> dict[Key, list[Term]]:
    groups: dict[Key, list[Term]] = {}
    for term in terms:
        groups.setdefault(key_of(term), []).append(term)
    return groups


def _unlisted(terms: Iterable[Term], listed: dict[Key, list[Term]]) -> Iterator[tuple[Term, str]]:
    """The parts of some terms that have a listed name but match nothing listed, with hints."""
    for part in (part for term in terms for part in subterms(term) if isinstance(part, Struct)):
        known = listed.get(key_of(part))
        if known and not any(overlap(part, other) for other in known):
            yield part, did_you_mean(term_text(part), map(term_text, known))
