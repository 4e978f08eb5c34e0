import csv
import errno
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import relift
from examples import machines
from relift.core.play import play
from relift.core.policy import random_policy
from relift.errors import ReliftError
from relift.experiments.records import Run
from relift.transfer.methods import METHODS
from tests.experiments.small import LEVERS, RELIFT, SMALL, finished_runs, wait_until, write_toml

OWN = SMALL | {"source": "levers:task:2", "target": "levers:task:4", "episodes": 150}


def curves(folder):
    return Path(folder, "curves.csv").read_bytes()


def test_curves_have_a_row_for_each_episode_of_each_run(reference):
    rows = list(csv.reader(curves(reference.folder).decode().splitlines()))
    assert rows[0] == ["method", "source", "run", "episode", "score"]
    assert Counter(tuple(row[:3]) for row in rows[1:]) == {
        **{("scratch", "0", run): 50 for run in "1234"},
        **{("value-function", *pair): 50 for pair in ("11", "22", "13", "24")},
    }
    assert [int(row[3]) for row in rows[1:51]] == list(range(1, 51))
    assert len({tuple(run.scores) for run in reference.runs}) == 8
    knowledge = sorted(path.name for path in (reference.folder / "knowledge").iterdir())
    assert knowledge == ["value-function-1.pl", "value-function-2.pl"]


def test_a_folder_records_its_settings_seeds_and_versions(reference):
    run = reference["scratch"].runs[2]
    assert (run.seed, run.stream) == (0, "runs/scratch-3")
    assert run.settings["sarsa"]["tiles"] == 32
    assert reference.manifest.fixed.episodes == 50
    assert reference.manifest.versions["relift"] == relift.__version__


def test_another_seed_gives_other_curves(reference, here):
    other = relift.run(SMALL, "out", methods="scratch", runs=1, seed=1, jobs=1)
    assert other.runs[0].scores != reference.runs[0].scores


def test_runs_and_methods_can_be_added(reference, here):
    relift.run(SMALL, "out", methods="value-function", runs=1, jobs=1)
    before = finished_runs("out")
    relift.run(SMALL, "out", jobs=1)
    assert before.items() < finished_runs("out").items()
    assert curves("out") == curves(reference.folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"episodes": 60}, "episodes = 50, not 60"),
        ({"seed": 3}, "seed = 0, not 3"),
        ({"target": "movedownfield:4v3"}, "target = 'movedownfield:3v2', not 'movedownfield:4v3'"),
        ({"sarsa": {"tiles": 8}}, "sarsa.tiles = its default, not 8"),
    ],
)
def test_other_changes_are_refused(reference, change, message):
    with pytest.raises(ReliftError, match=message):
        relift.run(SMALL | change, reference.folder)


def test_two_jobs_that_are_killed_and_resumed_give_the_same_curves(reference, here):
    write_toml("small.toml", SMALL)
    line = [*RELIFT, "run", "small.toml", "--out", "out", "--jobs", "2"]
    process = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    wait_until(lambda: len(finished_runs("out")) >= 2 or process.poll() is not None)
    process.kill()
    process.communicate(timeout=60)  # The workers hold these pipes, so they must have ended too.
    kept = finished_runs("out")
    assert 2 <= len(kept) < 8
    relift.run("small.toml", "out", jobs=1)
    assert kept.items() < finished_runs("out").items()
    assert curves("out") == curves(reference.folder)


def test_a_dead_worker_is_named_and_finished_runs_are_kept(here):
    Path("levers.py").write_text(LEVERS)
    Path("trap").write_text("die 1000")
    with pytest.raises(ReliftError, match="a worker died"):
        relift.run(OWN, "out", methods="scratch", runs=40, jobs=2)
    assert 0 < len(finished_runs("out")) < 40


def test_ctrl_c_keeps_finished_runs(command, caplog):
    Path("levers.py").write_text(LEVERS)
    Path("trap").write_text("interrupt 2000")
    write_toml("own.toml", OWN)
    assert command("run own.toml --out out --jobs 1").returncode == 130
    assert "the same command goes on" in caplog.text
    assert 0 < len(finished_runs("out")) < 8
    assert command("run own.toml --out out --jobs 1").returncode == 0
    relift.run(OWN, "whole", jobs=1)
    assert curves("out") == curves("whole")


def test_a_full_disk_leaves_nothing_half_written(reference, here, monkeypatch):
    opened = Path.open

    def open_until_full(path, mode="r", *args, **options):
        if "w" not in mode or len(finished_runs("out")) < 3:
            return opened(path, mode, *args, **options)
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_until_full)
        with pytest.raises(ReliftError, match="No space left"):
            relift.run(SMALL, "out", jobs=1)
    assert not list(here.rglob("*.partial"))
    relift.run(SMALL, "out", jobs=1)
    assert curves("out") == curves(reference.folder)


def test_methods_share_a_distillation_and_are_charged_for_it(here, monkeypatch):
    calls = []

    def distill(source, settings, rng):
        calls.append(play(source.task, random_policy(source.task), 7, rng))
        return original.distill(source, settings, rng)

    original = METHODS["value-function"]
    for name in ("value-function", "twin"):
        monkeypatch.setitem(METHODS._entries, name, original._replace(distill=distill))
    result = relift.run(SMALL, "out", methods="scratch,value-function,twin", episodes=25, jobs=1)
    assert len(calls) == 2
    assert [method.source_episodes for method in result.methods.values()] == [0, 32, 32]


def test_a_chain_distils_each_stage_from_the_last(here):
    chain = SMALL | {"via": ["movedownfield:3v2"], "target": "movedownfield:4v3"}
    result = relift.run(chain, "out", methods="value-function", runs=1, episodes=25, jobs=1)
    assert result.title == "movedownfield:2v1 to movedownfield:3v2 to movedownfield:4v3"
    assert result["value-function"].source_episodes == 50
    assert "a2" not in Path("out/knowledge/value-function-1-stage1.pl").read_text()
    assert "a2" in Path("out/knowledge/value-function-1.pl").read_text()
    stage = Run.read(Path("out/sources/value-function-1-stage2/run.json"))
    assert "\n".join(stage.rules) == relift.show("out/knowledge/value-function-1-stage1.pl")


def test_tasks_may_be_objects(reference, here):
    tasks = {key: relift.load_task(SMALL[key]) for key in ("source", "target")}
    relift.run(SMALL | tasks, "out")
    assert curves("out") == curves(reference.folder)


def test_an_object_of_another_size_is_another_experiment(here):
    def run(size):
        tasks = {"source": machines.task(2), "target": machines.task(size)}
        relift.run(tasks, "out", methods="scratch", runs=1, episodes=1)

    run(3)
    with pytest.raises(ReliftError, match=r"target\.actions = 3, not 4"):
        run(4)


def test_a_missing_result_is_made_again_and_a_damaged_one_is_named(reference, here):
    shutil.copytree(reference.folder, "out")
    Path("out/runs/value-function-1/run.json").unlink()
    (rules := Path("out/distilled/value-function-1/knowledge.pl")).rename("aside")
    with pytest.raises(ReliftError, match=r"distilled/value-function-1: .*delete this folder"):
        relift.run(SMALL, "out", jobs=1)
    Path("aside").rename(rules)
    relift.run(SMALL, "out", jobs=1)
    assert curves("out") == curves(reference.folder)
