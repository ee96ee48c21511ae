"""Discovery of noun-noun compounds among the words that have a vector."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from compoundry.corpus.lemmas import get_lemmatiser
from compoundry.corpus.tokens import CLASS_BITS, Stream, WordClass
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.splitting.morphology import get_morphology
from compoundry.splitting.splitter import Splitter
from compoundry.utils.arrays import Array
from compoundry.utils.orthography import get_orthography
from compoundry.utils.text import strip_mark

#: Ranking takes time quadratic in the number of compounds, so only the most frequent are kept.
MAX_COMPOUND_COUNT = 5_000
_MIN_PROBABILITY = 0.8
_MIN_CONSTITUENT_LENGTH = 3
#: A noun has at least this share of noun tags among the tokens of its lemma, not counting names.
_MIN_NOUN_SHARE = 0.5
_BATCH_SIZE = 2_000


def count_word_classes(stream: Stream, word_count: int) -> Array:
    """Return the token counts of a corpus, with one row for each word id and one column for each `WordClass`."""
    counts = np.zeros(word_count << CLASS_BITS, np.int64)
    for block in stream():
        block_counts = np.bincount(block)
        counts[: len(block_counts)] += block_counts
    return counts.reshape(word_count, -1)[:, : len(WordClass)]


def _find_tagged_nouns(words: Sequence[str], vocabulary: Vocabulary, class_counts: Array) -> set[str]:
    counts = pd.DataFrame(class_counts[vocabulary.find(words)], index=words)
    # A marked key such as `red/ADJECTIVE` holds the other tokens of the noun's lemma.
    lemma_counts = counts.drop(columns=WordClass.NAME).groupby(strip_mark).transform("sum").sum(axis=1)
    totals = np.maximum(lemma_counts, counts.sum(axis=1))
    return set(counts.index[counts[WordClass.NOUN] >= _MIN_NOUN_SHARE * totals])


def _may_be_noun(word: str, language: str | None) -> bool:
    """Return whether the dictionary allows `word` as the lemma of a common noun. Without one, it always does."""
    lemmatiser = get_lemmatiser(language)
    if not lemmatiser.headwords:
        return True
    if language == "en" or get_orthography(language).capitalises_nouns:
        return lemmatiser.is_noun(word)
    suffixes = get_morphology(language).noun_only_suffixes
    return lemmatiser.has_lemma(word) and (
        not suffixes or any(lemmatiser.look_up(word + suffix) == word for suffix in suffixes)
    )


def _is_candidate(word: str) -> bool:
    return len(word) >= 2 * _MIN_CONSTITUENT_LENGTH and word.replace("-", "", 1).isalpha()


def discover_compounds(
    words: Sequence[str], vocabulary: Vocabulary, class_counts: Array | None = None
) -> pd.DataFrame:
    """Find the closed and hyphenated compounds of two nouns among `words`.

    Parameters
    ----------
    words : sequence of str
        The keys that have a vector, most frequent first. Constituents must be among them too.
    vocabulary : Vocabulary
        The vocabulary of those keys.
    class_counts : ndarray, optional
        The result of `count_word_classes`. Without noun tags, the dictionary decides what is a noun.

    Returns
    -------
    pandas.DataFrame
        At most `MAX_COMPOUND_COUNT` rows in the order of `words`, with the keys ``compound``, ``first`` and
        ``second``, and ``head_position``. A pair of constituents occurs once, in its most frequent spelling.
    """
    words = [word for word in words if " " not in word]
    language = vocabulary.dictionary or vocabulary.language
    lemmatiser, morphology = get_lemmatiser(language), get_morphology(language)
    if class_counts is not None and class_counts[:, WordClass.NOUN].any():
        nouns = _find_tagged_nouns(words, vocabulary, class_counts)
        candidates = [word for word in words if word in nouns and _is_candidate(word)]
    else:
        nouns = {word for word in words if _may_be_noun(word, language)}
        # Dictionaries lack many compounds. A word that they have as a name, an inflected form or in another
        # word class is excluded.
        candidates = [
            word for word in words if _is_candidate(word) and (word in nouns or not lemmatiser.look_up(word))
        ]
    constituents = {
        noun
        for noun in nouns
        if len(noun) >= _MIN_CONSTITUENT_LENGTH and noun.isalpha() and _may_be_noun(noun, language)
    }
    firsts, seconds = (
        constituents - morphology.ambiguous_prefixes,
        constituents - morphology.ambiguous_suffixes,
    )
    splitter = Splitter(vocabulary)
    rows: dict[tuple[str, str], tuple[str, str, str, str]] = {}
    for start in range(0, len(candidates), _BATCH_SIZE):
        batch = [word for word in candidates[start : start + _BATCH_SIZE] if _ends_in_noun(word, seconds)]
        for word, split in zip(batch, splitter.split(batch).itertuples(), strict=True):
            pair = split.first, split.second
            has_nouns = split.first in firsts and split.second in seconds
            if has_nouns and split.probability >= _MIN_PROBABILITY and word.endswith(split.second):
                rows.setdefault(pair, (word, *pair, "first" if split.head_first else "second"))
        if len(rows) >= MAX_COMPOUND_COUNT:
            break
    columns = ["compound", "first", "second", "head_position"]
    return pd.DataFrame(list(rows.values())[:MAX_COMPOUND_COUNT], columns=columns, dtype=str)


def _ends_in_noun(word: str, nouns: set[str]) -> bool:
    """Return whether `word` ends in one of `nouns`. This is far cheaper than splitting it."""
    return any(word[start:] in nouns for start in range(_MIN_CONSTITUENT_LENGTH, len(word)))
