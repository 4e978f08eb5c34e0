"""`relift.tree`: learn a first-order tree from ACE's files or from Aleph's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from relift.arrays import Bools, Floats
from relift.errors import check_range, counted
from relift.files import outputs, write_atomically
from relift.formats.ace.learner import FittedTree, compile_examples
from relift.formats.ace.problem import TreeProblem
from relift.formats.ace.reading import read_tree_problem
from relift.formats.aleph.validation import stratified_folds
from relift.induction.trees.candidates import TreeExamples
from relift.logic.reader import collection_paused
from relift.logic.terms import Term
from relift.logic.writer import comment, file_text


@dataclass(frozen=True)
class LearnedTree:
    """A tree, and how well it does. Its `str` is a Prolog program with the drawing as a comment."""

    drawing: str
    program: str
    tests: int
    measure: str
    """What the scores are: accuracy, or root mean squared error."""
    training: float
    cross_validation: float | None
    notes: list[str]
    """What the files ask for that was not done."""

    @property
    def summary(self) -> str:
        style = ".1%" if self.measure == "accuracy" else ".4g"
        scores = {"Training": self.training, "Cross-validation": self.cross_validation}
        lines = [f"{n}: {self.measure} {s:{style}}" for n, s in scores.items() if s is not None]
        why = "" if self.tests else ": no test that the modes allow improves on a single leaf"
        return "\n".join([f"A tree of {counted(self.tests, 'test')}{why}", *lines])

    def __str__(self) -> str:
        heading = comment("\n".join([self.summary, *self.notes, "", self.drawing]))
        return file_text(f"{heading}\n\n{self.program}\n")


@collection_paused()
def tree(
    stem: Path | str,
    out: Path | str | None = None,
    *,
    settings: Mapping[str, Term] | None = None,
    folds: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> LearnedTree:
    """Learn a tree from `STEM.s`, `STEM.kb` and `STEM.bg`, or `STEM.b`, `STEM.f` and `STEM.n`.

    `settings` replace the file's, by ACE's names. `seed` deals the examples into `folds`.
    """
    check_range("seed", seed, 0)
    with outputs(out, overwrite=overwrite):
        problem = read_tree_problem(stem, settings or {})
    with problem.files.at_work():
        learned = _learn(problem, folds, seed)
    if out:
        write_atomically(out, str(learned))
    return learned


def _learn(problem: TreeProblem, folds: int | None, seed: int) -> LearnedTree:
    _, _, rows, targets, regression = problem.examples
    classes = [] if regression else list(dict.fromkeys(targets))
    places = {name: place for place, name in enumerate(classes)}
    y = np.array([places.get(target, target) for target in targets], np.float64)
    fold_of = np.empty(0, np.int64) if folds is None else stratified_folds(y, folds, seed)
    examples = compile_examples(problem, rows)
    fitted = FittedTree.learn(problem, examples, y, classes)
    held_out = np.empty(len(y))
    for fold in range(folds or 0):
        test: Bools = fold_of == fold
        others = FittedTree.learn(problem, examples.take(~test), y[~test], classes)
        held_out[test] = _predict(others, examples.take(test))

    def score(predicted: Floats) -> float:
        return float(np.mean(predicted == y) if classes else np.sqrt(np.mean((predicted - y) ** 2)))

    return LearnedTree(
        fitted.drawing(),
        fitted.program(),
        len(fitted.tree.leaves) - 1,
        "accuracy" if classes else "root mean squared error",
        score(_predict(fitted, examples)),
        score(held_out) if folds else None,
        list(problem.files.notes),
    )


def _predict(fitted: FittedTree, examples: TreeExamples) -> Floats:
    values = fitted.tree.predict(examples.states, examples.bindings)
    return values.argmax(axis=1).astype(np.float64) if fitted.classes else values[:, 0]
