"""Finds likely typos in rules that people write: singleton variables and unknown constants.

Either one makes a rule mean something else, though it still runs.
"""

import logging
import multiprocessing
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache
from itertools import product

from relift.errors import did_you_mean, located
from relift.logic.goals import IDENTITIES, calls
from relift.logic.modes import INPUT
from relift.logic.states import States
from relift.logic.store import FIRST_SYMBOL
from relift.logic.symbols import decode
from relift.logic.terms import (
    Clause,
    Key,
    Struct,
    Term,
    Var,
    arguments,
    directive,
    key_of,
    subterms,
    variables,
)
from relift.logic.vocabulary import Vocabulary
from relift.logic.writer import term_text

ALIKE = 0.75
"""How similar two variables' names must be for one to look like a misspelling of the other."""


def singletons(
    rule: Clause, parameters: Sequence[Var] = (), optional: Collection[Var] = ()
) -> Iterator[str]:
    """A message for each variable that occurs once, unless its name starts with `_`.

    `parameters` have their values from outside the rule. An `optional` variable may well occur
    once, like T in `pass(T) :- time < 5`, so it is named only if another variable looks like it.
    """
    terms = rule.head, *rule.body, *parameters, *parameters
    parts = (part for term in terms for part in subterms(term))
    uses = Counter(part for part in parts if isinstance(part, Var) and part.name[0] != "_")
    strict = [variable for variable in uses if uses[variable] == 1 and variable not in optional]
    for variable in (variable for variable in uses if uses[variable] == 1):
        others = [other for other in uses if other != variable]
        if variable in strict or _looks_like(variable, set(others).difference(strict)):
            hint = did_you_mean(variable.name, (other.name for other in others))
            advice = hint or "; it occurs only once, so write _ if that is meant"
            yield f"{rule.where}: singleton variable {variable.name}{advice}"


def _looks_like(variable: Var, others: Iterable[Var]) -> bool:
    """Whether it may be a misspelling of one of them. `Block2` is none of `Block`."""
    own, *stems = (each.name.rstrip("_0123456789") for each in (variable, *others))
    return bool(get_close_matches(own, set(stems) - {own}, cutoff=ALIKE))


def unknown_constants(
    rule: Clause, vocabulary: Vocabulary, objects: Collection[Term], is_action: bool = False
) -> Iterator[tuple[Term, str]]:
    """Each constant that is in no fact of its predicate, with a hint at what was meant.

    A fact can hold the task's `objects`, and the constants in the rules that derive it.
    The rule's head is checked too if it `is_action`.
    """
    atoms = [atom for goal in rule.body for atom in calls(goal)]
    atoms = [atom for atom in atoms if key_of(atom) in vocabulary.background.predicates]
    if not any(isinstance(thing, int | float) for thing in objects):
        yield from ((number, "") for number in _numbers_as_objects(atoms, vocabulary))
    uses = [(arguments(atom), [key_of(atom)]) for atom in atoms]
    actions, keys = [rule.head] * is_action, list(map(key_of, atoms))
    uses += [(arguments(action), keys) for action in actions]
    for part in (part for goal in rule.body for part in subterms(goal)):
        is_identity = isinstance(part, Struct) and part.name in (*IDENTITIES, "=")
        if is_identity and not set(variables(part)).isdisjoint(variables(*atoms, *actions)):
            uses.append((arguments(part), keys))
    for args, sources in uses:
        for name in (arg for arg in args if isinstance(arg, str) and arg not in objects):
            known = [own for key in sources for own in _constants(vocabulary, key)]
            if name not in known:
                names = [variable.name for variable in variables(rule.head, *rule.body)]
                capitalised = [own for own in names if own.lower() == name.lower()]
                hint = did_you_mean(name, map(term_text, [*objects, *known]))
                yield name, f"; did you mean {capitalised[0]}?" if capitalised else hint


def _numbers_as_objects(atoms: Iterable[Term], vocabulary: Vocabulary) -> Iterator[int]:
    """Such as the 1 of `highest_queue(1)`, where the type is that of an action's object."""
    types = {p.type for schema in vocabulary.schemas for p in schema.places if p.role == INPUT}
    numbered = [atom for atom in atoms if any(isinstance(arg, int) for arg in arguments(atom))]
    for atom, mode in product(numbered, vocabulary.modes):
        if mode.key == key_of(atom):
            pairs = zip(arguments(atom), mode.places, strict=False)
            yield from (arg for arg, p in pairs if isinstance(arg, int) and p.type in types)


def _constants(vocabulary: Vocabulary, key: Key) -> list[str]:
    """The constants in a predicate's rules, or the types if it has no rule or mode, as `isA`."""
    rules, modes = vocabulary.background.rules_behind(key), vocabulary.modes
    if not rules and all(mode.key != key for mode in modes):
        types = [place.type for mode in (*modes, *vocabulary.schemas) for place in mode.places]
        return [*types, *(name for pair in vocabulary.subtypes for name in pair)]
    parts = (part for rule in rules for term in (rule.head, *rule.body) for part in subterms(term))
    return [part for part in parts if isinstance(part, str)]


def objects_in(states: States, actions: Iterable[Term]) -> tuple[Term, ...]:
    """The constants that some states or actions name."""
    tables = [*states.facts.values(), *states.world.facts.values()]
    codes = {code for table in tables for code in table[table >= FIRST_SYMBOL].tolist()}
    return tuple(sorted({*map(decode, codes)}.union(*map(arguments, actions)), key=str))


def check_background(
    rules: Iterable[Clause], vocabulary: Vocabulary | None = None, objects: Collection[Term] = ()
) -> None:
    """Warn of singletons in a user's background and, given a vocabulary, of unknown constants."""
    for rule in (rule for rule in rules if not directive(rule)):
        for message in singletons(rule):
            _warn_once(message)
        with located(rule.where):
            for name, hint in unknown_constants(rule, vocabulary, objects) if vocabulary else ():
                _warn_once(f"{rule.where}: random play showed no object {term_text(name)}{hint}")


@cache
def _warn_once(message: str) -> None:
    """A background is read again for each size of a task, in each fold and in each worker."""
    if multiprocessing.parent_process() is None:
        logging.getLogger("relift").warning(message)
