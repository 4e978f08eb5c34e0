"""The limits of what a PDDL file may hold, and of the work that one of its formulas may cause."""

MAX_CHARACTERS = 32 * 2**20
MAX_FILE_LISTS = 2_000_000
MAX_NAME = 1000
MAX_DEPTH = 40
"""The deepest nesting of brackets."""
MAX_LISTS = 300
"""The most lists in a precondition, an effect, or one conjunct of a goal."""
MAX_VARIABLES = 29
"""The most arguments of a predicate or action, and the most quantified variables in force."""
MAX_TYPES = 10_000
MAX_SUPERTYPES = 30
MAX_ACTIONS = 50_000
MAX_OBJECTS = 100_000
MAX_GOALS = 20_000
"""With each `forall` at the top of the goal written out."""
MAX_CHANGES = 100_000
"""The most facts that one quantified effect of an action may change."""
MAX_TESTS = 1_000_000
"""The most facts that are looked at to check one action, or the whole goal."""


def over(what: str, limit: int) -> str:
    return f"this has more {what} than the limit of {limit:,}"
