"""A source's tiled Q-function, read through a mapping in a target task.

Q is split into a state value, which is the mean over the actions, and each action's advantage.
Objects are swapped only in the advantage. Swapping them in the state value as well would make an
action on an object in trouble look bad, however much it helps.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from relift.agents.sarsa.tiles import TiledModels, Tiles
from relift.arrays import Floats
from relift.core.listed import ListedTask
from relift.knowledge.mapping import Columns, Reading
from relift.logic.states import States
from relift.logic.terms import Term


class MappedValues:
    """A feature that the target lacks adds 0. An action with no reading gets the lowest base."""

    def __init__(
        self,
        task: ListedTask,
        tiles: Tiles,
        bases: Floats,
        adds: Floats,
        features: Sequence[Term],
        plain: Columns,
        readings: Sequence[Reading | None],
    ) -> None:
        """`adds` is by source action, feature and interval. `derive_mapping` gives the rest."""
        self.task = task
        self.features, self.feature_values = features, task.evaluator(features)
        self.readings = readings
        self._tiles = tiles
        self._advantages = adds - (common := adds.mean(axis=0))
        self._bases = np.array([bases[r.action] if r else bases.min() for r in readings])
        tables: dict[Columns, dict[int, Floats]] = defaultdict(dict)
        for place, reading in enumerate(readings):
            tables[plain][place] = common
            if reading:
                own = tables[reading.columns]
                own[place] = own.get(place, 0) + self._advantages[reading.action]
        self._groups = []
        for key, group in tables.items():
            present = np.stack(list(group.values())) * (np.array(key)[:, None] >= 0)
            self._groups.append((np.array(key), list(group), present, _models(tiles, present, 0)))

    def values(self, states: States) -> Floats:
        """The value of each of the target's actions (columns) in each state (rows)."""
        features = self.feature_values(states)
        values = np.tile(self._bases, (len(states), 1))
        for columns, places, _, models in self._groups:
            values[:, places] += models(features[:, columns])
        return values

    def advantages(self, state: States, reading: Reading) -> Floats:
        """How much more each feature of the source adds to one action than to the average one."""
        columns = np.array(reading.columns)
        codes = self._tiles.codes(self.feature_values(state)[:, columns])[0]
        return self._advantages[reading.action, np.arange(len(codes)), codes] * (columns >= 0)

    def on(self, tiles: Tiles) -> TiledModels:
        """The same function on the target's tiles. Each interval takes its midpoint's value.

        A difference that the target does not tile is left out.
        """
        untiled = len(self.features) - len(tiles.thresholds)
        edges = np.pad(tiles.thresholds, ((0, untiled), (1, 1)), mode="edge")
        edges[:, -1] += np.ptp(edges, axis=1) / tiles.thresholds.shape[1]
        midpoints = (edges[:, :-1] + edges[:, 1:]) / 2
        moved = np.zeros((len(self.readings), *midpoints.shape))
        for columns, places, tables, _ in self._groups:
            codes = self._tiles.codes(midpoints[columns].T).T
            cells = np.array(places)[:, None], columns
            np.add.at(moved, cells, np.take_along_axis(tables, codes[None], axis=2))
        return _models(tiles, moved[:, : len(tiles.thresholds)], self._bases)


def _models(tiles: Tiles, tables: Floats, bases: Floats | float) -> TiledModels:
    """The models that add these values, by model, feature and interval, to their bases."""
    centres = (tables[..., 0] + tables[..., -1]).sum(axis=1) / 2
    return TiledModels(tiles, np.diff(tables), bases + centres)
