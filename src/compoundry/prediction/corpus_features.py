"""Features of word pairs from a run's word2vec space and its `Lexicon`. They do not depend on ratings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from compoundry.corpus.vocabulary import Vocabulary
from compoundry.prediction.lexicon import (
    CENTROID_RELATIONS,
    FACTORISED_RELATIONS,
    RELATIONS,
    Lexicon,
    centre_vectors,
)
from compoundry.spaces.space import Space
from compoundry.utils.arrays import Array, normalise_or_zero
from compoundry.utils.lazy_matrix import iter_row_blocks
from compoundry.utils.text import strip_mark

#: Maps vocabulary keys or phrases to vectors in the word2vec space, with a NaN row for one that does not occur.
CompoundEncoder = Callable[[list[str]], Array]

_SPELLING_COLUMNS = [RELATIONS.index(name) for name in ("adjacent", "closed", "hyphenated")]
_CENTROID_COLUMNS = [RELATIONS.index(name) for name in CENTROID_RELATIONS]
#: The columns of `WordFeatures.compute_analogies`.
_ANALOGY_COUNT = 2 * len(FACTORISED_RELATIONS) + 2 * len(CENTROID_RELATIONS)
#: The low-rank models are also evaluated on this many leading dimensions.
_COARSE_RANK = 25
#: Keeps the role vectors of a batch of pairs in the processor's cache.
_BATCH_SIZE = 512


def _multiply_rows(left: Array, right: Array) -> Array:
    return np.einsum("...i,...i->...", left, right)


@dataclass(frozen=True)
class WordFeatures:
    """What the corpus says about some distinct words. A word that never occurs has the spelling id -1."""

    keys: list[str]
    spelling_ids: Array
    is_noun: Array
    #: Centred unit vectors, which are zero for a word without a word2vec vector.
    vectors: Array
    #: The directions of `vectors` on the principal axes.
    reduced_vectors: Array
    #: Frequencies, length and family sizes.
    profiles: Array
    #: (words, factorised relations + centroid relations, 2, rank): unit vectors, by position.
    roles: Array
    #: (words, centroid relations, 2)
    centroid_lengths: Array
    centroid_sizes: Array

    def compute_analogies(self, first: Array, second: Array, log_counts: Array) -> Array:
        """Return how well the words at the indices `first` go before those at `second`, judging by similar pairs."""
        factor_count = len(FACTORISED_RELATIONS)
        left, right = self.roles[first, :, 0], self.roles[second, :, 1]
        columns = [
            _multiply_rows(left[:, :factor_count, :rank], right[:, :factor_count, :rank])
            for rank in (None, _COARSE_RANK)
        ]
        for position, centroids, own, partners in ((0, left, first, second), (1, right, second, first)):
            partner_vectors = self.reduced_vectors[partners, : centroids.shape[2]]
            squared_lengths = _multiply_rows(partner_vectors, partner_vectors)[:, None]
            lengths = self.centroid_lengths[own, :, position]
            products = lengths * np.einsum("ijk,ik->ij", centroids[:, factor_count:], partner_vectors)
            products /= np.sqrt(np.maximum(squared_lengths, 1e-12))
            # The cosine of the partner with the centroid of the word's other partners.
            is_member = (log_counts[:, _CENTROID_COLUMNS] > 0) & (squared_lengths > 0)
            other_lengths = np.sqrt(np.maximum(lengths**2 - is_member * (2 * products - 1), 0.01))
            has_others = self.centroid_sizes[own, :, position] > is_member
            columns.append(has_others * ((products - is_member) / other_lengths).clip(-1, 1))
        return np.hstack(columns)

    def compute_similarities(self, first: Array, second: Array) -> Array:
        """Return the cosines of the words' vectors and of their role vectors."""
        cosines = [
            _multiply_rows(values[first], values[second]).reshape(len(first), -1)
            for values in (self.vectors, self.roles)
        ]
        return np.hstack(cosines)


class CorpusPairs:
    """Pairs of vocabulary keys, with the features of their words."""

    def __init__(self, lexicon: Lexicon, words: WordFeatures, modifiers: Array, heads: Array):
        self._lexicon = lexicon
        self.words = words
        #: The index of each pair's constituents in `words`.
        self.modifiers, self.heads = modifiers, heads

    @property
    def is_covered(self) -> Array:
        """Whether both words of each pair occur in the corpus."""
        return (self.words.spelling_ids[self.modifiers] >= 0) & (self.words.spelling_ids[self.heads] >= 0)

    def take(self, rows: Array) -> "CorpusPairs":
        """Select pairs by indices or mask."""
        return CorpusPairs(self._lexicon, self.words, self.modifiers[rows], self.heads[rows])

    def shuffle_heads(self, seed: int) -> "CorpusPairs":
        """Return random recombinations of the modifiers and the heads."""
        heads = np.random.default_rng(seed).permutation(self.heads)
        return CorpusPairs(self._lexicon, self.words, self.modifiers, heads)

    @cached_property
    def scalars(self) -> dict[str, Array]:
        """The groups ``counts``, ``analogy``, ``similarity`` and ``words`` of covered pairs."""
        words = self.words
        batches = list(iter_row_blocks(len(self.heads), _BATCH_SIZE))
        counts, analogies = [], []
        for first, second in ((self.modifiers, self.heads), (self.heads, self.modifiers)):
            log_counts = self._lexicon.get_log_counts(words.spelling_ids[first], words.spelling_ids[second])
            total = np.log1p(np.expm1(log_counts[:, _SPELLING_COLUMNS]).sum(axis=1, keepdims=True))
            counts += [log_counts, total, log_counts[:, _SPELLING_COLUMNS] > 0, total > 0]
            analogies.append(
                np.vstack(
                    [words.compute_analogies(first[rows], second[rows], log_counts[rows]) for rows in batches]
                )
            )
        similarities = [
            words.compute_similarities(self.modifiers[rows], self.heads[rows]) for rows in batches
        ]
        return {
            "counts": np.hstack(counts),
            "analogy": np.hstack(analogies),
            "similarity": np.vstack(similarities),
            "words": np.hstack([words.profiles[self.modifiers], words.profiles[self.heads]]),
        }

    def _select_family_scalars(self) -> Array:
        """Return the few scalars that describe a closed compound, which would count for little among all of them."""
        columns = [self.scalars["counts"][:, _SPELLING_COLUMNS[1:]], self.scalars["similarity"][:, 0]]
        # The last four analogies of an order are the centroid cosines, by position and then by relation.
        columns.append(self.scalars["analogy"][:, [_ANALOGY_COUNT - 3, _ANALOGY_COUNT - 1]])
        for position, indices in enumerate((self.modifiers, self.heads)):
            frequencies, homograph_offsets, lengths = self.words.profiles[indices, :3].T
            family_sizes = self.words.centroid_sizes[indices, -1, position]
            columns += [frequencies + homograph_offsets, lengths, np.log1p(family_sizes, dtype=np.float32)]
        return np.column_stack(columns)

    def find_unattested_pairs(self) -> Array:
        """Return a mask of the pairs that occur in neither order as adjacent, closed or hyphenated words."""
        counts = self.scalars["counts"].reshape(len(self.heads), 2, -1)
        return counts[:, :, _SPELLING_COLUMNS].sum(axis=(1, 2)) == 0

    def get_relatedness_columns(self) -> Array:
        """Return the analogies of each pair in its own order, and the cosine of its words."""
        return np.column_stack(
            [self.scalars["analogy"][:, :_ANALOGY_COUNT], self.scalars["similarity"][:, 0]]
        )

    def compute_features(self) -> dict[str, Array]:
        """Compute the `Features` of covered pairs."""
        scalars = self.scalars
        return {
            "corpus_scalars": np.hstack(list(scalars.values())),
            "corpus_attestation_scalars": np.hstack([scalars["counts"], scalars["analogy"]]),
            "corpus_family_scalars": self._select_family_scalars(),
            "corpus_modifier_factors": self.words.reduced_vectors[self.modifiers],
            "corpus_head_factors": self.words.reduced_vectors[self.heads],
        }


class CorpusFeatureSource:
    """Looks up words and compounds. `encode_contexts` gives vectors to the compounds that `space` lacks."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        space: Space,
        lexicon: Lexicon,
        encode_contexts: CompoundEncoder | None = None,
    ):
        self.vocabulary = vocabulary
        self._space, self._lexicon, self._encode_contexts = space, lexicon, encode_contexts

    def look_up_pairs(self, modifiers: Sequence[str], heads: Sequence[str]) -> CorpusPairs:
        """Look up pairs of vocabulary keys."""
        indices, keys = pd.factorize(np.array([*modifiers, *heads], object))
        return CorpusPairs(self._lexicon, self._look_up_words(keys.tolist()), *indices.reshape(2, -1))

    def _find_ids(self, keys: list[str]) -> Array:
        """Return the vocabulary id of each key, or else that of its most frequent homograph, or -1."""
        ids = self.vocabulary.find(keys)
        if missing := {key: index for index in np.flatnonzero(ids < 0) if (key := keys[index])}:
            for key, homograph_ids in self.vocabulary.find_homographs(missing).items():
                ids[missing[key]] = min(homograph_ids, default=-1)
        return ids

    def _get_vectors(self, space_rows: Array) -> Array:
        vectors = self._space.vectors[space_rows.clip(min=0)] * (space_rows >= 0)[:, None]
        return centre_vectors(vectors, self._lexicon.mean_vector)

    def _look_up_words(self, keys: list[str]) -> WordFeatures:
        lexicon, vocabulary = self._lexicon, self.vocabulary
        ids = self._find_ids(keys)
        spelling_ids = lexicon.spelling_ids[ids]
        # A word without a vector takes that of its most frequent homograph.
        space_rows = self._space.get_rows(keys)
        needs_homograph = (space_rows < 0) & (ids >= 0)
        space_rows[needs_homograph] = self._space.get_rows(
            vocabulary.get_words(spelling_ids[needs_homograph])
        )
        vectors = self._get_vectors(space_rows)

        rows = lexicon.get_word_rows(spelling_ids)
        family_sizes = lexicon.family_sizes[rows]
        log_counts = np.log1p(vocabulary.counts[[ids, spelling_ids]])
        profiles = [
            log_counts[1],
            log_counts[0] - log_counts[1],
            [len(strip_mark(key)) for key in keys],
            *(np.log1p(family_sizes.reshape(len(keys), 2 * len(RELATIONS)).T) - log_counts[1] / 2),
        ]
        return WordFeatures(
            keys=keys,
            spelling_ids=np.where(ids >= 0, spelling_ids, -1),
            is_noun=vocabulary.words["noun"].take(ids.clip(min=0)).to_numpy() & (ids >= 0),
            vectors=vectors,
            reduced_vectors=normalise_or_zero(vectors @ lexicon.axes),
            profiles=np.column_stack(profiles).astype(np.float32),
            roles=normalise_or_zero(lexicon.role_vectors[lexicon.role_rows[rows]].astype(np.float32)),
            centroid_lengths=lexicon.centroid_lengths[rows],
            centroid_sizes=family_sizes[:, _CENTROID_COLUMNS],
        )

    def compute_compound_features(self, pairs: CorpusPairs, compounds: list[str]) -> dict[str, Array]:
        """Compute the `Features` that compare the keys `compounds` with their constituents in `pairs`."""
        space_rows = self._space.get_rows(compounds)
        vectors = self._get_vectors(space_rows)
        if self._encode_contexts and (space_rows < 0).any():
            indices, keys = pd.factorize(np.array(compounds, object)[space_rows < 0])
            encoded = centre_vectors(self._encode_contexts(keys.tolist()), self._lexicon.mean_vector)
            vectors[space_rows < 0] = encoded[indices]
        modifiers, heads = pairs.words.vectors[pairs.modifiers], pairs.words.vectors[pairs.heads]
        others = (modifiers, heads, normalise_or_zero(modifiers + heads))
        cosines = [_multiply_rows(vectors, other) for other in others]
        scalars = [*cosines, space_rows >= 0, vectors.any(axis=1), np.log1p(self.vocabulary.count(compounds))]
        return {
            "corpus_compound_scalars": np.column_stack(scalars).astype(np.float32),
            "corpus_compounds": normalise_or_zero(vectors @ self._lexicon.axes),
            "corpus_products": modifiers * heads,
        }
