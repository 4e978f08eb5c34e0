"""MLN transfer in the soccer games, and the claims of Torrey et al. (2008)."""

import tempfile

import numpy as np

import relift
from benchmarks.measure import print_table
from relift.core.play import greedy_scores
from relift.experiments.results import estimate_text

SEED, SOURCES, EPISODES, TESTS = 1000, 5, 3000, 500
VARIANTS = {
    "mln-q": ("mln-q", {}),
    "mln-q, last chunk": ("mln-q", {"chunk": 1}),
    "mln-q, bin width 0.05": ("mln-q", {"bin_width": 0.05}),
    "mln-q, bin width 0.2": ("mln-q", {"bin_width": 0.2}),
    "mln-q, bin mean": ("mln-q", {"bin_value": "mean"}),
    "mln-q, a ruleset for each separate bin": ("mln-q", {"bin_rules": "separate"}),
    "mln-policy": ("mln-policy", {}),
    "macro": ("macro", {}),
}
OURS = ["scratch", "mln-q", "mln-policy"]
PAPERS_PAIR = ("breakaway:2v1", "breakaway:3v2")
EXPERIMENTS = [
    ("breakaway:3v2", "breakaway:4v3", [*OURS, "macro", "value-function"], 10),
    ("keepaway:3v2", "keepaway:4v3", OURS, 10),
    ("movedownfield:3v2", "movedownfield:4v3", OURS, 10),
]
SPANS = [(0, 100), (0, 1000), (1000, 2000), (2500, 3000)]
MEASURES = ["jump_start", "regret", "final_level"]


def main() -> None:
    for source, target in (PAPERS_PAIR, EXPERIMENTS[0][:2]):
        header = ["Played greedily", f"On {source}", "Share of the source", f"On {target}", "Rules"]
        print_table(header, greedy_rows(source, target))
    for source, target, methods, runs in EXPERIMENTS:
        header = [f"{source} to {target}, {runs} runs", "Jump start", "Regret", "Final level"]
        print_table(header, learning_rows(source, target, methods, runs))
    header = ["breakaway:2v1 to breakaway:3v2, greedy", "Jump start", "Regret", "Final level"]
    greedy = {"optimism": 0, "softness": 0}
    print_table(header, learning_rows(*PAPERS_PAIR, OURS[:2], 25, mln=greedy))
    header = ["breakaway:2v1 to breakaway:3v2, 5 runs", *(f"Games {a} to {b}" for a, b in SPANS)]
    print_table(header, only_rows(*PAPERS_PAIR))


def greedy_rows(source_name, target_name):
    """Each variant's score in its own task, and in the target before any learning there."""
    source, target = relift.load_task(source_name), relift.load_task(target_name)
    agents = [
        relift.train(source, EPISODES, seed=SEED + n, method="scratch").agent
        for n in range(SOURCES)
    ]

    def scores(task, policies):
        rng = np.random.default_rng(SEED)
        return np.array([greedy_scores(task, policy, TESTS, rng).mean() for policy in policies])

    full = scores(source, [agent.policy() for agent in agents])
    halfway = scores(source, [agent.teacher(0.5).policy for agent in agents])
    yield "the source", with_error(full), "100%", "", ""
    yield "the source halfway", with_error(halfway), f"{halfway.mean() / full.mean():.0%}", "", ""
    for name, (method, settings) in VARIANTS.items():
        found = [relift.distill(a, method, seed=SEED, settings={"mln": settings}) for a in agents]
        kept, carried = (scores(task, [k.policy(task) for k in found]) for task in (source, target))
        rules = round(np.mean([len(knowledge.rules()) for knowledge in found]))
        yield name, with_error(kept), f"{kept.mean() / full.mean():.0%}", with_error(carried), rules


def learning_rows(source, target, methods, runs, **sections):
    with tempfile.TemporaryDirectory() as folder:
        experiment = {"source": source, "target": target, **sections}
        sizes = {"runs": runs, "sources": SOURCES, "episodes": EPISODES, "seed": SEED, "jobs": 1}
        results = relift.run(experiment, folder, methods=methods, **sizes)
    for method in methods:
        found = results[method].measures
        yield method, *(estimate_text(key, found[key]) if key in found else "" for key in MEASURES)


def only_rows(source, target):
    """The MLN as the only Q-function, with and without exploring by the spread over its bins."""
    seeds = range(SEED, SEED + SOURCES)
    found = [
        relift.distill(relift.train(source, EPISODES, seed=n, method="scratch"), "mln-only")
        for n in seeds
    ]
    for optimism in (1, 0):
        options = {"method": "mln-only", "settings": {"mln": {"optimism": optimism}}}
        runs = [
            relift.train(target, EPISODES, seed=seed, from_=knowledge, **options).curve.scores
            for seed, knowledge in zip(seeds, found, strict=True)
        ]
        levels = (with_error(np.array(runs)[:, start:stop].mean(axis=1)) for start, stop in SPANS)
        yield f"mln-only, optimism {optimism}", *levels


def with_error(scores):
    return f"{scores.mean():.3f} ± {scores.std(ddof=1) / len(scores) ** 0.5:.3f}"
