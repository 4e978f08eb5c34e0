"""What counts as a change of a task, and what does not."""

import importlib
import shutil
import sys
import time
from pathlib import Path

import pytest

import relift
from relift.errors import ReliftError
from relift.experiments import store
from relift.experiments.fingerprints import changed, open_with_fingerprint
from tests.experiments.small import LEVERS, SMALL, finished_runs, write_toml
from tests.pddl.worlds import PLATES

PLAY = "what random play sees and scores"
PROBLEM = """(define (problem two) (:domain plates) (:objects a b) ; Two plates.
  (:init (bare a) (under b a)) (:goal (down a)))"""
FILES = {
    "levers.py": LEVERS,
    "mine.py": '''
import importlib, json, os
from pathlib import Path

import levers
import relift
from parts import sizes

HERE = Path(__file__).parent
PRIZE = json.loads((HERE / "prize.json").read_text())
importlib.import_module("plug" + "in")


class Mine(levers.Levers):
    """Pays a prize."""

    def step(self, action):
        if action > 9 + len(PRIZE):
            import rare
        with open("log.txt", "a+") as log:
            log.write("A step.")
        seen, reward, *rest = super().step(action)
        return seen, reward + float(os.environ.get("BONUS", 0)), *rest


def task():
    names = dict(observations=["lit(a)", "lit(b)"], actions=["pull(a)", "pull(b)"])
    return relift.make_task(lambda: Mine(2), **names, background=HERE / "rules.pl")


RUNS = 3
OPTIONS = dict(runs=RUNS)


def main():
    relift.run("e.toml", "out", **OPTIONS, seed=PRIZE[0])


if __name__ == "__main__":
    print("Starting.")
''',
    "rare.py": "CHANCE = 1\nif __name__ == '__main__':\n    print(CHANCE)",
    "plugin.py": "SPEED = 1",
    "unused.py": "SPARE = 1",
    "parts/__init__.py": "",
    "parts/sizes.py": "from .inner.most import MOST",
    "parts/inner/most.py": "MOST = 1",
    "prize.json": "[\n1]",
    "rules.pl": "% One rule.\nbright(X) :- lit(X, V), 1 > V.",
    "domain.pddl": PLATES,
    "problems/two.pddl": PROBLEM,
}
SCRIPT = (
    LEVERS
    + """
COST, STEPS, OPTIONS = 1, [0], {"size": 2, "runs": 3}
methods = "scratch"

class Costly(Levers):
    limit = 1
    def __init__(self, size, unused):
        super().__init__(size)
    def step(self, action):
        STEPS[0] += 1
        return super().step(action) if action < 9 else (COST, "rare")

def make(unused):
    names = dict(observations=["lit(a)", "lit(b)"], actions=["pull(a)", "pull(b)"])
    return relift.make_task(lambda: Costly(OPTIONS["size"], unused), **names, discount=0.9)

made = make({"spare", "extra"})
"""
)
MINE, PDDL = "mine:task", "pddl:domain.pddl,problems"


def fingerprint(task):
    return open_with_fingerprint(task)[1].parts


@pytest.fixture
def taken(here, monkeypatch):
    """Takes a task's fingerprint as a new process would, in a folder with the files above."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("relift.experiments.fingerprints.tasks.SECONDS", 600)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    def forget():
        for name in list(sys.modules):
            if name.partition(".")[0] in ("mine", "levers", "plugin", "parts"):
                del sys.modules[name]
        importlib.invalidate_caches()

    yield lambda name: forget() or fingerprint(name)
    forget()


def of_script(text):
    variables = {"__name__": "__main__"}
    exec(text, variables)
    return fingerprint(variables["made"])


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


@pytest.mark.parametrize(
    ("task", "name", "old", "new"),
    [
        (MINE, "mine.py", "> 9", "> 8"),
        (MINE, "mine.py", ".read_text()", ".read_bytes()"),
        (MINE, "levers.py", "_exit(1)", "_exit(2)"),
        (MINE, "rare.py", "1", "2"),
        (MINE, "plugin.py", "1", "2"),
        (MINE, "parts/inner/most.py", "1", "2"),
        (MINE, "prize.json", "1", "2"),
        (MINE, "rules.pl", "1 >", "2 >"),
        (PDDL, "domain.pddl", "(down ?x) (bare ?y)", "(down ?x)"),
        (PDDL, "problems/two.pddl", "(down a)", "(down b)"),
    ],
)
def test_an_edited_file_is_named(taken, task, name, old, new):
    before = taken(task)
    edit(name, old, new)
    assert changed(before, taken(task)) == [name]


def test_a_new_problem_in_a_folder_is_a_change(taken):
    before = taken(PDDL)
    Path("problems/other.pddl").write_text(PROBLEM)
    assert changed(before, taken(PDDL)) == ["the list of PDDL files"]


def test_random_play_catches_what_is_in_no_file(taken, monkeypatch):
    before = taken(MINE)
    monkeypatch.setenv("BONUS", "0.5")
    assert changed(before, taken(MINE)) == [PLAY]


@pytest.mark.parametrize("task", [MINE, PDDL])
def test_comments_line_ends_and_a_move_change_nothing(taken, task, monkeypatch, tmp_path_factory):
    before = taken(task)
    edit("mine.py", '"""Pays a prize."""', '"""Pays well."""\n    # A comment.')
    edit("mine.py", "RUNS = 3", "RUNS = 5")
    edit("mine.py", "Starting.", "Off we go.")
    edit("unused.py", "1", "2")
    edit("rules.pl", "One rule.", "A rule.\n\n")
    edit("problems/two.pddl", "Two plates.", "A pair.")
    for name in FILES:
        Path(name).write_bytes(Path(name).read_bytes().replace(b"\n", b"\r\n"))
    moved = shutil.copytree(".", tmp_path_factory.mktemp("moved") / "copy")
    monkeypatch.chdir(moved)
    monkeypatch.syspath_prepend(moved)
    assert taken(task) == before


@pytest.mark.parametrize(
    ("old", "new", "parts"),
    [
        ('"runs": 3', '"runs": 5', []),
        ('methods = "scratch"', '# More.\nmethods = "scratch,auto"\n', []),
        ("[0], {", "[7], {", []),
        ("= 1, [0]", "= 2, [0]", ["the value of COST"]),
        ('"rare"', '"scarce"', ["Costly.step"]),
        ("limit = 1", "limit = 2", ["Costly.limit"]),
        ('"extra"', '"other"', ["the value of unused"]),
        ("discount=0.9", "discount=0.8", ["the task's arguments"]),
    ],
)
def test_only_what_a_task_uses_of_a_script_counts(here, old, new, parts):
    assert old in SCRIPT
    assert changed(of_script(SCRIPT), of_script(SCRIPT.replace(old, new))) == parts


GRID = """
class Cell: ...
GRID = [Cell() for _ in range(100)]
for n, cell in enumerate(GRID):
    cell.cost, cell.near = 1, {GRID[n - 1], GRID[n - 50], GRID[(n + 1) % 100]}
"""
SLOTS = "class Cost:\n  __slots__ = 'n',\nCOST = Cost(); COST.n = "


@pytest.mark.parametrize(
    ("start", "use", "old", "new"),
    [
        (GRID, "GRID", "= 1, {", "= 2, {"),
        ("from fractions import Fraction; X = Fraction(1, 3)", "X", "1, 3", "1, 4"),
        ("from collections import deque; X = deque([1, 3])", "X", "1, 3", "1, 4"),
        (SLOTS.replace("COST", "X") + "17", "X", "17", "18"),
        ("X = dict(size=2, late=17)", "(X['size'], dict(**X))", "17", "18"),
        ("X = lambda: dict(early=1)", "X", "early", "late"),
    ],
    ids=["graph", "fraction", "deque", "slots", "whole dict", "keyword"],
)
def test_values_of_any_shape_count(here, start, use, old, new):
    script = f"{start}\n{SCRIPT}".replace('"rare"', use)
    assert changed(of_script(script), of_script(script)) == []
    assert len(changed(of_script(script), of_script(script.replace(old, new, 1)))) == 1


@pytest.mark.parametrize("line", ["LOG.append(action)", "global LOG; LOG = [*LOG, action]"])
def test_a_log_of_rare_events_is_no_part_of_a_task(here, line):
    script = "LOG = []\n" + SCRIPT.replace("STEPS[0] += 1", f"if action > 9: {line}")
    assert changed(of_script(script), of_script(script.replace("[]", "[7]", 1))) == []


def test_a_name_like_a_module_s_does_not_hide_an_object_s_values(taken):
    script = SCRIPT.replace("discount=0.9", 'name="levers:2"')
    edited = script.replace("= 1, [0]", "= 2, [0]")
    assert changed(of_script(script), of_script(edited)) == ["the value of COST"]


def test_a_lambda_counts_in_the_function_that_starts_the_experiment(taken, monkeypatch):
    monkeypatch.setattr(relift, "train", fingerprint)
    line = "relift.make_task(lambda: Mine(2 + 0 * len('ab')), observations=['a', 'b'], actions=XS)"
    edit("mine.py", "RUNS = 3", f"def go():\n    XS = ['x', 'y']\n    return relift.train({line})")
    edit("mine.py", "runs=RUNS", "")
    taken(MINE)
    before = sys.modules["mine"].go()
    edit("mine.py", "'ab'", "'abc'")
    taken(MINE)
    assert changed(before, sys.modules["mine"].go()) == ["go.<locals>.<lambda>"]


def test_a_cache_that_a_task_reads_and_later_writes_stops_no_experiment(taken):
    Path("trap").write_text("die 0")
    line = "        if Levers.pulls % 1000 == 0: Path('trap').write_text(f'die -{Levers.pulls}')\n"
    edit("levers.py", "        if self.trap and", line + "        if self.trap and")
    assert not relift.run(OWN | {"episodes": 400}, "out", jobs=1).unfinished
    assert Path("trap").read_text() != "die 0"


def test_an_object_knows_the_data_that_its_environments_read(taken):
    Path("trap").write_text("die 0")
    before = taken("levers:task")
    Path("trap").write_text("die -1")
    assert changed(before, fingerprint(sys.modules["levers"].task())) == ["trap"]


def test_an_object_knows_its_modules(taken):
    taken(MINE)
    before = fingerprint(sys.modules["mine"].task())
    edit("parts/sizes.py", "import MOST", "import MOST as LIMIT")
    assert changed(before, fingerprint(sys.modules["mine"].task())) == ["parts/sizes.py"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("reset(seed=seed)", "reset(seed=int(np.random.default_rng().integers(2**31)))"),
        ("float(self.lights[action])", "self.luck"),
    ],
)
def test_an_unseeded_environment_is_known_by_its_files(taken, old, new):
    edit("levers.py", "self.trap = ", "self.luck = np.random.default_rng().random(); self.trap = ")
    edit("levers.py", old, new)
    assert list(taken("levers:task:9")) == ["levers.py"]


def test_a_slow_environment_is_not_played_for_long(taken, monkeypatch):
    assert PLAY in taken("levers:task")
    task, levers = relift.load_task("levers:task"), sys.modules["levers"].Levers
    monkeypatch.setattr(time, "monotonic", lambda: levers.pulls * 250)
    pulls = levers.pulls
    assert PLAY not in fingerprint(task)
    assert levers.pulls - pulls == 4


def test_a_built_in_task_is_known_by_its_name():
    assert fingerprint(relift.load_task("breakaway:2v1")) == {}


OWN = SMALL | {"source": "levers:task:2", "target": "levers:task:3", "methods": ["scratch"]}


def test_run_refuses_to_resume_after_an_edit_until_it_is_undone(taken, command):
    write_toml("e.toml", OWN | {"via": [PDDL]})
    assert command("run e.toml --out out --jobs 1 --runs 1").returncode == 0
    before = store.read_files(Path("out"))
    for name, old, new in [("levers.py", "(1)", "(17)"), ("problems/two.pddl", "n a", "n b")]:
        edit(name, old, new)
        refused = command("run e.toml --out out --jobs 1")
        assert refused.returncode == 2
        assert f"task has changed since this folder was run: {name}." in refused.stderr
        assert store.read_files(Path("out")) == before
        edit(name, new, old)
    assert command("run e.toml --out out --jobs 1").returncode == 0


def test_a_job_is_not_kept_if_its_task_was_edited_meanwhile(taken, monkeypatch):
    taken("levers:task")
    levers = sys.modules["levers"].Levers
    step = levers.step

    def editing_step(self, action):
        if len(finished_runs("out")) == 2:
            Path("levers.py").write_text(LEVERS + "COST = 2")
        return step(self, action)

    monkeypatch.setattr(levers, "step", editing_step)
    with pytest.raises(ReliftError, match=r"levers\.py changed while the experiment was running"):
        relift.run(OWN, "out", jobs=1)
    assert len(finished_runs("out")) == 2
