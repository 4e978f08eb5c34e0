"""A short list of weighted rules that makes a teacher's choices.

Each round proposes rules, both new ones from regression trees on the present errors and revisions
of the present ones. It keeps those that explain the most, and learns all the weights again.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from relift.arrays import Floats
from relift.core.actions import Choices
from relift.core.cases import cases_of
from relift.core.task import Task
from relift.induction import revision
from relift.induction.trees.candidates import TreeExamples
from relift.induction.trees.extraction import path_body
from relift.induction.trees.language import TreeLanguage
from relift.induction.trees.tilde import TildeSettings, learn_regressor
from relift.knowledge.action_rules import ActionRules, renamed
from relift.knowledge.mln_policy import MlnPolicy
from relift.knowledge.weighted import WeightedRule
from relift.logic.feature import Feature
from relift.logic.states import States
from relift.logic.terms import Clause
from relift.logic.writer import term_text
from relift.mln.inference import Blocks
from relift.mln.selection import Curvature
from relift.mln.weights import learn_weights
from relift.transfer.auto.feature_rules import Slopes, refinements

PRIOR_STD = 3.0
ADDITIONS = 12
"""The most rules that one round adds."""
LEAST_GAIN = 5e-4
"""What each literal must add to the log-likelihood of an average state."""
LEEWAY = 0.02
"""The share of its examples that a rule may gain or lose by being made simpler."""
_TREES = TildeSettings(min_leaf=20, max_depth=3, max_variables=2)


class SoftLabels(NamedTuple):
    """Every legal action in some states, and how much the teacher favours it."""

    states: States
    choices: Choices
    favour: Floats
    """Those of one state sum to its weight: how much its choice matters."""


class RuleLearner:
    def __init__(
        self,
        task: Task,
        rules: int,
        literals: int,
        start: Sequence[Clause] = (),
        features: Sequence[Feature] = (),
    ) -> None:
        """`rules` and `literals` are the most that it may keep. Heads count as literals.

        Rules may test the task's modes, and the `features` that the teacher looks at.
        """
        self._features = features
        self._task = task
        self.most_rules = rules
        self._most_literals = literals
        self._language = TreeLanguage.of(task.vocabulary, _TREES.lookahead, _TREES.max_variables)
        self._clauses = list(start)
        self._weights = np.zeros(len(start))

    def knowledge(self) -> MlnPolicy:
        rules = list(map(WeightedRule, self._weights.round(2).tolist(), self._clauses))
        rules.sort(key=lambda rule: (term_text(rule.clause.head), -rule.weight))
        return MlnPolicy(tuple(rules))

    def improve(self, labels: SoftLabels, rng: np.random.Generator) -> None:
        least_gain = LEAST_GAIN * labels.favour.sum()
        counts = self._refit(labels, self._clauses, self._counts(labels, self._clauses))
        proposals = list(self._new_rules(labels, counts))
        proposals += [new for old in self._clauses for new in revision.neighbours(old, rng)]
        clauses = _distinct([*self._clauses, *proposals])
        kept = len(self._clauses)
        counts = np.hstack([counts, self._counts(labels, clauses[kept:])])

        curvature = self._curvature(labels, counts)
        added = curvature.best_additions(kept, _sizes(clauses), ADDITIONS, least_gain)
        places = [*range(kept), *added] or [0]
        counts = self._refit(labels, [clauses[i] for i in places], counts.take(places, axis=1))

        curvature = self._curvature(labels, counts)
        limits = self.most_rules, self._most_literals
        places = curvature.survivors(_sizes(self._clauses), *limits, least_gain)
        self._refit(labels, [self._clauses[i] for i in places], counts.take(places, axis=1))

    def tidy(self, labels: SoftLabels) -> None:
        """Drop literals and digits that make almost no difference to where a rule holds."""
        clauses = []
        for clause in self._clauses:
            original = self._counts(labels, [clause])
            while simpler := list(revision.simplifications(clause)):
                changes = (self._counts(labels, simpler) != original).sum(axis=0)
                if not (acceptable := changes <= LEEWAY * original.sum()).any():
                    break
                clause = simpler[acceptable.argmax()]
            clauses.append(clause)
        clauses = _distinct(clauses)
        self._refit(labels, clauses, self._counts(labels, clauses))

    def _counts(self, labels: SoftLabels, clauses: list[Clause]) -> Floats:
        table = ActionRules(self._task, clauses).table(labels.states, labels.choices)
        return table.astype(np.float64)

    def _refit(self, labels: SoftLabels, clauses: list[Clause], counts: Floats) -> Floats:
        blocks = Blocks(labels.choices.states)
        fit = learn_weights(counts, blocks, labels.favour, PRIOR_STD, tolerance=1e-3)
        self._clauses, self._weights = clauses, fit.weights
        return counts

    def _curvature(self, labels: SoftLabels, counts: Floats) -> Curvature:
        blocks = Blocks(labels.choices.states)
        weights = np.pad(self._weights, (0, counts.shape[1] - len(self._weights)))
        return Curvature.at(counts, blocks, labels.favour, weights, PRIOR_STD)

    def _new_rules(self, labels: SoftLabels, counts: Floats) -> Iterator[Clause]:
        """Tests of features, and the way to each node of a tree that is fitted to a Newton step."""
        blocks = Blocks(labels.choices.states)
        chances = blocks.probabilities(counts @ self._weights)
        expected = blocks.total(labels.favour) * chances
        stiffness = expected * (1 - chances) + 0.01 * expected.mean()
        steps = (labels.favour - expected) / stiffness
        slopes = Slopes(labels.states, labels.choices, labels.favour - expected, stiffness)
        yield from refinements(self._task, self._features, self._clauses, counts, slopes)
        for case in cases_of(self._task, labels.choices):
            places, given = case.select(labels.choices)
            examples = TreeExamples(self._language, case.inputs, labels.states, given)
            tree = learn_regressor(examples, steps[places], _TREES, stiffness[places])
            for path, _ in tree.paths():
                for depth in range(len(path) + 1):
                    body = path_body(path[:depth], tree.head)
                    yield revision.unnegated(Clause(case.action, body))


def _distinct(clauses: list[Clause]) -> list[Clause]:
    firsts: dict[Clause, Clause] = {}
    for clause in clauses:
        firsts.setdefault(renamed(clause), clause)
    return list(firsts.values())


def _sizes(clauses: list[Clause]) -> Floats:
    return np.array([revision.literals_in(clause) for clause in clauses], np.float64)
