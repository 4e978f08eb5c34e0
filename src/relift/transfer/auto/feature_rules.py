"""Rules that test a teacher's own features, so that nothing that it looks at is out of reach."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Singles
from relift.core.actions import Choices
from relift.core.cases import cases_of, matching
from relift.core.task import Task
from relift.features.measuring import Meter
from relift.induction.thresholds import round_thresholds
from relift.logic.feature import STATE, Feature
from relift.logic.states import States
from relift.logic.terms import Clause, Term, key_of, negation, variables

PROPOSALS, THRESHOLDS = 3, 4
"""The tests that are proposed for each rule, and about how many are tried of each number."""


class Slopes(NamedTuple):
    """How the likelihood rises with the score of each choice, and how fast that levels off."""

    states: States
    choices: Choices
    slope: Floats
    curvature: Floats


def refinements(
    task: Task, features: Sequence[Feature], rules: Sequence[Clause], holds: Floats, at: Slopes
) -> Iterator[Clause]:
    """Each rule, and each case's empty rule, with the further tests that promise the most.

    `holds` has a column for each rule, and a row for each choice.
    """
    if not features:
        return
    meter = Meter(task, features)
    of_states, of_choices = meter(at.states, at.choices)
    for case in cases_of(task, at.choices):
        rows = matching(case.action, at.choices)
        own = [fs for action, fs in meter.groups.items() if key_of(action) == key_of(case.action)]
        columns = [*zip(meter.groups[STATE], of_states[at.choices.states[rows]].T, strict=True)]
        columns += zip(own[0] if own else [], of_choices[rows].T, strict=False)
        tests = [(f, *test) for f, values in columns for test in _tests(f, values)]
        if not tests:
            continue
        table = np.array([passing for *_, passing in tests], np.float32)
        parents = [(rule, holds[rows, n]) for n, rule in enumerate(rules) if holds[rows, n].any()]
        for rule, holding in [(Clause(case.action), np.ones(len(rows))), *parents]:
            sums = table @ (holding * [at.slope[rows], at.curvature[rows]]).T.astype(np.float32)
            for place in np.argsort(-(sums[:, 0] ** 2) / (sums[:, 1] + 1))[:PROPOSALS]:
                feature, operator, threshold, _ = tests[place]
                fitted = feature.for_rule(rule.head, variables(*rule.body))
                yield Clause(rule.head, (*rule.body, *_goals(fitted, operator, threshold)))


def _tests(feature: Feature, values: Singles) -> list[tuple[str, float, Bools]]:
    """Each test's operator and threshold, and where it holds."""
    if feature.is_test:
        return [(">", 0, values > 0), ("=<", 0, values <= 0)]
    if feature.ranked:
        return [(">", 1, ~(values < 1)), ("<", 0, ~(values > 0))]
    thresholds = round_thresholds(values[np.isfinite(values)].astype(np.float64)).tolist()
    stride = len(thresholds) // THRESHOLDS + 1
    pairs = (
        ((">", t, values > t), ("=<", t, values <= t)) for t in thresholds[stride // 2 :: stride]
    )
    return [test for pair in pairs for test in pair]


def _goals(feature: Feature, operator: str, threshold: float) -> tuple[Term, ...]:
    if feature.is_test:
        return feature.goals if operator == ">" else (negation(feature.goals),)
    if feature.ranked:
        return feature.unbeaten(operator)
    return feature.compared(operator, int(threshold) if threshold % 1 == 0 else threshold)
