"""What the environment's indices mean, and how it answers misuse."""

import gymnasium
import numpy as np
import pytest

from relift.core.play import play
from relift.core.policy import random_policy
from relift.errors import ReliftError
from relift.logic.terms import make
from relift.tasks.pddl import indexing
from relift.tasks.pddl.reader import parse_domain, parse_problem
from relift.tasks.pddl.task import PddlTask

ROADS = """(define (domain roads) (:predicates (road ?a ?b) (at ?a))
  (:action go :parameters (?a ?b) :precondition (and (at ?a) (road ?a ?b))
    :effect (and (at ?b) (not (at ?a)))))"""
EAST = "(:objects a b c) (:init (at a) (road a b) (road b c)) (:goal (at c))"
WEST = "(:objects c b a) (:init (at c) (road c b) (road b a)) (:goal (at a))"


def task_of(*problems, domain=ROADS):
    model = parse_domain(domain)
    texts = [f"(define (problem p) {text})" for text in problems]
    return PddlTask("test", model, [parse_problem(text, model, "p.pddl") for text in texts])


def true_atoms(env, flags):
    return {env.atoms[place] for place in np.flatnonzero(flags)}


def test_indices_depend_only_on_the_domain_and_the_objects():
    east, west, both = (task_of(*some).make_env() for some in ([EAST], [WEST], [WEST, EAST]))
    assert east.actions == tuple(make("go", a, b) for a in "abc" for b in "abc")
    assert (east.actions, east.atoms) == (west.actions, west.atoms) == (both.actions, both.atoms)
    flags, _ = west.reset()
    facts = {make("at", "c"), make("road", "c", "b"), make("road", "b", "a"), make("goal_at", "a")}
    assert true_atoms(west, flags) == facts | {make("isA", item, "object") for item in "abc"}
    assert np.array_equal(both.reset(options={"problem": 0})[0], flags)


def test_a_list_that_is_too_long_has_only_what_can_be_reached(monkeypatch, caplog):
    monkeypatch.setattr(indexing, "MAX_LISTED", 8)
    env = task_of(EAST).make_env()
    assert env.actions == (make("go", "a", "b"), make("go", "b", "c"))
    assert "an index may mean something else" in caplog.text
    env.reset()
    assert true_atoms(env, env.step(0)[0]) == {make("at", "b"), make("goal_at", "c")}


def test_effects_and_goals_that_ignore_types_have_indices():
    domain = """(define (domain d) (:types lamp wall door) (:predicates (lit ?l - lamp))
      (:action light :parameters () :effect (forall (?w - wall) (lit ?w))))"""
    env = task_of("(:objects w - wall d - door) (:goal (lit d))", domain=domain).make_env()
    env.reset()
    assert true_atoms(env, env.step(0)[0]) >= {make("lit", "w"), make("goal_lit", "d")}


def test_masks_and_endings():
    env = task_of(EAST).make_env()
    for early in (lambda: env.step(1), env.action_masks, env.render):
        with pytest.raises(gymnasium.error.ResetNeeded, match="call reset before"):
            early()
    info = env.reset()[1]
    for index, is_last in ((1, False), (5, True)):
        assert np.flatnonzero(env.action_masks()).tolist() == [index]
        assert np.array_equal(env.action_masks(), info["action_mask"])
        _, reward, terminated, _, info = env.step(np.array(index))
        assert reward == terminated == info["is_success"] == is_last
    with pytest.raises(ReliftError, match="the episode has ended"):
        env.step(1)
    assert env.reset()[1]["action_mask"][1] and not env.step(1)[2]


def test_no_step_follows_a_truncation():
    env = task_of("(:objects a b) (:init (at a) (road a a)) (:goal (at b))").make_env()
    env.reset()
    assert [env.step(0)[3] for _ in range(40)] == [False] * 39 + [True]
    with pytest.raises(ReliftError, match="the episode has ended"):
        env.step(0)


def test_a_start_with_no_legal_action_is_named():
    task = task_of(EAST, "(:objects a b) (:init (at a)) (:goal (at b))")
    with pytest.raises(ReliftError, match=r"p\.pddl: no action is legal at the start"):
        play(task, random_policy(task), 10, np.random.default_rng(0))


def test_maskable_ppo_trains_in_it():
    maskable = pytest.importorskip("sb3_contrib").MaskablePPO
    model = maskable("MlpPolicy", task_of(EAST, WEST).make_env(), n_steps=16, batch_size=16)
    assert list(model.learn(16).ep_success_buffer) == [True] * 8


def test_static_facts_about_one_object_stand_in_for_types_in_a_long_list(monkeypatch):
    monkeypatch.setattr(indexing, "MAX_LISTED", 150)
    domain = """(define (domain d) (:predicates (car ?c) (town ?t) (road ?a ?b) (at ?c ?t))
      (:action go :parameters (?c ?a ?b ?d)
        :precondition (and (car ?c) (car ?d) (town ?a) (town ?b) (at ?c ?a) (road ?a ?b))
        :effect (and (at ?c ?b) (not (at ?c ?a)))))"""
    problem = "(:objects a b c v) (:init (car v) (town a) (town b) (town c) {}) (:goal (at v b))"
    starts = "(at v a) (road a b)", "(at v c) (road c b)"
    one, other = (task_of(problem.format(start), domain=domain).make_env() for start in starts)
    assert (
        one.actions
        == other.actions
        == tuple(make("go", "v", a, b, "v") for a in "abc" for b in "abc")
    )
    assert one.atoms == other.atoms
    assert np.flatnonzero(other.reset()[1]["action_mask"]).tolist() == [7]


def test_a_misspelt_option_is_refused():
    with pytest.raises(ReliftError, match="not 'problems'"):
        task_of(EAST, WEST).make_env().reset(options={"problems": 1})
