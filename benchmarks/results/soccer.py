"""How faithful the physics is, how hard the games are, and how an MLN fares on the real server."""

import numpy as np

import relift
from benchmarks.measure import SHARED_DATA, print_table
from relift.core.play import greedy_scores
from tests.soccer import live, traces
from tests.soccer.players import repeating

SEED = 1000
TASKS = [
    *(f"breakaway:{size}" for size in ("2v1", "3v2", "4v3", "5v4", "8v7")),
    *(f"{game}:{size}" for game in ("keepaway", "movedownfield") for size in ("3v2", "4v3")),
]
SPANS = [(0, 250), (250, 500), (500, 1000), (1000, 2000), (2500, 3000)]


def fidelity(folder):
    errors = [
        traces.replay(record, traces.parameters(folder, record["config"]))
        for name in traces.NOISE_FREE
        for record in traces.records(folder / f"{name}.jsonl")
    ]
    rows = [
        (name, f"{max(error[name] for error in errors):.2g}", tolerance)
        for name, tolerance in (traces.TOLERANCES | {"call": 0}).items()
    ]
    noisy = traces.records(folder / "noise.jsonl")
    statistics = [value for record in noisy for value in traces.noise_statistics(record, 10_000)]
    rows.append(
        (f"noise, {len(statistics)} Kolmogorov-Smirnov tests", f"{max(statistics):.3f}", 0.1)
    )
    print_table([f"Replay of {len(errors)} records", "Largest error", "Tolerance"], rows)


def difficulty(name):
    task, rng = relift.load_task(name), np.random.default_rng(SEED)
    random = relift.evaluate("random", task, 2000, seed=SEED).score
    actions = range(len(task.actions))
    single = max(greedy_scores(task, repeating(task, a), 1000, rng).mean() for a in actions)
    runs = 10 if name in TASKS[:2] else 3
    curves = np.array(
        [
            relift.train(task, 3000, seed=SEED + n, method="scratch").curve.scores
            for n in range(runs)
        ]
    )
    levels = [curves[:, start:end].mean() for start, end in SPANS]
    finals = curves[:, -500:].mean(axis=1)
    scores = (f"{score:.2f}" for score in (random, single, *levels))
    return name, runs, *scores, f"{finals.min():.2f} to {finals.max():.2f}"


def on_both(name):
    knowledge = relift.distill(relift.train(name, 3000, seed=SEED, method="scratch"), "mln-q")
    scores = [
        relift.evaluate(knowledge, name, 1000, seed=SEED, server=server)
        for server in (None, live.ADDRESS)
    ]
    return name, *(f"{score.score:.3f} ± {score.standard_error:.3f}" for score in scores)


def main():
    if (SHARED_DATA / "rcssserver").is_dir():
        fidelity(SHARED_DATA / "rcssserver")
    spans = [f"Scratch, games {start + 1} to {end}" for start, end in SPANS]
    header = ["Task", "Runs", "Random", "Best single action", *spans, "Range of final levels"]
    print_table(header, map(difficulty, TASKS))
    if obstacle := live.obstacle():
        print(f"The real server is skipped: {obstacle}.\n")
        return
    with live.running_server():
        rows = [on_both(name) for name in TASKS[:2]]
    print_table(
        ["An MLN in its own task, 1,000 games, ± standard error", "Built in", "rcssserver"], rows
    )
