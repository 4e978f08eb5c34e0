"""What a problem says about whole clauses: `prune/1`, `aleph_false/0`, `cost/3` and some limits."""

from collections import Counter
from collections.abc import Sequence

from relift.errors import ReliftError
from relift.formats.aleph.reading import CONSTRAINT, AlephProblem
from relift.formats.aleph.recursion import extended
from relift.formats.aleph.settings import AlephSettings
from relift.induction.clauses.referee import Ruling
from relift.logic.reader import read_clauses
from relift.logic.terms import Clause, Term, Var, conjunction, key_of, make, make_list, variables
from relift.logic.writer import clause_text

_UTILITIES = """
in((Head :- true), Literal) :- !, Literal = Head.
in((Head :- Body), Literal) :- !, in((Head, Body), Literal).
in((First, Rest), Literal) :- !, (Literal = First ; in(Rest, Literal)).
in(Literal, Literal).
goals_to_list((First, Rest), Goals) :- !,
    goals_to_list(First, Some), goals_to_list(Rest, More), append(Some, More, Goals).
goals_to_list(true, []) :- !.
goals_to_list(Goal, [Goal]).
clause_to_list((Head :- Body), [Head|Goals]) :- !, goals_to_list(Body, Goals).
clause_to_list(Head, [Head]).
aleph_setting(Name, Value) :- setting(Name, Value).
"""
"""The predicates of Aleph's with which constraints take a clause apart."""


class ClauseConstraints:
    """It is false if the problem has none."""

    def __init__(self, problem: AlephProblem, settings: AlephSettings) -> None:
        self._settings, self._where = settings, problem.where
        self._interpreter = problem.interpreter
        self._prunes, self._forbids = problem.defines(("prune", 1)), problem.defines(CONSTRAINT)
        if self:
            offered = [clause._replace(where=None) for clause in read_clauses(_UTILITIES)]
            offered += [Clause(make("setting", *pair)) for pair in settings.values.items()]
            missing = [clause for clause in offered if not problem.defines(key_of(clause.head))]
            self._interpreter = extended(problem.interpreter, missing)

    def __bool__(self) -> bool:
        settings = self._settings
        limits = settings.language, settings.newvars, settings.minposfrac or None
        return self._prunes or self._forbids or settings.calls_cost or limits != (None,) * 3

    def ruling(
        self, clause: Clause, label: Term, recall: float, theory: Sequence[Clause]
    ) -> Ruling:
        """A constraint sees the clause as `hypothesis/3`, and as a part of the theory so far."""
        settings = self._settings
        uses = max(Counter(map(key_of, (clause.head, *clause.body))).values())
        fresh = set(variables(*clause.body)) - set(variables(clause.head))
        if (
            recall < settings.minposfrac
            or (settings.language is not None and uses > settings.language)
            or (settings.newvars is not None and len(fresh) > settings.newvars)
        ):
            return Ruling.PRUNED
        if self._prunes or self._forbids:
            hypothesis = Clause(make("hypothesis", clause.head, conjunction(clause.body), label))
            ask = extended(self._interpreter, [hypothesis, *theory, clause]).answers
            if self._prunes and ask(make("prune", _as_term(clause)), "true", 1):
                return Ruling.PRUNED
            if self._forbids and ask(CONSTRAINT[0], "true", 1):
                return Ruling.FORBIDDEN
        return Ruling.ALLOWED

    def score(self, clause: Clause, label: Term, otherwise: float) -> float:
        """Minus the user's cost, where the search cannot work that out itself."""
        if not self._settings.calls_cost:
            return otherwise
        cost, value = Var("_#Cost"), Var("_#Value")
        goal = conjunction([make("cost", _as_term(clause), label, cost), make("is", value, cost)])
        match self._interpreter.answers(goal, value, 1):
            case [int(number) | float(number)]:
                return -float(number)
        raise ReliftError(f"cost/3 gives no cost for {clause_text(clause)}", self._where)


def label_of(positives: float, negatives: float, length: int) -> Term:
    """Aleph's `[P, N, L]`, where L counts the head."""
    return make_list([int(positives), int(negatives), length + 1])


def _as_term(clause: Clause) -> Term:
    return make(":-", clause.head, conjunction(clause.body)) if clause.body else clause.head
