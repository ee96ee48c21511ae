"""The covariance function of a format-1 Gaussian process."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from compoundry.utils.arrays import Array

#: The groups of features that measure how well attested a pair is. They have a separate RBF term.
ATTESTATION_GROUPS = ("counts", "analogy")


@dataclass(frozen=True)
class KernelInputs:
    """The features and word vectors of a set of pairs."""

    #: Groups of shape (pairs, 2, features).
    features: dict[str, Array]
    #: (pairs, 2): the modifier's and the head's row of `vectors`.
    words: Array
    vectors: Array

    def __len__(self) -> int:
        return len(self.words)

    def swap_constituents(self) -> "KernelInputs":
        """Return the pairs with modifier and head exchanged."""
        features = {name: group[:, ::-1] for name, group in self.features.items()}
        return replace(self, features=features, words=self.words[:, ::-1])

    def stack_features(self, *names: str) -> Array:
        """Concatenate the groups in `names`, scaled so that a dot product of rows is a mean."""
        groups = [self.features[name].reshape(len(self), -1) for name in names]
        columns = np.hstack(groups)
        return columns / np.sqrt(columns.shape[1])


def _iter_kernel_terms(left: KernelInputs, right: KernelInputs) -> Iterator[tuple[Array, Array]]:
    """Yield two matrices per kernel term: `left` against `right`, and against `right` reversed."""
    left_rows, left_words = np.unique(left.words, return_inverse=True)
    right_rows, right_words = np.unique(right.words, return_inverse=True)
    left_vectors = left.vectors[left_rows].reshape(len(left_rows), -1).astype(float)
    right_vectors = right.vectors[right_rows].reshape(len(right_rows), -1).astype(float)
    cosines = left_vectors @ right_vectors.T
    modifier_cosines, head_cosines = cosines[left_words[:, 0]], cosines[left_words[:, 1]]
    first, second = right_words.T
    yield from zip(
        _iter_ordered_terms(
            left, right, modifier_cosines.take(first, axis=1), head_cosines.take(second, axis=1)
        ),
        _iter_ordered_terms(
            left,
            right.swap_constituents(),
            modifier_cosines.take(second, axis=1),
            head_cosines.take(first, axis=1),
        ),
        strict=True,
    )


def _iter_ordered_terms(
    left: KernelInputs, right: KernelInputs, modifier_cosines: Array, head_cosines: Array
) -> Iterator[Array]:
    for name in sorted(left.features):
        yield left.stack_features(name) @ right.stack_features(name).T
    yield _compute_rbf_kernel(
        left.stack_features(*ATTESTATION_GROUPS), right.stack_features(*ATTESTATION_GROUPS)
    )
    radial = _compute_rbf_kernel(left.stack_features(*left.features), right.stack_features(*left.features))
    cosine_mean, cosine_product = (modifier_cosines + head_cosines) / 2, modifier_cosines * head_cosines
    yield from (radial, cosine_mean, cosine_product)
    yield cosine_mean * cosine_mean * 2 - cosine_product  # the mean of the two squares
    yield radial * cosine_mean
    yield radial * cosine_product


def _compute_rbf_kernel(left: Array, right: Array) -> Array:
    """Compute exp(-|x - x'|^2 / 2) for each row x of `left` and x' of `right`."""
    exponent = left @ right.T
    exponent -= np.sum(left**2, axis=1)[:, None] / 2
    exponent -= np.sum(right**2, axis=1) / 2
    return np.exp(exponent, out=exponent)


def compute_covariance(weights: Array, left: KernelInputs, right: KernelInputs) -> Array:
    """Compute the covariance matrix between `left` and `right`, without noise.

    `weights` has shape (terms, 2): the weights of each term's symmetric and antisymmetric parts.
    """
    total = np.zeros((len(left), len(right)))
    for (symmetric, antisymmetric), (same_order, reversed_order) in zip(
        weights, _iter_kernel_terms(left, right), strict=True
    ):
        total += (symmetric + antisymmetric) / 2 * same_order
        total += (symmetric - antisymmetric) / 2 * reversed_order
    return total
