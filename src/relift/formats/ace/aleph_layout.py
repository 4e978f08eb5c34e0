"""A tree-learning problem from Aleph's files."""

from collections.abc import Mapping
from itertools import permutations

from relift.errors import ReliftError
from relift.formats.ace.problem import Labelled, TreeProblem
from relift.formats.ace.settings import tilde_settings
from relift.formats.aleph.reading import (
    CONSTRAINT,
    EXAMPLE_FILES,
    AlephProblem,
    Setting,
    read_problem,
)
from relift.formats.procedures import Procedure
from relift.induction.trees.language import Pattern, Slot
from relift.induction.trees.tilde import TildeSettings
from relift.logic.modes import CONSTANT, INPUT
from relift.logic.names import fresh_variables
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.terms import Clause, Term, arguments, key_of, key_text

_TREE_TYPES = {"classification": False, "class_probability": False, "regression": True}
"""For each of Aleph's values of `tree_type`, whether the tree is a regression tree."""


def read_aleph_layout(stem: str, overrides: Mapping[str, Term]) -> TreeProblem:
    problem = read_problem(stem)
    examples = _examples(problem)
    patterns, procedures = [], []
    for call in problem.procedures(key_of(examples.atom)):
        places = zip(call.parameters, call.mode.places, strict=True)
        slots = tuple(Slot(name, place.role, place.type) for name, place in places)
        if key_of(call.goal) == key_of(examples.atom):
            problem.note(f"a tree is not recursive, so {call} is left out", call.where)
        elif _is_ordering(call, problem.interpreter):
            patterns.append(Pattern((), slots[:1], slots[0].variable))
        else:
            if (key := key_of(call.goal)) in problem.lazy:
                problem.note(f"lazy_evaluate({key_text(key)}) has no effect", problem.lazy[key])
            patterns.append(Pattern((call.goal,), slots, where=call.where))
            procedures.append(call)
    for key in filter(problem.defines, [CONSTRAINT, ("prune", 1), ("refine", 2)]):
        problem.note(f"{key_text(key)} does not apply to a tree", problem.where)
    if problem.settings:
        names = ", ".join(problem.settings)
        problem.note(f"Aleph's settings ({names}) do not apply to a tree", problem.where)
    settings = tilde_settings(TildeSettings(max_variables=3), {}, overrides, problem)
    return TreeProblem(problem, examples, list(dict.fromkeys(patterns)), procedures, settings)


def _examples(problem: AlephProblem) -> Labelled:
    """The target is the argument that `dependent` names, or else whether an example is true."""
    atoms, labels = problem.examples()
    for name in EXAMPLE_FILES[:2]:
        problem.settings.pop(name, None)
    if not labels.any():
        raise ReliftError("there is no positive example to learn from", problem.where)
    predicted = problem.head(atoms[0])
    for other in {str(h): h for h in problem.heads if key_of(h.goal) == key_of(atoms[0])}.values():
        if str(other) != str(predicted):
            problem.note(f"a tree has one modeh, so {other} is not used", other.where)
    if "dependent" not in problem.settings:
        types = [place.type for place in predicted.mode.places]
        head = dict(zip(fresh_variables(len(types)), types, strict=True))
        rows = [predicted.places_of(atom) for atom in atoms]
        targets: list[Term] = ["true" if label else "false" for label in labels]
        return Labelled(predicted.filled(list(head)), head, rows, targets)
    number, where = problem.settings.pop("dependent")
    numbered: dict[Term, Term] = dict(enumerate(arguments(predicted.goal), 1))
    if numbered.get(number) not in predicted.parameters:
        raise ReliftError(f"dependent must be the number of a place of {predicted}", where)
    problem.settings.pop("classes", None)
    kind, where = problem.settings.pop("tree_type", Setting("classification"))
    if kind not in _TREE_TYPES:
        raise ReliftError(f"tree_type is one of {', '.join(_TREE_TYPES)}", where)
    if not labels.all():
        problem.note("with a dependent argument, negative examples are not used", problem.where)
    positives = [Clause(atom, (), problem.where) for atom in atoms[: labels.sum()]]
    answer = predicted.parameters.index(numbered[number])
    return Labelled.by_argument(predicted, answer, positives, _TREE_TYPES[kind])


def _is_ordering(call: Procedure, interpreter: Interpreter) -> bool:
    """Whether a mode such as `gteq(+x, #x)` is `<` or `>`, so that a threshold search serves."""
    if [place.role for place in call.mode.places] != [INPUT, CONSTANT]:
        return False
    pairs = list(permutations((-1e6, -0.25, 0.5, 7.75, 1e6), 2))
    try:
        holds = [bool(interpreter.answers(call.filled(pair), "true", 1)) for pair in pairs]
    except ReliftError:
        return False
    return holds in ([a < b for a, b in pairs], [a > b for a, b in pairs])
