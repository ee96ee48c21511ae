"""Linear transforms that align the spaces of several languages. Register a new method in `ALIGNMENTS`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np

from compoundry.utils.arrays import Array, compute_eigendecomposition, normalise_rows

#: Means and covariances are taken over this many of a language's most frequent words.
STATISTICS_WORD_COUNT = 50_000
#: Self-learning searches for translations among this many of the most frequent words.
CANDIDATE_WORD_COUNT = 5_000
SELF_LEARNING_ITERATIONS = 5
#: A word's hubness is its mean cosine to this many nearest words of the other language.
HUBNESS_NEIGHBOUR_COUNT = 10
#: Equalised variances fall to about a half over this fraction of the axes.
VARIANCE_OFFSET_FRACTION = 1 / 40
#: Weight of the identity in the Procrustes problem, relative to the norm of the cross-product matrix.
_ROTATION_REGULARISATION = 1e-6
_COVARIANCE_BLOCK_SIZE = 2048


class _WordStatistics:
    """The mean and covariance of the most frequent words' unit vectors, each computed on first use."""

    def __init__(self, vectors: Array):
        self._vectors = vectors[:STATISTICS_WORD_COUNT]

    @cached_property
    def mean(self) -> Array:
        return normalise_rows(self._vectors).mean(axis=0, dtype=np.float64)

    @cached_property
    def covariance(self) -> Array:
        blocks = np.array_split(self._vectors, 1 + len(self._vectors) // _COVARIANCE_BLOCK_SIZE)
        centred_blocks = (normalise_rows(block.astype(np.float64)) - self.mean for block in blocks)
        return reduce(np.add, (block.T @ block for block in centred_blocks)) / len(self._vectors)


@dataclass(frozen=True)
class AnchoredSpace:
    """A language's first-level vectors, most frequent first, and the rows of its anchors in list order."""

    vectors: Array
    anchors: Array
    #: Second-level vectors use only the first `basis` anchors; rotations use all.
    basis: int | None = None

    @cached_property
    def statistics(self) -> _WordStatistics:
        """The statistics that alignments need, which do not depend on the anchors."""
        return _WordStatistics(self.vectors)

    def select_anchors(self, indices: Array) -> Self:
        """Return a copy with only the anchors at `indices`, which shares `statistics`."""
        space = replace(self, anchors=self.anchors[indices])
        vars(space)["statistics"] = self.statistics
        return space


def compute_basis_size(anchor_count: int, dimensions: int, requested_size: int | None) -> int:
    """Return the number of anchors that second-level vectors use, at most `anchor_count`.

    Without `requested_size`, the limit is 3/4 of `dimensions`, as in the paper. With as many anchors as
    dimensions, the anchors are nearly collinear, differently in each language. Least squares amplifies that
    difference, and cross-language predictions fall to chance level.
    """
    return min(anchor_count, requested_size or 3 * dimensions // 4)


@dataclass(frozen=True)
class AlignmentTransform:
    """The transform x -> (x / |x| - centre) matrix, followed by L2 normalisation if `normalise` is true."""

    centre: Array
    matrix: Array
    normalise: Array

    def apply(self, vectors: Array) -> Array:
        """Transform each row of `vectors`, in float32."""
        centred_vectors = normalise_rows(np.asarray(vectors, dtype=np.float32))
        centred_vectors -= self.centre.astype(np.float32)
        mapped = centred_vectors @ self.matrix.astype(np.float32)
        return normalise_rows(mapped) if self.normalise else mapped

    def append_matrix(self, matrix: Array) -> Self:
        """Return a copy whose matrix is right-multiplied by `matrix`."""
        return replace(self, matrix=self.matrix @ matrix)


Alignment = Callable[[dict[str, AnchoredSpace], str], dict[str, AlignmentTransform]]


def _fit_second_level(space: AnchoredSpace) -> AlignmentTransform:
    """Fit the transform from a word to its cosines with the anchors (Günther and Marelli 2018)."""
    anchors = normalise_rows(space.vectors[space.anchors[: space.basis]].astype(np.float64))
    return AlignmentTransform(np.zeros(anchors.shape[1]), anchors.T, np.array(False))


def _fit_centred(space: AnchoredSpace) -> AlignmentTransform:
    """Fit second-level vectors after subtracting the mean vector from both words and anchors."""
    transform = _fit_centring(space)
    anchors = transform.apply(space.vectors[space.anchors[: space.basis]])
    return transform.append_matrix(anchors.T)


def _fit_whitened(space: AnchoredSpace) -> AlignmentTransform:
    """Fit centred second-level vectors multiplied by C^(-1/2), where C is their covariance."""
    transform = _fit_centred(space)
    variances, axes = _compute_principal_axes(transform, space)
    return transform.append_matrix(axes / np.sqrt(variances) @ axes.T)


def _align_procrustes(spaces: dict[str, AnchoredSpace], train_on: str) -> dict[str, AlignmentTransform]:
    """Centre each space, and rotate its anchors onto those of the language `train_on`."""
    return _align_by_rotation(spaces, train_on, _fit_centring, iterations=0)


def _align_self_learning(spaces: dict[str, AnchoredSpace], train_on: str) -> dict[str, AlignmentTransform]:
    """Iterate Procrustes alignment, with mutual nearest neighbours as additional anchors."""
    return _align_by_rotation(spaces, train_on, _fit_centring, SELF_LEARNING_ITERATIONS)


def _align_equalised(spaces: dict[str, AnchoredSpace], train_on: str) -> dict[str, AlignmentTransform]:
    """Apply Procrustes alignment after giving all spaces the same variances along their principal axes."""
    return _align_by_rotation(spaces, train_on, _fit_equalisation, iterations=0)


def _fit_equalisation(space: AnchoredSpace) -> AlignmentTransform:
    """Fit centring, and a scaling that gives the k-th principal axis the variance 1 / (k + axes / 40).

    A few axes dominate in an undertrained space, whereas full whitening amplifies noise in the last axes.
    """
    transform = _fit_centring(space)
    variances, axes = _compute_principal_axes(transform, space)
    target_variances = 1 / (np.arange(len(variances), 0, -1) + VARIANCE_OFFSET_FRACTION * len(variances))
    return transform.append_matrix(axes * np.sqrt(target_variances / variances) @ axes.T)


def _fit_centring(space: AnchoredSpace) -> AlignmentTransform:
    mean = space.statistics.mean
    return AlignmentTransform(mean, np.eye(len(mean)), np.array(True))


def _compute_principal_axes(transform: AlignmentTransform, space: AnchoredSpace) -> tuple[Array, Array]:
    """Return the nonzero variances of the words under a centring `transform`, ascending, and their axes."""
    return compute_eigendecomposition(transform.matrix.T @ space.statistics.covariance @ transform.matrix)


def _align_by_rotation(
    spaces: dict[str, AnchoredSpace],
    train_on: str,
    fit_preprocessing: Callable[[AnchoredSpace], AlignmentTransform],
    iterations: int,
) -> dict[str, AlignmentTransform]:
    """Preprocess each space and rotate it onto `train_on`, with `iterations` self-learning refinements."""
    # The shared space has the largest input dimensionality, so that no language loses a dimension.
    width = max(space.vectors.shape[1] for space in spaces.values())
    transforms = {language: fit_preprocessing(space) for language, space in spaces.items()}
    pivot = spaces[train_on]
    transforms[train_on] = transforms[train_on].append_matrix(np.eye(pivot.vectors.shape[1], width))
    candidate_count = CANDIDATE_WORD_COUNT if iterations else 0
    target_anchors, target_candidates = _transform_anchors_and_candidates(
        pivot, transforms[train_on], candidate_count
    )
    for language in spaces.keys() - {train_on}:
        anchors, candidates = _transform_anchors_and_candidates(
            spaces[language], transforms[language], candidate_count
        )
        rotation = fit_rotation(anchors, target_anchors)
        for _ in range(iterations):
            source_rows, target_rows = _find_mutual_neighbours(
                candidates @ rotation.astype(np.float32), target_candidates
            )
            rotation = fit_rotation(
                np.vstack([anchors, candidates[source_rows]]),
                np.vstack([target_anchors, target_candidates[target_rows]]),
            )
        transforms[language] = transforms[language].append_matrix(rotation)
    return transforms


def _transform_anchors_and_candidates(
    space: AnchoredSpace, transform: AlignmentTransform, candidate_count: int
) -> tuple[Array, Array]:
    """Return the transformed anchors, and the transformed candidate words for self-learning."""
    anchors = transform.apply(space.vectors[space.anchors])
    candidates = transform.apply(space.vectors[:candidate_count])
    return anchors, candidates


def fit_rotation(source: Array, target: Array) -> Array:
    """Return the matrix W with orthonormal rows that minimises |source W - target|."""
    products = source.T.astype(np.float64) @ target
    # With fewer anchors than dimensions W is underdetermined. Regularise, so that rounding does not select it.
    products += _ROTATION_REGULARISATION * np.linalg.norm(products) * np.eye(*products.shape)
    left, _, right = np.linalg.svd(products, full_matrices=False)
    return left @ right


def _find_mutual_neighbours(source: Array, target: Array) -> tuple[Array, Array]:
    """Return the row indices of mutual nearest neighbours under 2 cos(x, y) - hubness(x) - hubness(y)."""
    cosines = source @ target.T
    reverse_cosines = target @ source.T
    best_targets = np.argmax(cosines - _compute_hubness(reverse_cosines) / 2, axis=1)
    best_sources = np.argmax(reverse_cosines - _compute_hubness(cosines) / 2, axis=1)
    source_rows = np.flatnonzero(best_sources[best_targets] == np.arange(len(source)))
    return source_rows, best_targets[source_rows]


def _compute_hubness(cosines: Array) -> Array:
    count = min(HUBNESS_NEIGHBOUR_COUNT, cosines.shape[1])
    return np.partition(cosines, -count, axis=1)[:, -count:].mean(axis=1)


def _make_independent_alignment(fit_transform: Callable[[AnchoredSpace], AlignmentTransform]) -> Alignment:
    """Return an alignment that calls `fit_transform` on each language independently."""
    return lambda spaces, _: {language: fit_transform(space) for language, space in spaces.items()}


ALIGNMENTS: dict[str, Alignment] = {
    "second_level": _make_independent_alignment(_fit_second_level),
    "centred": _make_independent_alignment(_fit_centred),
    "whitened": _make_independent_alignment(_fit_whitened),
    "procrustes": _align_procrustes,
    "self_learning": _align_self_learning,
    "equalised": _align_equalised,
}
BEST_ALIGNMENT = "equalised"
