"""Converts the settings in ACE's `.s` file to `TildeSettings`."""

from collections.abc import Mapping

from pydantic import ValidationError

from relift.errors import ReliftError, did_you_mean
from relift.formats.aleph.reading import AlephProblem, Setting
from relift.induction.trees.tilde import TildeSettings
from relift.logic.terms import Term
from relift.logic.writer import term_text

_FIELDS = {
    "heuristic": "heuristic",
    "minimal_cases": "min_leaf",
    "tilde_maxdepth": "max_depth",
    "accuracy": "accuracy",
    "ftest": "significance",
    "pruning": "prune",
    "confidence_level": "confidence",
    "exhaustive_lookahead": "lookahead",
    "max_variables": "max_variables",
}
_WORDS: dict[str, dict[Term, object]] = {
    "heuristic": {"gain": "gain", "gainratio": "gain_ratio"},
    "pruning": {"c45": True, "none": False},
    "tilde_maxdepth": {"inf": 10**6},
}
_NO_EFFECT = (
    *("load", "talking", "use_packs", "resume", "output_options", "report_timings", "minfreq"),
    *("write_predictions", "query_batch_size", "load_package", "execute", "tilde_rst_optimization"),
)
"""These change what ACE prints or how fast it is, or belong to its other learners."""
_FIXED_VALUES: dict[str, Term] = {
    "sampling_strategy": "none",
    "discretization": "none",
    "stopping_criterion": "mincases",
    "random_test_set": 0,
    "random_validation_set": 0,
}
"""Settings that are supported with this one value only."""


def tilde_settings(
    defaults: TildeSettings,
    written: Mapping[str, Setting],
    overrides: Mapping[str, Term],
    problem: AlephProblem,
) -> TildeSettings:
    """A file's settings, with some replaced. Any of the file's that is not supported is noted."""
    for name in overrides:
        if name not in _FIELDS:
            hint = did_you_mean(name, _FIELDS, "the settings are")
            raise ReliftError(f"a tree has no setting {name}{hint}")
    chosen = defaults
    given = {**written, **{name: Setting(value) for name, value in overrides.items()}}
    for name, (value, where) in given.items():
        text = f"{name}({term_text(value)})"
        if name in _FIELDS:
            try:
                update = {_FIELDS[name]: _WORDS.get(name, {}).get(value, value)}
                chosen = TildeSettings.model_validate(chosen.model_dump() | update)
            except ValidationError as error:
                cause = error.errors()[0]["msg"].lower()
                if name in ("heuristic", "pruning"):
                    cause = f"the choices are {' and '.join(map(str, _WORDS[name]))}"
                raise ReliftError(f"cannot use {text}: {cause}", where) from None
        elif name not in _NO_EFFECT and _FIXED_VALUES.get(name) != value:
            problem.note(f"{text} is not supported, and has no effect here", where)
    return chosen
