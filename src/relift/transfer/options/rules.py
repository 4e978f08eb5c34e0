"""From labelled choices to the ordered rules of an option's policy."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from relift.agents.rrl.menu import Context, Menu
from relift.arrays import Bools, Ints
from relift.core.options.model import Rule
from relift.induction.trees.candidates import TreeExamples
from relift.induction.trees.extraction import TreeRule, extract_rules, shorten
from relift.induction.trees.language import TreeLanguage
from relift.induction.trees.tilde import TildeSettings, learn_classifier
from relift.logic.relations import Unfolded
from relift.logic.terms import Struct, Term, Var, arguments, key_of, substitute, variables
from relift.logic.vocabulary import precondition
from relift.transfer.labels import Labels

_WEIGHTS_OF_THE_BEST = (1.0, 3.0)


class PolicyRules(NamedTuple):
    rules: list[Rule]
    agreement: float
    """The share of the labelled states in which the first rule that applies picks a best action."""


class _Proposal(NamedTuple):
    rule: TreeRule
    action: Term
    names_constant: bool
    allowed: Ints
    """For each state, how many actions the rule allows."""
    best: Ints
    """How many of those are among the best."""

    def agreement(self, states: Bools) -> tuple[float, int]:
        """The expected number of best picks in some states, and in how many the rule applies."""
        applies = states & (self.allowed > 0)
        return float((self.best[applies] / self.allowed[applies]).sum()), int(applies.sum())


def learn_rules(
    language: TreeLanguage,
    menu: Menu,
    context: Context,
    labelled: Labels,
    parameters: Sequence[Term],
    settings: TildeSettings,
) -> PolicyRules:
    """Each schema gets a tree that tells its best actions from the rest.

    Where the agent wavers between good actions, none is the best in most states. The states that
    no rule covers therefore get trees of their own, in which a best action weighs more.
    """
    size = len(labelled.states)
    open_states, rules, agreed = np.ones(size, np.bool_), [], 0.0
    for weight in _WEIGHTS_OF_THE_BEST:
        proposals: list[_Proposal] = []
        for schema in menu.schemas:
            places, given = context.examples(labelled.states, labelled.choices, schema)
            left = open_states[given.states]
            every = TreeExamples(language, context.head(schema), labelled.states, given)
            examples = every.take(left)
            best = labelled.chosen[places[left]]
            tree = learn_classifier(examples, best, settings, np.where(best, weight, 1.0))
            for rule in extract_rules(tree):
                proposals += _proposals(rule, context.action(schema), examples, best, weight)
        while top := _next_rule(proposals, open_states):
            rules.append(_as_rule(top.rule.body, top.action, context.literals, parameters))
            agreed += top.agreement(open_states)[0]
            open_states &= top.allowed == 0
    return PolicyRules(rules, agreed / size)


def _proposals(
    rule: TreeRule, action: Term, examples: TreeExamples, best: Bools, weight: float
) -> Iterator[_Proposal]:
    """A rule, and the same with an argument fixed to a constant that the task itself names."""
    owners, size = examples.bindings.states, len(examples.states)
    for fixed in [*_named_arguments(action, examples.language), ()]:
        inside = examples.satisfy(fixed)
        short = shorten(rule, examples.take(inside), best[inside])
        if short.probability > 1 / (1 + weight):
            short = short._replace(body=fixed + short.body)
            covered = examples.satisfy(short.body)
            allowed = np.bincount(owners[covered], minlength=size)
            among_best = np.bincount(owners[covered & best], minlength=size)
            yield _Proposal(short, action, bool(fixed), allowed, among_best)


def _named_arguments(action: Term, language: TreeLanguage) -> list[tuple[Term, ...]]:
    """Tests that an argument is a constant in the head of one of the action's `legal` rules."""
    key = key_of(precondition(action))
    legal = language.background.definition(key) if key in language.background.predicates else None
    tests = {
        (Struct("==", (variable, written)),): None
        for clause in (legal.clauses if isinstance(legal, Unfolded) else ())
        for variable, written in zip(arguments(action), arguments(clause.head), strict=True)
        if not variables(written)
    }
    return list(tests)


def _next_rule(proposals: list[_Proposal], open_states: Bools) -> _Proposal | None:
    """Constants first, then the fewest negations, then the most precise in the open states."""

    def rank(proposal: _Proposal) -> tuple[float, ...]:
        right, applies = proposal.agreement(open_states)
        return proposal.names_constant, -proposal.rule.negations, (right + 1) / (applies + 2)

    useful = [proposal for proposal in proposals if proposal.agreement(open_states)[0] > 0]
    return max(useful, key=rank, default=None)


def _as_rule(
    body: tuple[Term, ...], action: Term, context: tuple[Term, ...], parameters: Sequence[Term]
) -> Rule:
    """Write equalities into the action, and put the tests that concern only the state first."""
    goals = list(body)
    for place in range(len(goals)):
        match goals[place]:
            case Struct("==" | "=", (left, right)):
                old, new = (right, left) if right in variables(action) else (left, right)
                if isinstance(old, Var) and old in variables(action) and old not in parameters:
                    goals[place] = "true"
                    *goals, action = (substitute(term, {old: new}) for term in (*goals, action))
    goals = [goal for goal in goals if goal != "true"]
    used = {*variables(*goals, action), *parameters}
    known = [literal for literal in context if not used.isdisjoint(variables(literal))]
    settled = set(variables(*known))
    state = [*known, *(goal for goal in goals if settled.issuperset(variables(goal)))]
    rest = [goal for goal in goals if goal not in state]
    return Rule((*state, *rest), action, state_tests=len(state))
