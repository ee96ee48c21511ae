"""The pair counts and training set of the count space, with which any pair can be scored without the corpus."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from compoundry.composition import Pairs, TrainingSet
from compoundry.composition.centring import centre_training
from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.composition.measures import REGULARISED
from compoundry.composition.storage import load_training
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.io.store import Store
from compoundry.spaces.space import Space
from compoundry.spaces.sparse_neighbours import SparseIndex
from compoundry.utils.arrays import Array, build_pair_keys, find_sorted

#: The training set is large, so 3 folds lose little accuracy.
_PHRASE_FOLD_COUNT = 3


@dataclass(frozen=True)
class PairCounts:
    """Counts of ordered pairs of a space's rows, under sorted keys from `build_pair_keys`."""

    keys: Array
    counts: Array

    @property
    def first(self) -> Array:
        """The row of each pair's first word."""
        return self.keys >> 32

    @property
    def second(self) -> Array:
        """The row of each pair's second word."""
        return self.keys & 0xFFFFFFFF

    def get(self, first: Array, second: Array) -> Array:
        """Return the count of each pair of rows, which is 0 for a pair that does not occur."""
        indices = find_sorted(self.keys, build_pair_keys(first, second))
        is_attested = indices >= 0
        counts = np.zeros(len(indices))
        counts[is_attested] = self.counts[indices[is_attested]]
        return counts


@dataclass(frozen=True)
class PairStatistics:
    """The count space, with the corpus statistics of its word pairs."""

    #: The reduced PPMI space. All pairs below are pairs of its rows.
    space: Space
    vocabulary: Vocabulary
    #: How often any two words are adjacent, and how often as two nouns.
    adjacent: PairCounts
    nouns: PairCounts
    #: The frequent noun pairs with their phrase vectors, sorted by key. No rated pair is among them.
    training: TrainingSet
    #: The training pairs that the paper's lexical function needs for a modifier.
    min_pairs: int
    #: Searches `space` for neighbours. Without it, the search is dense.
    space_index: SparseIndex | None = None

    def get_item_rows(self, items: pd.DataFrame) -> tuple[Array, Array]:
        """Return the rows in `space` of the columns ``modifier_key`` and ``head_key`` of `items`."""
        return self.space.get_rows(items["modifier_key"]), self.space.get_rows(items["head_key"])

    def build_pairs(self, first: Array, second: Array) -> Pairs:
        """Build the input of a composition model from the rows `first` and `second` of `space`."""
        return Pairs(self.training.pairs.language, self.space.vectors, first, second)

    def select_space(self, name: str) -> "PairStatistics":
        """Return these statistics in the space of the model `name`: the centred one for `regularised`."""
        return self._centred if name == REGULARISED and not self.training.transform else self

    @cached_property
    def _centred(self) -> "PairStatistics":
        training = centre_training(self.training)
        centring: Any = training.transform
        vectors = training.pairs.vectors
        index = SparseIndex(vectors, self.space.vectors, offset=centring.centre * centring.scale)
        return replace(self, space=replace(self.space, vectors=vectors), training=training, space_index=index)

    def train(self, name: str) -> CrossFittedModel:
        """Set up a model of `MODELS`, `paper` or `regularised`.

        `paper` has lexical functions for the modifiers with `min_pairs` pairs. `regularised` has one
        for every modifier, and composes the pairs of `select_space("regularised")`.
        """
        training = self.training
        if name == REGULARISED:
            if not training.transform:
                raise ValueError(f"name={name!r} needs the centred space. Call select_space({name!r}) first.")
            name = "lexical_pooled"
        elif name == "paper":
            modifiers = training.pairs.first
            has_enough_pairs = np.bincount(modifiers)[modifiers] >= self.min_pairs
            training = training.take(np.flatnonzero(has_enough_pairs))
            name = "lexical"
        return CrossFittedModel(name, training, training.rows % _PHRASE_FOLD_COUNT)


def load_pair_statistics(
    space: Store, phrases: Store, vocabulary: Vocabulary, min_pairs: int
) -> PairStatistics:
    """Open the outputs of the rules `reduce` and `phrases`."""
    adjacent, nouns = (PairCounts(**(phrases / name).load_arrays()) for name in ("adjacent", "nouns"))
    count_space = Space.load(space)
    training = load_training(phrases, "counts", count_space.vectors)
    index = SparseIndex(count_space.vectors, count_space.vectors, offset=0)
    return PairStatistics(count_space, vocabulary, adjacent, nouns, training, min_pairs, index)
