"""Weighted addition, corrected by its residuals on training pairs with the same or similar constituents."""

import numpy as np

from compoundry.composition.base import CompositionModel, Pairs, TrainingSet
from compoundry.composition.examples import build_examples, compute_reliability, sort_by_count, sum_by_group
from compoundry.composition.regression import combine_terms, fit_scalar_weights
from compoundry.composition.simple import WeightedAdditive
from compoundry.utils.arrays import Array, build_pair_keys, find_sorted, normalise_or_zero

#: A word's correction uses this many nearest training words, which may include the word itself.
_NEIGHBOUR_COUNT = 10
#: Each of those contributes at most this many of its most frequent pairs.
_MAX_FAMILY_SIZE = 50
#: Similarity is the cosine to this power.
_SIMILARITY_EXPONENT = 4
#: The weights of the corrections are fitted on this many pairs.
_TUNING_PAIR_COUNT = 1000
_BLOCK_SIZE = 256
_RESIDUAL_BLOCK_SIZE = 512


class Analogy(CompositionModel):
    """c = a u + b v + g r(u) + h r'(v).

    r(u) = sum_i k_i w_i e_i / (1 + sum_i k_i w_i), where e_i is the residual of weighted addition for
    training pair i, w_i its reliability, and k_i the similarity of its first word to u. r' is the same
    for second words. The four scalars are fitted with each pair left out of its own corrections.
    """

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        additive_parameters = WeightedAdditive().estimate_parameters(training)
        examples = build_examples(training, _TUNING_PAIR_COUNT)
        terms = self.set_state(training, additive_parameters)._build_terms(examples.pairs, leave_one_out=True)
        return additive_parameters | {
            "strengths": fit_scalar_weights(terms, examples.targets, examples.weights)
        }

    def compose(self, pairs: Pairs) -> Array:
        return combine_terms(self.parameters["strengths"], self._build_terms(pairs, leave_one_out=False))

    def _build_terms(self, pairs: Pairs, leave_one_out: bool) -> list[Array]:
        training = self.training
        scalars = self.parameters["scalars"]
        swapped = TrainingSet(
            training.pairs.swap_constituents(), training.observed, training.rows, training.counts
        )
        return [
            *pairs.constituents,
            _compute_correction(training, scalars, pairs, leave_one_out),
            _compute_correction(swapped, scalars[::-1], pairs.swap_constituents(), leave_one_out),
        ]


def _compute_correction(training: TrainingSet, scalars: Array, pairs: Pairs, leave_one_out: bool) -> Array:
    """Compute r(u) for each pair's first word. With `leave_one_out`, the pair's own residual is excluded."""
    words, word_indices = np.unique(pairs.first, return_inverse=True)
    candidates = np.flatnonzero(np.bincount(training.pairs.first))
    nearest, similarities = _find_most_similar(pairs.vectors[words], training.pairs.vectors[candidates])
    neighbours, neighbour_indices = np.unique(candidates[nearest], return_inverse=True)

    members = training.take(_select_family_members(training, neighbours))
    member_neighbours = np.searchsorted(neighbours, members.pairs.first)
    family_sums = _sum_residuals(members, scalars, member_neighbours, len(neighbours))
    totals = np.zeros((len(words), family_sums.shape[1]))
    for rank in range(neighbour_indices.shape[1]):
        totals += similarities[:, rank, None] * family_sums[neighbour_indices[:, rank]]
    totals = totals[word_indices]

    if leave_one_out:
        is_self = neighbours[neighbour_indices] == words[:, None]
        self_similarities = (similarities * is_self).sum(axis=1)[word_indices]
        keys, key_indices = np.unique(build_pair_keys(pairs.first, pairs.second), return_inverse=True)
        matches = find_sorted(keys, build_pair_keys(members.pairs.first, members.pairs.second))
        own_members = np.flatnonzero(matches >= 0)
        own_sums = _sum_residuals(members.take(own_members), scalars, matches[own_members], len(keys))
        totals -= self_similarities[:, None] * own_sums[key_indices]
    return totals[:, :-1] / (1 + totals[:, -1:])


def _select_family_members(training: TrainingSet, words: Array) -> Array:
    """Return the indices of the `_MAX_FAMILY_SIZE` most frequent training pairs that begin with each of `words`."""
    indices = sort_by_count(training)
    indices = indices[np.isin(training.pairs.first[indices], words)]
    indices = indices[np.argsort(training.pairs.first[indices], kind="stable")]
    first_words = training.pairs.first[indices]
    ranks_in_family = np.arange(len(indices)) - np.searchsorted(first_words, first_words)
    return indices[ranks_in_family < _MAX_FAMILY_SIZE]


def _sum_residuals(members: TrainingSet, scalars: Array, group_indices: Array, group_count: int) -> Array:
    """Return sum_i w_i e_i for each group of `members`, with sum_i w_i as a last column."""
    sums = np.zeros((group_count, members.pairs.vectors.shape[1] + 1))
    weights = compute_reliability(members.counts)
    sums[:, -1] = np.bincount(group_indices, weights, group_count)
    for start in range(0, len(members), _RESIDUAL_BLOCK_SIZE):
        indices = np.arange(start, min(start + _RESIDUAL_BLOCK_SIZE, len(members)))
        block = members.take(indices)
        residuals = block.targets - combine_terms(scalars, block.pairs.constituents)
        groups, block_groups = np.unique(group_indices[indices], return_inverse=True)
        sums[groups, :-1] += sum_by_group(residuals, block_groups, len(groups), weights[indices])
    return sums


def _find_most_similar(vectors: Array, candidates: Array) -> tuple[Array, Array]:
    """Return for each of the `vectors` the row indices and similarities of its nearest `candidates`."""
    count = min(_NEIGHBOUR_COUNT, len(candidates))
    vectors = normalise_or_zero(vectors.astype(np.float64))
    candidates = normalise_or_zero(candidates.astype(np.float64))
    nearest = np.empty((len(vectors), count), dtype=np.int64)
    cosines = np.empty((len(vectors), count))
    for start in range(0, len(vectors), _BLOCK_SIZE):
        block = slice(start, start + _BLOCK_SIZE)
        block_cosines = vectors[block] @ candidates.T
        nearest[block] = np.argpartition(block_cosines, -count, axis=1)[:, -count:]
        cosines[block] = np.take_along_axis(block_cosines, nearest[block], axis=1)
    return nearest, np.maximum(cosines, 0) ** _SIMILARITY_EXPONENT
