"""Building a `Lexicon` from a corpus and its word2vec space. No rating is used."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from compoundry.corpus.counts import SparseCounter
from compoundry.corpus.tokens import FIRST_WORD, Stream, WordClass, get_word_classes, get_word_ids
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.prediction.lexicon import (
    CENTROID_RELATIONS,
    FACTORISED_RELATIONS,
    LOG_COUNT_SCALE,
    RELATIONS,
    Lexicon,
    centre_vectors,
)
from compoundry.spaces.factorisation.ppmi import compute_column_totals, compute_ppmi
from compoundry.spaces.space import Space
from compoundry.utils.arrays import Array, build_pair_keys, normalise_or_zero, normalise_rows
from compoundry.utils.text import strip_mark

#: The width of the role vectors, and the number of principal axes of the word2vec space.
_RANK, _AXIS_COUNT = 80, 200
#: The factorisations and the principal axes come from this many words, onto which all others are projected.
_CORE_WORD_COUNT = 6000
#: The mean vector is taken over this many of the most frequent words. The mean of the nouns alone would remove
#: a direction that predicts sensibility.
_CENTRING_WORD_COUNT = 50_000
#: Context distribution smoothing in PPMI.
_CONTEXT_EXPONENT = 0.75
#: Shorter words are too often substrings of other words by chance.
_MIN_CONSTITUENT_LENGTH = 3
_MAX_SEPARATED_DISTANCE = 3


def _find_spelling_ids(spellings: pa.Array) -> Array:
    """Return for each of `spellings` the index of its first occurrence."""
    codes = spellings.dictionary_encode().indices.to_numpy()
    return np.unique(codes, return_index=True)[1].astype(np.int32)[codes]


def count_token_pairs(stream: Stream, spelling_ids: Array, is_noun: Array) -> dict[str, csr_array]:
    """Count the relations ``nouns``, ``adjacent`` and ``separated`` by spelling id.

    ``adjacent`` has the content words and names before a word with `is_noun`, which is a mask of the spelling ids.
    """
    counters = {name: SparseCounter(len(spelling_ids), len(spelling_ids)) for name in FACTORISED_RELATIONS}
    for tokens in stream():
        positions = np.flatnonzero(
            (get_word_classes(tokens) != WordClass.OTHER) | (get_word_ids(tokens) < FIRST_WORD)
        )
        ids, classes = spelling_ids[get_word_ids(tokens[positions])], get_word_classes(tokens[positions])
        distances = np.diff(positions)
        are_nouns = (classes[:-1] == WordClass.NOUN) & (classes[1:] == WordClass.NOUN)
        masks = {
            "nouns": are_nouns & (distances == 1),
            "adjacent": (ids[:-1] >= FIRST_WORD) & is_noun[ids[1:]] & (distances == 1),
            "separated": are_nouns & (distances > 1) & (distances <= _MAX_SEPARATED_DISTANCE),
        }
        for name, mask in masks.items():
            starts = np.flatnonzero(mask)
            counters[name].add(ids[starts], ids[starts + 1])
    return {name: counter.get_counts() for name, counter in counters.items()}


def count_joined_pairs(spellings: pa.Array, counts: Array, word_count: int) -> dict[str, csr_array]:
    """Count the tokens that join two of the first `word_count` `spellings`, as ``closed`` and ``hyphenated``."""

    def find_ids(texts: pa.Array) -> Array:
        return pc.index_in(texts, spellings[:word_count]).fill_null(-1).to_numpy()

    lengths = pc.utf8_length(spellings).to_numpy()
    # Rows: the first word, the second word, the count, and whether a hyphen is between the words.
    matches = [np.empty((4, 0), np.int64)]
    for first_length in np.unique(lengths[:word_count].clip(min=_MIN_CONSTITUENT_LENGTH)).tolist():
        ids = np.flatnonzero(lengths >= first_length + _MIN_CONSTITUENT_LENGTH)
        first_ids = find_ids(pc.utf8_slice_codeunits(spellings.take(ids), 0, first_length))
        ids, first_ids = ids[first_ids >= 0], first_ids[first_ids >= 0]
        suffixes = pc.utf8_slice_codeunits(spellings.take(ids), first_length)
        has_hyphen = pc.starts_with(suffixes, "-")
        second_ids = find_ids(pc.if_else(has_hyphen, pc.utf8_slice_codeunits(suffixes, 1), suffixes))
        is_match = (second_ids >= 0) & (lengths[second_ids] >= _MIN_CONSTITUENT_LENGTH)
        columns = [first_ids, second_ids, counts[ids], has_hyphen.to_numpy(zero_copy_only=False)]
        matches.append(np.array(columns, np.int64)[:, is_match])
    first_ids, second_ids, pair_counts, is_hyphenated = np.hstack(matches)
    return {
        name: csr_array((pair_counts[mask], (first_ids[mask], second_ids[mask])), (len(spellings),) * 2)
        for name, mask in {"closed": is_hyphenated == 0, "hyphenated": is_hyphenated == 1}.items()
    }


def _merge_counts(matrices: list[csr_array]) -> dict[str, Array]:
    """Return the pair arrays of a `Lexicon`, for the union of the entries of `matrices`."""
    entries = [matrix.tocoo() for matrix in matrices]
    union = sum(matrices[1:], matrices[0])
    union.sort_indices()
    keys = build_pair_keys(*union.tocoo().coords)
    log_counts = np.zeros((len(keys) + 1, len(matrices)), np.uint8)
    for column, entry in enumerate(entries):
        rows = np.searchsorted(keys, build_pair_keys(*entry.coords))
        log_counts[rows, column] = np.rint(LOG_COUNT_SCALE * np.log1p(entry.data)).clip(max=255)
    return {
        "pair_offsets": union.indptr,
        "second_ids": union.indices.astype(np.int32),
        "log_counts": log_counts,
    }


def _select_core(weights: Array) -> Array:
    return np.argsort(-weights.astype(float), kind="stable")[:_CORE_WORD_COUNT]


def _factorise_counts(counts: csr_array, rank: int, seed: int) -> list[Array]:
    """Return U sqrt(S) and V sqrt(S), where U S V' approximates the PPMI of `counts`."""
    weighted = compute_ppmi(counts, compute_column_totals(counts) ** _CONTEXT_EXPONENT)
    rows, columns = (_select_core(weighted.sum(axis=axis)) for axis in (1, 0))
    left, values, right = randomized_svd(weighted[rows][:, columns], rank, n_iter=2, random_state=seed)
    is_significant = values > 1e-4 * values[0]
    scales = is_significant / np.sqrt(np.where(is_significant, values, 1))
    return [weighted[:, columns] @ (right.T * scales), weighted[rows].T @ (left * scales)]


def _quantise_roles(matrices: list[Array]) -> dict[str, Array]:
    """Return the nonzero rows of `matrices` as int8 directions, with the index of each word's rows."""
    role_rows = np.zeros((len(matrices[0]) + 1, len(matrices)), np.int32)
    parts = [np.zeros((1, matrices[0].shape[1]), np.int8)]
    for column, matrix in enumerate(matrices):
        maxima = np.abs(matrix).max(axis=1, keepdims=True)
        rows = np.flatnonzero(maxima)
        role_rows[rows, column] = sum(map(len, parts)) + np.arange(len(rows))
        parts.append(np.rint(matrix[rows] * (127 / maxima[rows])).astype(np.int8))
    return {"role_rows": role_rows.reshape(len(role_rows), -1, 2), "role_vectors": np.vstack(parts)}


def _append_zero_row(values: Array) -> Array:
    return np.concatenate([values, np.zeros_like(values[:1])])


def build_lexicon(stream: Stream, vocabulary: Vocabulary, space: Space, seed: int) -> Lexicon:
    """Build the lexicon of a corpus and its word2vec `space`. `seed` seeds the randomised SVD."""
    spellings = pa.array(map(strip_mark, vocabulary.words["word"].to_pylist()), pa.string())
    spelling_ids = _find_spelling_ids(spellings)
    is_noun = np.bincount(spelling_ids, vocabulary.words["noun"].to_numpy(), len(spelling_ids)) > 0
    is_noun[:FIRST_WORD] = False
    word_count = min(len(space.words) + FIRST_WORD, len(spelling_ids))
    counts = count_token_pairs(stream, spelling_ids, is_noun)
    counts |= count_joined_pairs(spellings, vocabulary.counts, word_count)
    counts["joined"] = counts["closed"] + counts["hyphenated"]
    matrices = {name: counts[name][:word_count, :word_count].astype(np.float32) for name in RELATIONS}
    family_sizes = np.array(
        [[matrices[name].count_nonzero(axis=axis) for axis in (1, 0)] for name in RELATIONS], np.int32
    )

    space_rows = space.get_rows(vocabulary.get_words(np.arange(word_count)))
    vectors = space.vectors[space_rows] * (space_rows >= 0)[:, None]
    core = _select_core(family_sizes[RELATIONS.index("nouns")].sum(axis=0) - (space_rows < 0))
    core = core[space_rows[core] >= 0]
    mean_vector = normalise_rows(space.vectors[:_CENTRING_WORD_COUNT]).mean(axis=0)
    vectors = centre_vectors(vectors, mean_vector)
    axes = np.linalg.eigh(vectors[core].T @ vectors[core])[1][:, ::-1][:, :_AXIS_COUNT]
    rank = min(_RANK, axes.shape[1], word_count)
    reduced = normalise_or_zero(vectors @ axes[:, :rank])

    roles = [role for name in FACTORISED_RELATIONS for role in _factorise_counts(matrices[name], rank, seed)]
    memberships = [matrices[name].sign() for name in CENTROID_RELATIONS]
    centroids = [matrix @ reduced for members in memberships for matrix in (members, members.T)]
    centroid_lengths = np.column_stack([np.linalg.norm(centroid, axis=1) for centroid in centroids])
    return Lexicon(
        spelling_ids=spelling_ids,
        **_merge_counts([counts[name] for name in RELATIONS]),
        family_sizes=_append_zero_row(family_sizes.transpose(2, 0, 1)),
        **_quantise_roles(roles + centroids),
        centroid_lengths=_append_zero_row(centroid_lengths.reshape(word_count, -1, 2)),
        mean_vector=mean_vector,
        axes=np.ascontiguousarray(axes),
    )
