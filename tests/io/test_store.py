import numpy as np
import pyarrow as pa
import pytest

from compoundry.io.store import Store
from compoundry.scoring.compaction import compact_model
from compoundry.utils.lazy_matrix import build_lazy_matrix


def make_matrix(row_count=5000):
    rng = np.random.default_rng(0)
    row_scales = 10.0 ** rng.integers(-8, 8, (row_count, 1))
    return (rng.normal(size=(row_count, 7)) * row_scales).astype(np.float32)


def test_compression_is_lossless(tmp_path):
    store = Store(tmp_path)
    arrays = {"matrix": make_matrix(), "empty": np.empty(0, np.int32), "columns": make_matrix(3).T}
    table = pa.table({"word": ["Straße", "moon"], "count": [2, 1]})
    store.save_compressed(words=table, **arrays)
    np.testing.assert_equal(store.load_arrays(), arrays)
    assert store.load_array("empty").dtype == np.int32 and store.load_table("words").equals(table)


def test_quantisation_error_is_relative_to_each_row(tmp_path):
    matrix = make_matrix()
    matrix[3] = matrix[:, 2][:7] = 0
    Store(tmp_path).save_quantised(vectors=matrix)
    restored = Store(tmp_path).load_arrays()["vectors"]
    assert (np.abs(restored - matrix) <= np.abs(matrix).max(axis=1, keepdims=True) / 65_000).all()
    assert not restored[matrix == 0].any()


def test_sparse_encoding_is_lossless(tmp_path):
    matrix = np.maximum(make_matrix(), 0)
    matrix[[0, 7, -1]] = 0
    Store(tmp_path).save_sparse(vectors=matrix)
    rows = np.array([9, 7, 0, 9, 4999, 1])
    np.testing.assert_array_equal(Store(tmp_path).load_array("vectors")[rows], matrix[rows], strict=True)
    np.testing.assert_equal(Store(tmp_path).load_arrays(), {"vectors": matrix})


def test_quantisation_rejects_nan(tmp_path):
    with pytest.raises(ValueError, match="not finite"):
        Store(tmp_path).save_quantised(vectors=np.array([[1, np.nan]]))


@pytest.mark.parametrize("cache_size", [0, 4, 10_000])
def test_lazy_matrix_is_indexed_as_an_array(cache_size):
    matrix = make_matrix()
    lazy_matrix = build_lazy_matrix(matrix.shape, matrix.__getitem__, cache_size=cache_size)
    grid = np.array([[4, -1], [4, 9]])
    for index in (7, [3, 1, 3], [], grid, slice(0), slice(4990, 6000), matrix[:, 0] > 0, slice(None)):
        np.testing.assert_array_equal(lazy_matrix[index], matrix[index], strict=True)
    np.testing.assert_array_equal(np.asarray(lazy_matrix), matrix, strict=True)


def test_cached_matrix_computes_each_row_once():
    matrix, computed_rows = make_matrix(10), []

    def compute_rows(rows):
        computed_rows.extend(rows.tolist())
        return matrix[rows]

    lazy_matrix = build_lazy_matrix(matrix.shape, compute_rows, cache_size=3)
    for rows in ([2, 2, 5], [5, 0], [0, 2]):
        np.testing.assert_array_equal(lazy_matrix[rows], matrix[rows])
    assert computed_rows == [2, 5, 0]


def test_compaction_halves_a_space_and_keeps_its_hard_linked_source(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(500, 200)).astype(np.float32)
    Store(tmp_path).save(vectors=vectors)
    space = Store(tmp_path / "model" / "languages" / "en" / "space")
    space.path.mkdir(parents=True)
    (space.path / "vectors.npy").hardlink_to(tmp_path / "vectors.npy")
    compact_model(tmp_path / "model")
    assert sum(path.stat().st_size for path in space.path.rglob("*.npy")) < 0.51 * vectors.nbytes
    np.testing.assert_allclose(np.asarray(space.load_array("vectors")), vectors, atol=1e-4)
    np.testing.assert_array_equal(Store(tmp_path).load_array("vectors"), vectors)
