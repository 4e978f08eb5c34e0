"""Query atoms that depend on each other, against sums over all worlds and closed forms."""

import random
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax
from typer.testing import CliRunner

from relift import mln
from relift.cli.mln import app
from relift.errors import ReliftError
from relift.mln import collective
from tests.mln.test_enumeration import (
    BOSS,
    COLOURS,
    DECLARATIONS,
    PEOPLE,
    text_of,
    value,
)

QUERY = "Happy,Tall,Wears"
BLOCKS = [[(name, p), None] for name in ("Happy", "Tall") for p in PEOPLE]
BLOCKS += [[("Wears", p, colour) for colour in COLOURS] for p in PEOPLE]
WORLDS = list(product(*BLOCKS))
COLUMNS = {f: np.array([f in world for world in WORLDS]) for b in BLOCKS for f in b if f}
SMOKERS = """Friends(person, person)\nSmokes(person)\nCancer(person)
1.5 Smokes(x) => Cancer(x)
0.4 [Friends(x, y) => (Smokes(x) <=> Smokes(y))]
"""
JOINS = {"^": np.logical_and, "v": np.logical_or, "=>": np.less_equal, "<=>": np.equal}


@pytest.fixture
def files(tmp_path):
    def write(model, evidence=""):
        (tmp_path / "m.mln").write_text(model)
        (tmp_path / "e.db").write_text(evidence)
        return tmp_path / "m.mln", tmp_path / "e.db"

    return write


@pytest.fixture
def sampling(monkeypatch):
    """Nothing is enumerated."""
    monkeypatch.setattr(collective, "EXACT_WORK", 0)
    monkeypatch.setattr(collective, "FEW_WORLDS", 0)


def formula(rng, depth, people):
    """A text, its free variables, and its truth in every world."""
    if not depth:
        a, b = rng.choice(people), rng.choice(people)
        name, *terms = rng.choice(
            [("Happy", a), ("Tall", a), ("Wears", a, rng.choice(["c", "Red"])), ("Knows", a, b)]
        )
        used = {term.removeprefix("boss(")[0] for term in terms} & set("xyzc")

        def holds(known, env):
            fact = (name, *(value(term, env) for term in terms))
            return COLUMNS.get(fact, np.full(len(WORLDS), fact in known))

        return f"{name}({', '.join(terms)})", used, holds
    operator = rng.choice([*JOINS, *JOINS, "!", "EXIST", "FORALL"])
    if operator in ("EXIST", "FORALL"):
        text, used, inner = formula(rng, depth - 1, ("x", "z", "z"))
        gather = np.any if operator == "EXIST" else np.all
        return (
            f"({operator} z {text})",
            used - {"z"},
            lambda known, env: gather([inner(known, env | {"z": z}) for z in PEOPLE], axis=0),
        )
    left, used, one = formula(rng, depth - 1, people)
    if operator == "!":
        return f"!({left})", used, lambda *given: ~one(*given)
    right, more, other = formula(rng, rng.randrange(depth), people)
    join = JOINS[operator]
    return f"({left} {operator} {right})", used | more, lambda *g: join(one(*g), other(*g))


def problem(seed, weights):
    """A model and evidence; each soft formula's count in each world; and the possible worlds."""
    rng = random.Random(seed)
    known = [("Knows", *pair) for pair in product(PEOPLE, PEOPLE) if rng.random() < 0.5]
    lines, counts, chosen, possible = [], [], [], np.ones(len(WORLDS), bool)
    while len(lines) < 6:
        text, used, holds = formula(rng, rng.choice([1, 2, 2, 3]), ("x", "y", "Ann", "boss(y)"))
        values = product(*(COLOURS if name == "c" else PEOPLE for name in sorted(used)))
        truths = np.array([holds(known, dict(zip(sorted(used), v, strict=True))) for v in values])
        if weight := rng.choice(weights):
            chosen.append(round(weight * rng.uniform(-1, 1), 2))
            lines.append(f"{chosen[-1]} [{text}]")
            counts.append(truths.sum(axis=0))
        elif (possible & truths.all(axis=0)).sum() > 1:
            lines.append(f"{text}.")
            possible &= truths.all(axis=0)
    facts = [*map(text_of, known), *(f"{boss} = boss({p})" for p, boss in BOSS.items())]
    texts = DECLARATIONS + "\n".join(lines), "\n".join(facts) + "\n"
    return texts, np.array(counts).T, np.array(chosen), possible


def marginals(counts, weights, possible):
    chances = softmax(np.where(possible, counts @ weights, -np.inf))
    return {text_of(fact): chances @ column for fact, column in COLUMNS.items()}


MIXED = [1, 1, 3, 12, None]
"""The scales of weights: gentle, nearly hard, and hard. Half of the weights are negative."""


@pytest.mark.parametrize("seed", range(25))
def test_small_parts_are_exact(seed, files):
    (model, evidence), counts, weights, possible = problem(seed, MIXED)
    given = list(COLUMNS)[seed % len(COLUMNS)]
    truth = COLUMNS[given][possible][0]
    expected = marginals(counts, weights, possible & (COLUMNS[given] == truth))
    del expected[text_of(given)]
    found = mln.infer(*files(model, evidence + "!" * (not truth) + text_of(given)), QUERY)
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", [1, 4, 7, 9, 17])
def test_sampling_is_within_a_hundredth(seed, files, sampling):
    texts, *rest = problem(seed, MIXED)
    assert mln.infer(*files(*texts), QUERY) == pytest.approx(marginals(*rest), abs=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_learning_maximises_the_pseudo_likelihood(seed, files):
    (model, evidence), counts, mean, possible = problem(seed, [1, 1, 1, None])
    true = random.Random(seed).choice(np.flatnonzero(possible))
    world = WORLDS[true]
    rivals = [
        [WORLDS.index((*world[:n], fact, *world[n + 1 :])) for fact in block]
        for n, block in enumerate(BLOCKS)
    ]

    def objective(weights):
        scores = np.where(possible, counts @ weights, -np.inf)
        loss = sum(logsumexp(scores[some]) - scores[true] for some in rivals)
        return loss + np.sum((weights - mean) ** 2) / 8

    data = evidence + "\n".join(text_of(fact) for fact in world if fact)
    learned, best = mln.learn(*files(model, data), QUERY), minimize(objective, mean)
    assert learned.objective == pytest.approx(best.fun, abs=1e-6)
    assert [weight for _, weight in learned.weights] == pytest.approx(best.x, abs=1e-3)


def test_known_query_atoms_bear_on_their_neighbours(files):
    model = "Keen(person)\nKnows(person,person)\n1 Keen(x) ^ Knows(x,y) => Keen(y)"
    found = mln.infer(*files(model, "Keen(P)\nKnows(P,Q)\n!Keen(R)"), "Keen")
    assert found == pytest.approx({"Keen(Q)": expit(1)})


@pytest.mark.parametrize("tie", ["{}.", "-15 [!({})]"])
def test_a_long_chain_of_equivalences_moves_as_one(files, tie):
    model = "t = {1,...,40}\nUp(t)\n0.02 Up(t)\n" + tie.format("Up(t) <=> Up(t + 1)")
    found = mln.infer(*files(model), "Up")
    assert list(found.values()) == pytest.approx([expit(0.8)] * 40, abs=0.01)


def test_the_same_seed_gives_the_same_samples(files):
    paths = map(str, files(SMOKERS, "".join(f"Friends({n}, {n + 1})\n" for n in range(40))))
    command = ["mln", "infer", *paths, "-q", "Smokes,Cancer", "--samples", "80", "--seed"]
    one, again, other = (CliRunner().invoke(app, [*command, seed]).stdout for seed in "112")
    assert one == again != other
    assert len(other.splitlines()) == 82


@pytest.mark.parametrize(("size", "message"), [(3, "cannot all hold"), (41, "found no world")])
def test_hard_formulas_that_clash_are_located(files, size, message):
    model = f"t = {{1,...,{size}}}\nUp(t)\nUp(t) <=> !Up(t % {size} + 1)."
    with pytest.raises(ReliftError, match=rf"m\.mln:3: .*{message}"):
        mln.infer(*files(model), "Up")
    with pytest.raises(ReliftError, match=r"m\.mln:3: the training data breaks"):
        mln.learn(*files(model, "Up(1)"), "Up")


def test_training_leaves_out_groundings_with_an_unknown_atom(files):
    model, data = "Up(t)\nUp(t) => Up(t + 1)", "Up(1)\nUp(2)\n!Up(3)\nUp(4)\n"
    expected = mln.learn(*files(model, data), "Up").objective
    assert mln.learn(*files(model, data + "?Up(5)"), "Up").objective == pytest.approx(expected)


def test_the_classifier_predicts_from_linked_atoms(files):
    model = "Up(t)\nBig(t)\nLink(t, t)\nBig(x) => Up(x)\nLink(x, y) ^ Up(x) => Up(y)"
    evidence = "Big(1)\nLink(1, 2)\nLink(3, 4)\nBig(5)\nLink(5, 6)"
    classifier = mln.MlnClassifier(*files(model, evidence))
    classifier.fit([f"Up({n})" for n in range(1, 5)], [1, 1, 0, 0])
    big, link = (weight for _, weight in classifier.learned_.weights)
    chances = softmax([link, link, big, big + link])  # Neither, only 6, only 5, and both.
    assert classifier.predict_proba(["Up(6)"])[0, 1] == pytest.approx(chances[1] + chances[3])


def test_too_large_a_network_is_refused_by_name(files):
    with pytest.raises(ReliftError, match=r"m\.mln:6: .*limit of 2,000,000 literals"):
        mln.infer(*files("person = {1,...,700}\n" + SMOKERS), "Smokes,Friends")
