import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relift.errors import ReliftError
from relift.tasks.pddl.checker import check_plan
from relift.tasks.pddl.reader import load_domain, load_problem, parse_domain, parse_problem
from relift.tasks.pddl.task import PddlTask
from tests.pddl.worlds import COURIER, HALLS, WORLDS, courier, halls, shuffled

PROBLEM = courier(2, random.Random(0))


def contents(domain_text, problem_text):
    domain = parse_domain(domain_text)
    problem = parse_problem(problem_text, domain)
    return domain.predicates, domain.schemas, vars(problem) | {"where": None}


@pytest.mark.parametrize(
    "change",
    [
        str.upper,
        shuffled,
        lambda text: text.replace(" ", " ; a (comment\n\t"),
        lambda text: text.replace(" ?", "?").replace("- town", "-town"),
        lambda text: f'(in-package "PDDL")\n{text}',
    ],
)
def test_the_way_a_file_is_written_changes_nothing(change):
    if change is shuffled:
        assert shuffled(PROBLEM) != PROBLEM
    assert contents(change(COURIER), change(PROBLEM)) == contents(COURIER, PROBLEM)


def test_a_file_saved_on_windows(tmp_path):
    (file := tmp_path / "d.pddl").write_bytes(COURIER.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_domain(file).schemas == parse_domain(COURIER).schemas


def test_a_forall_goal_becomes_literals_where_static_facts_decide():
    goal = "(forall (?d - device) (imply (fitted ?d h0) (not (running ?d))))"
    text = f"""(define (problem p) (:domain halls) (:objects h0 - hall a b - lamp)
        (:init (fitted b h0)) (:goal (and {goal} (or (in h0) (in porch)))))"""
    problem = parse_problem(text, parse_domain(HALLS))
    assert list(map(str, problem.goals)) == ["(not (running b))"]
    assert len(problem.other_goals) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(:action collect", "(:durative-action collect", ":9: durative actions"),
        ("(:action collect", "(:derived (idle ?v) (and)) (:action collect", ":9: derived pred"),
        ("(idle ?v))\n    :effect", "(> (load ?v) 2))\n :effect", ":10: numeric conditions"),
        ("(holds ?v ?p)))\n  (:a", "(decrease (f) 1)))\n  (:a", ":11: numeric fluents"),
        (
            "(road ?a ?b))",
            "(raod ?a ?b))",
            ":7: the predicate raod is not declared; did you mean road",
        ),
        ("(road ?a ?b))", "(road ?a))", ":7: road takes 2 argument(s), but has 1"),
        ("(road ?a ?b))", "(road ?a ?c))", ":7: the variable ?c is not declared"),
        ("(?v - van ?a", "(?v - vam ?a", ":6: the type vam is not declared"),
        ("(?v - van ?a", "(?b - van ?a", ":6: this list has the same variable twice"),
        (":action collect", ":action drive", ":9: the action drive is declared twice"),
        ("(road ?a ?b))", "(road ?a ?b)", ":2: this ( is never closed"),
        ("(road ?a ?b))", "(road ?a ?b)))", ":14: this ) closes nothing"),
        ("(road ?a ?b))", "(not " * 99 + "(road ?a ?b)" + ")" * 100, ":7: brackets nest deeper"),
        ("(domain courier)", "(problem p)", ":2: expected a domain file"),
    ],
)
def test_a_fault_in_a_domain_is_named_with_its_line(old, new, message):
    with pytest.raises(ReliftError) as caught:
        parse_domain(COURIER.replace(old, new, 1), "d.pddl")
    assert str(caught.value).startswith(f"d.pddl{message}")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(idle v0)", "(idle v9)", ":3: the object v9 is not declared"),
        ("(idle v0)", "(idle p0)", ":3: idle takes a van, but p0 is not one"),
        ("(idle v0)", "(at 10 (idle v0))", ":3: timed initial literals"),
        ("(:goal", "(:constraints (always (idle v0))) (:goal", ":4: trajectory constraints"),
        ("(:goal (and", "(:goal (and (preference a (idle v0))", ":4: preferences"),
        ("(:goal", "(:metric maximize (total-cost)) (:goal", ":4: the only supported metric"),
        (
            "(:goal (and",
            "(:goal (forall (?a ?b ?c ?d ?e ?f ?g) (and))) (:length (and",
            ":4: this has more goals",
        ),
    ],
)
def test_a_fault_in_a_problem_is_named_with_its_line(old, new, message):
    with pytest.raises(ReliftError) as caught:
        parse_problem(PROBLEM.replace(old, new, 1), parse_domain(COURIER), "p.pddl")
    assert str(caught.value).startswith(f"p.pddl{message}")


def tokens(text):
    return text.replace("(", " ( ").replace(")", " ) ").split()


SEEDS = [(domain, generate(2, random.Random(1))) for domain, generate in WORLDS.values()]
WORDS = sorted({*tokens(HALLS + halls(1, random.Random(0))), "()", "1e999", "nan", "?", "é", "'"})


def mutated(text, rng):
    """A word or a whole list is dropped, doubled or replaced, so most results still balance."""
    parts = tokens(text)

    def span():
        start = stop = rng.choice([n for n, part in enumerate(parts) if part != ")"])
        depth = 0
        while depth := depth + (parts[stop] == "(") - (parts[stop] == ")"):
            stop += 1
        return slice(start, stop + 1)

    place = span()
    parts[place] = rng.choice([[], parts[place] * 2, parts[span()], [rng.choice(WORDS)]])
    return " ".join(parts)


def read_and_step(domain_text, problem_text):
    try:
        domain = parse_domain(domain_text, "d")
        problem = parse_problem(problem_text, domain, "p")
    except ReliftError as error:
        assert error.where.file in ("d", "p") and error.where.line
        return None
    task = PddlTask("fuzzed", domain, [problem])
    start = task.starts
    assert task.at_goal(start)[0] == (check_plan(domain, problem, []).fault is None)
    for row in task.legal(start).actions[:2]:
        fault = check_plan(domain, problem, [task.codec.decode(row)]).fault
        assert task.step(start, row[None], None).outcome.succeeded[0] == (not fault)
        assert not fault or "the goal" in fault
    return task


def test_a_damaged_file_gives_a_working_task_or_a_located_error():
    rng, read = random.Random(0), 0
    for _ in range(600):
        texts = list(rng.choice(SEEDS))
        which = rng.randrange(2)
        texts[which] = mutated(texts[which], rng)
        read += read_and_step(*texts) is not None
    assert 50 < read < 550


@settings(max_examples=100)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=20))
def test_any_text_gives_a_located_error(words):
    assert read_and_step(f"(define (domain d) {' '.join(words)})", "") is None


def test_every_shared_file_is_read(shared_data):
    domains = sorted(shared_data.glob("pddl*/*/domain.pddl"))
    domains = [file for file in domains if "(:derived" not in file.read_text()]
    assert len(domains) >= 26
    for file in domains:
        problem = max(file.parent.glob("**/*p*.pddl"), key=lambda f: (f != file, -f.stat().st_size))
        assert load_problem(problem, load_domain(file)).goals
