"""A tree-learning problem, from ACE's `.s`, `.kb` and `.bg` files or from Aleph's."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from relift.errors import Location, ReliftError, located
from relift.formats.ace.aleph_layout import read_aleph_layout
from relift.formats.ace.models import CLASS, MODEL_TYPE, Models, starts_model
from relift.formats.ace.problem import TARGET, Labelled, TreeProblem
from relift.formats.ace.rmodes import UNTYPED, Bias, merged, procedures_of
from relift.formats.ace.settings import tilde_settings
from relift.formats.aleph.reading import AlephProblem, Consulter, Setting
from relift.formats.procedures import Procedure
from relift.induction.trees.candidates import Group
from relift.induction.trees.language import FRESH, Pattern, within_limit
from relift.induction.trees.tilde import TildeSettings
from relift.logic.modes import CONSTANT, OUTPUT
from relift.logic.names import fresh_variables
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.reader import collection_paused
from relift.logic.terms import (
    Clause,
    Term,
    Var,
    arguments,
    conjunction,
    conjuncts,
    key_of,
    key_text,
    make,
    matched,
    split_list,
    substitute,
    variables,
)

_ACE, _ALEPH = (".s", ".kb", ".bg"), (".b", ".f", ".n", ".pl")
_BIAS = {
    *(("predict", 1), ("rmode", 1), ("warmode", 1), ("type", 1), ("lookahead", 2), ("root", 1)),
    *(("typed_language", 1), ("max_lookahead", 1), ("tilde_mode", 1), ("classes", 1)),
}
_DEFAULTS = TildeSettings(heuristic="gain_ratio", lookahead=0, max_variables=8)

Declared = dict[str, list[Clause]]
"""The clauses of the `.s` file for each name of the language bias."""


@collection_paused()
def read_tree_problem(stem: Path | str, overrides: Mapping[str, Term]) -> TreeProblem:
    """Any of the files may stand for the stem. A bare stem means ACE's files if it has them."""
    name, suffix = str(stem), Path(stem).suffix
    if suffix in _ACE or (suffix not in _ALEPH and os.path.lexists(f"{name}.s")):
        return _read_ace(name.removesuffix(suffix) if suffix in _ACE else name, overrides)
    if suffix not in _ALEPH and not os.path.lexists(f"{name}.b"):
        raise ReliftError(f"found neither ACE's {name}.s nor Aleph's {name}.b")
    return read_aleph_layout(name, overrides)


def _read_ace(stem: str, overrides: Mapping[str, Term]) -> TreeProblem:
    problem = AlephProblem(Location(f"{stem}.s"))
    reader = Consulter(problem)
    reader.consult(Path(f"{stem}.s"), 0)
    declared, written = _take_settings(problem)
    for path in [*filter(Path.exists, [Path(f"{stem}.bg")]), Path(f"{stem}.kb")]:
        reader.consult(path, 0)
    with problem.at_work():
        if in_models := any(map(starts_model, problem.clauses)):
            declared = _in_key_format(declared, problem)
        examples, bias = _examples(declared, problem), _bias(declared)
        if bias.types is None and not declared["warmode"]:
            head = {v: kind if kind == MODEL_TYPE else UNTYPED for v, kind in examples.head.items()}
            examples = examples._replace(head=head)
        patterns = _patterns(declared, bias, problem)
        roots = [_root(clause, bias, examples, problem) for clause in declared["root"][-1:]]
        procedures = merged(call for p in (*roots, *patterns) for call in procedures_of(p))
    settings = tilde_settings(_DEFAULTS, written, overrides, problem)
    root = tuple(_group(pattern) for pattern in roots if pattern.literals)
    return TreeProblem(problem, examples, patterns, procedures, settings, root, in_models)


def _take_settings(problem: AlephProblem) -> tuple[Declared, dict[str, Setting]]:
    """Take the clauses of the `.s` file out of a problem: its language bias, and its settings."""
    declared: Declared = {name: [] for name, _ in _BIAS}
    written: dict[str, Setting] = {}
    for clause in problem.clauses:
        with located(clause.where):
            key, args = key_of(clause.head), arguments(clause.head)
        if key in _BIAS and not clause.body:
            declared[key[0]].append(clause)
        elif key[1] == 1 and not clause.body:
            written[key[0]] = Setting(args[0], clause.where)
        else:
            problem.note(f"{key_text(key)} is not supported, and has no effect here", clause.where)
    problem.clauses.clear()
    return declared, written


def _in_key_format(declared: Declared, problem: AlephProblem) -> Declared:
    """Give the problem's clauses a key, and give the declarations that go with them."""
    listed = [] if declared["predict"] else declared["classes"][-1:]
    classes = [name for clause in listed for name in split_list(_argument(clause))[0]]
    models = Models(problem.clauses, classes)
    problem.clauses = models.clauses
    implied = [c._replace(head=make("predict", make(CLASS, make("-", CLASS)))) for c in listed]
    declared = declared | {"predict": declared["predict"] or implied}
    return {name: list(map(models.declaration, clauses)) for name, clauses in declared.items()}


def _examples(declared: Declared, problem: AlephProblem) -> Labelled:
    """The facts or answers of the predicted predicate. The other clauses become the background."""
    if len(declared["predict"]) != 1:
        raise ReliftError("expected one predict(name(+key, -target)), or for models classes([...])")
    (declaration,) = declared["predict"]
    predicted = Procedure.parse(_argument(declaration), where=declaration.where)
    if len(predicted.columns(OUTPUT)) != 1 or predicted.columns(CONSTANT):
        raise ReliftError("predict takes keys marked + and one target marked -", declaration.where)
    key = key_of(predicted.goal)
    problem.interpreter = Interpreter(problem.clauses, [*problem.dynamic, key])
    examples = problem.interpreter.predicates[key].clauses
    if any(clause.body for clause in examples):
        answers = dict.fromkeys(problem.interpreter.answers(predicted.goal, predicted.goal))
        examples = [Clause(atom, (), examples[0].where) for atom in answers]
    if not examples:
        raise ReliftError(f"there is no example of {key_text(key)}", declaration.where)
    del problem.interpreter.predicates[key]
    regression = _last(declared["tilde_mode"], "classify", ("classify", "regression")) != "classify"
    return Labelled.by_argument(predicted, predicted.columns(OUTPUT)[0], examples, regression)


def _bias(declared: Declared) -> Bias:
    typed = _last(declared["typed_language"], "no", ("yes", "no")) == "yes"
    lookaheads = [(args[0], args[1]) for args in (arguments(c.head) for c in declared["lookahead"])]
    depth = int(str(_last(declared["max_lookahead"], 1, range(6))))
    return Bias(list(map(_argument, declared["type"])) if typed else None, lookaheads, depth)


def _patterns(declared: Declared, bias: Bias, problem: AlephProblem) -> list[Pattern]:
    def usable(clause: Clause) -> Iterator[Pattern]:
        note = partial(problem.note, where=clause.where)
        with located(clause.where):
            for pattern in bias.patterns(_argument(clause), note):
                keys = [key_of(call.goal) for call in procedures_of(pattern)]
                if unknown := [key for key in keys if not problem.interpreter.knows(key)]:
                    note(f"{key_text(unknown[0])} is not in the background, so it is left out")
                else:
                    yield pattern._replace(where=clause.where)

    rmodes = declared["rmode"] + declared["warmode"]
    if patterns := within_limit(pattern for clause in rmodes for pattern in usable(clause)):
        return patterns
    raise ReliftError("no rmode gives the tree a test to use")


def _root(clause: Clause, bias: Bias, examples: Labelled, problem: AlephProblem) -> Pattern:
    """The goals that follow the example in `root((example(Key, Target), Goals))`."""
    first, *goals = conjuncts(_argument(clause)) or ("true",)
    with located(clause.where):
        known = matched(first, examples.atom)
        if known is None or any(known.get(variable) == TARGET for variable in variables(*goals)):
            raise ReliftError("root takes the predicted atom, and then goals without its target")
        new = [variable for variable in variables(*goals) if variable not in known]
        names: dict[Var, Term] = {variable: make("+", own) for variable, own in known.items()}
        names.update(zip(new, fresh_variables(len(new), examples.head), strict=True))
        note = partial(problem.note, where=clause.where)
        rmode = substitute(conjunction(goals), names)
        for pattern in replace(bias, max_lookahead=0).patterns(rmode, note):
            return pattern
        raise ReliftError("the types of these goals do not agree")


def _group(root: Pattern) -> Group:
    new = [slot for slot in root.slots if slot.role == FRESH]
    return Group(root.literals, tuple(s.variable for s in new), tuple(s.type for s in new))


def _argument(declaration: Clause) -> Term:
    return arguments(declaration.head)[0]


def _last(clauses: list[Clause], default: Term, allowed: Sequence[Term]) -> Term:
    value = _argument(clauses[-1]) if clauses else default
    if value not in allowed:
        cause = f"{key_of(clauses[-1].head)[0]} is one of {', '.join(map(str, allowed))}"
        raise ReliftError(cause, clauses[-1].where)
    return value
