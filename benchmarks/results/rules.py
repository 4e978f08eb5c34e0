"""Ten-fold accuracy beside Aleph's, on each set's own folds. Aleph takes about five CPU minutes.

Aleph is deterministic, so its counts are kept beside its source file and reused.
"""

import logging
import tempfile
from pathlib import Path

import numpy as np

import relift
from benchmarks.aleph import ABSENT, SETS, aleph_file, induce
from benchmarks.measure import print_table
from relift.formats.aleph.reading import read_problem
from relift.formats.aleph.validation import read_splits
from relift.logic.writer import term_text

ORDERS = 10


def aleph_correct(name: str) -> int | None:
    if not (source := aleph_file()):
        return None
    stem, settings = SETS[name]
    kept = source.with_name("-".join([name, *map(str, settings.values()), "correct.txt"]))
    if not kept.exists():
        problem = read_problem(stem)
        atoms, labels = problem.examples(stem)
        splits, correct = read_splits(problem, stem.parent / "folds", atoms), 0
        lines = np.array([f"{term_text(atom)}.\n" for atom in atoms])
        for split in splits:
            files = {
                f"{part}.{sign}": "".join(lines[chosen & (labels == (sign == "f"))])
                for part, chosen in zip(("train", "test"), split, strict=True)
                for sign in "fn"
            }
            correct += induce(name, files).correct
        kept.write_text(str(correct))
    return int(kept.read_text())


def main() -> None:
    logging.getLogger("relift").setLevel(logging.ERROR)
    if not aleph_file():
        print(ABSENT)
    rows = []
    for name, (stem, settings) in SETS.items():
        if (folds := stem.parent / "folds").is_dir():
            theory = relift.rules(stem, settings=settings, folds=folds)
            held_out, correct = theory.cross_validation, aleph_correct(name)
            theirs = "" if correct is None else f"{correct / sum(held_out):.1%}"
            rows.append([name, sum(held_out), f"{held_out.accuracy:.1%}", theirs])
    print_table(["Set", "Examples", "Relift, ten-fold accuracy", "Aleph"], rows)
    header = [f"mutagenesis's split, in {ORDERS} orders of the positives", "Mean", "Least", "Most"]
    print_table(header, split_rows())


def split_rows():
    """Covering starts from the first positive that is left, so one order is one draw."""
    stem, settings = SETS["mutagenesis"]
    folder = stem.parent / "split"
    files = {path.name: path.read_text() for path in folder.iterdir()}
    positives, scores = files["train.f"].splitlines(keepends=True), {}
    for seed in range(1000, 1000 + ORDERS):
        files["train.f"] = "".join(np.random.default_rng(seed).permutation(positives))
        with tempfile.TemporaryDirectory() as scratch:
            for name, text in files.items():
                Path(scratch, name).write_text(text)
            train, test = Path(scratch, "train"), Path(scratch, "test")
            held_out = relift.rules(stem, settings=settings, train=train, test=test).test
        scores.setdefault("Relift", []).append(held_out.accuracy)
        if aleph_file():
            correct = induce("mutagenesis", files).correct
            scores.setdefault("Aleph", []).append(correct / sum(held_out))
    for name, own in scores.items():
        yield name, *(f"{summary(own):.1%}" for summary in (np.mean, min, max))
