"""Depth-first resolution with an explicit stack. It does no I/O, and changes no clause."""

import logging
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

from relift.errors import ReliftError, did_you_mean
from relift.logic.prolog.database import CONNECTIVES, LIBRARY, Predicate, library, predicates
from relift.logic.prolog.primitives import PRIMITIVES, free_cells
from relift.logic.prolog.unification import (
    Cell,
    Live,
    Thrown,
    Trail,
    instantiate,
    order_key,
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
    negation,
    substitute,
)
from relift.logic.writer import goals_text, term_text, with_blanks

MAX_STEPS = 2_000_000
"""The most work that one query may take, by the clock `tick`."""

Goals: TypeAlias = Any
"""What is left to prove: `(goal, the stack height that a cut in it goes back to, its clause, the
rest)`, or DONE. FAILED stands for no way on. In place of a goal there may be an action of the
interpreter's own, which says whether to go on."""
DONE, FAILED = (), None

CONTROL = {*CONNECTIVES, ("!", 0), ("findall", 3), ("catch", 3), ("throw", 1)}
CONTROL.update(("call", arity) for arity in range(1, 9))
_PRIMITIVES = PRIMITIVES | {(LIBRARY + name, n): run for (name, n), run in PRIMITIVES.items()}
_SYNTAX = {*CONTROL, ("is", 2), ("true", 0), ("fail", 0), ("=>", 2), (":", 2)}
_SYNTAX.update(key for key in PRIMITIVES if not key[0][0].isalpha())
"""A clause for one of these is a mistake, or a kind of clause that is not supported."""
_ISO = {
    1: "var nonvar atom number integer float atomic compound callable ground once",
    2: "copy_term term_variables atom_codes atom_chars number_codes number_chars char_code "
    "atom_length sort keysort length",
    3: "compare functor arg atom_concat bagof setof",
    5: "sub_atom",
}
"""By arity, the other built-ins for which SWI-Prolog leaves out a program's own clauses."""


class Interpreter:
    """`empty` names predicates that exist although they have no clause."""

    def __init__(self, clauses: Iterable[Clause], empty: Iterable[Key] = ()) -> None:
        own = predicates(clauses)
        own = {key: Predicate([], key[1]) for key in empty} | own
        for key, predicate in list(own.items()):
            where = predicate.clauses[0].where if predicate.clauses else None
            cause = f"{key_text(key)} is built in, and cannot be redefined"
            if key in _SYNTAX:
                raise ReliftError(cause, where)
            if key[0] in _ISO.get(key[1], "").split():
                logging.getLogger("relift").warning(
                    ReliftError(f"{cause}; its clauses are left out", where)
                )
                del own[key]
        self.predicates = library() | own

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


class _Proof:
    def __init__(self, known: dict[Key, Predicate], query: Term) -> None:
        self.culprit = Clause(query)
        """The user's clause that the goal in hand comes from."""
        self._known = known
        self._trail: Trail = []
        self._stack: list[tuple[int, Goals, list[Clause] | None, int]] = []
        """The trail's size, the goals to resume, and any clauses to go on trying from an index."""
        self._difs: list[Live] = []
        """Each is bound to a pair that `dif/2` keeps apart, until backtracking unbinds it."""

    def solutions(self, query: Live) -> Iterator[None]:
        goals: Goals = query, 0, self.culprit, DONE
        latest: deque[Clause] = deque(maxlen=200)
        deadline = tick() + MAX_STEPS
        while tick() < deadline:
            while not goals or (self._difs and self._breaks_a_dif()):
                if goals == DONE and not self._breaks_a_dif():
                    yield None
                if not self._stack:
                    return
                size, goals, untried, first = self._stack.pop()
                undo(self._trail, size)
                if untried:
                    goals = self._resolve(goals, untried, first)
            self.culprit = goals[2]
            latest.append(self.culprit)
            try:
                goals = self._step(goals)
            except Thrown as error:
                goals = self._recover(error, goals)
        calls = Counter(id(clause) for clause in latest if clause.where)
        self.culprit = max(latest, key=lambda clause: calls[id(clause)], default=self.culprit)
        raise ReliftError(f"the limit of {MAX_STEPS:,} steps is passed; does it ever end?")

    def _step(self, goals: Goals) -> Goals:
        goal, height, clause, rest = goals
        if type(goal) is partial:
            return rest if goal() else FAILED
        if type(goal) is Cell:
            return self._control(("call", 1), [walk(goal)], height, clause, rest)
        key, args = key_of(goal), [walk(arg) for arg in arguments(goal)]
        if predicate := self._known.get(key):
            return self._resolve((args, height, clause, rest), predicate.candidates(args), 0)
        if self._difs and key == ("\\=", 2):
            return negation([make("=", *args)]), height, clause, rest
        if primitive := _PRIMITIVES.get(key):
            if self._difs and key == ("copy_term", 2):
                self._check_copy(args[0], key)
            try:
                return rest if primitive(self._trail, *args) else FAILED
            except (TypeError, ValueError, IndexError, OverflowError):
                raise _cannot_run(goal) from None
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
            case (";", 2), [Struct("*->", (condition, then)), otherwise]:
                self._choice((otherwise, height, at, rest))
                soft_cut = partial(self._drop_choice, top), top, at, (then, height, at, rest)
                return condition, top + 1, at, soft_cut
            case ("*->", 2), [condition, then]:
                return condition, top, at, (then, height, at, rest)
            case ("|", 2), _:
                return make(";", *args), height, at, rest
            case (";", 2), [first, second]:
                self._choice((second, height, at, rest))
                return first, height, at, rest
            case ("->", 2), [condition, then]:
                return condition, top, at, ("!", top, at, (then, height, at, rest))
            case ("\\+", 1), [goal]:
                self._choice(rest)
                return goal, top + 1, at, ("!", top, at, ("fail", top, at, rest))
            case ("call", _), [str(name) | Struct(name, _) as goal, *more]:
                return make(name, *arguments(goal), *more), top, at, rest
            case ("call", _), [Cell(), *_]:
                raise ReliftError("a goal is a variable that has no value")
            case ("call", _), _:
                raise ReliftError("call is given something that is not a goal")
            case ("findall", 3), [template, goal, results]:
                bag: list[Live] = []
                self._choice((partial(self._close_bag, bag, results), top, at, rest))
                return goal, top + 1, at, (partial(self._add_to_bag, bag, template), top, at, rest)
            case ("catch", 3), [goal, catcher, recovery]:
                return (
                    goal,
                    top,
                    at,
                    (partial(_catch, catcher, recovery, len(self._trail)), top, at, rest),
                )
            case ("throw", 1), [ball] if type(ball) is not Cell:
                self._check_copy(ball, key)
                raise Thrown.of(ball, f"nothing catches {term_text(resolve(ball))}")
            case ("$dif", 2), _:
                self._difs.append(pair := Cell())
                return rest if unify(pair, make("-", *args), self._trail) else FAILED
            case ("throw" | "$refuse" as name, 1), [goal]:
                raise _cannot_run(goal if name == "$refuse" else make(name, goal))
        names = (key_text(own) for own in [*self._known, *PRIMITIVES] if own[0][:1] != "$")
        hint = did_you_mean(key_text(key), names)
        cause = (
            "is not defined, nor built in (no built-in does input or output, or changes clauses)"
        )
        raise ReliftError(f"{key_text(key)} {cause}{hint}")

    def _choice(self, goals: Goals) -> None:
        self._stack.append((len(self._trail), goals, None, 0))

    def _drop_choice(self, height: int) -> bool:
        self._stack[height] = self._stack[height][0], FAILED, None, 0
        return True

    def _add_to_bag(self, bag: list[Live], template: Live) -> bool:
        self._check_copy(template, ("findall", 3))
        bag.append(instantiate(template, {}))
        return False

    def _close_bag(self, bag: list[Live], results: Live) -> bool:
        return unify(results, make_list(bag), self._trail)

    def _recover(self, error: Thrown, goals: Goals) -> Goals:
        """Go on from the innermost `catch/3` that is still running, and whose catcher fits."""
        while goals:
            goal, height, clause, goals = goals
            if type(goal) is partial and goal.func is _catch:
                catcher, recovery, size = goal.args
                undo(self._trail, size)
                del self._stack[height:]
                if unify(catcher, instantiate(error.ball, {}), self._trail):
                    return recovery, height, clause, goals
        raise error

    def _breaks_a_dif(self) -> bool:
        self._difs = [pair for pair in self._difs if pair.value]
        return any(order_key(p.value.args[0]) == order_key(p.value.args[1]) for p in self._difs)

    def _check_copy(self, term: Live, by: Key) -> None:
        if self._difs and set(free_cells(term)) & set(free_cells(make_list(self._difs))):
            raise ReliftError(f"{key_text(by)} cannot copy a variable that dif/2 waits for")


def _catch(*_: Live) -> bool:
    """Marks the end of a `catch/3` among the goals that are left."""
    return True


def _cannot_run(goal: Live) -> ReliftError:
    name, args = key_of(goal)[0], arguments(resolve(goal))
    if name == "$spans":
        name, args = "sub_atom", args[:-1]
    return ReliftError(f"cannot run {term_text(make(name.removeprefix(LIBRARY), *args))}")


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
