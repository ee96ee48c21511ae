"""The stored predictors `best` and `best_with_counts`, which give each rated pair its cross-validated value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from compoundry.io.store import Store
from compoundry.prediction.predictor import RatingPredictor
from compoundry.prediction.selection_bias import SelectionCorrection
from compoundry.utils.arrays import Array, find_sorted


def build_outside_features(counts: Array) -> dict[str, Array]:
    """Return the features of the result of `look_up_pair_counts`. An unlisted pair counts as zero."""
    return {"outside_scalars": np.log1p(np.nan_to_num(counts))}


@dataclass(frozen=True)
class StoredPredictors:
    """The study's predictors, with the folds of its items."""

    #: `best` and, if the outside counts list any rated pair, `best_with_counts`.
    predictors: dict[str, RatingPredictor]
    #: For `best`, on the unattested pairs that were rated in neither order.
    correction: SelectionCorrection | None
    #: The columns modifier_key, head_key, fold and pair_hash (from `hash_pairs`), sorted by the last.
    rated_pairs: pd.DataFrame
    #: The columns modifier, head and count.
    outside_counts: pd.DataFrame

    def get_folds(self, pair_hashes: Array) -> Array:
        """Return the study's fold of each pair that was rated in either order. The hash selects that of any other."""
        indices = find_sorted(self.rated_pairs["pair_hash"].to_numpy(), pair_hashes)
        hashed_folds = (pair_hashes % self.predictors["best"].fold_count).astype(int)
        return np.where(indices >= 0, self.rated_pairs["fold"].to_numpy()[indices], hashed_folds)

    def has_pairs(self, pair_hashes: Array) -> Array:
        """Return a mask of the pairs that were rated in either order."""
        return find_sorted(self.rated_pairs["pair_hash"].to_numpy(), pair_hashes) >= 0

    def find_rated_pairs(self, pair_hashes: Array, modifier_keys: Array) -> Array:
        """Return a mask of the pairs that were rated in this order."""
        is_rated = self.has_pairs(pair_hashes)
        if is_rated.any():
            rated = pd.MultiIndex.from_frame(self.rated_pairs[["pair_hash", "modifier_key"]])
            is_rated[is_rated] = pd.MultiIndex.from_arrays(
                [pair_hashes[is_rated], modifier_keys[is_rated]]
            ).isin(rated)
        return is_rated

    def save(self, store: Store) -> None:
        """Write the predictors and the tables to `store`."""
        for name, predictor in self.predictors.items():
            predictor.save(store / name)
        if self.correction:
            (store / "correction").save(**vars(self.correction))
        store.save(
            names=list(self.predictors), rated_pairs=self.rated_pairs, outside_counts=self.outside_counts
        )

    @classmethod
    def load(cls, store: Store) -> "StoredPredictors":
        """Read the predictors from `store`."""
        predictors = {name: RatingPredictor.load(store / name) for name in store.load_value("names")}
        arrays = (store / "correction").load_arrays()
        correction = SelectionCorrection(**arrays) if arrays else None
        return cls(
            predictors, correction, store.load_frame("rated_pairs"), store.load_frame("outside_counts")
        )
