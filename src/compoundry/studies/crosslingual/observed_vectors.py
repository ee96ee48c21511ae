"""The observed vector of each compound: trained with the space, or induced from its contexts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from compoundry.corpus.phrase_merging import PhraseMergedCorpus
from compoundry.corpus.tokens import Stream
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.errors import InputError
from compoundry.spaces.induce import induce_vectors
from compoundry.spaces.space import Space
from compoundry.studies.crosslingual.items import LISTED, NO_VECTOR, find_evaluated_items
from compoundry.utils.arrays import Array
from compoundry.utils.item_status import USED, format_status_counts

_MIN_USED_ITEMS = 3


@dataclass(frozen=True)
class SpaceCorpus:
    """The corpus that a space was trained on."""

    stream: Stream
    vocabulary: Vocabulary
    #: The frequency of each word of the space.
    word_counts: Array
    window: int

    def merge_phrases(self, space: Space, keys: list[str]) -> PhraseMergedCorpus:
        """Return the corpus with one token for each phrase among `keys` and the words of `space`."""
        phrases = [word for word in space.words if " " in word]
        return PhraseMergedCorpus.from_keys(self.stream, self.vocabulary, keys + phrases)


def find_observed_vectors(
    items: pd.DataFrame, space: Space, corpus: SpaceCorpus | None, induce_from: int | None
) -> tuple[pd.DataFrame, Array]:
    """Look up each compound's vector, and induce those of rare compounds.

    Parameters
    ----------
    items : pandas.DataFrame
        The result of `build_compound_items`.
    space : Space
        The first-level space.
    corpus : SpaceCorpus or None
        None for pretrained vectors, for which nothing is counted or induced.
    induce_from : int or None
        The minimum frequency for an induced vector; None induces none.

    Returns
    -------
    items : pandas.DataFrame
        A copy with ``row``, ``vector`` and ``count``. Items with an induced vector have the status `USED`.
    vectors : ndarray
        One row for each used item.
    """
    rows = space.get_rows(items["compound_key"])
    items = items.assign(row=rows, vector=np.where(rows >= 0, "trained", ""), count=np.nan)
    vectors = space.vectors[rows]
    if corpus is not None:
        keys = items["compound_key"].tolist()
        merged = corpus.merge_phrases(space, keys)
        ids = merged.find(keys)
        corpus_counts = np.where(ids >= 0, merged.count_words()[ids], 0)
        items["count"] = np.where(rows >= 0, corpus.word_counts[rows], corpus_counts)
        is_rare = (items["status"] == NO_VECTOR) & (items["count"] >= (induce_from or np.inf))
        if is_rare.any():
            blocks = merged.iter_blocks(np.concatenate([merged.find(space.words), ids[is_rare]]))
            vectors[is_rare] = induce_vectors(
                blocks, space.vectors, corpus.word_counts, int(is_rare.sum()), corpus.window
            )
            items.loc[is_rare & np.isfinite(vectors[:, 0]), ["status", "vector"]] = USED, "induced"
    return items, vectors[(items["status"] == USED).to_numpy()]


def require_used_items(items: pd.DataFrame, language: str) -> None:
    """Raise `InputError` if too few of the `items` of `language` are used to compute ranks."""
    items = items[find_evaluated_items(items)]
    if (items["status"] == USED).sum() < _MIN_USED_ITEMS:
        if not (items["source"] == LISTED).any():
            raise InputError(
                f"too few compounds of {language} were discovered among the words that have a vector. "
                f"Add text, or list compounds under `languages.{language}.compounds`."
            )
        raise InputError(
            f"too few compounds of {language} can be used: {format_status_counts(items)}. "
            "Lower `word2vec.min_count`, or add text.",
            items["file"].iloc[0],
        )
