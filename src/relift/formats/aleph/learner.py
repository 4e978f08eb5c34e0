"""The clause search on an Aleph problem."""

from collections.abc import Mapping, Sequence

import numpy as np

from relift.arrays import Bools
from relift.errors import ReliftError
from relift.formats.aleph.reading import AlephProblem
from relift.formats.aleph.settings import search_settings
from relift.formats.procedures import CallScope, Procedure
from relift.formats.program import CompiledProgram
from relift.induction.clauses.language import MAX_RECALL, Language
from relift.induction.clauses.rulesets import FoundRule
from relift.induction.clauses.saturation import MAX_BOTTOM
from relift.induction.clauses.search import ClauseSearch
from relift.logic.modes import INPUT, Mode, Place
from relift.logic.names import variable_for
from relift.logic.query import Pack
from relift.logic.terms import Clause, Row, Term, Var, conjunction, key_of, key_text, make
from relift.logic.vocabulary import Vocabulary


class ProgramLanguage(Language):
    """The interpreter builds bottom clauses, so that they have Prolog's answers in its order."""

    def __init__(self, program: CompiledProgram, head: Procedure, rows: Sequence[Row]) -> None:
        self._program, self._rows = program, rows
        places: dict[Var, Place] = {}
        for place in head.mode.places:
            places[variable_for(place.type, places)] = place
        vocabulary = Vocabulary(program.background, tuple(p.mode for p in program.procedures))
        super().__init__(vocabulary, program.states, program.examples, places)

    def example(self, index: int) -> Row:
        return self._rows[index]

    def literal(self, mode: int, args: Sequence[Term]) -> Term:
        return self._program.procedures[mode].filled(args)

    def goal(self, mode: int, args: Sequence[Term], bound: Sequence[bool], value: Var) -> Term:
        return self._program.goal(mode, args, bound)

    def answers(self, mode: int, state: int, calls: Sequence[Row]) -> list[list[Row]]:
        return [self._program.answers.for_bottom(mode, call) for call in calls]


class TheoryLearner:
    """Learns rules from any subset of the examples, such as a fold. Subsets share their proofs."""

    def __init__(
        self,
        problem: AlephProblem,
        atoms: Sequence[Term],
        labels: Bools,
        settings: Mapping[str, Term],
    ) -> None:
        if not labels.any():
            raise ReliftError("there is no positive example to learn from", problem.where)
        if labels.all():
            problem.note("there is no negative example, so no rule is too general", problem.where)
        self.problem, self.atoms, self.labels = problem, atoms, labels
        self.head = problem.head(atoms[0])
        chosen = search_settings(problem, settings)
        procedures = problem.procedures(key_of(self.head.goal))
        rows = [self.head.places_of(atom) for atom in atoms]
        types = [place.type for place in self.head.mode.places]
        program = CompiledProgram(
            problem.interpreter, procedures, CallScope(types, rows, chosen.literals)
        )
        for key in program.with_equal_numbers():
            cause = f"{key_text(key)} has numbers, such as 1 and 1.0, that count as one value here"
            problem.note(cause, problem.interpreter.predicates[key].clauses[0].where)
        self.search = ClauseSearch(ProgramLanguage(program, self.head, rows), chosen)

    def theory(self, training: Bools, seed: int) -> list[Clause]:
        rules = self.search.cover(self.labels, np.random.default_rng(seed), training.astype(float))
        if self.search.bottoms.any_cut_short:
            limits = f"{MAX_BOTTOM:,} literals or {MAX_RECALL:,} answers to a call"
            self.problem.note(f"a bottom clause is cut short at {limits}", self.problem.where)
        return list(map(self.clause, rules))

    def clause(self, rule: FoundRule) -> Clause:
        return Clause(self.head.filled(rule.head), rule.body)

    def why_none(self) -> str:
        """Why the search found no rule."""
        search, target = self.search, key_text(key_of(self.head.goal))
        settings, positives = search.settings, int(self.labels.sum())
        if not search.language.modes:
            return f"no modeb of a defined predicate has a determination for {target}"
        if positives < max(settings.min_positives, 2):
            return f"a rule must cover {max(settings.min_positives, 2):g} positives or more"
        if not search.tested:
            return "no body mode has an answer for any positive; check their types against modeh's"
        noise = "inf" if settings.noise is None else f"{settings.noise:g}"
        return (
            f"none of the {search.tested:,} clauses tested scores better than one example does, "
            f"within minpos {settings.min_positives:g}, noise {noise} and minacc "
            f"{settings.min_precision:g}; try more noise, clauselength, i or nodes"
        )


def coverage(problem: AlephProblem, clauses: Sequence[Clause], atoms: Sequence[Term]) -> Bools:
    """Whether each clause (columns) proves each atom (rows)."""
    if not clauses or not atoms:
        return np.zeros((len(atoms), len(clauses)), np.bool_)
    head = problem.head(clauses[0].head)
    rows = [head.places_of(atom) for atom in atoms]
    types = list(map(str, range(len(head.parameters))))
    mode = Mode("rule", tuple(Place(INPUT, type_name) for type_name in types))
    procedures = []
    for clause in clauses:
        pairs = zip(head.parameters, head.places_of(clause.head), strict=True)
        goal = conjunction(["true", *(make("=", *pair) for pair in pairs), *clause.body])
        procedures.append(Procedure(mode, head.parameters, goal))
    program = CompiledProgram(problem.interpreter, procedures, CallScope(types, rows, 1))
    bound = [True] * len(types)
    bodies = [[program.goal(index, head.parameters, bound)] for index in range(len(clauses))]
    return Pack(program.background, bodies, head.parameters).table(program.states, program.examples)
