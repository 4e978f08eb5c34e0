"""Markov Logic Networks: weight learning and inference.

Users find `learn`, `infer` and `MlnClassifier` here. Those read Alchemy's files, which is the work
of a floor above this one, so they are imported on first use.
"""

from typing import TYPE_CHECKING, Any

from relift.registry import resolve

if TYPE_CHECKING:
    from relift.formats.alchemy.commands import infer, learn
    from relift.formats.alchemy.estimator import MlnClassifier

__all__ = ["MlnClassifier", "infer", "learn"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'relift.mln' has no attribute {name!r}")
    module = "estimator" if name == "MlnClassifier" else "commands"
    return resolve(f"formats.alchemy.{module}:{name}")


def __dir__() -> list[str]:
    return __all__
