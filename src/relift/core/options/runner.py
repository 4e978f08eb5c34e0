"""Runs options in a batch of games. A call lasts until it stops, and then its caller goes on.

A rule that calls an option applies only if that call leads to an action in the present state.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.core.options.decisions import Codes, Decisions, Frame
from relift.core.options.model import OptionSet
from relift.core.options.program import CompiledRule, OptionProgram
from relift.core.task import Task
from relift.errors import ReliftError
from relift.logic.states import States
from relift.logic.symbols import decode
from relift.logic.terms import key_of, make
from relift.logic.writer import term_text

MAX_CALL_DEPTH = 10_000
MAX_IDLE_CALLS = 200
"""A game is stuck once so many calls at one step have led to no action."""
TRIAL_IDLE_CALLS = 8
_DEEP = 200
"""Deeper calls are followed one game at a time, so that a recursion with no end is found soon."""


@dataclass(slots=True)
class _CallSearch:
    """One game's depth-first search through option calls, for its next primitive action."""

    stack: list[Frame]
    place: int
    action: Codes | None = None
    called: set[tuple[int, tuple[float, ...]]] = field(default_factory=set)
    idle_calls: int = 0
    others: dict[int, Iterator[tuple[CompiledRule, Codes]]] = field(default_factory=dict)
    """The rules and solutions that the frame at each depth has not tried yet."""
    circle: "EndlessRecursion | None" = None
    """The error to raise if the rules offer nothing but a cycle of calls."""


class Moves(NamedTuple):
    """What the options of some games do at one step."""

    actions: Floats
    """Rows of codes, which mean nothing for a game that has not `acted`."""
    acted: Bools
    stuck: Bools
    """A new call led to no action, and no caller had another rule. Otherwise, a game that has
    not acted had no option running, or its option has stopped."""


class OptionRunner:
    """Keeps each game's stack of calls. A trial gives up sooner, and lets calls form a cycle."""

    def __init__(self, task: Task, options: OptionSet, is_trial: bool = False) -> None:
        self.task = task
        self._is_trial = is_trial
        self._patience = TRIAL_IDLE_CALLS if is_trial else MAX_IDLE_CALLS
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
        decisions = Decisions(self.task, self.programs, states, rng)
        where = range(len(games)) if places is None else places.tolist()
        pairs = zip(games.tolist(), where, strict=True)
        waiting = searches = [_CallSearch(self.stacks[game], place) for game, place in pairs]
        while waiting := [search for search in waiting if search.stack and search.action is None]:
            by_option: dict[int, list[_CallSearch]] = {}
            for search in waiting[:1] if len(waiting[0].stack) > _DEEP else waiting:
                by_option.setdefault(search.stack[-1].option, []).append(search)
            for some in by_option.values():
                frames = [search.stack[-1] for search in some]
                results = decisions.first(frames, np.array([search.place for search in some]))
                for search, codes in zip(some, results, strict=True):
                    self._follow(search, codes, decisions)
        return self._moves(searches)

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

    def _follow(self, search: _CallSearch, codes: Codes, decisions: Decisions) -> None:
        """Act, call or stop, as the newest frame has decided. Pass over calls that cannot act."""
        stack = search.stack
        while stack:
            frame = stack[-1]
            if frame.rule is None:
                search.others.pop(len(stack), None)
                if stack.pop().has_acted:
                    return
                search.idle_calls += 1
                if search.idle_calls > self._patience or not stack:
                    stack.clear()
                    return
            elif frame.rule.callee is None:
                search.action = codes
                return
            elif (call := (frame.rule.callee, tuple(codes))) not in search.called:
                search.called.add(call)
                search.circle = None
                stack.append(Frame(*call))
                if len(stack) > MAX_CALL_DEPTH:
                    cause = f"is more than the limit of {MAX_CALL_DEPTH:,} calls deep"
                    raise self._endless(frame.rule, stack[-1], cause)
                return
            elif not (search.idle_calls or search.others or self._is_trial):
                cause = "is called again before any action is taken"
                search.circle = self._endless(frame.rule, Frame(*call), cause)
            others = search.others.setdefault(len(stack), decisions.others(stack[-1], search.place))
            stack[-1].rule, codes = next(others, (None, []))

    def _moves(self, searches: list[_CallSearch]) -> Moves:
        flags = np.zeros((2, len(searches)), np.bool_)
        moves = Moves(np.zeros((len(searches), self.task.codec.width)), *flags)
        for row, search in enumerate(searches):
            if search.action is None:
                if search.circle:
                    raise search.circle
                moves.stuck[row] = search.idle_calls > 0
                continue
            moves.acted[row], moves.actions[row, : len(search.action)] = True, search.action
            for frame in reversed(search.stack):
                if frame.has_acted:
                    break
                frame.has_acted = True
        return moves

    def _endless(self, caller: CompiledRule, call: Frame, cause: str) -> "EndlessRecursion":
        message = f"{self.call_text(call)} {cause}: does this recursion end?"
        return EndlessRecursion(message, caller.rule.where)


class EndlessRecursion(ReliftError):
    """Options call each other without ever reaching an action."""
