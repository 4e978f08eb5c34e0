"""Grounds the formulas that tie query atoms to each other, as a circuit."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError
from relift.formats.alchemy.evidence import Evidence
from relift.formats.alchemy.formulas import (
    AND,
    EXISTS,
    FALSE,
    NOT,
    OR,
    TRUE,
    Compound,
    Formula,
    atoms,
    free_variables,
    joined,
    normal_form,
    simplified,
)
from relift.formats.alchemy.query_rows import QueryPredicate
from relift.formats.alchemy.templates import FormulaFamily
from relift.logic.terms import Struct, Var
from relift.mln.circuit import Circuit, make_circuit
from relift.mln.inference import Blocks

HOLDS, FAILS = -1, -2
"""Stand in for the number of a node, where the evidence decides a subformula."""


class _Groundings(NamedTuple):
    variables: list[Var]
    codes: Floats
    """A row for each grounding, and a column for each variable."""


class CircuitBuilder:
    """Each subformula becomes a node for each grounding: a leaf, a gate, `HOLDS` or `FAILS`."""

    def __init__(
        self,
        evidence: Evidence,
        predicates: Mapping[str, QueryPredicate],
        true: Bools,
        false: Bools,
        max_literals: int,
    ) -> None:
        """`true` and `false` mark the rows that are settled, and so need no leaves."""
        self._evidence, self._predicates = evidence, predicates
        self._true, self._false, self._max_literals = true, false, max_literals
        self._types: Mapping[Var, str] = {}
        self._size = self._literals = 0
        self._nodes = [np.empty((3, 0), np.int64)]
        """A column for each node: a leaf's row and sign, or else 0, 0 and a gate's need."""
        self._links = [np.empty((2, 0), np.int64)]
        """A column for each input of a gate: the input and the gate."""
        self._roots = [np.empty((2, 0), np.int64)]
        """A column for each ground formula: its gate and its formula."""
        self.broken: list[int] = []
        """Hard formulas that the settled rows and the evidence break."""

    def add(self, family: FormulaFamily) -> None:
        self._types = family.first.types
        formula = normal_form(family.shape)
        open_if = [self._possibly(formula, False)]
        if not family.first.hard:
            open_if.append(self._possibly(formula, True))
        member, shown = family.member, [*family.member.args, *free_variables(formula)]
        names = [name for name in dict.fromkeys(shown) if isinstance(name, Var)]
        wanted = simplified(joined(AND, [member, *open_if]))
        codes = self._evidence.groundings(wanted, self._types, names, names)
        nodes, formulas = self._ground(formula, _Groundings(names, codes)), codes[:, 0]
        if family.first.hard:
            self.broken += np.unique(formulas[nodes == FAILS]).astype(int).tolist()
        inputs = nodes[nodes >= 0]
        roots = self._new(0, 0, np.ones_like(inputs))
        self._links.append(np.stack([inputs, roots]))
        self._roots.append(np.stack([roots, formulas[nodes >= 0].astype(np.int64)]))

    def circuit(self, blocks: Blocks) -> Circuit:
        """All that was added, without the nodes under a gate that the evidence decided."""
        (rows, signs, needs), (inputs, gates), (roots, formulas) = (
            np.concatenate(some, axis=1) for some in (self._nodes, self._links, self._roots)
        )
        parents = np.arange(self._size)
        parents[inputs] = gates
        tops = parents
        while (tops != (higher := tops[tops])).any():
            tops = higher
        numbers = np.full(self._size, -1)
        numbers[roots] = np.arange(len(roots))
        is_used = numbers[tops] >= 0
        inner = np.flatnonzero(is_used & (signs == 0) & (numbers < 0))
        numbers[inner] = len(roots) + np.arange(len(inner))
        kept, used = np.append(roots, inner), np.flatnonzero(is_used & (signs != 0))
        leaves = np.stack([rows[used], numbers[parents[used]], signs[used], numbers[tops[used]]])
        return make_circuit(blocks, formulas.copy(), numbers[parents[kept]], needs[kept], leaves)

    def _possibly(self, formula: Formula, truth: bool) -> Formula:
        """What the evidence must say, if query atoms are to make a formula true, or false."""

        def hopeful(part: Formula, best: Formula, worst: Formula) -> Formula:
            if not self._is_asked(part):
                return part
            if isinstance(part, Struct):
                return best
            if part.operator == NOT:
                return normal_form(hopeful(part.parts[0], worst, best), False)
            inner = [hopeful(one, best, worst) for one in part.parts]
            if part.operator == EXISTS:
                return FALSE if inner == [FALSE] else part._replace(parts=tuple(inner))
            return joined(part.operator, inner)

        return hopeful(normal_form(formula, truth), TRUE, FALSE)

    def _is_asked(self, formula: Formula) -> bool:
        return any(atom.name in self._predicates for atom in atoms(formula))

    def _ground(self, formula: Formula, given: _Groundings) -> Ints:
        """The node of a formula in normal form, for each grounding of its free variables."""
        size = len(given.codes)
        if not self._is_asked(formula):
            nodes = np.full(size, FAILS)
            nodes[self._extended(given, formula, [])[0]] = HOLDS
            return nodes
        match formula:
            case Struct():
                return self._leaves(formula, 1, given)
            case Compound("!", (Struct() as atom,)):
                return self._leaves(atom, -1, given)
            case Compound("!", (Compound(_, (body,), bound),)):
                return self._quantified(AND, normal_form(body, False), bound, given)
            case Compound("EXIST", (body,), bound):
                return self._quantified(OR, body, bound, given)
        inputs = np.concatenate([self._ground(part, given) for part in formula.parts])
        owners = np.tile(np.arange(size), len(formula.parts))
        return self._gates(formula.operator, inputs, owners, size)

    def _quantified(
        self, operator: str, body: Formula, bound: tuple[Var, ...], given: _Groundings
    ) -> Ints:
        owners, inner = self._extended(given, self._possibly(body, operator == OR), list(bound))
        return self._gates(operator, self._ground(body, inner), owners, len(given.codes))

    def _extended(
        self, given: _Groundings, formula: Formula, new: list[Var]
    ) -> tuple[Ints, _Groundings]:
        """The groundings of more variables that satisfy a formula, after the row of each."""
        owners, codes = self._evidence.extensions(formula, self._types, *given, new)
        return owners, _Groundings(given.variables + new, np.hstack([given.codes[owners], codes]))

    def _leaves(self, atom: Struct, sign: int, given: _Groundings) -> Ints:
        predicate = self._predicates[atom.name]
        if not predicate.size:
            return np.full(len(given.codes), FAILS if sign > 0 else HOLDS)
        # Where an argument leaves its type, `where_defined` has made the leaf's row irrelevant.
        rows = predicate.rows(self._evidence.values(atom.args, *given))
        nodes = np.where(self._true[rows] == (sign > 0), HOLDS, FAILS)
        is_open = ~(self._true[rows] | self._false[rows])
        self._literals += int(is_open.sum())
        if self._literals > self._max_literals:
            raise ReliftError(
                f"this takes the model past the limit of {self._max_literals:,} literals in ground "
                "formulas that tie query atoms together; give more predicates as evidence"
            )
        nodes[is_open] = self._new(rows[is_open], sign, np.zeros(is_open.sum(), np.int64))
        return nodes

    def _gates(self, operator: str, inputs: Ints, owners: Ints, size: int) -> Ints:
        """For each owner, the AND or the OR of its inputs. One open input needs no gate."""
        neutral, decisive = (HOLDS, FAILS) if operator == AND else (FAILS, HOLDS)
        nodes = np.full(size, neutral)
        nodes[owners[inputs == decisive]] = decisive
        is_open = (inputs >= 0) & (nodes[owners] != decisive)
        inputs, owners = inputs[is_open], owners[is_open]
        nodes[owners] = inputs
        counts = np.bincount(owners, minlength=size)
        several = counts > 1
        nodes[several] = self._new(0, 0, counts[several] if operator == AND else several[several])
        self._links.append(np.stack([inputs, nodes[owners]])[:, several[owners]])
        return nodes

    def _new(self, rows: Ints | int, sign: int, needs: Ints | Bools) -> Ints:
        self._nodes.append(np.stack(np.broadcast_arrays(rows, sign, needs)))
        self._size += len(needs)
        return np.arange(self._size - len(needs), self._size)
