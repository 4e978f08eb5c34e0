import numpy as np
import pytest

import relift
from benchmarks.misleading import with_negated_rewards
from relift.induction.revision import literals_in, simplifications, unnegated
from relift.knowledge.candidates import Candidates
from relift.knowledge.catalog import parse_knowledge
from relift.logic.reader import read_clauses
from relift.logic.writer import clause_text
from relift.mln.inference import Blocks
from relift.mln.selection import Curvature
from relift.mln.weights import learn_weights
from relift.transfer.auto.bandit import Bandit
from tests.agents.toys import Doors


def rules(text):
    return parse_knowledge(f"relift(format(1), kind(mln_policy)).\n{text}")


SOUND = rules("1 : bestAction(wait). 2 : bestAction(open(D)) :- light(D) > 0.7.")
UNSOUND = rules("1 : bestAction(wait). 2 : bestAction(open(D)) :- light(D) < 0.6.")


def score(what, task):
    return relift.evaluate(what, task, 500).score


def test_a_few_rules_keep_the_sources_score_and_carry_to_more_objects():
    source = relift.train(Doors(2), 500)
    knowledge = relift.distill(source, settings={"auto_rules": {"rules": 4, "literals": 9}})
    assert len(knowledge.formulas) <= 4
    assert sum(literals_in(rule.clause) for rule in knowledge.formulas) <= 9
    assert score(knowledge, Doors(2)) > 0.95 * (1 - 0.7**12)
    assert score(knowledge, Doors(7)) > 0.95


def test_distilling_again_mends_the_rules_that_the_agent_started_from():
    rough = rules("1 : bestAction(wait). 2 : bestAction(open(D)) :- light(D) > 0.5.")
    refined = relift.distill(relift.train(Doors(3), 500, from_=rough))
    assert score(rough, Doors(3)) < 0.75 < 0.9 < score(refined, Doors(3))


def test_sound_knowledge_is_followed_whatever_the_scale_of_the_reward():
    small, large = (
        relift.train(Doors(3, prize=prize, masked=True), 50, from_=SOUND)
        for prize in (2**-10, 1024)
    )
    assert large.curve.scores.mean() > 0.85 * 1024
    assert np.array_equal(small.curve.scores * 2**20, large.curve.scores)
    assert large.agent.notes()[0].startswith("Kept the knowledge")


def test_misleading_knowledge_is_outweighed():
    loser = relift.train(with_negated_rewards(Doors(2)), 300)
    for knowledge in (UNSOUND, relift.distill(loser)):
        runs = [relift.train(Doors(4), 600, from_=knowledge, seed=seed) for seed in range(3)]
        assert all(run.curve.scores[-100:].mean() > 0.85 for run in runs)
        assert np.mean([run.curve.scores[:100] for run in runs]) > 0.3


def test_the_sound_candidate_is_followed_and_every_episode_is_counted():
    task = Doors(5)
    training = relift.train(task, 100, from_=[UNSOUND, SOUND])
    assert task.episodes_played == len(training.curve.scores) == 100
    first, second = training.agent.notes()
    assert first.startswith("Dropped candidate 1") and second.startswith("Kept candidate 2")


def test_candidates_are_read_back_whole():
    both = Candidates([SOUND, Candidates([UNSOUND])])
    assert [piece.text() for piece in parse_knowledge(both.text()).pieces] == [
        SOUND.text(),
        UNSOUND.text(),
    ]


def test_a_saved_agent_still_has_its_knowledge(tmp_path):
    task = Doors(5)
    training = relift.train(task, 25, tmp_path, from_=[SOUND, UNSOUND])
    assert relift.explain(tmp_path, task).steps == relift.explain(training, task).steps
    SOUND.save(tmp_path / "agent" / "knowledge.pl", overwrite=True)
    with pytest.raises(relift.ReliftError, match="another number of candidates"):
        relift.evaluate(tmp_path, task)


def test_knowledge_of_two_on_one_shortens_the_learning_of_three_on_two():
    source = relift.train("breakaway:2v1", 1000)
    knowledge = relift.distill(source, settings={"auto_rules": {"rounds": 4, "tests": 0}})
    helped, alone = (
        np.mean(
            [
                relift.train("breakaway:3v2", 250, from_=given, seed=s).curve.scores
                for s in range(12)
            ]
        )
        for given in (knowledge, ())
    )
    assert helped > 1.2 * alone


def test_playing_later_is_no_merit_but_playing_better_is():
    rng, equal, unequal = np.random.default_rng(0), Bandit(1), Bandit(1)
    for share in np.linspace(0.1, 0.9, 30):
        arms = (rng.random(25) < share).astype(int)
        rising = 10 * share + rng.normal(0, 0.3, 25)
        equal.update(arms, rising)
        unequal.update(arms, rising + arms)
    assert unequal.chances()[0] < 0.01 < 0.1 < equal.chances()[0] < 0.9


def test_selection_finds_the_formulas_that_made_the_data():
    rng = np.random.default_rng(0)
    counts = (rng.random((6000, 8)) < 0.4) * 1.0
    counts[:, 7] = counts[:, 2]
    blocks = Blocks(np.arange(6000) // 3)
    observed = blocks.probabilities(2 * counts[:, 2] - counts[:, 5])
    nothing = Curvature.at(counts, blocks, observed, np.zeros(8), 3.0)
    assert nothing.best_additions(0, np.ones(8), 8, 1.0) == [2, 5]
    weights = learn_weights(counts[:, :7], blocks, observed, 3.0).weights
    fitted = Curvature.at(counts[:, :7], blocks, observed, weights, 3.0)
    assert fitted.survivors(np.ones(7), 7, 7, 1.0) == [2, 5]
    assert fitted.survivors(np.ones(7), 7, 1, 0.0) == [2]


def test_a_simplification_never_leaves_a_variable_without_its_source():
    (clause,) = read_clauses(r"go(X) :- near(X, Y), size(Y) > 2.54, \+ size(X) > 3.")
    assert [clause_text(simpler) for simpler in simplifications(unnegated(clause))] == [
        "go(X) :- near(X, _), size(X) =< 3.",
        "go(X) :- near(X, Y), size(Y) > 2.54.",
        "go(X) :- near(X, Y), size(Y) > 3, size(X) =< 3.",
        "go(X) :- near(X, Y), size(Y) > 2.5, size(X) =< 3.",
    ]


def test_knowledge_is_judged_also_where_games_are_played_one_at_a_time():
    task = Doors(4)
    task.max_games = 1
    notes = relift.train(task, 100, from_=[UNSOUND, SOUND]).agent.notes()
    assert [note.split()[0] for note in notes[:2]] == ["Dropped", "Kept"]
