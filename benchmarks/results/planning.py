"""Skills learned from each domain's `train/` folder, followed through its test problems.

IPC2023 may name a copy of github.com/ipc2023-learning/benchmarks, for its 900 test problems, and
VAL the `Validate` program of github.com/KCL-Planning/VAL, which then checks every plan.
"""

import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import relift
from benchmarks.measure import SHARED_DATA, print_table
from tests.pddl.worlds import scrambled

SEED = 1001
LIMIT = 10
"""The CPU seconds for one problem, from reading it to checking its plan."""
HEADER = ["Solved", "Length / best known", "Slowest solved, s", "Slowest failure, s"]


class Outcome(NamedTuple):
    length: int | None
    seconds: float
    best_known: int | None


def _time_is_up(*_: object) -> None:
    raise TimeoutError


def attempt(skills, domain: Path, problem: Path, best_known: int | None) -> Outcome:
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, LIMIT)
    try:
        plan = relift.solve(skills, domain, problem, seed=SEED)
        signal.setitimer(signal.ITIMER_PROF, 0)
    except TimeoutError:
        plan = None
    seconds = time.process_time() - start
    if plan and "VAL" in os.environ:
        validate(domain, problem, str(plan))
    return Outcome(len(plan) if plan and seconds <= LIMIT else None, seconds, best_known)


def validate(domain: Path, problem: Path, plan: str) -> None:
    with TemporaryDirectory() as folder:
        (file := Path(folder, "plan")).write_text(plan)
        line = [os.environ["VAL"], domain, problem, file]
        if "Plan valid" not in (
            said := subprocess.run(line, capture_output=True, text=True).stdout
        ):
            raise AssertionError(f"VAL rejects the plan for {problem}: {said[-500:]}")


def cells(outcomes: list[Outcome]) -> list[str]:
    solved = [outcome for outcome in outcomes if outcome.length is not None]
    failed = [outcome for outcome in outcomes if outcome.length is None]
    ratios = [outcome.length / outcome.best_known for outcome in solved if outcome.best_known]
    slowest = [f"{max(o.seconds for o in some):.1f}" if some else "" for some in (solved, failed)]
    return [f"{len(solved)} / {len(outcomes)}", f"{mean(ratios):.2f}" if ratios else "", *slowest]


def learn_and_solve(folder: Path):
    start = time.process_time()
    skills = relift.skills(folder / "domain.pddl", folder / "train", seed=SEED)
    seconds, lengths = time.process_time() - start, folder / "plan_lengths.json"
    known = json.loads(lengths.read_text()) if lengths.exists() else {}
    outcomes = [
        attempt(
            skills,
            folder / "domain.pddl",
            file,
            known.get(f"test/{file.name}", {}).get("best_known_length"),
        )
        for file in sorted((folder / "test").glob("*.pddl"))
    ]
    return skills, seconds, outcomes


def solved_when_scrambled(folder: Path) -> str:
    with TemporaryDirectory() as copy:
        for file in folder.rglob("*.pddl"):
            (target := copy / file.relative_to(folder)).parent.mkdir(exist_ok=True)
            target.write_text(scrambled(file.read_text(), SEED))
        return cells(learn_and_solve(Path(copy))[2])[0]


def domains(name: str) -> list[Path]:
    return sorted(path for path in (SHARED_DATA / name).iterdir() if path.is_dir())


def unseen_rows():
    """Domains that played no part in the development of the skills."""
    everything = []
    for folder in domains("pddl-more"):
        try:
            _, seconds, outcomes = learn_and_solve(folder)
            learning = f"{seconds:.1f}"
        except relift.ReliftError:
            learning, outcomes = (
                "failed",
                [Outcome(None, 0, None) for _ in folder.glob("test/*.pddl")],
            )
        everything += outcomes
        yield [folder.name, learning, cells(outcomes)[0]]
    yield ["all", "", cells(everything)[0]]


def sample_rows(learned: dict):
    for folder in domains("pddl"):
        learned[folder.name], seconds, outcomes = learn_and_solve(folder)
        is_solved = any(outcome.length for outcome in outcomes[-5:])
        again = solved_when_scrambled(folder) if is_solved else "not run"
        yield [folder.name, f"{seconds:.1f}", *cells(outcomes), again]


def competition_rows(root: Path, learned: dict):
    files = sorted((root / "solutions").glob("upper_bounds*.json"))
    bounds = [json.loads(file.read_text()) for file in files]
    everything = []
    for folder in sorted(path.parent for path in root.glob("*/testing")):
        outcomes = []
        for file in sorted(folder.glob("testing/*/*.pddl")):
            best = min(filter(None, (b.get(file.relative_to(root).as_posix()) for b in bounds)))
            outcomes.append(attempt(learned[folder.name], folder / "domain.pddl", file, best))
        everything += outcomes
        yield [folder.name, *cells(outcomes)]
    yield ["all", *cells(everything)]


def main() -> None:
    signal.signal(signal.SIGPROF, _time_is_up)
    learned: dict = {}
    print_table(
        ["Domain", "Learning, s", *HEADER, "Solved with names scrambled"], sample_rows(learned)
    )
    print_table(["Unseen domain", "Learning, s", "Solved"], unseen_rows())
    if "IPC2023" in os.environ:
        rows = competition_rows(Path(os.environ["IPC2023"]), learned)
        print_table(["IPC 2023 learning track", *HEADER], rows)
    else:
        print("The 900 competition problems are skipped: IPC2023 does not name their folder.\n")
    checked = (
        "VAL accepts every plan." if "VAL" in os.environ else "VAL is not set, so did not run."
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    print(f"{checked} The one process that did all this peaked at {peak:.0f} MB.\n")
