"""An MLN that describes a Q-function, by the bin that each action's value falls into."""

import logging
from dataclasses import dataclass
from functools import partial
from typing import Self

from relift.core.cases import anonymous, overlap
from relift.core.policy import Policy, QFunction
from relift.core.task import Task
from relift.errors import Location, ReliftError, located
from relift.knowledge.action_models import ActionModel, Bin, LevelRule, MlnValues, Span
from relift.knowledge.base import Knowledge
from relift.knowledge.stored_examples import StoredExamples, fingerprint
from relift.knowledge.syntax import read_action, read_number, rule_for
from relift.knowledge.weighted import WeightedPolicy
from relift.logic.terms import NIL, Clause, Struct, Term, split_list
from relift.logic.writer import comment, goals_text, term_text

GUIDE = """\
A Markov Logic Network that says how good each action is.

  bins(Action, Levels).     The action's Q-value lies in one of these bins, named by their means.
  Weight : levelOfQvalue(Action, Level) :- Conditions.

A rule that holds multiplies the odds of its bin by exp(Weight); atLeast(Level) and atMost(Level)
include the bins on that side. The action with the highest expected value is taken. A variable that
is not in the action means "for some object". Change, add or delete any rule."""

EXAMPLES_GUIDE = """\
A bin is worth as much as its training example that is most like the present state. These are the
examples: their values, and which rules they satisfied. A rule that you change or add is left out
of that comparison, with a warning. Delete all that follows to value each bin at its mean."""

MAX_BINS = 200


@dataclass(frozen=True, repr=False)
class MlnQ(Knowledge):
    kind = "mln_q"
    models: tuple[ActionModel, ...]
    optimism: float = 0.0
    """How many standard deviations over the bins its policy adds to a value. It is not saved."""

    @classmethod
    def parse(cls, clauses: list[Clause]) -> Self:
        models: list[ActionModel] = []
        for clause in sorted(clauses, key=lambda clause: not _declares_bins(clause)):
            with located(clause.where):
                _read_clause(clause, models)
        if not models:
            raise ReliftError("this file declares no bins(Action, Levels)")
        for where in _edited_rules(models):
            logging.getLogger("relift").warning(
                "%s: this rule is newer than the stored examples, so it weighs on its bin's "
                "probability but not on which example is nearest",
                where,
            )
        return cls(tuple(models))

    def body(self) -> str:
        parts = [comment(GUIDE), *("\n".join(model.lines()) for model in self.models)]
        stored = [
            f"examples({term_text(anonymous(model.action))}, {level},\n{one.examples.text()})."
            for model in self.models
            for level, one in model.bins.items()
            if one.examples
        ]
        return "\n\n".join(
            [*parts, comment(EXAMPLES_GUIDE), "\n".join(stored)] if stored else parts
        )

    def rules(self) -> list[str]:
        return [str(rule) for model in self.models for rule in model.rules]

    def q(self, task: Task) -> QFunction:
        return MlnValues.of(task, self.models)

    def policy(self, task: Task) -> Policy:
        values = MlnValues.of(task, self.models)
        return WeightedPolicy(task, partial(values, optimism=self.optimism), values.fired)


def _declares_bins(clause: Clause) -> bool:
    return isinstance(clause.head, Struct) and clause.head.name == "bins"


def _read_clause(clause: Clause, models: list[ActionModel]) -> None:
    match clause:
        case Clause(Struct("bins", (action, levels)), ()):
            for model in models:
                if overlap(model.action, read_action(action)):
                    raise ReliftError(f"{term_text(model.action)} already has bins")
            models.append(ActionModel(read_action(action), _read_bins(levels), clause.where))
        case Clause(Struct(":", (weight, Struct("levelOfQvalue", (action, level))))):
            about = rule_for(action, clause)
            rule = LevelRule(read_number(weight, "a weight"), _read_span(level), about)
            _find_bin(models, action, rule.span.level).rules.append(rule)
        case Clause(Struct("examples", (action, level, names, examples)), ()):
            found = _find_bin(models, action, read_number(level, "a level"))
            if found.examples:
                raise ReliftError("this bin already has examples")
            found.examples = StoredExamples.read(names, examples)
        case _:
            rule_form = "Weight : levelOfQvalue(Action, Level) :- Conditions"
            raise ReliftError(f"expected {rule_form}, or bins/2 or examples/4")


def _read_span(term: Term) -> Span:
    match term:
        case Struct("atLeast" | "atMost" as side, (level,)):
            return Span(read_number(level, "a level"), side)
        case Struct():
            raise ReliftError(
                f"expected a level, atLeast(Level) or atMost(Level), not {term_text(term)}"
            )
    return Span(read_number(term, "a level"))


def _read_bins(term: Term) -> dict[float, Bin]:
    levels, tail = split_list(term)
    bins = {read_number(level, "a level"): Bin() for level in levels}
    if tail != NIL or not bins or len(bins) < len(levels):
        raise ReliftError("the levels must be a list of different numbers, such as [0.1, 0.6]")
    if len(bins) > MAX_BINS:
        raise ReliftError(f"an action may have at most {MAX_BINS} bins")
    return bins


def _find_bin(models: list[ActionModel], action: Term, level: float) -> Bin:
    found = [model for model in models if overlap(model.action, action)]
    if len(found) != 1:
        known = goals_text([anonymous(model.action) for model in found or models]) or "nothing"
        cause = "matches more than one action's bins" if found else "has no bins; there are some"
        raise ReliftError(f"{term_text(action)} {cause} for {known}")
    if level not in found[0].bins:
        levels = list(found[0].bins)
        raise ReliftError(f"{term_text(action)} has no bin {level}; its levels are {levels}")
    return found[0].bins[level]


def _edited_rules(models: list[ActionModel]) -> list[Location | None]:
    return [
        rule.clause.where
        for model in models
        for one in model.bins.values()
        for rule in one.rules
        if one.examples
        and rule.clause.body
        and fingerprint(rule.clause) not in one.examples.fingerprints
    ]
