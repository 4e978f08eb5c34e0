"""Ground atoms as users write them: `"queue(m1, 3)"`, or `("queue", "m1", 3)`."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from relift.errors import ReliftError
from relift.logic.goals import ARITHMETIC, BUILT_IN, as_relation
from relift.logic.reader import read_term
from relift.logic.terms import Key, Struct, Term, arguments, key_of, make, variables

Atom: TypeAlias = str | tuple[Any, ...]

MAX_NAMES = 10_000

_RESERVED = {*BUILT_IN, *ARITHMETIC, ("legal", 1)}
_ENDS_IN_FRACTION = re.compile(r"(\w+\((?:\w+, ?)*)(-?\d+\.\d+)\)")


def parse_atom(atom: Atom) -> Term:
    """A tuple's first item is read as an atom, and its other items are further arguments."""
    if isinstance(atom, tuple | list) and len(atom) > 0 and isinstance(atom[0], str):
        head = _read(atom[0])
        term = make(key_of(head)[0], *arguments(head), *(_argument(x, atom) for x in atom[1:]))
    elif isinstance(atom, str):
        term = _read(atom)
    else:
        raise ReliftError(f"expected an atom such as 'at(a, b)' or ('at', 'a', 'b'), not {atom!r}")
    if key_of(term) in _RESERVED:
        raise ReliftError(f"{atom!r} means something else in a rule; choose another name")
    return term


def parse_names(names: Iterable[Atom], what: str) -> list[Term]:
    """The distinct atoms that name some actions, or the entries of an observation."""
    terms: dict[Term, None] = {}
    for name in names:
        if len(terms) == MAX_NAMES:
            raise ReliftError(f"`{what}` has more than the limit of {MAX_NAMES:,} names")
        if (term := parse_atom(name)) in terms:
            raise ReliftError(f"`{what}` lists {name!r} twice")
        terms[term] = None
    return list(terms)


def parse_types(types: Mapping[str, Iterable[Any]]) -> dict[Term, str]:
    """The type of each object, from the objects of each type."""
    found: dict[Term, str] = {}
    for name, things in types.items():
        if not (isinstance(name, str) and re.fullmatch(r"[a-z]\w*", name)):
            raise ReliftError(f"the type {name!r} must be one word that starts in lower case")
        if isinstance(things, str) or not isinstance(things, Iterable):
            raise ReliftError(f"`types` must have a list of objects for {name}, not {things!r}")
        for thing in sorted(things, key=str) if isinstance(things, set | frozenset) else things:
            if (other := found.setdefault(_argument(thing, "`types`"), name)) != name:
                raise ReliftError(f"`types` lists {thing!r} under both {other} and {name}")
    return found


def places_by_key(atoms: Sequence[Term]) -> dict[Key, list[int]]:
    """Where the atoms of each name and arity stand in a list."""
    places: dict[Key, list[int]] = {}
    for place, atom in enumerate(atoms):
        places.setdefault(key_of(atom), []).append(place)
    return places


def listed_facts(facts: Any) -> list[Atom]:
    """What a user's function returned, in an order that is the same in every process."""
    if isinstance(facts, list):
        return facts
    if isinstance(facts, Mapping):
        return [(*key, x) if isinstance(key, tuple) else (key, x) for key, x in facts.items()]
    if isinstance(facts, set | frozenset):
        return sorted(facts, key=str)
    if isinstance(facts, str) or not isinstance(facts, Iterable):
        raise ReliftError(f"`observations` must return a list of facts, not {facts!r}")
    return list(facts)


def split_value(fact: Atom) -> tuple[Atom, float] | None:
    """If a fact ends in a float, the same fact with the integer 0 in its place, and the float."""
    if isinstance(fact, str):
        found = _ENDS_IN_FRACTION.fullmatch(fact)
        return found and (f"{found[1]}0)", float(found[2]))
    if isinstance(fact, tuple) and len(fact) > 1 and isinstance(fact[-1], float | np.floating):
        value = float(fact[-1])
        return ((*fact[:-1], 0), value) if 0 < abs(value) < math.inf else None
    return None


def _read(text: str) -> Term:
    try:
        term = read_term(str(text))
    except ReliftError as error:
        raise ReliftError(f"cannot read {text!r} as an atom: {error.cause}") from None
    if isinstance(term, Struct) and key_of(term) == ("=", 2):
        term = as_relation(*term.args)
    if {"nan", "inf"}.intersection(arguments(term)):
        raise ReliftError(f"the fact {text} has a value that is NaN or infinite")
    if free := variables(term):
        cause = f"{free[0].name} in {text!r} is a variable"
        raise ReliftError(f"{cause}; start a name with a lower-case letter, or quote it")
    if isinstance(term, int | float):
        raise ReliftError(f"expected an atom such as 'at(a, b)', not the number {text}")
    return term


def _argument(value: Any, atom: Atom) -> Term:
    if isinstance(value, str):
        return str(value)
    if not isinstance(value, int | float | np.number | np.bool_):
        raise ReliftError(f"{value!r} in {atom!r} is neither a name nor a number")
    if not math.isfinite(number := float(value)):
        raise ReliftError(f"the fact {atom!r} has a value that is NaN or infinite")
    return int(number) if number.is_integer() else number
