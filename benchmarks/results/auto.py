"""`auto` beside its baselines, with sound and with misleading knowledge."""

import numpy as np

import relift
from benchmarks.measure import print_table
from benchmarks.misleading import with_negated_rewards, with_shuffled_actions
from relift.experiments.measures import Curve, final_level, regret
from relift.induction.revision import literals_in
from relift.logic.terms import key_of

SEED, SOURCES, RUNS = 5000, 5, 20
PAIRS = [
    ("breakaway:2v1", "breakaway:3v2", 3000, 3000),
    ("breakaway:3v2", "breakaway:4v3", 3000, 3000),
    ("keepaway:3v2", "keepaway:4v3", 3000, 3000),
    ("movedownfield:3v2", "movedownfield:4v3", 3000, 3000),
    ("examples.machines:task:size=3", "examples.machines:task:size=8", 500, 900),
]


def main():
    print_table(
        ["2v1 source", "Its score", "The rules' score", "Rules", "Literals"], fidelity_rows()
    )
    header = ["Regret", "scratch", "auto-scratch", "auto", "auto, negated", "auto, shuffled"]
    print_table([*header, "Dropped: sound, negated, shuffled"], (row(*pair) for pair in PAIRS))


def sources(task, episodes):
    return [relift.train(task, episodes, seed=SEED + number) for number in range(SOURCES)]


def fidelity_rows(task="breakaway:2v1"):
    for number, source in enumerate(sources(task, 3000), 1):
        rules = relift.distill(source, seed=SEED)
        scores = [relift.evaluate(what, task, 4000, seed=SEED).score for what in (source, rules)]
        literals = sum(literals_in(rule.clause) for rule in rules.formulas)
        yield number, *(f"{score:.3f}" for score in scores), len(rules.formulas), literals


def learn(target, episodes, knowledge=((),), **options):
    """The curve of each run, and in how many the knowledge had been dropped at the end."""
    curves, dropped = [], 0
    for run in range(RUNS):
        given = knowledge[run % len(knowledge)]
        training = relift.train(target, episodes, from_=given, seed=SEED + run, **options)
        curves.append(training.curve)
        dropped += any(note.startswith("Dropped") for note in training.agent.notes())
    return Curve.stack(curves), dropped


def regret_text(curves, scratch):
    """With its standard error over runs. Only a curve's first third counts, so it may end there."""
    missing = scratch.length - curves.length
    scores = np.pad(curves.scores, [(0, 0), (0, missing)])
    samples = scores[np.random.default_rng(0).integers(RUNS, size=(200, RUNS))].mean(axis=1)
    value = regret(Curve(scratch.episodes, scores.mean(axis=0)), scratch.mean())
    return f"{value:,.0f} ± {regret(Curve(scratch.episodes, samples), scratch.mean()).std():,.0f}"


def row(source, target, source_episodes, episodes):
    sound = [relift.distill(agent, seed=SEED) for agent in sources(source, source_episodes)]
    losers = sources(with_negated_rewards(relift.load_task(source)), source_episodes // 3)
    negated = [relift.distill(agent, seed=SEED) for agent in losers]
    rng = np.random.default_rng(SEED)
    shuffled = [with_shuffled_actions(sound[run % SOURCES], rng) for run in range(RUNS)]

    scratch, _ = learn(target, episodes, method="scratch")
    alone, _ = learn(target, episodes // 3, method="auto-scratch")
    can_shuffle = len({key_of(action) for action in relift.load_task(target).actions}) > 1
    offers = [sound, negated, shuffled] if can_shuffle else [sound, negated]
    helped = [learn(target, episodes // 3, given) for given in offers]
    regrets = [regret_text(curves, scratch) for curves in (scratch, alone, *(c for c, _ in helped))]
    regrets += [] if can_shuffle else ["one schema"]
    name = f"{source} to {target}, final level {final_level(scratch.mean()):.3g}"
    return name, *regrets, ", ".join(str(dropped) for _, dropped in helped)
