"""What each part of `auto` is worth, on BreakAway from 2-on-1 to 3-on-2."""

from contextlib import nullcontext
from unittest.mock import patch

import relift
from benchmarks.measure import print_table
from benchmarks.results.auto import SEED, learn, regret_text, sources

SOURCE, TARGET, EPISODES = "breakaway:2v1", "breakaway:3v2", 3000


def main():
    print_table(["Variant", "The rules' score in 2v1", "Regret in 3v2"], rows())


def rows():
    agents, (scratch, _) = sources(SOURCE, EPISODES), learn(TARGET, EPISODES)

    def distilled(**settings):
        return [relift.distill(a, seed=SEED, settings={"auto_rules": settings}) for a in agents]

    def measured(name, knowledge, change=None, **options):
        with change or nullcontext():
            curves, _ = learn(TARGET, EPISODES // 3, knowledge, **options)
        score = sum(relift.evaluate(k, SOURCE, 2000, seed=SEED).score for k in knowledge)
        return name, f"{score / len(knowledge):.3f}", regret_text(curves, scratch)

    yield measured("`auto`", usual := distilled())
    for name, progress in (("the last", 1.0), ("the halfway", 0.5)):
        with patch("relift.transfer.auto.dagger.best_teacher", lambda s, c=progress: s.teacher(c)):
            knowledge = distilled()
        yield measured(f"Taught by {name} snapshot alone", knowledge)
    yield measured("No relabelling", distilled(episodes=0))
    yield measured("10 rules", distilled(rules=10))
    yield measured("Demonstration in place of the prior", usual, method="mln-policy")
    changes = {
        "No sharing among actions": patch(
            "relift.agents.sarsa.learner.families_of", lambda task: []
        ),
        "Batches of 25 throughout": patch("relift.transfer.auto.contest.FIRST_BATCH", 25),
        "No seeking of unusual advice": patch("relift.transfer.auto.guided.CURIOSITY", 0),
        "No trying of near ties": patch("relift.transfer.auto.guided.SOFTNESS", 0),
    }
    for name, change in changes.items():
        yield measured(name, usual, change)
