"""What stimulus generation needs from a finished run."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from compoundry.errors import InputError
from compoundry.generation.design import Design, DesignError
from compoundry.scoring.columns import CORPUS_GROUPS, NEIGHBOUR_COLUMNS
from compoundry.scoring.run import Run
from compoundry.scoring.stored_model import COUNTS
from compoundry.utils.arrays import Array


class RunView:
    """A run, restricted to the language, model and space of a design."""

    def __init__(self, run: Run, design: Design):
        self._run, self._model = run, design.model
        try:
            self.language = run.stored.resolve_language(design.language)
        except InputError as error:
            raise DesignError(str(error), "language") from None
        space_names = run.stored.get_space_names(self.language)
        self._space = design.space or space_names[0]
        try:
            composer = run.stored.load_composer(self.language, self._model, self._space)
        except InputError as error:
            raise DesignError(str(error), "model" if self._space in space_names else "space") from None
        self.vocabulary = run.stored.load_vocabulary(self.language)
        self.has_pair_counts = COUNTS in space_names
        self.scorable_words = set(composer.space.words)
        if self.has_pair_counts and "attestations" in design.columns:
            # The pairs of other words were not counted, and would pass for unattested.
            self.scorable_words &= set(run.stored.pair_statistics.space.words)
        self._groups_by_column: dict[str, list[str]] = {}

    def score(self, pairs: pd.DataFrame, columns: list[str] | None = None) -> pd.DataFrame:
        """Return a table with at least `columns`, or by default `pairs` with all columns of `score`."""
        if columns is None:
            return self._score_groups(pairs, CORPUS_GROUPS)
        if not self._groups_by_column:
            # Every group has in_training, so it is complete only with all of them.
            for group in CORPUS_GROUPS:
                for name in self._score_groups(pairs[:1], [group]).columns.difference([*pairs, "note"]):
                    self._groups_by_column.setdefault(name, []).append(group)
            del self._groups_by_column["in_training"]
        if not self._groups_by_column.keys() >= set(columns):
            return self._score_groups(pairs, CORPUS_GROUPS)
        return self._run.compute_columns(
            pairs.reset_index(drop=True),
            self.language,
            self._model,
            self._space,
            [group for name in columns for group in self._groups_by_column[name]],
            needs_neighbours=not set(columns).isdisjoint(NEIGHBOUR_COLUMNS),
        ).set_axis(pairs.index)

    def count_pairs(self, firsts: list[str], seconds: list[str]) -> Array:
        """Count how often each of `firsts` directly precedes each of `seconds`, in any word class."""
        statistics = self._run.stored.pair_statistics
        adjacent, size = statistics.adjacent, len(statistics.space.words)
        counts = csr_array((adjacent.counts, (adjacent.first, adjacent.second)), (size, size))
        return (self._build_indicator(firsts) @ counts @ self._build_indicator(seconds).T).toarray()

    def _score_groups(self, pairs: pd.DataFrame, groups: list[str]) -> pd.DataFrame:
        return self._run.score(pairs, self.language, self._model, self._space, groups=groups)

    def _build_indicator(self, nouns: list[str]) -> csr_array:
        """Return a matrix with a 1 where a row of the count space is one of `nouns` or its homograph."""
        space = self._run.stored.pair_statistics.space
        homographs = self.vocabulary.find_homographs(nouns)
        noun_indices = np.repeat(np.arange(len(nouns)), [len(homographs[noun]) for noun in nouns])
        rows = space.get_rows(self.vocabulary.get_words(np.concatenate([homographs[noun] for noun in nouns])))
        is_counted = rows >= 0
        entries = np.ones(is_counted.sum()), (noun_indices[is_counted], rows[is_counted])
        return csr_array(entries, (len(nouns), len(space.words)))
