from pathlib import Path

import pytest

from relift.errors import ReliftError
from relift.experiments.specification import BUILT_IN, find_experiment

TWO_LINES = 'source = "breakaway:2v1"\ntarget = "breakaway:3v2"\n'


def test_two_lines_are_an_experiment(here):
    Path("two.toml").write_text(TWO_LINES)
    assert find_experiment("two.toml").experiment().methods == ["scratch", "auto-scratch", "auto"]


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_experiments_are_valid(name):
    written = find_experiment(name)
    written.sections()
    assert written.experiment().methods[0] == "scratch"


def test_a_file_saved_on_windows_reads_the_same(here):
    text = f"{TWO_LINES}methods = ['scratch']  # one\n\n[sarsa]\ntiles = 8\n"
    Path("unix.toml").write_text(text)
    Path("windows.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    unix, windows = find_experiment("unix.toml"), find_experiment("windows.toml")
    assert unix.experiment() == windows.experiment()
    assert unix.sections() == windows.sections() == {"sarsa": {"tiles": 8}}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("epsiodes = 5", "3: unknown setting 'epsiodes'; did you mean episodes?"),
        ("# runs = 2\nruns = 0", "4: runs = 0: should be greater than or equal to 1"),
        ("source_episodes = 9\nepisodes = 2.5", "4: episodes = 2.5: should be a valid integer"),
        ("runs = true", "3: runs = True: should be a valid integer"),
        ("methods = []", "3: methods = []: should have at least 1 item"),
        ("methods = ['scrach']", "3: unknown method 'scrach'; did you mean scratch?"),
        ("via = ['brakeaway:4v3']", "3: 'brakeaway' is neither a built-in task"),
        ("[sarssa]\ntiles = 3", "3: unknown section 'sarssa'; did you mean sarsa?"),
        ("[sarsa]\n\ntile = 3", "5: unknown setting 'sarsa.tile'; did you mean tiles?"),
        ("[sarsa]\nruns = 3", "4: unknown setting 'sarsa.runs'; it belongs above the first"),
        ("sarsa.tiles = -1", "3: sarsa.tiles = -1: should be greater"),
        ("runs = = 2", "3:8: this is not valid TOML"),
        ("runs = many", "3:8: this is not valid TOML: Invalid value; is it text that lacks"),
        ("[experiment]\nsource = 'a'", "3: an experiment's own keys need no section"),
        ("x = {" + "a." * 50_000 + "b = 1}", "3: a key has more than the limit of 20 parts"),
        ("#" * 250_000, " the file is longer than the limit"),
        (f"via = {['a'] * 101}", "3: via = ['a', 'a', 'a', 'a', 'a', 'a', ...]: should have at"),
        ("runs = " + "[" * 5000, " this is not valid TOML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_setting_is_named_with_its_line(command, more, message):
    Path("bad.toml").write_text(f"{TWO_LINES}{more}\n")
    done = command("run bad.toml --out out")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"relift: bad.toml:{message}")
    assert done.stderr.count("\n") == 1
    assert not Path("out").exists()


def test_a_misspelt_key_is_named_before_the_one_that_it_leaves_missing():
    with pytest.raises(ReliftError, match="did you mean target"):
        find_experiment({"source": "a", "traget": "b"}).experiment()
