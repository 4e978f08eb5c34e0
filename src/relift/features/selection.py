"""Forward selection among the grammar's features, by how much of some targets they explain."""

from typing import NamedTuple

import numpy as np

from relift.arrays import Floats, Singles
from relift.core.actions import Choices
from relift.core.task import Task
from relift.features.grammar import Grammar
from relift.features.measuring import Meter
from relift.logic.feature import STATE, Feature
from relift.logic.states import States
from relift.logic.symbols import encode
from relift.logic.terms import Term, key_of

DUPLICATE = 0.995
"""A feature that has this correlation with one already chosen is left out."""
EVIDENCE = 20
"""A feature jumps the grammar's order if it explains this many times what noise would."""


class SelectionData(NamedTuple):
    """Some states, all their legal actions, and columns of what features should explain."""

    states: States
    choices: Choices
    of_states: Floats
    of_choices: Floats
    """Only the differences among one state's choices count."""


def select_features(
    task: Task, sample: SelectionData, of_state: int, of_action: int
) -> list[Feature]:
    """Every atom, and up to so many further features of the state and of each action."""
    grammar = Grammar(task, sample.states)
    return [
        feature
        for action in grammar.actions
        for feature in _select(
            task, grammar, action, sample, of_state if action == STATE else of_action
        )
    ]


def _select(
    task: Task, grammar: Grammar, action: Term, sample: SelectionData, more: int
) -> list[Feature]:
    states, choices = sample.states, sample.choices
    own = choices.actions[:, 0] == encode(key_of(action)[0])

    known: dict[Feature, Singles] = {}

    def measure(features: list[Feature]) -> Floats:
        if new := [feature for feature in dict.fromkeys(features) if feature not in known]:
            of_states, of_choices = Meter(task, new)(states, choices)
            known.update(
                zip(new, (of_states if action == STATE else of_choices[own]).T, strict=True)
            )
        rows = len(states) if action == STATE else own.sum()
        return np.array([known[f] for f in features], np.float64).reshape(len(features), rows).T

    atoms = grammar.atoms(action)
    features = atoms + grammar.compounds(action, measure)
    columns = _centred(measure(features))
    if action == STATE:
        targets = _centred(sample.of_states)
    else:
        by_state = choices.by_state()
        sizes = np.bincount(by_state.numbers)[:, None]
        means = np.add.reduceat(sample.of_choices, by_state.starts) / sizes
        targets = _centred((sample.of_choices - means[by_state.numbers])[own])
    return [features[place] for place in forward_selection(columns, targets, len(atoms), more)]


def forward_selection(columns: Floats, targets: Floats, given: int, more: int) -> list[int]:
    """The first `given` columns and up to `more` others, by orthogonal least squares.

    Columns and targets have a mean of 0, and a length of 1 or 0. Where no column explains more of
    the targets than chance would, the first is taken that repeats no chosen one.
    """
    chosen, is_open = list(range(given)), np.asarray(columns.any(axis=0))
    chosen_part = columns[:, :given]
    is_open[:given] = False
    is_open[given:] &= ~(np.abs(chosen_part.T @ columns[:, given:]) > DUPLICATE).any(axis=0)
    basis, strengths, _ = np.linalg.svd(chosen_part, full_matrices=False)
    basis = basis[:, strengths > 1e-6]
    left = columns - basis @ (basis.T @ columns)
    while len(chosen) < given + more and is_open.any():
        lengths = np.maximum(np.einsum("rc,rc->c", left, left), 1e-6)
        gains = np.square(targets.T @ left).max(axis=0, initial=0) / lengths * is_open
        best = int((gains if gains.max() > EVIDENCE / len(columns) else is_open).argmax())
        chosen.append(best)
        is_open &= np.abs(columns[:, best] @ columns) <= DUPLICATE
        left -= np.outer(left[:, best], left[:, best] @ left / lengths[best])
    return chosen


def _centred(columns: Floats) -> Floats:
    """Each with a mean of 0, which also stands for a missing value, and a length of 1 or 0."""
    known = np.isfinite(columns)
    means = np.where(known, columns, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, columns - means, 0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 1e-9 * np.abs(means), lengths, np.inf)
