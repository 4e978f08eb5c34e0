import pytest

from relift.errors import ReliftError
from relift.logic import compiler, query, tables
from relift.logic.query import Query
from relift.logic.reader import read_clauses, read_term
from relift.logic.states import States, World
from relift.logic.terms import conjuncts, variables
from relift.logic.vocabulary import Vocabulary

DIGITS = " ".join(f"d({digit})." for digit in range(10))
CHAIN = " ".join(f"p{n}(X) :- p{n + 1}(X)." for n in range(80))
DOUBLING = " ".join(f"p{n}(X) :- p{n + 1}(X), p{n + 1}(X)." for n in range(30))


def solve(text, goal="true"):
    background = Vocabulary.declare(read_clauses("\n" + text, "v.pl")).background
    term = read_term(goal)
    return Query(background, conjuncts(term), (), variables(term)).solutions(States(World(), 1))


@pytest.mark.parametrize(
    ("text", "goal", "cause"),
    [
        (":- dinamic(on/2).", "true", "the declarations are dynamic"),
        (":- dynamic on.", "true", "expected name/arity"),
        (":- dynamic on/2. :- mode(onn(+a, -a)).", "true", "did you mean on/2"),
        (":- dynamic on/2. :- mode(on(+a, X)).", "true", "not \\+type"),
        (":- action(go(+a)).", "true", "no legal/1 rule"),
        ("3 :- true.", "p", "found the number 3"),
        ("X = X.", "p", "cannot be redefined"),
        ("p :- q.", "p", "no predicate q/0"),
        ("p :- X.", "p", "found the variable X"),
        ("p(X) :- X > 1.", "p(Y)", "nothing gives the variable X"),
        ("p :- \\+ p.", "p", "depends on itself through a negation"),
        ("p(N) :- aggregate_all(bag(a), true, N).", "p(N)", "is not count"),
        (f"p({', '.join('a' * 31)}).  q :- p({', '.join('a' * 31)}).", "q", "limit of 30"),
        (f"{CHAIN} p80(a).", "p0(X)", "more than 60 deep"),
        (f"{CHAIN} p80(X) :- X > 1.", "p0(2)", "more than 60 deep"),
        (f"{DOUBLING} p30(X) :- X > 1.", "p0(2)", "unfold to more than the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_vocabulary_is_refused_with_its_line(monkeypatch, text, goal, cause):
    monkeypatch.setattr(compiler, "MAX_GOALS", 200)
    with pytest.raises(ReliftError, match=cause) as error:
        solve(text, goal)
    assert error.value.where[:2] == ("v.pl", 2)


def test_endless_recursion_is_stopped_and_named(monkeypatch):
    monkeypatch.setattr(tables, "MAX_DERIVED", 1000)
    with pytest.raises(ReliftError, match=r"v\.pl:2: n/1 has over 1,000 answers"):
        solve("n(0). n(Y) :- n(X), Y is X + 1.", "n(X)")


def test_a_join_that_would_take_hours_is_stopped_at_its_line():
    names = [f"X{n}" for n in range(12)]
    join = ", ".join([*(f"d({name})" for name in names), "X11 > 9", f"{' + '.join(names)} > 0"])
    with pytest.raises(ReliftError, match="backtracks over") as error:
        solve(f"{DIGITS}\np :- d(10).\np :- {join}.\np :- d(11).", "p")
    assert error.value.where[:2] == ("v.pl", 4)


def test_too_many_solutions_are_refused(monkeypatch):
    monkeypatch.setattr(query, "MAX_SOLUTIONS", 5000)
    assert len(solve(DIGITS, "d(A), d(B), d(C)").values) == 1000
    with pytest.raises(ReliftError, match="limit of 5,000 solutions"):
        solve(DIGITS, "d(A), d(B), d(C), d(D)")


def test_a_rule_of_thousands_of_goals_is_compiled():
    path = ", ".join(f"next(X{n}, X{n + 1})" for n in reversed(range(3000)))
    rules = f"next(0, 1). next(1, 2). next(2, 0). far(X0, X3000) :- {path}."
    assert solve(rules, "far(1, X)").values.tolist() == [[1]]
