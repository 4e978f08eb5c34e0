"""Relift's defaults on other people's environments, beside tuned neural peers.

Each table is also a function of some tasks, seeds and worker processes, such as
`scores_table(["lake"], range(1000, 1003), workers=2)`. No run is repeated within a process.
All CPU times leave out the environment's own.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib.util import find_spec
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np

import relift
from benchmarks.measure import print_table
from benchmarks.suite import SUITE
from benchmarks.suite.held_out import HELD_OUT
from benchmarks.suite.meter import Log, Meter, final_score, window_for
from benchmarks.suite.peers import PROBLEMS, PeerRun, peers_of, run_peer
from benchmarks.suite.problem import Peer

SEEDS, PEER_SEEDS = range(1000, 1010), range(1000, 1003)
TEST_SEED = 1000
"""Agents, heuristics and random play are all evaluated on the episodes of this seed."""
METHOD, WARM_UP_EPISODES = "auto-scratch", 50
NEEDED = ("JSSEnv", "minatar", "minigrid", "pyRDDLGym", "rddlrepository", "sb3_contrib")

_finished: dict[tuple[Any, ...], Any] = {}


class Run(NamedTuple):
    """One training. Its costs include all that `make_task` and `train` play and compute."""

    log: Log
    steps: int
    seconds: float
    score: float
    large_score: float | None


def main() -> None:
    if missing := [name for name in NEEDED if not find_spec(name)]:
        print(f"Skipped: this needs the `suite` extra, for {', '.join(missing)}.\n")
        return
    scores_table()
    peers_table()
    race_table()
    held_out_tables()


def run_relift(name: str, seed: int, episodes: int | None = None) -> Run:
    """Train on a task's small size, by default until the learner stops, and evaluate on both."""
    problem = PROBLEMS[name]
    _warm_up(name)
    meter = Meter(problem.describe(problem.small).get("max_steps"))
    training = relift.train(problem.task(build=meter.build), episodes, seed=seed, method=METHOD)
    seconds, steps, log = meter.seconds(), meter.steps, meter.log()
    large = _score(training, name, problem.large) if problem.large else None
    return Run(log, steps, seconds, _score(training, name, problem.small), large)


def relift_runs(name: str, seeds: Iterable[int] = SEEDS, workers: int = 1) -> list[Run]:
    return _each(run_relift, name, seeds, workers)


def peer_runs(
    name: str, seeds: Iterable[int] = PEER_SEEDS, workers: int = 1
) -> dict[Peer, list[PeerRun]]:
    return {peer: _each(run_peer, peer, seeds, workers) for peer in peers_of(name)}


@cache
def baselines(name: str, size: int | None) -> tuple[float, float | None]:
    """The scores of random play and of the heuristic."""
    problem = PROBLEMS[name]
    expert = problem.heuristic and problem.expert(_task(name, size), size)
    return _score("random", name, size), _score(expert, name, size) if expert else None


def scores_table(
    names: Iterable[str] = SUITE, seeds: Sequence[int] = SEEDS, workers: int = 1
) -> None:
    def row(name):
        problem, runs = PROBLEMS[name], relift_runs(name, seeds, workers)
        small, scores = baselines(name, problem.small), [run.score for run in runs]
        target, met, large = problem.target(*small), "", [None] * 4
        if target is not None:
            met = f"{sum(score >= target for score in scores)} of {len(runs)}"
        if problem.large:
            larger = [run.large_score for run in runs]
            large = [*baselines(name, problem.large), np.median(larger), min(larger)]
        costs = [(len(r.log.scores), r.steps, r.seconds, 1e6 * r.seconds / r.steps) for r in runs]
        episodes, steps, seconds, each = np.median(costs, axis=0)
        return (
            name,
            *map(_number, (*small, target, np.median(scores), min(scores))),
            met,
            *map(_count, (episodes, steps)),
            f"{seconds:.1f} ({max(run.seconds for run in runs):.1f})",
            _count(each),
            *map(_number, large),
        )

    print(f"Relift's final agent, over {len(seeds)} seeds. Costs are medians.\n")
    header = ["Task", "Random", "Heuristic", "Target", "Median", "Worst", "On target"]
    header += ["Episodes", "Steps", "CPU s (most)", "µs a step"]
    print_table([*header, "Large: random", "Heuristic", "Median", "Worst"], map(row, names))


def peers_table(
    names: Iterable[str] = SUITE, seeds: Sequence[int] = PEER_SEEDS, workers: int = 1
) -> None:
    def rows(name):
        for peer, runs in peer_runs(name, seeds, workers).items():
            score, error = final_score([run.log for run in runs])
            worst = min(run.log.last_scores().mean() for run in runs)
            greedy = np.median([run.greedy for run in runs])
            seconds = np.median([run.log.seconds[-1] for run in runs])
            scores = map(_number, (score, error, worst, greedy))
            yield name, peer.kind, peer.settings, *scores, _count(peer.steps), f"{seconds:.1f}"

    print(
        f"The peers, as medians of {len(seeds)} seeds. A final score is the mean of the training"
        " episodes in the last tenth of the steps. The greedy score is from further episodes.\n"
    )
    header = ["Task", "Peer", "Settings", "Final", "Standard error", "Worst", "Greedy"]
    print_table([*header, "Steps", "CPU s"], (row for name in names for row in rows(name)))


def race_table(
    names: Iterable[str] = SUITE, seeds: Sequence[int] = SEEDS, workers: int = 1
) -> None:
    def row(name):
        peers = peer_runs(name, PEER_SEEDS, workers)
        logs = {peer.kind: [run.log for run in runs] for peer, runs in peers.items()}
        better = max(logs, key=lambda kind: final_score(logs[kind])[0])
        score, error = final_score(logs[better])
        window = window_for(logs[better], baselines(name, PROBLEMS[name].small)[0])
        ours = [run.log for run in relift_runs(name, seeds, workers)]
        theirs, ours = (
            np.array([log.cost_of(score - error, window) for log in each])
            for each in (logs[better], ours)
        )
        # A peer that is still improving has its final score only at the end.
        theirs = np.minimum(theirs, [(log.steps[-1], log.seconds[-1]) for log in logs[better]])
        peer, median = np.median(theirs, axis=0), np.median(ours, axis=0)
        is_won = (np.isfinite(ours) & (ours <= peer / (2, 4))).all(axis=1)
        shares = [
            f"{a / b:.2f}" if math.isfinite(a + b) else ""
            for a, b in zip(median, peer, strict=True)
        ]
        costs = _count(peer[0]), _number(peer[1]), _count(median[0]), _number(median[1])
        won = f"{is_won.sum()} of {len(ours)}"
        return name, better, _number(score - error), window, *costs, *shares, won

    print(
        "The median cost of first reaching the better peer's final score, less its standard error."
        " Both learners' training episodes are smoothed by a centred moving mean of the same"
        " window. A peer that falls short is charged its whole run. A seed is on target with half"
        " of the peer's steps and a quarter of its time.\n"
    )
    header = ["Task", "Better peer", "Score to reach", "Window", "Peer's steps", "CPU s"]
    header += ["Relift's steps", "CPU s", "Share of steps", "Share of CPU", "On target"]
    print_table(header, map(row, names))


def held_out_tables(seeds: Sequence[int] = SEEDS, workers: int = 1) -> None:
    """Run this only when the learner is finished."""
    print("### Held-out environments\n")
    scores_table(HELD_OUT, seeds, workers)
    peers_table(HELD_OUT, PEER_SEEDS, workers)
    race_table(HELD_OUT, seeds, workers)


def _each(work: Callable[[Any, int], Any], subject: Any, seeds: Iterable[int], workers: int):
    keys = [(subject, seed) for seed in seeds]
    if new := [key for key in keys if key not in _finished]:
        each = _pool(workers).map if workers > 1 else map
        _finished.update(zip(new, each(work, *zip(*new, strict=True)), strict=True))
    return [_finished[key] for key in keys]


@cache
def _pool(workers: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, get_context("spawn"))


@cache
def _task(name: str, size: int | None):
    return PROBLEMS[name].task(size)


@cache
def _warm_up(name: str) -> None:
    """Keep imports and the loading of kernels out of the times."""
    relift.train(PROBLEMS[name].task(), WARM_UP_EPISODES, method=METHOD)


def _score(player: Any, name: str, size: int | None) -> float:
    """A large size is dear to play, and gets fewer episodes."""
    problem = PROBLEMS[name]
    episodes = problem.tests if size == problem.small else problem.tests // 2
    return relift.evaluate(player, _task(name, size), episodes, seed=TEST_SEED).score


def _count(value: float) -> str:
    return f"{value:,.0f}" if math.isfinite(value) else "never"


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return _count(value) if abs(value) >= 100 else f"{value:.{1 if abs(value) >= 10 else 2}f}"
