"""Abstract interpretation of values, which shows where the engine's answers are Prolog's.

The engine holds every number as a float, so it takes 2 for 2.0, and its arithmetic fails where
Prolog's evaluates `1/4` or raises an error. A goal is translated only if its values rule these out.
"""

from collections.abc import Collection, Iterable
from functools import reduce
from typing import Any, NamedTuple

from relift.logic.prolog.arithmetic import is_evaluable
from relift.logic.terms import NIL, Struct, Term, all_parts, split_list

MAX_EXACT = 2**50
"""Below this, arithmetic on floats gives the exact result for integers."""
BOX = "$number"


class ValueSet(NamedTuple):
    """Covers all that a variable may hold."""

    integers: frozenset[float] = frozenset()
    whole_floats: frozenset[float] = frozenset()
    fractions: bool = False
    computed: bool = False
    """If so, the two sets stand for any number of their type up to the size of their largest."""
    symbols: bool = False
    """Whether it may be an atom or a compound term."""
    expressions: bool = False
    """Whether it may be a compound term that has a value, such as `1/4`."""
    non_lists: bool = False
    """Whether it may be something other than a proper list."""
    inner_integers: frozenset[float] = frozenset()
    inner_floats: frozenset[float] = frozenset()
    """The whole numbers inside its compound terms."""

    @classmethod
    def of(cls, terms: Collection[Term]) -> "ValueSet":
        types = set(map(type, terms))

        def having(kind: type[Any]) -> Collection[Any]:
            if kind not in types:
                return ()
            return terms if len(types) == 1 else [term for term in terms if type(term) is kind]

        floats = set(having(float))
        whole = frozenset(filter(float.is_integer, floats))
        found = cls(frozenset(having(int)), whole, len(whole) < len(floats), symbols=str in types)
        found = found._replace(non_lists=any(split_list(term)[1] != NIL for term in terms))
        if not (compounds := {id(term): term for term in having(Struct)}.values()):
            return found
        inner = cls.of([part for part in all_parts(compounds) if type(part) is not Struct])
        return found._replace(
            symbols=True,
            expressions=any(map(is_evaluable, compounds)),
            inner_integers=inner.integers,
            inner_floats=inner.whole_floats,
        )

    @property
    def has_floats(self) -> bool:
        return self.fractions or bool(self.whole_floats)

    @property
    def size(self) -> float:
        """The magnitude of its largest whole number."""
        return max(map(abs, self.integers | self.whole_floats), default=0)

    def numbers(self) -> "ValueSet":
        return ValueSet(
            self.integers, self.whole_floats, self.fractions, self.computed, non_lists=True
        )

    def parts(self) -> "ValueSet":
        """What an argument of one of its compound terms may hold."""
        numbers = self._replace(integers=self.inner_integers, whole_floats=self.inner_floats)
        return numbers._replace(fractions=True, symbols=True, expressions=True, non_lists=True)

    def is_confused_with(self, other: "ValueSet") -> bool:
        """Whether the engine may take a term of each for the same, although they differ."""
        for one, two in ((self, other), (other, self)):
            if one.integers and two.whole_floats and (one.computed or two.computed):
                return True
            if one.integers & two.whole_floats or one.inner_integers & two.inner_floats:
                return True
        large = [{n for n in side.integers if abs(n) >= MAX_EXACT} for side in (self, other)]
        every = large[0] | large[1]
        return all(large) and len(set(map(float, every))) < len(every)

    def spellings(self, number: int) -> list[Term]:
        """Which of an integer and the equal float it may be."""
        kinds = (number, self.integers), (float(number), self.whole_floats)
        return [n for n, held in kinds if n in held or (held and self.computed)] or [number]

    def is_exact(self) -> bool:
        """Whether it has only numbers, on which the engine's arithmetic is Prolog's."""
        return not (self.symbols or self.expressions) and self.size < MAX_EXACT


def union(sets: Iterable[ValueSet]) -> ValueSet:
    def joined(one: Any, two: Any) -> ValueSet:
        return ValueSet(*(a | b for a, b in zip(one, two, strict=True)))

    return reduce(joined, sets, ValueSet())


def boxed(term: Term) -> Term:
    """A term with `'$number'('2.0')` for each number whose float may stand for another too."""
    if isinstance(term, Struct):
        return Struct(term.name, tuple(map(boxed, term.args)))
    is_whole_float = isinstance(term, float) and term.is_integer()
    is_large = isinstance(term, int) and abs(term) >= MAX_EXACT
    return Struct(BOX, (str(term),)) if is_whole_float or is_large else term


def unboxed(term: Term) -> Term:
    match term:
        case Struct(name, (str(text),)) if name == BOX:
            return int(text) if text.lstrip("-").isdigit() else float(text)
        case Struct(name, args):
            return Struct(name, tuple(map(unboxed, args)))
    return term


def calculated(operator: str, left: ValueSet, right: ValueSet) -> ValueSet | None:
    """The results of one of the engine's operators. None if it may raise an error in Prolog."""
    if operator in ("min", "max"):
        return union([left, right])
    floats = left.has_floats or right.has_floats
    may_be_zero = right.computed or 0 in right.integers or 0 in right.whole_floats
    if (operator in ("/", "//", "mod") and may_be_zero) or (operator in ("//", "mod") and floats):
        return None
    size = left.size * right.size if operator == "*" else left.size + right.size
    integers = frozenset([size] if left.integers and right.integers else [])
    return ValueSet(
        integers,
        frozenset([0.0] if floats else []),
        floats or operator == "/",
        computed=True,
        non_lists=True,
    )
