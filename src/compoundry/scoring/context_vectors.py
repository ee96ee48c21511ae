"""Observed vectors for compounds that the space lacks, from the words around their occurrences."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from compoundry.corpus.vocabulary import Vocabulary
from compoundry.scoring.stored_corpus import StoredCorpus
from compoundry.spaces.space import Space
from compoundry.utils.arrays import Array, normalise_rows
from compoundry.utils.lazy_matrix import iter_row_blocks

#: The constant a in the context weight a / (a + relative frequency), which downweights function words.
_SMOOTHING = 1e-4


class ContextEncoder:
    """Maps a word or phrase to m + r s / |s|, where s = sum_i w_i (v_i - e) over its context tokens.

    The v_i are the unit vectors of the context words, and e is their weighted mean over the whole corpus,
    so that random contexts sum to zero. m is the mean unit vector of the space and r^2 = 1 - |m|^2,
    which puts the result as far from the mean as a typical word is.
    """

    def __init__(self, corpus: StoredCorpus, vocabulary: Vocabulary, space: Space):
        self._corpus = corpus
        self._vectors = space.vectors
        word_ids = vocabulary.find(space.words)
        is_word = word_ids >= 0
        self._row_by_word_id = np.full(len(vocabulary.words), -1, np.int32)
        self._row_by_word_id[word_ids[is_word]] = np.flatnonzero(is_word)

        frequencies = np.where(is_word, vocabulary.counts[word_ids], 0) / vocabulary.counts.sum()
        self._weights = (_SMOOTHING / (_SMOOTHING + frequencies)).astype(np.float32)
        word_weights = np.array([frequencies * self._weights, np.ones(len(space.words))])
        word_weights /= word_weights.sum(axis=1, keepdims=True)
        self._expected_context, self._mean_word = self._sum_unit_vectors(word_weights.astype(np.float32))

    def encode(self, keys: Sequence[str]) -> Array:
        """Return one vector for each of `keys`, with a NaN row if no context word of it is in the space."""
        from scipy.sparse import csr_array  # slow to import, and most calls need no contexts

        shape = len(keys), len(self._vectors)
        weights = csr_array(shape, dtype=np.float32)
        for key_indices, context_ids in self._corpus.iter_contexts(keys):
            rows = self._row_by_word_id[context_ids]
            occurrence_indices, _ = np.nonzero(rows >= 0)
            rows = rows[rows >= 0]
            weights += csr_array((self._weights[rows], (key_indices[occurrence_indices], rows)), shape)
        has_contexts = np.diff(weights.indptr) > 0
        weights = weights[has_contexts]
        sums = self._sum_unit_vectors(weights.tocsc())
        sums -= np.outer(weights.sum(axis=1), self._expected_context)
        radius = np.sqrt(1 - self._mean_word @ self._mean_word)
        vectors = np.full((len(keys), len(self._mean_word)), np.nan, np.float32)
        vectors[has_contexts] = self._mean_word + radius * normalise_rows(sums)
        return vectors

    def _sum_unit_vectors(self, weights: Any) -> Array:
        """Return the product of the dense or sparse matrix `weights` with the unit vectors of all words."""
        sums = np.zeros((weights.shape[0], self._vectors.shape[1]), np.float32)
        used_rows = np.flatnonzero(weights.sum(axis=0))
        for block in iter_row_blocks(len(used_rows)):
            rows = used_rows[block]
            sums += weights[:, rows] @ normalise_rows(self._vectors[rows])
        return sums
