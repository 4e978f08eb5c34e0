"""Aleph's constraints, scores, head modes, recursion and layouts, on problems with known rules."""

import logging
import sys
from itertools import product

import pytest

import relift
from relift.api.rules import InterruptedSearch
from relift.cli import main
from relift.errors import ReliftError
from relift.experiments import progress
from relift.formats.aleph.learner import HeadSearch
from relift.induction.clauses import refinement
from relift.logic.writer import clause_text
from tests.logic.swipl import needs_swipl, run_swipl


def declared(head, *bodies):
    """Modes, each with its determination."""

    def key(mode):
        return f"{mode.split('(')[0]}/{mode.count(',') + 1}"

    lines = [f":- modeb(*, {body}), determination({key(head)}, {key(body)})." for body in bodies]
    return "\n".join([f":- modeh(1, {head}).", *lines, ""])


def facts(name, rows):
    return "".join(f"{name}({row if isinstance(row, str) else ', '.join(row)}).\n" for row in rows)


@pytest.fixture
def write(tmp_path):
    def write(background, positives="", negatives="", stem="t"):
        for suffix, text in zip("bfn", (background, positives, negatives), strict=True):
            if text:
                (tmp_path / stem).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / f"{stem}.{suffix}").write_text(text)
        return tmp_path / stem

    return write


def learned(stem, **options):
    return list(map(clause_text, relift.rules(stem, **options).clauses))


LEAKY = declared("p(+t)", "leak(+t)", "r(+t)", "s(+t)")
LEAKY += facts("leak", "abc") + facts("r", "abcd") + facts("s", "abce")
USES = "uses((A, B), G) :- !, (uses(A, G) ; uses(B, G)).\nuses(G, G).\n"
HONEST = "p(T) :- r(T), s(T)."


@pytest.mark.parametrize(
    ("constraint", "rule"),
    [
        ("", "p(T) :- leak(T)."),
        ("aleph_false :- hypothesis(_, Body, _), uses(Body, leak(_)).", HONEST),
        ("false :- hypothesis(_, Body, _), in(Body, leak(_)).", HONEST),
        ("false :- p(x).\nleak(x). r(x).", "p(T) :- leak(T), s(T)."),
        ("false :- hypothesis(_, Body, _), \\+ uses(Body, s(_)).", "p(T) :- leak(T), s(T)."),
        ("prune((_ :- Body)) :- goals_to_list(Body, Goals), member(leak(_), Goals).", HONEST),
        (
            ":- set(evalfn, user).\ncost(C, [P,N,_], V) :- in(C, leak(_)) -> V = 9 ; V is N-P*P.",
            HONEST,
        ),
    ],
)
def test_constraints_and_costs_are_obeyed(write, constraint, rule):
    assert learned(write(LEAKY + USES + constraint, facts("p", "abc"), facts("p", "de"))) == [rule]


def test_a_pruned_clause_is_not_refined_but_a_forbidden_one_is(write):
    examples = facts("p", "abc"), facts("p", "de")
    assert not learned(write(LEAKY + "prune((_ :- B)) :- B \\= (_, _).", *examples))
    assert learned(write(LEAKY + "false :- hypothesis(_, B, _), B \\= (_, _).", *examples))


@pytest.mark.parametrize(
    ("name", "enough", "too_strict"),
    [("language", 2, 1), ("newvars", 1, 0), ("minposfrac", 0.6, 0.7)],
)
def test_limits_on_a_clause(write, name, enough, too_strict):
    background = declared("g(+p, +p)", "e(+p, -p)") + facts("e", zip("abc", "bcd", strict=True))
    stem = write(background, "g(a, c). g(b, d). g(x, y).", "g(a, b). g(a, d).")
    assert learned(stem, settings={name: enough}) == ["g(P, P2) :- e(P, P3), e(P3, P2)."]
    assert not learned(stem, settings={name: too_strict})


@pytest.mark.parametrize(("settings", "best"), [({}, "small"), ({"m": 10}, "big")])
def test_the_m_estimate_weighs_by_the_root_of_the_coverage(write, settings, best):
    """With a prior of 0.1, (4 + 0.2) / (4 + 2) beats (10 + 0.36) / (13 + 3.6)."""
    positives, negatives = [f"p{i}" for i in range(10)], [f"n{i}" for i in range(90)]
    background = (
        declared("p(+t)", "small(+t)", "big(+t)") + ":- set(evalfn, mestimate), set(noise, 5)."
    )
    background += "\n" + facts("small", positives[:4]) + facts("big", positives + negatives[:3])
    stem = write(background, facts("p", positives), facts("p", negatives))
    assert learned(stem, settings=settings)[0] == f"p(T) :- {best}(T)."


@pytest.mark.parametrize(
    ("score", "rules"),
    [("", 0), (":- set(evalfn, user).\ncost(_, [P, N, _], C) :- C is 9 * N - P.", 1)],
)
def test_a_rule_must_beat_its_seed_except_by_a_users_cost(write, score, rules):
    """Three positives and two negatives tie with the seed by coverage, and cost more."""
    background = declared("p(+t)", "q(+t)") + facts("q", "abcde") + ":- set(noise, 2).\n" + score
    assert len(learned(write(background, facts("p", "abc"), facts("p", "def")))) == rules


def test_a_tree_still_takes_lazy_evaluation(write):
    background = declared("p(+t)", "q(+t)") + facts("q", "abcd") + ":- lazy_evaluate(q/1)."
    assert "lazy_evaluate(q/1)" in str(relift.tree(write(background, *EXAMPLES)))


def test_each_head_mode_gets_rules(write):
    stem = write(
        """:- modeh(1, legal(+s, move(+p, +p))), modeh(1, legal(+s, pass)).
        :- modeb(1, at(+s, +p)), modeb(1, adj(+p, +p)).
        :- determination(legal/2, at/2), determination(legal/2, adj/2).
        at(s1, a). at(s2, b). at(s3, a). adj(a, b). adj(b, c).""",
        facts(
            "legal", ["s1, move(a, b)", "s2, move(b, c)", "s3, move(a, b)", "s1, pass", "s2, pass"]
        ),
        facts("legal", ["s1, move(b, c)", "s2, move(b, a)", "s1, resign"]),
    )
    theory = relift.rules(stem, curve=stem.with_name("curve.csv"))
    assert list(map(clause_text, theory.clauses)) == [
        "legal(S, move(P, P2)) :- at(S, P), adj(P, P2).",
        "legal(_, pass).",
    ]
    assert theory.training == (5, 0, 0, 3)
    assert theory.curve[-1].recall == 0.6


def test_a_type_may_be_a_term(write):
    background = declared("p(+list(t))", "q(+list(t))") + facts("q", "ab")
    assert len(learned(write(background, facts("p", "ab"), facts("p", "c")))) == 1


def ancestors(write, people, recursive_mode="anc(+p, +p)"):
    names = [f"n{i}" for i in range(people)]
    pairs = list(product(range(people), repeat=2))
    return write(
        declared("anc(+p, +p)", "parent(+p, -p)", recursive_mode)
        + facts("parent", [(names[i], names[i + 1]) for i in range(people - 1)]),
        facts(
            "anc",
            [(names[i], names[j]) for i, j in sorted(pairs, key=lambda p: p[1] - p[0]) if i < j],
        ),
        facts("anc", [(names[i], names[j]) for i, j in pairs if i >= j]),
    )


def test_ancestor_is_learned(write):
    assert learned(ancestors(write, 7)) == [
        "anc(P, P2) :- parent(P, P2).",
        "anc(P, P2) :- parent(P, P3), anc(P3, P2).",
    ]


@pytest.mark.parametrize("mode", ["anc(+p, +p)", "anc(+p, -p)"])
def test_a_recursive_theory_proves_held_out_examples(write, mode):
    theory = relift.rules(ancestors(write, 9, mode), folds=3)
    assert len(theory.clauses) == 2
    assert theory.training.accuracy == theory.cross_validation.accuracy == 1


def test_examples_do_not_prove_each_other(write):
    background = declared("likes(+p, +p)", "likes(+p, +p)")
    positives = facts("likes", ["a, b", "b, a", "c, d", "d, c"])
    assert not relift.rules(write(background, positives, "likes(a, c)."), folds=2).clauses


def test_a_seed_with_no_rule_is_a_base_case(write):
    background = declared("even(+n)", "before(+n, -n)", "even(+n)") + ":- set(i, 3).\n"
    background += "before(N, M) :- N > 0, M is N - 1."
    stem = write(background, facts("even", "02468"), facts("even", "13579"))
    theory = relift.rules(stem, test=write("", "even(500).", "even(501).", "far"))
    assert list(map(clause_text, theory.clauses)) == [
        "even(0).",
        "even(N) :- before(N, N2), before(N2, N3), even(N3).",
    ]
    assert theory.test.accuracy == 1


@needs_swipl
def test_member_is_learned_and_runs_in_swi_prolog(write, tmp_path):
    lists = [items for size in (1, 2, 3) for items in product("abc", repeat=size)]
    sides = {True: [], False: []}
    for items, item in product(lists, "abc"):
        sides[item in items].append(f"{item}, [{', '.join(items)}]")
    background = """:- mode(*, mem(+any, +list)), mode(1, (+list) = [-any|-list]), set(i, 3).
    :- determination(mem/2, mem/2), determination(mem/2, (=)/2)."""
    stem = write(background, facts("mem", sides[True]), facts("mem", sides[False]))
    theory = relift.rules(stem, tmp_path / "rules.pl")
    assert len(theory.clauses) == 2 and theory.training.accuracy == 1
    program = ":- consult(rules).\nmain :- forall(mem(X, [u, v, w, x, y]), write(X))."
    assert run_swipl(tmp_path, program) == "uvwxy"


def test_recursion_with_an_output_and_a_head_for_the_base_case(write):
    background = """:- modeh(1, len([], #n)), modeh(1, len([+e|+l], -n)).
    :- modeb(1, len(+l, -n)), modeb(1, inc(+n, -n)).
    :- determination(len/2, len/2), determination(len/2, inc/2).
    inc(A, B) :- B is A + 1."""
    positives = "len([], 0). len([a], 1). len([b], 1). len([b, a], 2). len([c, c, b], 3)."
    assert learned(write(background, positives, "len([a], 2). len([], 1).")) == [
        "len([], 0).",
        "len([_|L], N) :- len(L, N2), inc(N2, N).",
    ]


def test_equal_arguments_of_a_seed_share_a_variable(write):
    background = declared("max(+n, +n, -n)", "above(+n, +n)") + "above(X, Y) :- X > Y."
    stem = write(
        background, "max(2,1,2). max(5,3,5). max(1,4,4). max(2,6,6).", "max(1,2,1). max(3,2,2)."
    )
    assert learned(stem) == ["max(N, N2, N) :- above(N, N2).", "max(N, N2, N2) :- above(N2, N)."]


SIMPLE = declared("p(+t)", "q(+t)")
EXAMPLES = facts("p", "abcd"), facts("p", "ef")


def test_settings_name_the_files_of_examples(write):
    write("", *EXAMPLES, "ex")
    write("", "p(a). p(z).", "p(e).", "held")
    names = ":- set(train_pos, 'ex.f'), set(train_neg, ['ex.n']).\n"
    names += ":- set(test_pos, 'held.f'), set(test_neg, 'held.n').\n"
    stem = write(SIMPLE + names + facts("q", "abcd"))
    theory = relift.rules(stem)
    assert (theory.training, theory.test, theory.notes) == ((4, 0, 0, 2), (1, 0, 1, 1), [])
    assert len(relift.RuleClassifier(stem).examples()[0]) == 6


def test_yap_files_are_consulted(write, tmp_path):
    (tmp_path / "facts.yap").write_text(facts("q", "abcd"))
    assert learned(write(SIMPLE + ":- [facts].", *EXAMPLES)) == ["p(T) :- q(T)."]


@pytest.mark.parametrize("name", ["{side}{fold}", "t_{fold}_{side}", "fold{fold}/{side}"])
def test_folds_with_train_and_test_files(write, tmp_path, name):
    halves = [(facts("p", "ab"), "p(e)."), (facts("p", "cd"), "p(f).")]
    for fold, (side, text) in product(range(2), enumerate(["train", "test"])):
        write("", *halves[fold ^ side], "folds/" + name.format(side=text, fold=fold))
    stem = write(SIMPLE + facts("q", "abcd"), *EXAMPLES)
    assert relift.rules(stem, folds=tmp_path / "folds").cross_validation == (4, 0, 0, 2)
    write("", "p(a).", "p(e).", "folds/" + name.format(side="train", fold=0))
    assert relift.rules(stem, folds=tmp_path / "folds").cross_validation == (2, 0, 2, 2)


@pytest.mark.parametrize("name", ["", "bk.pl"])
def test_poppers_layout_is_named(tmp_path, name):
    for file in ("bk.pl", "exs.pl", "bias.pl"):
        (tmp_path / file).write_text("")
    with pytest.raises(ReliftError, match="Popper's layout"):
        relift.rules(tmp_path / name)


@pytest.fixture
def stopped_at_the_second_seed(write, monkeypatch):
    def example(self, index, usual=HeadSearch.example):
        if index:
            raise KeyboardInterrupt
        return usual(self, index)

    monkeypatch.setattr(HeadSearch, "example", example)
    background = declared("p(+t)", "q(+t)", "r(+t)") + facts("q", "ab") + facts("r", "cd")
    return write(background, *EXAMPLES)


def test_ctrl_c_keeps_the_rules_so_far(stopped_at_the_second_seed, tmp_path):
    with pytest.raises(InterruptedSearch) as stop:
        relift.rules(stopped_at_the_second_seed, tmp_path / "out.pl", folds=2)
    assert list(map(clause_text, stop.value.theory.clauses)) == ["p(T) :- q(T)."]
    assert "Stopped early" in (text := (tmp_path / "out.pl").read_text()) and "q(T)" in text


def test_the_command_prints_the_rules_so_far(stopped_at_the_second_seed, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["relift", "rules", str(stopped_at_the_second_seed)])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code and "p(T) :- q(T)." in capsys.readouterr().out


def test_progress_is_shown_within_one_search(write, monkeypatch, caplog):
    monkeypatch.setattr(progress, "LOG_SECONDS", -1)
    rows = [f"{item}, {mark}" for item in "abe" for mark in range(refinement.PAUSE_EVERY + 1)]
    stem = write(
        declared("p(+t)", "q(+t, #n)").replace("*", "2000") + facts("q", rows),
        "p(a). p(b).",
        "p(e).",
    )
    with caplog.at_level(logging.INFO, "relift"):
        relift.rules(stem)
    assert "Positives done: 0 of 2" in caplog.text
