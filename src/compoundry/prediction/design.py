"""The terms of the regression, as they follow from the names of the feature groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from compoundry.composition.cross_fitting import hash_word
from compoundry.utils.arrays import Array

#: Group name -> (items, features). Every group has a linear term, and the suffix of its name adds others:
#:
#: - ``_scalars`` are standardised by column, and have a Gaussian kernel. All others have one common scale.
#: - ``_vectors`` have a Gaussian kernel.
#: - ``_factors`` have a bilinear term with each group of factors, themselves included.
Features = Mapping[str, Array]

#: The widths of the random Fourier features that approximate a Gaussian kernel.
_SCALAR_FOURIER_WIDTH, _VECTOR_FOURIER_WIDTH = 256, 1024
#: Standardised scalars are clipped, so that an extreme input cannot give an extreme prediction.
_MAX_STANDARD_SCORE = 5


@dataclass(frozen=True)
class Design:
    """The inputs of a regression. The rows of each matrix have a mean squared length near one."""

    #: One matrix for each linear term.
    blocks: list[Array]
    #: The matrices whose rows enter the bilinear terms.
    factors: list[Array]

    @property
    def factor_pairs(self) -> list[tuple[int, int]]:
        """The two indices into `factors` of each bilinear term."""
        return list(combinations_with_replacement(range(len(self.factors)), 2))

    def take(self, rows: Array | slice) -> "Design":
        """Select items by indices, mask or slice."""
        return Design([block[rows] for block in self.blocks], [factor[rows] for factor in self.factors])


def compute_feature_scale(name: str, values: Array) -> Array:
    """Return the divisor that gives the centred rows of the group `name` a mean squared length of one."""
    variances = values.var(axis=0, dtype=float)
    total_variance = variances * len(variances) if name.endswith("_scalars") else variances.sum(keepdims=True)
    # The variance of a constant column is rounding error.
    return np.sqrt(np.where(total_variance > 1e-10, total_variance, 1)).astype(np.float32)


@cache
def _generate_projection(name: str, input_width: int, output_width: int) -> Array:
    # The projection is not stored. Unlike Generator, RandomState gives the same numbers in every NumPy version.
    generator = np.random.RandomState(hash_word(name) % 2**32)
    return generator.standard_normal((input_width, output_width)).astype(np.float32)


def _compute_fourier_features(inputs: Array, width: int, name: str) -> Array:
    angles = inputs @ _generate_projection(name, inputs.shape[1], width // 2)
    features = np.empty((len(inputs), width), np.float32)
    np.cos(angles, out=features[:, : width // 2])
    np.sin(angles, out=features[:, width // 2 :])
    features *= np.float32(np.sqrt(2 / width))
    return features


def build_design(features: Features, means: Features, scales: Features) -> Design:
    """Standardise the groups that `means` names, and expand them into their terms."""
    design = Design([], [])
    for name in sorted(means):
        inputs = np.subtract(features[name], means[name], dtype=np.float32)
        inputs /= scales[name]
        if name.endswith("_scalars"):
            limit = np.float32(_MAX_STANDARD_SCORE / np.sqrt(inputs.shape[1]))
            inputs.clip(-limit, limit, out=inputs)
            design.blocks.append(_compute_fourier_features(inputs, _SCALAR_FOURIER_WIDTH, name))
        elif name.endswith("_vectors"):
            design.blocks.append(_compute_fourier_features(inputs, _VECTOR_FOURIER_WIDTH, name))
        elif name.endswith("_factors"):
            design.factors.append(inputs)
        design.blocks.append(inputs)
    return design
