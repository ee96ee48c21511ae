"""The link from the regression's output to the rating scale, and the intervals, both from left-out predictions."""

import numpy as np
from scipy.optimize import least_squares

from compoundry.utils.arrays import Array

INTERVAL_LEVEL = 0.9
#: The link is tabulated at these outputs, which are in standard deviations of the ratings.
_LINK_KNOTS = np.linspace(-5, 5, 81)
#: Outputs that never occur. The link maps them to the lowest and the highest rating.
_LINK_LIMIT = 1000
#: A steeper link would amplify noise.
_MAX_LINK_SLOPE = 3
#: Errors depend on the predicted value, so intervals are calibrated in bins of at least this many items.
_MIN_BIN_SIZE, _MAX_BIN_COUNT = 200, 6


def _apply_sigmoid(parameters: Array, outputs: Array) -> Array:
    floor, ceiling, slope, midpoint = parameters
    return floor + (ceiling - floor) * (1 + np.tanh(slope * (outputs - midpoint))) / 2


def fit_link(outputs: Array, ratings: Array) -> Array:
    """Fit an increasing logistic curve within the range of `ratings`, and return its knots and its values as rows."""
    centre, scale = ratings.mean(), ratings.std()
    parameters = np.zeros(4)
    if scale > 0:
        targets = (ratings - centre) / scale
        bounds = [targets.min(), 0, 0, -np.inf], [0, targets.max(), _MAX_LINK_SLOPE, np.inf]
        initial = [targets.min() / 2, targets.max() / 2, 1, 0]
        parameters = least_squares(
            lambda trial: _apply_sigmoid(trial, outputs) - targets, initial, bounds=bounds, ftol=1e-5
        ).x
    values = centre + scale * _apply_sigmoid(parameters, _LINK_KNOTS)
    return np.array([[-_LINK_LIMIT, *_LINK_KNOTS, _LINK_LIMIT], [ratings.min(), *values, ratings.max()]])


def select_bin_count(item_count: int) -> int:
    """Return the number of bins in which the intervals of a set of `item_count` items are calibrated."""
    return int(np.clip(item_count // _MIN_BIN_SIZE, 1, _MAX_BIN_COUNT))


def compute_error_quantiles(values: Array, ratings: Array, bin_count: int) -> Array:
    """Return the rows: mean prediction, lower and upper error quantile, for equal bins of the left-out `values`."""
    tail = (1 - INTERVAL_LEVEL) / 2
    # The Weibull positions are those of conformal prediction, which cover in small samples too.
    return np.transpose(
        [
            [
                values[rows].mean(),
                *np.quantile(ratings[rows] - values[rows], [tail, 1 - tail], method="weibull"),
            ]
            for rows in np.array_split(np.argsort(values), bin_count)
        ]
    )
