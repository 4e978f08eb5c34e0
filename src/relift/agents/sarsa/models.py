"""The regressions behind SARSA's Q-function: one for each action, and one for each family."""

import numpy as np

from relift.agents.sarsa.families import ActionFamily, peer_groups
from relift.agents.sarsa.regression import Rows, fit
from relift.agents.sarsa.tiles import TiledModels, Tiles
from relift.arrays import Floats, Ints
from relift.core.resumable import Resumable

OWN_PENALTY = 3.0
"""How much more an action pays for departing from its family than a lone action does from 0."""


class ActionRegressions(Resumable):
    """An action's weights are some of its own, plus those of its family if it has one.

    A family's weights are over the features by role, and are fitted to all its actions' examples.
    Each fit starts from the last.
    """

    checkpointed = ("_shared", "_own")

    def __init__(
        self, shape: tuple[int, ...], penalty: float, families: list[ActionFamily], tolerance: float
    ) -> None:
        """`shape` has the numbers of actions, features and tiles."""
        self._penalty = penalty
        self._families = families
        self._tolerance = tolerance
        self._shared = [np.zeros((family.columns.shape[1], shape[2])) for family in families]
        self._own = np.zeros(shape)
        self._own_penalties = np.full(shape[0], penalty)
        for family in families:
            self._own_penalties[family.actions] *= OWN_PENALTY

    def place_tiles(self, features: Floats) -> Tiles:
        """Features that can have the same role get the same thresholds."""
        thresholds = np.empty(self._own.shape[1:])
        for peers in peer_groups(self._families, len(thresholds)):
            pooled = features[:, peers].reshape(-1, 1)
            thresholds[peers] = Tiles.spanning(pooled, thresholds.shape[1]).thresholds
        return Tiles(thresholds)

    def fit(self, tiles: Tiles, rows: Rows, actions: Ints) -> Floats:
        """The weights, by action, feature and tile. `actions` has each row's."""
        inherited = np.zeros_like(self._own)
        for number, family in enumerate(self._families):
            places, by_role = _by_role(family, rows, actions)
            weights = fit(by_role, self._penalty, self._shared[number], self._tolerance)
            self._shared[number] = inherited[family.actions[:, None], family.columns] = weights
            model = TiledModels(Tiles(tiles.thresholds[family.columns[0]]), weights[None])
            explained = np.zeros(len(actions))
            explained[places] = model.predict(by_role.codes)[:, 0]
            rows = rows.less(explained)
        for action, penalty in enumerate(self._own_penalties):
            own = rows.take(actions == action)
            self._own[action] = fit(own, penalty, self._own[action], self._tolerance)
        return inherited + self._own


def _by_role(family: ActionFamily, rows: Rows, actions: Ints) -> tuple[Ints, Rows]:
    """Where the family's examples stand, and their rows with the features ordered by role."""
    places = np.flatnonzero(np.isin(actions, family.actions, kind="table"))
    members = np.searchsorted(family.actions, actions[places])
    codes = rows.codes[places[:, None], family.columns[members]]
    return places, Rows(codes, rows.bounds.take(places, axis=1))
