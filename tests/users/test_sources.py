import csv
import io

import numpy as np
import pytest

import relift
from examples import machines
from relift.core.play import play
from relift.errors import ReliftError
from relift.logic.writer import term_text
from tests.users.toys import Scripted, named_task, two_numbers, worth_serving

BEST, RANDOM = -39, -80
"""The scores, with eight machines, of serving the longest queue that can be, and of chance."""


def played(source, episodes=5):
    return play(source.task, source.teacher().policy, episodes, np.random.default_rng(0))


@pytest.mark.parametrize("make", [machines.task, machines.task_of_facts])
@pytest.mark.parametrize(
    "function",
    [
        worth_serving,
        lambda observation: worth_serving(observation).argmax(),
        lambda observation: f"serve(m{worth_serving(observation).argmax() + 1})",
    ],
)
def test_a_function_gives_values_a_number_or_an_atom(make, function):
    source = relift.FunctionSource(function, make(8))
    assert played(source, 25).scores.mean() == pytest.approx(BEST, abs=3)
    assert (source.teacher().q is not None) == (function is worth_serving)


@pytest.mark.parametrize("make", [machines.task, machines.task_of_facts])
def test_rules_distilled_from_a_function_play_a_larger_task(make):
    knowledge = relift.distill(relift.FunctionSource(worth_serving, make(3)), "mln-policy")
    assert relift.evaluate(knowledge, make(8), 50).score > BEST + 0.2 * (RANDOM - BEST)


def test_a_function_is_evaluated_in_the_task_that_is_asked_for():
    source = relift.FunctionSource(worth_serving, machines.task(3))
    assert relift.evaluate(source, machines.task(8), 25).score == pytest.approx(BEST, abs=3)


def masked_task():
    return relift.make_task(
        lambda: Scripted(two_numbers, info=lambda: {"action_mask": [0, 1]}),
        observations=["x", "y"],
        actions=["go", "wait"],
    )


def test_a_function_can_ask_for_the_mask():
    source = relift.FunctionSource(lambda _, action_mask: action_mask.argmax(), masked_task())
    assert set(source.task.action_indices(played(source).actions)) == {1}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (0, "chose go where it is illegal"),
        (2, "2 is not an action"),
        (None, "None is not an action"),
        ("jump", "'jump' is not an action"),
        ([1, 2, 3], "3 values for 2 actions"),
        ([0, np.nan], "NaN"),
    ],
)
def test_a_bad_answer_is_named(answer, message):
    with pytest.raises(ReliftError, match=message):
        played(relift.FunctionSource(lambda _: answer, masked_task()))


@pytest.mark.parametrize("function", [3, lambda: 0, lambda a, b: 0, lambda action_mask: 0])
def test_a_function_must_take_an_observation(function):
    with pytest.raises(ReliftError, match="an observation"):
        relift.FunctionSource(function, masked_task())


CLEAN = """episode,"d(a, b)",speed,action,reward,truncated
1,0.5,2,go(a),-1,0
1,1.5,3,wait,2.5,0
2,4,5,wait,1,1
2,6,7,,,
"""


def recorded(tmp_path, text, task=None):
    (path := tmp_path / "log.csv").write_bytes(text.encode())
    task = task or named_task(["d(a, b)", "speed"], ["go(a)", "wait"])
    return relift.RecordedSource(path, task).episodes


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "My runs,,\n\n" + CLEAN.replace("\n2,4", "\n,,,,,\n2,4"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("a; b", "a, b").replace(".", ","),
        CLEAN.replace(",", "\t").replace("a\t b", "a,b").replace("episode", " Episode "),
        CLEAN.replace("go(a)", "0").replace("wait", "1.0").replace("1,1\n", "1,TRUE\n"),
        'step,reward,action,speed,"d(a,b)",episode,note,truncated\n'
        "1,2.5,wait,3,1.5,x,hello,\n0,1,wait,5,4,y,,yes\n0,-1,0,2,.5,x\n1,,,7,6,y",
    ],
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, text):
    episodes = recorded(tmp_path, text)
    assert episodes.scores.tolist() == [1.5, 1]
    assert episodes.states.values[episodes.before].tolist() == [[0.5, 2], [1.5, 3], [4, 5]]
    assert episodes.states.values[episodes.after[2]].tolist() == [6, 7]
    assert episodes.terminated.tolist() == [False, True, False]
    assert episodes.truncated.tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: found no header"),
        (CLEAN.splitlines()[0], ":1: there are no steps"),
        (CLEAN.replace("speed", "sped"), ":1: there is no column named speed; did you mean sped"),
        (CLEAN.replace("reward", "rewards"), ":1: there is no column named reward; did you mean"),
        (CLEAN.replace("truncated", "step").replace(",,,", ",,,9"), ":3: an earlier row has"),
        (CLEAN + "," * 1_000_001, ":6: this line is longer than the limit"),
        ("\n" * 5_000_001, ": the file has more than the limit"),
        (CLEAN.replace("truncated", "speed"), ":1: more than one column"),
        (CLEAN.replace("1.5", "NaN"), r":3: d\(a, b\) needs a number"),
        (CLEAN.replace("1.5", "1,5"), ":3: this row has more cells"),
        (CLEAN.replace("go(a)", "go(b)"), ":2: .* is not an action"),
        (CLEAN.replace("go(a)", ""), ":2: only the row after"),
        (CLEAN.replace("\n2,4", "\n,4"), ":4: this row does not say which episode"),
        ("episode;d(a,b);speed;action;reward\n1;1,5;1.234;0;0", ":2: .*both commas and points"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(ReliftError, match=f"log.csv{message}"):
        recorded(tmp_path, text)


def test_interleaved_episodes_span_the_parts_of_a_long_file(tmp_path):
    rows = [f"{row % 7},{row},0,wait,{row}," for row in range(3000)]
    episodes = recorded(tmp_path, "\n".join([CLEAN.splitlines()[0], *rows]))
    assert episodes.scores.tolist() == [sum(range(first, 3000, 7)) for first in range(7)]
    before, after = episodes.states.values[[episodes.before, episodes.after], 0]
    assert before.tolist() == episodes.rewards.tolist()
    assert (after - before).tolist() == np.where(episodes.terminated, 0, 7).tolist()


@pytest.mark.parametrize("cell", ["queue(m1, 2.5), jammed(m2)", "queue('m1',2.5) , (jammed(m2))"])
def test_recorded_facts_read_alike_however_they_are_written(tmp_path, cell):
    text = f'episode,facts,action,reward\n1,"{cell}",0,1\n1,,,'
    states = recorded(tmp_path, text, machines.task_of_facts(3)).states
    assert list(map(term_text, states.facts_of(0))) == ["queue(m1, 2.5)", "jammed(m2)"]
    assert not states.facts_of(1)


def test_a_recorded_action_must_fit_its_mask(tmp_path):
    text = "episode,x,y,action,reward,action_mask\n1,0,0,wait,1,0 1\n1,0,0,go,1,{}\n"
    episodes = recorded(tmp_path, text.format("[1 0]"), task := masked_task())
    assert task.mask(episodes.states)[:2].tolist() == [[False, True], [True, False]]
    with pytest.raises(ReliftError, match=":3: the action mask does not allow"):
        recorded(tmp_path, text.format("0 1"), task)


def test_rules_distilled_from_recorded_facts_play_a_larger_task(tmp_path):
    source = relift.FunctionSource(worth_serving, machines.task_of_facts(3))
    episodes, text = played(source, 25), io.StringIO()
    rows = [["episode", "facts", "action", "reward"]]
    for step, action in enumerate(source.task.action_indices(episodes.actions)):
        facts = episodes.states.facts_of(episodes.before[step])
        shown = ", ".join(term_text(fact) for fact in facts if fact.name in ("queue", "jammed"))
        rows.append([episodes.episode[step], shown, action, episodes.rewards[step]])
    csv.writer(text).writerows(rows)
    (path := tmp_path / "log.csv").write_text(text.getvalue())
    knowledge = relift.distill(path, "mln-policy", task=machines.task_of_facts(3))
    score = relift.evaluate(knowledge, machines.task_of_facts(8), 50).score
    assert score > BEST + 0.2 * (RANDOM - BEST)
