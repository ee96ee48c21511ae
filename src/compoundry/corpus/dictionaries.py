"""Fast access to the data of simplemma and lemminflect. Tests compare it with their own interfaces."""

import gzip
from collections import Counter
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path

from simplemma.strategies import DefaultDictionaryFactory, DictionaryLookupStrategy
from simplemma.utils import canonicalize_token

_FACTORY = DefaultDictionaryFactory()
_STRATEGY = DictionaryLookupStrategy(_FACTORY)
#: The only apostrophe that is a letter to `str.isalnum`.
_MODIFIER_APOSTROPHE = "\u02bc"


class LemmaDictionary:
    """simplemma's dictionary `code`, which is loaded on first use."""

    def __init__(self, code: str):
        self._code = code

    @cached_property
    def _entries(self) -> dict[bytes, bytes]:
        # The public mapping costs three Python calls for each access.
        return _FACTORY.get_dictionary(self._code)._dict  # type: ignore[attr-defined]

    @cached_property
    def form_counts(self) -> dict[str, int]:
        """The number of forms of each headword."""
        counts = Counter(self._entries.values())
        return dict(zip(map(bytes.decode, counts), counts.values(), strict=True))

    def look_up(self, form: str) -> str | None:
        """Return the entry for `form`, or for its other letter case."""
        if not form.isalnum() or _MODIFIER_APOSTROPHE in form:
            return _STRATEGY.get_lemma(form, self._code)
        form, entries = canonicalize_token(form, self._code), self._entries
        lemma = entries.get(form.encode())
        if lemma is None:
            lemma = entries.get((form.lower() if form[:1].isupper() else form.capitalize()).encode())
        return None if lemma is None else lemma.decode()


@cache
def get_dictionary(code: str) -> LemmaDictionary:
    """Return the shared instance of the dictionary `code`."""
    return LemmaDictionary(code)


@cache
def load_english_lemmas() -> dict[str, dict[str, tuple[str, ...]]]:
    """Load lemminflect's table of form -> tag -> lemmas."""
    # Importing lemminflect imports spaCy, if that is installed, which takes seconds.
    directory = Path(find_spec("lemminflect").origin).with_name("resources")  # type: ignore[union-attr, arg-type]
    lines = gzip.decompress((directory / "lemma_lu.csv.gz").read_bytes()).decode().splitlines()
    lines += (directory / "lemma_overrides.csv").read_text(encoding="utf-8").splitlines()
    table: dict[str, dict[str, tuple[str, ...]]] = {}
    for line in map(str.strip, lines):
        if line and not line.startswith("#"):
            form, tag, lemmas = line.split(",")
            table.setdefault(form, {})["AUX" if tag == "modal" else tag.upper()] = tuple(lemmas.split("/"))
    return table
