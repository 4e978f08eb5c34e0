from dataclasses import dataclass, replace

import numpy as np
import pytest

from relift.core.play import greedy_scores, play
from relift.core.policy import Greedy, random_policy
from relift.core.source import Examples, Source, Teacher
from relift.errors import ReliftError
from relift.knowledge.catalog import parse_knowledge
from relift.settings import Settings
from relift.transfer.mln.distillation import MlnSettings, distill_policy, distill_q
from relift.transfer.mln.learner import MlnLearner
from tests.agents.toys import Doors, train


@dataclass
class Fixed(Source):
    held: Teacher

    def __post_init__(self):
        self.task = self.held.task

    def teacher(self, progress=1.0):
        return self.held


def expert(scale=1.0, shift=0.0, **options):
    """It opens a bright door, and otherwise waits."""
    task, rng = Doors(2, **options), np.random.default_rng(0)

    def q(states, choices):
        bright = task.feature_values(states) > 0.7
        table = np.column_stack([bright, np.full(len(states), 0.6)])
        return shift + scale * table[choices.states, task.action_indices(choices.actions)]

    policy = Greedy(task, q)
    tried = play(task, random_policy(task), 300, rng).states
    examples = Examples(tried, choices := task.legal(tried), q(tried, choices))
    return Teacher(task, policy, q, play(task, policy, 300, rng), examples)


def distilled(distill, teacher, seed=0, **settings):
    return distill(Fixed(teacher), Settings([MlnSettings(**settings)]), np.random.default_rng(seed))


def score_on_more_doors(knowledge, **options):
    task = Doors(6, **options)
    policy = parse_knowledge(knowledge.text()).policy(task)
    return greedy_scores(task, policy, 300, np.random.default_rng(1)).mean()


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (5000, -1e5), (1e-4, 0)])
@pytest.mark.parametrize("settings", [{}, {"bin_value": "mean", "bin_rules": "separate"}])
def test_mln_q_lifts_a_q_function_of_any_scale(scale, shift, settings):
    knowledge = distilled(distill_q, expert(scale, shift), **settings)
    assert score_on_more_doors(knowledge) > 0.9
    levels = [level for model in knowledge.models for level in model.bins]
    assert levels == pytest.approx(shift + scale * np.array([1, 0, 0.6]))


@pytest.mark.parametrize("lacks", [{"q": None}, {"examples": None, "episodes": None}])
def test_mln_q_needs_only_one_source_of_values(lacks):
    assert score_on_more_doors(distilled(distill_q, replace(expert(), **lacks))) > 0.9


@pytest.mark.parametrize("keeps", ["q", "policy", "episodes"])
def test_mln_policy_learns_from_any_teacher(keeps):
    full = expert(masked=True)
    teacher = Teacher(full.task, **{keeps: getattr(full, keeps)})
    teacher = replace(teacher, policy=full.policy) if keeps == "q" else teacher
    assert score_on_more_doors(distilled(distill_policy, teacher), masked=True) > 0.9


def test_a_source_without_usable_values_is_refused():
    with pytest.raises(ReliftError, match="mln-policy needs only its choices"):
        distilled(distill_q, replace(expert(), q=None, examples=None))
    with pytest.raises(ReliftError, match="not a finite number"):
        distilled(distill_q, replace(expert(), q=lambda _, c: np.full(len(c.states), np.nan)))


@pytest.mark.parametrize("distill", [distill_q, distill_policy])
def test_one_example_or_equal_values_still_give_knowledge(distill):
    for knowledge in distilled(distill, expert(), examples=1), distilled(distill, expert(0.0)):
        assert 0 <= score_on_more_doors(knowledge) < 0.9


@pytest.mark.parametrize("distill", [distill_q, distill_policy])
def test_the_seed_decides_the_file(distill):
    assert distilled(distill, expert()).text() == distilled(distill, expert()).text()


def test_mln_only_unlearns_a_misleading_source_and_saves_what_it_learned(tmp_path):
    task, rng = Doors(3, masked=True), np.random.default_rng(0)
    agent = MlnLearner(task, distilled(distill_q, expert(scale=-1, shift=1)), Settings(), rng)
    scores = train(agent, 1250)
    assert scores[:25].mean() < 0.3 < 0.8 < scores[-200:].mean()
    agent.save(tmp_path)
    agents = agent, MlnLearner.load(tmp_path, task)
    saved, loaded = (greedy_scores(task, a.policy(), 99, np.random.default_rng(1)) for a in agents)
    assert saved.tolist() == loaded.tolist()
    with pytest.raises(ReliftError, match="needs mln_q knowledge, but this is mln_policy"):
        MlnLearner(task, distilled(distill_policy, expert()), Settings(), rng)
