"""Cross-fitting: each training pair is composed by a model that was fitted without it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from compoundry.composition import MODELS, CompositionModel, Pairs, TrainingSet
from compoundry.utils.arrays import Array, build_pair_keys, find_sorted

#: The fold index of the model that is fitted on all training pairs.
NO_FOLD = -1


def hash_word(text: str) -> int:
    """Return a 64-bit hash of `text` that is the same in every process."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")


def hash_pairs(first: Sequence[str], second: Sequence[str], prefix: str = "") -> Array:
    """Return a uint64 hash of each pair, which its reversal shares. `prefix` selects the hash function."""
    texts = (
        f"{prefix}{left}\t{right}" if left < right else f"{prefix}{right}\t{left}"
        for left, right in zip(first, second, strict=True)
    )
    return np.fromiter(map(hash_word, texts), np.uint64)


def assign_folds(first: Sequence[str], second: Sequence[str], fold_count: int, seed: int) -> Array:
    """Assign pairs to `fold_count` folds of equal size, independently of row order and of word order."""
    return np.unique(hash_pairs(first, second, f"{seed}\t"), return_inverse=True)[1] % fold_count


@dataclass
class CrossFittedModel:
    """The model `name`, fitted on all training pairs and once without each fold, each on first use."""

    name: str
    training: TrainingSet
    folds: Array
    parameters: dict[int, dict[str, Array]] = field(default_factory=dict)

    @property
    def has_components(self) -> bool:
        """Whether `compute_components` returns any. This fits nothing."""
        return MODELS[self.name]().has_components

    def get_model(self, fold: int = NO_FOLD) -> CompositionModel:
        """Return the model that is fitted without `fold`."""
        model = MODELS[self.name]()
        mask = self.folds != fold
        training = self.training.get_cached(mask.tobytes(), lambda: self.training.take(np.flatnonzero(mask)))
        if fold not in self.parameters:
            self.parameters[fold] = model.estimate_parameters(training)
        return model.set_state(training, self.parameters[fold])

    def fit_all(self) -> "CrossFittedModel":
        """Fit the full model and the model of every fold."""
        for fold in [NO_FOLD, *np.unique(self.folds).tolist()]:
            self.get_model(fold)
        return self

    def get_folds(self, pairs: Pairs) -> Array:
        """Return the fold of each pair, or `NO_FOLD` if it is not a training pair."""
        training_pairs = self.training.pairs
        if pairs.language != training_pairs.language or not len(training_pairs):
            return np.full(len(pairs), NO_FOLD)
        keys = build_pair_keys(training_pairs.first, training_pairs.second)
        order = np.argsort(keys, kind="stable")
        matches = find_sorted(keys[order], build_pair_keys(pairs.first, pairs.second))
        return np.where(matches >= 0, self.folds[order[matches]], NO_FOLD)

    def compose(self, pairs: Pairs, folds: Array | None = None) -> Array:
        """Compose each pair with the model that is fitted without its fold, by default from `get_folds`."""
        folds = self.get_folds(pairs) if folds is None else folds
        composed = np.empty((len(pairs), pairs.vectors.shape[1]), np.float32)
        for fold in np.unique(folds).tolist():
            indices = np.flatnonzero(folds == fold)
            composed[indices] = self.get_model(fold).compose(pairs.take(indices))
        return composed

    def compute_components(self, pairs: Pairs, folds: Array | None = None) -> dict[str, Array]:
        """Return the terms of each pair's composed vector, from the same models as `compose`."""
        folds = self.get_folds(pairs) if folds is None else folds
        components: dict[str, Array] = {}
        # Without pairs, the full model still determines which terms exist.
        for fold in np.unique(folds).tolist() or [NO_FOLD]:
            indices = np.flatnonzero(folds == fold)
            for name, vectors in self.get_model(fold).compute_components(pairs.take(indices)).items():
                components.setdefault(name, np.empty((len(pairs), vectors.shape[1]), np.float32))[indices] = (
                    vectors
                )
        return components
