"""Lemmas by dictionary look-up, from a form and, where it is known, its word class."""

import re
from collections.abc import Callable, Collection

from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from compoundry.corpus.dictionaries import get_dictionary, load_english_lemmas
from compoundry.corpus.tokens import Analysis, WordClass
from compoundry.utils.orthography import apply_suffix_rules, get_orthography, get_variant_spelling
from compoundry.utils.text import normalise_unicode, normalise_word, strip_mark

#: Gives the class of a form of untagged text.
Lexicon = Callable[[str], WordClass]

_ENGLISH_TAGS: dict[int, str] = {
    WordClass.NOUN: "NOUN",
    WordClass.VERB: "VERB",
    WordClass.ADJECTIVE: "ADJ",
    WordClass.ADVERB: "ADV",
}
#: A Romance noun has fewer dictionary forms than this, and a verb has more.
_MIN_VERB_FORMS = 7
_MIN_MODIFIER_LENGTH, _MIN_HEAD_LENGTH, _MAX_HEAD_LENGTH = 3, 4, 20
_LONG_HEAD_LENGTH = 8


def build_lexicon(classes: dict[str, WordClass], language: str | None = None) -> Lexicon:
    """Build a lexicon from the user's table of folded forms."""
    return lambda form: classes.get(normalise_word(form, language), WordClass.OTHER)


def has_dictionary(code: str) -> bool:
    return code in SUPPORTED_LANGUAGES


def _get_english_lemma(form: str, word_class: int) -> str | None:
    lemmas = load_english_lemmas().get(form, {}).get(_ENGLISH_TAGS.get(word_class, ""))
    if not lemmas:
        return None
    # The table lists "leave" before "leaf".
    if word_class == WordClass.NOUN and form.endswith("ves") and form[:-3] + "f" in lemmas:
        return form[:-3] + "f"
    # "cola" is more often itself than the plural of "colon".
    return form if word_class == WordClass.NOUN and form in lemmas and not form.endswith("s") else lemmas[0]


def _has_only_noun_entry(form: str) -> bool:
    return load_english_lemmas().get(form, {}).keys() == {"NOUN"}


def _get_head_starts(word: str) -> range:
    """Return the indices at which the head of a closed compound can start, the longest head first."""
    if "-" in word:
        return range(0)
    return range(max(_MIN_MODIFIER_LENGTH, len(word) - _MAX_HEAD_LENGTH), len(word) - _MIN_HEAD_LENGTH + 1)


def _get_english_compound_lemma(form: str) -> str | None:
    known_forms = load_english_lemmas()
    for start in _get_head_starts(form):
        if form[:start] in known_forms and (head := _get_english_lemma(form[start:], WordClass.NOUN)):
            return form[:start] + head
    return None


class Lemmatiser:
    """Looks forms up in simplemma's dictionary `code`; without a code, a form is its own lemma."""

    def __init__(self, code: str | None, lexicon: Lexicon | None = None):
        self._code, self._lexicon, self._orthography = code, lexicon, get_orthography(code)
        self._dictionary = get_dictionary(code) if code else None

    @property
    def headwords(self) -> Collection[str]:
        """The lemmas of the dictionary, in their own letter case."""
        return self._dictionary.form_counts.keys() if self._dictionary else ()

    def analyse(self, form: str, tagged_class: int | None = None) -> Analysis:
        """Return the tidy form, its lemma and its class.

        The class is `tagged_class` unless the dictionary rules it out, and without one it is the lexicon's.
        """
        form = normalise_unicode(form)
        if tagged_class is not None:
            word_class = WordClass.NOUN if self._is_mistagged_noun(form, tagged_class) else tagged_class
            return form, self.get_lemma(form, word_class), word_class
        return form, self.get_lemma(form), self._lexicon(form) if self._lexicon else WordClass.OTHER

    def get_lemma(self, form: str, word_class: int | None = None) -> str:
        """Return the lemma of `form` as a word of `word_class`. Without a class, a possible noun is one."""
        if self._code is None or word_class == WordClass.NAME:
            return form
        lower = normalise_word(form, self._code)
        if word_class is None:
            lemma = self._get_untagged_lemma(form, lower)
        elif word_class == WordClass.NOUN:
            lemma = self._get_noun_lemma(lower)
        else:
            lemma = self._get_other_lemma(lower, word_class)
        if lemma is not None:
            return lemma
        stem, hyphen, last = form.rpartition("-")
        if hyphen and last and word_class in (None, WordClass.NOUN):
            return stem + hyphen + self.get_lemma(last, word_class)
        return form

    def get_base_form(self, word: str) -> str:
        """Return the dictionary's lemma even for a headword, which puts "woods" with "wood"."""
        word = strip_mark(word)
        return normalise_word(self.look_up(word) or word, self._code)

    def is_headword(self, word: str) -> bool:
        """Return whether the dictionary has the folded `word` as a lemma of any class."""
        return self.has_lemma(word) or self.has_lemma(word.capitalize())

    def is_noun(self, word: str) -> bool:
        """Return whether the folded `word` is a noun's lemma. Most dictionaries have no classes to tell."""
        if word in self._orthography.pronouns:
            return False
        if self._code == "en":
            return word in load_english_lemmas().get(word, {}).get("NOUN", ())
        noun = word.capitalize()
        return (
            self._orthography.capitalises_nouns
            and self.has_lemma(noun)
            and self._get_noun_lemma(word) == noun
        )

    def is_only_noun(self, word: str) -> bool:
        """Return whether the English dictionary has `word` in no open class but that of nouns."""
        return self._code == "en" and _has_only_noun_entry(word) and self.is_noun(word)

    def look_up(self, form: str) -> str | None:
        """Return the dictionary's entry for `form`, or for its other letter case."""
        return self._dictionary.look_up(form) if self._dictionary else None

    def has_lemma(self, word: str) -> bool:
        """Return whether `word`, in exactly this letter case, is a lemma of the dictionary."""
        return self._dictionary is not None and word in self._dictionary.form_counts

    def _is_mistagged_noun(self, form: str, tagged_class: int) -> bool:
        """Return whether a lower-case English form is only ever a noun, or a noun that is tagged as a name."""
        if self._code != "en" or not form.islower():
            return False
        if tagged_class == WordClass.NAME:
            return "NOUN" in load_english_lemmas().get(form, {})
        # The table lists pronouns as nouns too, and that entry keeps "him" apart from "he".
        return _has_only_noun_entry(form)

    def _is_verb(self, lemma: str) -> bool:
        suffix = self._orthography.infinitive_suffix
        if not (self._dictionary and suffix and re.search(f"({suffix})$", lemma)):
            return False
        return self._dictionary.form_counts.get(lemma, 0) >= _MIN_VERB_FORMS

    def _is_sentence_initial(self, form: str, lower: str) -> bool:
        """Return whether the capital of `form` is one that the dictionary's lemma lacks."""
        lemma = self.look_up(form)
        if not (lemma and lemma.islower()):
            return False
        return not self.has_lemma(get_variant_spelling(lower, self._code).capitalize())

    def _get_untagged_lemma(self, form: str, lower: str) -> str | None:
        if self._orthography.capitalises_nouns:
            if form == lower or self._is_sentence_initial(form, lower):
                return self._get_other_lemma(lower, WordClass.OTHER)
            return self._get_noun_lemma(lower)
        if self._code == "en":
            lemma = _get_english_lemma(lower, WordClass.NOUN) or self._get_other_lemma(lower, WordClass.OTHER)
            return lemma or _get_english_compound_lemma(lower)
        lemma = self.look_up(lower)
        if lemma and self._is_verb(lemma):
            is_verb_only = re.search(f"({self._orthography.verb_only_suffix})$", lower)
            return lemma if is_verb_only and not self.has_lemma(lower) else lower
        return form if self.has_lemma(form) else self._get_noun_lemma(lower)

    def _get_other_lemma(self, lower: str, word_class: int) -> str | None:
        if self._code == "en" and (lemma := _get_english_lemma(lower, word_class)):
            return lemma
        if self.has_lemma(lower) and word_class != WordClass.VERB:
            return lower
        lemma = self.look_up(lower)
        return lemma and normalise_word(lemma, self._code)

    def _get_noun_lemma(self, lower: str) -> str | None:
        if lower in self._orthography.singular_nouns:
            return lower.capitalize() if self._orthography.capitalises_nouns else lower
        if self._orthography.capitalises_nouns:
            return self._get_capitalised_lemma(lower.capitalize()) or self._get_compound_lemma(lower)
        if self._code == "en":
            # Only a plural has another lemma: "weed" and "shipbuilding" are not "wee" and "shipbuild".
            if lemma := _get_english_lemma(lower, WordClass.NOUN):
                return lemma
            if not lower.endswith(("s", "men", "children", "feet", "teeth", "mice", "geese")):
                return lower
        lemma = self.look_up(lower)
        if lemma is None:
            return _get_english_compound_lemma(lower) if self._code == "en" else None
        # A headword stays: otherwise Italian "porte" would be "porta", and "porta" be "porto".
        if self.has_lemma(lower) or lower.endswith(self._orthography.singular_suffixes):
            return lower
        singulars = apply_suffix_rules(lower, self._orthography.plural_suffixes)
        if lemma in singulars:
            return lemma
        # "stati" and "stato" are both listed under "essere", and "tecniche" and "tecnica" under "tecnico".
        related = (singular for singular in singulars if self.look_up(singular) == lemma)
        return next(related, lower if self._is_verb(lemma) else lemma)

    def _get_capitalised_lemma(self, form: str) -> str | None:
        lemma = self._look_up_capitalised(form)
        # The corpus decides between two spellings of one lemma: Prozess, Prozeß.
        if lemma != form and lemma == get_variant_spelling(form, self._code):
            return form
        regional, standard = self._orthography.variant_spelling or ("", "")
        if regional and regional in form and (lemma is None or regional in lemma):
            # Swiss "Strassen" is nearer to "Straße" than to "Strass", but "Massen" is "Masse", not "Maß".
            variant = self._look_up_capitalised(standard.join(form.rsplit(regional, 1)))
            if variant and len(variant.replace(standard, regional)) > len(lemma or ""):
                return variant
        return lemma

    def _look_up_capitalised(self, form: str) -> str | None:
        lemma = self.look_up(form)
        if lemma is None:
            return None
        if lemma[0].isupper():
            # Every infinitive is a headword too (das Schulen), and yields to a plural reading.
            is_infinitive = form.endswith("n") and self.has_lemma(form.lower())
            # An adjectival noun is a headword in both genders: Bedienstete, Bediensteter.
            is_adjectival = lemma == form + "r"
            return form if self.has_lemma(form) and not (is_infinitive or is_adjectival) else lemma
        singulars = apply_suffix_rules(form, self._orthography.plural_suffixes)
        return next(filter(self.has_lemma, singulars), form)

    def _get_compound_lemma(self, lower: str) -> str | None:
        """Lemmatise an unlisted closed compound by its longest listed head."""
        for start in _get_head_starts(lower):
            head = lower[start:].capitalize()
            if not (self.look_up(head) or "")[:1].isupper():
                continue
            modifier = lower[:start]
            # A short head can match by chance, so it needs a listed modifier too.
            if len(head) >= _LONG_HEAD_LENGTH or any(
                map(self.look_up, (modifier, modifier.removesuffix("s")))
            ):
                return (modifier + (self._get_capitalised_lemma(head) or head)).capitalize()
        return None


def get_lemmatiser(language: str | None) -> Lemmatiser:
    """Return a lemmatiser with the dictionary of `language`, if simplemma has one."""
    return Lemmatiser(language if language and has_dictionary(language) else None)
