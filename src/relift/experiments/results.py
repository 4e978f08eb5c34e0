"""The runs in a result folder, compared."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from relift.arrays import Floats
from relift.errors import Location, ReliftError, counted
from relift.experiments import measures
from relift.experiments.digits import decimals, number_text
from relift.experiments.measures import Curve
from relift.experiments.notes import group_notes
from relift.experiments.records import RandomPlay, Run
from relift.experiments.shortfall import asked_runs, shortfall
from relift.experiments.statistics import Bootstrap, Estimate, improvement
from relift.experiments.store import BASELINE, PLOT, RANDOM_PLAY, REPORT, read_manifest, read_runs
from relift.experiments.verdict import verdict_lines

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
CLEAR_GAIN = 2
"""A final level beats random play if it is higher by this many standard errors."""


class MethodResult:
    """One method's `runs`, their `curves`, and its `measures`, each with a 95% interval.

    The measures that compare it with scratch are there only if the folder has scratch.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        self.name = runs[0].method
        self.runs = runs
        self.curves = Curve.stack([run.curve for run in runs])
        self.bootstrap = Bootstrap(self.name, self.curves, np.array([r.source for r in runs]))
        self.source_episodes = round(np.mean([run.source_episodes for run in runs]))
        self.measures: dict[str, Estimate] = {}
        self._add(final_level=measures.final_level(self.bootstrap))
        self._add(area=measures.area(self.bootstrap))

    def beats(self, random: RandomPlay) -> bool:
        error = math.hypot(measures.final_error(self.curves), random.standard_error)
        level = self.measures["final_level"].value
        return level - random.level > CLEAR_GAIN * error and not math.isclose(level, random.level)

    def compare(self, scratch: Bootstrap, reference: Bootstrap | None, random_level: float) -> None:
        """Regret and the threshold come from the reference's final level, and are NaN with none."""
        own, cost = self.bootstrap, self.source_episodes
        regret = times = np.full(len(own.weights), np.nan)
        if reference:
            regret = measures.regret(own, reference)
            times = measures.time_to_threshold(own, reference, random_level)
        self._add(regret=regret, time_to_threshold=times, charged_time=times + cost)
        self._add(charged_area=measures.charged_area(own, cost, random_level))
        if own is not scratch:
            self._add(jump_start=measures.jump_start(own, scratch))
            self._add(improvement=improvement(own, scratch))

    def _add(self, **found: Floats) -> None:
        self.measures |= {key: self.bootstrap.estimate(values) for key, values in found.items()}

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
            advice = " ".join(shortfall(self.manifest, [])) if self.manifest else ""
            cause = advice or "Name the --out folder of run or train."
            raise ReliftError(f"there is no finished run here. {cause}", Location(str(folder)))
        self.asked = asked_runs(self.manifest, self.runs)
        """How many runs each method is to have. `methods` has those with at least one."""
        self.unfinished = shortfall(self.manifest, self.runs)
        """Sentences that say what is missing and how to go on, or none."""
        self.verdict = verdict_lines(self.runs[0].verdicts)
        """For the folder of `train`, sentences that compare its agent with random play."""
        self.shift_by_source = bool(self.manifest and self.manifest.shift_by_source)
        names = dict.fromkeys(run.method for run in self.runs)
        self.methods = {
            name: MethodResult([run for run in self.runs if run.method == name]) for name in names
        }
        self.random_level: float | None = None
        self.reference: str | None = None
        """The method whose final level sets regret and the threshold. It is usually scratch."""
        self.remark = ""
        """Why that is not scratch."""
        if (folder / RANDOM_PLAY).exists():
            self._compare(RandomPlay.read(folder / RANDOM_PLAY))

    def _compare(self, random: RandomPlay) -> None:
        self.random_level = random.level
        if BASELINE not in self.methods:
            return
        levels = {name: m.measures["final_level"].value for name, m in self.methods.items()}
        learners = [name for name, method in self.methods.items() if method.beats(random)]
        best = max(learners, key=levels.__getitem__, default=None)
        self.reference = BASELINE if BASELINE in learners else best
        reference = self[self.reference].bootstrap if self.reference else None
        for method in self.methods.values():
            method.compare(self[BASELINE].bootstrap, reference, random.level)
        chance = f"random play ({number_text(random.level, random.standard_error)})"
        if not best:
            self.remark = (
                f"Every method's final level is no better than {chance}, within its error, so"
                " there is no level to measure regret and time to threshold against."
            )
        elif self.reference != BASELINE:
            self.remark = (
                f"The final level of {BASELINE} is no better than {chance}, so regret and time to"
                f" threshold are measured against that of the best method, {best}."
            )

    def __getitem__(self, method: str) -> MethodResult:
        return self.methods[method]

    @property
    def title(self) -> str:
        earlier = [self.manifest.fixed.source, *self.manifest.fixed.via] if self.manifest else []
        return " to ".join([*earlier, " and ".join(self.runs[0].sizes) or self.runs[0].task])

    @property
    def columns(self) -> dict[str, str]:
        """The headings of the measures that some method has."""
        present = {key for method in self.methods.values() for key in method.measures}
        return {key: heading for key, heading in HEADINGS.items() if key in present}

    def runs_text(self, method: str) -> str:
        """Such as `10`, or `4 of 10` if some are missing."""
        done, asked = sum(run.method == method for run in self.runs), self.asked[method]
        return f"{done:,} of {asked:,}" if done < asked else f"{done:,}"

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        length = counted(self.runs[0].curve.length, "episode")
        intervals = ", with 95% intervals" * (len(self.runs) > len(self.methods))
        lines = [f"{self.title}, {length}{intervals}", *self.unfinished, ""]
        for name, *cells in rows:
            aligned = map(str.rjust, cells, widths[1:])
            lines.append("  ".join([name.ljust(widths[0]), *aligned]).rstrip())
        lines += ["", self.remark] * bool(self.remark)
        lines += ["", *self.verdict] * bool(self.verdict)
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

    def _rows(self) -> list[Sequence[str]]:
        """Two rows of headings, and two for each method: its values, and their intervals."""
        headings = ["method", *self.columns.values(), "source episodes"]
        rows: list[Sequence[str]] = list(
            zip(*(h.rpartition(" ")[::2] for h in headings), strict=True)
        )
        for name, asked in self.asked.items():
            method = self.methods.get(name)
            found = method.measures if method else {}
            texts = [value_and_interval(key, found.get(key)) for key in self.columns]
            values, intervals = zip(*texts, strict=True)
            rows.append([name, *values, f"{method.source_episodes:,}" if method else ""])
            if asked > 1 or not method:
                rows.append([f"  {self.runs_text(name)} run{'s' * (asked > 1)}", *intervals, ""])
        return rows


def value_and_interval(measure: str, estimate: Estimate | None) -> tuple[str, str]:
    """Such as `0.612` and `0.580 to 0.655`. All three have the same decimals."""
    if not estimate or math.isnan(estimate.value):
        return "n/a" if estimate else "", ""
    value, low, high = estimate
    error = (high - low) / 2
    size = value or (max(-low, high) if math.isfinite(error) else 0)
    places = 0 if measure in ("time_to_threshold", "charged_time") else decimals(size, error)
    texts = ["never" if math.isinf(x) else f"{x:z,.{places}f}" for x in estimate]
    return texts[0], f"{texts[1]} to {texts[2]}" if math.isfinite(low) else ""


def estimate_text(measure: str, estimate: Estimate) -> str:
    value, interval = value_and_interval(measure, estimate)
    return f"{value} ({interval})" if interval else value
