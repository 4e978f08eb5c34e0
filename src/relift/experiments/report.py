"""The files that sum up a result folder. They are made from its records alone."""

import html
import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from relift.experiments.ledger import Ledger
from relift.experiments.plot import colours, plot_curves, smoothing
from relift.experiments.results import HEADINGS, Comparison, value_and_interval
from relift.experiments.statistics import RESAMPLES
from relift.experiments.store import CURVES, OTHER_PLOTS, PLOT, REPORT, SUMMARIES, curves_csv
from relift.files import Content

SHOWN_SOURCES = 10


class TableEntry(NamedTuple):
    """An estimate in the table, with a bar in percentages of its column's range."""

    value: str
    interval: str
    bar: tuple[float, float, float] | None


class Report(Comparison):
    """A comparison that a notebook shows with its plot."""

    def _repr_html_(self) -> str:
        return f"{plot_curves(self)}<pre>{html.escape(repr(self))}</pre>"


def write_report(folder: Path) -> Report:
    report, ledger = Report(folder), Ledger(folder)
    shifted = report.shift_by_source
    plots = {shifted: plot_curves(report, shifted)}
    files: dict[str, Content] = {CURVES: curves_csv(report.runs), PLOT: plots[shifted]}
    if any(method.source_episodes for method in report.methods.values()):
        files[OTHER_PLOTS[not shifted]] = plots[not shifted] = plot_curves(report, not shifted)
    files[REPORT] = _page(report, plots)
    ledger.check(files)
    ledger.remove(name for name in SUMMARIES if name not in files)
    for name, content in files.items():
        ledger.write(name, content)
    return report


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
        window=smoothing(first),
        resamples=RESAMPLES,
        colours=colours(comparison),
        cells={
            key: _column(comparison, key) for key in (*HEADINGS, "charged_area", "charged_time")
        },
        rule_sets=_rule_sets(comparison),
        replays=_replays(comparison),
        settings=_settings(comparison),
    )


def _column(comparison: Comparison, measure: str) -> dict[str, TableEntry]:
    methods = comparison.methods.items()
    estimates = {name: m.measures[measure] for name, m in methods if measure in m.measures}
    finite = [end for estimate in estimates.values() for end in estimate if math.isfinite(end)]
    least, most = (0, 1) if measure == "improvement" else (min([0, *finite]), max([0, *finite]))
    cells = {}
    for name, estimate in estimates.items():
        value, low, high = (100 * (min(x, most) - least) / (most - least or 1) for x in estimate)
        bar = (value, low, high) if math.isfinite(estimate.value + estimate.low) else None
        cells[name] = TableEntry(*value_and_interval(measure, estimate), bar)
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
    experiment = (
        dict(manifest.fixed) if manifest else {"task": comparison.title, "seed": first.seed}
    )
    consulted = {name: values for run in comparison.runs for name, values in run.settings.items()}
    tables = {"Experiment": experiment, **consulted, "Versions": first.versions}
    return {
        title: {key: v if isinstance(v, str) else json.dumps(v) for key, v in values.items()}
        for title, values in tables.items()
    }
