"""An MLN as a scikit-learn classifier of ground atoms."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from relift.arrays import Floats
from relift.errors import ReliftError
from relift.estimator import Classifier
from relift.formats.alchemy.commands import Files, read_evidence
from relift.formats.alchemy.database import read_atom
from relift.formats.alchemy.fitting import fit, probabilities
from relift.formats.alchemy.formulas import Constant, MlnModel
from relift.formats.alchemy.model_reader import read_model
from relift.formats.alchemy.network import Network

Atom = tuple[str, tuple[Constant, ...]]


@dataclass(eq=False)
class MlnClassifier(Classifier):
    """`X` lists ground atoms, such as `"Cancer(Ann)"`, and `y` says which of them are true.

    Their predicates are the query. Whatever the evidence says about their truth is ignored.
    """

    model: Path | str
    """An `.mln` file."""
    evidence: Files
    """One or more `.db` files."""
    prior_std: float = 2.0

    def fit(self, X: Sequence[str], y: Any) -> Self:
        y = np.asarray(y)
        if not len(X) or y.shape != (len(X),) or not np.isin(y, (0, 1)).all():
            raise ReliftError("expected some atoms, and a label for each: true or false, 1 or 0")
        model = read_model(self.model)
        labels = dict(zip(_read_atoms(X, model), map(bool, y), strict=True))
        self.learned_ = fit(self._network(model, labels), self.prior_std, closed=False)
        self.classes_ = np.array([0, 1], y.dtype)
        return self

    def predict_proba(self, X: Sequence[str]) -> Floats:
        """For each atom, the probability that it is false and that it is true."""
        self.check_fitted()
        if not (atoms := _read_atoms(X, self.learned_.model)):
            return np.empty((0, 2))
        network = self._network(self.learned_.model, dict.fromkeys(atoms))
        rows = [network.predicates[name].rows_of([args])[0] for name, args in atoms]
        chances = probabilities(network)[rows]
        return np.column_stack([1 - chances, chances])

    def predict(self, X: Sequence[str]) -> Any:
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def _network(self, model: MlnModel, labels: dict[Atom, Any]) -> Network:
        query = list(dict.fromkeys(name for name, _ in labels))
        database = read_evidence(model, self.evidence, query)
        for name in query:
            database[name] = dict.fromkeys(database[name])
        for (name, args), truth in labels.items():
            database[name][args] = truth
        return Network(model, database, query)


def _read_atoms(texts: Sequence[str], model: MlnModel) -> list[Atom]:
    atoms = []
    for text in map(str, texts):
        name, args, truth = read_atom(text.strip(), model)
        if not truth or model.signatures[name].is_function:
            raise ReliftError(f"expected a plain atom, but found {text!r}")
        atoms.append((name, args))
    return atoms
