"""Relational transfer in reinforcement learning.

Each command is a function here, with the same name. Everything is imported on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

from relift.tasks.families import register_environments
from relift.version import VERSION

if TYPE_CHECKING:
    from relift import mln as mln
    from relift.api.agents import distill as distill
    from relift.api.agents import train as train
    from relift.api.experiments import report as report
    from relift.api.experiments import run as run
    from relift.api.knowledge import show as show
    from relift.api.planning import skills as skills
    from relift.api.planning import solve as solve
    from relift.api.policies import evaluate as evaluate
    from relift.api.policies import explain as explain
    from relift.api.rules import rules as rules
    from relift.api.trees import tree as tree
    from relift.errors import ReliftError as ReliftError
    from relift.formats.ace.estimator import TreeClassifier as TreeClassifier
    from relift.formats.ace.estimator import TreeRegressor as TreeRegressor
    from relift.formats.aleph.estimator import RuleClassifier as RuleClassifier
    from relift.interop.function import FunctionSource as FunctionSource
    from relift.interop.recorded import RecordedSource as RecordedSource
    from relift.interop.sb3.predictor import Predictor as Predictor
    from relift.interop.sb3.source import Sb3Source as Sb3Source
    from relift.interop.sb3.start import warm_start as warm_start
    from relift.knowledge.catalog import load_knowledge as load_knowledge
    from relift.tasks.catalog import load_task as load_task
    from relift.tasks.own.names import ObjectTable as ObjectTable
    from relift.tasks.own.task import make_task as make_task

__version__ = VERSION

_MODULE_OF = {
    "FunctionSource": "interop.function",
    "ObjectTable": "tasks.own.names",
    "Predictor": "interop.sb3.predictor",
    "RecordedSource": "interop.recorded",
    "RuleClassifier": "formats.aleph.estimator",
    "Sb3Source": "interop.sb3.source",
    "ReliftError": "errors",
    "TreeClassifier": "formats.ace.estimator",
    "TreeRegressor": "formats.ace.estimator",
    "distill": "api.agents",
    "evaluate": "api.policies",
    "explain": "api.policies",
    "load_knowledge": "knowledge.catalog",
    "load_task": "tasks.catalog",
    "make_task": "tasks.own.task",
    "report": "api.experiments",
    "rules": "api.rules",
    "run": "api.experiments",
    "show": "api.knowledge",
    "skills": "api.planning",
    "solve": "api.planning",
    "tree": "api.trees",
    "train": "api.agents",
    "warm_start": "interop.sb3.start",
}

register_environments()


def __getattr__(name: str) -> Any:
    if name == "mln":
        return importlib.import_module("relift.mln")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'relift' has no attribute {name!r}")
    return getattr(importlib.import_module(f"relift.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_MODULE_OF, "mln", "__version__"])
