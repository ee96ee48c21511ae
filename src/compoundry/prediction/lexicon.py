"""The stored statistics of a corpus's words and word pairs, from which the corpus features are computed."""

from dataclasses import dataclass

import numpy as np

from compoundry.io.store import Store
from compoundry.utils.arrays import Array, normalise_or_zero, normalise_rows

#: The ways in which two words occur as a pair. `separated` is two nouns with one or two function words between them,
#: and `joined` is closed or hyphenated.
RELATIONS = ("nouns", "adjacent", "separated", "closed", "hyphenated", "joined")
#: The relations whose matrices are factorised.
FACTORISED_RELATIONS = ("nouns", "adjacent", "separated")
#: The relations in which each word has the centroid of its partners' vectors.
CENTROID_RELATIONS = ("nouns", "joined")
#: A pair's count n is stored in one byte, as round(LOG_COUNT_SCALE * ln(n + 1)).
LOG_COUNT_SCALE = 16


@dataclass(frozen=True)
class Lexicon:
    """Arrays by spelling id, which is the vocabulary id of the most frequent of a word's homographs.

    The word arrays cover the most frequent ids. Their last row is zero, and stands for all other words.
    """

    #: The spelling id of each vocabulary id.
    spelling_ids: Array
    #: The pairs in compressed sparse row form: the offset of each first word, and the sorted second words.
    pair_offsets: Array
    second_ids: Array
    #: (pairs + 1, relations). The last row is zero.
    log_counts: Array
    #: (words, relations, 2): the number of distinct partners of a word in first and in second position.
    family_sizes: Array
    #: (words, factorised relations + centroid relations, 2): rows of `role_vectors`, by position.
    role_rows: Array
    #: int8 directions. Row 0 is zero.
    role_vectors: Array
    #: (words, centroid relations, 2): the length of the sum of the partners' unit vectors.
    centroid_lengths: Array
    #: The mean unit vector of the word2vec space, and its principal axes as columns.
    mean_vector: Array
    axes: Array

    def get_word_rows(self, spelling_ids: Array) -> Array:
        """Return the row in the word arrays of each of `spelling_ids`."""
        return np.minimum(spelling_ids, len(self.family_sizes) - 1)

    def get_log_counts(self, first_ids: Array, second_ids: Array) -> Array:
        """Return ln(count + 1) of each pair of spelling ids, with one column for each of `RELATIONS`."""
        low, stop = self.pair_offsets[first_ids], self.pair_offsets[first_ids + 1]
        indices = np.full(len(low), -1)
        if len(self.second_ids):
            # A binary search in all rows at once, which reads only a few pages of the memory-mapped arrays.
            for bit in reversed(range(int((stop - low).max(initial=0)).bit_length())):
                probes = low + ((1 << bit) - 1)
                is_before = (probes < stop) & (self.second_ids.take(probes, mode="clip") < second_ids)
                low = np.where(is_before, probes + 1, low)
            is_found = (low < stop) & (self.second_ids.take(low, mode="clip") == second_ids)
            indices[is_found] = low[is_found]
        return self.log_counts[indices] / np.float32(LOG_COUNT_SCALE)

    def save(self, store: Store) -> None:
        """Write the lexicon to `store`."""
        # These are mostly zeros or small numbers. The other arrays gain little, and stay memory-mapped.
        compressed_names = {"log_counts", "pair_offsets", "family_sizes", "role_rows", "centroid_lengths"}
        for name, values in vars(self).items():
            (store.save_compressed if name in compressed_names else store.save)(**{name: values})

    @classmethod
    def load(cls, store: Store) -> "Lexicon":
        """Read a lexicon from `store`."""
        return cls(**store.load_arrays())


def centre_vectors(vectors: Array, mean_vector: Array) -> Array:
    """Return the unit vectors from `mean_vector` to the directions of `vectors`. Zero and NaN rows become zero."""
    return normalise_or_zero(normalise_rows(vectors) - mean_vector)
