"""How well rules do: on a test set, by cross-validation, and along Gleaner's curve."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.errors import Location, ReliftError
from relift.formats.aleph.learner import TheoryLearner, coverage
from relift.formats.aleph.reading import PROLOG_SUFFIXES, AlephProblem, atoms_of
from relift.induction.clauses.rulesets import gleaner_votes
from relift.logic.terms import Clause, Term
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


Split = tuple[Bools, Bools]
"""The examples to learn from, and those to test on."""


def splits_of(folds: Ints) -> list[Split]:
    return [(folds != fold, folds == fold) for fold in range(folds.max() + 1)]


def read_splits(problem: AlephProblem, folder: Path, atoms: Sequence[Term]) -> list[Split]:
    """The files of a folder that share a stem list one fold, unless they come in pairs whose names
    differ as `train` and `test` do. Those may also be in a folder for each fold."""
    stems: dict[str, list[Path]] = {}
    for path in sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]):
        if path.suffix in (".f", ".n", *PROLOG_SUFFIXES):
            stems.setdefault(str(path.relative_to(folder).with_suffix("")).lower(), []).append(path)
    tests = {stem: "test".join(stem.rsplit("train", 1)) for stem in stems if "train" in stem}
    if stems.keys() & tests.values():
        for stem in stems:
            if (
                (tests[stem] not in stems)
                if stem in tests
                else ("test" in stem and stem not in tests.values())
            ):
                cause = "each fold needs both train and test files"
                raise ReliftError(cause, Location(str(stems[stem][0])))
        pairs = (_membership(problem, [stems[a], stems[b]], atoms) for a, b in tests.items())
        return [(side == 0, side == 1) for side in pairs]
    groups = [paths for paths in stems.values() if paths[0].parent == folder]
    if len(groups) < 2:
        cause = (
            "expected a number of folds, or a folder with .f and .n, or .pl, files for each fold"
        )
        raise ReliftError(cause, Location(str(folder)))
    folds = _membership(problem, groups, atoms)
    if (folds < 0).any():
        cause = f"{term_text(atoms[int(folds.argmin())])} is in none of the folds"
        raise ReliftError(cause, Location(str(folder)))
    return splits_of(folds)


def _membership(problem: AlephProblem, groups: Iterable[list[Path]], atoms: Sequence[Term]) -> Ints:
    """Which group of files lists each example, or -1."""
    waiting: dict[Term, list[int]] = {}
    for index, atom in enumerate(atoms):
        waiting.setdefault(atom, []).append(index)
    found = np.full(len(atoms), -1)
    for group, paths in enumerate(groups):
        for path in paths:
            for atom in atoms_of(problem.read(path)):
                if not waiting.get(atom):
                    cause = f"{term_text(atom)} is in two folds, or not among the examples"
                    raise ReliftError(cause, Location(str(path)))
                found[waiting[atom].pop(0)] = group
    return found


def cross_validate(
    learner: TheoryLearner, splits: Sequence[Split], learn: Callable[[Bools], list[Clause]]
) -> Confusion:
    """Each split's test examples are judged by the rules that `learn` finds from its others."""
    theories = [learn(training) for training, _ in splits]
    # Rules that do not call each other can be proved in one pass, whichever theory they are in.
    apart = theories if learner.is_recursive else [list(chain(*theories))]
    covered = np.hstack([coverage(learner.problem, rules, learner.atoms) for rules in apart])
    parts = np.split(covered, np.cumsum(list(map(len, theories)))[:-1], axis=1)
    predicted = [part[test].any(axis=1) for part, (_, test) in zip(parts, splits, strict=True)]
    labels = [learner.labels[test] for _, test in splits]
    return Confusion.of(np.concatenate(predicted), np.concatenate(labels))


def gleaner_curve(
    learner: TheoryLearner, atoms: Sequence[Term], labels: Bools, seed: int
) -> list[Confusion]:
    """How Gleaner's ensembles do on some examples, by rising recall."""
    if not (rules := learner.glean(seed)):
        return []
    bins = learner.settings.search.bins
    members, needed = gleaner_votes(list(rules.values()), learner.labels, bins)
    covered = coverage(learner.problem, list(rules), atoms)
    predictions = covered.astype(np.int64) @ members >= needed
    points = {Confusion.of(predicted, labels) for predicted in predictions.T}
    return sorted(point for point in points if point.true_positives)
