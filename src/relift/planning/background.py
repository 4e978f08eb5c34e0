"""General predicates that any domain gives rise to, for TILDE to choose from.

| Predicate            | Meaning                                                                 |
| -------------------- | ----------------------------------------------------------------------- |
| `stillOpen_p(...)`   | `p(...)` is a goal that is not met.                                     |
| `chainOf_p(X, Y)`    | The transitive closure of `p`.                                          |
| `outOfPlace_p(X)`    | X has an open goal, or the goal wants `p(X, Y)` and Y is out of place.  |
| `outOfPlaceBy_p(Y)`  | The same for a `p` that is read from right to left.                     |
"""

from collections.abc import Iterator, Sequence

from relift.core.options.model import OptionSet
from relift.graphs import reachable
from relift.logic.goals import called
from relift.logic.modes import parse_key
from relift.logic.terms import (
    Clause,
    Key,
    Struct,
    Term,
    Var,
    arguments,
    declaration,
    directive,
    key_of,
    make,
    variables,
)
from relift.planning.movers import Mover
from relift.tasks.pddl.model import Domain, Literal
from relift.tasks.pddl.vocabulary import mode

_X, _Y, _Z = Var("X"), Var("Y"), Var("Z")


def derived_predicates(
    domain: Domain, goals: Sequence[Literal], movers: Sequence[Mover]
) -> tuple[Clause, ...]:
    """Their rules and modes, and the rules about the movers' maps."""
    clauses = [clause for mover in movers for clause in mover.background()]
    for goal in goals:
        head = still_open(goal)
        clauses.append(Clause(head, (goal.wanted, goal.opposite.goal)))
        clauses.append(_declare(head, domain.predicates[goal.predicate]))
    for name in domain.predicates:
        if can_chain(domain, name):
            chain, link = make(f"chainOf_{name}", _X, _Z), make(name, _Y, _Z)
            clauses.append(Clause(chain, (make(name, _X, _Z),)))
            clauses.append(Clause(chain, (make(f"chainOf_{name}", _X, _Y), link)))
            clauses.append(_declare(chain, domain.predicates[name]))
    for goal in goals:
        if goal.positive and can_chain(domain, goal.predicate):
            clauses += [c for side in (0, 1) for c in _out_of_place(domain, goal, goals, side)]
    return tuple(clauses)


def still_open(goal: Literal) -> Term:
    prefix = "stillOpen_" if goal.positive else "stillOpenNot_"
    return make(prefix + goal.predicate, *arguments(goal.atom))


def without_unused(option_set: OptionSet) -> OptionSet:
    """The options, with only the background clauses that they need."""
    bodies = [rule.body for option in option_set.options for rule in option.rules]
    bodies += [c.body for o in option_set.options for c in (*o.initiations, *o.terminations)]
    links = [definition(clause) for clause in option_set.background]
    direct = [key for body in bodies for goal in body for key in called(goal)]
    used = reachable(direct, lambda key: (k for own, others in links if own == key for k in others))
    kept = [c for c, (own, _) in zip(option_set.background, links, strict=True) if own in used]
    return OptionSet(option_set.options, tuple(kept))


def definition(clause: Clause) -> tuple[Key, list[Key]]:
    """The predicate that a background clause defines, and those that it uses."""
    match directive(clause):
        case Struct("distances", (own, steps)):
            return parse_key(own), [parse_key(steps)]
        case Struct("table", (head,)):
            return key_of(head), []
    return key_of(clause.head), [key for goal in clause.body for key in called(goal)]


def can_chain(domain: Domain, predicate: str) -> bool:
    """Whether one object could stand in either place of a binary predicate."""
    types = domain.predicates[predicate]
    return len(types) == 2 and domain.may_be_both(*types)


def _out_of_place(
    domain: Domain, link: Literal, goals: Sequence[Literal], side: int
) -> Iterator[Clause]:
    name, args = ("outOfPlace_", "outOfPlaceBy_")[side] + link.predicate, variables(link.atom)
    for goal in goals:
        own = variables(goal.atom)
        if goal == link or len(own) == 1:
            head = make(name, own[side] if goal == link else own[0])
            yield Clause(head, (goal.wanted, goal.opposite.goal))
    yield Clause(make(name, args[side]), (link.wanted, make(name, args[1 - side])))
    types = domain.predicates[link.predicate]
    yield from (_declare(make(name, _X), [type_name]) for type_name in dict.fromkeys(types))


def _declare(head: Term, types: Sequence[str]) -> Clause:
    return declaration("mode", mode(key_of(head)[0], types))
