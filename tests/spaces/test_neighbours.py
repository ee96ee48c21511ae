import tracemalloc

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from compoundry.spaces import neighbours


@pytest.mark.parametrize("chunk_size", [3, 200, 997, 1000])
def test_chunked_search_matches_scikit_learn(monkeypatch, chunk_size):
    monkeypatch.setattr(neighbours, "_CHUNK_SIZE", chunk_size)
    monkeypatch.setattr(neighbours, "_RANK_CHUNK_SIZE", chunk_size)
    generator = np.random.default_rng(0)
    queries, vectors = (generator.normal(size=(size, 8)).astype(np.float32) for size in (30, 1000))
    cosines = cosine_similarity(queries, vectors)
    rows, similarities = neighbours.find_nearest_neighbours(queries, vectors, 5)
    assert np.array_equal(rows, np.argsort(-cosines)[:, :5])
    assert similarities == pytest.approx(np.take_along_axis(cosines, rows, 1), abs=1e-6)

    target_rows = generator.integers(1000, size=30)
    target_cosines, excluded_rows = (
        cosines[range(30), target_rows],
        np.column_stack([target_rows, rows[:, 0], np.full(30, -1)]),
    )
    np.put_along_axis(cosines, excluded_rows[:, :2], -1, 1)
    expected = 1 + (cosines > target_cosines[:, None]).sum(axis=1)
    assert np.array_equal(
        neighbours.compute_ranks(queries, vectors[target_rows], vectors, excluded_rows), expected
    )


def test_memory_does_not_grow_with_the_vocabulary(monkeypatch):
    monkeypatch.setattr(neighbours, "_CHUNK_SIZE", 1000)
    monkeypatch.setattr(neighbours, "_RANK_CHUNK_SIZE", 1000)
    vectors, peaks = np.random.default_rng(0).normal(size=(20_000, 8)).astype(np.float32), []
    for size in (4000, 20_000):
        tracemalloc.start()
        neighbours.compute_ranks(vectors[:300], vectors[:300], vectors[:size], np.c_[:300])
        neighbours.find_nearest_neighbours(vectors[:300], vectors[:size], 5)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
