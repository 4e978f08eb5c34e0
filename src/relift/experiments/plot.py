"""Learning curves with their 95% intervals, as SVG."""

import io
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from relift.arrays import Ints
from relift.experiments.measures import Curve
from relift.experiments.records import Run
from relift.experiments.results import Comparison
from relift.experiments.statistics import interval
from relift.experiments.store import BASELINE

MAX_POINTS = 150
WINDOWS = 20
"""How many windows of smoothing fit in a curve of single episodes."""

_GREY = "#5b6472"
_COLOURS = (
    *("#1f6fd0", "#e07b00", "#12946a", "#d1345b", "#8456d6", "#0f9fb5"),
    *("#a5793d", "#d85fb4", "#7f9a14", "#263a8c", "#8c2f1b", "#111111"),
)
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "relift",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#aab1bb",
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e8ebef",
    "legend.frameon": False,
    "xtick.color": _GREY,
    "ytick.color": _GREY,
}


def colours(comparison: Comparison) -> dict[str, str]:
    others = [name for name in comparison.asked if name != BASELINE]
    return {BASELINE: _GREY} | {name: _COLOURS[i % len(_COLOURS)] for i, name in enumerate(others)}


def smoothing(run: Run) -> int:
    """The episodes that each plotted point averages. Each size has an equal share of them."""
    length, cycle = run.curve.length, _cycle(run)
    window = run.every if run.every > 1 else max(length // WINDOWS, min(length // 4, 25))
    return max(window - window % cycle, cycle)


def _cycle(run: Run) -> int:
    """The episodes in which every size has one turn."""
    return min(run.turn * len(run.sizes), run.curve.length) or 1


def plot_curves(comparison: Comparison, shifted: bool | None = None) -> str:
    """With `shifted`, each curve starts after the episodes that its source took."""
    if shifted is None:
        shifted = comparison.shift_by_source
    with mpl.rc_context(_STYLE):
        figure = Figure(figsize=(9.6, 4.4))
        axes = figure.add_axes((0.07, 0.115, 0.76, 0.8))
        _draw(axes, comparison, shifted)
        svg = io.StringIO()
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format"))
        )
    return "<svg" + svg.getvalue().partition("<svg")[2]


def _draw(axes: Axes, comparison: Comparison, shifted: bool) -> None:
    palette = colours(comparison)
    for number, (name, method) in enumerate(comparison.methods.items()):
        window = smoothing(method.runs[0])
        stops = _stops(method.curves, max(window // 4, _cycle(method.runs[0])))
        means = method.bootstrap.means(np.maximum(stops - window, 0), stops)
        mean, (low, high) = means[0], interval(means)
        episodes = stops + shifted * method.source_episodes
        colour, key = palette[name], f"method-{number}-{int(shifted)}"
        axes.fill_between(episodes, low, high, color=colour, alpha=0.15, lw=0, gid=f"{key}-band")
        marker = "o" if len(stops) == 1 else ""
        axes.plot(episodes, mean, color=colour, lw=1.7, marker=marker, label=name, gid=key)
    if comparison.random_level is not None:
        level = comparison.random_level
        axes.axhline(level, color=_GREY, linewidth=1, linestyle=":", label="random play")
    axes.legend(loc="upper left", bbox_to_anchor=(1.005, 1), handlelength=1.4)
    axes.set_title(comparison.title, loc="left", fontsize=11, gid=f"title-{int(shifted)}")
    axes.set_xlabel("Training episodes" + (", with the source's" if shifted else " in the target"))
    axes.set_ylabel("Score in greedy tests" if comparison.runs[0].every > 1 else "Score")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _stops(curves: Curve, first: int) -> Ints:
    """The episodes to plot: evenly spaced, from `first` to the last."""
    episodes = curves.episodes[curves.episodes >= first]
    return episodes[np.linspace(0, len(episodes) - 1, min(len(episodes), MAX_POINTS)).astype(int)]
