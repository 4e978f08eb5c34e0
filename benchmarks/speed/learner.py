"""The regression beside liblinear, whole runs of SARSA, and its cost on a plain environment."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.svm import LinearSVR

from benchmarks.measure import cpu_seconds, print_table
from benchmarks.process import command_cost
from relift.agents.sarsa.learner import Sarsa, SarsaSettings
from relift.agents.sarsa.regression import Rows, fit
from relift.tasks.catalog import load_task


def trained(name, episodes):
    agent = Sarsa(load_task(name), SarsaSettings(), np.random.default_rng(1000))
    for _ in range(episodes // 25):
        agent.learn(25)
    return agent


def regression():
    """The 1,000 examples of a trained agent's commonest action, fitted from zero weights."""
    agent = trained("breakaway:3v2", 1500)
    states, choices, targets = agent.teacher().examples
    actions = agent.task.action_indices(choices.actions)
    mine = actions == np.bincount(actions).argmax()
    features, targets = agent.task.feature_values(states)[mine], targets[mine] - targets.mean()
    tiles, penalty = agent.model.tiles, agent.penalty
    epsilon = agent.settings.epsilon * targets.std()
    matrix = (features[:, :, None] > tiles.thresholds).reshape(len(targets), -1) - 0.5

    def ours(tolerance):
        rows = Rows.near(tiles.codes(features), targets, epsilon)
        return lambda: fit(rows, penalty, np.zeros_like(tiles.thresholds), tolerance).ravel()

    def peer(dual, tolerance):
        model = LinearSVR(
            epsilon=epsilon,
            C=1 / (2 * penalty),
            loss="squared_epsilon_insensitive",
            fit_intercept=False,
            dual=dual,
            tol=tolerance,
            random_state=0,
        )
        return lambda: model.fit(matrix, targets).coef_

    def objective(weights):
        excess = np.maximum(abs(matrix @ weights - targets) - epsilon, 0)
        return penalty * weights @ weights + excess @ excess

    best = peer(False, 1e-10)()
    solvers = {
        "Relift, as SARSA runs it": ours(1e-3),
        "Relift, tolerance 1e-8": ours(1e-8),
        "LinearSVR, its defaults (primal)": peer(False, 1e-4),
        "LinearSVR, dual": peer(True, 1e-4),
        "LinearSVR, dual, tol 3e-2": peer(True, 3e-2),
    }
    times = {name: cpu_seconds(solve, 9) for name, solve in solvers.items()}
    print(f"{len(targets):,} examples, {features.shape[1]} features, {matrix.shape[1]} tiles.\n")
    print_table(
        [
            "Solver",
            "CPU ms",
            "Times the first",
            "Objective above the least",
            "Largest weight error",
        ],
        (
            (
                name,
                f"{1000 * times[name]:.2f}",
                f"{times[name] / next(iter(times.values())):.0f}",
                f"{objective(solve()) / objective(best) - 1:.0e}",
                f"{abs(solve() - best).max():.0e}",
            )
            for name, solve in solvers.items()
        ),
    )


def runs():
    cases = [
        ("breakaway:2v1", 3000),
        ("breakaway:3v2", 3000),
        ("breakaway:3v2", 30_000),
        ("keepaway:4v3", 3000),
        ("movedownfield:4v3", 3000),
    ]
    print_table(
        ["Task", "Games", "CPU seconds"],
        (
            (name, f"{games:,}", f"{cpu_seconds(lambda n=name, g=games: trained(n, g), 1):.2f}")
            for name, games in cases
        ),
    )


def commands():
    """`relift train`, with its start-up, its report and the saving of the agent."""
    rows = []
    for games in 3000, 30_000:
        with TemporaryDirectory() as folder:
            out = Path(folder, "agent")
            cost = command_cost(
                "train", "breakaway:3v2", "--method", "scratch", "--episodes", games, "--out", out
            )
            saved = sum(path.stat().st_size for path in out.rglob("*.npz")) / 2**20
        rows.append((f"{games:,}", f"{cost.cpu_seconds:.1f}", round(cost.megabytes), round(saved)))
    print_table(["Games of relift train", "CPU seconds", "Peak MB", "Saved MB"], rows)


def overhead(size, episodes=1000):
    """The time of a run, less that of stepping the same environment as often, for each step."""
    name = f"examples.machines:task:size={size}"
    env = load_task(name).make_env().unwrapped

    def step_alone():
        steps = 0
        for seed in range(episodes):
            env.reset(seed=seed)
            over = False
            while not over:
                over, steps = any(env.step(steps % size)[2:4]), steps + 1
        return steps

    steps = step_alone()
    alone, whole = cpu_seconds(step_alone, 2), cpu_seconds(lambda: trained(name, episodes), 2)
    return size, f"{1e6 * alone / steps:.0f}", f"{1e6 * (whole - alone) / steps:.0f}"


def main():
    regression()
    runs()
    commands()
    header = ["Machines", "The environment's microseconds a step", "Relift adds"]
    print_table(header, map(overhead, (3, 8, 30)))
