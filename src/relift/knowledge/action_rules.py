"""Rules whose heads are actions, tested on every legal action of a batch of states."""

from collections.abc import Sequence

import numpy as np

from relift.arrays import Bools
from relift.core.actions import Choices
from relift.core.cases import matching
from relift.core.task import Task
from relift.errors import ReliftError, did_you_mean, located
from relift.graphs import linked_groups
from relift.knowledge.unknown_names import warn_of_unknown_names
from relift.logic.goals import with_leaves
from relift.logic.query import Bindings, Pack
from relift.logic.states import States
from relift.logic.terms import (
    Clause,
    Struct,
    Term,
    Var,
    arguments,
    key_of,
    key_text,
    substitute,
    variables,
)
from relift.logic.vocabulary import precondition


def check_action(task: Task, action: Term) -> None:
    """Refuse an action whose schema the task lacks."""
    known = [key_text(schema.key) for schema in task.vocabulary.schemas]
    if (name := key_text(key_of(action))) not in known:
        hint = did_you_mean(name, known, "it has")
        raise ReliftError(f"the task has no action {name}{hint}")


def renamed(rule: Clause) -> Clause:
    """The rule with its variables numbered in order, so that variants of it are equal."""
    names = {old: Var(f"V{i}") for i, old in enumerate(variables(rule.head, *rule.body))}
    return Clause(substitute(rule.head, names), tuple(substitute(g, names) for g in rule.body))


class ActionRules:
    """Clauses whose heads are actions, compiled for one task. Other variables are existential."""

    def __init__(self, task: Task, rules: Sequence[Clause]) -> None:
        self._size = len(rules)
        rules = list(map(_with_preconditions, rules))
        groups: dict[Term, list[int]] = {}
        variants = []
        for column, rule in enumerate(rules):
            with located(rule.where):
                check_action(task, rule.head)
                variants.append(renamed(rule)._replace(where=rule.where))
                groups.setdefault(variants[-1].head, []).append(column)
        warn_of_unknown_names(task, rules)
        try:
            self._groups = [
                (np.array(columns), _SameHead(task, [variants[column] for column in columns]))
                for columns in groups.values()
            ]
        except (ReliftError, RecursionError):
            _raise_as_written(task, rules)
            raise

    def table(self, states: States, choices: Choices) -> Bools:
        """For each choice (rows) and rule (columns): the head matches and the body holds."""
        holds = np.zeros((len(choices.states), self._size), np.bool_)
        for columns, group in self._groups:
            if len(places := matching(group.action, choices)):
                holds[places[:, None], columns] = group.table(states, choices.rows(places))
        return holds


class _SameHead:
    """Rules with one head. Goals that do not depend on the action are proved once per state."""

    def __init__(self, task: Task, rules: Sequence[Clause]) -> None:
        self.action = rules[0].head
        background, lifted = task.vocabulary.background, set(variables(self.action))
        bodies: dict[bool, list[list[Term]]] = {True: [], False: []}
        for rule in rules:
            parts = _independent_parts(rule.body, lifted)
            for of_state, side in bodies.items():
                chosen = (p for p in parts if lifted.isdisjoint(variables(*p)) == of_state)
                side.append([goal for part in chosen for goal in part])
        wheres, args = [rule.where for rule in rules], arguments(self.action)
        self._of_state = Pack(background, bodies[True], wheres=wheres)
        self._of_action = Pack(background, bodies[False], args, wheres=wheres) if lifted else None

    def table(self, states: States, choices: Choices) -> Bools:
        if not self._of_action:
            return self._of_state.table(states, Bindings.of(choices.states))
        by_state = choices.by_state()
        of_state = self._of_state.table(states, Bindings.of(choices.states[by_state.starts]))
        given = Bindings.of(choices.states, choices.actions[:, 1 : 1 + len(arguments(self.action))])
        return self._of_action.table(states, given) & of_state[by_state.numbers]


def _with_preconditions(rule: Clause) -> Clause:
    """A rule may ask whether another action is `legal`."""

    def changed(goal: Term) -> Term:
        match goal:
            case Struct("legal", (str() | Struct() as action,)):
                return precondition(action)
        return goal

    with located(rule.where):
        return rule._replace(body=tuple(with_leaves(goal, changed) for goal in rule.body))


def _independent_parts(body: Sequence[Term], given: set[Var]) -> list[list[Term]]:
    """Split a body into groups of goals that share only the given variables."""
    groups = linked_groups(set(variables(goal)) - given for goal in body)
    return [[body[place] for place in places] for places in groups]


def _raise_as_written(task: Task, rules: Sequence[Clause]) -> None:
    """Raise the error of the first rule that does not compile, with its own line and names."""
    for rule in rules:
        with located(rule.where):
            Pack(task.vocabulary.background, [rule.body], arguments(rule.head))
