import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import logsumexp, softmax

from relift.mln.inference import Blocks
from relift.mln.weights import learn_weights


def random_problem(seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(40), rng.integers(1, 6, 40))
    counts = rng.poisson(0.5, (len(labels), 12)) * rng.choice([1.0, 1.0, -1.0, 30.0], 12)
    observed = rng.random(len(labels)) * (rng.random(len(labels)) < 0.4)
    return counts, labels, observed, rng.normal(size=12)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("matrix", "pairwise"), [(np.asarray, False), (csr_array, False), (csr_array, True)]
)
def test_weights_agree_with_bfgs(seed, matrix, pairwise):
    counts, labels, observed, mean = random_problem(seed)
    same_block = labels[:, None] == labels

    def objective(weights):
        scores = counts @ weights
        logs = scores - logsumexp(np.where(same_block, scores, -np.inf), axis=1)
        return np.sum((weights - mean) ** 2) / (2 * 1.5**2) - observed @ logs

    expected = minimize(objective, np.zeros(12), method="BFGS")
    fit = learn_weights(matrix(counts), Blocks(labels), observed, 1.5, mean, pairwise=pairwise)
    assert fit.objective == pytest.approx(objective(fit.weights))
    assert fit.objective == pytest.approx(expected.fun, abs=1e-6)
    assert fit.weights == pytest.approx(expected.x, abs=1e-3)


def test_a_weak_prior_gives_the_log_odds():
    fit = learn_weights(np.array([[1.0], [0.0]]), Blocks(np.zeros(2, int)), np.array([3.0, 1]), 1e3)
    assert fit.weights == pytest.approx([np.log(3)], abs=1e-4)


def test_no_examples_leave_the_prior_mean():
    mean = np.array([1.0, -2.0])
    fit = learn_weights(np.empty((0, 2)), Blocks(np.empty(0, int)), np.empty(0), prior_mean=mean)
    assert fit.weights.tolist() == [1, -2]


def test_probabilities_sum_to_one_in_each_block_whatever_the_scores():
    scores = np.array([1e4, 1e4 - 1, -1e4, 0.5, -3e5])
    found = Blocks(np.array([-1, -1, -1, 4, 7])).probabilities(scores)
    assert found == pytest.approx([*softmax(scores[:3]), 1, 1])
