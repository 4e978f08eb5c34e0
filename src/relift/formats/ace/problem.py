"""What a tree is learned from, whichever files it came in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from relift.errors import ReliftError, located
from relift.formats.aleph.reading import AlephProblem, atoms_of
from relift.formats.procedures import Procedure
from relift.induction.trees.candidates import Group
from relift.induction.trees.language import Pattern
from relift.induction.trees.tilde import TildeSettings
from relift.logic.names import fresh_variables
from relift.logic.terms import Clause, Row, Term, Var
from relift.logic.writer import term_text

MAX_CLASSES = 1000
MAX_TARGET = 1e100
TARGET = Var("Target")


class Labelled(NamedTuple):
    """Examples, and what is to be predicted of each."""

    atom: Term
    """The form of an example, such as `size(A, Target)`. With no TARGET, its truth is predicted."""
    head: dict[Var, str]
    """The type of each variable."""
    rows: list[Row]
    """Each example's values for the head."""
    targets: list[Term]
    regression: bool = False

    @classmethod
    def by_argument(
        cls, predicted: Procedure, answer: int, examples: Sequence[Clause], regression: bool
    ) -> "Labelled":
        """Examples that hold their target in one place of a mode."""
        rows, targets, classes = [], [], set()
        predicted = predicted._replace(where=None)
        for clause, atom in zip(examples, atoms_of(examples), strict=True):
            with located(clause.where):
                values = list(predicted.places_of(atom))
                targets.append(target := values.pop(answer))
                rows.append(tuple(values))
                classes.add(0 if regression else target)
                is_number = isinstance(target, int | float) and abs(target) < MAX_TARGET
                if regression and not is_number:
                    cause = f"regression needs a number within {MAX_TARGET:g} of 0"
                    raise ReliftError(f"{cause}, not {term_text(target)}")
                if len(classes) > MAX_CLASSES:
                    cause = f"there are more classes than the limit of {MAX_CLASSES:,}"
                    raise ReliftError(f"{cause}; did you mean a regression tree?")
        types = [place.type for i, place in enumerate(predicted.mode.places) if i != answer]
        names = fresh_variables(len(types))
        atom = predicted.filled([*names[:answer], TARGET, *names[answer:]])
        return cls(atom, dict(zip(names, types, strict=True)), rows, targets, regression)


@dataclass(frozen=True)
class TreeProblem:
    files: AlephProblem
    """The background, and notes on what the files ask for that is not done."""
    examples: Labelled
    patterns: list[Pattern]
    procedures: list[Procedure]
    settings: TildeSettings
    root: tuple[Group, ...] = ()
    """The goals of the `root` declaration, which hold before the first test."""
    in_models: bool = False
    """Whether the files are in ACE's models format, so that output must hide the added key."""
