"""The clause search on an Aleph problem."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from weakref import proxy

import numpy as np

from relift.arrays import Bools, Ints
from relift.errors import ReliftError
from relift.formats.aleph.constraints import ClauseConstraints, label_of
from relift.formats.aleph.reading import AlephProblem
from relift.formats.aleph.recursion import TabledTheory, is_recursive
from relift.formats.aleph.settings import aleph_settings
from relift.formats.procedures import CallScope, Procedure
from relift.formats.program import CompiledProgram
from relift.induction.clauses.language import MAX_RECALL, Language
from relift.induction.clauses.referee import Ruling
from relift.induction.clauses.rulesets import FoundRule
from relift.induction.clauses.saturation import MAX_BOTTOM
from relift.induction.clauses.search import ClauseSearch
from relift.logic.modes import INPUT, Mode, Place
from relift.logic.names import variable_for
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.query import Pack
from relift.logic.terms import Clause, Row, Term, Var, conjunction, key_of, key_text, make, matched
from relift.logic.vocabulary import Vocabulary


class TheoryLearner:
    """Learns rules from any subset of the examples, such as a fold. Subsets share their proofs."""

    def __init__(
        self,
        problem: AlephProblem,
        atoms: Sequence[Term],
        labels: Bools,
        settings: Mapping[str, Term],
    ) -> None:
        self.settings = aleph_settings(problem, settings)
        if not labels.any():
            raise ReliftError("there is no positive example to learn from", problem.where)
        self.problem, self.atoms, self.labels = problem, atoms, labels
        self.target = key_of(atoms[0])
        self.constraints = ClauseConstraints(problem, self.settings)
        heads = _by_head(problem, atoms, labels)
        self.procedures = problem.procedures(self.target)
        for key in (key_of(call.goal) for call in self.procedures):
            if key in problem.lazy:
                cause = f"lazy_evaluate({key_text(key)}) is not supported"
                raise ReliftError(f"{cause}, and would change what is learned", problem.lazy[key])
        if labels.all():
            problem.note("there is no negative example, so no rule is too general", problem.where)
        self.is_recursive = any(key_of(call.goal) == self.target for call in self.procedures)
        self._searches = [HeadSearch(self, head, own) for head, own in heads.items()]
        self._start(labels)

    @property
    def tested(self) -> int:
        return sum(part.search.tested for part in self._searches)

    def theory(
        self, training: Bools, seed: int, advance: Callable[[int], object] = lambda _: None
    ) -> list[Clause]:
        """Aleph's `induce`. `advance` is told how many positives are settled."""
        rng, positives, done = np.random.default_rng(seed), training & self.labels, 0
        prior = positives.sum() / max(training.sum(), 1)
        self._start(positives)
        for part in self._searches:
            search, weights = part.search, training[part.indices].astype(float)
            search.on_pause = lambda: advance(done)
            for settled, rule in search.cover(self.labels[part.indices], rng, weights, prior):
                if rule:
                    self.clauses.append(part.clause(rule))
                elif self.is_recursive:
                    facts = [Clause(self.atoms[i]) for i in part.indices[settled].tolist()]
                    self._facts.update(facts)
                    self.clauses += facts
                self._note_limits(search)
                if self.is_recursive:
                    self._table_theory()
                advance(done := done + len(settled))
        return self.so_far()

    def so_far(self) -> list[Clause]:
        """The latest theory. Seeds with no rule stay as facts only if they can be base cases."""
        if any(map(is_recursive, self.clauses)):
            return list(self.clauses)
        return [clause for clause in self.clauses if clause not in self._facts]

    def glean(self, seed: int) -> dict[Clause, FoundRule]:
        """Gleaner's rules, with their coverage and recall among all the examples."""
        rng, found = np.random.default_rng(seed), {}
        self._start(self.labels)
        for part in self._searches:
            for rule in part.search.glean(self.labels[part.indices], rng):
                covered = np.zeros(len(self.atoms), np.bool_)
                covered[part.indices] = rule.covered
                recall = float(covered[self.labels].mean())
                found[part.clause(rule)] = replace(rule, covered=covered, recall=recall)
        return found

    def target_answers(self, call: Term, seed: Term) -> list[Term]:
        """What a recursive call gives a bottom clause: other positives, then what is proved."""
        known = [*self._positives.answers(call, call), *self.tabled.answers(call)]
        return [atom for atom in dict.fromkeys(known) if atom != seed]

    def _start(self, positives: Bools) -> None:
        self.clauses: list[Clause] = []
        self._facts: set[Clause] = set()
        if self.is_recursive:
            facts = [Clause(self.atoms[index]) for index in np.flatnonzero(positives).tolist()]
            self._positives = Interpreter(facts, [self.target])
            self._table_theory()

    def _table_theory(self) -> None:
        background, depth = self.problem.interpreter, self.settings.depth
        self.tabled = TabledTheory(background, self.target, self.clauses, depth)
        for part in self._searches:
            part.search.bottoms.forget()

    def _note_limits(self, search: ClauseSearch) -> None:
        if search.bottoms.any_cut_short:
            limits = f"{MAX_BOTTOM:,} literals or {MAX_RECALL:,} answers to a call"
            self.problem.note(f"a bottom clause is cut short at {limits}", self.problem.where)

    def why_none(self) -> str:
        """Why the search found no rule."""
        settings, positives = self.settings.search, int(self.labels.sum())
        if not self.procedures:
            return (
                f"no modeb of a defined predicate has a determination for {key_text(self.target)}"
            )
        if positives < max(settings.min_positives, 2):
            return f"a rule must cover {max(settings.min_positives, 2):g} positives or more"
        if not self.tested:
            return "no body mode has an answer for any positive; check their types against modeh's"
        noise = "inf" if settings.noise is None else f"{settings.noise:g}"
        allowed = " that the constraints allow" if self.constraints else ""
        return (
            f"none of the {self.tested:,} clauses tested{allowed} scores better than one example "
            f"does, within minpos {settings.min_positives:g}, noise {noise} and minacc "
            f"{settings.min_precision:g}; try more noise, clauselength, i or nodes"
        )


def _by_head(problem: AlephProblem, atoms: Sequence[Term], labels: Bools) -> dict[Procedure, Ints]:
    """The examples of each head mode: positives that fit it first, and negatives that fit it."""
    own: dict[Procedure, list[int]] = {}
    for index in np.flatnonzero(labels).tolist():
        own.setdefault(problem.head(atoms[index]), []).append(index)
    negatives = np.flatnonzero(~labels).tolist()
    for head, indices in own.items():
        indices.extend(i for i in negatives if matched(head.goal, atoms[i]) is not None)
    return {head: np.sort(indices) for head, indices in own.items()}


class HeadSearch(Language):
    """The search for the rules of one head mode: its language, and its `Referee`.

    The interpreter builds bottom clauses, so that they have Prolog's answers in its order.
    """

    shares_head_variables = True

    def __init__(self, learner: TheoryLearner, head: Procedure, indices: Ints) -> None:
        problem, settings = learner.problem, learner.settings.search
        # Weak references free a large background at once, and spare a long garbage collection.
        self._learner: TheoryLearner = proxy(learner)
        self._head, self.indices = head, indices
        self._atoms = [learner.atoms[index] for index in indices.tolist()]
        rows = [head.places_of(atom) for atom in self._atoms]
        plain = [call for call in learner.procedures if key_of(call.goal) != learner.target]
        self._calls = plain + [c for c in learner.procedures if key_of(c.goal) == learner.target]
        self.recursive_modes = range(len(plain), len(self._calls))
        scope = CallScope([place.type for place in head.mode.places], rows, settings.literals)
        self._program = program = CompiledProgram(problem.interpreter, plain, scope)
        places: dict[Var, Place] = {}
        for place in head.mode.places:
            places[variable_for(place.type, places)] = place
        vocabulary = Vocabulary(program.background, tuple(call.mode for call in self._calls))
        super().__init__(vocabulary, program.states, program.examples, places)
        is_refereed = learner.is_recursive or learner.constraints
        self.search = ClauseSearch(proxy(self), settings, proxy(self) if is_refereed else None)

    def clause(self, rule: FoundRule) -> Clause:
        return Clause(self._head.filled(rule.head), rule.body)

    def example(self, index: int) -> Row:
        return self._program.rows[index]

    def literal(self, mode: int, args: Sequence[Term]) -> Term:
        return self._calls[mode].filled(args)

    def goal(self, mode: int, args: Sequence[Term], bound: Sequence[bool], value: Var) -> Term:
        if mode in self.recursive_modes:  # A stand-in, which the engine never runs.
            pairs = zip(args, bound, strict=True)
            return conjunction([make("=", arg, 0) for arg, known in pairs if not known])
        return self._program.goal(mode, args, bound)

    def answers(self, mode: int, seed: int, calls: Sequence[Row]) -> list[list[Row]]:
        if mode not in self.recursive_modes:
            return [self._program.answers.for_bottom(mode, call) for call in calls]
        procedure, found = self._calls[mode], []
        for call in calls:
            given = dict(zip(procedure.columns(INPUT), call, strict=True))
            goal = procedure.filled([given.get(*pair) for pair in enumerate(procedure.parameters)])
            atoms = self._learner.target_answers(goal, self._atoms[seed])
            found.append(
                [procedure.places_of(a) for a in atoms[: procedure.mode.recall or MAX_RECALL]]
            )
        return found

    def proved(self, rule: FoundRule, among: Bools) -> Bools:
        atoms, covered = [self._atoms[index] for index in np.flatnonzero(among)], among.copy()
        clause = self.clause(rule)
        covered[among] = clause.head not in clause.body and self._learner.tabled.proves(
            clause, atoms
        )
        return covered

    def judge(
        self, rule: FoundRule, positives: float, negatives: float, score: float
    ) -> tuple[Ruling, float]:
        if not (constraints := self._learner.constraints):
            return Ruling.ALLOWED, score
        clause, label = self.clause(rule), label_of(positives, negatives, rule.length)
        ruling = constraints.ruling(clause, label, rule.recall, self._learner.clauses)
        return ruling, score if ruling == Ruling.PRUNED else constraints.score(clause, label, score)


def coverage(problem: AlephProblem, clauses: Sequence[Clause], atoms: Sequence[Term]) -> Bools:
    """Whether each clause (columns) of a theory starts a proof of each atom (rows)."""
    covered = np.zeros((len(atoms), len(clauses)), np.bool_)
    if any(map(is_recursive, clauses)):
        theory = TabledTheory(problem.interpreter, key_of(clauses[0].head), clauses, None)
        for column, clause in enumerate(clauses):
            covered[:, column] = theory.proves(clause, atoms)
        return covered
    columns: dict[Procedure, list[int]] = {}
    for column, clause in enumerate(clauses):
        columns.setdefault(problem.head(clause.head), []).append(column)
    for head, own in columns.items():
        fitting = {i: v for i, a in enumerate(atoms) if (v := matched(head.goal, a)) is not None}
        rows = [tuple(values[name] for name in head.parameters) for values in fitting.values()]
        if rows:
            table = _compiled_coverage(problem, head, [clauses[column] for column in own], rows)
            covered[np.ix_(list(fitting), own)] = table
    return covered


def _compiled_coverage(
    problem: AlephProblem, head: Procedure, clauses: Sequence[Clause], rows: Sequence[Row]
) -> Bools:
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
