"""A predictor of ratings that holds no training item, and never predicts an item with a model that saw it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from compoundry.io.store import Store
from compoundry.prediction.design import Design, Features, build_design
from compoundry.utils.arrays import Array


class Predictions(NamedTuple):
    """Arrays of shape (items, ratings)."""

    values: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class RatingPredictor:
    """One regression for each fold. Every item, seen or not, is predicted by the model of its own fold."""

    feature_means: dict[str, Array]
    feature_scales: dict[str, Array]
    #: (folds, columns of all blocks + 1, ratings). The last row is the intercept.
    coefficients: Array
    #: (folds, bilinear terms, ratings, factor width, factor width)
    bilinear_coefficients: Array
    #: (folds, ratings, 2, knots), from `fit_link`.
    links: Array
    #: (folds, ratings, 3, bins), from `compute_error_quantiles`.
    error_quantiles: Array

    @property
    def fold_count(self) -> int:
        """The number of folds."""
        return len(self.coefficients)

    def _compute_outputs(self, design: Design, fold: int) -> Array:
        boundaries = np.cumsum([block.shape[1] for block in design.blocks])
        *block_coefficients, intercept = np.split(self.coefficients[fold], boundaries)
        outputs = intercept + sum(map(np.matmul, design.blocks, block_coefficients))
        matrices = self.bilinear_coefficients[fold].astype(np.float32)
        for (first, second), matrix in zip(design.factor_pairs, matrices, strict=True):
            outputs += np.einsum("rij,ij->ir", design.factors[first] @ matrix, design.factors[second])
        return outputs

    def predict(self, features: Features, folds: Array) -> Predictions:
        """Predict each item's ratings, with 90% intervals."""
        results = np.empty((3, len(folds), self.coefficients.shape[2]))
        for fold in np.unique(folds).tolist():
            rows = np.flatnonzero(folds == fold)
            fold_features = {name: features[name][rows] for name in self.feature_means}
            design = build_design(fold_features, self.feature_means, self.feature_scales)
            for index, outputs in enumerate(self._compute_outputs(design, fold).T):
                knots, link_values = self.links[fold, index]
                values = np.interp(outputs, knots, link_values)
                centres, lower_errors, upper_errors = self.error_quantiles[fold, index]
                low = (values + np.interp(values, centres, lower_errors)).clip(link_values[0], values)
                high = (values + np.interp(values, centres, upper_errors)).clip(values, link_values[-1])
                results[:, rows, index] = values, low, high
        return Predictions(*results)

    def save(self, store: Store) -> None:
        """Write the predictor to `store`."""
        fields = dict(vars(self))
        for name in ("feature_means", "feature_scales"):
            (store / name).save(**fields.pop(name))
        store.save(**fields)

    @classmethod
    def load(cls, store: Store) -> "RatingPredictor":
        """Read a predictor from `store`."""
        means, scales = (store / "feature_means").load_arrays(), (store / "feature_scales").load_arrays()
        return cls(means, scales, **store.load_arrays())
