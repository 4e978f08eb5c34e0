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
    from relift.induction.ace.estimator import TreeClassifier as TreeClassifier
    from relift.induction.ace.estimator import TreeRegressor as TreeRegressor
    from relift.induction.aleph.estimator import RuleClassifier as RuleClassifier
    from relift.tasks.catalog import load_task as load_task
    from relift.tasks.own.task import make_task as make_task
    from relift.transfer.catalog import load_knowledge as load_knowledge
    from relift.transfer.sb3.predictor import Predictor as Predictor
    from relift.transfer.sb3.start import warm_start as warm_start
    from relift.transfer.sources.function import FunctionSource as FunctionSource
    from relift.transfer.sources.recorded import RecordedSource as RecordedSource
    from relift.transfer.sources.sb3 import Sb3Source as Sb3Source

__version__ = VERSION

_MODULE_OF = {
    "FunctionSource": "transfer.sources.function",
    "Predictor": "transfer.sb3.predictor",
    "RecordedSource": "transfer.sources.recorded",
    "RuleClassifier": "induction.aleph.estimator",
    "Sb3Source": "transfer.sources.sb3",
    "ReliftError": "errors",
    "TreeClassifier": "induction.ace.estimator",
    "TreeRegressor": "induction.ace.estimator",
    "distill": "api.agents",
    "evaluate": "api.policies",
    "explain": "api.policies",
    "load_knowledge": "transfer.catalog",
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
    "warm_start": "transfer.sb3.start",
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
