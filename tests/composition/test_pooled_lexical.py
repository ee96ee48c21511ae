import numpy as np
import pytest
from sklearn.linear_model import Ridge

from compoundry.composition import Pairs, TrainingSet
from compoundry.composition.lexical import PooledLexical


@pytest.mark.parametrize("penalty", [0.7, 20.0])
def test_maps_equal_scikit_learn_for_small_and_large_pools(penalty):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(200, 30)).astype(np.float32)
    # The families are larger than the dimension count, smaller, and too small to do without neighbours.
    first = np.repeat([0, 1, *range(2, 30)], [80, 25, *[4] * 28])
    second = rng.integers(200, size=len(first))
    counts = rng.permutation(len(first)) + 3.0
    targets = rng.normal(size=(len(first), 30)).astype(np.float32)
    training = TrainingSet(Pairs("en", vectors, first, second), targets, np.arange(len(first)), counts)
    model = PooledLexical().set_state(training, {"penalty": np.array(penalty), "mean_target": targets[0]})
    queries = Pairs("en", vectors, rng.integers(40, size=300), rng.integers(200, size=300))

    expected = np.empty((300, 30))
    directions = vectors[:30] / np.linalg.norm(vectors[:30], axis=1, keepdims=True)
    by_count = np.argsort(-counts)
    for modifier in np.unique(queries.first):
        pool = list(by_count[first[by_count] == modifier])
        for neighbour in np.argsort(-directions @ vectors[modifier]):
            if neighbour != modifier:
                pool += list(by_count[first[by_count] == neighbour][:10][: max(20 - len(pool), 0)])
        ridge = Ridge(penalty).fit(vectors[second[pool]], targets[pool], counts[pool] / (counts[pool] + 20))
        is_selected = queries.first == modifier
        expected[is_selected] = ridge.predict(vectors[queries.second[is_selected]]) - targets[0]

    # The second call finds some maps in the cache.
    np.testing.assert_allclose(model.compose(queries.take(np.arange(20))), expected[:20], atol=1e-4)
    np.testing.assert_allclose(model.compose(queries), expected, atol=1e-4)
