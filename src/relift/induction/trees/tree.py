"""First-order decision trees (Blockeel and De Raedt, 1998), as TILDE and TG both build them.

A node asks whether its test can hold together with the tests of the yes branches above it. A no
branch therefore negates that whole conjunction, and never sees the test's variables.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.induction.trees.kernels import descend
from relift.logic.background import Background
from relift.logic.query import Bindings, Pack
from relift.logic.states import States
from relift.logic.terms import Term, Var, variables
from relift.logic.writer import goals_text


@dataclass(eq=False)
class Node:
    value: Floats
    """The probability of each class among the node's examples, or their mean target alone."""
    weight: float = 0.0
    test: tuple[Term, ...] = ()
    question: tuple[Term, ...] = ()
    """The test, after those of the literals above that are linked to it by variables."""
    children: tuple["Node", ...] = ()
    """The yes branch and the no branch. A leaf has neither."""

    def walk(self) -> Iterator["Node"]:
        """This node and all below it: parents before children, and yes before no."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += node.children[::-1]

    def copy(self) -> "Node":
        """A copy of the subtree."""
        copies = {node: replace(node) for node in self.walk()}
        for node in copies.values():
            node.children = tuple(copies[child] for child in node.children)
        return copies[self]

    def make_leaf(self) -> None:
        self.test = self.question = self.children = ()


Path = tuple[tuple[Node, bool], ...]
"""The nodes above a leaf, each with its answer."""


@dataclass(frozen=True, eq=False)
class Tree:
    """A tree that is ready to predict. After a change to its nodes' tests, make a new one."""

    background: Background
    head: tuple[Var, ...]
    root: Node

    @cached_property
    def leaves(self) -> list[Node]:
        return [node for node in self.root.walk() if not node.children]

    def leaf_numbers(self, states: States, given: Bindings) -> Ints:
        """For each row of values for the head, its place among the `leaves`."""
        pack, nodes, reads = self._compiled
        scene, given = pack.prepare(states, given)
        numbers = np.empty(len(given.states), np.int64)
        latest = np.full((len(reads), 2), -1)
        pack.run(descend, scene, nodes, reads, given.states, given.values, latest, numbers)
        return numbers

    def predict(self, states: States, given: Bindings) -> Floats:
        """The value of each row's leaf."""
        return np.array([leaf.value for leaf in self.leaves])[self.leaf_numbers(states, given)]

    def check(self) -> None:
        """Raise now any error that the tests would cause in this background."""
        _ = self._compiled

    def paths(self) -> Iterator[tuple[Path, Node]]:
        """The way to each of the `leaves`."""
        pending: list[tuple[Path, Node]] = [((), self.root)]
        while pending:
            path, node = pending.pop()
            if node.children:
                yes, no = node.children
                pending += [((*path, (node, False)), no), ((*path, (node, True)), yes)]
            else:
                yield path, node

    def text(self, describe: Callable[[Node], str]) -> str:
        """The tree in ACE's compact notation, with each leaf as `describe` gives it."""
        lines, pending = [], [("", "", self.root)]
        while pending:
            label, margin, node = pending.pop()
            lines.append(label + (f"{goals_text(node.test)} ?" if node.test else describe(node)))
            if node.children:
                yes, no = node.children
                pending.append((f"{margin}+--no:  ", f"{margin}        ", no))
                pending.append((f"{margin}+--yes: ", f"{margin}|       ", yes))
        return "\n".join(lines)

    @cached_property
    def _compiled(self) -> tuple[Pack, Ints, Bools]:
        """The questions, the nodes, and which of the head's variables each question reads."""
        places = {node: place for place, node in enumerate(self.root.walk())}
        questions: dict[Sequence[Term], int] = {}
        leaf_numbers = count()
        rows = [
            (questions.setdefault(n.question, len(questions)), *(places[c] for c in n.children))
            if n.children
            else (-1, next(leaf_numbers), 0)
            for n in places
        ]
        used = [variables(*question) for question in questions]
        reads = np.array([[v in own for v in self.head] for own in used], np.bool_)
        pack = Pack(self.background, list(questions), self.head)
        return pack, np.array(rows, np.int64), reads.reshape(len(used), len(self.head))
