import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.svm import LinearSVR

from relift.agents.sarsa.regression import Rows, fit
from relift.agents.sarsa.tiles import TiledModels, Tiles


def problem(seed, size=300, width=5, count=8):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(size, width))
    targets = np.sin(2 * features[:, 0]) + (features[:, -1] > 0) + rng.normal(0, 0.3, size)
    tiles = Tiles.spanning(features, count)
    matrix = (features[:, :, None] > tiles.thresholds).reshape(size, -1) - 0.5
    return rng, features, targets, tiles, matrix


@pytest.mark.parametrize(("epsilon", "penalty"), [(0, 20), (0.1, 1), (0.6, 5)])
def test_weights_agree_with_liblinear(epsilon, penalty):
    rng, features, targets, tiles, matrix = problem(0)
    costs = rng.uniform(0.2, 2, len(targets))
    rows = Rows.near(tiles.codes(features), targets, epsilon, costs)
    ours = fit(rows, penalty, np.zeros_like(tiles.thresholds), 1e-12)
    peer = LinearSVR(
        epsilon=epsilon,
        C=1 / (2 * penalty),
        loss="squared_epsilon_insensitive",
        fit_intercept=False,
        dual=False,
        tol=1e-10,
    ).fit(matrix, targets, costs)
    np.testing.assert_allclose(ours.ravel(), peer.coef_, atol=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_one_sided_rows_and_a_prior_reach_the_promised_gap(seed):
    rng, features, targets, tiles, matrix = problem(seed, size=5 + 20 * seed, width=1 + seed % 3)
    low = np.where(rng.random(len(targets)) < 0.5, -np.inf, targets)
    high = np.where(rng.random(len(targets)) < 0.5, np.inf, targets + 0.1)
    prior, costs = rng.normal(size=len(targets)), rng.exponential(size=len(targets)) ** 3

    def objective(weights):
        predicted = prior + matrix @ weights
        excess = predicted - np.clip(predicted, low, high)
        gradient = matrix.T @ (costs * excess) + 0.3 * weights
        return costs @ excess**2 + 0.3 * weights @ weights, 2 * gradient

    rows = Rows.between(tiles.codes(features), low, high, costs).less(prior)
    ours = fit(rows, 0.3, rng.normal(size=tiles.thresholds.shape), 1e-3)
    least = minimize(objective, np.zeros(ours.size), jac=True, tol=1e-12).fun
    assert least * (1 - 1e-6) <= objective(ours.ravel())[0] <= least / (1 - 1e-3)


def test_tables_predict_as_the_matrix_does():
    rng, features, _, tiles, matrix = problem(1)
    weights, offsets = rng.normal(size=(3, *tiles.thresholds.shape)), np.array([1.0, 2, 3])
    expected = matrix @ weights.reshape(3, -1).T + offsets
    np.testing.assert_allclose(TiledModels(tiles, weights, offsets)(features), expected)


def test_a_model_with_no_rows_has_no_weights():
    _, features, targets, tiles, _ = problem(2)
    rows = Rows.near(tiles.codes(features), targets, 0.1)
    weights = fit(rows, 1, np.zeros(tiles.thresholds.shape))
    assert weights.any()
    assert not fit(rows.take(np.arange(0)), 1, weights).any()


def test_tiles_tell_apart_rare_values_long_tails_and_missing_values():
    rare, tail = np.arange(1000) == 7, np.exp(np.linspace(0, 40, 1000))
    features = np.column_stack([rare, ~rare, tail, np.where(rare, np.nan, tail), tail * np.nan])
    codes = Tiles.spanning(features, 32).codes(features)
    assert [len(set(column)) for column in codes.T[[0, 1, 4]]] == [2, 2, 1]
    assert len(set(codes[:900, 2])) >= 14
    assert codes[7, 3] == 0


def test_codes_that_do_not_fit_the_weights_are_refused():
    rows = Rows.near(np.full((1, 2), 9, np.uint8), np.ones(1), 0)
    with pytest.raises(ValueError, match="8 tiles"):
        fit(rows, 1, np.zeros((2, 8)))
