"""Seeded random texts and goals, against SWI-Prolog.

An answer must be SWI-Prolog's. Where it raises an error, so must we; we may also refuse a few goals
that it answers, but must never fail in their place.
"""

import os
import random
import re
from collections import Counter
from itertools import product

from relift.errors import ReliftError
from relift.logic.operators import INFIX, PREFIX
from relift.logic.prolog import arithmetic, interpreter
from relift.logic.prolog.database import library
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.prolog.primitives import PRIMITIVES
from relift.logic.reader import read_clauses, read_term
from relift.logic.terms import Struct, Var, make, variables
from relift.logic.writer import term_text
from tests.logic.swipl import needs_swipl, run_swipl

pytestmark = needs_swipl
SEED = int(os.environ.get("PROLOG_SEED", "0"))
LIMIT = 6
PROGRAM = """
p(1). p(2). p(3).
r(a, 1). r(b, 2). r(a, 3). r(_, 4). r(f(_), 5). r(f(_), 6).
s(X, Y, X - Y).
either(A, B) :- A ; B.
run(G) :- p(_), G.
"""
DRIVER = f"""
:- set_prolog_flag(optimise_unify, false).
show(T) :- var(T), !, write('_').
show('$VAR'(N)) :- !, format("v~w", [N]).
show([]) :- !, write('[91, 93]').
show(T) :- atom(T), !, atom_codes(T, C), atomic_list_concat(C, ', ', A), format("[~w]", [A]).
show(T) :- float(T), abs(T) < inf, !, U is T + 0.0, format("~12e", [U]).
show(T) :- atomic(T), !, write(T).
show(T) :- compound_name_arguments(T, N, A), show(N), write('('), maplist(item, A), write(')').
item(T) :- show(T), write(' ').
answer(T) :- copy_term(T, C, _), numbervars(C, 0, _), item(C).
syntax(Text) :- term_string(T, Text), answer(T).
goal(Text) :-
    term_string(G, Text), term_variables(G, Vs), R =.. [v, x|Vs],
    call_with_inference_limit(findall(R, limit({LIMIT}, G), All), 100000, Result),
    Result \\== inference_limit_exceeded, acyclic_term(All), maplist(answer, All).
main :- forall(case(C), (( catch(C, _, fail) -> true ; write(error) ), nl)).
"""


def shown(term, names):
    """A text that leans on neither operators nor quotes."""
    if isinstance(term, Var):
        return f"v{names.setdefault(term, len(names))}"
    if isinstance(term, Struct):
        return f"{shown(term.name, names)}({''.join(shown(a, names) + ' ' for a in term.args)})"
    if isinstance(term, float):
        return f"{term + 0.0:.12e}".replace("inf", "1.0Inf")
    return str(list(map(ord, term)) if isinstance(term, str) else term)


def quoted(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def theirs(folder, kind, texts):
    cases = "".join(f"case({kind}({quoted(text)})).\n" for text in texts)
    return run_swipl(folder, PROGRAM + DRIVER + cases).splitlines()


def readable(line):
    pieces = (piece.rpartition("]") for piece in line.split("["))
    return "".join("".join(chr(int(c)) for c in a.split(", ") if c) + b for a, _, b in pieces)


def compare_goals(folder, monkeypatch, texts):
    """The goals that we refuse although SWI-Prolog answers them, and those that we answer."""
    monkeypatch.setattr(interpreter, "MAX_STEPS", 20_000)
    ours, texts = Interpreter(read_clauses(PROGRAM)), list(dict.fromkeys(texts))
    wrong, refused, answered = [], [], []
    for text, expected in zip(texts, theirs(folder, "goal", texts), strict=True):
        goal = read_term(text)
        try:
            answers = ours.answers(goal, make("v", "x", *variables(goal)), LIMIT)
        except ReliftError:
            refused += [text] if expected != "error" else []
            continue
        answered.append(text)
        if (found := "".join(shown(answer, {}) + " " for answer in answers)) != expected:
            wrong.append(f"{text} gives {readable(found)!r}, not {readable(expected)!r}")
    assert not wrong, "\n".join(wrong)
    return refused, answered


def test_the_operator_table(tmp_path):
    listing = "main :- forall(current_op(P, T, N), format('~w ~w ~w~n', [P, T, N]))."
    expected = {}
    for priority, shape, name in map(str.split, run_swipl(tmp_path, listing).splitlines()):
        limits = (int(priority) - (side == "x") for side in shape.replace("f", ""))
        expected[name, len(shape)] = int(priority), *limits
    ours = {(name, 2): own for name, own in PREFIX.items() if name not in ("#", "+-", "static")}
    ours |= {(name, 3): own for name, own in INFIX.items()}
    assert ours.items() >= {key: own for key, own in expected.items() if key[0] != "."}.items()


SPELLINGS = r"""0 007 12 1_000 1_000_000 0b101 0o17 0xfF 16'ff 2'101 36'zZ 0'a 0''' 0'' 0'\n 0'\\
0'\x41\ 0'\101\ 0'% 0'" 1.5 1e3 1E3 1.5e-3 1.0e+10 123456789012345678901234567890 'a\101\b' '\x41\'
'\u00e9' '\U0001F600' 'a\cb' '\0\' '\e\s\a' 'a''b' '\`' `ab` `` é [] {} '{}'(a)
{a,b} [a|b]"""
LITERALS = SPELLINGS.split()


def random_text(rng, depth):
    operators = [name for name in [*INFIX, *PREFIX] if name not in ("#", "+-", "static")]
    if not depth or rng.random() < 0.2:
        return rng.choice(rng.choice([["a", "X", "1", "-1", "2.5"]] * 3 + [operators, LITERALS]))
    a, b = random_text(rng, depth - 1), random_text(rng, depth - 1)
    infix, prefix = rng.choice([*INFIX, *",-;"]), rng.choice(["-", "\\+", rng.choice(operators)])
    forms = [f"{a} {infix} {b}"] * 4 + [f"{prefix} {a}", f"{prefix}({a})", f"{prefix} ({a})"]
    return rng.choice([*forms, f"({a})", f"f({a}, {b})", f"[{a}, {b}]", f"[{a}|{b}]", f"{{{a}}}"])


def test_syntax(tmp_path):
    """We also read some texts in which SWI-Prolog sees a clash of priorities."""
    rng = random.Random(SEED)
    texts = LITERALS + [random_text(rng, rng.randint(1, 3)) for _ in range(3000)]
    wrong, refused = [], []
    for text, expected in zip(texts, theirs(tmp_path, "syntax", texts), strict=True):
        try:
            found = shown(read_term(text), {}) + " "
        except ReliftError:
            refused += [text] if expected != "error" else []
            continue
        if expected not in (found, "error"):
            wrong.append(f"{text} is {readable(found)}, not {readable(expected)}")
    assert not wrong, "\n".join(wrong)
    assert len(refused) < 30 and not set(refused) & set(LITERALS), refused


VALUES = "0 1 -1 2 -7 0.0 1.0 2.0 -2.5 0.49999999999999994 9007199254740993 1.0e300 inf pi"
OPERANDS = [*VALUES.split(), "a", "X", "1/4", "[1]", "[a]", "[]", "f(1)"]


def test_arithmetic(tmp_path, monkeypatch):
    rng, goals = random.Random(SEED), []
    for name, arity in sorted(arithmetic._FUNCTIONS.keys() - {("log2", 1)}):  # Not in every build.
        every = list(product(OPERANDS, repeat=arity))
        for args in rng.sample(every, min(len(every), 150)):
            if name not in ("**", "^", "<<", ">>") or args[1] != "9007199254740993":
                text = term_text(make(name, *map(read_term, args)))
                goals.append(f"findall(R - E, catch(R is {text}, error(E, _), true), L)")
    for name in ("<", "=<", ">", ">=", "=:=", "=\\="):
        goals += [f"{a} {name} {b}" for a, b in rng.sample(list(product(OPERANDS, OPERANDS)), 80)]
    goals += [f"9007199254740993 {name} 9007199254740992.0" for name in ("<", ">", "=:=")]
    refused, answered = compare_goals(tmp_path, monkeypatch, goals)
    assert len(refused) < len(answered) / 3


KINDS = {
    "n": "0 1 2 3 -1 2.0",
    "a": "a ab abab '' '12' '-1.5' '0x1A' '1e3' '+1' 'a,b' ',' 12 1.5 1.0e22 1.0e-7 1.0e15 '1_0'",
    "l": "[] [a] [a,b] [b,a,b] [2,1,1.0] [1,2,3] [X,a] [a|T] [[a],[b,[]]] [b-1,a-2,b-0] [1/4]",
    "c": "[a,b] [97,98] ['1','2'] [49,50] [45,49] [32,49] [48,49] [] [X,b] [97|T]",
    "t": "a 1 1.0 [] f(X) f(Y) f(a,b) f(X,X) g(X,Y) [a] 1/4 b 'A'",
    "g": "p(X) r(X,Y) Y^r(Y,X) fail true (p(X),!) (p(X);X=9) r(Y,X) dif(X,1) member(X,[2,1.0,2])",
    "f": "p r s atom =(a) integer succ plus",
    "o": "@< @=< @> @>= < = >",
    "k": "count sum(X) max(X) min(X) bag(X) set(X) max(X,Y) max(X/2)",
    "x": "X X-Y",
}
FORMS = """var:t nonvar:t atom:t number:t integer:t float:t atomic:t compound:t callable:t is_list:l
ground:t =:tt \\=:tt ==:tt \\==:tt @<:tt @>:tt @=<:tt @>=:tt =@=:tt \\=@=:tt dif:tt compare:ott
functor:ttn =..:tl arg:ntt copy_term:tt term_variables:tl name:ac atom_codes:ac atom_chars:ac
number_codes:nc number_chars:nc char_code:an atom_number:an atom_length:an atomic_list_concat:la
atomic_list_concat:laa atom_concat:aaa sub_atom:annna sort:ll sort:noll msort:ll keysort:ll not:g
once:g ignore:g forall:gg member:tl memberchk:tl append:lll select:tll permutation:ll last:lt
nextto:ttl reverse:ll length:ln nth0:nlt nth1:nlt flatten:ll include:fll exclude:fll delete:ltl
subtract:lll intersection:lll union:lll subset:ll list_to_set:ll maplist:fl maplist:fll
maplist:flll foldl:flnn between:nnn numlist:nnl succ:nn plus:nnn sum_list:ln sumlist:ln max_list:ln
min_list:ln aggregate_all:kgn bagof:xgl setof:xgl findall:xgl call:g call:ft call:ftt"""
FORMS = [form.rsplit(":", 1) for form in FORMS.split()]


def test_every_built_in_has_a_form():
    arithmetical = {"is", "<", "=<", ">", ">=", "=:=", "=\\="}
    keys = {(n, a) for n, a in [*PRIMITIVES, *library()] if a and n[0] != "$"}
    assert {name for name, _ in keys - {(n, len(kinds)) for n, kinds in FORMS}} == {
        *arithmetical,
        "^",
    }


def test_built_ins(tmp_path, monkeypatch):
    rng, goals = random.Random(SEED), []

    def argument(kind, place, is_last):
        if rng.random() < (0.5 if is_last else 0.2):
            return f"V{place}"
        if kind not in "gf" and rng.random() < 0.1:
            kind = rng.choice("natl")
        return f"({rng.choice(KINDS[kind].split())})"

    for name, kinds in FORMS:
        for _ in range(25 * len(kinds)):
            args = (argument(kind, i, i == len(kinds) - 1) for i, kind in enumerate(kinds))
            goals.append(f"{term_text(name)}({', '.join(args)})")
    # The order of variables is arbitrary, and SWI-Prolog lets anything be the maximum of nothing.
    arbitrary = r"setof\((\(X-Y\)|V0).*r\(|aggregate_all\(\(m.*(/2.*fail|fail\), \()"
    goals = [goal for goal in goals if not re.match(arbitrary, goal)]
    refused, answered = compare_goals(tmp_path, monkeypatch, goals)
    refused, answered = (Counter(g.split("(")[0] for g in own) for own in (refused, answered))
    assert not [name for name in refused if refused[name] > 2 * answered[name]]


def random_goal(rng, depth):
    if not depth:
        simple = "p(X) p(Y) X=1 X=Y Y=2 X\\=2 ! fail true dif(X,Y) dif(X,2) throw(X-1) throw(b) X>1"
        return rng.choice([*simple.split(), "p(X)", "p(Y)", "dif(f(X,Y),f(1,2))"])
    a, b, c = (random_goal(rng, rng.randint(0, depth - 1)) for _ in range(3))
    forms = [f"{a}, {b}", f"{a}, {b}, {c}", f"{a} ; {b}", f"{a} | {b}", f"\\+ {a}", f"call({a})"]
    forms += [f"{a} {arrow} {b}{rest}" for arrow in ("->", "*->") for rest in ("", f" ; {c}")]
    forms += [
        f"catch({a}, {ball}, {b})" for ball in ("b", "Z - 1", "error(instantiation_error, _)")
    ]
    forms += [f"findall(X, {a}, L)", f"either({a}, {b})", f"run({a})", f"forall({a}, {b})"]
    return f"({rng.choice(forms)})"


def test_control(tmp_path, monkeypatch):
    rng = random.Random(SEED)
    goals = [random_goal(rng, 3) for _ in range(1500)]
    goals = [f"findall(X - Y - Z, ({goal}, ground(X - Y)), All)" for goal in goals[:500]] + [
        goal for goal in goals[500:] if "error" not in goal
    ]
    refused, answered = compare_goals(tmp_path, monkeypatch, goals)
    assert len(refused) < len(answered) / 20
