"""Bottom clauses in the form that the kernels read, and their subsets as goals again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from relift.arrays import Floats
from relift.induction.clauses.coverage import INDEXED_OUTPUTS, SIGN, Bottom, Prover
from relift.induction.clauses.language import Language
from relift.induction.clauses.saturation import BottomLiteral, Saturation
from relift.induction.thresholds import MAX_THRESHOLDS, round_thresholds
from relift.logic.machine import OP, YIELD, Program
from relift.logic.modes import INPUT, OUTPUT, Mode
from relift.logic.names import variable_for
from relift.logic.query import Pack, Query
from relift.logic.store import FIRST_SYMBOL
from relift.logic.symbols import decode, encode
from relift.logic.terms import Row, Struct, Term, Var

SAMPLE = 1000
"""The most examples, and the most values in each, that thresholds are placed by."""


class Seeded(NamedTuple):
    """The bottom clause of one seed example."""

    bottom: Bottom
    literals: list[BottomLiteral]
    """The literal behind each row. A function has a row for each direction."""
    saturation: Saturation


class _Shape(NamedTuple):
    """What literals share if they differ only in their variables."""

    row: tuple[int, int, int, int]
    constants: list[float]
    thresholds: Floats


class Bottoms:
    """The bottom clauses of a language's examples, with bodies of up to `length` literals."""

    def __init__(self, language: Language, depth: int, length: int) -> None:
        self._language = language
        self._depth = depth
        self._width = max((len(mode.places) for mode in language.modes), default=0)
        self._seeded: dict[int, Seeded] = {}
        self._shapes: dict[tuple[int, Row], list[_Shape]] = {}
        self._first_templates: list[int] = []
        self._prover = self._compile(length)

    @property
    def any_cut_short(self) -> bool:
        return any(seeded.saturation.is_cut_short for seeded in self._seeded.values())

    def prover(self, seeded: Seeded) -> Prover:
        """A prover for one seed. Its scene is new, since any query may reallocate the facts."""
        heads, scene = len(self._language.head), self._language.states.scene(self._needs)
        places = np.arange(max(len(seeded.saturation.terms), heads))
        places += len(self._prover.assembled.registers) - heads
        return self._prover._replace(scene=scene, places=places)

    def of(self, seed: int) -> Seeded:
        if seed not in self._seeded:
            self._seeded[seed] = self._build(Saturation(self._language, seed, self._depth))
        return self._seeded[seed]

    def forget(self) -> None:
        """Call this when the language's answers have changed."""
        self._seeded.clear()

    def body(self, seeded: Seeded, steps: Sequence[Sequence[int]]) -> tuple[Term, ...]:
        """The goals of some rows of a bottom clause, each with the number of its threshold."""
        names = dict(enumerate(self._language.head))
        goals = []
        for row, threshold in steps:
            literal = seeded.literals[row]
            for variable in literal.variables:
                if variable >= 0 and variable not in names:
                    type_name = seeded.saturation.types[variable]
                    names[variable] = variable_for(type_name, names.values())
            goal = self._language.literal(literal.mode, _arguments(literal, names))
            if sign := seeded.bottom.literals[row, SIGN]:
                limit = decode(sign * seeded.bottom.thresholds[row, threshold])
                goal = Struct(">" if sign > 0 else "<", (goal, limit))
            goals.append(goal)
        return tuple(goals)

    def _compile(self, length: int) -> Prover:
        """A template's inputs are the literal's places, and then a register for a threshold."""
        language, value = self._language, Var("Value")
        inputs = [Var(f"In{column}") for column in range(self._width + 1)]
        bodies: list[list[Term]] = []
        outputs = []
        for index, mode in enumerate(language.modes):
            self._first_templates.append(len(bodies))
            for args, bound in variants(mode, inputs):
                bodies.append([language.goal(index, args, bound, value)])
                padding = [0] * (self._width - len(args))
                outputs.append([*args, *padding, value if mode.numeric else 0])
        pack = Pack(language.background, bodies, inputs, outputs)
        self._needs = pack.needs
        code, examples = pack.program.code, language.examples
        longest = np.diff(np.flatnonzero(code[:, OP] == YIELD), prepend=-1).max(initial=0)
        rows = length * (longest + self._width) + 1
        assembled = Program(
            np.zeros((rows, code.shape[1]), np.int32),
            np.zeros(1, np.int64),
            np.concatenate([np.tile(pack.program.registers, length), np.zeros(len(language.head))]),
            np.zeros((rows + 1, 2), np.int64),
        )
        scene, places = language.states.scene(pack.needs), np.empty(0, np.int64)
        return Prover(pack.program, assembled, scene, examples.states, examples.values, places)

    def _build(self, saturation: Saturation) -> Seeded:
        literals, rows, variables, shapes = [], [], [], []
        for literal in saturation.literals:
            padded = literal.variables + (-1,) * (self._width - len(literal.variables))
            for shape in self._shapes_of(literal, saturation):
                level, value = 1, literal.answer[-1:]
                if sign := shape.row[SIGN]:
                    number = encode(value[0])
                    passed = int(shape.thresholds.searchsorted(sign * number))
                    level = passed if number < FIRST_SYMBOL else 0
                if level:
                    literals.append(literal)
                    rows.append((*shape.row, level))
                    variables.append(padded)
                    shapes.append(shape)
        places = zip(self._language.head.values(), saturation.head, strict=True)
        outputs = set(saturation.head) - {v for place, v in places if place.role != OUTPUT}
        bottom = Bottom(
            np.array(rows, np.int64).reshape(-1, 5),
            np.array(variables, np.int64).reshape(len(rows), self._width),
            np.array([shape.constants for shape in shapes]).reshape(len(rows), self._width),
            np.array([shape.thresholds for shape in shapes]).reshape(-1, MAX_THRESHOLDS + 1),
            sum(1 << bit for bit in range(len(saturation.head)) if bit not in outputs),
        )
        return Seeded(bottom, literals, saturation)

    def _shapes_of(self, literal: BottomLiteral, saturation: Saturation) -> list[_Shape]:
        pairs = zip(literal.variables, literal.answer, strict=False)
        key = literal.mode, tuple([term if variable < 0 else 0 for variable, term in pairs])
        if key not in self._shapes:
            mode = self._language.modes[literal.mode]
            outputs = sum((place.role == OUTPUT) << bit for bit, place in enumerate(mode.places))
            constants = [*map(encode, key[1]), *[0.0] * (self._width - len(mode.places))]
            values = self._values(literal, saturation) if mode.numeric else np.empty(0)
            shapes = []
            for sign in (1, -1) if mode.numeric else (0,):
                found = round_thresholds(sign * values)
                thresholds = np.full(MAX_THRESHOLDS + 1, np.inf)
                thresholds[: len(found)] = found
                identity = 2 * len(self._shapes) + (sign > 0)
                row = identity, self._first_templates[literal.mode], outputs, sign
                shapes.append(_Shape(row, constants, thresholds))
            self._shapes[key] = shapes
        return self._shapes[key]

    def _values(self, function: BottomLiteral, saturation: Saturation) -> Floats:
        """A function's values over the examples, after the literals that bind its inputs."""
        language, chain = self._language, [function]
        for literal in chain:
            for variable in _in_role(language, literal, INPUT):
                if variable >= len(language.head):
                    sources = saturation.literals
                    chain.append(
                        next(s for s in sources if variable in _in_role(language, s, OUTPUT))
                    )
        names = {variable: Var(f"V{variable}") for variable in range(len(saturation.terms))}
        body = []
        for step, literal in reversed(list(enumerate(chain))):
            bound = [place.role != OUTPUT for place in language.modes[literal.mode].places]
            args = _arguments(literal, names)
            body.append(language.goal(literal.mode, args, bound, Var(f"Value{step}")))
        head = list(names.values())[: len(language.head)]
        size = language.examples.size
        given = language.examples.rows(np.arange(0, size, -(-size // SAMPLE)))
        query = Query(language.background, body, head, [Var("Value0")])
        values = query.solutions(language.states, given, SAMPLE).values[:, 0]
        return values[values < FIRST_SYMBOL]


def variants(mode: Mode, inputs: Sequence[Term]) -> Iterator[tuple[list[Term], list[bool]]]:
    """The arguments of each of a mode's templates, and which are bound: those take the inputs."""
    outputs = [column for column, place in enumerate(mode.places) if place.role == OUTPUT]
    for variant in range(1 << min(len(outputs), INDEXED_OUTPUTS)):
        free = [column for bit, column in enumerate(outputs) if not variant >> bit & 1]
        bound = [column not in free for column in range(len(mode.places))]
        yield [inputs[i] if known else Var(f"Out{i}") for i, known in enumerate(bound)], bound


def _in_role(language: Language, literal: BottomLiteral, role: str) -> list[int]:
    pairs = zip(literal.variables, language.modes[literal.mode].places, strict=True)
    return [variable for variable, place in pairs if place.role == role]


def _arguments(literal: BottomLiteral, names: dict[int, Var]) -> list[Term]:
    pairs = zip(literal.variables, literal.answer, strict=False)
    return [names[variable] if variable >= 0 else term for variable, term in pairs]
