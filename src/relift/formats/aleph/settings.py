"""Converts Aleph's `set/2` settings to `SearchSettings`."""

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
from pydantic import ValidationError

from relift.errors import ReliftError, did_you_mean
from relift.formats.aleph.reading import AlephProblem, Setting
from relift.induction.clauses.scores import Formula, ScoreName
from relift.induction.clauses.search import MAX_NODES, SearchSettings
from relift.logic.terms import Clause, Struct, Term, Var, split_list
from relift.logic.writer import term_text

_DEFAULTS: dict[str, Term] = {
    "clauselength": 4,
    "i": 2,
    "nodes": 5000,
    "noise": 0,
    "minpos": 1,
    "search": "bf",
    "evalfn": "coverage",
}
_FIELDS = {
    "clauselength": "literals",
    "i": "depth",
    "minpos": "min_positives",
    "minacc": "min_precision",
    "minscore": "min_score",
    "samplesize": "sample",
    "search": "strategy",
    "evalfn": "score",
    **{name: name for name in ("nodes", "noise", "m", "beta", "seeds", "bins")},
}
_CHOICES: dict[str, dict[Term, str]] = {
    "search": {"bf": "breadth", "heuristic": "heuristic", "rls": "random"},
    "evalfn": {"accuracy" if name == "precision" else name: name for name in get_args(ScoreName)},
}
_COSMETIC = (
    *("verbosity", "verbose", "print", "record", "recordfile", "rulefile", "good", "goodfile"),
    *("caching", "cache_clauselength", "lazy_on_cost", "lazy_negs", "lazy_on_contradiction"),
    *("portray_examples", "portray_hypothesis", "portray_literals", "portray_search"),
    *("threads", "optimise_clauses", "store_bottom"),
)
"""These change what Aleph prints or how fast it is, and not what it learns."""
_FIXED_VALUES: dict[str, Term] = {
    "construct_bottom": "saturation",
    **dict.fromkeys(("newvars", "language", "openlist", "searchtime", "prooftime"), "inf"),
    **dict.fromkeys(("refine", "splitvars", "explore", "interactive", "abduce"), "false"),
    **dict.fromkeys(("check_useless", "check_redundant", "permute_bottom"), "false"),
}
"""Settings that are supported with this one value only."""


def search_settings(problem: AlephProblem, overrides: Mapping[str, Term]) -> SearchSettings:
    """The file's settings with some replaced. Any that is not supported is noted."""
    for name in overrides:
        if name not in _FIELDS:
            hint = did_you_mean(name, _FIELDS, "the settings are")
            raise ReliftError(f"there is no setting {name}{hint}")
    given = problem.settings | {name: Setting(value) for name, value in overrides.items()}
    fields = {_FIELDS[name]: _converted(name, value) for name, value in _DEFAULTS.items()}
    for name, (value, where) in given.items():
        text = f"set({name}, {term_text(value)})"
        converted = _converted(name, value)
        if (name, value) == ("evalfn", "user"):
            converted = _cost_formula(problem)
            text += ", with a cost/3 that is not one ratio of sums of P, N and L,"
        if name == "tree_type":
            problem.note(f"{text} is for a tree, which `relift tree` learns", where)
        elif name not in _FIELDS:
            if name not in _COSMETIC and _FIXED_VALUES.get(name) != value:
                problem.note(f"{text} is not supported, and has no effect", where)
        elif name in _CHOICES and converted is None:
            known = ", ".join(map(str, _CHOICES[name]))
            cause = f"{text} is not supported ({known} are), so {_DEFAULTS[name]} is used"
            if not where:
                raise ReliftError(f"{text} is not supported; {name} is one of {known}")
            problem.note(cause, where)
        else:
            try:
                SearchSettings(**{_FIELDS[name]: converted})
            except ValidationError as error:
                cause = error.errors()[0]["msg"].lower()
                cause = "a clause has 2 to 61 literals" if name == "clauselength" else cause
                raise ReliftError(f"{text}: {cause}", where) from None
            fields[_FIELDS[name]] = converted
    return SearchSettings(**fields)


def _converted(name: str, value: Term) -> Any:
    if name in _CHOICES:
        return _CHOICES[name].get(value)
    if name == "clauselength" and isinstance(value, int):
        return value - 1
    if (name, value) in [("noise", "inf"), ("minscore", Struct("-", ("inf",)))]:
        return None
    return MAX_NODES if (name, value) == ("nodes", "inf") else value


def _cost_formula(problem: AlephProblem) -> Formula | None:
    """The score of `cost(_, [P, N, L], C) :- C is ...`, if that is a ratio of two sums."""
    cost = problem.interpreter.predicates.get(("cost", 3))
    match cost.clauses if cost else None:
        case [Clause(Struct(_, (Var(), label, result)), (Struct("is", (same, expression)), *cut))]:
            names = split_list(label)[0][:3]
            if result == same and cut in ([], ["!"]):
                # Aleph's L counts the head.
                sums = np.array([[1.0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1]])
                try:
                    above, below = _ratio(expression, dict(zip(names, sums, strict=False)))
                except ValueError:
                    return None
                return tuple(-above), tuple(below)
    return None


_ONE = np.array([0.0, 0, 0, 1])


def _ratio(term: Term, sums: Mapping[Term, Any]) -> tuple[Any, Any]:
    """The coefficients of P, N, L and 1 in the numerator, and in the denominator."""
    match term:
        case int() | float():
            return term * _ONE, _ONE
        case Var() if term in sums:
            return sums[term], _ONE
        case Struct("-", (inner,)):
            return _ratio(Struct("-", (0, inner)), sums)
        case Struct("+" | "-" | "*" | "/" as operator, (left, right)):
            (a, b), (c, d) = _ratio(left, sums), _ratio(right, sums)
            if operator == "*":
                return _times(a, c), _times(b, d)
            if operator == "/":
                return _times(a, d), _times(b, c)
            return _times(a, d) + _times(c, b) * (1 if operator == "+" else -1), _times(b, d)
    raise ValueError


def _times(left: Any, right: Any) -> Any:
    if left[:3].any() and right[:3].any():
        raise ValueError
    return left * right[3] if left[:3].any() else right * left[3]
