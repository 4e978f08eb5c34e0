"""`run` and `report` replace and delete only what Relift wrote."""

import shutil
from pathlib import Path

import pytest

from relift.experiments import store
from tests.experiments.test_stored import STORED


def contents(folder):
    return store.read_files(Path(folder))


@pytest.mark.parametrize("name", ["sarsa", "rrl", "mln", "guided", "follower"])
def test_an_old_training_s_files_are_adopted_and_no_others(name, here):
    folder = Path(shutil.copytree(STORED / name, name))
    stored = set(contents(folder))
    for own in ("agent/notes.pl", "knowledge/advice.pl", "report.html", "curves.svg"):
        store.write_files(folder, {own: b"mine"})
    assert set(store.open_ledger(folder).names()) == stored


def test_edited_files_of_an_old_training_are_not_adopted(here):
    folder = Path(shutil.copytree(STORED / "mln", "old"))
    for name in ("curves.csv", "knowledge/mln-only.pl"):
        (folder / name).write_text((folder / name).read_text() + "% Mine.\n")
    assert set(store.open_ledger(folder).names()) == {"run.json", "agent/mln.pl"}


def test_a_claim_clears_what_a_killed_command_left(here):
    partial = f".{'0' * 32}.partial"
    names = [partial, f"runs/{partial}/run.json", ".mine.partial", f"mine/{partial}"]
    store.write_files(here, dict.fromkeys(names, b""))
    with store.claimed(here):
        assert set(contents(here)) == {store.LOCK, *names[2:]}
