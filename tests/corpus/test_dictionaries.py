"""The fast dictionary access agrees with the interfaces of the libraries."""

from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pytest
from simplemma.strategies import DefaultDictionaryFactory, DictionaryLookupStrategy

from compoundry.corpus.dictionaries import get_dictionary, load_english_lemmas
from compoundry.corpus.encode import analyse_entries
from compoundry.corpus.lemmas import Lemmatiser
from compoundry.corpus.tokens import FIRST_WORD, WordClass
from compoundry.corpus.word_counts import count_words


@pytest.mark.parametrize("code", ["en", "it", "hy"])
def test_look_up_matches_simplemma(code):
    factory = DefaultDictionaryFactory()
    strategy, entries = DictionaryLookupStrategy(factory), factory.get_dictionary(code)
    dictionary = get_dictionary(code)
    for key in [*islice(entries, 0, None, 101), *(key for key in entries if "'" in key), ""]:
        for form in (key, key.capitalize(), key.upper(), key + "q", key.replace("'", "\u02bc")):
            assert dictionary.look_up(form) == strategy.get_lemma(form, code)
    assert dictionary.form_counts == Counter(entries.values())


def test_english_lemmas_match_lemminflect():
    import lemminflect

    lemmatizer = lemminflect.Lemmatizer()
    expected = dict(lemmatizer._getLemmaDict())
    for form, overrides in lemmatizer._getOverridesDict().items():
        expected[form] = expected.get(form, {}) | overrides
    assert load_english_lemmas() == expected


def test_pronouns_are_no_nouns():
    lemmatiser = Lemmatiser("en")
    classes = {"himself": "OTHER", "such": "ADJECTIVE", "others": "NOUN", "him": "OTHER", "self": "NOUN"}
    entries = pa.array([f"{form}\t\t{WordClass[name]:d}" for form, name in classes.items()])
    analysed = analyse_entries(entries, lemmatiser.analyse, True, "en")
    vocabulary, _ = count_words(analysed, np.ones(len(entries), np.int64), "en", "en")
    flags = {row["word"]: row["noun"] for row in vocabulary.words.to_pylist()[FIRST_WORD:]}
    assert flags == {"himself": False, "such": False, "other": False, "him": False, "self": True}
    assert [word for word in flags if lemmatiser.is_noun(word)] == ["self"]
