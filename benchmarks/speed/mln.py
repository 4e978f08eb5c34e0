"""The time of weight learning on Alchemy's files, of one distillation, and of an `mln-q` run."""

import re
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


def main() -> None:
    print_table(["Work", "CPU seconds"], transfer_rows())
    if not SYNTHETIC.is_dir():
        print("Alchemy's files are skipped: ../shared/data is absent.\n")
        return
    print_table(["synthetic_mln", "Objective", "Learn, with reading", "Infer"], file_rows())
    print_table(["Optimiser on its counts", "Above the optimum", "CPU seconds"], optimiser_rows())


def transfer_rows():
    source = relift.train("breakaway:2v1", 3000, seed=1000)
    for method in ("mln-q", "mln-policy"):
        for settings in ({}, {"mln": {"examples": 10_000}}):
            distil = partial(relift.distill, source, method, settings=settings)
            yield f"Distil {method} {settings or ''}", f"{cpu_seconds(distil, 2):.2f}"
        knowledge = relift.distill(source, method)
        run = partial(relift.train, "breakaway:3v2", 3000, from_=knowledge, method=method)
        yield f"3,000 games of 3v2 with {method}", f"{cpu_seconds(run, 2):.2f}"
    scratch = partial(relift.train, "breakaway:3v2", 3000)
    yield "3,000 games of 3v2 with scratch", f"{cpu_seconds(scratch, 2):.2f}"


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
