import numpy as np
import pytest

import relift
from relift.agents.rrl.backups import transitions
from relift.agents.rrl.learner import RrlSettings, RrlTg
from relift.core.play import Episodes, play
from relift.core.policy import random_policy
from relift.knowledge.catalog import parse_knowledge
from relift.logic.symbols import decode

TASK = relift.load_task("blocks:on:5-15")
CLEAR = relift.load_knowledge(TASK.given_options).option_set


def trained(task, episodes, options=None, seed=0, **settings):
    agent = RrlTg(task, RrlSettings(**settings), np.random.default_rng(seed), options)
    for _ in range(episodes // 25):
        agent.learn(25)
    return agent


@pytest.fixture(scope="module")
def with_option():
    return trained(TASK, 150, CLEAR, baseline=True, rounds=3)


@pytest.mark.parametrize("settings", [{}, {"regrow": False}, {"baseline": True}])
def test_each_kind_of_tree_learns_to_clear_a_block(settings):
    task = relift.load_task("blocks:clear:5-10")
    assert relift.evaluate("random", task, 200).score < 0.3
    assert relift.evaluate(trained(task, 200, **settings), task, 200).score > 0.85


def test_q_values_approach_the_discounted_distance():
    task = relift.load_task("blocks:clear:4")
    agent = trained(task, 300)
    games, everyone = task.start(np.arange(50)), np.arange(50)
    states = games.states(everyone)
    choices = task.legal(states)
    values = agent.q(states, choices)
    best = values[choices.best(values, agent.rng)]
    assert best == pytest.approx(0.9 ** (games._worlds.distances(everyone) - 1), abs=0.02)


def test_an_option_is_discounted_by_its_real_duration():
    agent = RrlTg(TASK, RrlSettings(), np.random.default_rng(0), CLEAR)
    episodes = play(TASK, agent.explorer(), 25, agent.rng)
    samples = transitions(episodes, agent.menu, deliberation=0, room=10**6)
    ran_to_its_end = ~np.isin(samples.after, episodes.after[episodes.truncated])
    calls = np.flatnonzero(ran_to_its_end & (samples.discounts > 0))
    calls = calls[calls >= len(episodes.before)]
    assert len(calls) > 50
    for call in calls:
        facts = samples.states.facts_of(samples.taken.states[call])
        on_top = {fact.args[1]: fact.args[0] for fact in facts if fact.name == "on"}
        block, covering = decode(samples.taken.actions[call, 1]), 0
        while block := on_top.get(block):
            covering += 1
        assert samples.discounts[call] == pytest.approx(0.9**covering)


def test_an_option_speeds_up_the_first_episodes():
    scores = [
        np.mean([relift.evaluate(trained(TASK, 50, o, seed=s), TASK, 100).score for s in range(3)])
        for o in (None, CLEAR)
    ]
    assert scores[1] > 1.3 * scores[0]


def test_the_same_seed_gives_the_same_trees():
    assert trained(TASK, 50, CLEAR).q.text() == trained(TASK, 50, CLEAR).q.text()


def test_a_saved_agent_acts_and_explains_itself_as_before(with_option, tmp_path):
    with_option.save(tmp_path)
    loaded = RrlTg.load(tmp_path, TASK)
    assert loaded.q.text() == with_option.q.text()
    steps = relift.explain(loaded, TASK).steps
    assert steps == relift.explain(with_option, TASK).steps
    assert steps[-1].rules[0].startswith("q(move(")


def test_a_saved_agent_is_refused_if_damaged_or_for_another_task(with_option, tmp_path):
    with_option.save(tmp_path)
    with pytest.raises(relift.ReliftError, match=r"q\.pl:2: this agent uses goal_on/2"):
        RrlTg.load(tmp_path, relift.load_task("blocks:clear:5"))
    lines = (tmp_path / "q.pl").read_text().splitlines()
    (tmp_path / "q.pl").write_text("\n".join(lines[:-1]))
    with pytest.raises(relift.ReliftError, match="cut short"):
        RrlTg.load(tmp_path, TASK)


def test_the_learned_skill_is_short_and_optimal_in_a_far_larger_world():
    skill = relift.distill(
        relift.train("blocks:clear:5-10", 100, method="scratch"), "option-learned"
    )
    assert skill.rules() == [
        "option(clear(A)).",
        "goal(clear(A)).",
        "termination(1) :- clear(A).",
        "termination(0.05).",
        "goal_clear(A) : above(B, A) -> move(B, floor).",
        "true -> random_action.",
    ]
    assert relift.evaluate(skill, "blocks:clear:100", 20).score == 1


def test_a_skill_may_call_the_options_of_its_agent(with_option):
    skill = parse_knowledge(relift.distill(with_option, "option-learned").text())
    assert [option.head.name for option in skill.option_set.options] == ["on", "clear"]
    assert relift.evaluate(skill, "blocks:on:100", 20).score == 1


def test_an_option_for_the_tasks_own_goal_is_offered_for_that_goal_alone():
    options = relift.load_knowledge(TASK.given_options.with_stem("on")).option_set
    menu = RrlTg(TASK, RrlSettings(), np.random.default_rng(0), options).menu
    states = TASK.start(np.arange(5)).states(np.arange(5))
    assert (menu(states).of_schema("on", 2)[1].values == states.facts["goal_on", 2][:, 1:]).all()


def test_options_that_cannot_play_alone_advise_their_first_steps():
    states = TASK.start(np.arange(20)).states(np.arange(20))
    choices = TASK.legal(states)
    advised = choices.rows(
        relift.load_knowledge(TASK.given_options).first_steps(TASK)(states, choices) > 0
    )
    for state in range(20):
        below = dict(fact.args for fact in states.facts_of(state) if fact.name == "on")
        above = {place: block for block, place in below.items()}
        (goal,) = (fact.args for fact in states.facts_of(state) if fact.name == "goal_on")
        tops = set()
        for block in set(goal) & set(above):
            while block in above:
                block = above[block]
            tops.add(block)
        moves = map(TASK.codec.decode, advised.actions[advised.states == state])
        assert {move.args for move in moves} == {(block, "floor") for block in tops}


def test_a_misleading_option_does_not_keep_auto_from_learning():
    harm = "option(bury(X)). termination(0.5). above(Y, X) -> move(_, Y)."
    both = parse_knowledge(TASK.given_options.read_text() + harm)
    assert relift.train(TASK, 250, from_=both).curve.scores[-1] > 0.85


def test_options_that_reach_the_goal_play_a_large_task_from_the_start():
    skill = TASK.given_options.with_name("on.pl")
    assert relift.train("blocks:on:40", 25, from_=skill).curve.scores[0] > 0.9


def test_calls_survive_being_joined_with_episodes_that_had_none():
    agent = RrlTg(TASK, RrlSettings(), np.random.default_rng(0), CLEAR)
    plain, own = (play(TASK, who, 5, agent.rng) for who in (random_policy(TASK), agent.explorer()))
    calls = Episodes.concatenate([plain, own]).calls
    assert calls.choices.tolist() == [*plain.actions.tolist(), *own.calls.choices.tolist()]
    assert calls.continued.sum() == own.calls.continued.sum() > 0


def test_a_batch_too_bulky_for_the_memory_keeps_some_of_its_true_transitions():
    agent = RrlTg(TASK, RrlSettings(), np.random.default_rng(0))
    episodes = play(TASK, agent.explorer(), 25, agent.rng)

    def kept(room):
        own = transitions(episodes, agent.menu, 0, room)
        rows = zip(*own.taken, own.rewards, own.after, strict=True)
        facts = own.states.facts_of
        return {(*facts(before), *action, r, *facts(after)) for before, action, r, after in rows}

    assert 5 < len(few := kept(40)) <= 40
    assert few < kept(10**6)


def test_a_full_memory_keeps_something_of_every_eventful_batch():
    agent = trained(relift.load_task("blocks:clear:4"), 200, memory=300)
    assert len(agent._memory) == 8
    assert 150 < sum(len(part) for part, _ in agent._memory) <= 300
