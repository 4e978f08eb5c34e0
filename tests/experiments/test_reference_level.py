"""Regret and the threshold, where scratch is no better than random play."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest

import relift
from relift.experiments.results import estimate_text
from relift.experiments.statistics import Estimate


@pytest.fixture
def scored(reference, here):
    """The report of a folder whose methods have these curves, where random play scores 0."""

    def report(scratch, other):
        shutil.copytree(reference.folder, "out")
        Path("out/random/level.json").write_text('{"level": 0}')
        for path in Path("out").glob("runs/*/run.json"):
            run = json.loads(path.read_text())
            scores = scratch if run["method"] == "scratch" else other
            path.write_text(json.dumps(run | {"scores": list(map(float, scores))}))
        return relift.report("out")

    return report


def figures(result, method):
    return [result[method].measures[key].value for key in ("regret", "time_to_threshold")]


@pytest.mark.parametrize("scratch", [np.zeros(300), np.arange(300) == 299])
def test_the_best_method_is_the_reference_if_scratch_does_not_learn(scored, scratch):
    result = scored(scratch * 0.5 - 0.01 * (np.arange(300) == 298), np.full(300, 0.95))
    assert result.reference == "value-function"
    assert figures(result, "scratch") == pytest.approx([95, math.inf])
    assert figures(result, "value-function") == pytest.approx([0, 50])
    assert "against that of the best method, value-function" in result.remark
    assert result.remark in repr(result)
    assert result.remark in Path("out/report.html").read_text()


def test_scratch_is_the_reference_if_it_learns_at_all(scored):
    result = scored(np.full(300, 0.1), np.full(300, 0.95))
    assert (result.reference, result.remark) == ("scratch", "")
    assert figures(result, "scratch") == pytest.approx([0, 50])


def test_there_is_no_threshold_if_no_method_learns(scored):
    result = scored(np.zeros(300), np.full(300, -1))
    assert result.reference is None
    assert np.isnan(figures(result, "scratch")).all()
    assert result["value-function"].measures["jump_start"].value == pytest.approx(-1)
    assert repr(result).count("n/a") == 4
    assert "Every method's final level is no better than random play (0)" in repr(result)


@pytest.mark.parametrize(
    ("measure", "estimate", "text"),
    [
        ("area", (1946.88, 1946.81, 1946.93), "1,946.88 (1,946.81 to 1,946.93)"),
        ("area", (0.004321, 0.001, 0.02), "0.00432 (0.00100 to 0.02000)"),
        ("regret", (0, 0, 1.234), "0.00 (0.00 to 1.23)"),
        ("area", (-53.14, math.nan, math.nan), "-53.1"),
        ("time_to_threshold", (50, 50, math.inf), "50 (50 to never)"),
    ],
)
def test_an_interval_has_the_digits_that_it_needs(measure, estimate, text):
    assert estimate_text(measure, Estimate(*estimate)) == text
