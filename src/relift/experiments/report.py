"""The files that sum up a result folder. They are made from its records alone."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from relift.experiments.plot import colours, plot_curves, smoothing
from relift.experiments.results import HEADINGS, Comparison, interval_text, number_text
from relift.experiments.statistics import RESAMPLES
from relift.experiments.store import CURVES, PLOT, REPORT, curves_csv
from relift.files import write_atomically

SHOWN_SOURCES = 10


class Cell(NamedTuple):
    """An estimate in the table, with a bar in percentages of its column's range."""

    value: str
    interval: str
    bar: tuple[float, float, float] | None


def write_report(folder: Path) -> Comparison:
    comparison = Comparison(folder)
    write_atomically(folder / CURVES, curves_csv(comparison.runs))
    shifted = comparison.shift_by_source
    plots = {shifted: plot_curves(comparison, shifted)}
    write_atomically(folder / PLOT, plots[shifted])
    if any(method.source_episodes for method in comparison.methods.values()):
        plots[not shifted] = plot_curves(comparison, not shifted)
        other = "curves-unshifted.svg" if shifted else "curves-shifted.svg"
        write_atomically(folder / other, plots[not shifted])
    write_atomically(folder / REPORT, _page(comparison, plots))
    return comparison


def _page(comparison: Comparison, plots: dict[bool, str]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("relift.experiments"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["thousands"] = "{:,}".format
    first = comparison.runs[0]
    return templates.get_template("report.html").render(
        comparison=comparison,
        first=first,
        plots=plots,
        window=smoothing(first.curve),
        resamples=RESAMPLES,
        colours=colours(comparison),
        cells={
            key: _column(comparison, key) for key in (*HEADINGS, "charged_area", "charged_time")
        },
        rule_sets=_rule_sets(comparison),
        replays=_replays(comparison),
        settings=_settings(comparison),
    )


def _column(comparison: Comparison, measure: str) -> dict[str, Cell]:
    methods = comparison.methods.items()
    estimates = {name: m.measures[measure] for name, m in methods if measure in m.measures}
    finite = [end for estimate in estimates.values() for end in estimate if math.isfinite(end)]
    least, most = (0, 1) if measure == "improvement" else (min([0, *finite]), max([0, *finite]))
    cells = {}
    for name, estimate in estimates.items():
        value, low, high = (100 * (min(x, most) - least) / (most - least or 1) for x in estimate)
        bar = (value, low, high) if math.isfinite(estimate.value + estimate.low) else None
        cells[name] = Cell(
            number_text(measure, estimate.value), interval_text(measure, estimate), bar
        )
    return cells


def _rule_sets(comparison: Comparison) -> list[tuple[str, tuple[str, ...]]]:
    """Each distinct set of rules, under the names of the methods that used it."""
    users: dict[tuple[int, tuple[str, ...]], dict[str, None]] = {}
    for run in comparison.runs:
        if run.rules and run.source <= SHOWN_SOURCES:
            users.setdefault((run.source, tuple(run.rules)), {})[run.method] = None
    numbered = comparison.manifest is not None
    return [
        (", ".join(methods) + (f": source {source}" if source and numbered else ""), rules)
        for (source, rules), methods in users.items()
    ]


def _replays(comparison: Comparison) -> list[dict[str, Any]]:
    """The recorded episodes. The last method that has rules comes first."""
    return [
        {"title": f"{run.method}: {title}", **replay.model_dump()}
        for run in sorted(comparison.runs, key=lambda run: bool(run.rules))[::-1]
        for title, replay in run.replays.items()
    ]


def _settings(comparison: Comparison) -> dict[str, dict[str, str]]:
    """The experiment, the sections that its runs consulted, and the versions, all as text."""
    first, manifest = comparison.runs[0], comparison.manifest
    experiment = dict(manifest.fixed) if manifest else {"task": first.task, "seed": first.seed}
    consulted = {name: values for run in comparison.runs for name, values in run.settings.items()}
    tables = {"Experiment": experiment, **consulted, "Versions": first.versions}
    return {
        title: {key: v if isinstance(v, str) else json.dumps(v) for key, v in values.items()}
        for title, values in tables.items()
    }
