import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from relift.induction.thresholds import threshold_between
from relift.induction.trees.candidates import TreeExamples
from relift.induction.trees.extraction import TreeRule, extract_rules, shorten
from relift.induction.trees.language import TreeLanguage
from relift.induction.trees.tilde import TildeSettings, learn_classifier, learn_regressor
from relift.logic.query import Bindings
from relift.logic.reader import read_clauses, read_term
from relift.logic.states import States, World
from relift.logic.symbols import encode_all
from relift.logic.terms import Var, conjuncts, make
from relift.logic.vocabulary import Vocabulary

SCENES = """
:- dynamic shape/2, inside/2, size/2.
:- mode(shape(-thing, #kind)).
:- mode(inside(+thing, -thing)).
:- function(size(+thing)).
"""


def scenes(count, seed, lookahead=1):
    rng = np.random.default_rng(seed)
    facts = []
    for _ in range(count):
        things = [f"t{i}" for i in range(rng.integers(1, 5))]
        facts.append(
            [make("shape", t, str(rng.choice(["round", "square", "flat"]))) for t in things]
            + [make("size", t, int(rng.integers(10))) for t in things]
            + [make("inside", a, b) for a in things for b in things if a < b and rng.random() < 0.5]
        )
    language = TreeLanguage.of(Vocabulary.declare(read_clauses(SCENES)), lookahead)
    return TreeExamples(
        language, {}, States.from_facts(World(), facts), Bindings.of(np.arange(count))
    )


def body(text):
    return conjuncts(read_term(text))


def table_examples(values):
    columns = [make("x", column) for column in range(values.shape[1])]
    vocabulary = Vocabulary.declare(read_clauses(":- function(x(#column))."), columns)
    states = States(World(columns=columns), len(values), values=values)
    return TreeExamples(
        TreeLanguage.of(vocabulary), {}, states, Bindings.of(np.arange(len(values)))
    )


@pytest.mark.parametrize(
    "concept",
    [
        "shape(A, round), inside(A, B), shape(B, square)",
        "shape(A, flat), size(A) < 4",
        r"shape(A, round), \+ (shape(B, flat), size(B) > 5)",
    ],
)
def test_a_relational_concept_is_recovered(concept):
    train, test = scenes(400, 0), scenes(400, 1)
    tree = learn_classifier(train, train.satisfy(body(concept)), TildeSettings())
    predicted = tree.predict(test.states, test.bindings).argmax(axis=1)
    assert np.mean(predicted == test.satisfy(body(concept))) >= 0.99


@pytest.mark.parametrize("seed", range(3))
def test_rules_and_leaves_agree_with_the_tree_on_noise(seed):
    examples = scenes(120, seed, lookahead=0)
    labels = np.random.default_rng(seed).random(120) < 0.5
    tree = learn_classifier(examples, labels, TildeSettings(prune=False))
    leaves = tree.leaf_numbers(examples.states, examples.bindings)
    assert len(tree.leaves) > 10
    assert np.bincount(leaves).tolist() == [leaf.weight for leaf in tree.leaves]
    rules = extract_rules(tree)
    fired = sum(examples.satisfy(rule.body).astype(int) for rule in rules)
    assert (fired == tree.predict(examples.states, examples.bindings).argmax(axis=1)).all()
    assert [rule.negations for rule in rules] == sorted(rule.negations for rule in rules)


def test_rows_that_share_a_state_each_reach_their_own_leaf():
    """An answer is reused for the next row unless the question reads an input that differs."""
    batch, rng = scenes(60, 0, lookahead=0), np.random.default_rng(0)
    things = encode_all(f"t{number}" for number in rng.integers(3, size=600)).reshape(300, 2)
    rows = Bindings.of(np.arange(60).repeat(5), things)
    head = {Var("A"): "thing", Var("B"): "thing"}
    examples = TreeExamples(batch.language, head, batch.states, rows)
    tree = learn_classifier(examples, rng.random(300) < 0.5, TildeSettings(prune=False))
    leaves = tree.leaf_numbers(examples.states, rows)
    assert len(tree.leaves) > 10
    assert np.bincount(leaves).tolist() == [leaf.weight for leaf in tree.leaves]


def test_weighted_numeric_trees_match_scikit_learn():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(300, 4)), rng.random(300) + 0.5
    targets = values[:, 0] * values[:, 1] + rng.normal(size=300) / 4
    examples = table_examples(values)
    settings = TildeSettings(max_depth=4, min_leaf=10, significance=1, prune=False)
    limits = {"max_depth": 4, "min_samples_leaf": 10}

    ours = learn_regressor(examples, targets, settings, weights)
    theirs = DecisionTreeRegressor(**limits).fit(values, targets, weights)
    assert ours.predict(examples.states, examples.bindings)[:, 0] == pytest.approx(
        theirs.predict(values)
    )
    labels = np.digitize(targets, [-0.3, 0.3])
    ours = learn_classifier(examples, labels, settings, weights)
    theirs = DecisionTreeClassifier(criterion="entropy", **limits).fit(values, labels, weights)
    assert ours.predict(examples.states, examples.bindings) == pytest.approx(
        theirs.predict_proba(values)
    )


def test_pruning_removes_what_only_fits_noise():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 2))
    labels = (values[:, 0] > 0) ^ (rng.random(400) < 0.05)
    grown, pruned = (
        learn_classifier(table_examples(values), labels, TildeSettings(prune=prune))
        for prune in (False, True)
    )
    assert len(pruned.leaves) <= 4 < len(grown.leaves)


def test_a_constant_target_or_no_example_gives_one_leaf():
    examples = scenes(50, 0)
    assert len(learn_regressor(examples, np.full(50, 0.1), TildeSettings()).leaves) == 1
    nothing = examples.take(np.zeros(50, bool))
    assert extract_rules(learn_classifier(nothing, np.zeros(0, bool), TildeSettings())) == []


def test_shortening_keeps_only_the_literals_that_matter():
    examples = scenes(300, 0)
    wanted = examples.satisfy(body("shape(A, round), size(A) > 4"))
    rule = TreeRule(body("shape(B, flat), shape(A, round), inside(A, C), size(A) > 4"), 0, 0)
    assert shorten(rule, examples, wanted) == (
        body("shape(A, round), size(A) > 4"),
        1,
        wanted.sum(),
    )


@pytest.mark.parametrize(
    ("below", "above"), [(2, 3), (0.1234, 0.1239), (-np.inf, 1e20), (1, np.nextafter(1, 2))]
)
def test_a_threshold_separates_its_neighbours(below, above):
    assert below <= threshold_between(below, above) < above
