"""TILDE: top-down induction of first-order trees (Blockeel and De Raedt, 1998)."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from relift.arrays import Bools, Floats, Ints
from relift.induction.thresholds import threshold_between
from relift.induction.trees import kernels as k
from relift.induction.trees.candidates import Answers, Candidate, Group, Scope, TreeExamples, answer
from relift.induction.trees.tree import Node, Tree
from relift.settings import Section


class TildeSettings(Section):
    heuristic: Literal["gain", "gain_ratio"] = "gain"
    """How a classification tree scores a test. A regression tree uses the fall in variance."""
    min_leaf: int = Field(2, ge=1)
    """The fewest examples in a leaf."""
    max_depth: int = Field(100, ge=0)
    """The most tests on the way to a leaf."""
    accuracy: float = Field(1.0, gt=0, le=1)
    """A node becomes a leaf once its majority class has this share of its weight."""
    significance: float = Field(0.05, gt=0, le=1)
    """The level of the F-test that a regression tree's split must pass."""
    prune: bool = True
    """Whether to prune a classification tree by C4.5's estimate of its errors."""
    confidence: float = Field(0.25, gt=0, lt=1)
    """The confidence level of that estimate. A lower one prunes more."""
    lookahead: int = Field(1, ge=0, le=3)
    """How many further literals a test may hold to make use of a variable that it introduces."""
    max_variables: int = Field(4, ge=0)
    """The most variables, besides the head's, that may be linked to each other."""


class _Split(NamedTuple):
    score: float
    groups: tuple[Group, ...]
    candidate: Candidate
    threshold: float
    passed: Bools

    @property
    def size(self) -> tuple[int, int, int]:
        template = self.candidate.template
        return len(template.terms), len(template.new_types), len(self.groups)


class _Sorted(NamedTuple):
    """Answers, with the examples ordered by each measure. That is sorted once, and then divided."""

    answers: Answers
    order: Ints

    @classmethod
    def of(cls, answers: Answers) -> "_Sorted":
        return cls(answers, np.argsort(-answers.values))

    def take(self, keep: Bools, places: Ints) -> "_Sorted":
        groups, tests, holds, measures, values = self.answers
        order = np.empty((len(measures), places[-1] + 1), np.int64)
        k.divide(self.order, keep, places, order)
        kept = Answers(groups, tests, holds[keep], measures, values.compress(keep, 1))
        return _Sorted(kept, order)


def learn_classifier(
    examples: TreeExamples,
    labels: Ints | Bools,
    settings: TildeSettings,
    weights: Floats | None = None,
) -> Tree:
    """A tree whose leaves hold the probability of each class. Classes are numbered from 0."""
    weights = np.ones(len(examples)) if weights is None else weights
    statistics = np.zeros((len(examples), k.FIRST_CLASS + max(2, labels.max(initial=0) + 1)))
    statistics[:, k.COUNT], statistics[:, k.WEIGHT] = 1, weights
    statistics[np.arange(len(examples)), k.FIRST_CLASS + labels.astype(np.int64)] = weights
    criterion = k.GAIN if settings.heuristic == "gain" else k.GAIN_RATIO
    root = _grow(examples, statistics, criterion, settings)
    if settings.prune:
        _prune(root, settings.confidence)
    return Tree(examples.language.background, tuple(examples.head), root)


def learn_regressor(
    examples: TreeExamples, targets: Floats, settings: TildeSettings, weights: Floats | None = None
) -> Tree:
    """A tree whose leaves hold the mean target of their examples."""
    centre = targets.mean() if len(targets) else 0.0
    root = _grow(examples, regression_statistics(targets - centre, weights), k.VARIANCE, settings)
    for node in root.walk():
        node.value += centre
    return Tree(examples.language.background, tuple(examples.head), root)


def regression_statistics(targets: Floats, weights: Floats | None = None) -> Floats:
    ones = np.ones(len(targets))
    weights = ones if weights is None else weights
    return np.column_stack([ones, weights, weights * targets, weights * targets**2])


def is_significant(explained: float, total: Floats, level: float) -> bool:
    """The F-test of whether a split removes more squared error than chance would."""
    from scipy.special import fdtrc

    error, freedom = _squared_error(total), total[k.COUNT] - 2
    if error <= 0 or explained <= k.NEGLIGIBLE * error or freedom < 1:
        return False
    left = error - explained
    return left <= 0 or fdtrc(1, freedom, explained * freedom / left) <= level


def _squared_error(total: Floats) -> float:
    """Of the targets about their mean, or 0 if rounding could account for it."""
    error = total[k.SQUARES] - total[k.SUM] ** 2 / total[k.WEIGHT]
    return error if error > k.NEGLIGIBLE * total[k.SQUARES] else 0.0


def _grow(
    examples: TreeExamples, statistics: Floats, criterion: int, settings: TildeSettings
) -> Node:
    def new_node(rows: Floats) -> Node:
        total = rows.sum(axis=0)
        sums = total[k.SUM : k.SQUARES] if criterion == k.VARIANCE else total[k.FIRST_CLASS :]
        return Node(sums / (total[k.WEIGHT] or 1), float(total[k.WEIGHT]))

    def is_open(node: Node, rows: Floats, depth: int) -> bool:
        if len(rows) < 2 * settings.min_leaf or depth >= settings.max_depth or not node.weight:
            return False
        if criterion == k.VARIANCE:
            return _squared_error(rows.sum(axis=0)) > 0
        return node.value.max() < settings.accuracy - k.NEGLIGIBLE

    root = new_node(statistics)
    inherited: dict[tuple[Group, ...], _Sorted] = {}
    start = root, Scope(tuple(examples.head), examples.root), examples, statistics, inherited, 0
    pending = [start] if is_open(root, statistics, 0) else []
    while pending:
        node, scope, examples, statistics, inherited, depth = pending.pop()
        tables = {g: inherited.get(g) or _Sorted.of(answer(examples, g)) for g in scope.linkable()}
        split = _best_split(list(tables.values()), scope, statistics, criterion, settings.min_leaf)
        total, level = statistics.sum(axis=0), settings.significance
        if not split or (criterion == k.VARIANCE and not is_significant(split.score, total, level)):
            continue
        node.test, node.question, inside = scope.refined(*split[1:4])
        for keep, below in ((split.passed, inside), (~split.passed, scope)):
            child = new_node(rows := statistics[keep])
            node.children += (child,)
            if is_open(child, rows, depth + 1):
                places = np.cumsum(keep) - 1
                kept = {g: tables[g].take(keep, places) for g in below.linkable() if g in tables}
                pending.append((child, below, examples.take(keep), rows, kept, depth + 1))
    return root


def _best_split(
    tables: list[_Sorted], scope: Scope, statistics: Floats, criterion: int, min_leaf: int
) -> _Split | None:
    """The test with the highest score, and among equals the simplest."""
    scoring, splits = (statistics.sum(axis=0), criterion, min_leaf), []
    for (groups, tests, holds, measures, values), order in tables:
        scores = k.split_scores(k.tally(holds, statistics), *scoring)
        if (best := _first_best(scores, tests, scope.allows)) is not None:
            splits.append(_Split(scores[best], groups, tests[best], 0, holds[:, best]))
        swept = k.sweep(values, order, statistics, *scoring)
        if (best := _first_best(swept[:, 0], measures, scope.allows)) is not None:
            score, below, above = swept[best].tolist()
            threshold = threshold_between(below, above)
            splits.append(_Split(score, groups, measures[best], threshold, values[best] > below))
    enough = max((split.score for split in splits), default=0) * (1 - k.NEGLIGIBLE)
    return min((s for s in splits if s.score >= enough), key=lambda s: s.size, default=None)


def _first_best(
    scores: Floats, candidates: list[Candidate], allowed: Callable[[Candidate], bool]
) -> int | None:
    while len(scores) and (top := scores.max()) > 0:
        best = int((scores >= top * (1 - k.NEGLIGIBLE)).argmax())
        if allowed(candidates[best]):
            return best
        scores[best] = 0
    return None


def _prune(root: Node, confidence: float) -> None:
    """Replace a subtree by a leaf unless that raises the upper confidence limit of its errors."""
    from scipy.special import betaincinv

    errors: dict[Node, float] = {}
    for node in reversed(list(root.walk())):
        right = node.weight * node.value.max()
        errors[node] = node.weight * betaincinv(node.weight - right + 1, right, 1 - confidence)
        below = sum(errors[child] for child in node.children)
        if node.children and below < errors[node]:
            errors[node] = below
        else:
            node.make_leaf()
