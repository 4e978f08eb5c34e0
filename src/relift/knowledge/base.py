"""Knowledge: a lifted policy that acts in any task with its vocabulary, and is one text file.

A file starts with `relift(format(1), kind(KIND)).` What follows is up to the kind.
"""

import html
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Self

from relift.core.policy import Policy, QFunction
from relift.core.task import Task
from relift.files import refuse_to_overwrite, write_atomically
from relift.logic.terms import Clause

FORMAT = 1


class Knowledge(ABC):
    kind: ClassVar[str]

    @classmethod
    @abstractmethod
    def parse(cls, clauses: list[Clause]) -> Self:
        """Read the clauses that follow a file's first line. Each one knows its file and line."""

    @abstractmethod
    def body(self) -> str:
        """The text after the first line, with comments that tell a person how to edit it."""

    @abstractmethod
    def rules(self) -> list[str]:
        """What `show` prints, rule by rule, without any stored examples."""

    @abstractmethod
    def policy(self, task: Task) -> Policy:
        """The knowledge as a greedy policy. It is an error if the task lacks its predicates."""

    def q(self, task: Task) -> QFunction | None:
        """A score for each action, higher for better ones, or None if this kind has no scores."""
        return None

    def text(self) -> str:
        return f"relift(format({FORMAT}), kind({self.kind})).\n\n{self.body().rstrip()}\n"

    def save(self, path: Path | str, overwrite: bool = False) -> None:
        refuse_to_overwrite(path, overwrite)
        write_atomically(path, self.text())

    def __str__(self) -> str:
        return "\n".join(self.rules())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"
