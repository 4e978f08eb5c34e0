"""The trees that give each choice of a relational agent its value, and their file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from relift.agents.rrl.menu import BASELINE, Context, Menu
from relift.arrays import Floats, Ints
from relift.core.actions import Choices
from relift.core.task import Task
from relift.errors import ReliftError, located
from relift.induction.trees.extraction import path_body
from relift.induction.trees.tree import Node, Tree
from relift.logic.modes import Mode
from relift.logic.states import States
from relift.logic.terms import (
    Clause,
    Struct,
    Term,
    arguments,
    conjunction,
    conjuncts,
    key_of,
    key_text,
    make,
)
from relift.logic.writer import clause_text, comment, term_text


@dataclass(frozen=True)
class TreeQ:
    """A regression tree for each schema. One that has none yet is worth 0."""

    context: Context = field(default_factory=Context)
    trees: Mapping[Mode, Tree] = field(default_factory=dict)

    def __call__(self, states: States, choices: Choices) -> Floats:
        own = self.leaf_values[self.leaf_numbers(states, choices)]
        return own + self.leaf_values[self.baseline_numbers(states)[choices.states]]

    @cached_property
    def leaves(self) -> list[Node]:
        """Those of all the trees, after one that stands for every schema without a tree."""
        return [Node(np.zeros(1)), *(leaf for t in self.trees.values() for leaf in t.leaves)]

    @cached_property
    def leaf_values(self) -> Floats:
        return np.concatenate([leaf.value for leaf in self.leaves])

    def set_leaf_values(self, values: Floats) -> None:
        self.leaf_values[:] = values
        for leaf, value in zip(self.leaves, values, strict=True):
            leaf.value[0] = value

    def leaf_numbers(self, states: States, choices: Choices) -> Ints:
        """Each choice's place among the `leaves`, in its own schema's tree."""
        return self._sort(states, choices, baseline=False)

    def baseline_numbers(self, states: States) -> Ints:
        return self._sort(states, Choices(np.arange(len(states)), np.empty(0)), baseline=True)

    def _sort(self, states: States, choices: Choices, baseline: bool) -> Ints:
        numbers, first = np.zeros(len(choices.states), np.int64), 1
        for schema, tree in self.trees.items():
            if (schema == BASELINE) == baseline:
                places, given = self.context.examples(states, choices, schema)
                numbers[places] = first + tree.leaf_numbers(states, given)
            first += len(tree.leaves)
        return numbers

    def rules(self) -> Iterator[str]:
        """Each of the `leaves` as a rule."""
        yield "This action has never been tried."
        for schema, tree in self.trees.items():
            for path, leaf in tree.paths():
                head = make("q", self.context.action(schema), float(f"{leaf.value[0]:.3g}"))
                yield clause_text(Clause(head, self.context.literals + path_body(path, tree.head)))

    def clauses(self) -> list[Clause]:
        """The trees in no task's terms. `parse` fits them to one."""
        facts = [make("context", literal) for literal in self.context.literals]
        for schema, tree in self.trees.items():
            facts.append(make("tree", self.context.action(schema)))
            facts += [
                make("node", conjunction(node.test), conjunction(node.question))
                if node.children
                else make("leaf", float(node.value[0]))
                for node in tree.root.walk()
            ]
        return list(map(Clause, facts))

    def text(self) -> str:
        guide = "Each node(Test, Question) is followed by its yes branch, and then its no branch."
        return "\n".join([comment(guide), *(f"{term_text(c.head)}." for c in self.clauses()), ""])

    @classmethod
    def parse(cls, clauses: Sequence[Clause], menu: Menu) -> "TreeQ":
        context = Context()
        roots: dict[Mode, Node] = {}
        unfinished: list[Node] = []
        for clause in clauses:
            with located(clause.where):
                match clause.head:
                    case Struct("context", (literal,)) if not roots:
                        modes = [m for m in menu.task.vocabulary.modes if not m.numeric]
                        context = Context((*context.modes, _find(literal, modes, menu.task)))
                    case Struct("tree", (action,)) if not unfinished:
                        unfinished.append(Node(np.zeros(1)))
                        roots[_find(action, [*menu.schemas, BASELINE], menu.task)] = unfinished[0]
                    case Struct("node", parts) if unfinished and len(parts) == 2:
                        node = unfinished.pop()
                        node.test, node.question = map(conjuncts, arguments(clause.head))
                        node.children = Node(np.zeros(1)), Node(np.zeros(1))
                        unfinished += node.children[::-1]
                    case Struct("leaf", (float(value),)) if unfinished:
                        unfinished.pop().value[0] = value
                    case _:
                        raise ReliftError("this file is damaged")
        if unfinished:
            raise ReliftError("this file is cut short", clauses[-1].where)
        background = menu.task.vocabulary.background
        trees = {s: Tree(background, tuple(context.head(s)), root) for s, root in roots.items()}
        for tree in trees.values():
            with located(clauses[0].where):
                tree.check()
        return cls(context, trees)


def _find(term: Term, modes: Sequence[Mode], task: Task) -> Mode:
    for mode in modes:
        if mode.key == key_of(term):
            return mode
    raise ReliftError(f"this agent uses {key_text(key_of(term))}, which {task.name} lacks")
