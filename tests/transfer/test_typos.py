"""Singleton variables and unknown constants are named with their lines, and nothing else is."""

import shutil
import subprocess
from pathlib import Path

import pytest

import relift
from relift.formats.aleph.reading import read_problem
from relift.knowledge.catalog import load_knowledge, parse_knowledge
from relift.logic.reader import read_file
from relift.logic.typos import singletons
from relift.tasks.catalog import load_task
from relift.tasks.pddl.task import PddlTask
from tests.pddl.worlds import write_world
from tests.test_docs import BLOCK, PAGES
from tests.users.toys import facts_task, named_task

MACHIN = "singleton variable Machin; did you mean Machine?"


def parse(kind, text):
    return parse_knowledge(f"relift(format(1), kind({kind})).\n{text}", "k.pl")


@pytest.fixture(scope="module")
def shop():
    return named_task(["queue(m1)", "queue(m2)"], ["serve(m1)", "serve(m2)"], name="shop")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("mln_policy", "\n1 : bestAction(serve(Machine)) :- idle(Machin)."),
        ("mln_policy", "\n1 : bestAction(serve(Machin)) :- idle(Machine), queue(Machine) > 2."),
        ("rule_set", "\ntake(serve(Machine)) :- queue(Machine) > 2, \\+ idle(Machin)."),
        ("mln_q", "bins(serve(M), [1]).\n1 : levelOfQvalue(serve(Machine), 1) :- idle(Machin)."),
        ("macro", "node(1, serve(M)).\ntake(1, serve(Machine)) :- idle(Machin)."),
        ("macro", "node(1, serve(M)).\nnext(1) :- on(Machine), up(Machine), idle(Machin)."),
        ("options", "option(fix(Machine)).\nidle(Machin) -> serve(Machine)."),
        ("options", "option(fix(Machine)).\ninitiation :- idle(Machin).\ntrue -> serve(Machine)."),
        ("options", "option(fix(Machine)).\ntermination(1) :- idle(Machin).\ntrue -> wait."),
        ("options", "\nok(Machine) :- on(Machine), idle(Machin).\noption(top).\ntrue -> wait."),
        ("candidates", "relift(format(1), kind(rule_set)).\ntake(serve(Machine)) :- on(Machin)."),
    ],
)
def test_a_misspelt_variable_is_named_in_every_kind_of_knowledge(kind, text, caplog):
    parse(kind, text)
    assert caplog.messages == [f"k.pl:3: {MACHIN}"]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("mln_policy", "1 : bestAction(pass(T)) :- timeLeft < 3."),
        ("mln_policy", "1 : bestAction(pass(Mate)) :- near(Mate2), open(Mate2), on(_, _Any)."),
        ("options", "option(fix(A, B)).\ninitiation :- at(A, C).\nidle(A) -> serve(_)."),
    ],
)
def test_a_variable_that_may_stand_alone_is_not_named(kind, text, caplog):
    parse(kind, text)
    assert caplog.messages == []


def test_a_capital_letter_in_a_fact_is_named(caplog):
    parse("options", ":- table far(A, min).\nurgent(M1).\noption(top).\ntrue -> wait.")
    assert [message[:30] for message in caplog.messages] == ["k.pl:3: singleton variable M1;"]


def test_stored_knowledge_draws_no_warning(caplog):
    files = list((Path(__file__).parents[1] / "stored").glob("**/knowledge/*.pl"))
    assert len(list(map(load_knowledge, files))) > 7
    assert caplog.messages == []


def test_the_docs_rules_draw_no_warning(caplog):
    texts = [block for page in PAGES for block in BLOCK.finditer(page.read_text())]
    files = [block["code"] for block in texts if block["code"].startswith("relift(format(")]
    assert len(list(map(parse_knowledge, files))) > 1
    assert caplog.messages == []


@pytest.mark.skipif(not shutil.which("swipl"), reason="needs SWI-Prolog")
def test_singletons_are_those_that_swi_prolog_names(tmp_path):
    (path := tmp_path / "rules.pl").write_text(
        "a(X, Y) :- b(X, Z), b(_, _W).\nb(X, X) :- \\+ a(X, [Head|T]), a(T, T).\nc(X) :- a(X, X).\n"
    )
    said = subprocess.run(["swipl", "-g", "halt", path], capture_output=True, text=True).stderr
    ours = [[m.split()[3][:-1] for m in singletons(rule)] for rule in read_file(path)]
    theirs = [line.partition("[")[2][:-1] for line in said.splitlines() if "variables:" in line]
    assert [",".join(names) for names in ours if names] == theirs == ["Y,Z", "Head"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("highest_queue(m)", "object m; did you mean M?"),
        ("\\+ lowest_queue(mm1)", "object mm1; did you mean m1?"),
        ("queue_minus(M, mm2) > 0", "object mm2; did you mean m2?"),
        ("highest_queue(1)", "object 1"),
        ("M \\== first", "object first"),
        ("queue(m7) > 1, highest_queue(m7)", "feature queue(m7); did you mean queue(m2)?"),
        ("is_a(M, m), highest_queue(m1), aggregate_all(count, queue(_, 1), 2)", None),
    ],
)
def test_a_constant_that_no_state_has_is_named_once(body, message, shop, caplog):
    knowledge = parse("mln_policy", f"1 : bestAction(serve(M)) :- {body}.")
    for _ in range(2):
        knowledge.policy(shop)
    assert caplog.messages == ([f"k.pl:2: shop has no {message}"] if message else [])


def queues(rng):
    return [("queue", "m1", rng.integers(9)), ("queue", "m2", rng.integers(9)), "mood(m1, calm)"]


def test_constants_are_checked_in_a_task_given_as_facts(caplog):
    task = facts_task(queues, ["serve(m1)", "serve(m2)"], name="shop", examples=["mood(m2, sad)"])
    body = "highest_queue(m), mood(M, calm), mood(M, sad), mood(M, clam)"
    parse("rule_set", f"take(serve(M)) :- {body}.").policy(task)
    assert caplog.messages == [
        "k.pl:2: random play in shop showed no object m; did you mean M?",
        "k.pl:2: random play in shop showed no object clam; did you mean calm?",
    ]


@pytest.mark.parametrize("as_facts", [False, True])
def test_a_tasks_background_is_checked_once(as_facts, tmp_path, caplog):
    (path := tmp_path / "mine.pl").write_text(
        """busy(Machine) :- queue(Machine) > 2, highest_queue(Machin).
        first(M) :- queue(M, _), highest_queue(mm1).
        speed(M, Kind) :- queue(M, Jobs), (Jobs > 2 -> Kind = slow ; Kind = fast).
        late(M) :- speed(M, slow), M \\== m2."""
    )
    for _ in range(2):
        build, states = (
            (facts_task, queues) if as_facts else (named_task, ["queue(m1)", "queue(m2)"])
        )
        build(states, ["serve(m1)", "serve(m2)"], background=path)
    assert caplog.messages == [
        f"{path}:1: {MACHIN}",
        f"{path}:2: random play showed no object mm1; did you mean m1?",
    ]


def test_constants_are_checked_in_every_part_of_a_file_of_options(caplog):
    text = """low(X) :- on(X, flor).
        size(X, small) :- clear(X).
        option(top).
        goal(on(b1, tabel)).
        size(X, small), size(X, smal), low(X), height(grund) < 1 -> move(X, floor)."""
    parse("options", text).policy(load_task("blocks:on:3"))
    found = [(message[:6], message.split()[5].rstrip(";")) for message in caplog.messages]
    assert found == [
        ("k.pl:2", "flor"),
        ("k.pl:5", "tabel"),
        ("k.pl:6", "smal"),
        ("k.pl:6", "grund"),
    ]


def test_types_and_objects_of_pddl_are_told_apart(tmp_path, caplog):
    task = PddlTask.load(*write_world("courier", tmp_path, [2]))
    text = "take(drive(V, A, B)) :- isA(V, van), isA(A, twon), road(A, t1), parked(van, B)."
    parse("rule_set", text).policy(task)
    assert [message.partition(" has no ")[2] for message in caplog.messages] == [
        "object twon; did you mean town?",
        "object van",
    ]


def test_an_aleph_background_is_checked_unless_it_says_not_to(tmp_path, caplog):
    rule = "busy(Machine) :- on(Machine), loud(Machin).\n"
    (path := tmp_path / "shop.b").write_text(f"{rule}:- style_check(-singleton).\n{rule}")
    for _ in range(2):
        read_problem(path)
    assert caplog.messages == [f"{path}:1: {MACHIN}"]


def test_evaluate_names_a_typo_once(shop, tmp_path, caplog):
    rule = "1 : bestAction(serve(Machine)) :- highest_queue(Machin)."
    (path := tmp_path / "k.pl").write_text(f"relift(format(1), kind(mln_policy)).\n{rule}")
    relift.evaluate(path, shop, 5)
    assert caplog.messages == [f"{path}:2: {MACHIN}"]
