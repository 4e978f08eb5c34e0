"""Queries that are tried in turn until one has a solution, all in one call of a kernel."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from relift.arrays import Floats, Ints
from relift.errors import Location
from relift.jit import lean_kernel
from relift.logic.machine import ARITY, Overlong, Program, Scene, load_inputs, output, prove
from relift.logic.query import Bindings, Query
from relift.logic.states import States

CODE, REGISTERS = range(2)


class DecisionList:
    """Its queries have the same inputs. Their programs are laid end to end, as they are.

    Only the first may derive anything on demand.
    """

    def __init__(self, queries: Sequence[Query], wheres: Sequence[Location | None]) -> None:
        programs = [query.program for query in queries]
        sizes = [(len(program.code), len(program.registers)) for program in programs]
        self._bounds = np.cumsum([(0, 0), *sizes], axis=0)
        code = np.zeros((self._bounds[-1, CODE], max(p.code.shape[1] for p in programs)), np.int32)
        for program, start in zip(programs, self._bounds[:, CODE].tolist(), strict=False):
            code[start : start + len(program.code), : program.code.shape[1]] = program.code
        registers = np.concatenate([program.registers for program in programs])
        longest = max(programs, key=lambda program: len(program.code))
        self._joined = copy(queries[0])
        self._joined.program = longest._replace(code=code, registers=registers)
        self._joined.needs = tuple(dict.fromkeys(need for query in queries for need in query.needs))
        self._wheres = wheres

    def first(self, states: States, given: Bindings) -> tuple[Ints, Floats]:
        """For each row, the place of the first query with a solution or -1, and its outputs."""
        program, scene = self._joined.program, self._joined.prepare(states, given)[0]
        chosen = np.full(len(given.states), -1)
        outputs = np.empty((len(chosen), program.code.shape[1]))
        try:
            _first(program, self._bounds, scene, given.states, given.values, chosen, outputs)
        except Overlong as error:
            error.where = self._wheres[chosen[chosen >= 0][-1]]
            raise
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
        for place in range(len(bounds) - 1):
            chosen[row] = place
            code = joined.code[bounds[place, CODE] : bounds[place + 1, CODE]]
            registers = joined.registers[bounds[place, REGISTERS] : bounds[place + 1, REGISTERS]]
            program = Program(code, joined.starts, registers, joined.choices)
            load_inputs(program, inputs, row)
            address = prove(program, scene, states[row], 0)
            if address >= 0:
                for column in range(code[address, ARITY]):
                    outputs[row, column] = output(program, address, column)
                break
            chosen[row] = -1
