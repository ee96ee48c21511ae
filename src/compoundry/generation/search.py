"""Scoring candidates in batches until the conditions can be filled and matched."""

import math
import sys
from collections.abc import Callable
from difflib import get_close_matches
from typing import NoReturn

import numpy as np
import pandas as pd

from compoundry.generation.balance import compute_balance
from compoundry.generation.candidates import Candidates
from compoundry.generation.design import Design, DesignError
from compoundry.generation.matching import CapExceededError, Pool, match_items
from compoundry.utils.arrays import Array

#: Appends columns to a table of pairs. Given column names, it may return only these.
Scorer = Callable[[pd.DataFrame, list[str] | None], pd.DataFrame]

#: Between these limits, a batch has half as many candidates as were scored before it.
_MIN_BATCH_SIZE, _MAX_BATCH_SIZE = 2500, 10_000
#: The first attempt to match has this many candidates for each item, and each later one twice as many.
_INITIAL_POOL_FACTOR = 3
#: Bounds the cost matrix of the assignment.
_MAX_POOL_SIZE = 20_000
#: The width, in standard deviations of a Poisson count, of the bound on a condition's yield.
_YIELD_MARGIN = 4


class Search:
    """Finds the stimuli of a design. Costly columns are computed only for as many candidates as it needs."""

    def __init__(self, design: Design, candidates: Candidates, score: Scorer):
        self._design, self._candidates, self._score = design, candidates, score
        cheap_columns = [name for name in design.columns if name in candidates.column_names]
        self._costly_columns = [name for name in design.columns if name not in cheap_columns]
        self._validate_costly_columns()
        #: The values of all candidates. A costly one is NaN until `_is_scored` is set.
        self.values = candidates.compute_columns(cheap_columns, np.arange(len(candidates)))
        self._eligible = {name: self._apply_cheap_constraints(name) for name in design.conditions}
        self.values[self._costly_columns] = np.nan
        self._is_scored = np.full(len(candidates), not self._costly_columns)

    @property
    def eligible_count(self) -> int:
        """The number of candidates that pass the cheap constraints of any condition."""
        is_eligible = np.zeros(len(self._candidates), bool)
        for ids in self._eligible.values():
            is_eligible[ids] = True
        return int(is_eligible.sum())

    @property
    def scored_count(self) -> int:
        """The number of candidates whose costly columns have been computed."""
        return int(self._is_scored.sum()) if self._costly_columns else 0

    def select_stimuli(self) -> pd.DataFrame:
        """Return ``set``, ``condition`` and the design's columns, indexed by candidate id.

        Raises
        ------
        DesignError
            With the constraint that could not be met.
        """
        pool_size = _INITIAL_POOL_FACTOR * self._design.items_per_condition
        while True:
            for condition in self._design.conditions:
                self._fill_pool(condition, pool_size)
            pools = {name: self._get_pool(name)[:_MAX_POOL_SIZE] for name in self._design.conditions}
            try:
                return self._match_pools(pools)
            except DesignError:
                if pool_size >= _MAX_POOL_SIZE or not any(map(self._can_score_more, pools)):
                    raise
            pool_size *= 2

    def _validate_costly_columns(self) -> None:
        if not self._costly_columns:
            return
        example = self._score(self._candidates.get_pairs(np.arange(1)), None)
        valid_names = list(
            dict.fromkeys([*self._candidates.column_names, *example.select_dtypes(["number", "bool"])])
        )
        for name in self._costly_columns:
            if name not in valid_names:
                close_matches = get_close_matches(name, valid_names, 1)
                hint = f"Did you mean `{close_matches[0]}`? " if close_matches else ""
                raise DesignError(
                    f"this run has no numeric column `{name}`. {hint}It has: {', '.join(valid_names)}.",
                    *self._design.columns[name],
                )

    def _apply_cheap_constraints(self, condition: str) -> Array:
        values = self.values
        for key_path, limits in self._design.get_constraints(condition).items():
            if key_path[-1] in values:
                is_kept = limits.contains(values[key_path[-1]])
                if is_kept.sum() < self._design.items_per_condition:
                    self._raise_too_few(key_path, values[key_path[-1]], int(is_kept.sum()), "candidates")
                values = values[is_kept]
        return values.index.to_numpy()

    def _get_scored_ids(self, condition: str) -> Array:
        return self._eligible[condition][self._is_scored[self._eligible[condition]]]

    def _get_pool(self, condition: str) -> Array:
        values = self.values.iloc[self._get_scored_ids(condition)]
        for key_path, limits in self._design.get_constraints(condition).items():
            values = values[limits.contains(values[key_path[-1]])]
        return values.dropna(subset=self._design.match).index.to_numpy()

    def _count_scorable(self, condition: str) -> int:
        """Return how many more candidates of `condition` may be scored."""
        unscored_count = len(self._eligible[condition]) - len(self._get_scored_ids(condition))
        return min(unscored_count, self._design.max_scored - self.scored_count)

    def _can_score_more(self, condition: str) -> bool:
        return self._count_scorable(condition) > 0

    def _fill_pool(self, condition: str, pool_size: int) -> None:
        """Score candidates until `condition` has `pool_size` of them, or no more may be scored."""
        item_count = self._design.items_per_condition
        while (count := len(self._get_pool(condition))) < pool_size and self._can_score_more(condition):
            if scored_count := len(self._get_scored_ids(condition)):
                # The order is random, so the yield so far bounds that of the remaining candidates.
                max_yield = (math.sqrt(count + 1) + _YIELD_MARGIN / 2) ** 2 / scored_count
                if count + max_yield * self._count_scorable(condition) < item_count:
                    break
                progress = f"{count:,} of {pool_size:,} candidates for `{condition}`"
                print(f"Scored {self.scored_count:,} pairs: {progress}", file=sys.stderr, flush=True)
            # The budget is shared, so a small one must leave something for the other conditions.
            max_batch_size = math.ceil(self._design.max_scored / (2 * len(self._design.conditions)))
            batch_size = min(max(scored_count // 2, _MIN_BATCH_SIZE), _MAX_BATCH_SIZE)
            self._score_batch(condition, min(batch_size, max_batch_size, self._count_scorable(condition)))
        if count < item_count:
            self._raise_scarce_condition(condition)

    def _score_batch(self, condition: str, batch_size: int) -> None:
        eligible = self._eligible[condition]
        ids = eligible[~self._is_scored[eligible]][:batch_size]
        scores = self._score(self._candidates.get_pairs(ids), self._costly_columns)
        self.values.loc[ids, self._costly_columns] = scores[self._costly_columns].to_numpy(float)
        self._is_scored[ids] = True

    def _raise_scarce_condition(self, condition: str) -> NoReturn:
        """Name the constraint that the smallest share of the scored candidates meets."""
        values = self.values.iloc[self._get_scored_ids(condition)]
        if values.empty:
            raise DesignError(
                f"was reached before `{condition}` had any candidate. Increase it.", "max_scored"
            )
        constraints = self._design.get_constraints(condition)
        counts = {path: int(limits.contains(values[path[-1]]).sum()) for path, limits in constraints.items()}
        counts |= {("match", name): int(values[name].notna().sum()) for name in self._design.match}
        key_path = min(counts, key=counts.__getitem__)
        self._raise_too_few(
            key_path,
            values[key_path[-1]],
            len(self._get_pool(condition)),
            "scored candidates",
            is_sample=len(values) < len(self._eligible[condition]),
        )

    def _raise_too_few(
        self, key_path: tuple[str, ...], values: pd.Series, count: int, noun: str, is_sample: bool = False
    ) -> NoReturn:
        problem = f"only {count:,} of {len(values):,} {noun} pass, and {self._design.items_per_condition:,} are needed."
        if values.isna().all():
            raise DesignError(f"{problem} This run gives no `{values.name}` for these pairs.", *key_path)
        low, median, high = values.quantile([0.01, 0.5, 0.99])
        quantiles = f"The 1st, 50th and 99th percentiles of `{values.name}` are {low:.3g}, {median:.3g} and {high:.3g}."
        fix = f"increase `max_scored` ({self._design.max_scored:,})" if is_sample else "use more nouns"
        raise DesignError(f"{problem} {quantiles} Widen the range, or {fix}.", *key_path)

    def _match_pools(self, pool_ids: dict[str, Array]) -> pd.DataFrame:
        design = self._design
        covariates = {
            name: self.values.loc[ids, design.match].to_numpy(float) for name, ids in pool_ids.items()
        }
        scales = np.sqrt(np.mean([values.var(axis=0) for values in covariates.values()], axis=0))
        scales[np.isclose(scales, 0)] = 1
        pools = {
            name: Pool(covariates[name] / scales, self._candidates.constituents[ids])
            for name, ids in pool_ids.items()
        }
        try:
            selected = match_items(pools, design.items_per_condition, design.max_constituent_uses)
        except CapExceededError as error:
            raise DesignError(
                f"with at most {design.max_constituent_uses} uses of a noun, only {error.item_count:,} of "
                f"{design.items_per_condition:,} items were found among the {len(pool_ids[error.condition]):,} "
                f"candidates for `{error.condition}`. Increase it, use more nouns, or ask for fewer items.",
                "max_constituent_uses",
            ) from None
        set_numbers = np.arange(design.items_per_condition) + 1
        stimuli = pd.concat(
            self.values.loc[pool_ids[name][indices]].assign(set=set_numbers, condition=name)
            for name, indices in selected.items()
        )
        self._validate_balance(stimuli)
        return stimuli.sort_values("set", kind="stable")

    def _validate_balance(self, stimuli: pd.DataFrame) -> None:
        limit = self._design.max_standardised_difference
        balance = compute_balance(stimuli, self._design.match, self._design.match)
        differences = balance["standardised_difference"].abs()
        if (differences >= limit).any():
            worst = balance.loc[differences.idxmax()]
            raise DesignError(
                f"in the closest match that was found, `{worst['condition']}` and `{worst['other_condition']}` "
                f"differ in `{worst['column']}` by {differences.max():.2f} standard deviations, and "
                f"`max_standardised_difference` is {limit:g}. Increase it, use more nouns, or match on fewer columns.",
                "match",
            )
