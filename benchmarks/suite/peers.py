"""The neural learners that Relift is compared with: their settings, budgets and kept runs."""

import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.suite import SUITE, encodings
from benchmarks.suite.held_out import HELD_OUT, HELD_OUT_PEERS
from benchmarks.suite.meter import Log
from benchmarks.suite.problem import Peer

CACHE_VARIABLE = "RELIFT_PEER_CACHE"
"""It may name a folder to keep finished runs in. Empty it when the code or the machine changes."""
PROBLEMS = SUITE | HELD_OUT

_COLUMNS = "n_envs n_steps batch_size n_epochs learning_rate gamma gae_lambda ent_coef"
GRID = {
    name: dict(zip(_COLUMNS.split(), row, strict=True))
    for name, row in {
        "reuse": (8, 32, 256, 20, 1e-3, 0.98, 0.8, 0.0),
        "steady": (8, 128, 256, 4, 1e-3, 0.99, 0.95, 0.01),
        "quick": (32, 16, 256, 4, 3e-3, 0.97, 0.9, 0.01),
        "myopic": (32, 16, 256, 8, 3e-3, 0.9, 0.7, 0.003),
        "wide": (32, 64, 512, 8, 3e-3, 0.99, 0.95, 0.003),
    }.items()
}
"""`reuse` is close to RL Zoo's settings for CartPole, and `steady` to those for Atari."""

PEERS = [
    Peer("cartpole", "PPO", encodings.flat, "wide", 100_000),
    Peer("taxi", "PPO", encodings.flat, "steady", 250_000),
    Peer("decoded-taxi", "PPO", encodings.one_hot, "wide", 200_000),
    Peer("breakout", "PPO", encodings.flat, "wide", 500_000),
    Peer("doorkey", "PPO", encodings.doorkey, "quick", 100_000),
    Peer("lake", "PPO", encodings.flat, "reuse", 40_000),
    Peer("lake", "DeepSets", encodings.moves, "quick", 80_000),
    Peer("knapsack", "PPO", encodings.flat, "myopic", 130_000),
    Peer("knapsack", "DeepSets", encodings.items, "myopic", 70_000),
    Peer("jobshop", "PPO", encodings.with_mask, "quick", 200_000),
    Peer("jobshop", "DeepSets", encodings.jobs, "reuse", 45_000),
    Peer("sysadmin", "PPO", encodings.fluents, "myopic", 60_000),
    Peer("sysadmin", "DeepSets", encodings.computers, "quick", 60_000),
    Peer("wildfire", "PPO", encodings.fluents, "reuse", 45_000),
    Peer("wildfire", "DeepSets", encodings.cells, "reuse", 35_000),
    *HELD_OUT_PEERS,
]
"""The settings come from `python -m benchmarks.suite.tuning`. A budget lets the peer about level
off, unless that would take more than some 40 CPU seconds. On CartPole and the decoded Taxi,
several settings end level, and `wide` learned steadily on seeds 1 and 2 as well."""

SAME_PEERS = {"sysadmin-named": "sysadmin"}
"""To a peer, two descriptions of one environment are the same task."""


class PeerRun(NamedTuple):
    log: Log
    greedy: float


def peers_of(task: str) -> list[Peer]:
    return [peer for peer in PEERS if peer.task == SAME_PEERS.get(task, task)]


def run_peer(peer: Peer, seed: int) -> PeerRun:
    file = _cache_file(peer, seed)
    if file and file.exists():
        kept = json.loads(file.read_text())
        return PeerRun(Log(*np.array(kept["log"])), kept["greedy"])
    from benchmarks.suite import ppo

    problem = PROBLEMS[peer.task]
    log, model = ppo.learn(problem, peer, GRID[peer.settings], seed)
    greedy = ppo.greedy_score(model, problem.tests)
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps({"greedy": greedy, "log": np.round(log, 6).tolist()}))
        draft.replace(file)
    return PeerRun(log, greedy)


def _cache_file(peer: Peer, seed: int) -> Path | None:
    if not (folder := os.environ.get(CACHE_VARIABLE)):
        return None
    recipe = [peer.task, peer.kind, peer.encoder.__name__, GRID[peer.settings], peer.steps]
    return Path(
        folder, f"{hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:16]}-{seed}.json"
    )
