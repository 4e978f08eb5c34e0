import sys

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score

import relift
from relift.cli import main
from relift.errors import ReliftError
from relift.formats.aleph.reading import read_problem
from relift.formats.aleph.settings import aleph_settings
from relift.formats.aleph.validation import stratified_folds
from relift.logic.prolog import interpreter
from relift.logic.writer import clause_text
from tests.logic.swipl import needs_swipl, run_swipl

BACKGROUND = """\
:- modeh(1, heavy(+box)).
:- modeb(*, holds(+box, -item)).
:- modeb(1, kind(+item, #kind)).
:- modeb(1, not(fragile(+item))).
:- determination(heavy/1, holds/2), determination(heavy/1, kind/2).
:- determination(heavy/1, not/1).
:- [facts].
holds(Box, Item) :- contents(Box, Items), member(Item, Items).
kind(item(Kind, _), Kind).
fragile(item(_, Label)) :- atom_length(Label, N), N > 4, !.
"""
RULE = "heavy(B) :- holds(B, I), kind(I, iron), not(fragile(I))."


@pytest.fixture
def stem(tmp_path):
    rng = np.random.default_rng(0)
    facts, examples = [], {True: [], False: []}
    for box in range(60):
        items = [(rng.choice(["iron", "wood"]), rng.choice(["ok", "glass"])) for _ in range(2)]
        facts.append(f"contents(b{box}, [{', '.join(f'item({k}, {x})' for k, x in items)}]).\n")
        examples[("iron", "ok") in items].append(f"heavy(b{box}).\n")
    (tmp_path / "facts.pl").write_text("".join(facts))
    (tmp_path / "boxes.b").write_text(BACKGROUND)
    (tmp_path / "boxes.f").write_text("".join(examples[True]))
    (tmp_path / "boxes.n").write_text("".join(examples[False]))
    return tmp_path / "boxes"


def append(path, text):
    path.write_text(path.read_text() + text + "\n")


def test_the_rule_is_learned_and_written(stem):
    out, curve = stem.with_name("out.pl"), stem.with_name("curve.csv")
    theory = relift.rules(stem, out, test=stem, folds=5, curve=curve)
    assert list(map(clause_text, theory.clauses)) == [RULE]
    assert theory.training.accuracy == theory.test.accuracy == theory.cross_validation.accuracy == 1
    assert RULE in out.read_text()
    assert curve.read_text().splitlines()[-1] == "1.0000,1.0000"
    with pytest.raises(ReliftError, match="already exists"):
        relift.rules(stem, out)


def test_the_one_file_of_the_aleph_pack(stem):
    positives, negatives = (stem.with_suffix(suffix).read_text() for suffix in (".f", ".n"))
    stem.with_suffix(".pl").write_text(f"""
    :- use_module(library(aleph)).
    :- if(current_predicate(use_rendering/1)). :- use_rendering(prolog). :- endif.
    :- aleph. :- begin_bg. {BACKGROUND} :- end_bg.
    :- begin_in_pos. {positives} :- end_in_pos. :- begin_in_neg. {negatives} :- end_in_neg.""")
    assert relift.rules(stem.with_suffix(".pl")) == relift.rules(stem)


def test_the_lack_of_negatives_is_named(stem):
    stem.with_suffix(".n").unlink()
    assert "no negative example" in relift.rules(stem).notes[0]


def test_the_command(stem, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["relift", "rules", f"{stem}.b", "--set", "clauselength=3"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 0
    assert "No rule: none of the" in capsys.readouterr().out


def test_held_out_examples_are_not_learned_from(stem):
    """A rule that names one box can only be right about boxes that it was trained on."""
    stem.with_suffix(".b").write_text(
        ":- modeh(1, heavy(+box)), modeb(1, (+box) = (#box)), determination(heavy/1, (=)/2)."
    )
    twice = stem.with_suffix(".f").read_text() * 2
    stem.with_suffix(".f").write_text(twice)
    (folds := stem.with_name("folds")).mkdir()
    (folds / "one.f").write_text(twice)
    (folds / "two.n").write_text(stem.with_suffix(".n").read_text())
    theory = relift.rules(stem, folds=folds)
    assert theory.training.recall == 1
    assert theory.cross_validation.recall == 0


def test_heads_with_constants_and_outputs(stem):
    stem.with_suffix(".b").write_text("""
    :- op(700, xfx, begat).
    :- modeh(1, kin(+p, -p, #relation)), modeb(*, (+p) begat (-p)), determination(kin/3, (begat)/2).
    a begat b. b begat c. c begat d. d begat e.""")
    stem.with_suffix(".f").write_text("kin(a,b,son). kin(b,c,son). kin(a,c,heir). kin(c,e,heir).")
    stem.with_suffix(".n").write_text(":- kin(a,c,son). :- kin(a,b,heir).")
    assert list(map(clause_text, relift.rules(stem).clauses)) == [
        "kin(P, P2, son) :- begat(P, P2).",
        "kin(P, P2, heir) :- begat(P, P3), begat(P3, P2).",
    ]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (":- set(openlist, 5).", "set(openlist, 5) is not supported"),
        (":- set(search, df).", "so bf is used"),
        (":- set(noize, 5).", "did you mean noise"),
        ("s --> [a].", "grammar rules"),
        (":- shell('touch made').", "shell"),
        (":- modeb(1, lost(+box)), determination(heavy/1, lost/1).", "lost/1 is not defined"),
    ],
)
def test_what_is_not_supported_is_named(stem, monkeypatch, line, named):
    monkeypatch.chdir(stem.parent)
    append(stem.with_suffix(".b"), line)
    (note,) = relift.rules(stem).notes
    assert named in note and "boxes.b:11" in note
    assert not stem.with_name("made").exists()


def test_a_sample_of_seeds_follows_the_seed_and_minscore_holds(stem):
    settings = {"samplesize": 3, "evalfn": "laplace"}
    first, again = (relift.rules(stem, settings=settings, seed=4) for _ in range(2))
    assert first.clauses and str(first) == str(again)
    assert not relift.rules(stem, settings=settings | {"minscore": 60}).clauses


def test_a_long_list_can_be_taken_apart_in_the_background(stem):
    facts, filler = stem.with_name("facts.pl"), "item(wood, ok), " * 2000
    facts.write_text(facts.read_text().replace("[", f"[{filler}", 2))
    assert list(map(clause_text, relift.rules(stem).clauses)) == [RULE]


def test_a_long_list_as_a_value_is_refused(stem):
    append(stem.with_name("facts.pl"), f"long(b1, [{'a, ' * 9000}b]).\n" * 2)
    append(stem.with_suffix(".b"), ":- modeb(1, long(+box, -l)), determination(heavy/1, long/2).")
    with pytest.raises(ReliftError, match=r"facts\.pl:61: a variable of a rule stands for a list"):
        relift.rules(stem)


def test_a_user_cost_becomes_the_score(stem):
    append(
        stem.with_suffix(".b"), ":- set(evalfn, user).\ncost(_, [P,N,L], C) :- C is -2*P/(P+N+L)."
    )
    assert aleph_settings(read_problem(stem), {}).search.score == ((2, 0, 0, 0), (1, 1, 1, 1))


@pytest.mark.parametrize(
    ("suffix", "line", "message"),
    [
        (".b", "a(b c).", r"boxes\.b:11:5: syntax error"),
        (".b", ":- [absent].", r"boxes\.b:11: cannot find absent"),
        (".b", ":- set(noise, -1).", r"boxes\.b:11: set\(noise, -1\)"),
        (".b", ":- set(clauselength, many).", r"boxes\.b:11: set\(clauselength"),
        (".b", ":- set(evalfn, posonly).", r"boxes\.b:11: set\(evalfn, posonly\) is not"),
        (".b", ":- set(search, posonly).", r"boxes\.b:11: set\(evalfn, posonly\) is not"),
        (".b", ":- set(evalfn, user).", r"boxes\.b:11: set\(evalfn, user\) needs cost/3"),
        (".b", ":- set(abduce, true).", r"boxes\.b:11: set\(abduce, true\) is not"),
        (".b", ":- set(refine, user).", r"boxes\.b:11: set\(refine, user\) is not"),
        (".b", ":- set(newvars, few).", r"boxes\.b:11: set\(newvars, few\): expected"),
        (".b", ":- set(train_pos, absent).", r"boxes\.b:11: cannot find absent"),
        (".b", ":- lazy_evaluate(kind/2).", r"boxes\.b:11: lazy_evaluate\(kind/2\) is not"),
        (".b", ":- modeb(0, a(+b)).", r"boxes\.b:11: a recall is"),
        (".b", f":- modeb({10**30}, a(+b)).", r"boxes\.b:11: a recall is"),
        (".b", ":- modeb(1, a(B)).", r"boxes\.b:11: each place"),
        (".b", "holds(B, I) :- holds(B, I).", r"boxes\.b:\d+: in holds/2, the limit of"),
        (".b", "holds(_, _) :- tell(made).", r"boxes\.b:11: in holds/2, tell/1 is not defined"),
        (".b", "holds(_, _).", r"boxes\.b:2: holds\(\+box, -item\) must bind its outputs"),
        (".f", "heavy(X).", r"boxes\.f:\d+: an example must be a fact"),
        (".n", "light(b1).", r"boxes\.n:\d+: the examples before this are of heavy/1"),
    ],
)
def test_bad_input_is_located(stem, monkeypatch, suffix, line, message):
    monkeypatch.setattr(interpreter, "MAX_STEPS", 3000)
    append(stem.with_suffix(suffix), line)
    with pytest.raises(ReliftError, match=message):
        relift.rules(stem)


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("determination(heavy/1", "determination(other/1", "determination for heavy/1"),
        ("heavy(+box)", "heavy(+crate)", "no body mode has an answer"),
        (":- [facts].", ":- [facts], set(minpos, 100).", "must cover 100 positives"),
        (":- [facts].", ":- [facts], set(i, 1).", "try more noise"),
    ],
)
def test_no_rule_comes_with_a_reason(stem, old, new, why):
    stem.with_suffix(".b").write_text(BACKGROUND.replace(old, new))
    assert why in relift.rules(stem).why_none


def test_scikit_learn_can_validate_and_tune_the_estimator(stem):
    model = relift.RuleClassifier(stem)
    X, y = model.examples()
    names = np.where(y, "yes", "no")
    assert cross_val_score(model, X, names, cv=3, scoring="roc_auc").tolist() == [1, 1, 1]
    grid = {"settings": [{"clauselength": 2}, {"clauselength": 4}]}
    best = GridSearchCV(model, grid, cv=2).fit(X, names).best_estimator_
    assert best.rules_ == [RULE]
    assert (best.predict(X) == names).all()


def test_folds_share_the_positives_evenly():
    labels = np.arange(50) < 10
    folds = stratified_folds(labels, 5, 0)
    assert np.bincount(folds[labels]).tolist() == [2] * 5
    assert np.bincount(folds).tolist() == [10] * 5


@needs_swipl
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("mutagenesis/mutagenesis", {"noise": 5, "minpos": 2}),
        ("carcinogenesis/aleph", {"minpos": 2}),
        ("alzheimer_amine/aleph", {}),
        ("synthetic_rules/breakaway", {}),
    ],
)
def test_swi_prolog_finds_the_same_coverage(shared_data, tmp_path, name, settings):
    stem = shared_data / "ilp" / name
    theory = relift.rules(stem, tmp_path / "rules.pl", settings=settings)
    head = f"{theory.target[0]}({', '.join('_' * theory.target[1])})"
    printed = run_swipl(
        tmp_path,
        f"""
        :- op(500, fy, #), style_check(-singleton), style_check(-discontiguous).
        modeh(_, _). modeb(_, _). determination(_, _). set(_, _).
        :- dynamic {theory.target[0]}/{theory.target[1]}.
        :- consult('{stem}.b'), consult(rules).
        count(File, Head, Body, N) :-
            read_file_to_terms(File, Atoms, []),
            aggregate_all(count, (member(Head, Atoms), once(Body)), N).
        main :- H = {head}, forall(clause(H, B), (
            count('{stem}.f', H, B, P), count('{stem}.n', H, B, N), format("~d ~d~n", [P, N]))).
        """,
    )
    assert printed.splitlines() == [f"{cover[0]} {cover[1]}" for cover in theory.covers]
    assert theory.training.accuracy > 0.7
