"""Action costs, in each form that the PDDL 3.1 grammar gives them."""

import pytest

import relift
from relift.errors import ReliftError
from relift.logic.terms import make
from relift.tasks.pddl.checker import check_plan
from relift.tasks.pddl.reader import parse_domain, parse_problem
from relift.tasks.pddl.task import PddlTask

SWITCHES = """(define (domain d) (:predicates (on ?x))
  (:functions (total-cost) (fee) - number (w ?x) - number)
  (:action up :parameters (?x) :precondition (not (on ?x)) :effect (and (on ?x) (increase {}))))"""
BOTH_ON = "(define (problem p) (:objects a b) (:init {}) (:goal (and (on a) (on b))) {})"
BY_OBJECT = "(total-cost) (w ?x)"
ROADS = """(define (domain roads) (:predicates (at ?x)) (:functions (total-cost) (length ?a ?b))
  (:action go :parameters (?a ?b) :precondition (at ?a)
    :effect (and (at ?b) (not (at ?a)) (increase (total-cost) (length ?a ?b)))))"""
PLAN = [make("up", "a"), make("up", "b")]


def read(cost, init, metric=""):
    domain = parse_domain(SWITCHES.format(cost))
    return domain, parse_problem(BOTH_ON.format(init, metric), domain)


def solved(folder, domain, small, large=None):
    paths = [folder / name for name in ("domain.pddl", "small.pddl", "large.pddl")]
    for path, text in zip(paths, (domain, small, large or small), strict=True):
        path.write_text(text)
    return relift.solve(relift.skills(paths[0], [paths[1]]), paths[0], paths[2])


@pytest.mark.parametrize(
    ("cost", "init", "metric", "total"),
    [
        ("total-cost 2", "", "(:metric minimize (total-cost))", 4),
        ("(total-cost) 0.5", "(= total-cost 3)", "(:metric minimize total-cost)", 4),
        ("(total-cost) fee", "(= fee 3) (= (fee) 3.0)", "(:metric minimize total-time)", 6),
        (BY_OBJECT, "(= (w a) 0) (= (w b) 7) (= a a) (not (= a b)) (not (on a))", "", 7),
    ],
)
def test_each_form_of_a_cost_adds_up(cost, init, metric, total):
    assert check_plan(*read(cost, init, metric), PLAN) == (None, total)


@pytest.mark.parametrize(
    ("cost", "init", "message"),
    [
        ("(total-cost) (* 2 (w ?x))", "", "arithmetic expressions"),
        ("(total-cost) (total-cost)", "", "a cost that depends on"),
        ("fee 1", "", "numeric fluents"),
        ("(total-cost) w", "", "w takes 1 argument"),
        ("(total-cost) 1) (when (= fee 1) (on ?x)", "", "numeric conditions"),
        (BY_OBJECT, "(= (w a) 1) (= (w a) 2)", "already has the value 1"),
        (BY_OBJECT, "(not (on a)) (on a)", "both true and false"),
    ],
)
def test_what_has_no_meaning_here_is_refused_by_name(cost, init, message):
    with pytest.raises(ReliftError, match=message):
        read(cost, init)


@pytest.mark.parametrize(("cost", "legal"), [(BY_OBJECT, PLAN[:1]), ("total-cost fee", [])])
def test_an_action_whose_cost_is_undefined_does_not_apply(cost, legal):
    domain, problem = read(cost, "(= (w a) 2)")
    assert check_plan(domain, problem, PLAN).fault.endswith("has no value")
    task = PddlTask("t", domain, [problem])
    assert list(map(task.codec.decode, task.legal(task.starts).actions)) == legal


def test_skills_find_a_plan_only_where_costs_are_defined(tmp_path):
    partly = BOTH_ON.format("(= (w a) 2)", "")
    assert solved(tmp_path, SWITCHES.format("total-cost 2"), partly).cost == 4
    assert "(on b) is not met" in solved(tmp_path, SWITCHES.format(BY_OBJECT), partly).failure
    wholly = BOTH_ON.format("(= (w a) 2) (= (w b) 2)", "")
    assert not solved(tmp_path, SWITCHES.format(BY_OBJECT), wholly, partly)


def test_skills_travel_only_where_a_length_is_given(tmp_path):
    def line(size):
        names = " ".join(f"p{n}" for n in range(size + 1))
        init = "".join(
            f"(= (length p{n} p{n + 1}) 3) (= (length p{n + 1} p{n}) 1)" for n in range(size)
        )
        return (
            f"(define (problem p) (:objects {names}) (:init (at p0) {init}) (:goal (at p{size})))"
        )

    assert solved(tmp_path, ROADS, line(4), line(30)).cost == 90
