"""A dead end terminates an episode as a goal does, and must never be taken for one."""

import numpy as np
import pytest

from relift.core.play import play
from relift.core.policy import Greedy, random_policy
from relift.core.source import Source, Teacher
from relift.errors import ReliftError
from relift.logic.symbols import encode
from relift.settings import Settings
from relift.tasks.pddl.reader import parse_domain, parse_problem
from relift.tasks.pddl.task import PddlTask
from relift.transfer.options.distillation import distill_skill

VASES = """(define (domain vases) (:predicates (whole ?v) (packed ?v))
  (:action pack :parameters (?v) :precondition (whole ?v) :effect (packed ?v))
  (:action drop :parameters (?v) :precondition (whole ?v) :effect (not (whole ?v))))"""
ONE_VASE = "(define (problem p) (:objects v) (:init (whole v)) (:goal (packed v)))"


class Clumsy(Source):
    """It records a player that prefers dropping by some margin, in units of Gumbel noise."""

    def __init__(self, margin):
        domain, rng = parse_domain(VASES), np.random.default_rng(0)
        self.task = PddlTask("vases", domain, [parse_problem(ONE_VASE, domain)])

        def q(states, choices):
            drops = choices.actions[:, 0] == encode("drop")
            return margin * drops + rng.gumbel(size=len(drops))

        self.episodes = play(self.task, Greedy(self.task, q), 200, rng)

    def teacher(self, progress=1.0):
        return Teacher(self.task, episodes=self.episodes)


def test_only_the_goal_is_a_success():
    task = Clumsy(0).task
    played = play(task, random_policy(task), 50, np.random.default_rng(0))
    assert played.terminated.all() and 0 < played.succeeded.sum() < 50
    assert np.array_equal(played.succeeded, played.actions[:, 0] == encode("pack"))


def test_a_skill_copies_the_few_successes_and_not_the_many_dead_ends():
    source = Clumsy(1.5)
    assert 10 < source.episodes.succeeded.sum() < 60
    skill = distill_skill(source, Settings(), np.random.default_rng(0))
    scores = play(source.task, skill.policy(source.task), 50, np.random.default_rng(0)).scores
    assert scores.mean() == 1


def test_a_source_that_only_meets_dead_ends_is_refused():
    with pytest.raises(ReliftError, match="all 200 episodes of the source ended without reaching"):
        distill_skill(Clumsy(100), Settings(), np.random.default_rng(0))
