"""Predictions from the stored parameters of a format-1 Gaussian process."""

import numpy as np
import pandas as pd

from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.studies.plausibility.format_1_predictor.features import compute_features
from compoundry.studies.plausibility.format_1_predictor.kernel import KernelInputs, compute_covariance
from compoundry.studies.plausibility.pair_statistics import PairStatistics
from compoundry.utils.arrays import Array, build_pair_keys, find_sorted

#: Bounds the size of the covariance matrices.
_BATCH_SIZE = 256


def _build_kernel_inputs(
    parameters: dict[str, Array], features: dict[str, Array], words: Array
) -> KernelInputs:
    standardised = {
        name: (group - parameters[f"{name}_centre"]) / parameters[f"{name}_scale"]
        for name, group in features.items()
    }
    return KernelInputs(standardised, words, parameters["vectors"])


def _compute_ratings(parameters: dict[str, Array], features: dict[str, Array], words: Array) -> Array:
    """Return the columns: expected rating, and the limits of its 90% interval."""
    queries = _build_kernel_inputs(parameters, features, words)
    training_features = {name: parameters[f"known_{name}"] for name in features}
    training = _build_kernel_inputs(parameters, training_features, parameters["known"])
    covariance = compute_covariance(parameters["weights"], queries, training)
    mean = covariance @ parameters["coefficients"]
    explained = np.einsum("ij,ij->i", covariance @ parameters["precision"], covariance)
    prior_variance = np.diag(compute_covariance(parameters["weights"], queries, queries))
    sd = np.sqrt(prior_variance - explained + parameters["noise"])

    floor, ceiling, slope, midpoint = parameters["link"]
    expected = floor + (ceiling - floor) * (1 + np.tanh(slope * (mean - midpoint) / 2)) / 2
    limits = [expected + sd * np.interp(mean, parameters["knots"], tail) for tail in parameters["tails"]]
    return np.clip(np.column_stack([expected, *limits]), *parameters["range"])


def predict_plausibility(
    parameters: dict[str, Array], pair_statistics: PairStatistics, model: CrossFittedModel, words: Array
) -> pd.DataFrame:
    """Predict the ratings of `words`, which holds count-space rows in the shape (pairs, 2).

    `model` is the composition model ``best``. The column ``in_training`` marks the rated pairs, which get their
    stored cross-validated values.
    """
    rated_indices = find_sorted(parameters["rated"], build_pair_keys(*words.T))
    values, unrated = parameters["held_out"][rated_indices], np.flatnonzero(rated_indices < 0)
    for start in range(0, len(unrated), _BATCH_SIZE):
        indices = unrated[start : start + _BATCH_SIZE]
        features = compute_features(parameters, pair_statistics, model, words[indices])
        values[indices] = _compute_ratings(parameters, features, words[indices])
    columns = ["plausibility", "plausibility_low", "plausibility_high"]
    return pd.DataFrame(values, columns=columns).assign(in_training=rated_indices >= 0)
