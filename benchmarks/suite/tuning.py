"""Try every setting of the grid on each peer: `python -m benchmarks.suite.tuning [TASK...]`.

All settings get the same CPU time, the environment's included, so the steps depend on the machine.
Of those that end within two standard errors of the best, the cheapest is chosen: the one with the
least product of steps and time to that level.
"""

import math
import sys
from dataclasses import replace

import numpy as np

from benchmarks.measure import print_table
from benchmarks.suite import ppo
from benchmarks.suite.meter import SHORTEST_WINDOW, Log, final_score, window_for
from benchmarks.suite.peers import GRID, PEERS, PROBLEMS
from benchmarks.suite.problem import Peer

SEED, SECONDS, PARTS = 0, 14, 5


def tune(peer: Peer, seed: int = SEED, seconds: float = SECONDS) -> None:
    problem, endless = PROBLEMS[peer.task], replace(peer, steps=10**9)
    logs = {name: ppo.learn(problem, endless, GRID[name], seed, seconds)[0] for name in GRID}
    finals = {name: final_score([log]) for name, log in logs.items()}
    leader = max(finals, key=finals.get)
    best, error = finals[leader]
    window = window_for([logs[leader]], random=logs[leader].scores[:SHORTEST_WINDOW].mean())
    costs = {name: log.cost_of(best - 2 * error, window) for name, log in logs.items()}
    close = [name for name, (x, own) in finals.items() if best - x <= 2 * math.hypot(error, own)]
    chosen = min(close, key=lambda name: math.prod(costs[name]))
    print(f"{peer.kind} on {peer.task}: `{chosen}`\n")
    rows = [
        (name, *(f"{x:.6g}" for x in (log.steps[-1], *_levels(log), *finals[name], *costs[name])))
        for name, log in logs.items()
    ]
    header = ["Settings", "Steps", *(f"Part {number + 1}" for number in range(PARTS))]
    print_table([*header, "Final", "Standard error", "Steps to the best", "CPU s"], rows)


def _levels(log: Log) -> list[float]:
    """The mean score in equal parts of the steps."""
    part = np.ceil(PARTS * log.steps / log.steps[-1])
    return [log.scores[part == k].mean() if k in part else np.nan for k in range(1, PARTS + 1)]


def main(tasks: list[str]) -> None:
    if unknown := set(tasks) - {peer.task for peer in PEERS}:
        sys.exit(f"no peer learns {', '.join(sorted(unknown))}")
    for peer in PEERS:
        if not tasks or peer.task in tasks:
            tune(peer)


if __name__ == "__main__":
    main(sys.argv[1:])
