import pytest

from relift.errors import ReliftError
from relift.logic.prolog import interpreter, unification
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.reader import read_clauses, read_term
from relift.logic.terms import Var, make_list
from relift.logic.writer import term_text
from tests.logic.swipl import needs_swipl, run_swipl

PROGRAM = """
p(1). p(2). p(3).
age(ann, 7). age(bob, 9). age(cy, 7).
any(a, 1). any(_, 2). any(b, 3). any(f(_), 4). any(1, 5). any(1.0, 6).
first(X) :- p(X), !.
first(none).
sign(X, S) :- ( X > 0 -> S = plus ; X < 0 -> S = minus ; S = zero ).
local(X) :- ( p(X), X > 1, ! ; X = 9 ).
local(8).
opaque(X) :- call((p(X), !)) ; X = 9.
inner(X) :- ( p(X), ! -> true ; true ).
inner(7).
gteq(X, X) :- number(X).
gteq(X, Y) :- number(X), number(Y), X > Y.
"""
CASES = {
    "p(X)": "[1, 2, 3]",
    "first(X)": "[1]",
    "local(X)": "[2]",
    "opaque(X)": "[1, 9]",
    "inner(X)": "[1, 7]",
    "member(Y, [4, -4, 0]), sign(Y, X)": "[plus, minus, zero]",
    "p(X), \\+ age(_, X), X \\= 2": "[1, 3]",
    "any(b, X) ; any(f(z), X) ; any(1, X) ; any(q, X)": "[2, 3, 2, 4, 2, 5, 2]",
    "gteq(2.5, X)": "[2.5]",
    "append(X, _, [a, b])": "[[], [a], [a, b]]",
    "findall(Y-L, (p(Y), findall(Z, (p(Z), Z < Y), L)), X)": "[[1 - [], 2 - [1], 3 - [1, 2]]]",
    "setof(N, age(N, _), X)": "[[ann, cy], [bob]]",
    "setof(A, N^age(N, A), X)": "[[7, 9]]",
    "bagof(Y, (p(Y), Y > 5), X)": "[]",
    "aggregate_all(sum(A), age(_, A), X) ; aggregate_all(count, fail, X)": "[23, 0]",
    "member(E, [7/2, 6/2, -7//2, -7 mod 2, 2**3, 2**0.5 * 0, round(-2.5)]), X is E": (
        "[3.5, 3, -3, 1, 8, 0.0, -3]"
    ),
    "msort([b, 2, f(a), 1.0, a, 1, 2], X) ; sort([c, a, c], X)": (
        "[[1.0, 1, 2, 2, a, b, f(a)], [a, c]]"
    ),
    "name(d12, [_|C]), name(X, C)": "[12]",
    "T =.. [f, a, b], (arg(2, T, X) ; functor(T, _, X))": "[b, 2]",
    "length(L, 2), maplist(=(z), L), reverse([a|L], X)": "[[z, z, a]]",
    "between(1, 5, X), forall(p(Y), X >= Y)": "[3, 4, 5]",
    "atom_concat(X, b, ab) ; flatten([a, [b, [c]]], X)": "[a, [a, b, c]]",
    "subtract([a, b, c], [b], X) ; nth1(X, [a, b, a], a)": "[[a, c], 1, 3]",
    "member(X, [1, 1.0, a, [], f(_)]), (integer(X) ; atom(X))": "[1, a]",
    "numlist(1, 5000, L), append(L, [0], M), sum_list(M, X)": "[12502500]",
}


def answers(query, program=PROGRAM):
    return Interpreter(read_clauses(program, "a.pl")).answers(read_term(query), Var("X"))


@pytest.mark.parametrize("query", CASES)
def test_answers(query):
    assert term_text(make_list(answers(query))) == CASES[query]


@needs_swipl
def test_swi_prolog_gives_the_same_answers(tmp_path):
    checks = [f"findall(X, ({query}), R), writeq(R), nl, fail" for query in CASES]
    printed = run_swipl(tmp_path, PROGRAM + "".join(f"main :- {c}.\n" for c in checks) + "main.")
    assert [term_text(read_term(line)) for line in printed.splitlines()] == list(CASES.values())


def test_a_program_may_replace_a_library_predicate():
    assert answers("member(X, club)", "member(ann, club).") == ["ann"]


def test_the_library_does_not_call_a_programs_replacements():
    program = "member(ann, club). append(_, _, none). is_list(none). select(_, _, _)."
    query = "memberchk(b, [a, b]), permutation([2, 1], L), setof(Y, nth0(0, L, Y), X)"
    assert answers(query, program) == [make_list([2]), make_list([1])]


def test_clauses_for_an_iso_built_in_are_left_out(caplog):
    assert answers("length([a], X)", "length(_, none).") == [1]
    assert "a.pl:1: length/2 is built in" in caplog.text


@pytest.mark.parametrize("clause", ["a = b.", "p(X) => q(X).", "lists:p(a).", "a, b."])
def test_clauses_that_are_refused(clause):
    with pytest.raises(ReliftError, match="cannot be redefined"):
        answers("true", clause)


def test_a_loop_is_stopped_and_named(monkeypatch):
    monkeypatch.setattr(interpreter, "MAX_STEPS", 5000)
    with pytest.raises(ReliftError, match=r"a\.pl:2: in loop/1, the limit of 5,000 steps"):
        answers("go(X)", "go(X) :- loop(X).\nloop(X) :- loop(s(X)).")


@pytest.mark.parametrize("query", ["nat(X)", "findall(N, nat(N), X)"])
def test_work_on_growing_terms_counts_towards_the_limit(monkeypatch, query):
    monkeypatch.setattr(interpreter, "MAX_STEPS", 50_000)
    with pytest.raises(ReliftError, match="in nat/1, the limit"):
        answers(query, "nat(0). nat(s(X)) :- nat(X).")


@pytest.mark.parametrize(
    "query",
    [
        "doubled(40, 1, E), X is E",
        "doubled(40, 1, E), copy_term(E, _)",
        "doubled(40, 1, X)",
        "longer(a)",
        "between(1, 200, _), row(Y, Y)",
    ],
)
def test_one_step_cannot_hide_much_work(monkeypatch, query):
    monkeypatch.setattr(interpreter, "MAX_STEPS", 20_000)
    monkeypatch.setattr(unification, "MAX_SIZE", 5000)
    program = """
    doubled(0, E, E) :- !.
    doubled(N, A, E) :- M is N - 1, doubled(M, A + A, E).
    longer(A) :- atom_concat(A, A, B), longer(B).
    """
    with pytest.raises(ReliftError, match=r"too large|the limit of"):
        answers(query, program + "row(a, b). " * 500)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("shell(ls)", "shell/1 is not defined"),
        ("open(f, write, _)", "open/3 is not defined"),
        ("assertz(a)", "assertz/1 is not defined"),
        ("X is Y + 1", "variable that has no value"),
        ("X is 1 / 0", "1 / 0 has no value"),
        ("X is 9 ** 9 ** 9", "syntax error"),
        ("X is 9 ^ 9 ^ 9", "has no value"),
        ("X > a", "no value"),
        ("X", "a goal is a variable"),
        ("call(3)", "not a goal"),
        ("sort(a, X)", "cannot run sort"),
        ("length(a, X)", r"cannot run length\(a"),
        ("aggregate_all(max(Y, Y), Y = 1, X)", "cannot run aggregate_all"),
        ("catch(assertz(a), _, fail)", "assertz/1 is not defined"),
        ("catch(X is cot(1), _, fail)", "cot/1 is not a supported function"),
        ("dif(Y, a), findall(Y, true, X)", "findall/3 cannot copy a variable that dif/2"),
        ("throw(oops)", "nothing catches oops"),
        ("X = f(X, a)", "cyclic"),
    ],
)
def test_an_error_is_located(body, cause):
    with pytest.raises(ReliftError, match=cause) as error:
        answers("go(X)", f"\ngo(X) :- {body}.")
    assert error.value.where.line == 2
