"""Saving and loading a vocabulary."""

from compoundry.corpus.vocabulary import Vocabulary
from compoundry.corpus.vocabulary_format_1 import Format1Vocabulary
from compoundry.io.store import Store


def save_vocabulary(store: Store, vocabulary: Vocabulary) -> None:
    """Write `vocabulary` to `store`."""
    store.save(words=vocabulary.words, forms=vocabulary.forms)
    store.save(dictionary=vocabulary.dictionary, language=vocabulary.language)


def load_vocabulary(store: Store) -> Vocabulary:
    """Read a vocabulary of any format version from `store`."""
    words = store.load_table("words")
    forms = store.load_table("forms")
    dictionary = store.load_value("dictionary")
    if not (store.path / "language.json").exists():
        return Format1Vocabulary.migrate(words, forms, dictionary)
    return Vocabulary(words, forms, dictionary, store.load_value("language"))
