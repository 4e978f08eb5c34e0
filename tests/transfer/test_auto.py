import numpy as np

import relift
from benchmarks.misleading import with_negated_rewards
from relift.agents.sarsa.families import families_of, peer_groups
from relift.agents.sarsa.learner import SarsaSettings
from relift.experiments.catalog import AGENTS
from relift.induction.revision import literals_in, simplifications, unnegated
from relift.knowledge.candidates import Candidates
from relift.knowledge.catalog import parse_knowledge
from relift.logic.reader import read_clauses
from relift.logic.writer import clause_text, term_text
from relift.mln.inference import Blocks
from relift.mln.selection import Curvature
from relift.mln.weights import learn_weights
from relift.transfer.auto.guided import GuidedSarsa
from relift.transfer.auto.standings import Standings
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


def test_sound_knowledge_is_kept_whatever_the_scale_of_the_reward():
    small, large = (
        relift.train(Doors(3, prize=prize, masked=True), 50, from_=SOUND)
        for prize in (2**-10, 1024)
    )
    assert small.curve.scores.mean() > 0.85 * 2**-10
    assert large.curve.scores.mean() > 0.85 * 1024
    assert large.agent.notes()[0].startswith("Kept the knowledge")


def test_misleading_knowledge_costs_few_episodes_and_the_agent_says_when_it_drops_it():
    loser = relift.train(with_negated_rewards(Doors(2)), 300)
    for knowledge in (UNSOUND, relift.distill(loser)):
        runs = [relift.train(Doors(4), 300, from_=knowledge, seed=seed) for seed in range(4)]
        verdicts = {run.agent.notes()[0].partition(" the knowledge")[0] for run in runs}
        assert verdicts & {"Dropped", "No longer needs"}
        assert np.mean([run.curve.scores[:60] for run in runs]) > 0.5
        assert all(run.curve.scores[-100:].mean() > 0.85 for run in runs)


def test_screening_picks_the_sound_candidate_and_counts_its_episodes():
    task = Doors(5)
    training = relift.train(task, 100, from_=[UNSOUND, SOUND])
    first, second = training.agent.notes()
    assert first.startswith("Dropped candidate 1") and second.startswith("Kept candidate 2")
    assert task.episodes_played == len(training.curve.scores) == 100


def test_candidates_are_read_back_whole():
    both = Candidates([SOUND, Candidates([UNSOUND])])
    assert [piece.text() for piece in parse_knowledge(both.text()).pieces] == [
        SOUND.text(),
        UNSOUND.text(),
    ]


def test_a_saved_agent_still_has_its_knowledge(tmp_path):
    task = Doors(5)
    agent = GuidedSarsa(task, SOUND, 1.0, SarsaSettings(), np.random.default_rng(0))
    agent.learn(25)
    agent.standalone.save(tmp_path)
    loaded = AGENTS[agent.standalone.kind].load(tmp_path, task)
    states = task.start(np.arange(20)).states(np.arange(20))
    assert np.array_equal(loaded.policy().values(states), agent.policy().values(states))


def test_passes_share_the_features_about_their_own_receiver():
    task = relift.load_task("keepaway:3v2")
    (family,) = families_of(task)
    first, second = ([term_text(task.features[c]) for c in row] for row in family.columns)
    assert [term_text(task.actions[a]) for a in family.actions] == ["pass(a1)", "pass(a2)"]
    assert "distBetween(a0, a1)" in first
    assert [name.replace("a1", "a2") for name in first] == second
    groups = [set(group) for group in peer_groups([family], len(task.features))]
    assert all(any(set(role) <= group for group in groups) for role in family.columns.T)


def test_playing_later_is_no_advantage_but_playing_better_is():
    rng = np.random.default_rng(0)
    players = (rng.random(200) < np.linspace(0, 1, 200)).astype(int)
    rising = np.linspace(0, 3, 200) + rng.normal(0, 0.3, 200)
    equal, unequal = Standings(2), Standings(2)
    equal.add(players, rising)
    unequal.add(players, rising - players)
    assert abs(equal.leads[0, 1]) < 1 < 3 < unequal.leads[0, 1] == -unequal.leads[1, 0]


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
