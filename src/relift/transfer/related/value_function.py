"""Value-function transfer (Taylor, Stone and Liu 2005), through tables that a person can read."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from relift.agents.sarsa.constraints import Constraints, ConstraintSettings
from relift.agents.sarsa.learner import Sarsa, SarsaSettings, TiledPolicy
from relift.agents.sarsa.regression import Rows
from relift.agents.sarsa.tiles import TiledModels, Tiles
from relift.arrays import Floats
from relift.core.listed import ListedTask, with_features
from relift.core.source import Source, Teacher
from relift.core.task import Task
from relift.errors import Location, ReliftError, located
from relift.knowledge.base import Knowledge
from relift.knowledge.value_function import ValueFunction
from relift.logic.reader import read_term
from relift.logic.states import States
from relift.logic.terms import Clause, Struct, Term
from relift.settings import Section, Settings
from relift.transfer.labels import experience, visited

STATES = 2000
FIRM = ConstraintSettings(weight=STATES, margin=0.5, half_life=1e9)
DIGITS = 4
"""How many are kept, counting from the first digit of a feature's range or the values'."""


class MappingSettings(Section):
    progress: float = Field(1.0, gt=0, le=1)
    """The point of the source's training to transfer from."""
    actions: dict[str, str] = Field({})
    """For some actions of the target, the source's action that stands for each."""
    features: dict[str, str] = Field({})
    """For some features of the target, the source's feature that each is read as."""


def distill_value_function(
    source: Source, settings: Settings, rng: np.random.Generator
) -> ValueFunction:
    mapping, task = settings[MappingSettings], with_features(source.task, "a value function")
    teacher = source.teacher(mapping.progress)
    states, _ = visited(teacher, STATES, rng)
    model = _tiled(teacher, states, settings[SarsaSettings], rng)
    names = teacher.policy.features if isinstance(teacher.policy, TiledPolicy) else task.features
    knowledge = _tabulate(task, model, names, task.evaluator(names)(states))
    for noun, pairs in ("action", mapping.actions), ("feature", mapping.features):
        table = f"[value_function.{noun}s]"
        for pair in pairs.items():
            with located(Location(table)):
                names = tuple(read_term(text, table) for text in pair)
                knowledge.add(Clause(Struct(f"same_{noun}", names)))
    return knowledge


def start_from_values(
    task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
) -> Sarsa:
    if not isinstance(knowledge, ValueFunction):
        cause = f"knowledge of the kind {knowledge.kind} has no weights to start from"
        raise ReliftError(f"{cause}; value-function needs the kind {ValueFunction.kind}")
    return Sarsa(task, settings[SarsaSettings], rng, prior=knowledge.mapped(task))


def _tiled(
    teacher: Teacher, states: States, settings: SarsaSettings, rng: np.random.Generator
) -> TiledModels:
    """The teacher's own weights, or else a fit to its Q-values, or else to its episodes.

    Episodes give the returns of the actions that were taken, and the others should be worth less.
    """
    if isinstance(teacher.policy, TiledPolicy):
        return teacher.policy.model
    constraints = Constraints(FIRM, per_batch=STATES)
    learner = Sarsa(teacher.task, settings, rng, constraints=constraints)
    if not teacher.q:
        episodes = experience(teacher, STATES, rng)
        constraints.add(learner.task, episodes, rng)
        learner.absorb(episodes)
        return learner.model
    task, choices = learner.task, learner.task.legal(states)
    features, values = task.feature_values(states), teacher.q(states, choices)
    tiles, offset = Tiles.spanning(features, settings.tiles), float(values.mean())
    rows = Rows.near(tiles.codes(features)[choices.states], values - offset, 0.0)
    actions = task.action_indices(choices.actions)
    return TiledModels(tiles, learner.regress(rows, actions), offset)


def _tabulate(
    task: ListedTask, model: TiledModels, names: Sequence[Term], features: Floats
) -> ValueFunction:
    """Each feature adds 0 on average, so that a target can do without it."""
    codes = model.tiles.codes(features)
    values, knowledge = model.predict(codes), ValueFunction()
    decimals = _decimals(values)
    bases = values.mean(axis=0).round(decimals).tolist()
    knowledge.bases.update(zip(task.actions, bases, strict=True))
    for column, feature in enumerate(names):
        thresholds, counts = np.unique(model.tiles.thresholds[column], return_counts=True)
        knowledge.thresholds[feature] = _rounded_up(thresholds).tolist()
        table = model.tables[column]
        adds = table[np.append(0, np.cumsum(counts))] - table[codes[:, column]].mean(axis=0)
        for action, row in zip(task.actions, adds.T.round(decimals) + 0.0, strict=True):
            knowledge.adds[action, feature] = row.tolist()
    return knowledge


def _decimals(numbers: Floats) -> int:
    return DIGITS - int(np.ceil(np.log10(np.ptp(numbers) or abs(numbers).max() or 1.0)))


def _rounded_up(thresholds: Floats) -> Floats:
    """A feature with few values often equals a threshold, and must then not exceed it."""
    decimals = _decimals(thresholds)
    nearest = thresholds.round(decimals)
    return (nearest + (nearest < thresholds) * 10.0**-decimals).round(decimals)
