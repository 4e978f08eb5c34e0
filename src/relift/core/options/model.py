"""Relational options (section 3 of the options paper), and how they are written in a file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from relift.core.options.comments import HEADING, Comments
from relift.errors import Location, ReliftError, located
from relift.logic.goals import called
from relift.logic.operators import INFIX
from relift.logic.terms import Clause, Struct, Term, Var, arguments, conjuncts, key_of, variables
from relift.logic.writer import LINE_WIDTH, clause_text, comment, goals_text, term_text, with_blanks

RANDOM_ACTION = "random_action"
"""In place of a rule's action: any legal action."""


class Rule(NamedTuple):
    """`state test : state-action test -> action`. The action may be a call of an option."""

    body: tuple[Term, ...]
    action: Term
    probability: float = 1.0
    """The chance that the rule is tried at a step."""
    state_tests: int = 0
    """How many of the body's goals stand before the colon. It only affects the text."""
    where: Location | None = None


class Condition(NamedTuple):
    body: tuple[Term, ...]
    probability: float = 1.0
    where: Location | None = None


@dataclass(frozen=True)
class Option:
    """The variables of `head` are the parameters, and have their values in all the other parts."""

    head: Term
    rules: tuple[Rule, ...] = ()
    terminations: tuple[Condition, ...] = ()
    """It stops with the greatest probability among those that hold."""
    initiations: tuple[Condition, ...] = ()
    """It may start where any of these holds, or anywhere if there are none."""
    goal: Term | None = None
    """What the goal predicates say inside the option. With None they keep the task's goals."""
    comment: str = ""
    where: Location | None = None
    goal_where: Location | None = field(default=None, compare=False)

    @property
    def parameters(self) -> tuple[Var, ...]:
        return variables(self.head)

    def rule_text(self, rule: Rule) -> str:
        *body, action = with_blanks((*rule.body, rule.action), kept=self.parameters)
        chance = "" if rule.probability == 1 else f"{rule.probability} : "
        state, rest = body[: rule.state_tests], body[rule.state_tests :] or ["true"]
        goals = [term_text(goal) for goal in rest]
        if state:
            sides = term_text(state[-1], 599), term_text(rest[0], 600)
            goals[:1] = [*map(term_text, state[:-1]), " : ".join(sides)]
        result = f"-> {chance}{term_text(action)}."
        line = f"{', '.join(goals)} {result}"
        return line if len(line) <= LINE_WIDTH else ",\n    ".join(goals) + f"\n    {result}"

    def clauses(self) -> list[tuple[str, Location | None]]:
        """The text of each of the option's clauses, and where it was read, if the option was."""

        def stated(head: str, condition: Condition) -> tuple[str, Location | None]:
            body = f" :- {goals_text(condition.body)}" if condition.body else ""
            return f"{head}{body}.", condition.where

        return [
            (f"option({term_text(self.head)}).", self.where),
            *([] if self.goal is None else [(f"goal({term_text(self.goal)}).", self.goal_where)]),
            *(stated("initiation", start) for start in self.initiations),
            *(stated(f"termination({end.probability:.15g})", end) for end in self.terminations),
            *((self.rule_text(rule), self.where and rule.where) for rule in self.rules),
        ]

    def lines(self) -> list[str]:
        return [text for text, _ in self.clauses()]


@dataclass(frozen=True)
class OptionSet:
    """Options that may call each other, and any declarations and rules that they add to a task."""

    options: tuple[Option, ...] = ()
    background: tuple[Clause, ...] = ()
    comments: Comments = field(default_factory=dict, compare=False)

    @classmethod
    def parse(cls, clauses: Iterable[Clause]) -> "OptionSet":
        options: list[Option] = []
        background = []
        for clause in clauses:
            with located(clause.where):
                if key_of(clause.head) == ("option", 1) and not clause.body:
                    options.append(_new_option(arguments(clause.head)[0], options, clause.where))
                elif options:
                    options[-1] = _with_part(options[-1], clause)
                elif key_of(clause.head) == ("->", 2):
                    raise ReliftError("this rule needs a line such as option(name(X)). above it")
                else:
                    background.append(clause)
        for option in options:
            if not option.rules:
                raise ReliftError(f"{term_text(option.head)} has no rules", option.where)
        return cls(tuple(options), tuple(background))

    def text(self) -> str:
        """Comments stand above their clauses, or at the very end if those are gone."""
        left = dict(self.comments)

        def written(clauses: Iterable[tuple[str, Location | None]]) -> Iterator[str]:
            for text, where in clauses:
                yield from left.pop(where.line or 0, ()) if where else ()
                yield text

        paragraphs = [
            left.pop(HEADING, []),
            list(written((clause_text(clause), clause.where) for clause in self.background)),
            *([*comment(o.comment).splitlines(), *written(o.clauses())] for o in self.options),
            [line for lines in left.values() for line in lines],
        ]
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _new_option(head: Term, earlier: list[Option], where: Location | None) -> Option:
    if arguments(head) != variables(head) or isinstance(head, Var):
        raise ReliftError(f"an option is a name and distinct variables, unlike {term_text(head)}")
    if any(key_of(other.head)[0] == key_of(head)[0] for other in earlier):
        raise ReliftError(f"there is already an option named {key_of(head)[0]}")
    return Option(head, where=where)


def _with_part(option: Option, clause: Clause) -> Option:
    match clause:
        case Clause("initiation", body, where):
            start = Condition(_goals(body), 1, where)
            return replace(option, initiations=(*option.initiations, start))
        case Clause(Struct("termination", (chance,)), body, where):
            end = Condition(_goals(body), _probability(chance), where)
            return replace(option, terminations=(*option.terminations, end))
        case Clause(Struct("goal", (goal,)), (), where):
            if option.goal is not None or not set(variables(goal)) <= set(option.parameters):
                raise ReliftError("an option has one goal, whose variables are its parameters")
            key_of(goal)
            return replace(option, goal=goal, goal_where=where)
        case Clause(Struct("->", (tests, result)), (), where):
            return replace(option, rules=(*option.rules, _rule(option, tests, result, where)))
    parts = "goal(...), initiation, termination(P), or a rule such as tests -> action"
    raise ReliftError(f"expected {parts}; background rules go above the first option")


def _rule(option: Option, tests: Term, result: Term, where: Location | None) -> Rule:
    match result:
        case Struct(":", (chance, action)):
            probability = _probability(chance)
        case action:
            probability = 1.0
    key_of(action)
    for variable in variables(action):
        if variable not in variables(option.head, tests) and not variable.name.startswith("_"):
            cause = f"nothing gives {variable.name} a value in {term_text(action)}"
            raise ReliftError(f"{cause}; bind it in a test, or write _ for any legal value")
    body: list[Term] = []
    state_tests = 0
    for goal in conjuncts(tests):
        before, after = _around_colon(goal)
        body += conjuncts(before)
        if after is not None:
            state_tests = len(body)
            body += conjuncts(after)
    return Rule(_goals(body), action, probability, state_tests, where)


def _goals(body: Sequence[Term]) -> tuple[Term, ...]:
    """A body, unless it has a variable or a number in place of a goal."""
    for goal in body:
        list(called(goal))
    return tuple(body)


def _around_colon(goal: Term) -> tuple[Term, Term | None]:
    """The goals on either side of a colon, which Prolog binds more tightly than the paper does."""
    match goal:
        case Struct(":", (before, after)):
            return before, after
        case Struct("\\+", (Struct(":", (before, after)),)):
            return Struct("\\+", (before,)), after
        case Struct(name, (left, Struct(":", (before, after)))) if name in INFIX:
            return Struct(name, (left, before)), after
        case Struct(name, (Struct(":", (before, after)), right)) if name in INFIX:
            return before, Struct(name, (after, right))
    return goal, None


def _probability(term: Term) -> float:
    if not isinstance(term, int | float) or not 0 <= term <= 1:
        raise ReliftError(f"a probability is a number from 0 to 1, unlike {term_text(term)}")
    return float(term)
