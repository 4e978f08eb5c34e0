"""The blocks world, relational Q-learning, skill learning and TILDE."""

import gymnasium
import numpy as np

import relift
from benchmarks.measure import SHARED_DATA, cpu_seconds, print_table

STEPS = 2000


def steps_per_second(games, blocks):
    """The time includes drawing a random legal action from each mask."""
    envs = gymnasium.make_vec("relift/Blocks-v0", games, blocks=blocks)
    rng = np.random.default_rng(0)

    def play():
        _, info = envs.reset(seed=0)
        for _ in range(STEPS):
            masks = info["action_mask"]
            owners, actions = np.divmod(np.flatnonzero(masks), masks.shape[1])
            counts = np.bincount(owners)
            info = envs.step(actions[np.cumsum(counts) - 1 - rng.integers(counts)])[-1]

    return games * STEPS / cpu_seconds(play, 2)


def rows():
    for games, blocks in ((16, 15), (100, 15), (100, 50)):
        rate = steps_per_second(games, blocks)
        yield f"Vector environment, {games} games of {blocks} blocks", f"{rate:,.0f} steps a second"
    agents = {}
    for method in ("scratch", "option-given"):

        def train(method=method):
            agents[method] = relift.train("blocks:on:5-15", 1000, method=method, seed=1000)

        yield f"`{method}`, 1,000 episodes and their tests", f"{cpu_seconds(train, 2):.2f} s"
    source = relift.train("blocks:clear:5-10", 100, seed=1000, method="scratch")
    for name, agent in (("clear(X)", source), ("on(A, B)", agents["option-given"])):
        seconds = cpu_seconds(lambda agent=agent: relift.distill(agent, "option-learned"))
        yield f"Distilling {name}", f"{seconds:.3f} s"
    for stem in ("bongard/keys/bongard", "machines/keys/mach", "mutagenesis/mutagenesis"):
        if (path := SHARED_DATA / "ilp" / stem).parent.is_dir():
            seconds, tree = cpu_seconds(lambda path=path: relift.tree(path)), relift.tree(path)
            result = f"{seconds:.3f} s, {tree.tests} tests, {tree.training:.1%} on the training set"
            yield f"`relift.tree` on {path.name}, with reading", result


def main():
    print_table(["Work", "CPU"], rows())
