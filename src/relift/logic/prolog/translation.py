"""From procedural Prolog to rules that the compiled engine runs with the same answers.

Once it is known which arguments of a call are bound, most procedural code has a plain meaning:
`var/1` is decided, a cut is an if-then-else, and taking a bound term apart is a look-up in a table
of the data's compound terms. Each predicate gets a version for each such pattern of arguments.
"""

from collections.abc import Sequence
from itertools import count

from relift.logic.goals import ARITHMETIC, COMPARISONS
from relift.logic.prolog.database import Predicate, library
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
    key_of,
    make,
    negation,
    substitute,
    subterms,
    variables,
)

PARTS = "parts of "
"""`'parts of f'(T, A, B)` holds where `T = f(A, B)` is a term of the data."""
WHOLE_FLOAT, INTEGER = ("whole float", 1), ("whole number", 1)
"""The data's numbers that are written as `3.0`, and as `3`. To the engine these are one value."""
MAX_CLAUSES = 100
"""A predicate with more clauses, or goals in one, is interpreted unless it is ground facts."""

Goals = list[Term]
Known = dict[Var, bool]
"""The variables that have a value: True if the engine surely has it too, and else False."""


class Procedural(Exception):
    """Only the interpreter can run this."""


class Translator:
    def __init__(self, predicates: dict[Key, Predicate]) -> None:
        self.rules: dict[Key, list[Clause]] = {}
        self.tables: dict[Key, None] = {}
        """The tables of facts that the rules read."""
        self._predicates = predicates
        self._open: list[Key] = []
        self._computes = self._recurses = False
        self._names = count()

    def define(self, name: str, clauses: Sequence[Clause], bound: Sequence[bool]) -> None:
        """Add rules, under a new name, for some clauses whose calls have these arguments bound."""
        key = name, len(bound)
        self._recurses |= key in self._open
        if key not in self.rules:
            size = max([len(clauses), *(len(clause.body) for clause in clauses)])
            if size > MAX_CLAUSES or len(self._open) > MAX_CLAUSES // 4:
                raise Procedural
            self.rules[key] = []
            self._open.append(key)
            self.rules[key] = self._rules(
                make(name, *(self._fresh() for _ in bound)), clauses, bound
            )
            self._open.pop()
        # Recursion runs bottom-up, where new numbers might never end; and they are in no table.
        if self._computes and (self._recurses or {WHOLE_FLOAT, INTEGER} & self.tables.keys()):
            raise Procedural

    def _rules(self, head: Term, clauses: Sequence[Clause], bound: Sequence[bool]) -> list[Clause]:
        branches: list[Term] = []
        for clause in clauses:
            renamed = {variable: self._fresh() for variable in variables(clause.head, *clause.body)}
            pairs = zip(arguments(head), arguments(clause.head), strict=True)
            links = [Struct("=", (own, substitute(arg, renamed))) for own, arg in pairs]
            inputs = [link for link, is_bound in zip(links, bound, strict=True) if is_bound]
            outputs = [link for link in links if link not in inputs]
            goals = [*inputs, *(substitute(goal, renamed) for goal in clause.body), *outputs]
            known = dict.fromkeys(variables(*(link.args[0] for link in inputs)), True)
            if branch := self._branch(goals, known):
                branches.append(branch[0])
        if any(key_of(branch) == ("->", 2) for branch in branches):
            branches = [chain(";", branches, "fail")]
        never = Clause(head, ("fail", *(make("=", arg, 0) for arg in arguments(head))))
        return [Clause(head, conjuncts(branch)) for branch in branches] or [never]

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
            known.update(dict.fromkeys(own, False))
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
            return self._call(goal, predicate, bound, known)
        match key[0], args:
            case ("true", ()) | (",", (_, _)):
                return self._conjunction(conjuncts(goal), known)
            case "fail" | "false", ():
                return None
            case ";" | "->", (_, _):
                return self._disjunction(goal, known)
            case "once", (inner,):
                return self._disjunction(Struct("->", (inner, "true")), known)
            case "forall", (condition, inner):
                return self._goal(negation([condition, negation([inner])]), known)
            case "\\+" | "not", (inner,):
                own = {v: self._fresh() for v in variables(inner) if v not in known}
                body = self._goal(substitute(inner, own), dict(known))
                return [] if body is None else [negation(body)] if body else None
            case "var" | "nonvar" as test, (term,):
                return [] if (isinstance(term, Var) and not bound[0]) == (test == "var") else None
            case "number" | "integer" | "float" as test, (Var() as term,):
                return self._type_test(test, term) if bound[0] else None
            case "=", (left, right):
                return self._unify(*((left, right) if bound[0] else (right, left)), known)
            case "\\=", (left, right) if any(isinstance(a, Var) and a not in known for a in args):
                return None
            case "==" | "\\==" | "\\=", (_, _) if all(bound) and all(map(_is_flat, args)):
                return [goal]
            case "is", (result, expression) if bound[1] and _is_arithmetic(expression):
                self._computes, value = True, self._fresh()
                known[value] = True
                return [make("is", value, expression), *self._unify(value, result, known)]
            case name, (_, _) if name in COMPARISONS and all([*bound, *map(_is_arithmetic, args)]):
                return [goal]
        if predicate:
            return self._call(goal, predicate, bound, known)
        raise Procedural

    def _call(self, goal: Term, predicate: Predicate, bound: list[bool], known: Known) -> Goals:
        (name, _), args = key_of(goal), arguments(goal)
        free = [arg for arg, is_bound in zip(args, bound, strict=True) if not is_bound]
        if not all(map(_is_flat, args)) or not (predicate.table or len(set(free)) == len(free)):
            raise Procedural
        if predicate.table:
            self.tables[key_of(goal)] = None
        else:
            name += " " + "".join("+" if is_bound else "-" for is_bound in bound)
            self.define(name, predicate.clauses, bound)
        known.update(dict.fromkeys(variables(goal), True))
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
        for outcome in outcomes:
            known.update({v: all(other.get(v) for other in outcomes) for v in outcome})
        return [chain(";", branches, "fail")] if outcomes else None

    def _unify(self, value: Term, term: Term, known: Known) -> Goals:
        """Match a term with a value that is bound."""
        if not _is_flat(value) or not known.keys() >= set(variables(value)):
            raise Procedural
        if _is_flat(term):
            known.update(dict.fromkeys(variables(term), True))
            return [make("=", term, value)]
        parts = [self._fresh() for _ in arguments(term)]
        known.update(dict.fromkeys(parts, True))
        goals = [make(PARTS + key_of(term)[0], value, *parts)]
        self.tables[key_of(goals[0])] = None
        for part, arg in zip(parts, arguments(term), strict=True):
            goals += self._unify(part, arg, known)
        return goals

    def _type_test(self, test: str, term: Var) -> Goals:
        if test == "number":
            return [make("=:=", term, term)]
        self.tables[table := INTEGER if test == "integer" else WHOLE_FLOAT] = None
        listed, fraction = make(table[0], term), make("=\\=", term, make("//", term, 1))
        return [
            listed if test == "integer" else negation([negation([make(";", fraction, listed)])])
        ]

    def _fresh(self) -> Var:
        return Var(f"V#{next(self._names)}")


def _is_flat(term: Term) -> bool:
    """Whether the engine can hold this as one value."""
    return not isinstance(term, Struct) or not variables(term)


def _is_single(goal: Term) -> bool:
    """Whether a translated goal has at most one solution."""
    name = key_of(goal)[0]
    return name in ("=", "is", "==", "\\==", "\\=", "\\+", *COMPARISONS) or name.startswith(PARTS)


def _is_arithmetic(term: Term) -> bool:
    return all(key_of(p) in ARITHMETIC for p in subterms(term) if isinstance(p, str | Struct))
