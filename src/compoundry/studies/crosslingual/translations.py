"""Anchors from bilingual word lists: frequent content words with one clear translation."""

import re
from collections.abc import Collection, Mapping
from functools import partial

import numpy as np
import pandas as pd

from compoundry.corpus.lemmas import get_lemmatiser
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.errors import InputError
from compoundry.io import limits
from compoundry.io.tables.reader import read_table
from compoundry.io.tables.source import TableSource
from compoundry.io.text import open_text
from compoundry.spaces.space import Space
from compoundry.utils.text import normalise_word, strip_mark

_ANCHOR_COUNT = 1000
_MIN_CONTENT_SHARE = 0.8
#: A clear translation has this share of the frequency of all of a word's translations.
_MIN_FREQUENCY_SHARE = 0.75
#: Without word classes, this many of the most frequent words, but at most a tenth, count as function words.
_FUNCTION_WORD_COUNT = 200
_MIN_WORD_LENGTH = 3
#: Separates the translation from the word in hunalign's format.
_HUNALIGN_SEPARATOR = re.compile(r"(?<=\s)@(?=\s)")


def _read_hunalign_pairs(source: TableSource) -> pd.DataFrame:
    rows = []
    with open_text(source.path, source.encoding) as file:
        lines = iter(partial(file.readline, limits.TRANSLATION_LINE_CHARACTERS + 1), "")
        for number, line in enumerate(lines, 1):
            if number > limits.TRANSLATION_ROWS:
                problem = f"has over {limits.TRANSLATION_ROWS:,} rows."
                raise InputError(f"{problem} Keep the frequent words.", source.path)
            if len(line.removesuffix("\n")) > limits.TRANSLATION_LINE_CHARACTERS:
                problem = f"the line has over {limits.TRANSLATION_LINE_CHARACTERS} characters."
                raise InputError(f"{problem} Write one `translation @ word` a line.", source.path, number)
            cells = [cell.strip() for cell in _HUNALIGN_SEPARATOR.split(line)]
            if len(cells) == 2:
                rows.append(cells)
            elif line.strip():
                raise InputError(
                    "expected `translation @ word`. Fix the line, or `layout`.", source.path, number
                )
    if not rows:
        raise InputError("has no rows. Add lines of the form `translation @ word`.", source.path)
    return pd.DataFrame(rows, columns=["translation", "word"])


def read_translations(source: TableSource, layout: str) -> pd.DataFrame:
    """Read the columns ``word``, in the training language, and ``translation``."""
    if layout == "hunalign":
        return _read_hunalign_pairs(source)
    return read_table(source, ["word", "translation"], max_row_count=limits.TRANSLATION_ROWS).drop(
        columns="line"
    )


def _find_lemma_keys(words: pd.Series, vocabulary: Vocabulary) -> list[str]:
    """Return the key of each word, or that of its lemma if inflected forms have keys of their own."""
    keys = vocabulary.normalise_any_class(words)
    if not np.isnan(vocabulary.counts[0]):
        return keys
    lemmatiser = get_lemmatiser(vocabulary.language)
    lemmas = [
        key if lemmatiser.is_headword(strip_mark(key)) else lemmatiser.get_base_form(key) for key in keys
    ]
    return np.where(vocabulary.find(lemmas) >= 0, lemmas, keys).tolist()


def _compute_frequency_shares(keys: pd.Series, groups: pd.Series, space: Space) -> pd.Series:
    """Return each key's share of its group's frequency by Zipf's law. Without ranks, shares are equal."""
    rows = space.get_rows(keys)
    ranks = 1 + np.where(rows >= 0, rows, len(space.words)) * space.ranked
    frequencies = pd.Series(1 / ranks, keys.index)
    return frequencies / frequencies.groupby(groups).transform("sum")


def _find_clear_translations(keys: pd.DataFrame, source_space: Space, target_space: Space) -> dict[str, str]:
    """Map each ``word`` to its ``translation``, where each is by far the other's most frequent one.

    A word that translates as itself is most often a name, and is left out.
    """
    keys = keys[target_space.has_words(keys["translation"])].drop_duplicates()
    shares = np.minimum(
        _compute_frequency_shares(keys["translation"], keys["word"], target_space),
        _compute_frequency_shares(keys["word"], keys["translation"], source_space),
    )
    return {
        word: translation
        for word, translation in keys[shares >= _MIN_FREQUENCY_SHARE].itertuples(index=False)
        if strip_mark(word) != strip_mark(translation)
    }


def _list_content_words(vocabulary: Vocabulary, space: Space) -> list[str]:
    """Return the content words of `space`, most frequent first."""
    words = space.words[min(_FUNCTION_WORD_COUNT, len(space.words) // 10) :]
    table = vocabulary.words
    if "content" in table.column_names and table["content"].to_numpy().any():
        is_content = table["content"].to_numpy() >= _MIN_CONTENT_SHARE * vocabulary.counts
        words = table["word"].filter(is_content).to_pylist()
    elif (lemmatiser := get_lemmatiser(vocabulary.language)).headwords:
        # Names are capitalised in the dictionary, as are German nouns.
        words = [word for word in words if lemmatiser.has_lemma(strip_mark(word)) or lemmatiser.is_noun(word)]
    return [
        word
        for word in words
        if word in space.index and strip_mark(word).isalpha() and len(word) >= _MIN_WORD_LENGTH
    ]


def choose_anchors(
    translations: Mapping[str, pd.DataFrame],
    spaces: Mapping[str, Space],
    vocabularies: Mapping[str, Vocabulary],
    compounds: Mapping[str, Collection[str]],
    train_on: str,
) -> pd.DataFrame:
    """Return an anchor list: the most frequent content words with a clear translation in all of `translations`.

    No anchor is among a language's `compounds`.
    """
    excluded = {code: {normalise_word(word) for word in words} for code, words in compounds.items()}
    words = _list_content_words(vocabularies[train_on], spaces[train_on])
    anchors = pd.DataFrame({train_on: words}, dtype=str)
    for code, pairs in translations.items():
        keys = pd.DataFrame(
            {
                "word": _find_lemma_keys(pairs["word"], vocabularies[train_on]),
                "translation": _find_lemma_keys(pairs["translation"], vocabularies[code]),
            }
        )
        mapping = _find_clear_translations(keys, spaces[train_on], spaces[code])
        content_words = set(_list_content_words(vocabularies[code], spaces[code]))
        anchors[code] = [mapping[word] if mapping.get(word) in content_words else "" for word in words]
    for code in list(anchors):
        is_usable = [key != "" and strip_mark(key) not in excluded[code] for key in anchors[code]]
        anchors = anchors[np.array(is_usable, bool)]
    anchors = anchors[:_ANCHOR_COUNT].reset_index(drop=True)
    return anchors.assign(line=anchors.index + 1)
