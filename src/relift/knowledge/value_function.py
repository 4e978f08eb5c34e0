"""A source's Q-function as it is: for each ground action, a step function of each feature."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from relift.agents.exploration import EpsilonGreedy
from relift.agents.sarsa.tiles import MAX_TILES, Tiles
from relift.arrays import Floats
from relift.core.listed import with_features
from relift.core.policy import QFunction, Reasons
from relift.core.task import Task
from relift.errors import ReliftError, did_you_mean, located
from relift.knowledge.base import Knowledge
from relift.knowledge.mapped_values import MappedValues
from relift.knowledge.mapping import derive_mapping
from relift.knowledge.syntax import read_number
from relift.logic.states import States
from relift.logic.terms import NIL, Clause, Struct, Term, arguments, key_of, split_list, variables
from relift.logic.writer import comment, term_text

GUIDE = """\
An action's value is its base, plus what each feature adds.

  thresholds(Feature, [T1, ..., Tn]).
  base(Action, Value).
  adds(Action, Feature, [V0, ..., Vn]).    Vk is added if the feature exceeds k thresholds.

An action that only the target has is valued as a similar one here, with their objects swapped in
the features. A feature that the target lacks adds 0. To map them yourself, add lines such as:

  same_action(TargetAction, SourceAction).
  same_feature(TargetFeature, SourceFeature)."""

FEATURES_SHOWN = 3


@dataclass(frozen=True, repr=False)
class ValueFunction(Knowledge):
    kind = "value_function"
    thresholds: dict[Term, list[float]] = field(default_factory=dict)
    bases: dict[Term, float] = field(default_factory=dict)
    adds: dict[tuple[Term, Term], list[float]] = field(default_factory=dict)
    """By action and feature."""
    overrides: list[Clause] = field(default_factory=list)
    """The `same_action` and `same_feature` facts."""

    @classmethod
    def parse(cls, clauses: list[Clause]) -> Self:
        knowledge = cls()
        for clause in sorted(clauses, key=_is_declaration, reverse=True):
            with located(clause.where):
                knowledge.add(clause)
        if not (knowledge.thresholds and knowledge.bases):
            raise ReliftError("a value function needs thresholds/2 and base/2 facts")
        return knowledge

    def add(self, clause: Clause) -> None:
        """Add one fact of the file, after checking it against the earlier ones."""
        if clause.body or variables(clause.head):
            raise ReliftError("a value function has only facts, and no variables")
        match clause.head:
            case Struct("thresholds", (str() | Struct() as feature, items)):
                numbers = _read_numbers(items)
                if len(numbers) > MAX_TILES or numbers != sorted(numbers):
                    raise ReliftError(f"expected up to {MAX_TILES} thresholds, in rising order")
                _define(self.thresholds, feature, numbers)
            case Struct("base", (str() | Struct() as action, value)):
                _define(self.bases, action, read_number(value, "a base"))
            case Struct("adds", (action, feature, items)):
                _require(action, list(self.bases), "base/2 declares no action")
                _require(feature, list(self.thresholds), "thresholds/2 declares no feature")
                numbers, wanted = _read_numbers(items), len(self.thresholds[feature]) + 1
                if len(numbers) != wanted:
                    raise ReliftError(f"expected {wanted} values, one more than the thresholds")
                _define(self.adds, (action, feature), numbers)
            case Struct("same_action", (_, action)):
                _require(action, list(self.bases), "the source has no action")
                self.overrides.append(clause)
            case Struct("same_feature", (_, feature)):
                _require(feature, list(self.thresholds), "the source has no feature")
                self.overrides.append(clause)
            case _:
                known = "thresholds/2, base/2, adds/3, same_action/2 or same_feature/2"
                raise ReliftError(f"expected {known}")

    def body(self) -> str:
        parts = [
            [comment(GUIDE)],
            [f"{term_text(clause.head)}." for clause in self.overrides],
            [f"thresholds({term_text(name)}, {row})." for name, row in self.thresholds.items()],
        ]
        for action, base in self.bases.items():
            name = term_text(action)
            rows = self._adds_of(action).items()
            adds = [f"adds({name}, {term_text(feature)}, {row})." for feature, row in rows]
            parts.append([f"base({name}, {base}).", *adds])
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def rules(self) -> list[str]:
        lines = []
        for action, base in self.bases.items():
            widest = sorted(self._adds_of(action).items(), key=lambda item: -np.ptp(item[1]))
            lines.append(f"{term_text(action)} is worth {base:.3g} on average")
            for feature, row in widest[:FEATURES_SHOWN]:
                ends = f"{row[0]:+.2g} when low, {row[-1]:+.2g} when high, {max(row):+.2g} at best"
                lines[-1] += f"\n    {term_text(feature)}: {ends}"
        return [*lines, *(f"{term_text(clause.head)}." for clause in self.overrides)]

    def q(self, task: Task) -> QFunction:
        return self.policy(task).q

    def policy(self, task: Task) -> EpsilonGreedy:
        return _MappedPolicy(self, self.mapped(task))

    def mapped(self, task: Task) -> MappedValues:
        task = with_features(task, "a value function")
        features, actions = list(self.thresholds), list(self.bases)
        named = (arguments(clause.head)[0] for clause in self.overrides)
        known = [
            *task.features,
            *(x for x in named if isinstance(x, str | Struct) and task.can_compute(x)),
        ]
        same_features = self._overrides("same_feature", known, "the task has no feature")
        same_actions = self._overrides("same_action", task.actions, "the task has no action")
        read, plain, readings = derive_mapping(task, features, actions, same_features, same_actions)
        if not any(max(reading.columns) >= 0 for reading in readings if reading):
            noun, names = ("feature", features) if any(readings) else ("action", actions)
            cause = f"{task.name} has no {noun} of this value function, such as"
            raise ReliftError(f"{cause} {term_text(names[0])}; map them with same_{noun}/2")
        width = max(1, *map(len, self.thresholds.values()))
        thresholds = [row + [np.finfo(float).max] * width for row in self.thresholds.values()]
        rows = [self.adds.get((action, name), [0.0]) for action in actions for name in features]
        adds = np.array([(row + row[-1:] * width)[: width + 1] for row in rows])
        return MappedValues(
            task,
            Tiles(np.array([row[:width] for row in thresholds])),
            np.array(list(self.bases.values())),
            adds.reshape(len(actions), len(features), -1),
            read,
            plain,
            readings,
        )

    def _adds_of(self, action: Term) -> dict[Term, list[float]]:
        return {f: self.adds[action, f] for f in self.thresholds if (action, f) in self.adds}

    def _overrides(self, name: str, known: Sequence[Term], cause: str) -> dict[Term, Term]:
        pairs: dict[Term, Term] = {}
        for clause in self.overrides:
            if key_of(clause.head)[0] == name:
                target, source = arguments(clause.head)
                with located(clause.where):
                    _require(target, known, cause)
                    _define(pairs, target, source)
        return pairs


class _MappedPolicy(EpsilonGreedy):
    def __init__(self, knowledge: ValueFunction, mapped: MappedValues) -> None:
        super().__init__(mapped.task, mapped.values)
        self._source_actions = list(knowledge.bases)
        self._mapped = mapped

    def reasons(self, state: States, action: Floats) -> Reasons:
        """The source action that stood for this one, and the features that counted most."""
        place = int(self.task.action_indices(action.reshape(1, -1))[0])
        lines = ["the source has no action like this one"]
        if reading := self._mapped.readings[place]:
            values = self._mapped.feature_values(state)[0]
            parts = self._mapped.advantages(state, reading)
            lines = [f"valued as the source's {term_text(self._source_actions[reading.action])}"]
            for feature in np.argsort(-abs(parts))[: min(FEATURES_SHOWN, np.count_nonzero(parts))]:
                column = reading.columns[feature]
                name, value = term_text(self._mapped.features[column]), values[column]
                lines.append(f"{name} = {value:.3g} adds {parts[feature]:+.2g} to its lead")
        return super().reasons(state, action)._replace(rules=tuple(lines))


def _is_declaration(clause: Clause) -> bool:
    return isinstance(clause.head, Struct) and clause.head.name in ("thresholds", "base")


def _read_numbers(term: Term) -> list[float]:
    items, tail = split_list(term)
    if tail != NIL:
        raise ReliftError(f"expected a list of numbers, but found {term_text(tail)}")
    return [read_number(item, "each item of the list") for item in items]


def _define(table: dict, key: object, value: object) -> None:
    if key in table:
        raise ReliftError("an earlier line already gives this")
    table[key] = value


def _require(name: Term, known: Sequence[Term], cause: str) -> None:
    if name not in known:
        text = term_text(name)
        raise ReliftError(f"{cause} {text}{did_you_mean(text, map(term_text, known))}")
