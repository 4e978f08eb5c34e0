"""RRL-TG: relational Q-learning with first-order regression trees, over actions and options."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from relift.agents.centring import RewardCentre
from relift.agents.replay import ReplayBuffer
from relift.agents.rrl.backups import bulk, iterate_values, q_targets, transitions
from relift.agents.rrl.cases import tree_by_case
from relift.agents.rrl.menu import BASELINE, Context, Menu
from relift.agents.rrl.policy import Boltzmann
from relift.agents.rrl.values import TreeQ
from relift.arrays import Floats, Ints
from relift.core.agent import Learner, Standalone
from relift.core.options.model import OptionSet
from relift.core.play import Episodes
from relift.core.policy import Policy
from relift.core.source import Teacher
from relift.core.task import Task
from relift.files import write_atomically
from relift.induction.trees.candidates import TreeExamples
from relift.induction.trees.language import TreeLanguage
from relift.induction.trees.tg import IncrementalTree
from relift.induction.trees.tilde import TildeSettings
from relift.logic.modes import Mode
from relift.logic.reader import read_file
from relift.settings import Section

_VALUES_FILE, _OPTIONS_FILE = "q.pl", "options.pl"
_GROWTH = 0.1
"""Trees are grown again once for each such share of the stored samples that is new to them."""
_PLENTY, _LATE_GROWTH = 4000, 0.25
"""With this many samples the trees change little and cost much, so they wait for a larger share."""
_UPDATES = 3
"""Plain TG takes a batch in so many parts, and each part's targets profit from those before."""


class RrlSettings(Section):
    regrow: bool = True
    """Whether to grow the trees afresh from stored experience. Plain TG never undoes a split."""
    rounds: int = Field(1, ge=1)
    """The most times that they are grown after one batch, each time from recomputed targets."""
    baseline: bool | None = None
    """Whether regrown trees learn only what a choice adds to a tree of the state's own value.
    By default they do if most steps differ in their rewards."""
    deliberation: int = Field(1, ge=0)
    """For an agent with options, the steps of discount that each decision costs on top."""
    min_sample: int = Field(10, ge=2)
    """Plain TG considers splitting a leaf after every so many examples."""
    min_leaf: int = Field(2, ge=1)
    """The fewest examples on either side of a split."""
    significance: float = Field(0.001, gt=0, le=1)
    """The level of the F-test that a split must pass."""
    temperature: float = Field(0.5, ge=0)
    """Of Boltzmann exploration at the start, as a share of the spread of a state's Q-values."""
    cooling: int = Field(300, ge=1)
    """The temperature falls to a half after this many episodes, and a third after twice that."""
    goal_bias: float = Field(0.0, ge=0, le=1)
    """Where Q-values tie, the chance of exploring a choice whose arguments the goal names."""
    memory: int = Field(20_000, ge=1)
    """The most samples that are stored, or fewer if states are large."""
    lookahead: int = Field(1, ge=0, le=3)
    """How many further literals a test may hold to make use of a variable that it introduces."""
    max_variables: int = Field(2, ge=0)
    """The most variables, besides the action's and the goal's, that may be linked to each other."""


class RrlTg(Learner, Standalone):
    kind = "rrl"
    checkpointed: ClassVar[tuple[str, ...]] = (
        *("rng", "episodes", "q"),
        *("_incremental", "_memory", "_unseen", "_centre"),
    )

    def __init__(
        self,
        task: Task,
        settings: RrlSettings,
        rng: np.random.Generator,
        options: OptionSet | None = None,
    ) -> None:
        self.task = task
        self.settings = settings
        self.rng = rng
        self.menu = Menu(task, options or OptionSet())
        self.q = TreeQ()
        self.episodes = 0
        self._incremental: dict[Mode, IncrementalTree] = {}
        self._memory: list[tuple[ReplayBuffer, Floats]] = []
        self._unseen = 0
        self._centre = RewardCentre(task.discount)

    def policy(self) -> Policy:
        return Boltzmann(self.menu, self.q)

    def explorer(self) -> Boltzmann:
        temperature = self.settings.temperature / (1 + self.episodes / self.settings.cooling)
        return Boltzmann(self.menu, self.q, temperature, self.settings.goal_bias)

    def absorb(self, episodes: Episodes) -> None:
        if not self.episodes:
            self.q = TreeQ(Context.of(self.task, episodes.states))
        self.episodes += len(episodes)
        self._centre.update(episodes)
        settings = self.settings
        samples = transitions(episodes, self.menu, settings.deliberation, settings.memory)
        if self.settings.regrow:
            self._remember(samples)
            stored = sum(len(part) for part, _ in self._memory)
            if due := int(self._unseen / stored / (_GROWTH if stored < _PLENTY else _LATE_GROWTH)):
                self._regrow(min(due, self.settings.rounds))
        else:
            self._update(samples)

    def teacher(self, progress: float = 1.0) -> Teacher:
        return Teacher(self.task, self.policy(), self.q)

    def on(self, task: Task) -> Self:
        agent = type(self)(task, self.settings, self.rng, self.menu.options)
        agent.q = TreeQ.parse(self.q.clauses(), agent.menu)
        return agent

    def constants(self) -> tuple[object, ...]:
        return (self.task.vocabulary.background,)

    def save(self, folder: Path) -> None:
        write_atomically(folder / _VALUES_FILE, self.q.text())
        write_atomically(folder / _OPTIONS_FILE, self.menu.options.text() + "\n")

    @classmethod
    def load(cls, folder: Path, task: Task) -> Self:
        options = OptionSet.parse(read_file(folder / _OPTIONS_FILE))
        agent = cls(task, RrlSettings(), np.random.default_rng(0), options)
        agent.q = TreeQ.parse(read_file(folder / _VALUES_FILE), agent.menu)
        return agent

    def _update(self, samples: ReplayBuffer) -> None:
        """Plain TG: each sample is seen once, with the target that it has at the time."""
        settings, trees = self.settings, dict(self.q.trees)
        limits = settings.min_sample, settings.min_leaf, settings.significance
        for part in np.array_split(np.arange(len(samples)), _UPDATES):
            targets = q_targets(self._centre(samples), self.q)
            for schema, places, examples in self._examples(samples, self.menu.schemas):
                now = np.isin(places, part)
                grower = self._incremental.setdefault(schema, IncrementalTree(*limits))
                trees[schema] = grower.update(examples.take(now), targets[places[now]])
            self.q = replace(self.q, trees=dict(trees))

    def _remember(self, samples: ReplayBuffer) -> None:
        """A full memory loses any old batch whose rewards are all equal, or else half the bulkiest.

        If the oldest went first, a good policy would forget the mistakes that it no longer makes.
        """
        self._memory.append((samples, q_targets(self._centre(samples), self.q)))
        samples.states.forget_derived()
        self._unseen += len(samples)
        bulks = [bulk(part) for part, _ in self._memory]
        while len(bulks) > 1 and sum(bulks) > self.settings.memory:
            is_flat = [not np.ptp(part.rewards) for part, _ in self._memory[:-1]]
            place = int(np.argmax(np.where(is_flat, np.inf, bulks[:-1])))
            del bulks[place]
            part, targets = self._memory.pop(place)
            if np.ptp(part.rewards):
                half = np.sort(self.rng.permutation(len(part))[: len(part) // 2])
                self._memory.insert(place, (part.take(half), targets[half]))
                bulks.insert(place, bulk(self._memory[place][0]))

    def _regrow(self, rounds: int) -> None:
        """Fitted Q-iteration: new trees from the stored targets, and new targets from the trees."""
        parts, stored = zip(*self._memory, strict=True)
        samples, targets = ReplayBuffer.concatenate(parts), np.concatenate(stored)
        settings = self.settings
        growth = TildeSettings(min_leaf=settings.min_leaf, significance=settings.significance)
        if (has_baseline := settings.baseline) is None:
            commonest = np.unique(samples.rewards, return_counts=True)[1].max()
            has_baseline = bool(commonest < len(samples) / 2)
        schemas = [BASELINE] * has_baseline + self.menu.schemas
        for _ in range(rounds):
            trees = {}
            for schema, places, examples in self._examples(samples, schemas):
                trees[schema] = tree = tree_by_case(schema, examples, targets[places], growth)
                if schema == BASELINE:
                    targets = targets - tree.predict(examples.states, examples.bindings)[:, 0]
            self.q = replace(self.q, trees=trees)
            targets = iterate_values(self._centre(samples), self.q)
        ends = np.cumsum([len(part) for part in parts])
        self._memory = list(zip(parts, np.split(targets, ends[:-1]), strict=True))
        self._unseen = 0

    def _examples(
        self, samples: ReplayBuffer, schemas: list[Mode]
    ) -> Iterator[tuple[Mode, Ints, TreeExamples]]:
        """Each schema that was taken, with its places among the samples."""
        context = self.q.context
        for schema in schemas:
            places, given = context.examples(samples.states, samples.taken, schema)
            if len(places):
                head = context.head(schema)
                yield schema, places, TreeExamples(self._language, head, samples.states, given)

    @cached_property
    def _language(self) -> TreeLanguage:
        vocabulary, settings = self.task.vocabulary, self.settings
        modes = self.q.context.other_modes(vocabulary)
        return TreeLanguage.of(vocabulary, settings.lookahead, settings.max_variables, modes)
