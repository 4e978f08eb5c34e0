"""Episodes that were recorded in a CSV file, with a row for each step.

| Column        | Content                                                                  |
| ------------- | ------------------------------------------------------------------------ |
| `episode`     | Any label. An episode's rows are in order, or have a `step` column.      |
| `queue(m1)`   | The value of each feature before the action, under the feature's name.   |
| `facts`       | For a task given as facts, those before the action: `at(a, b), empty(a)` |
| `action`      | Its number or its atom. Empty in a last row that shows the final state.  |
| `reward`      | What the action earned.                                                  |
| `truncated`   | Optional. True in the last step of an episode that was cut short.        |
| `is_success`  | Optional. In an episode's last step, whether it reached its goal.        |
| `action_mask` | Optional. A 0 or 1 for each action, with spaces between.                 |
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.core.listed import ListedTask
from relift.core.play import Episodes
from relift.core.source import Source, Teacher
from relift.core.task import Task
from relift.errors import ReliftError, did_you_mean
from relift.interop.boundary import Boundary
from relift.interop.sheet import Column, Sheet
from relift.logic.reader import read_term
from relift.logic.states import States
from relift.logic.terms import conjuncts, key_text
from relift.logic.writer import term_text
from relift.tasks.own.environment import MAX_REWARD
from relift.tasks.own.games import EnvTask, pays_off
from relift.tasks.own.observers import GivenFacts, Reading, encoded_facts, fact_tables

NO_ACTION = -1

_FLAT_FACT = r"[a-z]\w*(?:\([\w\s,.+-]*\))?"
_FLAT_FACTS = re.compile(rf"(?:{_FLAT_FACT}\s*,\s*)*+{_FLAT_FACT}")

Content = TypeVar("Content")


class RecordedSource(Source):
    """It teaches the actions that were taken, and what followed them."""

    task: ListedTask

    def __init__(self, path: Path | str, task: Task | str) -> None:
        boundary = Boundary(task)
        boundary.refuse_parts("a recorded step has one action; use a FunctionSource")
        self.task = boundary.task
        self.episodes = _EpisodeReader(path, boundary).episodes()

    def teacher(self, progress: float = 1.0) -> Teacher:
        return Teacher(self.task, episodes=self.episodes)


class _Rows(NamedTuple):
    """All that the rows give besides their states."""

    lines: Ints
    episode: Ints
    step: Floats
    action: Ints
    reward: Floats
    truncated: Bools
    success: Floats
    """1 or 0, or NaN where the row does not say."""


class _EpisodeReader:
    def __init__(self, path: Path | str, boundary: Boundary) -> None:
        self._boundary = boundary
        self._task = boundary.task
        self._sheet = Sheet(path, ["episode", "action", "reward"])
        self._entries = list(map(term_text, self._task.entries))
        self._episodes: dict[str, int] = {}

    def episodes(self) -> Episodes:
        rows, states = self._read()
        order = np.lexsort((rows.step, rows.episode))
        rows = _Rows._make(column[order] for column in rows)
        acts = rows.action != NO_ACTION
        starts, ends = np.diff(rows.episode, prepend=-1) > 0, np.diff(rows.episode, append=-1) != 0
        if self._sheet.has("step"):
            repeats = ~starts & (np.diff(rows.step, prepend=0) == 0)
            self._refuse(repeats, rows.lines, "an earlier row has the same episode and step")
        cause = "only the row after an episode's last step may have no action"
        self._refuse(~acts & (starts | ~ends), rows.lines, cause)
        steps = np.flatnonzero(acts)
        # Where no row shows the final state, the last one stands for it.
        following = np.where(ends[steps], steps, steps + 1)
        last = ends[steps] | ~acts[following]
        cut = rows.truncated[steps] | rows.truncated[following]
        episode, rewards = rows.episode[steps], rows.reward[steps]
        scores, lengths = np.bincount(episode, rewards).astype(np.float64), np.bincount(episode)
        earlier = (scores[episode] - rewards) / np.maximum(lengths[episode] - 1, 1)
        guessed = pays_off(rewards, earlier)
        if self._task.vocabulary.goal_predicates:
            guessed = np.where(ends[steps], guessed, self._task.at_goal(states)[order[following]])
        stated = np.fmax(rows.success[steps], rows.success[following])
        return Episodes(
            states,
            scores,
            episode,
            order[steps],
            order[following],
            self._task.action_rows[rows.action[steps]],
            rewards,
            np.ones(len(steps), np.int64),
            terminated=last & ~cut,
            truncated=last & cut,
            succeeded=last & np.where(np.isnan(stated), guessed & ~cut, stated > 0),
        )

    def _read(self) -> tuple[_Rows, States]:
        optional = filter(self._sheet.has, ("step", "truncated", "is_success", "action_mask"))
        names = ["episode", "action", "reward", *optional, *(self._entries or ["facts"])]
        parts = list(map(self._part, self._sheet.parts(names)))
        if not parts:
            raise self._sheet.error("there are no steps below the header", self._sheet.header_line)
        rows, states = zip(*parts, strict=True)
        return _Rows(*map(np.concatenate, zip(*rows, strict=True))), States.concatenate(states)

    def _part(self, columns: dict[str, Column]) -> tuple[_Rows, States]:
        labels, acts = columns["episode"], columns["action"].filled()
        lines, known = labels.lines, self._episodes
        self._refuse(~labels.filled(), lines, "this row does not say which episode it is from")
        episode = np.array([known.setdefault(label, len(known)) for label in labels.cells])
        step = self._sheet.numbers(columns["step"]) if "step" in columns else np.zeros(len(lines))
        action = np.array(self._each(columns["action"], self._action))
        reward = self._numbers(columns["reward"], acts)
        self._refuse(abs(reward) > MAX_REWARD, lines, f"a reward is at most {MAX_REWARD:g}")
        truncated, success = np.full((2, len(lines)), np.nan)
        for name, flags in ("truncated", truncated), ("is_success", success):
            if column := columns.get(name):
                flags[column.filled()] = self._sheet.numbers(column.only(column.filled())) != 0
        states = self._states(columns, acts)
        allowed = self._task.mask(states)[np.arange(len(lines)), action]
        self._refuse(acts & ~allowed, lines, "the action mask does not allow this action")
        return _Rows(lines, episode, step, action, reward, truncated == 1, success), states

    def _states(self, columns: dict[str, Column], acts: Bools) -> States:
        task, masks, facts = self._task, None, None
        values = np.empty((len(acts), len(self._entries)))
        for place, name in enumerate(self._entries):
            values[:, place] = self._sheet.numbers(columns[name])
        if not self._entries:
            facts = fact_tables(self._each(columns["facts"], self._facts))
        if task.masked:
            masks = np.ones((len(acts), len(task.actions)), np.bool_)
            if "action_mask" in columns and acts.any():
                masks[acts] = self._each(columns["action_mask"].only(acts), self._mask)
        return task.observe(values, masks, facts)

    def _numbers(self, column: Column, wanted: Bools) -> Floats:
        numbers = np.zeros(len(wanted))
        numbers[wanted] = self._sheet.numbers(column.only(wanted))
        return numbers

    def _each(self, column: Column, read: Callable[[str], Content]) -> list[Content]:
        """The content of each cell. Cells that are alike are read once."""
        contents = {}
        for text in dict.fromkeys(column.cells):
            try:
                contents[text] = read(text)
            except ReliftError as error:
                line = column.lines[column.cells.index(text)]
                raise self._sheet.error(error.cause, line) from None
        return [contents[text] for text in column.cells]

    def _action(self, text: str) -> int:
        if re.fullmatch(r"[-+]?\d{1,9}([.,]0*)?", text):
            return self._boundary.index(int(float(text.replace(",", "."))))
        return self._boundary.index(text) if text else NO_ACTION

    def _facts(self, text: str) -> Reading:
        """Most cells can be split without the reader, and each fact in them is then read once."""
        if _FLAT_FACTS.fullmatch(text) and text != "true":
            facts = encoded_facts(re.findall(_FLAT_FACT, text))
        else:
            facts = encoded_facts(list(map(term_text, conjuncts(read_term(text or "true")))))
        observer = self._task.observer if isinstance(self._task, EnvTask) else None
        declared = observer.declared if isinstance(observer, GivenFacts) else None
        known = declared or self._task.vocabulary.background.predicates
        for key in (key for key, _ in facts if key not in known):
            hint = did_you_mean(key_text(key), sorted(map(key_text, known)))
            raise ReliftError(f"the task has no predicate {key_text(key)}{hint}")
        return facts

    def _mask(self, text: str) -> list[bool]:
        flags, size = re.findall(r"[^\s,\[\]]+", text.lower()), len(self._task.actions)
        if len(flags) != size or not {"0", "1", "false", "true"}.issuperset(flags):
            raise ReliftError(f"action_mask needs {size} of 0 and 1, with spaces between")
        return [flag in ("1", "true") for flag in flags]

    def _refuse(self, faulty: Bools, lines: Ints, cause: str) -> None:
        if faulty.any():
            raise self._sheet.error(cause, lines[faulty].min())
