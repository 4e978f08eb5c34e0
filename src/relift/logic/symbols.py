"""Ground terms as `float64` codes, so that one array holds objects and numbers alike.

A number is its own code, so 1 and 1.0 are one value. Any other ground term has a code above every
number, made from a hash of its text. Codes are therefore the same in every process and need no
table to be passed around. Their order means nothing.
"""

import struct
from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from relift.arrays import Floats
from relift.errors import ReliftError
from relift.logic.store import FIRST_SYMBOL
from relift.logic.terms import Term, is_ground
from relift.logic.writer import term_text

_FIRST_BITS: int = struct.unpack("<Q", struct.pack("<d", FIRST_SYMBOL))[0]
_codes: dict[Term, float] = {}
_terms: dict[float, Term] = {}


def encode(term: Term) -> float:
    if isinstance(term, int | float):
        if abs(term) >= FIRST_SYMBOL:
            raise ReliftError("a number is larger than the limit of 1e301")
        return float(term)
    return _codes.get(term) or _intern(term)


def encode_all(terms: Iterable[Term]) -> Floats:
    return np.array([encode(term) for term in terms], dtype=np.float64)


def decode(code: float) -> Term:
    """The term of a code that this process has made. A whole number comes back as an `int`."""
    code = float(code)
    if code in _terms:
        return _terms[code]
    return int(code) if code.is_integer() else code


def known() -> list[Term]:
    """Every term that this process has given a code."""
    return list(_codes)


def _intern(term: Term) -> float:
    text = term_text(term)
    if not isinstance(term, str) and not is_ground(term):
        raise ReliftError(f"expected a constant, but {text} has a variable")
    offset = int.from_bytes(blake2b(text.encode(), digest_size=7).digest())
    code: float = struct.unpack("<d", struct.pack("<Q", _FIRST_BITS + offset))[0]
    if _terms.setdefault(code, term) != term:
        raise ReliftError(f"{text} and {term_text(_terms[code])} hash alike; rename one")
    _codes[term] = code
    return code
