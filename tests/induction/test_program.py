"""Procedural Prolog on the compiled engine, against the interpreter."""

import random
from itertools import product

import numpy as np
import pytest

import relift
from relift.errors import ReliftError
from relift.formats.procedures import CallScope, Procedure
from relift.formats.program import CompiledProgram
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.prolog.values import unboxed
from relift.logic.query import Bindings, Query
from relift.logic.reader import read_clauses, read_term
from relift.logic.symbols import decode, encode_all
from relift.logic.terms import Var, conjuncts, key_of, key_text, make
from relift.logic.writer import clause_text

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
        codes = found.values[found.examples == index, 0]
        assert {unboxed(decode(code)) for code in codes} == expected, (text, value)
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
        "p(X, Y) :- ( integer(X) -> Y is X + 1 ; e(X, Z), u(Z) -> Y = a ; Y = b ).",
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


COLUMNS = ["1 2 3", "0 -7 2", "1.0 2.0 2.5", "0.5 2.5 -1.5", "1 2.0 2.5", "2 2.0 3", "1/4 3/4 2"]
COLUMNS += ["a 1 pi", "f(1) f(2) [2]", "f(1.0) f(2.0) [2.0]", "[1,2] [2.0] []", "[a] a [b|c]"]
COLUMNS += ["9007199254740993 9007199254740992 1", "94906267 94906269 3"]


def random_test(rng, depth=1):
    a, b, c = (rng.choice(["A", "B", "A", "B", "2", "2.0", "0.5"]) for _ in range(3))
    operator = rng.choice(["+", "-", "*", "/", "//", "mod"])
    sums = [a, a, f"{a} {operator} {c}", f"{a} {operator} {c}", f"max({a}, {c})", f"abs(-({a}))"]
    kind = rng.choice(["number", "integer", "float"])
    goals = [f"{rng.choice(sums)} {name} {b}" for name in ("<", "=:=", ">=")]
    goals += [f"{a} {name} {b}" for name in ("=", "\\=", "==")]
    goals += [f"{b} is {rng.choice(sums)}", f"{kind}({a})", f"w(_, {a})", f"memberchk({a}, {b})"]
    goals += [
        f"(C is {rng.choice(sums)}, {rng.choice([f'{kind}(C)', 'w(_, C)', 'C mod 2 =:= 1'])})"
    ]
    goals += [f"(A = f(D), {rng.choice(['w(_, D)', 'D > 1', f'{kind}(D)'])})", f"member({a}, B)"]
    if depth:
        p, q, r = (random_test(rng, 0) for _ in range(3))
        goals += [f"\\+ {p}", f"({p} -> {q} ; {r})", f"{kind}(A), number(B), {p}", f"({p} ; {q})"]
    return rng.choice(goals)


def test_numbers_and_arithmetic_on_every_kind_of_term():
    """The engine gives the interpreter's answers, and an error wherever that raises one."""
    names, translated = ["i", "j", "k"], 0
    for seed in range(1000):
        rng = random.Random(seed)
        columns = [(name, rng.choice(COLUMNS).split()) for name in "vw"]
        facts = [f"{p}({x}, {v})." for p, vs in columns for x, v in zip(names, vs, strict=True)]
        text = f"p(X, Y) :- v(X, A), w(Y, B), {random_test(rng)}. {' '.join(facts)}"
        interpreter, pairs = Interpreter(read_clauses(text)), list(product(names, names))
        procedure, scope = Procedure.parse(read_term("p(+t, +t)")), CallScope("tt", pairs, 1)
        try:
            expected = [bool(interpreter.answers(procedure.filled(pair), 0, 1)) for pair in pairs]
        except ReliftError:
            with pytest.raises(ReliftError):
                CompiledProgram(interpreter, [procedure], scope)
            continue
        program = CompiledProgram(interpreter, [procedure], scope)
        query = Query(program.background, [program.goal(0, [X, Y], [True, True])], [X, Y])
        assert query.holds(program.states, program.examples).tolist() == expected, text
        translated += not program.tabulated
    assert translated > 250


RATIOS = "ratio(a, 1/4). ratio(b, 1/3). ratio(c, 1/5). ratio(d, 3/4). ratio(e, 4/5). "
TWOS = "v(a, 1). v(b, 1). v(c, 2). w(c, 2.0). v(d, 3). w(d, 3). v(e, 3). w(e, 3). "


TWINS = "w(a, 2.0). w(b, 2.0). w(c, 2.0). w(d, 2). w(e, 2). "
JOINED = TWINS + "u(2.0). u(7). "
Q = ["q(+t)"], "q(T)"


@pytest.mark.parametrize(
    ("background", "modes", "body"),
    [
        ("r(a). r(b). s(c). q(X) :- findall(X, r(X);s(X), [_|_]).", *Q),
        (RATIOS + "q(X) :- ratio(X, R), R < 0.5.", *Q),
        (TWOS + "q(X) :- v(X, N), \\+ w(X, N).", *Q),
        ("is_list([]). is_list([_|_]). q(a). q(b). q(c).", *Q),
        (RATIOS + "u(R) :- R < 0.5.", ["ratio(+t, -n)", "u(+n)"], "ratio(T, N), u(N)"),
        (TWINS, ["w(+t, #n)"], "w(T, 2.0)"),
        (TWINS, ["w(+t, 2.0)"], "w(T, 2.0)"),
        (TWINS.replace(" 2", " f(2").replace(").", "))."), ["w(+t, #n)"], "w(T, f(2.0))"),
        (JOINED, ["w(+t, -n)", "u(+n)"], "w(T, N), u(N)"),
        (TWINS, ["w(+t, -n)", "float(+n)"], "w(T, N), float(N)"),
        (
            JOINED + "v(X, N) :- N = 2 ; w(X, M), N is M ** 1.",
            ["v(+t, -n)", "u(+n)"],
            "v(T, N), u(N)",
        ),
        (
            TWINS.replace("2.0", "9007199254740993").replace(" 2)", " 9007199254740992)"),
            ["w(+t, #n)"],
            "w(T, 9007199254740993)",
        ),
    ],
)
def test_rules_cover_what_they_do_in_prolog(tmp_path, caplog, background, modes, body):
    text = f":- modeh(1, p(+t)).\n{background}\n"
    for mode in modes:
        text += f":- modeb(*, {mode}), determination(p/1, {key_text(key_of(read_term(mode)))}).\n"
    for suffix, content in (("b", text), ("f", "p(a). p(b). p(c)."), ("n", "p(d). p(e).")):
        (tmp_path / f"t.{suffix}").write_text(content)
    theory = relift.rules(tmp_path / "t")
    assert list(map(clause_text, theory.clauses)) == [f"p(T) :- {body}."]
    assert theory.training.accuracy == 1 and not caplog.text


def test_a_constant_is_tabulated_for_every_input():
    text = "p(X, Y) :- var(Y), !, Y = X. p(X, Y) :- X @>= Y."
    interpreter, procedure, program = compile_for(text, "p(+t, #t)")
    query = Query(program.named_background(), conjuncts(read_term("p(X, Y)")), (), [X, Y])
    found = {tuple(map(decode, row)) for row in query.solutions(program.states).values}
    pairs = product(VALUES, VALUES)
    assert found == {pair for pair in pairs if interpreter.answers(procedure.filled(pair), 0)}


def test_the_modes_of_a_predicate_agree_under_its_name():
    interpreter = Interpreter(read_clauses("p(X) :- integer(X)."))
    procedures = [Procedure.parse(read_term(mode)) for mode in ("p(+count)", "p(+weight)")]
    scope = CallScope(["count", "weight"], [(1, 2.5), (4, 3.0)], 1, "any")
    program = CompiledProgram(interpreter, procedures, scope)
    for variable, expected in ((X, True), (Y, False)):
        query = Query(program.named_background(), [make("p", variable)], [X, Y])
        assert query.holds(program.states, program.examples).tolist() == [expected] * 2


def test_tabulation_follows_outputs_to_later_calls():
    *_, program = compile_for("p(X, g(X)).", "p(+t, -t)", depth=2)
    body = conjuncts(read_term("p(a, X), p(X, Y)"))
    found = Query(program.named_background(), body, (), [Y]).solutions(program.states)
    assert decode(found.values[0, 0]) == read_term("g(g(a))")


@pytest.mark.parametrize(("last", "test"), [("2.0", "w(A, 2.0)"), ("2", "(w(A, 2) ; w(A, 2.0))")])
def test_a_tree_spells_its_constants_as_the_data_does(tmp_path, last, test):
    facts = f"w(a, 2.0). w(b, 2.0). w(c, {last}). w(d, 3.0). w(e, 3.0). w(f, 4.0). "
    (tmp_path / "t.kb").write_text(facts + "m(a, x). m(b, x). m(c, x). m(d, y). m(e, y). m(f, y).")
    (tmp_path / "t.s").write_text("predict(m(+key, -class)). rmode(w(+K, #)).")
    assert f"{test} ?" in relift.tree(tmp_path / "t").drawing
    classifier = relift.TreeClassifier(str(tmp_path / "t"))
    examples, classes = classifier.examples()
    assert list(classifier.fit(examples, classes).predict(examples)) == list("xxxyyy")
