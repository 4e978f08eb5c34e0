"""A task's vocabulary, read from declarations and rules in Prolog syntax.

| Declaration                        | Meaning                                                 |
| ---------------------------------- | ------------------------------------------------------- |
| `:- dynamic at/2.`                 | Each state gives these facts.                           |
| `:- static road/2.`                | The world gives these facts.                            |
| `:- table steps(_, _, min).`       | Keep only the least (or with `max`, greatest) answer.   |
| `:- distances(apart/3, road/2).`   | `apart(A, B, N)`: B is N steps along `road` from A.     |
| `:- subtype(depot, place).`        | Every depot is a place.                                 |
| `:- mode(at(+truck, -place)).`     | Learners may use this literal.                          |
| `:- function(weight(+truck)).`     | Learners may compare this function with a threshold.    |
| `:- action(move(+truck, +place)).` | An action schema. `#` makes each value a separate case. |
| `legal(move(X, Y)) :- ...`         | When the action can be taken.                           |

A goal `at(a, b)` is the fact `goal_at(a, b)`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from relift.errors import ReliftError, located
from relift.graphs import reachable
from relift.logic.background import Background
from relift.logic.fixpoint import KEEP_GREATEST, KEEP_LEAST
from relift.logic.modes import Mode, parse_key, parse_mode
from relift.logic.terms import (
    Clause,
    Key,
    Struct,
    Term,
    Var,
    arguments,
    conjuncts,
    directive,
    key_of,
    key_text,
    make,
)
from relift.logic.writer import term_text

GOAL_PREFIX = "goal_"


def precondition(action: Term) -> Term:
    """The goal that holds where an action is legal. It binds any arguments that are still free."""
    return make(f"legal {key_of(action)[0]}", *arguments(action))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    background: Background
    modes: tuple[Mode, ...] = ()
    schemas: tuple[Mode, ...] = ()
    subtypes: tuple[tuple[str, str], ...] = ()

    @classmethod
    def declare(cls, clauses: Iterable[Clause], columns: Sequence[Term] = ()) -> "Vocabulary":
        """The vocabulary of some declarations and rules, over a world with these columns."""
        observed = frozenset((name, arity + 1) for name, arity in map(key_of, columns))
        return cls(Background(observed=observed)).extended(clauses)

    def extended(self, clauses: Iterable[Clause]) -> "Vocabulary":
        """This vocabulary with further declarations, and rules for further predicates."""
        found = _Declarations()
        for clause in clauses:
            with located(clause.where):
                found.add(clause)
        background = Background(
            tuple(found.rules),
            frozenset(found.changing),
            frozenset(found.static),
            unfolded=frozenset(found.unfolded),
            keep=found.keep,
            distances=found.distances,
            parent=self.background,
        )
        for mode, clause in found.modes:
            with located(clause.where):
                background.definition(mode.key)
        for schema, clause in found.schemas:
            if (precondition(schema.name), len(schema.places)) not in background.predicates:
                cause = f"no legal/1 rule says when {key_text(schema.key)} can be taken"
                raise ReliftError(cause, clause.where)
        return replace(
            self,
            background=background,
            modes=(*self.modes, *(mode for mode, _ in found.modes)),
            schemas=(*self.schemas, *(schema for schema, _ in found.schemas)),
            subtypes=(*self.subtypes, *found.subtypes),
        )

    def is_a(self, type_name: str, wanted: str) -> bool:
        """Whether every object of one type is also of the wanted type."""
        return wanted in self.supertypes(type_name)

    def supertypes(self, type_name: str) -> list[str]:
        """A type and all the wider ones."""
        return reachable([type_name], lambda own: [b for a, b in self.subtypes if a == own])

    @property
    def goal_predicates(self) -> list[Key]:
        """The predicates, such as `goal_on/2`, by which a state says what is wanted."""
        keys: list[Key] = []
        background: Background | None = self.background
        while background:
            keys += [key for key in background.changing if key[0].startswith(GOAL_PREFIX)]
            background = background.parent
        return sorted(keys)


class _Declarations:
    def __init__(self) -> None:
        self.rules: list[Clause] = []
        self.changing: list[Key] = []
        self.static: list[Key] = []
        self.unfolded: list[Key] = []
        self.keep: dict[Key, int] = {}
        self.distances: dict[Key, Key] = {}
        self.modes: list[tuple[Mode, Clause]] = []
        self.schemas: list[tuple[Mode, Clause]] = []
        self.subtypes: list[tuple[str, str]] = []

    def add(self, clause: Clause) -> None:
        match directive(clause):
            case None if key_of(clause.head) == ("legal", 1):
                self.rules.append(clause._replace(head=precondition(arguments(clause.head)[0])))
                self.unfolded.append(key_of(self.rules[-1].head))
            case None:
                self.rules.append(clause)
            case Struct("dynamic", (keys,)):
                self.changing += map(parse_key, conjuncts(keys))
            case Struct("static", (keys,)):
                self.static += map(parse_key, conjuncts(keys))
            case Struct("table", (Struct(name, (*args, "min" | "max" as best)),)) if all(
                isinstance(arg, Var) for arg in args
            ):
                self.keep[name, len(args) + 1] = KEEP_LEAST if best == "min" else KEEP_GREATEST
            case Struct("distances", (own, steps)) if (
                parse_key(own)[1] - 1 == parse_key(steps)[1] >= 2
            ):
                self.distances[parse_key(own)] = parse_key(steps)
            case Struct("subtype", (str(narrow), str(wide))):
                self.subtypes.append((narrow, wide))
            case Struct("mode" | "function" as kind, (mode,)):
                self.modes.append((parse_mode(mode, numeric=kind == "function"), clause))
            case Struct("action", (mode,)):
                self.schemas.append((parse_mode(mode), clause))
            case other:
                known = "dynamic, static, table, distances, subtype, mode, function and action"
                cause = f"cannot read :- {term_text(other)}"
                raise ReliftError(f"{cause}; the declarations are {known}")
