"""Stable-Baselines3's PPO on 3-on-2 BreakAway: alone, started from knowledge, and beside Relift."""

import time
from importlib.util import find_spec

import numpy as np

import relift
from benchmarks.measure import print_table
from relift.experiments.measures import Curve, final_level, time_to_threshold

SEEDS = range(1000, 1005)
SOURCE_GAMES, PLAIN_GAMES, STARTED_GAMES, OUR_GAMES = 4000, 6000, 3500, 3000
OUR_SOURCE_GAMES, PRACTICE = 500, 500
PPO_SETTINGS = {
    "n_steps": 16,
    "batch_size": 256,
    "n_epochs": 20,
    "learning_rate": 2e-3,
    "clip_range": 0.4,
    "gamma": 0.97,
    "gae_lambda": 0.8,
}
"""With 16 environments and scaled observations, these took plain PPO the fewest games."""


def main() -> None:
    if not find_spec("stable_baselines3"):
        print("Skipped: this needs Stable-Baselines3.\n")
        return
    import torch

    torch.set_num_threads(1)
    small, big = map(relift.load_task, ["breakaway:2v1", "breakaway:3v2"])
    scratch = _mean(
        [relift.train(big, OUR_GAMES, seed=seed, method="scratch").curve.scores for seed in SEEDS]
    )
    chance = relift.evaluate("random", big, 2000, seed=SEEDS[0]).score

    def reached(runs):
        return float(time_to_threshold(_mean(runs), scratch, chance))

    def row(name, runs):
        each = ", ".join(f"{games:.0f}" for games in sorted(reached([run]) for run in runs))
        share = f"{reached(runs) / reached(plain):.2f}"
        return name, f"{reached(runs):.0f}", share, each, f"{final_level(_mean(runs)):.2f}"

    print(f"Random play scores {chance:.2f}, and `scratch` ends at {final_level(scratch):.2f}.\n")
    plain, clocks = zip(*(_learn(_ppo(big, seed), PLAIN_GAMES) for seed in SEEDS), strict=True)
    rules = [_distilled_ppo(small, seed) for seed in SEEDS]
    print_table(
        ["PPO on 3-on-2", "Games to threshold", "Share of plain", "Each seed", "Last sixth"],
        [
            row("Plain", plain),
            row("Started from a 2-on-1 PPO agent's rules", _started(big, rules, 0)),
            row(f"The same, after {PRACTICE} games of practice", _started(big, rules, PRACTICE)),
        ],
    )
    theirs = np.mean(clocks, axis=0)[int(min(reached(plain), PLAIN_GAMES)) - 1]
    rows = [("Plain PPO", f"{reached(plain):.0f}", "", "", f"{theirs:.2f}", "1")]
    for kind in ("auto", "mln-policy", "value-function", None):
        games, costs = _our_road(small, big, kind, reached)
        name = f"`auto` from `{kind}` knowledge" if kind else "`auto-scratch`, with no source"
        rows.append((name, games, *(f"{s:.2f}" for s in costs), f"1/{theirs / sum(costs):.1f}"))
    print_table(["Road", "Games", "Source, CPU s", "Distilling", "Target", "Share of PPO"], rows)


def _mean(runs):
    return Curve(np.arange(1, len(runs[0]) + 1), np.mean(runs, axis=0))


def _ppo(task, seed):
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    env = VecNormalize(make_vec_env(task.make_env, 16, seed=16 * seed), norm_reward=False)
    return PPO("MlpPolicy", env, seed=16 * seed, **PPO_SETTINGS)


def _learn(model, games):
    """Each game's score, and the CPU time by which it ended."""
    ended, start = [], time.process_time()

    def record(variables, _):
        scores = [info["episode"]["r"] for info in variables["infos"] if "episode" in info]
        ended.extend((score, time.process_time() - start) for score in scores)
        return len(ended) < games

    model.learn(10**9, record)
    return np.array(ended[:games]).T


def _distilled_ppo(task, seed):
    _learn(model := _ppo(task, seed), SOURCE_GAMES)
    return relift.distill(relift.Sb3Source(model, task), seed=seed)


def _started(task, rules, practice):
    runs = []
    for seed, knowledge in zip(SEEDS, rules, strict=True):
        model, first = relift.warm_start(
            _ppo(task, seed), knowledge, task, practice=practice, seed=seed
        )
        runs.append(np.concatenate([first, _learn(model, STARTED_GAMES - len(first))[0]]))
    return runs


def _our_road(small, big, kind, reached):
    """The games to the threshold, and the mean CPU time of each stage up to there."""
    clock = [time.process_time()]
    learner = "auto-scratch" if kind == "auto" else "scratch"
    sources = [
        relift.train(small, OUR_SOURCE_GAMES, method=learner, seed=seed) for seed in SEEDS if kind
    ]
    clock.append(time.process_time())
    rules = [relift.distill(source, kind) for source in sources] or [()] * len(SEEDS)
    clock.append(time.process_time())

    def runs(games):
        method = "auto" if kind else "auto-scratch"
        return [
            relift.train(big, games, from_=knowledge, method=method, seed=seed).curve.scores
            for seed, knowledge in zip(SEEDS, rules, strict=True)
        ]

    games = reached(runs(OUR_GAMES))
    start = time.process_time()
    runs(int(min(games, OUR_GAMES)))
    return f"{games:.0f}", np.array([*np.diff(clock), time.process_time() - start]) / len(SEEDS)
