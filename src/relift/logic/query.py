"""Which states satisfy a conjunction, and with which bindings.

Every learner and every policy asks through `Query` or `Pack`. To share the work on a prefix among
its refinements, take the prefix's `solutions` once and give them to a `Pack` of the suffixes.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.errors import Location, ReliftError
from relift.logic.background import Background
from relift.logic.compiler import Compiler
from relift.logic.demand import Demand
from relift.logic.machine import Overlong, Scene, are_places, collect, cover, locate, summarise
from relift.logic.states import States
from relift.logic.tables import row_limit
from relift.logic.terms import Term

MAX_SOLUTIONS = 50_000_000

Result = TypeVar("Result")


class Bindings(NamedTuple):
    """Rows of values for some variables. An example may have any number of rows."""

    examples: Ints
    """The example that each row belongs to."""
    states: Ints
    """The state that each row is about."""
    values: Floats
    size: int
    """The number of examples."""

    @classmethod
    def of(cls, states: Ints, values: Floats | None = None) -> "Bindings":
        """One example for each row."""
        size = len(states)
        values = np.empty((size, 0)) if values is None else np.ascontiguousarray(values, float)
        return cls(np.arange(size), np.ascontiguousarray(states, np.int64), values, size)

    def rows(self, which: Ints | Bools) -> "Bindings":
        """Some of the rows. The examples keep their numbers."""
        return Bindings(self.examples[which], self.states[which], self.values[which], self.size)


class Summary(NamedTuple):
    """About the solutions of each example (rows) and conjunction (columns)."""

    count: Floats  # type: ignore[assignment]
    least: Floats
    """The least value of the first output, or infinity if there is no solution."""
    greatest: Floats


class Pack:
    """Conjunctions over the same inputs, compiled once and tested in one pass.

    `inputs` are matched with the columns of the bindings, and may be constants or repeat a
    variable. Any variable that is neither an input nor an output is existential. `wheres` says
    where each body was written, for the message if its proof is overlong.

    A derived relation is usually worked out whole, and kept for other queries. With `on_demand`, a
    recursive one is worked out for the given inputs alone, which suits a policy in a large state.
    """

    def __init__(
        self,
        background: Background,
        bodies: Sequence[Sequence[Term]],
        inputs: Sequence[Term] = (),
        outputs: Sequence[Sequence[Term]] | None = None,
        wheres: Sequence[Location | None] = (),
        on_demand: bool = False,
    ) -> None:
        self._demand = Demand(background, bodies, inputs) if on_demand else None
        if self._demand:
            background, bodies = self._demand.background, self._demand.bodies
        compiler = Compiler(background.definition, len(inputs))
        for body, results in zip(bodies, outputs or [()] * len(bodies), strict=True):
            compiler.add_query(inputs, body, results)
        self.program = compiler.program()
        self.needs = tuple(compiler.needs)
        self._inputs = len(inputs)
        self._wheres = wheres

    def __len__(self) -> int:
        return len(self.program.starts)

    def table(self, states: States, given: Bindings | None = None) -> Bools:
        """Whether each conjunction (columns) holds for each example (rows).

        Without `given`, each state is an example.
        """
        scene, given = self.prepare(states, given)
        holds = np.zeros((given.size, len(self)), np.bool_)
        self.run(cover, scene, given.examples, given.states, given.values, holds)
        return holds

    def summary(self, states: States, given: Bindings | None = None) -> Summary:
        """Some solution has `X > t` exactly when the greatest X does, so one sweep finds t.

        To count every grounding, make every variable an output.
        """
        scene, given = self.prepare(states, given)
        summary = np.empty((3, given.size, len(self)))
        summary[0], summary[1], summary[2] = 0, np.inf, -np.inf
        self.run(summarise, scene, given.examples, given.states, given.values, summary)
        return Summary(*summary)

    def prepare(self, states: States, given: Bindings | None) -> tuple[Scene, Bindings]:
        """What a kernel needs to run the program: the checked bindings, and the indexed facts."""
        if given is None:
            given = Bindings.of(np.arange(len(states)))
        elif not are_places(given.states, len(states)):
            raise IndexError("a row of the bindings is about a state outside the batch")
        if given.values.shape != (len(given.states), self._inputs):
            raise ValueError(f"expected {self._inputs} values in each row of the bindings")
        if self._demand:
            states = self._demand.view(states, given.states, given.values)
        return states.scene(self.needs), given

    def run(self, kernel: Callable[..., Result], *arguments: Any) -> Result:
        """Call a kernel whose first argument is the program."""
        try:
            return kernel(self.program, *arguments)
        except Overlong as error:
            raise locate(error, self.program, self._wheres) from None


class Query(Pack):
    """One conjunction, whose solutions give values to the `outputs`."""

    def __init__(
        self,
        background: Background,
        body: Sequence[Term],
        inputs: Sequence[Term] = (),
        outputs: Sequence[Term] = (),
        where: Location | None = None,
        on_demand: bool = False,
    ) -> None:
        super().__init__(background, [body], inputs, [outputs], [where], on_demand)
        self._outputs = len(outputs)

    def holds(self, states: States, given: Bindings | None = None) -> Bools:
        return self.table(states, given)[:, 0]

    def solutions(
        self, states: States, given: Bindings | None = None, limit: int = MAX_SOLUTIONS + 1
    ) -> Bindings:
        """The outputs of the first `limit` solutions for each given row, in the order of the facts.

        The same outputs can come up more than once, through different existential variables.
        """
        scene, given = self.prepare(states, given)
        room = len(given.states) * min(limit, 8) + 256
        most = row_limit(MAX_SOLUTIONS, self._outputs)
        while True:
            origins, values = np.empty(room, np.int64), np.empty((room, self._outputs))
            found = self.run(collect, scene, given.states, given.values, limit, origins, values)
            if found >= 0:
                rows, values = origins[:found], values[:found]
                return Bindings(given.examples[rows], given.states[rows], values, given.size)
            if room >= most:
                raise ReliftError(f"a rule has more than the limit of {most:,} solutions")
            room = min(room * max(3, 2 * len(given.states) // -found), most)
