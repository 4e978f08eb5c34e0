"""The ground network of a model: its query atoms, and how each changes each formula's count."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from relift.arrays import Bools, Ints
from relift.errors import ReliftError, located
from relift.formats.alchemy.built_ins import check_numbers, where_defined
from relift.formats.alchemy.circuit_builder import CircuitBuilder
from relift.formats.alchemy.database import Database
from relift.formats.alchemy.evidence import MAX_GROUNDINGS, Evidence, domains_of
from relift.formats.alchemy.formulas import (
    AND,
    FALSE,
    Formula,
    MlnModel,
    atoms,
    free_variables,
    joined,
    normal_form,
    rewritten,
    simplified,
)
from relift.formats.alchemy.query_rows import QueryPredicate
from relift.formats.alchemy.templates import FormulaFamily, expanded, families
from relift.logic.terms import Struct, Term, Var, key_of, variables
from relift.mln.circuit import Circuit
from relift.mln.inference import Blocks

if TYPE_CHECKING:
    from scipy.sparse import csr_array


PAST_MAX_PAIRS = (
    f"this takes the model past the limit of {MAX_GROUNDINGS:,} pairs of a formula and a query atom"
)


class Network:
    """A ground network. A block is a set of query atoms of which exactly one is true.

    Each array has a row for each alternative of each block.
    """

    def __init__(self, model: MlnModel, database: Database, query: Sequence[str]) -> None:
        self.model = model
        domains = domains_of(model, database)
        self.statements = expanded(model.statements, domains)
        self.predicates: dict[str, QueryPredicate] = {}
        labels, size = [], 0
        for name in query:
            new = QueryPredicate(name, model.signatures[name], domains, size)
            labels.append(size + np.arange(new.size) // max(new.block_size, 1))
            self.predicates[name], size = new, size + new.size
        self.blocks: Ints = np.concatenate(labels)
        listed = (self._listed(database, truth) for truth in (True, False, None))
        self.true, self.false, self.unknown = listed
        self.forbidden_by: Ints = np.full(size, -1)
        """A hard formula that rules the row out, or -1."""
        for statement in model.statements:
            check_numbers(statement, domains)
        grouped = [
            family._replace(shape=where_defined(family.shape, model.signatures))
            for family in families(self.statements)
        ]
        members = {key_of(family.member): family.members for family in grouped}
        self._evidence = Evidence(model, database, domains, members)
        self.collective = [one for one in grouped if _ties_blocks(one.shape, self.predicates)]
        """The formulas that tie blocks together. `circuit` grounds them."""
        self.counts = self._count(
            [f for f in grouped if not _ties_blocks(f.shape, self.predicates)]
        )
        """How many more groundings of each other formula hold than if the block were all false."""

    def circuit(self, true: Bools, false: Bools, max_literals: int) -> tuple[Circuit, list[int]]:
        """The `collective` formulas once some rows are settled, and hard ones that then fail."""
        builder = CircuitBuilder(self._evidence, self.predicates, true, false, max_literals)
        for family in self.collective:
            with located(family.first.where):
                builder.add(family)
        return builder.circuit(Blocks(self.blocks)), builder.broken

    def _listed(self, database: Database, truth: bool | None) -> Bools:
        marks = np.zeros(len(self.blocks), np.bool_)
        for name, predicate in self.predicates.items():
            marks[predicate.rows_of([a for a, t in database[name].items() if t is truth])] = True
        return marks

    def _count(self, local: Sequence[FormulaFamily]) -> "csr_array":
        from scipy.sparse import csr_array

        width, size = len(self.statements), 0
        cells, changes = [np.empty(0, np.int64)], [np.empty(0)]
        for family in local:
            with located(family.first.where):
                for rows, columns, sign in self._effects(family):
                    if family.first.hard:
                        self.forbidden_by[rows] = columns
                        continue
                    distinct, repeats = np.unique(rows * width + columns, return_counts=True)
                    cells.append(distinct)
                    changes.append(sign * repeats.astype(np.float64))
                    if (size := size + len(distinct)) > MAX_GROUNDINGS:
                        raise ReliftError(PAST_MAX_PAIRS)
        places = np.divmod(np.concatenate(cells), width)
        return csr_array((np.concatenate(changes), places), shape=(len(self.blocks), width))

    def _effects(self, family: FormulaFamily) -> Iterator[tuple[Ints, Ints, int]]:
        """Rows, formulas and a sign, with an entry for each grounding that a row changes.

        The sign is 1 if making the row true satisfies the grounding, and -1 if it violates it.
        For a hard formula, the entries are all the rows that violate it.
        """
        statement, shape = family.first, family.shape
        asked = [atom for atom in atoms(shape) if atom.name in self.predicates]
        if not asked:
            return
        predicate = self.predicates[asked[0].name]
        exclusive = predicate.signature.exclusive
        types = dict(statement.types)
        target: list[Term] = list(asked[0].args)
        for place, (arg, kind) in enumerate(zip(target, predicate.signature.types, strict=True)):
            if place in exclusive or isinstance(arg, Struct):
                target[place] = variable = Var(f"argument {place}")
                types[variable] = kind
        computed = [i for i, arg in enumerate(asked[0].args) if isinstance(arg, Struct)]
        guard = _agrees(asked[0], target, [i for i in computed if i not in exclusive])
        member = family.member
        counted = list(dict.fromkeys([*free_variables(shape), *variables(*target)]))

        def where(*conditions: Formula) -> tuple[Ints, Ints]:
            if (formula := simplified(joined(AND, [member, *conditions, guard]))) == FALSE:
                return np.empty(0, np.int64), np.empty(0, np.int64)
            found = self._evidence.groundings(formula, types, counted, [member.args[0], *target])
            return predicate.rows(found[:, 1:]), found[:, 0].astype(np.int64)

        def assuming(truth: bool) -> Formula:
            def replace(part: Formula) -> Formula:
                if isinstance(part, Struct) and part.name == predicate.name:
                    return _agrees(part, target, exclusive) if truth else FALSE
                return part

            return rewritten(shape, replace)

        if_true, if_false = assuming(True), assuming(False)
        if statement.hard:
            yield *where(normal_form(if_true, False)), -1
            if not exclusive:
                rows, columns = where(normal_form(if_false, False))
                yield rows + 1, columns, -1
        else:
            yield *where(normal_form(if_true), normal_form(if_false, False)), 1
            yield *where(normal_form(if_true, False), normal_form(if_false)), -1


def _agrees(atom: Struct, target: Sequence[Term], places: Sequence[int]) -> Formula:
    """A formula that says that an atom's arguments equal the target's in some places."""
    return joined(AND, [Struct("=", (target[i], atom.args[i])) for i in places])


def _ties_blocks(shape: Formula, predicates: Mapping[str, QueryPredicate]) -> bool:
    """Whether one grounding of a formula can touch several blocks."""
    keys = set()
    for name, args in atoms(shape):
        if name in predicates:
            exclusive = predicates[name].signature.exclusive
            keys.add(Struct(name, tuple(a for n, a in enumerate(args) if n not in exclusive)))
    return len(keys) > 1 or not set(variables(*keys)) <= set(free_variables(shape))
