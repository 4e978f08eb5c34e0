"""The runs in a result folder, compared."""

import html
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from relift.errors import Location, ReliftError, counted
from relift.experiments import measures
from relift.experiments.measures import Curve
from relift.experiments.notes import group_notes
from relift.experiments.records import RandomPlay, Run
from relift.experiments.statistics import Estimate, Sample, improvement
from relift.experiments.store import BASELINE, PLOT, RANDOM_PLAY, REPORT, read_manifest, read_runs

HEADINGS = {
    "jump_start": "jump start",
    "regret": "regret",
    "final_level": "final level",
    "time_to_threshold": "time to threshold",
    "area": "area",
    "improvement": "P(beats scratch)",
}
SHOWN_RULES = 4
"""About how many rules to print, spread evenly over the whole set."""


class MethodResult:
    """One method's `runs`, their `curves`, and its `measures`, each with a 95% interval.

    The measures that compare it with scratch are there only if the folder has scratch.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        self.name = runs[0].method
        self.runs = runs
        self.curves = Curve.stack([run.curve for run in runs])
        self.sample = sample = Sample(self.name, self.curves, np.array([r.source for r in runs]))
        self.source_episodes = round(np.mean([run.source_episodes for run in runs]))
        self.measures = {
            "final_level": sample.estimate(measures.final_level(sample)),
            "area": sample.estimate(measures.area(sample)),
        }

    def compare(self, scratch: Sample, random_level: float) -> None:
        sample, cost = self.sample, self.source_episodes
        times = measures.time_to_threshold(sample, scratch, random_level)
        found = {
            "regret": measures.regret(sample, scratch),
            "time_to_threshold": times,
            "charged_time": times + cost,
            "charged_area": measures.charged_area(sample, cost, random_level),
        }
        if sample is not scratch:
            found["jump_start"] = measures.jump_start(sample, scratch)
            found["improvement"] = improvement(sample, scratch)
        self.measures |= {key: sample.estimate(values) for key, values in found.items()}

    @property
    def notes(self) -> list[tuple[str, int]]:
        """What the agents said, and in how many runs."""
        notes = [note for run in self.runs for note in run.notes]
        notes += [
            f"Played {run.played:,} episodes in the target, which is more than its curve shows."
            for run in self.runs
            if run.played >= self.curves.length + run.every
        ]
        return group_notes(notes)

    def __repr__(self) -> str:
        figures = (f"{key} {estimate_text(key, e)}" for key, e in self.measures.items())
        return f"{self.name}: {', '.join(figures)}"


class Comparison:
    """The results in a folder. `comparison["auto"].measures["regret"]` is one estimate."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        self.runs = read_runs(folder, self.manifest)
        if not self.runs:
            cause = "there is no finished run here; name the --out folder of run or train"
            raise ReliftError(cause, Location(str(folder)))
        self.shift_by_source = bool(self.manifest and self.manifest.shift_by_source)
        names = dict.fromkeys(run.method for run in self.runs)
        self.methods = {
            name: MethodResult([run for run in self.runs if run.method == name]) for name in names
        }
        self.random_level = None
        if (folder / RANDOM_PLAY).exists():
            self.random_level = RandomPlay.read(folder / RANDOM_PLAY).level
            for method in self.methods.values() if BASELINE in names else ():
                method.compare(self[BASELINE].sample, self.random_level)

    def __getitem__(self, method: str) -> MethodResult:
        return self.methods[method]

    @property
    def title(self) -> str:
        earlier = [self.manifest.fixed.source, *self.manifest.fixed.via] if self.manifest else []
        return " to ".join([*earlier, self.runs[0].task])

    @property
    def columns(self) -> dict[str, str]:
        """The headings of the measures that some method has."""
        present = {key for method in self.methods.values() for key in method.measures}
        return {key: heading for key, heading in HEADINGS.items() if key in present}

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        length = counted(self.runs[0].curve.length, "episode")
        intervals = ", with 95% intervals" * (len(self.runs) > len(self.methods))
        lines = [f"{self.title}, {length}{intervals}", ""]
        for name, *cells in rows:
            aligned = map(str.rjust, cells, widths[1:])
            lines.append("  ".join([name.ljust(widths[0]), *aligned]).rstrip())
        taught = [method.runs[0] for method in self.methods.values() if method.runs[0].rules]
        for run in taught[-1:]:
            shown = run.rules[:: max(len(run.rules) // SHOWN_RULES, 1)]
            lines += [
                "",
                f"Rules that {run.method} transferred ({len(shown)} of {len(run.rules)}):",
            ]
            lines += [textwrap.indent(rule, "  ") for rule in shown]
        lines += ["", f"Plot:   {self.folder / PLOT}", f"Report: {self.folder / REPORT}"]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from relift.experiments.plot import plot_curves

        return f"{plot_curves(self)}<pre>{html.escape(repr(self))}</pre>"

    def _rows(self) -> list[Sequence[str]]:
        """Two rows of headings, and two for each method: its values, and their intervals."""
        headings = ["method", *self.columns.values(), "source episodes"]
        rows: list[Sequence[str]] = list(
            zip(*(h.rpartition(" ")[::2] for h in headings), strict=True)
        )
        for name, method in self.methods.items():
            found = [(key, method.measures.get(key)) for key in self.columns]
            values = [number_text(key, e.value) if e else "" for key, e in found]
            rows.append([name, *values, f"{method.source_episodes:,}"])
            if len(method.runs) > 1:
                intervals = [interval_text(key, e) if e else "" for key, e in found]
                rows.append([f"  {len(method.runs)} runs", *intervals, ""])
        return rows


def number_text(measure: str, value: float) -> str:
    if math.isinf(value):
        return "never"
    if 1e-9 < abs(value) < 0.005 and measure != "improvement":
        return f"{value:.1g}"
    whole = measure in ("time_to_threshold", "charged_time") or abs(value) >= 100
    return f"{value:z,.{0 if whole else 1 if measure == 'regret' or abs(value) >= 10 else 2}f}"


def interval_text(measure: str, estimate: Estimate) -> str:
    if not math.isfinite(estimate.low):
        return ""
    return f"{number_text(measure, estimate.low)} to {number_text(measure, estimate.high)}"


def estimate_text(measure: str, estimate: Estimate) -> str:
    interval = interval_text(measure, estimate)
    return number_text(measure, estimate.value) + (f" ({interval})" if interval else "")
