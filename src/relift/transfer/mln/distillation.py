"""From a source to an MLN: the paper's section "Learning an MLN from a Source Task"."""

import math
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from relift.arrays import Bools, Floats, Ints
from relift.core.cases import Case, cases_of
from relift.core.source import Examples, Source
from relift.core.task import Task
from relift.induction.clauses.search import ClauseSearch, SearchSettings
from relift.knowledge.action_models import AT_LEAST, AT_MOST, ActionModel, Bin, LevelRule, Span
from relift.knowledge.action_rules import ActionRules
from relift.knowledge.mln_policy import MlnPolicy
from relift.knowledge.mln_q import MlnQ
from relift.knowledge.stored_examples import StoredExamples
from relift.knowledge.weighted import WeightedRule
from relift.logic.terms import Clause, Term
from relift.mln.inference import Blocks
from relift.mln.weights import learn_weights
from relift.settings import Section, Settings
from relift.transfer.labels import best_actions, case_search, ruleset, valued_examples
from relift.transfer.mln.bins import bin_dividers

WEIGHT_DIGITS = 2
TOLERANCE = 1e-4
"""Of the weights' objective. More accuracy would be lost when they are rounded."""


class MlnSettings(Section):
    chunk: float = Field(0.5, ge=0, le=1)
    """How far along its training the source is taken."""
    examples: int = Field(1000, ge=1, le=100_000)
    """The most training examples for each action, or for `mln-policy` the most states."""
    bin_width: float = Field(0.1, ge=0.01, le=1)
    """Table 2's epsilon, as a share of the range of the Q-values."""
    bin_rules: Literal["ordered", "separate"] = "ordered"
    """Whether rules say that a value is at least or at most some bin, or that it is in the bin."""
    bin_value: Literal["nearest", "mean"] = "nearest"
    """Whether a bin is worth its most similar example (Table 5), or the mean of them all."""
    prior_std: float = Field(2.0, ge=1e-3, le=1e3)
    """The standard deviation of the Gaussian prior on each weight."""
    least_weight: float = Field(0.5, ge=0)
    """A rule whose weight is nearer to 0 than this is dropped, and the rest are weighted again."""
    optimism: float = Field(1.0, ge=0, le=100)
    """In the target, `mln-q` demonstrates and `mln-only` explores with each action's value raised
    by this many standard deviations over its bins."""
    softness: float = Field(0.03, ge=0, le=100)
    """`mln-q` demonstrates by a softmax, at this share of the spread of a state's values."""


def distill_q(source: Source, settings: Settings, rng: np.random.Generator) -> MlnQ:
    own = settings[MlnSettings]
    examples = valued_examples(source.teacher(own.chunk), own.examples, rng)
    return MlnQ(tuple(action_models(source.task, examples, own, settings[SearchSettings], rng)))


def action_models(
    task: Task, examples: Examples, own: MlnSettings, how: SearchSettings, rng: np.random.Generator
) -> list[ActionModel]:
    """A model of each case that has examples."""
    states, choices, values = examples
    width = own.bin_width * (np.ptp(values) or abs(values[0]) or 1)
    models = []
    for case in cases_of(task, choices):
        search = case_search(task, case, states, choices, how)
        models.append(_action_model(case, search, values[case.select(choices)[0]], width, own, rng))
    return models


def distill_policy(source: Source, settings: Settings, rng: np.random.Generator) -> MlnPolicy:
    """Rules for and against each action, weighted together so that the teacher's choice wins."""
    own, task = settings[MlnSettings], source.task
    states, choices, chosen = best_actions(source.teacher(own.chunk), own.examples, rng)
    clauses = []
    for case in cases_of(task, choices):
        search = case_search(task, case, states, choices, settings[SearchSettings])
        labels = chosen[case.select(choices)[0]]
        found = [*ruleset(search, labels, rng), *ruleset(search, ~labels, rng)]
        bodies = dict.fromkeys([(), *(rule.body for rule in found)])
        clauses += [Clause(case.action, body) for body in bodies]
    holds = ActionRules(task, clauses).table(states, choices)
    weights = _weigh(holds, choices.states, chosen, [clause.body for clause in clauses], own)
    return MlnPolicy(tuple(WeightedRule(weight, clauses[i]) for i, weight in weights.items()))


class _Found(NamedTuple):
    span: Span
    body: tuple[Term, ...]
    covered: Bools


def _action_model(
    case: Case,
    search: ClauseSearch,
    values: Floats,
    width: float,
    own: MlnSettings,
    rng: np.random.Generator,
) -> ActionModel:
    """Bins (Table 2), their rulesets (Table 3), the rules' weights, and the bins' examples."""
    digits = 1 - math.floor(math.log10(width / 2))
    _, bins = np.unique(np.digitize(values, bin_dividers(values, width)), return_inverse=True)
    labels = (np.bincount(bins, values) / np.bincount(bins)).round(digits)[bins] + 0.0
    levels = np.unique(labels)

    found = [_Found(Span(level), (), np.ones(len(values), np.bool_)) for level in levels.tolist()]
    for span in _spans(levels.tolist(), own):
        rules = ruleset(search, span.holds(labels), rng)
        found += [_Found(span, rule.body, rule.covered) for rule in rules if rule.body]
    holds = np.column_stack([np.outer(f.covered, f.span.holds(levels)).ravel() for f in found])
    examples, true = np.arange(len(values)).repeat(len(levels)), labels[:, None] == levels
    weights = _weigh(holds, examples, true.ravel(), [f.body for f in found], own)

    model = ActionModel(case.action, {})
    for level in reversed(levels.tolist()):
        kept = [(weight, found[i]) for i, weight in weights.items() if found[i].span.level == level]
        kept.sort(key=lambda pair: (not pair[1].body, -pair[0]))
        one = Bin([LevelRule(weight, f.span, Clause(case.action, f.body)) for weight, f in kept])
        if len(kept) > 1 and own.bin_value == "nearest":
            inside, clauses = labels == level, [rule.clause for rule in one.rules[:-1]]
            satisfied = np.column_stack([f.covered[inside] for _, f in kept[:-1]])
            one.examples = StoredExamples.merged(clauses, satisfied, values[inside], digits)
        model.bins[level] = one
    return model


def _spans(levels: list[float], own: MlnSettings) -> list[Span]:
    if own.bin_rules == "separate":
        return list(map(Span, levels))
    above = [Span(level, AT_LEAST) for level in levels[1:]]
    return above + [Span(level, AT_MOST) for level in levels[:-1]]


def _weigh(
    holds: Bools, examples: Ints, true: Bools, bodies: list[tuple[Term, ...]], own: MlnSettings
) -> dict[int, float]:
    """The weight of each rule that is kept, as one with no body always is.

    `holds` has a row for each alternative of each example. Its `true` ones share it equally.
    """
    from scipy.sparse import csr_array

    counts, blocks = csr_array(holds).astype(np.float64), Blocks(examples)
    shares = true / np.maximum(blocks.total(true.astype(np.float64)), 1)
    weights = learn_weights(counts, blocks, shares, own.prior_std, tolerance=TOLERANCE).weights
    kept = np.flatnonzero((abs(weights) >= own.least_weight) | [not body for body in bodies])
    refit = learn_weights(counts[:, kept], blocks, shares, own.prior_std, tolerance=TOLERANCE)
    return dict(
        zip(kept.tolist(), (refit.weights.round(WEIGHT_DIGITS) + 0.0).tolist(), strict=True)
    )
