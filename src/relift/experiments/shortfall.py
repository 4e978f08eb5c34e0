"""What a result folder was asked for, what it still lacks, and how to get that."""

from collections.abc import Sequence

from relift.errors import counted
from relift.experiments.records import Manifest, Run


def asked_runs(manifest: Manifest | None, runs: Sequence[Run]) -> dict[str, int]:
    """How many runs each method is to have. Format 1 shows that only in the runs' numbers."""
    if not manifest:
        return {run.method: 1 for run in runs}
    last = {run.method: run.run for run in runs}
    unstarted = max(last.values(), default=1)
    return {
        name: max(manifest.runs.get(name, 0), last.get(name, 0)) or unstarted
        for name in (*manifest.methods, *last)
    }


def shortfall(manifest: Manifest | None, runs: Sequence[Run]) -> list[str]:
    """Some sentences for the terminal and the page, or none if all the work is done."""
    if not manifest:
        return _cut_training(runs[0].curve.length, runs[0].planned)
    asked = asked_runs(manifest, runs)
    missing = {name: asked[name] - sum(run.method == name for run in runs) for name in asked}
    lacking = {name: asked[name] for name in asked if missing[name] > 0}
    if not lacking:
        return []
    counts = (f"{missing[name]:,} of {counted(asked[name], 'run')} of {name}" for name in lacking)
    options = (
        f"--methods {','.join(name for name in lacking if lacking[name] == count)} --runs {count}"
        for count in dict.fromkeys(lacking.values())
    )
    return [
        f"Unfinished: {len(runs):,} of {counted(sum(asked.values()), 'run')} done.",
        f"Missing: {', '.join(counts)}.",
        f"To go on, repeat the relift run command, with {', and then with '.join(options)}.",
    ]


def _cut_training(done: int, planned: int | None) -> list[str]:
    if planned is None or 0 < planned <= done:
        return []
    state = f"{done:,} of the {planned:,} episodes that were asked for are done"
    if not planned:
        state = f"it was stopped after {counted(done, 'episode')}, before it had levelled off"
    advice = "To go on from the checkpoint, repeat the same relift train command."
    return [f"Unfinished: {state}.", advice]
