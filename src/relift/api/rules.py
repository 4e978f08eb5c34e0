"""`relift.rules`: learn clauses from Aleph's files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from relift.arrays import Bools
from relift.errors import ReliftError, check_range, counted
from relift.experiments.progress import progress
from relift.files import outputs, write_atomically
from relift.formats.aleph.learner import TheoryLearner, coverage
from relift.formats.aleph.reading import read_problem
from relift.formats.aleph.validation import (
    Confusion,
    cross_validate,
    gleaner_curve,
    read_splits,
    splits_of,
    stratified_folds,
)
from relift.logic.reader import collection_paused
from relift.logic.terms import Clause, Key, Term, key_of, key_text
from relift.logic.writer import clause_text, comment, file_text, term_text


@dataclass(frozen=True)
class Theory:
    """Learned rules, and how well they do. Its `str` is a Prolog program."""

    target: Key
    clauses: list[Clause]
    covers: list[Confusion]
    """How each clause does on the training examples."""
    training: Confusion
    test: Confusion | None
    cross_validation: Confusion | None
    curve: list[Confusion]
    """Gleaner's ensembles by rising recall, on the test set if there is one."""
    tested: int
    """How many clauses the search for these rules tested."""
    notes: list[str]
    """What the files ask for that was not done."""
    why_none: str

    @property
    def summary(self) -> str:
        found = f"{counted(len(self.clauses), 'rule')}; clauses tested: {self.tested:,}"
        scores = {
            "Training": self.training,
            "Test": self.test,
            "Cross-validation": self.cross_validation,
        }
        lines = [f"{name}: {score}" for name, score in scores.items() if score]
        return "\n".join([found if self.clauses else f"No rule: {self.why_none}", *lines])

    def __str__(self) -> str:
        parts = [comment("\n".join([self.summary, *self.notes]))]
        for clause, (hits, alarms, *_) in zip(self.clauses, self.covers, strict=True):
            parts.append(f"% positives: {hits}, negatives: {alarms}\n{clause_text(clause)}")
        if not self.clauses:
            parts.append(f":- dynamic({term_text(self.target[0])}/{self.target[1]}).")
        return file_text("\n\n".join(parts) + "\n")


class InterruptedSearch(KeyboardInterrupt):
    """Ctrl-C stopped `rules`. The `theory` so far has been written to any `out`."""

    def __init__(self, theory: Theory) -> None:
        super().__init__()
        self.theory = theory


@collection_paused()
def rules(
    stem: Path | str,
    out: Path | str | None = None,
    *,
    settings: Mapping[str, Term] | None = None,
    train: Path | str | None = None,
    test: Path | str | None = None,
    folds: int | Path | str | None = None,
    curve: Path | str | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Theory:
    """Learn clauses from `STEM.b`, `STEM.f` and `STEM.n`, and write them to `out` as Prolog.

    `settings` replace the file's, by Aleph's names. `train` and `test` are the stems of other `.f`
    and `.n` files. `folds` is a number, or a folder whose files list the folds. `curve` is a
    CSV file for Gleaner's precision-recall curve. Ctrl-C raises `InterruptedSearch`.
    """
    check_range("seed", seed, 0)
    if out and curve and Path(out).resolve() == Path(curve).resolve():
        raise ReliftError("the rules and the curve need a file each")
    with outputs(out, curve, overwrite=overwrite):
        problem = read_problem(stem)
        atoms, labels = problem.examples(train or None)
        test_atoms, test_labels = problem.examples(test) if test else problem.test_examples()
        splits = []
        if isinstance(folds, int):
            splits = splits_of(stratified_folds(labels, folds, seed))
        elif folds:
            splits = read_splits(problem, Path(folds), atoms)
    with problem.at_work():
        learner = TheoryLearner(problem, atoms, labels, settings or {})
        if test_atoms and key_of(test_atoms[0]) != learner.target:
            raise ReliftError(f"the test examples must be of {key_text(learner.target)}")

        def learn(training: Bools, title: str = "Positives done in this fold") -> list[Clause]:
            with progress(title, int(labels[training].sum())) as advance:
                return learner.theory(training, seed, advance)

        clauses, validation, points, is_stopped = None, None, [], False
        try:
            clauses = learn(np.ones(len(atoms), np.bool_), "Positives done")
            tested, why_none = learner.tested, "" if clauses else learner.why_none()
            validation = cross_validate(learner, splits, learn) if splits else None
            judged = (test_atoms, test_labels) if test_atoms else (atoms, labels)
            points = gleaner_curve(learner, *judged, seed) if curve else []
        except KeyboardInterrupt:
            is_stopped = True
            problem.note("Stopped early; these are the rules so far", None)
            if clauses is None:
                clauses, tested, why_none = learner.so_far(), learner.tested, "stopped early"
        covered = coverage(problem, clauses, atoms + test_atoms)
        predicted = covered.sum(axis=1) > 0
        theory = Theory(
            key_of(atoms[0]),
            clauses,
            [Confusion.of(column, labels) for column in covered[: len(atoms)].T],
            Confusion.of(predicted[: len(atoms)], labels),
            Confusion.of(predicted[len(atoms) :], test_labels) if test or test_atoms else None,
            validation,
            points,
            tested,
            list(problem.notes),
            why_none,
        )
    if out:
        write_atomically(out, str(theory))
    if is_stopped:
        raise InterruptedSearch(theory)
    if curve:
        lines = [f"{point.recall:.4f},{point.precision:.4f}\n" for point in points]
        write_atomically(curve, "".join(["recall,precision\n", *lines]))
    return theory
