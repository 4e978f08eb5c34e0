"""The built-in predicates that have at most one answer. None of them reads or writes anything."""

import operator
import re
from collections.abc import Callable
from itertools import groupby

from relift.logic.prolog.arithmetic import evaluate
from relift.logic.prolog.unification import (
    Cell,
    Live,
    Trail,
    check_size,
    instantiate,
    order_key,
    parts,
    spend,
    undo,
    unify,
    walk,
)
from relift.logic.terms import CONS, NIL, Key, Struct, arguments, make, make_list

Primitive = Callable[..., bool]
"""Takes the trail, and then the goal's arguments with their bindings followed."""

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def _split(term: Live) -> tuple[list[Live], Live]:
    found = []
    while type(term := walk(term)) is Struct and term.name == CONS and len(term.args) == 2:
        found.append(walk(term.args[0]))
        check_size(len(found))
        term = term.args[1]
    return found, term


def items(term: Live) -> list[Live]:
    found, tail = _split(term)
    if tail != NIL:
        raise TypeError
    return found


def _text(term: Live) -> str:
    if type(term) in (Cell, Struct):
        raise TypeError
    return str(term)


def _number_or_atom(text: str) -> Live:
    if not (match := _NUMBER.fullmatch(text)):
        return text
    return float(text) if match[1] or match[2] else int(text)


def _number(text: str) -> Live:
    if type(number := _number_or_atom(text)) is str:
        raise ValueError
    return number


def _spelling(as_codes: bool, parse: Callable[[str], Live]) -> Primitive:
    def spell(trail: Trail, word: Live, letters: Live) -> bool:
        if type(word) is not Cell:
            spend(len(_text(word)))
            return unify(letters, make_list(map(ord if as_codes else str, _text(word))), trail)
        return unify(word, parse("".join(map(chr if as_codes else _text, items(letters)))), trail)

    return spell


def _differ(trail: Trail, left: Live, right: Live) -> bool:
    size = len(trail)
    unifies = unify(left, right, trail)
    undo(trail, size)
    return not unifies


def _functor(trail: Trail, term: Live, name: Live, arity: Live) -> bool:
    if type(term) is Cell:
        check_size(arity)
        fresh: list[Live] = [Cell() for _ in range(arity)]
        return unify(term, make(name, *fresh), trail)
    own = term.name if type(term) is Struct else term
    return unify(name, own, trail) and unify(arity, len(arguments(term)), trail)


def _univ(trail: Trail, term: Live, listed: Live) -> bool:
    if type(term) is Cell:
        name, *args = items(listed)
        return unify(term, make(_text(name), *args) if args else name, trail)
    own = term.name if type(term) is Struct else term
    return unify(listed, make_list([own, *arguments(term)]), trail)


def _compare(left: Live, right: Live) -> str:
    mine, theirs = order_key(left), order_key(right)
    return "<" if mine < theirs else "=" if mine == theirs else ">"


def _sort(terms: Live) -> Live:
    ordered = sorted(items(terms), key=order_key)
    return make_list(next(twins) for _, twins in groupby(ordered, order_key))


def _keysort(pairs: Live) -> Live:
    return make_list(sorted(items(pairs), key=lambda pair: order_key(arguments(pair)[0])))


def _cells(term: Live) -> list[Live]:
    return list({part: None for part in parts(term) if type(part) is Cell})


def _join(words: Live, separator: Live = "") -> str:
    texts, between = list(map(_text, items(words))), _text(separator)
    check_size(size := sum(map(len, texts)) + len(between) * len(texts))
    spend(size // 10)
    return between.join(texts)


def _function(compute: Callable[..., Live]) -> Primitive:
    """The predicate whose last argument is a function of the others."""
    return lambda trail, *args: unify(args[-1], compute(*args[:-1]), trail)


def _comparison(test: Callable[[Live, Live], bool], measure: Callable[[Live], Live]) -> Primitive:
    return lambda _, left, right: test(measure(left), measure(right))


def _type_test(*types: type) -> Primitive:
    return lambda _, term: type(term) in types


_ORDERS = {
    ("<", "@<"): operator.lt,
    (">", "@>"): operator.gt,
    ("=<", "@=<"): operator.le,
    (">=", "@>="): operator.ge,
    ("=:=", "=="): operator.eq,
    ("=\\=", "\\=="): operator.ne,
}
PRIMITIVES: dict[Key, Primitive] = {
    ("true", 0): lambda _: True,
    ("fail", 0): lambda _: False,
    ("false", 0): lambda _: False,
    ("=", 2): lambda trail, left, right: unify(left, right, trail),
    ("\\=", 2): _differ,
    ("is", 2): lambda trail, result, expression: unify(result, evaluate(expression), trail),
    **{(names[0], 2): _comparison(test, evaluate) for names, test in _ORDERS.items()},
    **{(names[1], 2): _comparison(test, order_key) for names, test in _ORDERS.items()},
    ("compare", 3): lambda trail, order, left, right: unify(order, _compare(left, right), trail),
    ("var", 1): _type_test(Cell),
    ("nonvar", 1): _type_test(str, int, float, Struct),
    ("atom", 1): lambda _, term: type(term) is str and term != NIL,
    ("number", 1): _type_test(int, float),
    ("integer", 1): _type_test(int),
    ("float", 1): _type_test(float),
    ("atomic", 1): _type_test(str, int, float),
    ("compound", 1): _type_test(Struct),
    ("callable", 1): _type_test(str, Struct),
    ("is_list", 1): lambda _, term: _split(term)[1] == NIL,
    ("ground", 1): lambda _, term: not _cells(term),
    ("functor", 3): _functor,
    ("=..", 2): _univ,
    ("copy_term", 2): _function(lambda term: instantiate(term, {})),
    ("term_variables", 2): _function(lambda term: make_list(_cells(term))),
    ("name", 2): _spelling(True, _number_or_atom),
    ("atom_codes", 2): _spelling(True, str),
    ("atom_chars", 2): _spelling(False, str),
    ("number_codes", 2): _spelling(True, _number),
    ("number_chars", 2): _spelling(False, _number),
    ("atom_length", 2): _function(lambda atom: len(_text(atom))),
    ("atomic_list_concat", 2): _function(_join),
    ("atomic_list_concat", 3): _function(_join),
    ("sort", 2): _function(_sort),
    ("msort", 2): _function(lambda terms: make_list(sorted(items(terms), key=order_key))),
    ("keysort", 2): _function(_keysort),
}
