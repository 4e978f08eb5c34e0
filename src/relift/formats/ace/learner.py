"""Learning a tree for a problem that was read from files, and writing it as Prolog."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from relift.arrays import Floats, Ints
from relift.formats.ace.models import unkeyed
from relift.formats.ace.problem import TARGET, TreeProblem
from relift.formats.ace.rmodes import UNTYPED
from relift.formats.procedures import CallScope
from relift.formats.program import CompiledProgram
from relift.induction.trees.candidates import TreeExamples
from relift.induction.trees.language import TreeLanguage
from relift.induction.trees.tilde import learn_classifier, learn_regressor
from relift.induction.trees.tree import Node, Tree
from relift.logic.terms import Clause, Row, Term, conjunction, make, variables
from relift.logic.writer import clause_text, goals_text, term_text


@dataclass(frozen=True, kw_only=True)
class ProgramExamples(TreeExamples):
    program: CompiledProgram


def compile_examples(problem: TreeProblem, rows: Sequence[Row]) -> ProgramExamples:
    settings, head = problem.settings, problem.examples.head
    scope = CallScope(list(head.values()), rows, settings.max_variables + 1, UNTYPED)
    program = CompiledProgram(problem.files.interpreter, problem.procedures, scope)
    limits = settings.lookahead, settings.max_variables
    language = TreeLanguage(program.named_background(), problem.patterns, operator.eq, *limits)
    return ProgramExamples(
        language, head, program.states, program.examples, problem.root, program=program
    )


@dataclass(frozen=True)
class FittedTree:
    problem: TreeProblem
    tree: Tree
    classes: Sequence[Term]
    """The class of each column of a leaf's value. Empty for a regression tree."""

    @classmethod
    def learn(
        cls,
        problem: TreeProblem,
        examples: ProgramExamples,
        y: Ints | Floats,
        classes: Sequence[Term],
    ) -> "FittedTree":
        """`y` holds each example's place among the classes, or else its number."""
        if classes:
            tree = learn_classifier(examples, y.astype(np.int64), problem.settings)
        else:
            tree = learn_regressor(examples, y.astype(np.float64), problem.settings)
        for node in tree.root.walk():
            node.test = tuple(map(examples.program.respelled, node.test))
            node.question = tuple(map(examples.program.respelled, node.question))
        return cls(problem, tree, classes)

    def values(self, rows: Sequence[Row]) -> Floats:
        """The leaf values of any examples. The interpreter answers, as it needs no tables."""
        values = np.array([self._leaf(row).value for row in rows])
        return values.reshape(len(rows), len(self.tree.root.value))

    def drawing(self) -> str:
        def describe(leaf: Node) -> str:
            right = f"{leaf.value.max() * leaf.weight:.0f}/" if self.classes else ""
            return f"{term_text(self._prediction(leaf))} [{right}{leaf.weight:.0f}]"

        root = self.tree.root.copy()
        for node in root.walk():
            node.test = tuple(map(self._written, node.test))
        known = [literal for group in self.problem.root for literal in group.literals]
        heading = goals_text(list(map(self._written, [self.problem.examples.atom, *known])))
        return f"{heading}\n{replace(self.tree, root=root).text(describe)}"

    def program(self) -> str:
        """A clause for each leaf. Each ends in a cut, so later ones need no negated tests."""
        atom, clauses = self._written(self.problem.examples.atom), []
        for path, leaf in self.tree.paths():
            tests = [literal for node, passed in path if passed for literal in node.test]
            body = [*map(self._written, [*self._linked(tests), *tests]), "!"]
            if TARGET in variables(atom):
                body.append(make("=", TARGET, self._prediction(leaf)))
            elif self._prediction(leaf) == "false":
                body.append("fail")
            clauses.append(clause_text(Clause(atom, tuple(body))))
        return "\n".join(clauses)

    def _linked(self, tests: Sequence[Term]) -> list[Term]:
        """The goals of the `root` declaration that share a variable with some tests."""
        groups = (g for g in self.problem.root if set(g.variables) & set(variables(*tests)))
        return [literal for group in groups for literal in group.literals]

    def _written(self, term: Term) -> Term:
        return unkeyed(term, self.tree.head[0]) if self.problem.in_models else term

    def _prediction(self, leaf: Node) -> Term:
        if self.classes:
            return self.classes[int(leaf.value.argmax())]
        return float(f"{leaf.value[0]:.6g}")

    def _leaf(self, row: Row) -> Node:
        node, given = self.tree.root, dict(zip(self.tree.head, row, strict=True))
        interpreter = self.problem.files.interpreter
        while node.children:
            holds = interpreter.answers(conjunction(node.question), "true", 1, given)
            node = node.children[not holds]
        return node
