"""Learned rules, and the choice of a set of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relift.arrays import Bools, Ints
from relift.logic.terms import Term


@dataclass(frozen=True, eq=False)
class FoundRule:
    head: tuple[Term, ...]
    """The head's variables, with a constant in each `#` place."""
    length: int
    write_body: Callable[[], tuple[Term, ...]]
    """Most rules are never selected, and so never need their goals."""
    covered: Bools
    """Which examples it covers. False for any whose weight was 0."""
    precision: float
    recall: float

    @cached_property
    def body(self) -> tuple[Term, ...]:
        return self.write_body()


def select_ruleset(rules: Iterable[FoundRule], labels: Bools) -> list[FoundRule]:
    """Table 3 of the MLN paper: by falling precision, keep each rule that raises the set's F1."""
    chosen, covered, best = [], np.zeros(len(labels), np.bool_), 0.0
    for rule in sorted(rules, key=lambda rule: (-rule.precision, -rule.recall, rule.length)):
        union = covered | rule.covered
        f = 2 * np.count_nonzero(labels & union) / (np.count_nonzero(labels) + union.sum())
        if f > best:
            chosen.append(rule)
            covered, best = union, f
    return chosen


def gleaner_votes(rules: Sequence[FoundRule], labels: Bools, bins: int) -> tuple[Bools, Ints]:
    """Gleaner's ensemble for each level of recall: "at least L of these K rules hold".

    The rules of a level are those whose own recall is in its bin, or else in the nearest bin that
    has any. L is the one that keeps the recall nearest to the bin's middle. Gives whether each rule
    (rows) is in each ensemble (columns), and each one's L.
    """
    middles = (np.arange(bins) + 0.5) / bins
    own_bins = np.minimum([int(rule.recall * bins) for rule in rules], bins - 1)
    distances = np.abs(own_bins[:, None] - np.arange(bins))
    members = distances == distances.min(axis=0)
    votes = np.array([rule.covered[labels] for rule in rules], np.int64).T @ members
    options = np.arange(1, members.sum(axis=0).max() + 1)
    recalls = (votes >= options[:, None, None]).mean(axis=1)
    return members, options[np.where(recalls, np.abs(recalls - middles), 2).argmin(axis=0)]
