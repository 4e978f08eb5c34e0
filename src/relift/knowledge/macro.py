"""A relational macro (Torrey et al. 2007): a finite-state machine with first-order rules."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.core.actions import Choices
from relift.core.policy import Policy, Reasons
from relift.core.task import Task
from relift.errors import ReliftError, located
from relift.knowledge.action_rules import ActionRules
from relift.knowledge.base import Knowledge
from relift.knowledge.rule_set import support
from relift.knowledge.syntax import read_action, rule_for, split_confidence, weighted_text
from relift.logic.states import States
from relift.logic.terms import Clause, Struct, Term, Var, arguments, key_of, substitute, variables
from relift.logic.writer import clause_text, comment, term_text

GUIDE = """\
A plan as a finite-state machine. Each node stands for an action. After the last comes the first.

  node(Number, Action).
  Confidence : take(Number, Action) :- Conditions.    Which of its actions the node takes.
  Confidence : loop(Number) :- Conditions.            When to stay for another step.
  Confidence : next(Number) :- Conditions.            When to move on.

A game starts at the first node. At each step it loops or moves on, and then takes an action of
its node. The most confident rule that holds decides. Confidence runs from 0 to 1, and is 1 if you
leave it out."""

TAKE, LOOP, NEXT = ROLES = "take", "loop", "next"


class MacroRule(NamedTuple):
    node: int
    role: str
    confidence: float
    clause: Clause
    """Its head is the action of a `take` rule, and otherwise the role."""

    def __str__(self) -> str:
        action = (self.clause.head,) if self.role == TAKE else ()
        head = Struct(self.role, (self.node, *action))
        return weighted_text(self.confidence, head, self.clause.body)


@dataclass(frozen=True, repr=False)
class Macro(Knowledge):
    kind = "macro"
    nodes: dict[int, Clause]
    """By number, in order. Each head is the node's action."""
    members: tuple[MacroRule, ...]

    @classmethod
    def parse(cls, clauses: list[Clause]) -> Self:
        nodes: dict[int, Clause] = {}
        rules = []
        for clause in clauses:
            with located(clause.where):
                match clause:
                    case Clause(Struct("node", (int(number), action)), ()):
                        if number in nodes:
                            raise ReliftError(f"there is already a node {number}")
                        nodes[number] = clause._replace(head=read_action(action))
                    case _:
                        rules.append(_read_rule(clause))
        if not nodes:
            raise ReliftError("a macro needs a node(Number, Action).")
        for rule in rules:
            with located(rule.clause.where):
                _check_rule(rule, nodes)
        return cls(dict(sorted(nodes.items())), tuple(rules))

    def body(self) -> str:
        return "\n\n".join([comment(GUIDE), *("\n".join(self._about(n)) for n in self.nodes)])

    def rules(self) -> list[str]:
        return [line for number in self.nodes for line in self._about(number)]

    def policy(self, task: Task) -> Policy:
        return _Machine(task, self)

    def node_text(self, number: int) -> str:
        return clause_text(Clause(Struct("node", (number, self.nodes[number].head))))

    def _about(self, number: int) -> list[str]:
        return [self.node_text(number), *(str(r) for r in self.members if r.node == number)]


class _Machine(Policy):
    """Runs a macro, and skips any node that has no legal action.

    A `loop` rule counts only if its own node has a legal action, and a `next` rule only if the
    next node has one.
    """

    def __init__(self, task: Task, macro: Macro) -> None:
        self._task = task
        self._macro = macro
        self._numbers = list(macro.nodes)
        defaults = [
            MacroRule(number, role, 0.0, node)
            for role in ROLES
            for number, node in macro.nodes.items()
        ]
        self._rules = [*macro.members, *defaults]
        self._compiled = ActionRules(task, list(map(self._about_actions, self._rules)))
        self._confidences = np.array([rule.confidence for rule in self._rules])
        self._places = np.array([self._numbers.index(rule.node) for rule in self._rules])
        self._roles = np.array([rule.role for rule in self._rules])
        self.begin(0)

    def begin(self, games: int) -> None:
        self._at = np.zeros(games, np.int64)
        self._came_from = self._at.copy()

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        choices = self._task.legal(states)
        holds = self._compiled.table(states, choices)
        self._came_from[games] = at = self._at[games]
        starts = choices.by_state().starts

        def best(role: str) -> Floats:
            scores = self._scores(holds, role, at[choices.states]).max(axis=1)
            return np.maximum.reduceat(scores, starts)

        moves = best(NEXT) > best(LOOP)
        for _ in self._numbers:
            at = (at + moves) % len(self._numbers)
            moves = best(TAKE) < 0
        self._at[games] = at
        scores = support(self._scores(holds, TAKE, at[choices.states]))
        return choices.actions[choices.best(scores, rng)]

    def reasons(self, state: States, action: Floats) -> Reasons:
        """The rule by which it came to its node, the node, and the rule that took the action."""
        choices = self._task.legal(state)
        holds = self._compiled.table(state, choices)
        taken = self._compiled.table(state, Choices.only(action))
        before, now = self._came_from[:1], self._at[:1]
        moved = self._scores(holds, LOOP if before == now else NEXT, before).max(axis=0)
        node = self._macro.node_text(self._numbers[now[0]])
        return Reasons((*self._best(moved), node, *self._best(self._scores(taken, TAKE, now)[0])))

    def _scores(self, holds: Bools, role: str, at: Ints) -> Floats:
        """For each choice (rows) and rule: its confidence, or -1 if the rule does not apply.

        It applies if it holds, has this role and belongs to the node that the game is `at`.
        """
        applies = holds & (self._roles == role) & (self._places == at[:, None])
        return np.where(applies, self._confidences, -1.0)

    def _best(self, scores: Floats) -> list[str]:
        return [str(self._rules[scores.argmax()])] if scores.max() > 0 else []

    def _about_actions(self, rule: MacroRule) -> Clause:
        """The rule with an action as its head: the next node's for `next`, or else its own."""
        if rule.role == TAKE:
            return rule.clause
        place = (self._numbers.index(rule.node) + (rule.role == NEXT)) % len(self._numbers)
        action = self._macro.nodes[self._numbers[place]].head
        apart = {old: Var(f"Argument {n}") for n, old in enumerate(variables(action))}
        return rule.clause._replace(head=substitute(action, apart))


def _read_rule(clause: Clause) -> MacroRule:
    match split_confidence(clause.head):
        case confidence, Struct("take", (int(node), action)):
            return MacroRule(node, TAKE, confidence, rule_for(action, clause))
        case confidence, Struct("loop" | "next" as role, (int(node),)):
            return MacroRule(node, role, confidence, rule_for(role, clause))
    raise ReliftError("expected node(Number, Action), or a rule for take/2, loop/1 or next/1")


def _check_rule(rule: MacroRule, nodes: dict[int, Clause]) -> None:
    if rule.node not in nodes:
        raise ReliftError(f"there is no node {rule.node}")
    pattern = nodes[rule.node].head
    if rule.role == TAKE and not _is_instance(rule.clause.head, pattern):
        action = term_text(rule.clause.head)
        raise ReliftError(f"node {rule.node} is {term_text(pattern)}, so it cannot take {action}")


def _is_instance(action: Term, pattern: Term) -> bool:
    pairs = zip(arguments(action), arguments(pattern), strict=False)
    return key_of(action) == key_of(pattern) and all(isinstance(b, Var) or a == b for a, b in pairs)
