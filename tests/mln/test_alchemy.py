import logging
import math
import random
import re

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

from relift import mln
from relift.cli.mln import app
from relift.errors import ReliftError

DECLARED = "Smokes(person)\nFriends(person, person)\nCancer(person)\n"
MODEL = DECLARED + "-1 Cancer(x)\n0.5 Friends(x, y) ^ Smokes(y) => Cancer(x)\n"
EVIDENCE = "Smokes(Ann)\nSmokes(Bob)\nFriends(Cy, Ann)\nFriends(Cy, Bob)\nFriends(Ann, Cy)\n"
EXPECTED = {"Cancer(Ann)": expit(-1), "Cancer(Bob)": expit(-1), "Cancer(Cy)": 0.5}


@pytest.fixture
def files(tmp_path):
    def write(model=MODEL, evidence=EVIDENCE):
        (tmp_path / "m.mln").write_bytes(model.encode())
        (tmp_path / "e.db").write_bytes(evidence.encode())
        return tmp_path / "m.mln", tmp_path / "e.db"

    return write


def test_a_formula_counts_once_for_each_true_grounding(files):
    assert mln.infer(*files(), "Cancer") == pytest.approx(EXPECTED)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").rstrip(),
        lambda text: text.replace("\n", "  // a remark /*\n\n\t"),
        lambda text: "/* two\n lines */" + text.replace("(", " ( ").replace(",", " /**/ ,"),
        lambda text: text.replace(", ", ",").replace(" ^ ", "^\n").replace(" => ", "\n  =>"),
    ],
)
def test_layout_does_not_matter(files, change):
    assert mln.infer(*files(change(MODEL), change(EVIDENCE)), "Cancer") == pytest.approx(EXPECTED)


def test_known_query_atoms_are_evidence(files):
    model = "c = {A, B, C}\nIs(thing, c!)\n1 Is(t, A)\n2 Is(t, B)"
    found = mln.infer(*files(model, "Is(1, B)\n!Is(2, B)"), "Is")
    rest = softmax([1, 0])
    assert found == pytest.approx(
        {"Is(1,A)": 0, "Is(1,C)": 0, "Is(2,A)": rest[0], "Is(2,C)": rest[1]}
    )


def test_a_model_with_no_formula_is_uniform(files):
    paths = files("face = {1,...,4}\nShows(face!)", "")
    assert list(mln.infer(*paths, "Shows").values()) == [0.25] * 4
    with pytest.raises(ReliftError, match="no formula to learn"):
        mln.learn(*paths, "Shows")


def test_hard_formulas_force_atoms(files):
    hard = "Smokes(x) ^ Friends(x, y) => Cancer(x).\nCancer(x) => Smokes(x).\n"
    found = mln.infer(*files(MODEL + hard), "Cancer")
    assert found == pytest.approx({"Cancer(Ann)": 1, "Cancer(Bob)": expit(-1), "Cancer(Cy)": 0})
    with pytest.raises(ReliftError, match=r"m.mln:\d: with this evidence, the hard"):
        mln.infer(*files(MODEL + hard + "Cancer(Cy)."), "Cancer")
    with pytest.raises(ReliftError, match=r"m\.mln:7: the training data breaks"):
        mln.learn(*files(MODEL + hard, EVIDENCE + "Cancer(Ann)\nCancer(Cy)"), "Cancer")


def test_numbers_ranges_includes_and_several_queries(files, tmp_path):
    (tmp_path / "types.mln").write_text('#include "types.mln"\nday = {1,...,4}\nWet(day)\nRain')
    model = '#include "types.mln"\nCold(day)\n2 Wet(d - 1) ^ d > 2 => Cold(d)\n+.5 Rain'
    found = mln.infer(*files(model, "Wet(1)\nWet(3)"), "Cold, Rain")
    cold = {f"Cold({day})": expit(2 * (day == 4)) for day in range(1, 5)}
    assert found == pytest.approx({**cold, "Rain": expit(0.5)})


def test_plus_and_star_give_each_case_its_own_weight(files, tmp_path):
    model = "Has(page, word)\nTopic(page, class!)\n*Has(p, +w) ^ Topic(p, +c)"
    train = 'Has(1, "a // b")\nTopic(1, Sport)\nHas(2, Vote)\nTopic(2, News)'
    learned = mln.learn(*files(model, train), "Topic", tmp_path / "out.mln")
    weights = dict(learned.weights)
    assert len(weights) == 8
    assert weights['Has(p,"a // b") ^ Topic(p,Sport)'] > 0 > weights["!Has(p,Vote) ^ Topic(p,News)"]
    found = mln.infer(tmp_path / "out.mln", files(model, "Has(9, Vote)")[1], "Topic")
    assert found["Topic(9,News)"] == pytest.approx(1 - found["Topic(9,Sport)"])
    assert found["Topic(9,News)"] > 0.8


def test_an_unknown_atom_is_left_out_of_training(files):
    model, data = "Up(day)\nUp(d)", "Up(1)\nUp(2)\nUp(3)\n!Up(4)\n?Up(5)"
    [(_, weight)] = mln.learn(*files(model, data), "Up", prior_std=1e3).weights
    assert weight == pytest.approx(np.log(3), abs=1e-4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 Friends(x, y) ^ x < y => Cancer(x)", "6: x < y needs whole numbers, but Ann is not"),
        ("1 Friends(x, y) ^ substr(x, y)", "6:19: Alchemy's string built-in substr"),
        ("1 Smoke(x) => Cancer(x)", "6:3: Smoke is not declared; did you mean Smokes"),
        ("1 Smokes(x, y)", "6:3: Smokes takes 1 arguments"),
        ("1 Smokes(x) & Cancer(x)", "6:13: syntax error"),
        ("1 Smokes(x) =>", "6:.*the end of the file"),
        ("Smokes(x) => Cancer(x)", "6: this formula has no weight"),
        ("1 Cancer(x).", "6: a formula has a weight or a full stop"),
        ("1e999 Cancer(x)", "6: this weight is beyond"),
        ("1 Cancer(x) ^ x = y", "6: y is in no predicate"),
        ("Age(age)\n1 Age(x) ^ Cancer(x)", "7:12: x has the type age, but Cancer wants person"),
        ("1 " + "(" * 5000, "6: this formula is nested deeper"),
        ("1 Cancer(x)" + " <=> Smokes(x)" * 30, "6: a formula may use <=>"),
        ("1 Cancer(x)" + " ^ *Smokes(x)" * 30, "6: .*past the limit of 100,000 formulas"),
        ("1 Cancer(x)" + "".join(f" ^ !Smokes(y{i})" for i in range(30)), "6: .*to be tried"),
        ("1 Cancer(x)" + "".join(f" ^ Smokes(y{i})" for i in range(40)), "6: .*to be tried"),
        ("n = {1,...,99999999999}", "6: this takes the ranges past"),
        ("n = {1,...,10}\nm = {1,...,999999}", "7: this takes the ranges past"),
        ("P(" + "t, " * 30 + "t)", "6: P has more arguments"),
        ("1 Cancer(" + '"\\' * 10**5, "6:.*expected"),
        ('#include "absent.mln"', "6: cannot include"),
        ("/* never closed", "6: this comment is never closed"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_model_is_located(files, line, message):
    with pytest.raises(ReliftError, match=rf"m\.mln:{message}"):
        mln.infer(*files(MODEL + line), "Cancer")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("smokes(Cy)", "the model does not declare smokes; did you mean Smokes"),
        ("Smokes(cy)", "cy is a variable"),
        ("Smokes(Cy, Ann)", r"this does not fit the declaration Smokes\(person\)"),
        ("!Smokes(Ann)", "an earlier line says otherwise"),
        ("?Smokes(Cy)", "evidence must be true or false"),
        ("Smokes(Cy)" + "1" * 10**5 + "x", "syntax error"),
        ("Smokes(Cy).", "syntax error: expected no full stop"),
        ("Smokes(Cy", "syntax error"),
        ("Smokes(Cy) 0.7", "soft and real-valued evidence"),
        ("Smokes(Cy) Smokes(Di)", "syntax error"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_evidence_is_located(files, line, message):
    with pytest.raises(ReliftError, match=rf"e\.db:6: {message}"):
        mln.infer(*files(evidence=EVIDENCE + line), "Cancer")


def test_differences_from_alchemy_are_named(files, caplog):
    with caplog.at_level(logging.WARNING, "relift"):
        mln.infer(*files(MODEL + "1 Smokes(x) <=> Cancer(x)", "Smokes(Ann)"), "Cancer")
    assert "for lack of any evidence: Friends" in caplog.text
    assert "m.mln:6: this formula counts as a whole" in caplog.text


def test_a_formula_of_several_clauses_is_written_in_square_brackets(files, caplog):
    learned = mln.learn(
        *files(DECLARED + "[Smokes(x) <=> Cancer(x)]", "Smokes(A)\nCancer(A)"), "Cancer"
    )
    assert str(learned).endswith("  [Smokes(x) <=> Cancer(x)]\n")
    assert not caplog.text


FUZZ_MODEL = """n = {1,...,3}
Has(page, n)
Topic(page, class!)
Good(page)
page home(page)
1 *Has(p, i) ^ (EXIST j Has(home(p), j) ^ j < i + 1) => Topic(p, +c)
-2.5e-1 FORALL p !Good(p) <=> Has(p, succ(1)) v p != "A b" // remark
Good(p) v Has(p, 1).
"""
FUZZ_DATA = 'Has(P, 1)\n!Has("A b", 2)\nP = home(P)\nTopic(P, X)\n?Topic("A b", Y)\nGood("A b")\n'


def mutated(text, rng):
    pieces = re.findall(r"\w+|\s|.", text)
    for _ in range(rng.choice([1, 1, 2, 5])):
        place = rng.randrange(len(pieces))
        new = rng.choice([*pieces, "\0", "é", "²", "٣", "9" * 5000, "/*", "...", "0", "1.5"])
        pieces[place : place + rng.randrange(3)] = [new] * rng.randrange(2)
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(3))
def test_any_damage_gives_a_result_or_a_located_error(files, tmp_path, seed):
    rng, results = random.Random(seed), 0
    for _ in range(80):
        model, data = FUZZ_MODEL, FUZZ_DATA
        if rng.random() < 0.7:
            model = mutated(model, rng)
        else:
            data = mutated(data, rng)
        paths = files(model, data)
        try:
            mln.learn(*paths, "Topic,Good", tmp_path / "out.mln", overwrite=True)
            expected = mln.infer(*paths, "Topic,Good") if "\n1 *" in model else None
        except ReliftError as error:
            assert error.where, (model, data)
            continue
        found = mln.infer(tmp_path / "out.mln", paths[1], "Topic,Good")
        assert all(0 <= chance <= 1 for chance in found.values())
        assert expected is None or found.keys() == expected.keys()
        results += 1
    assert results >= 5


def test_the_commands_print_or_write_and_never_overwrite_unasked(files, tmp_path):
    model, data = map(str, files())
    printed = CliRunner().invoke(app, ["mln", "infer", model, data, "-q", "Cancer"]).stdout
    assert printed.splitlines()[2] == "Cancer(Cy) 0.5"
    (out := tmp_path / "learned.mln").write_text("mine")
    learn = ["mln", "learn", model, data, "-q", "Cancer", "--out"]
    assert "already exists" in str(CliRunner().invoke(app, [*learn, str(out)]).exception)
    assert "is an input" in str(CliRunner().invoke(app, [*learn, model, "--overwrite"]).exception)
    assert "2 weights" in CliRunner().invoke(app, [*learn, str(out), "--overwrite"]).stdout
    assert mln.infer(out, data, "Cancer")["Cancer(Cy)"] < 0.5


def test_synthetic_mln_reaches_the_known_optimum(shared_data):
    folder = shared_data / "ilp" / "synthetic_mln"
    learned = mln.learn(folder / "q.mln", folder / "q.db", "Bin")
    assert learned.objective == pytest.approx(1382.24, abs=0.01)
    exact = np.loadtxt(folder / "q_exact_weights.txt")
    assert [weight for _, weight in learned.weights] == pytest.approx(exact, abs=0.01)


def test_voting_is_logistic_regression(shared_data, tmp_path):
    folder = shared_data / "ilp" / "voting"

    def table(name):
        votes = {}
        for sign, vote, person in re.findall(r"(!?)(\w+)\((\d+)\)", (folder / name).read_text()):
            votes.setdefault(person, {"Always": True})[vote] = not sign
        labels = [row.pop("Democrat", None) for row in votes.values()]
        return [[row[vote] for vote in sorted(row)] for row in votes.values()], labels

    peer = LogisticRegression(C=2.0**2, fit_intercept=False, tol=1e-10, max_iter=1000)
    expected = peer.fit(*table("voting-train.db")).predict_proba(table("voting-test.db")[0])
    mln.learn(folder / "voting.mln", folder / "voting-train.db", "Democrat", tmp_path / "v.mln")
    found = mln.infer(tmp_path / "v.mln", folder / "voting-test.db", "Democrat")
    assert list(found.values()) == pytest.approx(expected[:, 1], abs=1e-5)


def test_a_note_says_that_a_full_stop_made_a_formula_hard(files, caplog):
    with caplog.at_level(logging.WARNING, "relift"):
        learned = mln.learn(*files("A(t)\nB(t)\nA(x) => B(x).\n", "A(P)\nB(P)\n!A(Q)"), "B")
    assert learned.weights == []
    assert "m.mln:3: the full stop makes this formula hard, so it has no weight" in caplog.text


@pytest.mark.parametrize(
    ("term", "in_c"),
    [
        ("x % y", math.fmod),
        ("mod(x, y)", math.fmod),
        ("x / y", lambda x, y: int(x / y)),
        ("dividedBy(x, y)", lambda x, y: int(x / y)),
        ("times(x, y)", lambda x, y: x * y),
        ("x - y - 1", lambda x, y: x - y - 1),
        ("succ(x) + y * 2", lambda x, y: x + 1 + y * 2),
        ("minus(plus(x, 1), y)", lambda x, y: x + 1 - y),
    ],
)
def test_arithmetic_is_that_of_c(files, term, in_c):
    pairs = [(x, y) for x in range(-3, 4) for y in (-2, 3)]
    model = f"n = {{-9,...,10}}\nPair(n, n)\nIs(n, n, n)\nPair(x, y) => Is(x, y, {term})."
    found = mln.infer(*files(model, "".join(f"Pair{pair}\n" for pair in pairs)), "Is")
    expected = {f"Is({x},{y},{int(in_c(x, y))})" for x, y in pairs}
    assert {atom for atom, chance in found.items() if chance == 1} == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 Up(t) => Wet(t + 1)", [-1, -1, 0]),
        ("1 Up(t) => Wet(2 / t)", [0, -1, -1]),
        ("1 Up(t) => Wet(next(t))", [-1, 0, 0]),
        ("1 Up(t) ^ FORALL s (s < t v !Wet(s + 1))", [1, 1, 1]),
        ("1 Up(t) ^ EXIST s (s >= t ^ !Wet(s + 1))", [1, 1, 0]),
    ],
)
def test_a_grounding_does_not_count_where_an_argument_has_no_value(files, formula, expected):
    model = f"t = {{0,...,2}}\nUp(t)\nWet(t)\nt next(t)\n{formula}"
    found = mln.infer(*files(model, "Wet(0)\n1 = next(0)"), "Up")
    assert list(found.values()) == pytest.approx(expit(expected))
