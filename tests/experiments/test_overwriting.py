"""A command replaces only what Relift wrote, never an input, and nothing finished by less."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import relift
from relift.experiments.store import read_files
from relift.experiments.training import CHECKPOINT, Training
from tests.experiments.small import LEVERS

STORED = Path(__file__).parents[1] / "stored"
RULES = "relift(format(1), kind(mln_policy)).\n% MY NOTES\n1 : bestAction(pull(L)) :- lit(L) > 0.\n"
LOG = "episode,lit(l0),lit(l1),action,reward\n1,1,0,0,1\n2,0,1,1,1\n"
TRAIN = "train levers:task --episodes 50"


@pytest.fixture(autouse=True)
def files(here):
    Path("levers.py").write_text(LEVERS)
    Path("mine.pl").write_text(RULES)


def visible(folder):
    return {name for name in read_files(Path(folder)) if not name.startswith(".")}


def test_overwriting_clears_the_earlier_training_and_nothing_else(command):
    command(f"{TRAIN} --out big --from mine.pl --method advice")
    command("report big")
    for name in ("knowledge/macro.pl", "agent/notes.txt"):
        Path("big", name).write_text("mine")
    assert command(f"{TRAIN} --out big --overwrite").returncode == 0
    ours = {"agent/actor.npz", "curves.csv", "run.json"}
    assert visible("big") == ours | {"knowledge/macro.pl", "agent/notes.txt"}


@pytest.mark.parametrize("method", ["advice", "guidance"])
@pytest.mark.parametrize("edit", ["", "% More notes\n"])
def test_an_input_in_the_folder_stays_as_it_is(command, method, edit):
    command(f"{TRAIN} --out big --from mine.pl --method advice")
    (given := Path("big/knowledge/advice.pl")).write_text(RULES + edit)
    done = command(f"{TRAIN} --out big --from {given} --method {method} --overwrite")
    assert done.returncode == 0
    assert given.read_text() == Path(f"big/knowledge/{method}.pl").read_text() == RULES + edit


@pytest.mark.parametrize("name", ["run.json", "curves.csv", "agent/actor.npz", "knowledge/auto.pl"])
@pytest.mark.parametrize("trained", [False, True])
def test_a_file_of_the_users_is_refused_before_any_work(command, monkeypatch, name, trained):
    if trained:
        command(f"{TRAIN} --out big --from mine.pl")
    Path("big", name).parent.mkdir(parents=True, exist_ok=True)
    Path("big", name).write_text("mine")
    before = read_files(Path("big"))
    monkeypatch.delattr(Training, "learn")
    refused = command(f"{TRAIN} --out big --from mine.pl --overwrite")
    assert f"big/{name}: Relift did not write this" in refused.stderr
    assert read_files(Path("big")) == before


def test_inputs_that_cannot_stay_are_refused(command):
    command(f"{TRAIN} --out big --from mine.pl")
    before = read_files(Path("big"))
    refused = command(f"{TRAIN} --out big --from big/knowledge/auto.pl --from mine.pl --overwrite")
    assert "this is an input" in refused.stderr
    assert read_files(Path("big")) == before


def test_an_unfinished_training_does_not_replace_a_finished_one(command):
    command(f"{TRAIN} --out big")
    before = read_files(Path("big"))
    Path("trap").write_text(f"interrupt {sys.modules['levers'].Levers.pulls + 500}")
    line = "train levers:task --episodes 1000 --out big"
    assert command(f"{line} --overwrite").returncode == 130
    after = read_files(Path("big"))
    assert after.pop(CHECKPOINT)
    assert after == before
    assert "--overwrite" in command(line).stderr
    assert command(f"{line} --overwrite").returncode == 0
    assert len(Path("big/curves.csv").read_text().splitlines()) == 1001


def test_a_full_disk_keeps_the_earlier_agent(monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    relift.train("levers:task", 25, "agent")
    before = read_files(Path("agent"))
    monkeypatch.setattr("numpy.savez", full)
    with pytest.raises(relift.ReliftError, match="agent: cannot write it: No space left"):
        relift.train("levers:task", 10, "agent", overwrite=True)
    assert read_files(Path("agent")) == before


def test_an_experiment_with_an_edited_manifest_is_not_trained_over(command, reference):
    manifest = Path(shutil.copytree(reference.folder, "out"), "experiment.json")
    manifest.write_text(manifest.read_text() + "\n")
    before = read_files(Path("out"))
    assert "holds an experiment" in command(f"{TRAIN} --out out").stderr
    assert read_files(Path("out")) == before


@pytest.mark.parametrize("make", [Path.mkdir, os.mkfifo])
def test_a_result_replaces_no_folder_or_device(command, make):
    Path("log.csv").write_text(LOG)
    make(Path("out"))
    refused = command("distill log.csv --task levers:task --out out --overwrite")
    assert "a folder or a device" in refused.stderr
    assert not Path("out").is_file()


def test_a_folder_of_format_1_can_be_overwritten(command):
    shutil.copytree(STORED / "guided", "big")
    assert "--overwrite" in command(f"{TRAIN} --out big").stderr
    assert command(f"{TRAIN} --out big --overwrite").returncode == 0
    assert visible("big") == {"agent/actor.npz", "curves.csv", "run.json"}


@pytest.mark.parametrize(
    ("line", "out"),
    [
        ("distill log.csv --task levers:task", "log.csv"),
        ("distill log.csv --task levers:task", "link.csv"),
        ("distill log.csv --task levers:task", "levers.py"),
        ("distill agent --settings s.toml", "s.toml"),
        ("distill agent", "agent/run.json"),
        ("distill agent", "agent/agent/actor.npz"),
        ("rules t", "t.f"),
        ("tree t", "t.b"),
        ("mln learn t.mln t.db -q P", "t.mln"),
        ("mln infer t.mln t.db -q P", "t.db"),
        ("skills d.pddl p.pddl", "d.pddl"),
        ("skills d.pddl p.pddl --from old.pl", "old.pl"),
    ],
)
def test_no_result_replaces_an_input(command, line, out):
    files = {
        "log.csv": LOG,
        "s.toml": "",
        "t.b": ":- modeh(1, p(+x)).\n:- modeb(1, q(+x)).\n:- determination(p/1, q/1).\nq(a).\n",
        "t.f": "p(a).\n",
        "t.n": "p(b).\n",
        "t.mln": "P(x)\n1 P(x)\n",
        "t.db": "P(A)\n",
        "d.pddl": "(define (domain d) (:predicates (p)) (:action a :effect (p)))",
        "p.pddl": "(define (problem q) (:domain d) (:init) (:goal (p)))",
        "old.pl": (STORED / "knowledge/options.pl").read_text(),
    }
    for name, text in files.items():
        Path(name).write_text(text)
    Path("link.csv").hardlink_to("log.csv")
    relift.train("levers:task", 5, "agent")
    before = Path(out).read_bytes()
    assert "this is an input" in command(f"{line} --out {out} --overwrite").stderr
    assert Path(out).read_bytes() == before
