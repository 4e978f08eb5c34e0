"""Converts ACE's models format, in which each example has its own facts, to its key format.

Every predicate that a model defines, or that depends on one, gains a first argument: the model.
"""

from collections.abc import Iterator, Sequence

from relift.errors import ReliftError, located
from relift.graphs import reachable
from relift.logic.goals import CONTROL
from relift.logic.terms import Clause, Key, Struct, Term, Var, arguments, key_of, make

MODEL = Var("_#Model")
MODEL_TYPE = "the model"
CLASS = "class"
_HOLDS_GOALS = {
    *CONTROL,
    *((name, 3) for name in ("findall", "bagof", "setof", "aggregate_all")),
    *((name, 2) for name in ("^", ":", "#", "lookahead")),
    *((name, 1) for name in ("call", "ignore", "rmode", "warmode")),
}


def starts_model(clause: Clause) -> bool:
    return _marked(clause, "begin") is not None


class Models:
    """`clauses` are in the key format. A model's fact that is one of `classes` is its CLASS."""

    def __init__(self, clauses: Sequence[Clause], classes: Sequence[Term]) -> None:
        owned = list(_with_owners(clauses, classes))
        callers: dict[Key, list[Key]] = {}
        for _, clause in owned:
            for key in (key for goal in clause.body for key in _called(goal)):
                callers.setdefault(key, []).append(key_of(clause.head))
        local = [key_of(clause.head) for owner, clause in owned if owner != MODEL]
        self._keyed = set(reachable(dict.fromkeys(local), lambda key: callers.get(key, [])))
        self.clauses = [
            Clause(self.keyed(head, owner), tuple(self.keyed(goal, owner) for goal in body), where)
            for owner, (head, body, where) in owned
        ]

    def keyed(self, goal: Term, model: Term = MODEL) -> Term:
        if not isinstance(goal, str | Struct):
            return goal
        key, args = key_of(goal), arguments(goal)
        if key in _HOLDS_GOALS:
            return make(key[0], *(self.keyed(arg, model) for arg in args))
        return make(key[0], model, *args) if key in self._keyed else goal

    def declaration(self, clause: Clause) -> Clause:
        """A declaration of the `.s` file, in the key format."""
        match clause.head:
            case Struct("type", (typed,)):
                return clause._replace(head=make("type", self.keyed(typed, MODEL_TYPE)))
            case Struct("predict", (goal,)):
                keyed = self.keyed(goal, make("+", MODEL_TYPE))
                return clause._replace(head=make("predict", keyed))
        with located(clause.where):
            return clause._replace(head=self.keyed(clause.head))


def unkeyed(term: Term, key: Var) -> Term:
    """A term without the key argument, as it is written in the models format."""
    if not isinstance(term, Struct):
        return term
    return make(term.name, *(unkeyed(arg, key) for arg in term.args if arg != key))


def _with_owners(
    clauses: Sequence[Clause], classes: Sequence[Term]
) -> Iterator[tuple[Term, Clause]]:
    """Pairs of a model's name and a clause of it. Background clauses are paired with MODEL."""
    owner: Term = MODEL
    starts: dict[Term, Clause] = {}
    for clause in clauses:
        if (name := _marked(clause, "begin")) is not None:
            if owner != MODEL or name in starts:
                cause = "a model needs a name of its own, and must follow the end of the last"
                raise ReliftError(cause, clause.where)
            owner, starts[name] = name, clause
        elif (name := _marked(clause, "end")) is not None:
            if name != owner:
                raise ReliftError("this is not the model that began last", clause.where)
            owner = MODEL
        elif not isinstance(clause.head, str | Struct):
            raise ReliftError("expected a predicate", clause.where)
        elif owner != MODEL and clause.head in classes:
            yield owner, clause._replace(head=make(CLASS, clause.head))
        else:
            yield owner, clause
    if owner != MODEL:
        raise ReliftError("this model never ends", starts[owner].where)


def _marked(clause: Clause, mark: str) -> Term | None:
    if type(head := clause.head) is Struct and head.name == mark:
        match head.args:
            case (Struct("model", (model,)),):
                return model
    return None


def _called(goal: Term) -> Iterator[Key]:
    pending = [goal]
    for part in pending:
        if isinstance(part, str | Struct):
            yield (key := key_of(part))
            pending += arguments(part) if key in _HOLDS_GOALS else ()
