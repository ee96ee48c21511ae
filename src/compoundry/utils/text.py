"""The spelling rules that corpora, lists and vector keys share."""

import re
import unicodedata

from compoundry.utils.orthography import get_orthography

_TYPOGRAPHIC_VARIANTS = {"\u2019": "'", "\u2010": "-", "\u2011": "-", "\u00ad": None}
# Full NFKC would also merge distinct words, such as m² and m2.
_LIGATURES = {
    ligature: unicodedata.normalize("NFKC", ligature)
    for ligature in "\ufb00ﬁﬂ\ufb03\ufb04\ufb05\ufb06ĲĳſǄǅǆǇǈǉǊǋǌ"
}
_VARIANTS = str.maketrans(_TYPOGRAPHIC_VARIANTS | _LIGATURES)
_VARIANT_PATTERN = re.compile(f"[{''.join(map(chr, _VARIANTS))}]")
_DOTLESS_I = str.maketrans("Iİ", "ıi")
_MARK = re.compile(r"/[A-Z]+$")


def normalise_unicode(text: str) -> str:
    """Return `text` in NFC, with one kind of hyphen and apostrophe, and without soft hyphens or ligatures."""
    if text.isascii():
        return text
    # A search is several times as fast as `translate`.
    return unicodedata.normalize("NFC", text.translate(_VARIANTS) if _VARIANT_PATTERN.search(text) else text)


def normalise_word(text: str, language: str | None = None) -> str:
    """Return `normalise_unicode(text)` with single spaces, in lower case by the rules of `language`."""
    if not text.isascii():
        text = normalise_unicode(text)
    if ("I" in text or "İ" in text) and get_orthography(language).has_dotless_i:
        text = text.translate(_DOTLESS_I)
    return text.lower() if text.isalnum() else " ".join(text.lower().split())


def add_mark(word: str, mark: str) -> str:
    """Return the key of a homograph of a noun, such as `watch/VERB`. No normalised word has upper case."""
    return f"{word}/{mark}"


def strip_mark(key: str) -> str:
    """Return `key` without the mark that `add_mark` appended."""
    return _MARK.sub("", key)


def get_case(spelling: str) -> str:
    """Return the mark for the letter case of `spelling`: LOWER, TITLE or UPPER."""
    if spelling == spelling.lower():
        return "LOWER"
    return "TITLE" if spelling[0].isupper() and not spelling[1:2].isupper() else "UPPER"


def is_head_first(modifier: str, head: str, compound: str) -> bool:
    """Infer from the normalised spellings whether `compound` starts with its head."""
    # The stem is enough: "treno merci" has the modifier "merce".
    starts = [len(word) * compound.startswith(word[:-1] or word) for word in (head, modifier)]
    return starts[0] > starts[1] and not compound.endswith(head)
