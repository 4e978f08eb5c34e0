"""Procedural Prolog on the compiled engine, against the interpreter."""

import random
from itertools import product

import numpy as np
import pytest

from relift.formats.procedures import CallScope, Procedure
from relift.formats.program import CompiledProgram
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.query import Bindings, Query
from relift.logic.reader import read_clauses, read_term
from relift.logic.symbols import decode, encode_all
from relift.logic.terms import Var, conjuncts

X, Y = Var("X"), Var("Y")
VALUES = list(map(read_term, ["a", "b", "c", "1", "2.5", "[a, b]", "[b]", "f(a, c)"]))
FACTS = """
e(a, b). e(b, c). e(a, c). e(c, 1). e(b, 2.5). e(1, [a, b]). e(c, f(a, c)). e([b], a).
u(b). u(c). u(1).
"""


def compile_for(text, mode, depth=1):
    interpreter = Interpreter(read_clauses(FACTS + text))
    procedure = Procedure.parse(read_term(mode))
    reach = CallScope(["t"], [(value,) for value in VALUES], depth)
    return interpreter, procedure, CompiledProgram(interpreter, [procedure], reach)


def check(text, mode="p(+t, -t)"):
    """Whether the mode was translated. Either way, its answers must be the interpreter's."""
    interpreter, procedure, program = compile_for(text, mode)
    given = Bindings.of(np.zeros(len(VALUES), np.int64), encode_all(VALUES)[:, None])
    query = Query(program.background, [program.goal(0, [X, Y], [True, False])], [X], [Y])
    found = query.solutions(program.states, given)
    for index, value in enumerate(VALUES):
        expected = set(interpreter.answers(procedure.filled([value, Y]), Y))
        assert set(map(decode, found.values[found.examples == index, 0])) == expected, (text, value)
    if not program.tabulated:
        pairs = list(product(VALUES, VALUES))
        given = Bindings.of(np.zeros(len(pairs), np.int64), [encode_all(pair) for pair in pairs])
        query = Query(program.background, [program.goal(0, [X, Y], [True, True])], [X, Y])
        expected = [bool(interpreter.answers(procedure.filled(pair), 0)) for pair in pairs]
        assert query.holds(program.states, given).tolist() == expected, text
    return not program.tabulated


@pytest.mark.parametrize(
    "text",
    [
        "p(X, Y) :- nonvar(Y), float(X), float(Y), X >= Y, !. p(X, X) :- not(var(X)), float(X).",
        "p(X, Y) :- e(X, Y), !. p(_, c).",
        "p(X, Y) :- u(X), !, e(X, Y), !. p(X, X).",
        "p(X, _) :- u(X), !, fail. p(X, X).",
        "p(X, Y) :- member(Y, X).",
        "p([H|_], H). p([V|T], H) :- H \\= V, p(T, H).",
        "p(f(A, _), A). p(f(_, B), B) :- u(B).",
        "p(X, Y) :- ( number(X) -> Y is X + 1 ; e(X, Z), u(Z) -> Y = a ; Y = b ).",
        "p(X, Y) :- \\+ e(Z, X), e(Z, Y).",
        "p(X, Y) :- e(X, Y). p(X, Z) :- e(X, Y), u(Y), Y \\== 1, p(Y, Z).",
        "p(X, Y) :- e(X, Y), forall(e(Y, Z), u(Z)).",
        "p(X, Y) :- var(X), Y = a.",
    ],
)
def test_procedures_that_are_translated(text):
    assert check(text)


@pytest.mark.parametrize(
    "text",
    [
        "p(X, Y) :- findall(Z, e(X, Z), Y).",
        "p(X, g(X)).",
        "p(X, N) :- is_list(X), length(X, N).",
        "p(X, Y) :- e(X, Z), e(Z, Y), !.",
        "p([], 0). p([_|T], N) :- p(T, M), N is M + 1.",
        "p(X, Y) :- number(X), Y is sqrt(X).",
    ],
)
def test_procedures_that_are_tabulated(text):
    assert not check(text)


def random_goal(rng, callees, depth=1):
    a, b = (rng.choice(["X", "Y", "Z", "X", "Y", "Z", "a", "c"]) for _ in range(2))
    goals = [f"e({a}, {b})", f"e({a}, {b})", f"u({a})", f"{a} = {b}", f"{a} \\= {b}"]
    goals += [f"var({a})", f"nonvar({a})", f"number({a})", f"X = [{a}|Z]"]
    goals += [f"{name}({a}, {b})" for name in callees * 3]
    if depth:
        p, q, r = (random_goal(rng, callees, 0) for _ in range(3))
        goals += ["!", "!", f"\\+ {p}", f"({p} ; {q})", f"({p} -> {q} ; {r})", f"({p} -> {q})"]
    return rng.choice(goals)


def test_random_procedures():
    translated = 0
    for seed in range(150):
        rng, clauses = random.Random(seed), []
        for name, callees in (("q", []), ("p", ["q"])):
            for _ in range(rng.randint(1, 3)):
                goals = [random_goal(rng, callees) for _ in range(rng.randint(1, 3))]
                clauses.append(
                    f"{name}(X, Y) :- {', '.join(goals)}, {rng.choice(['u(Y)', 'e(_, Y)'])}."
                )
        translated += check(" ".join(clauses))
    assert translated > 60


def test_a_constant_is_tabulated_for_every_input():
    text = "p(X, Y) :- var(Y), !, Y = X. p(X, Y) :- X @>= Y."
    interpreter, procedure, program = compile_for(text, "p(+t, #t)")
    query = Query(program.named_background(), conjuncts(read_term("p(X, Y)")), (), [X, Y])
    found = {tuple(map(decode, row)) for row in query.solutions(program.states).values}
    pairs = product(VALUES, VALUES)
    assert found == {pair for pair in pairs if interpreter.answers(procedure.filled(pair), 0)}


def test_tabulation_follows_outputs_to_later_calls():
    *_, program = compile_for("p(X, g(X)).", "p(+t, -t)", depth=2)
    body = conjuncts(read_term("p(a, X), p(X, Y)"))
    found = Query(program.named_background(), body, (), [Y]).solutions(program.states)
    assert decode(found.values[0, 0]) == read_term("g(g(a))")
