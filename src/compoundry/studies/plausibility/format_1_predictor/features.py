"""The features of word pairs on which a format-1 Gaussian process was trained."""

import numpy as np

from compoundry.composition.config import MeasureConfig
from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.composition.measures import MEASURES, build_measure_input
from compoundry.studies.plausibility.pair_statistics import PairCounts, PairStatistics
from compoundry.utils.arrays import Array, compute_cosine

COMPOSITION_MEASURES = ("head_proximity", "modifier_proximity", "constituent_similarity", "entropy")
#: The low-rank models are evaluated at this rank and at full rank.
COARSE_RANK = 30
#: Added to the observed-to-expected ratio, so that its logarithm is finite.
_RATIO_OFFSET = 0.1


def compute_features(
    lexicon: dict[str, Array], pair_statistics: PairStatistics, model: CrossFittedModel, words: Array
) -> dict[str, Array]:
    """Compute the feature groups of `words`, which holds count-space rows in the shape (pairs, 2).

    Each group has the shape (pairs, 2, features). Axis 1 holds the given order, then the reversed order.
    """
    first, second = words.ravel(), words[:, ::-1].ravel()
    composed = build_measure_input(model, pair_statistics.build_pairs(first, second), config=MeasureConfig())
    vectors = lexicon["vectors"]
    groups = {
        "words": lexicon["profiles"][first],
        "counts": _compute_count_features(lexicon, pair_statistics, first, second),
        "similarity": compute_cosine(vectors[first].astype(float), vectors[second].astype(float)),
        "analogy": _compute_analogy_features(lexicon, pair_statistics, first, second),
        "composition": np.column_stack([MEASURES[name].compute(composed) for name in COMPOSITION_MEASURES]),
    }
    return {name: np.nan_to_num(group).reshape(-1, 2, group.shape[1]) for name, group in groups.items()}


def _compute_count_features(
    lexicon: dict[str, Array], pair_statistics: PairStatistics, first: Array, second: Array
) -> Array:
    joined = [
        PairCounts(lexicon[f"{spelling}_keys"], lexicon[f"{spelling}_counts"])
        for spelling in ("closed", "hyphenated")
    ]
    spellings = np.column_stack([pairs.get(first, second) for pairs in (pair_statistics.adjacent, *joined)])
    counts = np.column_stack([spellings, spellings.sum(axis=1)])
    return np.column_stack([np.log1p(counts), counts > 0, np.log1p(pair_statistics.nouns.get(first, second))])


def _compute_analogy_features(
    lexicon: dict[str, Array], pair_statistics: PairStatistics, first: Array, second: Array
) -> Array:
    columns = []
    for table_index, pairs in enumerate([pair_statistics.nouns, pair_statistics.adjacent]):
        left, right = lexicon["factors"][table_index]
        left, right = left[first].astype(float), right[second].astype(float)
        columns += [
            compute_cosine(left, right),
            compute_cosine(left[:, :COARSE_RANK], right[:, :COARSE_RANK]),
        ]
        first_marginals, second_marginals = lexicon["masses"][table_index]
        for replaced, first_rows, second_rows in (
            (first, lexicon["analogues"][first], second[:, None]),
            (second, first[:, None], lexicon["analogues"][second]),
        ):
            analogue_weights = lexicon["likeness"][replaced]
            first_grid, second_grid = np.broadcast_arrays(first_rows, second_rows)
            counts = pairs.get(first_grid.ravel(), second_grid.ravel())
            observed = np.sum(analogue_weights * np.log1p(counts).reshape(analogue_weights.shape), axis=1)
            expected = np.sum(
                analogue_weights * first_marginals[first_rows] * second_marginals[second_rows], axis=1
            )
            columns.append(np.log(observed / expected + _RATIO_OFFSET))
    return np.column_stack(columns)
