from itertools import combinations

import numpy as np
import pytest

from relift.induction.clauses import search as search_module
from relift.induction.clauses.language import Language
from relift.induction.clauses.rulesets import FoundRule, select_ruleset
from relift.induction.clauses.search import ClauseSearch, SearchSettings
from relift.induction.thresholds import round_thresholds
from relift.logic.query import Bindings, Pack, Query
from relift.logic.reader import read_clauses, read_term
from relift.logic.states import States, World
from relift.logic.symbols import encode_all
from relift.logic.terms import Var, conjuncts, make
from relift.logic.vocabulary import Vocabulary
from relift.logic.writer import goals_text

NODES = ["n1", "n2", "n3", "n4"]
X = Var("X")
DECLARATIONS = """
:- dynamic edge/2, colour/2.
:- subtype(node, thing).
:- mode(node(-node)).
:- mode(edge(+node, -node)).
:- mode(colour(+thing, #colour)).
:- mode(lonely(+node)).
:- function(size(+thing)).
:- function(clock).
node(n1). node(n2). node(n3). node(n4).
lonely(X) :- \\+ edge(X, _), ( colour(X, red) ; size(X) > 5 ).
"""


def graphs(size=300, seed=0):
    rng = np.random.default_rng(seed)
    columns = [*(make("size", node) for node in NODES), "clock"]
    vocabulary = Vocabulary.declare(read_clauses(DECLARATIONS), columns)
    facts = [
        [make("edge", a, b) for a in NODES for b in NODES if rng.random() < 0.3]
        + [make("colour", node, str(rng.choice(["red", "blue"]))) for node in NODES]
        for _ in range(size)
    ]
    world = World(columns=columns)
    bare = States.from_facts(World(), facts)
    states = States(world, size, bare.facts, rng.uniform(0, 10, (size, 5)))
    examples = Bindings.of(np.arange(size), encode_all(rng.choice(NODES, size).tolist())[:, None])
    return Language(vocabulary, states, examples, {X: "node"})


def covered_by(language, bodies):
    return Pack(language.background, bodies, [X]).table(language.states, language.examples)


def labelled(language, text):
    query = Query(language.background, conjuncts(read_term(text)), [X])
    return query.holds(language.states, language.examples)


@pytest.mark.parametrize("strategy", ["breadth", "heuristic", "random"])
@pytest.mark.parametrize("weighted", [False, True])
def test_rules_cover_what_the_engine_says(strategy, weighted):
    language, rng = graphs(), np.random.default_rng(1)
    labels = labelled(language, "edge(X, Y), size(Y) > 6") ^ (rng.random(300) < 0.1)
    weights = rng.choice([0, 0.5, 2], 300) if weighted else np.ones(300)
    search = ClauseSearch(language, SearchSettings(strategy=strategy, depth=3, nodes=2000))
    rules = search.glean(labels, rng, weights)
    assert len(rules) > 20
    for rule, holds in zip(rules, covered_by(language, [r.body for r in rules]).T, strict=True):
        assert (rule.covered == holds & (weights > 0)).all(), goals_text(rule.body)
        assert rule.precision == pytest.approx(weights @ (holds & labels) / (weights @ holds))
        assert rule.recall == pytest.approx(weights @ (holds & labels) / (weights @ labels))


def test_a_planted_rule_with_a_threshold_is_found():
    language = graphs()
    labels = labelled(language, "edge(X, Y), colour(Y, red), size(Y) > 5")
    rules = ClauseSearch(language, SearchSettings(nodes=2000)).glean(
        labels, np.random.default_rng(0)
    )
    (rule,) = select_ruleset(rules, labels)
    assert set(rule.body) == set(conjuncts(read_term("edge(X, N), colour(N, red), size(N) > 5")))


def test_breadth_first_search_finds_the_best_subset_of_the_bottom_clause():
    language, rng = graphs(100), np.random.default_rng(2)
    language.modes = tuple(mode for mode in language.modes if not mode.numeric)
    labels = labelled(language, "edge(X, Y), colour(Y, red)") ^ (rng.random(100) < 0.15)
    settings = SearchSettings(strategy="breadth", score="coverage", literals=2, nodes=10_000)
    search = ClauseSearch(language, settings)
    seeded = search.bottoms.of(int(np.argmax(labels)))
    steps = [(row, 0) for row in range(len(seeded.literals))]
    bodies = [search.bottoms.body(seeded, c) for k in (1, 2) for c in combinations(steps, k)]
    legal = [b for b in bodies if all(goal.name != "lonely" for goal in b) and X in b[0].args[:1]]
    legal = [b for b in legal if b[-1].args[0] in b[0].args]
    gains = np.where(labels, 1, -1)
    assert (
        gains @ next(r for _, r in search.cover(labels, rng) if r).covered
        >= (gains @ covered_by(language, legal)).max()
    )


def test_covering_respects_noise_and_covers_the_positives():
    language = graphs()
    labels = labelled(language, "edge(X, X) ; colour(X, red), lonely(X)")
    settings = SearchSettings(strategy="breadth", score="coverage", noise=0, nodes=3000)
    turns = ClauseSearch(language, settings).cover(labels, np.random.default_rng(0))
    rules = [rule for _, rule in turns if rule]
    assert len(rules) == 2
    assert (covered_by(language, [rule.body for rule in rules]).any(axis=1) == labels).all()


def test_results_depend_on_neither_the_cache_nor_earlier_searches(monkeypatch):
    language = graphs()
    labels = labelled(language, "edge(X, Y), size(Y) < 3")

    def bodies(search):
        return [rule.body for rule in search.glean(labels, np.random.default_rng(3))]

    warm = ClauseSearch(language)
    expected = bodies(warm)
    assert bodies(warm) == expected
    monkeypatch.setattr(search_module, "CACHE_KEYS", 16)
    assert bodies(ClauseSearch(language)) == expected


def test_no_positives_give_no_rules():
    search, rng = ClauseSearch(graphs(10)), np.random.default_rng(0)
    assert (
        search.glean(np.zeros(10, bool), rng) == list(search.cover(np.zeros(10, bool), rng)) == []
    )


def test_table_3_keeps_only_rules_that_raise_the_score():
    labels = np.array([1, 1, 1, 1, 0, 0, 0, 0], bool)

    def rule(name, *covered):
        holds = np.isin(np.arange(8), covered)
        hits = (holds & labels).sum()
        return FoundRule((), 1, lambda: (name,), holds, hits / holds.sum(), hits / 4)

    rules = [rule("wide", *range(8)), rule("a", 0, 1), rule("twin", 0), rule("b", 2, 3, 4)]
    assert [chosen.body for chosen in select_ruleset(rules, labels)] == [("a",), ("b",)]


def test_thresholds_are_short_and_split_differently():
    assert round_thresholds(np.array([0.0, 1, 1, 2, 3])).tolist() == [0, 1, 2]
    values = np.random.default_rng(0).uniform(0, 40, 1000)
    found = round_thresholds(values)
    assert {10, 20, 30} <= set(found.tolist())
    assert len({(values > threshold).sum() for threshold in found}) == len(found) > 40
