"""Queries that are tried in turn until one has a solution, all in one call of a kernel."""

from collections.abc import Sequence

import numpy as np

from relift.arrays import Floats, Ints
from relift.jit import lean_kernel
from relift.logic.machine import ARITY, Program, Scene, output, prove
from relift.logic.query import Bindings, Query
from relift.logic.states import States

CODE, REGISTERS = range(2)


class DecisionList:
    """Its queries have the same inputs. Their programs are laid end to end, as they are."""

    def __init__(self, queries: Sequence[Query]) -> None:
        programs = [query.program for query in queries]
        sizes = [(len(program.code), len(program.registers)) for program in programs]
        self._bounds = np.cumsum([(0, 0), *sizes], axis=0)
        code = np.zeros((self._bounds[-1, CODE], max(p.code.shape[1] for p in programs)), np.int32)
        for program, start in zip(programs, self._bounds[:, CODE].tolist(), strict=False):
            code[start : start + len(program.code), : program.code.shape[1]] = program.code
        registers = np.concatenate([program.registers for program in programs])
        longest = max(programs, key=lambda program: len(program.code))
        self._program = longest._replace(code=code, registers=registers)
        self._needs = tuple(dict.fromkeys(need for query in queries for need in query.needs))

    def first(self, states: States, given: Bindings) -> tuple[Ints, Floats]:
        """For each row, the place of the first query with a solution or -1, and its outputs."""
        scene, size = states.scene(self._needs), len(given.states)
        chosen, outputs = np.empty(size, np.int64), np.empty((size, self._program.code.shape[1]))
        _first(self._program, self._bounds, scene, given.states, given.values, chosen, outputs)
        return chosen, outputs


@lean_kernel
def _first(
    joined: Program,
    bounds: Ints,
    scene: Scene,
    states: Ints,
    inputs: Floats,
    chosen: Ints,
    outputs: Floats,
) -> None:
    for row in range(len(states)):
        chosen[row] = -1
        for place in range(len(bounds) - 1):
            code = joined.code[bounds[place, CODE] : bounds[place + 1, CODE]]
            registers = joined.registers[bounds[place, REGISTERS] : bounds[place + 1, REGISTERS]]
            program = Program(code, joined.starts, registers, joined.choices)
            for column in range(inputs.shape[1]):
                registers[column] = inputs[row, column]
            address = prove(program, scene, states[row], 0)
            if address >= 0:
                chosen[row] = place
                for column in range(code[address, ARITY]):
                    outputs[row, column] = output(program, address, column)
                break
