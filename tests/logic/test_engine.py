"""The compiled engine against the interpreter, on random programs and states."""

import random
import re
from itertools import product

import numpy as np
import pytest

from relift.logic.prolog.interpreter import Interpreter
from relift.logic.query import Bindings, Pack, Query
from relift.logic.reader import read_clauses, read_term
from relift.logic.states import States, World
from relift.logic.symbols import decode, encode_all
from relift.logic.terms import Clause, Struct, Var, conjunction, conjuncts, key_of, make
from relift.logic.vocabulary import Vocabulary

OBJECTS = ["a", "b", "c", "d"]
COLUMNS = [make("size", name) for name in OBJECTS]
DECLARED = ":- dynamic red/1, on/2, cost/2. :- static road/2, via/3."
CHANGING, STATIC = (
    {"red": "o", "on": "oo", "cost": "on"},
    {"road": "oo", "via": "ooo"},
)
GIVEN = [(name, len(kinds)) for name, kinds in (CHANGING | STATIC).items()] + [("size", 2)]


class Scenes:
    """Six states of three problems, and each one's facts for the interpreter."""

    def __init__(self, rng):
        def draw(signatures):
            facts = [
                make(name, *args)
                for name, kinds in signatures.items()
                for args in product(*(OBJECTS if kind == "o" else range(4) for kind in kinds))
                if rng.random() < 0.7 / len(kinds)
            ]
            return rng.sample(facts, len(facts))

        static, changing = [draw(STATIC) for _ in range(3)], [draw(CHANGING) for _ in range(6)]
        problems = np.array([rng.randrange(3) for _ in changing])
        values = np.array([[rng.choice([0, 1, 2, 3, np.nan]) for _ in OBJECTS] for _ in changing])
        facts = States.from_facts(World(), changing).facts
        self.states = States(World(static, COLUMNS), 6, facts, values, problems)
        self.facts = [
            [*own, *static[problem]]
            + [make("size", o, int(v)) for o, v in zip(OBJECTS, row, strict=True) if v == v]
            for own, problem, row in zip(changing, problems, values, strict=True)
        ]


class Writer:
    """Random bodies that Prolog can run from left to right. Object variables start with O."""

    def __init__(self, rng, callable_):
        self.rng, self.callable, self.made = rng, callable_, 0

    def fresh(self, kind):
        self.made += 1
        return f"{kind.upper()}{self.made}"

    def known(self, kind, bound):
        options = [name for name in bound if name[0] == kind.upper()]
        if options and self.rng.random() < 0.85:
            return self.rng.choice(options)
        return self.rng.choice(OBJECTS) if kind == "o" else str(self.rng.randrange(4))

    def number(self, bound):
        x, y = self.known("n", bound), self.known("n", bound)
        forms = [x, x, f"{x} + {y}", f"{x} - {y}", f"({x} - 2) // 2", f"({x} - 2) mod 3"]
        return self.rng.choice([*forms, f"max({x}, {y})", f"abs({x} - 2)", f"{x} * -({y})"])

    def call(self, bound):
        """A capital in a signature marks a place that must be bound."""
        name, kinds = self.rng.choice(self.callable)
        args, before = [], list(bound)
        for kind in kinds:
            if kind.islower() and self.rng.random() < 0.5:
                bound.append(self.fresh(kind))
                args.append(bound[-1])
            else:
                args.append(self.known(kind.lower(), bound if kind.islower() else before))
        return f"{name}({', '.join(args)})"

    def body(self, bound, depth):
        return ", ".join(self.goal(bound, depth) for _ in range(self.rng.randint(1, 1 + depth)))

    def branch(self, bound, depth, result):
        inner = list(bound)
        return f"{self.body(inner, depth)}, {result} = {self.known('o', inner)}"

    def goal(self, bound, depth):
        rng, inner = self.rng, list(bound)
        compare = rng.choice(["<", ">", "=<", ">=", "=:=", "=\\="])
        match rng.randrange(15 if depth else 9):
            case 0:
                test = rng.choice(["==", "\\==", "\\=", "="])
                return f"{self.known('o', bound)} {test} {self.known('o', bound)}"
            case 1:
                return f"{self.number(bound)} {compare} {self.number(bound)}"
            case 2:
                bound.append(self.fresh("n"))
                return f"{bound[-1]} is {self.number(inner)}"
            case 3:
                return f"size({self.known('o', bound)}) {compare} {self.known('n', bound)}"
            case 9:
                return f"\\+ ({self.body(inner, depth - 1)})"
            case 10:
                result = self.fresh("o")
                branches = [self.branch(bound, depth - 1, result) for _ in range(rng.randint(2, 3))]
                bound.append(result)
                return f"({' ; '.join(branches)})"
            case 11:
                result, condition = self.fresh("o"), self.body(inner, depth - 1)
                then, otherwise = (self.branch(bound, depth - 1, result) for _ in range(2))
                bound.append(result)
                return f"({condition} -> {then} ; {otherwise})"
            case 12:
                self.callable, callable_ = list((CHANGING | STATIC).items()), self.callable
                goal = f"{self.call(inner)}, {self.goal(inner, 0)}"
                self.callable, number = callable_, self.number(inner)
                kind = rng.choice(
                    ["count", *(f"{name}({number})" for name in ("sum", "min", "max"))]
                )
                bound.append(self.fresh("n"))
                return f"aggregate_all({kind}, ({goal}), {bound[-1]})"
            case 13:
                return f"forall({self.call(inner)}, ({self.body(inner, depth - 1)}))"
        return self.call(bound)


def relational(text):
    """The same goals, with each function as a relation."""
    names = (f"S{number}" for number in range(10**6))
    pattern = r"size\((\w+)\) (\S+) (\w+)"
    return re.sub(pattern, lambda m: f"size({m[1]}, {(v := next(names))}), {v} {m[2]} {m[3]}", text)


def random_program(rng):
    callable_, rules = [*CHANGING.items(), *STATIC.items(), ("size", "on")], []
    for name in ("p", "q", "r"):
        writer, takes_input = Writer(rng, list(callable_)), rng.random() < 0.4
        for _ in range(rng.randint(1, 2)):
            bound = [writer.fresh("o")] if takes_input else []
            body = writer.body(bound, 2)
            first = bound[0] if takes_input else writer.known("o", bound)
            rules.append(f"{name}({first}, {writer.known('o', bound)}) :- {body}.")
        callable_ += [(name, "Oo" if takes_input else "oo")] * 2
    return "\n".join(rules), Writer(rng, callable_)


def compiled_answers(background, body, outputs, states, inputs, **how):
    goals = conjuncts(read_term(body))
    query = Query(background, goals, [Var("O0")], list(map(Var, outputs)), **how)
    found = query.solutions(states, Bindings.of(np.arange(6), encode_all(inputs)[:, None]))
    return [{tuple(map(decode, row)) for row in found.values[found.states == s]} for s in range(6)]


@pytest.mark.parametrize("block", range(4))
def test_random_queries(block):
    satisfied = 0
    for seed in range(40 * block, 40 * block + 40):
        rng = random.Random(seed)
        scenes, (rules, writer) = Scenes(rng), random_program(rng)
        background = Vocabulary.declare(read_clauses(DECLARED + "\n" + rules), COLUMNS).background
        program = read_clauses(relational(rules))
        references = [Interpreter([*map(Clause, f), *program], GIVEN) for f in scenes.facts]
        inputs, bodies, truths = rng.choices(OBJECTS, k=6), [], []
        for _ in range(3):
            body = writer.body(bound := ["O0"], 2)
            outputs = rng.sample(bound, rng.randint(1, len(bound)))
            result = Struct("row", tuple(map(Var, outputs)))
            goals = [read_term(f"O0 = {given}, {relational(body)}") for given in inputs]
            pairs = zip(references, goals, strict=True)
            expected = [{row.args for row in r.answers(goal, result)} for r, goal in pairs]
            found = compiled_answers(background, body, outputs, scenes.states, inputs)
            assert found == expected, f"{rules}\n?- {body}. % {outputs}"
            bodies.append(conjuncts(read_term(body)))
            truths.append(list(map(bool, expected)))
        given = Bindings.of(np.arange(6), encode_all(inputs)[:, None])
        assert (
            Pack(background, bodies, [Var("O0")]).table(scenes.states, given).T.tolist() == truths
        )
        satisfied += np.sum(truths)
    assert 150 < satisfied < 600


RECURSIVE = [
    "t(X, Y) :- on(X, Y). t(X, Z) :- t(X, Y), on(Y, Z).",
    "t(X, Y) :- road(X, Y). t(X, Z) :- t(X, Y), t(Y, Z).",
    "t(a, a). t(X, Z) :- (road(X, Y), t(Y, Z) ; t(Z, X) ; on(X, Z)), \\+ red(X).",
    "t(X, X) :- red(X). t(X, Z) :- u(X, Y, _), road(Y, Z). u(X, Z, W) :- t(X, Y), via(Y, Z, W).",
    "t(X, 0) :- red(X). t(X, N) :- t(Y, M), on(Y, X), M < 4, N is M + 1.",
    ":- table t(_, min). t(X, 0) :- red(X). t(X, N) :- t(Y, M), on(Y, X), cost(X, C), N is M + C.",
    ":- table t(_, max). t(X, C) :- cost(X, C). t(X, N) :- t(Y, M), on(Y, X), N is M - 1.",
]


def least_model(facts, text):
    """Apply the rules to the facts, with the interpreter, until nothing changes."""
    rules = [clause for clause in read_clauses(text) if key_of(clause.head)[0] != ":-"]
    best = min if "min" in text else max if "max" in text else None
    derived, previous = set(), None
    while derived != previous:
        known = Interpreter(map(Clause, [*facts, *derived]), [*GIVEN, ("t", 2), ("u", 3)])
        found = {f for r in rules for f in known.answers(conjunction(r.body), r.head)}
        if best:
            found = {best(g for g in found if g.args[0] == f.args[0]) for f in found}
        previous, derived = derived, found
    return {fact.args for fact in derived if fact.name == "t"}


@pytest.mark.parametrize("text", RECURSIVE)
def test_recursion_reaches_the_least_model(text):
    background = Vocabulary.declare(read_clauses(f"{DECLARED} {text}"), COLUMNS).background
    for seed in range(5):
        scenes = Scenes(random.Random(seed))
        models = [least_model(facts, text) for facts in scenes.facts]
        ask = (scenes.states, ["b"] * 6)
        assert compiled_answers(background, "t(X, Y)", "XY", *ask) == models
        about_b = [{row[1:] for row in model if row[0] == "b"} for model in models]
        assert compiled_answers(background, "t(O0, Y)", "Y", *ask) == about_b


@pytest.mark.parametrize("text", [*RECURSIVE, "t(X, Y) :- on(X, Y). t(X, Z) :- on(X, Y), t(Y, Z)."])
@pytest.mark.parametrize(
    "body",
    [
        "t(O0, Y)",
        "t(Y, O0)",
        "X = O0, t(X, Y), \\+ t(Y, X)",
        "on(Y, _), (t(O0, a) ; t(b, Y)), t(Y, _)",
        "aggregate_all(count, t(_, O0), Y)",
    ],
)
def test_deriving_on_demand_gives_the_answers_of_deriving_whole(text, body):
    background = Vocabulary.declare(read_clauses(f"{DECLARED} {text}"), COLUMNS).background
    for seed in range(4):
        ask = background, body, "Y", Scenes(random.Random(seed)).states, [*OBJECTS, "a", "b"]
        assert compiled_answers(*ask, on_demand=True) == compiled_answers(*ask)


def test_a_closure_too_large_to_derive_whole_is_answered_on_demand():
    rules = ":- dynamic on/2. t(X, Y) :- on(X, Y). t(X, Z) :- on(X, Y), t(Y, Z)."
    background = Vocabulary.declare(read_clauses(rules)).background
    chain = States.from_facts(World(), [[make("on", n + 1, n) for n in range(10_000)]])
    query = Query(background, [read_term("t(X, 10)")], outputs=[Var("X")], on_demand=True)
    assert query.solutions(chain).values.ravel().tolist() == list(range(11, 10_001))


def test_summaries_count_and_bound_the_solutions():
    scenes = Scenes(random.Random(0))
    background = Vocabulary.declare(read_clauses(DECLARED), COLUMNS).background
    goal, outputs = read_term("road(X, Y), cost(Y, N)"), list(map(Var, "NXY"))
    summary = Pack(background, [conjuncts(goal)], outputs=[outputs]).summary(scenes.states)
    costs = [Interpreter(map(Clause, f), GIVEN).answers(goal, Var("N")) for f in scenes.facts]
    expected = [(len(c), min(c, default=np.inf), max(c, default=-np.inf)) for c in costs]
    assert np.hstack(summary).tolist() == list(map(list, expected))


def test_taking_and_joining_states_keeps_their_answers():
    states, order = Scenes(random.Random(1)).states, [5, 0, 0, 3, 2, 5]
    background = Vocabulary.declare(read_clauses(DECLARED), COLUMNS).background
    joined = States.concatenate([states.take(order[:2]), states.take([]), states.take(order[2:])])
    ask = background, "on(X, Y), road(Y, Z), size(Z, N)", "XN"
    whole = compiled_answers(*ask, states, ["a"] * 6)
    assert compiled_answers(*ask, joined, ["a"] * 6) == [whole[state] for state in order]
