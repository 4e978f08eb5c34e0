"""An experiment that takes a second, and a task of a user's that can be made to misbehave."""

import json
import sys
import time
from pathlib import Path

SMALL = {
    "source": "movedownfield:2v1",
    "target": "movedownfield:3v2",
    "methods": ["scratch", "value-function"],
    "runs": 4,
    "sources": 2,
    "episodes": 50,
    "source_episodes": 25,
}

RELIFT = [sys.executable, "-c", "from relift.cli import main; main()"]

LEVERS = '''
import os
from pathlib import Path

import gymnasium
import numpy as np

import relift


class Levers(gymnasium.Env):
    """Pull the lever that is lit. A file named `trap` says what goes wrong, and when."""

    pulls = 0

    def __init__(self, size):
        self.observation_space = gymnasium.spaces.Box(0, 1, (size,))
        self.action_space = gymnasium.spaces.Discrete(size)
        self.trap = Path("trap").read_text().split() if Path("trap").exists() else None

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.lights = np.float32(self.np_random.permutation(self.action_space.n) == 0)
        return self.lights, {}

    def step(self, action):
        Levers.pulls += 1
        if self.trap and Levers.pulls == int(self.trap[1]):
            if self.trap[0] == "die":
                os._exit(1)
            raise KeyboardInterrupt
        return self.lights, float(self.lights[action]), True, False, {}


def task(size=2, light="lit", pull="pull"):
    return relift.make_task(
        lambda: Levers(size),
        observations=[f"{light}(l{n})" for n in range(size)],
        actions=[f"{pull}(l{n})" for n in range(size)],
    )
'''


def write_toml(path, values):
    Path(path).write_text("".join(f"{key} = {json.dumps(v)}\n" for key, v in values.items()))


def results(folder):
    record = json.loads(Path(folder, "run.json").read_text())
    return Path(folder, "curves.csv").read_text(), record


def finished_runs(folder):
    """When each finished run was written."""
    paths = Path(folder).glob("runs/[!.]*/run.json")
    return {path.parent.name: path.stat().st_mtime_ns for path in paths}


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
