"""The tests that a first-order tree may ask, given the variables that it already has.

TILDE and TG both refine through a `TreeLanguage`. Tests are written over numbered inputs, so those
for one list of types are compiled once, and serve every node that has such variables.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from typing import NamedTuple, TypeVar

from relift.errors import Location, ReliftError
from relift.logic.background import Background
from relift.logic.modes import CONSTANT, FIXED, INPUT, OUTPUT, Mode
from relift.logic.query import Pack, Query
from relift.logic.terms import Struct, Term, Var, make, substitute
from relift.logic.vocabulary import Vocabulary

FRESH = "new"
"""The role of a slot that only takes a new variable. An OUTPUT also takes an old one."""
MAX_TESTS = 100_000
"""The most tests that one list of variables may give rise to."""

_IDENTITIES = ("==", "\\==")
_VALUE = Var("#value")

Item = TypeVar("Item")
_Picks = tuple[int | None, ...]
"""For each slot, the number of an old variable, or None for something new."""
_Groups = list[set[int]]
"""The numbers of each group's variables."""
Signature = tuple[tuple[str, ...], ...]
"""The types of the head's variables, and then those of each group that a test must use."""


class Slot(NamedTuple):
    variable: Var
    role: str
    type: str


class Pattern(NamedTuple):
    """A conjunction that a node may add, once its slots are filled."""

    literals: tuple[Term, ...]
    slots: tuple[Slot, ...]
    measure: Term | None = None
    """An expression to compare with a threshold."""
    quota: tuple[str, int] | None = None
    """A name, and how often patterns of that name may occur in one conjunction."""
    where: Location | None = None

    @classmethod
    def of(cls, mode: Mode) -> "Pattern":
        places = {Var(f"P{position}"): place for position, place in enumerate(mode.places)}
        term = make(mode.name, *(p.value if p.role == FIXED else v for v, p in places.items()))
        slots = tuple(Slot(v, p.role, p.type) for v, p in places.items() if p.role != FIXED)
        return cls((), slots, term) if mode.numeric else cls((term,), slots)


@dataclass(frozen=True)
class Template:
    """A test over the variables `numbered(0)`, `numbered(1)` and so on, of which it adds some."""

    literals: tuple[Term, ...] = ()
    new_types: tuple[str, ...] = ()
    constants: tuple[Var, ...] = ()
    """Variables that stand for values from the data."""
    measure: Term | None = None
    quotas: tuple[tuple[str, int], ...] = ()
    where: Location | None = None
    """Where the pattern with its last constant was declared."""

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.literals if self.measure is None else (*self.literals, self.measure)

    @property
    def body(self) -> tuple[Term, ...]:
        measured = () if self.measure is None else (Struct("is", (_VALUE, self.measure)),)
        return (*self.literals, *measured)


class Refinements(NamedTuple):
    """The compiled tests of one signature, shortest first."""

    plain: list[Template]
    plain_pack: Pack
    measured: list[Template]
    measured_pack: Pack
    with_constants: list[tuple[Template, Query]]
    """Each query gives the template's constants, and then its measure if it has one."""


def numbered(position: int) -> Var:
    return Var(f"#{position}")


@dataclass(eq=False)
class TreeLanguage:
    background: Background
    patterns: Sequence[Pattern]
    is_a: Callable[[str, str], bool]
    lookahead: int = 0
    """How many more patterns a test may hold, each using a variable that the test introduced."""
    max_variables: int = 4
    """The most variables, besides the head's, that may be linked to each other."""
    _refinements: dict[Signature, Refinements] = field(default_factory=dict, repr=False)
    _queries: dict[tuple[tuple[Term, ...], ...], Query] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary,
        lookahead: int = 0,
        max_variables: int = 4,
        modes: Iterable[Mode] | None = None,
    ) -> "TreeLanguage":
        """A task's modes, or some others, with tests of whether two variables are one object."""
        modes = vocabulary.modes if modes is None else tuple(modes)
        places = [place for mode in (*modes, *vocabulary.schemas) for place in mode.places]
        left, right = Var("Left"), Var("Right")
        identities = [
            Pattern((make(name, left, right),), (Slot(left, INPUT, t), Slot(right, INPUT, t)))
            for name in _IDENTITIES
            for t in dict.fromkeys(place.type for place in places if place.role != FIXED)
        ]
        cases = [
            Pattern((make("=", left, right),), (Slot(left, INPUT, t), Slot(right, CONSTANT, t)))
            for t in dict.fromkeys(
                p.type for schema in vocabulary.schemas for p in schema.places if p.role == CONSTANT
            )
        ]
        patterns = [*map(Pattern.of, modes), *identities, *cases]
        return cls(vocabulary.background, patterns, vocabulary.is_a, lookahead, max_variables)

    def query(
        self, body: tuple[Term, ...], inputs: tuple[Term, ...], outputs: tuple[Term, ...] = ()
    ) -> Query:
        """A query that is compiled only the first time that it is asked for."""
        if (key := (body, inputs, outputs)) not in self._queries:
            self._queries[key] = Query(self.background, *key)
        return self._queries[key]

    def refinements(self, signature: Signature) -> Refinements:
        if signature not in self._refinements:
            self._refinements[signature] = self._compile(signature)
        return self._refinements[signature]

    def _compile(self, signature: Signature) -> Refinements:
        inputs = tuple(map(numbered, range(sum(map(len, signature)))))
        templates = self._templates(signature)
        plain = [t for t in templates if not t.constants and t.measure is None]
        measured = [t for t in templates if not t.constants and t.measure is not None]
        return Refinements(
            plain,
            Pack(self.background, [t.body for t in plain], inputs),
            measured,
            Pack(self.background, [t.body for t in measured], inputs, [[_VALUE]] * len(measured)),
            [
                (t, self.query(t.body, inputs, t.constants + (_VALUE,) * (t.measure is not None)))
                for t in templates
                if t.constants
            ],
        )

    def _templates(self, signature: Signature) -> list[Template]:
        types = tuple(type_name for part in signature for type_name in part)
        numbers = iter(range(len(types)))
        groups = [set(islice(numbers, len(part))) for part in signature][1:]
        room = self.max_variables - len(types) + len(signature[0])
        found: dict[tuple[Term, ...], Template] = {}
        level = [(Template(), groups)] if room >= 0 else []
        for left in range(self.lookahead, -1, -1):
            level = within_limit(
                longer
                for start, unused in level
                for longer in self._extensions(start, unused, types, room, is_last=not left)
            )
            for template, unused in level:
                if not unused:
                    found.setdefault(template.body, template)
            level = [(t, unused) for t, unused in level if t.new_types and t.measure is None]
        return sorted(found.values(), key=lambda t: (len(t.terms), len(t.new_types)))

    def _extensions(
        self, start: Template, unused: _Groups, given: tuple[str, ...], room: int, is_last: bool
    ) -> Iterator[tuple[Template, _Groups]]:
        """Add each pattern in every way, and give the groups that are then still unused.

        After the first pattern, each must use one of the new variables.
        """
        types = (*given, *start.new_types)
        ways = cache(partial(self._picks, types=types, room=room - len(start.new_types)))
        for pattern in self.patterns:
            for picks in ways(pattern.slots):
                old = [pick for pick in picks if pick is not None]
                connected = not start.new_types or any(pick >= len(given) for pick in old)
                left = [group for group in unused if group.isdisjoint(old)]
                if connected and not (is_last and left) and not _mirrored(pattern, old):
                    template = _fill(start, pattern, picks, len(types))
                    if not any(goal in start.literals for goal in template.terms[-1:]):
                        yield template, left

    def _picks(self, slots: Sequence[Slot], types: tuple[str, ...], room: int) -> list[_Picks]:
        """The ways to fill some slots with different variables, of which `room` may be new."""
        ways: list[tuple[_Picks, int]] = [((), room)]
        for role, kind in (slot[1:] for slot in slots):
            old = [i for i, t in enumerate(types) if role in (INPUT, OUTPUT) and self.is_a(t, kind)]
            options: list[tuple[int | None, bool]] = [(number, False) for number in old]
            options += [(None, role != CONSTANT)] * (role != INPUT)
            ways = within_limit(
                ((*picks, pick), left - is_new)
                for picks, left in ways
                for pick, is_new in options
                if left >= is_new and (pick is None or pick not in picks)
            )
        return [picks for picks, _ in ways]


def within_limit(tests: Iterable[Item]) -> list[Item]:
    if len(listed := list(islice(tests, MAX_TESTS + 1))) > MAX_TESTS:
        cause = f"the modes allow more than the limit of {MAX_TESTS:,} tests in one node"
        raise ReliftError(f"{cause}; use fewer modes, or lower lookahead or max_variables")
    return listed


def _mirrored(pattern: Pattern, old: list[int]) -> bool:
    """Whether this is `B == A`, which adds nothing to `A == B`."""
    match pattern.literals, old:
        case (Struct(name, (_, _)),), [left, right]:
            return name in _IDENTITIES and left > right
    return False


def _fill(start: Template, pattern: Pattern, picks: _Picks, known: int) -> Template:
    values: dict[Var, Term] = {}
    new_types: list[str] = []
    constants = list(start.constants)
    for slot, pick in zip(pattern.slots, picks, strict=True):
        if pick is not None:
            values[slot.variable] = numbered(pick)
        elif slot.role == CONSTANT:
            constants.append(Var(f"#constant{len(constants)}"))
            values[slot.variable] = constants[-1]
        else:
            values[slot.variable] = numbered(known + len(new_types))
            new_types.append(slot.type)
    return Template(
        (*start.literals, *(substitute(literal, values) for literal in pattern.literals)),
        (*start.new_types, *new_types),
        tuple(constants),
        None if pattern.measure is None else substitute(pattern.measure, values),
        start.quotas if pattern.quota is None else (*start.quotas, pattern.quota),
        pattern.where if len(constants) > len(start.constants) else start.where,
    )
