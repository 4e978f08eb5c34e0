"""Rules from a classification tree, as in section 4 of the options paper."""

from typing import NamedTuple

from relift.arrays import Bools
from relift.induction.trees.candidates import TreeExamples
from relift.induction.trees.tree import Node, Path, Tree
from relift.logic.goals import NEGATIONS, without
from relift.logic.names import fresh_variables
from relift.logic.terms import Term, Var, key_of, negation, substitute, variables


class TreeRule(NamedTuple):
    """A conjunction over a tree's head, and what is known of the examples that satisfy it."""

    body: tuple[Term, ...]
    probability: float
    weight: float

    @property
    def negations(self) -> int:
        return sum(key_of(goal) in NEGATIONS for goal in self.body)


def extract_rules(tree: Tree) -> list[TreeRule]:
    """A rule for each leaf where class 1 has the majority, those with fewest negations first.

    Leaves that agree about the class are merged beforehand. No example satisfies two rules.
    """

    def predicts(node: Node) -> bool:
        return bool(node.value.argmax() == 1)

    root = tree.root.copy()
    for node in reversed(list(root.walk())):
        if all(not child.children and predicts(child) == predicts(node) for child in node.children):
            node.make_leaf()
    rules = [
        TreeRule(path_body(path, tree.head), float(leaf.value[1]), leaf.weight)
        for path, leaf in Tree(tree.background, tree.head, root).paths()
        if predicts(leaf)
    ]
    return sorted(rules, key=lambda rule: (rule.negations, -rule.weight))


def path_body(path: Path, head: tuple[Var, ...]) -> tuple[Term, ...]:
    """The conjunction that holds for just those examples that take a path."""
    body = [literal for node, passed in path if passed for literal in node.test]
    for node, passed in path:
        if not passed:
            local = [variable for variable in variables(*node.question) if variable not in head]
            renamed = fresh_variables(len(local), (*head, *variables(*body)))
            body.append(substitute(negation(node.question), dict(zip(local, renamed, strict=True))))
    return tuple(body)


def shorten(rule: TreeRule, examples: TreeExamples, wanted: Bools) -> TreeRule:
    """Drop literals one by one, the last first, so long as the rule gets no less precise."""

    def measured(body: tuple[Term, ...]) -> TreeRule:
        covered = examples.satisfy(body)
        weight = float(covered.sum())
        return TreeRule(body, float((covered & wanted).sum()) / (weight or 1), weight)

    best = measured(rule.body)
    for place in reversed(range(len(rule.body))):
        if (body := without(best.body, place, tuple(examples.head))) is not None:
            shorter = measured(body)
            best = shorter if shorter.probability >= best.probability else best
    return best
