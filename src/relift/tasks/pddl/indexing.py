"""The lists of ground atoms and actions that give meaning to a PDDL environment's indices."""

import logging
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import product
from math import prod

from relift.logic.terms import Term, Var, arguments, key_of, make
from relift.logic.vocabulary import Vocabulary
from relift.tasks.pddl.grounding import Grounder, Grounding
from relift.tasks.pddl.model import IS_A, Domain, Literal, Problem, Schema, has_value, in_order
from relift.tasks.pddl.simulator import first_states

MAX_LISTED = 100_000
"""The longest list of all the atoms, or of all the actions, that the objects' types allow."""

Ranges = Mapping[str, Sequence[Collection[Term]]]
"""For each predicate or schema, the objects that can stand in each of its places."""

_log = logging.getLogger("relift")


def ground_lists(domain: Domain, problems: Sequence[Problem], vocabulary: Vocabulary) -> Grounding:
    """Every atom, `goal_` atom and action that the types allow, sorted by name.

    These depend only on the domain and the objects. If the actions are too many, static facts about
    one object, such as `truck(t1)`, count as types too. A list that is still too long has instead
    what these problems can reach, and the static facts that tell them apart.
    """
    objects = {t: {item for p in problems for item in p.objects[t]} for t in domain.supertypes}
    schemas = {name: [objects[t] for t in schema.types] for name, schema in domain.schemas.items()}
    actions, atoms = _instances(schemas), _instances(_atom_ranges(domain, objects))
    if atoms is not None:
        atoms += in_order(fact for problem in problems for fact in problem.typing)
    if actions is None or atoms is None:
        actions = actions or _instances(_narrowed(schemas, domain, problems))
        source = "all facts" if None in (actions, atoms) else "the static facts about one object"
        _log.warning(
            f"The objects allow over {MAX_LISTED:,} ground actions or atoms, so the environment"
            f" lists fewer, and its indices depend on {source}. Where those differ, an index"
            " may mean something else."
        )
    if actions is None or atoms is None:
        reachable = _reachable(domain, problems, vocabulary)
        actions, atoms = actions or reachable.actions, atoms or reachable.atoms
    unlisted = {aim.wanted for problem in problems for aim in problem.aims}.difference(atoms)
    return Grounding(atoms + in_order(unlisted), actions)


def _instances(ranges: Ranges) -> tuple[Term, ...] | None:
    """None if there are too many."""
    if sum(prod(map(len, places)) for places in ranges.values()) > MAX_LISTED:
        return None
    return in_order(make(name, *args) for name in ranges for args in product(*ranges[name]))


def _narrowed(schemas: Ranges, domain: Domain, problems: Sequence[Problem]) -> Ranges:
    """Each parameter with only the objects that pass static preconditions such as `truck(X)`."""
    static = {fact for problem in problems for fact in problem.static}
    unary = {(name, 1) for name in domain.predicates if name not in domain.fluents}

    def passing(schema: Schema, parameter: Var, items: Collection[Term]) -> list[Term]:
        tests = [key_of(goal) for goal in schema.precondition if arguments(goal) == (parameter,)]
        kinds = [name for name, _ in unary.intersection(tests)]
        return [item for item in items if all(make(kind, item) in static for kind in kinds)]

    return {
        name: list(map(partial(passing, schema), schema.parameters, schemas[name]))
        for name, schema in domain.schemas.items()
    }


def _atom_ranges(domain: Domain, objects: Mapping[str, set[str]]) -> Ranges:
    """A place has the objects of its type, and any others that an effect can put there."""
    ranges: dict[str, list[set[Term]]] = {
        name: [set(objects[t]) for t in types] for name, types in domain.predicates.items()
    }
    for schema in domain.schemas.values():
        for literal, condition in schema.effects:
            typing = [arguments(g) for g in (*schema.typing, *condition) if key_of(g)[0] == IS_A]
            values = {variable: objects[str(type_name)] for variable, type_name in typing}
            for place, arg in zip(ranges[literal.predicate], arguments(literal.atom), strict=True):
                place.update(values[arg] if isinstance(arg, Var) else [arg])
    goals = (Literal(name, positive) for name in domain.fluents for positive in (True, False))
    return ranges | {key_of(goal.wanted)[0]: ranges[goal.predicate] for goal in goals}


def _reachable(domain: Domain, problems: Sequence[Problem], vocabulary: Vocabulary) -> Grounding:
    grounder = Grounder(domain, vocabulary)
    found = [grounder.ground(first_states([problem])) for problem in problems]
    statics = [{*p.static, *p.typing}.difference(map(has_value, p.values)) for p in problems]
    differing = set.union(*statics) - set.intersection(*statics)
    atoms = in_order(atom for one in found for atom in one.atoms) + in_order(differing)
    return Grounding(atoms, in_order(action for one in found for action in one.actions))
