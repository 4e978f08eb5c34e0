"""What one option does in some states: stop, take an action, or call another option."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from relift.arrays import Ints
from relift.core.options.model import RANDOM_ACTION
from relift.core.options.program import CompiledRule, OptionProgram
from relift.core.task import Task
from relift.logic.query import Bindings
from relift.logic.states import States

SOLUTIONS = (8, 64, 512)
"""How many solutions of a rule are looked at, in turn, for a call that can act."""

Codes = list[float]
"""A primitive action as a row of codes, or the arguments of a call."""


@dataclass(slots=True)
class Frame:
    option: int
    args: tuple[float, ...]
    has_acted: bool = False
    """Until it has, an option stops only where it is certain to."""
    rule: CompiledRule | None = None
    """The rule that it last used."""


class Decisions:
    """The choices of the calls of some options, at one step of a batch of states."""

    def __init__(
        self,
        task: Task,
        programs: Sequence[OptionProgram],
        states: States,
        rng: np.random.Generator,
    ) -> None:
        self._task, self._programs, self._states, self._rng = task, programs, states, rng

    def first(self, frames: Sequence[Frame], places: Ints) -> list[Codes]:
        """For calls of one option, set each frame's rule, or None where it stops."""
        program, states, given = self._view(frames, places)
        results: list[Codes] = [[] for _ in frames]
        for frame in frames:
            frame.rule = None
        undecided = self._going_on(program, states, given, frames)
        for rules, decision_list in program.stretches:
            if not undecided:
                break
            tried = undecided
            if (chance := rules[0].rule.probability) < 1:
                draws = self._rng.random(len(frames))
                if not (tried := [place for place in undecided if draws[place] < chance]):
                    continue
            asked = given if len(tried) == len(frames) else given.rows(np.array(tried))
            chosen, outputs = decision_list.first(states, asked)
            if rules[0].rule.action == RANDOM_ACTION:
                for place, action in self._random_actions(states, asked.rows(chosen >= 0)):
                    frames[place].rule, results[place] = rules[0], action
            else:
                found = zip(tried, chosen.tolist(), outputs.tolist(), strict=True)
                for place, number, row in found:
                    if number >= 0:
                        frames[place].rule = compiled = rules[number]
                        results[place] = [*compiled.prefix, *row[: compiled.width]]
            undecided = [place for place in undecided if frames[place].rule is None]
        return results

    def others(self, frame: Frame, place: int) -> Iterator[tuple[CompiledRule, Codes]]:
        """The further solutions of a frame's rule, and then those of the later rules."""
        program, states, given = self._view([frame], np.array([place]))
        rules = [compiled for stretch in program.stretches for compiled in stretch.rules]
        start = next(number for number, compiled in enumerate(rules) if compiled is frame.rule)
        for compiled in rules[start:]:
            chance, seen = compiled.rule.probability, 0
            if compiled is not rules[start] and chance < 1 and self._rng.random() >= chance:
                continue
            for limit in SOLUTIONS:
                found = compiled.query.solutions(states, given, limit)
                rows = [[*compiled.prefix, *row] for row in found.values[seen:].tolist()]
                if rows and compiled.rule.action == RANDOM_ACTION:
                    rows = [action for _, action in self._random_actions(states, given)]
                yield from ((compiled, row) for row in rows)
                if (seen := len(found.values)) < limit:
                    break

    def _view(
        self, frames: Sequence[Frame], places: Ints
    ) -> tuple[OptionProgram, States, Bindings]:
        program = self._programs[frames[0].option]
        args = np.array([frame.args for frame in frames], np.float64)
        return program, *program.view(self._states, Bindings.of(places, args))

    def _going_on(
        self, program: OptionProgram, states: States, given: Bindings, frames: Sequence[Frame]
    ) -> list[int]:
        """The places of the frames that do not stop."""
        chances = [0.0] * len(frames)
        for end, query in program.terminations:
            holds = query.holds(states, given).tolist() if end.body else [True] * len(frames)
            chances = [max(c, end.probability * h) for c, h in zip(chances, holds, strict=True)]
        draws = self._rng.random(len(frames)).tolist()
        return [
            place
            for place, chance in enumerate(chances)
            if chance < 1 and not (frames[place].has_acted and draws[place] < chance)
        ]

    def _random_actions(self, states: States, given: Bindings) -> Iterable[tuple[int, Codes]]:
        """Each example that has a legal action, with one of them."""
        if not len(given.states):
            return ()
        choices = self._task.legal(states.take(given.states))
        choices = choices.rows(choices.best(np.zeros(len(choices.states)), self._rng))
        return zip(given.examples[choices.states].tolist(), choices.actions.tolist(), strict=True)
