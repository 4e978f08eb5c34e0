import pytest

import relift
from relift.errors import ReliftError
from relift.knowledge.catalog import parse_knowledge
from relift.tasks.pddl import limits
from relift.tasks.pddl.checker import check_plan
from relift.tasks.pddl.reader import parse_domain, parse_problem


def many(text, count):
    return " ".join(text.format(n, n + 1) for n in range(count))


def files(types="", predicates="", needs="()", effects="", objects="", goal="(done a)"):
    return (
        f"""(define (domain d) (:types t {types})
        (:predicates (fit ?x) (done ?x) {predicates})
        (:action do :parameters (?x) :precondition {needs} :effect (and (done ?x) {effects})))""",
        f"(define (problem p) (:objects a {objects})\n(:init (fit a)) (:goal {goal}))",
    )


def written(folder, **parts):
    paths = folder / "d", folder / "p"
    for path, text in zip(paths, files(**parts), strict=True):
        path.write_text(text)
    return paths


@pytest.mark.parametrize(
    ("limit", "parts", "message"),
    [
        (limits.MAX_NAME, lambda n: {"objects": "o" * n}, "p:1: a name is longer"),
        (limits.MAX_SUPERTYPES - 1, lambda n: {"types": many("t{1} - t{0}", n)}, "d:1: .* above"),
        (limits.MAX_VARIABLES, lambda n: {"predicates": f"(p {many('?v{}', n)})"}, "d:2: .* vari"),
        (
            limits.MAX_VARIABLES,
            lambda n: {"needs": many("(exists (?v{})", n) + "(fit ?x)" + ")" * n},
            "d:3: .* quantified variables",
        ),
        (
            limits.MAX_LISTS - 1,
            lambda n: {"needs": f"(or {many('(fit ?x)', n)})"},
            "d:3: .* bracketed parts",
        ),
        (
            2,
            lambda n: {
                "objects": many("o{}", 99),
                "goal": f"(and {many('(forall (?a ?b) (and))', n)})",
            },
            "p:2: .* goals",
        ),
    ],
)
def test_a_file_is_read_up_to_a_limit_and_refused_past_it(limit, parts, message):
    def read(size):
        domain, problem = files(**parts(size))
        return parse_problem(problem, parse_domain(domain, "d"), "p")

    assert read(limit).name == "p"
    with pytest.raises(ReliftError, match=message):
        read(limit + 1)


def test_skills_for_the_longest_disjunction_can_be_read_back(tmp_path):
    others = many("(p{} ?x)", limits.MAX_LISTS - 2)
    paths = written(tmp_path, predicates=others, needs=f"(or (fit ?x) {others})")
    assert relift.solve(parse_knowledge(relift.skills(*paths).text()), *paths)


def test_too_many_instances_are_refused_in_the_domains_own_words(tmp_path, monkeypatch):
    three = many("?v{}", 3)
    effects = f"(forall ({three}) (p {three}))"
    paths = written(tmp_path, predicates=f"(p {three})", effects=effects, objects=many("o{}", 22))
    with pytest.raises(ReliftError, match=r"learn skills from: p has more instances than"):
        relift.skills(*paths)
    monkeypatch.setattr("relift.logic.tables.MAX_DERIVED", 100)
    with pytest.raises(ReliftError, match=r"learn skills from: the reachable actions and facts"):
        relift.skills(*paths)


@pytest.mark.parametrize(
    "goal",
    [
        "(or)",
        "(not (exists (?x - object) (and)))",
        "(or (not (fit a)) (done a) (done b))",
        "(exists (?x - object ?y - object) (and (done ?x) (not (= ?x ?y))))",
        "(not (exists (?x - object) (= ?x a)))",
    ],
)
def test_an_unmet_goal_is_named_in_pddl(goal):
    domain, problem = files(objects="b", goal=goal)
    fault = check_plan(model := parse_domain(domain), parse_problem(problem, model), []).fault
    assert fault == f"the goal {goal} is not met"


def test_quantifiers_cannot_make_endless_work(tmp_path, monkeypatch):
    six, objects = many("?v{}", 6), many("o{}", 40)
    skills = parse_knowledge("relift(format(1), kind(options)). option(top). true -> do(a).")
    paths = written(
        tmp_path, predicates=f"(p {six})", effects=f"(forall ({six}) (p {six}))", objects=objects
    )
    assert "d:3: do changes more p facts than the limit" in relift.solve(skills, *paths).failure
    monkeypatch.setattr("relift.tasks.pddl.checker.MAX_TESTS", 1000)
    domain, problem = files(objects=objects, goal=f"(exists ({six}) (not (= ?v0 ?v0)))")
    with pytest.raises(ReliftError, match=r"p:2: .* cases of its quantifiers"):
        check_plan(model := parse_domain(domain), parse_problem(problem, model, "p"), [])
