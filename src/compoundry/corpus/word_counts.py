"""From analysed entries to a vocabulary in which nouns are apart from their homographs."""

from collections.abc import Container

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from compoundry.corpus.lemmas import get_lemmatiser
from compoundry.corpus.tokens import CLASS_BITS, MARKS, PUNCTUATION, UNKNOWN_CLASS, WordClass, is_content
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.utils.arrays import Array
from compoundry.utils.orthography import apply_suffix_rules, get_orthography, get_variant_spelling
from compoundry.utils.text import add_mark

#: A smaller share of noun tags among a lemma's tokens is taken for tagging errors.
_MIN_NOUN_SHARE = 0.05
#: The same for a dictionary noun that is mostly an adverb or a function word (well, can).
_MIN_FUNCTION_WORD_NOUN_SHARE = 0.0005
#: A compound with fewer noun tokens, the papers' `min_count`, keeps its tokens as a name or an adjective.
_MIN_COMPOUND_COUNT = 50
_MIN_CONSTITUENT_LENGTH, _MAX_COMPOUND_LENGTH = 3, 60


def count_words(
    analysed: pa.Table, counts: Array, dictionary: str | None, language: str | None
) -> tuple[Vocabulary, Array]:
    """Return the vocabulary of the entries that `analyse_entries` gives, and the token of each entry."""
    classes, is_word = analysed["class"].to_numpy(), analysed["word"].is_valid()
    may_be_noun = np.isin(analysed["reading"].to_numpy(), [WordClass.NOUN, UNKNOWN_CLASS])
    if dictionary and get_orthography(language).variant_spelling:
        analysed = analysed.set_column(1, "word", _unify_spellings(analysed["word"], counts, language))
    keys, is_marked = _assign_keys(analysed, counts, may_be_noun, language)
    pronouns = pa.array(get_orthography(language).pronouns, pa.string())
    may_be_noun &= ~pc.is_in(analysed["word"], pronouns).to_numpy()
    columns = {"count": counts, "content": counts * is_content(classes), "noun": counts * may_be_noun}
    table = pa.table({"form": analysed["form"], "word": keys} | columns)
    words = _sum_by(table.filter(is_word), ["word"])
    marks = pa.table({"word": MARKS, "count": [0, 0], "content": [0, 0], "noun": [False, False]})
    words = pa.concat_tables([marks, words])

    # A marked key must be found under its lemma, even if only inflected forms of it occur.
    lemma_rows = table.set_column(0, "form", analysed["word"]).set_column(2, "count", [np.zeros_like(counts)])
    readings = pa.concat_tables([table.filter(is_word), lemma_rows.filter(is_marked)])
    ambiguous = readings["form"].filter(pc.not_equal(readings["form"], readings["word"]))
    forms = _sum_by(readings.filter(pc.is_in(readings["form"], ambiguous)), ["form", "word"])
    vocabulary = Vocabulary(words, forms.select(["form", "word", "noun"]), dictionary, language)
    ids = pc.index_in(keys, words["word"]).fill_null(PUNCTUATION).to_numpy()
    return vocabulary, ids << CLASS_BITS | classes * is_word.to_numpy()


def _sum_by(table: pa.Table, keys: list[str]) -> pa.Table:
    """Sum the counts by `keys`, most frequent first. `noun` becomes whether any token may be a noun."""
    aggregations = [(name, "sum") for name in ("count", "content", "noun")]
    grouped = table.group_by(keys, use_threads=False).aggregate(aggregations)
    sums = {"count": grouped["count_sum"], "content": grouped["content_sum"]}
    totals = pa.table(
        {key: grouped[key] for key in keys} | sums | {"noun": pc.greater(grouped["noun_sum"], 0)}
    )
    return totals.sort_by([("count", "descending"), *((key, "ascending") for key in reversed(keys))])


def _unify_spellings(words: pa.ChunkedArray, counts: Array, language: str | None) -> pa.ChunkedArray:
    """Replace each lemma that has two spellings (Fuss, Fuß) by the more frequent one."""
    pattern = "|".join(get_orthography(language).variant_spelling or ())
    rows = pa.table({"word": words, "count": counts}).filter(pc.match_substring_regex(words, pattern))
    totals = rows.to_pandas().groupby("word")["count"].sum().to_dict()
    variants = {word: get_variant_spelling(word, language) for word in totals}
    rarer = [word for word, other in variants.items() if (totals.get(other, 0), other) > (totals[word], word)]
    replacements = pa.array([variants[word] for word in rarer], words.type)
    return pc.coalesce(pc.take(replacements, pc.index_in(words, pa.array(rarer, words.type))), words)


def _assign_keys(
    analysed: pa.Table, counts: Array, may_be_noun: Array, language: str | None
) -> tuple[pa.ChunkedArray, Array]:
    """Return each entry's key, and whether it is marked with its class."""
    words, readings = analysed["word"].combine_chunks(), analysed["reading"].to_numpy()
    encoded = words.dictionary_encode(null_encoding="encode")
    lemma_ids, is_tagged = encoded.indices.to_numpy(), readings != UNKNOWN_CLASS
    class_counts = np.zeros((len(encoded.dictionary), len(WordClass)), np.int64)
    np.add.at(class_counts, (lemma_ids[is_tagged], readings[is_tagged]), counts[is_tagged])
    is_marked = _find_homographs(encoded.dictionary, class_counts, language)[lemma_ids] & ~may_be_noun
    # Names have a key of their own. The other classes share one, which is marked with the most frequent.
    class_counts[:, [WordClass.NOUN, WordClass.NAME]] = 0
    readings = np.where(readings == WordClass.NAME, readings, class_counts.argmax(axis=1)[lemma_ids])
    marked_keys = [
        add_mark(word, WordClass(reading).name)
        for word, reading in zip(
            words.filter(is_marked).to_pylist(), readings[is_marked].tolist(), strict=True
        )
    ]
    keys = pc.replace_with_mask(words, pa.array(is_marked), pa.array(marked_keys, words.type))
    return pa.chunked_array([keys]), is_marked


def _find_homographs(lemmas: pa.Array, class_counts: Array, language: str | None) -> Array:
    """Return a mask of the `lemmas` that have a credible noun reading and tokens of another class."""
    noun_counts, totals = class_counts[:, WordClass.NOUN], class_counts.sum(axis=1)
    rows = np.flatnonzero((totals > noun_counts) & lemmas.is_valid().to_numpy(zero_copy_only=False))
    other_classes = np.where(np.arange(len(WordClass)) == WordClass.NOUN, 0, class_counts[rows]).argmax(
        axis=1
    )
    nouns = set(lemmas.filter(noun_counts > 0).to_pylist())
    lemmatiser, is_homograph = get_lemmatiser(language), np.zeros(len(lemmas), bool)
    for row, lemma, other_class in zip(
        rows, lemmas.take(rows).to_pylist(), other_classes.tolist(), strict=True
    ):
        share = noun_counts[row] / totals[row]
        is_credible = share >= _MIN_NOUN_SHARE or (
            share >= _get_min_dictionary_noun_share(other_class, language) and lemmatiser.is_noun(lemma)
        )
        is_homograph[row] = is_credible and not (
            other_class in (WordClass.NAME, WordClass.ADJECTIVE)
            and noun_counts[row] < _MIN_COMPOUND_COUNT
            and _is_compound(lemma, nouns, language)
        )
    return is_homograph


def _get_min_dictionary_noun_share(other_class: int, language: str | None) -> float:
    """Return the share of noun tags that a dictionary noun needs, given its most frequent other class."""
    if get_orthography(language).capitalises_nouns:
        # Such a dictionary does not tell nouns from names.
        return _MIN_NOUN_SHARE if other_class == WordClass.NAME else 0
    if other_class == WordClass.ADJECTIVE:
        return _MIN_NOUN_SHARE
    return 0 if other_class in (WordClass.VERB, WordClass.NAME) else _MIN_FUNCTION_WORD_NOUN_SHARE


def _is_compound(word: str, nouns: Container[str], language: str | None) -> bool:
    """Return whether `word` consists of two of `nouns`, with any linking element or hyphen between them."""
    if len(word) > _MAX_COMPOUND_LENGTH:
        return False
    rules = (("", ""), ("-", ""), *get_orthography(language).linking_elements)
    return any(
        word[start:] in nouns and any(stem in nouns for stem in apply_suffix_rules(word[:start], rules))
        for start in range(_MIN_CONSTITUENT_LENGTH, len(word) - _MIN_CONSTITUENT_LENGTH + 1)
    )
