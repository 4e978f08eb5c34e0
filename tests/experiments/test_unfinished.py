"""An interrupted experiment says what was asked for, what is missing, and how to go on."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import relift
from relift.errors import ReliftError
from tests.experiments.small import RELIFT, SMALL, finished_runs, wait_until, write_toml
from tests.experiments.test_stored import STORED


def test_a_method_with_no_run_keeps_its_row(reference, here):
    shutil.copytree(reference.folder, "out")
    for folder in [*Path("out/runs").glob("value-*"), "out/runs/scratch-4"]:
        shutil.rmtree(folder)
    result = relift.report("out")
    assert result.asked == {"scratch": 4, "value-function": 4}
    assert result.unfinished == [
        "Unfinished: 3 of 8 runs done.",
        "Missing: 1 of 4 runs of scratch, 4 of 4 runs of value-function.",
        "To go on, repeat the relift run command, with --methods scratch,value-function --runs 4.",
    ]
    page = Path("out/report.html").read_text()
    assert all(sentence in page and sentence in repr(result) for sentence in result.unfinished)
    assert "value-function\n  0 of 4 runs" in repr(result)
    assert "value-function</th><td>0 of 4</td>" in page
    assert not Path("out/curves-shifted.svg").exists()
    shutil.rmtree("out/runs")
    with pytest.raises(ReliftError, match=r"no finished run here\. Unfinished: 0 of 8 runs"):
        relift.report("out")


def test_methods_may_be_asked_for_different_numbers_of_runs(reference, here):
    shutil.copytree(reference.folder, "out")
    assert not relift.run(SMALL, "out", methods="scratch", runs=5, jobs=1).unfinished
    for name in ("scratch-5", "value-function-1"):
        shutil.rmtree(f"out/runs/{name}")
    advice = "--methods scratch --runs 5, and then with --methods value-function --runs 4."
    assert relift.report("out").unfinished[-1].endswith(advice)


def test_a_cut_training_says_how_long_it_was_to_be(here):
    record = Path(shutil.copytree(STORED / "sarsa", "cut"), "run.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"planned": 100_000}))
    result = relift.report("cut")
    done = result.runs[0].curve.length
    assert f"Unfinished: {done:,} of the 100,000 episodes" in repr(result)
    page = " ".join(Path("cut/report.html").read_text().split())
    assert f"1 run, stopped after {done:,} of 100,000 episodes" in page
    assert "repeat the same relift train command" in page


@pytest.mark.parametrize(("name", "jobs"), [("SIGTERM", 1), ("SIGHUP", 2), ("SIGKILL", 1)])
def test_no_old_report_outlives_a_signal(reference, here, name, jobs):
    shutil.copytree(reference.folder, "out")
    write_toml("small.toml", SMALL | {"runs": 500})
    line = [*RELIFT, "run", "small.toml", "--out", "out", f"--jobs={jobs}"]
    hangup = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Under nohup it would be ignored.
    process = subprocess.Popen(line, stderr=subprocess.PIPE, text=True, start_new_session=True)
    signal.signal(signal.SIGHUP, hangup)
    wait_until(lambda: len(finished_runs("out")) > 8 or process.poll() is not None)
    os.killpg(process.pid, signal.Signals[name])
    said = process.communicate(timeout=60)[1]
    assert process.returncode == -signal.Signals[name]
    if name == "SIGKILL":
        assert not [*Path("out").glob("report*"), *Path("out").glob("curves*")]
    else:
        status = f"Unfinished: {len(finished_runs('out'))} of 1,000 runs done."
        assert status in Path("out/report.html").read_text()
        assert said.splitlines()[-3] == status
