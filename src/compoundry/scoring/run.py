"""The public interface to a finished run."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike

import numpy as np
import pandas as pd

from compoundry.composition.measures import REGULARISED
from compoundry.errors import InputError
from compoundry.scoring.columns import COLUMN_GROUPS, compute_columns
from compoundry.scoring.context import ScoringContext
from compoundry.scoring.progress import BATCH_SIZE, ScoringProgress
from compoundry.scoring.stimuli import select_stimulus_columns
from compoundry.scoring.stored_model import ALIGNED, COUNTS, StoredModel, validate_choice
from compoundry.spaces.neighbours import find_nearest_neighbours
from compoundry.utils.arrays import Array


class Run:
    """A finished run, as `compoundry.load` returns it.

    Attributes
    ----------
    languages : list of str
        The language codes of the run.
    synthetic : bool
        Whether the run read generated text.
    """

    def __init__(self, directory: str | PathLike[str] | StoredModel):
        self.stored = directory if isinstance(directory, StoredModel) else StoredModel(directory)
        self.languages: list[str] = self.stored.manifest["languages"]
        self.synthetic: bool = self.stored.manifest["synthetic"]

    def score(
        self,
        frame: pd.DataFrame,
        language: str | None = None,
        model: str = REGULARISED,
        space: str | None = None,
        *,
        groups: Sequence[str] | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> pd.DataFrame:
        """Append semantic measures to a table of word pairs.

        Parameters
        ----------
        frame : pandas.DataFrame
            Has the columns ``modifier`` and ``head``, or ``first`` and ``second``, and optionally ``compound``
            and ``head_position``.
        language : str, optional
            Defaults to the language of the ratings, or else the training language.
        model : str, default "regularised"
            ``"regularised"``, ``"paper"`` or a key of ``MODELS``.
        space : {"counts", "aligned", "word2vec"}, optional
            Defaults to the first of these that the run has for `language`. Pairs that ``"counts"`` lacks
            then go to the next space, and the column ``space`` shows which.
        groups : sequence of str, optional
            The keys of ``COLUMN_GROUPS`` to compute. Defaults to all.
        columns : mapping of str to str, optional
            The headers of `frame` that stand for the standard names, such as ``{"modifier": "word1"}``.

        Returns
        -------
        pandas.DataFrame
            A copy of `frame` with the added columns. Undefined values are NaN, and ``note`` gives the reason.

        Raises
        ------
        InputError
            If a required column is missing, or `language`, `model` or `space` is not in this run.
        """
        progress = ScoringProgress()
        batches = []
        for words in _iter_batches(select_stimulus_columns(frame, columns)):
            batches.append(self.compute_columns(words, language, model, space, groups))
            progress.update(batches[-1])
        if warning := progress.describe_mixed_spaces(option_format="space={!r}"):
            warnings.warn(warning, stacklevel=2)
        return append_columns(frame, pd.concat(batches, ignore_index=True))

    def get_vectors(
        self,
        words: Iterable[str],
        language: str | None = None,
        model: str = REGULARISED,
        space: str | None = None,
    ) -> Array:
        """Look up the vectors of `words`, as `score` looks up a head.

        `language`, `model` and `space` are as in `score`, but all rows come from one space.

        Returns
        -------
        ndarray of float32, shape (words, dimensions)
            NaN rows for words that the space lacks.
        """
        language = self.stored.resolve_language(language)
        composer = self.stored.load_composer(
            language, model, space or self.stored.get_space_names(language)[0]
        )
        entries = [
            "" if pd.isna(word) else str(word) for word in ([words] if isinstance(words, str) else words)
        ]
        rows = composer.space.get_rows(self.stored.load_vocabulary(language).normalise(entries))
        return np.where(rows[:, None] >= 0, composer.space.vectors[rows], np.nan)

    def compose_vectors(
        self,
        frame: pd.DataFrame,
        language: str | None = None,
        model: str = REGULARISED,
        space: str | None = None,
        *,
        kind: str = "composed",
        columns: Mapping[str, str] | None = None,
    ) -> Array:
        """Compute the vectors that `score` measures. A training pair is held out, as it is there.

        Parameters
        ----------
        frame, language, model, space, columns
            As in `score`, but all rows come from one space.
        kind : {"composed", "as_modifier", "as_head"}, default "composed"
            The whole vector, or the term M u or H v of a CAOSS model. For these two, `space` defaults to
            the ``transparency_space`` of `score`.

        Returns
        -------
        ndarray of float32, shape (rows, dimensions)
            NaN rows for pairs that the space or the model does not cover.
        """
        batches = _iter_batches(select_stimulus_columns(frame, columns))
        contexts = (ScoringContext(self.stored, words, language, model, space) for words in batches)
        return np.vstack([context.compute_vectors(kind) for context in contexts])

    def compute_columns(
        self,
        words: pd.DataFrame,
        language: str | None,
        model: str,
        space: str | None,
        groups: Sequence[str] | None = None,
        *,
        needs_neighbours: bool = True,
    ) -> pd.DataFrame:
        """Return only the columns that `score` adds, for `words` with the standard column names."""
        for name in groups or ():
            validate_choice("column group", name, list(COLUMN_GROUPS))
        context = ScoringContext(self.stored, words, language, model, space)
        context.needs_neighbours = needs_neighbours
        selected_groups = [name for name in COLUMN_GROUPS if groups is None or name in groups]
        table = compute_columns(context, selected_groups)
        return self._mark_synthetic(table.drop(columns=list(self.stored.omitted_columns), errors="ignore"))

    def neighbours(
        self,
        *words: str,
        language: str | None = None,
        to: str | None = None,
        model: str = REGULARISED,
        space: str | None = None,
        count: int = 10,
    ) -> pd.DataFrame:
        """List the words nearest to a word or to a composed pair.

        Parameters
        ----------
        *words : str
            One word, or a pair in written order.
        language, model, space : str, optional
            As in `score`.
        to : str, optional
            The language to search. Another language than `language` needs the ``"aligned"`` space.
        count : int, default 10
            The number of neighbours.

        Returns
        -------
        pandas.DataFrame
            The columns ``word``, ``cosine``, ``language`` and ``space``, nearest first.
        """
        if len(words) not in (1, 2) or count < 1:
            raise InputError("Give one word or a pair of words, and a count of at least 1.")
        language = self.stored.resolve_language(language)
        to = self.stored.resolve_language(to or language)
        spaces = self.stored.get_space_names(language)
        space = space or (spaces[0] if to == language else ALIGNED)
        if to != language and (space != ALIGNED or ALIGNED not in spaces):
            raise InputError(f"Only the {ALIGNED} space of a cross-lingual study joins two languages.")
        source = self.stored.load_composer(language, model, space)
        target = self.stored.load_composer(to, model, space)

        rows = source.space.get_rows(self._normalise_query(words, language))
        if rows.min() < 0:
            advice = f"Check it, or try the larger space {spaces[1]!r}." if space == COUNTS else "Check it."
            raise InputError(
                f"{words[rows.argmin()]!r} is not in the {source.label} space of {language}. {advice}"
            )
        if len(words) == 1:
            query = source.space.vectors[rows]
        else:
            query = source.model.compose(source.build_pairs(rows[:1], rows[1:]))
        if not np.nan_to_num(query).any():
            raise InputError(f"The model {model!r} gives this pair no vector. Use `best`.")

        (nearest,), (cosines,) = find_nearest_neighbours(query, target.space.vectors, count + 1)
        query_row = rows[0] if len(words) == 1 and to == language else -1
        indices = np.flatnonzero(nearest != query_row)[:count]
        table = pd.DataFrame(
            {"word": [target.space.words[row] for row in nearest[indices]], "cosine": cosines[indices]}
        )
        return self._mark_synthetic(table.assign(language=to, space=target.label))

    def _normalise_query(self, words: Sequence[str], language: str) -> list[str]:
        vocabulary = self.stored.load_vocabulary(language)
        if len(words) == 1:
            return vocabulary.normalise_any_class(words, use_case=True)
        return [*vocabulary.normalise_modifiers(words[:1], words[1:]), *vocabulary.normalise(words[1:])]

    def _mark_synthetic(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(synthetic=True) if self.synthetic else table


def _iter_batches(words: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield `words` in batches. An empty table is one batch, so that the result still has its columns."""
    for start in range(0, max(len(words), 1), BATCH_SIZE):
        yield words[start : start + BATCH_SIZE].reset_index(drop=True)


def append_columns(frame: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of `frame` with the `added` columns. A name that `frame` has gets the suffix ``_scored``."""
    result = frame.copy()
    for name, column in added.items():
        while name in result.columns:
            name = f"{name}_scored"
        result[name] = column.array
    return result
