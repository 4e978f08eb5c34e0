"""`evaluate` and `explain`: how well something plays, and why it acts as it does."""

import html
import math
import textwrap
from dataclasses import dataclass
from pathlib import Path

from relift.core.agent import Agent
from relift.core.play import greedy_scores
from relift.core.policy import Policy, random_policy
from relift.core.source import Source, not_a_source
from relift.core.task import Task
from relift.errors import Location, ReliftError, check_range, counted, located
from relift.experiments.context import one_thread, random_stream
from relift.experiments.digits import score_text
from relift.experiments.records import MAX_EPISODES, Step
from relift.experiments.replay import follow_episode
from relift.experiments.training import Training, load_agent
from relift.interop.observing import ObservingSource
from relift.knowledge.base import Knowledge
from relift.knowledge.catalog import load_knowledge
from relift.tasks.catalog import open_task

MAX_STEPS = 100_000

Player = str | Path | Knowledge | Training | Source | Policy
"""A knowledge file, a trained agent's folder, `random`, or one of those as an object."""


@dataclass(frozen=True, repr=False)
class Evaluation:
    score: float
    standard_error: float | None
    episodes: int
    task: str

    def __float__(self) -> float:
        return self.score

    def __repr__(self) -> str:
        score = score_text(self.score, self.standard_error)
        return f"score {score} over {counted(self.episodes, 'episode')} of {self.task}"


@dataclass(frozen=True, repr=False)
class Explanation:
    """The `steps` of one episode, each with its state, action, rules and values."""

    steps: list[Step]
    score: float | None

    def __repr__(self) -> str:
        lines = []
        for number, step in enumerate(self.steps, start=1):
            lines.append(f"Step {number}: {step.action}, reward {step.reward:g}")
            lines += _labelled("state", _filled(step.state))
            lines += _labelled("rules", "\n".join(step.rules))
            values = [f"{name} {'inf' if v is None else f'{v:.3g}'}" for name, v in step.values]
            lines += [*_labelled("values", _filled(values)), ""]
        if self.score is None:
            return "\n".join([*lines, "The episode goes on; ask for more steps to follow it."])
        return "\n".join([*lines, f"The episode ends with a score of {self.score:g}."])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def evaluate(
    what: Player,
    task: str | Task,
    episodes: int = 1000,
    *,
    seed: int = 0,
    server: str | None = None,
) -> Evaluation:
    """The mean score of some greedy episodes."""
    check_range("episodes", episodes, 1, MAX_EPISODES)
    task, policy = _set_to_play(what, open_task(task, server))
    with one_thread():
        scores = greedy_scores(task, policy, episodes, random_stream(seed, "evaluate"))
    error = float(scores.std(ddof=1) / math.sqrt(episodes)) if episodes > 1 else None
    return Evaluation(float(scores.mean()), error, episodes, task.name)


def explain(what: Player, task: str | Task, *, steps: int = 10, seed: int = 0) -> Explanation:
    """Follow one greedy episode, with the rules that fired and each action's value at each step."""
    check_range("steps", steps, 1, MAX_STEPS)
    task, policy = _set_to_play(what, open_task(task))
    replay = follow_episode(task, policy, steps, random_stream(seed, "replay"))
    return Explanation(replay.steps, replay.score)


def _set_to_play(what: Player, task: Task) -> tuple[Task, Policy]:
    """A user's function or model plays a copy of the task, whose states keep their observations."""
    if isinstance(what, ObservingSource):
        what = what.on(task)
        task = what.task
    return task, _policy(what, task)


def _policy(what: Player, task: Task) -> Policy:
    match what:
        case Policy():
            return what
        case Knowledge():
            return what.policy(task)
        case Training():
            return _policy(what.agent, task)
        case Agent() if what.task is task:
            return what.policy()
        case Agent():
            return what.standalone.on(task).policy()
        case Source():
            policy = what.teacher().policy
            if policy is None or what.task is not task:
                raise ReliftError("this source cannot play the task; distil it first")
            return policy
        case "random":
            return random_policy(task)
    if not isinstance(what, str | Path):
        raise not_a_source(what)
    if Path(what).is_dir():
        return load_agent(Path(what), task).policy()
    with located(Location(str(what))):
        return load_knowledge(what).policy(task)


def _filled(items: list[str]) -> str:
    """Items joined by commas, in lines that break only between them."""
    joined = ", ".join(item.replace(" ", "\0") for item in items)
    wrapped = textwrap.fill(joined, 90, break_long_words=False, break_on_hyphens=False)
    return wrapped.replace("\0", " ")


def _labelled(label: str, text: str) -> list[str]:
    return [f"  {'' if i else label:<8}{line}" for i, line in enumerate(text.splitlines())]
