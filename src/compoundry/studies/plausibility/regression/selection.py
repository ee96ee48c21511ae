"""The paper's stepwise term selection: a baseline of covariates, then measures and their interactions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, count
from typing import NamedTuple

import pandas as pd

from compoundry.gam import (
    Fitter,
    HypothesisTestResult,
    Linear,
    Model,
    SeparationError,
    Smooth,
    Tensor,
    Term,
    TooFewRowsError,
    likelihood_ratio,
)
from compoundry.gam.columns import get_numeric_column, is_constant
from compoundry.studies.plausibility.config import GamConfig
from compoundry.studies.plausibility.regression.formulas import (
    FAMILY_SIZES,
    PAIR_FREQUENCY,
    PAPER_SPECIFICATION,
    ModelSpecification,
)

UNTESTED = HypothesisTestResult(0.0, 0, 1.0)
#: AICs are compared at this precision, so that the earlier of two equivalent terms is always selected.
_AIC_DECIMALS = 2


class TermTestResult(NamedTuple):
    """The result of testing one term. `model` includes the term, if that model could be fitted."""

    term: Term
    method: str
    test: HypothesisTestResult
    model: Model
    skip_reason: str = ""  # why the term could not be tested


class Selection:
    """Stepwise term selection, which runs on construction.

    Parameters
    ----------
    items : pandas.DataFrame
        Rated items with the covariates and `measures`.
    measures : sequence of str
        The candidate columns.
    config : GamConfig
        The settings of the tests.
    seed : int, default 1
        Seeds the bootstrap, if `config` enables it.
    specification : ModelSpecification, optional
        The response and the baseline's terms; by default the paper's.

    Attributes
    ----------
    baseline : list of Term
        The random effects and the selected covariates.
    terms : list of Term
        All selected terms. The main effects of a tensor are listed separately.
    """

    def __init__(
        self,
        items: pd.DataFrame,
        measures: Sequence[str],
        config: GamConfig,
        seed: int = 1,
        specification: ModelSpecification = PAPER_SPECIFICATION,
    ):
        self._items, self._measures = items, measures
        self._config, self._seed = config, seed
        self._fit = Fitter(items, specification.response, "ML", specification.family).fit
        self._covariates = specification.covariates
        self._trace: list[tuple[str, int, TermTestResult, str]] = []
        self.terms: list[Term] = [*specification.required_terms, *map(Linear, self._covariates)]
        self._filter_covariates()
        self._prune_covariates()
        self._verify_baseline()
        self.baseline = list(self.terms)
        self._select_forward("measures", self._test_measure_terms)
        if PAIR_FREQUENCY in self._covariates:
            self._select_forward("familiarity", self._test_frequency_interactions)

    def test_term(self, base_terms: Sequence[Term], term: Term) -> TermTestResult:
        """Run the likelihood-ratio test of adding `term` to `base_terms`."""
        reduced_model = self._fit(self.terms)
        try:
            reduced_model, full_model = self._fit(base_terms), self._fit([*base_terms, term])
        except TooFewRowsError:
            return TermTestResult(term, "none", UNTESTED, reduced_model, "too few items")
        except SeparationError:
            return TermTestResult(term, "none", UNTESTED, reduced_model, "separation")
        if term in full_model.dropped:
            return TermTestResult(term, "none", UNTESTED, reduced_model, full_model.dropped[term])
        test = likelihood_ratio(reduced_model, full_model, self._config.bootstrap, self._seed)
        return TermTestResult(term, "likelihood ratio", test, full_model)

    def build_trace_table(self) -> pd.DataFrame:
        """Tabulate every test and decision, in execution order."""
        rows = [
            (stage, step, str(result.term), result.method, *result.test, result.model.aic, decision)
            for stage, step, result, decision in self._trace
        ]
        columns = ["stage", "step", "term", "test", "statistic", "df", "p", "aic", "decision"]
        return pd.DataFrame(rows, columns=columns)

    def _filter_covariates(self) -> None:
        """Record each family size's correlation with frequency, and drop constant or aliased covariates."""
        from scipy.stats import pearsonr  # slow to import, and the report needs no selection

        model = self._fit(self.terms)
        for family_size, frequency in FAMILY_SIZES.items():
            if family_size not in self._items or frequency not in self._covariates:
                continue
            columns = get_numeric_column(self._items, family_size), get_numeric_column(self._items, frequency)
            result = TermTestResult(Linear(family_size), "none", UNTESTED, model)
            if not any(map(is_constant, columns)):
                r, p = pearsonr(*columns)
                test = HypothesisTestResult(r, len(self._items) - 2, p)
                result = TermTestResult(Linear(family_size), f"correlation with {frequency}", test, model)
            self._trace.append(("screening", 1, result, "set aside"))
        for term, reason in model.dropped.items():
            self._trace.append(
                ("screening", 1, TermTestResult(term, "none", UNTESTED, model), f"dropped: {reason}")
            )
        self.terms = list(model.terms)

    def _prune_covariates(self) -> None:
        """Remove the least significant covariate, until all pass their Wald tests."""
        for step in count(1):
            model = self._fit(self.terms)
            results = [
                TermTestResult(
                    Linear(row.term), "Wald", HypothesisTestResult(row.t, model.residual_df, row.p), model
                )
                for row in model.summary().linear.itertuples()
                if row.term in self._covariates
            ]
            least_significant = self._find_least_significant(results)
            self._record_step("pruning", step, results, least_significant)
            if least_significant is None:
                return
            self.terms.remove(least_significant.term)

    def _verify_baseline(self) -> None:
        """Change the baseline until no covariate can be removed, or added, by a likelihood-ratio test."""
        visited = set()
        for step in count(1):
            visited.add(frozenset(self.terms))
            results = [
                self.test_term([other for other in self.terms if other != term], term)
                for term in map(Linear, self._covariates)
            ]
            included = [result for result in results if result.term in self.terms]
            excluded = [result for result in results if result.term not in self.terms]
            change = self._find_least_significant(included) or self._find_best_significant(excluded)
            if change and frozenset(self.terms) ^ {change.term} in visited:
                change = None  # Bootstrap tests can make the search cycle.
            self._record_step("confirmation", step, results, change)
            if change is None:
                return
            if change.term in self.terms:
                self.terms.remove(change.term)
            else:
                self.terms.append(change.term)

    def _select_forward(self, stage: str, test_candidates: Callable[[], Iterator[TermTestResult]]) -> None:
        for step in count(1):
            results = list(test_candidates())
            best = self._find_best_significant(results)
            self._record_step(stage, step, results, best)
            if best is None:
                return
            self.terms = list(best.model.terms)

    def _get_selected_measures(self) -> list[str]:
        return [name for name in self._measures if Smooth(name) in self.terms]

    def _test_measure_terms(self) -> Iterator[TermTestResult]:
        interactions = (Tensor(*pair) for pair in combinations(self._get_selected_measures(), 2))
        candidates: list[Term] = [*map(Smooth, self._measures), *interactions]
        for term in candidates:
            if term not in self.terms:
                yield self.test_term(self.terms, term)

    def _test_frequency_interactions(self) -> Iterator[TermTestResult]:
        # Both models get a smooth of pair frequency, so that its nonlinearity is not tested as interaction.
        lower_order = list(dict.fromkeys([*self.terms, Smooth(PAIR_FREQUENCY)]))
        for name in self._get_selected_measures():
            if (term := Tensor(name, PAIR_FREQUENCY)) not in self.terms:
                yield self.test_term(lower_order, term)

    def _find_least_significant(self, results: list[TermTestResult]) -> TermTestResult | None:
        failing = [result for result in results if result.test.p >= self._config.alpha]
        return max(failing, key=lambda result: result.test.p, default=None)

    def _find_best_significant(self, results: list[TermTestResult]) -> TermTestResult | None:
        passing = [result for result in results if result.test.p < self._config.alpha]
        return min(passing, key=lambda result: round(result.model.aic, _AIC_DECIMALS), default=None)

    def _record_step(
        self, stage: str, step: int, results: list[TermTestResult], change: TermTestResult | None
    ) -> None:
        for result in results:
            if result.term in self.terms:
                decision = "removed" if result is change else "kept"
            else:
                decision = "added" if result is change else "not added"
            self._trace.append((stage, step, result, ": ".join(filter(None, [decision, result.skip_reason]))))
