"""What the source as a whole must keep to. The floors are checked by `lint-imports`."""

import ast
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp

import relift


def test_no_modules_import_each_other():
    """Imports inside functions and under `TYPE_CHECKING` count, and so do longer circles."""
    graph = grimp.build_graph("relift", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    circle = []
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        circle = error.args[1]
    assert circle == []


def test_no_two_classes_have_one_name():
    trees = (ast.parse(path.read_bytes()) for path in Path(relift.__file__).parent.rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
