"""The vocabulary of a format-1 model, whose vectors are stored under the keys of that format's rules."""

import unicodedata
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from compoundry.corpus.tokens import MARKS
from compoundry.corpus.vocabulary import Vocabulary

_VARIANTS = str.maketrans({"\u2019": "'", "\u2010": "-", "\u2011": "-", "\u00ad": None})


def _normalise_word(text: str) -> str:
    return unicodedata.normalize("NFC", text.translate(_VARIANTS)).lower()


class Format1Vocabulary(Vocabulary):
    """Has one lemma for each form, whatever its class, case or role."""

    @classmethod
    def migrate(cls, words: pa.Table, forms: pa.Table, dictionary: str | None) -> "Format1Vocabulary":
        """Add the column `noun`. Format 1 does not record nouns, so any word may be one."""
        is_word = pc.invert(pc.is_in(words["word"], pa.array(MARKS)))
        may_be_noun = pa.repeat(True, len(forms))
        return cls(words.append_column("noun", is_word), forms.append_column("noun", may_be_noun), dictionary)

    def normalise(self, entries: Iterable[str]) -> list[str]:
        split = [_normalise_word(entry).replace("'", " ").split() for entry in entries]
        forms = list({form for entry in split for form in entry})
        rows = self.forms.filter(pc.is_in(self.forms["form"], pa.array(forms, self.forms["form"].type)))
        lemmas = dict(zip(rows["form"].to_pylist(), rows["word"].to_pylist(), strict=True))
        for form, word_id in zip(forms, self.find(forms), strict=True):
            if self.dictionary and word_id < 0 and form not in lemmas:
                lemmas[form] = _normalise_word(self._look_up_lemma(form.capitalize()))
        return [" ".join(lemmas.get(form, form) for form in entry) for entry in split]

    def normalise_any_class(self, entries: Iterable[str], use_case: bool | None = None) -> list[str]:
        return self.normalise(entries)

    def normalise_modifiers(self, modifiers: Iterable[str], heads: Iterable[str]) -> list[str]:
        return self.normalise(modifiers)

    def _look_up_lemma(self, form: str) -> str:
        lemma = self._lemmatiser.look_up(form)
        if lemma is None:
            stem, hyphen, last = form.rpartition("-")
            return stem + hyphen + self._look_up_lemma(last) if hyphen and last else form
        return form if self._lemmatiser.has_lemma(form) else lemma
