"""Depth-first resolution with an explicit stack. It does no I/O, and changes no clause."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeAlias

from relift.errors import ReliftError, did_you_mean
from relift.logic.prolog.database import Predicate, library, predicates
from relift.logic.prolog.primitives import PRIMITIVES
from relift.logic.prolog.unification import (
    Cell,
    Live,
    Trail,
    instantiate,
    resolve,
    tick,
    undo,
    unify,
    walk,
)
from relift.logic.terms import (
    Clause,
    Key,
    Struct,
    Term,
    Var,
    arguments,
    key_of,
    key_text,
    make,
    make_list,
    substitute,
)
from relift.logic.writer import goals_text, term_text, with_blanks

MAX_STEPS = 2_000_000
"""The most work that one query may take, by the clock `tick`."""

Goals: TypeAlias = Any
"""What is left to prove: `(goal, the stack height that a cut in it goes back to, its clause, the
rest)`, or DONE. FAILED stands for no way on."""
DONE, FAILED = (), None

CONTROL = {(",", 2), (";", 2), ("->", 2), ("\\+", 1), ("!", 0), ("findall", 3)}
CONTROL.update(("call", arity) for arity in range(1, 9))


class Interpreter:
    """`empty` names predicates that exist although they have no clause."""

    def __init__(self, clauses: Iterable[Clause], empty: Iterable[Key] = ()) -> None:
        own = predicates(clauses)
        for key in own:
            if key in CONTROL or key in _FIXED:
                cause = f"{key_text(key)} is built in, and cannot be redefined"
                raise ReliftError(cause, own[key].clauses[0].where)
        self.predicates = library() | {key: Predicate([], key[1]) for key in empty} | own

    def knows(self, key: Key) -> bool:
        return key in self.predicates or key in PRIMITIVES or key in CONTROL

    def answers(
        self,
        goal: Term,
        result: Term,
        limit: int | None = None,
        given: Mapping[Var, Term] | None = None,
    ) -> list[Term]:
        """What `result` is in each solution of a goal, up to `limit` of them.

        `given` binds some variables to ground terms, which saves copying those.
        """
        cells: dict[Var, Live] = dict(given or {})
        live, result = instantiate(goal, cells), instantiate(result, cells)
        proof = _Proof(self.predicates, goal)
        try:
            return [resolve(result) for _ in islice(proof.solutions(live), limit)]
        except RecursionError:
            cause = "a term is cyclic, or too large or deep"
        except ReliftError as error:
            cause = error.cause
        clause = proof.culprit
        inside = f"in {key_text(key_of(clause.head))}, " if clause.where else ""
        query = goals_text(with_blanks([substitute(goal, given or {})]))
        raise ReliftError(f"{inside}{cause} (while proving {query})", clause.where)


_FIXED = {key for key in PRIMITIVES if not key[0].isalpha() or key[0] in ("is", "true", "fail")}


class _Proof:
    def __init__(self, known: dict[Key, Predicate], query: Term) -> None:
        self.culprit = Clause(query)
        """The user's clause that the goal in hand comes from."""
        self._known = known
        self._trail: Trail = []
        self._stack: list[tuple[int, Goals, list[Clause] | None, int]] = []
        """The trail's size, the goals to resume, and any clauses to go on trying from an index."""
        self._bags: list[list[Live]] = []

    def solutions(self, query: Live) -> Iterator[None]:
        goals: Goals = query, 0, self.culprit, DONE
        latest: deque[Clause] = deque(maxlen=200)
        deadline = tick() + MAX_STEPS
        while tick() < deadline:
            while not goals:
                if goals == DONE:
                    yield None
                if not self._stack:
                    return
                size, goals, untried, first = self._stack.pop()
                undo(self._trail, size)
                if untried:
                    goals = self._resolve(goals, untried, first)
            self.culprit = goals[2]
            latest.append(self.culprit)
            goals = self._step(goals)
        calls = Counter(id(clause) for clause in latest if clause.where)
        self.culprit = max(latest, key=lambda clause: calls[id(clause)], default=self.culprit)
        raise ReliftError(f"the limit of {MAX_STEPS:,} steps is passed; does it ever end?")

    def _step(self, goals: Goals) -> Goals:
        goal, height, clause, rest = goals
        if type(goal) is Cell:
            goal, height = walk(goal), len(self._stack)
            if type(goal) is Cell:
                raise ReliftError("a goal is a variable that has no value")
        key, args = key_of(goal), [walk(arg) for arg in arguments(goal)]
        if predicate := self._known.get(key):
            return self._resolve((args, height, clause, rest), predicate.candidates(args), 0)
        if primitive := PRIMITIVES.get(key):
            try:
                return rest if primitive(self._trail, *args) else FAILED
            except (TypeError, ValueError, IndexError, OverflowError):
                raise ReliftError(f"cannot run {term_text(resolve(goal))}") from None
        return self._control(key, args, height, clause, rest)

    def _resolve(self, call: Goals, clauses: list[Clause], first: int) -> Goals:
        """Enter the first clause from `first` on whose head matches the call's arguments."""
        args, _, caller, rest = call
        trail, height, size = self._trail, len(self._stack), len(self._trail)
        for index in range(first, len(clauses)):
            clause = clauses[index]
            cells: dict[Var, Live] = {}
            if _match(arguments(clause.head), args, cells, trail):
                if index + 1 < len(clauses):
                    self._stack.append((size, call, clauses, index + 1))
                owner = clause if clause.where else caller
                for goal in reversed(clause.body):
                    rest = instantiate(goal, cells), height, owner, rest
                return rest
            undo(trail, size)
            tick()
        return FAILED

    def _control(self, key: Key, args: list[Live], height: int, at: Clause, rest: Goals) -> Goals:
        top = len(self._stack)
        match key, args:
            case (",", 2), [first, second]:
                return first, height, at, (second, height, at, rest)
            case ("!", 0), _:
                del self._stack[height:]
                return rest
            case (";", 2), [Struct("->", (condition, then)), otherwise]:
                self._choice((otherwise, height, at, rest))
                return condition, top + 1, at, ("!", top, at, (then, height, at, rest))
            case (";", 2), [first, second]:
                self._choice((second, height, at, rest))
                return first, height, at, rest
            case ("->", 2), [condition, then]:
                return condition, top, at, ("!", top, at, (then, height, at, rest))
            case ("\\+", 1), [goal]:
                self._choice(rest)
                return goal, top + 1, at, ("!", top, at, ("fail", top, at, DONE))
            case ("call", _), [str(name) | Struct(name, _) as goal, *more]:
                return make(name, *arguments(goal), *more), top, at, rest
            case ("call", _), _:
                raise ReliftError("call is given something that is not a goal")
            case ("findall", 3), [template, goal, results]:
                self._bags.append([])
                self._choice((make("$close bag", results), top, at, rest))
                return goal, top + 1, at, (make("$add to bag", template), top, at, DONE)
            case ("$add to bag", 1), [template] if self._bags:
                self._bags[-1].append(instantiate(template, {}))
                return FAILED
            case ("$close bag", 1), [results] if self._bags:
                return rest if unify(results, make_list(self._bags.pop()), self._trail) else FAILED
        hint = did_you_mean(key_text(key), map(key_text, [*self._known, *PRIMITIVES]))
        cause = (
            "is not defined, nor built in (no built-in does input or output, or changes clauses)"
        )
        raise ReliftError(f"{key_text(key)} {cause}{hint}")

    def _choice(self, goals: Goals) -> None:
        self._stack.append((len(self._trail), goals, None, 0))


def _match(head: tuple[Term, ...], args: list[Live], cells: dict[Var, Live], trail: Trail) -> bool:
    """Unify a head's arguments with a call's. Only what a variable gets bound to is copied."""
    pairs: list[tuple[Live, Live]] = list(zip(head, args, strict=True))
    for pattern, arg in pairs:
        if type(pattern) is Var:
            if pattern not in cells:
                cells[pattern] = arg
            elif not unify(cells[pattern], arg, trail):
                return False
        elif type(arg := walk(arg)) is Cell:
            arg.value = instantiate(pattern, cells) if type(pattern) is Struct else pattern
            trail.append(arg)
        elif type(arg) is not type(pattern):
            return False
        elif type(pattern) is not Struct:
            if arg != pattern:
                return False
        elif pattern.name == arg.name and len(pattern.args) == len(arg.args):
            pairs += zip(pattern.args, arg.args, strict=True)
            tick()
        else:
            return False
    return True
