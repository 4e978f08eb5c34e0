from collections import deque
from functools import cache

import numpy as np
import pytest
from typer.testing import CliRunner

import relift
from relift.cli.planning import app
from relift.errors import ReliftError
from relift.knowledge.catalog import parse_knowledge
from relift.planning.ground_problem import ground_problems
from relift.planning.operators import operators_of
from relift.tasks.pddl.checker import PlainState, check_plan
from relift.tasks.pddl.task import PddlTask
from tests.pddl.worlds import WORLDS, scrambled, shuffled, twin, write_world

SIZES = [1, 2, 2, 3, 3, 4, 4, 5]


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """For a world: its skills as a file, its domain, and a problem ten times the size."""

    @cache
    def learn(world, change=str):
        folder = tmp_path_factory.mktemp(world)
        domain, problems = write_world(world, folder, SIZES, change=change)
        relift.skills(domain, problems, folder / "skills.pl")
        return folder / "skills.pl", domain, write_world(world, folder, [50], 100, change)[1][0]

    return learn


@pytest.mark.parametrize("world", WORLDS)
def test_skills_from_small_problems_solve_a_large_one_whatever_the_names(learned, world):
    skills, domain, problem = learned(world, scrambled)
    plan = relift.solve(skills, domain, problem)
    task = PddlTask.load(domain, [problem])
    assert plan and check_plan(task.domain, task.problems[0], plan.actions).fault is None


def test_the_order_of_lists_changes_neither_skills_nor_plans(learned):
    plain, mixed = learned("raft"), learned("raft", shuffled)
    assert plain[0].read_text() == mixed[0].read_text()
    assert relift.solve(*plain) == relift.solve(*mixed)


def test_tilde_learns_to_build_from_the_bottom(learned):
    text = learned("plates")[0].read_text()
    assert "\\+ outOfPlaceBy_under(A)" in text
    assert len(relift.solve(*learned("plates"))) <= 2 * 52


@pytest.mark.parametrize(
    "actions",
    [
        """(:action break :parameters (?x) :effect (shut ?x))
        (:action do :parameters (?x) :effect (done ?x)
         :precondition (forall (?y) (imply (road ?x ?y) (not (shut ?y)))))""",
        """(:action open :parameters (?x) :effect (not (shut ?x)))
        (:action do :parameters (?x) :effect (when (not (shut ?x)) (done ?x)))""",
        """(:action release :effect (not (braked)))
        (:action go :parameters (?x ?y) :effect (and (at ?y) (not (at ?x)))
         :precondition (and (at ?x) (road ?x ?y) (not (braked))))
        (:action do :parameters (?x) :precondition (at ?x) :effect (and (done ?x) (braked)))""",
    ],
)
def test_no_rule_calls_for_an_absence_that_has_no_skill(actions, tmp_path):
    (domain := tmp_path / "d").write_text(f"""(define (domain d)
        (:predicates (shut ?x) (done ?x) (road ?x ?y) (at ?x) (braked)) {actions})""")
    (problem := tmp_path / "p").write_text("""(define (problem p) (:objects a b c)
        (:init (shut b) (braked) (at a) (road a b) (road b c) (road c a))
        (:goal (and (done b) (done c))))""")
    assert relift.solve(relift.skills(domain, problem), domain, problem)


def test_a_search_finds_plans_as_short_as_a_plain_one(tmp_path):
    for world in ("plates", "halls"):
        task = PddlTask.load(*write_world(world, tmp_path, [2], seed=3))
        problem, actions = task.problems[0], task.make_env().actions
        ground = ground_problems(task, operators_of(task.domain))[0]
        depths, start = {}, PlainState(task.domain, problem)
        queue, seen = deque([(start, 0)]), {frozenset(start.facts)}
        while queue:
            state, depth = queue.popleft()
            for goal in problem.goals:
                if (goal.atom in state.facts) == goal.positive:
                    depths.setdefault(goal, depth)
            for action in actions if len(depths) < len(problem.goals) else ():
                after = twin(state)
                if after.apply(action) is None and frozenset(after.facts) not in seen:
                    seen.add(frozenset(after.facts))
                    queue.append((after, depth + 1))
        assert max(depths.values()) > 1
        for goal in filter(depths.get, depths):
            plan, _ = ground.plan(problem.start, goal, 1000, np.random.default_rng(0))
            assert len(plan) == depths[goal]


def test_revising_keeps_old_rules_and_mends_what_fails(learned, tmp_path):
    skills, domain, large = learned("raft")
    problems = write_world("raft", tmp_path, [2, 3, 4])[1]
    assert str(relift.skills(domain, problems, from_=skills)) == relift.show(skills)
    hasty = parse_knowledge("""relift(format(1), kind(options)).
        option(hurry).
        goal_Not_cold(S) -> light(S, _, _).
        true -> drift(_, _).""")
    assert not relift.solve(hasty, domain, large)
    revised = relift.skills(domain, problems, from_=hasty)
    assert "true -> drift(_, _)." in revised.rules()
    assert relift.solve(parse_knowledge(revised.text()), domain, large)


def test_revising_keeps_comments_beside_their_clauses(tmp_path, caplog):
    domain, problems = write_world("raft", tmp_path, [2, 3])
    (old := tmp_path / "old.pl").write_text("""% Mine
        relift(format(1), kind(options)).
        /* Two
        lines */
        option(hurry).
        goal_Not_cold(S), % inside
            S \\== 'a % b' -> light(S, _, _).
        % above
        afloat(bo) -> drift(_, _). % beside
        % last""")
    text = relift.skills(domain, problems, tmp_path / "new.pl", from_=old).text()
    assert "% lines\noption(hurry)." in " ".join(text.split("         "))
    assert "% inside\ngoal_Not_cold(S)" in text and "% above\n% beside\nafloat(bo)" in text
    assert text.endswith("% last\n") and text.count("% Mine") == text.count("% b'") == 1
    assert "old.pl:9:" in caplog.text and "has no object bo" in caplog.text
    assert relift.skills(domain, problems, from_=tmp_path / "new.pl").text().count("%") == (
        text.count("%")
    )


@pytest.mark.parametrize(
    "options",
    [
        "% Title\n\n% Own\noption(top).\nfail -> top.\n",
        "% Title\n\n% Own\noption(get(P, T)).\n% Aim\ngoal(lies(P, T)).\ntermination(0.1234567).\n"
        "fail -> drive(_, _, T).\n",
    ],
)
def test_revising_keeps_all_of_a_file_that_a_person_wrote(options, tmp_path):
    domain, problems = write_world("courier", tmp_path, [1])
    title, rest = options.split("\n\n")
    (old := tmp_path / "old.pl").write_text(f"{title}\nrelift(format(1), kind(options)).\n{rest}")
    text = relift.skills(domain, problems, from_=old).text()
    assert rest in text and text.index(title) < text.index("\noption(")


@pytest.mark.parametrize(
    ("goal", "length"),
    [
        ("(or (lies p island) (lies p c))", 4),
        ("(and (lies p c) (or (lies p a) (lies q b)))", 9),
        ("(exists (?t - town) (and (lies p ?t) (lies q ?t) (road ?t c)))", 7),
        ("(forall (?p - parcel) (exists (?t - town) (and (road ?t c) (lies ?p ?t))))", 7),
        ("(imply (lies p a) (lies p b))", 3),
    ],
)
def test_a_goal_that_can_be_met_in_many_ways_is_pursued(learned, tmp_path, goal, length):
    domain, problems = write_world("courier", tmp_path, [2])
    problems[0].write_text(f"""(define (problem p) (:objects a b c island - town p q - parcel
        v - van) (:init (road a b) (road b a) (road b c) (road c b) (parked v a) (idle v)
        (lies p a) (lies q a)) (:goal {goal}))""")
    plan = relift.solve(learned("courier")[0], domain, problems[0])
    assert plan and len(plan) <= length
    assert relift.evaluate(learned("courier")[0], f"pddl:{domain},{problems[0]}", 1).score


def test_the_skills_play_and_teach_in_a_task(learned, tmp_path):
    skills = learned("courier")[0]
    domain, problems = write_world("courier", tmp_path, [4], seed=7)
    task = f"pddl:{domain},{problems[0]}"
    assert relift.evaluate(skills, task, 3).score == 1
    assert "allGoals" in repr(relift.explain(skills, task))
    trained = relift.train(task, 50, from_=skills)
    assert (
        relift.evaluate(trained, task, 20).score > 0.5 > relift.evaluate("random", task, 20).score
    )


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("true -> drive(_, _, _).", "the rules go in circles"),
        ("true -> random_action.", "the rules go in circles"),
        ("true -> collect(_, _, nowhere).", "no rule applies"),
        ("true -> top.", "does this recursion end?"),
    ],
)
def test_solve_exits_with_1_and_names_a_goal(rule, cause, tmp_path):
    domain, problems = write_world("courier", tmp_path, [8])
    (file := tmp_path / "k.pl").write_text(f"relift(format(1), kind(options)). option(top). {rule}")
    result = CliRunner().invoke(app, ["solve", *map(str, [file, domain, *problems])])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "the goal (lies p" in result.stderr and cause in result.stderr


def test_a_call_that_cannot_act_is_passed_over(tmp_path):
    domain, problems = write_world("raft", tmp_path, [1])
    skills = parse_knowledge("""relift(format(1), kind(options)).
        option(top).
        flows(Bank, _) -> gatherAt(Bank).
        true -> light(_, _, _).
        true -> drift(_, _).
        option(gatherAt(Bank)).
        true -> gatherAt(Bank).
        true -> gather(_, Bank).""")
    assert len(relift.solve(skills, domain, problems[0])) == 5


def test_the_commands(tmp_path):
    domain, problems = write_world("halls", tmp_path, [2, 3])
    out = tmp_path / "k.pl"
    learn = ["skills", *map(str, [domain, tmp_path, "--out", out])]
    assert CliRunner().invoke(app, learn).exit_code == 0
    assert isinstance(CliRunner().invoke(app, learn).exception, ReliftError)
    result = CliRunner().invoke(app, ["solve", *map(str, [out, domain, problems[1]])])
    assert result.stdout == str(relift.solve(out, domain, problems[1]))
    assert result.stdout.startswith("(walk porch h")


def test_skills_for_another_domain_are_refused_by_line(learned):
    with pytest.raises(ReliftError, match=r"skills.pl:\d+: .* is neither an action nor"):
        relift.solve(learned("raft")[0], *learned("plates")[1:])


def test_a_competition_domain_with_dead_ends(shared_data):
    folder = shared_data / "pddl" / "childsnack"
    skills = relift.skills(folder / "domain.pddl", folder / "train")
    plan = relift.solve(skills, folder / "domain.pddl", folder / "test" / "medium-p30.pddl")
    assert plan and len(plan) < 1.2 * 123
