"""Reading PDDL domain and problem files: STRIPS and ADL, with action costs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice, product
from pathlib import Path

from relift.files import read_text
from relift.graphs import reachable
from relift.logic.reader import collection_paused
from relift.logic.terms import Term, arguments, conjunction, conjuncts, key_of, operands, variables
from relift.tasks.pddl.formulas import (
    EITHER,
    FormulaScope,
    function_term,
    predicate_name,
    read_number,
    typed_list,
)
from relift.tasks.pddl.limits import (
    MAX_ACTIONS,
    MAX_GOALS,
    MAX_OBJECTS,
    MAX_SUPERTYPES,
    MAX_TYPES,
    over,
)
from relift.tasks.pddl.model import (
    ANY_TYPE,
    TOTAL_COST,
    Domain,
    Problem,
    Schema,
    as_literal,
    has_value,
    in_order,
    pddl_text,
)
from relift.tasks.pddl.syntax import SExpression, read_definition

_DOMAIN_SECTIONS = (":requirements", ":types", ":constants", ":predicates", ":functions", ":action")
_PROBLEM_SECTIONS = (":domain", ":requirements", ":objects", ":init", ":goal", ":metric", ":length")
_ACTION_PARTS = (":parameters", ":precondition", ":effect")
_KEYWORDS = {"and", "or", "not", "imply", "exists", "forall", "when"}


def load_domain(path: Path | str) -> Domain:
    return parse_domain(read_text(path), str(path))


def load_problem(path: Path | str, domain: Domain) -> Problem:
    return parse_problem(read_text(path), domain, str(path))


@collection_paused()
def parse_domain(text: str, file: str = "<domain>") -> Domain:
    name, definition = read_definition(text, file, "domain")
    sections = _sections(definition, _DOMAIN_SECTIONS)
    scope = FormulaScope({ANY_TYPE: set()}, {}, {}, {})
    for node in sections[":types"]:
        for narrow, wide, _ in typed_list(node, 1):
            for member in wide.split(EITHER):
                scope.parents.setdefault(member, {ANY_TYPE})
                scope.parents.setdefault(narrow, {ANY_TYPE}).add(member)
            if len(scope.parents) > MAX_TYPES + 1:
                raise node.error(over("types", MAX_TYPES))
    if len(sections[":action"]) > MAX_ACTIONS:
        raise sections[":action"][MAX_ACTIONS].error(over("actions", MAX_ACTIONS))
    constants = _objects(scope, sections[":constants"])
    predicates = [node for section in sections[":predicates"] for node in section.children()]
    functions = [item for section in sections[":functions"] for item in _functions(section)]
    scope = replace(
        scope,
        predicates={predicate_name(n): types for n, types in _signatures(scope, predicates)},
        functions=dict(_signatures(scope, functions)),
        terms={constant: constant for constant in constants},
    )
    schemas: dict[str, Schema] = {}
    for node in sections[":action"]:
        if node.name(1) in schemas:
            raise node.error(f"the action {node.name(1)} is declared twice")
        schemas[node.name(1)] = _schema(scope, node)
    if not schemas:
        raise definition.error("this domain has no action")
    supertypes = _supertypes(scope.parents, [*sections[":types"], definition][0])
    schemas = dict(sorted(schemas.items()))
    return Domain(name, supertypes, constants, scope.predicates, scope.functions, schemas)


@collection_paused()
def parse_problem(text: str, domain: Domain, file: str = "<problem>") -> Problem:
    name, definition = read_definition(text, file, "problem")
    sections = _sections(definition, _PROBLEM_SECTIONS)
    parents = {narrow: set(wide) for narrow, wide in domain.supertypes.items()}
    scope = FormulaScope(parents, domain.predicates, domain.functions, {})
    declared = dict(domain.constants)
    for item, types in _objects(scope, sections[":objects"]).items():
        declared[item] = (*declared.get(item, ()), *types)
    scope = replace(scope, terms={item: item for item in declared})
    objects = _members(declared, _supertypes(parents, definition))
    facts, values = _initial(scope, sections[":init"], objects)
    if len(sections[":goal"]) != 1:
        raise definition.error("a problem needs exactly one (:goal ...)")
    for metric in sections[":metric"]:
        metric.expect(2)
        measure = function_term(metric, 2).items
        if metric.word(1) != "minimize" or measure not in ([TOTAL_COST], ["total-time"]):
            raise metric.error(f"the only supported metric is minimize ({TOTAL_COST})")

    ordered = sorted(facts, key=pddl_text)
    static = tuple(fact for fact in ordered if key_of(fact)[0] not in domain.fluents)
    static += in_order(has_value(term) for term in values if term != TOTAL_COST)
    start = tuple(fact for fact in ordered if key_of(fact)[0] in domain.fluents)
    (goal := sections[":goal"][0]).expect(1)
    parts = list(islice(_goal_parts(scope, goal.child(1), objects), MAX_GOALS + 1))
    if len(parts) > MAX_GOALS:
        raise goal.error(over("goals", MAX_GOALS))
    objects = _members(declared, _supertypes(parents, goal))
    goals = in_order(
        part for goal in parts if goal != "true" for part in _simplified(goal, domain, facts)
    )
    plain = {goal: domain.fluent_literal(goal) for goal in goals if not variables(goal)}
    literals = tuple(literal for literal in plain.values() if literal)
    others = tuple(goal for goal in goals if not plain.get(goal))
    return Problem(name, objects, static, start, values, literals, others, where=goal.where())


def _sections(definition: SExpression, known: tuple[str, ...]) -> dict[str, list[SExpression]]:
    sections: dict[str, list[SExpression]] = {name: [] for name in known}
    for node in definition.children(2):
        if node.head not in known:
            raise node.unknown(f"expected one of {', '.join(known)}, but found ({node.head} ...)")
        sections[node.head].append(node)
    return sections


def _objects(scope: FormulaScope, sections: list[SExpression]) -> dict[str, tuple[str, ...]]:
    """The types that each object is declared with."""
    objects: dict[str, tuple[str, ...]] = {}
    names = 0
    for node in sections:
        if (names := names + len(node) - 1 - 2 * node.items.count("-")) > MAX_OBJECTS:
            raise node.error(over("objects", MAX_OBJECTS))
    pairs = (pair for node in sections for pair in scope.typed(node, 1))
    for name, type_name in sorted(set(pairs)):
        objects[name] = (*objects.get(name, ()), *type_name.split(EITHER))
    return objects


def _supertypes(parents: dict[str, set[str]], place: SExpression) -> dict[str, tuple[str, ...]]:
    supertypes = {}
    for name in sorted(parents):
        supertypes[name] = tuple(sorted(reachable([name], parents.__getitem__)))
        if len(supertypes[name]) > MAX_SUPERTYPES + 1:
            raise place.error(over(f"types above {name}", MAX_SUPERTYPES))
    return supertypes


def _members(
    declared: dict[str, tuple[str, ...]], supertypes: dict[str, tuple[str, ...]]
) -> dict[str, tuple[str, ...]]:
    members: dict[str, list[str]] = {name: [] for name in supertypes}
    for name, types in sorted(declared.items()):
        for wide in {wide for narrow in types for wide in supertypes[narrow]}:
            members[wide].append(name)
    return {name: tuple(objects) for name, objects in members.items()}


def _functions(section: SExpression) -> Iterator[SExpression]:
    for position, item in enumerate(section.items[1:], 1):
        if isinstance(item, SExpression):
            yield item
        elif item not in ("-", "number", "-number"):
            raise section.error(f"functions whose value is a {item} are not supported", position)


def _signatures(scope: FormulaScope, nodes: list[SExpression]) -> list[tuple[str, tuple[str, ...]]]:
    found: dict[str, tuple[str, ...]] = {}
    for node in nodes:
        name, types = node.name(0), tuple(kind for _, kind in scope.typed(node, 1, "?"))
        if name in _KEYWORDS:
            raise node.error(f"{name} is a word of PDDL, so it cannot be declared")
        if found.setdefault(name, types) != types:
            raise node.error(f"{name} is declared twice, with different arguments")
    return sorted(found.items())


def _schema(scope: FormulaScope, node: SExpression) -> Schema:
    empty = SExpression(node.file, node.line, [])
    parts = dict.fromkeys(_ACTION_PARTS, empty)
    for position in range(2, len(node), 2):
        if parts.get(word := node.word(position)) is not empty:
            wanted = f"each of {', '.join(_ACTION_PARTS)} at most once"
            raise node.error(f"an action has {wanted}, but this is {word}", position)
        parts[word] = node.child(position + 1)
        parts[word].limit_size()
    inner, types = replace(scope, serials=count()).with_variables(parts[":parameters"])
    inner = replace(inner, quantified=0)
    costs: list[Term] = []
    effects = tuple(sorted(set(inner.effects(parts[":effect"], (), costs)), key=str))
    precondition = inner.condition(parts[":precondition"])
    signature = node.name(1), tuple(types), tuple(types.values())
    schema = Schema(*signature, precondition, effects, tuple(costs), node.where())
    return replace(schema, precondition=precondition + schema.cost_conditions)


def _initial(
    scope: FormulaScope, sections: list[SExpression], objects: dict[str, tuple[str, ...]]
) -> tuple[set[Term], dict[Term, float]]:
    facts: set[Term] = set()
    values: dict[Term, float] = {}
    denied: list[tuple[Term, SExpression]] = []
    members = {name: set(items) for name, items in objects.items()}
    for node in (child for section in sections for child in section.children()):
        if (head := node.head) == "=":
            node.expect(2)
            if node.items[1] == node.items[2] and node.items[1] in scope.terms:
                continue
            written, value = function_term(node, 1), read_number(node, 2)
            term = TOTAL_COST if written.items == [TOTAL_COST] else scope.function(written)
            if values.setdefault(term, value) != value:
                raise node.error(f"{pddl_text(term)} already has the value {values[term]:g}")
        elif head == "not":
            denied += [(atom, node) for goal in scope.condition(node) for atom in arguments(goal)]
        elif head == "at" and len(node) == 3 and isinstance(node.items[2], SExpression):
            raise node.error("timed initial literals (at) are not supported")
        else:
            facts.add(fact := scope.atom(node))
            types = scope.predicates[key_of(fact)[0]]
            for item, wanted in zip(arguments(fact), types, strict=True):
                if item not in members[wanted]:
                    raise node.error(f"{head} takes a {wanted}, but {item} is not one")
    for atom, node in denied:
        if atom in facts and node.child(1).head != "=":
            raise node.error(f"{pddl_text(atom)} is said to be both true and false")
    return facts, values


def _goal_parts(
    scope: FormulaScope, node: SExpression, objects: dict[str, tuple[str, ...]]
) -> Iterator[Term]:
    """A goal's conjuncts, with each `forall` at its top written out for every object.

    One that asks for nothing is `true`, so that all the work counts towards the limit of goals.
    """
    if node.head == "and" and len(node) > 1:
        for child in node.children():
            yield from _goal_parts(scope, child, objects)
        return
    node.limit_size()
    if node.head != "forall":
        goals = scope.condition(node)
        yield from [conjunction(goals)] if variables(*goals) or not goals else goals
        return
    node.expect(2)
    pairs = scope.typed(node.child(1), prefix="?")
    ranges = [objects.get(kind) or _of_either(kind, objects) for _, kind in pairs]
    if not all(ranges):
        yield "true"
    for chosen in product(*ranges):
        values = {name: item for (name, _), item in zip(pairs, chosen, strict=True)}
        yield from _goal_parts(scope.within(values), node.child(2), objects)


def _of_either(type_name: str, objects: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(sorted({item for member in type_name.split(EITHER) for item in objects[member]}))


def _simplified(goal: Term, domain: Domain, facts: set[Term]) -> tuple[Term, ...]:
    """A goal without the alternatives that static facts decide, if that leaves one or none."""
    undecided = []
    for option in operands(goal, ";"):
        literal = as_literal(option)
        if not literal or literal.predicate in domain.fluents:
            undecided.append(option)
        elif (literal.atom in facts) == literal.positive:
            return ()
    return conjuncts(undecided[0]) if len(undecided) == 1 and not variables(goal) else (goal,)
