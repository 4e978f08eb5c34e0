import json
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import relift
from relift.experiments import store
from tests.experiments.small import LEVERS, SMALL

RULES = "relift(format(1), kind(mln_policy)).\n"


@pytest.fixture
def levers(command):
    """The folder `agent`, trained on a user's task, and `rules.pl` distilled from it."""
    Path("levers.py").write_text(LEVERS)
    assert (
        command("train levers:task:3 --method scratch --episodes 300 --out agent").returncode == 0
    )
    assert command("distill agent --method mln-policy --out rules.pl").returncode == 0


def score(command, what, task):
    return json.loads(command(f"evaluate {what} {task} --episodes 200 --json").stdout)["score"]


def test_the_whole_road_by_commands(command, levers):
    assert score(command, "agent", "levers:task:3") == 1
    assert score(command, "random", "levers:task:10") == pytest.approx(0.1, abs=0.07)
    assert score(command, "rules.pl", "levers:task:10") == 1
    assert "lit" in command("show rules.pl").stdout

    command("train levers:task:10 --episodes 60 --from rules.pl --method mln-policy --out big")
    table = np.genfromtxt("big/curves.csv", delimiter=",", names=True)
    assert table["episode"].tolist() == list(range(1, 61))
    assert table["score"].mean() > 0.8
    assert relift.show("big/knowledge/mln-policy.pl") == relift.show("rules.pl")
    assert command("report big").returncode == 0
    assert "pull(" in Path("big/report.html").read_text()


def test_auto_is_the_default_and_takes_several_files(command, levers):
    assert command("distill agent --out auto.pl").returncode == 0
    done = command("train levers:task:6 --episodes 100 --from auto.pl --from rules.pl --out big")
    assert done.stdout.startswith("auto on levers:task:6")
    assert score(command, "big", "levers:task:6") == 1
    assert "lit" in relift.show("big/knowledge/auto.pl")


def test_the_whole_road_in_python(here):
    Path("levers.py").write_text(LEVERS)
    trained = relift.train(relift.load_task("levers:task:3"), 300, method="scratch")
    knowledge = relift.distill(trained, "mln-policy")
    assert float(relift.evaluate(trained, "levers:task:3", 50)) == 1
    assert relift.evaluate(knowledge, "levers:task:10", 50).score == 1
    assert repr(trained).startswith("scratch on levers:task:3: final level")
    with pytest.raises(relift.ReliftError, match="distil"):
        relift.evaluate(trained, "levers:task:10")
    assert not list(here.glob("[!_l]*"))


def test_with_no_knowledge_the_default_is_auto_scratch():
    assert relift.train("breakaway:2v1", 1).method == "auto-scratch"


def test_train_repeats_the_first_run_of_an_experiment(reference):
    trained = relift.train(SMALL["target"], 50, method="scratch")
    assert trained.curve.scores.tolist() == [*reference.runs[0].scores]


def test_training_in_two_parts_is_the_same_as_in_one(reference):
    trained = relift.train(SMALL["target"], 25, method="scratch")
    trained.learn(25)
    assert np.array_equal(trained.curve, reference.runs[0].curve)


def test_a_task_with_tests_has_evenly_spaced_points():
    assert relift.train("blocks:clear:4", 60).curve.episodes.tolist() == [25, 50]
    assert relift.train("blocks:clear:4", 10).curve.episodes.tolist() == [10]


def test_explain_gives_the_rules_and_values_behind_each_action(command, levers):
    (step,) = relift.explain("rules.pl", "levers:task:4").steps
    assert step.values[0][0] == step.action
    assert step.action.replace("pull", "lit") + " = 1" in step.state
    assert step.rules
    printed = command("explain rules.pl levers:task:4").stdout
    assert printed.startswith(f"Step 1: {step.action}, reward 1")
    assert printed.endswith("The episode ends with a score of 1.\n")


@pytest.mark.parametrize(
    "task", ["breakaway:2v1", "keepaway:3v2", "movedownfield:2v1", "blocks:on:4"]
)
def test_explain_follows_an_agent_in_each_built_in_task(task):
    for step in relift.explain(relift.train(task, 25), task, steps=3).steps:
        assert step.state
        assert step.values[0][0] == step.action


def test_show_compares_two_files(command):
    Path("a.pl").write_text(
        f"{RULES}1.5 : bestAction(go).\n2.5 : bestAction(go) :- x > 1.\n1.5 : bestAction(stay).\n"
    )
    Path("b.pl").write_text(
        f"{RULES}1.5 : bestAction(go).\n2.5 : bestAction(go) :- x > 2.\n1.5 : bestAction(a1).\n"
    )
    *lines, _, summary = command("show a.pl b.pl").stdout.splitlines()
    assert "".join(line[0] for line in lines) == " <>+-"
    assert summary == "1 the same, 1 with other numbers, 1 gone, 1 new"


def test_nothing_is_overwritten_unasked(command, levers):
    for line, path in [
        (
            "train levers:task:3 --method scratch --episodes 25 --out agent",
            Path("agent/curves.csv"),
        ),
        ("distill agent --method mln-q --out rules.pl", Path("rules.pl")),
    ]:
        before = path.read_text()
        assert "--overwrite" in command(line).stderr
        assert path.read_text() == before
        assert command(f"{line} --overwrite").returncode == 0
        assert path.read_text() != before


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: relift.train("breakaway:2v1", 5, out=3), "expected a path"),
        (lambda: relift.run("breakaway", out=3), "expected a path"),
        (lambda: relift.distill("agent", out=3), "expected a path"),
        (lambda: relift.train("breakaway:2v1", 5, seed=2**128), "seed must be at most"),
        (lambda: relift.run("breakaway", "out", seed=2**128), "should be less than"),
        (lambda: relift.run("breakaway", "out", jobs=0), "jobs must be at least 1"),
        (lambda: relift.explain("random", "breakaway:2v1", steps=100_001), "at most 100,000"),
    ],
)
def test_a_bad_argument_is_refused_before_any_work(here, call, cause):
    with pytest.raises(relift.ReliftError, match=cause):
        call()
    assert not list(here.iterdir())


@pytest.mark.parametrize("line", ["train breakaway:2v1 --overwrite", "run breakaway"])
def test_a_folder_in_use_is_refused(command, line):
    with store.claimed(Path("busy")):
        assert "another command is writing here" in command(f"{line} --out busy").stderr
    assert not list(Path("busy").iterdir())


def test_a_folder_cannot_choose_the_code_that_is_run(command, levers):
    record = shutil.copytree("agent", Path("theirs/agent")) / "run.json"
    Path("theirs/planted.py").write_text("open('ran', 'w')")
    distill = "distill theirs/agent --method mln-q --out k.pl"
    original = record.read_text()
    for name in ("theirs.planted:task", "os:mkdir:ran"):
        record.write_text(original.replace("levers:task:3", name))
        assert command("report theirs/agent").returncode == 0
        assert score(command, "theirs/agent", "levers:task:3") == 1
        assert "name it with --task" in command(distill).stderr
    assert command(f"{distill} --task levers:task:3").returncode == 0
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run brekaway --out o", "did you mean breakaway?"),
        ("run breakaway --out o --methods scratch,mln", "unknown method 'mln'"),
        ("run breakaway --out o --runs 0", "runs = 0: should be greater"),
        ("run breakaway --out o --jobs 0", "jobs must be at least 1"),
        ("run breakaway --out k.pl --methods scratch", "k.pl"),
        ("run breakaway --out o --runs 10000", "multiply to 120,000,000, and the limit is"),
        ("train CartPole-v1 --out o", "relift.make_task turns"),
        ("train breakaway:5000v5000 --out o", "from 1 to 50 players"),
        (f"train examples.machines:task:{'9' * 1001} --out o", "limited to 1,000 characters"),
        ("train examples.machines:task:5001 --out o", "limit of 10,000 names"),
        ("train soccer --out o", "unknown task 'soccer'"),
        ("train breakaway:2v1 --out o --episodes 0", "episodes must be at least 1"),
        ("train breakaway:2v1 --out o --seed -1", "seed must be at least 0"),
        ("train breakaway:2v1 --out k.pl", "k.pl: this is a file"),
        ("train breakaway:2v1 --out o --method mln-q", "name a file with --from"),
        ("train breakaway:2v1 --out o --method scratch --from k.pl", "scratch uses no knowledge"),
        ("train breakaway:2v1 --out o --from source", "source: this is a folder"),
        ("train breakaway:2v1 --out o --from k.pl --method mln-policy", "k.pl:2"),
        ("train breakaway:2v1 --out o --settings k.pl", "not valid TOML"),
        ("distill nowhere --method mln-q --out o", "nowhere: no such folder"),
        ("distill source --method scratch --out o", "nothing to distil"),
        ("distill k.pl --method mln-q --out o", "with their --task"),
        ("evaluate k.pl breakaway:2v1", "k.pl:2"),
        ("evaluate absent.pl breakaway:2v1", "absent.pl: cannot read it"),
        ("evaluate source breakaway:3v2", "distil it"),
        ("explain random breakaway:2v1 --steps 0", "steps must be at least 1"),
        ("show source/run.json", "run.json:1"),
        ("report .", "no finished run here"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(command, reference, line, message):
    Path("k.pl").write_text(f"{RULES}1 : bestAction(move(ahead)) :- raining.\n")
    shutil.copytree(reference.folder / "sources" / "1", "source")
    done = command(line)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert not Path("o").exists()


def test_a_fault_in_a_users_task_names_its_line(command):
    Path("faulty.py").write_text("def task():\n    return 1 / 0\n")
    done = command("evaluate random faulty:task")
    assert done.returncode == 2
    assert "faulty.py:2" in done.stderr


def test_help_imports_nothing_heavy():
    script = (
        "import atexit, sys; from relift.cli import main; "
        "atexit.register(lambda: print({'numba', 'scipy', 'matplotlib'} & {*sys.modules})); main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True)
    assert "distill" in done.stdout
    assert "bool" not in done.stdout
    assert done.stdout.endswith("set()\n")


def test_every_export_resolves():
    assert all(getattr(relift, name) for name in dir(relift))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: relift.train("breakaway:2v1", 1e3), "episodes must be a whole number"),
        (lambda: relift.train("breakaway:2v1", 1, seed=None), "seed must be a whole number"),
        (lambda: relift.train(gymnasium.make("CartPole-v1")), "what relift.make_task gives"),
        (
            lambda: relift.train("breakaway:3v2", from_=relift.train("breakaway:2v1", 1)),
            "of type Training; relift.distill makes",
        ),
        (lambda: relift.distill(lambda observation: 0), "relift.FunctionSource"),
        (lambda: relift.evaluate(lambda observation: 0, "breakaway:2v1"), "relift.FunctionSource"),
    ],
)
def test_the_wrong_kind_of_object_is_told_what_to_do(call, message):
    with pytest.raises(relift.ReliftError, match=message):
        call()


def test_options_may_be_numpy_integers(tmp_path):
    one = np.int64(1)
    results = relift.run("breakaway", tmp_path, methods="scratch", runs=one, episodes=one, jobs=one)
    assert results["scratch"].curves.scores.shape == (1, 1)
