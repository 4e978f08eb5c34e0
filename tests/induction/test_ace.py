import shutil
import subprocess

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

import relift
from relift.induction.trees import candidates

SETTINGS = """
predict(crate(+crate, -kind)).
typed_language(yes).
type(holds(crate, item)). type(mass(item, number)). type(colour(item, colour)). type(odd(item)).
rmode(3: holds(+C, -I)).
"""


def write(folder, extra, target, background="odd(_) :- fail."):
    """Crates of items, each a (mass, colour). `target` gives a crate's class from its items."""
    rng, lines = np.random.default_rng(0), []
    for crate in range(150):
        items = [(int(rng.integers(10)), rng.choice(["red", "blue", "grey"])) for _ in range(2)]
        lines.append(f"crate({crate}, {target(items)}).")
        for place, (mass, colour) in enumerate(items):
            item = f"i{crate}_{place}"
            lines.append(f"holds({crate}, {item}). mass({item}, {mass}). colour({item}, {colour}).")
    for suffix, text in [("s", SETTINGS + extra), ("kb", "\n".join(lines)), ("bg", background)]:
        (folder / f"crates.{suffix}").write_text(text)
    return folder / "crates"


def has_red(items):
    return "yes" if any(colour == "red" for _, colour in items) else "no"


def test_aces_own_trees_are_reproduced(shared_data):
    bongard = relift.tree(shared_data / "ilp/bongard/keys/bongard")
    assert (bongard.tests, bongard.training, bongard.notes) == (7, 1, [])
    assert relift.tree(shared_data / "ilp/machines/keys/mach.kb").drawing.splitlines()[1:] == [
        "worn(A, B) ?",
        "+--yes: not_replaceable(B) ?",
        "|       +--yes: sendback [6/6]",
        "|       +--no:  fix [6/6]",
        "+--no:  ok [3/3]",
    ]


@pytest.mark.skipif(not shutil.which("swipl"), reason="SWI-Prolog is absent")
def test_swi_prolog_finds_the_same_accuracy_on_alephs_layout(shared_data, tmp_path):
    folder = shared_data / "ilp/mutagenesis"
    learned = relift.tree(folder / "mutagenesis", tmp_path / "tree.pl")
    files = [folder / f"{name}.pl" for name in ("atom_bond", "logp", "lumo", "ring_struc")]
    X, y = relift.TreeClassifier(folder / "mutagenesis").examples()
    goal = f"forall(member(G, [{','.join(X)}]), (G -> writeln(true) ; writeln(false)))"
    command = ["swipl", "-g", goal, "-t", "halt", tmp_path / "tree.pl", *files]
    answers = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.split()
    assert np.mean(np.array(answers) == y) == learned.training > 0.9


@pytest.mark.parametrize(
    "bias",
    [
        "rmode(colour(+I, #[red, blue])). exhaustive_lookahead(1).",
        "lookahead(holds(C, I), colour(I, #)).",
        "rmode((holds(+C, -I), colour(I, red))).",
        "rmode(#(1 * 1 * K: member(K, [grey, red]), (holds(+C, -I), colour(I, K)))).",
        "warmode(colour(+item, #colour)). exhaustive_lookahead(1).",
        "rmode(odd(+I)). lookahead(holds(C, I), odd(I)).",
    ],
)
def test_each_form_of_bias_reaches_the_concept(tmp_path, bias):
    procedural = "odd(I) :- findall(C, colour(I, C), Cs), member(red, Cs), !."
    learned = relift.tree(write(tmp_path, bias, has_red, procedural), folds=3)
    assert (learned.tests, learned.cross_validation) == (1, 1)


def test_a_root_gives_the_first_test_its_variables(tmp_path):
    bias = "root((crate(C, K), holds(C, A))). rmode(colour(+I, #))."
    learned = relift.tree(write(tmp_path, bias, has_red))
    assert learned.program.splitlines() == [
        "crate(A, Target) :- holds(A, B), colour(B, red), !, Target = yes.",
        "crate(_, Target) :- !, Target = no.",
    ]


def test_rules_may_give_the_examples(tmp_path):
    stem = write(tmp_path, "lookahead(holds(C, I), colour(I, #)).", has_red)
    expected = relift.tree(stem)
    data = stem.with_suffix(".kb")
    data.write_text(data.read_text().replace("crate(", "label("))
    stem.with_suffix(".bg").write_text("crate(C, K) :- label(C, K).")
    assert relift.tree(stem) == expected


@pytest.mark.parametrize("types", ["", "typed_language(yes). type(has(n)). type(big(n))."])
def test_the_models_format(tmp_path, types):
    """The models' names are also items, which no test may confuse."""
    (tmp_path / "m.s").write_text(f"classes([yes, no]). rmode(has(+-X)). rmode(big(+X)). {types}")
    (tmp_path / "m.bg").write_text("big(X) :- \\+ small(X), X > 5.")
    facts = ["yes. has(7).", "no. has(1).", "no. has(7). small(7).", "no."] * 3
    models = [f"begin(model({n})). {own} end(model({n}))." for n, own in enumerate(facts)]
    (tmp_path / "m.kb").write_text("\n".join(models))
    learned = relift.tree(tmp_path / "m")
    assert learned.training == 1
    assert learned.program.splitlines()[0] == "class(Target) :- has(B), big(B), !, Target = yes."


@pytest.mark.parametrize(("kind", "score"), [("classification", 1), ("regression", 0)])
def test_alephs_dependent_argument_is_the_target(tmp_path, kind, score):
    (tmp_path / "t.b").write_text(f"""
    :- set(tree_type, {kind}), set(dependent, 1), modeh(1, size(-size, +n)).
    :- modeb(1, odd(+n)), determination(size/2, odd/1).
    odd(N) :- N mod 2 =:= 1.""")
    (tmp_path / "t.f").write_text(" ".join(f"size({n % 2 + 3}, {n})." for n in range(12)))
    learned = relift.tree(tmp_path / "t")
    assert (learned.tests, learned.training, learned.notes) == (1, score, [])
    assert learned.program.startswith("size(Target, A) :- odd(A), !, Target = 4")


def test_many_open_places_take_no_long_search(tmp_path):
    places = ", ".join(f"+-I{n}" for n in range(30))
    bias = f"type(wide({'item, ' * 29}item)). rmode(wide({places}))."
    assert not relift.tree(write(tmp_path, bias, has_red, f"wide({'a, ' * 29}a).")).tests


def test_a_quota_limits_how_often_an_rmode_is_used(tmp_path):
    def red_and_blue(items):
        return "yes" if {colour for _, colour in items} == {"red", "blue"} else "no"

    bias = "rmode(N: (holds(+C, -I), colour(I, #[red, blue])))."
    scores = [relift.tree(write(tmp_path, bias.replace("N", n), red_and_blue)) for n in "12"]
    assert scores[0].training < scores[1].training == 1


def test_regression_finds_thresholds_by_a_sweep(tmp_path):
    bias = "tilde_mode(regression). rmode((holds(+C, -I), mass(I, M), M > #))."
    stem = write(tmp_path, bias, lambda items: 2.5 * (max(items)[0] > 6))
    learned = relift.tree(stem)
    assert (learned.tests, learned.training) == (1, pytest.approx(0))
    assert "C > 6.5" in learned.program
    estimator = relift.TreeRegressor(stem)
    assert cross_val_score(estimator, *estimator.examples(), cv=3) == pytest.approx(1)


def test_the_classifier_works_with_scikit_learn(tmp_path):
    estimator = relift.TreeClassifier(
        write(tmp_path, "lookahead(holds(C, I), colour(I, #)).", has_red)
    )
    X, y = estimator.examples()
    assert cross_val_score(estimator, X, y, cv=3, scoring="roc_auc").tolist() == [1, 1, 1]
    assert (estimator.fit(X[:100], y[:100]).predict(X[100:]) == y[100:]).all()
    with pytest.raises(relift.ReliftError, match=r"expected crate\(A\)"):
        estimator.predict(["crate(1, yes)"])


def test_what_is_not_supported_is_named(tmp_path):
    extra = "multiscore(on). rmode(gone(+I)). type(gone(item))."
    notes = "\n".join(relift.tree(write(tmp_path, extra, has_red)).notes)
    assert all(name in notes for name in ("crates.s:6: multiscore(on)", "gone/1"))


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("s", "rmode(holds(+C, -I)).", r"crates\.s: expected one predict"),
        ("s", "predict(crate(+a, -b)).", "no rmode"),
        ("s", "predict(crate(+a, +b)).", r"crates\.s:1: predict takes"),
        ("s", SETTINGS + "minimal_cases(0).", r"crates\.s:6: cannot use minimal_cases\(0\)"),
        ("s", SETTINGS + "heuristic(luck).", "the choices are gain and gainratio"),
        ("s", SETTINGS + "rmode(new(+X)).", r"crates\.s:6: .* new/1 has no type"),
        ("s", SETTINGS + "rmode(odd(#[a, X])).", r"crates\.s:6: .* only constants"),
        ("s", SETTINGS + "rmode(3).", r"crates\.s:6: expected a predicate"),
        ("s", SETTINGS + "type(3).", r"crates\.s:\d: expected a predicate"),
        ("s", SETTINGS + "tilde_mode(regression).", r"crates\.kb:1: regression needs a number"),
        ("s", SETTINGS + "rmode(holds(+C, -I)", r"crates\.s:6:20: syntax error"),
        ("kb", "holds(1, a).", "no example of crate/2"),
        ("kb", "crate(X, yes). holds(1, a).", r"crates\.kb:1: an example must be a fact"),
        ("kb", "begin(model(1)).", r"crates\.kb:1: this model never ends"),
        ("kb", "begin(model(1)). end(model(2)).", "not the model that began last"),
        ("kb", "".join(f"crate(1, c{n})." + "\n" for n in range(1001)), "kb:1001: .*more classes"),
        ("s", SETTINGS + "root(holds(C, I)).", r"crates\.s:6: root takes the predicted atom"),
        ("s", SETTINGS + f"rmode(holds(+C, [{'a, ' * 5000}a])).", r"crates\.s"),
    ],
    ids=lambda text: text[-30:],
)
def test_bad_files_get_a_message(tmp_path, suffix, text, message):
    stem = write(tmp_path, "", has_red)
    stem.with_suffix(f".{suffix}").write_text(text)
    with pytest.raises(relift.ReliftError, match=message):
        relift.tree(stem)


def test_the_mode_that_gives_too_many_tests_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_ANSWERS", 10_000)
    stem = write(tmp_path, "rmode(holds(+C, #)).\nrmode(odd(+I)).", has_red)
    with pytest.raises(relift.ReliftError, match=r"crates\.s:6: 301 tests of 150 examples"):
        relift.tree(stem)


@pytest.mark.parametrize("learn", [relift.rules, relift.tree])
def test_a_list_too_long_to_be_a_value_is_refused_at_its_line(tmp_path, learn):
    long = f"p([{', '.join('a' * 2000)}])."
    files = {
        "b": ":- modeh(1, p(+l)). :- modeb(1, big(+l)). :- determination(p/1, big/1).\n"
        "big(L) :- length(L, N), N > 1.",
        "f": f"p([a, b]).\n{long}\n{long}",
        "n": "p([a]).",
    }
    for suffix, text in files.items():
        (tmp_path / f"lists.{suffix}").write_text(text)
    with pytest.raises(relift.ReliftError, match=r"lists\.f:2: a variable of a rule stands for"):
        learn(tmp_path / "lists")
