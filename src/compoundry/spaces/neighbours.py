"""Exact cosine search in a space."""

from collections.abc import Iterator

import numpy as np

from compoundry.utils.arrays import Array, normalise_rows

#: Size limit of one block of cosines, unless it would have fewer than `_MIN_QUERY_BLOCK_SIZE` rows.
_MAX_BLOCK_ELEMENTS = 1 << 23
_MIN_QUERY_BLOCK_SIZE = 256
#: Columns per group in the preselection of candidates.
_GROUP_SIZE = 32
#: Vectors searched at a time, so that memory does not grow with the vocabulary.
_CHUNK_SIZE = 24_576
#: The same for ranks, which need no merging of chunks. Small chunks keep the cosines in the cache.
_RANK_CHUNK_SIZE = 1 << 10


def iter_cosine_blocks(queries: Array, vectors: Array) -> Iterator[tuple[slice, Array]]:
    """Yield a slice of `queries` and its cosines with all `vectors`, in blocks of bounded size."""
    return _iter_unit_cosine_blocks(normalise_rows(queries.astype(np.float32)), vectors)


def _iter_unit_cosine_blocks(queries: Array, vectors: Array) -> Iterator[tuple[slice, Array]]:
    inverse_norms = 1 / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    # Scale whichever is smaller: the vectors once, or all the cosines.
    prescale = len(queries) > vectors.shape[1]
    vectors = vectors * inverse_norms[:, None] if prescale else vectors
    block_size = max(_MIN_QUERY_BLOCK_SIZE, _MAX_BLOCK_ELEMENTS // len(vectors))
    for start in range(0, len(queries), block_size):
        products = queries[start : start + block_size] @ vectors.T
        if not prescale:
            products *= inverse_norms
        yield slice(start, start + block_size), products


def _select_candidate_columns(cosines: Array, count: int) -> Array:
    """Return a superset of each row's `count` largest columns: the groups with the largest maxima."""
    row_count, column_count = cosines.shape
    group_count = column_count // _GROUP_SIZE
    if group_count <= count:
        return np.broadcast_to(np.arange(column_count), cosines.shape)
    group_maxima = (
        cosines[:, : group_count * _GROUP_SIZE].reshape(row_count, _GROUP_SIZE, group_count).max(axis=1)
    )
    top_indices = np.argpartition(group_maxima, -count)[:, -count:]
    members = (top_indices[:, :, None] + group_count * np.arange(_GROUP_SIZE)).reshape(row_count, -1)
    ungrouped = np.tile(np.arange(group_count * _GROUP_SIZE, column_count), (row_count, 1))
    return np.hstack([members, ungrouped])


def _select_largest(indices: Array, values: Array, count: int) -> tuple[Array, Array]:
    top_indices = np.argsort(-values)[:, :count]
    return np.take_along_axis(indices, top_indices, 1), np.take_along_axis(values, top_indices, 1)


def find_nearest_neighbours(queries: Array, vectors: Array, count: int) -> tuple[Array, Array]:
    """Find the `count` rows of `vectors` with the highest cosine to each of the `queries`.

    Returns
    -------
    rows, similarities : ndarray of shape (len(queries), min(count, len(vectors)))
        Row indices and cosines, in descending order of cosine.
    """
    chunk_results = []
    for start in range(0, len(vectors), _CHUNK_SIZE):
        chunk = vectors[start : start + _CHUNK_SIZE]
        shape = len(queries), min(count, len(chunk))
        rows, similarities = np.empty(shape, np.int64), np.empty(shape)
        for block, cosines in iter_cosine_blocks(queries, chunk):
            columns = _select_candidate_columns(cosines, count)
            rows[block], similarities[block] = _select_largest(
                columns, np.take_along_axis(cosines, columns, 1), count
            )
        chunk_results.append((start + rows, similarities))
    rows, similarities = map(np.hstack, zip(*chunk_results, strict=True))
    return _select_largest(rows, similarities, count) if len(chunk_results) > 1 else chunk_results[0]


def compute_ranks(queries: Array, targets: Array, vectors: Array, excluded_rows: Array) -> Array:
    """Rank each query's target among `vectors` by cosine to the query.

    Parameters
    ----------
    queries, targets : ndarray of shape (n, dimensions)
        Row i of `targets` is the correct vector for query i.
    vectors : ndarray of shape (words, dimensions)
        The competing vectors.
    excluded_rows : ndarray of int, shape (n, k)
        Rows of `vectors` that do not compete for each query, such as the target itself; -1 is padding.

    Returns
    -------
    ndarray of shape (n,)
        1 + the number of vectors nearer to the query than its target; NaN if either is NaN.
    """
    queries = normalise_rows(queries.astype(np.float32))
    target_cosines = np.einsum("ij,ij->i", queries, normalise_rows(targets.astype(np.float32)))
    result = np.ones(len(queries))
    for start in range(0, len(vectors), _RANK_CHUNK_SIZE):
        for block, cosines in _iter_unit_cosine_blocks(queries, vectors[start : start + _RANK_CHUNK_SIZE]):
            is_nearer, columns = cosines > target_cosines[block, None], excluded_rows[block] - start
            query_indices, slot_indices = np.nonzero((columns >= 0) & (columns < _RANK_CHUNK_SIZE))
            is_nearer[query_indices, columns[query_indices, slot_indices]] = False
            result[block] += np.bitwise_count(np.packbits(is_nearer, axis=1)).sum(axis=1)
    return np.where(np.isnan(target_cosines), np.nan, result)
