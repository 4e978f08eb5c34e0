"""What a release wrote must open for ever. Add samples of a new format, and change none."""

import shutil
from pathlib import Path

import pytest

import relift
from relift.experiments.catalog import AGENTS
from relift.experiments.training import load_agent
from relift.knowledge.catalog import KINDS, load_knowledge
from relift.logic.reader import read_clauses
from tests.experiments import gaps

STORED = Path(__file__).parents[1] / "stored"
SOCCER = "movedownfield:2v1"
EXPERIMENT = {
    "source": "breakaway:2v1",
    "target": "breakaway:3v2",
    "methods": ["scratch", "mln-policy"],
    "episodes": 25,
    "source_episodes": 25,
    "sarsa": {"tiles": 4},
}


AGENT_FOLDERS = [kind if (STORED / kind).exists() else f"format-2/{kind}" for kind in AGENTS]


@pytest.mark.parametrize("name", ["experiment", *AGENT_FOLDERS])
def test_a_stored_folder_gives_its_curves_and_a_report(name, here):
    shutil.copytree(STORED / name, name, ignore=shutil.ignore_patterns("curves.csv"))
    result = relift.report(name)
    assert Path(name, "curves.csv").read_text() == (STORED / name / "curves.csv").read_text()
    page = Path(name, "report.html").read_text()
    assert all(f"{method}: the trained agent" in page for method in result.methods)


@pytest.mark.parametrize(
    ("name", "task", "method"),
    [
        ("sarsa", SOCCER, "mln-policy"),
        ("experiment/sources/1", "breakaway:2v1", "value-function"),
        ("guided", SOCCER, "mln-policy"),
        ("format-2/actor-critic", SOCCER, "value-function"),
        ("rrl", "blocks:clear:4", "option-learned"),
    ],
)
def test_a_stored_agent_acts_and_teaches(name, task, method):
    (step,) = relift.explain(STORED / name, task, steps=1).steps
    assert step.values[0][0] == step.action
    assert relift.distill(STORED / name, method).rules()


@pytest.mark.parametrize("kind", list(KINDS))
def test_stored_knowledge_is_read_whole(kind):
    def clauses(text):
        return [(clause.head, clause.body) for clause in read_clauses(text)]

    path = STORED / "knowledge" / f"{kind}.pl"
    assert clauses(load_knowledge(path).text()) == clauses(path.read_text())


@pytest.mark.parametrize(
    "name", [*AGENT_FOLDERS, *(f"knowledge/{kind}.pl" for kind in KINDS if kind != "candidates")]
)
def test_what_was_stored_has_kept_its_skill(name):
    task = {"rrl": "blocks:clear:4", "knowledge/options.pl": "blocks:on:6"}.get(name, SOCCER)
    skilled, random = (relift.evaluate(what, task, 200) for what in (STORED / name, "random"))
    assert skilled.score > random.score + 5 * random.standard_error


@pytest.mark.parametrize("name", ["masked", "format-2/masked"])
def test_a_stored_agent_keeps_its_masks_and_differences(name):
    agent = load_agent(STORED / name, task := gaps.task())
    assert len(agent.features) == 9
    assert task.mask(agent.teacher().examples.states).sum(axis=0).tolist() == [52, 51, 47]
    assert relift.evaluate(agent, task, 200).score == pytest.approx(0.213, abs=0.01)


def test_a_stored_experiment_goes_on(here):
    shutil.copytree(STORED / "experiment", "experiment")
    stored = relift.report("experiment")
    grown = relift.run(EXPERIMENT, "experiment", runs=2, jobs=1)
    for name, method in grown.methods.items():
        assert len(method.runs) == 2
        assert method.runs[0] == stored[name].runs[0]


def test_runs_of_an_earlier_learner_are_not_mixed_with_new_ones(here):
    experiment = EXPERIMENT | {"methods": ["auto-scratch"]}
    relift.run(experiment, "old", runs=1, jobs=1)
    record = Path("old/runs/auto-scratch-1/run.json")
    record.write_text(record.read_text().replace('"actor-critic"', '"sarsa"'))
    relift.run(experiment, "old", runs=1, jobs=1)
    with pytest.raises(relift.ReliftError, match="runs of auto-scratch are of an earlier learner"):
        relift.run(experiment, "old", runs=2, jobs=1)
