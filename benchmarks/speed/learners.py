"""`rules`, `tree`, `mln learn` and `mln infer`, on 1,000 and 10,000 generated examples.

Each example is a chain of eight parts. Its class follows from two relational rules, but one label
in fifty is wrong, so that covering meets positives that no rule can take.
"""

import contextlib
import logging
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import relift
from benchmarks.measure import print_table
from benchmarks.process import command_cost
from benchmarks.scaling import OUTPUT, Call, call, print_scaling

SIZES = 1000, 10_000
PARTS, KINDS, WORDS = 8, 12, 200
ALEPH = """
:- modeh(1, good(+chain)), modeb(*, part(+chain, -part, #kind)), modeb(*, link(+part, -part)).
:- modeb(1, kind(+part, #kind)), modeb(*, heavy(+part, #limit)).
:- determination(good/1, part/3), determination(good/1, link/2), determination(good/1, kind/2).
:- determination(good/1, heavy/2), set(i, 3), set(minpos, {minpos}), set(noise, {noise}).
kind(Part, Kind) :- part(_, Part, Kind).
heavy(Part, Limit) :- mass(Part, Mass), limit(Limit), Mass > Limit.
limit(30). limit(60). limit(90).
"""
ACE = """
predict(class(+chain, -class)). typed_language(yes).
type(part(chain, part, kind)). type(link(part, part)). type(mass(part, mass)).
rmode(part(+C, +-P, #)). rmode(link(+P, -Q)). rmode((mass(+P, -M), M > #)).
exhaustive_lookahead(1). max_variables(3).
"""
MLN = """
Has(page, word)
Topic(page, class!)
Topic(p, +c)
Has(p, +w) => Topic(p, +c)
"""


def main() -> None:
    logging.getLogger("relift").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for size in SIZES:
            write_chains(size)
            write_pages(size)
        jobs = {
            "rules": [call("rules", f"{size}.b", out=OUTPUT) for size in SIZES],
            "rules --folds 10": [call("rules", f"{size}.b", folds=10) for size in SIZES],
            "tree": [call("tree", f"{size}.s", out=OUTPUT) for size in SIZES],
            "mln learn": [mln("learn", "pages.mln", f"{size}.db") for size in SIZES],
            "mln infer": [mln("infer", f"{size}.mln", f"{size}-test.db") for size in SIZES],
        }
        for small, _ in jobs.values():
            small.function()
            Path(OUTPUT).unlink(missing_ok=True)
        print_scaling((name, "1,000 and 10,000 examples", *calls) for name, calls in jobs.items())
        rows = (first_use(name, jobs[name][0]) for name in ("rules", "tree", "mln learn"))
        print_table(["Command", "First use, with compiling, CPU s"], rows)


def mln(name: str, model: str, data: str) -> Call:
    function = partial(getattr(relift.mln, name), model, data, "Topic", OUTPUT)
    return Call(("mln", name, model, data, "--query", "Topic", "--out", OUTPUT), function)


def first_use(name: str, each: Call) -> list[str]:
    with tempfile.TemporaryDirectory() as cache:
        cost = command_cost(*each.words, NUMBA_CACHE_DIR=cache)
    Path(OUTPUT).unlink()
    return [f"`{name}`", f"{cost.cpu_seconds:.1f}"]


def write_chains(size: int) -> None:
    rng = np.random.default_rng(1000)
    kinds, masses = rng.integers(KINDS, size=(size, PARTS)), rng.integers(100, size=(size, PARTS))
    paired, heavy = (kinds[:, :-1] == 0) & (kinds[:, 1:] == 1), (kinds == 2) & (masses > 60)
    labels = (paired.any(axis=1) | heavy.any(axis=1)) ^ (rng.random(size) < 0.02)
    facts = "".join(
        f"part(c{c}, p{c}_{p}, k{kind}). mass(p{c}_{p}, {masses[c, p]}).\n"
        + f"link(p{c}_{p - 1}, p{c}_{p}).\n" * (p > 0)
        for (c, p), kind in np.ndenumerate(kinds)
    )
    files = {
        "b": ALEPH.format(minpos=size // 100, noise=size // 50) + facts,
        "f": "".join(f"good(c{c}).\n" for c in np.flatnonzero(labels)),
        "n": "".join(f"good(c{c}).\n" for c in np.flatnonzero(~labels)),
        "s": ACE,
        "kb": facts + "".join(f"class(c{c}, {int(label)}).\n" for c, label in enumerate(labels)),
    }
    for suffix, text in files.items():
        Path(f"{size}.{suffix}").write_text(text)


def write_pages(size: int) -> None:
    """Pages of five topics, each with about a tenth of the words. That makes 1,005 formulas."""
    rng = np.random.default_rng(1000)
    chances, topics = rng.uniform(0.05, 0.15, (5, WORDS)), rng.integers(5, size=size)
    has = np.argwhere(rng.random((size, WORDS)) < chances[topics])
    evidence = "".join(f"Has(P{page}, W{word})\n" for page, word in has.tolist())
    labels = "".join(f"Topic(P{page}, T{topic})\n" for page, topic in enumerate(topics))
    files = {"pages.mln": MLN, f"{size}.db": evidence + labels, f"{size}-test.db": evidence}
    for name, text in files.items():
        Path(name).write_text(text)
    relift.mln.learn("pages.mln", f"{size}.db", "Topic", f"{size}.mln")
