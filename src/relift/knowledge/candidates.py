"""Several pieces of knowledge in one file, among which `auto` chooses in the target."""

from collections.abc import Sequence
from typing import Self

from relift.core.policy import Policy
from relift.core.task import Task
from relift.errors import ReliftError
from relift.knowledge.base import Knowledge
from relift.knowledge.catalog import knowledge_from
from relift.logic.terms import Clause, Struct


class Candidates(Knowledge):
    kind = "candidates"

    def __init__(self, pieces: Sequence[Knowledge]) -> None:
        self.pieces = [piece for given in pieces for piece in pieces_of(given)]

    @classmethod
    def parse(cls, clauses: list[Clause]) -> Self:
        """Whole knowledge files follow one another."""
        files: list[list[Clause]] = []
        for clause in clauses:
            if not files or (isinstance(clause.head, Struct) and clause.head.name == "relift"):
                files.append([])
            files[-1].append(clause)
        if not files:
            raise ReliftError("this file has no candidates")
        return cls([knowledge_from(file, file[0].where) for file in files])

    def body(self) -> str:
        return "\n".join(f"% Candidate {n}\n{one.text()}" for n, one in enumerate(self.pieces, 1))

    def rules(self) -> list[str]:
        numbered = enumerate(self.pieces, 1)
        return [line for n, piece in numbered for line in (f"% Candidate {n}", *piece.rules())]

    def policy(self, task: Task) -> Policy:
        cause = f"there are {len(self.pieces)} candidates here, and only the method auto chooses"
        raise ReliftError(f"{cause}; use auto, or give one knowledge file")


def pieces_of(knowledge: Knowledge) -> list[Knowledge]:
    return knowledge.pieces if isinstance(knowledge, Candidates) else [knowledge]
