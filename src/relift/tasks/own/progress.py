"""What a state shows of an action that is chosen part by part: the part in hand, and the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from gymnasium import spaces

from relift.arrays import Bools, Floats
from relift.errors import ReliftError
from relift.logic.symbols import encode_all
from relift.logic.tables import Facts
from relift.logic.terms import Key, Term, arguments, key_of, make
from relift.tasks.own.atoms import places_by_key
from relift.tasks.own.layout import leaves, size_of
from relift.tasks.own.names import joined
from relift.tasks.own.parts import ActionParts


class Progress:
    """The `flags` are `choosing(m2)` for each part, and `chosen_repair(m1)` for each action.

    They are entries or facts, whichever the observations are.
    """

    def __init__(self, parts: ActionParts, actions: Sequence[Term], as_facts: bool) -> None:
        self.parts = parts
        chosen = [make(f"chosen_{key_of(action)[0]}", *arguments(action)) for action in actions]
        self.flags = [*_part_names(parts, actions), *chosen]
        self.entries = [] if as_facts else self.flags
        self._tables = [
            (key, at, np.array([encode_all(arguments(self.flags[place])) for place in at]))
            for key, at in places_by_key(self.flags if as_facts else []).items()
        ]

    def check_names(self, observed: Iterable[Key]) -> None:
        """Refuse an entry or a fact that would be taken for one of the flags."""
        for name in sorted({key[0] for key in observed} & {key_of(x)[0] for x in self.flags}):
            cause = f"{name} says how much of an action has been chosen"
            raise ReliftError(f"{cause}; give the one in `observations` another name")

    def shown(self, values: Floats, facts: Facts, chosen: Bools) -> tuple[Floats, Facts]:
        """Some states' values and facts, with the flags for the actions that each has `chosen`."""
        flags = np.hstack([chosen.sum(axis=1)[:, None] == np.arange(self.parts.count), chosen])
        if self.entries:
            return np.hstack([values, flags]), facts
        facts = dict(facts)
        for key, columns, codes in self._tables:
            owners, places = np.nonzero(flags[:, columns])
            facts[key] = np.column_stack([owners, codes[places]])
        return values, facts

    def in_hand(self, chosen: Bools) -> Bools:
        """Whether each action is a value of the part that is next in each state."""
        return np.asarray(chosen.sum(axis=1)[:, None] == self.parts.owners)

    def at_random(self, states: int, rng: np.random.Generator) -> Bools:
        """What so many states might have chosen so far."""
        chosen = np.zeros((states, len(self.parts.owners)), np.bool_)
        for row in chosen:
            row[self.parts.draw(None, rng)[: rng.integers(self.parts.count)]] = True
        return chosen


def _part_names(parts: ActionParts, actions: Sequence[Term]) -> Iterator[Term]:
    """A part is known by its key, and by the objects that all its values name or else its index."""
    spans = zip(parts.starts, [*parts.starts[1:], None], strict=True)
    shared = (_shared_objects(actions[start:stop]) for start, stop in spans)
    for keys, leaf in leaves(parts.space):
        own = [next(shared) for _ in range(size_of(leaf))]
        uses = Counter(own)
        for index, objects in zip(np.ndindex(leaf.shape), own, strict=True):
            if objects and uses[objects] == 1 and not isinstance(leaf, spaces.Discrete):
                yield make(joined("choosing", *keys), *objects)
            else:
                yield joined("choosing", *keys, *index)


def _shared_objects(actions: Sequence[Term]) -> tuple[Term, ...]:
    """The leading arguments that are the same in all of them."""
    columns = list(zip(*map(arguments, actions), strict=False))
    varying = (place for place, column in enumerate(columns) if len(set(column)) > 1)
    return arguments(actions[0])[: next(varying, len(columns))]
