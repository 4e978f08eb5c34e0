"""The clause learner as an estimator."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from relift.arrays import Bools, Floats
from relift.errors import ReliftError
from relift.estimator import Classifier
from relift.formats.aleph.learner import TheoryLearner, coverage
from relift.formats.aleph.reading import read_atoms, read_problem
from relift.logic.terms import Term
from relift.logic.writer import clause_text, term_text


@dataclass(eq=False)
class RuleClassifier(Classifier):
    """Learns rules for the greater of two labels. `X` lists ground atoms, such as `"active(d1)"`.

    `background` is Aleph's `.b` file, and `settings` replace some of those that it makes.
    """

    background: Path | str
    settings: Mapping[str, Term] | None = None
    seed: int = 0

    def examples(self, stem: Path | str | None = None) -> tuple[list[str], Bools]:
        """`X` and `y` from a `.f` and a `.n` file: by default, the problem's own."""
        atoms, labels = read_problem(self.background).examples(stem)
        return list(map(term_text, atoms)), labels

    def fit(self, X: Iterable[str], y: Any) -> Self:
        atoms, classes = read_atoms(X), np.unique(y)
        if len(classes) != 2 or np.shape(y) != (len(atoms),):
            raise ReliftError("expected a label for each atom, and two different labels in all")
        problem, labels = read_problem(self.background), np.asarray(y) == classes[1]
        with problem.at_work():
            learner = TheoryLearner(problem, atoms, labels, self.settings or {})
            clauses = learner.theory(np.ones(len(atoms), np.bool_), self.seed)
            covered = coverage(problem, clauses, atoms)
        groups = np.column_stack([covered, ~covered.any(axis=1)])
        self._problem, self._clauses = problem, clauses
        self._precisions = (groups[labels].sum(axis=0) + 1) / (groups.sum(axis=0) + 2)
        self.classes_ = classes
        self.rules_ = list(map(clause_text, clauses))
        return self

    def predict(self, X: Iterable[str]) -> Any:
        covered = self._covered(X)
        return self.classes_[covered.any(axis=1).astype(np.int64)]

    def predict_proba(self, X: Iterable[str]) -> Floats:
        """Laplace's estimate of precision for the best rule that holds, or else for "no rule"."""
        covered = self._covered(X)
        groups = np.column_stack([covered, ~covered.any(axis=1)])
        positive = (groups * self._precisions).max(axis=1)
        return np.column_stack([1 - positive, positive])

    def _covered(self, X: Iterable[str]) -> Bools:
        self.check_fitted()
        atoms = read_atoms(X)
        with self._problem.at_work():
            return coverage(self._problem, self._clauses, atoms)
