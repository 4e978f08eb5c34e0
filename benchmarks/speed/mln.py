"""The time of `relift mln` on Alchemy's files, of one distillation, and of an `mln-q` run."""

import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import relift
from benchmarks.measure import SHARED_DATA, cpu_seconds, print_table
from relift.formats.alchemy.commands import read_evidence
from relift.formats.alchemy.model_reader import read_model
from relift.formats.alchemy.network import Network
from relift.mln.inference import Blocks
from relift.mln.weights import learn_weights

SYNTHETIC = SHARED_DATA / "ilp" / "synthetic_mln"
SMOKERS = """Friends(person, person)
Smokes(person)
Cancer(person)
1.5 Smokes(x) => Cancer(x)
0.4 [Friends(x, y) => (Smokes(x) <=> Smokes(y))]
-0.7 Smokes(x)
-1 Cancer(x)
-4.6 Friends(x, y)
"""
SMOKERS_QUERIES = [
    (1000, "Smokes,Cancer"),
    (100, "Smokes,Cancer,Friends"),
    (1000, "Smokes,Cancer,Friends"),
]


def main() -> None:
    print_table(["Work", "CPU seconds"], transfer_rows())
    print_table(["Smokers", "Query", "CPU seconds of the command", "It says"], smokers_rows())
    if not SYNTHETIC.is_dir():
        print("Alchemy's files are skipped: ../shared/data is absent.\n")
        return
    print_table(["synthetic_mln", "Objective", "Learn, with reading", "Infer"], file_rows())
    print_table(["Optimiser on its counts", "Above the optimum", "CPU seconds"], optimiser_rows())


def transfer_rows():
    source = relift.train("breakaway:2v1", 3000, seed=1000, method="scratch")
    for method in ("mln-q", "mln-policy"):
        for settings in ({}, {"mln": {"examples": 10_000}}):
            distil = partial(relift.distill, source, method, settings=settings)
            yield f"Distil {method} {settings or ''}", f"{cpu_seconds(distil, 2):.2f}"
        knowledge = relift.distill(source, method)
        run = partial(relift.train, "breakaway:3v2", 3000, from_=knowledge, method=method)
        yield f"3,000 games of 3v2 with {method}", f"{cpu_seconds(run, 2):.2f}"
    scratch = partial(relift.train, "breakaway:3v2", 3000)
    yield "3,000 games of 3v2 with scratch", f"{cpu_seconds(scratch, 2):.2f}"


def smokers_rows():
    """Each person has about six friends, and a fifth are known to smoke or not to."""
    with tempfile.TemporaryDirectory() as folder:
        model, data = Path(folder, "smokers.mln"), Path(folder, "smokers.db")
        model.write_text(SMOKERS)
        for people, query in SMOKERS_QUERIES:
            rng = np.random.default_rng(0)
            pairs = rng.integers(people, size=(3 * people, 2))
            lines = [f"Friends(P{a}, P{b})\nFriends(P{b}, P{a})" for a, b in pairs]
            lines += [f"{'!' * (n % 2)}Smokes(P{n})" for n in range(0, people, 5)]
            lines += [f"?Cancer(P{n})" for n in range(people)]
            data.write_text("\n".join(lines))
            command = [sys.executable, "-c", "from relift.cli import main; main()"]
            command += ["mln", "infer", model, data, "--query", query]
            for _ in range(2):  # The first may compile.
                before = sum(os.times()[2:4])
                said = subprocess.run(command, capture_output=True, text=True).stderr
            seconds = sum(os.times()[2:4]) - before
            yield f"{people:,} people", query, f"{seconds:.1f}", said.replace(folder, "").strip()


def file_rows():
    text = (SYNTHETIC / "q.db").read_text()
    with tempfile.TemporaryDirectory() as folder:
        train, test, out = (Path(folder, name) for name in ("train.db", "test.db", "out.mln"))
        for copies in (1, 10):
            data = "".join(text.replace("(S", f"(S{copy}_") for copy in range(copies))
            train.write_text(data)
            test.write_text(re.sub(r"Bin\(.*\n", "", data))
            learn = partial(
                relift.mln.learn, SYNTHETIC / "q.mln", train, "Bin", out, overwrite=True
            )
            objective = learn().objective
            works = learn, partial(relift.mln.infer, out, test, "Bin")
            times = [f"{cpu_seconds(work, 3 if copies == 1 else 1):.2f}" for work in works]
            yield f"{1000 * copies:,} states", f"{objective:.3f}", *times


def optimiser_rows():
    """Each stops by a rule of its own, so the peers are run both as they come and more exactly."""
    model = read_model(SYNTHETIC / "q.mln")
    network = Network(model, read_evidence(model, SYNTHETIC / "q.db", ["Bin"]), ["Bin"])
    counts, labels = network.counts[::2], network.true[::2]
    observed = np.column_stack([labels, ~labels]).ravel() * 1.0

    def objective(weights):
        scores = counts @ weights
        loss = np.logaddexp(0, scores).sum() - scores[labels].sum() + weights @ weights / 8
        return loss, counts.T @ (expit(scores) - labels) + weights / 4

    def ours(**options):
        return learn_weights(network.counts, Blocks(network.blocks), observed, **options).weights

    def scipy(**options):
        start = np.zeros(counts.shape[1])
        return minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x

    def sklearn(**options):
        peer = LogisticRegression(C=4, fit_intercept=False, max_iter=10_000, **options)
        return peer.fit(counts, labels).coef_[0]

    optimisers = {
        "Relift, as `mln learn` runs it": partial(ours, pairwise=True),
        "Relift, with transfer's diagonal preconditioner": ours,
        "SciPy's L-BFGS-B, ftol 1e-13": partial(scipy, ftol=1e-13),
        "scikit-learn's Newton-Cholesky, tol 1e-8": partial(
            sklearn, solver="newton-cholesky", tol=1e-8
        ),
        "scikit-learn, tol 1e-9": partial(sklearn, tol=1e-9),
        "SciPy's L-BFGS-B": scipy,
    }
    optimum = objective(ours(tolerance=1e-15))[0]
    for name, optimise in optimisers.items():
        yield name, f"{objective(optimise())[0] - optimum:.0e}", f"{cpu_seconds(optimise, 5):.3f}"
