"""The relational learner of `auto`."""

from dataclasses import replace

import numpy as np

from relift.agents.replay import ReplayBuffer
from relift.agents.rrl.learner import RrlSettings, RrlTg
from relift.agents.rrl.menu import Menu
from relift.core.options.model import Condition, Option, OptionSet
from relift.core.task import Task
from relift.knowledge.unknown_names import warn_of_unknown_names_in_options
from relift.logic.symbols import encode
from relift.logic.terms import key_of
from relift.logic.writer import term_text

_GOAL_DEFAULTS = {"baseline": True, "rounds": 3, "goal_bias": 0.5}
"""For tasks with goal predicates. On others these can be much worse than the plain defaults."""
_TRIAL_EPISODES = 50
"""Options are kept for at least this many episodes, and until the agent's values differ."""
_LEAST_USE = 0.02
"""An option is dropped if it is the best choice in less than this share of a batch's states."""


class GuardedRrl(RrlTg):
    """The relational learner of `auto`. It drops the options that it has learned not to choose."""

    checkpointed = (*RrlTg.checkpointed, "dropped")

    def __init__(
        self,
        task: Task,
        settings: RrlSettings,
        rng: np.random.Generator,
        options: OptionSet | None = None,
    ) -> None:
        defaults = _GOAL_DEFAULTS if task.vocabulary.goal_predicates else {}
        chosen = defaults | settings.model_dump(exclude_unset=True)
        super().__init__(task, RrlSettings.model_validate(chosen), rng, options)
        self._dropped: dict[int, str] = {}
        if options:
            warn_of_unknown_names_in_options(task, options)

    def review(self, samples: ReplayBuffer) -> None:
        super().review(samples)
        if self.episodes < _TRIAL_EPISODES or len(self._dropped) == len(self.menu.calls):
            return
        states = samples.states.take(np.unique(samples.taken.states))
        choices = self.menu(states)
        values = self.q(states, choices)
        if values.min() == values.max():
            return
        best = choices.actions[choices.best(values, self.rng), 0]
        for place, call in enumerate(self.menu.calls):
            share = float(np.mean(best == encode(call.name)))
            if share < _LEAST_USE and place not in self._dropped:
                self._drop(place, share)

    def notes(self) -> list[str]:
        return list(self._dropped.values())

    def _drop(self, place: int, share: float) -> None:
        """Empty an option's initiation set, unless another option still calls it."""
        options = list(self.menu.options.options)
        option = options[place]
        callers = [o for i, o in enumerate(options) if i != place and i not in self._dropped]
        if any(key_of(rule.action) == key_of(option.head) for o in callers for rule in o.rules):
            return
        note = (
            f"Dropped the option {term_text(option.head)} after {self.episodes} episodes:"
            f" it was the best choice in {share:.0%} of the states."
        )
        self.dropped = self._dropped | {place: note}

    @property
    def dropped(self) -> dict[int, str]:
        """A note on each option that has been dropped, by its place."""
        return self._dropped

    @dropped.setter
    def dropped(self, notes: dict[int, str]) -> None:
        options = list(self.menu.options.options)
        for place in notes.keys() - self._dropped.keys():
            options[place] = _never_started(options[place])
        self.menu = Menu(self.task, replace(self.menu.options, options=tuple(options)))
        self._dropped = notes


def _never_started(option: Option) -> Option:
    starts = option.initiations or (Condition(()),)
    return replace(option, initiations=tuple(s._replace(body=(*s.body, "fail")) for s in starts))
