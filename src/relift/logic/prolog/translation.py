"""From procedural Prolog to rules that the compiled engine runs with the same answers.

Once it is known which arguments of a call are bound, most procedural code has a plain meaning:
`var/1` is decided, a cut is an if-then-else, and taking a bound term apart is a look-up in a table
of the data's compound terms. Each predicate gets a version for each such pattern of arguments,
and for the values that they may hold.
"""

from collections.abc import Sequence
from itertools import count

from relift.logic.goals import ARITHMETIC, COMPARISONS
from relift.logic.prolog.database import LIBRARY, Predicate, Table, library
from relift.logic.prolog.values import ValueSet, calculated, union
from relift.logic.terms import (
    Clause,
    Key,
    Struct,
    Term,
    Var,
    arguments,
    chain,
    conjunction,
    conjuncts,
    is_ground,
    key_of,
    make,
    negation,
    substitute,
    variables,
)

PARTS = "parts of "
"""`'parts of f'(T, A, B)` holds where `T = f(A, B)` is a term of the data."""
MAX_CLAUSES = 100
"""A predicate with more clauses, or goals in one, is interpreted unless it is ground facts."""

Goals = list[Term]
Known = dict[Var, ValueSet | None]
"""What each bound variable may hold. None if the engine may not have the same value as Prolog."""
Inputs = tuple[ValueSet | None, ...]
"""What each argument of a call may hold. None for a free one."""


class Procedural(Exception):
    """Only the interpreter can run this."""


class Translator:
    """`label` keeps the names of its rules apart from those of other translators."""

    def __init__(self, predicates: dict[Key, Predicate], label: str) -> None:
        self.rules: dict[Key, list[Clause]] = {}
        self.tables: dict[Key, Table | None] = {}
        """The tables that the rules read. Those of PARTS are left for the caller to fill."""
        self._predicates, self._label = predicates, label
        self._versions: dict[tuple[Key, Inputs], str] = {}
        self._outputs: dict[Key, list[ValueSet]] = {}
        self._open: list[Key] = []
        self._computes = self._recurses = False
        self._names = count()

    def translate(self, name: str, clause: Clause, inputs: Inputs) -> list[ValueSet]:
        """Add rules under a name, and give the values of each argument in their answers."""
        earlier = dict(self.rules)
        while True:  # A recursive call's outputs are known only once they stop growing.
            self.rules, outputs = dict(earlier), dict(self._outputs)
            found = self._define(name, [clause], inputs)
            if not self._recurses or outputs == self._outputs:
                return found

    def _define(self, name: str, clauses: Sequence[Clause], inputs: Inputs) -> list[ValueSet]:
        key = name, len(inputs)
        self._recurses |= key in self._open
        outputs = self._outputs.setdefault(key, [ValueSet()] * len(inputs))
        if key not in self.rules:
            size = max([len(clauses), *(len(clause.body) for clause in clauses)])
            if size > MAX_CLAUSES or len(self._open) > MAX_CLAUSES // 4:
                raise Procedural
            self.rules[key] = []
            self._open.append(key)
            head = make(name, *(self._fresh() for _ in inputs))
            self.rules[key], answers = self._rules(head, clauses, inputs)
            self._outputs[key] = list(map(union, zip(outputs, *answers, strict=True)))
            self._open.pop()
        # Recursion runs bottom-up, where new numbers might never end.
        if self._computes and self._recurses:
            raise Procedural
        return self._outputs[key]

    def _rules(
        self, head: Term, clauses: Sequence[Clause], inputs: Inputs
    ) -> tuple[list[Clause], list[list[ValueSet]]]:
        """The rules, and the values of the head's arguments after each that can succeed."""
        branches: list[Term] = []
        answers = []
        given = dict(zip(variables(head), inputs, strict=True))
        for clause in clauses:
            renamed = {variable: self._fresh() for variable in variables(clause.head, *clause.body)}
            pairs = zip(arguments(head), arguments(clause.head), strict=True)
            links = [Struct("=", (own, substitute(arg, renamed))) for own, arg in pairs]
            first = [link for link, values in zip(links, inputs, strict=True) if values]
            last = [link for link in links if link not in first]
            goals = [*first, *(substitute(goal, renamed) for goal in clause.body), *last]
            known: Known = {variable: values for variable, values in given.items() if values}
            if branch := self._branch(goals, known):
                branches.append(branch[0])
                answers += [[_values(variable, known) for variable in given]] if branch[1] else []
        if any(key_of(branch) == ("->", 2) for branch in branches):
            branches = [chain(";", branches, "fail")]
        never = Clause(head, ("fail", *(make("=", arg, 0) for arg in arguments(head))))
        return [Clause(head, conjuncts(branch)) for branch in branches] or [never], answers

    def _branch(self, goals: Goals, known: Known) -> tuple[Term, bool] | None:
        """Goals as a branch of a disjunction, and whether it can succeed. None if it does nothing.

        A cut commits to the branch. The goals before it get variables of their own, so that the
        engine cannot bind them sooner. These are handed on only if the engine's first solution is
        sure to be Prolog's.
        """
        cut, before = goals.index("!") if "!" in goals else len(goals), dict(known)
        if (body := self._conjunction(goals[:cut], known)) is None:
            return None
        if cut == len(goals):
            return Struct(",", ("true", conjunction(body))), True
        own = {v: self._fresh() for v in known if v not in before}
        choices = [key_of(goal) for goal in body if not _is_single(goal)]
        if choices and (len(choices) > 1 or choices[0] not in self.tables):
            known.update(dict.fromkeys(own))
        handed = [make("=", variable, own[variable]) for variable in own if known[variable]]
        test = conjunction([substitute(goal, own) for goal in body])
        rest, succeeds = self._branch(goals[cut + 1 :], known) or ("fail", False)
        return Struct("->", (test, conjunction([*handed, rest]) if succeeds else "fail")), succeeds

    def _conjunction(self, goals: Sequence[Term], known: Known) -> Goals | None:
        """None if the goals always fail."""
        body: Goals = []
        for goal in goals:
            if (more := self._goal(goal, known)) is None:
                return None
            body += more
        return body

    def _goal(self, goal: Term, known: Known) -> Goals | None:
        is_sure = all(map(known.get, known.keys() & variables(goal)))
        if not isinstance(goal, str | Struct) or not is_sure:
            raise Procedural
        key, args = key_of(goal), arguments(goal)
        bound = [known.keys() >= set(variables(arg)) for arg in args]
        predicate = self._predicates.get(key)
        if predicate and predicate is not library().get(key):
            return self._call(goal, predicate, known)
        match key[0].removeprefix(LIBRARY), args:
            case ("true", ()) | (",", (_, _)):
                return self._conjunction(conjuncts(goal), known)
            case "fail" | "false", ():
                return None
            case ";" | "->", (_, _):
                return self._disjunction(goal, known)
            case "once", (inner,):
                return self._disjunction(Struct("->", (inner, "true")), known)
            case "memberchk", (_, items) if not _values(items, known).non_lists:
                return self._goal(make("once", make(LIBRARY + "member", *args)), known)
            case "forall", (condition, inner):
                return self._goal(negation([condition, negation([inner])]), known)
            case "\\+" | "not", (inner,):
                own = {v: self._fresh() for v in variables(inner) if v not in known}
                body = self._goal(substitute(inner, own), dict(known))
                return [] if body is None else [negation(body)] if body else None
            case "var" | "nonvar" as test, (term,):
                return [] if (isinstance(term, Var) and not bound[0]) == (test == "var") else None
            case "number" | "integer" | "float" as test, (Var() as term,):
                return self._type_test(test, term, known) if bound[0] else None
            case "=", (left, right):
                return self._unify(*((left, right) if bound[0] else (right, left)), known)
            case "\\=", (left, right) if any(isinstance(a, Var) and a not in known for a in args):
                return None
            case "==" | "\\==" | "\\=", (left, right) if all(bound):
                _match(left, _values(right, known), known.copy())
                return [goal]
            case "is", (result, expression):
                self._computes, value = True, self._fresh()
                known[value] = _evaluated(expression, known)
                return [make("is", value, expression), *self._unify(value, result, known)]
            case name, (left, right) if name in COMPARISONS:
                _evaluated(left, known)
                _evaluated(right, known)
                return [goal]
        if predicate:
            return self._call(goal, predicate, known)
        raise Procedural

    def _call(self, goal: Term, predicate: Predicate, known: Known) -> Goals:
        key, args = key_of(goal), arguments(goal)
        if table := predicate.table:
            self.tables[key] = table
            for arg, values in zip(args, table.values, strict=True):
                _match(arg, values, known)
            return [goal]
        free = [arg for arg in args if isinstance(arg, Var) and arg not in known]
        if len(set(free)) < len(free):
            raise Procedural
        inputs = tuple(None if arg in free else _values(arg, known) for arg in args)
        name = f"{key[0]} {len(self._versions)} of {self._label}"
        name = self._versions.setdefault((key, inputs), name)
        for arg, values in zip(args, self._define(name, predicate.clauses, inputs), strict=True):
            if isinstance(arg, Var):
                known[arg] = values
        return [make(name, *args)]

    def _disjunction(self, goal: Term, known: Known) -> Goals | None:
        branches, outcomes = [], []
        for option in arguments(goal) if key_of(goal)[0] == ";" else [goal]:
            match option:
                case Struct("->", (condition, then)) if "!" not in (condition, then):
                    goals = [condition, "!", then]
                case _:
                    goals = [Struct(",", ("true", option))]
            if branch := self._branch(goals, inner := dict(known)):
                branches.append(branch[0])
                outcomes += [inner] if branch[1] else []
        for variable in {variable: None for outcome in outcomes for variable in outcome}:
            each = [outcome.get(variable) for outcome in outcomes]
            known[variable] = union(filter(None, each)) if all(each) else None
        return [chain(";", branches, "fail")] if outcomes else None

    def _unify(self, value: Term, term: Term, known: Known) -> Goals:
        """Match a term with a value that is bound."""
        values = _values(value, known)
        if _is_flat(term):
            _match(term, values, known)
            return [make("=", term, value)]
        parts = [self._fresh() for _ in arguments(term)]
        known.update(dict.fromkeys(parts, values.parts()))
        goals = [make(PARTS + key_of(term)[0], value, *parts)]
        self.tables[key_of(goals[0])] = None
        for part, arg in zip(parts, arguments(term), strict=True):
            goals += self._unify(part, arg, known)
        return goals

    def _type_test(self, test: str, term: Var, known: Known) -> Goals:
        known[term] = values = _values(term, known).numbers()
        is_number = make("=:=", term, term)
        if test == "number":
            return [is_number]
        floats = values._replace(integers=frozenset())
        integers = values._replace(whole_floats=frozenset(), fractions=False)
        known[term] = floats if test == "float" else integers
        if not (values.integers and values.has_floats):
            return [is_number if values.has_floats == (test == "float") else "fail"]
        if integers.is_confused_with(floats):
            raise Procedural
        listed = make(f"whole floats {next(self._names)} of {self._label}", term)
        self.tables[key_of(listed)] = Table([(number,) for number in values.whole_floats], 1)
        is_integer = conjunction([make("=:=", term, make("//", term, 1)), negation([listed])])
        return [is_number, negation([is_integer])] if test == "float" else [*conjuncts(is_integer)]

    def _fresh(self) -> Var:
        return Var(f"V#{next(self._names)}")


def _is_flat(term: Term) -> bool:
    """Whether the engine can hold this as one value."""
    return not isinstance(term, Struct) or is_ground(term)


def _is_single(goal: Term) -> bool:
    """Whether a translated goal has at most one solution."""
    name = key_of(goal)[0]
    return name in ("fail", "=", "is", "==", "\\==", "\\=", "\\+", *COMPARISONS) or name.startswith(
        PARTS
    )


def _values(term: Term, known: Known) -> ValueSet:
    """What a ground term or a bound variable may be."""
    if is_ground(term):
        return ValueSet.of([term])
    if isinstance(term, Var) and (values := known.get(term)):
        return values
    raise Procedural


def _match(term: Term, values: ValueSet, known: Known) -> None:
    """Record that a term unifies with one of some values."""
    if isinstance(term, Var) and term not in known:
        known[term] = values
    elif (own := _values(term, known)).is_confused_with(values):
        raise Procedural
    elif isinstance(term, Var) and not values.symbols:
        known[term] = own.numbers()


def _evaluated(expression: Term, known: Known) -> ValueSet:
    values: ValueSet | None
    if isinstance(expression, Struct) and key_of(expression) in ARITHMETIC:
        sides = [_evaluated(arg, known) for arg in expression.args]
        values = calculated(expression.name, sides[0], sides[-1])
    else:
        values = _values(expression, known)
    if not (values and values.is_exact()):
        raise Procedural
    return values
