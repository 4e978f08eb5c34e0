"""The bottom clause of a seed: every literal that the modes allow and that holds for it."""

from itertools import islice, product
from typing import NamedTuple

from relift.induction.clauses.language import MAX_RECALL, Language
from relift.logic.modes import CONSTANT, INPUT, OUTPUT
from relift.logic.terms import Row, Term

MAX_BOTTOM = 20_000
"""The most literals in a bottom clause, and the most calls of one mode at one depth."""


class BottomLiteral(NamedTuple):
    mode: int
    variables: tuple[int, ...]
    """The number of the variable in each place, or -1."""
    answer: Row
    """What each place holds for the seed, and then a function's value."""


class Saturation:
    """`literals` are in order of depth. The head's variables have the first numbers."""

    def __init__(self, language: Language, seed: int, depth: int) -> None:
        self.terms: list[Term] = list(language.example(seed))
        self.types = [place.type for place in language.head.values()]
        self.literals: list[BottomLiteral] = []
        self.head: list[int] = []
        """The variable in each place of the head."""
        self._language = language
        self._seed = seed
        self._holders: dict[Term, list[int]] = {}
        self._usable: dict[int, None] = {}
        self._called: set[tuple[int, tuple[int, ...]]] = set()
        self._known: set[tuple[str, tuple[object, ...]]] = set()
        self._has_more_answers = False
        for column, place in enumerate(language.head.values()):
            variable = column
            if place.role != CONSTANT:
                holders = self._holders.setdefault(self.terms[column], [])
                if language.shares_head_variables:
                    variable = next((v for v in holders if self.types[v] == place.type), column)
                holders += [column] if variable == column else []
            if place.role == INPUT:
                self._usable[variable] = None
            self.head.append(variable)
        for _ in range(depth):
            if len(self.literals) < MAX_BOTTOM:
                self._deepen()

    @property
    def is_cut_short(self) -> bool:
        return len(self.literals) == MAX_BOTTOM or self._has_more_answers

    def _deepen(self) -> None:
        by_type: dict[str, list[int]] = {}
        for variable in self._usable:
            for wider in self._language.supertypes(self.types[variable]):
                by_type.setdefault(wider, []).append(variable)
        for index, mode in enumerate(self._language.modes):
            choices = [by_type.get(place.type, ()) for place in mode.places if place.role == INPUT]
            calls = islice(product(*choices), MAX_BOTTOM)
            if new := [call for call in calls if (index, call) not in self._called]:
                self._called.update((index, call) for call in new)
                rows = [tuple(self.terms[variable] for variable in call) for call in new]
                found = self._language.answers(index, self._seed, rows)
                for call, answers in zip(new, found, strict=True):
                    self._has_more_answers |= not mode.recall and len(answers) == MAX_RECALL
                    for answer in answers[: MAX_BOTTOM - len(self.literals)]:
                        self._add(index, call, answer)

    def _add(self, index: int, call: tuple[int, ...], answer: Row) -> None:
        mode, inputs = self._language.modes[index], iter(call)
        variables, identity = [], []
        for (role, type_name, _), term in zip(mode.places, answer, strict=False):
            if role == INPUT:
                variable = next(inputs)
            else:
                variable = self._variable(term, type_name) if role == OUTPUT else -1
            variables.append(variable)
            identity.append(variable if variable >= 0 else (term,))
        if (key := (mode.name, tuple(identity))) not in self._known:
            self._known.add(key)
            self.literals.append(BottomLiteral(index, tuple(variables), answer))

    def _variable(self, term: Term, type_name: str) -> int:
        """The variable that stands for a term. One with a wider type takes the narrower."""
        supertypes, holders = self._language.supertypes, self._holders.setdefault(term, [])
        for variable in holders:
            if self.types[variable] in supertypes(type_name):
                self.types[variable] = type_name
            if type_name in supertypes(self.types[variable]):
                break
        else:
            holders.append(variable := len(self.terms))
            self.terms.append(term)
            self.types.append(type_name)
        self._usable[variable] = None
        return variable
