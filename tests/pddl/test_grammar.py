"""Random sentences of PDDL 3.1's <GD> and <effect>, against their definitions.

Each is made as text and as a Python function at once, so the twin shares no reader.
"""

import random
from itertools import product

import pytest

from relift.logic.terms import make
from relift.tasks.pddl.checker import PlainState
from relift.tasks.pddl.reader import parse_domain, parse_problem
from relift.tasks.pddl.task import PddlTask

ALL = ["k", "a", "b", "c"]
TYPES = {"object": ALL, "wide": ["k", "a"], "narrow": ["a"], "none": []}
TYPES |= {"(either narrow other)": ["a", "b"]}
ARITIES = {"p": 0, "q": 1, "r": 2, "s": 2, "=": 2}
ATOMS = [(name, *args) for name in "pqrs" for args in product(ALL, repeat=ARITIES[name])]


def atom(rng, terms, names):
    name = rng.choice(names)
    args = rng.choices(terms, k=ARITIES[name])
    return f"({name} {' '.join(args)})", lambda env: (name, *(env.get(a, a) for a in args))


def quantified(rng, terms):
    """A list with one variable, which may hide another; the terms inside; and the bindings."""
    name, kind = rng.choice(["?x", "?y", "?z"]), rng.choice(list(TYPES))
    inner = [*terms, name, name]
    return f"({name} - {kind})", inner, lambda env: [env | {name: item} for item in TYPES[kind]]


def condition(rng, terms, depth):
    word = rng.choice(["and", "or", "not", "imply", "exists", "forall", ""]) if depth else ""
    if not word:
        text, fact = atom(rng, terms, "pqqrs=")
        return text, lambda s, env: fact(env)[1] == fact(env)[2] if "=" in text else fact(env) in s
    gather = all if word in ("and", "forall") else any
    if word in ("exists", "forall"):
        head, inner, bindings = quantified(rng, terms)
        text, holds = condition(rng, inner, depth - 1)
        return f"({word} {head} {text})", lambda s, env: gather(holds(s, e) for e in bindings(env))
    size = {"not": 1, "imply": 2}.get(word, rng.randrange(4))
    parts = [condition(rng, terms, depth - 1) for _ in range(size)]
    return f"({word} {' '.join(text for text, _ in parts)})", lambda s, env: gather(
        holds(s, env) != (n == 0 and word in ("not", "imply")) for n, (_, holds) in enumerate(parts)
    )


def effect(rng, terms, depth):
    word = rng.choice(["and", "and", "forall", "when"]) if depth else ""
    if not word:
        (text, fact), adds = atom(rng, terms, "pqr"), rng.random() < 0.5
        return text if adds else f"(not {text})", lambda _, env: [(adds, fact(env))]
    if word == "forall":
        head, inner, bindings = quantified(rng, terms)
        text, does = effect(rng, inner, depth - 1)
        return f"(forall {head} {text})", lambda s, e: [c for b in bindings(e) for c in does(s, b)]
    text, does = effect(rng, terms, depth - 1)
    if word == "when":
        test, holds = condition(rng, terms, 2)
        return f"(when {test} {text})", lambda s, env: does(s, env) if holds(s, env) else []
    more, also = effect(rng, terms, depth - 1)
    return f"(and {text} {more})", lambda s, env: does(s, env) + also(s, env)


@pytest.mark.parametrize("seed", range(60))
def test_conditions_and_effects_mean_what_they_say(seed):
    rng = random.Random(seed)
    (pre, allows), (goal, is_met) = condition(rng, ["?x", "k"], 3), condition(rng, ALL, 3)
    changes, does = effect(rng, ["?x", "k"], 3)
    state = {fact for fact in ATOMS if rng.random() < 0.5}
    domain = parse_domain(f"""(define (domain d) (:types narrow - wide other none)
        (:constants k - wide) (:predicates (p) (q ?a) (r ?a ?b) (s ?a ?b))
        (:action act :parameters (?x) :precondition {pre} :effect {changes}))""")
    init = " ".join(f"({' '.join(fact)})" for fact in state)
    text = f"(define (problem p) (:objects a - narrow b - other c) (:init {init}) (:goal {goal}))"
    problem = parse_problem(text, domain)
    task = PddlTask("t", domain, [problem])
    assert task.at_goal(task.starts)[0] == is_met(state, {})
    legal = list(map(task.codec.decode, task.legal(task.starts).actions))
    for item in ALL:
        action, plain = make("act", item), PlainState(domain, problem)
        assert (action in legal) == (not plain.apply(action)) == allows(state, {"?x": item})
        if action in legal:
            done = does(state, {"?x": item})
            after = state - {f for adds, f in done if not adds} | {f for adds, f in done if adds}
            assert plain.facts & {make(*fact) for fact in ATOMS} == {make(*f) for f in after}
            assert (not plain.unmet_goals()) == is_met(after, {})
            stepped = task.step(task.starts, task.codec.encode([action]), None).states
            assert task.at_goal(stepped)[0] == is_met(after, {})
            found = {*stepped.facts_of(0), *problem.static}
            assert found & {make(*fact) for fact in ATOMS} == {make(*f) for f in after}


def test_an_object_of_either_type_has_both_as_a_subtype_does():
    domain = parse_domain(
        "(define (domain d) (:types a b c - object d - (either a b)) (:action x))"
    )
    text = "(define (problem p) (:objects one - (either a b) other - d) (:goal (and)))"
    objects = parse_problem(text, domain).objects
    assert (objects["a"], objects["b"], objects["c"]) == (("one", "other"), ("one", "other"), ())
