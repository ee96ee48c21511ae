"""Training a predictor for each rating set and kind of features, and evaluating it on every comparable set."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from compoundry.errors import InputError
from compoundry.prediction.folds import FOLD_COUNT
from compoundry.prediction.rating_model import RATING_SEPARATORS, ModelDescription, RatingModel
from compoundry.prediction.sources import (
    FeatureSpec,
    PairFeatures,
    find_open_compounds,
    load_encoder,
    load_language_model,
)
from compoundry.studies.prediction.config import TrainingConfig
from compoundry.studies.prediction.rating_sets import MIN_ITEM_COUNT, get_rating_names

#: Both ratings say whether a pair makes sense, so a predictor of one is also tested on the other.
_RELATED_RATINGS = {"plausibility": "sensibility", "sensibility": "plausibility"}
_MIN_SUBSET_SIZE = 10


def _list_feature_specs(config: TrainingConfig, separator: str | None) -> list[FeatureSpec]:
    """Return the corpus features, and if the config names models, the pretrained and the combined ones."""
    corpus_spec = FeatureSpec(uses_corpus=True, language_model=None, encoder=None, separator=separator)
    # Loading pins the revisions.
    combined_spec = replace(
        corpus_spec,
        language_model=load_language_model(config.language_model).config if config.language_model else None,
        encoder=load_encoder(config.encoder).config if config.encoder else None,
    )
    if not combined_spec.uses_pretrained_models:
        return [corpus_spec]
    return [corpus_spec, replace(combined_spec, uses_corpus=False), combined_spec]


def _fit_model(
    description: ModelDescription, items: pd.DataFrame, pairs: PairFeatures, seed: int
) -> RatingModel:
    features, is_covered = pairs.compute(description.features)
    group_hashes = description.get_group_hashes(pairs)[is_covered]
    folds = group_hashes % FOLD_COUNT
    if len(folds) < MIN_ITEM_COUNT or len(set(folds)) < FOLD_COUNT // 2:
        raise InputError(
            f"`prediction.rating_sets.{description.rating_set}`: {len(folds)} items have both words in the corpus, in "
            f"{len(set(folds))} folds. A predictor needs {MIN_ITEM_COUNT} in {FOLD_COUNT // 2}. Add text or items."
        )
    ratings = items.loc[is_covered, description.ratings].to_numpy(float)
    return RatingModel.fit(description, features, ratings, group_hashes, seed)


def plan_scoring(
    rating_sets: Mapping[str, pd.DataFrame], scales: Mapping[str, tuple[float, float] | None]
) -> dict[str, dict[str, Any]]:
    """Return for each set the fields of `ModelDescription` that say where `score` uses it.

    The first set with a rating supplies its column. Transparency does not transfer well between spellings, so the
    first set of the other spelling supplies the rows that are spelt like its own items.
    """

    def get_scale(name: str, rating: str) -> tuple[float, float]:
        return scales[name] or (rating_sets[name][rating].min(), rating_sets[name][rating].max())

    first_sets: dict[str, str] = {}
    supplied: set[tuple[str, bool]] = set()
    plans: dict[str, dict[str, Any]] = {}
    for name, items in rating_sets.items():
        ratings, is_open = get_rating_names(items), bool(find_open_compounds(items["compound"]).mean() > 0.5)
        scored_ratings = [rating for rating in ratings if first_sets.setdefault(rating, name) == name]
        plans[name] = {"scored_ratings": scored_ratings}
        if not scored_ratings and RATING_SEPARATORS[ratings[0]] is None:
            scored_ratings = [rating for rating in ratings if (rating, is_open) not in supplied]
            conversions = {}
            for rating in scored_ratings:
                (low, high), (target_low, target_high) = (
                    get_scale(each, rating) for each in (name, first_sets[rating])
                )
                factor = (target_high - target_low) / (high - low)
                conversions[rating] = target_low - factor * low, factor
            plans[name] = {
                "scored_ratings": scored_ratings,
                "scores_open_compounds": is_open,
                "scale_conversions": conversions,
            }
        supplied.update((rating, is_open) for rating in scored_ratings)
    return plans


def train_models(
    config: TrainingConfig,
    rating_sets: Mapping[str, pd.DataFrame],
    held_out: Mapping[str, str],
    scales: Mapping[str, tuple[float, float] | None],
    pairs: Mapping[str, PairFeatures],
    seed: int,
) -> Iterator[RatingModel]:
    """Yield a model for each of `rating_sets` and each kind of features."""
    scoring_plans = plan_scoring(rating_sets, scales)
    for name, items in rating_sets.items():
        ratings = get_rating_names(items)
        for spec in _list_feature_specs(config, RATING_SEPARATORS[ratings[0]]):
            description = ModelDescription(
                language=config.language,
                rating_set=name,
                ratings=ratings,
                held_out=held_out[name],
                features=spec,
                **scoring_plans[name],
            )
            yield _fit_model(description, items, pairs[name], seed)


def _compute_metrics(
    predictions: pd.DataFrame, rating: str, observed: pd.Series, is_same_set: bool
) -> dict[str, float]:
    """Return Spearman's correlation, and on the training set's own scale also R² and the interval coverage."""
    metrics = {"spearman": predictions[rating].corr(observed, method="spearman")}
    if is_same_set:
        metrics["r2"] = 1 - np.mean((predictions[rating] - observed) ** 2) / (observed.var(ddof=0) or np.nan)
        metrics["interval_coverage"] = observed.between(
            predictions[f"{rating}_low"], predictions[f"{rating}_high"]
        ).mean()
    return metrics


def evaluate_model(
    model: RatingModel, rating_sets: Mapping[str, pd.DataFrame], pairs: Mapping[str, PairFeatures]
) -> Iterator[dict[str, Any]]:
    """Yield the leaderboard rows of `model`, for each rating set and subset that has its ratings or related ones."""
    description = model.description
    for name, items in rating_sets.items():
        comparisons = [
            (rating, observed_rating)
            for rating in description.ratings
            for observed_rating in get_rating_names(items)
            if observed_rating in (rating, _RELATED_RATINGS.get(rating))
        ]
        if not comparisons:
            continue
        predictions = model.predict(pairs[name])
        subsets = {"all": items}
        if "subset" in items:
            subsets |= {f"subset {value}": rows for value, rows in items.groupby("subset") if value}
        for subset, subset_items in subsets.items():
            covered = predictions.loc[predictions.index.intersection(subset_items.index)]
            for rating, observed_rating in comparisons if len(covered) >= _MIN_SUBSET_SIZE else ():
                observed = items.loc[covered.index, observed_rating]
                yield {
                    "rating_set": name,
                    "subset": subset,
                    "rating": observed_rating,
                    "trained_on": description.rating_set,
                    "features": description.features.name,
                    "items": len(subset_items),
                    "covered": len(covered),
                    **_compute_metrics(covered, rating, observed, name == description.rating_set),
                }
