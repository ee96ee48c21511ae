"""A predictor with the description that is needed to apply it, and its stored form."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from compoundry.io.store import FORMAT, Store
from compoundry.prediction.design import Features
from compoundry.prediction.folds import FOLD_COUNT
from compoundry.prediction.predictor import RatingPredictor
from compoundry.prediction.sources import FeatureSpec, PairFeatures
from compoundry.utils.arrays import Array

#: Rating -> what joins the constituents into the item that people rated; None for the list's own spelling.
RATING_SEPARATORS = {
    "plausibility": " ",
    "sensibility": "",
    "compositionality": None,
    "modifier_transparency": None,
    "head_transparency": None,
}


def _get_rating_exponent(ratings: list[str]) -> float:
    """Return the power at which `ratings` are fitted.

    Shares of people pile up near zero for novel compounds, and the square root spreads them out.
    """
    return 0.5 if ratings == ["sensibility"] else 1


def _apply_power(values: Array, exponent: float) -> Array:
    return np.sign(values) * np.abs(values) ** exponent


class ModelDescription(BaseModel):
    """What a predictor was trained on."""

    format: int = FORMAT
    language: str
    rating_set: str
    ratings: list[str]
    #: Those of `ratings` that `score` takes from this model.
    scored_ratings: list[str]
    #: If set, `score` uses this model only for open compounds (true) or only for the others (false), and prefers it.
    scores_open_compounds: bool | None = None
    #: Rating -> the offset and the factor that convert it to the scale of its column in `score`.
    scale_conversions: dict[str, tuple[float, float]] = {}
    held_out: str
    features: FeatureSpec

    def get_group_hashes(self, pairs: PairFeatures) -> Array:
        """Return the hash that selects the fold of each of `pairs`."""
        return pairs.get_group_hashes(self.held_out, uses_dictionary=not self.features.uses_corpus)


@dataclass(frozen=True)
class RatingModel:
    """A predictor of one rating set from one kind of features."""

    description: ModelDescription
    predictor: RatingPredictor

    @classmethod
    def fit(
        cls, description: ModelDescription, features: Features, ratings: Array, group_hashes: Array, seed: int
    ) -> "RatingModel":
        """Fit `ratings`, of shape (items, ratings), from the `features` that `description` names."""
        from compoundry.prediction.training import train_predictor  # SciPy is slow to import.

        targets = _apply_power(ratings, _get_rating_exponent(description.ratings))
        training_masks = group_hashes % FOLD_COUNT != np.arange(FOLD_COUNT)[:, None]
        return cls(description, train_predictor(features, targets, training_masks, group_hashes, seed))

    def predict(self, pairs: PairFeatures, mask: Array | None = None) -> pd.DataFrame:
        """Return each rating, and its bounds with the suffixes `_low` and `_high`, for the covered rows in `mask`."""
        features, is_covered = pairs.compute(self.description.features, mask)
        ratings = self.description.ratings
        columns = [rating + suffix for suffix in ("", "_low", "_high") for rating in ratings]
        values = np.empty((0, len(columns)))
        if is_covered.any():
            folds = self.description.get_group_hashes(pairs)[is_covered] % FOLD_COUNT
            values = np.hstack(self.predictor.predict(features, folds))
        values = _apply_power(values, 1 / _get_rating_exponent(ratings))
        return pd.DataFrame(values, pairs.index[is_covered], columns)

    def save(self, root: Store) -> None:
        """Write the model to `root`/<features>/<rating set>."""
        store = root / self.description.features.name / self.description.rating_set
        self.predictor.save(store)
        store.save(description=self.description.model_dump(mode="json"))


def load_scored_models(directory: Path) -> list[RatingModel]:
    """Load the models in the subdirectories of `directory` that `score` uses, with the preferred ones first."""
    models = []
    for path in sorted(directory.glob("*/description.json")):
        store = Store(path.parent)
        description = ModelDescription.model_validate(store.load_value("description"))
        if description.scored_ratings:
            models.append(RatingModel(description, RatingPredictor.load(store)))
    return sorted(models, key=lambda model: model.description.scores_open_compounds is None)
