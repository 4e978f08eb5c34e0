"""A natural actor-critic (Peters and Schaal 2008) with replay and an entropy penalty.

The policy is a softmax of a linear score for each legal action. An update fits the policy's
advantages to all the steps that are kept. Those weights are its natural gradient, so a multiple of
them is added to the scores, of which a share is forgotten.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from relift.agents.actor_critic import recoding
from relift.agents.actor_critic.actor import Actor, ActorPolicy
from relift.agents.actor_critic.coding import Coder, Coding, draw_coding
from relift.agents.actor_critic.critic import Critic
from relift.agents.actor_critic.experience import Steps
from relift.agents.actor_critic.linear import Coded, Contrasts
from relift.agents.actor_critic.plateau import Level, Plateau
from relift.agents.actor_critic.settings import ActorCriticSettings
from relift.agents.actor_critic.softmax import draw, softmax
from relift.arrays import Floats, Ints, Singles
from relift.core.agent import BATCH, Standalone
from relift.core.play import seed_batches, turns
from relift.core.policy import Policy, QFunction
from relift.core.source import Teacher
from relift.core.task import Games, Task
from relift.errors import ReliftError
from relift.features.selection import SelectionData, select_features
from relift.logic.states import States
from relift.signals import uninterrupted

SHORTEST_WAIT, WAIT_SHARE, LONGEST_WAIT = 100, 0.04, 2500
"""The steps between updates are a share of all so far. The least is waived after a batch."""
OPENING = 10
"""No update comes in so many first turns of a batch, whose states are all early ones."""
RECENT = 1000
"""The size of an update is measured on at least so many of the latest states."""
GROWTH = 3
"""The features and tiles are chosen anew each time that the steps have grown by this factor."""
BROAD, NARROWING = 96, 60_000
"""An action has up to BROAD compound features while there is little evidence to choose them by.
From the first reward on, it has at most NARROWING divided by the steps, down to the setting."""
PENALTIES, STEPS = (600.0, 200.0), 4
"""The advantages' ridge penalties on features and on tiles, and the steps of each update's fit."""
CARRYING_PENALTIES, CARRYING_STEPS = (1.0, 3.0), 30
"""The same for carrying the scores over to a new coding."""
GREATEST_RATE = 2.5
"""The most that an update adds to a score, for an advantage as large as the noise."""
SETTLING, LEAST_PACE = 10_000, 0.15
"""After so many steps the updates shrink, down to this share, and so average over more data."""
CLEAR = 2
"""An earlier policy is kept if its episodes scored more by so many standard errors."""
REPEATS, EARLY = 3, 2500
"""While there are fewer steps than this, a batch is followed by so many updates."""
CAUTION = 0.2
"""The share of an update that is made while the bonus is the only reward."""


class _Drawn(NamedTuple):
    """The action drawn in each state, its place among the state's choices, and its probability."""

    actions: Floats
    coded: Coded
    taken: Ints
    chances: Singles


class _Explorer(Policy):
    """It remembers its last draw, so that no state need be coded twice."""

    def __init__(self, draw_in: Callable[[States, Ints], _Drawn]) -> None:
        self._draw_in = draw_in

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        self.last = self._draw_in(states, games)
        return self.last.actions


class ActorCritic(Standalone):
    kind = "actor-critic"
    stops_itself = True
    checkpointed: ClassVar[tuple[str, ...]] = (
        *("rng", "episodes", "steps", "_actor", "_advantages", "_critics", "_plateau", "_kept"),
        *("_updated_at", "_coded_at", "_record"),
    )

    def __init__(self, task: Task, settings: ActorCriticSettings, rng: np.random.Generator) -> None:
        self.task, self.settings, self.rng = task, settings, rng
        self.episodes = self.steps = self._updated_at = self._coded_at = 0
        self._sizes, self._critics = [task], [Critic(task.discount)]
        self._actor: Actor | None = None
        self._advantages: Singles = np.zeros(0, np.float32)
        """The weights of the latest fit, which the next one starts from."""
        self._plateau = Plateau()
        self._record: Level | None = None
        self._kept: tuple[int, Actor] | None = None
        """The last actor whose episodes were not clearly below the record, and when that was."""
        self._coders: dict[Task, Coder] = {}

    def advisers(self, task: Task) -> list[QFunction]:
        """Ratings of the actions, which the policy starts from and is drawn back to."""
        return []

    def prior(self, coding: Coding) -> Singles:
        """The weights that the policy starts from and is drawn back to."""
        return coding.linear.filled()

    def learn(self, episodes: int) -> Floats:
        steps, choices = self.steps, self._critic.choices
        scores = self._play_batch(episodes)
        self._plateau.add(scores, self.steps - steps, self._critic.choices - choices)
        if not len(self._plateau.batches) % len(self._sizes):
            level = self._plateau.recent(len(self._sizes))
            self._record = max(self._record or level, level)
            if self._record.lead_over(level, CLEAR) <= 0:
                self._kept = self.episodes, self._latest
        return scores

    @property
    def has_levelled_off(self) -> bool:
        return self._plateau.is_reached(len(self._sizes))

    def switch(self, task: Task) -> None:
        if task not in self._sizes:
            for size in self._sizes:
                _check_vocabulary(size, task)
                _check_vocabulary(task, size)
            self._sizes.append(task)
            self._critics.append(Critic(task.discount))
        self.task = task

    @property
    def actor(self) -> Actor:
        """The latest one, unless an earlier one clearly scored more."""
        return self._kept[1] if self._kept else self._latest

    def policy(self) -> ActorPolicy:
        return ActorPolicy(actor := self.actor, self._coder(self.task, actor.coding))

    def teacher(self, progress: float = 1.0) -> Teacher:
        policy = self.policy()
        return Teacher(self.task, policy, policy.q, features=self.actor.coding.features)

    def notes(self) -> list[str]:
        if self._kept and self.episodes - self._kept[0] >= BATCH * len(self._sizes):
            return [f"Kept the policy of episode {self._kept[0]:,}, since later ones scored less."]
        return []

    def on(self, task: Task) -> Self:
        return type(self)(task, self.settings, self.rng).having(self.actor)

    def save(self, folder: Path) -> None:
        self.actor.save(folder)

    @classmethod
    def load(cls, folder: Path, task: Task) -> Self:
        return cls(task, ActorCriticSettings(), np.random.default_rng(0)).having(Actor.load(folder))

    def having(self, actor: Actor) -> Self:
        """This new agent, set to act as one that has learned."""
        self._actor, self._advantages = actor, actor.coding.linear.filled()
        self._coder(self.task, actor.coding)
        return self

    def _draw(self, states: States, games: Ints) -> _Drawn:
        actor, choices = self._latest, self.task.legal(states)
        coded = self._coder(self.task, actor.coding)(states, choices)
        chances = softmax(self._exploring_scores(coded, games), coded.counts)
        rows = draw(chances, coded.counts, self.rng)
        return _Drawn(choices.actions[rows], coded, rows - coded.starts, chances[rows])

    def _exploring_scores(self, coded: Coded, games: Ints) -> Singles:
        return self._latest.coding.linear.predict(self._latest.scores, coded)

    def _play_batch(self, episodes: int) -> Floats:
        batches = seed_batches(self.task, episodes, self.rng)
        return np.concatenate([self._play(self.task.start(own), len(own)) for own in batches])

    def _play(self, games: Games, count: int) -> Floats:
        """It learns while the games go on, since 25 long episodes are many steps to wait for."""
        if not self._critic.parts:
            self._recode(games.states(np.arange(count)))
        returns, new, explorer = np.zeros(count), [], _Explorer(self._draw)
        for time, (states, live, _, outcome) in enumerate(turns(games, count, explorer, self.rng)):
            returns[live] += outcome.rewards
            self.steps += len(live)
            states.forget_derived()
            _, coded, taken, chances = explorer.last
            episodes, times = self.episodes + live, np.full(len(live), time)
            new.append(Steps(states, coded, episodes, times, taken, chances, *outcome[:3]))
            if (cut := outcome.truncated).any():
                last = games.states(live[cut])
                new.append(Steps.ending(last, self._code(self.task, last), episodes[cut], time + 1))
            is_over = bool((outcome.terminated | outcome.truncated).all())
            if (updates := self._updates_due(time, is_over)) or is_over:
                self._critic.add(Steps.concatenate(new), self.settings.replay, self.rng)
                new = []
            if updates and self.steps >= max(GROWTH * self._coded_at, SHORTEST_WAIT):
                self._recode()
            for _ in range(updates):
                self._update()
        self.episodes += count
        return games.scores(returns)

    def _updates_due(self, time: int, is_over: bool) -> int:
        waited = self.steps - self._updated_at
        if waited < min(WAIT_SHARE * self.steps, LONGEST_WAIT):
            return 0
        if is_over:
            return REPEATS if self.steps < EARLY else 1
        return int(time >= OPENING and waited >= SHORTEST_WAIT)

    def _update(self) -> None:
        """Fit the advantages to every size's steps, and move the scores along them."""
        settings, actor = self.settings, self._latest
        linear, recent = actor.coding.linear, max(self.steps - self._updated_at, RECENT)
        self._updated_at = self.steps
        evaluated = {critic: self._evaluate(critic) for critic in self._critics if critic.parts}
        if not (noise := self._critic.noise):
            return
        data = [
            examples._replace(targets=examples.targets * noise / critic.noise)
            for critic, (_, examples) in evaluated.items()
            if critic.noise
        ]
        self._advantages = linear.fit(self._advantages, data, linear.filled(*PENALTIES), STEPS)

        policy, (coded, _, _) = evaluated[self._critic]
        advantages = linear.predict(self._advantages, coded).astype(np.float64)
        mean, square = (np.add.reduceat(policy * advantages**n, coded.starts) for n in (1, 2))
        spread = math.sqrt(max((square - mean**2)[-recent:].mean(), 0))
        rate = 1 / max(noise / GREATEST_RATE, spread / settings.step)
        rate *= 1 if self._critic.unit else CAUTION
        forgetting = settings.decay * (self.prior(actor.coding) - actor.scores)
        pace = min(max(SETTLING / self.steps, LEAST_PACE), 1)
        scores = actor.scores + pace * (rate * self._advantages + forgetting)

        first = self._critics[0]
        units = settings.decay / rate * (first.unit or 1), first.unit or 1, first.offset
        self._actor = Actor(actor.coding, scores, first.weights, units)

    def _evaluate(self, critic: Critic) -> tuple[Singles, Contrasts]:
        """The probability of each choice that the critic keeps, and the examples of advantages."""
        actor, coded = self._latest, critic.steps.coded
        policy = softmax(actor.coding.linear.predict(actor.scores, coded), coded.counts)
        advantages = actor.coding.linear.predict(self._advantages, coded)
        return policy, critic.evaluate(policy, advantages, self.settings.curiosity)

    def _recode(self, opening: States | None = None) -> None:
        """Choose the features and tiles anew. Each size adds those that its own steps call for.

        `opening` has the first states of the present size, if it has no steps yet.
        """
        self._coded_at, features, samples = self.steps, [], []
        for task, critic in zip(self._sizes, self._critics, strict=True):
            if critic.parts:
                evidence = self._evidence(task, critic)
            elif task is self.task and opening:
                evidence = recoding.no_evidence(task, opening)
            else:
                continue
            breadth = min(NARROWING // self.steps, BROAD) if critic.unit else BROAD
            least = self.settings.features
            features += select_features(task, evidence, least, max(breadth, least))
            samples.append((task, evidence.states, self.advisers(task)))
        coding = draw_coding(list(dict.fromkeys(features)), samples, self.rng)
        if self._actor:
            with uninterrupted():  # Halfway, the actor and the critics would not fit.
                self._carry_over(coding)
        else:
            self.having(Actor(coding, self.prior(coding), np.zeros(0, np.float32), (1.0, 1.0, 0.0)))

    def _evidence(self, task: Task, critic: Critic) -> SelectionData:
        errors, actor = self._evaluate(critic)[1].targets, self._latest
        scores = actor.coding.linear.predict(actor.scores, critic.steps.coded)
        return recoding.gather_evidence(
            task, critic.steps, scores, critic.values(), errors, self.rng
        )

    def _carry_over(self, coding: Coding) -> None:
        """The new weights are those that best imitate the old ones on the steps that are kept."""
        old, linear, prior = self._latest, coding.linear, self.prior(coding)
        of_scores, of_advantages = [], []
        for task, critic in zip(self._sizes, self._critics, strict=True):
            if critic.parts:
                scores = old.coding.linear.predict(old.scores, critic.steps.coded)
                advantages = old.coding.linear.predict(self._advantages, critic.steps.coded)
                critic.recode(coded := self._code(task, critic.steps.states, coding))
                mix = recoding.pairwise(coded, scores, self.rng)
                learned = scores - linear.predict(prior, coded)
                of_scores.append(recoding.imitating(coded, mix, learned))
                of_advantages.append(recoding.imitating(coded, mix, advantages))
        zero, penalties = linear.filled(), linear.filled(*CARRYING_PENALTIES)
        scores = prior + linear.fit(zero, of_scores, penalties, CARRYING_STEPS)
        self._actor = Actor(coding, scores, self._critics[0].weights, old.units)
        self._advantages = linear.fit(zero, of_advantages, linear.filled(*PENALTIES), 2 * STEPS)

    def _code(self, task: Task, states: States, coding: Coding | None = None) -> Coded:
        coded = self._coder(task, coding or self._latest.coding)(states, task.legal(states))
        states.forget_derived()
        return coded

    def _coder(self, task: Task, coding: Coding) -> Coder:
        if task not in self._coders or self._coders[task].coding is not coding:
            self._coders[task] = Coder(task, coding, self.advisers(task))
        return self._coders[task]

    @property
    def _latest(self) -> Actor:
        assert self._actor, "it has not played yet"
        return self._actor

    @property
    def _critic(self) -> Critic:
        return self._critics[self._sizes.index(self.task)]


def _check_vocabulary(one: Task, other: Task) -> None:
    """A feature that one size chooses must have a meaning in the other."""
    try:
        for mode in one.basic_modes:
            other.vocabulary.background.definition(mode.key)
    except ReliftError:
        cause = f"{one.name} has {mode.name}, and another size, {other.name}, has not"
        raise ReliftError(f"{cause}; sizes that are learned together need the same names") from None
