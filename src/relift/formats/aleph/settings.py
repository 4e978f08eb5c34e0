"""Aleph's `set/2` settings. Each is honoured, harmless, named as having no effect, or refused."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

import numpy as np
from pydantic import ValidationError

from relift.errors import ReliftError, did_you_mean, located
from relift.formats.aleph.reading import EXAMPLE_FILES, AlephProblem, Setting
from relift.formats.aleph.recursion import MAX_DEPTH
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
    "minacc": 0.0,
    "search": "bf",
    "evalfn": "coverage",
    "samplesize": 0,
    "depth": 10,
    "language": "inf",
    "newvars": "inf",
    "minposfrac": 0,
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
"""The settings that are fields of `SearchSettings`."""
_CHOICES: dict[str, dict[Term, str]] = {
    "search": {"bf": "breadth", "heuristic": "heuristic", "rls": "random"},
    "evalfn": {"accuracy" if name == "precision" else name: name for name in get_args(ScoreName)},
}
_SHORTHANDS: dict[Term, tuple[str, str]] = {
    "ida": ("bf", "coverage"),
    **{name: ("heuristic", name) for name in ("compression", "posonly", "user")},
}
"""Values of `search` that stand for a search and an `evalfn`."""
_OTHER_ORDERS = ("df", "ibs", "ils", "id", "scs")
_HARMLESS = (
    *("verbosity", "verbose", "print", "record", "recordfile", "rulefile", "good", "goodfile"),
    *("caching", "cache_clauselength", "lazy_on_cost", "lazy_negs", "lazy_on_contradiction"),
    *("portray_examples", "portray_hypothesis", "portray_literals", "portray_search"),
    *("threads", "optimise_clauses", "store_bottom", "check_good", "skolemvars", "version"),
    *("gsamplesize", "max_abducibles", "max_features", "subsamplesize", "condition", "clauses"),
    *("classes", "dependent", "confidence", "mingain", "prune_tree", "lookahead", "typeoverlap"),
    *EXAMPLE_FILES,
)
"""These change what Aleph prints, how fast it is, or what its other commands do."""
_SEARCH_ONLY: dict[str, Term | None] = {
    **dict.fromkeys(("openlist", "searchtime", "prooftime"), "inf"),
    **dict.fromkeys(("explore", "check_useless", "check_redundant", "permute_bottom"), "false"),
    **dict.fromkeys(("nreduce_bottom", "splitvars", "subsample", "interactive"), "false"),
    **dict.fromkeys(("rls_type", "tries", "moves", "walk", "temperature", "best")),
    **dict.fromkeys(("scs_prob", "scs_percentile", "scs_sample", "clauselength_distribution")),
    "uniform_sample": "false",
    "resample": 1,
}
"""These change which clauses Aleph tries, unless they have this value. They get a note."""
_ONLY_VALUES: dict[str, tuple[Term, ...]] = {
    "abduce": ("false",),
    "gcws": ("false",),
    "updateback": ("true",),
    "prior": (),
    **dict.fromkeys(("refine", "refineop"), ("false", "auto")),
    "construct_bottom": ("saturation", "reduction"),
    "proof_strategy": ("restricted_sld",),
}
"""Any other value would change what is learned, and is refused."""


class AlephSettings(NamedTuple):
    search: SearchSettings
    values: dict[str, Term]
    """Every setting, by Aleph's name."""
    calls_cost: bool
    """Whether the score comes from running `cost/3`."""
    depth: int
    language: int | None
    newvars: int | None
    minposfrac: float


def aleph_settings(problem: AlephProblem, overrides: Mapping[str, Term]) -> AlephSettings:
    """The file's settings with some replaced."""
    known = list(dict.fromkeys([*_FIELDS, *_DEFAULTS]))
    for name in overrides:
        if name not in (*known, *_ONLY_VALUES):
            hint = did_you_mean(name, known, "the settings are")
            raise ReliftError(f"there is no setting {name}{hint}")
    given = {name: Setting(value) for name, value in _DEFAULTS.items()}
    for name, setting in [*problem.settings.items(), *_as_settings(overrides)]:
        if name == "search" and setting.value in _SHORTHANDS:
            search, evalfn = (Setting(v, setting.where) for v in _SHORTHANDS[setting.value])
            given |= {"search": search, "evalfn": evalfn}
        else:
            is_infinite = setting.value in (Struct("+", ("inf",)), np.inf)
            given[name] = setting._replace(value="inf") if is_infinite else setting
    fields = {}
    for name, setting in given.items():
        with located(setting.where):
            if name in _FIELDS:
                fields[_FIELDS[name]] = _field(problem, name, setting)
            elif name not in (*_DEFAULTS, *_HARMLESS):
                _check_unused(problem, name, setting, known)
    calls_cost = fields["score"] is None
    if calls_cost:
        fields["score"] = (0, 0, 0, 0), (0, 0, 0, 1)
    if fields["score"] == "mestimate" and "m" not in fields:
        fields["score"] = "auto_m"
    share, where = given["minposfrac"]
    if not (isinstance(share, int | float) and 0 <= share <= 1):
        raise ReliftError(f"set(minposfrac, {term_text(share)}): expected 0 to 1", where)
    return AlephSettings(
        SearchSettings(**fields),
        {name: setting.value for name, setting in given.items()},
        calls_cost,
        _limit("depth", given["depth"], 1) or MAX_DEPTH,
        _limit("language", given["language"], 1),
        _limit("newvars", given["newvars"], 0),
        share,
    )


def _as_settings(values: Mapping[str, Term]) -> list[tuple[str, Setting]]:
    return [(name, Setting(value)) for name, value in values.items()]


def _limit(name: str, setting: Setting, least: int) -> int | None:
    if isinstance(setting.value, int) and setting.value >= least:
        return setting.value
    if setting.value == "inf":
        return None
    cause = f"expected inf, or a whole number from {least}"
    raise ReliftError(f"set({name}, {term_text(setting.value)}): {cause}", setting.where)


def _check_unused(problem: AlephProblem, name: str, setting: Setting, known: list[str]) -> None:
    """Note or refuse a setting that Relift does not act on."""
    value, where = setting
    text = f"set({name}, {term_text(value)})"
    if name == "tree_type":
        problem.note(f"{text} is for a tree, which `relift tree` learns", where)
    elif name in _ONLY_VALUES:
        if value not in _ONLY_VALUES[name]:
            raise ReliftError(f"{text} is not supported, and would change what is learned")
    elif name not in _SEARCH_ONLY:
        problem.note(f"{text} is not a setting of Aleph's{did_you_mean(name, known)}", where)
    elif value != _SEARCH_ONLY[name]:
        problem.note(f"{text} is not supported, and has no effect", where)


def _field(problem: AlephProblem, name: str, setting: Setting) -> Any:
    """A setting's value in `SearchSettings`. The score is None if `cost/3` must be run."""
    value, where = setting
    text, converted = f"set({name}, {term_text(value)})", _converted(name, value)
    if (name, value) == ("evalfn", "user"):
        if not problem.defines(("cost", 3)):
            raise ReliftError(f"{text} needs cost/3, which is not defined")
        return _cost_formula(problem)
    if name in _CHOICES and converted is None:
        known = ", ".join(map(str, _CHOICES[name]))
        if name == "search" and value in _OTHER_ORDERS and where:
            problem.note(f"{text} is not supported ({known} are), so bf is used", where)
            return "breadth"
        hint = "; `relift tree` learns trees" if "tree_type" in problem.settings else ""
        raise ReliftError(f"{text} is not supported; {name} is one of {known}{hint}")
    try:
        SearchSettings(**{_FIELDS[name]: converted})
    except ValidationError as error:
        cause = error.errors()[0]["msg"].lower()
        cause = "a clause has 2 to 61 literals" if name == "clauselength" else cause
        raise ReliftError(f"{text}: {cause}") from None
    return converted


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
