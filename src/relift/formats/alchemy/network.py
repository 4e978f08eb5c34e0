"""The ground network of a model: its query atoms, and how each changes each formula's count."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError, located
from relift.formats.alchemy.database import Database
from relift.formats.alchemy.evidence import MAX_GROUNDINGS, Evidence, domains_of
from relift.formats.alchemy.formulas import (
    AND,
    FALSE,
    Constant,
    Formula,
    MlnModel,
    PredicateSignature,
    atoms,
    formula_text,
    free_variables,
    joined,
    normal_form,
    rewritten,
    simplified,
)
from relift.formats.alchemy.templates import FormulaFamily, expanded, families
from relift.logic.symbols import encode_all
from relift.logic.terms import Struct, Term, Var, variables

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_QUERY_ATOMS = 5_000_000
_COLUMN = Var("the formula")


class QueryPredicate:
    """The rows of one predicate's alternatives, block after block.

    With `!` places, a block has a row for each of their values. Otherwise it has two: an atom's
    being true, and then its being false.
    """

    def __init__(
        self,
        name: str,
        signature: PredicateSignature,
        domains: Mapping[str, list[Constant]],
        start: int,
    ) -> None:
        self.name, self.signature, self.start = name, signature, start
        self.domains = [domains[kind] for kind in signature.types]
        sizes = list(map(len, self.domains))
        if start // 2 + prod(sizes) > MAX_QUERY_ATOMS:
            cause = f"{name} takes the query past the limit of {MAX_QUERY_ATOMS:,} atoms"
            raise ReliftError(cause, signature.where)
        self.block_size = prod(sizes[i] for i in signature.exclusive) if signature.exclusive else 2
        self.size = 1 if signature.exclusive else 2
        self._strides = [0] * len(sizes)
        for place in sorted(range(len(sizes)), key=lambda i: (i not in signature.exclusive, -i)):
            self._strides[place], self.size = self.size, self.size * sizes[place]
        codes = list(map(encode_all, self.domains))
        self._sorted = [(np.sort(column), np.argsort(column)) for column in codes]

    def rows(self, codes: Floats) -> Ints:
        """The rows at which some atoms are true, from the codes of their arguments."""
        rows = np.full(len(codes), self.start)
        for column, stride, (known, order) in zip(
            codes.T, self._strides, self._sorted, strict=True
        ):
            rows += stride * order[np.searchsorted(known, column)]
        return rows

    def all_rows(self) -> Ints:
        """The rows of all its atoms, in the order of the product of their domains."""
        rows = np.full(1, self.start)
        for domain, stride in zip(self.domains, self._strides, strict=True):
            rows = np.add.outer(rows, stride * np.arange(len(domain))).ravel()
        return rows

    def rows_of(self, arguments: Sequence[tuple[Constant, ...]]) -> Ints:
        codes = encode_all(arg for args in arguments for arg in args)
        return self.rows(codes.reshape(len(arguments), len(self.domains)))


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
        named = {f"family {number}": one for number, one in enumerate(families(self.statements))}
        members = {(name, 1 + len(one.parameters)): one.members for name, one in named.items()}
        self._evidence = Evidence(model, database, domains, members)
        self.counts = self._count(named)
        """How many more groundings of each formula hold than if the whole block were false."""

    def _listed(self, database: Database, truth: bool | None) -> Bools:
        marks = np.zeros(len(self.blocks), np.bool_)
        for name, predicate in self.predicates.items():
            marks[predicate.rows_of([a for a, t in database[name].items() if t is truth])] = True
        return marks

    def _count(self, named: Mapping[str, FormulaFamily]) -> "csr_array":
        from scipy.sparse import csr_array

        width, size = len(self.statements), 0
        cells, changes = [np.empty(0, np.int64)], [np.empty(0)]
        for name, family in named.items():
            with located(family.first.where):
                for rows, columns, sign in self._effects(name, family):
                    if family.first.hard:
                        self.forbidden_by[rows] = columns
                        continue
                    distinct, repeats = np.unique(rows * width + columns, return_counts=True)
                    cells.append(distinct)
                    changes.append(sign * repeats.astype(np.float64))
                    if (size := size + len(distinct)) > MAX_GROUNDINGS:
                        limit = f"{MAX_GROUNDINGS:,} pairs of a formula and a query atom"
                        raise ReliftError(f"this takes the model past the limit of {limit}")
        places = np.divmod(np.concatenate(cells), width)
        return csr_array((np.concatenate(changes), places), shape=(len(self.blocks), width))

    def _effects(self, name: str, family: FormulaFamily) -> Iterator[tuple[Ints, Ints, int]]:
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
        _check_independence(family, asked, exclusive)
        types = dict(statement.types)
        target: list[Term] = list(asked[0].args)
        for place, (arg, kind) in enumerate(zip(target, predicate.signature.types, strict=True)):
            if place in exclusive or isinstance(arg, Struct):
                target[place] = variable = Var(f"argument {place}")
                types[variable] = kind
        computed = [i for i, arg in enumerate(asked[0].args) if isinstance(arg, Struct)]
        guard = _agrees(asked[0], target, [i for i in computed if i not in exclusive])
        member = Struct(name, (_COLUMN, *family.parameters))
        counted = list(dict.fromkeys([*free_variables(shape), *variables(*target)]))

        def where(*conditions: Formula) -> tuple[Ints, Ints]:
            if (formula := simplified(joined(AND, [member, *conditions, guard]))) == FALSE:
                return np.empty(0, np.int64), np.empty(0, np.int64)
            found = self._evidence.groundings(formula, types, counted, [_COLUMN, *target])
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


def _check_independence(
    family: FormulaFamily, asked: list[Struct], exclusive: Sequence[int]
) -> None:
    """Refuse a formula unless each of its groundings touches only one block."""
    keys = {
        Struct(name, tuple(arg for place, arg in enumerate(args) if place not in exclusive))
        for name, args in asked
    }
    if len(keys) > 1 or not set(variables(*keys)) <= set(free_variables(family.shape)):
        raise ReliftError(
            f"{formula_text(family.first.formula)} makes query atoms depend on each other; "
            "Relift handles only models whose query atoms are independent given the evidence"
        )
