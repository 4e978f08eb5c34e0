"""The small machine that answers every conjunctive query, by backtracking over indexed facts.

A program is a table with one instruction a row. Jumps only go forward, so an instruction is at
most one open choice at a time, and a register is never read before the present path has set it.
The machine therefore needs neither a stack nor a trail.

| OP    | A          | B    | C       | Operands      | Effect                                    |
| ----- | ---------- | ---- | ------- | ------------- | ----------------------------------------- |
| MATCH | tag        | mask | static? | the arguments | Look up those in the mask, bind the rest. |
| LOAD  | result     | x    |         |               | Read column x of the state's values.      |
| TEST  | comparison | x    | y       |               | Fail unless it holds.                     |
| APPLY | operator   | x    | y       | the result    | Arithmetic.                               |
| TRY   | address    |      |         |               | Go on; on failure, resume at the address. |
| JUMP  | address    |      |         |               |                                           |
| CUT   | address    |      |         |               | Forget the choices made since there.      |
| FAIL  |            |      |         |               |                                           |
| YIELD | tag        |      |         | the outputs   | Report a solution.                        |
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.errors import Location, ReliftError
from relift.jit import inner_kernel, lean_kernel
from relift.logic.store import (
    FIRST_SYMBOL,
    HASH,
    HEADER,
    MASK,
    NEXT,
    ROW,
    Store,
    finish_hash,
    first_entry,
    mix,
    start_hash,
)

OP, A, B, C, ARITY, OPERANDS = range(6)
MATCH, LOAD, TEST, APPLY, TRY, JUMP, CUT, FAIL, YIELD = range(9)
SAME, DIFFERENT, LESS, AT_MOST, EQUAL, UNEQUAL = range(6)
COPY, ADD, SUBTRACT, MULTIPLY, DIVIDE, QUOTIENT, MODULO, MINIMUM, MAXIMUM, ABSOLUTE = range(10)
CURSOR, PREVIOUS = range(2)
RETRIES, NEWEST = range(2)

RETRY = -1
"""In place of a start address: find the next solution of the last proof."""
MAX_RETRIES = 100_000_000
"""The most times that one proof may backtrack, which takes a few seconds."""
_OVERLONG = f"this rule backtracks over {MAX_RETRIES:,} times in one state; simplify its joins"


class Overlong(ReliftError):
    """A proof has passed MAX_RETRIES."""


class Scene(NamedTuple):
    """All that the machine reads about a batch of states."""

    static: Store
    changing: Store
    values: Floats
    problems: Ints
    """For each state, the owner of its static facts."""


class Program(NamedTuple):
    code: NDArray[np.int32]
    starts: Ints
    """The address of each of the conjunctions in the program."""
    registers: Floats
    """The inputs first, and then constants and variables."""
    choices: Ints
    """Each open choice's CURSOR and PREVIOUS choice. The last row holds the RETRIES that the
    proof has made, and the address of its NEWEST choice."""


def locate(error: Overlong, program: Program, wheres: Sequence[Location | None]) -> Overlong:
    """The error, placed at the conjunction that the program stopped in."""
    if wheres:
        later = np.searchsorted(program.starts, program.choices[-1, NEWEST], side="right")
        error.where = wheres[later - 1]
    return error


@inner_kernel
def prove(program: Program, scene: Scene, state: int, address: int) -> int:
    """Run to the next solution and give the address of its YIELD, or -1 if there is none."""
    code, registers, choices = program.code, program.registers, program.choices
    failed = address == RETRY
    newest, retries = (choices[-1, NEWEST], choices[-1, RETRIES]) if failed else (-1, 0)
    while True:
        retried = failed
        if failed:
            if newest < 0:
                return -1
            if (retries := retries + 1) > MAX_RETRIES:
                choices[-1, NEWEST] = newest
                raise Overlong(_OVERLONG)
            address, newest, failed = newest, choices[newest, PREVIOUS], False
        op, a, b, c = code[address, OP], code[address, A], code[address, B], code[address, C]
        if op == MATCH:
            store = scene.static if c else scene.changing
            owner = scene.problems[state] if c else state
            arity = code[address, ARITY]
            if retried:
                entry = choices[address, CURSOR]
                digest = store.entries[entry, HASH]
                entry = store.entries[entry, NEXT]
            else:
                mixed = start_hash(a, b, owner)
                for column in range(arity):
                    if b >> column & 1:
                        mixed = mix(mixed, registers[code[address, OPERANDS + column]])
                digest = finish_hash(mixed)
                entry = first_entry(store, digest)
            failed = True
            while entry and failed:
                row = store.entries[entry, ROW]
                if (
                    store.entries[entry, HASH] == digest
                    and store.entries[entry, MASK] == b
                    and store.cells[row] == a
                    and store.cells[row + 1] == owner
                ):
                    failed = False
                    for column in range(arity):
                        register = code[address, OPERANDS + column]
                        value = store.cells[row + HEADER + column]
                        if not b >> column & 1:
                            registers[register] = value
                        elif registers[register] != value:
                            failed = True
                if failed:
                    entry = store.entries[entry, NEXT]
            if entry and store.entries[entry, NEXT]:
                choices[address, CURSOR], choices[address, PREVIOUS] = entry, newest
                newest = address
        elif op == LOAD:
            registers[a] = scene.values[state, int(registers[b])]
            failed = math.isnan(registers[a])
        elif op == TEST:
            failed = not _compare(a, registers[b], registers[c])
        elif op == CUT:
            while newest >= a:
                newest = choices[newest, PREVIOUS]
        elif op == YIELD:
            choices[-1, NEWEST], choices[-1, RETRIES] = newest, retries
            return address
        elif op == APPLY:
            result = _calculate(a, registers[b], registers[c])
            failed = a != COPY and math.isnan(result)
            if not failed:
                registers[code[address, OPERANDS]] = result
        elif op == TRY and not retried:
            choices[address, PREVIOUS], newest = newest, address
        elif op == FAIL:
            failed = True
        else:
            address = a - 1
        address += 1


@inner_kernel
def _compare(comparison: int, x: float, y: float) -> bool:
    if comparison == SAME:
        return x == y
    if comparison == DIFFERENT:
        return x != y
    if x >= FIRST_SYMBOL or y >= FIRST_SYMBOL:
        return False
    if comparison == LESS:
        return x < y
    if comparison == AT_MOST:
        return x <= y
    return x == y if comparison == EQUAL else x != y


@inner_kernel
def _calculate(operator: int, x: float, y: float) -> float:
    """The result, or NaN where Prolog would raise an error. The least of NaN and y is y."""
    if operator == COPY:
        return x
    if x >= FIRST_SYMBOL or y >= FIRST_SYMBOL:
        return math.nan
    if operator == ADD:
        result = x + y
    elif operator == SUBTRACT:
        result = x - y
    elif operator == MULTIPLY:
        result = x * y
    elif operator == DIVIDE:
        result = x / y
    elif operator == QUOTIENT:
        result = np.trunc(x / y)
    elif operator == MODULO:
        result = x - y * np.floor(x / y)
    elif operator == MINIMUM:
        result = x if x <= y else y
    elif operator == MAXIMUM:
        result = x if x >= y else y
    else:
        result = abs(x)
    return result if abs(result) < FIRST_SYMBOL else math.nan


@inner_kernel
def output(program: Program, address: int, position: int) -> float:
    """One output of the solution that `prove` has just reported."""
    return program.registers[program.code[address, OPERANDS + position]]


@inner_kernel
def load_inputs(program: Program, inputs: Floats, row: int) -> None:
    for column in range(inputs.shape[1]):
        program.registers[column] = inputs[row, column]


@lean_kernel
def are_places(numbers: Ints, size: int) -> bool:
    """Whether all lie from 0 to below `size`."""
    inside = True
    for place in range(len(numbers)):
        inside &= 0 <= numbers[place] < size
    return inside


@lean_kernel
def cover(
    program: Program, scene: Scene, examples: Ints, states: Ints, inputs: Floats, holds: Bools
) -> None:
    """Mark in `holds[example, conjunction]` whether any row of the example has a solution."""
    for row in range(len(states)):
        load_inputs(program, inputs, row)
        for index in range(len(program.starts)):
            if not holds[examples[row], index]:
                found = prove(program, scene, states[row], program.starts[index])
                holds[examples[row], index] = found >= 0


@lean_kernel
def summarise(
    program: Program, scene: Scene, examples: Ints, states: Ints, inputs: Floats, summary: Floats
) -> None:
    """Gather in `summary[:, example, conjunction]` the number of solutions, and the least and
    greatest number that their first output takes."""
    for row in range(len(states)):
        example, state = examples[row], states[row]
        load_inputs(program, inputs, row)
        for index in range(len(program.starts)):
            start = program.starts[index]
            while True:
                address, start = prove(program, scene, state, start), RETRY
                if address < 0:
                    break
                summary[0, example, index] += 1
                if program.code[address, ARITY]:
                    value = output(program, address, 0)
                    if value < FIRST_SYMBOL:
                        summary[1, example, index] = min(summary[1, example, index], value)
                        summary[2, example, index] = max(summary[2, example, index], value)


@lean_kernel
def collect(
    program: Program,
    scene: Scene,
    states: Ints,
    inputs: Floats,
    limit: int,
    origins: Ints,
    outputs: Floats,
) -> int:
    """Write each solution's outputs, and the row that it came from, up to `limit` for a row.

    Returns the number of solutions or, if they do not fit, minus the number of rows begun.
    """
    found = 0
    for row in range(len(states)):
        load_inputs(program, inputs, row)
        start, stop = program.starts[0], found + limit
        while found < stop:
            address, start = prove(program, scene, states[row], start), RETRY
            if address < 0:
                break
            if found == len(origins):
                return -1 - row
            origins[found] = row
            for column in range(outputs.shape[1]):
                outputs[found, column] = output(program, address, column)
            found += 1
    return found
