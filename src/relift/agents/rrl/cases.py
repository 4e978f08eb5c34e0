"""Regression trees that first ask which constants an action has.

Whether `move(left)` is good depends on the direction and the state together. Neither says anything
alone, so a greedy search for splits would not find the pair.
"""

from dataclasses import replace

import numpy as np

from relift.arrays import Floats
from relift.induction.trees.candidates import TreeExamples
from relift.induction.trees.tilde import TildeSettings, learn_regressor
from relift.induction.trees.tree import Node, Tree
from relift.logic.modes import CONSTANT, Mode
from relift.logic.symbols import decode
from relift.logic.terms import Struct

MAX_CASES = 32
"""With more, each has too few examples, and they share one tree."""


def tree_by_case(
    schema: Mode, examples: TreeExamples, targets: Floats, settings: TildeSettings
) -> Tree:
    """A subtree for each value of the schema's `#` places, which end the examples' head."""
    head = list(examples.head)
    first = len(head) - len(schema.places)
    columns = [first + i for i, place in enumerate(schema.places) if place.role == CONSTANT]
    if not columns:
        return learn_regressor(examples, targets, settings)
    constants = examples.bindings.values[:, columns]
    _, firsts, cases = np.unique(constants, axis=0, return_index=True, return_inverse=True)
    if len(firsts) > MAX_CASES:
        return learn_regressor(examples, targets, settings)
    root = Node(np.array([targets.mean()]))
    for case in np.argsort(-firsts):
        tree = learn_regressor(examples.take(cases == case), targets[cases == case], settings)
        pairs = zip(columns, constants[firsts[case]], strict=True)
        test = tuple(Struct("=", (head[column], decode(code))) for column, code in pairs)
        root = Node(root.value.copy(), 0.0, test, test, (tree.root, root))
    return replace(tree, root=root)
