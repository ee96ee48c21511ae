"""The languages of a run in a common space, and the scores of composition models on their items."""

import mmap
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from compoundry.composition import Pairs, TrainingSet
from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.errors import InputError
from compoundry.spaces.alignment import ALIGNMENTS, BEST_ALIGNMENT, AlignmentTransform, AnchoredSpace
from compoundry.spaces.neighbours import compute_ranks
from compoundry.spaces.space import Space
from compoundry.utils.arrays import Array, compute_cosine


class Method(NamedTuple):
    """A key of `ALIGNMENTS` and a key of `MODELS`."""

    alignment: str
    model_name: str


MIN_TRAINING_ITEMS = 10
PAPER_ALIGNMENT = "second_level"
#: The methods that a run stores for scoring.
METHODS = {
    "paper": Method(PAPER_ALIGNMENT, "caoss"),
    "additive": Method(BEST_ALIGNMENT, "additive"),
    "best": Method(BEST_ALIGNMENT, "best"),
}
#: The methods whose scores are pooled. Addition and both kinds of CAOSS are in both spaces.
POOLED_METHODS = {
    "second_level_additive": Method(PAPER_ALIGNMENT, "additive"),
    "paper": METHODS["paper"],
    "regularised": Method(PAPER_ALIGNMENT, "caoss_ridge"),
    "additive": METHODS["additive"],
    "rotated_caoss": Method(BEST_ALIGNMENT, "caoss"),
    "rotated_caoss_ridge": Method(BEST_ALIGNMENT, "caoss_ridge"),
    "best": METHODS["best"],
}
#: The methods with which each of the paper's hypotheses is evaluated.
CLAIM_METHODS = ("paper", "regularised")
_TRANSFORM_BLOCK_SIZE = 10_000


@dataclass(frozen=True)
class AlignedDataset:
    """One language's items, with their pairs and observed vectors in an aligned space."""

    items: pd.DataFrame
    data: TrainingSet
    #: For each item, two constituents drawn at random.
    random_pairs: Pairs
    #: If false, only the vectors of the items' constituents are set.
    has_full_vocabulary: bool
    #: These items together with discovered ones that only add to training. A selection of items has none.
    extended: Self | None = None

    @property
    def is_head_first(self) -> Array:
        """For each item, whether its head is the first constituent."""
        return (self.items["head_position"] == "first").to_numpy()

    def select_items(self, mask: pd.Series | Array) -> Self:
        """Return the items for which `mask` is true."""
        indices = np.flatnonzero(mask)
        return replace(
            self,
            items=self.items.iloc[indices].reset_index(drop=True),
            data=self.data.take(indices),
            random_pairs=self.random_pairs.take(indices),
            extended=None,
        )

    def build_item_sets(self) -> dict[str, Self]:
        """Return the item set ``all`` and, if it is a proper nonempty subset, the item set ``paper``."""
        item_sets = {"all": self}
        paper_mask = self.items["paper"]
        if paper_mask.any() and not paper_mask.all():
            item_sets["paper"] = self.select_items(paper_mask)
        return item_sets

    def order_by_role(self) -> Self:
        """Reorder each item's constituents so that the modifier is first."""
        pairs = self.data.pairs
        modifiers = np.where(self.is_head_first, pairs.second, pairs.first)
        heads = np.where(self.is_head_first, pairs.first, pairs.second)
        role_pairs = replace(pairs, first=modifiers, second=heads)
        extended = self.extended.order_by_role() if self.extended else None
        return replace(self, data=replace(self.data, pairs=role_pairs), extended=extended)

    @cached_property
    def _training_dataset(self) -> Self:
        """The training items, as one object, so that their models share what `TrainingSet` caches."""
        dataset = self.extended or self
        return dataset.select_items(dataset.items["trains"])

    def build_model(self, model_name: str) -> CrossFittedModel:
        """Build a model of the training items. Each of its folds is fitted on first use."""
        training = self._training_dataset
        return CrossFittedModel(model_name, training.data, training.items["fold"].to_numpy())

    def score_predictions(self, composed: Array, random_composed: Array | None = None) -> pd.DataFrame:
        """Compare composed vectors with the observed ones.

        Parameters
        ----------
        composed : ndarray
            One predicted vector per item.
        random_composed : ndarray, optional
            The predictions for `random_pairs`.

        Returns
        -------
        pandas.DataFrame
            `items` with ``cosine`` and ``rank`` (among these items). Also ``baseline``, the cosine of
            `random_composed`, and ``vocabulary_rank`` if `has_full_vocabulary`.
        """
        observed = self.data.targets
        pairs = self.data.pairs
        scores = self.items.assign(cosine=compute_cosine(composed, observed).astype(float))
        scores["rank"] = compute_ranks(composed, observed, observed, np.arange(len(observed))[:, None])
        if random_composed is not None:
            scores["baseline"] = compute_cosine(random_composed, observed).astype(float)
        if self.has_full_vocabulary:
            # The constituents cannot be the target, and would always outrank it under addition.
            ignored_rows = np.column_stack([self.items["row"], pairs.first, pairs.second])
            scores["vocabulary_rank"] = compute_ranks(composed, observed, pairs.vectors, ignored_rows)
        return scores

    def evaluate_model(self, model: CrossFittedModel) -> pd.DataFrame:
        """Score each item and its random pair with the fold of `model` that was not trained on the item."""
        folds = model.get_folds(self.data.pairs)
        composed = model.compose(self.data.pairs, folds)
        return self.score_predictions(composed, model.compose(self.random_pairs, folds))


def _allocate_sparse_zeros(row_count: int, width: int) -> Array:
    """Return float32 zeros. NumPy would request huge pages, so that a few scattered rows commit all the memory."""
    buffer = mmap.mmap(-1, row_count * width * np.float32().nbytes, flags=mmap.MAP_PRIVATE)
    return np.frombuffer(buffer, np.float32).reshape(row_count, width)


@dataclass(frozen=True)
class LanguageData:
    """One language's first-level space, usable items and anchors."""

    code: str
    space: Space
    items: pd.DataFrame
    #: The first-level vector of each item.
    observed: Array
    #: The anchors' rows in `space`, in list order.
    anchors: Array
    #: Second-level vectors use only the first `basis_size` anchors.
    basis_size: int
    #: `items` and `observed` of the compounds that were discovered beside a list.
    discovered: tuple[pd.DataFrame, Array] | None = None

    @property
    def basis_vectors(self) -> Array:
        """The first-level vectors of the anchors that second-level vectors use."""
        return self.space.vectors[self.anchors[: self.basis_size]]

    def replace_anchors(self, rows: Array) -> Self:
        """Return a copy whose second-level vectors use exactly the words in `rows` of `space`."""
        return replace(self, anchors=rows, basis_size=len(rows))

    def align_second_level(self, seed: int) -> AlignedDataset:
        """Describe the items by their cosines to `basis_vectors`."""
        spaces = {self.code: AnchoredSpace(self.space.vectors, self.anchors, self.basis_size)}
        return self.align(ALIGNMENTS[PAPER_ALIGNMENT](spaces, self.code)[self.code], seed)

    def align(
        self, transform: AlignmentTransform, seed: int, *, full_vocabulary: bool = False
    ) -> AlignedDataset:
        """Apply `transform` to the items, and draw their random pairs with `seed`."""
        if self.discovered:
            items = pd.concat([self.items, self.discovered[0]], ignore_index=True)
            observed = np.vstack([self.observed, self.discovered[1]])
            language = replace(self, items=items, observed=observed, discovered=None)
            extended = language.align(transform, seed, full_vocabulary=full_vocabulary)
            return replace(extended.select_items(items.index < len(self.items)), extended=extended)
        first = self.space.get_rows(self.items["first_key"])
        second = self.space.get_rows(self.items["second_key"])
        constituent_rows = np.union1d(first, second)
        # Words keep their rows, which are their frequency ranks. Rows that stay zero take no memory.
        vectors = _allocate_sparse_zeros(len(self.space.words), transform.matrix.shape[1])
        required_rows = np.arange(len(vectors)) if full_vocabulary else constituent_rows
        for rows in np.array_split(required_rows, 1 + len(required_rows) // _TRANSFORM_BLOCK_SIZE):
            vectors[rows] = transform.apply(self.space.vectors[rows])
        pairs = Pairs(self.code, vectors, first, second, self.space.ranked)
        counts = self.items["count"].fillna(1).to_numpy(float)
        data = TrainingSet(pairs, transform.apply(self.observed), np.arange(len(pairs)), counts)
        random_rows = np.random.default_rng(seed).choice(constituent_rows, (2, len(pairs)))
        random_pairs = replace(pairs, first=random_rows[0], second=random_rows[1])
        return AlignedDataset(self.items.assign(language=self.code), data, random_pairs, full_vocabulary)


@dataclass
class Study:
    """All languages of one replicate, and their alignments."""

    languages: dict[str, LanguageData]
    train_on: str
    #: Alignment name -> language code -> transform into the common space.
    transforms: dict[str, dict[str, AlignmentTransform]]
    seed: int

    def align_items(self, alignment: str) -> dict[str, AlignedDataset]:
        """Align each language's items, which suffices to train and to rank among items."""
        return self.apply_transforms(self.transforms[alignment])

    def apply_transforms(self, transforms: dict[str, AlignmentTransform]) -> dict[str, AlignedDataset]:
        """Align each language's items with its entry in `transforms`."""
        return {
            code: language.align(transforms[code], self.seed) for code, language in self.languages.items()
        }

    def align_full_vocabulary(self, alignment: str, code: str) -> AlignedDataset:
        """Align the items and all words of the language `code`."""
        return self.languages[code].align(self.transforms[alignment][code], self.seed, full_vocabulary=True)

    def build_models(self) -> dict[str, CrossFittedModel]:
        """Build the unfitted model of each of `METHODS` for the training language.

        Raises
        ------
        InputError
            If that language has fewer than `MIN_TRAINING_ITEMS` training items.
        """
        language = self.languages[self.train_on]
        item_count = int(language.items["trains"].sum())
        if language.discovered:
            item_count += int(language.discovered[0]["trains"].sum())
        if item_count < MIN_TRAINING_ITEMS:
            raise InputError(
                f"{self.train_on} has {item_count} closed or hyphenated compounds of the {MIN_TRAINING_ITEMS} "
                "needed. List more, or lower `word2vec.min_count`."
            )
        models = {}
        for method, (alignment, model_name) in METHODS.items():
            dataset = language.align(self.transforms[alignment][self.train_on], self.seed)
            models[method] = dataset.build_model(model_name)
        return models


def summarise_scores(scores: pd.DataFrame) -> dict[str, float]:
    """Compute mean cosines and rank statistics over the items that have a cosine."""
    # This runs for each of hundreds of small tables, on which NumPy is several times as fast as pandas.
    is_covered = ~np.isnan(scores["cosine"].to_numpy(float))
    is_test = is_covered & (scores["half"] == "test").to_numpy()

    def select_values(column: str, mask: Array = is_covered) -> Array:
        """Return the values that are not NaN, or one NaN if there is none."""
        values = scores[column].to_numpy(float)[mask]
        values = values[~np.isnan(values)]
        return values if len(values) else np.array([np.nan])

    metrics = {
        "items": len(scores),
        "covered": int(is_covered.sum()),
        "cosine": select_values("cosine").mean(),
    }
    if "baseline" in scores:
        metrics["baseline"] = select_values("baseline").mean()
    metrics["test_cosine"] = select_values("cosine", is_test).mean()
    metrics["test_median_rank"] = np.median(select_values("rank", is_test))
    for column, prefix in (("rank", ""), ("vocabulary_rank", "vocabulary_")):
        if column in scores:
            ranks = select_values(column)
            lower_quartile, median, upper_quartile = np.quantile(ranks, [0.25, 0.5, 0.75])
            rank_metrics = {
                "median_rank": median,
                "lower_quartile_rank": lower_quartile,
                "upper_quartile_rank": upper_quartile,
                "mean_reciprocal_rank": (1 / ranks).mean(),
                "recall_at_1": (ranks <= 1).mean() if is_covered.any() else np.nan,
                "recall_at_10": (ranks <= 10).mean() if is_covered.any() else np.nan,
            }
            metrics |= {prefix + name: value for name, value in rank_metrics.items()}
    return metrics
