import numpy as np
import pytest

from compoundry.composition import Pairs, TrainingSet
from compoundry.composition.centring import centre_training
from compoundry.spaces import sparse_neighbours
from compoundry.spaces.sparse_neighbours import SparseIndex


@pytest.mark.parametrize("is_centred", [False, True])
@pytest.mark.parametrize(("word_count", "query_count"), [(5000, 70), (7, 1)])
def test_sparse_search_equals_sorting_all_cosines(monkeypatch, is_centred, word_count, query_count):
    monkeypatch.setattr(sparse_neighbours, "_MIN_DENSE_COST", 0)
    monkeypatch.setattr(sparse_neighbours, "find_nearest_neighbours", None)
    rng = np.random.default_rng(word_count)
    sparse_vectors = rng.gamma(1, size=(word_count, 41)) * (rng.random((word_count, 41)) < 0.2)
    sparse_vectors[0] = 1  # One row has no zero.
    sparse_vectors[:, :2] += rng.random((word_count, 2))
    vectors = sparse_vectors = sparse_vectors.astype(np.float32)
    offset = 0
    if is_centred:
        rows = np.arange(word_count)
        training = centre_training(TrainingSet(Pairs("en", vectors, rows, rows), vectors, rows, rows))
        vectors, offset = training.pairs.vectors, training.transform.centre * training.transform.scale
    queries = np.vstack([rng.normal(size=(query_count, 41)), np.zeros(41), np.full(41, np.nan)])

    rows, cosines = SparseIndex(vectors, sparse_vectors, offset).find_nearest_neighbours(queries, 20)

    products = queries[:-2] @ vectors.T
    expected = products / np.outer(np.linalg.norm(queries[:-2], axis=1), np.linalg.norm(vectors, axis=1))
    np.testing.assert_allclose(cosines[:-2], -np.sort(-expected)[:, :20], atol=1e-6)
    np.testing.assert_allclose(cosines[:-2], np.take_along_axis(expected, rows[:-2], 1), atol=1e-6)
    assert np.isnan(cosines[-2:]).all()
