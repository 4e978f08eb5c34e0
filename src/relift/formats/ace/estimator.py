"""TILDE as estimators."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from relift.arrays import Floats, Ints
from relift.errors import ReliftError
from relift.estimator import Classifier, Estimator, Regressor
from relift.formats.ace.learner import FittedTree, compile_examples
from relift.formats.ace.problem import Labelled
from relift.formats.ace.reading import read_tree_problem
from relift.formats.aleph.reading import read_atoms
from relift.logic.terms import Row, Term, arguments, key_of, make
from relift.logic.writer import term_text


@dataclass(eq=False)
class _TreeEstimator(Estimator):
    stem: Path | str
    settings: Mapping[str, Term] | None = None

    def examples(self) -> tuple[list[str], Any]:
        """`X` and `y` as the files give them."""
        atom, _, rows, targets, _ = read_tree_problem(self.stem, self.settings or {}).examples
        y = [term_text(target) if isinstance(target, tuple) else target for target in targets]
        return [term_text(make(key_of(atom)[0], *row)) for row in rows], np.array(y)

    def _fit(self, X: Iterable[str], y: Ints | Floats, classes: Sequence[Term]) -> None:
        problem = read_tree_problem(self.stem, self.settings or {})
        rows = _rows(X, problem.examples)
        if not rows or y.shape != (len(rows),):
            raise ReliftError("expected some examples, and a target for each")
        with problem.files.at_work():
            self._fitted = FittedTree.learn(problem, compile_examples(problem, rows), y, classes)
            self.tree_ = self._fitted.drawing()

    def _values(self, X: Iterable[str]) -> Floats:
        self.check_fitted()
        return self._fitted.values(_rows(X, self._fitted.problem.examples))


@dataclass(eq=False)
class TreeClassifier(_TreeEstimator, Classifier):
    """`X` lists examples without their class, such as `"machine(3)"`.

    `stem` names ACE's or Aleph's files, and `settings` replace some of theirs, by ACE's names.
    """

    def fit(self, X: Iterable[str], y: Any) -> Self:
        classes, labels = np.unique(y, return_inverse=True)
        self._fit(X, labels, [str(name) for name in classes])
        self.classes_ = classes
        return self

    def predict(self, X: Iterable[str]) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Iterable[str]) -> Floats:
        """The share of each class in the example's leaf."""
        return self._values(X)[:, : len(self.classes_)]


@dataclass(eq=False)
class TreeRegressor(_TreeEstimator, Regressor):
    """As `TreeClassifier`, for a numeric target."""

    def fit(self, X: Iterable[str], y: Any) -> Self:
        if not np.issubdtype(np.asarray(y).dtype, np.number) or not np.isfinite(y).all():
            raise ReliftError("the targets of a regression must be finite numbers")
        self._fit(X, np.asarray(y, np.float64), ())
        return self

    def predict(self, X: Iterable[str]) -> Floats:
        return self._values(X)[:, 0]


def _rows(X: Iterable[str], like: Labelled) -> list[Row]:
    shape, atoms = make(key_of(like.atom)[0], *like.head), read_atoms(X)
    if atoms and key_of(atoms[0]) != key_of(shape):
        raise ReliftError(f"expected {term_text(shape)} with constants, not {term_text(atoms[0])}")
    return [arguments(atom) for atom in atoms]
