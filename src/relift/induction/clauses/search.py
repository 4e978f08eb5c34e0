"""The Aleph-style clause search (Srinivasan 2001), for transfer and for Aleph's own files."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from operator import itemgetter
from typing import Literal

import numpy as np
from pydantic import Field

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError
from relift.induction.clauses.bottoms import Bottoms, Seeded
from relift.induction.clauses.coverage import LITERAL, Bits, Cache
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
from relift.induction.clauses.referee import Referee, Ruling
from relift.induction.clauses.refinement import (
    FINISHED,
    NODE,
    TESTED,
    TO_JUDGE,
    Scratch,
    TrainingSet,
    admit,
    refine,
)
from relift.induction.clauses.rulesets import FoundRule
from relift.induction.clauses.scores import Formula, ScoreName, formula
from relift.induction.thresholds import MAX_THRESHOLDS
from relift.logic.modes import CONSTANT
from relift.settings import Section

CACHE_KEYS = 1 << 17
CACHE_WORDS = 1 << 22
MAX_NODES = 2_000_000
MAX_BYTES = 2 << 30
FEW_NEGATIVES = 16
"""A recursive clause is first tried on so many, which rule out most."""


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

    def __init__(
        self,
        language: Language,
        settings: SearchSettings | None = None,
        referee: Referee | None = None,
    ) -> None:
        self.language = language
        self._referee = referee
        self.on_pause: Callable[[], object] = lambda: None
        """Called now and then during a long search."""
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
            aim = self._aim(labels, weights, self.settings.bins)
            found = self._search(seed, labels, weights, aim, rng, turn)
            rules += found
            if found:
                missed &= ~min(found, key=lambda r: 1 / r.precision + 1 / r.recall).covered
        return rules

    def cover(
        self,
        labels: Bools,
        rng: np.random.Generator,
        weights: Floats | None = None,
        prior: float | None = None,
    ) -> Iterator[tuple[Ints, FoundRule | None]]:
        """Aleph's `induce`: take the best rule for a positive that is left, until none is left.

        Each turn gives the positives that it settles, and the rule that covers them, or None for
        seeds that have no rule. By most scores, a rule must beat its seed alone. Its precision,
        recall and coverage are among the examples that were left.
        """
        labels, weights = self._checked(labels, weights)
        for turn in count():
            left = np.flatnonzero(weights * labels)
            if not len(left) or weights @ labels < self.settings.min_positives:
                break
            seeds = (
                rng.permutation(left)[: self.settings.sample] if self.settings.sample else left[:1]
            )
            aim = self._aim(labels, weights, 0, prior)
            found = [
                (self._tree.values[0, SCORE], rule)
                for seed in seeds.tolist()
                for rule in self._search(seed, labels, weights, aim, rng, turn)
            ]
            best = max(found, key=itemgetter(0))[1] if found else None
            settled = np.flatnonzero(best.covered & labels) if best else seeds
            weights[settled] = 0
            yield settled, best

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
        aim: Aim,
        rng: np.random.Generator,
        turn: int,
    ) -> list[FoundRule]:
        seeded, tree, counted = self.bottoms.of(seed), self._tree, weights > 0
        values = self.language.examples.values
        for column, place in enumerate(self.language.head.values()):
            if place.role == CONSTANT:
                counted &= values[:, column] == values[seed, column]
            elif (variable := seeded.saturation.head[column]) != column:
                counted &= values[:, column] == values[:, variable]
        self._plant(seeded, aim, labels, weights * counted, seed)
        sides = np.array([_bits(counted & labels), _bits(counted & ~labels)])
        is_weighted = (weights[counted] != 1).any()
        root, recursive = max(aim.bins, 1), self.language.recursive_modes
        scratch = Scratch(
            np.zeros(len(seeded.saturation.terms), np.int64),
            np.zeros(sides.shape[1], np.uint64),
            np.zeros((2, MAX_THRESHOLDS + 1)),
            np.array([root, 0, root + 1, 0, 0, 0]),
            np.array([lit.mode in recursive for lit in seeded.literals if recursive], np.bool_),
        )
        strategy = self.settings.strategy
        is_random = strategy == "random" or (strategy == "both" and turn % 2 == 1)
        draws, prover = rng.random(257) if is_random else np.empty(0), self.bottoms.prover(seeded)
        sample = TrainingSet(sides, weights if is_weighted else np.empty(0))
        resume = partial(refine, self._cache, prover, seeded.bottom, sample, aim, tree, scratch)
        while (state := resume(draws)) != FINISHED:
            self.on_pause()
            if state == TO_JUDGE:
                self._review(seeded, aim, scratch, labels, weights)
        self.tested += int(scratch.cursor[TESTED])
        winners = np.flatnonzero(tree.nodes[:root, LENGTH] >= 0)
        return [self._rule(seeded, row, aim.all_positives) for row in winners.tolist()]

    def _review(
        self, seeded: Seeded, aim: Aim, scratch: Scratch, labels: Bools, weights: Floats
    ) -> None:
        """Put the clause at which the search has paused to the referee."""
        tree, node = self._tree, scratch.cursor[NODE]
        literals = tree.steps[node, : tree.nodes[node, LENGTH], LITERAL]
        if self._referee and len(scratch.recursive) and scratch.recursive[literals].any():
            rule = self._rule(seeded, node, aim.all_positives)
            prove = partial(self._referee.proved, rule)
            if not self._count(prove, aim, node, rule.covered, labels, weights):
                return
        if (ruling := self._ruling(seeded, aim, node)) != Ruling.PRUNED:
            admit(self._cache, seeded.bottom, aim, tree, scratch.cursor, ruling == Ruling.ALLOWED)

    def _count(
        self,
        prove: Callable[[Bools], Bools],
        aim: Aim,
        node: int,
        among: Bools,
        labels: Bools,
        weights: Floats,
    ) -> bool:
        """Narrow a recursive node's cover. False as soon as the node is known to be of no use."""
        tree, length = self._tree, int(self._tree.nodes[node, LENGTH])
        is_leaf = length == self.settings.literals
        if is_leaf and tree.nodes[node, BOUND] != aim.complete:
            return False
        covered = prove(among & labels)
        positives = float(weights @ covered)
        hopeless = aim.prunes and score(aim, positives, 0.0, length) < tree.values[0, SCORE]
        if hopeless or not positives or positives < aim.min_positives:
            return False
        untried = among & ~labels
        few = untried & (untried.cumsum() <= aim.noise + FEW_NEGATIVES)
        for negatives in (few, untried & ~few):
            covered |= prove(negatives)
            if is_leaf and weights @ (covered & ~labels) > aim.noise:
                return False
        tree.covers[node] = _bits(covered)
        tree.values[node, :SCORE] = positives, weights @ (covered & ~labels)
        return True

    def _ruling(self, seeded: Seeded, aim: Aim, node: int) -> Ruling:
        """Score a node, and ask any referee about it."""
        values = self._tree.values[node]
        positives, negatives = values[:SCORE].tolist()
        values[SCORE] = score(aim, positives, negatives, int(self._tree.nodes[node, LENGTH]))
        if not self._referee:
            return Ruling.ALLOWED
        rule = self._rule(seeded, node, aim.all_positives)
        ruling, values[SCORE] = self._referee.judge(rule, positives, negatives, values[SCORE])
        return ruling

    def _aim(self, labels: Bools, weights: Floats, bins: int, prior: float | None = None) -> Aim:
        settings = self.settings
        positives, negatives = float(weights @ labels), float(weights @ ~labels)
        return Aim(
            formula(settings.score, positives, negatives, settings.beta, settings.m, prior),
            prunes=not bins and isinstance(settings.score, str),
            breadth_first=settings.strategy == "breadth",
            nodes=settings.nodes,
            bins=bins,
            all_positives=positives,
            min_positives=float(settings.min_positives),
            min_precision=float(settings.min_precision),
            noise=np.inf if settings.noise is None else float(settings.noise),
            complete=(1 << len(self.language.head)) - 1,
            is_refereed=self._referee is not None,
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
            if self._ruling(seeded, aim, root) != Ruling.ALLOWED:
                tree.values[root, SCORE] = -np.inf
            alone, least = score(aim, weights[seed], 0.0, 1), self.settings.min_score
            if self.settings.score == "wracc" or not isinstance(self.settings.score, str):
                alone = float(np.finfo(float).min)  # As in Aleph, any rule will do.
            # A tie goes to the seed, except by precision, where nothing could do better.
            tie = weights[seed] if self.settings.score == "precision" else np.inf
            to_beat = (alone, tie) if least is None or least <= alone else (least, 0)
            tree.values[0, [SCORE, POSITIVES]] = to_beat

    def _rule(self, seeded: Seeded, row: int, all_positives: float) -> FoundRule:
        tree, language = self._tree, self.language
        names, saturation = list(language.head), seeded.saturation
        places = zip(language.head.values(), saturation.head, strict=True)
        head = tuple((saturation.terms if p.role == CONSTANT else names)[v] for p, v in places)
        steps = tree.steps[row, : tree.nodes[row, LENGTH]].tolist()
        body = partial(self.bottoms.body, seeded, steps)
        bits = tree.covers[row].view(np.uint8)
        covered = np.unpackbits(bits, count=language.examples.size, bitorder="little").view(bool)
        positives, negatives = tree.values[row, POSITIVES], tree.values[row, NEGATIVES]
        precision, recall = positives / (positives + negatives or 1), positives / all_positives
        return FoundRule(head, len(steps), body, covered, float(precision), float(recall))


def _bits(flags: Bools) -> Bits:
    packed = np.zeros((len(flags) + 63) // 64 * 8, np.uint8)
    packed[: (len(flags) + 7) // 8] = np.packbits(flags, bitorder="little")
    return packed.view(np.uint64)
