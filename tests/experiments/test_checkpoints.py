"""A training that is cut short loses nothing, and the same command goes on from it."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import relift
from relift.experiments import checkpoint, training_folder
from relift.experiments.training import CHECKPOINT, Training
from relift.transfer.methods import METHODS
from tests.agents.toys import Doors
from tests.experiments.small import LEVERS, results, wait_until

KNOWLEDGE = Path(__file__).parents[1] / "stored" / "knowledge"
SOCCER, BLOCKS = "movedownfield:2v1", "blocks:on:4-6"
CASES = [
    (SOCCER, "scratch", None, {}),
    (SOCCER, "auto-scratch", None, {}),
    (SOCCER, "auto", "candidates", {}),
    (SOCCER, "mln-q", "mln_q", {}),
    (SOCCER, "mln-policy", "mln_policy", {"demonstration": {"episodes": 25}}),
    (SOCCER, "mln-only", "mln_q", {"mln_only": {"revise_every": 50}}),
    (SOCCER, "macro", "macro", {}),
    (SOCCER, "value-function", "value_function", {}),
    *((SOCCER, name, "rule_set", {}) for name in ("advice", "policy-reuse", "q-bonus", "guidance")),
    (BLOCKS, "scratch", None, {"rrl": {"regrow": False}}),
    (BLOCKS, "scratch", None, {"rrl": {"memory": 500}}),
    (BLOCKS, "option-given", None, {}),
    (BLOCKS, "option-learned", "options", {}),
    (BLOCKS, "auto", "options", {}),
    ("examples.machines:task:size=3", "auto-scratch", None, {}),
]


def test_every_method_is_among_the_cases():
    assert {case[1] for case in CASES} == set(METHODS)


@pytest.mark.parametrize(("task", "method", "kind", "settings"), CASES)
def test_a_resumed_training_ends_as_one_that_was_left_alone(
    tmp_path, stop_at, task, method, kind, settings
):
    def train(name):
        from_ = KNOWLEDGE / f"{kind}.pl" if kind else ()
        return relift.train(
            task, 135, tmp_path / name, from_=from_, method=method, settings=settings
        )

    train("whole")
    for episode in (25, 75):
        stop_at(episode)
        with pytest.raises(KeyboardInterrupt):
            train("cut")
        assert checkpoint.read_about(tmp_path / "cut" / CHECKPOINT)["done"] == episode
        assert results(tmp_path / "cut")[1]["planned"] == 135
    train("cut")
    assert results(tmp_path / "cut") == results(tmp_path / "whole")
    assert not (tmp_path / "cut" / CHECKPOINT).exists()


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ("--seed 1", "--seed"),
        ("--method scratch", "--method"),
        ("--episodes 25", "--episodes"),
    ],
)
def test_another_command_does_not_take_up_a_checkpoint(command, stop_at, change, name):
    line = f"train {SOCCER} --episodes 100 --out agent"
    stop_at(50)
    assert command(line).returncode == 130
    refused = command(f"{line} {change}")
    assert refused.returncode == 2
    assert f"have changed: {name};" in refused.stderr
    assert command(f"{line} {change} --overwrite").returncode == 0
    command(f"{line} {change} --out fresh")
    assert results("agent") == results("fresh")


def test_a_brief_training_keeps_no_checkpoint_and_is_simply_repeated(command, stop_at, monkeypatch):
    monkeypatch.setattr(training_folder, "BRIEF", 1e9)
    stop_at(50)
    line = f"train {SOCCER} --episodes 100 --out agent"
    assert command(line).returncode == 130
    assert checkpoint.read_about(Path("agent", CHECKPOINT))["done"] == 0
    assert results("agent")[1]["played"] == 75
    assert "have changed: --seed" in command(f"{line} --seed 1").stderr
    assert command(line).returncode == 0
    command(f"{line} --out whole")
    assert results("agent") == results("whole")


def test_an_edited_task_does_not_take_up_a_checkpoint(command, stop_at):
    Path("levers.py").write_text(LEVERS)
    stop_at(50)
    command(line := "train levers:task --episodes 100 --out agent")
    Path("levers.py").write_text(LEVERS.replace("float(self.lights", "2 * float(self.lights"))
    assert "have changed: levers.py" in command(line).stderr


def test_a_damaged_checkpoint_is_named(command, stop_at):
    stop_at(50)
    command(line := f"train {SOCCER} --method scratch --episodes 100 --out agent")
    whole = (path := Path("agent", CHECKPOINT)).read_bytes()
    for content in (b"", whole[:-100], whole[:-20_000] + bytes(500) + whole[-19_500:]):
        path.write_bytes(content)
        assert "damaged" in command(line).stderr
    assert command(f"{line} --overwrite").returncode == 0


def test_a_checkpoint_of_other_objects_is_from_another_release(command, stop_at, monkeypatch):
    stop_at(50)
    command(line := f"train {SOCCER} --episodes 100 --out agent")
    monkeypatch.setattr(Training, "constants", lambda self: (self.task.world,))
    assert "from another release" in command(line).stderr


def test_a_checkpoint_builds_only_data(here, stop_at):
    stop_at(25)
    with pytest.raises(KeyboardInterrupt):
        relift.train(SOCCER, 100, "agent", method="scratch")
    arrays = dict(np.load(path := Path("agent", CHECKPOINT)))
    arrays["content"] = np.frombuffer(arrays["content"].tobytes().replace(b'"Tiles"', b'"At"'), "B")
    np.savez(path, **arrays)
    with pytest.raises(relift.ReliftError, match="damaged"):
        relift.train(SOCCER, 100, "agent", method="scratch")


def test_a_save_that_runs_out_of_memory_keeps_the_curve(here, monkeypatch):
    save = Training.save

    def out_of_memory(training, folder, record):
        if not record.planned:
            raise MemoryError
        save(training, folder, record)

    with monkeypatch.context() as short, pytest.raises(MemoryError):
        short.setattr(Training, "save", out_of_memory)
        relift.train(SOCCER, 100, "agent")
    curve = Path("agent/curves.csv").read_text()
    relift.train(SOCCER, 100, "agent")
    assert results("agent")[0] == curve


def test_ctrl_c_waits_for_the_save(here, monkeypatch):
    def pressed(*arguments, save=Training.save):
        signal.raise_signal(signal.SIGINT)
        save(*arguments)

    monkeypatch.setattr(Training, "save", pressed)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        relift.train(SOCCER, 25, "agent")
    signal.signal(signal.SIGINT, usual)
    assert results("agent")[1]["planned"] is None
    assert relift.evaluate("agent", SOCCER, 5).episodes == 5


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_loses_nothing(here, name):
    Path("levers.py").write_text(LEVERS)
    line = [Path(sys.executable).with_name("relift"), "train", "levers:task", "--out", "agent"]
    number = getattr(signal, name)
    with subprocess.Popen(
        [*line, "--episodes", "1000000"], preexec_fn=lambda: signal.signal(1, signal.SIG_DFL)
    ) as process:
        wait_until(Path("agent/run.json").exists)
        process.send_signal(number)
    assert process.returncode == -number
    assert relift.evaluate("agent", "levers:task", 20).score == 1
    episodes = results("agent")[1]["played"] + 100
    assert relift.train("levers:task", episodes, "agent").episodes == episodes
    relift.train("levers:task", episodes, "whole")
    assert results("agent") == results("whole")


def test_a_kill_between_any_two_changes_to_the_folder_loses_nothing(here, stop_at, monkeypatch):
    def train(folder):
        relift.train(SOCCER, 30, folder, from_=KNOWLEDGE / "mln_policy.pl", method="advice")

    def copying(change):
        def changed(*arguments, **keywords):
            shutil.copytree("whole", f"killed-{len(list(here.glob('killed-*')))}")
            return change(*arguments, **keywords)

        return changed

    with monkeypatch.context() as watched:
        watched.setattr(os, "replace", copying(os.replace))
        train("whole")
    folders = list(here.glob("killed-*"))
    assert len(folders) > 15
    for folder in folders:
        train(folder)
        assert results(folder) == results("whole")
        assert not list(folder.rglob("*.partial"))


def test_the_default_learner_learns_several_sizes_and_resumes(tmp_path, stop_at):
    def train(name):
        return relift.train([Doors(2), Doors(6)], 400, tmp_path / name)

    whole = train("whole")
    assert all(curve.scores[-50:].mean() > 0.8 for curve in whole.curves)
    assert relift.evaluate(tmp_path / "whole", Doors(12), 200).score > 0.9
    stop_at(175)
    with pytest.raises(KeyboardInterrupt):
        train("cut")
    assert train("cut").curve.scores.tolist() == whole.curve.scores.tolist()
