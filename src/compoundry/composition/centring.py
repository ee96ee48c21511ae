"""The transform of a count space in which the regularised lexical function is fitted."""

from dataclasses import dataclass, replace

import numpy as np

from compoundry.composition.base import TrainingSet
from compoundry.utils.arrays import Array, normalise_or_zero, normalise_rows

#: A dimension of unit vectors with a smaller standard deviation holds only rounding error, and is zeroed.
_MIN_DEVIATION = 1e-6


@dataclass(frozen=True)
class _Centring:
    #: Whether components are replaced by their square roots, which needs a non-negative space.
    use_square_root: bool
    centre: Array | float = 0.0
    scale: Array | float = 1.0

    def __call__(self, vectors: Array) -> Array:
        scaled = normalise_rows(np.sqrt(vectors) if self.use_square_root else vectors)
        return normalise_or_zero((scaled - self.centre) * self.scale)


def centre_training(training: TrainingSet) -> TrainingSet:
    """Map word and phrase vectors to centred, standardised unit vectors.

    In a non-negative space the components are first replaced by their square roots, so that no
    single dimension dominates a cosine. The centre is the mean head of the training pairs. Each
    dimension is then scaled to the same standard deviation over words. Neither step reads a phrase
    vector, so held-out pairs stay held out.
    """
    vectors = training.pairs.vectors
    scaling = _Centring(use_square_root=bool(vectors.min() >= 0))
    # The pseudo-count of one keeps the centre distinct from any word if there are very few heads.
    weights = np.bincount(training.pairs.second, minlength=len(vectors)) + 1
    centring = replace(scaling, centre=(weights / weights.sum()).astype(np.float32) @ scaling(vectors))
    deviations = centring(vectors).std(axis=0)
    centring = replace(centring, scale=1 / np.where(deviations > _MIN_DEVIATION, deviations, np.inf))
    return replace(training, pairs=replace(training.pairs, vectors=centring(vectors)), transform=centring)
