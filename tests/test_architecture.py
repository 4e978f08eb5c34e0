"""What the source as a whole must keep to. The floors are checked by `lint-imports`."""

import ast
from collections import Counter
from pathlib import Path

import relift


def test_no_two_classes_have_one_name():
    trees = (ast.parse(path.read_bytes()) for path in Path(relift.__file__).parent.rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
