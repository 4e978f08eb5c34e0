"""All the clauses of a user's task: the user's own, and those that are inferred."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relift.arrays import Floats
from relift.core.listed import operands
from relift.errors import ReliftError, located
from relift.logic.background import Background
from relift.logic.names import placeholders
from relift.logic.query import Query
from relift.logic.reader import read_clauses, read_file
from relift.logic.relations import Definition, Relation
from relift.logic.states import States
from relift.logic.terms import (
    Clause,
    Key,
    Struct,
    Term,
    declaration,
    directive,
    key_of,
    key_text,
    make,
)
from relift.logic.vocabulary import Vocabulary
from relift.tasks.own.booleans import Twins
from relift.tasks.own.inference import Given, Inference
from relift.tasks.own.sample import StateSample

TYPO = 0.85
"""An unknown predicate whose name is this similar to a known one's is taken for a mistake."""
MAX_DIFFERENCES = 64
"""How many differences may become features. A task with more entries may have one for each."""


class OpenBackground(Background):
    """Random play may show a predicate at one size of a task and miss it at another.

    So knowledge may name a predicate that is not declared. Its facts are read where they occur.
    """

    def definition(self, key: Key) -> Definition:
        if key not in self.predicates and key not in self._definitions:
            names = sorted(name for name, _ in self.predicates)
            if not get_close_matches(key[0], names, cutoff=TYPO):
                logging.getLogger("relift").warning(
                    "The rules use %s, which random play in this task did not show.", key_text(key)
                )
                self._definitions[key] = Relation(key, static=False)
        return super().definition(key)


def read_background(background: str | Path) -> list[Clause]:
    if isinstance(background, Path) or background.endswith(".pl"):
        clauses = read_file(background)
    else:
        clauses = read_clauses(background, "background")
    for clause in clauses:
        with located(clause.where):
            if key_of(clause.head) == ("legal", 1):
                raise ReliftError('the legal actions come from info["action_mask"], not from rules')
    return clauses


class Description(NamedTuple):
    clauses: list[Clause]
    differences: list[Term]
    """The inferred differences that become features."""
    comparisons: frozenset[str]
    twins: frozenset[Key]
    """The predicates that only read another in its other encoding."""


def complete(
    own: Sequence[Clause], states: States, actions: Sequence[Term], given: Given
) -> Description:
    """The user's `own` clauses, with all that can be inferred.

    The predicates that the user's rules define are sampled too, and get modes like the rest.
    """
    columns, progress = states.world.columns, set(map(key_of, given.progress))
    entries = [name for name in columns if key_of(name) not in progress]
    sample = StateSample(actions, entries, states.values)
    sample.add({key: rows for key, rows in states.facts.items() if key not in progress})
    dynamic = [declaration("dynamic", make("/", *key)) for key in sorted(states.facts)]
    rules = [*dynamic, *(clause for clause in own if not _is_mode(clause))]
    twins = Twins.of(
        [*sample.functions, *map(key_of, columns)],
        [*sample.predicates, *sorted(progress.intersection(states.facts))],
        Vocabulary.declare([*rules, *sample.rules], columns).background.predicates,
    )
    waiting = _defined(own)
    while True:
        inferred = Inference(sample, own, given, twins)
        vocabulary = Vocabulary.declare([*rules, *inferred.rules], columns)
        found = {key: _facts(vocabulary.background, key, states) for key in waiting}
        if not (facts := {key: rows for key, rows in found.items() if len(rows)}):
            inferred.check_types()
            clauses = [*dynamic, *inferred.modes, *own, *inferred.rules]
            differences = _as_features(inferred, vocabulary.background, entries)
            return Description(clauses, differences, frozenset(inferred.comparisons), twins.keys)
        sample.add(facts)
        waiting = [key for key in waiting if key not in facts]


def check_rules(own: Sequence[Clause], background: Background) -> None:
    """Compile the user's rules now, so that a mistake does not wait until a learner meets it."""
    for name, arity in _defined(own):
        args = placeholders(arity)
        Query(background, [make(name, *args)], inputs=args)


def _as_features(inferred: Inference, rules: Background, entries: Sequence[Term]) -> list[Term]:
    """The smallest groups of differences that fit, each whole, so that no object is left out."""
    kept: dict[Term, None] = {}
    observed, room = set(entries), max(MAX_DIFFERENCES, len(entries))
    for group in sorted(inferred.differences, key=len):
        pairs = (operands(name, rules) or [name] for name in group)
        if len(kept) + len(group) <= room and all(map(observed.issuperset, pairs)):
            kept |= dict.fromkeys(group)
    return list(kept)


def _defined(own: Sequence[Clause]) -> list[Key]:
    return list(dict.fromkeys(key_of(clause.head) for clause in own if not directive(clause)))


def _is_mode(clause: Clause) -> bool:
    goal = directive(clause)
    return isinstance(goal, Struct) and goal.name in ("mode", "function", "action")


def _facts(background: Background, key: Key, states: States) -> Floats:
    """What some rules derive: nothing if they need inputs, or a comparison not yet inferred."""
    args = placeholders(key[1])
    with suppress(ReliftError):
        found = Query(background, [make(key[0], *args)], outputs=args).solutions(states)
        return np.column_stack([found.states, found.values])
    return np.empty((0, 1 + key[1]))
