"""Confidence intervals and tests that include the variance of constituents, seeds and anchor draws."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.power import NormalIndPower

from compoundry.studies.crosslingual.config import InferenceConfig
from compoundry.utils.arrays import Array

POWER = 0.8
_CROSS_VALIDATION_VARIANCE_INFLATION = 2
_OPTIONAL_TEST_COLUMNS = ["d", "d_low", "d_high", "p", "p_equivalence", "items_needed"]


@dataclass(frozen=True)
class Estimate:
    """A point estimate with its standard error and degrees of freedom."""

    value: float
    standard_error: float
    degrees_of_freedom: float

    def compute_interval(self, alpha: float) -> tuple[float, float]:
        """Compute the t interval at level ``1 - alpha``."""
        margin_of_error = stats.t.ppf(1 - alpha / 2, self.degrees_of_freedom) * self.standard_error
        return self.value - margin_of_error, self.value + margin_of_error

    def subtract(self, other: "Estimate") -> "Estimate":
        """Subtract an independent estimate."""
        return Estimate(
            self.value - other.value,
            np.hypot(self.standard_error, other.standard_error),
            min(self.degrees_of_freedom, other.degrees_of_freedom),
        )


def pool_runs(run_values: Array, item_estimate: Estimate | None = None) -> Estimate:
    """Average a statistic over runs, with a standard error that includes the variance between them.

    As in Rubin's rules, the variance is that of the items, plus that of one run, plus that of the mean of the
    runs. More runs therefore cannot make a result significant that changes from run to run.

    Parameters
    ----------
    run_values : ndarray of shape (seeds, draws)
        The statistic in each run. The draws of different seeds must be independent.
    item_estimate : Estimate, optional
        Supplies the standard error and degrees of freedom of the sampling of items.

    Returns
    -------
    Estimate
        With Satterthwaite's degrees of freedom.
    """
    seed_count, draw_count = run_values.shape
    # Each component is a variance and its degrees of freedom.
    components: list[tuple[float, float]] = []
    if seed_count > 1:
        seed_variance = run_values.mean(axis=1).var(ddof=1)
        components.append((seed_variance * (1 + 1 / seed_count), seed_count - 1))
    if draw_count > 1:
        draw_variance = run_values.var(axis=1, ddof=1).mean()
        # The variance of the seeds' means already contains draw_variance / draw_count.
        factor = 1 - 1 / draw_count if seed_count > 1 else 1 + 1 / draw_count
        components.append((draw_variance * factor, seed_count * (draw_count - 1)))
    if item_estimate is not None:
        components.append((item_estimate.standard_error**2, item_estimate.degrees_of_freedom))
    total_variance = sum(variance for variance, _ in components)
    degrees_of_freedom = 1.0
    if total_variance > 0:
        degrees_of_freedom = 1 / sum((variance / total_variance) ** 2 / df for variance, df in components)
    return Estimate(float(run_values.mean()), float(np.sqrt(total_variance)), degrees_of_freedom)


def _compute_weighted_mean(weights: Array, values: Array) -> Array:
    return weights @ values / weights.sum(axis=-1)


def _compute_weighted_median(weights: Array, values: Array) -> Array:
    """Return the median under each row of `weights`. It is located in a block of ranks, and then within it."""
    order = np.argsort(values)
    block_size = math.isqrt(len(values))
    block_count = math.ceil(len(values) / block_size)
    is_before = (np.argsort(order) // block_size)[:, None] < np.arange(block_count + 1)
    weights_before = weights @ is_before.astype(weights.dtype)
    half_totals = weights_before[:, -1:] / 2
    blocks = np.argmax(weights_before[:, 1:] >= half_totals, axis=1, keepdims=True)
    members = order.take(blocks * block_size + np.arange(block_size), mode="clip")
    cumulative_weights = np.take_along_axis(weights_before, blocks, 1) + np.cumsum(
        np.take_along_axis(weights, members, 1), axis=1
    )
    return values[members[np.arange(len(members)), np.argmax(cumulative_weights >= half_totals, axis=1)]]


class Bootstrap:
    """Resamples first constituents, second constituents and items, and combines the three variances.

    V = V_first + V_second - V_items counts each source of variation once (Cameron, Gelbach and Miller 2011).
    It is never taken to be smaller than any one of the three.

    With `cross_validated`, each item is training data for other items' scores. That can double the variance
    of the mean, and resampling the scores does not detect it, so the variance is doubled.
    """

    def __init__(self, items: pd.DataFrame, draw_count: int, seed: int, cross_validated: bool = False):
        self._variance_inflation = _CROSS_VALIDATION_VARIANCE_INFLATION if cross_validated else 1
        rng = np.random.default_rng(seed)
        clusters = [pd.factorize(items[column])[0] for column in ("first_base", "second_base")]
        self._weights = []
        for ids in [*clusters, np.arange(len(items))]:
            size = ids.max() + 1
            draws = rng.integers(size, size=(draw_count, size))
            draws += size * np.arange(draw_count)[:, None]
            counts = np.bincount(draws.ravel(), minlength=draws.size).astype(np.float32)
            self._weights.append(counts.reshape(draws.shape).take(ids, axis=1))
        self._degrees_of_freedom = max(1, int(min(ids.max() for ids in clusters)))

    def _estimate(self, value: float, statistic: Callable[[Array, Array], Array], values: Array) -> Estimate:
        first_variance, second_variance, item_variance = (
            np.var(statistic(weights, values.astype(np.float32)), ddof=1) for weights in self._weights
        )
        variance = self._variance_inflation * max(
            first_variance + second_variance - item_variance, first_variance, second_variance, item_variance
        )
        return Estimate(value, float(np.sqrt(variance)), self._degrees_of_freedom)

    def estimate_mean(self, values: pd.Series | Array) -> Estimate:
        """Estimate the mean of `values`, which has one entry per item."""
        return self._estimate(values.mean(), _compute_weighted_mean, np.asarray(values))

    def estimate_log_median(self, ranks: Array) -> Estimate:
        """Estimate the logarithm of the median of `ranks`, which is far less skewed than the median."""
        return self._estimate(np.log(np.median(ranks)), _compute_weighted_median, np.log(ranks))


@cache
def _compute_independent_sample_size(effect: float, alpha: float) -> float:
    return float(NormalIndPower().solve_power(effect, alpha=alpha, power=POWER, ratio=0))


def compute_contrast(
    estimate: Estimate, sd: float, item_count: int, config: InferenceConfig
) -> dict[str, float]:
    """Test a difference against zero and for equivalence (TOST).

    Parameters
    ----------
    estimate : Estimate
        The difference.
    sd : float
        The denominator of Cohen's d.
    item_count : int
        The sample size.
    config : InferenceConfig
        The significance level and the smallest effect of interest.

    Returns
    -------
    dict of str to float
        ``items``, ``difference``, ``low`` and ``high``. If `sd` and the standard error are positive, also
        ``d``, ``d_low``, ``d_high``, ``p``, ``p_equivalence`` and ``items_needed``: the sample size for 80%
        power at the smallest effect of interest, given this sample's design effect. It is a lower bound,
        because more items do not remove the variance between runs.
    """
    low, high = estimate.compute_interval(config.alpha)
    result = {"items": item_count, "difference": estimate.value, "low": low, "high": high}
    if not (sd > 0 and estimate.standard_error > 0):
        return result
    distribution, margin = stats.t(estimate.degrees_of_freedom), config.smallest_effect * sd
    independent_sample_size = _compute_independent_sample_size(config.smallest_effect, config.alpha)
    design_effect = item_count * (estimate.standard_error / sd) ** 2
    return result | {
        "d": estimate.value / sd,
        "d_low": low / sd,
        "d_high": high / sd,
        "p": 2 * distribution.sf(abs(estimate.value) / estimate.standard_error),
        "p_equivalence": distribution.sf((margin - abs(estimate.value)) / estimate.standard_error),
        "items_needed": np.ceil(independent_sample_size * design_effect),
    }


def _compute_holm_p_values(p_values: pd.Series) -> pd.Series:
    # statsmodels' `multipletests` runs the garbage collector on each call, which takes longer than the tests.
    ascending = p_values.sort_values()
    corrected = (ascending * np.arange(len(ascending), 0, -1)).cummax().clip(upper=1)
    return corrected.reindex(p_values.index)


def add_holm_correction(tests: pd.DataFrame) -> pd.DataFrame:
    """Add the column ``p_holm``, corrected within each ``family``. A missing p-value counts as 1."""
    tests = tests.reindex(columns=list(dict.fromkeys([*tests.columns, *_OPTIONAL_TEST_COLUMNS])))
    p_values_by_family = tests["p"].fillna(1).groupby(tests["family"])
    corrected = p_values_by_family.transform(_compute_holm_p_values)
    return tests.assign(p_holm=corrected)
