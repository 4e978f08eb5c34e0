"""A domain's predicates, types, modes and actions, declared as a user would declare them."""

from collections.abc import Iterator, Sequence

from relift.logic.terms import Clause, Struct, Term, declaration, key_of, make
from relift.logic.vocabulary import Vocabulary
from relift.tasks.pddl.model import IS_A, Domain, Literal, has_value


def domain_vocabulary(domain: Domain) -> Vocabulary:
    clauses = list(_declarations(domain))
    for schema in domain.schemas.values():
        legal = Struct("legal", (schema.action,))
        clauses.append(Clause(legal, (*schema.precondition, *schema.typing), schema.where))
    return Vocabulary.declare(clauses)


def mode(name: str, types: Sequence[str], role: str = "-") -> Term:
    return make(name, *(make(role, type_name) for type_name in types))


def _declarations(domain: Domain) -> Iterator[Clause]:
    yield declaration("static", make("/", IS_A, 2))
    for name, types in domain.functions.items():
        yield declaration("static", make("/", has_value(name), len(types)))
    for narrow, types in domain.supertypes.items():
        yield from (declaration("subtype", narrow, wide) for wide in types if wide != narrow)
    for name, types in domain.predicates.items():
        changes = name in domain.fluents
        yield declaration("dynamic" if changes else "static", make("/", name, len(types)))
        yield declaration("mode", mode(name, types))
        if changes:
            wanted, unwanted = (key_of(Literal(name, sign).wanted)[0] for sign in (True, False))
            for goal in (wanted, unwanted):
                yield declaration("dynamic", make("/", goal, len(types)))
            yield declaration("mode", mode(wanted, types))
    for schema in domain.schemas.values():
        yield declaration("action", mode(schema.name, schema.types, "+"))
