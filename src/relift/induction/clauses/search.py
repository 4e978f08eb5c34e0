"""The Aleph-style clause search (Srinivasan 2001), for transfer and for Aleph's own files."""

from functools import partial
from itertools import count
from operator import itemgetter
from typing import Literal

import numpy as np
from pydantic import Field

from relift.arrays import Bools, Floats
from relift.errors import ReliftError
from relift.induction.clauses.bottoms import Bottoms, Seeded
from relift.induction.clauses.coverage import Bits, Cache
from relift.induction.clauses.frontier import (
    BOUND,
    LENGTH,
    NEGATIVES,
    POSITIVES,
    SCORE,
    Aim,
    SearchTree,
    score,
)
from relift.induction.clauses.language import Language
from relift.induction.clauses.refinement import Scratch, TrainingSet, refine
from relift.induction.clauses.rulesets import FoundRule
from relift.induction.clauses.scores import Formula, ScoreName, formula
from relift.induction.thresholds import MAX_THRESHOLDS
from relift.logic.modes import CONSTANT
from relift.settings import Section

CACHE_KEYS = 1 << 17
CACHE_WORDS = 1 << 22
MAX_NODES = 2_000_000
MAX_BYTES = 2 << 30


class SearchSettings(Section):
    """How clauses are searched for."""

    literals: int = Field(4, ge=1, le=60)
    """The most literals in a body."""
    depth: int = Field(2, ge=1, le=100)
    """The layers of literals in a bottom clause. Each may use the variables of those before."""
    nodes: int = Field(600, ge=1, le=MAX_NODES)
    """The most clauses tested for one seed."""
    seeds: int = Field(6, ge=1)
    """How many seeds Gleaner searches from."""
    sample: int = Field(0, ge=0)
    """From how many random seeds covering takes the best rule. 0 is the first positive left."""
    bins: int = Field(20, ge=1, le=1000)
    """How many ranges of recall Gleaner keeps a clause for."""
    strategy: Literal["breadth", "heuristic", "random", "both"] = "both"
    """Refine the shortest clause first, the best, or often a random one. `both` takes turns at the
    last two, seed by seed."""
    score: ScoreName | Formula = "f"
    """What the search maximises."""
    beta: float = Field(1.0, gt=0)
    """How many times as much recall matters as precision, in the score `f`."""
    m: float | None = Field(None, ge=0)
    """The weight of the prior in `mestimate`. By default, the root of the number of examples."""
    min_positives: float = Field(2, ge=0)
    """The fewest positives that a rule may cover."""
    min_precision: float = Field(0, ge=0, le=1)
    """The least precision that a rule may have."""
    min_score: float | None = None
    """The least score that a rule may have in covering."""
    noise: float | None = Field(None, ge=0)
    """The most negatives that a rule may cover."""


class ClauseSearch:
    """Searches on one set of examples. They share all that they prove, whatever their labels.

    `weights` count each example so many times, and 0 leaves it out.
    """

    def __init__(self, language: Language, settings: SearchSettings | None = None) -> None:
        self.language = language
        self.settings = settings = settings or SearchSettings()
        self.tested = 0
        """How many clauses have been tested so far."""
        self.bottoms = Bottoms(language, settings.depth, settings.literals)
        words, rows = (language.examples.size + 63) // 64, settings.nodes + settings.bins + 2
        if 8 * rows * (words + 2 * settings.literals) > MAX_BYTES:
            cause = f"{settings.nodes:,} nodes for {language.examples.size:,} examples"
            raise ReliftError(f"{cause} need more than the limit of {MAX_BYTES >> 30} GiB")
        memory = np.empty(max(CACHE_WORDS, 1000 * words), np.uint64)
        table = np.zeros((CACHE_KEYS, 2), np.uint64)
        self._cache = Cache(table, memory, memory.view(np.uint8), np.zeros(2, np.int64))
        self._tree = SearchTree(
            np.zeros((rows, settings.literals, 2), np.int64),
            np.zeros((rows, 4), np.int64),
            np.zeros((rows, 4)),
            np.zeros((rows, words), np.uint64),
            np.zeros(rows, np.int64),
            np.zeros(2 << settings.nodes.bit_length(), np.uint64),
        )

    def glean(
        self, labels: Bools, rng: np.random.Generator, weights: Floats | None = None
    ) -> list[FoundRule]:
        """Gleaner: from each of several seeds, the best rule at every level of recall.

        A seed is drawn from the positives that the best rules of earlier seeds miss. Two seeds may
        give the same rule.
        """
        labels, weights = self._checked(labels, weights)
        unused, missed = weights * labels, np.ones(len(labels), np.bool_)
        rules: list[FoundRule] = []
        for turn in range(min(self.settings.seeds, int(np.count_nonzero(unused)))):
            chances = unused * missed if unused @ missed else unused
            seed = int(rng.choice(len(labels), p=chances / chances.sum()))
            unused[seed] = 0
            found = self._search(seed, labels, weights, self.settings.bins, rng, turn)
            rules += found
            if found:
                missed &= ~min(found, key=lambda r: 1 / r.precision + 1 / r.recall).covered
        return rules

    def cover(
        self, labels: Bools, rng: np.random.Generator, weights: Floats | None = None
    ) -> list[FoundRule]:
        """Aleph's `induce`: take the best rule for a positive that is left, until none is left.

        A rule must score better than its seed would alone. Its precision and recall are among the
        examples that were left, and so is its coverage.
        """
        labels, weights = self._checked(labels, weights)
        rules: list[FoundRule] = []
        for turn in count():
            left = np.flatnonzero(weights * labels)
            if not len(left) or weights @ labels < self.settings.min_positives:
                break
            seeds = (
                rng.permutation(left)[: self.settings.sample] if self.settings.sample else left[:1]
            )
            found = [
                (self._tree.values[0, SCORE], rule)
                for seed in seeds.tolist()
                for rule in self._search(seed, labels, weights, 0, rng, turn)
            ]
            if found:
                rules.append(max(found, key=itemgetter(0))[1])
            weights[rules[-1].covered & labels if found else seeds] = 0
        return rules

    def _checked(self, labels: Bools, weights: Floats | None) -> tuple[Bools, Floats]:
        size = self.language.examples.size
        weights = np.ones(size) if weights is None else np.array(weights, np.float64)
        if np.shape(labels) != (size,) or weights.shape != (size,) or not (weights >= 0).all():
            raise ValueError(f"expected {size} labels, and as many weights that are not negative")
        return np.asarray(labels, np.bool_), weights

    def _search(
        self,
        seed: int,
        labels: Bools,
        weights: Floats,
        bins: int,
        rng: np.random.Generator,
        turn: int,
    ) -> list[FoundRule]:
        seeded, tree, counted = self.bottoms.of(seed), self._tree, weights > 0
        aim = self._aim(float(weights @ labels), float(weights @ ~labels), bins)
        for column, place in enumerate(self.language.head.values()):
            if place.role == CONSTANT:
                values = self.language.examples.values[:, column]
                counted &= values == values[seed]
        self._plant(seeded, aim, labels, weights * counted, seed)
        sides = np.array([_bits(counted & labels), _bits(counted & ~labels)])
        is_weighted = (weights[counted] != 1).any()
        scratch = Scratch(
            np.zeros(len(seeded.saturation.terms), np.int64),
            np.zeros(sides.shape[1], np.uint64),
            np.zeros((2, MAX_THRESHOLDS + 1)),
        )
        strategy = self.settings.strategy
        is_random = strategy == "random" or (strategy == "both" and turn % 2 == 1)
        self.tested += refine(
            self._cache,
            self.bottoms.prover(seeded),
            seeded.bottom,
            TrainingSet(sides, weights if is_weighted else np.empty(0)),
            aim,
            tree,
            scratch,
            rng.random(257) if is_random else np.empty(0),
        )
        winners = np.flatnonzero(tree.nodes[: max(bins, 1), LENGTH] >= 0)
        return [self._rule(seeded, row, aim.all_positives) for row in winners.tolist()]

    def _aim(self, positives: float, negatives: float, bins: int) -> Aim:
        settings = self.settings
        return Aim(
            formula(settings.score, positives, negatives, settings.beta, settings.m),
            prunes=not bins and isinstance(settings.score, str),
            breadth_first=settings.strategy == "breadth",
            nodes=settings.nodes,
            bins=bins,
            all_positives=positives,
            min_positives=float(settings.min_positives),
            min_precision=float(settings.min_precision),
            noise=np.inf if settings.noise is None else float(settings.noise),
            complete=(1 << len(self.language.head)) - 1,
        )

    def _plant(self, seeded: Seeded, aim: Aim, labels: Bools, weights: Floats, seed: int) -> None:
        """Clear the tree, and put in its root: the clause with no body."""
        tree, root = self._tree, max(aim.bins, 1)
        tree.seen[:] = 0
        tree.nodes[: root + 1], tree.values[: root + 1] = 0, 0
        tree.nodes[:root, LENGTH], tree.nodes[root, BOUND] = -1, seeded.bottom.given
        tree.covers[root] = _bits(weights > 0)
        tree.values[root, :SCORE] = weights @ labels, weights @ ~labels
        if not aim.bins:
            alone, least = score(aim, weights[seed], 0.0, 1), self.settings.min_score
            to_beat = (alone, weights[seed]) if least is None or least <= alone else (least, 0)
            tree.values[0, [SCORE, POSITIVES]] = to_beat

    def _rule(self, seeded: Seeded, row: int, all_positives: float) -> FoundRule:
        tree, language = self._tree, self.language
        terms = zip(language.head.items(), seeded.saturation.terms, strict=False)
        head = tuple(term if place.role == CONSTANT else name for (name, place), term in terms)
        steps = tree.steps[row, : tree.nodes[row, LENGTH]].tolist()
        body = partial(self.bottoms.body, seeded, steps)
        bits = tree.covers[row].view(np.uint8)
        covered = np.unpackbits(bits, count=language.examples.size, bitorder="little").view(bool)
        positives, negatives = tree.values[row, POSITIVES], tree.values[row, NEGATIVES]
        precision, recall = positives / (positives + negatives), positives / all_positives
        return FoundRule(head, len(steps), body, covered, float(precision), float(recall))


def _bits(flags: Bools) -> Bits:
    packed = np.zeros((len(flags) + 63) // 64 * 8, np.uint8)
    packed[: (len(flags) + 7) // 8] = np.packbits(flags, bitorder="little")
    return packed.view(np.uint64)
