"""Training and cross-validation of the plausibility predictors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from compoundry import gam
from compoundry.composition.config import MeasureConfig
from compoundry.composition.cross_fitting import CrossFittedModel, assign_folds, hash_pairs
from compoundry.composition.measures import MEASURES, build_measure_input
from compoundry.errors import InputError
from compoundry.prediction.corpus_features import CorpusPairs
from compoundry.prediction.predictor import RatingPredictor
from compoundry.prediction.selection_bias import SelectionCorrection
from compoundry.prediction.training import train_predictor
from compoundry.studies.plausibility.items import look_up_pair_counts
from compoundry.studies.plausibility.pair_statistics import PairStatistics
from compoundry.studies.plausibility.regression.formulas import COVARIATES, RANDOM_EFFECTS, RESPONSE
from compoundry.studies.plausibility.stored_predictors import StoredPredictors, build_outside_features
from compoundry.utils.arrays import Array

MIN_ITEMS = 50
#: A fold's model needs this many items.
MIN_TRAINING_ITEMS = 20
#: Those of the model `with_composition`.
_COMPOSITION_MEASURES = ("head_proximity", "modifier_proximity", "constituent_similarity", "entropy")


@dataclass(frozen=True)
class TrainingResult:
    """The predictors to store, the held-out predictions, and the metrics of each model and split."""

    predictors: StoredPredictors
    predictions: pd.DataFrame
    scores: pd.DataFrame


@dataclass(frozen=True)
class Split:
    """A partition of the items into folds."""

    folds: Array
    #: (folds, items). No fold trains on its own pairs, in either order.
    training_masks: Array
    #: Items with equal labels are left out together when intervals are calibrated.
    groups: Array

    @classmethod
    def build(cls, pair_hashes: Array, folds: Array, groups: Array) -> "Split":
        """Build the split with the `folds` of the items whose unordered pairs have `pair_hashes`."""
        masks = [~np.isin(pair_hashes, pair_hashes[folds == fold]) for fold in range(folds.max() + 1)]
        return cls(folds, np.array(masks), groups)

    def can_train(self, ratings: Array) -> bool:
        """Return whether every fold has enough training items, with `ratings` that vary."""
        return all(
            mask.sum() >= MIN_TRAINING_ITEMS and np.ptp(ratings[mask]) > 0 for mask in self.training_masks
        )


def compute_composition_features(
    items: pd.DataFrame, statistics: PairStatistics, model: CrossFittedModel
) -> Array:
    """Compute the measures of each item and of its reversal under `model`. Undefined values are zero."""
    rows = statistics.get_item_rows(items)
    columns = []
    for first, second in (rows, rows[::-1]):
        composed = build_measure_input(model, statistics.build_pairs(first, second), config=MeasureConfig())
        columns += [MEASURES[name].compute(composed) for name in _COMPOSITION_MEASURES]
    return np.nan_to_num(np.column_stack(columns))


def _build_splits(items: pd.DataFrame, pair_hashes: Array, seed: int) -> dict[str, Split]:
    ratings, folds = items[RESPONSE].to_numpy(float), items["fold"].to_numpy()
    splits = {"pairs": Split.build(pair_hashes, folds, pair_hashes)}
    if len(items) < MIN_ITEMS or not splits["pairs"].can_train(ratings):
        raise InputError(
            f"Only {len(items)} rated pairs can be used. The predictor needs {MIN_ITEMS}, and outside "
            f"each fold {MIN_TRAINING_ITEMS} whose ratings vary; add ratings."
        )
    modifiers = items["modifier_key"].tolist()
    modifier_folds = assign_folds(modifiers, modifiers, folds.max() + 1, seed)
    by_modifier = Split.build(pair_hashes, modifier_folds, hash_pairs(modifiers, modifiers))
    return splits | ({"held-out modifiers": by_modifier} if by_modifier.can_train(ratings) else {})


def train_and_validate(
    items: pd.DataFrame,
    pairs: CorpusPairs,
    composition_features: Array,
    outside_counts: pd.DataFrame,
    seed: int,
) -> TrainingResult:
    """Cross-validate all predictors.

    Parameters
    ----------
    items : pandas.DataFrame
        Rated pairs with their keys, covariates and ``fold``.
    pairs : CorpusPairs
        The same pairs.
    composition_features : ndarray
        The result of `compute_composition_features`.
    outside_counts : pandas.DataFrame
        The columns modifier, head and count. If it lists no item, there is no ``best_with_counts``.
    seed : int
        Seeds the tuning and the split by modifier.

    Raises
    ------
    InputError
        If there are fewer than `MIN_ITEMS` pairs, or a fold's training ratings are too few or constant.
    """
    ratings = items[RESPONSE].to_numpy(float)
    pair_hashes = hash_pairs(items["modifier_key"].tolist(), items["head_key"].tolist())
    splits = _build_splits(items, pair_hashes, seed)
    features = {"best": pairs.compute_features()}
    counts = look_up_pair_counts(outside_counts, items)
    if not np.isnan(counts).all():
        features["best_with_counts"] = features["best"] | build_outside_features(counts)
    added_covariates = {
        "covariates": np.empty((len(items), 0)),
        "with_composition": composition_features,
        "with_analogy": np.hstack([composition_features, pairs.scalars["analogy"]]),
    }

    predictions, scores = items[["modifier", "head", RESPONSE, "fold"]].copy(), []
    stored: dict[str, RatingPredictor] = {}
    for split_name, split in splits.items():
        held_out = {
            name: _predict_with_mixed_model(items, added, split) for name, added in added_covariates.items()
        }
        for name, inputs in features.items():
            predictor = train_predictor(inputs, ratings[:, None], split.training_masks, split.groups, seed)
            held_out[name] = np.hstack(predictor.predict(inputs, split.folds))
            if split_name == "pairs":
                stored[name] = predictor
        for name, values in held_out.items():
            scores.append({"model": name, "split": split_name} | _compute_metrics(ratings, values))
            if split_name == "pairs":
                predictions[[name, f"{name}_low", f"{name}_high"][: values.shape[1]]] = values
    rated_pairs = items[["modifier_key", "head_key", "fold"]].assign(pair_hash=pair_hashes)
    correction = SelectionCorrection.fit(pairs, ratings, predictions["best"].to_numpy(), seed)
    predictors = StoredPredictors(stored, correction, rated_pairs.sort_values("pair_hash"), outside_counts)
    return TrainingResult(predictors, predictions, pd.DataFrame(scores))


def _predict_with_mixed_model(items: pd.DataFrame, added_covariates: Array, split: Split) -> Array:
    """Return one column of held-out predictions from the paper's covariates and `added_covariates`."""
    added = {f"added_{index}": column for index, column in enumerate(added_covariates.T.astype(float))}
    items = items.assign(**added)
    terms: list[gam.Term] = [*map(gam.Linear, [*COVARIATES, *added]), *RANDOM_EFFECTS]
    values = np.empty((len(items), 1))
    for fold, mask in enumerate(split.training_masks):
        is_tested = split.folds == fold
        values[is_tested, 0] = gam.fit(items[mask], RESPONSE, terms).predict(items[is_tested])
    return values


def _compute_metrics(ratings: Array, values: Array) -> dict[str, float]:
    mean_squared_error = np.mean((ratings - values[:, 0]) ** 2)
    coverage = (
        np.mean((values[:, 1] <= ratings) & (ratings <= values[:, 2])) if values.shape[1] > 1 else np.nan
    )
    return {
        "items": len(ratings),
        "cv_r2": 1 - mean_squared_error / ratings.var(),
        "rmse": np.sqrt(mean_squared_error),
        "interval_coverage": coverage,
    }


def summarise_scores(scores: pd.DataFrame) -> dict[str, float]:
    """Return the summary metrics of the ``best*`` predictors in `scores`, under ``<model>.<metric>``."""
    summary: dict[str, float] = {}
    for row in scores[scores["model"].str.startswith("best")].to_dict("records"):
        if row["split"] == "pairs":
            metrics = {name: row[name] for name in ("cv_r2", "items", "interval_coverage")}
        else:
            metrics = {"held_out_modifiers_r2": row["cv_r2"]}
        summary |= {f"{row['model']}.{name}": value for name, value in metrics.items()}
    return summary
