"""Following one episode, with the reasons for each action."""

import base64
import heapq
import io
import math

import numpy as np
from gymnasium.error import DependencyNotInstalled

from relift.core.policy import Policy, Reasons
from relift.core.task import Games, Task
from relift.experiments.records import Replay, Step
from relift.logic.states import States
from relift.logic.terms import Struct, Term, make
from relift.logic.writer import term_text

MAX_FACTS = 200
MAX_VALUES = 12
FRAME_SIZE = (640, 480)

_ONLY = np.zeros(1, np.int64)


def follow_episode(
    task: Task, policy: Policy, steps: int, rng: np.random.Generator, draw: bool = False
) -> Replay:
    """Play at most so many steps of one greedy test."""
    games = task.start(rng.integers(2**63, size=1), test=True)
    policy.begin(1)
    taken: list[Step] = []
    frames, ended = _frames(games) if draw else [], False
    while len(taken) < steps and not ended:
        state = games.states(_ONLY)
        actions = policy.act(state, _ONLY, rng)
        reasons = policy.reasons(state, actions[0])
        outcome = games.step(_ONLY, actions)
        action = task.codec.decode(actions[0])
        step = Step(
            state=_describe(state),
            action=term_text(action),
            rules=list(reasons.rules),
            values=_best_values(reasons, action),
            reward=outcome.rewards[0],
        )
        taken.append(step)
        if frames:
            frames += _frames(games)
        ended = outcome.terminated[0] or outcome.truncated[0]
    score = games.scores(np.array([sum(step.reward for step in taken)]))[0] if ended else None
    return Replay(steps=taken, score=score, frames=frames)


def _best_values(reasons: Reasons, chosen: Term) -> list[tuple[str, float | None]]:
    """The chosen action leads any that tie with it."""
    best = heapq.nlargest(MAX_VALUES, reasons.values, lambda pair: (pair[1], pair[0] == chosen))
    return [(term_text(action), value if math.isfinite(value) else None) for action, value in best]


def _describe(state: States) -> list[str]:
    """Its facts and values, as text."""
    values = zip(state.world.columns, state.values[0].tolist(), strict=True)
    parts = sorted(term_text(_rounded(fact)) for fact in state.facts_of(0))
    parts += [f"{term_text(name)} = {_rounded(x)}" for name, x in values if not math.isnan(x)]
    if len(parts) > MAX_FACTS:
        parts[MAX_FACTS:] = [f"and {len(parts) - MAX_FACTS:,} more"]
    return parts


def _rounded(term: Term) -> Term:
    """With four significant digits in each number, or with all those of its whole part."""
    if isinstance(term, Struct):
        return make(term.name, *map(_rounded, term.args))
    if isinstance(term, float) and abs(term) < 1e15:
        short = round(term) if abs(term) >= 1000 else float(f"{term:.4g}")
        return int(short) if short % 1 == 0 else short
    return term


def _frames(games: Games) -> list[str]:
    """The present picture as a small PNG, or nothing if the task cannot draw."""
    from PIL import Image

    try:
        pixels = games.render(0)
    except DependencyNotInstalled:
        pixels = None
    if pixels is None:
        return []
    picture, encoded = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail(FRAME_SIZE)
    picture.quantize(64, Image.Quantize.FASTOCTREE).save(encoded, "PNG")
    return [base64.b64encode(encoded.getvalue()).decode()]
