"""The state that all column groups share while one batch of stimuli is scored."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from compoundry.composition.cross_fitting import NO_FOLD
from compoundry.composition.measures import AS_HEAD, AS_MODIFIER, MeasureInput, build_measure_input
from compoundry.errors import InputError
from compoundry.prediction.sources import PairFeatures
from compoundry.scoring.composer import Composer
from compoundry.scoring.stimuli import build_keys
from compoundry.scoring.stored_model import StoredModel, validate_choice
from compoundry.spaces.space import Space
from compoundry.utils.arrays import Array

VECTOR_KINDS = ["composed", AS_MODIFIER, AS_HEAD]


class RowNotes:
    """For each row, the reasons why cells are empty or unreliable."""

    def __init__(self, row_count: int):
        # A dict keeps the order of the notes, and drops duplicates.
        self._notes: list[dict[str, None]] = [{} for _ in range(row_count)]

    def add(self, rows: Array | pd.Index, note: str) -> None:
        """Add `note` to the rows with the indices `rows`."""
        for row in rows.tolist():
            self._notes[row][note] = None

    def format(self) -> list[str]:
        """Return each row's notes as one string."""
        return ["; ".join(notes) for notes in self._notes]


@dataclass(frozen=True)
class Composition:
    """The stimuli that a space covers, composed in that space."""

    composer: Composer
    #: The result of `ScoringContext.locate_pairs`.
    rows: pd.DataFrame
    inputs: MeasureInput


class ScoringContext:
    """One batch of stimuli, the options of the call, and the results so far.

    Parameters
    ----------
    stored : StoredModel
        The model of the run.
    words : pandas.DataFrame
        The stimuli as text, as `complete_stimuli` returns them.
    language, model, space
        As in `Run.score`.

    Attributes
    ----------
    keys : pandas.DataFrame
        The result of `build_keys`. Its index counts the rows from 0.
    table : pandas.DataFrame
        The columns that earlier groups have added.
    notes : RowNotes
        Becomes the column ``note``.
    in_training : ndarray of bool
        Becomes the column ``in_training``.
    labels : dict
        Becomes the columns that say how the values were computed, such as ``space``. A value is one
        string, or an array with one per row.
    needs_neighbours : bool
        If false, the `NEIGHBOUR_COLUMNS` are left out. Their search takes most of the time of the measures.
    """

    def __init__(
        self, stored: StoredModel, words: pd.DataFrame, language: str | None, model: str, space: str | None
    ):
        self.stored = stored
        self.words = words
        self.language = stored.resolve_language(language)
        self.model = model
        self.spaces = stored.get_space_names(self.language)
        self.space = space or self.spaces[0]
        self.is_default_space = space is None
        self.vocabulary = stored.load_vocabulary(self.language)
        self.notes = RowNotes(len(words))
        self.keys = build_keys(words, stored.load_normaliser(self.language))
        self._is_unsplit = np.zeros(len(words), bool)
        if (self.keys["head"] == "").any():
            self._split_whole_words()
        self.table = pd.DataFrame(index=self.keys.index)
        self.in_training = np.zeros(len(words), bool)
        self.labels: dict[str, Any] = {}
        #: The input of the rating predictors, once one of them has needed it.
        self.pair_features: PairFeatures | None = None
        self.needs_neighbours = True
        self._compositions: dict[str, Composition] = {}

    def _split_whole_words(self) -> None:
        from compoundry.scoring.whole_words import fill_constituents  # slow to import

        load_splitter = partial(self.stored.load_splitter, self.language)
        self.keys, split_notes = fill_constituents(self.keys, self.words, load_splitter)
        for note, rows in split_notes.groupby(split_notes).groups.items():
            self.notes.add(rows, str(note))
        self._is_unsplit = self.keys.index.isin(split_notes.index)

    @cached_property
    def transparency_space(self) -> str:
        """The space of the observed and the as-constituent vectors. It has more words than the count space."""
        return self.stored.select_transparency_space(self.language, self.model, self.space)

    def load_composer(self, space: str) -> Composer:
        """Return the composer of this call's language and model in `space`."""
        return self.stored.load_composer(self.language, self.model, space)

    @cached_property
    def _distinct_keys(self) -> tuple[list[str], dict[str, Array]]:
        """The distinct keys of all roles, and for each role the index of each row's key among them."""
        roles = self.keys.columns.drop("head_first")
        indices, keys = pd.factorize(np.concatenate([self.keys[role].to_numpy(object) for role in roles]))
        return keys.tolist(), dict(zip(roles, np.split(indices, len(roles)), strict=True))

    def look_up(self, find_words: Callable[[list[str]], Array]) -> dict[str, Array]:
        """Return for each role the value of each row's key, from one call of `find_words` on the distinct keys."""
        keys, indices_by_role = self._distinct_keys
        values = find_words(keys)
        return {role: values[indices] for role, indices in indices_by_role.items()}

    @cached_property
    def word_ids(self) -> dict[str, Array]:
        """For each role, the vocabulary id of each row's key, or -1."""
        return self.look_up(self.vocabulary.find)

    def order_constituents(self, indices: dict[str, Array]) -> tuple[Array, Array, Array]:
        """Put a result of `look_up`, with -1 for a missing word, in written order.

        Returns
        -------
        first, second : ndarray of int
            The results in written order.
        is_covered : ndarray of bool
            Whether both words were found, and their order is known.
        """
        modifiers, heads = indices["modifier"], indices["head"]
        head_first = self.keys["head_first"].to_numpy()
        first, second = np.where(head_first == 1, [heads, modifiers], [modifiers, heads])
        return first, second, (first >= 0) & (second >= 0) & ~np.isnan(head_first)

    def locate_pairs(self, space: Space, label: str, index: pd.Index | None = None) -> pd.DataFrame:
        """Return the rows of `keys` whose constituents are in `space`, and add notes to the others.

        The added columns ``first`` and ``second`` hold the constituents' row indices in written order.
        If `index` is given, only these rows are considered.
        """
        first, second, is_covered = self.order_constituents(self.look_up(space.get_rows))
        is_selected = self.keys.index.isin(self.keys.index if index is None else index)
        uncovered = self.keys[is_selected & ~is_covered & ~self._is_unsplit]
        for role in ("modifier", "head"):
            is_empty = (uncovered[role] == "").to_numpy()
            is_missing = ~space.has_words(uncovered[role]) & ~is_empty
            self.notes.add(uncovered.index[is_empty], f"no {role} is given")
            self.notes.add(uncovered.index[is_missing], f"the {role} is not in the {label} space")
        has_invalid_position = uncovered["head_first"].isna()
        self.notes.add(uncovered.index[has_invalid_position], "head_position must be first, second or empty")
        return self.keys.assign(first=first, second=second)[is_selected & is_covered]

    def compose(self, space: str) -> Composition:
        """Compose the stimuli in `space`. Only the last result is cached, since each holds several matrices."""
        if space not in self._compositions:
            self.release_composition()
            self._compositions[space] = self.compose_rows(space, self.keys.index)
        return self._compositions[space]

    def release_composition(self) -> None:
        """Free the matrices that `compose` has cached."""
        self._compositions.clear()

    def compute_vectors(self, kind: str) -> Array:
        """Return the vectors of one of the `VECTOR_KINDS`, with NaN rows for stimuli that have none."""
        validate_choice("kind of vector", kind, VECTOR_KINDS)
        space = self.space if kind == "composed" or not self.is_default_space else self.transparency_space
        if kind != "composed" and not self.load_composer(space).model.has_components:
            raise InputError(
                f"Only a CAOSS model has {kind} vectors, and {self.load_composer(space).model_label!r} is none in "
                f"the {space} space. Choose the model 'caoss'."
            )
        composition = self.compose(space)
        vectors = np.full((len(self.keys), composition.composer.space.vectors.shape[1]), np.nan, np.float32)
        vectors[composition.rows.index] = composition.inputs.get_vectors(kind)
        return vectors

    def compose_rows(self, space: str, index: pd.Index) -> Composition:
        """Compose the stimuli in the rows `index` in `space`."""
        composer = self.load_composer(space)
        rows = self.locate_pairs(composer.space, composer.label, index)
        pairs = composer.build_pairs(rows["first"].to_numpy(), rows["second"].to_numpy())
        folds = composer.model.get_folds(pairs)
        if composer.language == composer.model.training.pairs.language:
            # A training compound is held out even if the user gives it other constituents.
            listed_folds = np.append(composer.listed_compounds["fold"].to_numpy(int), NO_FOLD)
            compound_folds = listed_folds[composer.find_listed_compounds(rows)]
            folds = np.where(compound_folds == NO_FOLD, folds, compound_folds)
        inputs = build_measure_input(
            composer.model,
            pairs,
            config=self.stored.measure_config,
            is_head_first=(rows["head_first"] == 1).to_numpy(),
            folds=folds,
            squared_entropy=composer.squared_entropy,
            space_index=composer.space_index,
        )
        self.in_training[rows.index[folds != NO_FOLD]] = True
        vectors = inputs.composed_vectors
        self.notes.add(
            rows.index[np.isnan(vectors[:, 0])], "the model has too few training pairs for this modifier"
        )
        self.notes.add(rows.index[~vectors.any(axis=1)], "the composed vector is zero")
        return Composition(composer, rows, inputs)
