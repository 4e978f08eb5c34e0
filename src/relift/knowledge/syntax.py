"""The parts that knowledge files have in common: numbers, actions and `Weight : Head :- Body`."""

import logging
from collections.abc import Collection, Sequence

from relift.errors import ReliftError
from relift.logic.terms import Clause, Struct, Term, Var, arguments, key_of, variables
from relift.logic.typos import singletons
from relift.logic.writer import clause_text, term_text

MAX_MAGNITUDE = 1e100


def weighted_text(weight: float, head: Term, body: tuple[Term, ...]) -> str:
    return clause_text(Clause(Struct(":", (weight, head)), body))


def read_number(term: Term, role: str) -> float:
    if isinstance(term, Struct) and key_of(term) == ("+", 1):
        term = term.args[0]
    if not isinstance(term, int | float):
        raise ReliftError(f"{role} must be a number, but this is {term_text(term)}")
    if abs(term) > MAX_MAGNITUDE:
        raise ReliftError(f"{role} is beyond the limit of {MAX_MAGNITUDE:g}")
    return float(term)


def read_action(term: Term) -> Term:
    """An action whose arguments are variables and constants."""
    key_of(term)
    if any(isinstance(arg, Struct) and variables(arg) for arg in arguments(term)):
        raise ReliftError(f"each argument of {term_text(term)} must be a variable or a constant")
    return term


def rule_for(action: Term, clause: Clause) -> Clause:
    """The clause with an action as its head. Its body need not mention the action's variables."""
    rule = clause._replace(head=read_action(action))
    warn_of_singletons(rule, optional=variables(action))
    return rule


def warn_of_singletons(
    rule: Clause, parameters: Sequence[Var] = (), optional: Collection[Var] = ()
) -> None:
    for message in singletons(rule, parameters, optional):
        logging.getLogger("relift").warning(message)


def split_confidence(head: Term) -> tuple[float, Term]:
    """The two sides of `Confidence : Head`. Without the first, it is 1."""
    match head:
        case Struct(":", (number, rest)):
            if not 0 <= (confidence := read_number(number, "a confidence")) <= 1:
                raise ReliftError(f"a confidence runs from 0 to 1, but this is {term_text(number)}")
            return confidence, rest
    return 1.0, head
