"""Training items prepared for regression: one per pair, weighted, and in memory."""

from dataclasses import dataclass

import numpy as np

from compoundry.composition.base import Pairs, TrainingSet
from compoundry.utils.arrays import Array

#: Parameters that all words share are fitted on at most this many of the most frequent pairs.
MAX_EXAMPLE_COUNT = 20_000
#: The number of occurrences at which an observed vector has a reliability of 0.5.
HALF_RELIABILITY_COUNT = 20


@dataclass(frozen=True)
class Examples:
    """Distinct pairs with their target vectors and regression weights."""

    pairs: Pairs
    targets: Array
    weights: Array


def compute_reliability(counts: Array) -> Array:
    """Compute n / (n + `HALF_RELIABILITY_COUNT`), the share of signal in a mean of n noisy contexts."""
    return counts / (counts + float(HALF_RELIABILITY_COUNT))


def sort_by_count(training: TrainingSet) -> Array:
    """Return the indices of the training items in descending order of count."""
    return np.argsort(-training.counts.astype(np.float64), kind="stable")


def build_examples(training: TrainingSet, max_count: int = MAX_EXAMPLE_COUNT) -> Examples:
    """Select the `max_count` most frequent items, and merge those of the same pair into their weighted mean.

    Merging does not change a weighted least-squares fit, and prevents cross-validation from
    predicting `sword fish` from `swordfish`.
    """
    selected = training.take(sort_by_count(training)[:max_count])
    keys = selected.pairs.first.astype(np.int64) * len(selected.pairs.vectors) + selected.pairs.second
    _, first_indices, group_indices = np.unique(keys, return_index=True, return_inverse=True)
    weights = compute_reliability(selected.counts)
    group_weights = np.bincount(group_indices, weights)
    shares = weights / group_weights[group_indices]
    targets = sum_by_group(selected.targets, group_indices, len(first_indices), shares)
    return Examples(selected.pairs.take(first_indices), targets, group_weights)


def sum_by_group(
    vectors: Array, group_indices: Array, group_count: int, weights: Array | None = None
) -> Array:
    """Return a matrix whose row `g` is the weighted sum of the `vectors` with the group index `g`."""
    weights = np.ones(len(vectors)) if weights is None else weights
    if group_count == len(vectors) and np.bincount(group_indices).max() == 1:
        # Most small families of pairs are this case, and a sparse matrix would take longer to build.
        return (vectors * weights[:, None])[np.argsort(group_indices)]
    from scipy.sparse import csc_array  # slow to import, and composing seldom needs it

    indicators = csc_array((weights, group_indices, np.arange(len(vectors) + 1)), (group_count, len(vectors)))
    return indicators @ vectors


def group_indices_by_word(words: Array, query_words: Array) -> dict[int, Array]:
    """Return the indices in `words` of each of the `query_words` that occurs there."""
    indices = np.flatnonzero(np.isin(words, query_words))
    indices = indices[np.argsort(words[indices], kind="stable")]
    matched_words, starts = np.unique(words[indices], return_index=True)
    return dict(zip(matched_words.tolist(), np.split(indices, starts)[1:], strict=True))
