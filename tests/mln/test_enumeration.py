"""Random models, against the definition: a sum over every possible world.

Each formula is made as text and as a Python function at once, so the twin shares no reader.
"""

import random
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from relift import mln

PEOPLE, COLOURS = ["Ann", "Bob", "Cy"], ["Red", "Green", "Blue"]
DOMAINS = {"x": PEOPLE, "y": PEOPLE, "z": PEOPLE, "c": COLOURS}
DECLARATIONS = """
person = {Ann, Bob, Cy}
colour = {Red, Green, Blue}
Tall(person)
Knows(person, person)
Owns(person, colour)
Happy(person)
Wears(person, colour!)
person boss(person)
"""
BOSS = {"Ann": "Bob", "Bob": "Bob", "Cy": "Ann"}
CONNECTIVES = {
    "^": lambda a, b: a and b,
    "v": lambda a, b: a or b,
    "=>": lambda a, b: not a or b,
    "<=>": lambda a, b: a == b,
}


def value(term, env):
    return BOSS[value(term[5:-1], env)] if term.startswith("boss") else env.get(term, term)


def atom(name, *terms):
    def holds(world, env):
        return (name, *(value(term, env) for term in terms)) in world

    return f"{name}({', '.join(terms)})", holds


def formula(rng, query, subject, depth, people=("x", "y", "Ann", "boss(y)")):
    if not depth:
        a, b, colour = rng.choice(people), rng.choice(people), rng.choice(["c", "Red", "Blue"])
        asked = atom("Happy", subject) if query == "Happy" else atom("Wears", subject, colour)
        same = f"{a} = {b}", lambda _, env: value(a, env) == value(b, env)
        evidence = [atom("Tall", a), atom("Knows", a, b), atom("Owns", a, colour), same]
        return rng.choice([asked, asked, *evidence])
    operator = rng.choice([*CONNECTIVES, "!", "EXIST", "FORALL"])
    if operator in ("EXIST", "FORALL"):
        text, inner = formula(rng, query, subject, depth - 1, ("x", "z"))
        gather = any if operator == "EXIST" else all
        return f"({operator} z (Tall(z) v {text}) ^ Knows(x, z))", lambda world, env: gather(
            (("Tall", z) in world or inner(world, env | {"z": z}))
            and ("Knows", env["x"], z) in world
            for z in PEOPLE
        )
    left, holds = formula(rng, query, subject, depth - 1, people)
    if operator == "!":
        return f"!({left})", lambda world, env: not holds(world, env)
    right, other = formula(rng, query, subject, rng.randrange(depth), people)
    join = CONNECTIVES[operator]
    return f"({left} {operator} {right})", lambda w, env: join(holds(w, env), other(w, env))


def problem(seed, folder):
    """Files, the query's possible worlds, and each formula's count in each of them."""
    rng = random.Random(seed)
    query = rng.choice(["Happy", "Wears"])
    possible = [("Tall", p) for p in PEOPLE] + [("Knows", *p) for p in product(PEOPLE, PEOPLE)]
    possible += [("Owns", *pair) for pair in product(PEOPLE, COLOURS)]
    evidence = [fact for fact in possible if rng.random() < 0.5]
    if query == "Happy":
        choices = product(*([None, ("Happy", p)] for p in PEOPLE))
    else:
        choices = product(*([("Wears", p, colour) for colour in COLOURS] for p in PEOPLE))
    worlds = [[fact for fact in choice if fact] for choice in choices]
    formulas = [formula(rng, query, rng.choice(["x", "x", "boss(x)", "Cy"]), 3) for _ in range(4)]
    typed = "(Knows(x, y) v !Knows(x, y) v Owns(x, c))"
    envs = [dict(zip("xyc", values, strict=True)) for values in product(PEOPLE, PEOPLE, COLOURS)]
    counts = [
        [sum(holds(facts, env) for env in envs) for _, holds in formulas]
        for facts in ({*evidence, *world} for world in worlds)
    ]
    weights = [round(rng.uniform(-0.3, 0.3), 3) for _ in formulas]
    lines = [f"{w} {typed} ^ {text}" for w, (text, _) in zip(weights, formulas, strict=True)]
    (folder / "m.mln").write_text(DECLARATIONS + "\n".join(lines))
    bosses = "".join(f"{boss} = boss({person})\n" for person, boss in BOSS.items())
    (folder / "e.db").write_text(bosses + "\n".join(map(text_of, evidence)))
    return query, worlds, np.array(counts), np.array(weights)


def text_of(fact):
    return f"{fact[0]}({','.join(fact[1:])})"


@pytest.mark.parametrize("seed", range(30))
def test_inference_agrees_with_enumeration(seed, tmp_path):
    query, worlds, counts, weights = problem(seed, tmp_path)
    expected = {}
    for world, chance in zip(worlds, softmax(counts @ weights), strict=True):
        for fact in world:
            expected[text_of(fact)] = expected.get(text_of(fact), 0) + chance
    assert mln.infer(tmp_path / "m.mln", tmp_path / "e.db", query) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(40, 46))
def test_formulas_that_differ_in_constants_count_as_each_would_alone(seed, tmp_path):
    query, *_ = problem(seed, tmp_path)
    model, data = tmp_path / "m.mln", tmp_path / "e.db"
    own = model.read_text().removeprefix(DECLARATIONS).splitlines()
    twins = [line.replace("Ann", "Bob").replace("Red", "Green") for line in own]

    def log_odds(lines):
        model.write_text(DECLARATIONS + "\n".join(lines))
        chances = np.array(list(mln.infer(model, data, query).values())).reshape(3, -1)
        return np.log(chances / (1 - chances if query == "Happy" else chances[:, :1]))

    assert log_odds(own + twins) == pytest.approx(log_odds(own) + log_odds(twins), abs=1e-6)


@pytest.mark.parametrize("seed", range(30, 40))
def test_learning_maximises_the_enumerated_likelihood_and_writes_the_same_model(seed, tmp_path):
    query, worlds, counts, mean = problem(seed, tmp_path)
    true = seed % len(worlds)
    (tmp_path / "true.db").write_text("\n".join(map(text_of, worlds[true])))

    def objective(w):
        return logsumexp(counts @ w) - counts[true] @ w + np.sum((w - mean) ** 2) / 8

    files = [tmp_path / "e.db", tmp_path / "true.db"]
    learned = mln.learn(tmp_path / "m.mln", files, query, tmp_path / "out.mln")
    assert learned.objective == pytest.approx(minimize(objective, mean).fun, abs=1e-6)
    found = mln.infer(tmp_path / "out.mln", tmp_path / "e.db", query)
    chances = softmax(counts @ [weight for _, weight in learned.weights])
    expected = sum(p for p, world in zip(chances, worlds, strict=True) if worlds[-1][0] in world)
    assert found[text_of(worlds[-1][0])] == pytest.approx(expected, abs=1e-5)
