"""The built-in predicates that have at most one answer. None of them reads or writes anything."""

import operator
import re
from collections.abc import Callable
from itertools import groupby

import numpy as np

from relift.logic.prolog.arithmetic import compared, evaluate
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
from relift.logic.reader import read_number
from relift.logic.terms import CONS, NIL, Key, Struct, arguments, make, make_list

Primitive = Callable[..., bool]
"""Takes the trail, and then the goal's arguments with their bindings followed."""

_ODD_NUMBER = re.compile(
    r"[-+]?(?:[0-9][0-9a-fA-Fxob']*[ _]\s*\w.*|inf|infinite|nan|epsilon)", re.DOTALL
)
"""Some texts that SWI-Prolog may take for numbers, although the reader does not."""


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


def _open_list(trail: Trail, term: Live, length: Live, end: Live) -> bool:
    """Holds for a list, or for one that ends in a variable."""
    found, tail = _split(term)
    is_open = type(tail) is Cell or tail == NIL
    return is_open and unify(length, len(found), trail) and unify(end, tail, trail)


def _is_count(term: Live) -> bool:
    """Whether a term is an integer from 0 up, or is free to become one."""
    return type(term) is Cell or (type(term) is int and term >= 0)


def _text(term: Live) -> str:
    if type(term) in (Cell, Struct) or term == NIL:
        raise TypeError
    if type(term) is not float:
        return str(term)
    digits, _, exponent = np.format_float_scientific(term, trim="0").partition("e")
    return str(term) if -5 < int(exponent) < 15 else f"{digits}e{int(exponent):+}"


def _number_or_atom(text: str) -> Live:
    if (number := read_number(text)) is None and _ODD_NUMBER.fullmatch(text):
        raise ValueError
    return text if number is None else number


def _number(text: str) -> Live:
    if type(number := _number_or_atom(text.lstrip())) is str:
        raise ValueError
    return number


def _spelling(as_codes: bool, parse: Callable[[str], Live]) -> Primitive:
    """The predicate between an atom or a number and the list of its characters or codes."""

    def spell(trail: Trail, word: Live, letters: Live) -> bool:
        if type(word) is Cell or (parse is _number and not free_cells(letters)):
            _require(type(word) in (Cell, int, float))
            return unify(word, parse(_spelled(letters)), trail)
        _require(parse is not _number or type(word) is not str)
        spend(len(text := _text(word)))
        if unify(letters, make_list(map(ord if as_codes else str, text)), trail):
            return True
        tail = _split(letters)[1]
        _require(type(tail) is Cell or tail == NIL)
        # SWI-Prolog takes characters for codes in some forms, and not in others.
        return not _require(bool(free_cells(letters)) or _spelled(letters) != text)

    return spell


def _spelled(letters: Live) -> str:
    found = items(letters)
    return "".join(map(chr, found if found and type(found[0]) is int else map(ord, found)))


def _require(condition: bool) -> bool:
    """Refuse the goal in hand unless its arguments meet a condition."""
    if not condition:
        raise TypeError
    return True


def _is_a(term: Live, kind: type) -> bool:
    """Whether a term is of a type, or is free to become so."""
    return type(term) in (Cell, kind)


def _differ(trail: Trail, left: Live, right: Live) -> bool:
    size = len(trail)
    unifies = unify(left, right, trail)
    undo(trail, size)
    return not unifies


def _functor(trail: Trail, term: Live, name: Live, arity: Live) -> bool:
    if type(term) is Cell:
        _require(arity >= 0 and type(name) in ((str,) if arity else (str, int, float)))
        check_size(arity)
        fresh: list[Live] = [Cell() for _ in range(arity)]
        return unify(term, make(name, *fresh), trail)
    own = term.name if type(term) is Struct else term
    return unify(name, own, trail) and unify(arity, len(arguments(term)), trail)


def _univ(trail: Trail, term: Live, listed: Live) -> bool:
    if type(term) is Cell:
        name, *args = items(listed)
        _require(type(name) in ((str,) if args else (str, int, float)))
        return unify(term, make(name, *args), trail)
    _require(type(tail := _split(listed)[1]) is Cell or (tail == NIL and listed != NIL))
    own = term.name if type(term) is Struct else term
    return unify(listed, make_list([own, *arguments(term)]), trail)


def _compare(trail: Trail, order: Live, left: Live, right: Live) -> bool:
    _require(type(order) is Cell or order in ("<", "=", ">"))
    mine, theirs = order_key(left), order_key(right)
    return unify(order, "<" if mine < theirs else "=" if mine == theirs else ">", trail)


def _sort(place: Live, order: Live, terms: Live) -> Live:
    """Sort by an argument, or by the whole term for place 0. A strict order drops duplicates."""
    _require(type(place) is int and place >= 0 and order in ("@<", "@=<", "@>", "@>="))

    def key(term: Live) -> list[tuple[object, ...]]:
        return order_key(arguments(term)[place - 1] if place else term)

    ordered = sorted(items(terms), key=key, reverse=">" in order)
    return make_list(ordered if "=" in order else (next(g) for _, g in groupby(ordered, key)))


def _keysort(pairs: Live) -> Live:
    _require(all(type(p) is Struct and (p.name, len(p.args)) == ("-", 2) for p in items(pairs)))
    return _sort(1, "@=<", pairs)


def _are_variants(left: Live, right: Live) -> bool:
    def shape(term: Live) -> list[tuple[object, ...]]:
        ranks: dict[int, int] = {}
        return [k if k[0] else (0, ranks.setdefault(k[1], len(ranks))) for k in order_key(term)]

    return shape(left) == shape(right)


def _atom_number(trail: Trail, atom: Live, number: Live) -> bool:
    if type(atom) is Cell:
        return _require(type(number) in (int, float)) and unify(atom, _text(number), trail)
    _require(type(atom) is str)
    return type(found := _number_or_atom(_text(atom))) is not str and unify(number, found, trail)


def _atom_length(trail: Trail, atom: Live, length: Live) -> bool:
    _require(_is_count(length))
    return unify(length, len(_text(atom)), trail)


def _char_code(trail: Trail, char: Live, code: Live) -> bool:
    if type(code) is Cell:
        return unify(code, ord(char), trail)
    return _require(type(char) is Cell or ord(char) >= 0) and unify(char, chr(code), trail)


def _spans(atom: Live, before: Live, length: Live, after: Live, part: Live) -> Live:
    """The answers of `sub_atom/5` that fit its bound arguments, as `span(B, L, A, Part)`."""
    text = _text(atom)
    spans: list[Live] = []
    _require(all(map(_is_count, (before, length, after))))
    if type(part) is not Cell:
        length = len(_text(part))
    for start in range(len(text) + 1) if type(before) is Cell else [before]:
        room = len(text) - start
        known = length if type(length) is int else room - after if type(after) is int else None
        for size in range(room + 1) if known is None else [known]:
            check_size(len(spans))
            spend(len(piece := text[start : start + size]) // 10)
            if 0 <= size <= room and (type(part) is Cell or piece == _text(part)):
                spans.append(
                    make("span", start, size, room - size, piece if type(part) is Cell else part)
                )
    return make_list(spans)


def free_cells(term: Live) -> list[Live]:
    return list({part: None for part in parts(term) if type(part) is Cell})


def _concatenate(trail: Trail, words: Live, separator: Live, whole: Live) -> bool:
    """Join words, or split the whole at the separator if some word is not known."""
    between = _text(separator)
    if free_cells(words):
        pieces, (given, tail) = _text(whole).split(between), _split(words)
        _require(all(_is_a(word, str) for word in given) and (type(tail) is Cell or tail == NIL))
        spend(len(pieces))
        return unify(words, make_list(pieces), trail)
    texts = list(map(_text, items(words)))
    check_size(size := sum(map(len, texts)) + len(between) * len(texts))
    spend(size // 10)
    return _require(_is_a(whole, str)) and unify(whole, between.join(texts), trail)


def _function(compute: Callable[..., Live]) -> Primitive:
    """The predicate whose last argument is a function of the others."""
    return lambda trail, *args: unify(args[-1], compute(*args[:-1]), trail)


def _comparison(test: Callable[[Live, Live], bool], of_values: bool) -> Primitive:
    if of_values:
        return lambda _, left, right: test(*compared(left, right))
    return lambda _, left, right: test(order_key(left), order_key(right))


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
    **{(names[0], 2): _comparison(test, True) for names, test in _ORDERS.items()},
    **{(names[1], 2): _comparison(test, False) for names, test in _ORDERS.items()},
    ("compare", 3): _compare,
    ("=@=", 2): lambda _, left, right: _are_variants(left, right),
    ("\\=@=", 2): lambda _, left, right: not _are_variants(left, right),
    ("var", 1): _type_test(Cell),
    ("nonvar", 1): _type_test(str, int, float, Struct),
    ("atom", 1): lambda _, term: type(term) is str and term != NIL,
    ("number", 1): _type_test(int, float),
    ("integer", 1): _type_test(int),
    ("float", 1): _type_test(float),
    ("atomic", 1): _type_test(str, int, float),
    ("compound", 1): _type_test(Struct),
    ("callable", 1): lambda _, term: type(term) in (str, Struct) and term != NIL,
    ("is_list", 1): lambda _, term: _split(term)[1] == NIL,
    ("ground", 1): lambda _, term: not free_cells(term),
    ("functor", 3): _functor,
    ("=..", 2): _univ,
    ("copy_term", 2): _function(lambda term: instantiate(term, {})),
    ("term_variables", 2): _function(lambda term: make_list(free_cells(term))),
    ("name", 2): _spelling(True, _number_or_atom),
    ("atom_codes", 2): _spelling(True, str),
    ("atom_chars", 2): _spelling(False, str),
    ("number_codes", 2): _spelling(True, _number),
    ("number_chars", 2): _spelling(False, _number),
    ("char_code", 2): _char_code,
    ("atom_number", 2): _atom_number,
    ("atom_length", 2): _atom_length,
    ("atomic_list_concat", 2): lambda trail, words, whole: _concatenate(trail, words, "", whole),
    ("atomic_list_concat", 3): _concatenate,
    ("$open list", 3): _open_list,
    ("$count", 1): lambda _, term: _is_count(term),
    ("$spans", 6): _function(_spans),
    ("sort", 4): _function(_sort),
    ("sort", 2): _function(lambda terms: _sort(0, "@<", terms)),
    ("msort", 2): _function(lambda terms: _sort(0, "@=<", terms)),
    ("keysort", 2): _function(_keysort),
}
