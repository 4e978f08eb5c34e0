"""`run` and `report` replace and delete only what Relift wrote."""

import shutil
from pathlib import Path

import pytest

import relift
from relift.errors import ReliftError
from relift.experiments import store
from relift.experiments.ledger import Ledger
from tests.experiments.small import SMALL, write_toml
from tests.experiments.test_stored import EXPERIMENT, STORED


def contents(folder):
    return store.read_files(Path(folder))


@pytest.mark.parametrize("name", ["sarsa", "rrl", "mln", "guided", "follower"])
def test_an_old_training_s_files_are_adopted_and_no_others(name, here):
    folder = Path(shutil.copytree(STORED / name, name))
    stored = set(contents(folder))
    for own in ("agent/notes.pl", "knowledge/advice.pl", "report.html", "curves.svg"):
        store.write_files(folder, {own: b"mine"})
    assert set(Ledger(folder).names()) == stored


def test_edited_files_of_an_old_training_are_not_adopted(here):
    folder = Path(shutil.copytree(STORED / "mln", "old"))
    for name in ("curves.csv", "knowledge/mln-only.pl"):
        (folder / name).write_text((folder / name).read_text() + "% Mine.\n")
    assert set(Ledger(folder).names()) == {"run.json", "agent/mln.pl"}


def test_a_claim_clears_what_a_killed_command_left(here):
    partial = f".{'0' * 32}.partial"
    names = [partial, f"runs/{partial}/run.json", ".mine.partial", f"mine/{partial}"]
    store.write_files(here, dict.fromkeys(names, b""))
    with store.claimed(here):
        assert set(contents(here)) == {store.LOCK, *names[2:]}


@pytest.mark.parametrize(
    "name", ["experiment.json", *store.SUMMARIES[:4], "knowledge/value-function-2.pl", "knowledge"]
)
def test_run_refuses_before_any_work_to_replace_a_user_s_file(name, here):
    store.write_files(here, own := {name: b'{"my": "hyperparameters"}'})
    with pytest.raises(ReliftError, match=name):
        relift.run(SMALL, ".")
    assert contents(".") == own


def test_an_experiment_s_own_file_is_not_replaced(command):
    write_toml("experiment.json", SMALL)
    before = contents(".")
    assert command("run experiment.json --out .").returncode == 2
    assert contents(".") == before


@pytest.mark.parametrize("name", store.SUMMARIES[:4])
def test_an_edited_summary_is_kept(reference, name, here):
    edited = Path(shutil.copytree(reference.folder, "out"), name)
    edited.write_text(edited.read_text() + "My remark.")
    before = contents("out")
    for command in (lambda: relift.report("out"), lambda: relift.run(SMALL, "out", runs=5)):
        with pytest.raises(ReliftError, match=f"{name}: Relift did not write this"):
            command()
    assert contents("out") == before


def test_a_user_s_other_files_and_edits_outlive_a_resumed_run(reference, here):
    manifest = Path(shutil.copytree(reference.folder, "out"), "experiment.json")
    manifest.write_text(manifest.read_text().replace("{", '{"note": "Mine.",', 1))
    own = dict.fromkeys(["knowledge/value-function-1.pl", "curves-unshifted.svg"], b"% Mine.")
    store.write_files(Path("out"), own)
    relift.run(SMALL, "out", runs=5, jobs=1)
    assert own.items() < contents("out").items()
    assert '"note": "Mine."' in manifest.read_text()


def test_a_training_s_report_ignores_a_user_s_experiment_json(here):
    Path(shutil.copytree(STORED / "sarsa", "agent"), "experiment.json").write_text("{}")
    assert list(relift.report("agent").methods) == ["scratch"]


def test_an_old_experiment_with_a_report_and_a_deleted_run_goes_on(here):
    shutil.copytree(STORED / "experiment", "old")
    relift.report("old")
    Path("old/.relift-files").unlink()
    shutil.rmtree("old/runs/scratch-1")
    assert "1 of 1 run of scratch" in relift.report("old").unfinished[1]
    assert not relift.run(EXPERIMENT, "old", runs=1, jobs=1).unfinished
