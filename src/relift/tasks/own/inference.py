"""The declarations of a user's task, inferred from its actions and a sample of its states."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

from relift.arrays import Floats
from relift.errors import ReliftError, did_you_mean, located
from relift.logic.modes import CONSTANT, INPUT, OUTPUT, Mode, parse_mode
from relift.logic.names import placeholders
from relift.logic.terms import Clause, Key, Struct, Term, declaration, directive, key_of, make
from relift.logic.vocabulary import precondition
from relift.tasks.own import booleans, comparisons
from relift.tasks.own.sample import Function, Objects, StateSample, objects_by_key
from relift.tasks.own.signature import ObjectTypes, Position, declared_types, positions

MAX_MIXED_ARITY = 3
"""With more arguments than this, a mode has constants for all of its roles or for none."""
MAX_PLAIN_FUNCTIONS = 6
"""Learners compare up to this many functions with no arguments in pairs."""
MAX_PROPERTIES = 4
"""Learners compare up to this many functions, or predicates, of one object in pairs."""
MAX_PAIRED = 20
"""Up to this many of either have their comparisons, which knowledge of a simpler task may use."""

Pattern = tuple[Term, ...]


class Given(NamedTuple):
    """What is known of a task besides its sample."""

    masked: bool
    types: Mapping[Term, str]
    """The type that the user has given some objects."""
    flags: frozenset[Key]
    """The functions that can only be 0 or 1."""
    progress: Sequence[Term]
    """The flags that show how much of an action has been chosen."""


class Inference:
    """`modes` and `rules` complete the user's `own` clauses.

    A name that the user has given a mode, function or action declaration gets no other.
    `differences` lists the ground instances of each difference that learners should try, such as
    `[x_minus(me, coin1), x_minus(me, coin2)]`.
    """

    def __init__(
        self, sample: StateSample, own: Sequence[Clause], given: Given, twins: booleans.Twins
    ) -> None:
        self.modes: list[Clause] = []
        self.rules = list(sample.rules)
        self.differences: list[list[Term]] = []
        self.comparisons: set[str] = set()
        self._sample = sample
        self._masked = given.masked
        self._own = own
        declared = list(_declared_modes(own))
        self._overridden = {(kind == "action", mode.name) for kind, mode, _ in declared}
        observed = defaultdict(list, sample.predicates)
        for key, function in sample.functions.items():
            observed[key] = observed[key] + function.objects
        progress = objects_by_key(given.progress)
        self._taken = {key_of(clause.head)[0] for clause in own}
        self._taken.update(name for name, _ in (*observed, *progress))
        named = [pair for kind, m, _ in declared for pair in declared_types(m, kind == "action")]
        self._signature = ObjectTypes(observed, sample.actions, progress, named, given.types)
        self.rules += twins.rules(self._signature)

        for key in sample.actions:
            self._declare("action", key[0], [self._schema(key)])
        for key, objects in (sample.predicates | progress).items():
            self._declare("mode", key[0], self._patterns(key, objects))
        for key, function in sample.functions.items():
            patterns = self._patterns(key, function.objects)
            if is_flag := key in twins.functions and function.is_binary:
                self._declare("mode", key[0], patterns)
            if not (is_flag and key in given.flags):
                self._declare("function", key[0], patterns)
        for key, function in sample.functions.items():
            self._compare(key, function)
        self._compare_plain_functions()
        self._compare_properties()
        self._compare_booleans(twins)
        self.comparisons -= {name for of_action, name in self._overridden if not of_action}
        self._tell_kinds_apart(given.types)
        if given.masked and "usable" not in self._taken:
            self._define_usable()

    def check_types(self) -> None:
        """Refuse a user's mode that no rule could use, because nothing has its input's type."""
        places = [(p, clause) for _, m, clause in _declared_modes(self._own) for p in m.places]
        known = {*self._signature.types.values(), *(p.type for p, _ in places if p.role == OUTPUT)}
        for clause in self._own:
            match directive(clause):
                case Struct("subtype", narrow_and_wide):
                    known.update(map(str, narrow_and_wide))
        for place, clause in places:
            if place.role == INPUT and place.type not in known:
                hint = did_you_mean(place.type, sorted(known), "the types are")
                raise ReliftError(f"no object has the type {place.type}{hint}", clause.where)

    def _declare(self, kind: str, name: str, patterns: Iterable[Pattern]) -> None:
        if (kind == "action", name) not in self._overridden:
            self.modes += [declaration(kind, make(name, *pattern)) for pattern in patterns]

    def _derive(self, derived: comparisons.Derived, patterns: Iterable[Pattern]) -> bool:
        """Add a comparison, and say whether its name was free."""
        if derived.name in self._taken:
            return False
        self._taken.add(derived.name)
        if derived.name != "is_a":
            self.comparisons.add(derived.name)
        self.rules += derived.rules
        self._declare("function" if derived.numeric else "mode", derived.name, patterns)
        return True

    def _place(self, role: str, position: Position) -> Term:
        return make(role, self._signature.types[position])

    def _schema(self, key: Key) -> Pattern:
        return tuple(
            self._place(INPUT if self._signature.is_lifted(position) else CONSTANT, position)
            for position in positions(key, of_action=True)
        )

    def _patterns(self, key: Key, objects: Objects, variable: str = OUTPUT) -> list[Pattern]:
        """The arguments of each mode: a variable for any object, and a constant for a role."""
        patterns: dict[Pattern, None] = {}
        roles = self._signature.roles
        for row in {tuple(x if x in roles else None for x in row): row for row in objects}.values():
            pairs = zip(positions(key), row, strict=True)
            options = [self._options(position, thing, variable) for position, thing in pairs]
            ends = (tuple(option[end] for option in options) for end in (0, -1))
            patterns |= dict.fromkeys(product(*options) if key[1] <= MAX_MIXED_ARITY else ends)
        return list(patterns)

    def _options(self, position: Position, thing: Term, variable: str) -> list[Term]:
        signature, free = self._signature, self._place(variable, position)
        if thing not in signature.roles:
            return [free]
        if len(signature.occupants[position]) == 1:
            return [free, thing] if thing in signature.acted_on else [thing]
        only_roles = signature.roles.issuperset(signature.occupants[position])
        return [free, self._place(CONSTANT, position) if only_roles else thing]

    def _compare(self, key: Key, function: Function) -> None:
        graded = not function.is_binary
        signed = function.values.min() < 0 < function.values.max()
        magnitude = comparisons.magnitude(key)
        patterns = self._patterns(key, function.objects)
        self._derive(magnitude, patterns if signed else [])
        for position in positions(key):
            things = self._signature.occupants[position]
            acted_on = not self._signature.acted_on.isdisjoint(things)
            groups = [(key, "", True), ((magnitude.name, key[1]), "", signed)]
            groups += [(key, "usable", acted_on)] if self._masked else []
            for compared, among, useful in groups:
                for derived in comparisons.extremes(compared, position.place, among):
                    offered = function.objects if useful and graded and len(things) > 1 else []
                    variable = INPUT if derived.numeric else OUTPUT
                    self._derive(derived, self._patterns(key, offered, variable))
        if key[1] == 1:
            self._subtract(Position(*key, 0), graded)

    def _subtract(self, position: Position, graded: bool) -> None:
        things = self._signature.occupants[position]
        difference = comparisons.difference(position.name)
        patterns = list(self._pairs(position)) if graded else []
        if self._derive(difference, patterns):
            for pattern in patterns:
                pairs = product(*([arg] if arg in things else things for arg in pattern))
                self.differences.append([make(difference.name, a, b) for a, b in pairs if a != b])

    def _pairs(self, position: Position) -> Iterator[Pattern]:
        """Pairs of objects to subtract: a role and any object, or two arguments of one action."""
        signature, things = self._signature, self._signature.occupants[position]
        roles = [thing for thing in things if thing in signature.roles - signature.acted_on]
        if len(roles) < len(things):
            yield from ((role, self._place(OUTPUT, position)) for role in roles)
        elif len(roles) <= MAX_PLAIN_FUNCTIONS:
            yield from combinations(roles, 2)
        types = ([signature.types[p] for p in positions(key, True)] for key in self._sample.actions)
        if any(places.count(signature.types[position]) > 1 for places in types):
            yield (self._place(INPUT, position),) * 2

    def _compare_plain_functions(self) -> None:
        plain = {key[0]: f for key, f in sorted(self._sample.functions.items()) if not key[1]}
        for pair in combinations(plain, 2) if len(plain) <= MAX_PAIRED else ():
            graded = all(len(plain[name].values) > 2 for name in pair)
            tried = graded and len(plain) <= MAX_PLAIN_FUNCTIONS
            difference = comparisons.own_difference(*pair, 0)
            if self._derive(difference, [()] if tried else []) and tried:
                self.differences.append([difference.name])

    def _compare_properties(self) -> None:
        """Compare two properties of one object, as `price_minus_worth(X)` does."""
        for first, second, things in self._property_pairs(self._sample.predicates):
            patterns = [(self._place(OUTPUT, Position(first, 1, 0)),)] if things else []
            self._derive(comparisons.disagreement(first, second), patterns)
        functions = self._sample.functions
        for first, second, things in self._property_pairs(functions):
            one, other = functions[first, 1].values, functions[second, 1].values
            things = things if _alike(one, other) else []
            difference = comparisons.own_difference(first, second, 1)
            given, free = ((self._place(role, Position(first, 1, 0)),) for role in (INPUT, OUTPUT))
            if not self._derive(difference, [given] if things else []):
                continue
            self.differences.append([make(difference.name, x) for x in things])
            for extreme in comparisons.extremes((difference.name, 1), 0, ""):
                ranks = len(things) > 1 and len(one) > 2 and not extreme.numeric
                self._derive(extreme, [free] if ranks else [])

    def _compare_booleans(self, twins: booleans.Twins) -> None:
        """The comparisons that learners would try if each Boolean came in its other encoding."""
        functions = {key: f for key, f in self._sample.functions.items() if key in twins.functions}
        facts = [key for key in self._sample.predicates if key in twins.predicates]
        flags = [*facts, *(key for key, function in functions.items() if function.is_binary)]
        for first, second, _ in self._property_pairs(flags):
            self._derive(comparisons.disagreement(first, second), [])
        for first, second, _ in self._property_pairs([*facts, *functions]):
            if self._derive(difference := comparisons.own_difference(first, second, 1), []):
                for extreme in comparisons.extremes((difference.name, 1), 0, ""):
                    self._derive(extreme, [])

    def _property_pairs(self, keys: Iterable[Key]) -> Iterator[tuple[str, str, list[Term]]]:
        """Names with one argument of one type, and the objects for which learners compare them."""
        signature, by_type = self._signature, defaultdict(list)
        for position in (Position(*key, 0) for key in sorted(keys) if key[1] == 1):
            by_type[signature.types[position]].append(position)
        for places in by_type.values():
            tried = signature.acted_on if len(places) <= MAX_PROPERTIES else set()
            for one, other in combinations(places, 2) if len(places) <= MAX_PAIRED else ():
                shared = tried.intersection(signature.occupants[other])
                yield one.name, other.name, [x for x in signature.occupants[one] if x in shared]

    def _tell_kinds_apart(self, listed: Mapping[Term, str]) -> None:
        """`is_a(coin2, coin)` and `is_a(left, left)`, for types with several kinds of object."""
        signature, family = self._signature, self._signature.family
        kinds: dict[str, set[Term]] = defaultdict(set)
        facts = {thing: Clause(make("is_a", thing, kind)) for thing, kind in listed.items()}
        for position, things in signature.occupants.items():
            lifted = position.of_action and signature.is_lifted(position)
            for thing in things:
                facts[thing] = Clause(make("is_a", thing, family(thing) or thing))
                if lifted or (
                    family(thing) and thing in signature.observed and not position.of_action
                ):
                    kinds[signature.types[position]].add(family(thing) or thing)
        rules = [declaration("static", make("/", "is_a", 2)), *facts.values()]
        mixed = [(make(INPUT, t), make(CONSTANT, "kind")) for t in kinds if len(kinds[t]) > 1]
        self._derive(comparisons.Derived("is_a", False, rules), mixed)

    def _define_usable(self) -> None:
        """`usable(X)` holds if some legal action names X."""
        self.rules.append(declaration("static", make("/", "usable", 1)))
        for name, arity in self._sample.actions:
            args = placeholders(arity)
            legal = precondition(make(name, *args))
            self.rules += [Clause(make("usable", arg), (legal,)) for arg in args]


def _alike(one: Floats, other: Floats) -> bool:
    """Whether two sorted samples seem to have one unit: they share over a third of their span."""
    lows, highs = (one[0], other[0]), (one[-1], other[-1])
    return bool(min(highs) - max(lows) > (max(highs) - min(lows)) / 3)


def _declared_modes(own: Sequence[Clause]) -> Iterator[tuple[str, Mode, Clause]]:
    for clause in own:
        match directive(clause):
            case Struct("mode" | "function" | "action" as kind, (mode,)):
                with located(clause.where):
                    yield kind, parse_mode(mode), clause
