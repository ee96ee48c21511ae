"""A fitted model and its summary tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtr, stdtrit

from compoundry.errors import InputError
from compoundry.gam.blocks import FactorBlock, FixedBlock
from compoundry.gam.columns import find_missing_values
from compoundry.gam.families import FAMILIES, FamilyName
from compoundry.gam.logistic import fit_logistic
from compoundry.gam.smooth_test import compute_f_tail, compute_smooth_test
from compoundry.gam.smoothing import MarginalLikelihoodScore, clip_spline_smoothing
from compoundry.gam.term_effects import draw_term_effects, evaluate_term_effects
from compoundry.gam.terms import Random, Term
from compoundry.gam.uncertainty import compute_edf_correction
from compoundry.utils.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PREDICTION_BATCH_SIZE = 2000  # bounds the rows x coefficients matrix behind the standard errors


@dataclass(frozen=True, repr=False)
class Summary:
    """The summary tables of a model. Printing it shows the heading and each non-empty table.

    In a binomial model the scale is known, so t is a z score and F is chi-squared divided by its df.
    """

    heading: str
    linear: pd.DataFrame  # term, estimate, se, t, p
    smooth: pd.DataFrame  # term, edf, reference_df, F, p
    random: pd.DataFrame  # term, levels, edf, sd
    dropped: pd.DataFrame  # term, dropped (the reason)
    factor: pd.DataFrame  # term, df, F, p: the joint test of each factor's levels

    def __repr__(self) -> str:
        tables = (self.linear, self.factor, self.smooth, self.random, self.dropped)
        formatted_tables = [
            table.to_string(index=False, float_format="{:.4g}".format) for table in tables if len(table)
        ]
        return "\n\n".join([self.heading, *formatted_tables])


class Model:
    """A fitted additive model, as returned by `fit`.

    Attributes
    ----------
    terms : list of Term
        The fitted terms.
    dropped : dict
        The reason for each requested term that was not fitted.
    coefficients : ndarray
        The fixed coefficients, in the column order of ``design.matrix``. The intercept is last.
    fitted, residuals : ndarray
        One value per row that was used. The fitted values include the random effects. In a binomial model
        they are probabilities, and the residuals are deviance residuals.
    row_mask : ndarray
        For each row of the frame, whether it was used.
    missing_count : int
        The number of rows that were dropped for a missing value.
    score : float
        The minimised negative log marginal likelihood under `method`; for a binomial model, its Laplace
        approximation at the estimates.
    edf, residual_df : float
        The effective and the residual degrees of freedom.
    deviance, scale : float
        The residual sum of squares and the estimated residual variance, which is 1 if binomial.
    r2 : float
        The adjusted R-squared.
    """

    def __init__(
        self,
        response_name: str,
        response: Array,
        score: MarginalLikelihoodScore,
        family: FamilyName = "gaussian",
        row_mask: Array | None = None,
    ):
        self._score, self._solution = score, score.solution
        self.design = design = score.solution.equations.design
        self.name = response_name
        self.response = response
        self.family, self._family = family, FAMILIES[family]
        self.row_mask = np.ones(len(response), dtype=bool) if row_mask is None else row_mask
        self.missing_count = len(self.row_mask) - len(response)
        self.terms, self.dropped = design.terms, design.dropped
        self.method, self.score = score.method, score.value
        self.log_smoothing = score.solution.log_smoothing

        coefficients = score.solution.uncentred_coefficients
        self.random_effects, self.coefficients = np.split(coefficients, [design.level_count])
        linear_predictor = design.multiply(coefficients)
        self.fitted = self._family.apply_inverse_link(linear_predictor)
        self.residuals = self._family.compute_residuals(response, linear_predictor)
        self._coefficient_edf = 1 - self._solution.inverse.diagonal * self._solution.total_penalty
        self.edf = float(self._coefficient_edf.sum())
        self.residual_df = design.row_count - self.edf
        self.deviance = max(float(self.residuals @ self.residuals), np.finfo(float).tiny)
        if self._family.has_known_scale:
            self.scale, self._test_df = 1.0, np.inf
            penalty = self._solution.total_penalty @ coefficients**2
            self.score = float(self.deviance + penalty + score.determinant_term) / 2
            residual_variance = np.var(response - self.fitted) * design.row_count / self.residual_df
        else:
            self.scale = residual_variance = self.deviance / self.residual_df
            self._test_df = self.residual_df
        self.r2 = float(1 - residual_variance / response.var(ddof=1))

    @property
    def formula(self) -> str:
        """The response and the fitted terms, in R-like notation."""
        return f"{self.name} ~ {' + '.join(map(str, self.terms)) or 1}"

    @cached_property
    def covariance(self) -> Array:
        """The Bayesian covariance of `coefficients`, which exclude the random effects."""
        fixed_count = len(self.coefficients)
        factor = self._solution.inverse.dense_factor[-fixed_count:, -fixed_count:]
        return self.scale * factor @ factor.T

    @property
    def random_standard_errors(self) -> Array:
        """The posterior standard deviation of each of the `random_effects`."""
        return np.sqrt(self.scale * self._solution.inverse.diagonal[: self.design.level_count])

    @cached_property
    def reference_edf(self) -> Array:
        """The diagonal of 2F - FF, where F = (X'X + S)^-1 X'X (mgcv's edf1)."""
        penalty = self._solution.total_penalty
        return 1 - penalty * self._solution.inverse.multiply_squared(penalty)

    @cached_property
    def corrected_edf(self) -> float:
        """`edf` corrected for the uncertainty of the smoothing parameters (mgcv's edf2)."""
        correction = compute_edf_correction(self._score, self.scale)
        return min(self.edf + correction, float(self.reference_edf.sum()))

    @property
    def aic(self) -> float:
        """The conditional AIC, with `corrected_edf` and any estimated scale as the parameter count."""
        return float(self._family.compute_aic(self.deviance, self.design.row_count, self.corrected_edf))

    def predict(self, frame: pd.DataFrame) -> Array:
        """Predict the expected response for each row of `frame`, or NaN where a needed value is missing.

        A level absent from the training data has a random effect of zero. Splines are extrapolated
        linearly outside the training range.
        """
        linear_predictor = np.full(len(frame), np.nan)
        for indices, batch in self._iterate_complete_batches(frame):
            fixed_effects = self.design.build_matrix(batch) @ self.coefficients
            linear_predictor[indices] = (
                fixed_effects + self.design.build_indicators(batch) @ self.random_effects
            )
        return self._family.apply_inverse_link(linear_predictor)

    def predict_interval(
        self, frame: pd.DataFrame, level: float = 0.95, *, observation: bool = False
    ) -> pd.DataFrame:
        """Predict as `predict` does, with an interval for each row.

        Parameters
        ----------
        frame : pandas.DataFrame
        level : float, default 0.95
            The coverage of the intervals.
        observation : bool, default False
            If false, the interval is for the expected response, as from mgcv's ``predict(se.fit = TRUE)``.
            If true, it is for a new Gaussian observation, so it includes the residual variance and the
            variance of the random effects of unseen levels.

        Returns
        -------
        pandas.DataFrame
            ``prediction``, ``lower`` and ``upper`` on the scale of the response, and ``se`` on that of the
            linear predictor, with the index of `frame`.
        """
        if not 0 < level < 1:
            raise InputError(f"level={level} is not a probability; use a value such as 0.95.")
        if observation and self._family.has_known_scale:
            raise InputError(
                "A binomial observation is 0 or 1, so it has no interval; use observation=False."
            )
        design = self.design
        coefficients = np.concatenate([self.random_effects, self.coefficients])
        linear_predictor, variances = np.full((2, len(frame)), np.nan)
        for indices, batch in self._iterate_complete_batches(frame):
            columns = [design.build_indicators(batch), sparse.csr_array(design.build_matrix(batch))]
            rows = sparse.hstack(columns, format="csr")
            linear_predictor[indices] = rows @ coefficients
            variances[indices] = self.scale * self._solution.inverse.compute_quadratic_forms(rows)
            if observation:
                variances[indices] += self.scale + self._compute_unseen_level_variance(batch)
        se = np.sqrt(variances)
        margin = stdtrit(self._test_df, (1 + level) / 2) * se
        prediction, lower, upper = (
            self._family.apply_inverse_link(linear_predictor + offset) for offset in (0, -margin, margin)
        )
        return pd.DataFrame(
            {"prediction": prediction, "se": se, "lower": lower, "upper": upper}, index=frame.index
        )

    def evaluate_terms(self) -> pd.DataFrame:
        """Tabulate the partial effect of each term on the linear predictor.

        Returns
        -------
        pandas.DataFrame
            ``effect`` and ``se`` for each ``term``: on a grid of ``x`` (and ``y``) if its ``kind`` is curve or
            surface, and for each ``level`` if it is factor or random. Linear terms are zero at their mean.
        """
        return evaluate_term_effects(self)

    def plot_terms(self) -> "Figure":
        """Draw `evaluate_terms` with one panel for each term, and return the matplotlib figure."""
        return draw_term_effects(self.evaluate_terms(), "log odds" if self.family == "binomial" else "effect")

    def estimate(self, weights: Array) -> tuple[Array, Array]:
        """Estimate linear combinations of `coefficients`.

        Parameters
        ----------
        weights : ndarray of shape (combination_count, len(coefficients))

        Returns
        -------
        estimates, standard_errors : ndarray of shape (combination_count,)
        """
        variances = np.einsum("ij,ij->i", weights @ self.covariance, weights)
        return weights @ self.coefficients, np.sqrt(np.maximum(variances, 0))

    def undersmoothed(self) -> "Model":
        """Refit with an upper bound on the smoothing parameters of the splines.

        Use the result for confidence intervals of nonlinear effects. Without the bound, a weak effect is
        penalised to zero, and so is the width of its interval.
        """
        log_smoothing = clip_spline_smoothing(self._score)
        if self.family == "binomial":
            score = fit_logistic(
                self.design, self.response, self.method, log_smoothing, estimate_smoothing=False
            )
        else:
            score = MarginalLikelihoodScore(self._solution.equations, log_smoothing, self.method)
        return Model(self.name, self.response, score, self.family, self.row_mask)

    def simulate(self, rng: np.random.Generator) -> Array:
        """Simulate a response from the fitted fixed terms, with newly drawn random effects and noise."""
        coefficients = np.concatenate([rng.normal(scale=self._compute_random_sd()), self.coefficients])
        return self._family.simulate(self.design.multiply(coefficients), self.scale, rng)

    def summary(self) -> Summary:
        """Return the tables of linear, factor, smooth, random and dropped terms."""
        missing = f" ({self.missing_count} more dropped for missing values)" if self.missing_count else ""
        scale = self.family if self._family.has_known_scale else f"scale {self.scale:.4g}"
        heading = (
            f"{self.formula}\n{self.design.row_count} rows{missing}, {self.method} score {self.score:.2f}, "
            f"edf {self.edf:.2f}, {scale}, adjusted R2 {self.r2:.3f}"
        )
        blocks = self.design.fixed_blocks
        factor_blocks = [block for block in blocks if isinstance(block, FactorBlock)]
        smooth_rows = [row for block in blocks if block.margins for row in self._build_smooth_rows(block)]
        random_rows = [self._build_random_row(term) for term in self.terms if isinstance(term, Random)]
        dropped_rows = [(str(term), reason) for term, reason in self.dropped.items()]
        dropped_rows += [
            (block.format_label(index), "aliased with earlier terms")
            for block in factor_blocks
            for index in range(1, len(block.levels))
            if index not in block.column_indices
        ]
        return Summary(
            heading,
            self._build_linear_table(),
            pd.DataFrame(smooth_rows, columns=["term", "edf", "reference_df", "F", "p"]),
            pd.DataFrame(random_rows, columns=["term", "levels", "edf", "sd"]),
            pd.DataFrame(dropped_rows, columns=["term", "dropped"]),
            pd.DataFrame(map(self._build_factor_row, factor_blocks), columns=["term", "df", "F", "p"]),
        )

    def _iterate_complete_batches(self, frame: pd.DataFrame) -> Iterator[tuple[Array, pd.DataFrame]]:
        """Yield the positions and rows of batches that have every value that the terms need."""
        if frame.empty:
            return
        names = dict.fromkeys(name for term in self.terms for name in term.variables)
        complete_indices = np.flatnonzero(~find_missing_values(frame, names).any(axis=1))
        for start in range(0, len(complete_indices), _PREDICTION_BATCH_SIZE):
            indices = complete_indices[start : start + _PREDICTION_BATCH_SIZE]
            yield indices, frame.iloc[indices]

    def _compute_random_sd(self) -> Array:
        return np.sqrt(self.scale / self._solution.total_penalty[: self.design.level_count])

    def _compute_unseen_level_variance(self, frame: pd.DataFrame) -> Array:
        variances = np.zeros(len(frame))
        for block in self.design.random_blocks:
            codes, values = block.encode(frame)
            sd = self._compute_random_sd()[self.design.term_indices[block.term][0]]
            variances += (codes < 0) * (sd * values) ** 2
        return variances

    def _build_linear_table(self) -> pd.DataFrame:
        names, fixed_indices = ["intercept"], [-1]
        # Columns are centred for accuracy; the intercept is reported where the covariates are zero.
        intercept_shift = np.zeros(len(self.coefficients))
        for block in self.design.fixed_blocks:
            intercept_shift[self.design.get_fixed_indices(block.term)] = block.intercept_shift
            if not block.margins:
                names += block.label_indices
                fixed_indices += list(self.design.get_fixed_indices(block.term))
        weights = np.eye(len(self.coefficients))[fixed_indices]
        weights[0] -= intercept_shift
        estimate, se = self.estimate(weights)
        t = estimate / se
        p = 2 * stdtr(self._test_df, -np.abs(t))
        return pd.DataFrame({"term": names, "estimate": estimate, "se": se, "t": t, "p": p})

    def _build_factor_row(self, block: FactorBlock) -> tuple[object, ...]:
        indices = self.design.get_fixed_indices(block.term)
        estimates, df = self.coefficients[indices], len(indices)
        f_statistic = estimates @ np.linalg.solve(self.covariance[np.ix_(indices, indices)], estimates) / df
        return str(block.term), df, f_statistic, float(compute_f_tail(df, self._test_df, f_statistic))

    def _build_smooth_rows(self, block: FixedBlock) -> Iterator[tuple[object, ...]]:
        weights = self._solution.equations.weights
        for label, indices in block.label_indices.items():
            term_indices = self.design.term_indices[block.term][indices]
            fixed_indices = term_indices - self.design.level_count
            columns = self.design.matrix[:, fixed_indices] + block.intercept_shift[indices]
            reference_df, f_statistic, p = compute_smooth_test(
                columns if weights is None else np.sqrt(weights)[:, None] * columns,
                self.coefficients[fixed_indices],
                self.covariance[np.ix_(fixed_indices, fixed_indices)],
                self.reference_edf[term_indices].sum(),
                self._test_df,
            )
            yield label, self._coefficient_edf[term_indices].sum(), reference_df, f_statistic, p

    def _build_random_row(self, term: Term) -> tuple[object, ...]:
        term_indices = self.design.term_indices[term]
        return (
            str(term),
            len(term_indices),
            self._coefficient_edf[term_indices].sum(),
            self._compute_random_sd()[term_indices[0]],
        )
