"""How well rules do: on a test set, by cross-validation, and along Gleaner's curve."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.errors import Location, ReliftError
from relift.formats.aleph.learner import TheoryLearner, coverage
from relift.formats.aleph.reading import AlephProblem, atoms_of
from relift.induction.clauses.rulesets import gleaner_votes
from relift.logic.terms import Term
from relift.logic.writer import term_text


class Confusion(NamedTuple):
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @classmethod
    def of(cls, predicted: Bools, labels: Bools) -> "Confusion":
        return cls(*np.bincount(2 * ~predicted + ~labels, minlength=4).tolist())

    @property
    def accuracy(self) -> float:
        return (self.true_positives + self.true_negatives) / max(sum(self), 1)

    @property
    def precision(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_positives, 1)

    @property
    def recall(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_negatives, 1)

    def __str__(self) -> str:
        hits, alarms, misses, rejections = self
        return (
            f"accuracy {self.accuracy:.1%}, covers {hits} of {hits + misses} positives "
            f"and {alarms} of {alarms + rejections} negatives"
        )


def stratified_folds(labels: Bools | Floats, count: int, seed: int) -> Ints:
    """The fold of each example. The folds have equal shares of each label."""
    if not 2 <= count <= len(labels):
        raise ReliftError(f"the folds must number from 2 to {len(labels)}, as the examples do")
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    return np.argsort(shuffled[np.argsort(labels[shuffled], kind="stable")]) % count


def read_folds(problem: AlephProblem, folder: Path, atoms: Sequence[Term]) -> Ints:
    """The fold of each example. The files of a folder that share a stem list one fold."""
    paths = sorted(path for path in folder.glob("[!.]*") if path.suffix in (".f", ".n", ".pl"))
    stems = list(dict.fromkeys(path.stem for path in paths))
    if len(stems) < 2:
        cause = (
            "expected a number of folds, or a folder with .f and .n, or .pl, files for each fold"
        )
        raise ReliftError(cause, Location(str(folder)))
    waiting: dict[Term, list[int]] = {}
    for index, atom in enumerate(atoms):
        waiting.setdefault(atom, []).append(index)
    folds = np.full(len(atoms), -1)
    for path in paths:
        for atom in atoms_of(problem.read(path)):
            if not waiting.get(atom):
                cause = f"{term_text(atom)} is in two folds, or not among the examples"
                raise ReliftError(cause, Location(str(path)))
            folds[waiting[atom].pop(0)] = stems.index(path.stem)
    if (folds < 0).any():
        cause = f"{term_text(atoms[int(folds.argmin())])} is in none of the folds"
        raise ReliftError(cause, Location(str(folder)))
    return folds


def cross_validate(learner: TheoryLearner, folds: Ints, seed: int) -> Confusion:
    """Each example is judged by the rules that were learned without its fold."""
    theories = [learner.theory(folds != fold, seed) for fold in range(folds.max() + 1)]
    clauses = [clause for theory in theories for clause in theory]
    owners = np.repeat(np.arange(len(theories)), list(map(len, theories)))
    covered = coverage(learner.problem, clauses, learner.atoms) & (owners == folds[:, None])
    return Confusion.of(covered.any(axis=1), learner.labels)


def gleaner_curve(
    learner: TheoryLearner, atoms: Sequence[Term], labels: Bools, seed: int
) -> list[Confusion]:
    """How Gleaner's ensembles do on some examples, by rising recall."""
    found = learner.search.glean(learner.labels, np.random.default_rng(seed))
    rules = list({(rule.head, rule.body): rule for rule in found}.values())
    if not rules:
        return []
    members, needed = gleaner_votes(rules, learner.labels, learner.search.settings.bins)
    covered = coverage(learner.problem, list(map(learner.clause, rules)), atoms)
    predictions = covered.astype(np.int64) @ members >= needed
    points = {Confusion.of(predicted, labels) for predicted in predictions.T}
    return sorted(point for point in points if point.true_positives)
