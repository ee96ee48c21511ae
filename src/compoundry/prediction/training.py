"""Training of a `RatingPredictor`. Nothing in a fold's model depends on the ratings outside its training mask."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from compoundry.prediction.calibration import compute_error_quantiles, fit_link, select_bin_count
from compoundry.prediction.design import Design, Features, build_design, compute_feature_scale
from compoundry.prediction.predictor import RatingPredictor
from compoundry.prediction.ridge import RidgeSolution, RidgeSolver, estimate_variances
from compoundry.utils.arrays import Array

#: The variances are estimated on at most this many items. The time grows with its cube.
_MAX_TUNING_ITEM_COUNT = 1000
#: Half of the folds share their variances if at least this many items are in all of their training sets.
_MIN_SHARED_TUNING_ITEM_COUNT = 400
#: A larger set is split into shards whose coefficients are averaged, so that the time grows linearly.
MAX_SHARD_SIZE = 9000


class _FoldModel(NamedTuple):
    coefficients: Array
    bilinear_coefficients: Array
    links: Array
    error_quantiles: Array


def _group_folds(training_masks: Array) -> list[Array]:
    """Partition the folds into sets that share their variances, and so one matrix inversion."""
    folds = np.arange(len(training_masks))
    halves = [folds[::2], folds[1::2]]
    if all(training_masks[half].all(axis=0).sum() >= _MIN_SHARED_TUNING_ITEM_COUNT for half in halves):
        return halves
    return list(folds[:, None])


def _shuffle_groups(groups: Array, seed: int) -> Array:
    """Return the item indices in a random order that keeps each group together."""
    labels, group_indices = np.unique(groups, return_inverse=True)
    return np.argsort(np.random.default_rng(seed).permutation(len(labels))[group_indices], kind="stable")


def _calibrate_fold(solutions: list[RidgeSolution], ratings: Array, bin_count: int) -> _FoldModel:
    """Average the shards' `solutions`, and fit the links and intervals to the training items' `ratings`."""
    outputs = np.vstack([solution.left_out_values for solution in solutions]).astype(float)
    links, error_quantiles = [], []
    for output_column, rating_column in zip(outputs.T, ratings.T, strict=True):
        links.append(fit_link(output_column, rating_column))
        values = np.interp(output_column, *links[-1])
        error_quantiles.append(compute_error_quantiles(values, rating_column, bin_count))
    return _FoldModel(
        np.mean([solution.coefficients for solution in solutions], axis=0),
        np.mean([solution.bilinear_coefficients for solution in solutions], axis=0),
        np.array(links),
        np.array(error_quantiles),
    )


def _fit_folds(design: Design, ratings: Array, training_masks: Array, groups: Array) -> Iterator[_FoldModel]:
    """Yield a model for each of `training_masks`, with variances from the items that all of them train on."""
    tuning_indices = np.flatnonzero(training_masks.all(axis=0))[:_MAX_TUNING_ITEM_COUNT]
    scales = ratings[tuning_indices].std(axis=0)
    targets = (ratings - ratings[tuning_indices].mean(axis=0)) / np.where(scales > 0, scales, 1)
    variances = estimate_variances(design.take(tuning_indices), targets[tuning_indices])

    shard_solutions = []
    for shard in np.array_split(np.arange(len(ratings)), -(-len(ratings) // MAX_SHARD_SIZE)):
        rows = slice(shard[0], shard[-1] + 1)
        solver = RidgeSolver(design.take(rows), variances, groups[rows])
        shard_solutions.append([solver.solve(targets[rows], mask[rows]) for mask in training_masks])
        del solver  # Frees its matrix before the next one is allocated.
    for mask, *solutions in zip(training_masks, *shard_solutions, strict=True):
        yield _calibrate_fold(solutions, ratings[mask], select_bin_count(len(ratings)))


def train_predictor(
    features: Features, ratings: Array, training_masks: Array, groups: Array, seed: int
) -> RatingPredictor:
    """Fit one model for each fold.

    Parameters
    ----------
    features : Features
        The inputs of all items.
    ratings : ndarray of shape (items, ratings)
        The targets.
    training_masks : ndarray of bool, of shape (folds, items)
        The items on which each fold's model is tuned, fitted and calibrated.
    groups : ndarray of shape (items,)
        Items with equal labels are left out together when the links and intervals are calibrated.
    seed : int
        Selects the tuning items and the shards.
    """
    means = {name: values.mean(axis=0, dtype=float).astype(np.float32) for name, values in features.items()}
    scales = {name: compute_feature_scale(name, values) for name, values in features.items()}
    order = _shuffle_groups(groups, seed)
    design = build_design({name: values[order] for name, values in features.items()}, means, scales)
    models: dict[int, _FoldModel] = {}
    for folds in _group_folds(training_masks):
        fitted = _fit_folds(design, ratings[order], training_masks[folds][:, order], groups[order])
        models.update(zip(folds.tolist(), fitted, strict=True))
    coefficients, bilinear_coefficients, links, error_quantiles = (
        np.array(values) for values in zip(*(models[fold] for fold in sorted(models)), strict=True)
    )
    return RatingPredictor(
        means, scales, coefficients, bilinear_coefficients.astype(np.float16), links, error_quantiles
    )
