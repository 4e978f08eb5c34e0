"""TG: a first-order regression tree that grows as examples arrive (Driessens et al., 2001).

A leaf keeps statistics for each candidate test in place of its examples, and splits once the best
test is significant. A split is never undone.
"""

from dataclasses import replace

import numpy as np

from relift.arrays import Bools, Floats
from relift.induction.thresholds import round_thresholds
from relift.induction.trees import kernels as k
from relift.induction.trees.candidates import Candidate, Group, Scope, TreeExamples, answer
from relift.induction.trees.tilde import is_significant, regression_statistics
from relift.induction.trees.tree import Node, Tree
from relift.logic.query import Bindings
from relift.logic.states import States

_Test = tuple[Candidate, float]
"""A candidate and its threshold."""


class _Leaf:
    """The statistics of each candidate test. Examples wait here, and are counted in batches."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.waiting: list[tuple[States, Floats, Floats]] = []
        """A state for each example, the values of its head, and its target."""
        self.total = np.zeros(k.SQUARES + 1)
        self._passed: dict[tuple[Group, ...], dict[_Test, Floats]] = {}
        self._thresholds: dict[tuple[tuple[Group, ...], Candidate], Floats] = {}

    def count_waiting(self, like: TreeExamples) -> None:
        """A measure's thresholds are fixed by the first examples that are counted."""
        states, heads, targets = zip(*self.waiting, strict=True)
        statistics = regression_statistics(np.concatenate(targets))
        bindings = Bindings.of(np.arange(len(statistics)), np.concatenate(heads))
        examples = replace(like, states=States.concatenate(states), bindings=bindings)
        for groups in self.scope.linkable():
            found = answer(examples, groups)
            tests, columns = [(test, 0.0) for test in found.tests], [found.holds]
            for measure, values in zip(found.measures, found.values, strict=True):
                if not self.total[k.COUNT]:
                    self._thresholds[groups, measure] = round_thresholds(values[values > -np.inf])
                thresholds = self._thresholds.get((groups, measure), np.empty(0))
                tests += [(measure, threshold) for threshold in thresholds.tolist()]
                columns.append(values[:, None] > thresholds)
            passed = self._passed.setdefault(groups, {})
            for test, sums in zip(tests, k.tally(np.hstack(columns), statistics), strict=True):
                passed[test] = passed[test] + sums if test in passed else sums
        self.total += statistics.sum(axis=0)
        self.waiting = []

    def best(self, min_leaf: int) -> tuple[float, tuple[Group, ...], _Test, Floats] | None:
        """The squared error that the best test removes, the test, and its yes statistics."""
        tests = [(g, *item) for g, passed in self._passed.items() for item in passed.items()]
        if not tests:
            return None
        scores = k.split_scores(np.array([t[2] for t in tests]), self.total, k.VARIANCE, min_leaf)
        best = int((scores >= scores.max() * (1 - k.NEGLIGIBLE)).argmax())
        return scores[best], *tests[best]


class IncrementalTree:
    def __init__(self, min_sample: int, min_leaf: int, significance: float) -> None:
        """A leaf considers a split after every `min_sample` examples."""
        self._min_sample = min_sample
        self._min_leaf = min_leaf
        self._significance = significance
        self._root = Node(np.zeros(1))
        self._leaves: dict[Node, _Leaf] = {}

    def update(self, examples: TreeExamples, targets: Floats) -> Tree:
        """Learn from some more examples, in order, and give a copy of the tree as it then is."""
        if not self._leaves:
            self._leaves[self._root] = _Leaf(Scope(tuple(examples.head), examples.root))
        pending = [(self._root, examples, targets)]
        while pending:
            node, part, values = pending.pop()
            if node.children and len(part):
                passed: Bools = part.satisfy(node.question)
                for child, keep in zip(node.children, (passed, ~passed), strict=True):
                    pending.append((child, part.take(keep), values[keep]))
            elif len(part):
                room = self._min_sample - sum(len(seen) for *_, seen in self._leaves[node].waiting)
                now = np.arange(len(part)) < room
                self._add(node, part.take(now), values[now], is_full=len(part) >= room)
                pending.append((node, part.take(~now), values[~now]))
        return Tree(examples.language.background, tuple(examples.head), self._root.copy())

    def _add(self, node: Node, examples: TreeExamples, targets: Floats, is_full: bool) -> None:
        leaf = self._leaves[node]
        given = examples.bindings
        leaf.waiting.append((examples.states.take(given.states), given.values, targets))
        # Targets drift as Q-learning goes on, so older examples count as one sample at most.
        node.weight = min(node.weight, self._min_sample) + len(targets)
        node.value = node.value + (targets - node.value).sum() / node.weight
        if is_full:
            leaf.count_waiting(examples)
            self._consider_split(node, leaf)

    def _consider_split(self, node: Node, leaf: _Leaf) -> None:
        best = leaf.best(self._min_leaf)
        if best is None or not is_significant(best[0], leaf.total, self._significance):
            return
        _, groups, test, passed = best
        node.test, node.question, inside = leaf.scope.refined(groups, *test)
        del self._leaves[node]
        for sums, scope in ((passed, inside), (leaf.total - passed, leaf.scope)):
            child = Node(sums[k.SUM : k.SQUARES] / sums[k.WEIGHT], float(sums[k.WEIGHT]))
            node.children += (child,)
            self._leaves[child] = _Leaf(scope)
