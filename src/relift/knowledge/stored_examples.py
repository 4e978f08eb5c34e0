"""One bin's training examples, for the nearest-example value in Table 5 of the MLN paper.

An example is stored as one bit for each rule: whether it satisfied it. Each column of bits is named
by a hash of its rule, so that an edited rule has no column and plays no part in similarity.
"""

import re
import textwrap
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats
from relift.errors import ReliftError
from relift.knowledge.action_rules import renamed
from relift.knowledge.syntax import read_number
from relift.logic.terms import NIL, Clause, Struct, Term, split_list
from relift.logic.writer import LINE_WIDTH, goals_text, term_text

MAX_STORED = 1000
"""The most examples that a bin keeps, once those that satisfy the same rules are merged."""


def fingerprint(rule: Clause) -> str:
    """A hash of a rule that ignores its layout, its weight and the names of its variables."""
    head, body, _ = renamed(rule)
    return "r" + blake2b(goals_text([head, *body]).encode(), digest_size=3).hexdigest()


class StoredExamples(NamedTuple):
    fingerprints: tuple[str, ...]
    satisfied: Bools
    """Whether each example (rows) satisfied each rule."""
    values: Floats

    @classmethod
    def merged(
        cls, rules: Sequence[Clause], satisfied: Bools, values: Floats, digits: int
    ) -> "StoredExamples":
        """Examples that no rule tells apart become one, with their mean value."""
        rows, group, sizes = np.unique(satisfied, axis=0, return_inverse=True, return_counts=True)
        means = (np.bincount(group.ravel(), values) / sizes).round(digits)
        commonest = np.argsort(-sizes, kind="stable")[:MAX_STORED]
        kept = commonest[np.argsort(means[commonest], kind="stable")]
        return cls(tuple(map(fingerprint, rules)), rows[kept], means[kept])

    @classmethod
    def read(cls, names: Term, examples: Term) -> "StoredExamples":
        fingerprints = tuple(map(term_text, _items(names)))
        size = -(-len(fingerprints) // 8)
        is_bits = re.compile(f"x[0-9a-f]{{{2 * size}}}").fullmatch
        values, codes = [], []
        for example in _items(examples):
            match example:
                case Struct("-", (value, str(bits))) if is_bits(bits):
                    values.append(read_number(value, "an example's value"))
                    codes.append(bits[1:])
                case _:
                    cause = f"the stored example {term_text(example)[:40]} is damaged"
                    raise ReliftError(f"{cause}; delete this clause to use the bin's mean")
        packed = np.frombuffer(bytes.fromhex("".join(codes)), np.uint8).reshape(-1, size)
        satisfied = np.unpackbits(packed, axis=1, count=len(fingerprints)).astype(np.bool_)
        return cls(fingerprints, satisfied, np.array(values))

    def text(self) -> str:
        """The two lists that `read` takes."""
        rows = zip(self.values.tolist(), np.packbits(self.satisfied, axis=1), strict=True)
        examples = [f"{value}-x{bits.tobytes().hex()}" for value, bits in rows]
        return ",\n".join(map(_list_text, (self.fingerprints, examples)))

    def signs(self, rules: Sequence[Clause]) -> Floats:
        """For each rule (rows) and example: 1 if satisfied, -1 if not, 0 if the rule is new."""
        columns = {name: column for column, name in enumerate(self.fingerprints)}
        signs = np.zeros((len(rules), len(self.values)))
        for row, name in enumerate(map(fingerprint, rules)):
            if name in columns:
                signs[row] = np.where(self.satisfied[:, columns[name]], 1, -1)
        return signs


def _items(term: Term) -> list[Term]:
    items, tail = split_list(term)
    if tail != NIL or not items:
        raise ReliftError("expected a list of rules and a list of examples, neither of them empty")
    return items


def _list_text(items: Sequence[str]) -> str:
    lines = textwrap.wrap(
        ", ".join(items), LINE_WIDTH - 5, break_on_hyphens=False, break_long_words=False
    )
    return "    [" + "\n     ".join(lines) + "]"
