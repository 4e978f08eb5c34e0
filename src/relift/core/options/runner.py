"""Runs options in a batch of games. A call lasts until it stops, and then its caller goes on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.core.options.model import RANDOM_ACTION, OptionSet
from relift.core.options.program import CompiledRule, OptionProgram
from relift.core.task import Task
from relift.errors import ReliftError
from relift.logic.query import Bindings
from relift.logic.states import States
from relift.logic.symbols import decode
from relift.logic.terms import key_of, make
from relift.logic.writer import term_text

MAX_CALL_DEPTH = 10_000
_DEEP = 200
"""Deeper calls are followed one game at a time, so that a recursion with no end is found soon."""


@dataclass(slots=True)
class Frame:
    option: int
    args: tuple[float, ...]
    has_acted: bool = False
    """Until it has, an option stops only where it is certain to."""
    rule: CompiledRule | None = None
    """The rule that it last used."""


class Moves(NamedTuple):
    """What the options of some games do at one step."""

    actions: Floats
    """Rows of codes, which mean nothing for a game that has not `acted`."""
    acted: Bools
    stuck: Bools
    """No rule applied in a new call, which ends all its game's calls. Otherwise, a game that has
    not acted had no option running, or its option has stopped."""


class OptionRunner:
    """If it is `lenient`, a recursion without end makes one game stuck, and is not an error."""

    def __init__(self, task: Task, options: OptionSet, lenient: bool = False) -> None:
        self.task = task
        self._lenient = lenient
        vocabulary = task.vocabulary.extended(options.background)
        self.programs = [OptionProgram(option, options, vocabulary) for option in options.options]
        self.stacks: list[list[Frame]] = []

    def begin(self, games: int) -> None:
        self.stacks = [[] for _ in range(games)]

    def call(self, game: int, option: int, args: Sequence[float] = ()) -> None:
        """Start an option in place of any that is running. Its initiation set is not checked."""
        self.stacks[game] = [Frame(option, tuple(args))]

    def step(
        self, states: States, games: Ints, rng: np.random.Generator, places: Ints | None = None
    ) -> Moves:
        """The next primitive action of some games, whose states are in order or at `places`."""
        places = np.arange(len(games)) if places is None else places
        flags = np.zeros((2, len(games)), np.bool_)
        moves = Moves(np.zeros((len(games), self.task.codec.width)), *flags)
        stacks = [self.stacks[game] for game in games.tolist()]
        waiting = [row for row, stack in enumerate(stacks) if stack]
        called: set[tuple[int, int, tuple[float, ...]]] = set()
        while waiting:
            by_option: dict[int, list[int]] = {}
            is_deep = len(stacks[waiting[0]]) > _DEEP
            for row in waiting[:1] if is_deep else waiting:
                by_option.setdefault(stacks[row][-1].option, []).append(row)
            for option, rows in by_option.items():
                frames = [stacks[row][-1] for row in rows]
                decisions = self._decide(self.programs[option], states, places[rows], frames, rng)
                for row, frame, args in zip(rows, frames, decisions, strict=True):
                    if frame.rule is None:
                        moves.stuck[row] = not frame.has_acted
                        del stacks[row][-1 if frame.has_acted else 0 :]
                    elif (callee := frame.rule.callee) is None:
                        moves.acted[row] = True
                        moves.actions[row, : len(args)] = args
                    elif self._lenient and (row, callee, tuple(args)) in called:
                        moves.stuck[row] = True
                        stacks[row].clear()
                    else:
                        stacks[row].append(Frame(callee, tuple(args)))
                        self._check_depth(stacks[row], (row, callee, tuple(args)) in called)
                        called.add((row, callee, tuple(args)))
            waiting = [row for row in waiting if stacks[row] and not moves.acted[row]]
        for row in np.flatnonzero(moves.acted).tolist():
            for frame in reversed(stacks[row]):
                if frame.has_acted:
                    break
                frame.has_acted = True
        return moves

    def reasons(self, game: int) -> list[str]:
        """Each running call, the outermost first, with the rule that it is following."""
        return [
            f"{self.call_text(f)}: {self.programs[f.option].option.rule_text(f.rule.rule)}"
            for f in self.stacks[game]
            if f.rule
        ]

    def call_text(self, frame: Frame) -> str:
        name = key_of(self.programs[frame.option].option.head)[0]
        return term_text(make(name, *map(decode, frame.args)))

    def _decide(
        self,
        program: OptionProgram,
        states: States,
        places: Ints,
        frames: list[Frame],
        rng: np.random.Generator,
    ) -> list[list[float]]:
        """Set each frame's rule, or None where it stops. Give its callee's arguments or action."""
        args = np.array([frame.args for frame in frames], np.float64)
        seen, given = program.view(states, Bindings.of(places, args))
        results: list[list[float]] = [[] for _ in frames]
        for frame in frames:
            frame.rule = None
        undecided = self._going_on(program, seen, given, frames, rng)
        for rules, decision_list in program.stretches:
            tried, chance = undecided, rules[0].rule.probability
            if undecided and chance < 1:
                draws = rng.random(len(frames))
                tried = [place for place in undecided if draws[place] < chance]
            if not tried:
                continue
            asked = given if len(tried) == len(frames) else given.rows(np.array(tried))
            chosen, outputs = decision_list.first(seen, asked)
            if rules[0].rule.action == RANDOM_ACTION:
                found = self._random_actions(seen, asked.rows(chosen >= 0), rng)
                for place, action in found:
                    frames[place].rule, results[place] = rules[0], action
            else:
                for place, number, row in zip(
                    tried, chosen.tolist(), outputs.tolist(), strict=True
                ):
                    if number >= 0:
                        frames[place].rule = compiled = rules[number]
                        results[place] = [*compiled.prefix, *row[: compiled.width]]
            undecided = [place for place in undecided if frames[place].rule is None]
        return results

    def _random_actions(
        self, states: States, given: Bindings, rng: np.random.Generator
    ) -> Iterable[tuple[int, list[float]]]:
        """Each example that has a legal action, with one of them."""
        if not len(given.states):
            return ()
        choices = self.task.legal(states.take(given.states))
        choices = choices.rows(choices.best(np.zeros(len(choices.states)), rng))
        return zip(given.examples[choices.states].tolist(), choices.actions.tolist(), strict=True)

    def _going_on(
        self,
        program: OptionProgram,
        states: States,
        given: Bindings,
        frames: list[Frame],
        rng: np.random.Generator,
    ) -> list[int]:
        """The places of the frames that do not stop."""
        chances = [0.0] * len(frames)
        for end, query in program.terminations:
            holds = query.holds(states, given).tolist() if end.body else [True] * len(frames)
            chances = [max(c, end.probability * h) for c, h in zip(chances, holds, strict=True)]
        draws = rng.random(len(frames)).tolist()
        return [
            place
            for place, chance in enumerate(chances)
            if chance < 1 and not (frames[place].has_acted and draws[place] < chance)
        ]

    def _check_depth(self, stack: list[Frame], repeated: bool) -> None:
        if repeated or len(stack) > MAX_CALL_DEPTH:
            call, rule = self.call_text(stack[-1]), stack[-2].rule
            cause = (
                f"{call} is called again before any action is taken"
                if repeated
                else f"{call} is more than the limit of {MAX_CALL_DEPTH:,} calls deep"
            )
            raise EndlessRecursion(f"{cause}: does this recursion end?", rule and rule.rule.where)


class EndlessRecursion(ReliftError):
    """Options call each other without ever reaching an action."""
