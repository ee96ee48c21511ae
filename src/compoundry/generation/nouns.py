"""The run's nouns that candidates are formed from by default."""

import re
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from compoundry.corpus.lemmas import Lemmatiser, get_lemmatiser
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.splitting import Splitter
from compoundry.utils.arrays import Array
from compoundry.utils.orthography import get_orthography
from compoundry.utils.text import strip_mark

_MIN_LENGTH = 3
#: The share of a word's tokens that must be tagged as a noun, and not as a name, verb or adjective.
_MIN_NOUN_SHARE = 0.8
_BATCH_SIZE = 2000
#: Endings of English nouns that read as inflected forms: physics, building.
_ENGLISH_INFLECTION = re.compile("([^sui]s|[aeiouy].*ing)$")
#: Dictionary nouns that do not read as singular common nouns; model-labelled.
_EXCEPTIONS = {
    "de": "januar februar märz april mai juni juli august september oktober november dezember eltern leute prozent",
    "en": "behalf cattle compatible data dozen many none other people percent personnel responsible sake self "
    "spite such today tomorrow visible yesterday",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
}


def iterate_simple_nouns(vocabulary: Vocabulary, scorable_words: Collection[str]) -> Iterator[str]:
    """Yield those of `scorable_words` that suit as constituents, most frequent first.

    Names, abbreviations, inflected forms, compounds and words that are often of another class are left out.
    """
    lemmatiser, splitter = get_lemmatiser(vocabulary.dictionary), Splitter(vocabulary)
    nouns = vocabulary.words["word"].filter(vocabulary.words["noun"]).to_pylist()
    singulars = (
        word
        for word in nouns
        if word in scorable_words and _is_singular_noun(word, lemmatiser, vocabulary.dictionary)
    )
    while batch := list(islice(singulars, _BATCH_SIZE)):
        is_simple = (splitter.split(batch)["first"] == "").to_numpy()
        for index in np.flatnonzero(is_simple & _find_dominant_nouns(batch, vocabulary, lemmatiser)):
            yield batch[index]


def _is_singular_noun(word: str, lemmatiser: Lemmatiser, dictionary: str | None) -> bool:
    if len(word) < _MIN_LENGTH or not word.isalpha():
        return False
    if dictionary is None:
        return True
    if word in _EXCEPTIONS.get(dictionary, "").split():
        return False
    if get_orthography(dictionary).capitalises_nouns:
        # A lower-case headword shows a converted verb or adjective: das Leben, das Gut.
        return lemmatiser.is_noun(word) and not lemmatiser.has_lemma(word)
    if dictionary == "en" and (_ENGLISH_INFLECTION.search(word) or not lemmatiser.is_noun(word)):
        return False
    return lemmatiser.has_lemma(word) and lemmatiser.get_base_form(word) == word


def _find_dominant_nouns(words: list[str], vocabulary: Vocabulary, lemmatiser: Lemmatiser) -> Array:
    """Return a mask of the `words` that are mostly used as common nouns."""
    ids, counts = vocabulary.find(words), vocabulary.counts
    marked_ids = _find_marked_homographs(vocabulary)
    is_english = vocabulary.dictionary == "en"
    is_only_noun = np.array([lemmatiser.is_only_noun(word) for word in words])
    if np.isnan(counts[0]):
        # Pretrained vectors have no tags, but a name is more frequent in another letter case.
        is_most_frequent = ids < [min(marked_ids.get(word, [len(counts)])) for word in words]
        return is_most_frequent & (is_only_noun | (not is_english))
    other_counts = np.array([counts[marked_ids.get(word, [])].sum() for word in words])
    content_counts = vocabulary.words["content"].to_numpy()[ids]
    is_dominant = content_counts >= _MIN_NOUN_SHARE * (counts[ids] + other_counts)
    if not (marked_ids or is_english) or get_orthography(vocabulary.dictionary).capitalises_nouns:
        return is_dominant
    # An adjective or verb with very few noun tags keeps one key for all classes, and would pass for a noun.
    return is_dominant & ((other_counts > 0) | is_only_noun)


def _find_marked_homographs(vocabulary: Vocabulary) -> dict[str, list[int]]:
    """Return for each lemma the ids of its keys that are marked with another class or letter case."""
    keys = vocabulary.words["word"]
    ids = np.flatnonzero(pc.match_substring(keys, "/").to_numpy())
    marked_ids: dict[str, list[int]] = {}
    for key, word_id in zip(keys.take(ids).to_pylist(), ids.tolist(), strict=True):
        if key != strip_mark(key):
            marked_ids.setdefault(strip_mark(key), []).append(word_id)
    return marked_ids
