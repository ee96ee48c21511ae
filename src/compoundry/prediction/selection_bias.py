"""A correction for pairs that never occur in the corpus and that nobody selected for a rating list.

Lists are often built from pairs that are attested somewhere. Their unattested items are then far more related
than two arbitrary nouns, and a regression on them rates arbitrary pairs too high.
"""

from dataclasses import dataclass

import numpy as np

from compoundry.prediction.corpus_features import CorpusPairs
from compoundry.utils.arrays import Array

#: The correction needs this many unattested pairs, both rated and recombined.
_MIN_PAIR_COUNT = 50


@dataclass(frozen=True)
class SelectionCorrection:
    """Multiplies a value's distance from the lowest rating by min(1, density ratio of the pair's relatedness).

    The ratio compares the rated pairs with random recombinations of their words, as two normal distributions with
    one variance. It is one everywhere if the rated pairs are no more related than the recombinations.
    """

    #: The logarithm of the ratio is `get_relatedness_columns` @ `weights` + `intercept`.
    weights: Array
    intercept: Array
    lowest_rating: Array
    #: From `fit_link`: the expected rating of an unattested rated pair, given its held-out value.
    link: Array

    @classmethod
    def fit(
        cls, pairs: CorpusPairs, ratings: Array, held_out_values: Array, seed: int
    ) -> "SelectionCorrection | None":
        """Fit the correction to the rated `pairs`, or return None if too few of them are unattested."""
        from compoundry.prediction.calibration import fit_link  # SciPy is slow to import.

        samples = pairs, pairs.shuffle_heads(seed)
        masks = [sample.find_unattested_pairs() for sample in samples]
        if min(mask.sum() for mask in masks) < _MIN_PAIR_COUNT:
            return None
        columns = [sample.get_relatedness_columns() for sample in samples]
        scales = columns[0].std(axis=0)
        weights = 1 / np.where(scales > 1e-6, scales, np.inf)
        rated, recombined = (values[mask] @ weights for values, mask in zip(columns, masks, strict=True))
        slope = max(rated.mean() - recombined.mean(), 0) / max((rated.var() + recombined.var()) / 2, 1e-6)
        intercept = -slope * (rated.mean() + recombined.mean()) / 2
        outputs = held_out_values[masks[0]]
        link = fit_link((outputs - ratings.mean()) / ratings.std(), ratings[masks[0]])
        link[0] = ratings.mean() + ratings.std() * link[0]
        return cls(slope * weights, np.array(intercept), np.array(ratings.min()), link)

    def apply(self, relatedness: Array, predictions: Array) -> Array:
        """Correct `predictions` (pairs, 3): value, low, high. The interval keeps its upper limit, and so widens.

        `relatedness` is the result of `CorpusPairs.get_relatedness_columns`.
        """
        ratios = np.exp(np.minimum(relatedness @ self.weights + self.intercept, 0))
        values, low, high = predictions.T
        values = np.interp(values, *self.link)
        values, low = self.lowest_rating + ratios * (np.array([values, low]) - self.lowest_rating)
        return np.column_stack([values, np.minimum(low, values), np.maximum(high, values)])
