from itertools import product

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import relift
from relift.core.play import play
from relift.core.policy import random_policy
from relift.errors import ReliftError
from relift.logic.terms import key_of, make
from relift.tasks.pddl.checker import PlainState, check_plan
from relift.tasks.pddl.reader import parse_domain, parse_problem
from relift.tasks.pddl.task import PddlTask
from tests.pddl.worlds import HALLS, WORLDS, twin, write_world


def allows(state, action):
    return twin(state).apply(action) is None


def changing(task, facts):
    return {fact for fact in facts if key_of(fact)[0] in task.domain.fluents}


@pytest.mark.parametrize("world", WORLDS)
def test_the_simulator_agrees_with_plain_sets_of_facts(world, tmp_path):
    task = PddlTask.load(*write_world(world, tmp_path, [1, 2]))
    played = play(task, random_policy(task), 4, np.random.default_rng(0))
    for episode in range(4):
        rows = np.flatnonzero(played.episode == episode)[:25]
        problem = task.problems[played.states.problems[played.before[rows[0]]]]
        state = PlainState(task.domain, problem)
        everything = [
            make(schema.name, *args)
            for schema in task.domain.schemas.values()
            for args in product(*(problem.objects[kind] for kind in schema.types))
        ]
        for row in rows:
            legal = map(
                task.codec.decode, task.legal(played.states.take([played.before[row]])).actions
            )
            assert set(legal) == {action for action in everything if allows(state, action)}
            assert state.apply(task.codec.decode(played.actions[row])) is None
            facts = played.states.facts_of(played.after[row])
            assert len(facts) == len(set(facts))
            assert changing(task, facts) == changing(task, state.facts)
            assert played.rewards[row] == (not state.unmet_goals())


def test_the_environment_follows_the_simulator_on_competition_files(shared_data):
    rng = np.random.default_rng(0)
    for folder in sorted(path.parent for path in shared_data.glob("pddl-syntax/*/p.pddl")):
        task = PddlTask.load(folder / "domain.pddl", [folder])
        env, state = task.make_env(), PlainState(task.domain, task.problems[0])
        mask = env.reset(seed=0)[1]["action_mask"]
        for _ in range(5):
            for index in rng.integers(len(mask), size=10):
                assert mask[index] == allows(state, env.actions[index])
            index = rng.choice(np.flatnonzero(mask))
            assert state.apply(env.actions[index]) is None
            flags, *_, info = env.step(index)
            shown = [atom for atom, flag in zip(env.atoms, flags, strict=True) if flag]
            assert changing(task, shown) == changing(task, state.facts)
            mask = info["action_mask"]


def test_the_environment(tmp_path, monkeypatch):
    domain, problems = write_world("courier", tmp_path, [1, 2])
    env = relift.load_task(f"pddl:{domain},{problems[0]},{problems[1]}").make_env("ansi")
    mask = env.reset(options={"problem": 1})[1]["action_mask"]
    assert mask.dtype == np.int8 and "(idle v0)" in env.render()
    with pytest.raises(ReliftError, match="is not legal in this state"):
        env.step(int(mask.argmin()))
    for number in (2, -1, "0"):
        with pytest.raises(ReliftError, match="the problem's number must be"):
            env.reset(options={"problem": number})
    assert env.actions == PddlTask.load(domain, problems[::-1]).make_env().actions


def test_the_environment_passes_gymnasiums_checks(tmp_path):
    (tmp_path / "d").write_text("""(define (domain d) (:predicates (lit ?x))
        (:action on :parameters (?x) :effect (lit ?x))
        (:action off :parameters (?x) :effect (not (lit ?x))))""")
    (tmp_path / "p").write_text("(define (problem p) (:objects a b) (:goal (and (lit a) (lit b))))")
    check_env(PddlTask.load(tmp_path / "d", [tmp_path / "p"]).make_env(), skip_render_check=True)


def test_the_checker_adds_up_costs_and_names_faults():
    domain = parse_domain(HALLS)
    text = """(define (problem p) (:objects h - hall l - lamp)
        (:init (in porch) (door h porch) (fitted l h) (= (width h) 5)) (:goal (running l)))"""
    problem = parse_problem(text, domain)
    walk, flip = make("walk", "porch", "h"), make("flip", "h")
    assert check_plan(domain, problem, [walk, flip]) == (None, 7)
    assert (
        check_plan(domain, problem, [walk, flip, flip]).fault == "the goal (running l) is not met"
    )
    assert check_plan(domain, problem, [flip]).fault.startswith("step 1, (flip h): its precond")
    assert check_plan(domain, problem, [make("fly")]).fault.endswith("no such action")
