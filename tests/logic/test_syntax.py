import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relift.errors import ReliftError
from relift.logic.operators import INFIX, PREFIX, Operators
from relift.logic.reader import read_clauses, read_file, read_term, stream_clauses
from relift.logic.terms import CONS, Clause, Struct, Var, make, make_list
from relift.logic.writer import clause_text, term_text
from tests.logic.swipl import needs_swipl, run_swipl

ODD = ["a", "A", "_", "a b", "it's", "\\", "\n", "é", "", "{}", "!", ".", "/*", "%", "|", "1", '"']
NAMES = [*ODD, *INFIX, *PREFIX]
LEAVES = [*NAMES, "[]", 0, -1, 42, 2.5, -0.5, 1e22, 1e-7]


def random_term(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(LEAVES)
    args = tuple(random_term(rng, depth - 1) for _ in range(rng.choice([1, 2, 2, 3])))
    return make_list(args) if rng.random() < 0.15 else Struct(rng.choice(NAMES), args)


def spelled_out(term):
    """A text that leans on neither operators nor quotes."""
    if isinstance(term, Struct):
        return f"s({spelled_out(term.name)},[{','.join(map(spelled_out, term.args))}])"
    return f"a({list(map(ord, term))})".replace(" ", "") if isinstance(term, str) else f"n({term})"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 - 2 - 3", make("-", make("-", 1, 2), 3)),
        ("a = -1", make("=", "a", -1)),
        ("a - 1", make("-", "a", 1)),
        ("a-1", make("-", "a", 1)),
        ("- 1", make("-", 1)),
        ("-(1)", make("-", 1)),
        ("\\+ a, b", make(",", make("\\+", "a"), "b")),
        ("[a|T]", make(CONS, "a", Var("T"))),
        ("f(+a, -b, #c)", make("f", make("+", "a"), make("-", "b"), make("#", "c"))),
        ("modeb(*, (+a) = (#a))", make("modeb", "*", make("=", make("+", "a"), make("#", "a")))),
        ("f(0'a, 0x1F, 1.5e3)", make("f", 97, 31, 1500.0)),
        ("'a''b\\n\\x41\\\\u00e9'", "a'b\nAé"),
        ("f(a ; b, c :- d)", make("f", make(";", "a", "b"), make(":-", "c", "d"))),
        ("f(1_000, 0b11, 0o17, 16'ff, '\\101\\')", make("f", 1000, 3, 15, 255, "A")),
        ("a /* b */ % c\n", "a"),
    ],
)
def test_reading(text, expected):
    assert repr(read_term(text)) == repr(expected)


def test_what_is_written_is_read_back():
    rng = random.Random(0)
    for _ in range(3000):
        term = random_term(rng, 3)
        assert repr(read_term(term_text(term))) == repr(term)


@given(st.text(st.characters()))
def test_any_atom_is_read_back(name):
    assert read_clauses(clause_text(Clause(make("f", name))))[0].head == make("f", name)


@needs_swipl
def test_swi_prolog_reads_what_is_written(tmp_path):
    rng = random.Random(1)
    terms = [random_term(rng, 3) for _ in range(1500)]
    terms = [term for term in terms if "'.'" not in term_text(term)]  # Its syntax for dicts.
    program = """
    out(T, n(T)) :- number(T), !.
    out([], a(`[]`)) :- !.
    out(T, a(C)) :- atom(T), !, atom_codes(T, C).
    out(T, s(M, B)) :- T =.. [N|A], out(N, M), maplist(out, A, B).
    main :- forall(t(T), (out(T, O), writeq(O), nl)).
    """
    facts = "".join(clause_text(Clause(make("t", term))) + "\n" for term in terms)
    printed = run_swipl(tmp_path, program + facts).splitlines()
    assert list(map(read_term, printed)) == [read_term(spelled_out(term)) for term in terms]


def test_plain_facts_are_read_as_the_parser_reads_them():
    text = "a(b,1). a(c, -2.50).\n\n% x\na(007,x_Y).\nb(X) :-\n  a(X, 1).\na(1e3).\na(d).%\na(e)."
    text += " a([b, 1,c],d, [2.5], []). a([b, 1,c], [d])."
    slow = read_clauses(text.replace("(", "( "))
    assert repr(read_clauses(text)) == repr(slow)
    assert [clause.where.line for clause in slow] == [1, 1, 4, 5, 7, 8, 9, 9, 9]


def test_declared_operators_hold_for_later_clauses():
    operators = Operators()
    clauses = stream_clauses("a. b likes c.", "f", operators)
    next(clauses)
    operators.declare(700, "xfx", "likes")
    assert next(clauses).head == make("likes", "b", "c")


@pytest.mark.parametrize("encode", [lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t])
def test_files_as_windows_saves_them(tmp_path, encode):
    text = "a(b).\n% c\nd :- e.\n"
    (tmp_path / "f.pl").write_bytes(encode(text).encode())
    assert read_file(tmp_path / "f.pl") == read_clauses(text, str(tmp_path / "f.pl"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a(b).\na(b c).", "f:2:5: syntax error: expected an operator, a comma or )"),
        ("a(b).\na(b)\n", "f:2:5: syntax error: expected an operator or a full stop"),
        ("a('b).", "f:1:3: syntax error: this quotation is not closed"),
        ("a. /* b", "f:1:4: syntax error: this comment is never closed"),
        ("a(1e999).", "f:1:3: syntax error: this number is larger than the limit"),
        ("a(1r3).", "f:1:3: syntax error: 1r3 is neither an integer nor a finite float"),
        ("a(1.0Inf).", "f:1:3: syntax error: 1.0Inf is neither"),
        ("a :- b <= 1.", "f:1:8: syntax error: write =< in place of <="),
        ("a :- b != 1.", "f:1:8: syntax error: write \\= in place of !="),
        ("a(" * 10**6, "nested deeper than the limit"),
        ("- " * 10**5, "nested deeper than the limit"),
        ("a" + "+a" * 10**5, "nested deeper than the limit"),
        (("[" + "a," * 9000 + "a|") * 9, "nested deeper than the limit"),
        ("(" * 70 + "a" + ("+a" * 70 + ")") * 70, "nested deeper than the limit"),
        ("[" + "a," * 10**6, "more items in a row than the limit"),
    ],
    ids=lambda text: text[:12],
)
def test_errors_give_line_and_column(text, message):
    with pytest.raises(ReliftError) as error:
        read_clauses(text, "f")
    assert message in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        "a :- b([" + "c, " * 9000 + "X]), d(X).",
        "a :- \\+ (" + "b, " * 9000 + "c).",
        "a(" * 140 + "b" + ")" * 140 + ".",
        "a :- (" + "b = c -> d ; " * 140 + "e).",
    ],
    ids=["list", "conjunction", "nesting", "branches"],
)
def test_the_largest_terms_can_be_written(text):
    (clause,) = read_clauses(text)
    assert "".join(clause_text(clause).split()) == "".join(text.split())


def test_any_text_gives_clauses_or_a_located_error():
    rng = random.Random(2)
    pieces = [*"()[]{}|,.'\"\\% \n\0é²٣_`", *NAMES, "0'", "0x", "\\x", "1e", "9" * 500, "X", ". "]
    sound = "a(b, 1). f(X, [Y|Z]) :- \\+ g('q', -2.5e3), ( X > 0'a -> {Y} ; Z is 1 - X ). % c\n"
    for _ in range(10_000):
        text = sound if rng.random() < 0.7 else ""
        for _ in range(rng.randint(1, 4)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 3) :]
        try:
            for clause in read_clauses(text):
                read_clauses(clause_text(clause))
        except ReliftError as error:
            assert error.where.line and error.where.column
