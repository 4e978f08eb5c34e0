import subprocess
import sys

import pytest

import relift
from relift.cli import main
from relift.experiments import training_folder
from relift.experiments.catalog import AGENTS
from relift.experiments.training import Training
from relift.transfer.methods import METHODS, Method
from tests.experiments.climber import Climber
from tests.experiments.small import LEVERS, SMALL


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """The small experiment, run in one process with nothing going wrong."""
    return relift.run(SMALL, tmp_path_factory.mktemp("reference"), jobs=1)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty current folder, whose modules are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.fixture
def command(here, monkeypatch, capsys):
    """Runs `relift ...` in this process."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["relift", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return subprocess.CompletedProcess(line, stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def stop_at(monkeypatch):
    """Keeps a checkpoint after every batch, and presses Ctrl-C once in the batch after some."""
    monkeypatch.setattr(training_folder, "LONGEST_WAIT", 0)
    monkeypatch.setattr(training_folder, "BRIEF", 0)
    learn, stops = Training.learn, []

    def interrupted(self, episodes, progress=lambda _: None):
        def after_batch(done):
            if stops and done > stops[0]:
                del stops[0]
                raise KeyboardInterrupt
            progress(done)

        learn(self, episodes, after_batch)

    monkeypatch.setattr(Training, "learn", interrupted)
    return stops.append


@pytest.fixture
def climber(here, monkeypatch):
    """The module `levers`, and a simple agent for it in place of `auto-scratch`."""
    (here / "levers.py").write_text(LEVERS)
    monkeypatch.setitem(METHODS._entries, "auto-scratch", Method(Climber))
    monkeypatch.setitem(AGENTS._entries, Climber.kind, Climber)
