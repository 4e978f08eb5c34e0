"""Several sizes that are learned together, and training until the agent has levelled off."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import relift
from relift.experiments import progress
from relift.experiments.plot import smoothing
from relift.experiments.training import CHECKPOINT
from tests.experiments.climber import ENOUGH, Climber
from tests.experiments.small import LEVERS, results

pytestmark = pytest.mark.usefixtures("climber")

SIZES = ["levers:task:2", "levers:task:5"]
TRAIN = f"train {' '.join(SIZES)} --out agent"


def test_sizes_take_turns_however_the_training_is_divided():
    whole, parts = relift.train(SIZES, 110), relift.train(SIZES, 10)
    assert "levers:task:5: final level unknown after 0 episodes" in repr(parts)
    parts.learn(100)
    for training in (whole, parts):
        assert [task.episodes_played for task in training.tasks] == [60, 50]
        assert training.agent.task is training.task
    small, large = whole.curves
    assert small.episodes.tolist() == list(range(1, 61))
    assert large.scores.tolist() == whole.curve.scores[np.r_[25:50, 75:100]].tolist()


def test_a_task_with_tests_is_tested_in_the_size_that_has_just_played(monkeypatch):
    monkeypatch.setattr(Climber, "q", lambda _, states, choices: np.zeros(len(choices.states)))
    small, large = relift.train(["blocks:clear:2", "blocks:clear:9"], 100).curves
    assert small.episodes.tolist() == large.episodes.tolist() == [25, 50]
    assert small.scores.min() > large.scores.max()


def test_the_folder_of_several_sizes_serves_every_command(command):
    printed = command(TRAIN).stdout
    reported = command("report agent").stdout
    assert reported.startswith("levers:task:2 and levers:task:5")
    for size in SIZES:
        assert f"auto-scratch on {size}: final level" in printed
        for text in (printed, reported, Path("agent/report.html").read_text()):
            assert f"of {size}, random play scores" in text
    assert smoothing(relift.report("agent").runs[0]) == 50
    assert relift.evaluate("agent", "levers:task:9", 20).score == 1
    for option in ("", "--task levers:task:5"):
        assert command(f"distill agent --out rules.pl --overwrite {option}").returncode == 0
        assert relift.evaluate("rules.pl", "levers:task:9", 20).score == 1


def test_sizes_of_one_name_are_told_apart():
    import levers

    verdicts = relift.train([levers.task(2), levers.task(3)], 50).verdicts
    assert [verdict.task for verdict in verdicts] == ["Levers #1", "Levers #2"]


@pytest.mark.parametrize(
    ("tasks", "method", "message"),
    [
        ([], None, "the list of tasks is empty"),
        ([SIZES[0], 3], None, "not a value of type int"),
        ([SIZES[0], "breakaway:2v1"], None, "not sizes of one task: their actions differ"),
        (["blocks:on:4", "blocks:clear:4"], None, "their goals differ"),
        (SIZES, "scratch", "only auto-scratch and auto learn several sizes"),
    ],
)
def test_what_cannot_be_learned_together_is_refused_before_any_work(tasks, method, message):
    with pytest.raises(relift.ReliftError, match=message):
        relift.train(tasks, 50, "agent", method=method)
    assert not Path("agent").exists()


def test_with_no_number_it_stops_in_the_batch_in_which_it_levels_off(caplog, monkeypatch):
    monkeypatch.setattr(progress, "LOG_SECONDS", -1)
    with caplog.at_level("INFO", "relift"):
        scores = relift.train(SIZES[0]).curve.scores
    assert scores[:-25].sum() < ENOUGH <= scores.sum()
    assert caplog.messages[-1] == f"Episodes: {len(scores)}"
    assert relift.train(SIZES[0], 400).episodes == 400


def test_an_agent_that_cannot_stop_itself_gets_the_usual_number():
    task = relift.load_task(SIZES[0])
    task.usual_episodes = 60
    assert relift.train(task, method="scratch").episodes == 60


def test_a_cut_training_with_no_total_says_so_and_goes_on(command, stop_at, caplog):
    stop_at(75)
    assert command(TRAIN).returncode == 130
    assert "stopped after 100 episodes, before it had levelled off" in repr(relift.report("agent"))
    relift.evaluate("agent", SIZES[1], 5)
    assert "cut short after 100 episodes;" in caplog.text
    assert "have changed: the task" in command(f"{TRAIN} levers:task:3").stderr
    assert command(TRAIN).returncode == 0
    relift.train(SIZES, out="whole")
    assert results("agent") == results("whole")
    assert not relift.report("agent").unfinished


def test_an_edit_to_any_size_is_noticed(command, stop_at):
    Path("others.py").write_text(LEVERS)
    stop_at(50)
    command(line := "train levers:task:2 others:task:5 --out agent")
    Path("others.py").write_text(LEVERS.replace("float(self.lights", "2 * float(self.lights"))
    assert "have changed: others.py in size 2" in command(line).stderr


def test_a_kill_after_any_checkpoint_changes_nothing(here, stop_at, monkeypatch):
    def copying(source, target, replace=os.replace):
        replace(source, target)
        if Path(target).name == CHECKPOINT:
            shutil.copytree("whole", f"killed-{len(list(here.glob('killed-*')))}")

    with monkeypatch.context() as watched:
        watched.setattr(os, "replace", copying)
        whole = relift.train(SIZES, out="whole")
    folders = list(here.glob("killed-*"))
    assert len(folders) == whole.episodes // 25
    for folder in folders:
        resumed = relift.train(SIZES, out=folder)
        assert results(folder) == results("whole")
        assert resumed.agent.seen[1].world is resumed.tasks[1].world


EXPERIMENT = {"source": SIZES[0], "target": SIZES[1], "runs": 1, "episodes": 25}


def test_auto_has_sources_of_its_own_and_is_charged_for_them():
    found = relift.run(EXPERIMENT | {"source_episodes": 300}, "out", methods="auto,macro", jobs=1)
    shared, own = (results(f"out/sources/{name}")[1] for name in ("1", "auto-scratch-1"))
    assert (shared["method"], own["method"], own["played"]) == ("scratch", "auto-scratch", 300)
    assert found["auto"].source_episodes > 300

    found = relift.run(EXPERIMENT, "open", methods="auto", jobs=1)
    played = results("open/sources/auto-scratch-1")[1]["played"]
    assert played < 300
    assert played < found["auto"].source_episodes < 3000
    assert not Path("open/sources/1").exists()


def test_an_older_experiment_keeps_the_scratch_sources_of_auto():
    experiment = EXPERIMENT | {"source_episodes": 100, "methods": ["auto"]}
    relift.run(experiment, "out", methods="scratch", jobs=1)
    manifest = json.loads(Path("out/experiment.json").read_text())
    del manifest["own_sources"]
    Path("out/experiment.json").write_text(json.dumps(manifest | {"methods": ["scratch", "auto"]}))
    relift.run(experiment, "out", jobs=1)
    assert [path.name for path in Path("out/sources").iterdir()] == ["1"]
