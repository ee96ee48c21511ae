"""The full additive model, c = M u + H v, fitted in four ways."""

import numpy as np

from compoundry.composition.base import CompositionModel, Pairs, TrainingSet
from compoundry.composition.examples import Examples, build_examples, sum_by_group
from compoundry.composition.regression import RidgeRegression, fit_scalar_weights, solve_normal_equations
from compoundry.composition.simple import WeightedAdditive
from compoundry.utils.arrays import Array

#: A penalty, relative to a typical squared input, that only keeps leave-one-out predictions defined.
_MINIMAL_PENALTY = 1e-3
#: Training items per block of the normal equations, which bounds memory use.
_BLOCK_SIZE = 20_000


class Caoss(CompositionModel):
    """c = M u + H v, by ordinary least squares of minimum norm (Günther and Marelli 2018)."""

    has_components = True

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        return {"matrix": _fit_least_squares(training)}

    def compose(self, pairs: Pairs) -> Array:
        components = self.compute_components(pairs)
        return components["first"] + components["second"]

    def compute_components(self, pairs: Pairs) -> dict[str, Array]:
        first_matrix, second_matrix = np.split(self.parameters["matrix"], 2)
        return {
            "first": _multiply_rows(pairs.vectors, pairs.first, first_matrix),
            "second": _multiply_rows(pairs.vectors, pairs.second, second_matrix),
        }


class RidgeCaoss(Caoss):
    """c = M u + H v, with the penalty |M|^2 + |H|^2."""

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        regression = _get_regression(training)
        return {"matrix": regression.compute_coefficients(regression.select_penalty())}


class ShrunkCaoss(Caoss):
    """c = M u + H v, with the penalty |M - a I|^2 + |H - b I|^2, where a u + b v is weighted addition."""

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        additive_matrix, regression = _get_residual_regression(training)
        return {"matrix": additive_matrix + regression.compute_coefficients(regression.select_penalty())}


class BlendedCaoss(Caoss):
    """c = (1 - t)(a u + b v) + t (M u + H v): least squares, shrunk toward weighted addition.

    A ridge penalty shrinks the directions of frequent constituents least, which makes the proximities
    depend on frequency. The factor t shrinks all directions equally. It minimises the leave-one-out error.
    """

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        examples = build_examples(training)
        additive_matrix, regression = _get_residual_regression(training)
        inputs = np.hstack(examples.pairs.constituents)
        residuals = examples.targets - WeightedAdditive().fit(training).compose(examples.pairs)
        penalty = _MINIMAL_PENALTY * regression.penalty_scale
        held_out = regression.predict_leave_one_out(inputs, residuals, examples.weights, penalty)
        blend_weight = np.clip(fit_scalar_weights([held_out], residuals, examples.weights)[0], 0, 1)
        return {"matrix": additive_matrix + blend_weight * regression.compute_coefficients(penalty)}


def _multiply_rows(vectors: Array, rows: Array, matrix: Array) -> Array:
    """Return ``vectors[rows] @ matrix`` in the precision of `vectors`, multiplying each distinct row once."""
    distinct_rows, row_indices = np.unique(rows, return_inverse=True)
    return (vectors[distinct_rows] @ matrix).astype(np.result_type(vectors.dtype, np.float32))[row_indices]


def _build_normal_equations(examples: Examples) -> tuple[Array, Array]:
    """Return X'WX and X'WY for X = [u v]. Sums by word come first, so that each word is multiplied once."""
    pairs, weights = examples.pairs, examples.weights

    def multiply_transposed(rows: Array, *matrices: Array) -> list[Array]:
        """Return A'WA for A = ``pairs.vectors[rows]``, and A'WB for each B in `matrices`."""
        distinct_rows, word_indices = np.unique(rows, return_inverse=True)
        words = pairs.vectors[distinct_rows].astype(np.float64)
        scaled_words = words * np.sqrt(np.bincount(word_indices, weights))[:, None]
        products = [words.T @ sum_by_group(matrix, word_indices, len(words), weights) for matrix in matrices]
        return [scaled_words.T @ scaled_words, *products]

    first_gram, first_moments, cross_gram = multiply_transposed(
        pairs.first, examples.targets, pairs.vectors[pairs.second]
    )
    second_gram, second_moments = multiply_transposed(pairs.second, examples.targets)
    gram = np.block([[first_gram, cross_gram], [cross_gram.T, second_gram]])
    return gram, np.vstack([first_moments, second_moments])


def _build_regression(examples: Examples) -> RidgeRegression:
    """Return the regression of the targets on [u v], from the smaller of its two Gram matrices."""
    if len(examples.pairs) < 2 * examples.pairs.vectors.shape[1]:
        return RidgeRegression(np.hstack(examples.pairs.constituents), examples.targets, examples.weights)
    return RidgeRegression.from_normal_equations(
        *_build_normal_equations(examples), examples.targets, examples.weights
    )


def _get_regression(training: TrainingSet) -> RidgeRegression:
    return training.get_cached(_get_regression, lambda: _build_regression(build_examples(training)))


def _get_residual_regression(training: TrainingSet) -> tuple[Array, RidgeRegression]:
    """Return weighted addition as a CAOSS matrix, and the regression of its residuals on [u v]."""
    scalars = WeightedAdditive().fit(training).parameters["scalars"]
    additive_matrix = np.kron(scalars[:, None], np.eye(training.pairs.vectors.shape[1]))
    return additive_matrix, _get_regression(training).subtract_prediction(additive_matrix)


def _fit_least_squares(training: TrainingSet) -> Array:
    """Return pinv(X'X) X'Y over all training items."""
    width = training.pairs.vectors.shape[1]
    if 0 < len(training) < 2 * width:
        examples = Examples(training.pairs, training.targets, np.ones(len(training)))
        return _build_regression(examples).compute_coefficients(penalty=0)
    gram = np.zeros((2 * width, 2 * width))
    moments = np.zeros((2 * width, width))
    for start in range(0, len(training), _BLOCK_SIZE):
        block = training.take(np.arange(start, min(start + _BLOCK_SIZE, len(training))))
        block_gram, block_moments = _build_normal_equations(
            Examples(block.pairs, block.targets, np.ones(len(block)))
        )
        gram += block_gram
        moments += block_moments
    return solve_normal_equations(gram, moments)
