"""Where the atoms of a query predicate lie among the rows of a ground network."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from relift.arrays import Floats, Ints
from relift.errors import ReliftError
from relift.formats.alchemy.formulas import Constant, PredicateSignature
from relift.logic.symbols import encode_all

MAX_QUERY_ATOMS = 5_000_000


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
        """The rows at which some atoms are true, from the codes of their arguments.

        An argument that is not of its type gives some other row of the predicate.
        """
        rows = np.full(len(codes), self.start)
        for column, stride, (known, order) in zip(
            codes.T, self._strides, self._sorted, strict=True
        ):
            rows += stride * order.take(np.searchsorted(known, column), mode="clip")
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
